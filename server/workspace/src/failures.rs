//! Once a failed check's agent rests, has the failure sent to it, or keeps it in the inbox for as long as it stands.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use overpane_base::clock;
use overpane_pane::FailedCheck;
use overpane_shared::agent::Agent;
use overpane_shared::checks::Outcome;
use overpane_shared::inbox::Cause;
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::workspace::TaskId;
use overpane_store::{FailureRecord, FailureStage, TaskRecord, TurnRecord};
use tokio::sync::{Mutex, Notify};

use crate::{Error, Workspace};

/// Changes that come faster than this are looked at together.
const SPACING: Duration = Duration::from_millis(250);

const UNMENDED: &str = ". It was sent to an agent, and has not been mended";

#[derive(Default)]
pub struct Failures {
    /// What this server last gave each pane. It is held while that changes.
    given: Mutex<BTreeMap<PaneId, Vec<FailedCheck>>>,
    wake: Notify,
}

impl Failures {
    pub fn look_again(&self) {
        self.wake.notify_one();
    }
}

impl Workspace {
    /// Runs as long as the server does.
    pub(crate) async fn follow_failures(self: Arc<Self>) {
        loop {
            let mut changes = self.panes.changes();
            let is_followed = |task: &&TaskRecord| {
                task.failures_pane.is_some() || !task.failures.is_empty() && task.archived_at.is_none()
            };
            let tasks: Vec<TaskId> =
                self.state().tasks.values().filter(is_followed).map(|task| task.id).collect();
            for task in &tasks {
                self.show_failures(*task).await;
            }
            let is_of_others = |id: PaneId| {
                self.panes.pane(id).is_some_and(|pane| pane.task.is_none_or(|task| !tasks.contains(&task)))
            };
            tokio::select! {
                () = self.failures.wake.notified() => {}
                () = async { while changes.recv().await.is_ok_and(is_of_others) {} }, if !tasks.is_empty() => {}
            }
            tokio::time::sleep(SPACING).await;
        }
    }

    /// Returns once the inbox is as the task's record says.
    pub(crate) async fn show_failures(self: &Arc<Self>, task: TaskId) {
        let mut given = self.failures.given.lock().await;
        if let Err(error) = self.give_failures(task, &mut given).await {
            tracing::warn!("the inbox may lack a failure of task {task}: {error}");
        }
    }

    async fn give_failures(
        self: &Arc<Self>,
        task: TaskId,
        given: &mut BTreeMap<PaneId, Vec<FailedCheck>>,
    ) -> Result<(), Error> {
        let (mut turns, mut record) = (self.store.task_turns(task).await?, self.task_record(task)?);
        let author = author(self.panes.in_task(task), &turns);
        // A turn that is not over may mend it, and so may one whose check has yet to start.
        let is_busy = author.as_ref().is_none_or(has_work);
        let is_due = |it: &&FailureRecord| match it.stage {
            FailureStage::New => true,
            FailureStage::Sent(to) => !self.panes.pane(to).as_ref().is_some_and(has_work),
            FailureStage::Unsent | FailureStage::Told => false,
        };
        let standing = record.failures.iter().filter(|it| !is_busy && stands(it, &record, &turns));
        let due: Vec<FailureRecord> = standing.filter(is_due).cloned().collect();
        if !due.is_empty() {
            // A quick turn can be over before it is stored.
            self.catch_up_with_turns(task).await;
            turns = self.store.task_turns(task).await?;
            for sent in due.iter().filter(|it| it.stage != FailureStage::New) {
                self.update_task(task, |task| take_back(task, sent, &turns)).await?;
            }
            record = self.task_record(task)?;
        }
        let is_open = |turn: &TurnRecord| {
            turn.end.is_none() && author.as_ref().is_some_and(|it| it.id == turn.shown.pane)
        };
        let is_early = is_busy || turns.iter().any(is_open);
        if is_early && !is_busy {
            self.end_lost_turns(task);
        }
        let standing = || record.failures.iter().filter(|it| stands(it, &record, &turns));
        if let Some(new) = standing().find(|it| it.stage == FailureStage::New)
            && !is_early
            && record.failures.iter().all(|it| !it.is_on_its_way)
        {
            self.update_task(task, |task| find(task, new).into_iter().for_each(|it| it.is_on_its_way = true))
                .await?;
            tokio::spawn(self.clone().pass_on_failure(task, new.clone()));
        }
        let is_shown = |it: &&FailureRecord| match it.stage {
            FailureStage::New | FailureStage::Sent(_) => false,
            FailureStage::Unsent => !is_early && !it.is_on_its_way,
            FailureStage::Told => true,
        };
        let check = |it: &FailureRecord| FailedCheck {
            cause: it.cause,
            since: it.since.clone(),
            message: it.message.clone(),
            alerts: it.stage != FailureStage::Told,
        };
        let all: Vec<FailedCheck> = standing().filter(is_shown).map(check).collect();
        let pane = author.map(|pane| pane.id).filter(|_| !all.is_empty());
        if pane != record.failures_pane {
            if let Some(old) = record.failures_pane {
                given.remove(&old);
                self.panes.set_failed_checks(old, Vec::new()).await?;
            }
            self.update_task(task, |task| task.failures_pane = pane).await?;
        }
        let Some(pane) = pane.filter(|pane| given.get(pane) != Some(&all)) else { return Ok(()) };
        self.panes.set_failed_checks(pane, all.clone()).await?;
        for told in standing().filter(is_shown).filter(|it| it.stage != FailureStage::Told) {
            self.update_task(task, |task| {
                let unsent = find(task, told).filter(|it| it.stage == FailureStage::Unsent);
                unsent.into_iter().for_each(|it| it.stage = FailureStage::Told)
            })
            .await?;
        }
        given.insert(pane, all);
        Ok(())
    }
}

/// In place of an earlier one of that cause.
pub fn add(task: &mut TaskRecord, cause: Cause, message: String) {
    remove(task, cause);
    task.failures.push(FailureRecord {
        cause,
        since: clock::now(),
        message,
        stage: FailureStage::New,
        is_on_its_way: false,
    });
}

/// Unless it has been removed, or a later one has taken its place.
pub fn find<'a>(task: &'a mut TaskRecord, failure: &FailureRecord) -> Option<&'a mut FailureRecord> {
    task.failures.iter_mut().find(|it| (it.cause, &it.since) == (failure.cause, &failure.since))
}

pub fn remove(task: &mut TaskRecord, cause: Cause) {
    task.failures.retain(|failure| failure.cause != cause);
}

/// An agent has been given it. That of a pull request is forgotten, since GitHub shows it for a while after a fix.
pub fn mark_sent(task: &mut TaskRecord, cause: Cause, to: PaneId) {
    match task.failures.iter_mut().find(|it| it.cause == cause) {
        Some(failure) if cause == Cause::CheckFailed => failure.stage = FailureStage::Sent(to),
        _ => remove(task, cause),
    }
}

/// For when the agent that was given it rests again. If no new check is due, it is news for the inbox.
fn take_back(task: &mut TaskRecord, sent: &FailureRecord, turns: &[TurnRecord]) {
    let is_unmended = stands(sent, task, turns);
    if let Some(failure) = find(task, sent).filter(|_| is_unmended) {
        (failure.stage, failure.since) = (FailureStage::Unsent, clock::now());
        failure.message = format!("{}{UNMENDED}", failure.message.trim_end_matches(UNMENDED));
    }
}

/// The pane that answers for a task's work. A running agent comes before one that has ended, and that before a shell.
pub fn author(panes: Vec<Pane>, turns: &[TurnRecord]) -> Option<Pane> {
    let last_change =
        |pane: &Pane| turns.iter().rposition(|turn| turn.shown.pane == pane.id && turn.shown.files > 0);
    let oldest_last = panes.into_iter().rev().filter(|pane| pane.script.is_none());
    oldest_last.max_by_key(|pane| (pane.has_running_agent(), last_change(pane), pane.agent.is_some()))
}

/// A prompt that waits for its time does not count.
fn has_work(pane: &Pane) -> bool {
    let is_queued = pane.queue.prompts.iter().any(|prompt| prompt.not_before.is_none());
    pane.has_running_agent() && (is_queued || pane.agent.as_ref().is_some_and(Agent::is_in_turn))
}

/// It does not while its check runs again.
fn stands(failure: &FailureRecord, task: &TaskRecord, turns: &[TurnRecord]) -> bool {
    if task.archived_at.is_some() {
        return false;
    }
    if failure.cause == Cause::PullChecksFailed {
        return task
            .pull
            .as_ref()
            .is_some_and(|it| it.shown.state.is_open() && it.shown.checks == Some(Outcome::Failed));
    }
    let Some(check) = task.check.as_ref().map(|check| &check.shown) else { return false };
    let is_outdated = |turn: &TurnRecord| {
        turn.shown.check.as_ref().is_some_and(|check| check.outcome == Outcome::Running)
            || Some(turn.shown.number) == check.turn && turn.shown.undone_by.is_some()
    };
    check.outcome == Outcome::Failed && !turns.iter().any(is_outdated)
}
