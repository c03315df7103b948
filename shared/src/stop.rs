//! Why a pane's work has stopped, and which of its turns have finished unseen.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// Why work has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "StopCause"))]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Failed,
    RateLimit,
    Budget,
    /// Prompts wait in a queue that is paused.
    Paused,
    /// Text that overpane did not type is in the way of the queue.
    Draft,
    /// Something else is in the way of the queue.
    Stalled,
    /// This is a set-up script, and it has failed.
    SetupFailed,
    /// Its first prompt waits for a set-up script that has failed.
    AwaitsSetup,
    Dormant,
    /// The agent ended unasked, or with prompts in its queue.
    Ended,
    /// It has been resumed, and its last turn was cut off.
    Interrupted,
    /// The project's check script has failed after its turn, and it has not been given the log.
    CheckFailed,
    /// The same for the checks of its task's pull request.
    PullChecksFailed,
    HostLost,
}

impl Cause {
    pub fn words(self) -> &'static str {
        match self {
            Self::Failed => "failed",
            Self::RateLimit => "usage limit",
            Self::Budget => "budget reached",
            Self::Paused => "queue paused",
            Self::Draft | Self::Stalled => "queue stalled",
            Self::SetupFailed => "set-up failed",
            Self::AwaitsSetup => "waits for the set-up",
            Self::Dormant => "dormant",
            Self::Ended => "ended",
            Self::Interrupted => "interrupted",
            Self::CheckFailed => "check failed",
            Self::PullChecksFailed => "pull request failed",
            Self::HostLost => "unreachable",
        }
    }

    pub fn is_check(self) -> bool {
        matches!(self, Self::CheckFailed | Self::PullChecksFailed)
    }

    /// What `POST /panes/ID/continue` does about it, or for a host `POST /hosts/NAME/retry`.
    pub fn remedy(self) -> Option<&'static str> {
        Some(match self {
            Self::Failed | Self::RateLimit | Self::HostLost => "Retry",
            Self::Budget => "Raise the budget",
            Self::Paused => "Resume the queue",
            Self::Draft => "Clear it and send",
            Self::Stalled => return None,
            Self::SetupFailed => "Run it again",
            Self::AwaitsSetup => "Start now",
            Self::Dormant | Self::Ended => "Resume",
            Self::Interrupted => "Continue",
            Self::CheckFailed | Self::PullChecksFailed => "Send the failure",
        })
    }
}

/// A pane's work has stopped, and will not go on unless `continues_at` says so.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "PaneStop"))]
pub struct Stop {
    pub cause: Cause,
    pub since: String,
    pub message: Option<String>,
    /// When the limit ends, if the agent has said.
    pub until: Option<String>,
    /// When it goes on with no person's help.
    pub continues_at: Option<String>,
    /// Counts with its agents' revisions.
    pub revision: u64,
    /// It stays until it is mended or dismissed. Otherwise seeing it is enough.
    pub is_lasting: bool,
    /// Who has put it out of their inbox. Each of them is shown no stop.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub dismissed_by: BTreeSet<String>,
}

/// The turns that have finished since the person asking last had the pane on screen.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Finished {
    /// Oldest first.
    pub turns: Vec<Ending>,
    /// The beginnings of the last one's.
    pub prompt: Option<String>,
    pub answer: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "TurnEnding"))]
pub struct Ending {
    pub revision: u64,
    pub began_at: String,
    pub at: String,
}

impl Finished {
    /// Leaves out what a person has seen who has had this revision on screen.
    pub fn after(mut self, seen: u64) -> Option<Self> {
        self.turns.retain(|turn| turn.revision > seen);
        Some(self).filter(|finished| !finished.turns.is_empty())
    }
}
