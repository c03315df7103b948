//! The routes of recordings.

use overpane_shared::pane::PaneId;
use overpane_shared::replay::{Clip, Outline, Recording, Tape};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;

use super::api::{Body, Error, call, json, parse, respond};
use crate::dom;
use crate::model::replay::Ask;

pub async fn record(pane: PaneId, wish: Recording) -> Result<(), Error> {
    call("POST", &format!("/panes/{pane}/recording"), json(&wish)).await.map(drop)
}

pub async fn tapes(pane: PaneId) -> Result<Vec<Tape>, Error> {
    parse(call("GET", &format!("/panes/{pane}/recordings"), Body::None).await?)
}

pub async fn outline(pane: PaneId, id: u64) -> Result<Outline, Error> {
    parse(call("GET", &format!("/panes/{pane}/replay?id={id}"), Body::None).await?)
}

pub async fn clip(pane: PaneId, id: u64, Ask { from, step, count }: Ask) -> Result<Clip, Error> {
    let path = format!("/api/v1/panes/{pane}/replay/frames?id={id}&from={from}&step={step}&count={count}");
    let buffer = JsFuture::from(respond("GET", &path, Body::None).await?.array_buffer()?).await?;
    postcard::from_bytes(&js_sys::Uint8Array::new(&buffer).to_vec())
        .map_err(|_| Error { status: None, message: "its frames cannot be read".to_owned() })
}

pub async fn delete(pane: PaneId, id: u64) -> Result<(), Error> {
    call("DELETE", &format!("/panes/{pane}/recording?id={id}"), Body::None).await.map(drop)
}

/// The newest, if none is named.
pub async fn download(pane: PaneId, id: Option<u64>) -> Result<(), Error> {
    let with_id = |before: &str| id.map(|id| format!("{before}{id}")).unwrap_or_default();
    let route = format!("/api/v1/panes/{pane}/recording{}", with_id("?id="));
    let file = JsFuture::from(respond("GET", &route, Body::None).await?.blob()?).await?;
    Ok(dom::save(file.unchecked_ref(), &format!("{pane}{}.cast", with_id("-")))?)
}
