//! The routes of a task's checkpoints and turns.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use overpane_shared::checkpoints::{Checkpoint, Restore, Restored, Turns, Undo, Undone};
use overpane_workspace::to_the_end;

use super::Shared;
use super::error::{Body, Reply};
use super::review::act;
use super::workspace::InTask;
use crate::caller::Caller;

type By = Extension<Caller>;

pub async fn list(State(app): Shared, Path(task): Path<String>) -> Reply<Vec<Checkpoint>> {
    Ok(Json(app.workspace.checkpoints(&task).await?))
}

pub async fn make(State(app): Shared, InTask(checkout): InTask, by: By) -> Reply<Checkpoint> {
    Ok(Json(to_the_end(async move { app.workspace.make_checkpoint(&checkout, &by.name()).await }).await?))
}

pub async fn turns(State(app): Shared, InTask(checkout): InTask) -> Reply<Turns> {
    Ok(Json(app.workspace.turns(&checkout).await?))
}

pub async fn undo(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(undo): Body<Undo>,
) -> Reply<Undone> {
    act(app, checkout, by, "an undo", move |workspace, checkout, by| async move {
        Ok((workspace.undo_turn(&checkout, undo.turn, &by).await?, None))
    })
    .await
}

pub async fn restore(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(wanted): Body<Restore>,
) -> Reply<Restored> {
    act(app, checkout, by, "a restoring", |workspace, checkout, by| async move {
        Ok((workspace.restore(&checkout, wanted, &by).await?, None))
    })
    .await
}
