//! Connections that only read. With SQLite's write-ahead log they see the last commit, and never wait for the next.

use std::path::Path;
use std::sync::{Arc, Mutex};

use overpane_base::sync::locked;
use rusqlite::Connection;
use tokio::sync::Semaphore;

use crate::StoreError;

/// Enough that a long query, such as a timeline's, holds up no sign-in.
const COUNT: usize = 3;

/// In pages of 4 KiB. The system caches the file anyway.
const CACHE_PAGES: u32 = 64;

pub struct Readers {
    idle: Arc<Mutex<Vec<Connection>>>,
    /// Has a permit for each idle connection.
    permits: Arc<Semaphore>,
}

impl Readers {
    /// They are opened at once, so that reading goes on when the server has no descriptor to spare.
    pub fn open(path: &Path) -> rusqlite::Result<Self> {
        let open = |_| {
            let db = Connection::open(path)?;
            db.pragma_update(None, "cache_size", CACHE_PAGES)?;
            db.pragma_update(None, "query_only", true)?;
            Ok(db)
        };
        let idle = (0..COUNT).map(open).collect::<rusqlite::Result<Vec<_>>>()?;
        Ok(Self { idle: Arc::new(Mutex::new(idle)), permits: Arc::new(Semaphore::new(COUNT)) })
    }

    /// All the queries of `work` see the same commit.
    pub async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let permit = self.permits.clone().acquire_owned().await;
        let idle = self.idle.clone();
        let job = move || {
            let db = locked(&idle).pop().ok_or_else(|| StoreError("no reader is left".to_owned()))?;
            let result = db.unchecked_transaction().and_then(|snapshot| work(&snapshot));
            locked(&idle).push(db);
            drop(permit);
            Ok(result?)
        };
        tokio::task::spawn_blocking(job).await.map_err(|error| StoreError(error.to_string()))?
    }
}
