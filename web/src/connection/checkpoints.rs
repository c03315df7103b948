//! The routes of a task's checkpoints and turns. `task` is where its routes begin.

use overpane_shared::checkpoints::{Checkpoint, Restore, Restored, Turns, Undo, Undone};

use super::api::{Body, Error, call, parse, slow};

pub async fn list(task: &str) -> Result<Vec<Checkpoint>, Error> {
    parse(call("GET", &format!("{task}/checkpoints"), Body::None).await?)
}

pub async fn turns(task: &str) -> Result<Turns, Error> {
    parse(call("GET", &format!("{task}/turns"), Body::None).await?)
}

pub async fn restore(task: &str, checkpoint: u32, only_removed: bool) -> Result<Restored, Error> {
    parse(call("POST", &format!("{task}/restore"), slow(&Restore { checkpoint, only_removed })).await?)
}

pub async fn undo(task: &str, turn: Option<u32>) -> Result<Undone, Error> {
    parse(call("POST", &format!("{task}/undo"), slow(&Undo { turn })).await?)
}
