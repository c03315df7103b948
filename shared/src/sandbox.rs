//! What a launch may ask of a sandbox, and what a pane's sandbox confines.

use serde::{Deserialize, Serialize};

use crate::decision::Choice;

/// Loosest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SandboxMode {
    #[default]
    Off,
    /// On, with the machine's own network.
    Open,
    /// On, and only allowed hosts can be reached.
    On,
    /// On, with no network.
    Offline,
}

/// It is as of the pane's last run. Whatever path is not listed is read-only.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Sandbox {
    /// The task's folder.
    pub folder: String,
    pub network: bool,
    /// Only allowed hosts can be reached.
    pub filtered: bool,
    pub writable: Vec<String>,
    /// Read-only, although they are in something writable.
    pub protected: Vec<String>,
    pub hidden: Vec<String>,
    /// What people have said of hosts, as far as it counts for this pane.
    pub answers: Vec<HostRule>,
    #[serde(flatten)]
    pub doings: Doings,
}

impl Sandbox {
    pub fn mode(&self) -> SandboxMode {
        match (self.network, self.filtered) {
            (false, _) => SandboxMode::Offline,
            (true, true) => SandboxMode::On,
            (true, false) => SandboxMode::Open,
        }
    }
}

/// What has become known while a sandbox ran. A host is written `NAME`, `NAME:PORT` or `*.NAME`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Doings {
    /// The hosts that need no answer: its model's, the registries, and those of the launch and the configuration.
    pub allowed: Vec<String>,
    /// Each has the first 200.
    pub reached: Vec<String>,
    pub refused: Vec<String>,
    /// What listens inside.
    pub ports: Vec<Forward>,
    pub max_processes: u32,
    /// In bytes. Null where the system lets no user limit it.
    pub max_memory: Option<u64>,
    /// The refs in the project's repository that keep the branches, tags and stashes that were made inside.
    pub kept: Vec<String>,
    /// Why the branch outside does not follow the one inside.
    pub git_problem: Option<String>,
}

/// A port inside a sandbox, and the one on the machine's loopback that leads to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Forward {
    pub inside: u16,
    pub outside: u16,
}

/// `POST /panes/ID/network` answers with the pane. The choice holds as it would on a card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct HostRule {
    pub host: String,
    /// Null forgets what was said.
    pub choice: Option<Choice>,
}

impl HostRule {
    pub fn extent(&self) -> &'static str {
        match self.choice {
            Some(Choice::Allow) => "allowed for this task",
            Some(Choice::Project) => "allowed for the project",
            Some(Choice::Always) => "always allowed",
            Some(Choice::Deny) => "denied for this task",
            None => "to be asked about again",
        }
    }
}
