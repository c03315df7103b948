//! What routes take after their `?`.

use serde::{Deserialize, Serialize};

use crate::review::Scope;
use crate::usage::Grouping;

pub const MAX_TIMELINE_SECONDS: u32 = 366 * 24 * 3600;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct WaitQuery {
    /// States, with commas between them.
    pub until: String,
    /// A cursor. Without one, the present state counts.
    pub after: Option<String>,
    /// In seconds.
    pub timeout: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TurnSearchQuery {
    #[serde(default)]
    pub search: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct EventRangeQuery {
    /// A cursor. Without one, from the oldest event that is kept.
    pub after: Option<String>,
    /// Up to 500.
    pub limit: Option<u32>,
    /// For a line of JSON per event, with no end.
    #[serde(default)]
    pub follow: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AuditPageQuery {
    pub before: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FileQuery {
    pub path: String,
    /// The version that the caller has. If the file still has it, the answer is null.
    pub known: Option<String>,
    /// In which the path was shown.
    pub pane: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PathQuery {
    pub path: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DestinationQuery {
    pub path: String,
    #[serde(default)]
    pub replace: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct AfterQuery {
    pub after: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct FolderQuery {
    pub path: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RemovalQuery {
    #[serde(default)]
    pub force: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReadingQuery {
    #[serde(default)]
    pub history: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RecordingQuery {
    /// The newest recording, unless this names one.
    pub id: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ChangesQuery {
    #[serde(default)]
    pub scope: Scope,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DiffQuery {
    #[serde(default)]
    pub scope: Scope,
    pub path: String,
    pub from: Option<String>,
    /// Lines that differ only in whitespace count as the same.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hide_space: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PullQuery {
    /// Ask GitHub, even if it was asked in the last 20 s.
    #[serde(default)]
    pub fresh: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PatchQuery {
    #[serde(default)]
    pub scope: Scope,
    /// Only how much each file changed.
    #[serde(default)]
    pub stat: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CommentQuery {
    pub id: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TimelineQuery {
    /// How far back it reaches. A day, unless given.
    #[cfg_attr(feature = "schema", schemars(with = "Option<u32>", range(min = 1, max = MAX_TIMELINE_SECONDS)))]
    pub seconds: Option<i64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct UploadQuery {
    #[serde(default)]
    pub name: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct SearchQuery {
    pub query: String,
    pub regex: bool,
    pub case: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct FramesQuery {
    /// The newest recording, unless this names one.
    pub id: Option<u64>,
    pub from: u64,
    pub step: u64,
    pub count: usize,
}

impl Default for FramesQuery {
    fn default() -> Self {
        Self { id: None, from: 0, step: 33, count: 150 }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ConversationQuery {
    /// Only entries with a lower id.
    pub before: Option<u64>,
    /// The entries before and after the one with this id. Only for a pane.
    pub around: Option<u64>,
    /// Only entries that have changed since this revision.
    pub after: Option<u64>,
    /// Up to 500, and 50 unless given.
    pub limit: Option<u32>,
    /// The entries of this subagent.
    pub subagent: Option<String>,
    /// With the input, the output and the diff of each tool, if the caller is an operator and no agent.
    pub details: bool,
    pub pictures: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct PastQuery {
    /// Only those that were held in this folder.
    pub cwd: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct WordsQuery {
    /// An entry must hold a word that begins with each of these.
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct UsageQuery {
    pub by: Grouping,
    /// How far back it reaches. All time, unless given.
    pub seconds: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PortQuery {
    pub port: u16,
}
