//! Recordings and their replay, as the API shows them. Times within a recording are milliseconds from its start.

use serde::{Deserialize, Serialize};

use crate::agent::AgentState;
use crate::screen::Frame;

/// `POST /panes/ID/recording` answers with the pane. A launch may carry one too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Recording {
    pub on: bool,
    /// Keep what is typed.
    #[serde(default)]
    pub keys: bool,
    /// Keep what `explain --cast` needs: hooks, reports, and keys with their text masked.
    #[serde(default)]
    pub evidence: bool,
}

impl Recording {
    /// Output and markers alone.
    pub const PLAIN: Self = Self { on: true, keys: false, evidence: false };
}

/// `GET /panes/ID/recordings` gives them oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Tape {
    /// When it began, in Unix milliseconds.
    pub id: u64,
    pub path: String,
    pub bytes: u64,
    /// Whether it is still being written.
    pub on: bool,
}

/// `GET /panes/ID/replay?id=ID`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Outline {
    pub id: u64,
    pub length: u64,
    pub markers: Vec<Marker>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Marker {
    pub at: u64,
    pub kind: MarkerKind,
    /// A state and its reason, a prompt, what was asked, or how that ended.
    pub text: String,
}

impl Marker {
    pub fn state(&self) -> Option<AgentState> {
        self.text.split(' ').next().filter(|_| self.kind == MarkerKind::State)?.parse().ok()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum MarkerKind {
    State,
    Turn,
    Decision,
    Answer,
}

/// `GET /panes/ID/replay/frames?id=ID&from=TIME&step=TIME&count=N`, in postcard.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clip {
    /// A whole frame at `from`, and then one for each change, at least `step` apart.
    pub frames: Vec<(u64, Frame)>,
    /// How far it reaches. The next clip is from here.
    pub until: u64,
    /// Nothing later has been recorded so far.
    pub is_last: bool,
}
