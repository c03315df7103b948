//! Runs a recording through the keeper's emulator. The screen at a time depends on that time alone, however
//! the player got there.

use std::io::BufRead;

use anyhow::{Context, Result};
use overpane_shared::geometry::Epoch;
use overpane_shared::replay::Clip;

use crate::cast::{Event, Reader};
use crate::emulator::Emulator;
use crate::widths;

/// What a terminal that grows may pull back onto its screen.
const HISTORY_LINES: u32 = 1000;

/// How far ahead the end of a synchronized update is looked for, so that no half-drawn screen shows.
const UPDATE_MS: u64 = 100;

/// These bound a clip's work and its size.
const MAX_STEPS: usize = 300;
const MAX_ROWS: usize = 3000;

/// Which frames a clip is to have.
#[derive(Clone, Copy)]
pub struct Cut {
    pub from: u64,
    pub step: u64,
    pub count: usize,
}

pub struct Player<R> {
    reader: Reader<R>,
    emulator: Emulator,
    next: Option<Event>,
    /// It cannot go back from here.
    pub at: u64,
}

impl<R: BufRead> Player<R> {
    pub fn new(cast: R) -> Result<Self> {
        let reader = Reader::new(cast)?;
        Ok(Self { emulator: Emulator::new(reader.size, HISTORY_LINES, Epoch(1)), reader, next: None, at: 0 })
    }

    /// The cut must not begin before [`Self::at`].
    pub fn clip(&mut self, cut: Cut) -> Result<Clip> {
        self.advance(cut.from)?;
        let mut screen = self.emulator.screen();
        let (mut frames, mut rows) = (vec![(self.at, screen.frame_since(None))], 0);
        for _ in 0..MAX_STEPS {
            let has_room = frames.len() < cut.count && rows < MAX_ROWS;
            let Some(next) = self.next_time()?.filter(|_| has_room) else { break };
            self.advance(next.max(self.at.saturating_add(cut.step)))?;
            let new = self.emulator.screen();
            if new != screen {
                let frame = new.frame_since(Some(&screen));
                rows += frame.rows.len();
                frames.push((self.at, frame));
                screen = new;
            }
        }
        Ok(Clip { frames, until: self.at, is_last: self.next_time()?.is_none() })
    }

    fn advance(&mut self, to: u64) -> Result<()> {
        self.at = to;
        while self.next_time()?.is_some() {
            let limit = if self.emulator.is_mid_update() { to.saturating_add(UPDATE_MS) } else { to };
            let Some(event) = self.next.take_if(|event| event.at <= limit) else { break };
            if event.code == "r" {
                let line = self.reader.line_number;
                self.emulator.resize(event.text.parse().with_context(|| format!("line {line}"))?);
            } else if event.code == widths::EVENT {
                self.emulator.assume_clusters(event.text == widths::CLUSTERS);
            } else {
                self.emulator.feed_all(event.text.as_bytes());
                self.emulator.take_effects();
            }
        }
        Ok(())
    }

    /// Of the next event that can change the screen.
    fn next_time(&mut self) -> Result<Option<u64>> {
        while self.next.is_none()
            && let Some(event) = self.reader.event()?
        {
            self.next = Some(event).filter(|event| ["o", "r", widths::EVENT].contains(&&*event.code));
        }
        Ok(self.next.as_ref().map(|event| event.at))
    }
}
