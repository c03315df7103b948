//! Turns each agent's hook events into one vocabulary. Any field may be missing or of another type.

mod commands;
mod opencode;

use overpane_shared::agent::AgentState;
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Claude,
    Codex,
    Gemini,
    Opencode,
}

/// A hook's event, and what it mentions in passing.
#[derive(Default)]
pub(super) struct Heard<'a> {
    pub event: Option<Event<'a>>,
    pub session: Option<&'a str>,
    /// The subagent that it is about, where the session does not tell.
    pub subagent: Option<&'a str>,
    pub model: Option<&'a str>,
    pub context_percent: Option<u8>,
}

pub(super) enum Event<'a> {
    SessionBegan,
    Prompt(String),
    /// It is at work, with no new prompt from a person.
    Busy,
    ToolBegan(Call<'a>),
    /// `None` for every call so far.
    ToolEnded(Option<Call<'a>>),
    Asked(Question<'a>),
    Answered {
        id: Option<&'a str>,
        refused: bool,
    },
    /// What will be the answer, if nothing more is said.
    Said(&'a str),
    /// `background` has the subagents that go on.
    Finished {
        answer: Option<&'a str>,
        background: Vec<&'a str>,
    },
    /// An ending that looks the same after an error and after a turn with nothing to say.
    FinishedMutely,
    /// An ending that follows every kind of turn.
    Idle,
    Stopped {
        state: AgentState,
        reason: Option<&'static str>,
        message: Option<&'a str>,
    },
    SubagentBegan {
        label: &'a str,
        parent: Option<&'a str>,
    },
    SubagentEnded,
}

pub(super) struct Call<'a> {
    pub id: Option<&'a str>,
    pub name: &'a str,
    pub argument: &'a str,
}

pub(super) struct Question<'a> {
    pub id: Option<&'a str>,
    pub tool: Option<&'a str>,
    pub reason: &'static str,
    pub message: String,
    /// It tells of a dialog that is open already, and holds nothing up.
    pub is_reminder: bool,
}

impl Dialect {
    /// What to subscribe to. For opencode, the bus events and plugin hooks to forward.
    pub fn events(self) -> &'static [&'static str] {
        match self {
            Self::Claude => commands::CLAUDE_EVENTS,
            Self::Codex => commands::CODEX_EVENTS,
            Self::Gemini => commands::GEMINI_EVENTS,
            Self::Opencode => opencode::EVENTS,
        }
    }

    pub(super) fn read<'a>(self, event: &str, payload: &'a Value) -> Heard<'a> {
        match self {
            Self::Claude | Self::Codex | Self::Gemini => commands::read(event, payload),
            Self::Opencode => opencode::read(event, payload),
        }
    }

    /// Whether a request that our hook leaves alone may go to an automatic reviewer instead of a person.
    pub(super) fn has_reviewer(self) -> bool {
        self == Self::Codex
    }

    /// Whether a permission hook's reply settles the request. Gemini CLI asks whatever the reply.
    pub(super) fn is_decision(self, reply: &Value) -> bool {
        match self {
            Self::Claude | Self::Codex => reply["hookSpecificOutput"]["decision"]["behavior"].is_string(),
            Self::Gemini => false,
            Self::Opencode => reply["response"].is_string(),
        }
    }
}

const INTERRUPTED: Event =
    Event::Stopped { state: AgentState::Ready, reason: Some("interrupted"), message: None };

/// A failure, which needs a person first if it is about credentials.
fn failure(needs_login: bool, message: Option<&str>) -> Event<'_> {
    let state = if needs_login { AgentState::Blocked } else { AgentState::Failed };
    Event::Stopped { state, reason: needs_login.then_some("login"), message }
}

/// What a person would want to know of a tool's input.
pub fn main_argument(input: &Value) -> &str {
    const KEYS: [&str; 11] = [
        "command",
        "file_path",
        "filePath",
        "notebook_path",
        "pattern",
        "url",
        "query",
        "path",
        "dir_path",
        "description",
        "plan",
    ];
    let known = KEYS.iter().find_map(|key| input[key].as_str());
    let any = || input.as_object()?.values().find_map(Value::as_str);
    let argument = known.or(input["questions"][0]["question"].as_str()).or_else(any).unwrap_or("");
    // Codex gives a whole patch as the command.
    let patched = argument.strip_prefix("*** Begin Patch").and_then(|patch| patch.split_once(" File: "));
    patched.and_then(|(_, rest)| rest.lines().next()).unwrap_or(argument)
}
