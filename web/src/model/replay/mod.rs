//! Where a replay stands, and which frames it needs next. Times are milliseconds from the recording's start.

pub mod words;

use std::collections::VecDeque;

use overpane_shared::replay::Clip;
use overpane_shared::screen::{Frame, Screen};

/// How often a playing replay moves on.
pub const TICK_MS: u32 = 33;

pub const SPEEDS: [u64; 5] = [1, 2, 4, 8, 16];

/// How long an unchanging screen is watched before the rest of the pause is skipped.
const IDLE_MS: u64 = 1000;

const CLIP_FRAMES: usize = 150;

/// The next clip is asked for when this few frames are left.
const RESERVE: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ask {
    pub from: u64,
    pub step: u64,
    pub count: usize,
}

#[derive(Default)]
pub struct Playback {
    pub position: u64,
    pub length: u64,
    pub is_playing: bool,
    pub speed: u64,
    pub skips_idle: bool,
    pub screen: Option<Screen>,
    /// When the screen last changed.
    shown_at: u64,
    frames: VecDeque<(u64, Frame)>,
    /// How far the frames reach. None after a seek, until its first clip has come.
    reach: Option<u64>,
    has_last: bool,
    /// One clip is on its way at a time, so that dragging the slider queues no work. False if a seek has
    /// made it useless.
    asked: Option<bool>,
}

impl Playback {
    pub fn new() -> Self {
        Self { speed: 1, skips_idle: true, ..Self::default() }
    }

    /// Another recording, from its start.
    pub fn open(&mut self, length: u64) {
        self.length = length;
        self.seek(0);
    }

    /// The recording has gone on meanwhile.
    pub fn extend(&mut self, length: u64) {
        self.has_last &= length <= self.length;
        self.length = self.length.max(length);
    }

    pub fn seek(&mut self, to: u64) {
        (self.position, self.reach, self.has_last) = (to.min(self.length), None, false);
        self.frames.clear();
        self.asked = self.asked.map(|_| false);
    }

    pub fn play(&mut self) {
        if self.position >= self.length {
            self.seek(0);
        }
        self.is_playing = true;
    }

    /// Playing leaves out what passes between two frames, and a still picture should not.
    pub fn pause(&mut self) {
        self.is_playing = false;
        self.seek(self.position);
    }

    /// Frames come as far apart as the speed allows, so those in hand no longer suit.
    pub fn set_speed(&mut self, speed: u64) {
        self.speed = speed;
        self.seek(self.position);
    }

    /// Whether the screen is that of the position.
    pub fn is_settled(&self) -> bool {
        self.reach.is_some()
    }

    pub fn is_over(&self) -> bool {
        self.is_settled() && self.position >= self.length
    }

    /// What to fetch now. Each is to be answered with [`Self::receive`].
    pub fn ask(&mut self) -> Option<Ask> {
        let runs_low = self.is_playing && !self.has_last && self.frames.len() < RESERVE;
        if self.asked.is_some() || (self.is_settled() && !runs_low) {
            return None;
        }
        self.asked = Some(true);
        // A seek shows its screen first.
        let count = if self.is_settled() { CLIP_FRAMES } else { 1 };
        Some(Ask { from: self.reach.unwrap_or(self.position), step: u64::from(TICK_MS) * self.speed, count })
    }

    /// None for a request that failed.
    pub fn receive(&mut self, clip: Option<Clip>) {
        let is_wanted = self.asked.take() == Some(true);
        let Some(clip) = clip.filter(|_| is_wanted) else { return };
        self.frames.extend(clip.frames);
        (self.reach, self.has_last) = (Some(clip.until), clip.is_last);
        self.show();
    }

    /// It waits where the frames end, and never runs ahead of them.
    pub fn tick(&mut self, elapsed: u64) {
        let Some(reach) = self.reach.filter(|_| self.is_playing) else { return };
        let limit = if self.has_last { self.length } else { reach.min(self.length) };
        let mut target = self.position + elapsed * self.speed;
        if self.skips_idle && target > self.shown_at + IDLE_MS * self.speed {
            target = target.max(self.frames.front().map_or(limit, |(at, _)| *at));
        }
        self.position = target.min(limit).max(self.position);
        self.show();
    }

    fn show(&mut self) {
        // The last frame may be a step beyond the end.
        let due = if self.position >= self.length && self.has_last { u64::MAX } else { self.position };
        while let Some((at, frame)) = self.frames.pop_front_if(|(at, _)| *at <= due) {
            match Screen::after(self.screen.as_ref(), frame) {
                Ok(screen) => (self.screen, self.shown_at) = (Some(screen), at),
                Err(_) => return self.seek(self.position),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use overpane_shared::row::Row;
    use overpane_shared::screen::Head;

    use super::*;

    /// The screen shows the time of the last of these.
    const CHANGES: [u64; 4] = [0, 100, 60_000, 60_100];

    fn serve(playback: &mut Playback, Ask { from, count, .. }: Ask) {
        let frame = |at: u64| {
            let shown = CHANGES.into_iter().rfind(|change| *change <= at).unwrap();
            (at, Screen::new(Head::default(), [Arc::new(Row::plain(&shown.to_string()))]).frame_since(None))
        };
        let times = [from].into_iter().chain(CHANGES.into_iter().filter(|at| *at > from));
        let frames: Vec<_> = times.take(count.min(2)).map(frame).collect();
        let until = frames.last().unwrap().0;
        playback.receive(Some(Clip { frames, until, is_last: until >= 60_100 }));
    }

    fn settle(playback: &mut Playback) -> String {
        while let Some(ask) = playback.ask() {
            serve(playback, ask);
        }
        playback.screen.as_ref().unwrap().text().trim().to_owned()
    }

    fn ticks_to_the_end(speed: u64, skips_idle: bool) -> usize {
        let mut playback = Playback { speed, skips_idle, ..Playback::new() };
        playback.open(61_000);
        playback.play();
        let ticks = (1..).find(|_| {
            settle(&mut playback);
            playback.tick(100);
            playback.is_over()
        });
        assert_eq!(settle(&mut playback), "60100");
        ticks.unwrap()
    }

    #[test]
    fn speed_and_skipping_shorten_the_same_replay() {
        assert_eq!([(1, false), (4, false), (1, true)].map(|(a, b)| ticks_to_the_end(a, b)), [610, 153, 22]);
    }

    #[test]
    fn only_the_last_of_many_seeks_is_fetched_and_a_stale_clip_is_dropped() {
        let mut playback = Playback::new();
        playback.open(61_000);
        let stale = playback.ask().unwrap();
        [60_500, 200].into_iter().for_each(|to| playback.seek(to));
        assert_eq!(playback.ask(), None);
        serve(&mut playback, stale);
        assert!(playback.screen.is_none());
        assert_eq!((settle(&mut playback).as_str(), playback.position), ("100", 200));
    }

    #[test]
    fn it_waits_for_frames_that_are_late() {
        let mut playback = Playback::new();
        playback.open(61_000);
        settle(&mut playback);
        playback.play();
        playback.tick(5000);
        assert_eq!((playback.position, playback.is_over()), (0, false));
    }
}
