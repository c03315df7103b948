//! The database. A change of state and its event are one transaction.

mod access;
mod alerts;
mod checkpoints;
mod events;
pub mod file;
mod hosts;
mod notes;
mod panes;
mod people;
mod review;
mod turns;
mod withheld;
mod workspace;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use access::Holder;
pub use alerts::{Outlet, Way};
pub use checkpoints::{CheckpointRecord, TurnEdge, TurnRecord};
pub use events::Page;
pub use hosts::{HostRow, Known, Mirrored};
pub use panes::Record;
use rusqlite::{Connection, OptionalExtension};
use tokio::sync::watch;
pub use turns::{TurnChange, TurnStep};
pub use workspace::{Archived, ProjectRecord, Squash, TaskRecord};

use crate::problems::{Problems, Topic};
use crate::secrets;
use crate::sync::locked;

/// How far the backup may trail the database.
const BACKUP_DELAY: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, thiserror::Error)]
#[error("the database failed: {0}")]
pub struct StoreError(String);

#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    db: Mutex<Connection>,
    /// Backups have their own connection, since a pane that waits for the first forwards no keys.
    copier: Mutex<Connection>,
    path: PathBuf,
    /// Part of every cursor that this server makes, so that none repeats after a backup is restored.
    run: String,
    events_kept: u32,
    written: watch::Sender<()>,
    problems: Problems,
}

impl Store {
    pub fn open(path: PathBuf, events_kept: u32, problems: Problems) -> anyhow::Result<Self> {
        let (db, recovery) = file::open(&path)?;
        problems.set(Topic::Restored, recovery);
        let (run, written) = (secrets::random::<6>(), watch::Sender::default());
        let (db, copier) = (Mutex::new(db), Mutex::new(Connection::open(&path)?));
        locked(&copier).pragma_update(None, "cache_size", 16)?;
        Ok(Self(Arc::new(Inner { db, copier, path, run, events_kept, written, problems })))
    }

    /// Changes after every transaction.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.0.written.subscribe()
    }

    pub async fn keep_backed_up(self) {
        let mut written = self.subscribe();
        loop {
            written.mark_unchanged();
            self.back_up().await;
            let _ = written.changed().await;
            tokio::time::sleep(BACKUP_DELAY).await;
        }
    }

    pub async fn back_up(&self) {
        let (inner, path) = (self.0.clone(), file::backup_path(&self.0.path));
        let result = tokio::task::spawn_blocking(move || file::back_up(&locked(&inner.copier), &path)).await;
        let failure = result.map_err(anyhow::Error::from).flatten().err();
        self.0.problems.set(Topic::Backup, failure.map(|error| format!("{error:#}")));
    }

    pub async fn setting(&self, key: &'static str) -> Result<Option<String>, StoreError> {
        self.read(move |db| {
            db.query_row("SELECT value FROM settings WHERE key = ?", [key], |row| row.get(0)).optional()
        })
        .await
    }

    pub async fn set_setting(&self, key: &'static str, value: String) -> Result<(), StoreError> {
        self.write(move |db| {
            db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (key, value)).map(drop)
        })
        .await
    }

    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let inner = self.0.clone();
        let job = move || work(&locked(&inner.db));
        let result = tokio::task::spawn_blocking(job).await.map_err(|error| StoreError(error.to_string()))?;
        result.map_err(|error| StoreError(error.to_string()))
    }

    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let inner = self.0.clone();
        self.read(move |db| {
            let before = db.total_changes();
            let result = db.unchecked_transaction().and_then(|transaction| {
                let value = work(&transaction)?;
                transaction.commit().map(|()| value)
            });
            if let Err(error) = &result {
                let path = inner.path.display();
                let problem = format!("Changes cannot be saved to {path}: {error}. Terminals keep running.");
                inner.problems.set(Topic::Database, Some(problem));
            } else if db.total_changes() > before {
                inner.problems.set(Topic::Database, None);
                inner.written.send_replace(());
            }
            result
        })
        .await
    }
}

/// Reads a column that holds JSON.
fn json<T: serde::de::DeserializeOwned>(row: &rusqlite::Row<'_>, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, error.into())
    })
}

fn to_json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}
