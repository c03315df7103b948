//! The apps that panes serve, as the API shows them.

use serde::{Deserialize, Serialize};

use crate::pane::PaneId;

/// What a preview's first page posts to the page around it, once the device has reached it.
pub const REACHED: &str = "overpane-preview-reached";

/// `GET /ports` gives a list of them: a TCP port that one of a pane's processes listens on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PanePort {
    pub pane: PaneId,
    /// As the program knows it, also in a sandbox.
    pub port: u16,
    /// Whether the pane's viewers may open it.
    pub is_shared: bool,
}

/// `POST /panes/ID/preview` answers with a [`PreviewLink`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct NewPreview {
    /// It may be left out if the pane has only one.
    pub port: Option<u16>,
    /// Where in the app to begin, such as `/cart?item=2`.
    pub path: Option<String>,
    /// On the Unix socket: use the address that was opened for other devices, if there is one.
    pub elsewhere: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PreviewLink {
    /// It works once.
    pub url: String,
    pub pane: PaneId,
    pub port: u16,
    pub expires_at: String,
}

/// `PUT /panes/ID/shared-port`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SharePort {
    pub port: u16,
    pub on: bool,
}
