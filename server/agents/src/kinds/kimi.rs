//! Kimi Code. It takes hooks only from its settings, and its requests are answered with keys.

use std::path::Path;

use overpane_base::environment::Environment;
use serde_json::Value;

use super::{Form, Installation, Integration, command_hooks, own_folder};
use crate::events::{Event, Heard, Question, failure};
use crate::request::{Request, RequestEvent, items, text};

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PermissionResult",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
];

/// What it calls a model that variables have named.
const NAMELESS_MODEL: &str = "__kimi_env_model__";

pub struct Kimi;

impl Integration for Kimi {
    fn name(&self) -> &'static str {
        "kimi"
    }

    fn manifest(&self) -> &'static str {
        include_str!("../../manifests/kimi.toml")
    }

    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn obstacle(&self, _: &Path, _: &Environment) -> Option<&'static str> {
        Some(self.silence())
    }

    fn silence(&self) -> &'static str {
        "It takes them only from its own settings: run `overpane hooks install kimi`, and start it again."
    }

    fn tells_answers(&self) -> bool {
        false
    }

    fn inject(&self, _: &Path, _: &str, _: &mut Environment) -> Vec<String> {
        Vec::new()
    }

    fn installation(&self) -> Result<Installation, &'static str> {
        Ok(Installation {
            file: own_folder("KIMI_CODE_HOME", ".kimi-code").join("config.toml"),
            form: Form::Tables,
        })
    }

    /// A subagent's tools and its `Stop` look like the agent's own. The screen shows that the turn goes on.
    fn read<'a>(&self, event: &str, payload: &'a Value) -> Heard<'a> {
        let (heard, id) = (command_hooks::read(event, payload), payload["id"].as_str());
        let subagent = payload["agent_name"].as_str();
        let event = match (event, heard.event) {
            ("UserPromptSubmit", _) => {
                let parts = items(&payload["prompt"]).filter_map(|part| part["text"].as_str());
                Some(Event::Prompt(parts.collect::<Vec<_>>().join("\n")))
            }
            (_, Some(Event::Asked(question))) => Some(Event::Asked(Question { id, ..question })),
            ("PermissionResult", _) => Some(Event::Answered { id, refused: false }),
            ("StopFailure", _) => {
                let message = payload["error_message"].as_str();
                Some(failure(message.is_some_and(|message| message.starts_with("401")), message))
            }
            ("SubagentStart", _) => {
                Some(Event::SubagentBegan { label: subagent.unwrap_or("subagent"), parent: None })
            }
            (_, other) => other,
        };
        Heard { event, subagent, model: heard.model.filter(|model| *model != NAMELESS_MODEL), ..heard }
    }

    fn request(&self, event: &str, payload: &Value) -> Option<RequestEvent> {
        match event {
            "PermissionRequest" => {
                Some(Request { key: text(&payload["id"]), ..command_hooks::request(payload)? }.into())
            }
            "PermissionResult" => text(&payload["id"]).map(RequestEvent::Settled),
            _ => None,
        }
    }
}
