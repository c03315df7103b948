//! A project's check script, and what is sent to an agent about a check or a pull request.

use serde::{Deserialize, Serialize};

use crate::ids::PaneId;

/// The most failures in a row that a project can have sent to an agent unasked.
pub const MOST_FIXES: u8 = 10;

/// Of several, the greatest stands for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CheckOutcome"))]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It was skipped, cancelled or could not start.
    #[default]
    NotRun,
    Passed,
    Running,
    Failed,
}

impl Outcome {
    pub fn words(self) -> &'static str {
        match self {
            Self::NotRun => "not run",
            Self::Passed => "passed",
            Self::Running => "running",
            Self::Failed => "failed",
        }
    }
}

/// One run of a project's check script.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Check {
    pub outcome: Outcome,
    /// When it began.
    pub at: String,
    /// It is removed when the next check begins.
    pub pane: Option<PaneId>,
    /// The turn that it followed. Null if a person started it.
    pub turn: Option<u32>,
    /// Why it failed or did not run.
    pub detail: Option<String>,
}

/// `GET /tasks/ID/check`: the task's last check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CheckReport {
    pub check: Option<Check>,
    /// The end of what it printed, once it has ended.
    pub log: String,
    /// No file has changed since it began.
    pub is_current: bool,
}

/// `POST /tasks/ID/feedback` makes one prompt of it, and answers with the receipt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Feedback {
    pub pane: PaneId,
    pub about: Subject,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "FeedbackSubject"))]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The log of the check script, which has failed.
    Check,
    /// The logs of the pull request's failed checks.
    PullChecks,
    /// The pull request's comments with these keys.
    PullComments(Vec<String>),
}
