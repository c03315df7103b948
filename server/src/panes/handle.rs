//! How the rest of the server talks to a pane's runner.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use overpane_base::{Error, clock, secrets};
use overpane_keeper::protocol::{Answer, Query};
use overpane_pane::{Caller, Reply, Request, check_prompt};
use overpane_shared::agent::{Agent, Explanation, Report, Seen};
use overpane_shared::alerts::Audience;
use overpane_shared::geometry::Size;
use overpane_shared::inbox::{Cause, Continue};
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::prompt::{Prompt, QueueChange, Receipt};
use overpane_shared::replay::Recording;
use overpane_shared::sandbox::HostRule;
use overpane_shared::screen::Screen;
use overpane_shared::socket::Fit;
use overpane_shared::usage::Budget;
use overpane_store::{Store, StoreError};
use tokio::sync::{mpsc, oneshot, watch};

use super::jobs::wake_keeper;
use super::link::not_answering;
use super::viewers::Viewer;

/// Longer than a kill takes. Only a keeper that is stopped or starved needs more.
const TIMEOUT: Duration = Duration::from_secs(20);

/// A list of panes must not wait long for one of them.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(2);

/// Two Escapes with less between them read as one key.
const BETWEEN_KEYS: Duration = Duration::from_millis(300);

/// Gemini CLI takes a second Esc within this time for a double press, which interrupts nothing.
const DOUBLE_PRESS: Duration = Duration::from_millis(500);

/// How often an interrupted agent is looked at before it counts as going on.
const INTERRUPT_LOOKS: usize = 40;

const MOST_AHEAD: Duration = Duration::from_secs(366 * 24 * 3600);

pub(super) enum Command {
    Type(Arc<Viewer>, Vec<u8>),
    Watch(Arc<Viewer>, u16),
    Unwatch(Arc<Viewer>),
    Drive {
        viewer: Arc<Viewer>,
        fit: Fit,
        is_deliberate: bool,
    },
    Resize(Size),
    Ask(Query, Reply<Answer>),
    Screen(Reply<Arc<Screen>>),
    Record(Recording, Reply<()>),
    /// Hooks have arrived, or the manifests, the tasks or a sandbox's report have changed.
    Stir,
    Request(Request),
    /// What has been read of its conversations.
    Summary(Box<overpane_conversations::Summary>),
    Resume(Reply<()>),
    /// Starts a held pane, or cancels it.
    Release {
        is_wanted: bool,
        reply: Reply<()>,
    },
    Remove(Reply<()>),
}

#[derive(Clone)]
pub struct Handle {
    pub id: PaneId,
    request_id: Option<String>,
    commands: mpsc::UnboundedSender<Command>,
    shown: watch::Receiver<Pane>,
}

impl Handle {
    pub(super) fn new(
        id: PaneId,
        request_id: Option<String>,
        commands: mpsc::UnboundedSender<Command>,
        shown: watch::Receiver<Pane>,
    ) -> Self {
        Self { id, request_id, commands, shown }
    }

    pub fn info(&self) -> Pane {
        self.peek(Pane::clone)
    }

    pub(super) fn peek<T>(&self, read: impl FnOnce(&Pane) -> T) -> T {
        read(&self.shown.borrow())
    }

    /// Of the launch that made it.
    pub(super) fn request_id(&self) -> Option<&str> {
        self.request_id.as_deref()
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.peek(|pane| pane.name == name)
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
        self.send(Request::DrivenBy { name, has_typed: true });
    }

    /// The viewer hears back only if it is refused.
    pub fn type_in(&self, viewer: &Arc<Viewer>, bytes: Vec<u8>) {
        self.send(Command::Type(viewer.clone(), bytes));
    }

    pub async fn input(&self, bytes: Vec<u8>) -> Result<(), Error> {
        // A keeper that is stopped would type it when it goes on, long after the caller was told that it failed.
        self.ask(Query::Sync).await?;
        match self.ask(Query::Input(bytes)).await? {
            Answer::Refused(reason) => Err(Error::Conflict(format!("{} takes no input: {reason}", self.id))),
            _ => Ok(()),
        }
    }

    pub async fn ask(&self, query: Query) -> Result<Answer, Error> {
        self.request(|reply| Command::Ask(query, reply)).await
    }

    /// The screen as it is at this moment, watched or not.
    pub async fn screen(&self) -> Result<Arc<Screen>, Error> {
        self.ask(Query::Sync).await?;
        self.request(Command::Screen).await
    }

    /// Catches up with the keeper, if it answers soon.
    pub async fn sync(&self) {
        let _ = tokio::time::timeout(SETTLE_TIMEOUT, self.ask(Query::Sync)).await;
    }

    pub(super) async fn settle(&self) {
        let _ = tokio::time::timeout(SETTLE_TIMEOUT, self.request(Request::Settle)).await;
    }

    /// The pane as it is after every event that is in the log by now.
    pub async fn settled(&self) -> Pane {
        self.settle().await;
        self.info()
    }

    pub(super) fn stir(&self) {
        self.send(Command::Stir);
    }

    /// The pane, with the place in the event log at which it is so.
    pub(super) async fn snapshot(&self, store: &Store) -> Result<(String, Pane), Error> {
        let (sender, answer) = oneshot::channel();
        self.send(Request::Settle(Reply::to(SnapshotTaker {
            pane: self.clone(),
            store: store.clone(),
            sender,
        })));
        let (cursor, pane) = self.in_time(answer).await?;
        Ok((cursor.await?, pane))
    }

    /// The one way in for every prompt. A refusal is a receipt too. If this is dropped before anything was
    /// typed or queued, nothing will be.
    pub async fn prompt(&self, mut prompt: Prompt, by: String) -> Result<Receipt, Error> {
        check_prompt(&prompt.text).map_err(Error::Invalid)?;
        let timeout = prompt.timeout.map(Duration::try_from_secs_f64).transpose();
        let timeout = timeout.map_err(|error| Error::Invalid(format!("timeout: {error}")))?;
        prompt.at = prompt.at.as_deref().map(time_ahead).transpose().map_err(Error::Invalid)?;
        prompt.request_id.get_or_insert_with(secrets::random::<6>);
        self.sync().await;
        let (sender, receipt) = oneshot::channel();
        self.send(Request::Prompt { prompt, by, timeout, reply: Reply::to(Waiting(sender)) });
        receipt.await.map_err(|_| Error::NoPane(self.id.to_string()))?
    }

    pub async fn change_queue(&self, change: QueueChange, by: String) -> Result<(), Error> {
        if let QueueChange::Edit { text, .. } = &change {
            check_prompt(text).map_err(Error::Invalid)?;
        }
        self.request(|reply| Request::Queue { change, by, reply }).await
    }

    /// Presses the keys that stop the agent's turn.
    pub async fn interrupt(&self, by: String) -> Result<(), Error> {
        let revision = |pane: Pane| pane.agent.filter(|agent| agent.is_in_turn()).map(|agent| agent.revision);
        let (mut next, turn) = (Some(0), revision(self.settled().await));
        for _ in 0..INTERRUPT_LOOKS {
            if let Some(step) = next {
                self.sync().await;
                let by = by.clone();
                next = self.request(|reply| Request::Interrupt { step, by, reply }).await?;
                if next == Some(step) {
                    tokio::time::sleep(DOUBLE_PRESS).await;
                }
            }
            tokio::time::sleep(BETWEEN_KEYS).await;
            if next.is_none() && revision(self.settled().await).is_none_or(|now| Some(now) != turn) {
                return Ok(());
            }
        }
        Err(Error::Conflict(format!("{} got the keys that interrupt it, but its turn goes on", self.id)))
    }

    pub async fn rule_on_host(&self, rule: HostRule, by: String) -> Result<(), Error> {
        self.request(|reply| Request::HostRule { rule, by, reply }).await
    }

    pub async fn change_audience(
        &self,
        change: impl FnOnce(&mut Audience) + Send + 'static,
    ) -> Result<(), Error> {
        self.request(|reply| Request::Audience(Box::new(change), reply)).await
    }

    pub async fn explain(&self) -> Result<Vec<Explanation>, Error> {
        self.request(Request::Explain).await
    }

    pub async fn report(&self, report: Report) -> Result<(), Error> {
        self.request(|reply| Request::Report(report, reply)).await
    }

    pub async fn mark_seen(&self, name: String, seen: Seen) -> Result<(), Error> {
        self.request(|reply| Request::Seen(name, seen, reply)).await
    }

    pub async fn assign(&self, name: Option<String>, by: String) -> Result<(), Error> {
        self.request(|reply| Request::Assign { name, by, reply }).await
    }

    pub async fn mark(&self, is_on: bool) -> Result<(), Error> {
        self.request(|reply| Request::Mark(is_on, reply)).await
    }

    pub async fn set_keep_going(&self, is_on: bool) -> Result<(), Error> {
        self.request(|reply| Request::KeepGoing(is_on, reply)).await
    }

    pub async fn set_budget(&self, budget: Budget) -> Result<(), Error> {
        self.request(|reply| Request::Budget(budget, reply)).await
    }

    /// Mends what has stopped its work. That may take a new start of its program.
    pub async fn go_on(&self, wish: Continue, by: String) -> Result<(), Error> {
        self.sync().await;
        let (pane, at_reset) = (self.info(), wish.at_reset);
        if wish.is_outdated(pane.stop.as_ref()) {
            return Ok(());
        }
        let is_retrying = pane.agent.as_ref().is_some_and(|agent| agent.has_reason(Agent::RETRYING));
        if is_retrying && !at_reset && pane.stop.is_some() {
            // It takes no prompt while it waits for its own next attempt.
            self.interrupt(by.clone()).await?;
            self.send(Request::CutOff);
            return self.request(|reply| Request::Continue { wish, is_resumed: true, by, reply }).await;
        }
        let has_lost_agent = pane.stop.is_some_and(|stop| stop.cause == Cause::Ended);
        let is_resumed = !at_reset && (pane.status != Status::Running || has_lost_agent);
        if let Some(program) = pane.foreground.filter(|_| is_resumed) {
            return Err(Error::Conflict(format!(
                "{} is not continued: {program} runs in its shell",
                self.id
            )));
        }
        if is_resumed {
            if has_lost_agent {
                self.send(Request::WantTypedAgent);
            }
            let is_in_shell = pane.status == Status::Running;
            if let Err(error) = self.resume(is_in_shell).await {
                // Whoever has got there first goes on with its work.
                let is_overtaken = !is_in_shell && self.settled().await.status == Status::Running;
                return if is_overtaken { Ok(()) } else { Err(error) };
            }
        }
        self.request(|reply| Request::Continue { wish, is_resumed, by, reply }).await
    }

    pub async fn set_recording(&self, wish: Recording) -> Result<(), Error> {
        self.request(|reply| Command::Record(wish, reply)).await
    }

    pub async fn recordings_were_deleted(&self) {
        let _ = self.request(Request::RecordingsDeleted).await;
    }

    /// Whoever drove the pane stops, until they focus or type again.
    pub async fn resize(&self, size: Size) -> Result<(), Error> {
        if self.info().status != Status::Running {
            return Err(Error::Conflict(format!("{} is not running, so it keeps its size", self.id)));
        }
        self.send(Command::Resize(size));
        self.ask(Query::Sync).await.map(drop)
    }

    pub(super) async fn rename(&self, name: String) -> Result<(), Error> {
        self.request(|reply| Request::Rename(name, reply)).await
    }

    /// Its history and its screen, as text.
    pub async fn transcript(&self) -> Result<String, Error> {
        match self.ask(Query::Transcript).await? {
            Answer::Text(text) => Ok(text),
            other => Err(Error::Failed(format!("the keeper answered {other:?}"))),
        }
    }

    /// Also returns if the pane is removed.
    pub(super) async fn until_ended(&self) {
        let _ =
            self.shown.clone().wait_for(|pane| matches!(pane.status, Status::Exited | Status::Dormant)).await;
    }

    /// Returns once the program has ended.
    pub async fn kill(&self) -> Result<(), Error> {
        self.end_program(false).await
    }

    /// Returns once the program and its keeper are gone.
    pub async fn end(&self) -> Result<(), Error> {
        self.end_program(true).await
    }

    async fn end_program(&self, release: bool) -> Result<(), Error> {
        let id = self.id;
        if let Some(program) = self.peek(|pane| pane.pid.filter(|_| pane.status == Status::Running)) {
            tokio::task::spawn_blocking(move || wake_keeper(id, program));
        }
        self.request(|reply| Request::Kill { release, reply }).await
    }

    /// Starts the program again below its history. A running one is ended first with `force`, else refused.
    pub async fn resume(&self, force: bool) -> Result<(), Error> {
        if self.info().status == Status::Held {
            return self.request(|reply| Command::Release { is_wanted: true, reply }).await;
        }
        self.end_unless_running(force, "").await?;
        self.request(Command::Resume).await
    }

    /// The same, with its agent in a new conversation.
    pub async fn resume_fresh(&self, force: bool) -> Result<(), Error> {
        self.end_unless_running(force, "").await?;
        self.send(Request::ForgetConversation);
        self.resume(false).await
    }

    pub async fn remove(&self, force: bool) -> Result<(), Error> {
        self.end_unless_running(force, ". End it with `overpane kill`, or use `overpane rm --force`").await?;
        self.request(Command::Remove).await
    }

    async fn end_unless_running(&self, force: bool, advice: &str) -> Result<(), Error> {
        self.sync().await;
        if !force && self.info().status == Status::Running {
            return Err(Error::Conflict(format!("{} is still running{advice}", self.id)));
        }
        self.end().await
    }

    pub(super) async fn request<T: Send + 'static, C: Into<Command>>(
        &self,
        command: impl FnOnce(Reply<T>) -> C,
    ) -> Result<T, Error> {
        let (sender, answer) = oneshot::channel();
        self.send(command(Reply::to(Waiting(sender))));
        self.in_time(answer).await?
    }

    pub(super) fn send(&self, command: impl Into<Command>) {
        // A removed pane's runner is gone, and its viewers hear of that from the list.
        let _ = self.commands.send(command.into());
    }

    async fn in_time<T>(&self, answer: oneshot::Receiver<T>) -> Result<T, Error> {
        let answer = tokio::time::timeout(TIMEOUT, answer).await.map_err(|_| not_answering(self.id))?;
        answer.map_err(|_| Error::NoPane(self.id.to_string()))
    }
}

/// In the API's own form.
fn time_ahead(text: &str) -> Result<String, String> {
    let at = clock::parse(text).ok_or("`at` must be a time in RFC 3339, such as 2027-01-02T08:00:00Z")?;
    let is_near = at <= clock::millis() + MOST_AHEAD.as_millis() as u64;
    is_near
        .then(|| clock::text(at))
        .ok_or_else(|| "a prompt can be queued for a year ahead at most".to_owned())
}

impl From<Request> for Command {
    fn from(request: Request) -> Self {
        Self::Request(request)
    }
}

struct Waiting<T>(oneshot::Sender<Result<T, Error>>);

impl<T: Send> Caller<T> for Waiting<T> {
    fn answer(self: Box<Self>, result: Result<T, Error>) {
        let _ = self.0.send(result);
    }

    fn is_gone(&self) -> bool {
        self.0.is_closed()
    }
}

/// It is answered when all that the pane has written is shown, and before its next write is asked for.
struct SnapshotTaker {
    pane: Handle,
    store: Store,
    sender: oneshot::Sender<(PendingCursor, Pane)>,
}

type PendingCursor = BoxFuture<'static, Result<String, StoreError>>;

impl Caller<()> for SnapshotTaker {
    fn answer(self: Box<Self>, _: Result<(), Error>) {
        let _ = self.sender.send((self.store.cursor_between_writes().boxed(), self.pane.info()));
    }

    fn is_gone(&self) -> bool {
        self.sender.is_closed()
    }
}
