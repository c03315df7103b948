//! Gemini CLI. Its requests come as notifications, and are answered with keys.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use overpane_base::environment::Environment;
use serde_json::{Value, json};

use super::{Form, Installation, Integration, command_hooks, own_folder};
use crate::request::{Request, RequestEvent};

const EVENTS: &[&str] =
    &["SessionStart", "BeforeAgent", "BeforeTool", "Notification", "AfterTool", "AfterAgent"];

const DEFAULTS_VARIABLE: &str = "GEMINI_CLI_SYSTEM_DEFAULTS_PATH";
const DEFAULTS_FILE: &str = "gemini.json";

pub struct Gemini;

impl Integration for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn manifest(&self) -> &'static str {
        include_str!("../../manifests/gemini.toml")
    }

    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn launch_files(&self, command: &str) -> Vec<(&'static str, String)> {
        vec![(DEFAULTS_FILE, command_hooks::settings(self, command))]
    }

    fn obstacle(&self, folder: &Path, env: &Environment) -> Option<&'static str> {
        let ours = folder.join(DEFAULTS_FILE);
        let has_own = env.get(DEFAULTS_VARIABLE).is_some_and(|own| Path::new(own) != ours)
            || Path::new("/etc/gemini-cli/system-defaults.json").exists();
        (has_own || !is_roots_alone(&ours)).then(|| self.silence())
    }

    fn silence(&self) -> &'static str {
        "It takes them only from its own settings: run `overpane hooks install gemini`, and start it again."
    }

    fn inject(&self, folder: &Path, _: &str, env: &mut Environment) -> Vec<String> {
        env.insert(DEFAULTS_VARIABLE.to_owned(), folder.join(DEFAULTS_FILE).to_string_lossy().into_owned());
        Vec::new()
    }

    fn installation(&self) -> Result<Installation, &'static str> {
        Ok(Installation {
            file: own_folder("GEMINI_CLI_HOME", "").join(".gemini/settings.json"),
            form: Form::Settings,
        })
    }

    fn hook_group(&self, _: &str, command: &str) -> Value {
        json!({"hooks": [{"type": "command", "name": "overpane", "command": command}]})
    }

    fn request(&self, event: &str, payload: &Value) -> Option<RequestEvent> {
        (event == "Notification").then(|| request(payload))?.map(RequestEvent::from)
    }

    /// It asks whatever the reply.
    fn is_decision(&self, _: &Value) -> bool {
        false
    }
}

/// Gemini CLI skips, with a warning, a defaults file that anybody but root could have changed.
fn is_roots_alone(path: &Path) -> bool {
    path.ancestors()
        .all(|step| fs::metadata(step).is_ok_and(|file| file.uid() == 0 && file.mode() & 0o022 == 0))
}

fn request(payload: &Value) -> Option<Request> {
    let details = Some(&payload["details"]).filter(|_| payload["notification_type"] == "ToolPermission")?;
    match details["type"].as_str()? {
        "exec" => Some(Request::command("Shell", details["command"].as_str()?, &Value::Null)),
        "edit" => Some(Request::edit("Edit", details["filePath"].as_str()?, details["fileDiff"].as_str()?)),
        _ => None,
    }
}
