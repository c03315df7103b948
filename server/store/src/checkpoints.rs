//! What is stored of each task's checkpoints and turns. Their files are in the checkpoints' repository.

use overpane_shared::checkpoints::{Checkpoint, Turn};
use overpane_shared::sandbox::SandboxMode;
use overpane_shared::workspace::TaskId;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::{Deserialize, Serialize};

use super::{Store, StoreError, json, to_json};

/// Stored as JSON.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckpointRecord {
    pub shown: Checkpoint,
    pub commit: String,
    /// The ref that holds the commit.
    pub reference: String,
    /// A discarded note has its text here, and no commit.
    pub note: Option<String>,
}

/// Stored as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnRecord {
    pub shown: Turn,
    /// Which of its pane's agents.
    pub entry: u64,
    pub start: TurnEdge,
    pub end: Option<TurnEdge>,
    /// How its pane was confined. `None` if that is not known.
    #[serde(default)]
    pub sandbox: Option<SandboxMode>,
}

/// The checkpoint at a turn's start or end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnEdge {
    pub id: u32,
    pub commit: String,
}

impl Store {
    /// Gives it back with its id.
    pub async fn add_checkpoint(
        &self,
        task: TaskId,
        mut record: CheckpointRecord,
        paths: Vec<String>,
    ) -> Result<CheckpointRecord, StoreError> {
        self.write(move |db| {
            record.shown.id = insert(db, task, &record, &paths)?;
            Ok(record)
        })
        .await
    }

    /// Oldest first.
    pub async fn checkpoints(&self, task: TaskId) -> Result<Vec<CheckpointRecord>, StoreError> {
        let query = "SELECT id, record FROM checkpoints WHERE task = ? ORDER BY id";
        self.read(move |db| db.prepare(query)?.query_map([task.0], checkpoint)?.collect()).await
    }

    /// With all the paths that its action removed or overwrote.
    pub async fn checkpoint(
        &self,
        task: TaskId,
        id: u32,
    ) -> Result<Option<(CheckpointRecord, Vec<String>)>, StoreError> {
        let query = "SELECT * FROM checkpoints WHERE task = ? AND id = ?";
        self.read(move |db| {
            db.query_row(query, [task.0, id], |row| Ok((checkpoint(row)?, json(row, "paths")?))).optional()
        })
        .await
    }

    pub async fn drop_checkpoints(
        &self,
        task: TaskId,
        ids: Vec<u32>,
        turns: Vec<u32>,
    ) -> Result<(), StoreError> {
        self.write(move |db| {
            ids.into_iter()
                .try_for_each(|id| db.execute("DELETE FROM checkpoints WHERE id = ?", [id]).map(drop))?;
            let delete = "DELETE FROM task_turns WHERE task = ? AND number = ?";
            turns.into_iter().try_for_each(|number| db.execute(delete, [task.0, number]).map(drop))
        })
        .await
    }

    /// Oldest first.
    pub async fn task_turns(&self, task: TaskId) -> Result<Vec<TurnRecord>, StoreError> {
        self.read(move |db| turns(db, task)).await
    }

    /// Changes a task's turns, or adds to their end, in one step.
    pub async fn change_turns(
        &self,
        task: TaskId,
        change: impl FnOnce(&mut Vec<TurnRecord>) + Send + 'static,
    ) -> Result<(), StoreError> {
        self.write(move |db| {
            let before = turns(db, task)?;
            let mut after = before.clone();
            change(&mut after);
            for (_, turn) in after.iter().enumerate().filter(|(at, turn)| before.get(*at) != Some(turn)) {
                db.execute(
                    "INSERT OR REPLACE INTO task_turns VALUES (?, ?, ?)",
                    (task.0, turn.shown.number, to_json(turn)?),
                )?;
            }
            Ok(())
        })
        .await
    }

    pub async fn change_turn(
        &self,
        task: TaskId,
        number: u32,
        change: impl FnOnce(&mut TurnRecord) + Send + 'static,
    ) -> Result<(), StoreError> {
        let one = move |all: &mut Vec<TurnRecord>| {
            _ = all.iter_mut().find(|turn| turn.shown.number == number).map(change)
        };
        self.change_turns(task, one).await
    }
}

pub(super) fn insert(
    db: &Connection,
    task: TaskId,
    record: &CheckpointRecord,
    paths: &[String],
) -> rusqlite::Result<u32> {
    let insert = "INSERT INTO checkpoints (task, record, paths) VALUES (?, ?, ?) RETURNING id";
    db.query_row(insert, (task.0, to_json(record)?, to_json(&paths)?), |row| row.get(0))
}

fn checkpoint(row: &Row<'_>) -> rusqlite::Result<CheckpointRecord> {
    let mut record: CheckpointRecord = json(row, "record")?;
    record.shown.id = row.get("id")?;
    Ok(record)
}

fn turns(db: &Connection, task: TaskId) -> rusqlite::Result<Vec<TurnRecord>> {
    let query = "SELECT record FROM task_turns WHERE task = ? ORDER BY number";
    db.prepare(query)?.query_map([task.0], |row| json(row, "record"))?.collect()
}
