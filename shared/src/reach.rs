//! How other devices reach the server.

use serde::{Deserialize, Serialize};

/// Where a device downloads the [`Authority`].
pub const CERTIFICATE_PATH: &str = "/overpane.crt";

/// `GET /reach`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Reach {
    /// Null if only the server's own machine can reach it.
    pub url: Option<String>,
    /// Whether flags or the configuration give the `url`.
    pub is_configured: bool,
    /// The address that an owner has opened.
    pub opened: Option<String>,
    /// Why that is not listened on now.
    pub problem: Option<String>,
    /// Those that the caller could open.
    pub addresses: Vec<Address>,
    /// Null unless the server has made its certificate itself.
    pub authority: Option<Authority>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Address {
    pub ip: String,
    pub interface: String,
}

/// The certificate that a device installs to trust the server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Authority {
    pub url: String,
    /// The `url` as a QR code, in SVG.
    pub qr: Option<String>,
    /// SHA-256.
    pub fingerprint: String,
}

/// `PUT /reach` opens the server on one of its machine's addresses, with TLS, and in place of the one before.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct OpenAddress {
    pub ip: String,
}
