//! What a launch may ask of a sandbox, and what a pane's sandbox confines.

use serde::{Deserialize, Serialize};

/// Loosest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum SandboxMode {
    #[default]
    Off,
    On,
    /// On, with no network.
    Offline,
}

/// Paths are as of the pane's last start. Whatever is not listed is read-only.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Sandbox {
    /// The task's folder.
    pub folder: String,
    pub network: bool,
    pub writable: Vec<String>,
    /// Read-only, although they are in something writable.
    pub protected: Vec<String>,
    pub hidden: Vec<String>,
}
