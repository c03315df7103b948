//! Makes a task: a branch, a worktree and a running agent, in one step.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::Duration;

use overpane_base::clock;
use overpane_shared::api::Launch;
use overpane_shared::pane::Pane;
use overpane_shared::workspace::{
    NewTask, PROJECT_FILE, ProjectId, Script, Started, TASK_PORTS, Task, TaskId,
};
use overpane_store::{TaskRecord, Unconfirmed};

use super::github::sources::{Fetched, Kind, Source};
use super::names::{check_name, numbered};
use super::review::branch::outcome;
use super::{Checkout, Error, Workspace, provision, scripts, worktrees};

/// Below the range that the system hands out by itself.
const PORTS: std::ops::Range<u16> = 20_100..30_000;

const MOST_RACERS: usize = 8;

/// How long a new task's program waits for its files to be read, so that its first turn can be told from them.
const BASELINE_TIME: Duration = Duration::from_secs(2);

/// What to make, and for whom.
struct Plan<'a> {
    name: &'a str,
    branch: &'a str,
    /// The branch of `from`, if left out.
    base: Option<&'a str>,
    from: &'a Checkout,
    by: &'a str,
    /// The commit of a stranger's that it starts at, and what waits for a person to confirm it.
    fork: Option<(&'a str, Unconfirmed)>,
}

impl Workspace {
    /// With several panes it makes a task for each, and they race. If one cannot start, nothing is left of any.
    pub async fn start_tasks(
        &self,
        project: &str,
        mut new: NewTask,
        by: &str,
    ) -> Result<Vec<Started>, Error> {
        let project = self.project(project)?.id;
        let source = match &new.from {
            Some(wanted) => Some(self.source(&self.own_checkout(project).await?, wanted).await?),
            None => None,
        };
        let pull = source.as_ref().map(|source| self.fill_in(&mut new, source)).transpose()?.flatten();
        let own = self.queued_in_project(project, "the start of a task").await?;
        if let Some(first) = new.request_id.as_ref().and_then(|id| self.started_by(id)) {
            return Ok(first);
        }
        let name = new.name.trim();
        check_name(name)?;
        if new.panes.len() > MOST_RACERS {
            return Err(Error::Invalid(format!("at most {MOST_RACERS} agents can race")));
        }
        let is_race = new.panes.len() > 1;
        let fork = pull.and_then(|pull| {
            let (owner, launch) =
                (pull.fork.clone()?, new.panes.pop().map(|it| Launch { base_env: None, ..it }));
            Some((pull.head.as_str(), Unconfirmed { owner, launch }))
        });
        let launches: Vec<_> =
            if new.panes.is_empty() { vec![None] } else { new.panes.into_iter().map(Some).collect() };
        let mut made = Vec::new();
        let mut started = Vec::new();
        let outcome: Result<(), Error> = async {
            for launch in &launches {
                let program = launch.iter().flat_map(|launch| launch.agent.iter().chain(&launch.argv)).next();
                let program = program.and_then(|program| program.rsplit('/').next()).filter(|_| is_race);
                let name = program.map_or_else(|| name.to_owned(), |program| format!("{name} {program}"));
                let is_free = |name: &String| {
                    self.state()
                        .open_tasks()
                        .all(|task| task.project != own.task.project || task.name != *name)
                };
                let name = numbered(&name).find(is_free).unwrap_or_default();
                let branch = match pull {
                    Some(pull) if pull.fork.is_none() => pull.branch.clone(),
                    Some(pull) => self.free_branch(&own, &format!("pull {}", pull.number)).await?,
                    None => self.free_branch(&own, &name).await?,
                };
                let (base, fork) = (new.base.as_deref(), fork.clone());
                let plan = Plan { name: &name, branch: &branch, base, from: &own, by, fork };
                let record = self.make(&plan).await?;
                let (id, race) = (record.id, made.first().unwrap_or(&record).id);
                made.push(record);
                if let Some(pull) = pull.filter(|pull| pull.fork.is_none()) {
                    self.catch_up_with_pull(id, pull).await?;
                }
                let (race, request_id) = (is_race.then_some(race), new.request_id.clone());
                self.update_task(id, |task| (task.race, task.request_id) = (race, request_id)).await?;
            }
            for (record, launch) in made.iter().zip(&launches) {
                let task = self.state().task(record);
                let pane = match launch.clone() {
                    Some(launch) => Some(self.launch_in_new(&task, Path::new(""), launch).await?),
                    None => None,
                };
                started.push(Started { task, pane, setup: None });
            }
            Ok(())
        }
        .await;
        if let Err(error) = outcome {
            for pane in started.iter().filter_map(|each| each.pane.as_ref()) {
                let _ = self.panes.remove(pane.id).await;
            }
            for record in made {
                self.undo(&own, record).await;
            }
            return Err(error);
        }
        for (each, launch) in started.iter_mut().zip(launches) {
            let like = launch.unwrap_or_else(|| Launch { by: Some(by.to_owned()), ..Launch::default() });
            if let Some(Source { url, .. }) = &source {
                self.note(each.task.id, by, format!("It is for {url}")).await;
                if pull.is_some() {
                    self.adopt_pull(each.task.id, url).await?;
                }
            }
            each.setup = self.set_up(&each.task, like).await;
            each.task = self.checkout(each.task.id).await?.task;
        }
        Ok(started)
    }

    /// Gives a new task what it has left to its pull request or its issue.
    fn fill_in<'a>(&self, new: &mut NewTask, source: &'a Source) -> Result<Option<&'a Fetched>, Error> {
        if new.name.trim().is_empty() {
            new.name.clone_from(&source.name);
        }
        match &source.kind {
            Kind::Pull(_) if new.panes.len() > 1 => Err(Error::Invalid(
                "agents cannot race on a pull request, since it has one branch".to_owned(),
            )),
            Kind::Pull(pull) => {
                new.base.get_or_insert_with(|| pull.base.clone());
                Ok(Some(pull))
            }
            Kind::Issue(issue) => {
                for launch in new.panes.iter_mut().filter(|launch| self.panes.takes_prompts(launch)) {
                    launch.prompt =
                        Some(launch.prompt.take().map_or(issue.clone(), |own| format!("{own}\n\n{issue}")));
                }
                Ok(None)
            }
        }
    }

    /// Gives a task from a fork all that any other has from its start.
    pub async fn confirm(&self, task: TaskId, by: &str) -> Result<Started, Error> {
        let _alone = self.queued_for_files(task).await?;
        let Some(Unconfirmed { owner, launch }) = self.task_record(task)?.unconfirmed else {
            return Ok(Started { task: self.checkout(task).await?.task, pane: None, setup: None });
        };
        let task = self.update_task(task, |task| task.unconfirmed = None).await?;
        // The history keeps the prompt, should the agent not start.
        let prompt = launch.iter().filter_map(|launch| launch.prompt.as_ref());
        let prompt: String = prompt.map(|prompt| format!(". The first prompt is: {prompt}")).collect();
        self.note(task.id, by, format!("Confirmed the code from {owner}'s fork{prompt}")).await;
        if let Err(error) = self.equip(&self.task_record(task.id)?).await {
            self.warn(task.id, error.to_string()).await;
        }
        let like = Launch { by: Some(by.to_owned()), ..launch.clone().unwrap_or_default() };
        let pane = match launch {
            Some(_) => self.launch_in_new(&task, Path::new(""), like.clone()).await.map(Some),
            None => Ok(None),
        };
        if let Err(error) = &pane {
            self.warn(task.id, format!("Its agent did not start: {error}")).await;
        }
        let setup = self.set_up(&task, like).await;
        Ok(Started { task: self.checkout(task.id).await?.task, pane: pane?, setup })
    }

    /// Starts a pane in the worktree of a branch. The project, the task and the branch are made as needed, and
    /// are taken back if it cannot start.
    pub async fn launch_on(&self, branch: &str, launch: Launch) -> Result<Pane, Error> {
        let folder = self.panes.folder(launch.cwd.as_deref());
        let real = folder.canonicalize().unwrap_or_else(|_| folder.clone());
        let is_top =
            |folder: &&Path| overpane_base::files::is_checkout(folder) || worktrees::is_git_folder(folder);
        let Some(top) = real.ancestors().find(is_top) else {
            return Err(Error::Invalid(format!(
                "{} is in no git repository, so it has no worktrees",
                folder.display()
            )));
        };
        let below = real.strip_prefix(top).unwrap_or(Path::new(""));
        let before = self.projects();
        let project = self.ensure_project(&folder).await?;
        let own = self.queued_in_project(project, "the start of a task").await?;
        let launched = self.launch_on_branch(&own, branch, top, below, launch).await;
        let is_unused = self.project(&project.to_string()).is_ok_and(|project| project.tasks.len() == 1);
        if launched.is_err() && is_unused && before.iter().all(|listed| listed.id != project) {
            let _ = self.remove_project(&project.to_string()).await;
        }
        launched
    }

    /// The launch was asked for in the folder `below` of the checkout `top`, and gets the same one of the worktree.
    async fn launch_on_branch(
        &self,
        own: &Checkout,
        branch: &str,
        top: &Path,
        below: &Path,
        launch: Launch,
    ) -> Result<Pane, Error> {
        let by = launch.by.clone().unwrap_or_default();
        if let Some(listed) = worktrees::holder(self, own, branch).await? {
            let path = listed.path;
            if listed.is_main || path == own.task.path {
                return Err(Error::Conflict(format!(
                    "{branch:?} is checked out in {path} itself. Name another branch"
                )));
            }
            if !listed.is_there {
                let advice = "Archive its task, or run `git worktree prune`";
                return Err(Error::Conflict(format!(
                    "{branch:?} is checked out in {path}, which is gone. {advice}"
                )));
            }
            return self.launch_in(&self.take_in(own, &path, &by).await?, below, launch).await;
        }
        let from = if overpane_base::files::is_checkout(top) { self.beside(own, top) } else { own.clone() };
        let record =
            self.make(&Plan { name: branch, branch, base: None, from: &from, by: &by, fork: None }).await?;
        let task = self.state().task(&record);
        let launched = self.launch_in_new(&task, below, launch.clone()).await;
        match launched {
            Ok(_) => drop(self.set_up(&task, launch).await),
            Err(_) => self.undo(own, record).await,
        }
        launched
    }

    /// Makes a task of a worktree that exists already.
    pub async fn adopt(&self, folder: &str, by: &str) -> Result<Task, Error> {
        let folder = self.panes.folder(Some(folder));
        let unfit =
            || Error::Invalid(format!("{} is no worktree. `git worktree list` lists them", folder.display()));
        let path = folder.canonicalize().ok().filter(|path| path.join(".git").is_file()).ok_or_else(unfit)?;
        let own =
            self.queued_in_project(self.ensure_project(&path).await?, "the adoption of a worktree").await?;
        self.take_in(&own, path.to_str().ok_or_else(unfit)?, by).await
    }

    async fn take_in(&self, own: &Checkout, path: &str, by: &str) -> Result<Task, Error> {
        let known = self.state().open_tasks().find(|task| task.path == path).map(|task| task.id);
        if let Some(known) = known {
            return Ok(self.checkout(known).await?.task);
        }
        let listed = worktrees::list(own).await?.into_iter().find(|listed| listed.path == path);
        let branch = listed.and_then(|listed| listed.branch);
        let name = branch.as_deref().or(path.rsplit('/').next()).unwrap_or_default();
        let base = default_base(own).await.ok();
        let record = self.add_task(own.task.project, name, path, |task| task.base = base).await?;
        self.equip(&record).await?;
        self.note(record.id, by, format!("Adopted {path}")).await;
        Ok(self.state().task(&record))
    }

    async fn make(&self, plan: &Plan<'_>) -> Result<TaskRecord, Error> {
        let Plan { name, branch, from, .. } = *plan;
        if !from.is_repository() {
            let why = format!(
                "{} is a plain folder. A task needs a repository: run `git init` there",
                from.task.path
            );
            return Err(Error::Conflict(why));
        }
        let full = format!("refs/heads/{branch}");
        let is_odd = branch.starts_with('-') || ["HEAD", "@"].contains(&branch);
        if is_odd || from.git().args(["check-ref-format", &full]).answer().await?.is_none() {
            return Err(Error::Invalid(format!("git does not take {branch:?} as the name of a branch")));
        }
        let base = match plan.base.filter(|base| !base.is_empty()) {
            Some(base) => base.to_owned(),
            None => default_base(from).await?,
        };
        let (head, unconfirmed) = plan.fork.clone().unzip();
        let start = head.unwrap_or(&base);
        let missing = || Error::Invalid(format!("there is no branch or commit {start:?} to start from"));
        let start = from.resolve(start).await?.ok_or_else(missing)?;
        let (path, is_new) = (self.free_folder(from, branch)?, from.resolve(&full).await?.is_none());
        let is_from_fork = self.is_from_fork(from.task.project, &base)?
            || !is_new && self.is_from_fork(from.task.project, branch)?;
        let remote = if is_new { only_remote_branch(from, branch).await? } else { None };
        let arguments = match &remote {
            Some(remote) => vec!["--track", "-b", branch, "--", &path, remote],
            None if is_new => vec!["--no-track", "-b", branch, "--", &path, &start],
            None => vec!["--", &path, branch],
        };
        let made_branch = is_new.then(|| branch.to_owned());
        let added = async {
            let mut maker = from.clone();
            maker.task.unconfirmed = unconfirmed.as_ref().map(|fork| fork.owner.clone());
            let warning = add_worktree(&maker, &path, &arguments).await?;
            let describe = |task: &mut TaskRecord| {
                (task.is_from_fork, task.unconfirmed) = (is_from_fork || unconfirmed.is_some(), unconfirmed);
                (task.base, task.made_branch, task.warning) =
                    (Some(base.clone()), made_branch.clone(), warning);
            };
            self.add_task(from.task.project, name, &path, describe).await
        };
        let record = match added.await {
            Ok(record) => record,
            Err(error) => {
                remove_unused(from, &path, made_branch.as_deref()).await;
                return Err(error);
            }
        };
        if let Err(error) = self.equip(&record).await {
            self.undo(from, record).await;
            return Err(error);
        }
        let origin =
            remote.as_deref().and_then(|remote| remote.strip_prefix("refs/remotes/")).unwrap_or(&base);
        self.note(record.id, plan.by, format!("Started on {branch}, from {origin}")).await;
        if let Some(warning) = &record.warning {
            self.note(record.id, "overpane", warning).await;
        }
        Ok(record)
    }

    /// Stores a worktree as a new task.
    async fn add_task(
        &self,
        project: ProjectId,
        name: &str,
        path: &str,
        describe: impl FnOnce(&mut TaskRecord),
    ) -> Result<TaskRecord, Error> {
        let _changing = self.changing.lock().await;
        let mut record = TaskRecord { worktree: true, ..self.new_task(project, name, path) };
        describe(&mut record);
        self.save(None, Some(record.clone())).await.map(|()| record)
    }

    async fn equip(&self, record: &TaskRecord) -> Result<(), Error> {
        let copies = self.project(&record.project.to_string())?.settings.copy;
        provision::provide(&self.checkout(record.id).await?, copies).await
    }

    /// Takes back a task in which nothing has run.
    async fn undo(&self, from: &Checkout, record: TaskRecord) {
        remove_unused(from, &record.path, record.made_branch.as_deref()).await;
        let _changing = self.changing.lock().await;
        if self.store.remove_task(record.id).await.is_ok() {
            self.state().tasks.remove(&record.id);
            self.announce();
        }
    }

    /// The set-up script follows, and the first prompt waits for that.
    async fn launch_in_new(&self, task: &Task, below: &Path, launch: Launch) -> Result<Pane, Error> {
        let awaits_setup = !self.project(&task.project.to_string())?.settings.setup.trim().is_empty();
        self.launch_in(task, below, Launch { awaits_setup, ..launch }).await
    }

    async fn launch_in(&self, task: &Task, below: &Path, launch: Launch) -> Result<Pane, Error> {
        self.turns.take_baseline(task.path.clone(), BASELINE_TIME).await;
        let cwd: PathBuf = Path::new(&task.path).join(below).components().collect();
        let cwd = cwd.to_str().filter(|_| cwd.is_dir()).unwrap_or(&task.path).to_owned();
        let name = launch.name.clone().unwrap_or_else(|| self.panes.unused_name(&task.name));
        self.panes.clone().start(Launch { cwd: Some(cwd), name: Some(name), ..launch }).await
    }

    /// The task stands without it, so what goes wrong is a warning.
    async fn set_up(&self, task: &Task, like: Launch) -> Option<Pane> {
        let project = self.project(&task.project.to_string()).ok().filter(|_| task.unconfirmed.is_none())?;
        if scripts::proposal(&project).is_ok_and(|it| it.is_some_and(|it| it.setup != project.settings.setup))
        {
            let text = format!(
                "The set-up script in {PROJECT_FILE} was not run, since nobody has approved its text"
            );
            self.warn(
                task.id,
                format!("{text}. Approve it in the project's settings, or with `overpane project approve`"),
            )
            .await;
        }
        let started = self.start_script(task, Script::Setup, like).await;
        if let Err(error) = &started {
            self.warn(task.id, format!("The set-up script did not start: {error}")).await;
        }
        started.ok()?
    }

    pub(crate) async fn warn(&self, task: TaskId, text: String) {
        self.note(task, "overpane", &text).await;
        let add = |task: &mut TaskRecord| {
            task.warning =
                Some(task.warning.take().map_or_else(|| text.clone(), |first| format!("{first}\n{text}")));
        };
        // The store reports its own failures.
        let _ = self.update_task(task, add).await;
    }

    /// The answer to a request that was carried out before.
    fn started_by(&self, request_id: &str) -> Option<Vec<Started>> {
        let state = self.state();
        let tasks = state.tasks.values().filter(|task| task.request_id.as_deref() == Some(request_id));
        let started = tasks.map(|task| {
            let pane = self.panes.in_task(task.id).into_iter().next();
            Started { task: state.task(task), pane, setup: None }
        });
        Some(started.collect::<Vec<_>>()).filter(|started| !started.is_empty())
    }

    /// The caller holds `changing`.
    pub(super) fn new_task(&self, project: ProjectId, name: &str, path: &str) -> TaskRecord {
        let id = TaskId(self.state().tasks.keys().last().map_or(1, |last| last.0 + 1));
        let (name, path, port) = (name.to_owned(), path.to_owned(), self.free_port(None));
        TaskRecord { id, project, name, path, port, created_at: clock::now(), ..TaskRecord::default() }
    }

    pub(super) fn free_port(&self, preferred: Option<u16>) -> Option<u16> {
        let state = self.state();
        let is_free = |port: &u16| {
            state.open_tasks().all(|task| task.port != Some(*port))
                && (*port..port.saturating_add(TASK_PORTS))
                    .all(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
        };
        // Ten apart, so that a task can count up from its own.
        preferred.into_iter().chain(PORTS.step_by(TASK_PORTS.into())).find(is_free)
    }
}

/// A worktree stands even if its post-checkout hook fails. Gives what that printed.
pub(super) async fn add_worktree(
    from: &Checkout,
    path: &str,
    arguments: &[&str],
) -> Result<Option<String>, Error> {
    let output =
        from.git().with_hooks().args(["worktree", "add", "--quiet"]).args(arguments).output().await?;
    match Path::new(path).join(".git").is_file() {
        true => Ok(outcome("The post-checkout hook failed", &output).err().map(|error| error.to_string())),
        false => outcome("git made no worktree", &output).map(|_| None),
    }
}

async fn remove_unused(from: &Checkout, path: &str, branch: Option<&str>) {
    let _ = from.git().args(["worktree", "remove", "--force", "--", path]).run().await;
    if let Some(branch) = branch {
        let _ = from.git().args(["branch", "-D", "--", branch]).run().await;
    }
    let _ = Path::new(path).parent().map(std::fs::remove_dir);
}

/// The ref of a remote's branch of this name. Of several it is that of `checkout.defaultRemote`, else of `origin`.
async fn only_remote_branch(from: &Checkout, branch: &str) -> Result<Option<String>, Error> {
    let mut having = Vec::new();
    for remote in from.git().arg("remote").text().await?.lines() {
        if from.resolve(&format!("refs/remotes/{remote}/{branch}")).await?.is_some() {
            having.push(remote.to_owned());
        }
    }
    if having.len() > 1 {
        let default = from.git().args(["config", "checkout.defaultRemote"]).answer().await?;
        let default = default.unwrap_or_else(|| "origin".to_owned());
        if !having.contains(&default) {
            let advice = format!("Choose with `git branch --track {branch} REMOTE/{branch}`");
            return Err(Error::Conflict(format!(
                "{} each have a branch {branch}. {advice}",
                having.join(" and ")
            )));
        }
        having = vec![default];
    }
    Ok(having.first().map(|remote| format!("refs/remotes/{remote}/{branch}")))
}

/// The branch that is checked out, or the commit of a detached HEAD.
async fn default_base(from: &Checkout) -> Result<String, Error> {
    let Some(head) = from.resolve("HEAD").await? else {
        let folder = from.root.display();
        return Err(Error::Conflict(format!(
            "{folder} has no commits yet, and a task starts from one. Commit first"
        )));
    };
    Ok(from.branch().await?.unwrap_or(head))
}
