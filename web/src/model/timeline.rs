//! The timeline's figures, in words.

use overpane_shared::timeline::{Timeline, Totals};

/// The spans of time on offer, with their lengths in seconds.
pub const WINDOWS: [(&str, u32); 4] =
    [("1 h", 3600), ("8 h", 8 * 3600), ("24 h", 24 * 3600), ("7 days", 7 * 24 * 3600)];

/// Such as `40 s`, `12 min` or `3 h 5 min`.
pub fn length(milliseconds: u64) -> String {
    let seconds = milliseconds.div_ceil(1000);
    match (seconds / 3600, seconds / 60 % 60) {
        _ if seconds == 0 => "–".to_owned(),
        (0, 0) => format!("{seconds} s"),
        (0, minutes) => format!("{minutes} min"),
        (hours, 0) | (hours @ 10.., _) => format!("{hours} h"),
        (hours, minutes) => format!("{hours} h {minutes} min"),
    }
}

/// Idle time is left out: an agent with no task is held up by nobody.
pub fn verdict(total: &Totals) -> String {
    if total.waits == 0 {
        return "No agent waited for a person.".to_owned();
    }
    let percent = (total.waiting * 100).div_ceil((total.waiting + total.working).max(1));
    let times = match total.waits {
        1 => "once".to_owned(),
        waits => format!("{waits} times, at most {}", length(total.longest_wait)),
    };
    format!(
        "Agents waited {} for people ({times}). That is {percent}% of the time that they had work.",
        length(total.waiting)
    )
}

/// Where the strips begin: nothing is gained by showing the time before the first agent.
pub fn start(timeline: &Timeline) -> u64 {
    timeline
        .lanes
        .iter()
        .filter_map(|lane| lane.spans.first())
        .map(|span| span.from)
        .min()
        .unwrap_or(timeline.from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_sets_waiting_against_work_and_leaves_idle_time_out() {
        let total = Totals {
            working: 5_400_000,
            waiting: 1_800_000,
            idle: 9_000_000,
            waits: 3,
            longest_wait: 59_000,
        };
        assert_eq!(
            verdict(&total),
            "Agents waited 30 min for people (3 times, at most 59 s). That is 25% of the time that they had work."
        );
        assert_eq!([0, 1, 5_400_000, 7_200_000].map(length), ["–", "1 s", "1 h 30 min", "2 h"]);
    }
}
