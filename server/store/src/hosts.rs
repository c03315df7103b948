//! The hosts, and what was last heard from each.

use overpane_shared::hosts::{Mirrored, Way};
use overpane_shared::pane::Event;
use overpane_shared::workspace::Project;
use serde::{Deserialize, Serialize};

use super::{Store, StoreError, json, to_json};

pub struct HostRow {
    pub number: u32,
    pub name: String,
    pub way: Way,
    pub known: Known,
}

/// In the hub's ids. It is shown while the host is unreachable, and replaced whole when it is back.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Known {
    /// How far the host's log has been copied.
    pub cursor: Option<String>,
    pub home: String,
    pub panes: Vec<Mirrored>,
    pub projects: Vec<Project>,
}

impl Store {
    pub async fn hosts(&self) -> Result<Vec<HostRow>, StoreError> {
        self.read(|db| {
            let mut query = db.prepare("SELECT number, name, way, known FROM hosts")?;
            let rows = query.query_map([], |row| {
                let known = json(row, "known").unwrap_or_default();
                Ok(HostRow { number: row.get(0)?, name: row.get(1)?, way: json(row, "way")?, known })
            })?;
            rows.collect()
        })
        .await
    }

    /// Gives its number.
    pub async fn add_host(&self, name: String, way: Way) -> Result<u32, StoreError> {
        let insert = "INSERT INTO hosts (name, way) VALUES (?, ?) RETURNING number";
        self.write(move |db| db.query_row(insert, (name, to_json(&way)?), |row| row.get(0))).await
    }

    /// With `None` the host is removed. Its cursor and its events are one transaction, so none is lost or doubled.
    pub async fn save_host(
        &self,
        number: u32,
        known: Option<Known>,
        events: Vec<Event>,
    ) -> Result<(), StoreError> {
        let store = self.clone();
        self.write(move |db| {
            match known {
                Some(known) => {
                    db.execute("UPDATE hosts SET known = ? WHERE number = ?", (to_json(&known)?, number))?
                }
                None => db.execute("DELETE FROM hosts WHERE number = ?", [number])?,
            };
            events.iter().try_for_each(|event| store.append_at(db, &event.at, event.pane, &event.what))
        })
        .await
    }
}
