//! Decides which screen a client is sent next. A slow client skips to the latest.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use overpane_shared::pane::PaneId;
use overpane_shared::screen::Screen;
use overpane_shared::socket::{FASTEST_MS, Rows};
use tokio::time::Instant;

/// On a distant link, room for a round trip of sustained output and then the frames that answer a key.
const MAX_FRAMES_PER_PANE: usize = 8;

/// Whatever is in flight, over all panes, stands between an event or an echo and the client.
const MAX_BYTES: usize = 32 << 10;

#[derive(Default)]
pub struct Outbox {
    feeds: BTreeMap<PaneId, Feed>,
    /// The pane and the size of each frame that is not yet acknowledged, oldest first.
    in_flight: VecDeque<(PaneId, usize)>,
}

struct Feed {
    interval: Duration,
    /// The screen that the client will have once all frames have arrived.
    sent: Option<Arc<Screen>>,
    waiting: Option<Arc<Screen>>,
    due: Instant,
}

impl Outbox {
    pub fn watch(&mut self, pane: PaneId, interval_ms: u16, now: Instant) {
        // The keeper keeps to the fastest rate itself, and knows when an echo should skip the wait.
        let interval = Duration::from_millis(if interval_ms > FASTEST_MS { interval_ms.into() } else { 0 });
        self.feeds.insert(pane, Feed { interval, sent: None, waiting: None, due: now });
    }

    pub fn unwatch(&mut self, pane: PaneId) {
        self.feeds.remove(&pane);
    }

    pub fn watched(&self) -> impl Iterator<Item = PaneId> {
        self.feeds.keys().copied()
    }

    pub fn offer(&mut self, pane: PaneId, screen: Arc<Screen>) {
        if let Some(feed) = self.feeds.get_mut(&pane) {
            feed.waiting = Some(screen).filter(|screen| feed.sent.as_ref() != Some(screen));
        }
    }

    pub fn acknowledge(&mut self) {
        self.in_flight.pop_front();
    }

    /// When the next frame may go, or `None` until there is a new screen or an acknowledgement.
    pub fn due(&self) -> Option<Instant> {
        self.longest_waiting().map(|(due, _)| due)
    }

    /// The next frame, encoded, if one may go now.
    pub fn take(&mut self, now: Instant) -> Option<Vec<u8>> {
        let (_, pane) = self.longest_waiting().filter(|(due, _)| *due <= now)?;
        let feed = self.feeds.get_mut(&pane)?;
        let screen = feed.waiting.take()?;
        let bytes =
            postcard::to_stdvec(&Rows::Frame { pane, frame: screen.frame_since(feed.sent.as_deref()) })
                .ok()?;
        (feed.sent, feed.due) = (Some(screen), now + feed.interval);
        self.in_flight.push_back((pane, bytes.len()));
        Some(bytes)
    }

    fn longest_waiting(&self) -> Option<(Instant, PaneId)> {
        if self.in_flight.iter().map(|(_, bytes)| bytes).sum::<usize>() >= MAX_BYTES {
            return None;
        }
        let has_room = |pane: PaneId| {
            self.in_flight.iter().filter(|(sent, _)| *sent == pane).count() < MAX_FRAMES_PER_PANE
        };
        let ready = self.feeds.iter().filter(|(pane, feed)| feed.waiting.is_some() && has_room(**pane));
        ready.map(|(pane, feed)| (feed.due, *pane)).min()
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::row::Row;
    use overpane_shared::screen::Head;

    use super::*;

    fn screen(text: &str) -> Arc<Screen> {
        Arc::new(Screen::new(Head::default(), [Arc::new(Row::plain(text))]))
    }

    fn sent(outbox: &mut Outbox, now: Instant) -> Option<(u32, String)> {
        match postcard::from_bytes(&outbox.take(now)?).unwrap() {
            Rows::Frame { pane, frame } => Some((pane.0, frame.rows[0].1.text())),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn slow_viewer_skips_to_latest_screen() {
        let (mut outbox, now) = (Outbox::default(), Instant::now());
        outbox.watch(PaneId(1), 0, now);
        let frames = (0..100).filter_map(|number| {
            outbox.offer(PaneId(1), screen(&number.to_string()));
            sent(&mut outbox, now)
        });
        assert_eq!(frames.count(), MAX_FRAMES_PER_PANE);
        outbox.acknowledge();
        assert_eq!(sent(&mut outbox, now), Some((1, "99".into())));
        assert_eq!(outbox.due(), None);
    }

    #[test]
    fn a_busy_pane_does_not_starve_another_and_a_slow_rate_is_kept() {
        let (mut outbox, start) = (Outbox::default(), Instant::now());
        let later = start + Duration::from_millis(1);
        outbox.watch(PaneId(1), 0, start);
        outbox.watch(PaneId(2), 1000, start);
        outbox.offer(PaneId(1), screen(&"x".repeat(MAX_BYTES)));
        outbox.offer(PaneId(2), screen("quiet"));
        assert_eq!(sent(&mut outbox, later).unwrap().0, 1);
        outbox.offer(PaneId(1), screen("more"));
        assert_eq!(sent(&mut outbox, later), None);
        outbox.acknowledge();
        assert_eq!(sent(&mut outbox, later), Some((2, "quiet".into())));
        assert_eq!(sent(&mut outbox, later), Some((1, "more".into())));
        outbox.offer(PaneId(2), screen("soon"));
        assert_eq!(outbox.due(), Some(later + Duration::from_secs(1)));
    }
}
