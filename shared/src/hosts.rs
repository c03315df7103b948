//! The other machines that a hub reaches, as the API shows them.

use serde::{Deserialize, Serialize};

pub use crate::ids::{LAST_HOST, LAST_OWN_ID, host_of, on_host};
use crate::pane::Pane;

/// The `host` of whatever is on the server itself.
pub const LOCAL: &str = "local";

/// Ends the reason why a host cannot be reached, if the hub's own program would run there.
pub const INSTALL_OFFER: &str = "This overpane can be copied to its ~/.local/bin";

/// `GET /hosts` gives a list of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Host {
    /// Its panes' ids begin with `h` and this. Never used twice in one state folder.
    pub number: u32,
    pub name: String,
    pub reachable: bool,
    /// Since when it has been reachable, or not.
    pub since: String,
    /// Why it is not, and what to do. Null while the first attempt runs.
    pub problem: Option<String>,
    /// Only for an owner.
    pub way: Option<Way>,
    /// Its home folder, to shorten paths with.
    pub home: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Way {
    /// A target as `ssh` takes it.
    Ssh(String),
    /// A shell command that ends up running `overpane stdio`.
    Command(String),
}

impl Way {
    pub fn describe(&self) -> String {
        match self {
            Self::Ssh(target) => format!("ssh {target}"),
            Self::Command(command) => command.clone(),
        }
    }
}

/// `POST /hosts` answers with the [`Host`], once it has been reached.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct NewHost {
    pub name: String,
    pub way: Way,
    /// If it has no overpane that fits, copy this one to its `~/.local/bin`. Only over ssh.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub install: bool,
}

/// A pane with what the API keeps back, so that the hub can show it to each of its people.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Mirrored {
    pub pane: Pane,
    pub seen: Vec<(String, u64)>,
}
