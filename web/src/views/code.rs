//! Draws a line of code.

use std::ops::Range;

use overpane_shared::code::{Kind, Span};
use yew::prelude::*;

use crate::model::code::{MAX_LINE, Piece, pieces};
use crate::model::styled::{self, Style};

/// A `code.code`, with a `mark` around each of `marks`. Those are in bytes and in order, as the spans are.
pub fn line(text: &str, spans: &[Span], marks: &[Range<usize>]) -> Html {
    line_with_current(text, spans, marks, None)
}

/// The same as [`line`], but one of the marks stands out.
pub fn line_with_current(text: &str, spans: &[Span], marks: &[Range<usize>], current: Option<usize>) -> Html {
    let (shown, rest) = text.split_at(text.floor_char_boundary(MAX_LINE));
    html! {
        <code class="code">
            <>{for pieces(shown, spans, marks).into_iter().map(|each| piece(each, current))}</>
            if !rest.is_empty() { <i>{format!(" … and {} more bytes", rest.len())}</i> }
        </code>
    }
}

/// What a program has printed, in its colours.
pub fn printed(text: &str) -> Html {
    let run = |(Style { colour, is_bold }, text): (Style, String)| {
        html! { <span class={classes!(colour.map(|colour| format!("ansi-{colour}")), is_bold.then_some("ansi-bold"))}>{text}</span> }
    };
    styled::runs(text).into_iter().map(run).collect()
}

pub fn piece(Piece { text, kind, mark }: Piece, current: Option<usize>) -> Html {
    let class = kind.map(|kind| match kind {
        Kind::Comment => "c-comment",
        Kind::String => "c-string",
        Kind::Constant => "c-constant",
        Kind::Keyword => "c-keyword",
        Kind::Function => "c-function",
        Kind::Type => "c-type",
        Kind::Heading => "c-heading",
    });
    match (class, mark) {
        (None, None) => text.into(),
        (_, None) => html! { <span {class}>{text}</span> },
        _ => html! { <mark class={classes!(class, (mark == current).then_some("current"))}>{text}</mark> },
    }
}
