//! What a person does to a task's changes, one thing at a time, and what follows from each.

use std::pin::Pin;
use std::rc::Rc;

use overpane_shared::pane::PaneId;
use overpane_shared::prompt::Prompt;
use overpane_shared::review::{
    Comment, Commit, Discard, Form, HunkChange, Merge, MergeOptions, Progress, Scope, SendComments, Sighted,
    Stage, Viewed, counted,
};
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::sheets::Sheet;
use super::{ChangesView, Msg};
use crate::connection::api::{self, Error};
use crate::connection::review::Api;
use crate::connection::{checkpoints, files};
use crate::dom;
use crate::model::recovery::{Done, named};
use crate::model::review::{condition, next_unviewed, words};
use crate::model::styled;
use crate::views::app;

#[derive(Clone)]
pub enum Action {
    View(Viewed),
    /// One file, or all.
    Stage(Option<String>, bool),
    /// Finds out what would be lost.
    AskDiscard(Option<String>),
    Discard(Vec<Sighted>),
    Hunk(HunkChange),
    /// What is unseen is counted from now.
    SeenAll,
    SaveComment,
    RemoveComment(u32),
    SendComments(PaneId),
    Commit,
    Merge,
    Update,
    Continue,
    /// Although conflict markers are left.
    Anyway(Guarded),
    /// Aborts what is under way, such as `merge`.
    Abort(&'static str),
    /// Undoes the turn with this number.
    Undo(u32),
    /// Redoes the turn with this number, from the checkpoint made just before it was undone.
    Redo(u32, u32),
    HandOver(PaneId, String),
    Push,
    PullRequest,
    Download(String),
}

/// What conflict markers stop.
#[derive(Clone, Copy, PartialEq)]
pub enum Guarded {
    Commit,
    Merge,
    Continue,
}

impl Action {
    fn guarded(&self) -> Option<Guarded> {
        match self {
            Self::Commit => Some(Guarded::Commit),
            Self::Merge => Some(Guarded::Merge),
            Self::Continue => Some(Guarded::Continue),
            _ => None,
        }
    }
}

pub enum Outcome {
    Quiet,
    Viewed(Viewed),
    /// The id that the comment had, and all that there are now.
    Saved(u32, Vec<Comment>),
    /// The id of the one that is gone, and those that still wait.
    Removed(u32, Vec<Comment>),
    Looked(String),
    Asks(Sheet),
    /// The sheet has served, and this is said.
    Done(String),
    /// It has, and a toast says so and offers Undo.
    Undoable(Done),
    /// An update or a continuation waits for these files. The prompt asks an agent to resolve them.
    Stopped(Vec<String>, String),
    Committed(String),
    Merged(String),
    Opened(String),
}

/// What the word of a success leads on to.
pub enum FollowUp {
    Address(String),
    Archiving,
}

type Work = Pin<Box<dyn Future<Output = Result<Outcome, Error>>>>;

impl ChangesView {
    pub(super) fn open(&mut self, context: &Context<Self>, sheet: Option<Sheet>) {
        match (&sheet, &self.sheet) {
            (None, Some(Sheet::Comment)) => self.drafts.comment = Comment::default(),
            (Some(Sheet::Commit), _) => {
                self.drafts.all = self.changes.as_deref().is_some_and(condition::must_commit_all);
                self.leave_the_past(context);
            }
            (Some(Sheet::PullRequest), _) if self.drafts.request.title.is_empty() => {
                self.drafts.request = words::pull_request(&context.props().task.name, &self.branch);
            }
            // Another of the person's devices may have added comments, and the agent commits.
            (Some(Sheet::Send | Sheet::Merge), _) => self.refresh(context),
            _ => {}
        }
        self.show(sheet);
    }

    /// A diff of the past shows neither what is staged nor what has a conflict.
    fn leave_the_past(&mut self, context: &Context<Self>) {
        if !self.scope.is_live() {
            self.set_scope(context, Scope::Uncommitted);
        }
    }

    /// Whether a commit would take every change, or the staged ones.
    pub(super) fn commits_all(&self) -> bool {
        self.drafts.all || self.changes.as_deref().is_some_and(condition::must_commit_all)
    }

    pub(super) fn act(&mut self, context: &Context<Self>, action: Action) {
        if self.busy.is_some() {
            return;
        }
        let (doing, failed) = match &action {
            Action::View(_) | Action::SeenAll => ("Marking…", "Not marked"),
            Action::Stage(..) => ("Staging…", "Not changed"),
            Action::Hunk(_) => ("Changing the hunk…", "Not changed"),
            Action::AskDiscard(_) => ("Looking…", "Not discarded"),
            Action::Discard(_) => ("Discarding…", "Not discarded"),
            Action::SaveComment => ("Saving…", "Not saved"),
            Action::RemoveComment(_) => ("Deleting…", "Not deleted"),
            Action::SendComments(_) | Action::HandOver(..) => ("Sending…", "Sending failed"),
            Action::Commit | Action::Anyway(Guarded::Commit) => ("Committing…", "Not committed"),
            Action::Merge | Action::Anyway(Guarded::Merge) => ("Merging…", "Not merged"),
            Action::Continue | Action::Anyway(Guarded::Continue) => ("Continuing…", "Not continued"),
            Action::Update => ("Updating…", "Not updated"),
            Action::Abort(_) => ("Aborting…", "Not aborted"),
            Action::Undo(_) => ("Undoing…", "Not undone"),
            Action::Redo(..) => ("Redoing…", "Not redone"),
            Action::Push => ("Pushing…", "Not pushed"),
            Action::PullRequest => ("Opening a pull request…", "Not opened"),
            Action::Download(_) => ("Downloading…", "Not downloaded"),
        };
        (self.busy, self.notice) = (Some(doing), None);
        let (guarded, work) = (action.guarded(), self.work(context, action));
        let (link, send) = (context.link().clone(), self.app.clone());
        spawn_local(async move {
            let outcome = work.await;
            let is_gone = link.get_component().is_none();
            let outcome = outcome.or_else(|Error { message, .. }| {
                let marked = guarded.zip(condition::marked_files(&message)).filter(|_| !is_gone);
                let question = marked.map(|(refused, files)| Sheet::Markers(files.to_owned(), refused));
                question.map(Outcome::Asks).ok_or_else(|| words::failure(failed, &message))
            });
            match outcome {
                Err(why) if is_gone => send.emit(app::Msg::Failed(styled::plain(&why))),
                Ok(Outcome::Undoable(done)) if is_gone => send.emit(done.into()),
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
        let allow_markers = matches!(action, Action::Anyway(_));
        let underway = self.condition(props).underway().unwrap_or("merge");
        Box::pin(async move {
            Ok(match action {
                Action::View(mark) => api.set_viewed(&mark).await.map(|()| Outcome::Viewed(mark))?,
                Action::Stage(path, staged) => stage(&api, path, staged).await?,
                Action::AskDiscard(path) => ask_discard(&api, path).await?,
                Action::Discard(files) => {
                    let paths: Vec<String> = files.iter().map(|file| file.path.clone()).collect();
                    let said = format!("Discarded the changes to {}.", named(&paths));
                    let kept = api.discard(&Discard { files }).await?;
                    Outcome::Undoable(Done::kept(said, api.0, kept.checkpoint))
                }
                Action::Hunk(change) => match api.change_hunk(&change).await?.checkpoint {
                    None => Outcome::Quiet,
                    kept => Outcome::Undoable(Done::kept(
                        format!("Discarded a hunk of {}.", named(&[change.path])),
                        api.0,
                        kept,
                    )),
                },
                Action::SeenAll => Outcome::Looked(api.look(true).await?.since),
                Action::SaveComment => {
                    Outcome::Saved(drafts.comment.id, api.save_comment(&drafts.comment).await?)
                }
                Action::RemoveComment(id) => Outcome::Removed(id, api.remove_comment(id).await?),
                Action::SendComments(pane) => {
                    let send = SendComments { pane };
                    delivered(&counted(count, "comment"), pane, api.send_comments(&send).await?)?
                }
                Action::Commit | Action::Anyway(Guarded::Commit) => {
                    let commit = api.commit(&Commit { message: drafts.message, all, allow_markers }).await?;
                    Outcome::Committed(format!("Committed {:.7} as {}.", commit.id, commit.author))
                }
                Action::Merge | Action::Anyway(Guarded::Merge) => {
                    merge(&api, MergeOptions { allow_markers, ..drafts.merge }, &base).await?
                }
                Action::Update => progressed(api.update().await?, format!("Updated from {base}."), &base),
                Action::Continue | Action::Anyway(Guarded::Continue) => progressed(
                    api.resume(allow_markers).await?,
                    format!("The {underway} is finished."),
                    &base,
                ),
                Action::Abort(what) => {
                    let kept = api.abort().await?.checkpoint;
                    let limit = kept.map(|_| format!(" Undo brings back its files, but not the {what}."));
                    let said = format!("Aborted the {what}.{}", limit.unwrap_or_default());
                    Outcome::Undoable(Done::kept(said, api.0, kept))
                }
                Action::Undo(turn) => {
                    let undone = checkpoints::undo(api.0, Some(turn)).await?;
                    Outcome::Undoable(Done::undone(api.0, &undone).map_err(refusal)?)
                }
                Action::Redo(turn, checkpoint) => {
                    let kept = checkpoints::restore(api.0, checkpoint, true).await?.checkpoint;
                    Outcome::Undoable(Done::kept(format!("Redid turn {turn}."), api.0, kept))
                }
                Action::HandOver(pane, text) => {
                    let prompt = Prompt {
                        at: None,
                        steer: false,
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
                    dom::save(&files::download(api.0, &path).await?, words::parts(&path).1)?;
                    Outcome::Quiet
                }
            })
        })
    }

    pub(super) fn acted(&mut self, context: &Context<Self>, outcome: Result<Outcome, String>) {
        self.busy = None;
        if matches!(outcome, Ok(Outcome::Asks(_) | Outcome::Stopped(..))) {
            self.drafts.request_id = api::request_id();
        }
        let mut conclude =
            |said: String, follow_up| (self.sheet, self.notice) = (None, Some(Ok((said, follow_up))));
        match outcome {
            Err(why) => {
                // What it names as lost may no longer be true.
                self.sheet.take_if(|sheet| matches!(sheet, Sheet::Discard(_) | Sheet::Markers(..)));
                // The fix that a failed hook calls for will be on disk, and not staged.
                let is_committing = self.sheet == Some(Sheet::Commit);
                self.drafts.all |=
                    is_committing && self.changes.as_deref().is_some_and(condition::is_all_staged);
                self.notice = Some(Err(why));
            }
            Ok(Outcome::Quiet) => {}
            Ok(Outcome::Viewed(mark)) => self.viewed(mark),
            Ok(Outcome::Saved(id, comments)) => return self.comment_saved(id, comments),
            Ok(Outcome::Looked(since)) => self.looked_at = Some(since),
            Ok(Outcome::Removed(id, comments)) => {
                self.sent.retain(|sent| sent.id != id);
                self.sheet.take_if(|sheet| *sheet == Sheet::Send && comments.is_empty());
                return self.take_comments(comments);
            }
            Ok(Outcome::Asks(sheet)) => return self.show(Some(sheet)),
            Ok(Outcome::Done(said)) => {
                // Sending comments is a look too, whose time is to be asked for.
                let was_sending = self.sheet == Some(Sheet::Send);
                (self.sheet, self.notice, self.has_looked) =
                    (None, Some(Ok((said, None))), self.has_looked && !was_sending);
            }
            Ok(Outcome::Undoable(done)) => {
                self.sheet.take_if(|sheet| matches!(sheet, Sheet::Discard(_) | Sheet::Abort(_)));
                self.app.emit(done.into());
            }
            Ok(Outcome::Stopped(files, prompt)) => {
                self.sheet.take_if(|sheet| *sheet != Sheet::Comment);
                self.conflict_prompt = Some(prompt);
                files.into_iter().take(1).for_each(|first| self.choose(first));
                self.leave_the_past(context);
            }
            Ok(Outcome::Committed(said)) => {
                conclude(said, None);
                self.drafts.message.clear();
                self.drafts.keep(context.props().task.id);
            }
            Ok(Outcome::Merged(said)) => {
                conclude(said, context.props().task.worktree.then_some(FollowUp::Archiving));
                self.drafts.merge.message = None;
            }
            Ok(Outcome::Opened(url)) => {
                conclude("Opened a pull request:".to_owned(), Some(FollowUp::Address(url)))
            }
        }
        self.refresh(context);
    }

    fn viewed(&mut self, Viewed { file, viewed }: Viewed) {
        let Some(changes) = self.changes.as_mut().map(Rc::make_mut) else { return };
        changes.files.iter_mut().filter(|each| each.path == file.path).for_each(|each| each.viewed = viewed);
        let next = next_unviewed(&changes.files, &file.path).filter(|_| viewed).map(|next| next.path.clone());
        self.change_reading(|reading| _ = reading.closed.remove(&file.path));
        next.into_iter().for_each(|next| self.choose(next));
    }
}

async fn merge(api: &Api, options: MergeOptions, base: &str) -> Result<Outcome, Error> {
    let message = options.message.filter(|message| options.squash && !message.trim().is_empty());
    let verb = if options.squash { "Squashed" } else { "Merged" };
    Ok(match api.merge(&MergeOptions { message, ..options }).await? {
        Merge::Merged { commit } => Outcome::Merged(format!("{verb} into {base} as {:.7}.", commit.id)),
        Merge::Conflict { files, prompt } => Outcome::Asks(Sheet::Conflict { files, prompt }),
    })
}

fn progressed(progress: Progress, done: String, base: &str) -> Outcome {
    match progress {
        Progress::Done => Outcome::Done(done),
        Progress::UpToDate => Outcome::Done(format!("It has all of {base} already.")),
        Progress::Conflict { files, prompt } => Outcome::Stopped(files, prompt),
        Progress::Stopped => Outcome::Done("It went on, and has stopped again with no conflict.".to_owned()),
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
