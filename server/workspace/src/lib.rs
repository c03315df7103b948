//! Projects and their tasks, and the git and file work that is done in them.

mod archive;
mod bases;
mod checkout;
mod checkpoints;
mod checks;
pub mod condition;
mod failures;
mod feedback;
pub mod files;
mod fixes;
pub mod git;
mod github;
pub mod highlight;
mod history;
mod hold;
mod monitor;
mod names;
mod panes;
pub mod parsers;
pub mod paths;
mod projects;
mod provision;
mod queue;
pub mod review;
mod scripts;
mod standing;
mod tasks;
mod turn_feed;
mod watches;
pub mod worktrees;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, Weak};

pub use checkout::Checkout;
pub use checkpoints::{Loss, Period};
pub use monitor::Subscription;
pub use overpane_base::Error;
use overpane_base::clock;
use overpane_base::home::Home;
use overpane_base::login::Login;
use overpane_base::sync::locked;
use overpane_base::task_folder::TaskFolder;
use overpane_shared::hosts::LOCAL;
use overpane_shared::usage::Budget;
use overpane_shared::workspace::{Entry, Project, ProjectId, Standing, Task, TaskId};
use overpane_store::{ProjectRecord, Store, StoreError, TaskRecord};
use tokio::sync::{Notify, watch};

pub use self::github::sources::unconfirmed;
pub use self::panes::Panes;
pub use self::turn_feed::TurnFeed;

pub struct Workspace {
    home: Home,
    store: Store,
    login: Arc<Login>,
    panes: Arc<dyn Panes>,
    turns: Arc<TurnFeed>,
    state: Mutex<State>,
    /// Held while a project's or a task's record is read, changed and stored. No git runs meanwhile.
    changing: tokio::sync::Mutex<()>,
    queues: queue::Queues,
    checkpoints: checkpoints::Checkpoints,
    /// For each task, held while its check starts or its result is stored.
    checking: queue::Locks<TaskId>,
    failures: failures::Failures,
    pulls: github::Pulls,
    listing: watch::Sender<Vec<Project>>,
    /// Wakes the monitor, to measure what is stale.
    stirred: Notify,
    monitor: Mutex<Weak<monitor::Monitor>>,
}

#[derive(Default)]
struct State {
    projects: BTreeMap<ProjectId, ProjectRecord>,
    tasks: BTreeMap<TaskId, TaskRecord>,
    measured: BTreeMap<TaskId, Result<Option<Standing>, Error>>,
    revisions: BTreeMap<TaskId, u64>,
    /// The tasks that may have changed since they were measured.
    stale: BTreeSet<TaskId>,
}

impl Workspace {
    pub async fn open(
        home: Home,
        store: Store,
        login: Arc<Login>,
        panes: Arc<dyn Panes>,
        turns: Arc<TurnFeed>,
    ) -> Result<Arc<Self>, StoreError> {
        let (projects, tasks) = store.workspace().await?;
        let workspace = Arc::new(Self {
            home,
            store,
            login,
            panes,
            turns,
            state: Mutex::new(State { projects, tasks, ..State::default() }),
            changing: Default::default(),
            queues: Default::default(),
            checkpoints: Default::default(),
            checking: Default::default(),
            failures: Default::default(),
            pulls: Default::default(),
            listing: Default::default(),
            stirred: Notify::new(),
            monitor: Mutex::default(),
        });
        workspace.announce();
        workspace.settle_unfinished_archives().await;
        workspace.start_checkpoints();
        tokio::spawn(workspace.clone().take_up_checks());
        tokio::spawn(workspace.clone().follow_pulls());
        tokio::spawn(workspace.clone().follow_failures());
        Ok(workspace)
    }

    /// Archived ones too, as last measured.
    pub fn tasks(&self) -> Vec<Task> {
        let state = self.state();
        let is_listed = |task: &&TaskRecord| state.projects.get(&task.project).is_some_and(|it| !it.removed);
        state.tasks.values().filter(is_listed).map(|task| state.task(task)).collect()
    }

    /// As last measured.
    pub fn projects(&self) -> Vec<Project> {
        self.listing.borrow().clone()
    }

    /// Changes with [`Self::projects`]. Unlike a [`Subscription`], it has nothing measured.
    pub fn changes(&self) -> watch::Receiver<Vec<Project>> {
        self.listing.subscribe()
    }

    /// For after a task's files, index or branch may have changed.
    pub fn touch(&self, task: TaskId) {
        let mut state = self.state();
        // From the clock, so that none repeats after a restart.
        let revision = state.revisions.entry(task).or_default();
        *revision = clock::millis().max(*revision + 1);
        state.stale.insert(task);
        drop(state);
        self.stirred.notify_one();
        self.failures.look_again();
        self.publish();
    }

    /// Adds a line to a task's history. What it tells of has happened, so a failure is only logged.
    pub async fn note(&self, task: TaskId, by: impl Into<String>, text: impl Into<String>) {
        let entry = Entry { at: clock::now(), by: by.into(), text: text.into() };
        if let Err(error) = self.store.add_history(task, vec![entry]).await {
            tracing::error!("a line of task {task}'s history is lost: {error}");
        }
    }

    async fn save(&self, project: Option<ProjectRecord>, task: Option<TaskRecord>) -> Result<(), Error> {
        self.store.save_workspace(project.clone(), task.clone()).await?;
        let stale = task.as_ref().map(|task| task.id);
        {
            let mut state = self.state();
            state.projects.extend(project.map(|project| (project.id, project)));
            state.tasks.extend(task.map(|task| (task.id, task)));
        }
        self.announce();
        stale.into_iter().for_each(|task| self.touch(task));
        Ok(())
    }

    pub async fn set_budget(&self, task: TaskId, budget: Budget, by: &str) -> Result<Task, Error> {
        let task = self.update_task(task, |task| task.budget = budget).await?;
        self.note(task.id, by, format!("Set the budget to {budget}")).await;
        Ok(task)
    }

    async fn update_task(&self, task: TaskId, change: impl FnOnce(&mut TaskRecord)) -> Result<Task, Error> {
        let _changing = self.changing.lock().await;
        let mut record = self.task_record(task)?;
        change(&mut record);
        self.save(None, Some(record.clone())).await?;
        Ok(self.state().task(&record))
    }

    fn task_record(&self, task: TaskId) -> Result<TaskRecord, Error> {
        self.state().find_task(&task.to_string()).cloned()
    }

    /// Tells the panes which folders are tasks, and the pages.
    fn announce(&self) {
        let state = self.state();
        let folder = |task: &TaskRecord| {
            let project = state.projects.get(&task.project).filter(|project| !project.removed)?;
            let (record, keep_going) = (project.settings.record, project.settings.keep_going);
            let (sandbox, port_names) = (project.settings.sandbox, project.settings.ports.clone());
            let (name, project_name) = (task.name.clone(), project.name.clone());
            let (path, project) = (task.path.clone().into(), project.path.clone().into());
            Some(TaskFolder {
                path,
                project,
                sandbox,
                task: task.id,
                name,
                project_name,
                port: task.port,
                port_names,
                record,
                keep_going,
                budget: task.budget,
                is_unconfirmed: task.unconfirmed.is_some(),
            })
        };
        let folders = state.tasks.values().filter_map(folder).collect();
        drop(state);
        self.panes.set_task_folders(folders);
        self.stirred.notify_one();
        self.publish();
    }

    fn publish(&self) {
        let state = self.state();
        let listed = state.projects.values().filter(|project| !project.removed);
        let now: Vec<Project> = listed.map(|project| state.project(project)).collect();
        if *self.listing.borrow() != now {
            self.listing.send_replace(now);
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }
}

impl State {
    fn project(&self, record: &ProjectRecord) -> Project {
        Project {
            id: record.id,
            name: record.name.clone(),
            host: LOCAL.to_owned(),
            path: record.path.clone(),
            settings: record.settings.clone(),
            tasks: self
                .open_tasks()
                .filter(|task| task.project == record.id)
                .map(|task| self.task(task))
                .collect(),
        }
    }

    fn task(&self, record: &TaskRecord) -> Task {
        let measured = self.measured.get(&record.id).filter(|_| record.archived_at.is_none());
        Task {
            id: record.id,
            project: record.project,
            name: record.name.clone(),
            host: LOCAL.to_owned(),
            path: record.path.clone(),
            worktree: record.worktree,
            base: record.base.clone(),
            port: record.port,
            race: record.race,
            created_at: record.created_at.clone(),
            archived_at: record.archived_at.clone(),
            kept_until: archive::kept_until(record),
            budget: record.budget,
            warning: record.warning.clone(),
            check: record.check.as_ref().map(|check| check.shown.clone()),
            pull_request: record.pull.as_ref().map(|pull| pull.shown.clone()),
            unconfirmed: record.unconfirmed.as_ref().map(|fork| fork.owner.clone()),
            git: measured.and_then(|measured| measured.clone().ok()?),
            problem: measured.and_then(|measured| measured.as_ref().err().map(Error::to_string)),
            revision: self.revisions.get(&record.id).copied().unwrap_or(0),
        }
    }

    /// Those that are not archived, of projects that are not removed.
    fn open_tasks(&self) -> impl Iterator<Item = &TaskRecord> {
        let is_listed = |project| self.projects.get(project).is_some_and(|project| !project.removed);
        self.tasks.values().filter(move |task| task.archived_at.is_none() && is_listed(&task.project))
    }

    /// By id, or by name. An open one comes before those that are archived.
    fn find_task(&self, name: &str) -> Result<&TaskRecord, Error> {
        let by_id = name.parse().ok().and_then(|id| self.tasks.get(&id));
        let open: Vec<_> = self.open_tasks().filter(|task| task.name == name).collect();
        if by_id.is_none() && open.len() > 1 {
            return Err(Error::Invalid(format!("several tasks are called {name:?}. Give the id of one")));
        }
        let found =
            by_id.or(open.first().copied()).or_else(|| self.tasks.values().rfind(|task| task.name == name));
        found.ok_or_else(|| {
            Error::NotFound(format!("there is no task {name:?}. `overpane task ls` lists them"))
        })
    }

    /// By id, or by name.
    fn find_project(&self, name: &str) -> Result<&ProjectRecord, Error> {
        let listed = || self.projects.values().filter(|project| !project.removed);
        let found = listed().find(|project| name.parse() == Ok(project.id));
        found.or_else(|| listed().find(|project| project.name == name)).ok_or_else(|| {
            Error::NotFound(format!("there is no project {name:?}. `overpane project ls` lists them"))
        })
    }
}

/// The first twenty with commas between them, and how many more there are.
fn named(all: impl IntoIterator<Item = impl ToString>) -> String {
    let mut all = all.into_iter();
    let first: Vec<String> = all.by_ref().take(20).map(|name| name.to_string()).collect();
    match all.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// Finishes work of several steps even if the caller stops waiting.
pub async fn to_the_end<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> Result<T, Error> {
    tokio::spawn(work).await.map_err(|error| Error::Failed(error.to_string()))?
}

/// Runs work that waits for the disk off the server's one thread.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Failed(error.to_string()))?
}
