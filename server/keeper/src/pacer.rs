//! Decides when a keeper sends its next frame.

use std::time::{Duration, Instant};

/// How long a synchronized update may hold a frame back.
const UPDATE_TIMEOUT: Duration = Duration::from_millis(500);

/// A program may answer one key in several writes, and none of them should wait.
const FRAMES_AFTER_INPUT: u8 = 3;

#[derive(Default)]
pub struct Pacer {
    interval: Option<Duration>,
    last_sent: Option<Instant>,
    /// When the screen first differed from the last frame.
    changed: Option<Instant>,
    prompt_frames: u8,
}

impl Pacer {
    pub fn set_interval(&mut self, interval: Option<Duration>) {
        self.interval = interval;
    }

    pub fn changed(&mut self, now: Instant) {
        self.changed.get_or_insert(now);
    }

    pub fn input(&mut self) {
        self.prompt_frames = FRAMES_AFTER_INPUT;
    }

    pub fn sent(&mut self, now: Instant) {
        self.last_sent = Some(now);
        self.changed = None;
        self.prompt_frames = self.prompt_frames.saturating_sub(1);
    }

    /// `None` while there is nothing to send or nobody wants frames.
    pub fn due(&self, mid_update: bool) -> Option<Instant> {
        let (changed, interval) = (self.changed?, self.interval?);
        let earliest = self.last_sent.filter(|_| self.prompt_frames == 0).map(|sent| sent + interval);
        let due = earliest.unwrap_or(changed).max(changed);
        Some(if mid_update { due + UPDATE_TIMEOUT } else { due })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERVAL: Duration = Duration::from_millis(33);

    fn just_sent(now: Instant) -> Pacer {
        let mut pacer = Pacer::default();
        pacer.set_interval(Some(INTERVAL));
        pacer.sent(now);
        pacer
    }

    #[test]
    fn sustained_output_is_coalesced_but_an_echo_goes_at_once() {
        let now = Instant::now();
        let mut pacer = just_sent(now);
        assert_eq!(pacer.due(false), None);
        pacer.changed(now);
        assert_eq!(pacer.due(false), Some(now + INTERVAL));
        pacer.input();
        assert_eq!(pacer.due(false), Some(now));
    }

    #[test]
    fn a_change_after_a_pause_goes_at_once_unless_an_update_is_open() {
        let start = Instant::now();
        let later = start + INTERVAL * 5;
        let mut pacer = just_sent(start);
        pacer.changed(later);
        assert_eq!(pacer.due(false), Some(later));
        assert_eq!(pacer.due(true), Some(later + UPDATE_TIMEOUT));
    }
}
