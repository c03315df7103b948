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
use overpane_shared::inbox::Cause;
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::sandbox::SandboxMode;
use overpane_shared::workspace::{Script, Task, TaskId};
use overpane_store::{CheckRecord, TaskRecord, TurnRecord};
use tokio::time::timeout;

use crate::feedback::end_of;
use crate::{Checkout, Error, Workspace, failures};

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
                self.end_lost_turns(task.id);
            }
        }
    }

    /// Starts one check for all the turns that wait for one, or starts the running one again if a turn that has begun
    /// since is more confined.
    pub(crate) async fn check_turns(self: Arc<Self>, task: TaskId) {
        if let Err(error) = self.start_check(task, None).await {
            tracing::warn!("task {task} is not checked: {error}");
        }
    }

    /// Ends the one that runs. With nobody who asks, it does nothing unless that is due.
    pub(crate) async fn start_check(
        self: &Arc<Self>,
        task: TaskId,
        by: Option<String>,
    ) -> Result<Option<Pane>, Error> {
        let _alone = self.checking.of(task).lock_owned().await;
        let (checkout, turns) = (&self.checkout(task).await?, self.store.task_turns(task).await?);
        let (task, panes) = (&checkout.task, self.panes.in_task(task));
        // A folder that is too large for checkpoints has no turns to go by.
        let has_no_turn = |pane: &&Pane| turns.iter().all(|turn| turn.shown.pane != pane.id);
        let others = panes.iter().filter(|pane| pane.agent.is_some()).filter(has_no_turn).map(sandbox_of);
        let usual = self.project(&task.project.to_string())?.settings.sandbox;
        let sandbox = others.fold(confinement(&turns).max(usual), SandboxMode::max);
        let checks = || panes.iter().filter(|pane| pane.script == Some(Script::Check));
        let is_wanted =
            by.is_some() || checks().any(|old| old.status == Status::Running && sandbox_of(old) < sandbox);
        let turn = turns.iter().rfind(|turn| is_waiting(turn) || is_wanted && is_unsettled(turn));
        if turn.is_none() && !is_wanted {
            return Ok(None);
        }
        for old in checks() {
            let _ = self.panes.remove(old.id).await;
        }
        let like = Launch {
            sandbox: Some(sandbox),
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
        let agent = turn.map(|turn| turn.shown.pane).filter(|pane| self.is_at_work(*pane));
        let record = CheckRecord { shown, log: String::new(), files, agent };
        self.store_check(task.id, record).await?;
        pane.map(|pane| tokio::spawn(self.clone().follow_check(task.id, pane)));
        started
    }

    /// On the task and on its turn. Earlier turns that have no result get none.
    async fn store_check(&self, task: TaskId, record: CheckRecord) -> Result<(), Error> {
        let shown = record.shown.clone();
        let store = |task: &mut TaskRecord| {
            task.check = Some(record);
            if shown.outcome == Outcome::Passed {
                task.fixes_asked = 0;
            }
            match (shown.outcome, shown.turn) {
                (Outcome::Failed, Some(_)) => {
                    let detail = shown.detail.as_deref().unwrap_or_default();
                    failures::add(
                        task,
                        Cause::CheckFailed,
                        format!("The project's check has failed. {detail}"),
                    );
                }
                (Outcome::Passed, _) | (_, Some(_)) => failures::remove(task, Cause::CheckFailed),
                // Whoever has started it by hand is there to see its result.
                (_, None) => {}
            }
        };
        self.update_task(task, store).await?;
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
        let _alone = self.checking.of(task).lock_owned().await;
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
        let outcome = record.shown.outcome;
        self.store_check(task, record).await?;
        if outcome == Outcome::Failed {
            self.note(task, SENDER, "The check failed").await;
            self.touch(task);
        }
        Ok(())
    }

    /// An agent that a person has interrupted, or whose turn has failed, is left as it is.
    fn is_at_work(&self, pane: PaneId) -> bool {
        let state = self.panes.pane(pane).and_then(|pane| pane.agent).map(|agent| agent.state);
        matches!(state, Some(AgentState::Done | AgentState::Working | AgentState::NeedsYou))
    }
}

pub fn sandbox_of(pane: &Pane) -> SandboxMode {
    pane.sandbox.as_ref().map_or(SandboxMode::Off, |sandbox| sandbox.mode())
}

/// Its check has yet to start.
fn is_waiting(turn: &TurnRecord) -> bool {
    is_unsettled(turn) && turn.shown.check.as_ref().is_some_and(|check| check.pane.is_none())
}

fn is_unsettled(turn: &TurnRecord) -> bool {
    turn.shown.check.as_ref().is_some_and(|check| check.outcome == Outcome::Running)
}

/// The strictest of the turns whose files a check may be the first to run. Those are the ones since the last that has
/// had a result, and all that went on after the last change began, since a turn may write ignored files alone.
fn confinement(turns: &[TurnRecord]) -> SandboxMode {
    let has_result = |turn: &&TurnRecord| {
        turn.shown
            .check
            .as_ref()
            .is_some_and(|check| matches!(check.outcome, Outcome::Passed | Outcome::Failed))
    };
    let changing = || turns.iter().rev().filter(|turn| turn.shown.files > 0);
    let last_change = changing().next().map(|turn| &turn.shown.began_at);
    let is_recent = |turn: &&TurnRecord| turn.end.is_none() || turn.shown.ended_at.as_ref() >= last_change;
    let unsettled = turns.iter().filter(|turn| is_unsettled(turn));
    let covered = changing()
        .take_while(|turn| !has_result(turn))
        .chain(unsettled)
        .chain(turns.iter().filter(is_recent));
    // A checked turn whose sandbox is not known counts as the strictest.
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
        let mut long = turn(Some("on"), 1, Some("passed"));
        long.shown.ended_at = Some("9".to_owned());
        let cases = [
            (vec![long, turn(open, 1, Some("passed"))], SandboxMode::On),
            (vec![turn(open, 1, Some("passed")), turn(Some("on"), 0, None)], SandboxMode::On),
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
        for (mut turns, mode) in cases {
            for (at, turn) in turns.iter_mut().enumerate() {
                turn.shown.began_at = format!("{at}");
                turn.shown.ended_at.get_or_insert(format!("{at}.5"));
            }
            assert_eq!(confinement(&turns), mode, "{turns:?}");
        }
    }
}
