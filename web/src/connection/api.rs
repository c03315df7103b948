//! The HTTP routes that the page calls.

use overpane_shared::agent::{Explanation, Mark, Turn};
use overpane_shared::api::{
    Failure, Folder, KEY_HEADER, Launch, Launcher, LayoutSwap, Rename, Session, SignIn,
};
use overpane_shared::decision::{Answer, Answered};
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::prompt::{Prompt, QueueChange, Receipt, SavedPrompt};
use overpane_shared::routes::queries::{FolderQuery, RemovalQuery, TimelineQuery, UploadQuery};
use overpane_shared::routes::{self, Bytes, Call, Method, Request, Route};
use overpane_shared::sandbox::HostRule;
use overpane_shared::timeline::Timeline;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{AbortSignal, File, Headers, RequestCache, RequestInit, Response};

use super::once;
use crate::dom::{self, Stored};
use crate::model::link::RequestFailure;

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

impl From<Error> for RequestFailure {
    /// A status above 500 may be a proxy's, for a request that did arrive.
    fn from(error: Error) -> Self {
        if error.status.is_none_or(|status| status > 500) { Self::Lost } else { Self::Refused(error.message) }
    }
}

/// What a request carries besides its route, and how long it may take.
#[derive(Clone, Copy)]
pub(super) enum Mode<'a> {
    Timed,
    /// For an answer that takes as long as it takes.
    Patient,
    Upload(&'a File),
}

async fn text_of(response: &Response) -> Result<String, Error> {
    Ok(JsFuture::from(response.text()?).await?.as_string().unwrap_or_default())
}

/// Only a success, with its body yet to be read.
async fn respond(method: &str, path: &str, json: Option<&str>, mode: Mode<'_>) -> Result<Response, Error> {
    let (request, headers) = (RequestInit::new(), Headers::new()?);
    request.set_method(method);
    // `NoStore` would keep the page out of the back-forward cache.
    request.set_cache(RequestCache::NoCache);
    match mode {
        Mode::Timed => request.set_signal(Some(&AbortSignal::timeout_with_u32(PATIENCE_MS))),
        Mode::Patient => {}
        Mode::Upload(file) => request.set_body(file),
    }
    if let Some(text) = json {
        headers.set("content-type", "application/json")?;
        request.set_body(&text.into());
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

/// For an answer that is not JSON.
pub(super) async fn open(route: Call<Bytes>, mode: Mode<'_>) -> Result<Response, Error> {
    let request = route.into_request();
    respond(request.method.as_str(), &request.target(), None, mode).await
}

/// A change that is asked for twice at once is made once.
async fn send(request: Request, mode: Mode<'_>) -> Result<String, Error> {
    let (method, target, json) = (request.method.as_str(), request.target(), request.body.as_deref());
    let fetch = async { text_of(&respond(method, &target, json, mode).await?).await };
    match mode {
        Mode::Timed | Mode::Patient if request.method != Method::Get => {
            once::share(format!("{method} {target} {}", json.unwrap_or_default()), fetch).await
        }
        _ => fetch.await,
    }
}

pub(super) async fn call<T: DeserializeOwned>(route: Call<T>) -> Result<T, Error> {
    parse(send(route.into_request(), Mode::Timed).await?)
}

/// With no limit on time, since hooks, remotes and large files take what they take.
pub(super) async fn call_patiently<T: DeserializeOwned>(route: Call<T>) -> Result<T, Error> {
    parse(send(route.into_request(), Mode::Patient).await?)
}

pub(super) async fn call_with_file<T: DeserializeOwned>(
    route: Route<(), (), Bytes, T>,
    file: &File,
) -> Result<T, Error> {
    parse(send(route.into_request(), Mode::Upload(file)).await?)
}

/// For a request whose answer is not needed.
pub(super) fn perform<T>(route: Call<T>) -> impl Future<Output = Result<(), Error>> + use<T> {
    succeed(route.into_request())
}

pub(super) async fn perform_patiently<T>(route: Call<T>) -> Result<(), Error> {
    send(route.into_request(), Mode::Patient).await.map(drop)
}

async fn succeed(request: Request) -> Result<(), Error> {
    send(request, Mode::Timed).await.map(drop)
}

fn parse<T: DeserializeOwned>(text: String) -> Result<T, Error> {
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
    text_of(&respond("GET", &dom::path(), None, Mode::Timed).await?).await
}

/// Succeeds if the server answers and this browser is signed in.
pub async fn check() -> Result<(), Error> {
    perform(routes::SHOW_SERVER).await
}

pub async fn sign_in(secret: String, keep_person: bool) -> Result<Session, Error> {
    call(routes::SIGN_IN.body(&SignIn { secret, keep_person })).await
}

pub async fn launcher(host: String) -> Result<Launcher, Error> {
    call(routes::LAUNCHER.on(&host)).await
}

pub async fn folder(host: &str, path: &str) -> Result<Folder, Error> {
    call(routes::LIST_FOLDERS.query(&FolderQuery { path: Some(path.to_owned()) }).on(host)).await
}

pub async fn layout() -> Result<String, Error> {
    Ok(call(routes::SHOW_LAYOUT).await?.text)
}

/// Gives the layout that the server has afterwards.
pub async fn swap_layout(from: String, to: String) -> Result<String, Error> {
    Ok(call(routes::SWAP_LAYOUT.body(&LayoutSwap { from, to })).await?.text)
}

pub async fn launch(host: &str, launch: &Launch) -> Result<Pane, Error> {
    call(routes::LAUNCH.on(host).body(launch)).await
}

pub async fn rename(pane: PaneId, name: String) -> Result<(), Error> {
    perform(routes::RENAME_PANE.of(pane).body(&Rename { name })).await
}

/// Without `force`, a pane that is running is refused.
pub async fn remove(pane: PaneId, force: bool) -> Result<(), Error> {
    perform(routes::REMOVE_PANE.of(pane).query(&RemovalQuery { force })).await
}

pub async fn kill(pane: PaneId) -> Result<(), Error> {
    perform(routes::KILL.of(pane)).await
}

pub async fn restart(pane: PaneId) -> Result<(), Error> {
    perform(routes::RESTART.of(pane).body(&None)).await
}

pub async fn resume(pane: PaneId) -> Result<(), Error> {
    perform(routes::RESUME.of(pane).body(&None)).await
}

pub async fn interrupt(pane: PaneId) -> Result<(), Error> {
    perform(routes::INTERRUPT.of(pane)).await
}

pub async fn mark(pane: PaneId, on: bool) -> Result<(), Error> {
    perform(routes::MARK_AGENT.of(pane).body(&Mark { on })).await
}

pub async fn rule_on_host(pane: PaneId, rule: HostRule) -> Result<(), Error> {
    perform(routes::RULE_ON_HOST.of(pane).body(&rule)).await
}

pub async fn prompt(pane: PaneId, prompt: &Prompt) -> Result<Receipt, Error> {
    let receipt = call(routes::PROMPT.of(pane).body(prompt)).await;
    // The page names the pane in its own way.
    let reason = |message: &str| message.trim_start_matches(&format!("not sent to {pane}: ")).to_owned();
    receipt.map_err(|error| Error { message: reason(&error.message), ..error })
}

pub async fn change_queue(pane: PaneId, change: &QueueChange) -> Result<(), Error> {
    perform(routes::CHANGE_QUEUE.of(pane).body(change)).await
}

pub async fn saved_prompts() -> Result<Vec<SavedPrompt>, Error> {
    call(routes::LIST_SAVED_PROMPTS).await
}

pub async fn save_prompts(prompts: &[SavedPrompt]) -> Result<(), Error> {
    perform(routes::SAVE_PROMPTS.body(&prompts.to_vec())).await
}

pub async fn answer(decision: &str, answer: &Answer) -> Result<Answered, Error> {
    call(routes::ANSWER.of(decision).body(answer)).await
}

pub async fn explain(pane: PaneId) -> Result<Vec<Explanation>, Error> {
    call(routes::EXPLAIN.of(pane)).await
}

pub async fn turns(pane: PaneId) -> Result<Vec<Turn>, Error> {
    call(routes::LIST_TURNS.of(pane).query(&Default::default())).await
}

pub async fn timeline(seconds: u32) -> Result<Timeline, Error> {
    call(routes::SHOW_TIMELINE.query(&TimelineQuery { seconds: Some(seconds.into()) })).await
}

pub async fn upload(pane: PaneId, file: File) -> Result<String, String> {
    let route = routes::UPLOAD_TO_PANE.of(pane).query(&UploadQuery { name: file.name() });
    call_with_file(route, &file).await.map(|upload| upload.path).map_err(|error| error.message)
}
