//! The server's alerts, and the digest of those that came while the person was away.

use overpane_shared::agent::AgentState;
use overpane_shared::pane::{Event, Happening, Pane, PaneId};

use super::{agents, words};

/// An alert that nobody was watching.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alert {
    pub pane: PaneId,
    pub entry: u64,
    pub state: AgentState,
    /// Such as `Claude Code · needs you: permission`.
    pub headline: String,
    pub message: Option<String>,
    pub at: String,
    /// The same in every tab, and for no other alert.
    pub cursor: String,
}

impl Alert {
    pub fn of(event: &Event) -> Option<Self> {
        let Happening::Alert { label, entry, state, reason, message, watched: false, .. } = &event.what
        else {
            return None;
        };
        Some(Self {
            pane: event.pane?,
            entry: *entry,
            state: *state,
            headline: format!("{label} · {}", words::state_and_reason(*state, reason.as_deref())),
            message: message.clone(),
            at: event.at.clone(),
            cursor: event.cursor.clone(),
        })
    }

    /// Its message, or else what its agent says while still in that state, such as the answer.
    pub fn body<'a>(&'a self, pane: &'a Pane) -> Option<&'a str> {
        let agent = agents(pane).find(|agent| (agent.entry, agent.state) == (self.entry, self.state));
        self.message.as_deref().or_else(|| words::gist(agent?))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Digest {
    /// Each agent's last alert, oldest first.
    pub alerts: Vec<Alert>,
    /// The log no longer reaches back to when the person left.
    pub incomplete: bool,
}

impl Digest {
    pub fn read(&mut self, events: &[Event]) {
        self.incomplete |= events.iter().any(|event| matches!(event.what, Happening::Gap { .. }));
        events.iter().filter_map(Alert::of).for_each(|alert| self.add(alert));
    }

    pub fn extend(&mut self, later: Self) {
        self.incomplete |= later.incomplete;
        later.alerts.into_iter().for_each(|alert| self.add(alert));
    }

    pub fn is_empty(&self) -> bool {
        self.alerts.is_empty() && !self.incomplete
    }

    fn add(&mut self, alert: Alert) {
        self.alerts.retain(|old| (old.pane, old.entry) != (alert.pane, alert.entry));
        self.alerts.push(alert);
    }
}

/// After a shorter absence, what is on the screen needs no digest.
const BRIEF_MS: u64 = 60_000;

/// Whether the person follows the event log as it grows: they are present, and the page is connected.
#[derive(Debug, Default)]
pub struct Attendance {
    attending: bool,
    /// What they missed has been read since they came.
    caught_up: bool,
    left_at: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    Brief,
    Long,
}

impl Attendance {
    /// Says when what they missed is to be read.
    pub fn step(&mut self, attending: bool, now: u64) -> Option<Absence> {
        if std::mem::replace(&mut self.attending, attending) == attending {
            return None;
        }
        self.caught_up = false;
        if !attending {
            self.left_at = Some(now);
            return None;
        }
        let brief = self.left_at.is_some_and(|left| now.saturating_sub(left) < BRIEF_MS);
        Some(if brief { Absence::Brief } else { Absence::Long })
    }

    pub fn catch_up(&mut self) {
        self.caught_up = self.attending;
    }

    /// Whether the newest event counts as known to them.
    pub fn is_following(&self) -> bool {
        self.caught_up
    }
}

#[cfg(test)]
mod tests {
    use AgentState::{Done, Failed, NeedsYou};

    use super::*;

    fn alert(pane: u32, state: AgentState, watched: bool) -> Event {
        let (kind, label, cursor, at) = Default::default();
        let what = Happening::Alert { kind, label, entry: 1, state, reason: None, message: None, watched };
        Event { cursor, at, pane: Some(PaneId(pane)), what }
    }

    #[test]
    fn a_digest_has_each_agents_last_alert_that_nobody_watched() {
        let mut digest = Digest::default();
        digest.read(&[alert(1, NeedsYou, false), alert(2, Failed, false), alert(3, Done, true)]);
        digest.read(&[alert(1, Done, false)]);
        let lines: Vec<_> = digest.alerts.iter().map(|alert| (alert.pane.0, alert.state)).collect();
        assert_eq!((lines, digest.incomplete), (vec![(2, Failed), (1, Done)], false));
        digest.read(&[Event { what: Happening::Gap { reason: String::new() }, ..alert(1, Done, false) }]);
        assert!(digest.incomplete);
    }

    #[test]
    fn the_place_in_the_log_moves_on_only_once_what_was_missed_has_been_read() {
        let mut attendance = Attendance::default();
        assert_eq!(attendance.step(true, 0), Some(Absence::Long));
        assert!(!attendance.is_following());
        attendance.catch_up();
        assert_eq!((attendance.step(true, 5), attendance.is_following()), (None, true));
        attendance.step(false, 10);
        attendance.catch_up();
        assert!(!attendance.is_following());
        assert_eq!(attendance.step(true, 20), Some(Absence::Brief));
        attendance.step(false, 30);
        assert_eq!(attendance.step(true, 30 + BRIEF_MS), Some(Absence::Long));
    }
}
