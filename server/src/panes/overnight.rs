//! Tells each pane what concerns its whole task, which is its set-up and its budget, and resumes dormant agents.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use overpane_base::task_folder::TaskFolder;
use overpane_base::{Error, clock};
use overpane_conversations::Facts;
use overpane_pane::{Request, SENDER, SetupState};
use overpane_shared::inbox::{Cause, Continue};
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::usage::{Budget, Grouping, Usage};
use overpane_shared::workspace::{Script, TaskId};
use tokio::time::{sleep, timeout};

use super::reading::task_name;
use super::{Handle, Panes};

/// Changes that come faster than this are looked at together.
const SPACING: Duration = Duration::from_millis(200);

/// How often the time limit of a set-up is looked at.
const SETUP_POLL: Duration = Duration::from_secs(1);

/// A new task's set-up script starts within this many milliseconds of its agent.
const SETUP_START: u64 = 20_000;

/// A task's budget, and what its listed panes have used. Only a change of these can change its overrun.
type Spending = (Budget, Vec<(PaneId, Option<Usage>)>);

impl Panes {
    /// Runs as long as the server does.
    pub async fn follow_tasks(self: Arc<Self>) {
        let (mut changes, mut known) = (self.subscribe(), BTreeMap::<TaskId, Spending>::new());
        loop {
            changes = changes.resubscribe();
            let is_waiting = self.follow_setups();
            self.follow_budgets(&mut known).await;
            let change = async {
                tokio::select! {
                    // With no budget and no set-up, only a pane that begins to wait matters.
                    () = async { while changes.recv().await.is_ok_and(|id| known.is_empty() && !is_waiting && !self.awaits_setup(id)) {} } => {}
                    () = self.task_folders_changed.notified() => {}
                }
            };
            let _ = timeout(if is_waiting { SETUP_POLL } else { Duration::MAX }, change).await;
            sleep(SPACING).await;
        }
    }

    /// With the setting that asks for it. One that cannot start stays in the inbox.
    pub async fn resume_dormant_agents(self: Arc<Self>) {
        let is_dormant = |pane: &Pane| pane.stop.as_ref().is_some_and(|stop| stop.cause == Cause::Dormant);
        for pane in self.all().into_iter().filter(|pane| pane.peek(is_dormant)) {
            if let Err(error) = pane.go_on(Continue::after(Cause::Dormant), SENDER.to_owned()).await {
                tracing::warn!("{} is not resumed: {error}", pane.id);
            }
        }
    }

    /// The newest pane that has run a task's set-up script.
    pub(super) fn setup_of(&self, task: TaskId) -> Option<Pane> {
        let is_its = |pane: &Pane| pane.script == Some(Script::Setup) && pane.task == Some(task);
        self.handles().values().rfind(|pane| pane.peek(is_its)).map(Handle::info)
    }

    /// With what its removed panes have used.
    pub async fn spent_in(&self, task: &TaskFolder) -> Result<Usage, Error> {
        let (name, path) = (task_name(task), task.path.clone());
        let is_its = move |_, facts: &Facts| {
            facts.task == name
                && facts.folders.first().is_some_and(|own| std::path::Path::new(own).starts_with(&path))
        };
        let rows = self.services.conversations.usage(Grouping::Task, None, is_its).await?;
        Ok(rows.first().map(|row| row.usage).unwrap_or_default())
    }

    /// Returns once the task's panes know whether its budget is used up.
    pub async fn apply_budget(&self, task: &TaskFolder) -> Result<(), Error> {
        let overrun = task.budget.overrun(&self.spent_in(task).await?);
        for pane in self.all().into_iter().filter(|pane| pane.peek(|pane| pane.task == Some(task.task))) {
            pane.send(Request::TaskOverrun(
                overrun.clone().filter(|_| pane.peek(|pane| pane.agent.is_some())),
            ));
        }
        Ok(())
    }

    fn awaits_setup(&self, id: PaneId) -> bool {
        self.get(id).is_some_and(|pane| pane.peek(|pane| pane.queue.awaits_setup))
    }

    /// Says whether a running pane waits for one.
    fn follow_setups(&self) -> bool {
        let is_waiting = |pane: &Pane| pane.queue.awaits_setup && pane.status == Status::Running;
        let waiting: Vec<Handle> =
            self.handles().values().filter(|pane| pane.peek(is_waiting)).cloned().collect();
        waiting.iter().for_each(|pane| pane.send(Request::Setup(self.setup_state(&pane.info()))));
        !waiting.is_empty()
    }

    fn setup_state(&self, waiting: &Pane) -> SetupState {
        let limit = self.services.config.overnight.setup_seconds.0;
        let is_older = |at: &str, age| clock::has_passed(clock::parse(at).unwrap_or(0), age, clock::millis());
        let note = |why: String| SetupState::Over(Some(format!("Its first prompt went ahead, since {why}")));
        match waiting.task.and_then(|task| self.setup_of(task)) {
            None if is_older(&waiting.created_at, SETUP_START) => {
                note("the set-up script did not start, or was removed".to_owned())
            }
            None => SetupState::Running,
            Some(setup) if setup.exit_code == Some(0) => SetupState::Over(None),
            Some(setup) if matches!(setup.status, Status::Exited | Status::Dormant) => {
                SetupState::Failed(format!("The set-up script has failed, in {}", setup.name))
            }
            Some(setup)
                if setup.started_at.as_ref().is_some_and(|at| is_older(at, u64::from(limit) * 1000)) =>
            {
                note(format!("the set-up script had not ended after {limit} s (`overnight.setup_seconds`)"))
            }
            Some(_) => SetupState::Running,
        }
    }

    async fn follow_budgets(&self, known: &mut BTreeMap<TaskId, Spending>) {
        for task in self.task_folders() {
            if !task.budget.is_set() && !known.contains_key(&task.task) {
                continue;
            }
            let usage = |pane: &Pane| {
                Some((pane.id, pane.agent.as_ref().filter(|_| pane.task == Some(task.task))?.activity.usage))
            };
            let spending = (task.budget, self.all().iter().filter_map(|pane| pane.peek(usage)).collect());
            if known.get(&task.task) != Some(&spending) && self.apply_budget(&task).await.is_ok() {
                known.insert(task.task, spending);
            }
            known.retain(|_, (budget, _)| budget.is_set());
        }
    }
}
