//! The routes of a task's scratch notes.

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use axum::{Extension, Json};
use overpane_shared::api::Text;
use overpane_shared::checkpoints::Kept;
use overpane_shared::files::Note;
use overpane_workspace::Error;

use super::Shared;
use super::error::{ApiError, Body, Reply};
use super::workspace::InTask;
use crate::caller::Caller;

const MAX_NOTE: usize = 1 << 20;

type Named = Result<Path<(String, u32)>, PathRejection>;

fn number(named: Named) -> Result<u32, ApiError> {
    named.map(|Path((_, note))| note).map_err(|rejection| ApiError::bad(rejection.body_text()))
}

fn check(text: &str) -> Result<(), ApiError> {
    if text.len() > MAX_NOTE { Err(ApiError::bad("a note may take 1 MiB at most")) } else { Ok(()) }
}

pub async fn list(State(app): Shared, InTask(checkout): InTask) -> Reply<Vec<Note>> {
    Ok(Json(app.services.store.notes(checkout.task.id).await?))
}

pub async fn add(
    State(app): Shared,
    InTask(checkout): InTask,
    Body(Text { text }): Body<Text>,
) -> Reply<Note> {
    check(&text)?;
    Ok(Json(app.services.store.add_note(checkout.task.id, text).await?))
}

pub async fn save(
    State(app): Shared,
    InTask(checkout): InTask,
    named: Named,
    Body(note): Body<Note>,
) -> Reply<Note> {
    check(&note.text)?;
    let note = Note { id: number(named)?, ..note };
    match app.services.store.save_note(checkout.task.id, note.clone()).await? {
        // Also for a retry whose first answer was lost.
        Some(stored) if stored.text == note.text => Ok(Json(stored)),
        Some(_) => Err(Error::Conflict("the note was changed elsewhere".to_owned()).into()),
        None => Err(Error::NotFound("the note was discarded".to_owned()).into()),
    }
}

pub async fn discard(
    State(app): Shared,
    InTask(checkout): InTask,
    by: Extension<Caller>,
    named: Named,
) -> Reply<Kept> {
    Ok(Json(Kept {
        checkpoint: app.workspace.discard_note(checkout.task.id, number(named)?, &by.name()).await?,
    }))
}
