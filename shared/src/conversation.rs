//! What agents have said and done, as the API shows it. Times are RFC 3339 in UTC.

use serde::{Deserialize, Serialize};

use crate::api::Look;
use crate::geometry::Size;
use crate::pane::PaneId;
use crate::usage::Usage;

/// The most entries in one [`Page`].
pub const MAX_ENTRIES: u32 = 500;

/// Entries that hooks have given, where the record gives none, have ids from here on.
pub const FIRST_REPORTED_ID: u64 = 1 << 51;

/// `GET /panes/ID/conversation` and `GET /conversations/ID`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ConversationPage"))]
pub struct Page {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// Those that the entries belong to.
    pub turns: Vec<TurnSummary>,
    /// Pass it as `before` for earlier entries. Null at the start.
    pub earlier: Option<u64>,
    /// After a request with `around`, pass it as that for later entries. Null at the end.
    pub later: Option<u64>,
    /// Pass it as `after` for what changes next. If it is null, the entries' ids may not last, so ask anew.
    pub revision: Option<u64>,
    /// More has changed since `after` than one page holds, so these are the latest entries instead.
    pub is_new_start: bool,
    /// A long record is still being read, and these entries are only a part of it.
    pub is_reading: bool,
    /// How many parts of the records were unknown, damaged or too large.
    pub skipped: u64,
    /// Why a record cannot be read.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ConversationEntry"))]
pub struct Entry {
    pub id: u64,
    /// From 1. It is 0 before the first prompt, and where the start of a long record has not been read.
    pub turn: u32,
    pub at: String,
    pub role: Role,
    /// For a tool, its main argument.
    pub text: String,
    pub tool: Option<ToolCall>,
    /// How many pictures came with it.
    pub picture_count: u32,
    /// As `data:` URLs, if they were asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<String>,
    /// The agent has been taken back to before it. Only a request with `after` gives such entries.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_rewound: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ConversationRole"))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    User,
    Assistant,
    Tool,
    /// Something that happened to the conversation, such as a compaction.
    Note,
    /// An error that ended a request.
    Failure,
}

/// A call with its result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ToolCall {
    pub name: String,
    pub status: ToolStatus,
    pub ended_at: Option<String>,
    /// The lines of its diff.
    pub added: u32,
    pub removed: u32,
    /// The to-do list as it left it.
    pub plan: Vec<Step>,
    /// Pass it as `subagent` for the entries of the one that it started.
    pub subagent: Option<String>,
    /// These three only for an operator who asks for `details`.
    pub input: Option<String>,
    pub output: Option<String>,
    pub diff: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ToolStatus"))]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    /// The record has no result for it.
    #[default]
    Open,
    Done,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "PlanStep"))]
pub struct Step {
    pub text: String,
    pub status: StepStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "PlanStepStatus"))]
#[serde(rename_all = "snake_case")]
pub enum StepStatus {
    #[default]
    Pending,
    InProgress,
    Completed,
    Cancelled,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TurnSummary {
    pub turn: u32,
    pub began_at: String,
    /// When its last entry was recorded.
    pub ended_at: String,
    /// With that of its subagents.
    pub usage: Usage,
}

/// `GET /search?text=WORDS`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SearchResults {
    /// Newest first.
    pub hits: Vec<Hit>,
    /// Why these may not be all.
    pub gaps: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ConversationHit"))]
pub struct Hit {
    pub pane: PaneId,
    pub turn: u32,
    /// The entry's id. For a subagent's, that of the call that started it.
    pub entry: u64,
    pub at: String,
    pub role: Role,
    /// The words around the match.
    pub text: String,
}

/// `GET /conversations` gives them newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PastConversation {
    /// The agent's own name for it.
    pub id: String,
    /// Its agent's manifest.
    pub kind: String,
    pub label: String,
    pub folder: String,
    /// The start of its first prompt.
    pub title: String,
    pub updated_at: String,
    /// The pane whose agent is in it now.
    pub pane: Option<PaneId>,
}

/// `POST /panes/ID/hand-over` answers with the new pane.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct HandOver {
    /// An agent's kind, such as `codex`.
    pub to: String,
    /// These are as in a launch.
    pub request_id: Option<String>,
    pub size: Option<Size>,
    pub look: Option<Look>,
}

/// `POST /colours` answers with a list of spans for each line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Snippet {
    /// As a Markdown fence names it.
    pub language: String,
    pub text: String,
}

impl Snippet {
    /// In bytes. The rest stays plain.
    pub const MAX_TEXT: usize = 16 << 10;
}
