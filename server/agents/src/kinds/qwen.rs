//! Qwen Code. Its hooks come as system defaults, and its requests are answered with keys, since a hook that waited would
//! hide their dialogs.

use std::path::Path;

use overpane_base::environment::Environment;
use overpane_shared::agent::ApprovalMode;
use serde_json::Value;

use super::{Form, Installation, Integration, command_hooks, own_folder};
use crate::events::{Event, Heard, failure};
use crate::request::RequestEvent;

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
    "SubagentStart",
    "SubagentStop",
];

const DEFAULTS_VARIABLE: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const DEFAULTS_FILE: &str = "qwen.json";
const SYSTEM_DEFAULTS: [&str; 2] =
    ["/etc/qwen-code/system-defaults.json", "/Library/Application Support/QwenCode/system-defaults.json"];

pub struct Qwen;

impl Integration for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn manifest(&self) -> &'static str {
        include_str!("../../manifests/qwen.toml")
    }

    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn launch_files(&self, command: &str) -> Vec<(&'static str, String)> {
        vec![(DEFAULTS_FILE, command_hooks::settings(self, command))]
    }

    fn obstacle(&self, folder: &Path, env: &Environment) -> Option<&'static str> {
        let has_own =
            env.get(DEFAULTS_VARIABLE).is_some_and(|own| Path::new(own) != folder.join(DEFAULTS_FILE))
                || SYSTEM_DEFAULTS.iter().any(|file| Path::new(file).exists());
        has_own.then_some(
            "It has system defaults of its own: run `overpane hooks install qwen`, and start it again.",
        )
    }

    fn inject(&self, folder: &Path, _: &str, env: &mut Environment) -> Vec<String> {
        env.insert(DEFAULTS_VARIABLE.to_owned(), folder.join(DEFAULTS_FILE).to_string_lossy().into_owned());
        Vec::new()
    }

    fn approval_mode(&self, reported: &str) -> Option<ApprovalMode> {
        Some(match reported {
            "yolo" => ApprovalMode::Never,
            "auto_edit" | "auto-edit" | "auto" => ApprovalMode::Edits,
            _ => ApprovalMode::Ask,
        })
    }

    fn installation(&self) -> Result<Installation, &'static str> {
        Ok(Installation {
            file: own_folder("QWEN_HOME", ".qwen").join("settings.json"),
            form: Form::Settings,
        })
    }

    fn read<'a>(&self, event: &str, payload: &'a Value) -> Heard<'a> {
        let heard = command_hooks::read(event, payload);
        let event = match event {
            // It also comes before each request that carries a tool's result.
            "UserPromptSubmit" => match payload["submitted_prompt"].as_str().or(payload["prompt"].as_str()) {
                None | Some("") => Some(Event::Busy),
                Some(prompt) => Some(Event::Prompt(prompt.to_owned())),
            },
            "StopFailure" => {
                Some(failure(payload["error"] == "authentication_failed", payload["error_details"].as_str()))
            }
            _ => heard.event,
        };
        Heard { event, ..heard }
    }

    fn request(&self, event: &str, payload: &Value) -> Option<RequestEvent> {
        (event == "PermissionRequest").then(|| command_hooks::request(payload))?.map(RequestEvent::from)
    }
}
