//! What is stored of a pane.

use std::collections::BTreeMap;

use overpane_shared::alerts::Audience;
use overpane_shared::api::Look;
use overpane_shared::geometry::Size;
use overpane_shared::pane::{Happening, PaneId, Status};
use overpane_shared::replay::Recording;
use serde::{Deserialize, Serialize};

use super::withheld::Withheld;
use super::{Store, StoreError, TurnChange, json, to_json, turns};
use crate::agents::conversation::Conversation;
use crate::agents::roster::Roster;
use crate::clock;
use crate::control::deck::Deck;
use crate::control::post::Post;
use crate::sandbox::Confinement;
use crate::together::spawn::Spawn;

const RECENT_FOLDERS: u32 = 12;

/// Stored as JSON, so a field that is added needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub id: PaneId,
    pub request_id: Option<String>,
    pub name: String,
    pub argv: Vec<String>,
    pub cwd: String,
    /// `cwd` as it was at the launch, with links resolved.
    #[serde(default)]
    pub folder: Option<String>,
    #[serde(default)]
    pub launched_by: Option<String>,
    /// Who the log last named as its driver, and when, in Unix milliseconds.
    #[serde(default)]
    pub driven_by: Option<(String, u64)>,
    /// Only what the launch set by name. The rest of the environment holds secrets and is never stored.
    pub env: BTreeMap<String, String>,
    pub agent: Option<String>,
    #[serde(default)]
    pub parent: Option<PaneId>,
    #[serde(default)]
    pub spawn: Spawn,
    #[serde(default)]
    pub sandbox: Option<Confinement>,
    pub size: Size,
    /// That of the page that started or last drove it, for its next run.
    #[serde(default)]
    pub look: Option<Look>,
    pub created_at: String,
    pub status: Status,
    pub pid: Option<u32>,
    pub exit_code: Option<i32>,
    pub dormant_because: Option<String>,
    /// The keeper's signals up to this number have had their effect.
    pub last_signal: u64,
    /// The hash of the token that binds hooks and reports to the present run.
    pub launch_hash: Option<String>,
    /// The spool files that were last delivered, in case they could not be deleted.
    pub last_hooks: Vec<String>,
    pub roster: Roster,
    /// The last revision of its agents that each person has had on screen.
    pub seen: BTreeMap<String, u64>,
    #[serde(default)]
    pub audience: Audience,
    #[serde(default)]
    pub post: Post,
    /// How each of its runs is to be recorded.
    #[serde(default)]
    pub recording: Recording,
    #[serde(default)]
    pub deck: Deck,
    #[serde(default)]
    pub conversation: Conversation,
    /// The launch's values of its manifest's `keep_env`.
    #[serde(default)]
    pub kept_env: BTreeMap<String, String>,
    /// Its agent has not got past starting since it was last started.
    #[serde(default)]
    pub is_untried: bool,
    #[serde(default)]
    pub withheld: Withheld,
    /// What its agent is to be told with the next prompt.
    #[serde(default)]
    pub notices: Vec<String>,
}

impl Store {
    pub async fn panes(&self) -> Result<Vec<Record>, StoreError> {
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

    pub async fn save_pane(
        &self,
        record: Record,
        events: Vec<Happening>,
        turns: Vec<TurnChange>,
    ) -> Result<(), StoreError> {
        let store = self.clone();
        self.write(move |db| {
            db.execute("INSERT OR REPLACE INTO panes VALUES (?, ?)", (record.id.0, to_json(&record)?))?;
            turns.iter().try_for_each(|change| turns::apply(db, record.id, change))?;
            for event in &events {
                store.append(db, record.id, event)?;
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
        .await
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
