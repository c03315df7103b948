//! Runs a project's check script after each turn that changed files. It runs in a pane, and so outlasts the server.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use overpane_base::clock;
use overpane_pane::SENDER;
use overpane_shared::agent::AgentState;
use overpane_shared::api::Launch;
use overpane_shared::checks::{Check, CheckReport, Outcome};
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::sandbox::SandboxMode;
use overpane_shared::workspace::{Script, Task, TaskId};
use overpane_store::{CheckRecord, TaskRecord, TurnRecord};
use tokio::time::timeout;

use crate::feedback::{self, end_of};
use crate::{Checkout, Error, Workspace};

const TIME_LIMIT_MINUTES: u64 = 30;

impl Workspace {
    pub async fn check_report(&self, checkout: &Checkout) -> Result<CheckReport, Error> {
        let Some(CheckRecord { shown, log, files, .. }) = self.task_record(checkout.task.id)?.check else {
            return Ok(CheckReport::default());
        };
        let is_current = files.is_some() && self.files_now(checkout).await.ok() == files;
        Ok(CheckReport { check: Some(shown), log, is_current })
    }

    /// It is stored with the turn's end, so that a server that dies before the check starts leaves it to the next.
    pub(crate) fn check_after(&self, task: &Task, turn: u32) -> Option<Check> {
        let due = Check { outcome: Outcome::Running, at: clock::now(), turn: Some(turn), ..Check::default() };
        self.script(task, Script::Check).map(|_| due)
    }

    /// Follows the checks that an earlier server started, and starts those that it did not get to.
    pub(crate) async fn take_up_checks(self: Arc<Self>) {
        let tasks: Vec<Task> = self.projects().into_iter().flat_map(|project| project.tasks).collect();
        for task in tasks {
            if let Some(pane) =
                task.check.as_ref().filter(|it| it.outcome == Outcome::Running).and_then(|it| it.pane)
            {
                tokio::spawn(self.clone().follow_check(task.id, pane));
            }
            if self.script(&task, Script::Check).is_some() {
                self.clone().check_turns(task.id).await;
            }
        }
    }

    /// Starts one check for all the turns that wait for one.
    pub(crate) async fn check_turns(self: Arc<Self>, task: TaskId) {
        let started = async { self.start_check(&self.checkout(task).await?, None).await };
        if let Err(error) = started.await {
            tracing::warn!("task {task} is not checked: {error}");
        }
    }

    /// Ends the one that runs. With nobody who asks, it does nothing unless a turn waits.
    pub(crate) async fn start_check(
        self: &Arc<Self>,
        checkout: &Checkout,
        by: Option<String>,
    ) -> Result<Option<Pane>, Error> {
        let task = &checkout.task;
        let _alone = self.checking.of(task.id).lock_owned().await;
        let turns = self.store.task_turns(task.id).await?;
        let turn = turns.iter().rfind(|turn| is_waiting(turn) || by.is_some() && is_unsettled(turn));
        if turn.is_none() && by.is_none() {
            return Ok(None);
        }
        for old in self.panes.in_task(task.id).iter().filter(|pane| pane.script == Some(Script::Check)) {
            let _ = self.panes.remove(old.id).await;
        }
        let usual = self.project(&task.project.to_string())?.settings.sandbox;
        let like = Launch {
            sandbox: Some(confinement(&turns).max(usual)),
            by: by.or_else(|| Some(SENDER.to_owned())),
            ..Launch::default()
        };
        let (at, files) = (clock::now(), self.files_now(checkout).await.ok());
        let started = self.start_script(task, Script::Check, like).await;
        let (outcome, pane, detail) = match &started {
            Ok(Some(pane)) => (Outcome::Running, Some(pane.id), None),
            Ok(None) => (Outcome::NotRun, None, Some("The project has no check script any more".to_owned())),
            Err(error) => (Outcome::NotRun, None, Some(format!("It did not start: {error}"))),
        };
        let shown = Check { outcome, at, pane, turn: turn.map(|turn| turn.shown.number), detail };
        let record =
            CheckRecord { shown, log: String::new(), files, agent: turn.map(|turn| turn.shown.pane) };
        self.store_check(task.id, record).await?;
        pane.map(|pane| tokio::spawn(self.clone().follow_check(task.id, pane)));
        started
    }

    /// On the task and on its turn. Earlier turns that have no result get none.
    async fn store_check(&self, task: TaskId, record: CheckRecord) -> Result<(), Error> {
        let shown = record.shown.clone();
        self.update_task(task, |task| task.check = Some(record)).await?;
        let settle = move |turns: &mut Vec<TurnRecord>| {
            for turn in turns.iter_mut().filter(|turn| Some(turn.shown.number) <= shown.turn) {
                match &mut turn.shown.check {
                    Some(check) if check.turn == shown.turn => *check = shown.clone(),
                    Some(check) if check.outcome == Outcome::Running => {
                        (check.outcome, check.pane) = (Outcome::NotRun, None);
                        check.detail = Some("A later turn's check took its place".to_owned());
                    }
                    _ => {}
                }
            }
        };
        self.store.change_turns(task, settle).await?;
        self.touch(task);
        Ok(())
    }

    fn follow_check(self: Arc<Self>, task: TaskId, pane: PaneId) -> BoxFuture<'static, ()> {
        async move {
            let began = self.panes.pane(pane).and_then(|pane| clock::parse(&pane.created_at)).unwrap_or(0);
            let left = (began + TIME_LIMIT_MINUTES * 60_000).saturating_sub(clock::millis());
            self.panes.sync(pane).await;
            let is_late = timeout(Duration::from_millis(left), self.panes.until_ended(pane)).await.is_err();
            if is_late {
                let _ = self.panes.end(pane).await;
            }
            if let Err(error) = self.finish_check(task, pane, is_late).await {
                tracing::error!("the result of task {task}'s check is lost: {error}");
            }
        }
        .boxed()
    }

    async fn finish_check(&self, task: TaskId, pane: PaneId, is_late: bool) -> Result<(), Error> {
        let alone = self.checking.of(task).lock_owned().await;
        let Some(mut record) = self.task_record(task)?.check.filter(|it| it.shown.pane == Some(pane)) else {
            return Ok(());
        };
        let code = self.panes.pane(pane).filter(|it| it.status == Status::Exited).and_then(|it| it.exit_code);
        (record.shown.outcome, record.shown.detail) = match code {
            _ if is_late => {
                (Outcome::Failed, Some(format!("It was ended after {TIME_LIMIT_MINUTES} minutes")))
            }
            Some(0) => (Outcome::Passed, None),
            // Hang-up, Ctrl+C and `kill`.
            None | Some(129 | 130 | 143) => {
                (Outcome::NotRun, Some("It was ended before it had a result".to_owned()))
            }
            Some(code) => (Outcome::Failed, Some(format!("It ended with status {code}"))),
        };
        let log = self.panes.transcript(pane).await;
        record.log = log.map_or_else(|error| format!("Its log cannot be read: {error}"), |log| end_of(&log));
        self.store_check(task, record.clone()).await?;
        drop(alone);
        match record.shown.outcome {
            Outcome::Passed => self.update_task(task, |task| task.fixes_asked = 0).await.map(drop),
            Outcome::Failed => {
                self.note(task, SENDER, "The check failed").await;
                // An agent that a person has interrupted, or whose turn has failed, is left as it is.
                let is_at_work =
                    |state| matches!(state, AgentState::Done | AgentState::Working | AgentState::NeedsYou);
                let agent = record.agent.filter(|pane| {
                    self.panes.pane(*pane).and_then(|pane| pane.agent).is_some_and(|it| is_at_work(it.state))
                });
                let prompt = async { Ok(feedback::of_check(&record)) };
                self.ask_for_fix(task, agent, |task: &mut TaskRecord| Some(&mut task.fixes_asked), prompt)
                    .await
            }
            _ => Ok(()),
        }
    }
}

/// Its check has yet to start.
fn is_waiting(turn: &TurnRecord) -> bool {
    is_unsettled(turn) && turn.shown.check.as_ref().is_some_and(|check| check.pane.is_none())
}

fn is_unsettled(turn: &TurnRecord) -> bool {
    turn.shown.check.as_ref().is_some_and(|check| check.outcome == Outcome::Running)
}

/// The strictest of the turns whose files a check may be the first to run: those since the last one that has had a
/// result, that one itself if no later one changed files, and those that still run.
fn confinement(turns: &[TurnRecord]) -> SandboxMode {
    let has_result = |turn: &&TurnRecord| {
        turn.shown
            .check
            .as_ref()
            .is_some_and(|check| matches!(check.outcome, Outcome::Passed | Outcome::Failed))
    };
    let changing = || turns.iter().rev().filter(|turn| turn.shown.files > 0);
    let running = turns.iter().filter(|turn| turn.end.is_none());
    let covered = changing().take(1).chain(changing().take_while(|turn| !has_result(turn))).chain(running);
    // A turn from before this was stored counts as the project's own setting does.
    let mode = |turn: &TurnRecord| turn.sandbox.or(turn.shown.check.as_ref().map(|_| SandboxMode::Offline));
    covered.filter_map(mode).max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn turn(sandbox: Option<&str>, files: u32, outcome: Option<&str>) -> TurnRecord {
        let shown = json!({"number": 1, "pane": "p1", "agent": "", "began_at": "", "files": files, "shared_with": [],
            "left_out": [], "check": outcome.map(|outcome| json!({"outcome": outcome}))});
        let edge = json!({"id": 0, "commit": ""});
        serde_json::from_value(
            json!({"shown": shown, "entry": 1, "start": edge, "end": edge, "sandbox": sandbox}),
        )
        .unwrap()
    }

    #[test]
    fn a_check_is_as_confined_as_the_strictest_turn_that_it_covers() {
        let (open, due) = (Some("off"), Some("running"));
        let cases = [
            (vec![], SandboxMode::Off),
            (vec![turn(Some("on"), 1, due), turn(open, 1, due)], SandboxMode::On),
            (vec![turn(Some("on"), 1, Some("passed")), turn(open, 1, due)], SandboxMode::Off),
            (vec![turn(Some("on"), 1, Some("failed")), turn(open, 0, None)], SandboxMode::On),
            (
                vec![turn(open, 1, due), TurnRecord { end: None, ..turn(Some("open"), 0, None) }],
                SandboxMode::Open,
            ),
            (vec![turn(None, 1, due)], SandboxMode::Offline),
        ];
        for (turns, mode) in cases {
            assert_eq!(confinement(&turns), mode, "{turns:?}");
        }
    }
}
