//! What a person does to a task's changes, one thing at a time, and what follows from each.

use std::pin::Pin;
use std::rc::Rc;

use overpane_shared::pane::PaneId;
use overpane_shared::prompt::Prompt;
use overpane_shared::review::{
    Comment, Commit, Discard, Form, Merge, Scope, SendComments, Sighted, Stage, Viewed, counted,
};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::sheets::Sheet;
use super::{ChangesView, Msg};
use crate::connection::api::{self, Error};
use crate::connection::files;
use crate::connection::review::Api;
use crate::dom;
use crate::model::review::{next_unviewed, words};
use crate::views::app;

#[derive(Clone)]
pub enum Action {
    View(Viewed),
    /// One file, or all.
    Stage(Option<String>, bool),
    /// Finds out what would be lost.
    AskDiscard(Option<String>),
    Discard(Vec<Sighted>),
    SaveComment,
    RemoveComment(u32),
    SendComments(PaneId),
    Commit,
    Merge,
    HandOver(PaneId, String),
    Push,
    PullRequest,
    Download(String),
}

pub enum Outcome {
    Quiet,
    Viewed(Viewed),
    /// The id that the comment had, and all that there are now.
    Saved(u32, Vec<Comment>),
    Removed(Vec<Comment>),
    Asks(Sheet),
    /// The sheet has served, and this is said.
    Done(String),
    Committed(String),
    Merged(String),
    Opened(String),
}

/// What the word of a success leads on to.
pub enum Sequel {
    Address(String),
    Archiving,
}

type Work = Pin<Box<dyn Future<Output = Result<Outcome, Error>>>>;

impl ChangesView {
    pub(super) fn open(&mut self, context: &Context<Self>, sheet: Option<Sheet>) {
        match (&sheet, &self.sheet) {
            (None, Some(Sheet::Comment)) => self.drafts.comment = Comment::default(),
            (Some(Sheet::Commit), _) => self.drafts.all = false,
            (Some(Sheet::PullRequest), _) if self.drafts.request.title.is_empty() => {
                self.drafts.request = words::pull_request(&context.props().task.name, &self.branch);
            }
            // Another of the person's devices may have added comments, and the agent commits.
            (Some(Sheet::Send | Sheet::Merge), _) => self.refresh(context),
            _ => {}
        }
        self.show(sheet);
    }

    /// Whether a commit would take every change, or the staged ones.
    pub(super) fn commits_all(&self) -> bool {
        self.drafts.all || self.changes.as_ref().is_some_and(|changes| changes.staged == 0)
    }

    pub(super) fn act(&mut self, context: &Context<Self>, action: Action) {
        if self.busy.is_some() {
            return;
        }
        let (doing, failed) = match &action {
            Action::View(_) => ("Marking…", "Not marked"),
            Action::Stage(..) => ("Staging…", "Not changed"),
            Action::AskDiscard(_) => ("Looking…", "Not discarded"),
            Action::Discard(_) => ("Discarding…", "Not discarded"),
            Action::SaveComment => ("Saving…", "Not saved"),
            Action::RemoveComment(_) => ("Deleting…", "Not deleted"),
            Action::SendComments(_) | Action::HandOver(..) => ("Sending…", "Sending failed"),
            Action::Commit => ("Committing…", "Not committed"),
            Action::Merge => ("Merging…", "Not merged"),
            Action::Push => ("Pushing…", "Not pushed"),
            Action::PullRequest => ("Opening a pull request…", "Not opened"),
            Action::Download(_) => ("Downloading…", "Not downloaded"),
        };
        (self.busy, self.notice) = (Some(doing), None);
        let work = self.work(context, action);
        let (link, send) = (context.link().clone(), context.props().send.clone());
        spawn_local(async move {
            match work.await.map_err(|error| words::failure(failed, &error.message)) {
                Err(why) if link.get_component().is_none() => send.emit(app::Msg::Failed(why)),
                outcome => link.send_message(Msg::Acted(outcome)),
            }
        });
    }

    fn work(&self, context: &Context<Self>, action: Action) -> Work {
        let (api, drafts, props) = (self.api.clone(), self.drafts.clone(), context.props());
        let (all, count, desk) = (self.commits_all(), self.comments.len(), props.desk.clone());
        let base = props.task.base.clone().unwrap_or_default();
        let delivered = move |what: &str, pane: PaneId, receipt| {
            let agent = desk.pane(pane).map_or_else(|| pane.to_string(), |pane| pane.name.clone());
            words::delivery(what, &agent, &receipt).map(Outcome::Done).map_err(refusal)
        };
        Box::pin(async move {
            Ok(match action {
                Action::View(mark) => api.set_viewed(&mark).await.map(|()| Outcome::Viewed(mark))?,
                Action::Stage(path, staged) => stage(&api, path, staged).await?,
                Action::AskDiscard(path) => ask_discard(&api, path).await?,
                Action::Discard(files) => {
                    let said = format!("Discarded the changes to {}.", counted(files.len(), "file"));
                    api.discard(&Discard { files }).await.map(|()| Outcome::Done(said))?
                }
                Action::SaveComment => {
                    Outcome::Saved(drafts.comment.id, api.save_comment(&drafts.comment).await?)
                }
                Action::RemoveComment(id) => Outcome::Removed(api.remove_comment(id).await?),
                Action::SendComments(pane) => {
                    let send = SendComments { pane };
                    delivered(&counted(count, "comment"), pane, api.send_comments(&send).await?)?
                }
                Action::Commit => {
                    let commit =
                        api.commit(&Commit { message: drafts.message, all, allow_markers: false }).await?;
                    Outcome::Committed(format!("Committed {:.7} as {}.", commit.id, commit.author))
                }
                Action::Merge => match api.merge().await? {
                    Merge::Merged { commit } => {
                        Outcome::Merged(format!("Merged into {base} as {:.7}.", commit.id))
                    }
                    Merge::Conflict { files, prompt } => Outcome::Asks(Sheet::Conflict { files, prompt }),
                },
                Action::HandOver(pane, text) => {
                    let prompt = Prompt {
                        request_id: Some(format!("{}-{pane}", drafts.request_id)),
                        text,
                        queue: true,
                        ..Prompt::default()
                    };
                    delivered("the conflict", pane, api::prompt(pane, &prompt).await?)?
                }
                Action::Push => {
                    let pushed = api.push().await?;
                    Outcome::Done(format!("Pushed {} to {}.", pushed.branch, pushed.remote))
                }
                Action::PullRequest => Outcome::Opened(api.pull_request(&drafts.request).await?.url),
                Action::Download(path) => {
                    dom::save(&files::download(&api.0, &path).await?, words::parts(&path).1)?;
                    Outcome::Quiet
                }
            })
        })
    }

    pub(super) fn acted(&mut self, context: &Context<Self>, outcome: Result<Outcome, String>) {
        self.busy = None;
        if matches!(outcome, Ok(Outcome::Asks(_))) {
            self.drafts.request_id = api::request_id();
        }
        let mut conclude =
            |said: String, sequel| (self.sheet, self.notice) = (None, Some(Ok((said, sequel))));
        match outcome {
            Err(why) => {
                // What it names as lost may no longer be true.
                self.sheet.take_if(|sheet| matches!(sheet, Sheet::Discard(_)));
                self.notice = Some(Err(why));
            }
            Ok(Outcome::Quiet) => {}
            Ok(Outcome::Viewed(mark)) => self.viewed(mark),
            Ok(Outcome::Saved(id, comments)) => return self.comment_saved(id, comments),
            Ok(Outcome::Removed(comments)) => {
                self.sheet.take_if(|sheet| *sheet == Sheet::Send && comments.is_empty());
                return self.take_comments(comments);
            }
            Ok(Outcome::Asks(sheet)) => return self.show(Some(sheet)),
            Ok(Outcome::Done(said)) => conclude(said, None),
            Ok(Outcome::Committed(said)) => {
                conclude(said, None);
                self.drafts.message.clear();
                self.drafts.keep(context.props().task.id);
            }
            Ok(Outcome::Merged(said)) => {
                conclude(said, context.props().task.worktree.then_some(Sequel::Archiving))
            }
            Ok(Outcome::Opened(url)) => {
                conclude("Opened a pull request:".to_owned(), Some(Sequel::Address(url)))
            }
        }
        self.refresh(context);
    }

    fn viewed(&mut self, Viewed { file, viewed }: Viewed) {
        let Some(changes) = self.changes.as_mut().map(Rc::make_mut) else { return };
        changes.files.iter_mut().filter(|each| each.path == file.path).for_each(|each| each.viewed = viewed);
        let is_still_chosen = self.chosen.as_ref() == Some(&file.path);
        if let Some(next) = next_unviewed(&changes.files, &file.path).filter(|_| viewed && is_still_chosen) {
            self.chosen = Some(next.path.clone());
        }
    }
}

async fn stage(api: &Api, path: Option<String>, staged: bool) -> Result<Outcome, Error> {
    let files = api.changes(Scope::Uncommitted).await?.files.into_iter();
    let files = files.filter(|file| path.as_ref().is_none_or(|path| *path == file.path));
    let paths = files.flat_map(|file| file.from.into_iter().chain([file.path])).collect();
    api.stage(&Stage { paths, staged }).await.map(|()| Outcome::Quiet)
}

/// From a fresh list, since the one on screen may count the branch's commits too.
async fn ask_discard(api: &Api, path: Option<String>) -> Result<Outcome, Error> {
    let mut files = api.changes(Scope::Uncommitted).await?.files;
    files.retain(|file| path.as_ref().map_or(file.form != Form::Submodule, |path| *path == file.path));
    if files.is_empty() {
        return Err(refusal("no file has uncommitted changes".to_owned()));
    }
    Ok(Outcome::Asks(Sheet::Discard(files)))
}

fn refusal(message: String) -> Error {
    Error { status: None, message }
}
