//! The server's side of the panes: one task for each, and the list of them.

mod adopt;
mod afar;
mod agents;
mod audience;
mod callers;
mod command;
pub mod decisions;
pub mod environment;
mod handle;
mod launch;
mod lifecycle;
mod link;
pub mod log;
mod messages;
mod network;
pub mod notices;
mod prompts;
mod recording;
mod sandboxes;
mod sites;
mod spawns;
mod state;
mod steering;
mod task;
mod tenure;
pub mod turns;
pub mod viewers;
mod wait;
mod watcher;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use futures_util::future::join_all;
pub use handle::Handle;
use overpane_shared::pane::{Pane, PaneId};
pub use sites::Site;
use tokio::sync::{broadcast, watch};

use crate::agents::manifest::Catalog;
use crate::config::Config;
use crate::home::Home;
use crate::problems::Problems;
use crate::store::{Store, StoreError};
use crate::sync::locked;

/// Why a pane is dormant, if nobody knows since when.
pub const ENDED_UNSEEN: &str = "Its process ended while no server ran, as in a reboot";

#[derive(Clone, Debug, thiserror::Error)]
pub enum PaneError {
    #[error("there is no pane {0:?}. `overpane ls` lists them")]
    NoPane(String),
    #[error("there is no decision {0:?}. `overpane decisions` lists the open ones")]
    NoDecision(String),
    #[error("there is no host {0:?}. `overpane host ls` lists them")]
    NoHost(String),
    #[error("{0}")]
    NotFound(String),
    /// The request is wrong in itself.
    #[error("{0}")]
    Invalid(String),
    /// The request does not suit things as they are now.
    #[error("{0}")]
    Conflict(String),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub struct Panes {
    pub home: Home,
    pub config: Config,
    pub store: Store,
    pub login: environment::Login,
    pub problems: Problems,
    pub afar: afar::Afar,
    pub doors: crate::sandbox::doors::Doors,
    pub turns: turns::TurnFeed,
    /// That the server listens on.
    port: u16,
    /// The variables with which each sandboxed pane was started from outside, for what it spawns. Never stored.
    own_variables: Mutex<BTreeMap<PaneId, environment::Environment>>,
    catalog: watch::Sender<Arc<Catalog>>,
    handles: Mutex<BTreeMap<PaneId, Handle>>,
    /// The last id given out. Held while a name is checked and taken.
    naming: tokio::sync::Mutex<u32>,
    /// Held while the count of messages between agents is changed.
    counting: tokio::sync::Mutex<()>,
    /// The people who have muted every pane.
    muted: Mutex<BTreeSet<String>>,
    sites: watch::Sender<Vec<Site>>,
    changes: broadcast::Sender<PaneId>,
}

impl Panes {
    /// The manifests as they are now.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.borrow().clone()
    }

    /// By id or by name, with or without an `@` before it.
    pub fn find(&self, name: &str) -> Result<Handle, PaneError> {
        let found = self.named(name).or_else(|| self.named(name.strip_prefix('@')?));
        found.ok_or_else(|| PaneError::NoPane(name.to_owned()))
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
    pub async fn end_all(&self) -> Result<(), PaneError> {
        join_all(self.all().iter().map(Handle::end)).await.into_iter().collect()
    }

    pub async fn rename(self: &Arc<Self>, pane: &Handle, name: String) -> Result<(), PaneError> {
        let _naming = self.naming.lock().await;
        if pane.has_name(&name) {
            return Ok(());
        }
        self.check_name(&name)?;
        pane.rename(name).await
    }

    fn check_name(&self, name: &str) -> Result<(), PaneError> {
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
                return Err(PaneError::Conflict(taken));
            }
        };
        let shown: String = name.chars().take(100).collect();
        Err(PaneError::Invalid(format!("the name {shown:?} {fault}. Choose another")))
    }

    fn announce(&self, id: PaneId) {
        let _ = self.changes.send(id);
    }

    fn handles(&self) -> MutexGuard<'_, BTreeMap<PaneId, Handle>> {
        locked(&self.handles)
    }
}
