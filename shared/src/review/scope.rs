//! What a list of changes compares, and how that is written.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a list of changes compares. It is written `uncommitted`, `branch`, `turn-N`, `commit-ID` or `since-look`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(into = "String", try_from = "String")]
pub enum Scope {
    /// The files on disk with the last commit.
    Uncommitted,
    /// The files on disk with the commit at which the branch left its base.
    #[default]
    Branch,
    /// The files at the end of a turn with those at its start.
    Turn(u32),
    /// A commit with its first parent.
    Commit(CommitId),
    /// The files on disk with those that the person who asks last looked at.
    SinceLook,
}

impl Scope {
    /// Whether git compares with the files on disk, so that they can be staged and marked as viewed.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Uncommitted | Self::Branch)
    }
}

/// The first 4 to 32 digits of a commit's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CommitId {
    value: u128,
    digits: usize,
}

impl CommitId {
    pub fn of(id: &str) -> Option<Self> {
        let digits = id.len().min(32);
        let is_id = digits >= 4 && id.bytes().all(|digit| digit.is_ascii_hexdigit());
        Some(Self { value: u128::from_str_radix(id.get(..digits).filter(|_| is_id)?, 16).ok()?, digits })
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:01$x}", self.value, self.digits)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uncommitted => out.write_str("uncommitted"),
            Self::Branch => out.write_str("branch"),
            Self::Turn(number) => write!(out, "turn-{number}"),
            Self::Commit(id) => write!(out, "commit-{id}"),
            Self::SinceLook => out.write_str("since-look"),
        }
    }
}

impl From<Scope> for String {
    fn from(scope: Scope) -> Self {
        scope.to_string()
    }
}

impl TryFrom<String> for Scope {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let scope = match text.split_once('-').unwrap_or((&text, "")) {
            ("uncommitted", "") => Some(Self::Uncommitted),
            ("branch", "") => Some(Self::Branch),
            ("since", "look") => Some(Self::SinceLook),
            ("turn", number) => number.parse().ok().map(Self::Turn),
            ("commit", id) => CommitId::of(id).map(Self::Commit),
            _ => None,
        };
        let all = "branch, uncommitted, turn-N, commit-ID and since-look";
        scope.ok_or_else(|| format!("{text:?} is no scope. They are {all}"))
    }
}
