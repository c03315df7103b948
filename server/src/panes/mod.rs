//! The server's side of the panes: a runner for each, and the list of them.

mod adopt;
mod audience;
mod callers;
mod decisions;
mod handle;
mod jobs;
mod launch;
mod link;
pub mod log;
mod messages;
mod overnight;
mod reading;
mod remote;
mod runner;
mod sandboxes;
mod spawns;
mod succession;
mod tasks;
mod terminal;
pub mod viewers;
mod wait;
mod watcher;
mod workers;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_util::future::join_all;
pub use handle::Handle;
use overpane_agents::manifest::Catalog;
use overpane_base::Error;
use overpane_base::environment::Environment;
use overpane_base::sync::locked;
use overpane_base::task_folder::TaskFolder;
use overpane_sandbox::sockets::SandboxSockets;
use overpane_shared::pane::{Pane, PaneId};
use tokio::sync::{Notify, broadcast, watch};

use crate::services::Services;

/// Why a pane is dormant, if nobody knows since when.
pub const ENDED_UNSEEN: &str = "Its process ended while no server ran, as in a reboot";

pub struct Panes {
    services: Services,
    workers: workers::Workers,
    pub remote: remote::RemotePanes,
    pub sandbox_sockets: SandboxSockets,
    /// The one that the server listens on.
    port: u16,
    /// The variables with which each sandboxed pane was started from outside, for what it spawns. Never stored.
    own_variables: Mutex<BTreeMap<PaneId, Environment>>,
    catalog: watch::Sender<Arc<Catalog>>,
    handles: Mutex<BTreeMap<PaneId, Handle>>,
    /// The last id given out. Held while a name is checked and taken.
    naming: tokio::sync::Mutex<u32>,
    /// Held while the count of messages between agents is changed.
    counting: tokio::sync::Mutex<()>,
    /// The people who have muted every pane.
    muted: Mutex<BTreeSet<String>>,
    /// The conversations that each running pane's agents are in.
    holdings: Mutex<BTreeMap<PaneId, Vec<String>>>,
    task_folders: Mutex<Vec<TaskFolder>>,
    task_folders_changed: Notify,
    changes: broadcast::Sender<PaneId>,
}

impl Panes {
    /// The manifests as they are now.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.borrow().clone()
    }

    /// By id or by name, with or without an `@` before it.
    pub fn find(&self, name: &str) -> Result<Handle, Error> {
        let found = self.named(name).or_else(|| self.named(name.strip_prefix('@')?));
        found.ok_or_else(|| Error::NoPane(name.to_owned()))
    }

    fn named(&self, name: &str) -> Option<Handle> {
        match name.parse() {
            Ok(id) => self.get(id),
            Err(_) => self.handles().values().find(|handle| handle.has_name(name)).cloned(),
        }
    }

    pub fn get(&self, id: PaneId) -> Option<Handle> {
        self.handles().get(&id).cloned()
    }

    pub fn all(&self) -> Vec<Handle> {
        self.handles().values().cloned().collect()
    }

    /// Gives prompts that are being typed a moment to get their Enter, so that a stop leaves none in an input box.
    pub async fn finish_sending(&self) {
        let is_sending = |pane: &Handle| pane.peek(|pane| overpane_pane::is_sending(&pane.readiness));
        let finish = async {
            while self.all().iter().any(is_sending) {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        let _ = tokio::time::timeout(Duration::from_secs(2), finish).await;
    }

    /// The panes as they are after every event that is in the log by now.
    pub async fn list(&self) -> Vec<Pane> {
        join_all(self.all().iter().map(Handle::settle)).await;
        self.all().iter().map(Handle::info).collect()
    }

    /// Names each pane that is new, changed or gone.
    pub fn subscribe(&self) -> broadcast::Receiver<PaneId> {
        self.changes.subscribe()
    }

    /// Ends every program and its keeper.
    pub async fn end_all(&self) -> Result<(), Error> {
        join_all(self.all().iter().map(Handle::end)).await.into_iter().collect()
    }

    pub async fn rename(self: &Arc<Self>, pane: &Handle, name: String) -> Result<(), Error> {
        let _naming = self.naming.lock().await;
        if pane.has_name(&name) {
            return Ok(());
        }
        self.check_name(&name)?;
        pane.rename(name).await
    }

    fn check_name(&self, name: &str) -> Result<(), Error> {
        let fault = match name {
            _ if name.trim().is_empty() => "is empty",
            _ if name.chars().count() > 100 => "is longer than 100 characters",
            _ if name.contains(char::is_control) => "holds a control character",
            "." | ".." => "is only dots",
            _ if name.parse::<PaneId>().is_ok() => "looks like a pane's id",
            _ => {
                let Some(other) = self.named(name) else { return Ok(()) };
                let taken =
                    format!("{} is called {name:?} already. Choose another name, or remove it", other.id);
                return Err(Error::Conflict(taken));
            }
        };
        let shown: String = name.chars().take(100).collect();
        Err(Error::Invalid(format!("the name {shown:?} {fault}. Choose another")))
    }

    fn announce(&self, id: PaneId) {
        let _ = self.changes.send(id);
    }

    fn handles(&self) -> MutexGuard<'_, BTreeMap<PaneId, Handle>> {
        locked(&self.handles)
    }
}
