//! The forms and questions that open under the diff, one at a time. The diff stays in reach meanwhile.

use std::collections::BTreeMap;

use overpane_shared::pane::PaneId;
use overpane_shared::review::{Change, Comment, MergeOptions, PullRequest, Side, counted};
use overpane_shared::workspace::TaskId;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::actions::{Action, Guarded};
use super::diff::comment_buttons;
use super::{ChangesView, Msg, Props};
use crate::dom::Stored;
use crate::model::recovery::{assurance, named};
use crate::model::review::{agents, condition, words};
use crate::views::checks::CheckView;
use crate::views::controls::{button, choice, own_key, prose_box};

#[derive(Clone, PartialEq)]
pub enum Sheet {
    Comment,
    Send,
    Discard(Vec<Change>),
    Commit,
    Merge,
    Conflict {
        files: Vec<String>,
        prompt: String,
    },
    PullRequest,
    /// Asks before aborting what is under way, such as `merge`.
    Abort(&'static str),
    /// The files that have conflict markers, and what was refused for them.
    Markers(String, Guarded),
}

/// What has been typed. It stays when another sheet opens.
#[derive(Clone, Default)]
pub struct Drafts {
    pub comment: Comment,
    /// Other comments that were begun, one at most for each id.
    pub aside: Vec<Comment>,
    pub message: String,
    /// Commit what is not staged too.
    pub all: bool,
    pub merge: MergeOptions,
    pub request: PullRequest,
    /// Of the conflict on offer, so that a second try after a lost reply sends it once.
    pub request_id: String,
}

/// The commit messages, by task. They outlast the reload that follows an upgrade.
const MESSAGES: Stored = Stored::Tab("overpane.commit-messages");

fn kept_messages() -> BTreeMap<TaskId, String> {
    MESSAGES.get().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

impl Drafts {
    pub fn kept(task: TaskId) -> Self {
        Self { message: kept_messages().remove(&task).unwrap_or_default(), ..Self::default() }
    }

    pub fn keep(&self, task: TaskId) {
        let mut messages = kept_messages();
        messages.insert(task, self.message.clone());
        messages.retain(|_, message| !message.is_empty());
        MESSAGES.set(&serde_json::json!(messages).to_string());
    }
}

/// Cancel is the first button, so a second Enter loses nothing.
pub fn focus(root: &NodeRef, selector: &str) {
    if let Some(Ok(Some(first))) = root.cast::<Element>().map(|root| root.query_selector(selector)) {
        let _ = first.unchecked_into::<HtmlElement>().focus();
    }
}

pub struct Parts {
    pub class: &'static str,
    pub heading: String,
    pub body: Html,
    pub buttons: Html,
}

impl ChangesView {
    pub(super) fn sheet(&self, props: &Props) -> Option<Html> {
        let Parts { class, heading, body, buttons } = match self.sheet.as_ref()? {
            Sheet::Comment => self.comment_sheet(),
            Sheet::Send => self.send_sheet(props),
            Sheet::Discard(files) => self.discard_sheet(files),
            Sheet::Commit => self.commit_sheet(),
            Sheet::Merge => self.merge_sheet(props),
            Sheet::Conflict { files, prompt } => self.conflict_sheet(props, files, prompt),
            Sheet::PullRequest => self.request_sheet(),
            Sheet::Abort(what) => self.abort_sheet(what),
            Sheet::Markers(files, refused) => self.markers_sheet(files, *refused),
        };
        let send = self.send.clone();
        let onkeydown = move |event: KeyboardEvent| {
            if own_key(&event) == "Escape" {
                event.stop_propagation();
                send.emit(Msg::PutAside);
            }
        };
        Some(html! {
            <section key={class} class={classes!("review-sheet", class)} aria-label={heading.clone()} {onkeydown}>
                <h3>{heading}</h3>
                {body}
                <footer>{self.progress()}{button("button", "Cancel", self.send.reform(|_| Msg::Show(None)))}{buttons}</footer>
            </section>
        })
    }

    fn draft<T: 'static>(&self, change: fn(&mut Drafts, T)) -> Callback<T> {
        self.send.reform(move |value| Msg::Draft(Box::new(move |drafts| change(drafts, value))))
    }

    /// Ctrl+Enter submits it.
    fn text_area(&self, hint: &'static str, value: &str, change: Callback<String>, submit: Action) -> Html {
        let oninput =
            change.reform(|event: InputEvent| event.target_unchecked_into::<HtmlTextAreaElement>().value());
        let send = self.send.clone();
        let onkeydown = move |event: KeyboardEvent| {
            if own_key(&event) == "Enter" && (event.ctrl_key() || event.meta_key()) {
                event.prevent_default();
                send.emit(Msg::Act(submit.clone()));
            }
        };
        html! { <textarea rows="3" placeholder={hint} aria-label={hint} value={value.to_owned()} {oninput} {onkeydown} /> }
    }

    fn comment_sheet(&self) -> Parts {
        let comment = &self.drafts.comment;
        let change = self.draft(|drafts, text| drafts.comment.text = text);
        let label = if comment.id == 0 { "Add comment" } else { "Save comment" };
        Parts {
            class: "review-comment",
            heading: comment.place() + if comment.side == Side::Old { ", removed" } else { "" },
            body: self.text_area("What should change here?", &comment.text, change, Action::SaveComment),
            buttons: self.action("button primary", label, Action::SaveComment),
        }
    }

    fn send_sheet(&self, props: &Props) -> Parts {
        let entry = |comment: &Comment| {
            let path = comment.path.clone();
            html! {
                <li key={comment.id}>
                    <button type="button" class="link detail" onclick={self.send.reform(move |_| Msg::Choose(path.clone()))}>{comment.place()}</button>
                    <span class="label">{&comment.text}</span>
                    {comment_buttons(comment, &self.send)}
                </li>
            }
        };
        Parts {
            class: "review-send",
            heading: format!("Send {} as one prompt", counted(self.comments.len(), "comment")),
            body: html! { <ul>{for self.comments.iter().map(entry)}</ul> },
            buttons: self.to_agents(props, "Send to", &Action::SendComments),
        }
    }

    /// A button for each agent of the task.
    fn to_agents(&self, props: &Props, verb: &str, action: &dyn Fn(PaneId) -> Action) -> Html {
        let agents = agents(props.desk.panes(), props.task.id);
        if agents.is_empty() {
            return html! { <p class="aside">{"No agent runs in this task. Start or resume one."}</p> };
        }
        agents
            .iter()
            .map(|pane| self.action("button primary", format!("{verb} {}", pane.name), action(pane.id)))
            .collect()
    }

    fn discard_sheet(&self, files: &[Change]) -> Parts {
        let entry = |file: &Change| html! { <li><code>{&file.path}</code><span class="aside">{words::loss(file)}</span></li> };
        Parts {
            class: "review-discard",
            heading: format!("Discard the uncommitted changes to {}?", counted(files.len(), "file")),
            body: html! { <><ul>{for files.iter().map(entry)}</ul><p class="aside">{assurance()}</p></> },
            buttons: self.action(
                "button danger",
                "Discard",
                Action::Discard(files.iter().map(Into::into).collect()),
            ),
        }
    }

    fn commit_sheet(&self) -> Parts {
        let changes = self.changes.clone().unwrap_or_default();
        let (all, choose) = (self.commits_all(), self.draft(|drafts, all| drafts.all = all));
        let change = self.draft(|drafts, text| drafts.message = text);
        let partly = condition::partly_staged(&changes);
        Parts {
            class: "review-commit",
            heading: condition::commit_heading(&changes, all),
            body: html! {
                <>
                    {self.text_area("Commit message", &self.drafts.message, change, Action::Commit)}
                    if !condition::must_commit_all(&changes) && changes.uncommitted > 0 {
                        <div class="choices">
                            {choice("What is staged", !all, choose.reform(|_| false))}
                            {choice("Every change", all, choose.reform(|_| true))}
                        </div>
                    }
                    if !all && !partly.is_empty() {
                        <p>{format!("The edits to {} since staging are not part of it.", named(&partly))}</p>
                    }
                </>
            },
            buttons: self.action("button primary", "Commit", Action::Commit),
        }
    }

    fn merge_sheet(&self, props: &Props) -> Parts {
        let commits = self.branch.commits.iter().map(|commit| html! {
            <li><code>{format!("{:.7}", commit.id)}</code><span class="label">{&commit.subject}</span><span class="aside">{&commit.author}</span></li>
        });
        let left = self.changes.as_ref().map_or(0, |changes| changes.uncommitted as usize);
        let name = self.branch.name.as_ref().unwrap_or(&props.task.name);
        let MergeOptions { squash, message, .. } = &self.drafts.merge;
        let choose = self.draft(|drafts, squash| drafts.merge.squash = squash);
        let describe = self.draft(|drafts, text| drafts.merge.message = Some(text));
        Parts {
            class: "review-merge",
            heading: format!("Merge {name} into {}", props.task.base.as_deref().unwrap_or_default()),
            body: html! {
                <>
                    <ul>{for commits}</ul>
                    <CheckView task={props.task.clone()} is_of_other_files={left > 0} />
                    if self.branch.commits.is_empty() { <p>{"It has no commit that its base lacks."}</p> }
                    if *squash {
                        {self.text_area("Message. If empty, it is made from the commits", message.as_deref().unwrap_or_default(), describe, Action::Merge)}
                    }
                    <div class="choices">
                        {choice("Merge commit", !squash, choose.reform(|_| false))}
                        {choice("Squash", *squash, choose.reform(|_| true))}
                    </div>
                    if left > 0 { <p>{format!("Uncommitted changes to {} are not part of it.", counted(left, "file"))}</p> }
                    if !self.comments.is_empty() {
                        <p>{format!("You have yet to send {}.", counted(self.comments.len(), "comment"))}</p>
                    }
                </>
            },
            buttons: self.action(
                "button primary",
                if *squash { "Squash and merge" } else { "Merge" },
                Action::Merge,
            ),
        }
    }

    fn conflict_sheet(&self, props: &Props, files: &[String], prompt: &str) -> Parts {
        Parts {
            class: "review-conflict",
            heading: format!(
                "Not merged: it conflicts with {}",
                props.task.base.as_deref().unwrap_or_default()
            ),
            body: html! {
                <>
                    <ul>{for files.iter().map(|file| html! { <li><code>{file}</code></li> })}</ul>
                    <p class="aside">{"Nothing was changed on either side. Update from the base and resolve it here, or leave both to an agent."}</p>
                </>
            },
            buttons: html! {
                <>
                    {self.action("button", "Update from base", Action::Update)}
                    {self.to_agents(props, "Hand to", &|pane| Action::HandOver(pane, prompt.to_owned()))}
                </>
            },
        }
    }

    fn request_sheet(&self) -> Parts {
        let PullRequest { title, body, draft } = &self.drafts.request;
        let (is_draft, choose) = (*draft, self.draft(|drafts, draft| drafts.request.draft = draft));
        let describe = self.draft(|drafts, text| drafts.request.body = text);
        Parts {
            class: "review-pull-request",
            heading: format!(
                "Push to {} and open a pull request",
                self.branch.remote.as_deref().unwrap_or_default()
            ),
            body: html! {
                <>
                    {prose_box("title", title, "Title", self.draft(|drafts, text| drafts.request.title = text))}
                    {self.text_area("Description", body, describe, Action::PullRequest)}
                    <div class="choices">
                        {choice("Ready for review", !is_draft, choose.reform(|_| false))}
                        {choice("Draft", is_draft, choose.reform(|_| true))}
                    </div>
                </>
            },
            buttons: self.action("button primary", "Open pull request", Action::PullRequest),
        }
    }
}
