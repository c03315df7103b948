//! An agent's state and what it is doing, as the API shows them. Times are RFC 3339 in UTC.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::ids::PaneId;
use crate::usage::{Quota, Usage, short_count};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AgentState {
    /// Alive, and not yet able to take a prompt.
    Starting,
    /// Cannot work until a person deals with a screen.
    Blocked,
    Ready,
    Working,
    /// In a turn, waiting for a person.
    NeedsYou,
    Done,
    /// The turn ended in an error; the process lives.
    Failed,
    Exited,
    #[default]
    Unknown,
}

impl AgentState {
    pub const ALL: [Self; 9] = [
        Self::Starting,
        Self::Blocked,
        Self::Ready,
        Self::Working,
        Self::NeedsYou,
        Self::Done,
        Self::Failed,
        Self::Exited,
        Self::Unknown,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Blocked => "blocked",
            Self::Ready => "ready",
            Self::Working => "working",
            Self::NeedsYou => "needs_you",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Exited => "exited",
            Self::Unknown => "unknown",
        }
    }
}

impl FromStr for AgentState {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unknown =
            || format!("{text:?} is not a state. They are {}", Self::ALL.map(Self::as_str).join(", "));
        Self::ALL.into_iter().find(|state| state.as_str() == text).ok_or_else(unknown)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Agent {
    /// Its manifest's name, such as `claude`; `program` for one with no manifest.
    pub kind: String,
    /// Such as `Claude Code`.
    pub label: String,
    pub state: AgentState,
    pub reason: Option<String>,
    /// When it says that it can go on, while it retries or after a usage limit.
    #[serde(default)]
    pub retry_at: Option<String>,
    /// As its hooks last told.
    #[serde(default)]
    pub approval_mode: Option<ApprovalMode>,
    pub since: String,
    /// Tells this agent from the others that its pane has held.
    pub entry: u64,
    pub pid: Option<u32>,
    /// A run such as `claude -p`, which takes no prompts.
    pub one_shot: bool,
    /// Grows with every change of state in the pane.
    pub revision: u64,
    /// Whether the person asking has had this revision on screen.
    pub seen: bool,
    /// A person has marked a program with no manifest as an agent. Its state is a guess.
    #[serde(default)]
    pub is_marked: bool,
    /// Whole sentences, such as that its hooks do not report, or that its version is past the tested one.
    #[serde(default)]
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub activity: Activity,
}

impl Agent {
    /// The reason of an `exited` agent that a signal has only stopped.
    pub const SUSPENDED: &str = "suspended";
    /// The reason of a `working` agent whose request has failed, and is being made again.
    pub const RETRYING: &str = "retrying";
    /// The reason of a `failed` agent that has met a rate limit or a usage limit.
    pub const RATE_LIMIT: &str = "rate_limit";

    /// The reason of a marked program that `needs_you` since it has stopped printing.
    pub const QUIET: &str = "quiet";

    /// Whether it waits at a dialog, which gets a card.
    pub fn is_asking(&self) -> bool {
        self.state == AgentState::NeedsYou
            && !self.has_reason("notification")
            && !self.has_reason(Self::QUIET)
    }

    pub fn is_in_turn(&self) -> bool {
        matches!(self.state, AgentState::Working | AgentState::NeedsYou) && !self.has_reason(Self::QUIET)
    }

    pub fn has_reason(&self, reason: &str) -> bool {
        self.reason.as_deref() == Some(reason)
    }
}

/// How much an agent may do unasked, strictest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ApprovalMode {
    Ask,
    /// It edits files unasked.
    Edits,
    Never,
}

impl ApprovalMode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ask => "ask",
            Self::Edits => "edits",
            Self::Never => "never",
        }
    }
}

/// Each part is null where the agent does not report it. Long texts are cut; turns have them whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Activity {
    /// The prompt of the present or the last turn.
    pub prompt: Option<String>,
    pub tool: Option<Tool>,
    /// What it asks for, or why it failed.
    pub message: Option<String>,
    /// The last turn's answer.
    pub answer: Option<String>,
    pub model: Option<String>,
    /// How full the model's context was at its last request. The share needs the model's size to be known.
    pub context_tokens: Option<u64>,
    pub context_percent: Option<u8>,
    /// Of all the pane's conversations.
    pub usage: Option<Usage>,
    pub quotas: Vec<Quota>,
    /// What it has said last, also in the middle of a turn.
    pub latest_words: Option<String>,
    /// Parents come before their children.
    pub subagents: Vec<Subagent>,
}

impl Activity {
    /// Its context, its tokens and its quotas in words, each with a name.
    pub fn spending(&self, time: impl Fn(&str) -> String) -> Vec<(&'static str, String)> {
        let share = self.context_percent.map(|percent| format!(", {percent}% full")).unwrap_or_default();
        let context = self.context_tokens.map(|tokens| format!("{} tokens{share}", short_count(tokens)));
        let usage = self.usage.map(|usage| usage.describe());
        let own =
            [("Context", context), ("Usage", usage)].into_iter().filter_map(|(name, it)| Some((name, it?)));
        own.chain(self.quotas.iter().map(|quota| ("Quota", quota.describe(&time)))).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Tool {
    pub name: String,
    /// Its main argument, such as a command or a path.
    pub argument: String,
    pub since: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Subagent {
    pub id: String,
    /// Another subagent's id; null under the agent itself.
    pub parent: Option<String>,
    pub label: String,
    pub state: AgentState,
    pub tool: Option<Tool>,
    pub since: String,
}

/// `GET /panes/ID/explain` gives one for the pane's agent and then one for each guest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Explanation {
    pub kind: String,
    pub state: AgentState,
    pub reason: Option<String>,
    /// The kind of evidence that decided, such as `osc7501`, `hook` or `screen`.
    pub source: String,
    pub rule: Option<String>,
    /// The manifest's file, or `built-in`.
    pub manifest: Option<String>,
    pub manifest_version: Option<String>,
    /// Oldest first.
    pub evidence: Vec<Evidence>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Evidence {
    pub at: String,
    pub source: String,
    pub what: String,
}

/// `GET /panes/ID/turns?search=TEXT` gives them oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Turn {
    pub id: u64,
    pub entry: u64,
    pub kind: String,
    /// Null if the agent did not report it.
    pub prompt: Option<String>,
    pub answer: Option<String>,
    pub began_at: String,
    pub ended_at: Option<String>,
}

/// `POST /panes/ID/seen`: the person has had the pane's agents on screen up to this revision.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Seen {
    pub revision: u64,
    /// Instead, take the stop of this revision or an earlier one out of their inbox, even one that outlasts being seen.
    #[serde(default)]
    pub dismiss: bool,
}

/// `PUT /panes/ID/mark`: the program that holds the terminal is to be followed as an agent, or no longer.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Mark {
    pub on: bool,
}

/// `POST /panes/ID/report`: a program's word on its own state.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Report {
    /// The launch's `OVERPANE_LAUNCH`.
    pub token: String,
    /// Null takes back the last report.
    pub state: Option<AgentState>,
    pub reason: Option<String>,
    pub message: Option<String>,
    /// The reporting process's ancestors, nearest first.
    #[serde(default)]
    pub ancestors: Vec<u32>,
}

/// The answer to `GET /panes/ID/wait?until=STATE,STATE&after=CURSOR&timeout=SECONDS`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Waited {
    pub pane: PaneId,
    pub outcome: Outcome,
    pub state: AgentState,
    pub reason: Option<String>,
    /// Pass it as `after` to wait for what comes next.
    pub cursor: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Reached,
    /// The agent ended or was replaced, or the turn that should get `done` failed or was interrupted.
    Ended,
    TimedOut,
}

/// A step of an agent's turn, on its way from a pane to the list of its turns.
#[derive(Clone, Debug)]
pub struct TurnChange {
    pub entry: u64,
    pub kind: String,
    pub at: String,
    pub step: TurnStep,
}

#[derive(Clone, Debug)]
pub enum TurnStep {
    Began(Option<String>),
    Prompt(String),
    Ended(Option<String>),
}
