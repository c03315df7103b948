//! The routes of recordings.

use overpane_shared::pane::PaneId;
use overpane_shared::replay::{Clip, Outline, Recording, Tape};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, HtmlElement, Url};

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

/// The newest, if none is named. A plain link would not carry the page's key.
pub async fn download(pane: PaneId, id: Option<u64>) -> Result<(), Error> {
    let with_id = |before: &str| id.map(|id| format!("{before}{id}")).unwrap_or_default();
    let route = format!("/panes/{pane}/recording{}", with_id("?id="));
    let text = JsValue::from(call("GET", &route, Body::None).await?);
    let url = Url::create_object_url_with_blob(&Blob::new_with_str_sequence(&js_sys::Array::of1(&text))?)?;
    let link: HtmlElement = dom::document().create_element("a")?.unchecked_into();
    link.set_attribute("href", &url)?;
    link.set_attribute("download", &format!("{pane}{}.cast", with_id("-")))?;
    link.click();
    Ok(Url::revoke_object_url(&url)?)
}
