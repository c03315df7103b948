//! What a host's panes cost, as the API shows it. Scripts rely on these names.

use serde::{Deserialize, Serialize};

use crate::pane::PaneId;

/// How many samples a graph holds.
pub const HISTORY: usize = 60;

/// `GET /activity`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Resources {
    /// When the last sample was taken, in Unix milliseconds.
    pub at: u64,
    pub cores: u32,
    /// In bytes.
    pub total_memory: u64,
    pub machine: Usage,
    /// The server, its helpers and the keepers.
    pub overpane: Usage,
    /// Those that have a process.
    pub panes: Vec<PaneActivity>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Usage {
    /// In percent of one core, since the sample before.
    pub cpu: f32,
    /// Since its start, as far as it was seen. Not for the machine.
    pub cpu_seconds: f64,
    /// Resident bytes.
    pub memory: u64,
    pub process_count: u32,
    pub ports: Vec<Port>,
    /// CPU and memory, oldest first, for as long as somebody has been looking.
    pub history: Vec<(f32, u64)>,
}

/// A TCP port that is listened on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Port {
    pub port: u16,
    pub address: std::net::IpAddr,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PaneActivity {
    pub pane: PaneId,
    #[serde(flatten)]
    pub usage: Usage,
    /// The busiest, and then the largest.
    pub processes: Vec<Process>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Process {
    pub pid: u32,
    /// Tells it from a later process with the same pid.
    pub started: u64,
    pub name: String,
    /// Only for operators, since arguments can hold secrets.
    pub command: Option<String>,
    pub cpu: f32,
    pub memory: u64,
}

/// `POST /panes/ID/processes/end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct EndProcess {
    pub pid: u32,
    pub started: u64,
    /// SIGKILL in place of SIGTERM.
    #[serde(default)]
    pub force: bool,
}
