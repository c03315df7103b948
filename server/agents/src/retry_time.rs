//! Reads when an agent says that it can go on, as in "resets 7:58am (UTC)" or "retrying in 1h 59m".

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};
use regex::{Captures, Regex};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// A time is shown without its seconds and read a little late, so one this long ago is not tomorrow's.
const JUST_PAST: SignedDuration = SignedDuration::from_mins(5);

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let lead = r"\b(resets|try again)( at| on)? ";
    let date = r"((?<month>[a-z]{3})[a-z]* (?<day>[0-9]{1,2})[a-z]{0,2},?( (?<year>[0-9]{4}),?)?( at)? )?";
    let time = r"(?<hour>[0-9]{1,2})(:(?<minute>[0-9]{2}))?\s?(?<half>[ap]m)?";
    pattern(&format!(r"{lead}{date}{time}( \((?<zone>[a-z0-9_/+-]+)\)| (?<utc>UTC)\b)?"))
});

static DELAY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(retrying|retry|try again|resets) in ~?(?<parts>([0-9.]+ ?[a-z]+,? ?)+)"));

static PART: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?<count>[0-9.]+) ?(?<unit>ms|[a-z])"));

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("the pattern is valid")
}

/// In Unix milliseconds, as `now` is. A time of day with no zone of its own is in `local`.
pub fn read(text: &str, now: u64, local: &TimeZone) -> Option<u64> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match DELAY.captures(&text) {
        Some(found) => now.checked_add(delay(&found["parts"])?),
        None => time_of_day(
            &CLOCK.captures(&text)?,
            Timestamp::from_millisecond(now.try_into().ok()?).ok()?,
            local,
        ),
    }
}

fn delay(parts: &str) -> Option<u64> {
    let millis = |part: Captures<'_>| {
        let units = [("ms", 1.0), ("s", 1e3), ("m", 6e4), ("h", 3.6e6), ("d", 8.64e7), ("w", 6.048e8)];
        let (_, unit) = units.into_iter().find(|(name, _)| part["unit"].eq_ignore_ascii_case(name))?;
        Some(part["count"].parse::<f64>().ok()? * unit)
    };
    Some(PART.captures_iter(parts).map(millis).sum::<Option<f64>>()? as u64)
}

fn time_of_day(found: &Captures<'_>, now: Timestamp, local: &TimeZone) -> Option<u64> {
    let text = |name: &str| found.name(name).map(|part| part.as_str());
    let number = |name: &str| text(name).and_then(|digits| digits.parse::<i8>().ok());
    let hour = match text("half") {
        Some(half) => number("hour")? % 12 + if half.eq_ignore_ascii_case("pm") { 12 } else { 0 },
        None => number("minute").and(number("hour"))?,
    };
    let time = Time::new(hour, number("minute").unwrap_or(0), 0, 0).ok()?;
    let named = text("zone").or(text("utc")).and_then(|name| TimeZone::get(name).ok());
    let earliest = now.checked_sub(JUST_PAST).ok()?.to_zoned_datetime(named.unwrap_or_else(|| local.clone()));
    let (first, step) = match text("month") {
        None => (earliest.date(), 1.day()),
        Some(name) => {
            let month = MONTHS.iter().position(|month| month.eq_ignore_ascii_case(name))? as i8 + 1;
            let year = text("year").map_or(Some(earliest.year()), |year| year.parse().ok())?;
            (Date::new(year, month, number("day")?).ok()?, 1.year())
        }
    };
    let on = |date: Date| date.to_datetime(time).to_zoned_datetime(earliest.time_zone().clone()).ok();
    let next = first.series(step).take(2).filter_map(on).find(|at| *at >= earliest)?;
    next.timestamp().as_millisecond().try_into().ok()
}

#[cfg(test)]
mod tests {
    use overpane_base::clock;

    use super::*;

    #[test]
    fn each_agents_words_give_the_next_such_time() {
        let (now, local) =
            (clock::parse("2026-12-31T22:00:30Z").unwrap(), TimeZone::fixed(jiff::tz::offset(1)));
        let cases = [
            ("You've hit your 5-hour limit · resets 7:58am (UTC)", Some("2027-01-01T07:58:00Z")),
            (
                "You've hit your weekly limit · resets Jan 3, 12am (America/New_York)",
                Some("2027-01-03T05:00:00Z"),
            ),
            (
                "purchase more credits or try again\n at 11:57 PM. ⚠ resets at 23:57",
                Some("2026-12-31T22:57:00Z"),
            ),
            ("or try again at Jan 2nd, 2027 12:05 PM.", Some("2027-01-02T11:05:00Z")),
            ("Access resets at 10:00\u{202f}PM UTC.", Some("2026-12-31T22:00:00Z")),
            (
                "The usage limit has been reached [retrying in 1h 59m attempt #1]",
                Some("2026-12-31T23:59:30Z"),
            ),
            (
                "Rate limit reached. Cooling down... Retrying in 5s (Attempt 2/10)",
                Some("2026-12-31T22:00:35Z"),
            ),
            ("Please try again in 2 days 3 hours.", Some("2027-01-03T01:00:30Z")),
            ("It is usually temporary, so try again in a moment", None),
            ("resets 3 times", None),
            ("resets at 99:99", None),
            ("retrying in 99999999999999999999999d", None),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text, now, &local), expected.and_then(clock::parse), "{text}");
        }
    }
}
