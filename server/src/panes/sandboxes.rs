//! Decides which panes are sandboxed, and hears from those that are.

use std::path::{Path, PathBuf};

use overpane_shared::pane::PaneId;
use overpane_shared::sandbox::SandboxMode;

use super::task::Task;
use super::{PaneError, Panes};
use crate::agents::hooks::Hooks;
use crate::files;
use crate::keeper::protocol::Start;
use crate::sandbox::pids::Pids;
use crate::sandbox::{self, Confinement, Request};
use crate::store::Record;
use crate::sync::locked;

impl Panes {
    /// Gives a new record its parent's sandbox, or else the one that was asked for, or else its project's.
    pub(super) fn confine(
        &self,
        record: &mut Record,
        mode: Option<SandboxMode>,
        hosts: &[String],
    ) -> Result<(), PaneError> {
        let hosts = sandbox::allowed_hosts(hosts, mode).map_err(PaneError::Invalid)?;
        let unread =
            |error| PaneError::Failed(format!("not spawned: cannot read its parent's record: {error}"));
        let parent = record.parent.map(|parent| self.load_copy(parent)).transpose().map_err(unread)?;
        let cwd = Path::new(&record.cwd);
        record.sandbox = match parent.and_then(|parent| parent.sandbox) {
            Some(parents) => Some(
                parents
                    .passed_on(cwd, mode, &hosts)
                    .map_err(|why| PaneError::Conflict(format!("not spawned: {why}")))?,
            ),
            None => {
                let site = self.site(record.folder.as_ref().unwrap_or(&record.cwd));
                let usual = site.as_ref().map(|site| site.sandbox).unwrap_or_default();
                let mode = mode.unwrap_or(if hosts.is_empty() { usual } else { SandboxMode::On });
                if (mode < usual || usual >= SandboxMode::On && !hosts.is_empty()) && record.parent.is_some()
                {
                    let why = "not spawned: only a person can choose a looser sandbox than the project's";
                    return Err(PaneError::Conflict(why.to_owned()));
                }
                Confinement::around(cwd, site.map(|site| site.path), mode, hosts)
                    .map_err(PaneError::Invalid)?
            }
        };
        Ok(())
    }

    /// The start as it is for a pane with no sandbox. With one, it is confined or refused.
    pub(super) async fn enclose(&self, record: &mut Record, start: Start) -> Result<Start, PaneError> {
        let Some(confinement) = &mut record.sandbox else { return Ok(start) };
        // Whatever a sandbox has chosen for its spawn must not choose a host or a proxy.
        let (own_variables, own_arguments) = match record.parent.filter(|_| !confinement.is_first) {
            None => (start.env.clone(), record.argv.clone()),
            Some(parent) => {
                let parents = locked(&self.own_variables).get(&parent).cloned();
                let mut login = self.login.get().await.clone();
                login.extend(self.config.env.clone());
                (parents.unwrap_or(login), Vec::new())
            }
        };
        locked(&self.own_variables).insert(record.id, own_variables.clone());
        let request = Request {
            pane: record.id,
            home: self.home.clone(),
            catalog: self.catalog(),
            agent: record.agent.clone(),
            chosen: self.config.env.keys().chain(record.env.keys()).cloned().collect(),
            site: self.site(&confinement.shown.folder),
            own_variables,
            own_arguments,
            server_port: self.port,
        };
        let refused =
            |error: anyhow::Error| PaneError::Invalid(format!("not started in a sandbox: {error:#}"));
        let start = sandbox::wrap(request, confinement, start).await.map_err(refused)?;
        let trace = sandbox::trace(&self.home, Path::new(&confinement.shown.folder));
        let left = trace.parent().map_or(Ok(()), files::create_folder).and_then(|()| files::open(&trace));
        left.map_err(|error| PaneError::Failed(format!("cannot write {}: {error}", trace.display())))?;
        // What it spawns reads the sandbox from the copy.
        let ready = self.save_copy(record).and_then(|()| self.doors.open(&self.home, record.id));
        ready.map(|()| start).map_err(|error| refused(error.into()))
    }

    /// For a sandbox that an earlier server started.
    pub(super) fn reopen_door(&self, pane: PaneId) {
        if sandbox::spool(&self.home, pane).exists()
            && let Err(error) = self.doors.open(&self.home, pane)
        {
            tracing::error!("the sandbox of {pane} cannot reach this server: {error}");
        }
    }

    /// All that a pane's sandbox may reach: itself, and what descends from it. `None` if the pane is gone.
    pub async fn reach(&self, pane: PaneId) -> Option<Vec<PaneId>> {
        if self.get(pane).is_none() {
            // A program can call before its own launch is through.
            drop(self.naming.lock().await);
        }
        self.get(pane)?.settle().await;
        let all = self.all().into_iter().map(|handle| handle.id);
        Some(all.filter(|id| *id == pane || self.forebears(*id).contains(&pane)).collect())
    }
}

impl Task {
    /// For a new run.
    pub async fn find_sandboxed_program(&mut self) {
        let record = &mut self.state.record;
        if let Some((sandbox, outer)) = record.sandbox.as_mut().zip(record.pid) {
            sandbox.pids = Pids::of(outer).await;
        }
    }

    /// The pane's program, which in a sandbox is not the process that the keeper started.
    pub fn program(&self) -> Option<u32> {
        let record = &self.state.record;
        record.pid.map(|pid| record.sandbox.as_ref().map_or(pid, |sandbox| sandbox.pids.program))
    }

    pub fn spool(&self) -> PathBuf {
        match self.state.record.sandbox {
            Some(_) => sandbox::spool(&self.panes.home, self.id),
            None => Hooks::of(&self.panes.home).spool(),
        }
    }

    /// For the pids that a hook or a report gives.
    pub fn translate<'a>(&self, pids: impl IntoIterator<Item = &'a mut u32>) {
        if let Some(sandbox) = &self.state.record.sandbox {
            sandbox.pids.translate(pids);
        }
    }

    pub fn remember_sandboxed_agents(&mut self) {
        let record = &mut self.state.record;
        if let Some(sandbox) = &mut record.sandbox {
            self.state.dirty |= sandbox.pids.remember(&record.roster.pids());
        }
    }
}
