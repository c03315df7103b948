//! The routes of recordings.

use overpane_shared::pane::PaneId;
use overpane_shared::replay::{Clip, Outline, Recording, Tape};
use overpane_shared::routes;
use overpane_shared::routes::queries::{FramesQuery, RecordingQuery};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

use super::api::{Error, Mode, call, open, perform};
use crate::dom;
use crate::model::replay::Ask;

pub async fn record(pane: PaneId, wish: Recording) -> Result<(), Error> {
    perform(routes::SET_RECORDING.of(pane).body(&wish)).await
}

pub async fn tapes(pane: PaneId) -> Result<Vec<Tape>, Error> {
    call(routes::LIST_RECORDINGS.of(pane)).await
}

pub async fn outline(pane: PaneId, id: u64) -> Result<Outline, Error> {
    call(routes::OUTLINE_RECORDING.of(pane).query(&RecordingQuery { id: Some(id) })).await
}

pub async fn clip(pane: PaneId, id: u64, Ask { from, step, count }: Ask) -> Result<Clip, Error> {
    let route = routes::REPLAY_FRAMES.of(pane).query(&FramesQuery { id: Some(id), from, step, count });
    let buffer = JsFuture::from(open(route, Mode::Timed).await?.array_buffer()?).await?;
    postcard::from_bytes(&js_sys::Uint8Array::new(&buffer).to_vec())
        .map_err(|_| Error { status: None, message: "its frames cannot be read".to_owned() })
}

pub async fn delete(pane: PaneId, id: u64) -> Result<(), Error> {
    perform(routes::DELETE_RECORDING.of(pane).query(&RecordingQuery { id: Some(id) })).await
}

/// The newest, if none is named.
pub async fn download(pane: PaneId, id: Option<u64>) -> Result<(), Error> {
    let route = routes::EXPORT_RECORDING.of(pane).query(&RecordingQuery { id });
    let file = JsFuture::from(open(route, Mode::Timed).await?.blob()?).await?;
    let which = id.map(|id| format!("-{id}")).unwrap_or_default();
    Ok(dom::save(file.unchecked_ref(), &format!("{pane}{which}.cast"))?)
}
