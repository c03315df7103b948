//! All changed files one below the other, unified or split, with the comments on them.

use std::ops::Range;
use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::review::{
    Comment, Condition, Diff, HunkAction, HunkChange, Line, Scope, Side, Staged, counted,
};
use overpane_shared::workspace::TaskId;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::Msg;
use super::actions::Action;
use super::scroll::{Goal, Scroll, Sight};
use crate::model::review::layout::{self, Row};
use crate::model::review::reading::{self, DRAFT, Entry, Item, MOST_SEARCHED, Match, Reading};
use crate::views::controls::icon_button;
use crate::views::finding::Finding;
use crate::views::{app, code};

#[derive(Clone, Properties, PartialEq)]
pub struct Props {
    pub task: TaskId,
    pub reading: Rc<Reading>,
    pub scope: Scope,
    pub condition: Condition,
    pub hides_space: bool,
    pub is_busy: bool,
    pub finding: Finding,
    pub goal: Option<Goal>,
    /// The box of the comment that is being written.
    pub draft: Option<Html>,
    pub send: Callback<Msg>,
    pub app: Callback<app::Msg>,
}

/// What a row is drawn from.
pub struct Drawing {
    pub props: Props,
    entries: Rc<Vec<Entry>>,
    matches: Rc<Vec<Match>>,
    current: usize,
}

#[component]
pub fn Diffs(props: &Props) -> Html {
    let Props { reading, finding, send, .. } = props;
    let entries = use_memo(reading.clone(), |reading| reading.entries());
    let matches = use_memo(reading.clone(), |reading| reading.matches(&entries));
    let current = finding.current(matches.len());
    // The view moves when the person asks, or to a first match that comes late, and not with each change to a file.
    let asked = use_mut_ref(|| 0);
    let found = *use_memo((finding.clone(), matches.is_empty()), |_| {
        *asked.borrow_mut() += 1;
        matches.get(current).map(|found| Goal { key: entries[found.entry].key, count: *asked.borrow() })
    });
    let (all, read) = reading.files().fold((0, 0), |(all, read), (_, file)| {
        (all + 1, read + usize::from(reading.loaded.contains_key(&file.path)))
    });
    let note = (read < all && !reading.find.is_empty())
        .then(|| format!("in {} of {all} files", read.min(MOST_SEARCHED)));
    let bar = finding.bar(matches.len(), note, &send.reform(Msg::Find));

    let changes = reading.changes.clone();
    let sight = send.reform(move |Sight { files, top }| {
        let path = |file: usize| Some(changes.files.get(file)?.path.clone());
        Msg::Sighted(files.into_iter().filter_map(path).collect(), top.and_then(path))
    });
    let drawing = Drawing { props: props.clone(), entries: entries.clone(), matches, current };
    let row = Callback::from(move |at| drawing.row(at));
    html! {
        <article class={classes!("review-diff", reading.split.then_some("diff-split"))} onkeydown={step_between_lines}>
            if finding.query.is_some() { {bar} }
            <div class="review-content">
                <Scroll entries={entries.clone()} {row} goals={[props.goal, found]} {sight} />
                if entries.is_empty() { <div class="message"><p>{"No changed file passes the filter."}</p></div> }
            </div>
        </article>
    }
}

/// Up and Down go from one line's number to the next, from file to file too.
fn step_between_lines(event: KeyboardEvent) {
    let by = match event.key().as_str() {
        "ArrowDown" => 1,
        "ArrowUp" => -1,
        _ => return,
    };
    let target: Element = event.target_unchecked_into();
    let next = || {
        let row = target.closest("button").ok()??.closest("[data-entry]").ok()??;
        let (at, list): (i64, _) =
            (row.get_attribute("data-entry")?.parse().ok()?, row.closest(".diff-lines").ok()??);
        (1..8).find_map(|steps| {
            list.query_selector(&format!(".diff-row[data-entry='{}'] button", at + by * steps)).ok()?
        })
    };
    if let Some(next) = next() {
        event.prevent_default();
        let _ = next.unchecked_into::<HtmlElement>().focus();
    }
}

impl Drawing {
    fn row(&self, at: usize) -> Html {
        let (Entry { file, item, size, .. }, reading) = (&self.entries[at], &self.props.reading);
        let change = &reading.changes.files[*file];
        let (path, diff) = (change.path.as_str(), reading.diff(&change.path));
        let half = |line: Option<usize>, sides: &[Side]| match diff.zip(line) {
            Some((diff, line)) => self.line(at, path, reading::lines(diff), line, sides),
            None => html! { <div class="diff-line diff-none"></div> },
        };
        match (item, diff) {
            (Item::Heading, _) => self.heading(change),
            (Item::Aside, _) => self.aside(change),
            (Item::Body, _) => self.body(change, *size),
            (Item::Row(Row::Line(line)), _) => half(Some(*line), &[Side::Old, Side::New]),
            (Item::Row(Row::Pair(old, new)), _) => {
                html! { <>{half(*old, &[Side::Old])}{half(*new, &[Side::New])}</> }
            }
            (Item::Row(Row::Comment { index, outdated }), _) => {
                self.comment(&reading.comments[*index], *outdated)
            }
            (Item::Row(Row::Fold(range)), Some(diff)) => self.fold(path, diff, range),
            (Item::Row(Row::Hunk(index)), Some(diff)) => self.hunk(path, diff, *index),
            (Item::Row(_), None) => Html::default(),
        }
    }

    /// With its numbers on these sides.
    fn line(&self, entry: usize, path: &str, lines: &[Line], at: usize, sides: &[Side]) -> Html {
        let line = &lines[at];
        let (class, sign) = match (line.old, line.new) {
            (None, _) => (Some("added"), "+"),
            (_, None) => (Some("removed"), "−"),
            _ => (None, ""),
        };
        let draft = self.props.reading.comments.last().filter(|it| it.id == DRAFT && it.path == path);
        let picked = draft.is_some_and(|draft| layout::is_about(draft, line));
        let first = self.matches.partition_point(|found| (found.entry, found.line) < (entry, at));
        let found = self.matches[first..].iter().take_while(|found| (found.entry, found.line) == (entry, at));
        let mut marks: Vec<Range<usize>> = found.map(|found| found.bytes.clone()).collect();
        let (is_found, current) =
            (!marks.is_empty(), self.current.checked_sub(first).filter(|at| *at < marks.len()));
        if !is_found {
            marks = line.words.iter().map(|(start, end)| *start..*end).collect();
        }
        let start =
            reading::start_for(&line.text, marks.get(current.unwrap_or(0)).map_or(0, |mark| mark.start));
        let marks: Vec<_> = marks
            .iter()
            .map(|mark| mark.start.saturating_sub(start)..mark.end.saturating_sub(start))
            .collect();
        let (title, path) =
            (format!("Comment on line {}", line.new.or(line.old).unwrap_or_default()), path.to_owned());
        html! {
            <div class={classes!("diff-line", class, picked.then_some("picked"), is_found.then_some("found"))}>
                <button type="button" class="diff-gutter" {title}
                    onclick={self.props.send.reform(move |event: MouseEvent| Msg::Pick(path.clone(), at, event.shift_key()))}>
                    <>{for sides.iter().map(|side| html! { <span>{line.number(*side)}</span> })}</>
                    <b>{sign}</b>
                </button>
                <div class="diff-text">
                    if start > 0 { <small>{format!("{start} bytes, and then …")}</small> }
                    {code::line_with_current(&line.text[start..], if start == 0 { &line.spans } else { &[] }, &marks, current)}
                    if let Some(remark) = &line.remark { <small>{remark}</small> }
                </div>
            </div>
        }
    }

    fn fold(&self, path: &str, diff: &Diff, range: &Range<usize>) -> Html {
        let opener = |label: String, wholly| {
            let (path, more) = (path.to_owned(), layout::unfold(reading::lines(diff), range, wholly));
            html! { <button type="button" onclick={self.props.send.reform(move |_| Msg::Unfold(path.clone(), more.clone()))}>{label}</button> }
        };
        html! {
            <div class="diff-fold">{opener(format!("⋯ {}", counted(range.len(), "unchanged line")), false)}{opener("Show all".to_owned(), true)}</div>
        }
    }

    fn hunk(&self, path: &str, diff: &Diff, index: usize) -> Html {
        let Some(hunks) = &diff.hunks else { return Html::default() };
        let hunk = hunks.all[index];
        let button = |class, label, action| {
            let change = HunkChange {
                path: path.to_owned(),
                version: hunks.version.clone(),
                first: hunk.first,
                action,
            };
            self.action(class, label, Action::Hunk(change))
        };
        let staged = match hunk.staged {
            Staged::No => "",
            Staged::Partly => ", partly staged",
            Staged::Wholly => ", staged",
        };
        html! {
            <div class="diff-hunk">
                <span class="detail">{format!("Hunk {} of {}{staged}", index + 1, hunks.all.len())}</span>
                if self.props.condition.underway().is_none() {
                    {button("link discard-hunk", "Discard", HunkAction::Discard)}
                    if hunk.staged != Staged::No { {button("link unstage-hunk", "Unstage", HunkAction::Unstage)} }
                    if hunk.staged != Staged::Wholly { {button("link stage-hunk", "Stage", HunkAction::Stage)} }
                }
            </div>
        }
    }

    fn comment(&self, comment: &Comment, outdated: bool) -> Html {
        if comment.id == DRAFT {
            return self.props.draft.clone().unwrap_or_default();
        }
        let lines = if comment.quote.len() > 1 { "lines have" } else { "line has" };
        let standing = match (comment.is_sent, outdated) {
            // A removed line's side is the past, which no work changes.
            (true, false) if comment.side == Side::Old => Some("Sent.".to_owned()),
            (true, false) => Some(format!("Sent. Its {lines} not changed since.")),
            (true, true) => Some(format!("Sent. Its {lines} changed since, from:")),
            (false, true) => Some(format!("Its {lines} changed, from:")),
            (false, false) => None,
        };
        html! {
            <div class={classes!("diff-comment", comment.is_sent.then_some("sent"))}>
                <div>
                    if let Some(standing) = standing { <p class="aside">{standing}</p> }
                    if outdated { <code class="aside">{comment.quote[..comment.quote.len().min(3)].join("\n")}</code> }
                    <p>{&comment.text}</p>
                </div>
                {comment_buttons(comment, &self.props.send)}
            </div>
        }
    }

    /// A button that waits while something is under way.
    pub fn action(&self, class: &'static str, label: &'static str, action: Action) -> Html {
        let onclick = self.props.send.reform(move |_| Msg::Act(action.clone()));
        html! { <button type="button" {class} disabled={self.props.is_busy} {onclick}>{label}</button> }
    }
}

pub fn comment_buttons(comment: &Comment, send: &Callback<Msg>) -> Html {
    let (id, own) = (comment.id, comment.clone());
    html! {
        <>
            if !comment.is_sent { {icon_button(lu::LuPencil, "Edit comment", send.reform(move |_| Msg::Edit(own.clone())))} }
            {icon_button(lu::LuTrash2, "Delete comment", send.reform(move |_| Msg::Act(Action::RemoveComment(id))))}
        </>
    }
}
