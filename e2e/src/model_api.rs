//! A scripted model behind Anthropic's Messages API and OpenAI's Responses API, and real agents set up to use it.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

use crate::confine::Confined;
use crate::server::Server;

const KEY: &str = "a-dummy-key-for-the-scripted-model";

/// Pairs of a prompt and its answer.
type Script = Arc<Vec<(String, String)>>;

pub struct ModelApi {
    url: String,
    task: JoinHandle<()>,
}

impl ModelApi {
    /// A conversation that holds one of the prompts gets that prompt's answer. It serves on the caller's
    /// runtime, which needs a worker thread if the test blocks.
    pub async fn start(script: Vec<(String, String)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let routes = Router::new()
            .route("/v1/messages", post(messages))
            .route("/v1/responses", post(responses))
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::new(script));
        Self { url, task: tokio::spawn(async move { axum::serve(listener, routes).await.unwrap() }) }
    }

    /// Lets a server that has not started yet find Claude Code and Codex, past their first-run screens and
    /// trusting one folder.
    pub fn set_up_agents(&self, _: &Confined, server: &mut Server, project: &str) {
        let claude = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [&KEY[KEY.len() - 20..]]},
            "projects": {project: {"hasTrustDialogAccepted": true}},
        });
        server.write(".claude.json", claude.to_string());
        let codex = format!(
            r#"model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            otel.metrics_exporter = "none"
            tui.show_tooltips = false
            projects."{project}".trust_level = "trusted"
            [model_providers.scripted]
            name = "Scripted"
            base_url = "{}/v1"
            wire_api = "responses"
            env_key = "SCRIPTED_KEY"
            [features]
            apps = false
            plugins = false
            remote_plugin = false
            api_key_model_discovery = false
            daemon_updates = false
            in_app_updates = false"#,
            self.url
        );
        server.write(".codex/config.toml", codex);
        server
            .write(".codex/app-server-daemon/settings.json", r#"{"updater": {"autoUpdateEnabled": false}}"#);
        let variables = [
            ("PATH", &*std::env::var("PATH").unwrap()),
            ("ANTHROPIC_BASE_URL", &self.url),
            ("ANTHROPIC_API_KEY", KEY),
            ("SCRIPTED_KEY", KEY),
            ("CLAUDE_CODE_TMPDIR", server.home().to_str().unwrap()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
        ]
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
        server.env.extend(variables);
    }
}

impl Drop for ModelApi {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Both agents also ask for a title for the conversation, on the side.
fn answer<'a>(script: &'a Script, conversation: &Value, on_the_side: bool) -> &'a str {
    let conversation = conversation.to_string();
    let known = script.iter().find(|(prompt, _)| conversation.contains(prompt));
    match known {
        _ if on_the_side => r#"{"title": "Draw a bar"}"#,
        Some((_, answer)) => answer,
        None => "That prompt is not in the script.",
    }
}

fn stream(events: Vec<Value>) -> impl IntoResponse {
    let events = events
        .into_iter()
        .map(|event| Event::default().event(event["type"].as_str().unwrap()).json_data(event));
    Sse::new(futures_util::stream::iter(events))
}

async fn messages(State(script): State<Script>, Json(request): Json<Value>) -> impl IntoResponse {
    let has_no_tools = request["tools"].as_array().is_none_or(Vec::is_empty);
    let text = answer(&script, &request["messages"], has_no_tools);
    let message = json!({
        "id": format!("msg_{}", fastrand::u64(..)), "type": "message", "role": "assistant", "content": [],
        "model": request["model"], "usage": {"input_tokens": 10, "output_tokens": 1},
    });
    let mut events = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
    ];
    events.extend(text.split_inclusive(' ').map(|word| {
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": word}})
    }));
    events.extend([
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 10}}),
        json!({"type": "message_stop"}),
    ]);
    stream(events)
}

async fn responses(State(script): State<Script>, Json(request): Json<Value>) -> impl IntoResponse {
    let text = answer(&script, &request["input"], request["text"]["format"]["type"] == "json_schema");
    let id = fastrand::u64(..);
    let item = |content| json!({"type": "message", "role": "assistant", "id": format!("msg_{id}"), "content": content});
    let usage = json!({"input_tokens": 10, "output_tokens": 10, "total_tokens": 20});
    let mut events = vec![
        json!({"type": "response.created", "response": {"id": format!("resp_{id}")}}),
        json!({"type": "response.output_item.added", "item": item(json!([]))}),
    ];
    events.extend(
        text.split_inclusive(' ').map(|word| json!({"type": "response.output_text.delta", "delta": word})),
    );
    events.extend([
        json!({"type": "response.output_item.done", "item": item(json!([{"type": "output_text", "text": text}]))}),
        json!({"type": "response.completed", "response": {"id": format!("resp_{id}"), "usage": usage}}),
    ]);
    stream(events)
}
