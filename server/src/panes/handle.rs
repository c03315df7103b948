//! How the rest of the server talks to a pane's task.

use std::sync::Arc;
use std::time::Duration;

use overpane_shared::agent::{Explanation, Report};
use overpane_shared::decision;
use overpane_shared::geometry::Size;
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::prompt::{Prompt, QueueChange};
use overpane_shared::replay::Recording;
use overpane_shared::screen::Screen;
use overpane_shared::socket::Fit;
use tokio::sync::{mpsc, oneshot, watch};

use super::PaneError;
use super::prompts::Progress;
use super::viewers::Viewer;
use crate::keeper::protocol::{Answer, Query};

/// Longer than a kill takes. Only a keeper that is stopped or starved needs more.
const TIMEOUT: Duration = Duration::from_secs(20);

/// A list of panes must not wait long for one of them.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) type Reply<T> = oneshot::Sender<Result<T, PaneError>>;

pub(super) enum Command {
    Type(Arc<Viewer>, Vec<u8>),
    Watch(Arc<Viewer>, u16),
    Unwatch(Arc<Viewer>),
    Drive {
        viewer: Arc<Viewer>,
        fit: Fit,
        is_deliberate: bool,
    },
    DrivenBy(String),
    Resize(Size),
    Ask(Query, Reply<Answer>),
    Screen(Reply<Arc<Screen>>),
    /// Answered once the commands before it are done.
    Settle(Reply<()>),
    Rename(String, Reply<()>),
    /// With `release`, the keeper goes even if it holds rows or signals that could not be saved.
    Kill {
        release: bool,
        reply: Reply<()>,
    },
    Resume(Reply<()>),
    /// The next start begins a new conversation.
    Forget,
    Remove(Reply<()>),
    /// Hooks have arrived, or the manifests have changed.
    Look,
    Snapshot(Reply<(String, Pane)>),
    Explain(Reply<Vec<Explanation>>),
    Report(Report, Reply<()>),
    Seen(String, u64, Reply<()>),
    Audience(super::audience::Change, Reply<()>),
    Record(Recording, Reply<()>),
    RecordingsDeleted(Reply<()>),
    /// Each of these has the name of who asks.
    Prompt(Prompt, String, Reply<watch::Receiver<Progress>>),
    Queue(QueueChange, String, Reply<()>),
    Interrupt {
        step: usize,
        by: String,
        reply: Reply<bool>,
    },
    Answer {
        id: String,
        answer: decision::Answer,
        by: String,
        reply: Reply<decision::Answered>,
    },
    HostRule(overpane_shared::sandbox::HostRule, String, Reply<()>),
    Recall(String),
    /// For its agent, with the next prompt.
    Notice(String, Reply<()>),
    /// What a held pane is to start with.
    Keep(super::environment::Environment),
    /// Starts a held pane, or cancels it.
    Release {
        is_wanted: bool,
        reply: Reply<()>,
    },
}

#[derive(Clone)]
pub struct Handle {
    pub id: PaneId,
    pub(super) request_id: Option<String>,
    pub(super) commands: mpsc::UnboundedSender<Command>,
    pub(super) info: watch::Receiver<Pane>,
}

impl Handle {
    pub fn info(&self) -> Pane {
        self.info.borrow().clone()
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.info.borrow().name == name
    }

    pub fn watch(&self, viewer: &Arc<Viewer>, interval_ms: u16) {
        self.send(Command::Watch(viewer.clone(), interval_ms));
    }

    pub fn unwatch(&self, viewer: &Arc<Viewer>) {
        self.send(Command::Unwatch(viewer.clone()));
    }

    pub fn drive(&self, viewer: &Arc<Viewer>, fit: Fit, is_deliberate: bool) {
        self.send(Command::Drive { viewer: viewer.clone(), fit, is_deliberate });
    }

    /// For the log, before input that comes from no viewer.
    pub fn driven_by(&self, name: String) {
        self.send(Command::DrivenBy(name));
    }

    /// The viewer hears back only if it is refused.
    pub fn type_in(&self, viewer: &Arc<Viewer>, bytes: Vec<u8>) {
        self.send(Command::Type(viewer.clone(), bytes));
    }

    pub async fn input(&self, bytes: Vec<u8>) -> Result<(), PaneError> {
        match self.ask(Query::Input(bytes)).await? {
            Answer::Refused(reason) => {
                Err(PaneError::Conflict(format!("{} takes no input: {reason}", self.id)))
            }
            _ => Ok(()),
        }
    }

    pub async fn ask(&self, query: Query) -> Result<Answer, PaneError> {
        self.request(|reply| Command::Ask(query, reply)).await
    }

    /// The screen as it is at this moment, watched or not.
    pub async fn screen(&self) -> Result<Arc<Screen>, PaneError> {
        self.ask(Query::Sync).await?;
        self.request(Command::Screen).await
    }

    /// Catches up with the keeper, if it answers soon.
    pub async fn sync(&self) {
        let _ = tokio::time::timeout(SETTLE_TIMEOUT, self.ask(Query::Sync)).await;
    }

    pub(super) async fn settle(&self) {
        let _ = tokio::time::timeout(SETTLE_TIMEOUT, self.request(Command::Settle)).await;
    }

    pub(super) fn look_again(&self) {
        self.send(Command::Look);
    }

    /// The pane, with the place in the event log at which it is so.
    pub(super) async fn snapshot(&self) -> Result<(String, Pane), PaneError> {
        self.request(Command::Snapshot).await
    }

    pub async fn explain(&self) -> Result<Vec<Explanation>, PaneError> {
        self.request(Command::Explain).await
    }

    pub async fn report(&self, report: Report) -> Result<(), PaneError> {
        self.request(|reply| Command::Report(report, reply)).await
    }

    pub async fn mark_seen(&self, name: String, revision: u64) -> Result<(), PaneError> {
        self.request(|reply| Command::Seen(name, revision, reply)).await
    }

    pub async fn set_recording(&self, wish: Recording) -> Result<(), PaneError> {
        self.request(|reply| Command::Record(wish, reply)).await
    }

    pub async fn recordings_were_deleted(&self) {
        let _ = self.request(Command::RecordingsDeleted).await;
    }

    /// Whoever drove the pane stops, until they focus or type again.
    pub async fn resize(&self, size: Size) -> Result<(), PaneError> {
        if self.info().status != Status::Running {
            return Err(PaneError::Conflict(format!("{} is not running, so it keeps its size", self.id)));
        }
        self.send(Command::Resize(size));
        self.ask(Query::Sync).await.map(drop)
    }

    pub(super) async fn rename(&self, name: String) -> Result<(), PaneError> {
        self.request(|reply| Command::Rename(name, reply)).await
    }

    /// Returns once the program has ended.
    pub async fn kill(&self) -> Result<(), PaneError> {
        self.request(|reply| Command::Kill { release: false, reply }).await
    }

    /// Returns once the program and its keeper are gone.
    pub async fn end(&self) -> Result<(), PaneError> {
        self.request(|reply| Command::Kill { release: true, reply }).await
    }

    /// Starts the program again below its history. A running one is ended first with `force`, else refused.
    pub async fn resume(&self, force: bool) -> Result<(), PaneError> {
        if self.info().status == Status::Held {
            return self.request(|reply| Command::Release { is_wanted: true, reply }).await;
        }
        self.end_unless_running(force, "").await?;
        self.request(Command::Resume).await
    }

    /// The same, with its agent in a new conversation.
    pub async fn resume_fresh(&self, force: bool) -> Result<(), PaneError> {
        self.end_unless_running(force, "").await?;
        self.send(Command::Forget);
        self.resume(false).await
    }

    pub async fn remove(&self, force: bool) -> Result<(), PaneError> {
        self.end_unless_running(force, ". End it with `overpane kill`, or use `overpane rm --force`").await?;
        self.request(Command::Remove).await
    }

    async fn end_unless_running(&self, force: bool, advice: &str) -> Result<(), PaneError> {
        self.sync().await;
        if !force && self.info().status == Status::Running {
            return Err(PaneError::Conflict(format!("{} is still running{advice}", self.id)));
        }
        self.end().await
    }

    pub(super) fn send(&self, command: Command) {
        // A removed pane's task is gone, and its viewers hear of that from the list.
        let _ = self.commands.send(command);
    }

    pub(super) async fn request<T>(&self, command: impl FnOnce(Reply<T>) -> Command) -> Result<T, PaneError> {
        let (reply, answer) = oneshot::channel();
        self.send(command(reply));
        match tokio::time::timeout(TIMEOUT, answer).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(PaneError::NoPane(self.id.to_string())),
            Err(_) => Err(not_answering(self.id)),
        }
    }
}

pub(super) fn not_answering(id: PaneId) -> PaneError {
    PaneError::Failed(format!(
        "the keeper of {id} is not answering. Is the process `overpane keeper {id}` stopped?"
    ))
}
