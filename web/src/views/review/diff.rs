//! A file's lines, unified or split, with the comments on them.

use std::ops::Range;
use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::review::{Comment, Content, Diff, Line, Side, counted};
use yew::prelude::*;

use super::Msg;
use super::actions::Action;
use crate::dom;
use crate::model::review::layout::{self, Row, Unfolded};
use crate::views::code;
use crate::views::controls::{icon_button, step_focus};
use crate::views::rows::Rows;

#[derive(Clone, Properties, PartialEq)]
pub struct Props {
    pub diff: Rc<Diff>,
    pub split: bool,
    pub comments: Vec<Comment>,
    /// The lines that a comment is being written on.
    pub picked: Option<Comment>,
    pub send: Callback<Msg>,
}

fn lines(diff: &Diff) -> &[Line] {
    if let Content::Lines(lines) = &diff.content { lines } else { &[] }
}

#[component]
pub fn Lines(props: &Props) -> Html {
    let unfolded = use_state(Unfolded::new);
    let inputs = (props.diff.clone(), props.split, (*unfolded).clone(), props.comments.clone());
    let rows = use_memo(inputs, |(diff, split, unfolded, comments)| {
        layout::rows(lines(diff), *split, unfolded, comments)
    });
    let columns = *use_memo(props.diff.clone(), |diff| layout::columns(lines(diff)));
    let unfold = Callback::from(move |more: Unfolded| unfolded.set([(*unfolded).clone(), more].concat()));

    let (count, class) = (rows.len(), classes!("diff-lines", props.split.then_some("diff-split")));
    // The sheet that opens below may have covered it.
    let reveal = props.picked.as_ref().and_then(|picked| layout::row_of(&rows, lines(&props.diff), picked));
    let props = props.clone();
    let row = Callback::from(move |key: usize| match &rows[key] {
        Row::Line(at) => {
            html! { <div {key} class="diff-row">{half(&props, Some(*at), &[Side::Old, Side::New])}</div> }
        }
        Row::Pair(old, new) => html! {
            <div {key} class="diff-row">{half(&props, *old, &[Side::Old])}{half(&props, *new, &[Side::New])}</div>
        },
        Row::Fold(range) => {
            html! { <div {key} class="diff-row diff-fold">{fold(&props.diff, range, &unfold)}</div> }
        }
        Row::Comment { index, rows, outdated } => html! {
            <div {key} class="diff-row">{comment(&props.comments[*index], *rows, *outdated, &props.send)}</div>
        },
        Row::Room => html! { <div {key}></div> },
    });
    let height = if dom::is_touch() { 44 } else { 20 };
    html! { <div onkeydown={step_focus}><Rows {class} label="Lines" {count} {height} {columns} {row} {reveal} /></div> }
}

/// A line, with its numbers on these sides.
fn half(props: &Props, at: Option<usize>, sides: &[Side]) -> Html {
    let Some(at) = at else { return html! { <div class="diff-line diff-none"></div> } };
    let line = &lines(&props.diff)[at];
    let (class, sign) = match (line.old, line.new) {
        (None, _) => (Some("added"), "+"),
        (_, None) => (Some("removed"), "−"),
        _ => (None, ""),
    };
    let picked = props.picked.as_ref().is_some_and(|picked| layout::is_about(picked, line));
    let marks: Vec<_> = line.words.iter().map(|(start, end)| *start..*end).collect();
    let title = format!("Comment on line {}", line.new.or(line.old).unwrap_or_default());
    html! {
        <div class={classes!("diff-line", class, picked.then_some("picked"))}>
            <button type="button" class="diff-gutter" {title}
                onclick={props.send.reform(move |event: MouseEvent| Msg::Pick(at, event.shift_key()))}>
                <>{for sides.iter().map(|side| html! { <span>{line.number(*side)}</span> })}</>
                <b>{sign}</b>
            </button>
            <div class="diff-text">
                {code::line(&line.text, &line.spans, &marks)}
                if let Some(remark) = &line.remark { <small>{remark}</small> }
            </div>
        </div>
    }
}

fn fold(diff: &Diff, range: &Range<usize>, unfold: &Callback<Unfolded>) -> Html {
    let opener = |label: String, wholly| {
        let more = layout::unfold(lines(diff), range, wholly);
        html! { <button type="button" onclick={unfold.reform(move |_| more.clone())}>{label}</button> }
    };
    html! { <>{opener(format!("⋯ {}", counted(range.len(), "unchanged line")), false)}{opener("Show all".to_owned(), true)}</> }
}

fn comment(comment: &Comment, rows: usize, outdated: bool, send: &Callback<Msg>) -> Html {
    html! {
        <div class="diff-comment" data-rows={rows.to_string()}>
            <p>
                if outdated { <span class="aside">{format!("On line {}, which has changed: ", comment.line)}</span> }
                {&comment.text}
            </p>
            {comment_buttons(comment, send)}
        </div>
    }
}

pub fn comment_buttons(comment: &Comment, send: &Callback<Msg>) -> Html {
    let (id, comment) = (comment.id, comment.clone());
    html! {
        <>
            {icon_button(lu::LuPencil, "Edit comment", send.reform(move |_| Msg::Edit(comment.clone())))}
            {icon_button(lu::LuTrash2, "Delete comment", send.reform(move |_| Msg::Act(Action::RemoveComment(id))))}
        </>
    }
}
