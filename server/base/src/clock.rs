//! The time, as the API and the database write it.

use std::time::Duration;

use jiff::Timestamp;

/// RFC 3339 in UTC with milliseconds, so that times sort as text.
pub fn now() -> String {
    after(Duration::ZERO)
}

pub fn after(delay: Duration) -> String {
    text(millis() + delay.as_millis() as u64)
}

/// Unix milliseconds, as agents' state machines count.
pub fn millis() -> u64 {
    Timestamp::now().as_millisecond().max(0) as u64
}

/// Whether this many milliseconds have gone by. If the clock was set back by more than that, they count as gone.
pub fn has_passed(from: u64, wait: u64, now: u64) -> bool {
    now.abs_diff(from) >= wait
}

/// Unix milliseconds in the form of [`now`].
pub fn text(millis: u64) -> String {
    let time = i64::try_from(millis).ok().and_then(|millis| Timestamp::from_millisecond(millis).ok());
    format!("{:.3}", time.unwrap_or(Timestamp::MAX))
}

/// The reverse of [`text`].
pub fn parse(text: &str) -> Option<u64> {
    text.parse::<Timestamp>().ok()?.as_millisecond().try_into().ok()
}
