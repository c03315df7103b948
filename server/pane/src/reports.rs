//! What a pane tells whoever reads its conversations, and whoever keeps its checkpoints.

use overpane_shared::pane::PaneId;

/// A turn of an agent that has no hooks. The record that holds its prompt is that agent's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clue {
    pub kind: String,
    pub pid: u32,
    /// In Unix milliseconds.
    pub began: u64,
    /// The screens at its start and its end, and what the pane has typed itself, all squashed.
    pub shown: String,
    /// The turn has ended, so its prompt has been recorded.
    pub is_over: bool,
}

/// What the reader must know beside the record's list.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Present {
    /// The ids of the conversations that an agent is in now, each with that agent's process.
    pub current: Vec<(String, u32)>,
    /// The records may grow at any moment.
    pub is_busy: bool,
    /// Changes with each state, so that a turn that came and went is read too.
    pub revision: u64,
    pub clue: Option<Clue>,
}

/// Whose news it is.
#[derive(Clone, Default)]
pub struct Worker {
    pub pane: Option<PaneId>,
    pub name: String,
    pub entry: u64,
    pub pid: Option<u32>,
    /// That the pane started in.
    pub folder: String,
}

/// Times are Unix milliseconds.
pub enum Step {
    /// A turn may begin soon, so what has changed before this time is not its work.
    Baseline {
        before: u64,
    },
    /// With no time, it began while the server was away.
    Began {
        prompt: Option<String>,
        at: Option<u64>,
    },
    /// It was running when this server started.
    Found {
        prompt: Option<String>,
        at: Option<u64>,
    },
    Prompt(String),
    /// The agent works again with no new prompt.
    Resumed {
        at: u64,
    },
    Ended {
        at: u64,
    },
    CatchUp,
}
