//! A sandbox's way to the network: a proxy outside that checks each host, and forwards for what listens inside.

pub mod answers;
pub mod cards;
#[cfg(target_os = "linux")]
pub(super) mod gate;
#[cfg(target_os = "linux")]
pub(super) mod ports;
#[cfg(target_os = "linux")]
pub(super) mod proxy;
pub(super) mod registries;
#[cfg(target_os = "linux")]
mod relay;
pub mod sources;

use std::path::PathBuf;

use overpane_base::environment::Environment;
use overpane_base::host_pattern::Pattern;
use serde::{Deserialize, Serialize};

use self::answers::Whereabouts;

/// On the sandbox's own loopback.
pub const PROXY_PORT: u16 = 7339;

/// Each is set in both cases. The last three go before a proxy in those programs' own settings.
const PROXY_VARIABLES: [&str; 6] =
    ["http_proxy", "https_proxy", "all_proxy", "npm_config_proxy", "npm_config_https_proxy", "pip_proxy"];

/// What a sandbox's proxy starts from.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Policy {
    /// From the manifest and the launch.
    pub hosts: Vec<Pattern>,
    /// From the person's own settings, so they count wherever their names lead.
    pub own_hosts: Vec<Pattern>,
    /// Refused with no question.
    pub quiet: Vec<Pattern>,
    pub quiet_at_start: Vec<Pattern>,
    pub whereabouts: Whereabouts,
    pub answers: PathBuf,
    pub configuration: PathBuf,
    /// The person's own proxy, and what their package managers need.
    pub variables: Environment,
    /// Ports of the machine that are never given to what listens inside.
    pub reserved: Vec<u16>,
}

/// Sends a program's requests to the proxy. Those for loopback go there too, which is how they get a card.
pub fn point_at_proxy(env: &mut Environment) {
    env.retain(|name, _| {
        !name.eq_ignore_ascii_case("no_proxy") && !name.eq_ignore_ascii_case("npm_config_noproxy")
    });
    let names = PROXY_VARIABLES.iter().flat_map(|name| [name.to_string(), name.to_uppercase()]);
    env.extend(
        names
            .chain(["CARGO_HTTP_PROXY".to_owned()])
            .map(|name| (name, format!("http://127.0.0.1:{PROXY_PORT}"))),
    );
    env.insert("NODE_USE_ENV_PROXY".to_owned(), "1".to_owned());
}

pub fn is_proxy_variable(name: &str) -> bool {
    ["http_proxy", "https_proxy", "all_proxy", "no_proxy"]
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
}
