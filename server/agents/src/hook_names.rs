//! The names by which a hook finds its way back to overpane.

/// The launch's token. Its name avoids the words for which agents hide variables from their hooks.
pub const LAUNCH_VARIABLE: &str = "OVERPANE_LAUNCH";

pub const HOOK_VARIABLE: &str = "OVERPANE_HOOK";

/// In the hooks' folder, it leads to the binary that last served.
pub(crate) const PROGRAM_LINK: &str = "overpane";
