//! The logic of staying connected. Times are wall-clock milliseconds, so that a sleep counts as time passed.

pub mod presence;
pub mod reattach;
pub mod upgrade;

/// Why a request that must act only once has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RequestFailure {
    /// It did nothing, for this reason.
    Refused(String),
    /// It may have acted, so a retry must carry the same id.
    Lost,
}

/// How long until a wait that began at `since` is over. A clock that was set back ends it.
fn remaining(since: u64, wait: u64, now: u64) -> u64 {
    now.checked_sub(since).map_or(0, |passed| wait.saturating_sub(passed))
}
