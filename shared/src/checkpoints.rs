//! A task's checkpoints and turns, and the ways back to them, as the API shows them.

use serde::{Deserialize, Serialize};

use crate::checks::Check;
use crate::ids::PaneId;
use crate::review::counted;

/// How long a checkpoint is kept.
pub const DAYS_KEPT: u64 = 30;

/// A task's files at one moment. `GET /tasks/ID/checkpoints` gives them oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Checkpoint {
    pub id: u32,
    pub at: String,
    pub cause: Cause,
    /// The person, or the agent's pane.
    pub by: String,
    /// The turn that began, ended or was undone.
    pub turn: Option<u32>,
    /// The first 100 files and folders that were about to be removed or overwritten. For a note, its first line.
    pub paths: Vec<String>,
    /// How many more there are.
    pub more_paths: u32,
    /// The first 100 that it does not hold, each with the reason.
    pub left_out: Vec<String>,
}

impl Checkpoint {
    /// Such as `Discarded a.rs` or `Start of turn 3`.
    pub fn summary(&self) -> String {
        let turn = self.turn.unwrap_or_default();
        let files = match &self.paths[..] {
            [only] => only.clone(),
            all => counted(all.len() + self.more_paths as usize, "file"),
        };
        match self.cause {
            Cause::TurnStart => format!("Start of turn {turn}"),
            Cause::TurnEnd => format!("End of turn {turn}"),
            Cause::Manual => "Made on request".to_owned(),
            Cause::Discard => format!("Discarded {files}"),
            Cause::Staged => format!("Dropped the staged text of {files}"),
            Cause::Delete => format!("Deleted {files}"),
            Cause::Replace => format!("Replaced {files}"),
            Cause::Save => format!("Saved over {files}"),
            Cause::Undo => format!("Undid turn {turn} in {files}"),
            Cause::Restore => format!("Restored over {files}"),
            Cause::Update => format!("Updated {files} from the base"),
            Cause::Abort => format!("Aborted, with changes to {files}"),
            Cause::Archive => "Archived".to_owned(),
            Cause::Note => format!("Discarded the note “{files}”"),
        }
    }
}

/// Why a checkpoint was made. Apart from a turn's, it was made just before the action.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    #[default]
    TurnStart,
    TurnEnd,
    /// A person asked for it.
    Manual,
    Discard,
    /// It holds files as they were staged, where the disk had another text.
    Staged,
    Delete,
    Replace,
    Save,
    Undo,
    Restore,
    Update,
    Abort,
    Archive,
    /// It holds a discarded note, and no files.
    Note,
}

impl Cause {
    /// Whether the checkpoint holds something that overpane removed or overwrote.
    pub fn is_removal(self) -> bool {
        !matches!(self, Self::TurnStart | Self::TurnEnd | Self::Manual)
    }
}

/// `GET /tasks/ID/turns`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "TaskTurns"))]
pub struct Turns {
    /// Oldest first.
    pub turns: Vec<Turn>,
    /// Why the last turn got no checkpoint.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ChangedLines {
    pub added: u32,
    pub removed: u32,
}

impl std::iter::Sum for ChangedLines {
    fn sum<All: Iterator<Item = Self>>(all: All) -> Self {
        all.fold(Self::default(), |sum, each| Self {
            added: sum.added.saturating_add(each.added),
            removed: sum.removed.saturating_add(each.removed),
        })
    }
}

/// What an agent did in a task between a prompt and its answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "TaskTurn"))]
pub struct Turn {
    /// From 1, across all the task's agents.
    pub number: u32,
    pub pane: PaneId,
    /// The pane's name.
    pub agent: String,
    /// Its start. Null if the agent did not report it, and overpane did not send it.
    pub prompt: Option<String>,
    pub began_at: String,
    /// Null while it runs.
    pub ended_at: Option<String>,
    /// How many it changed, once it has ended.
    pub files: u32,
    #[serde(default)]
    pub lines: ChangedLines,
    /// The other agents and people that changed the folder meanwhile. Its diff holds their work too.
    pub shared_with: Vec<String>,
    /// The first 100 files that its diff does not cover, each with the reason.
    pub left_out: Vec<String>,
    /// The checkpoint from just before it was undone. Restoring what that removed does the turn again.
    pub undone_by: Option<u32>,
    /// Of its project's check script, if it changed files.
    #[serde(default)]
    pub check: Option<Check>,
}

impl Turn {
    /// What a person should know before trusting its diff.
    pub fn caveats(&self) -> Vec<String> {
        let shared = (!self.shared_with.is_empty()).then(|| {
            let others = self.shared_with.join(", ");
            format!("{others} worked in this folder at the same time, so the diff holds the work of both.")
        });
        let left_out =
            (!self.left_out.is_empty()).then(|| format!("Left out: {}.", self.left_out.join(", ")));
        shared.into_iter().chain(left_out).collect()
    }
}

/// `POST /tasks/ID/undo` answers with [`Undone`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Undo {
    /// If left out, the last that changed files and has not been undone.
    pub turn: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Undone {
    /// `checkpoint` holds the files as they were just before.
    Undone { turn: u32, files: Vec<String>, checkpoint: u32, caveats: Vec<String> },
    /// Later changes to these files clash with it, and nothing was changed.
    Conflict { turn: u32, files: Vec<String> },
}

/// `POST /tasks/ID/restore` answers with [`Restored`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Restore {
    pub checkpoint: u32,
    /// Only the checkpoint's `paths`, in place of all files.
    #[serde(default)]
    pub only_removed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Restored {
    /// Those that were written or removed.
    pub files: Vec<String>,
    /// It holds the files as they were just before. Null if none had to change, or a note came back.
    pub checkpoint: Option<u32>,
    /// What the checkpoint does not hold, and so stays as it is.
    pub left_out: Vec<String>,
}

/// The answer of an action that may remove or overwrite something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Kept {
    /// To undo the action, restore this with `only_removed`. Null if nothing was removed.
    pub checkpoint: Option<u32>,
}
