//! The small parts of a pane's record. The rules that change them are in the modules of their subjects.

use std::collections::BTreeMap;

use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::inbox::{Cause, Stop};
use serde::{Deserialize, Serialize};

/// A conversation that the pane has been in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Held {
    pub kind: String,
    pub id: String,
    /// In Unix milliseconds. What the record has from before is not this pane's work.
    pub since: u64,
}

/// How the script stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SetupState {
    Running,
    Failed(String),
    /// It has succeeded, or nobody waits for it any longer. The note is for the person.
    Over(Option<String>),
}

/// A failure in the pane's task that no agent has been given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedCheck {
    pub cause: Cause,
    /// It tells this failure from others of its cause.
    pub since: String,
    pub message: String,
    /// No pane has had it before.
    pub alerts: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KnownFailure {
    pub(crate) check: FailedCheck,
    /// As it was last shown.
    pub(crate) stop: Option<Stop>,
    /// It has come since the pane's stop was last looked at.
    #[serde(skip)]
    pub(crate) is_new: bool,
}

/// Why each budget is used up. It is stored, since the counts take a moment to be read after a restart.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrun {
    pub(crate) own: Option<String>,
    pub(crate) task: Option<String>,
}

impl Overrun {
    pub fn reason(&self) -> Option<&str> {
        self.own.as_deref().or(self.task.as_deref())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// A person has asked it to go on when the present limit ends.
    pub(crate) is_asked: bool,
    /// How often it has gone on unasked since a turn last finished.
    pub(crate) tries: usize,
}

impl Plan {
    pub fn ask(&mut self) {
        self.is_asked = true;
    }

    pub fn follow_state(&mut self, agent: &Agent) {
        self.is_asked &= agent.state == AgentState::Failed;
        if agent.state == AgentState::Done {
            self.tries = 0;
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypedAgent {
    pub(crate) kind: String,
    pub(crate) entry: u64,
    /// `None` until its process has been looked at.
    pub(crate) command: Option<TypedCommand>,
    pub(crate) stage: Stage,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TypedCommand {
    /// What names the agent, such as `claude` or `node /usr/bin/gemini`.
    pub program: Vec<String>,
    pub arguments: Vec<String>,
    pub folder: String,
    /// Those of its manifest's `keep_env`.
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Stage {
    /// It runs, or has gone in a way that nobody asked for.
    Wanted,
    /// The person has ended it, or has used the shell since.
    Left,
    AwaitsShell,
    AwaitsAgent,
}

impl TypedAgent {
    /// Whether a resume of the pane starts it again.
    pub(crate) fn is_wanted(&self) -> bool {
        self.stage != Stage::Left && self.command.is_some()
    }

    pub(crate) fn want(&mut self) {
        self.stage = Stage::Wanted;
    }
}
