//! A pane and its events, as the API shows them. Scripts rely on these names.

use std::collections::BTreeMap;
use std::num::NonZero;

use serde::{Deserialize, Serialize};

use crate::agent::{Agent, AgentState};
use crate::alerts::Audience;
use crate::decision::{Choice, Decision, Kind};
use crate::ids::TaskId;
pub use crate::ids::{NotAPaneId, PaneId};
use crate::prompt::{Delivery, Queue, Readiness};
use crate::sandbox::Sandbox;
use crate::script::Script;
use crate::stop::{Cause, Finished, Stop};
use crate::usage::Budget;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    #[default]
    Running,
    Exited,
    /// Its process is gone with no exit status, as after a reboot.
    Dormant,
    /// An agent spawned it while too many ran, and it has yet to start.
    Held,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Exited => "exited",
            Self::Dormant => "dormant",
            Self::Held => "held",
        }
    }
}

/// The times after which a pane's program is ended. Each run of it has them anew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub idle_seconds: Option<NonZero<u32>>,
    pub total_seconds: Option<NonZero<u32>>,
}

/// A pane's newest recording. `GET /panes/ID/recording` gives the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecordingFile {
    pub path: String,
    /// Whether it is still being written.
    pub on: bool,
    /// Whether what is typed now goes into it.
    pub keys: bool,
    /// Whether hooks, reports and masked keys do.
    pub evidence: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Pane {
    pub id: PaneId,
    pub name: String,
    #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "host")))]
    pub host: String,
    /// The link to its host is down, and all else here is as it was last heard.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unreachable: bool,
    pub argv: Vec<String>,
    /// Where the program last said that it is, or else where it started.
    pub cwd: String,
    /// Where it started, with links resolved. This decides which projects it is in.
    #[serde(default)]
    pub folder: String,
    /// The task whose folder that is, or is in. It may be archived.
    #[serde(default)]
    pub task: Option<TaskId>,
    /// The last revision of its agents that each person has had on screen. It never leaves the server.
    #[serde(skip)]
    pub seen_by: BTreeMap<String, u64>,
    /// Null while dormant.
    pub pid: Option<u32>,
    pub cols: u16,
    pub rows: u16,
    pub title: String,
    /// The program that holds the terminal, if that is not the pane's own.
    #[serde(default)]
    pub foreground: Option<String>,
    pub status: Status,
    /// 128 plus the signal's number, if a signal ended it.
    pub exit_code: Option<i32>,
    pub agent: Option<Agent>,
    /// Its other agents: those in the background, and those that an agent started.
    pub guests: Vec<Agent>,
    #[serde(default)]
    pub readiness: Readiness,
    #[serde(default)]
    pub queue: Queue,
    /// The open ones, oldest first.
    #[serde(default)]
    pub decisions: Vec<Decision>,
    /// The pane of the agent that spawned it. That one may have been removed since.
    #[serde(default)]
    pub parent: Option<PaneId>,
    /// 0 for a person's pane, 1 for what its agent spawns, and so on.
    #[serde(default)]
    pub depth: u32,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub budget: Budget,
    /// It goes on by itself after a usage limit.
    #[serde(default)]
    pub keep_going: bool,
    /// Null while nothing is in the way of its work, and once the person asking has dismissed it.
    #[serde(default)]
    pub stop: Option<Stop>,
    #[serde(default)]
    pub finished: Option<Finished>,
    /// Which of its project's scripts it runs.
    #[serde(default)]
    pub script: Option<Script>,
    #[serde(default)]
    pub sandbox: Option<Sandbox>,
    /// One of its agents runs without approvals.
    #[serde(default)]
    pub approvals_off: bool,
    #[serde(default)]
    pub audience: Audience,
    /// Its alerts are not for the person asking: it is assigned to another, or they have muted it or all.
    #[serde(default)]
    pub silenced: bool,
    pub recording: Option<RecordingFile>,
    /// Changes with its conversation. Null unless it has, or has had, an agent whose records can be read.
    #[serde(default)]
    pub conversation_revision: Option<u64>,
    pub created_at: String,
    /// When its present or last run began. Null while it is held.
    #[serde(default)]
    pub started_at: Option<String>,
    /// What a person should know: why it is dormant, or that its history cannot be saved.
    #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "sentence")))]
    pub note: Option<String>,
}

impl Pane {
    /// The agent's state, or the pane's status where there is no agent or no process.
    pub fn state(&self) -> &'static str {
        match &self.agent {
            _ if self.unreachable => "unreachable",
            Some(agent) if self.status == Status::Running => agent.state.as_str(),
            _ => self.status.as_str(),
        }
    }

    pub fn has_running_agent(&self) -> bool {
        self.agent.is_some() && self.status == Status::Running
    }

    /// Leaves what is news to this person.
    pub fn show_to(&mut self, name: &str) {
        let seen = self.seen_by.get(name).copied().unwrap_or(0);
        self.agent.iter_mut().chain(&mut self.guests).for_each(|agent| agent.seen = agent.revision <= seen);
        self.finished = self.finished.take().and_then(|finished| finished.after(seen));
        self.stop.take_if(|stop| std::mem::take(&mut stop.dismissed_by).contains(name));
    }
}

/// An entry of the event log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Event {
    /// Opaque. Pass it back to read on from here.
    pub cursor: String,
    pub at: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pane: Option<PaneId>,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Happening {
    Launched {
        name: String,
        argv: Vec<String>,
        cwd: String,
        pid: u32,
        #[serde(default)]
        by: Option<String>,
    },
    /// Another person than before typed in the pane or took its size, or the same one an hour later.
    Drove {
        by: String,
    },
    Resumed {
        pid: u32,
    },
    Exited {
        exit_code: i32,
    },
    Dormant {
        reason: String,
    },
    /// It was spawned, and waits for room. `Launched` or `Cancelled` follows.
    Held {
        name: String,
        argv: Vec<String>,
    },
    Cancelled {
        reason: String,
    },
    /// It has reached one of its limits. `Exited` follows.
    OutOfTime {
        reason: String,
    },
    Renamed {
        name: String,
    },
    Removed,
    /// An agent came, changed its state or went. Its end is the state `exited`.
    State {
        kind: String,
        entry: u64,
        guest: bool,
        state: AgentState,
        reason: Option<String>,
        source: String,
    },
    /// A person should hear of this: a turn is done or failed, or an agent waits for them.
    Alert {
        kind: String,
        label: String,
        entry: u64,
        state: AgentState,
        reason: Option<String>,
        message: Option<String>,
        /// A present person had the pane on screen: its assignee, if it has one. So nobody need be told yet.
        watched: bool,
    },
    /// A prompt was queued, submitted or refused. `text` is its beginning.
    Prompt {
        id: String,
        by: String,
        text: String,
        outcome: Delivery,
        reason: Option<String>,
    },
    Interrupted {
        by: String,
    },
    /// Its work has stopped, and no `Alert` has said so. `watched` is as there.
    Stopped {
        cause: Cause,
        message: Option<String>,
        watched: bool,
    },
    /// A person had the input box cleared. `text` is what the screen showed of it.
    DraftCleared {
        by: String,
        text: String,
    },
    Assigned {
        /// Null for nobody.
        name: Option<String>,
        by: String,
    },
    Asked {
        #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "pane")))]
        id: String,
        kind: Kind,
        summary: String,
    },
    Answered {
        #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "pane")))]
        id: String,
        summary: String,
        by: String,
        choice: Choice,
        message: Option<String>,
    },
    /// A decision went with no answer from a card or a command, as when its terminal answered it.
    Withdrawn {
        #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "pane")))]
        id: String,
        reason: String,
        /// What it asked.
        #[serde(default)]
        summary: String,
        /// The person whose keys answered it in the terminal.
        #[serde(default)]
        by: Option<String>,
    },
    Bell,
    Notification {
        title: String,
        body: String,
    },
    /// The pane had more to say than it may log, or than its keeper holds while no server reads.
    SignalsLost {
        count: u64,
    },
    /// The link to a host came up or went down.
    Host {
        name: String,
        reachable: bool,
        reason: Option<String>,
    },
    /// Events are missing here. A `Snapshot` follows.
    Gap {
        reason: String,
    },
    Snapshot {
        panes: Vec<Pane>,
    },
}
