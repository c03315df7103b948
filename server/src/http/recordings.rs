//! The routes that record a pane, and that list, replay, export and delete its recordings.

use std::fs::File;
use std::io::BufReader;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use overpane_keeper::player::Cut;
use overpane_keeper::shelf::{self, Shelved};
use overpane_pane::markers;
use overpane_shared::pane::Pane;
use overpane_shared::replay::{Outline, Recording, Tape};
use overpane_shared::routes::queries::{FramesQuery, RecordingQuery};
use tokio::task::spawn_blocking;

use super::error::{ApiError, Body, Query, Reply};
use super::openapi::{Cast, Prepared};
use super::{App, Shared};
use crate::panes::Handle;

pub async fn set(pane: Handle, Body(recording): Body<Recording>) -> Reply<Pane> {
    pane.set_recording(recording).await?;
    Ok(Json(pane.info()))
}

pub async fn list(State(app): Shared, pane: Handle) -> Reply<Vec<Tape>> {
    tapes(&app, &pane).await.map(Json)
}

pub async fn export(
    State(app): Shared,
    pane: Handle,
    Query(which): Query<RecordingQuery>,
) -> Result<Prepared<Cast>, ApiError> {
    let tape = find(&app, &pane, which).await?;
    let mut bytes = tokio::fs::read(&tape.path).await.map_err(failed("read", &tape.path))?;
    // Other players stop with an error at half a line.
    bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));
    let name = format!("attachment; filename={}-{}.cast", pane.id, tape.id);
    Ok(Prepared::new((
        [(CONTENT_TYPE, "application/x-asciicast".to_owned()), (CONTENT_DISPOSITION, name)],
        bytes,
    )))
}

pub async fn remove(State(app): Shared, pane: Handle, Query(which): Query<RecordingQuery>) -> Reply<Pane> {
    if which.id.is_none() {
        return Err(ApiError::bad("name the recording to delete with `id`"));
    }
    let tape = find(&app, &pane, which).await?;
    if tape.on {
        return Err(ApiError(StatusCode::CONFLICT, "it is still being recorded. Stop it first".to_owned()));
    }
    tokio::fs::remove_file(&tape.path).await.map_err(failed("delete", &tape.path))?;
    pane.recordings_were_deleted().await;
    Ok(Json(pane.info()))
}

pub async fn outline(
    State(app): Shared,
    pane: Handle,
    Query(which): Query<RecordingQuery>,
) -> Reply<Outline> {
    let tape = find(&app, &pane, which).await?;
    let (id, path) = (tape.id, tape.path.clone());
    let read = spawn_blocking(move || markers::outline(id, BufReader::new(File::open(path)?))).await;
    read.map_err(anyhow::Error::from).flatten().map(Json).map_err(failed("replay", &tape.path))
}

pub async fn frames(
    State(app): Shared,
    pane: Handle,
    Query(FramesQuery { id, from, step, count }): Query<FramesQuery>,
) -> Result<Vec<u8>, ApiError> {
    let (tape, cut) = (find(&app, &pane, RecordingQuery { id }).await?, Cut { from, step, count });
    let clip = app.replays.clip(tape.path.clone().into(), cut).await;
    clip.and_then(|clip| Ok(postcard::to_extend(&clip, Vec::new())?)).map_err(failed("replay", &tape.path))
}

async fn tapes(app: &App, pane: &Handle) -> Result<Vec<Tape>, ApiError> {
    // Its keeper then has written all that came before this request.
    pane.sync().await;
    let folder = app.services.home.recordings(pane.id);
    let name = folder.to_string_lossy().into_owned();
    let all = spawn_blocking(move || shelf::list(&folder)).await.map_err(std::io::Error::other).flatten();
    let current = pane.info().recording.filter(|file| file.on).map(|file| file.path);
    let tape = |Shelved { id, path, bytes, .. }| {
        let path: String = path.to_string_lossy().into_owned();
        Tape { id, on: current.as_ref() == Some(&path), path, bytes }
    };
    Ok(all.map_err(failed("list", &name))?.into_iter().map(tape).collect())
}

async fn find(app: &App, pane: &Handle, RecordingQuery { id }: RecordingQuery) -> Result<Tape, ApiError> {
    let found = tapes(app, pane).await?.into_iter().rfind(|tape| id.is_none_or(|id| id == tape.id));
    let missing = match id {
        Some(id) => format!("{} has no recording {id}. The size cap or its age may have removed it", pane.id),
        None => format!("{0} has no recording. `overpane record {0}` starts one", pane.id),
    };
    found.ok_or(ApiError(StatusCode::NOT_FOUND, missing))
}

fn failed<E: std::fmt::Display>(verb: &str, path: &str) -> impl FnOnce(E) -> ApiError {
    let attempt = format!("cannot {verb} {path}");
    move |error| ApiError(StatusCode::INTERNAL_SERVER_ERROR, format!("{attempt}: {error:#}"))
}
