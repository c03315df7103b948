//! Decides which panes are sandboxed, and starts them so.

use std::path::Path;

use overpane_base::sync::locked;
use overpane_base::{Error, files};
use overpane_keeper::protocol::Start;
use overpane_pane::PaneRecord;
use overpane_sandbox::{self as sandbox, Confinement, Request};
use overpane_shared::pane::PaneId;
use overpane_shared::sandbox::SandboxMode;

use super::Panes;
use crate::config::Config;

impl Panes {
    /// Gives a new record its parent's sandbox, or else the one that was asked for, or else its project's.
    pub(super) fn confine(
        &self,
        record: &mut PaneRecord,
        mode: Option<SandboxMode>,
        hosts: &[String],
    ) -> Result<(), Error> {
        let hosts = sandbox::allowed_hosts(hosts, mode).map_err(Error::Invalid)?;
        let unread = |error| Error::Failed(format!("not spawned: cannot read its parent's record: {error}"));
        let parent = record.parent.map(|parent| self.load_copy(parent)).transpose().map_err(unread)?;
        let cwd = Path::new(&record.cwd);
        record.sandbox = match parent.and_then(|parent| parent.sandbox) {
            Some(parents) => Some(
                parents
                    .passed_on(cwd, mode, &hosts)
                    .map_err(|why| Error::Conflict(format!("not spawned: {why}")))?,
            ),
            None => {
                let site = self.task_of(record.start_folder());
                let usual = site.as_ref().map(|site| site.sandbox).unwrap_or_default();
                let mode = mode.unwrap_or(if hosts.is_empty() { usual } else { SandboxMode::On });
                if (mode < usual || usual >= SandboxMode::On && !hosts.is_empty()) && record.parent.is_some()
                {
                    let why = "not spawned: only a person can choose a looser sandbox than the project's";
                    return Err(Error::Conflict(why.to_owned()));
                }
                Confinement::around(cwd, site.map(|site| site.path), mode, hosts).map_err(Error::Invalid)?
            }
        };
        Ok(())
    }

    /// The start as it is for a pane with no sandbox. With one, it is confined or refused.
    pub(super) async fn enclose(&self, record: &mut PaneRecord, start: Start) -> Result<Start, Error> {
        let Some(confinement) = &mut record.sandbox else { return Ok(start) };
        // Whatever a sandbox has chosen for its spawn must not choose a host or a proxy.
        let (own_variables, own_arguments) = match record.parent.filter(|_| !confinement.is_first) {
            None => (start.env.clone(), record.argv.clone()),
            Some(parent) => {
                let parents = locked(&self.own_variables).get(&parent).cloned();
                let mut login = self.services.login.get().await.clone();
                login.extend(self.services.config.env.clone());
                (parents.unwrap_or(login), Vec::new())
            }
        };
        locked(&self.own_variables).insert(record.id, own_variables.clone());
        let refused = |error: anyhow::Error| Error::Invalid(format!("not started in a sandbox: {error:#}"));
        // `[sandbox]` is read at each start.
        let path = self.services.home.config.clone();
        let settings = self.workers.files.run(move || Config::load(&path)).await.map_err(refused)?.sandbox;
        let request = Request {
            pane: record.id,
            home: self.services.home.clone(),
            catalog: self.catalog(),
            agent: record.agent.clone(),
            chosen: self.services.config.env.keys().chain(record.env.keys()).cloned().collect(),
            site: self.task_of(&confinement.shown.folder),
            own_variables,
            own_arguments,
            reserved_ports: vec![self.port, Config::default().listen.0.port()],
            settings,
        };
        let start = sandbox::wrap(request, confinement, start).await.map_err(refused)?;
        let trace = sandbox::trace(&self.services.home, Path::new(&confinement.shown.folder));
        let leave = move || {
            let left = trace.parent().map_or(Ok(()), files::create_folder).and_then(|()| files::open(&trace));
            left.map_err(|error| Error::Failed(format!("cannot write {}: {error}", trace.display())))
        };
        self.workers.files.run(leave).await?;
        // What it spawns reads the sandbox from the copy.
        let ready = self
            .save_copy(record)
            .await
            .and_then(|()| self.sandbox_sockets.open(&self.services.home, record.id));
        ready.map(|()| start).map_err(|error| refused(error.into()))
    }

    /// For a sandbox that an earlier server started.
    pub(super) fn reopen_socket(&self, pane: PaneId) {
        if sandbox::spool(&self.services.home, pane).exists()
            && let Err(error) = self.sandbox_sockets.open(&self.services.home, pane)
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
