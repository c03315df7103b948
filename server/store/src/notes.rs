//! Each task's scratch notes. A number is never used twice, and saving never creates, so a discarded note stays so.

use overpane_shared::checkpoints::Checkpoint;
use overpane_shared::files::Note;
use overpane_shared::workspace::TaskId;
use rusqlite::{OptionalExtension, Row};

use super::{CheckpointRecord, Store, StoreError, checkpoints};

fn note(row: &Row<'_>) -> rusqlite::Result<Note> {
    Ok(Note { id: row.get("id")?, version: row.get("version")?, text: row.get("text")? })
}

impl Store {
    /// Oldest first.
    pub async fn notes(&self, task: TaskId) -> Result<Vec<Note>, StoreError> {
        let query = "SELECT * FROM scratch_notes WHERE task = ? ORDER BY id";
        self.read(move |db| db.prepare(query)?.query_map([task.0], note)?.collect()).await
    }

    pub async fn add_note(&self, task: TaskId, text: String) -> Result<Note, StoreError> {
        let insert = "INSERT INTO scratch_notes (task, text) VALUES (?, ?) RETURNING *";
        self.write(move |db| db.query_row(insert, (task.0, text), note)).await
    }

    /// Changes it if it still has that version. Gives it as it is afterwards, if it is there.
    pub async fn save_note(&self, task: TaskId, new: Note) -> Result<Option<Note>, StoreError> {
        self.write(move |db| {
            let update = "UPDATE scratch_notes SET text = ?, version = version + 1 WHERE task = ? AND id = ? AND version = ?";
            db.execute(update, (new.text, task.0, new.id, new.version))?;
            db.query_row("SELECT * FROM scratch_notes WHERE task = ? AND id = ?", [task.0, new.id], note).optional()
        })
        .await
    }

    /// Any text that it has becomes a checkpoint, whose id this gives.
    pub async fn discard_note(
        &self,
        task: TaskId,
        id: u32,
        shown: Checkpoint,
    ) -> Result<Option<u32>, StoreError> {
        self.write(move |db| {
            let delete = "DELETE FROM scratch_notes WHERE task = ? AND id = ? RETURNING text";
            let text: Option<String> = db.query_row(delete, [task.0, id], |row| row.get(0)).optional()?;
            let Some(title) = text.iter().flat_map(|text| text.trim().lines()).next() else {
                return Ok(None);
            };
            let shown = Checkpoint { paths: vec![title.chars().take(80).collect()], ..shown };
            let record = CheckpointRecord { shown, note: text, ..CheckpointRecord::default() };
            checkpoints::insert(db, task, &record, &[]).map(Some)
        })
        .await
    }
}
