//! Prompts, what became of them, and the queue, as the API shows them.

use serde::{Deserialize, Serialize};

use crate::ids::PaneId;

/// The most bytes in one prompt.
pub const MAX_PROMPT: usize = 256 << 10;

/// `POST /panes/ID/prompt` answers with a [`Receipt`]. A refusal has status 409, and `error` as well.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Prompt {
    /// Chosen by the client. A second prompt with the same id gives the first one's receipt.
    pub request_id: Option<String>,
    pub text: String,
    /// Keep it for later if the agent is busy.
    pub queue: bool,
    /// Queue it for this time, in RFC 3339. It may be a year ahead at most.
    pub at: Option<String>,
    /// If the agent is working and takes that, send it into the running turn.
    pub steer: bool,
    /// Answer only when its turn ends or needs a person.
    pub wait: bool,
    /// In seconds, for all of it.
    pub timeout: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Receipt {
    pub id: String,
    pub pane: PaneId,
    pub outcome: Delivery,
    /// Why it was refused, what the agent asks for, or why the turn failed.
    pub reason: Option<String>,
    pub answer: Option<String>,
    /// The caller's time ran out at this outcome.
    pub timed_out: bool,
}

impl Receipt {
    /// Of a prompt that was not refused: whether its agent may never have got it.
    pub fn is_in_doubt(&self) -> bool {
        matches!(self.outcome, Delivery::Unconfirmed | Delivery::Ended)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// On its way to the input box. Never the last word.
    Sending,
    Queued,
    /// Nothing was submitted.
    Refused,
    /// Enter was sent, and no turn was seen to begin.
    Unconfirmed,
    /// Its turn began.
    Submitted,
    NeedsYou,
    Done,
    Failed,
    Interrupted,
    /// The agent ended or was replaced.
    Ended,
}

/// Whether a pane's agent would take a prompt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Readiness {
    pub takes: Takes,
    /// Why not now.
    pub reason: Option<String>,
    /// A prompt with `steer` would go into its running turn.
    #[serde(default)]
    pub steers: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Takes {
    Now,
    /// Through its queue.
    Later,
    #[default]
    Nothing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Queue {
    /// Next first.
    pub prompts: Vec<Queued>,
    /// Why it sends nothing until it is resumed.
    pub paused: Option<String>,
    /// It sends nothing until its task's set-up script has ended, or it is resumed.
    pub awaits_setup: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Queued {
    pub id: String,
    pub text: String,
    /// A person's name, or `@` and the name of an agent's pane.
    pub by: String,
    pub at: String,
    /// Who is editing it. It is not sent meanwhile, and neither are those behind it.
    #[serde(default)]
    pub held_by: Option<String>,
    /// It waits for this time, and those behind it go ahead.
    #[serde(default)]
    pub not_before: Option<String>,
}

/// `POST /panes/ID/queue` answers with the pane.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "action", rename_all = "snake_case", deny_unknown_fields)]
pub enum QueueChange {
    Edit {
        id: String,
        text: String,
    },
    /// `to` counts from 0.
    Move {
        id: String,
        to: usize,
    },
    Remove {
        id: String,
    },
    /// Keeps it from being sent until it is edited or released.
    Hold {
        id: String,
    },
    Release {
        id: String,
    },
    /// Sends it into the running turn.
    Steer {
        id: String,
    },
    Pause,
    Resume,
}

/// `GET /saved-prompts` gives a list of them, and `PUT` replaces it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SavedPrompt {
    pub name: String,
    pub text: String,
}
