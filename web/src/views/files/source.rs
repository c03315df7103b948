//! A file's lines, with their numbers, colours and blame.

use std::ops::Range;
use std::rc::Rc;

use overpane_shared::files::{Blame, Colours, Commit, Document};
use yew::prelude::*;

use super::document::Matches;
use crate::model::code::MAX_LINE;
use crate::model::files::text::{Layout, within};
use crate::views::code;
use crate::views::rows::Rows;

/// In CSS pixels, here and in the editor.
pub const LINE_HEIGHT: u32 = 20;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub document: Rc<Document>,
    pub line: Option<u32>,
    pub matches: Matches,
    pub colours: Option<Rc<Colours>>,
    pub blaming: bool,
    pub blame: Option<Rc<Blame>>,
    /// The editor's box, whose own text is unseen and lies exactly over these lines.
    pub overlay: Option<Html>,
}

#[component]
pub fn SourceView(props: &Props) -> Html {
    let (document, matches, blaming) = (props.document.clone(), props.matches.clone(), props.blaming);
    let layout =
        use_memo(document.clone(), |document| Layout::of(document.text.as_deref().unwrap_or_default()));
    let chosen = use_state(|| None::<Commit>);
    let colours = props.colours.clone().filter(|colours| colours.version == document.version);
    let blame = props.blame.clone().filter(|blame| blaming && blame.of.version == document.version);
    let (count, columns, is_waiting) = (layout.lines.len(), layout.columns, blaming && blame.is_none());
    let aimed = props.line.map(|line| (line as usize).min(count).saturating_sub(1));
    let cause = (matches.finding.clone(), document.version.clone());
    let found =
        *use_memo(cause, |_| matches.all.get(matches.current).map(|found| layout.line_at(found.start)));
    // A line that is cut here would be unseen in the box too.
    let longest = layout
        .lines
        .iter()
        .map(Range::len)
        .max()
        .filter(|bytes| *bytes > MAX_LINE && props.overlay.is_some());
    let columns = longest.map_or(columns, |bytes| bytes.max(columns).min(1_000_000));
    let class = classes!(
        "source",
        blaming.then_some("blamed"),
        props.overlay.as_ref().map(|_| "edited"),
        longest.map(|_| "plain")
    );
    // The end of a search leaves the list where it is.
    let has_found = use_mut_ref(|| false);
    *has_found.borrow_mut() |= found.is_some();
    let reveal = found.or(aimed.filter(|_| !*has_found.borrow()));

    let (digits, choose) = (count.to_string().len().max(3), chosen.setter());
    let row = Callback::from(move |at: usize| {
        let Some((bytes, text)) = layout.lines.get(at).zip(document.text.as_ref()) else {
            return Html::default();
        };
        let spans = colours.as_ref().and_then(|colours| colours.lines.get(at)).map_or(&[][..], Vec::as_slice);
        let (marks, current) = within(&matches.all, bytes, matches.current);
        html! {
            <div key={at} class={classes!((aimed == Some(at)).then_some("aimed"))} data-line={(at + 1).to_string()}>
                <span class="gutter">
                    if blaming { {origin(blame.as_deref(), at, &choose)} }
                    {format!("{:digits$}", at + 1)}
                </span>
                {code::line_with_current(&text[bytes.clone()], spans, &marks, current)}
            </div>
        }
    });
    html! {
        <div class="lines-view">
            if count == 0 { <div class="message"><p>{"This file is empty."}</p></div> }
            <Rows {class} label="Lines" {count} height={LINE_HEIGHT} {row} {columns} {reveal} overlay={props.overlay.clone()} />
            if is_waiting {
                <footer class="late"><p>{"Asking git…"}</p></footer>
            } else if let Some(commit) = chosen.as_ref().filter(|_| blaming) {
                <footer><p>{describe(commit)}</p></footer>
            }
        </div>
    }
}

fn describe(Commit { id, author, day, summary }: &Commit) -> String {
    format!("{} · {author} · {day} · {summary}", id.get(..8).unwrap_or(id))
}

/// Only the first of a commit's lines in a row names it. A finger has no hover, so a press tells the rest.
fn origin(blame: Option<&Blame>, at: usize, choose: &UseStateSetter<Option<Commit>>) -> Html {
    let place = |at: usize| blame?.of.lines.get(at);
    let is_first = place(at).is_some() && (at == 0 || place(at - 1) != place(at));
    let commit = place(at).and_then(|place| blame?.commits.get((*place)?));
    let (chosen, choose) = (commit.cloned(), choose.clone());
    html! {
        <@{if is_first { "button" } else { "span" }} class={classes!("origin", is_first.then_some("first"))} title={commit.map(describe)} onclick={move |_| choose.set(chosen.clone())}>
            if is_first {
                {commit.map_or("Not committed".to_owned(), |commit| format!("{} {} · {}", commit.day, commit.author, commit.summary))}
            }
        </@>
    }
}
