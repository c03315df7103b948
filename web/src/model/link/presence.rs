//! Whether a person is at the page.

use super::remaining;

/// With no sign of them for this long the person counts as away, and their display may have slept.
pub const AWAY_MS: u64 = 120_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// Input, or the page got the focus or became visible.
    Here,
    /// The page lost the focus or was hidden.
    Left,
    Tick,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Change {
    /// What to tell the server.
    pub present: Option<bool>,
    /// The person is back after a long absence.
    pub returned: bool,
}

#[derive(Debug)]
pub struct Presence {
    present: bool,
    last_here: u64,
}

impl Presence {
    pub fn new(present: bool, now: u64) -> Self {
        Self { present, last_here: now }
    }

    pub fn present(&self) -> bool {
        self.present
    }

    /// How long until the next [`Sign::Tick`] is due.
    pub fn wait(&self, now: u64) -> Option<u64> {
        self.present.then(|| remaining(self.last_here, AWAY_MS, now))
    }

    pub fn step(&mut self, sign: Sign, now: u64) -> Change {
        let (was, away) = (self.present, remaining(self.last_here, AWAY_MS, now) == 0);
        match sign {
            Sign::Here => (self.present, self.last_here) = (true, now),
            Sign::Left => self.present = false,
            Sign::Tick => self.present &= !away,
        }
        Change {
            present: (self.present != was).then_some(self.present),
            returned: sign == Sign::Here && away,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glance_at_another_window_is_an_absence_but_no_return() {
        let mut presence = Presence::new(true, 0);
        assert_eq!(presence.step(Sign::Left, 1000), Change { present: Some(false), returned: false });
        assert_eq!(presence.wait(1000), None);
        assert_eq!(presence.step(Sign::Here, 9000), Change { present: Some(true), returned: false });
    }

    #[test]
    fn input_puts_off_going_idle() {
        let mut presence = Presence::new(true, 0);
        presence.step(Sign::Here, 5000);
        assert_eq!(presence.step(Sign::Tick, AWAY_MS), Change::default());
        assert_eq!(presence.wait(AWAY_MS), Some(5000));
        assert_eq!(presence.step(Sign::Tick, AWAY_MS + 5000).present, Some(false));
    }

    #[test]
    fn a_sleep_in_which_no_timer_ran_ends_in_one_return() {
        let mut presence = Presence::new(true, 0);
        assert_eq!(presence.step(Sign::Here, 8 * AWAY_MS), Change { present: None, returned: true });
        assert_eq!(presence.step(Sign::Here, 8 * AWAY_MS + 5), Change::default());
    }
}
