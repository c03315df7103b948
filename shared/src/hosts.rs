//! The other machines that a hub reaches, as the API shows them.

use serde::{Deserialize, Serialize};

use crate::pane::Pane;

/// The `host` of whatever is on the server itself.
pub const LOCAL: &str = "local";

/// The id of a pane, task or project holds its host's number above this many bits. The server's own is 0.
const OWN_BITS: u32 = 22;
pub const LAST_OWN_ID: u32 = (1 << OWN_BITS) - 1;
pub const LAST_HOST: u32 = u32::MAX >> OWN_BITS;

/// The number of the host that an id belongs to.
pub fn host_of(id: u32) -> u32 {
    id >> OWN_BITS
}

/// The id with this host's number in place of the one that it had.
pub fn on_host(id: u32, host: u32) -> u32 {
    (host << OWN_BITS) | (id & LAST_OWN_ID)
}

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
}

/// A pane with what the API keeps back, so that the hub can show it to each of its people.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Mirrored {
    pub pane: Pane,
    pub seen: Vec<(String, u64)>,
}
