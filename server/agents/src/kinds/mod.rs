//! What is particular to each kind of agent with hooks. To add one, write its manifest and its module, and list it here.

mod claude;
mod claude_policy;
pub mod claude_status;
mod codex;
mod command_hooks;
mod copilot;
mod gemini;
mod kimi;
mod opencode;
mod opencode_tui;
mod pi;
mod plugins;
mod qwen;

use std::fmt;
use std::path::{Path, PathBuf};

use jsonc_parser::cst::CstRootNode;
use overpane_base::environment::Environment;
use overpane_base::home::user_home;
use overpane_shared::agent::ApprovalMode;
use overpane_shared::decision::Answer;
use serde::Deserialize;
use serde_json::Value;

use crate::events::Heard;
use crate::request::{Request, RequestEvent};

const ALL: &[&dyn Integration] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &opencode::Opencode,
    &copilot::Copilot,
    &qwen::Qwen,
    &kimi::Kimi,
    &pi::Pi,
];

/// The defaults suit an agent whose hooks are commands that get Claude Code's payloads.
pub(crate) trait Integration: Sync {
    /// Its manifest's kind, and its name in spool files and in a manifest's `hooks`.
    fn name(&self) -> &'static str;

    /// The text of its built-in manifest.
    fn manifest(&self) -> &'static str;

    /// The events to subscribe to.
    fn events(&self) -> &'static [&'static str];

    /// The files that a launch points it at, by their paths in the hooks' folder. `command` runs the hook script.
    fn launch_files(&self, _command: &str) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// Why a launch with these variables can be given no hooks, and what a person can do about it.
    fn obstacle(&self, _folder: &Path, _env: &Environment) -> Option<&'static str> {
        None
    }

    /// What to try when its hooks do not report.
    fn silence(&self) -> &'static str {
        "Its settings may turn hooks off. `overpane doctor` puts back any that were deleted."
    }

    /// Whether its hooks give a turn's answer. Otherwise that is taken from its record.
    fn tells_answers(&self) -> bool {
        true
    }

    /// Adds the hooks to a launch: it sets variables, and gives the flags.
    fn inject(&self, folder: &Path, command: &str, env: &mut Environment) -> Vec<String>;

    /// The same for a shell in which it may be typed. The flags go to its shim, which an alias may pass by.
    fn inject_in_shell(&self, folder: &Path, command: &str, env: &mut Environment) -> Vec<String> {
        self.inject(folder, command, env)
    }

    /// How options begin whose use after a subcommand replaces ours before it. Ours go beside the last of them.
    fn rival_flags(&self) -> &'static [&'static str] {
        &[]
    }

    /// A flag that it can do without.
    fn extra_flag(&self, _folder: &Path) -> Option<ExtraFlag> {
        None
    }

    /// What a hook's `permission_mode` stands for, if that says how much it may do.
    fn approval_mode(&self, _reported: &str) -> Option<ApprovalMode> {
        None
    }

    /// Where hooks can be installed for launches that are not overpane's, or why they cannot.
    fn installation(&self) -> Result<Installation, &'static str>;

    /// One entry of an event's list in its settings.
    fn hook_group(&self, _event: &str, command: &str) -> Value {
        command_hooks::group(command)
    }

    /// The event's name and its payload, from the body of a spool file.
    fn split(&self, body: Value) -> Option<(String, Value)> {
        Some((body.get("hook_event_name")?.as_str()?.to_owned(), body))
    }

    fn read<'a>(&self, event: &str, payload: &'a Value) -> Heard<'a> {
        command_hooks::read(event, payload)
    }

    /// What an event means for the cards.
    fn request(&self, event: &str, payload: &Value) -> Option<RequestEvent>;

    /// What a waiting hook is to say. `None` for an agent whose hooks do not wait.
    fn reply(&self, _request: &Request, _answer: &Answer, _by: &str) -> Option<Value> {
        None
    }

    /// Whether a permission hook's reply settles the request.
    fn is_decision(&self, reply: &Value) -> bool {
        command_hooks::has_decision(reply)
    }

    /// Whether a request that our hook leaves alone may go to an automatic reviewer instead of a person.
    fn has_reviewer(&self) -> bool {
        false
    }

    /// Whether a prompt in the middle of a turn is reported at once, but reaches the model later.
    fn queues_prompts(&self) -> bool {
        false
    }

    /// Whether a prompt to another session in the middle of a turn is for an earlier subagent.
    fn prompts_subagents(&self) -> bool {
        false
    }
}

pub(crate) struct ExtraFlag {
    pub flag: String,
    /// It is left out if an argument begins with one of these.
    pub unless: &'static [&'static str],
    /// Only versions whose program holds this text know it. They are not run to find that out.
    pub known_by: Option<&'static str>,
}

/// Where an agent finds hooks by itself.
pub struct Installation {
    pub file: PathBuf,
    pub(crate) form: Form,
}

pub(crate) enum Form {
    /// JSON, to whose `hooks` ours are added.
    Settings,
    /// TOML, with a `[[hooks]]` table for each.
    Tables,
    /// The whole of the file.
    Plugin(String),
}

/// The kind of agent whose hooks a program has. A user's manifest can name any of them.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Dialect(&'static dyn Integration);

impl Dialect {
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied().map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|dialect| dialect.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.0.name()
    }

    pub fn installation(self) -> Result<Installation, &'static str> {
        self.0.installation()
    }

    /// Why a launch with these variables can be given no hooks.
    pub fn obstacle(self, folder: &Path, env: &Environment) -> Option<&'static str> {
        self.0.obstacle(folder, env)
    }

    pub fn request(self, event: &str, payload: &Value) -> Option<RequestEvent> {
        self.0.request(event, payload)
    }

    pub fn reply(self, request: &Request, answer: &Answer, by: &str) -> Option<Value> {
        self.0.reply(request, answer, by)
    }

    pub(crate) fn integration(self) -> &'static dyn Integration {
        self.0
    }
}

impl PartialEq for Dialect {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Debug for Dialect {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl TryFrom<String> for Dialect {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known = || Self::all().map(Self::name).collect::<Vec<_>>().join("`, `");
        Self::named(&name).ok_or_else(|| format!("unknown variant `{name}`, expected one of `{}`", known()))
    }
}

/// The folder that a variable names, or else one in the user's home.
fn own_folder(variable: &str, in_home: &str) -> PathBuf {
    let named = std::env::var_os(variable).filter(|folder| !folder.is_empty());
    named.map_or_else(|| user_home().join(in_home), PathBuf::from)
}

/// The same by a launch's variables.
fn folder_in(env: &Environment, variable: &str, in_home: &str) -> PathBuf {
    let named = |name: &str| env.get(name).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    named(variable).unwrap_or_else(|| named("HOME").unwrap_or_else(user_home).join(in_home))
}

/// A file of settings, which may have comments. One that cannot be read says nothing.
fn settings_in(file: &Path) -> Value {
    let text = overpane_base::files::read_text(file).unwrap_or_default();
    let root = CstRootNode::parse(&text, &Default::default()).ok();
    root.and_then(|root| root.to_serde_value()).unwrap_or_default()
}
