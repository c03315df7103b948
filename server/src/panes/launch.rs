//! Starts a new pane.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use overpane_shared::api::Launch;
use overpane_shared::palette::Palette;
use overpane_shared::pane::{PaneId, Status};
use overpane_shared::prompt::Queued;
use overpane_shared::replay::Recording;
use uuid::Uuid;

use super::environment::{self, Environment};
use super::handle::Command;
use super::link::Link;
use super::task::Task;
use super::{Handle, PaneError, Panes, Site, command};
use crate::agents::hooks::{HOOK_VARIABLE, Hooks, LAUNCH_VARIABLE, spool};
use crate::caller::OWNER;
use crate::control::post::{self, Post};
use crate::home::{expand_tilde, user_home};
use crate::keeper::protocol::{Agents, Greeting, Query, Start, ToKeeper};
use crate::store::Record;
use crate::together::spawn::Spawn;
use crate::{clock, descriptors, files, profiles, secrets};

/// Readies a record for the pane's next run, and makes that run's token, which ends the last one's.
pub(super) fn new_token(record: &mut Record) -> String {
    let token = secrets::random::<16>();
    record.launch_hash = Some(secrets::hash(&token));
    record.conversation.offer(Uuid::new_v4().to_string());
    record.is_untried = true;
    token
}

impl Panes {
    /// It runs to its end even if the caller stops waiting, so no keeper is left without a task.
    pub async fn launch(self: &Arc<Self>, launch: Launch) -> Result<Handle, PaneError> {
        let panes = self.clone();
        let launched = tokio::spawn(async move { panes.launch_once(launch).await }).await;
        let handle = launched.map_err(|error| PaneError::Failed(error.to_string()))??;
        handle.settle().await;
        Ok(handle)
    }

    async fn launch_once(self: &Arc<Self>, mut launch: Launch) -> Result<Handle, PaneError> {
        let base = match launch.base_env.take() {
            Some(base) => base,
            None => self.login.get().await.clone(),
        };
        profiles::expand(&self.config.profiles, &self.catalog(), &mut launch).map_err(PaneError::Invalid)?;
        let mut last_id = self.naming.lock().await;
        let is_retry =
            |handle: &Handle| launch.request_id.is_some() && handle.request_id == launch.request_id;
        if let Some(first) = self.all().into_iter().find(is_retry) {
            return Ok(first);
        }
        let most = self.config.max_panes.0 as usize;
        if self.handles().len() >= most {
            return Err(PaneError::Conflict(format!(
                "not started: there are {most} panes, which is the limit (`max_panes`). Remove some with `overpane rm`"
            )));
        }
        let (sandbox, hosts) = (launch.sandbox, std::mem::take(&mut launch.allow_hosts));
        let mut record = self.record(PaneId(*last_id + 1), launch)?;
        self.confine(&mut record, sandbox, &hosts)?;
        let manifest = record.agent.as_ref().and_then(|kind| self.catalog().get(kind));
        let kept = manifest.iter().flat_map(|manifest| &manifest.keep_env);
        record.kept_env = kept.filter_map(|key| Some((key.clone(), base.get(key)?.clone()))).collect();
        self.admit(&mut record)?;
        let token = new_token(&mut record);
        let folder = self.home.pane(record.id);
        let started = match files::create_folder(&folder).and_then(|()| self.save_copy(&record)) {
            Ok(()) if record.status == Status::Held => {
                *last_id += 1;
                let held = Task::spawn(self.clone(), record, false, None);
                held.send(Command::Keep(base));
                return Ok(held);
            }
            Ok(()) => {
                let cwd = record.cwd.clone();
                self.start_keeper(&mut record, &cwd, base, token).await
            }
            Err(error) => Err(PaneError::Failed(format!("cannot write to {}: {error}", folder.display()))),
        };
        let (link, greeting) = started.inspect_err(|_| drop(self.remove_files(record.id)))?;
        *last_id += 1;
        Ok(Task::spawn(self.clone(), record, false, Some((link, Some(greeting)))))
    }

    fn record(&self, id: PaneId, launch: Launch) -> Result<Record, PaneError> {
        let invalid = |message: String| Err(PaneError::Invalid(message));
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
        let agent = match launch.agent.as_deref().map(|kind| (kind, catalog.get(kind))) {
            Some((kind, None)) => {
                let kinds = catalog.all().map(|known| known.kind.as_str()).collect::<Vec<_>>().join(", ");
                return invalid(format!("there is no agent {kind:?}. The known ones are {kinds}"));
            }
            Some((_, known)) => known,
            None => catalog.recognise(&launch.argv).map(|agent| agent.manifest),
        };
        let mut post = Post::default();
        if let Some(text) = launch.prompt {
            let is_one_shot = catalog.recognise(&launch.argv).is_some_and(|agent| agent.one_shot);
            if is_one_shot || !agent.as_ref().is_some_and(|agent| agent.takes_prompts()) {
                return invalid(format!(
                    "{program:?} is not started: it is no agent that takes prompts. Name one behind a wrapper with --agent"
                ));
            }
            let by = launch.by.clone().unwrap_or_else(|| OWNER.to_owned());
            let first = Queued { id: secrets::random::<6>(), text, by, at: clock::now(), held_by: None };
            post::check(&first.text).and_then(|()| post.push(first)).map_err(PaneError::Invalid)?;
        }
        let name = match launch.name {
            Some(name) => self.check_name(&name).map(|()| name)?,
            None => self.free_name(agent.as_ref().map_or(program, |agent| &agent.kind)),
        };
        let cwd = self.folder(launch.cwd.as_deref());
        let folder = cwd.canonicalize().ok().map(|folder| folder.to_string_lossy().into_owned());
        let on = folder.as_ref().and_then(|folder| self.site(folder)).is_some_and(|site| site.record);
        Ok(Record {
            audience: Default::default(),
            id,
            request_id: launch.request_id,
            name,
            cwd: cwd.to_string_lossy().into_owned(),
            folder,
            driven_by: launch.by.clone().map(|by| (by, clock::millis())),
            launched_by: launch.by,
            argv: launch.argv,
            env: launch.env,
            agent: agent.map(|agent| agent.kind.clone()),
            parent: launch.parent,
            spawn: Spawn { limits: launch.limits, ..Spawn::default() },
            sandbox: None,
            size: launch.size.unwrap_or_default(),
            look: launch.look,
            created_at: clock::now(),
            status: Status::Running,
            pid: None,
            exit_code: None,
            dormant_because: None,
            last_signal: 0,
            launch_hash: None,
            last_hooks: Vec::new(),
            roster: Default::default(),
            seen: Default::default(),
            post,
            recording: launch.record.unwrap_or(Recording { on, ..Recording::PLAIN }),
            deck: Default::default(),
            conversation: Default::default(),
            kept_env: Default::default(),
            is_untried: true,
            notices: Vec::new(),
            withheld: Default::default(),
        })
    }

    /// The given folder or the configured one, as an absolute path. A relative one starts at home.
    pub fn folder(&self, given: Option<&str>) -> PathBuf {
        user_home().join(expand_tilde(given.unwrap_or(&self.config.folder))).components().collect()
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
            self.handles().values().map(|pane| pane.info.borrow().name.clone()).collect();
        names.find(|name| !taken.contains(name) && self.check_name(name).is_ok()).unwrap_or_default()
    }

    pub(super) async fn start_keeper(
        &self,
        record: &mut Record,
        cwd: &str,
        mut base: Environment,
        token: String,
    ) -> Result<(Link, Greeting), PaneError> {
        self.check_room_to_run()?;
        base.extend(record.kept_env.clone());
        let (hooks, catalog) = (Hooks::of(&self.home), self.catalog());
        let task = self.site(record.folder.as_ref().unwrap_or(&record.cwd)).map(Site::variables);
        let chosen = [&self.config.env, &task.unwrap_or_default(), &record.env];
        let mut env = environment::for_pane(record.id, &self.home, cwd, base, chosen);
        env.insert(LAUNCH_VARIABLE.to_owned(), token);
        env.insert(HOOK_VARIABLE.to_owned(), hooks.script().to_string_lossy().into_owned());
        let argv = command::build(record, &catalog, &hooks, &mut env);
        let start = Start {
            argv,
            cwd: cwd.into(),
            env,
            size: record.size,
            history_lines: self.config.history_lines.0,
            archive: self.home.rows(record.id),
        };
        let start = self.enclose(record, start).await?;
        let recording = self.recording_order(record, record.recording);
        let first = [
            recording.map(|order| ToKeeper::Ask { id: 0, query: Query::Record(Some(order)) }),
            record.look.map(|look| ToKeeper::Look { cell: look.cell, palette: Palette::of(look.is_dark) }),
            Some(self.agents_for(record)),
        ];
        Link::start(&self.home, record.id, start, first.into_iter().flatten()).await
    }

    pub(super) fn agents_for(&self, record: &Record) -> ToKeeper {
        let catalog = self.catalog();
        ToKeeper::Agents(Agents {
            programs: catalog.all().flat_map(|manifest| manifest.programs.clone()).collect(),
            packages: catalog.all().flat_map(|manifest| manifest.packages.clone()).collect(),
            is_launched: record.agent.is_some(),
        })
    }

    /// A running pane takes two descriptors. With none left, the server could not even be told to end one.
    fn check_room_to_run(&self) -> Result<(), PaneError> {
        let most = descriptors::share(5);
        if self.handles().values().filter(|pane| pane.info.borrow().status == Status::Running).count() < most
        {
            return Ok(());
        }
        Err(PaneError::Conflict(format!(
            "not started: {most} panes are running, which is the limit for the files that the server may open \
             (`ulimit -Hn`). End one first"
        )))
    }

    /// A copy beside the pane's rows, by which a pane is found again when the database does not have it.
    pub(super) fn save_copy(&self, record: &Record) -> io::Result<()> {
        files::replace(&self.copy_path(record.id), &serde_json::to_vec_pretty(record)?)
    }

    pub(super) fn load_copy(&self, id: PaneId) -> io::Result<Record> {
        Ok(serde_json::from_slice(&fs::read(self.copy_path(id))?)?)
    }

    fn copy_path(&self, id: PaneId) -> PathBuf {
        self.home.pane(id).join("pane.json")
    }

    pub(super) fn remove_files(&self, id: PaneId) -> io::Result<()> {
        self.doors.close(id);
        crate::sync::locked(&self.own_variables).remove(&id);
        files::remove(&self.home.keeper_socket(id)?)?;
        spool::sweep(&Hooks::of(&self.home).spool(), |pane| pane != id);
        let folder = self.home.pane(id);
        if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
    }
}
