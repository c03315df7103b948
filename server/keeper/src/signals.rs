//! Keeps a pane's signals until a server has stored them.

use std::collections::VecDeque;
use std::mem::discriminant;

use super::protocol::{FromKeeper, Signal};

/// Past this the oldest go, and [`Signal::Lost`] counts them.
const MAX_KEPT: usize = 1024;

#[derive(Default)]
pub struct Signals {
    kept: VecDeque<Signal>,
    /// How many came before the first kept one. Numbers start at 1.
    forgotten: u64,
    /// How many of the kept ones the present server has.
    sent: usize,
    /// How many of the kept ones any server may have. Those must keep their meaning.
    told: usize,
    latest: Vec<Signal>,
}

impl Signals {
    pub fn push(&mut self, signal: Signal) {
        let same_kind = |other: &Signal| discriminant(other) == discriminant(&signal);
        if !matches!(signal, Signal::Bell | Signal::Notification { .. } | Signal::Clipboard(_)) {
            self.latest.retain(|other| !same_kind(other));
            self.latest.push(signal.clone());
        }
        if let Signal::Clipboard(_) = signal {
            // These can be large, and only the last one matters.
            self.kept
                .iter_mut()
                .filter(|other| same_kind(other))
                .for_each(|old| *old = Signal::Clipboard(String::new()));
        }
        // A spinner in the title must not push out what was said while no server listened.
        let supersedes = matches!(signal, Signal::Title(_) | Signal::Bell | Signal::Progress { .. });
        if supersedes && self.kept.len() > self.told && self.kept.back().is_some_and(same_kind) {
            self.kept.pop_back();
        }
        self.kept.push_back(signal);
        if self.kept.len() > MAX_KEPT {
            let lost_before = if let Signal::Lost(count) = self.kept[0] { count } else { 1 };
            self.forget(1);
            self.kept[0] = Signal::Lost(lost_before + 1);
        }
    }

    pub fn latest(&self) -> Vec<Signal> {
        self.latest.clone()
    }

    pub fn take_unsent(&mut self) -> Option<FromKeeper> {
        let first = self.forgotten + self.sent as u64 + 1;
        let signals: Vec<Signal> = self.kept.iter().skip(self.sent).cloned().collect();
        self.sent = self.kept.len();
        self.told = self.sent;
        (!signals.is_empty()).then_some(FromKeeper::Signals { first, signals })
    }

    pub fn acknowledge(&mut self, number: u64) {
        self.forget(number.saturating_sub(self.forgotten).min(self.sent as u64) as usize);
    }

    /// For a new server, which has none of them.
    pub fn resend(&mut self) {
        self.sent = 0;
    }

    fn forget(&mut self, count: usize) {
        self.kept.drain(..count);
        self.forgotten += count as u64;
        self.sent = self.sent.saturating_sub(count);
        self.told = self.told.saturating_sub(count);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(number: usize) -> Signal {
        Signal::Notification { title: String::new(), body: number.to_string() }
    }

    #[test]
    fn a_new_server_gets_what_the_last_did_not_acknowledge() {
        let mut signals = Signals::default();
        (1..=3).for_each(|number| signals.push(note(number)));
        signals.take_unsent();
        signals.acknowledge(1);
        assert_eq!(signals.take_unsent(), None);
        signals.resend();
        assert_eq!(
            signals.take_unsent(),
            Some(FromKeeper::Signals { first: 2, signals: vec![note(2), note(3)] })
        );
    }

    #[test]
    fn a_spinning_title_pushes_nothing_out() {
        let mut signals = Signals::default();
        signals.push(note(1));
        (0..5000).for_each(|frame| signals.push(Signal::Title(frame.to_string())));
        let expected = vec![note(1), Signal::Title("4999".into())];
        assert_eq!(signals.take_unsent(), Some(FromKeeper::Signals { first: 1, signals: expected }));
    }

    #[test]
    fn past_the_bound_the_loss_is_counted_and_the_state_stays() {
        let mut signals = Signals::default();
        signals.push(Signal::Title("early".into()));
        (0..MAX_KEPT + 9).for_each(|number| signals.push(note(number)));
        let Some(FromKeeper::Signals { signals: kept, .. }) = signals.take_unsent() else { panic!("none") };
        assert_eq!((kept.len(), &kept[..2]), (MAX_KEPT, &[Signal::Lost(11), note(10)][..]));
        assert_eq!(signals.latest(), [Signal::Title("early".into())]);
    }
}
