//! A task's changes, the comments on them, and what becomes of its branch, as the API shows them.

mod scope;

use serde::{Deserialize, Serialize};

pub use self::scope::{CommitId, Scope};
use crate::code::Span;
use crate::ids::PaneId;

/// What git is in the middle of in a checkout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// On a branch, with nothing under way. It may have uncommitted changes.
    #[default]
    Clean,
    /// On no branch, with nothing under way.
    Detached,
    Merging,
    Rebasing,
    Picking,
    Reverting,
    /// In `git am`.
    Applying,
    /// It can be aborted, but not continued.
    Bisecting,
}

impl Condition {
    /// What has to be continued or aborted, such as `merge`.
    pub fn underway(self) -> Option<&'static str> {
        match self {
            Self::Clean | Self::Detached => None,
            Self::Merging => Some("merge"),
            Self::Rebasing => Some("rebase"),
            Self::Picking => Some("cherry-pick"),
            Self::Reverting => Some("revert"),
            Self::Applying => Some("series of patches"),
            Self::Bisecting => Some("bisection"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Changes {
    /// The commit that the files are compared with, or the empty tree.
    pub against: String,
    /// In order of path.
    pub files: Vec<Change>,
    /// How many more there are than a list holds.
    pub left_out: u32,
    /// In any scope, how many files differ from the last commit, and how many of those are staged or conflicted.
    pub uncommitted: u32,
    pub staged: u32,
    pub conflicted: u32,
    pub condition: Condition,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change {
    pub path: String,
    /// Its path before a rename.
    pub from: Option<String>,
    pub kind: Kind,
    pub form: Form,
    pub added: u32,
    pub removed: u32,
    /// Null if all of the change is committed.
    pub staged: Option<Staged>,
    /// Differs once the file has been written again.
    pub version: String,
    /// By the person who asks.
    pub viewed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ChangeKind"))]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Added,
    #[default]
    Modified,
    Deleted,
    Renamed,
    Conflicted,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Form {
    #[default]
    Text,
    /// Its lines are not counted.
    Binary,
    /// Or another repository inside this one.
    Submodule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Staged {
    No,
    Partly,
    Wholly,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Diff {
    /// Null where the file does not exist.
    pub old: Option<Blob>,
    pub new: Option<Blob>,
    pub content: Content,
    /// Null unless all of the change is uncommitted, and its parts can be staged and discarded one by one.
    #[serde(default)]
    pub hunks: Option<Hunks>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hunks {
    /// Differs once the file or its last commit does.
    pub version: String,
    pub all: Vec<Hunk>,
}

/// Changed lines with at most six unchanged ones between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Hunk {
    /// The place of its first changed line among the diff's lines, from 0.
    pub first: usize,
    pub staged: Staged,
}

/// `POST /tasks/ID/hunks` answers with the checkpoint, if it removed something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HunkChange {
    pub path: String,
    /// As in the diff's `hunks`.
    pub version: String,
    pub first: usize,
    pub action: HunkAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum HunkAction {
    Stage,
    Unstage,
    Discard,
}

/// `POST /tasks/ID/look` says that the person is looking at the task's changes, and answers with [`Looked`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "LookAtChanges"))]
#[serde(default, deny_unknown_fields)]
pub struct Look {
    /// They are done with all that there is now, so `since-look` begins here. Otherwise it begins at their last
    /// look at other files than these.
    pub is_done: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Looked {
    /// Where `since-look` begins.
    pub since: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Blob {
    /// As git writes it, such as `100644`.
    pub mode: String,
    pub bytes: u64,
    /// Of text that is not plain UTF-8, such as `UTF-16`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// Every line of both sides, or none if they are the same.
    Lines(Vec<Line>),
    /// As `data:` addresses, of PNG, JPEG, GIF or WebP only.
    Images {
        old: Option<String>,
        new: Option<String>,
    },
    /// The commits that it is at.
    Submodule {
        old: Option<String>,
        new: Option<String>,
        dirty: bool,
    },
    Binary,
    TooLarge,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Line {
    /// Its number before, from 1. An added line has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<u32>,
    /// Its number now. A removed line has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<u32>,
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spans: Vec<Span>,
    /// The bytes in which it differs from the line that it replaces, or that replaces it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub words: Vec<(usize, usize)>,
    /// What the text does not show, such as that its line ending changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
}

impl Line {
    pub fn is_changed(&self) -> bool {
        self.old.is_none() || self.new.is_none()
    }

    pub fn number(&self, side: Side) -> Option<u32> {
        match side {
            Side::Old => self.old,
            Side::New => self.new,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Old,
    #[default]
    New,
}

/// A file as a person saw it in the list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Sighted {
    pub path: String,
    pub version: String,
}

impl From<&Change> for Sighted {
    fn from(change: &Change) -> Self {
        Self { path: change.path.clone(), version: change.version.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Viewed {
    pub file: Sighted,
    pub viewed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Stage {
    pub paths: Vec<String>,
    pub staged: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Discard {
    pub files: Vec<Sighted>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Comment {
    /// 0 for a new one.
    pub id: u32,
    pub path: String,
    pub side: Side,
    /// The first that it is about.
    pub line: u32,
    /// The lines that it is about, as they were. It is found again by them when they move.
    pub quote: Vec<String>,
    pub text: String,
    /// An agent has been given it. Only the server can say.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_sent: bool,
}

impl Comment {
    /// Such as `src/a.rs:12-14`.
    pub fn place(&self) -> String {
        match self.quote.len() as u32 {
            0 | 1 => format!("{}:{}", self.path, self.line),
            count => format!("{}:{}-{}", self.path, self.line, self.line.saturating_add(count - 1)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SendComments {
    pub pane: PaneId,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Commit {
    pub message: String,
    /// Stage every change first.
    pub all: bool,
    /// Go ahead although a file gains conflict markers.
    pub allow_markers: bool,
}

/// A commit, a merge or a continuation that `allow_markers` would let through is refused with these words first.
pub const MARKERS_LEFT: &str = "conflict markers are left in";

/// `POST /tasks/ID/merge` answers with [`Merge`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct MergeOptions {
    /// Make one ordinary commit on the base, in place of a merge commit.
    pub squash: bool,
    /// If left out, it is made from the names of the branches, or for a squash from the commits.
    pub message: Option<String>,
    pub allow_markers: bool,
}

/// `POST /tasks/ID/continue` answers with [`Progress`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Continue {
    pub allow_markers: bool,
}

/// How far an update from the base, or what was continued, has got.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Progress {
    Done,
    /// The task had all of its base already.
    UpToDate,
    /// It waits to be continued or aborted. `prompt` asks an agent to resolve the files and finish it.
    Conflict {
        files: Vec<String>,
        prompt: String,
    },
    /// It has stopped for another reason, such as an `edit` in a rebase.
    Stopped,
}

/// `PUT /tasks/ID/base` answers with the task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Base {
    pub base: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Committed {
    pub id: String,
    pub author: String,
    pub subject: String,
}

/// What a merge, a push or a pull request would take, and where.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Branch {
    /// Null on a detached HEAD.
    pub name: Option<String>,
    pub remote: Option<String>,
    /// Whether `gh` is installed.
    pub gh: bool,
    /// The newest 100 that the base lacks, newest first.
    pub commits: Vec<Committed>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Merge {
    Merged {
        commit: Committed,
    },
    /// Nothing was changed. `prompt` asks an agent to resolve it.
    Conflict {
        files: Vec<String>,
        prompt: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Pushed {
    pub remote: String,
    pub branch: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct PullRequest {
    pub title: String,
    pub body: String,
    pub draft: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Opened {
    pub url: String,
}

/// Such as `1 file` or `3 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
