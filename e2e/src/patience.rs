//! Waiting on a condition from an async test.

use std::fmt::Debug;
use std::time::{Duration, Instant};

/// Reached only by a failing test, so it is long enough for a busy machine.
pub const LIMIT: Duration = Duration::from_secs(60);

/// Looks until what it sees is acceptable, and returns that. A failure shows the last thing seen.
pub async fn until_seen<T: Debug>(
    what: &str,
    mut look: impl AsyncFnMut() -> T,
    good: impl Fn(&T) -> bool,
) -> T {
    let start = Instant::now();
    loop {
        let seen = look().await;
        if good(&seen) {
            return seen;
        }
        assert!(start.elapsed() < LIMIT, "gave up waiting for {what}; last saw {seen:?}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

pub async fn until(what: &str, check: impl AsyncFnMut() -> bool) {
    until_seen(what, check, |met| *met).await;
}
