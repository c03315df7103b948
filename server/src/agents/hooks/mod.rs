//! Gets agents to tell of their turns: per launch where they allow it, else through installed settings.

pub mod hold;
pub mod install;
pub mod spool;

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::manifest::Dialect;
use crate::home::Home;
use crate::{files, secrets};

/// The launch's token. Its name avoids the words for which agents hide variables from their hooks.
pub const LAUNCH_VARIABLE: &str = "OVERPANE_LAUNCH";
pub const HOOK_VARIABLE: &str = "OVERPANE_HOOK";

const GEMINI_DEFAULTS: &str = "GEMINI_CLI_SYSTEM_DEFAULTS_PATH";
const OPENCODE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";

/// Codex allows no more for the hooks that it runs while exiting. Ours takes milliseconds.
const TIMEOUT_SECONDS: u32 = 3;

/// After this long Claude Code ends a hook that waits for a card. Its dialog stays.
const WAIT_SECONDS: u32 = 86_400;

pub fn name(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Claude => "claude",
        Dialect::Codex => "codex",
        Dialect::Gemini => "gemini",
        Dialect::Opencode => "opencode",
    }
}

/// The files that agents are pointed at. Their paths stay the same through moves and upgrades of the binary.
pub struct Hooks {
    folder: PathBuf,
}

impl Hooks {
    pub fn of(home: &Home) -> Self {
        Self { folder: home.state.join("hooks") }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn script(&self) -> PathBuf {
        self.folder.join("overpane-hook")
    }

    pub fn spool(&self) -> PathBuf {
        self.folder.join("spool")
    }

    /// Brings the files up to this release.
    pub fn write(&self) -> io::Result<()> {
        let settings = |dialect: Dialect| {
            let entry =
                |event: &&str| ((*event).to_owned(), json!([group(dialect, event, &self.command(dialect))]));
            let events: Map<String, Value> = dialect.events().iter().map(entry).collect();
            json!({ "hooks": events }).to_string()
        };
        let plugin = json!({"name": "overpane", "description": "Tells overpane what this agent is doing"});
        let contents = [
            ("overpane-hook", include_str!("overpane-hook.sh").to_owned()),
            ("claude/.claude-plugin/plugin.json", plugin.to_string()),
            ("claude/hooks/hooks.json", settings(Dialect::Claude)),
            ("gemini.json", settings(Dialect::Gemini)),
            ("opencode.js", opencode_plugin("launch")),
        ];
        files::create_folder(&self.spool())?;
        for (name, text) in contents {
            let path = self.folder.join(name);
            if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
                path.parent().map_or(Ok(()), files::create_folder)?;
                files::replace(&path, text.as_bytes())?;
            }
        }
        Ok(())
    }

    /// Adds our hooks to a launch, beside the user's own. Flags go in after `program_at`; behind a wrapper,
    /// where there is no such place, only variables can be used.
    pub fn inject(
        &self,
        dialect: Dialect,
        argv: &mut Vec<String>,
        program_at: Option<usize>,
        env: &mut BTreeMap<String, String>,
    ) {
        let path = |name: &str| self.folder.join(name).to_string_lossy().into_owned();
        let flags = match dialect {
            // A plugin adds to every other source of hooks, where a second --settings would replace the user's.
            Dialect::Claude => vec![format!("--plugin-dir={}", path("claude"))],
            Dialect::Codex => codex_flags(&self.command(dialect)),
            Dialect::Gemini => {
                let has_own = env.contains_key(GEMINI_DEFAULTS)
                    || Path::new("/etc/gemini-cli/system-defaults.json").exists();
                if !has_own && is_roots_alone(&self.folder.join("gemini.json")) {
                    env.insert(GEMINI_DEFAULTS.to_owned(), path("gemini.json"));
                }
                Vec::new()
            }
            Dialect::Opencode => {
                if let Some(config) =
                    with_plugin(env.get(OPENCODE_CONFIG), &format!("file://{}", path("opencode.js")))
                {
                    env.insert(OPENCODE_CONFIG.to_owned(), config);
                }
                Vec::new()
            }
        };
        if let Some(at) = program_at {
            argv.splice(at + 1..at + 1, flags);
        }
    }

    fn command(&self, dialect: Dialect) -> String {
        let script = self.script().to_string_lossy().into_owned();
        shlex::try_join(["sh", &script, name(dialect), "launch"]).unwrap_or_default()
    }
}

/// One entry of an event's list in Claude Code's or Gemini CLI's settings.
fn group(dialect: Dialect, event: &str, command: &str) -> Value {
    match dialect {
        Dialect::Claude if event == "PermissionRequest" => {
            json!({"hooks": [{"type": "command", "command": format!("{command} wait"), "timeout": WAIT_SECONDS}]})
        }
        Dialect::Gemini => json!({"hooks": [{"type": "command", "name": "overpane", "command": command}]}),
        _ => json!({"hooks": [{"type": "command", "command": command}]}),
    }
}

fn opencode_plugin(route: &str) -> String {
    let events = json!(Dialect::Opencode.events()).to_string();
    include_str!("opencode-plugin.js").replace("/* events */", &events).replace("/* route */", route)
}

/// Codex runs a hook only once it is trusted, by the hash of its compact JSON with sorted keys. Any `-c` also
/// keeps Codex from using its shared server, which would run the hooks with another launch's environment.
fn codex_flags(command: &str) -> Vec<String> {
    let command = Value::from(command);
    let (mut settings, mut trusted) = (Vec::new(), Vec::new());
    for event in Dialect::Codex.events() {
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

/// Gemini CLI skips, with a warning, a defaults file that anybody but root could have changed.
fn is_roots_alone(path: &Path) -> bool {
    path.ancestors()
        .all(|step| fs::metadata(step).is_ok_and(|file| file.uid() == 0 && file.mode() & 0o022 == 0))
}

/// `None` if the user's own value is nothing that we can add to.
fn with_plugin(config: Option<&String>, plugin: &str) -> Option<String> {
    let mut config: Map<String, Value> = serde_json::from_str(config.map_or("{}", String::as_str)).ok()?;
    config.entry("plugin").or_insert(json!([])).as_array_mut()?.push(plugin.into());
    Some(Value::from(config).to_string())
}
