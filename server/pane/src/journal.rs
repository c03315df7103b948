//! What a pane has yet to store, and what must wait until it has.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use overpane_shared::agent::TurnChange;
use overpane_shared::pane::{Happening, Pane};

use crate::{Effect, PaneRecord, Write};

/// How many events, and how many steps of turns, wait in memory for a database that cannot take them.
const MAX_UNSTORED: usize = 4096;

const RETRY_DELAY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Journal {
    events: Vec<Happening>,
    turns: Vec<TurnChange>,
    /// The record has changes to store that come with no event.
    is_changed: bool,
    /// How many of the events and turns [`Self::take_new`] has given.
    seen: (usize, usize),
    /// These wait for the state as it is now.
    held: Vec<Effect>,
    writing: Option<Writing>,
    /// The number of the last write that was begun.
    last: u64,
    /// A flush was asked for during the write.
    is_behind: bool,
    retry_at: Option<Instant>,
}

struct Writing {
    events: Vec<Happening>,
    turns: Vec<TurnChange>,
    release: Release,
}

/// What may follow once a state is stored.
pub struct Release {
    pub shown: Box<Pane>,
    /// These follow a failed write too, since a full disk must not stand between a person and an agent.
    pub effects: Vec<Effect>,
    pub forgettable: Forgettable,
}

/// What others keep for the pane until its effect is stored.
pub struct Forgettable {
    /// The run's pid, and the last of its keeper's signals.
    pub signals: (Option<u32>, u64),
    pub hooks: Vec<PathBuf>,
}

pub enum Flush {
    Write(Write),
    /// Nothing had to be stored.
    Release(Release),
}

impl Journal {
    pub fn log(&mut self, event: Happening) {
        self.events.push(event);
    }

    pub fn log_turn(&mut self, change: TurnChange) {
        if self.turns.len() == MAX_UNSTORED {
            self.turns.remove(0);
            self.seen.1 = self.seen.1.saturating_sub(1);
        }
        self.turns.push(change);
    }

    pub fn mark_changed(&mut self) {
        self.is_changed = true;
    }

    /// The effect follows the next flush.
    pub fn hold(&mut self, effect: Effect) {
        self.held.push(effect);
    }

    /// Takes the last such event back.
    pub fn retract(&mut self, is_meant: impl Fn(&Happening) -> bool) {
        if let Some(at) = self.events.iter().rposition(is_meant) {
            self.events.remove(at);
            self.seen.0 -= usize::from(at < self.seen.0);
        }
    }

    /// The events and the steps of turns since the last call.
    pub fn take_new(&mut self) -> (&[Happening], &[TurnChange]) {
        let seen = std::mem::replace(&mut self.seen, (self.events.len(), self.turns.len()));
        (&self.events[seen.0..], &self.turns[seen.1..])
    }

    pub fn has_room(&self) -> bool {
        self.events.len() + self.writing.as_ref().map_or(0, |write| write.events.len()) < MAX_UNSTORED
    }

    pub fn has_unstored(&self) -> bool {
        self.is_changed || !self.events.is_empty() || !self.turns.is_empty()
    }

    pub fn is_writing(&self) -> bool {
        self.writing.is_some()
    }

    /// The number of the write that will hold what has changed by now.
    pub fn next_write(&self) -> u64 {
        self.last + 1
    }

    /// Whether that write has ended, well or not.
    pub fn has_ended(&self, write: u64) -> bool {
        write + u64::from(self.is_writing()) <= self.last
    }

    pub fn retry_at(&self) -> Option<Instant> {
        self.retry_at
    }

    /// Says whether a flush can be made now. If not, one is due after the write that is under way.
    pub fn is_ready(&mut self) -> bool {
        self.is_behind = self.is_writing();
        !self.is_behind
    }

    pub fn is_flush_due(&self) -> bool {
        self.is_behind
    }

    /// Only if [`Self::is_ready`].
    pub fn flush(&mut self, record: &PaneRecord, shown: Box<Pane>, hooks: Vec<PathBuf>) -> Flush {
        let forgettable = Forgettable { signals: (record.pid, record.last_signal), hooks };
        let release = Release { shown, effects: std::mem::take(&mut self.held), forgettable };
        self.retry_at = None;
        if !self.has_unstored() {
            return Flush::Release(release);
        }
        let (events, turns) = (std::mem::take(&mut self.events), std::mem::take(&mut self.turns));
        (self.last, self.is_changed, self.seen) = (self.last + 1, false, (0, 0));
        self.writing = Some(Writing { events: events.clone(), turns: turns.clone(), release });
        Flush::Write(Write { number: self.last, record: Box::new(record.clone()), events, turns })
    }

    /// After a failure all of the write waits for the next, which is tried a little later.
    pub fn end_write(&mut self, number: u64, is_stored: bool, now: Instant) -> Option<Release> {
        let Writing { events, turns, release } = self.writing.take_if(|_| number == self.last)?;
        if !is_stored {
            self.seen = (self.seen.0 + events.len(), self.seen.1 + turns.len());
            self.events.splice(..0, events);
            self.turns.splice(..0, turns);
            let surplus = self.turns.drain(..self.turns.len().saturating_sub(MAX_UNSTORED)).count();
            self.seen.1 = self.seen.1.saturating_sub(surplus);
            (self.is_changed, self.retry_at) = (true, Some(now + RETRY_DELAY));
        }
        Some(release)
    }
}
