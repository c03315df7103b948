//! Codex. Its hooks come as flags, and its requests are answered with keys.

use std::path::Path;

use overpane_base::environment::Environment;
use overpane_base::secrets;
use serde_json::Value;

use super::{Installation, Integration};
use crate::request::{Request, RequestEvent};

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "Stop",
    "Interrupt",
];

/// Codex allows no more for the hooks that it runs while exiting. Ours takes milliseconds.
const TIMEOUT_SECONDS: u32 = 3;

pub struct Codex;

impl Integration for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn manifest(&self) -> &'static str {
        include_str!("../../manifests/codex.toml")
    }

    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn inject(&self, _: &Path, command: &str, _: &mut Environment) -> Vec<String> {
        flags(command)
    }

    fn rival_flags(&self) -> &'static [&'static str] {
        &["-c", "--config"]
    }

    fn installation(&self) -> Result<Installation, &'static str> {
        Err(
            "Codex takes no installed hooks: its shared server would run them with another launch's environment. \
             It gets them when overpane starts it, and when it is typed in a pane's bash, zsh or fish",
        )
    }

    fn request(&self, event: &str, payload: &Value) -> Option<RequestEvent> {
        (event == "PermissionRequest").then(|| request(payload))?.map(RequestEvent::from)
    }

    fn has_reviewer(&self) -> bool {
        true
    }
}

/// Codex runs a hook only once it is trusted, by the hash of its compact JSON with sorted keys. Any `-c` also
/// keeps Codex from using its shared server, which would run the hooks with another launch's environment.
fn flags(command: &str) -> Vec<String> {
    let command = Value::from(command);
    let (mut settings, mut trusted) = (Vec::new(), Vec::new());
    for event in EVENTS {
        let words = event.char_indices().map(|(at, letter)| match letter.is_uppercase() && at > 0 {
            true => format!("_{letter}"),
            false => letter.to_string(),
        });
        let snake = words.collect::<String>().to_lowercase();
        let hook =
            format!(r#"{{"async":false,"command":{command},"timeout":{TIMEOUT_SECONDS},"type":"command"}}"#);
        let hash = secrets::hash(&format!(r#"{{"event_name":"{snake}","hooks":[{hook}]}}"#));
        settings.push(format!(
            r#"hooks.{event}=[{{hooks=[{{type="command",command={command},timeout={TIMEOUT_SECONDS}}}]}}]"#
        ));
        trusted
            .push(format!(r#""/<session-flags>/config.toml:{snake}:0:0"={{trusted_hash="sha256:{hash}"}}"#));
    }
    settings.push(format!("hooks.state={{{}}}", trusted.join(",")));
    settings.into_iter().flat_map(|setting| ["-c".to_owned(), setting]).collect()
}

fn request(payload: &Value) -> Option<Request> {
    let (tool, input) = (payload["tool_name"].as_str()?, &payload["tool_input"]);
    let Some(command) = input["command"].as_str() else { return Some(Request::tool(tool, input)) };
    let Some(patch) = command.strip_prefix("*** Begin Patch\n") else {
        return Some(Request::command(tool, command, &input["description"]));
    };
    let (_, path) = patch.lines().next()?.split_once(" File: ")?;
    let line = |line: &str| {
        line.strip_prefix("*** ").map_or(format!("{line}\n"), |heading| format!("@@ {heading}\n"))
    };
    let diff: String = patch.lines().filter(|line| !line.starts_with("*** End ")).map(line).collect();
    Some(Request::edit("Edit", path, &diff))
}
