//! A task's pull request, as GitHub last told of it.

use serde::{Deserialize, Serialize};

use crate::checks::Outcome;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "PullState"))]
#[serde(rename_all = "snake_case")]
pub enum State {
    #[default]
    Open,
    Draft,
    /// In any way, by a squash or a rebase too.
    Merged,
    Closed,
}

impl State {
    pub fn words(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Draft => "draft",
            Self::Merged => "merged",
            Self::Closed => "closed",
        }
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Open | Self::Draft)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Pull {
    pub number: u32,
    pub url: String,
    pub title: String,
    pub state: State,
    /// Its last commit. Empty until it has been read.
    pub head: String,
    /// Of all its checks together. Null if it has none.
    pub checks: Option<Outcome>,
}

/// `GET /tasks/ID/pull-request`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PullStatus {
    /// Null if the task has none.
    pub pull: Option<Pull>,
    /// Failed ones first.
    pub checks: Vec<PullCheck>,
    /// The last 300, oldest first, with the replies of a thread together.
    pub comments: Vec<PullComment>,
    /// How many of the task's commits it lacks, while it is open.
    pub unpushed: u32,
    /// It is open, and tracked files have changes that are in no commit.
    pub has_uncommitted: bool,
    pub read_at: Option<String>,
    /// Why the rest is old or missing.
    pub problem: Option<String>,
    /// When GitHub's rate limit ends, if that is the problem.
    pub limited_until: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PullCheck {
    pub name: String,
    pub outcome: Outcome,
    pub url: Option<String>,
    pub summary: String,
    /// Its id at GitHub Actions, which keeps its log.
    pub job: Option<u64>,
    /// It was due and did not finish, so the others do not add up to a pass.
    pub is_cancelled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PullComment {
    /// It differs once the comment has been edited.
    pub key: String,
    pub author: String,
    /// Its author is no owner, member or collaborator of the repository.
    pub is_strangers: bool,
    pub at: String,
    /// Such as `src/a.rs:12`, for a comment on a line.
    pub place: Option<String>,
    /// That line, as it was then.
    pub line: Option<String>,
    /// `approved` or `requested changes` for a review, and `in reply` for an answer in a thread.
    pub verdict: Option<String>,
    pub text: String,
    /// GitHub's id of the first comment in its thread, for a comment on a line.
    pub thread: Option<String>,
    /// Somebody has resolved that thread.
    pub is_resolved: bool,
    /// An agent has been given it.
    pub is_sent: bool,
}

impl PullStatus {
    /// What a merge on GitHub would leave out.
    pub fn left_out(&self) -> Option<String> {
        let commits =
            (self.unpushed > 0).then(|| crate::review::counted(self.unpushed as usize, "unpushed commit"));
        let changes = self.has_uncommitted.then(|| "uncommitted changes".to_owned());
        let all: Vec<String> = commits.into_iter().chain(changes).collect();
        (!all.is_empty()).then(|| format!("It lacks the task's {}.", all.join(" and ")))
    }

    /// The keys of the comments that no agent has been given, apart from those of strangers and of resolved threads.
    pub fn new_comments(&self) -> Vec<String> {
        let is_new = |it: &&PullComment| {
            !it.is_sent && !it.is_strangers && !it.is_resolved && !it.text.trim().is_empty()
        };
        self.comments.iter().filter(is_new).map(|comment| comment.key.clone()).collect()
    }
}

impl PullComment {
    /// Such as `ada, src/a.rs:12`.
    pub fn heading(&self) -> String {
        let author = format!("{}{}", self.author, if self.is_strangers { " (an outsider)" } else { "" });
        [author]
            .into_iter()
            .chain(self.verdict.clone())
            .chain(self.place.clone())
            .chain(self.is_resolved.then(|| "resolved".to_owned()))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

/// `POST /tasks/ID/pull-request/merge` answers with the [`PullStatus`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct MergePull {
    /// Its last commit as the person saw it. If there is a later one, nothing is merged.
    pub head: String,
    #[serde(default)]
    pub squash: bool,
}
