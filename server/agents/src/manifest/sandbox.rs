//! What a manifest says that its agent needs in a sandbox.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use overpane_base::host_pattern::Pattern;
use serde::Deserialize;

/// One `[[state]]` of a manifest. Names are those of a folder's entries, where a `*` stands for anything.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StatePath {
    /// The first that has no unset variable. Each starts with `~` or `$VARIABLE`.
    pub path: Vec<String>,
    #[serde(default)]
    pub kind: StateKind,
    /// Writable. One that ends in `/` is made if it is missing.
    #[serde(default)]
    pub shared: Vec<String>,
    /// Writable, and hidden from every sandbox but this agent's.
    #[serde(default)]
    pub sign_in: Vec<String>,
    #[serde(default)]
    pub copied: Vec<String>,
    /// The sandbox starts without them.
    #[serde(default)]
    pub private: Vec<String>,
    /// Files that no sandbox may read.
    #[serde(default)]
    pub hidden: Vec<String>,
}

impl StatePath {
    pub fn find(&self, variables: &BTreeMap<String, String>) -> Option<PathBuf> {
        self.path.iter().find_map(|path| expand(path, variables))
    }
}

/// `None` if its variable is not set, or it would not be absolute.
pub fn expand(path: &str, variables: &BTreeMap<String, String>) -> Option<PathBuf> {
    let (first, rest) = path.split_once('/').unwrap_or((path, ""));
    let start = match variable(first) {
        Some(name) => Path::new(variables.get(name)?).join(rest),
        None => path.into(),
    };
    start.is_absolute().then(|| start.components().collect())
}

/// The one that a path starts with.
pub fn variable(path: &str) -> Option<&str> {
    let first = path.split('/').next()?;
    if first == "~" { Some("HOME") } else { first.strip_prefix('$') }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateKind {
    /// A private folder that shows the real one's entries read-only. So no new file counts outside.
    #[default]
    Settings,
    /// A writable folder.
    Data,
    /// A JSON file that mixes settings, state and secrets. The sandbox gets a copy.
    Json,
}

/// A manifest's `[network]`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// Its model's API, and where it signs in.
    pub hosts: Vec<Pattern>,
    /// What it calls by itself and can do without. These are refused with no question.
    pub quiet: Vec<Pattern>,
    /// The same for as long as it starts. Later it is the work that wants them.
    pub quiet_at_start: Vec<Pattern>,
    /// Variables, and keys of settings, that hold the URL of another API. A `*` stands for anything.
    pub keys: Vec<String>,
    /// JSON, TOML or `.env`. Each starts with `~` or `$VARIABLE`.
    pub files: Vec<String>,
}
