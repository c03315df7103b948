//! The JSON bodies of the routes under `/api/v1`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::geometry::{CellPixels, Size};
use crate::pane::{Event, Limits, PaneId};
use crate::replay::Recording;
use crate::sandbox::SandboxMode;
use crate::script::Script;
use crate::usage::Budget;

/// Carries the page's half of its sign-in. The cookie is the other half.
pub const KEY_HEADER: &str = "x-overpane-key";

/// A sign-in link ends in `#login=SECRET`.
pub const LOGIN_FRAGMENT: &str = "#login=";

/// The body of every response that is not a success.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Failure {
    #[cfg_attr(feature = "schema", schemars(extend("x-hub" = "sentence")))]
    pub error: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Empty {}

/// `GET /healthz`, outside `/api/v1` and with no sign-in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Health {
    pub version: String,
    /// Differs whenever the page's files do. The page has its own in `<meta name="build">`.
    pub build: String,
}

/// `POST /session` answers with a [`Session`] and sets the cookie.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SignIn {
    pub secret: String,
    /// If the browser is signed in as someone else, the answer has status 409 and the link is not used.
    #[serde(default)]
    pub keep_person: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Session {
    pub key: String,
}

/// `POST /links` answers with a [`Link`] for another device of the caller.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct NewLink {
    pub pane: Option<String>,
    /// Use the address that was opened for other devices, if there is one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub elsewhere: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Link {
    pub url: String,
    /// Who it signs in.
    pub name: String,
    pub expires_at: String,
    /// The same as a QR code, in SVG.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub qr: Option<String>,
}

/// `GET /server`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ServerInfo {
    pub version: String,
    pub pid: u32,
    pub url: String,
    /// Open WebSockets, and how many of them have a person there.
    pub viewers: usize,
    pub present: usize,
    pub problems: Vec<String>,
}

/// `POST /server/stop`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Stop {
    pub kill: bool,
}

/// `POST /panes` answers with the new pane.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Launch {
    /// Chosen by the client. A second launch with the same id gives the first one's pane.
    pub request_id: Option<String>,
    pub argv: Vec<String>,
    pub name: Option<String>,
    /// The configured folder if left out. A leading `~` is expanded.
    pub cwd: Option<String>,
    /// A branch of the repository that holds `cwd`. The pane starts in its worktree, which is made if need be.
    pub worktree: Option<String>,
    pub size: Option<Size>,
    /// Dark, if left out.
    pub look: Option<Look>,
    pub agent: Option<String>,
    /// The id of a past conversation to go on with. It gives the agent, the folder, the sandbox and the approval mode,
    /// where those are left out.
    #[serde(rename = "continue", skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// Kept in the queue until the agent is ready.
    pub prompt: Option<String>,
    /// If left out, its parent's, or else its project's default.
    pub sandbox: Option<SandboxMode>,
    /// More hosts for its sandbox to reach: `NAME`, `NAME:PORT` or `*.NAME`.
    pub allow_hosts: Vec<String>,
    /// Set over the base environment, and stored for a resume.
    pub env: BTreeMap<String, String>,
    /// Never stored. The login shell's environment if left out.
    pub base_env: Option<BTreeMap<String, String>>,
    /// Who asks. Only the server can say.
    #[serde(skip)]
    pub by: Option<String>,
    pub limits: Limits,
    /// It is no higher than its parent's.
    pub budget: Budget,
    /// It goes on by itself after a usage limit. If left out, as its parent or else its project says.
    pub keep_going: Option<bool>,
    /// Which of its project's scripts it runs. Only the server can say.
    #[serde(skip)]
    pub script: Option<Script>,
    /// Its task's set-up script is about to start. Only the server can say.
    #[serde(skip)]
    pub awaits_setup: bool,
    /// As its project says, if left out.
    pub record: Option<Recording>,
    /// The pane of the agent that asks. Only the server can say.
    #[serde(skip)]
    pub parent: Option<PaneId>,
}

/// What a pane answers when its program asks about colours and pixels, until a page drives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Look {
    pub is_dark: bool,
    pub cell: CellPixels,
}

/// `POST /panes/ID/resume` and `restart` answer with the pane.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Resume {
    /// Its agent begins a new conversation.
    pub fresh: bool,
}

/// `PUT /panes/ID/keep-going` answers with the pane.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct KeepGoing {
    pub on: bool,
}

/// `PATCH /panes/ID` answers with the pane.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Rename {
    pub name: String,
}

/// `POST /panes/ID/input`, and the answer to `GET /panes/ID/text`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Text {
    pub text: String,
}

/// `POST /layout`, for a page that must not overwrite what another has just saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct LayoutSwap {
    pub from: String,
    pub to: String,
}

/// `POST /panes/ID/keys`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Keys {
    pub keys: Vec<String>,
}

/// The answer to `POST /panes/ID/uploads?name=FILE`, whose body is the file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Upload {
    pub path: String,
}

/// `GET /launcher`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Launcher {
    /// The installed agents, then the profiles, then the user's shell, then the other shells.
    pub programs: Vec<Program>,
    /// Where a pane starts unless told otherwise.
    pub folder: String,
    /// Newest first.
    pub recent_folders: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Program {
    pub label: String,
    pub argv: Vec<String>,
    /// The agent's kind; null for a shell.
    pub agent: Option<String>,
}

/// `GET /folders?path=DIR`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Folder {
    /// Absolute, with `~` expanded.
    pub path: String,
    pub parent: Option<String>,
    /// The names of the folders in it, sorted, hidden ones included.
    pub folders: Vec<String>,
}

/// `GET /events?after=CURSOR&limit=N`; and `GET /audit?before=CURSOR`, which goes from new to old.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Events {
    pub events: Vec<Event>,
    /// Ask again after the last cursor for the rest.
    pub more: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    #[default]
    System,
    Dark,
    Light,
}

/// How terminals look. The configuration gives the defaults, and each browser may keep its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Appearance {
    /// An installed font's family name; the bundled font if empty.
    pub font: String,
    /// In CSS pixels.
    pub font_size: u8,
    pub theme: Theme,
    /// On a Mac, Option acts as Alt instead of typing characters.
    pub option_is_alt: bool,
}

impl Appearance {
    pub const FONT_SIZES: std::ops::RangeInclusive<u8> = 6..=72;
}

impl Default for Appearance {
    fn default() -> Self {
        Self { font: String::new(), font_size: 13, theme: Theme::System, option_is_alt: false }
    }
}
