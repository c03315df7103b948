//! What a pane, a task and a project are known by.
//!
//! `x-hub` in a schema tells a hub what to put into its own terms in a host's JSON: a `pane`'s id or a text that begins
//! with one, a `number` that is an id, the `host`'s name, or a `sentence` that names panes.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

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

/// Written `p7`, or `h2p7` for that pane of host number 2. Never used twice in one state folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(extend("x-hub" = "pane")))]
#[serde(into = "String", try_from = "String")]
pub struct PaneId(pub u32);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a pane's id looks like p7")]
pub struct NotAPaneId;

impl PaneId {
    /// Its host's number, which is 0 for the server's own.
    pub fn host(self) -> u32 {
        host_of(self.0)
    }

    pub fn on(self, host: u32) -> Self {
        Self(on_host(self.0, host))
    }
}

impl fmt::Display for PaneId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host() {
            0 => write!(f, "p{}", self.0),
            host => write!(f, "h{host}p{}", self.on(0).0),
        }
    }
}

impl FromStr for PaneId {
    type Err = NotAPaneId;

    fn from_str(text: &str) -> Result<Self, NotAPaneId> {
        let number = |digits: &str, last: u32| {
            let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
            digits.parse().ok().filter(|number| is_plain && *number <= last).ok_or(NotAPaneId)
        };
        let (host, own) = text.split_once('p').ok_or(NotAPaneId)?;
        let host =
            if host.is_empty() { 0 } else { number(host.strip_prefix('h').ok_or(NotAPaneId)?, LAST_HOST)? };
        Ok(Self(number(own, LAST_OWN_ID)?).on(host))
    }
}

impl From<PaneId> for String {
    fn from(id: PaneId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for PaneId {
    type Error = NotAPaneId;

    fn try_from(text: String) -> Result<Self, NotAPaneId> {
        text.parse()
    }
}

macro_rules! numbered_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(extend("x-hub" = "number")))]
        pub struct $name(pub u32);

        impl $name {
            /// Its host's number, which is 0 for the server's own.
            pub fn host(self) -> u32 {
                host_of(self.0)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = ParseIntError;

            fn from_str(text: &str) -> Result<Self, ParseIntError> {
                text.parse().map(Self)
            }
        }
    };
}

numbered_id! {
    /// On a hub, its high bits hold its host's number.
    TaskId
}

numbered_id! {
    /// On a hub, its high bits hold its host's number.
    ProjectId
}
