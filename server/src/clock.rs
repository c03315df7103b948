//! The time, as the API and the database write it.

use std::time::Duration;

use jiff::Timestamp;

/// RFC 3339 in UTC with milliseconds, so that times sort as text.
pub fn now() -> String {
    after(Duration::ZERO)
}

pub fn after(delay: Duration) -> String {
    format!("{:.3}", Timestamp::now() + delay)
}
