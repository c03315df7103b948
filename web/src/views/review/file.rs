//! The chosen file: its heading, and its lines, pictures or a word on why it has neither.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::review::{Blob, Change, Comment, Content, Diff, Form, Kind, Sighted, Staged, Viewed};
use yew::prelude::*;

use super::actions::Action;
use super::diff::Lines;
use super::sheets::Sheet;
use super::{ChangesView, Msg, Props};
use crate::model::decisions::words::plainly;
use crate::model::review::{condition, words};
use crate::views::app;
use crate::views::controls::{button, icon, icon_button};
use crate::views::task_panel::{FileLocation, TaskPanelMsg};

impl ChangesView {
    pub(super) fn file(&self, props: &Props, change: &Change) -> Html {
        let diff = self.shown().map(|(_, diff)| diff);
        let content = match diff {
            None => html! { <div class="message late"><p>{"Comparing…"}</p></div> },
            Some(Ok(diff)) => self.content(change, diff),
            Some(Err(why)) => html! {
                <div class="message">
                    <p class="failure" role="alert">{words::failure("Not shown", why)}</p>
                    {button("button", "Try again", self.send.reform(|_| Msg::Refresh))}
                </div>
            },
        };
        html! {
            <article class="review-diff">
                {self.heading(props, change)}
                if let Some(aside) = words::aside(change, diff.and_then(|diff| diff.as_deref().ok())) { <p class="aside">{aside}</p> }
                <div class="review-content">{content}</div>
            </article>
        }
    }

    fn heading(&self, props: &Props, change: &Change) -> Html {
        let path = || Some(change.path.clone());
        // The mark is for what is on screen, which may be behind the list.
        let version = self.shown().map_or(&change.version, |(subject, _)| &subject.version).clone();
        let mark = Viewed { file: Sighted { version, ..change.into() }, viewed: !change.viewed };
        let (task, file) = (props.task.id, change.path.clone());
        let first = match self.shown().and_then(|(_, diff)| diff.as_ref().ok()).map(|diff| &diff.content) {
            Some(Content::Lines(lines)) => {
                lines.iter().skip_while(|line| !line.is_changed()).find_map(|line| line.new)
            }
            _ => None,
        };
        let open = self.app.reform(move |_| {
            app::Msg::TaskPanel(TaskPanelMsg::OpenFile(
                task,
                FileLocation { path: file.clone(), line: first },
            ))
        });
        let (is_file, now) = (change.form != Form::Submodule, self.condition(props));
        html! {
            <header>
                <h3 class="name" title={change.path.clone()}><bdi>{plainly(&change.path)}</bdi></h3>
                if is_file && change.kind != Kind::Deleted { {icon_button(lu::LuFileText, "Open in Files", open)} }
                if is_file && condition::can_discard(now, change) { {self.action("link discard", "Discard…", Action::AskDiscard(path()))} }
                if now.underway().is_none() && matches!(change.staged, Some(Staged::Wholly | Staged::Partly)) { {self.action("link unstage", "Unstage", Action::Stage(path(), false))} }
                if matches!(change.staged, Some(Staged::No | Staged::Partly)) { {self.action("link stage-file", "Stage", Action::Stage(path(), true))} }
                if !self.shows_turn() {
                    <button type="button" class="choice mark-viewed" aria-pressed={change.viewed.to_string()} disabled={self.busy.is_some()}
                        onclick={self.send.reform(move |_| Msg::Act(Action::View(mark.clone())))}>
                        {icon(if change.viewed { lu::LuSquareCheck } else { lu::LuSquare })}{"Viewed"}
                    </button>
                }
            </header>
        }
    }

    fn content(&self, change: &Change, diff: &Rc<Diff>) -> Html {
        let said = |heading: &str, detail: String, offers: bool| {
            html! {
                <div class="message">
                    <h2>{heading}</h2>
                    <p>{detail}</p>
                    if offers && diff.new.is_some() { {self.action("button", "Download", Action::Download(change.path.clone()))} }
                </div>
            }
        };
        match &diff.content {
            Content::Lines(lines) if lines.is_empty() => {
                let is_same = diff.old.is_some() && diff.new.is_some();
                said(if is_same { "The same content" } else { "An empty file" }, words::sizes(diff), false)
            }
            Content::Lines(_) => {
                let comments: Vec<_> =
                    self.comments.iter().filter(|comment| comment.path == change.path).cloned().collect();
                let draft = Some(&self.drafts.comment)
                    .filter(|draft| self.sheet == Some(Sheet::Comment) && draft.path == change.path);
                // Without its text, so that typing does not draw the lines again.
                let picked = draft.map(|draft| Comment { text: String::new(), ..draft.clone() });
                let split = self.split && diff.old.is_some() && diff.new.is_some();
                html! { <Lines key={&*change.path} diff={diff.clone()} {split} {comments} {picked} send={&self.send} /> }
            }
            Content::Images { old, new } => html! {
                <div class="review-images">{picture("Before", old, &diff.old)}{picture("After", new, &diff.new)}</div>
            },
            Content::Submodule { old, new, dirty } => {
                let commits: Vec<String> =
                    old.iter().chain(new).map(|commit| format!("{commit:.10}")).collect();
                let inside = if *dirty { ", with uncommitted changes inside" } else { "" };
                said("A submodule", commits.join(" → ") + inside, false)
            }
            Content::Binary => said("A binary file", words::sizes(diff), true),
            Content::TooLarge => said("Too large to show", words::sizes(diff), true),
        }
    }
}

fn picture(label: &'static str, address: &Option<String>, blob: &Option<Blob>) -> Option<Html> {
    let caption = format!("{label}, {}", crate::model::files::size(blob.as_ref()?.bytes));
    Some(
        html! { <figure><figcaption>{caption}</figcaption><img src={address.clone()?} alt={label} /></figure> },
    )
}
