//! The one vocabulary into which each agent's hook events are turned. Any field may be missing or of another type.

use overpane_shared::agent::AgentState;
use overpane_shared::usage::Quota;
use serde_json::Value;

/// A hook's event, and what it mentions in passing.
#[derive(Default)]
pub(crate) struct Heard<'a> {
    pub event: Option<Event<'a>>,
    pub session: Option<&'a str>,
    /// The subagent that it is about, where the session does not tell.
    pub subagent: Option<&'a str>,
    pub model: Option<&'a str>,
    pub quotas: Vec<Quota>,
}

pub(crate) enum Event<'a> {
    SessionBegan,
    Prompt(String),
    /// It is at work, with no new prompt from a person.
    Busy,
    /// A request has failed, and is made again at this time.
    Retrying {
        message: &'a str,
        at: Option<u64>,
    },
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

pub(crate) struct Call<'a> {
    pub id: Option<&'a str>,
    pub name: &'a str,
    pub argument: &'a str,
}

pub(crate) struct Question<'a> {
    pub id: Option<&'a str>,
    pub tool: Option<&'a str>,
    pub reason: &'static str,
    pub message: String,
    /// It tells of a dialog that is open already, and holds nothing up.
    pub is_reminder: bool,
}

pub(crate) const INTERRUPTED: Event =
    Event::Stopped { state: AgentState::Ready, reason: Some("interrupted"), message: None };

/// A failure, which needs a person first if it is about credentials.
pub(crate) fn failure(needs_login: bool, message: Option<&str>) -> Event<'_> {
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
