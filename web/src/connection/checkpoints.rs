//! The routes of a task's checkpoints and turns.

use overpane_shared::checkpoints::{Checkpoint, Restore, Restored, Turns, Undo, Undone};
use overpane_shared::routes;
use overpane_shared::workspace::TaskId;

use super::api::{Error, call, call_patiently};

pub async fn list(task: TaskId) -> Result<Vec<Checkpoint>, Error> {
    call(routes::LIST_CHECKPOINTS.of(task)).await
}

pub async fn turns(task: TaskId) -> Result<Turns, Error> {
    call(routes::LIST_TASK_TURNS.of(task)).await
}

pub async fn restore(task: TaskId, checkpoint: u32, only_removed: bool) -> Result<Restored, Error> {
    call_patiently(routes::RESTORE.of(task).body(&Restore { checkpoint, only_removed })).await
}

pub async fn undo(task: TaskId, turn: Option<u32>) -> Result<Undone, Error> {
    call_patiently(routes::UNDO.of(task).body(&Undo { turn })).await
}
