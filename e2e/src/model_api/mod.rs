//! A scripted model behind the APIs of Anthropic, OpenAI and Google, and real agents set up to use it.

mod settings;
mod trouble;
mod wire;

pub use settings::show_agents_to_sandboxes;
pub use trouble::{Trouble, unix_seconds};

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use self::wire::Wire;
use crate::patience::until;

/// What [`Reply::Fail`] says.
pub const FAILURE: &str = "The scripted model refuses";

/// What a subscriber's answers say of their quota, to Codex and to Claude Code.
fn quota() -> [(&'static str, String); 6] {
    let reset = (unix_seconds() + 3600).to_string();
    [
        ("x-codex-primary-used-percent", "42.0".to_owned()),
        ("x-codex-primary-window-minutes", "300".to_owned()),
        ("x-codex-primary-reset-at", "4102444800".to_owned()),
        ("anthropic-ratelimit-unified-status", "allowed".to_owned()),
        ("anthropic-ratelimit-unified-5h-utilization", "0.42".to_owned()),
        ("anthropic-ratelimit-unified-5h-reset", reset),
    ]
}

#[derive(Clone)]
pub enum Reply {
    Say(String),
    /// Begins to say this, and never ends.
    Stall(&'static str),
    /// A shell command that needs the person's approval.
    Run(&'static str),
    /// Claude Code's background subagent.
    Delegate {
        label: &'static str,
        prompt: &'static str,
    },
    /// Writes the plan file that Claude Code has named.
    WritePlan(&'static str),
    /// Any tool, by the name that the agent gives it.
    Call(&'static str, Value),
    /// Status 400, which no agent retries.
    Fail,
    After(Gate, Box<Reply>),
}

impl Reply {
    pub fn say(text: &str) -> Self {
        Self::Say(text.to_owned())
    }

    pub fn after(self, gate: &Gate) -> Self {
        Self::After(gate.clone(), Box::new(self))
    }
}

/// Holds a reply back, so that a test can look at a state for as long as it needs.
#[derive(Clone, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub async fn until_reached(&self) {
        until("the agent to ask the model", async || self.0.receiver_count() > 0).await;
    }

    pub fn open(&self) {
        self.0.send_replace(true);
    }

    async fn pass(&self) {
        self.0.subscribe().wait_for(|open| *open).await.unwrap();
    }
}

/// Each prompt with its replies: the first, and one more after each tool's result.
pub type Script = Vec<(&'static str, Vec<Reply>)>;

/// What the API says that a request has cost. No two get the same.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Counts {
    /// Without the cache's.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Counts {
    /// Only Anthropic's API counts what is written to its cache.
    fn of_request(number: u64, wire: Wire) -> Self {
        let cache_write = if wire == Wire::Messages { 50 + number } else { 0 };
        Self {
            input: 1000 + 37 * number,
            output: 20 + 3 * number,
            cache_read: 200 + 11 * number,
            cache_write,
        }
    }
}

/// The requests that were part of a turn.
type Heard = Arc<Mutex<Vec<(Vec<Value>, Counts)>>>;

/// Says of each request of a turn, by its messages, whether it meets trouble in place of its reply.
type Troubles = Arc<Mutex<Box<dyn FnMut(&[Value]) -> Option<Trouble> + Send>>>;

pub struct ModelApi {
    pub url: String,
    heard: Heard,
    troubles: Troubles,
    task: JoinHandle<()>,
}

impl ModelApi {
    /// It serves on the caller's runtime, which needs a worker thread if the test blocks.
    pub async fn start(script: Script) -> Self {
        Self::start_with_latency(script, Duration::ZERO).await
    }

    /// Each answer begins only after this long, as a real model's does.
    pub async fn start_with_latency(script: Script, latency: Duration) -> Self {
        let delay = move |response: Response| async move {
            tokio::time::sleep(latency).await;
            response
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let heard = Heard::default();
        let troubles: Troubles = Arc::new(Mutex::new(Box::new(|_| None)));
        let routes = Router::new()
            .route("/v1/messages", post(respond))
            .route("/v1/responses", post(respond))
            .route("/v1/chat/completions", post(respond))
            .route("/v1beta/models/{call}", post(respond))
            .layer(DefaultBodyLimit::disable())
            .layer(axum::middleware::map_response(delay))
            .with_state((Arc::new(script), heard.clone(), troubles.clone()));
        Self {
            url,
            heard,
            troubles,
            task: tokio::spawn(async move { axum::serve(listener, routes).await.unwrap() }),
        }
    }

    pub fn set_troubles(&self, troubles: impl FnMut(&[Value]) -> Option<Trouble> + Send + 'static) {
        *self.troubles.lock().unwrap() = Box::new(troubles);
    }

    /// The messages of each request so far that was part of a turn, and met no trouble.
    pub fn conversations(&self) -> Vec<Vec<Value>> {
        self.heard.lock().unwrap().iter().map(|(messages, _)| messages.clone()).collect()
    }

    /// The sum for those requests.
    pub fn counted(&self) -> Counts {
        self.heard.lock().unwrap().iter().fold(Counts::default(), |sum, (_, each)| Counts {
            input: sum.input + each.input,
            output: sum.output + each.output,
            cache_read: sum.cache_read + each.cache_read,
            cache_write: sum.cache_write + each.cache_write,
        })
    }
}

impl Drop for ModelApi {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn respond(
    State((script, heard, troubles)): State<(Arc<Script>, Heard, Troubles)>,
    uri: Uri,
    Json(request): Json<Value>,
) -> Response {
    let wire = Wire::at(uri.path());
    let (mut reply, counts) = match wire.aside(&request) {
        Some(text) if wire::is_chore(&request) => (Reply::say(text), Counts::default()),
        Some(text) => (Reply::say(text), Counts { input: 10, output: 10, ..Counts::default() }),
        None => {
            if let Some(trouble) = troubles.lock().unwrap()(wire.conversation(&request)) {
                return trouble.response(wire);
            }
            let mut heard = heard.lock().unwrap();
            let counts = Counts::of_request(heard.len() as u64, wire);
            heard.push((wire.conversation(&request).to_vec(), counts));
            (next_reply(&script, wire.conversation(&request)), counts)
        }
    };
    while let Reply::After(gate, held) = reply {
        gate.pass().await;
        reply = *held;
    }
    if let Reply::WritePlan(content) = reply {
        let text = json!(wire.conversation(&request)).to_string();
        let is_plan = |word: &&str| word.contains("/.claude/plans/") && word.ends_with(".md");
        let path = text.split([' ', '\\', '"']).map(|word| word.trim_end_matches('.')).find(is_plan);
        reply = Reply::Call("Write", json!({"file_path": path.unwrap(), "content": content}));
    }
    if let Reply::Fail = reply {
        let error = json!({"type": "invalid_request_error", "code": 400, "message": FAILURE});
        return (StatusCode::BAD_REQUEST, Json(json!({"type": "error", "error": error}))).into_response();
    }
    (quota(), wire.encode(&reply, &request, counts)).into_response()
}

/// Goes by the last scripted prompt that the user said, and by how many tools have run since.
fn next_reply(script: &Script, conversation: &[Value]) -> Reply {
    let mut results = 0;
    for message in conversation.iter().rev() {
        let text = message.to_string();
        let said = script.iter().filter_map(|(prompt, replies)| Some((text.rfind(prompt)?, replies)));
        if let Some((_, replies)) = said.max_by_key(|(at, _)| *at).filter(|_| message["role"] == "user") {
            return replies.get(results).cloned().unwrap_or_else(|| Reply::say("The script ends here."));
        }
        results += usize::from(wire::RESULT_MARKS.iter().any(|mark| text.contains(mark)));
    }
    Reply::say("That prompt is not in the script.")
}
