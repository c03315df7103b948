//! People, what each may do, and the bodies of the routes about them.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::pane::PaneId;

/// The person whose account the server runs in.
pub const OWNER: &str = "owner";

/// Said to whoever lets another person type.
pub const SHELL_WARNING: &str = "Whoever can type in a pane has a shell in the account that overpane runs in, \
                                 with all its files, keys and sign-ins.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// An unattended screen.
    #[default]
    Kiosk,
    Viewer,
    Operator,
    Owner,
}

impl Role {
    pub const ALL: [Self; 4] = [Self::Viewer, Self::Operator, Self::Owner, Self::Kiosk];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Kiosk => "kiosk",
            Self::Viewer => "viewer",
            Self::Operator => "operator",
            Self::Owner => "owner",
        }
    }
}

impl FromStr for Role {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unknown =
            || format!("{text:?} is not a role. They are {}", Self::ALL.map(Self::as_str).join(", "));
        Self::ALL.into_iter().find(|role| role.as_str() == text).ok_or_else(unknown)
    }
}

/// What a route or a socket message needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {
    Anyone,
    /// Names and states. Every grant has it.
    ReadStatus,
    /// Screens, and what agents do and ask.
    ReadScreens,
    /// History, search, turns and evidence.
    ReadHistory,
    /// One's own devices.
    Personal,
    Operate,
    Own,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Grant {
    pub role: Role,
    /// With no panes and no projects, every pane is in reach.
    #[serde(default)]
    pub panes: Vec<PaneId>,
    /// Folders, with links resolved. A pane that was started in or below one is in reach.
    #[serde(default)]
    pub projects: Vec<String>,
    #[serde(default)]
    pub status_only: bool,
}

impl Grant {
    pub fn of(role: Role) -> Self {
        Self { role, ..Self::default() }
    }

    pub fn allows(&self, right: Right) -> bool {
        match right {
            Right::Anyone | Right::ReadStatus => true,
            Right::ReadScreens => !self.status_only,
            Right::ReadHistory => !self.status_only && self.role >= Role::Viewer,
            Right::Personal => self.role >= Role::Viewer,
            Right::Operate => self.role >= Role::Operator,
            Right::Own => self.role == Role::Owner,
        }
    }

    pub fn is_limited(&self) -> bool {
        !self.panes.is_empty() || !self.projects.is_empty()
    }

    /// Such as `status-only viewer of p3, /src/shop`.
    pub fn describe(&self) -> String {
        let places: Vec<String> =
            self.panes.iter().map(PaneId::to_string).chain(self.projects.clone()).collect();
        let places = if places.is_empty() { String::new() } else { format!(" of {}", places.join(", ")) };
        format!("{}{}{places}", if self.status_only { "status-only " } else { "" }, self.role.as_str())
    }
}

/// `GET /me`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Person {
    pub name: String,
    #[serde(flatten)]
    pub grant: Grant,
}

impl Person {
    pub fn owner() -> Self {
        Self { name: OWNER.to_owned(), grant: Grant::of(Role::Owner) }
    }

    pub fn may(&self, right: Right) -> bool {
        self.grant.allows(right)
    }
}

/// `GET /people` gives all of them to an owner, and to others their own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Member {
    #[serde(flatten)]
    pub person: Person,
    pub devices: Vec<Device>,
    /// When the last of their unused links runs out.
    pub invited_until: Option<String>,
}

/// One way in. `DELETE /devices/ID` ends it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Device {
    pub id: String,
    /// Such as `Safari on iPad` or `API token`.
    pub label: String,
    pub created_at: String,
    /// When it last connected, to within ten minutes.
    pub used_at: Option<String>,
    /// The request came from it.
    pub current: bool,
}

/// `POST /invites` answers with a link, and `POST /tokens` with a [`Token`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Invite {
    /// A kiosk may do without, and is then called `wall`, or `wall-2` if that has another grant.
    #[serde(default)]
    pub name: Option<String>,
    pub role: Role,
    /// Ids or names.
    #[serde(default)]
    pub panes: Vec<String>,
    #[serde(default)]
    pub projects: Vec<String>,
    #[serde(default)]
    pub status_only: bool,
    /// In seconds. A link lasts a week unless told otherwise, and a token until it is revoked.
    #[serde(default)]
    pub expires_in: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Token {
    pub token: String,
}

/// The answer to `POST /pairings`, for a device that is not signed in. Once its code is approved, its secret
/// works as that of a link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Pairing {
    pub code: String,
    pub secret: String,
}

/// `POST /pairings/status`, given the secret, answers with this. Status 404 means that the code ran out.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PairingStatus {
    pub approved: bool,
}

/// `POST /pairings/approve` answers with [`Approved`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Approval {
    pub code: String,
    /// Who the device becomes, if not the caller. Only an owner may say.
    #[serde(default)]
    pub name: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Approved {
    pub device: String,
    pub person: Person,
}
