//! The panes' records, as JSON whose shape is the caller's, and the folders that they were started in.

use overpane_base::clock;
use overpane_shared::agent::TurnChange;
use overpane_shared::pane::{Happening, PaneId};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Store, StoreError, json, to_json, turns};

const RECENT_FOLDERS: u32 = 12;

impl Store {
    pub async fn panes<R: DeserializeOwned + Send + 'static>(&self) -> Result<Vec<R>, StoreError> {
        self.read(|db| {
            db.prepare("SELECT record FROM panes")?.query_map([], |row| json(row, "record"))?.collect()
        })
        .await
    }

    /// The highest id that was ever stored.
    pub async fn last_pane_id(&self) -> Result<u32, StoreError> {
        let query = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'panes'";
        self.read(|db| db.query_row(query, [], |row| row.get(0))).await
    }

    /// No pane gets an id up to this one.
    pub async fn set_last_pane_id(&self, id: u32) -> Result<(), StoreError> {
        self.write(move |db| {
            db.execute("DELETE FROM sqlite_sequence WHERE name = 'panes'", [])?;
            db.execute("INSERT INTO sqlite_sequence VALUES ('panes', ?)", [id]).map(drop)
        })
        .await
    }

    /// It takes its place in the writer's queue at once, whether or not it is awaited.
    pub fn save_pane<R: Serialize + Send + 'static>(
        &self,
        id: PaneId,
        record: R,
        events: Vec<Happening>,
        turns: Vec<TurnChange>,
    ) -> impl Future<Output = Result<(), StoreError>> + use<R> {
        let store = self.clone();
        self.write(move |db| {
            db.execute("INSERT OR REPLACE INTO panes VALUES (?, ?)", (id.0, to_json(&record)?))?;
            turns.iter().try_for_each(|change| turns::apply(db, id, change))?;
            for event in &events {
                store.append(db, id, event)?;
                if let Happening::Launched { cwd, .. } = event {
                    db.execute("INSERT OR REPLACE INTO recent_folders VALUES (?, ?)", (cwd, clock::now()))?;
                    db.execute(
                        "DELETE FROM recent_folders
                         WHERE path NOT IN (SELECT path FROM recent_folders ORDER BY used_at DESC LIMIT ?)",
                        [RECENT_FOLDERS],
                    )?;
                }
            }
            Ok(())
        })
    }

    pub async fn remove_pane(&self, id: PaneId) -> Result<(), StoreError> {
        let store = self.clone();
        self.write(move |db| {
            db.execute("DELETE FROM panes WHERE id = ?", [id.0])?;
            db.execute("DELETE FROM turns WHERE pane = ?", [id.0])?;
            store.append(db, id, &Happening::Removed)
        })
        .await
    }

    /// Newest first.
    pub async fn recent_folders(&self) -> Result<Vec<String>, StoreError> {
        let query = "SELECT path FROM recent_folders ORDER BY used_at DESC";
        self.read(|db| db.prepare(query)?.query_map([], |row| row.get(0))?.collect()).await
    }
}
