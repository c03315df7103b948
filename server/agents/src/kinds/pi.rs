//! pi. An extension tells of its turns in the words of Claude Code's hooks. It asks for no permission.

use std::path::Path;

use overpane_base::environment::Environment;
use serde_json::Value;

use super::{Form, Installation, Integration, own_folder, plugins};
use crate::request::RequestEvent;

const EVENTS: &[&str] =
    &["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "StopFailure", "Interrupt"];

const EXTENSION_FILE: &str = "overpane.js";

pub struct Pi;

impl Pi {
    fn extension(&self, route: &str) -> String {
        plugins::source(self.name(), EVENTS, route, include_str!("plugins/pi.js"))
    }
}

impl Integration for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn manifest(&self) -> &'static str {
        include_str!("../../manifests/pi.toml")
    }

    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn launch_files(&self, _: &str) -> Vec<(&'static str, String)> {
        vec![("pi/overpane.js", self.extension("launch"))]
    }

    fn inject(&self, folder: &Path, _: &str, _: &mut Environment) -> Vec<String> {
        vec!["-e".to_owned(), folder.join("pi").join(EXTENSION_FILE).to_string_lossy().into_owned()]
    }

    fn installation(&self) -> Result<Installation, &'static str> {
        let file = own_folder("PI_CODING_AGENT_DIR", ".pi/agent").join("extensions").join(EXTENSION_FILE);
        Ok(Installation { file, form: Form::Plugin(self.extension("installed")) })
    }

    fn split(&self, body: Value) -> Option<(String, Value)> {
        plugins::split(body)
    }

    fn request(&self, _: &str, _: &Value) -> Option<RequestEvent> {
        None
    }
}
