//! Copilot CLI. It loads a plugin of Claude Code's shape, and its requests are answered with keys.

use std::path::Path;

use overpane_base::environment::Environment;
use overpane_base::secrets;
use serde_json::{Value, json};

use super::{Form, Installation, Integration, command_hooks, own_folder};
use crate::events::{Event, Heard};
use crate::request::{Request, RequestEvent};

/// Its `PermissionRequest` also comes for calls that nobody is asked about, and a hook that fails there denies them.
const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Notification",
    "Stop",
    "ErrorOccurred",
    "SubagentStart",
    "SubagentStop",
];

pub struct Copilot;

impl Integration for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn manifest(&self) -> &'static str {
        include_str!("../../manifests/copilot.toml")
    }

    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn launch_files(&self, command: &str) -> Vec<(&'static str, String)> {
        vec![
            ("copilot/.claude-plugin/plugin.json", json!({"name": "overpane"}).to_string()),
            ("copilot/hooks/hooks.json", command_hooks::settings(self, command)),
        ]
    }

    fn tells_answers(&self) -> bool {
        false
    }

    fn inject(&self, folder: &Path, _: &str, _: &mut Environment) -> Vec<String> {
        vec![format!("--plugin-dir={}", folder.join("copilot").display())]
    }

    fn installation(&self) -> Result<Installation, &'static str> {
        Ok(Installation {
            file: own_folder("COPILOT_HOME", ".copilot").join("settings.json"),
            form: Form::Settings,
        })
    }

    /// Only the start of a subagent has no name.
    fn split(&self, body: Value) -> Option<(String, Value)> {
        let name = body["hook_event_name"].as_str().or(body["agentName"].as_str().map(|_| "SubagentStart"));
        Some((name?.to_owned(), body))
    }

    fn read<'a>(&self, event: &str, payload: &'a Value) -> Heard<'a> {
        let mut heard = command_hooks::read(event, payload);
        heard.session = heard.session.or(payload["sessionId"].as_str());
        // It does not say whether it tries again. The screen shows it when the turn is over.
        let message =
            payload["error"]["message"].as_str().filter(|_| payload["error_context"] == "model_call");
        if let Some(message) = message.filter(|message| !is_refusal(message)) {
            heard.event = Some(Event::Retrying { message, at: None });
        }
        heard
    }

    /// Any call may be asked about. One that has ended was not.
    fn request(&self, event: &str, payload: &Value) -> Option<RequestEvent> {
        let key = || secrets::hash(&payload["tool_input"].to_string());
        match event {
            "PreToolUse" => Some(Request { key: Some(key()), ..command_hooks::request(payload)? }.into()),
            "PostToolUse" | "PostToolUseFailure" => Some(RequestEvent::Settled(key())),
            _ => None,
        }
    }
}

/// Whether the API has said that the request itself is wrong.
fn is_refusal(message: &str) -> bool {
    let status = serde_json::from_str::<Value>(message).unwrap_or_default()["code"].as_u64();
    status.is_some_and(|status| (400..=404).contains(&status))
}
