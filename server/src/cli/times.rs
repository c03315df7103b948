//! Times as a person writes and reads them, in this machine's zone.

use jiff::civil::{DateTime, Time};
use jiff::{SignedDuration, Timestamp, ToSpan, ZonedDateTime};

/// Such as `Fri 08:00`.
pub fn local(time: &str) -> String {
    let shown = |at: Timestamp| {
        at.to_zoned_datetime(ZonedDateTime::now().time_zone().clone()).strftime("%a %H:%M").to_string()
    };
    time.parse().map_or_else(|_| time.to_owned(), shown)
}

/// In RFC 3339.
pub fn parse(text: &str) -> Result<String, &'static str> {
    let now = ZonedDateTime::now();
    let at = read(text.trim(), &now)
        .ok_or("give a time such as 08:00, \"2027-01-02 08:00\", 2027-01-02T08:00:00Z or +90m")?;
    let is_over = at.duration_until(now.timestamp()) > SignedDuration::from_mins(1);
    if is_over { Err("that time has passed") } else { Ok(at.to_string()) }
}

fn read(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let here = |time: DateTime| Some(time.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp());
    let next = || {
        let time = ["%H:%M:%S", "%H:%M", "%I:%M%P", "%I%P"]
            .iter()
            .find_map(|form| Time::strptime(form, text).ok())?;
        let days = now.date().series(1.day()).take(2);
        days.filter_map(|day| here(day.to_datetime(time))).find(|at| *at > now.timestamp())
    };
    let after = || Some(now.checked_add(text.parse::<jiff::Span>().ok()?).ok()?.timestamp());
    text.parse().ok().or_else(|| here(text.parse().ok()?)).or_else(next).or_else(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_of_day_is_the_next_such_and_a_length_counts_from_now() {
        let now = "2026-12-31T23:10:00+01:00[+01:00]".parse().unwrap();
        let cases = [
            ("08:00", "2027-01-01T07:00:00Z"),
            ("8:00", "2027-01-01T07:00:00Z"),
            ("23:10:30", "2026-12-31T22:10:30Z"),
            ("11:30pm", "2026-12-31T22:30:00Z"),
            ("2027-01-02 08:00", "2027-01-02T07:00:00Z"),
            ("2027-01-02T08:00:00Z", "2027-01-02T08:00:00Z"),
            ("+90m", "2026-12-31T23:40:00Z"),
            ("2d", "2027-01-02T22:10:00Z"),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text, &now), expected.parse().ok(), "{text}");
        }
        assert_eq!(["soon", "25:00", "8", ""].map(|text| read(text, &now)), [None; 4]);
    }
}
