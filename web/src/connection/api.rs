//! The HTTP routes that the page calls.

use overpane_shared::agent::{Explanation, Seen, Turn};
use overpane_shared::api::{
    Events, Failure, Folder, KEY_HEADER, Launch, Launcher, Rename, Session, SignIn, Text, Upload,
};
use overpane_shared::decision::{Answer, Answered};
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::prompt::{Prompt, QueueChange, Receipt, SavedPrompt};
use overpane_shared::sandbox::HostRule;
use overpane_shared::timeline::Timeline;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortSignal, File, Headers, RequestCache, RequestInit, Response};

use super::hosts::on;
use super::once;
use crate::dom::{self, Stored};
use crate::model::link::Miss;

/// The page's half of its sign-in.
pub const KEY: Stored = Stored::Lasting("overpane.key");

/// So that a stalled link ends in an error. Uploads take as long as they take.
const PATIENCE_MS: u32 = 30_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// None if no answer came.
    pub status: Option<u16>,
    pub message: String,
}

impl From<JsValue> for Error {
    fn from(_: JsValue) -> Self {
        Self {
            status: None,
            message: "the server did not answer. Check that it runs, then try again".to_owned(),
        }
    }
}

impl From<Error> for Miss {
    /// A status above 500 may be a proxy's, for a request that did arrive.
    fn from(error: Error) -> Self {
        if error.status.is_none_or(|status| status > 500) { Self::Lost } else { Self::Refused(error.message) }
    }
}

pub(super) enum Body<'a> {
    None,
    /// None, for an answer that takes as long as it takes.
    Awaited,
    Json(String),
    File(&'a File),
    /// JSON, for an answer that takes as long as it takes.
    Slow(String),
}

pub(super) fn json(body: &impl Serialize) -> Body<'static> {
    Body::Json(serde_json::to_string(body).unwrap_or_default())
}

pub(super) fn slow(body: &impl Serialize) -> Body<'static> {
    Body::Slow(serde_json::to_string(body).unwrap_or_default())
}

async fn fetch(method: &str, path: &str, body: Body<'_>) -> Result<String, Error> {
    text_of(&respond(method, path, body).await?).await
}

async fn text_of(response: &Response) -> Result<String, Error> {
    Ok(JsFuture::from(response.text()?).await?.as_string().unwrap_or_default())
}

/// Only a success, with its body yet to be read.
pub(super) async fn respond(method: &str, path: &str, body: Body<'_>) -> Result<Response, Error> {
    let (request, headers) = (RequestInit::new(), Headers::new()?);
    request.set_method(method);
    // `NoStore` would keep the page out of the back-forward cache.
    request.set_cache(RequestCache::NoCache);
    if !matches!(body, Body::File(_) | Body::Awaited) {
        request.set_signal(Some(&AbortSignal::timeout_with_u32(PATIENCE_MS)));
    }
    match body {
        Body::None | Body::Awaited => {}
        Body::File(file) => request.set_body(file),
        Body::Slow(text) => {
            request.set_signal(None);
            request.set_body(&text.into());
        }
        Body::Json(text) => {
            headers.set("content-type", "application/json")?;
            request.set_body(&text.into());
        }
    }
    if let Some(key) = KEY.get() {
        headers.set(KEY_HEADER, &key)?;
    }
    request.set_headers(&headers);
    let url = dom::root() + path;
    let response: Response =
        JsFuture::from(dom::window().fetch_with_str_and_init(&url, &request)).await?.unchecked_into();
    if response.ok() {
        return Ok(response);
    }
    let status = response.status();
    let failure = serde_json::from_str::<Failure>(&text_of(&response).await?);
    let message =
        failure.map_or_else(|_| format!("the answer was HTTP status {status}"), |failure| failure.error);
    Err(Error { status: Some(status), message })
}

pub(super) async fn call(method: &str, route: &str, body: Body<'_>) -> Result<String, Error> {
    let path = format!("/api/v1{route}");
    let text = match &body {
        Body::File(_) => return fetch(method, &path, body).await,
        _ if method == "GET" => return fetch(method, &path, body).await,
        Body::Json(text) | Body::Slow(text) => text,
        Body::None | Body::Awaited => "",
    };
    once::share(format!("{method} {route} {text}"), fetch(method, &path, body)).await
}

pub(super) fn parse<T: DeserializeOwned>(text: String) -> Result<T, Error> {
    let unreadable = |error| Error { status: None, message: format!("the answer cannot be read: {error}") };
    serde_json::from_str(&text).map_err(unreadable)
}

pub fn escape(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}

/// A request that is repeated with the same one acts once.
pub fn request_id() -> String {
    format!("{}-{}", dom::now(), js_sys::Math::random().to_bits())
}

/// The HTML that a reload would get.
pub async fn page() -> Result<String, Error> {
    fetch("GET", &dom::path(), Body::None).await
}

/// Succeeds if the server answers and this browser is signed in.
pub async fn check() -> Result<(), Error> {
    call("GET", "/server", Body::None).await.map(drop)
}

pub async fn sign_in(secret: String, keep_person: bool) -> Result<Session, Error> {
    parse(call("POST", "/session", json(&SignIn { secret, keep_person })).await?)
}

pub async fn launcher(host: String) -> Result<Launcher, Error> {
    parse(call("GET", &on(&host, "/launcher"), Body::None).await?)
}

pub async fn folder(host: &str, path: &str) -> Result<Folder, Error> {
    parse(call("GET", &on(host, &format!("/folders?path={}", escape(path))), Body::None).await?)
}

pub async fn layout() -> Result<String, Error> {
    parse::<Text>(call("GET", "/layout", Body::None).await?).map(|layout| layout.text)
}

pub async fn save_layout(text: String) -> Result<(), Error> {
    call("PUT", "/layout", json(&Text { text })).await.map(drop)
}

pub async fn launch(host: &str, launch: &Launch) -> Result<Pane, Error> {
    parse(call("POST", &on(host, "/panes"), json(launch)).await?)
}

pub async fn rename(pane: PaneId, name: String) -> Result<(), Error> {
    call("PATCH", &format!("/panes/{pane}"), json(&Rename { name })).await.map(drop)
}

/// Without `force`, a pane that is running is refused.
pub async fn remove(pane: PaneId, force: bool) -> Result<(), Error> {
    call("DELETE", &format!("/panes/{pane}?force={force}"), Body::None).await.map(drop)
}

/// `verb` is `kill`, `restart`, `resume` or `interrupt`.
pub async fn act(pane: PaneId, verb: &str) -> Result<(), Error> {
    call("POST", &format!("/panes/{pane}/{verb}"), Body::None).await.map(drop)
}

pub async fn rule_on_host(pane: PaneId, rule: HostRule) -> Result<(), Error> {
    call("POST", &format!("/panes/{pane}/network"), json(&rule)).await.map(drop)
}

pub async fn prompt(pane: PaneId, prompt: &Prompt) -> Result<Receipt, Error> {
    let receipt = call("POST", &format!("/panes/{pane}/prompt"), json(prompt)).await;
    // The page names the pane in its own way.
    let reason = |message: &str| message.trim_start_matches(&format!("not sent to {pane}: ")).to_owned();
    parse(receipt.map_err(|error| Error { message: reason(&error.message), ..error })?)
}

pub async fn change_queue(pane: PaneId, change: &QueueChange) -> Result<(), Error> {
    call("POST", &format!("/panes/{pane}/queue"), json(change)).await.map(drop)
}

pub async fn saved_prompts() -> Result<Vec<SavedPrompt>, Error> {
    parse(call("GET", "/saved-prompts", Body::None).await?)
}

pub async fn save_prompts(prompts: &[SavedPrompt]) -> Result<(), Error> {
    call("PUT", "/saved-prompts", json(&prompts)).await.map(drop)
}

pub async fn answer(decision: &str, answer: &Answer) -> Result<Answered, Error> {
    parse(call("POST", &format!("/decisions/{}/answer", escape(decision)), json(answer)).await?)
}

pub async fn events(after: &str) -> Result<Events, Error> {
    parse(call("GET", &format!("/events?after={}", escape(after)), Body::None).await?)
}

pub async fn explain(pane: PaneId) -> Result<Vec<Explanation>, Error> {
    parse(call("GET", &format!("/panes/{pane}/explain"), Body::None).await?)
}

pub async fn turns(pane: PaneId) -> Result<Vec<Turn>, Error> {
    parse(call("GET", &format!("/panes/{pane}/turns"), Body::None).await?)
}

pub async fn timeline(seconds: u32) -> Result<Timeline, Error> {
    parse(call("GET", &format!("/timeline?seconds={seconds}"), Body::None).await?)
}

pub async fn seen(pane: PaneId, revision: u64) -> Result<(), Error> {
    call("POST", &format!("/panes/{pane}/seen"), json(&Seen { revision })).await.map(drop)
}

pub async fn upload(pane: PaneId, file: File) -> Result<String, String> {
    let route = format!("/panes/{pane}/uploads?name={}", escape(&file.name()));
    let upload = call("POST", &route, Body::File(&file)).await.and_then(parse::<Upload>);
    upload.map(|upload| upload.path).map_err(|error| error.message)
}
