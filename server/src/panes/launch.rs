//! Starts a new pane.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use overpane_agents::hooks::{HOOK_VARIABLE, Hooks, LAUNCH_VARIABLE, spool};
use overpane_base::environment::{self, Environment};
use overpane_base::home::{expand_tilde, user_home};
use overpane_base::sync::locked;
use overpane_base::task_folder::TaskFolder;
use overpane_base::{Error, clock, descriptors, files, secrets};
use overpane_keeper::protocol::{Agents, Greeting, Order, Query, Start, ToKeeper};
use overpane_pane::{PaneRecord, PromptQueue, SetupState, check_prompt, command_line};
use overpane_shared::api::Launch;
use overpane_shared::palette::Palette;
use overpane_shared::pane::{PaneId, Status};
use overpane_shared::prompt::Queued;
use overpane_shared::replay::Recording;
use uuid::Uuid;

use super::link::Link;
use super::runner::{Origin, Runner};
use super::{Handle, Panes, watcher};
use crate::caller::OWNER;
use crate::config::profiles;

/// What is random about each run of a pane.
pub(super) struct NewRun {
    /// Binds hooks and reports to the run.
    pub token: String,
    pub token_hash: String,
    /// An id that its agent may give its conversation.
    pub conversation: String,
}

impl Default for NewRun {
    fn default() -> Self {
        let token = secrets::random::<16>();
        Self { token_hash: secrets::hash(&token), token, conversation: Uuid::new_v4().to_string() }
    }
}

impl Panes {
    /// It runs to its end even if the caller stops waiting, so no keeper is left without a runner.
    pub async fn launch(self: &Arc<Self>, launch: Launch) -> Result<Handle, Error> {
        let panes = self.clone();
        let launched = tokio::spawn(async move { panes.launch_once(launch).await }).await;
        let handle = launched.map_err(|error| Error::Failed(error.to_string()))??;
        handle.settle().await;
        Ok(handle)
    }

    async fn launch_once(self: &Arc<Self>, mut launch: Launch) -> Result<Handle, Error> {
        let base = match launch.base_env.take() {
            Some(base) => base,
            None => self.services.login.get().await.clone(),
        };
        profiles::expand(&self.services.config.profiles, &self.catalog(), &mut launch)
            .map_err(Error::Invalid)?;
        self.continue_past(&mut launch, &base).await?;
        if let Some(parent) = launch.parent.and_then(|parent| self.get(parent)) {
            // Its last hook says what its approval mode is now.
            parent.stir();
            parent.settle().await;
        }
        let mut last_id = self.naming.lock().await;
        if let Some(first) = self.launched_by(launch.request_id.as_deref()) {
            return Ok(first);
        }
        self.require_unheld(launch.conversation.as_deref(), "Use that pane, or end it first")?;
        let most = self.services.config.max_panes.0 as usize;
        if self.handles().len() >= most {
            return Err(Error::Conflict(format!(
                "not started: there are {most} panes, which is the limit (`max_panes`). Remove some with `overpane rm`"
            )));
        }
        let (panes, id) = (self.clone(), PaneId(*last_id + 1));
        let prepared = tokio::task::spawn_blocking(move || panes.prepare(id, launch, base)).await;
        let (mut record, base, token) = prepared.map_err(|error| Error::Failed(error.to_string()))??;
        let origin = match self.save_copy(&record).await {
            Ok(()) if record.status == Status::Held => Ok(Origin::Held(base)),
            Ok(()) => self
                .start_keeper(&mut record, base, token)
                .await
                .map(|(link, hello)| Origin::Launched(link, hello)),
            Err(error) => Err(self.unwritable(id, error)),
        };
        if origin.is_err() {
            let _ = self.remove_files(id).await;
        }
        let handle = Runner::spawn(self.clone(), record, origin?);
        *last_id += 1;
        Ok(handle)
    }

    /// The pane that a request has started already, if this is a retry of it.
    pub(super) fn launched_by(&self, request_id: Option<&str>) -> Option<Handle> {
        self.all().into_iter().find(|handle| request_id.is_some() && handle.request_id() == request_id)
    }

    /// Makes the pane's record, its folder and its first token. It blocks, since it resolves paths.
    fn prepare(
        &self,
        id: PaneId,
        mut launch: Launch,
        base: Environment,
    ) -> Result<(PaneRecord, Environment, String), Error> {
        let (sandbox, hosts) = (launch.sandbox, std::mem::take(&mut launch.allow_hosts));
        let mut record = self.record(id, launch)?;
        self.confine(&mut record, sandbox, &hosts)?;
        let manifest = record.agent.as_ref().and_then(|kind| self.catalog().get(kind));
        let kept = manifest.iter().flat_map(|manifest| &manifest.keep_env);
        record.kept_env = kept.filter_map(|key| Some((key.clone(), base.get(key)?.clone()))).collect();
        self.admit(&mut record)?;
        let NewRun { token, token_hash, conversation } = NewRun::default();
        record.prepare_run(token_hash, conversation);
        files::create_folder(&self.services.home.pane(id)).map_err(|error| self.unwritable(id, error))?;
        Ok((record, base, token))
    }

    fn unwritable(&self, id: PaneId, error: io::Error) -> Error {
        Error::Failed(format!("cannot write to {}: {error}", self.services.home.pane(id).display()))
    }

    fn record(&self, id: PaneId, mut launch: Launch) -> Result<PaneRecord, Error> {
        let invalid = |message: String| Err(Error::Invalid(message));
        let Some(program) = launch.argv.first() else { return invalid("`argv` names no program".to_owned()) };
        if let Some(key) = launch.env.keys().find(|key| key.is_empty() || key.contains(['=', '\0'])) {
            return invalid(format!("{key:?} cannot be the name of a variable"));
        }
        if launch.parent.is_some() && launch.record.is_some_and(|wish| wish != Recording::PLAIN) {
            return invalid(
                "only a person can have keys recorded, or keep a pane from being recorded".to_owned(),
            );
        }
        let catalog = self.catalog();
        let agent = match &launch.agent {
            Some(kind) => Some(self.manifest(kind)?),
            None => catalog.recognise(&launch.argv).map(|agent| agent.manifest),
        };
        let mut prompts = PromptQueue::default();
        if let Some(text) = launch.prompt.take() {
            let is_one_shot = catalog.recognise(&launch.argv).is_some_and(|agent| agent.one_shot);
            if is_one_shot || !agent.as_ref().is_some_and(|agent| agent.takes_prompts()) {
                return invalid(format!(
                    "{program:?} is not started: it is no agent that takes prompts. Name one behind a wrapper with --agent, or mark any program with `--agent program`"
                ));
            }
            let by = launch.by.clone().unwrap_or_else(|| OWNER.to_owned());
            let first =
                Queued { id: secrets::random::<6>(), text, by, at: clock::now(), ..Queued::default() };
            check_prompt(&first.text).and_then(|()| prompts.push(first)).map_err(Error::Invalid)?;
        }
        let name = match launch.name.take() {
            Some(name) => self.check_name(&name).map(|()| name)?,
            None => self.free_name(
                agent.as_ref().filter(|agent| !agent.is_guessed).map_or(program, |agent| &agent.kind),
            ),
        };
        let cwd = self.folder(launch.cwd.as_deref());
        let folder = cwd.canonicalize().ok().map(|folder| folder.to_string_lossy().into_owned());
        let task = folder.as_ref().and_then(|folder| self.task_of(folder));
        let is_unattended = agent.is_some() || launch.parent.is_some();
        if let Some(task) = task.as_ref().filter(|task| task.is_unconfirmed && is_unattended) {
            return Err(overpane_workspace::unconfirmed(&task.name));
        }
        let on = task.as_ref().is_some_and(|task| task.record);
        let parent = launch.parent.and_then(|parent| self.info(parent));
        let usual =
            parent.as_ref().map(|parent| parent.keep_going).or(task.as_ref().map(|task| task.keep_going));
        launch.keep_going = launch.keep_going.or(usual);
        launch.budget.check().map_err(|why| Error::Invalid(why.to_owned()))?;
        launch.budget = parent.map_or(launch.budget, |parent| launch.budget.within(parent.budget));
        let setup = task.and_then(|task| self.setup_of(task.task));
        let is_setting_up = launch.awaits_setup || setup.is_some_and(|setup| setup.status == Status::Running);
        let awaits_setup = is_setting_up && agent.as_ref().is_some_and(|agent| agent.takes_prompts());
        launch.record.get_or_insert(Recording { on, ..Recording::PLAIN });
        launch.agent = agent.map(|agent| agent.kind.clone());
        let mut record =
            PaneRecord::new(id, name, cwd.to_string_lossy().into_owned(), launch, clock::millis());
        (record.folder, record.prompts) = (folder, prompts);
        record.set_setup(awaits_setup.then_some(SetupState::Running));
        Ok(record)
    }

    /// The given folder or the configured one, as an absolute path. A relative one starts at home.
    pub fn folder(&self, given: Option<&str>) -> PathBuf {
        user_home().join(expand_tilde(given.unwrap_or(&self.services.config.folder))).components().collect()
    }

    fn free_name(&self, program: &str) -> String {
        self.unused_name(&Path::new(program).file_name().unwrap_or_default().to_string_lossy())
    }

    /// The name, or the name with a number after it.
    pub fn unused_name(&self, stem: &str) -> String {
        let stem: String = stem.chars().filter(|character| !character.is_control()).take(60).collect();
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut names = std::iter::once(stem.clone()).chain(numbered);
        let taken: HashSet<String> =
            self.handles().values().map(|pane| pane.peek(|pane| pane.name.clone())).collect();
        names.find(|name| !taken.contains(name) && self.check_name(name).is_ok()).unwrap_or_default()
    }

    pub(super) async fn start_keeper(
        &self,
        record: &mut PaneRecord,
        mut base: Environment,
        token: String,
    ) -> Result<(Link, Greeting), Error> {
        self.check_room_to_run()?;
        base.extend(record.kept_env.clone());
        let (hooks, catalog) = (Hooks::of(&self.services.home), self.catalog());
        let task = self.task_of(record.start_folder()).map(TaskFolder::variables);
        let chosen = [&self.services.config.env, &task.unwrap_or_default(), &record.env];
        let mut env = environment::for_pane(record.id, &self.services.home, &record.cwd, base, chosen);
        env.insert(LAUNCH_VARIABLE.to_owned(), token);
        env.insert(HOOK_VARIABLE.to_owned(), hooks.script().to_string_lossy().into_owned());
        let (own, problems) = (record.clone(), self.services.problems.clone());
        let build = move || {
            watcher::repair_hooks(&hooks, &catalog, &problems);
            let no_hooks = command_line::obstacle(&own, &catalog, &hooks, &env);
            (command_line::build(&own, &catalog, &hooks, &mut env), env, no_hooks)
        };
        let (argv, env, no_hooks) = self.workers.files.run(build).await;
        record.no_hooks = no_hooks;
        let start = Start {
            argv,
            cwd: record.cwd.clone().into(),
            env,
            size: record.size,
            history_lines: self.services.config.history_lines.0,
            archive: self.services.home.rows(record.id),
        };
        let start = self.enclose(record, start).await?;
        let recording = self.recording_order(record, record.recording);
        let first = [
            recording.map(|order| ToKeeper::Ask { id: 0, query: Query::Record(Some(order)) }),
            record.look.map(|look| ToKeeper::Look { cell: look.cell, palette: Palette::of(look.is_dark) }),
            Some(self.agents_for(record)),
        ];
        Link::start(&self.services.home, record.id, start, first.into_iter().flatten()).await
    }

    pub(super) fn recording_order(&self, record: &PaneRecord, wish: Recording) -> Option<Order> {
        wish.on.then(|| Order {
            folder: self.services.home.recordings(record.id),
            max_bytes: u64::from(self.services.config.recording.max_mib.0) << 20,
            keys: wish.keys,
            evidence: wish.evidence,
            title: record.name.clone(),
            one_shot: self.catalog().recognise(&record.argv).is_some_and(|agent| agent.one_shot),
        })
    }

    pub(super) fn agents_for(&self, record: &PaneRecord) -> ToKeeper {
        let catalog = self.catalog();
        ToKeeper::Agents(Agents {
            programs: catalog.all().flat_map(|manifest| manifest.programs.clone()).collect(),
            packages: catalog.all().flat_map(|manifest| manifest.packages.clone()).collect(),
            is_launched: record.agent.is_some(),
        })
    }

    /// A running pane takes two descriptors. With none left, the server could not even be told to end one.
    fn check_room_to_run(&self) -> Result<(), Error> {
        let most = descriptors::share(5);
        if self.handles().values().filter(|pane| pane.peek(|pane| pane.status == Status::Running)).count()
            < most
        {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "not started: {most} panes are running, which is the limit for the files that the server may open \
             (`ulimit -Hn`). End one first"
        )))
    }

    /// A copy beside the pane's rows, by which a pane is found again when the database does not have it.
    pub(super) fn save_copy(&self, record: &PaneRecord) -> impl Future<Output = io::Result<()>> + use<> {
        let (path, json) = (self.copy_path(record.id), serde_json::to_vec_pretty(record));
        self.workers.files.run(move || files::replace(&path, &json?))
    }

    pub(super) fn load_copy(&self, id: PaneId) -> io::Result<PaneRecord> {
        Ok(serde_json::from_slice(&fs::read(self.copy_path(id))?)?)
    }

    fn copy_path(&self, id: PaneId) -> PathBuf {
        self.services.home.pane(id).join("pane.json")
    }

    pub(super) async fn remove_files(&self, id: PaneId) -> io::Result<()> {
        self.sandbox_sockets.close(id);
        locked(&self.own_variables).remove(&id);
        let home = self.services.home.clone();
        let remove = move || {
            files::remove(&home.keeper_socket(id)?)?;
            spool::sweep(&Hooks::of(&home).spool(), |pane| pane != id);
            let folder = home.pane(id);
            if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
        };
        self.workers.files.run(remove).await
    }
}
