//! The database: one writer that commits in groups, and readers that never wait for it. A change of state and its
//! event are stored together or not at all.

mod access;
mod alerts;
mod backup;
mod checkpoints;
mod deliveries;
mod events;
pub mod file;
mod hosts;
mod notes;
mod panes;
mod people;
mod readers;
mod review;
mod revocations;
mod turns;
mod workspace;
mod writer;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use access::Holder;
pub use alerts::{AlertTarget, Way};
pub use checkpoints::{CheckpointRecord, TurnEdge, TurnRecord};
pub use events::Page;
pub use hosts::{HostRow, Known};
use overpane_base::problems::{Problems, Topic};
use overpane_base::secrets;
use overpane_base::sync::locked;
use rusqlite::{Connection, OptionalExtension};
use tokio::sync::watch;
pub use workspace::{
    Archived, CheckRecord, FailureRecord, FailureStage, ProjectRecord, PullRecord, Squash, TaskRecord,
    Unconfirmed,
};

use self::backup::Backup;
use self::readers::Readers;
use self::writer::Writer;

/// How long after a change the backup follows.
const BACKUP_DELAY: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, thiserror::Error)]
#[error("the database failed: {0}")]
pub struct StoreError(String);

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<StoreError> for overpane_base::Error {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.to_string())
    }
}

#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    path: PathBuf,
    is_restored: bool,
    readers: Readers,
    writer: Writer,
    backup: Mutex<Backup>,
    /// Part of every cursor that this server makes, so that none repeats after a backup is restored.
    run: String,
    events_kept: u32,
    written: watch::Sender<()>,
    problems: Problems,
}

impl Store {
    pub fn open(path: PathBuf, events_kept: u32, problems: Problems) -> anyhow::Result<Self> {
        let (mut db, recovery) = file::open(&path)?;
        revocations::catch_up(&mut db, &path)?;
        let is_restored = recovery.is_some();
        problems.set(Topic::Restored, recovery);
        let (run, written) = (secrets::random::<6>(), watch::Sender::default());
        let writer = Writer::start(db, path.clone(), problems.clone(), written.clone())?;
        let (readers, backup) = (Readers::open(&path)?, Mutex::new(Backup::of(path.clone())));
        Ok(Self(Arc::new(Inner {
            path,
            is_restored,
            writer,
            readers,
            backup,
            run,
            events_kept,
            written,
            problems,
        })))
    }

    /// Whether the database was lost or damaged, so that this one lacks what was written last.
    pub fn is_restored(&self) -> bool {
        self.0.is_restored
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

    /// For a server that stops: the database's own file then holds all that was written, and so does the backup.
    pub async fn settle(&self) -> anyhow::Result<()> {
        // What is still queued comes first.
        let _ = self.write(|_| Ok(())).await;
        self.back_up().await;
        let path = self.0.path.clone();
        Ok(tokio::task::spawn_blocking(move || file::empty_log(&path)).await??)
    }

    async fn back_up(&self) {
        let inner = self.0.clone();
        let result = tokio::task::spawn_blocking(move || locked(&inner.backup).update()).await;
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
        self.0.readers.read(work).await
    }

    fn write<T, W>(&self, work: W) -> impl Future<Output = Result<T, StoreError>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    {
        self.0.writer.write(work)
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
