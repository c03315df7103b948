//! The rules for agents that spawn and message each other. No I/O and no clock. Times are Unix milliseconds.

pub mod inherit;
pub mod messages;
pub mod spawn;

use serde::Deserialize;

use crate::config::Within;

/// A year.
const MAX_SECONDS: u32 = 365 * 24 * 3600;

/// The configuration's `[together]`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub max_running: Within<0, 1000>,
    pub max_held: Within<0, 1000>,
    pub max_depth: Within<0, 100>,
    pub max_messages: Within<0, 1_000_000>,
    pub idle_seconds: Option<Within<1, MAX_SECONDS>>,
    pub total_seconds: Option<Within<1, MAX_SECONDS>>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_running: Within(8),
            max_held: Within(32),
            max_depth: Within(3),
            max_messages: Within(50),
            idle_seconds: None,
            total_seconds: None,
        }
    }
}
