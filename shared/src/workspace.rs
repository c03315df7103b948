//! Projects and their tasks, as the API shows them. Scripts rely on these names.

use serde::{Deserialize, Serialize};

/// A repository, or a plain folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Project {
    pub id: u32,
    pub name: String,
    pub host: String,
    pub path: String,
    pub settings: Settings,
    /// The project's own checkout first. Archived tasks are left out.
    pub tasks: Vec<Task>,
}

/// `PUT /projects/ID/settings`. A person who saves a script's text here has approved it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Ignored files that each new worktree gets a copy of.
    pub copy: Vec<String>,
    /// Runs in a pane of each new task.
    pub setup: String,
    /// Runs in a pane of a task, on request.
    pub run: String,
}

/// A folder in which work is done: a worktree, or a project's own checkout.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    pub id: u32,
    pub project: u32,
    pub name: String,
    pub host: String,
    /// Absolute, with links resolved.
    pub path: String,
    /// False for the project's own checkout.
    pub worktree: bool,
    /// The branch that it is compared with and merged into.
    pub base: Option<String>,
    pub port: Option<u16>,
    /// Tasks that were given the same prompt have the same.
    pub race: Option<u32>,
    pub created_at: String,
    pub archived_at: Option<String>,
    /// Null in a plain folder, and until it is first measured.
    pub git: Option<Standing>,
    /// Why it cannot be measured.
    pub problem: Option<String>,
    /// Differs after its files, index or branch may have changed.
    pub revision: u64,
}

impl Task {
    /// Where its routes begin, under `/api/v1`.
    pub fn route(&self) -> String {
        format!("/tasks/{}", self.id)
    }
}

/// How a task stands against its base, uncommitted work included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// Null on a detached HEAD.
    pub branch: Option<String>,
    pub files: u32,
    pub added: u32,
    pub removed: u32,
    pub ahead: u32,
    pub behind: u32,
}
