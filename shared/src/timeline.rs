//! How agents have spent their time, as the API shows it. Times are Unix milliseconds.

use serde::{Deserialize, Serialize};

use crate::agent::AgentState;
use crate::pane::PaneId;

/// `GET /timeline?seconds=N`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Timeline {
    pub from: u64,
    pub to: u64,
    /// Where the event log begins, if it has lost events that were after `from`.
    pub kept_from: Option<u64>,
    pub total: Totals,
    /// The one that waited longest comes first.
    pub lanes: Vec<Lane>,
}

/// One agent. It goes on in the same lane when it is started again in its pane.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Lane {
    pub pane: PaneId,
    pub name: String,
    pub kind: String,
    pub total: Totals,
    pub spans: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "StateSpan"))]
pub struct Span {
    pub state: AgentState,
    pub from: u64,
    pub to: u64,
}

/// In milliseconds. Time in `starting` or `unknown` is in none of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Totals {
    pub working: u64,
    /// For a person: `needs_you` and `blocked`.
    pub waiting: u64,
    /// `ready`, `done` and `failed`.
    pub idle: u64,
    /// How many times it waited.
    pub waits: u32,
    pub longest_wait: u64,
}

impl Totals {
    pub fn add(&mut self, Span { state, from, to }: Span) {
        let length = to.saturating_sub(from);
        match state {
            AgentState::Working => self.working += length,
            AgentState::NeedsYou | AgentState::Blocked => {
                self.waiting += length;
                self.waits += 1;
                self.longest_wait = self.longest_wait.max(length);
            }
            AgentState::Ready | AgentState::Done | AgentState::Failed => self.idle += length,
            AgentState::Starting | AgentState::Exited | AgentState::Unknown => {}
        }
    }
}
