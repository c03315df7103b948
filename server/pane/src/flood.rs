//! Keeps one noisy program from pushing other panes' events out of the log, or from keeping the server busy.

use std::time::{Duration, Instant};

use overpane_base::rate_limit::{Rate, RateLimit};
use overpane_shared::pane::Happening;

use crate::context::Context;

/// How fast a pane may log bells and notifications, and apart from those its agents' states and alerts.
const LOG_RATE: Rate = Rate { burst: 1024, spacing: Duration::from_secs(1) };

/// How often a keeper's signals are stored and shown at once. Faster ones wait for each other.
const SIGNAL_RATE: Rate = Rate { burst: 256, spacing: Duration::from_millis(50) };

#[derive(Default)]
pub struct FloodControl {
    alerts: RateLimit,
    changes: RateLimit,
    signal_batches: RateLimit,
    last_bell: Option<Instant>,
    /// When what has been held back is to be logged.
    log_at: Option<Instant>,
    /// When signals that have had their effect are to be stored and shown.
    commit_at: Option<Instant>,
}

impl FloodControl {
    pub fn new(cx: &Context) -> Self {
        Self { log_at: (!cx.record.withheld.is_empty()).then_some(cx.now().instant), ..Self::default() }
    }

    pub fn wake_at(&self) -> Option<Instant> {
        self.log_at.into_iter().chain(self.commit_at).min()
    }

    /// Says whether a commit is due.
    pub fn tick(&mut self, cx: &mut Context) -> bool {
        let now = cx.now().instant;
        let is_due = self.wake_at().is_some_and(|at| at <= now);
        if self.log_at.is_some_and(|at| at <= now) {
            self.log_at = Some(now + LOG_RATE.spacing);
            if cx.journal.has_room() {
                self.log_withheld(cx);
            }
        }
        is_due
    }

    /// Says whether a batch of signals may be committed now. If not, it is a little later.
    pub fn admits_signals(&mut self, now: Instant) -> bool {
        let admits = !self.is_behind() && self.signal_batches.take(SIGNAL_RATE, now);
        if !admits {
            self.commit_at.get_or_insert(now + SIGNAL_RATE.spacing);
        }
        admits
    }

    pub fn is_behind(&self) -> bool {
        self.commit_at.is_some()
    }

    pub fn committed(&mut self) {
        self.commit_at = None;
    }

    pub fn bell(&mut self, cx: &mut Context) {
        let now = cx.now().instant;
        if self.last_bell.is_none_or(|last| now >= last + LOG_RATE.spacing) {
            self.last_bell = Some(now);
            self.alert(cx, Happening::Bell);
        }
    }

    pub fn alert(&mut self, cx: &mut Context, alert: Happening) {
        if self.may_alert(cx) {
            log_skipped(cx);
            cx.log(alert);
        } else {
            self.skip(cx, 1);
        }
    }

    /// The keeper has dropped this many signals.
    pub fn lost(&mut self, cx: &mut Context, count: u64) {
        self.skip(cx, count);
        if self.may_alert(cx) {
            log_skipped(cx);
        }
    }

    /// Past the limit only an agent's last state and alert are logged, within a second.
    pub fn change(&mut self, cx: &mut Context, change: Happening) {
        if cx.journal.has_room() && self.changes.take(LOG_RATE, cx.now().instant) {
            self.log_withheld(cx);
            cx.log(change);
        } else {
            let has_replaced = cx.record.withheld.keep(change);
            self.skip(cx, has_replaced.into());
        }
    }

    pub fn log_withheld(&mut self, cx: &mut Context) {
        self.log_at = None;
        log_skipped(cx);
        cx.record.withheld.take().into_iter().for_each(|event| cx.log(event));
    }

    fn may_alert(&mut self, cx: &Context) -> bool {
        cx.journal.has_room() && self.alerts.take(LOG_RATE, cx.now().instant)
    }

    fn skip(&mut self, cx: &mut Context, count: u64) {
        cx.record.withheld.skipped += count;
        cx.journal.mark_changed();
        self.log_at.get_or_insert(cx.now().instant + LOG_RATE.spacing);
    }
}

fn log_skipped(cx: &mut Context) {
    if let count @ 1.. = std::mem::take(&mut cx.record.withheld.skipped) {
        cx.log(Happening::SignalsLost { count });
    }
}
