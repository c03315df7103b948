//! What is stored of projects and tasks.

use std::collections::{BTreeMap, BTreeSet};

use overpane_shared::api::Launch;
use overpane_shared::checks::Check;
use overpane_shared::inbox::Cause;
use overpane_shared::pane::PaneId;
use overpane_shared::pulls::Pull;
use overpane_shared::usage::Budget;
use overpane_shared::workspace::{Entry, ProjectId, Settings, TaskId};
use rusqlite::Connection;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Store, StoreError, json, to_json};

/// Stored as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProjectRecord {
    pub id: ProjectId,
    pub name: String,
    pub path: String,
    pub settings: Settings,
    pub removed: bool,
}

/// Stored as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskRecord {
    pub id: TaskId,
    pub request_id: Option<String>,
    pub project: ProjectId,
    pub name: String,
    pub path: String,
    pub worktree: bool,
    pub base: Option<String>,
    /// A branch that was made for it goes with it, once it is merged.
    pub made_branch: Option<String>,
    pub port: Option<u16>,
    pub race: Option<TaskId>,
    pub created_at: String,
    pub archived_at: Option<String>,
    /// What brings it back, while it is archived.
    pub archived: Option<Archived>,
    /// The last time that its commits went into its base as one.
    pub squash: Option<Squash>,
    pub warning: Option<String>,
    pub budget: Budget,
    pub check: Option<CheckRecord>,
    /// How many of the check script's failures were sent unasked since it last passed.
    pub fixes_asked: u8,
    pub pull: Option<PullRecord>,
    /// Those that no agent has been given, oldest first.
    pub failures: Vec<FailureRecord>,
    /// The only pane that may be in the inbox for them.
    pub failures_pane: Option<PaneId>,
    /// Its code is a stranger's, so nothing that comes of it is sent unasked.
    pub is_from_fork: bool,
    pub unconfirmed: Option<Unconfirmed>,
}

/// Stored as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckRecord {
    pub shown: Check,
    pub log: String,
    /// The tree of the files that it began with, in the checkpoints' repository.
    pub files: Option<String>,
    /// The pane whose turn it followed.
    pub agent: Option<PaneId>,
}

/// Stored as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailureRecord {
    pub cause: Cause,
    pub since: String,
    pub message: String,
    pub stage: FailureStage,
    /// This server is sending it unasked.
    #[serde(skip)]
    pub is_on_its_way: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureStage {
    /// It waits for its agent to rest.
    New,
    /// It is not sent unasked, or not again.
    Unsent,
    /// A pane has been in the inbox for it.
    Told,
    /// That pane's agent has it, or has it in its queue.
    Sent(PaneId),
}

/// Stored as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PullRecord {
    pub shown: Pull,
    /// The names of the checks whose failure is no news, until they have all passed or there is a later commit.
    pub known_failures: BTreeSet<String>,
    /// How many failures were sent unasked since its checks last passed.
    pub fixes_asked: u8,
    /// The keys of the comments that an agent has been given.
    pub sent: BTreeSet<String>,
}

/// Stored as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Unconfirmed {
    /// Whose fork it is.
    pub owner: String,
    /// It starts once a person has confirmed the task.
    pub launch: Option<Launch>,
}

/// Stored as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Archived {
    /// `None` if its folder was gone.
    pub checkpoint: Option<u32>,
    pub head: Option<String>,
    pub branch: Option<String>,
    /// Its entries that the index had marked, by the option of `git update-index` that does so.
    pub marked: BTreeMap<String, Vec<String>>,
    /// Its folder is being removed or made again, and a server that finds this must finish or give that up.
    pub is_unfinished: bool,
    /// Of those two, it is being made again.
    pub is_returning: bool,
    /// Its submodules' repositories were moved aside only for its return, and go when its files do.
    pub has_spare_modules: bool,
}

/// Stored as JSON.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Squash {
    /// The task's last commit then.
    pub tip: String,
    /// The commit on the base.
    pub commit: String,
}

impl Store {
    pub async fn workspace(
        &self,
    ) -> Result<(BTreeMap<ProjectId, ProjectRecord>, BTreeMap<TaskId, TaskRecord>), StoreError> {
        self.read(|db| {
            Ok((by_id(db, "SELECT * FROM projects", ProjectId)?, by_id(db, "SELECT * FROM tasks", TaskId)?))
        })
        .await
    }

    pub async fn save_workspace(
        &self,
        project: Option<ProjectRecord>,
        task: Option<TaskRecord>,
    ) -> Result<(), StoreError> {
        self.write(move |db| {
            if let Some(project) = project {
                db.execute(
                    "INSERT OR REPLACE INTO projects VALUES (?, ?)",
                    (project.id.0, to_json(&project)?),
                )?;
            }
            if let Some(task) = task {
                db.execute("INSERT OR REPLACE INTO tasks VALUES (?, ?)", (task.id.0, to_json(&task)?))?;
            }
            Ok(())
        })
        .await
    }

    pub async fn remove_task(&self, task: TaskId) -> Result<(), StoreError> {
        self.write(move |db| {
            db.execute("DELETE FROM tasks WHERE id = ?", [task.0])?;
            db.execute("DELETE FROM task_history WHERE task = ?", [task.0]).map(drop)
        })
        .await
    }

    pub async fn add_history(&self, task: TaskId, entries: Vec<Entry>) -> Result<(), StoreError> {
        self.write(move |db| {
            let mut insert = db.prepare("INSERT INTO task_history VALUES (?, ?, ?, ?)")?;
            entries
                .into_iter()
                .try_for_each(|entry| insert.execute((task.0, entry.at, entry.by, entry.text)).map(drop))
        })
        .await
    }

    pub async fn history(&self, task: TaskId) -> Result<Vec<Entry>, StoreError> {
        self.read(move |db| {
            db.prepare("SELECT at, person, text FROM task_history WHERE task = ? ORDER BY rowid")?
                .query_map([task.0], |row| Ok(Entry { at: row.get(0)?, by: row.get(1)?, text: row.get(2)? }))?
                .collect()
        })
        .await
    }
}

fn by_id<Id: Ord, T: DeserializeOwned>(
    db: &Connection,
    query: &str,
    id: fn(u32) -> Id,
) -> rusqlite::Result<BTreeMap<Id, T>> {
    db.prepare(query)?.query_map([], |row| Ok((id(row.get("id")?), json(row, "record")?)))?.collect()
}
