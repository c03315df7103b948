//! Ends a pane whose time is up.

use overpane_keeper::protocol::ToKeeper;
use overpane_shared::pane::{Happening, Limits};
use overpane_shared::prompt::Prompt;

use crate::Effect;
use crate::context::Context;

#[derive(Default)]
pub struct TimeLimits {
    /// The start of the run that the keeper has been told to end.
    ended: Option<u64>,
}

impl TimeLimits {
    /// When, and what to say then. `idle_since` is asked only of a pane with limits.
    pub fn deadline(&self, cx: &Context, idle_since: impl FnOnce() -> Option<u64>) -> Option<(u64, String)> {
        let spawn = &cx.record.spawn;
        let applies =
            spawn.limits != Limits::default() && cx.record.is_running() && self.ended != Some(spawn.began);
        applies.then(|| spawn.deadline(idle_since()))?
    }

    /// The reason is stored first, so a server that dies here leaves the next one to finish.
    pub fn end(&mut self, cx: &mut Context, reason: String) {
        if cx.record.spawn.fate.replace(reason.clone()).is_none() {
            cx.log(Happening::OutOfTime { reason: reason.clone() });
        }
        self.ended = Some(cx.record.spawn.began);
        tell_parent(cx, &reason);
        cx.journal.hold(Effect::ToKeeper(ToKeeper::Kill));
    }
}

/// It goes through the parent's queue. The parent's log has it if that refuses.
pub fn tell_parent(cx: &mut Context, news: &str) {
    let record = &cx.record;
    let Some(pane) = record.parent else { return };
    let text =
        format!("[From overpane, about {:?} in pane {}, which you spawned.] {news}.", record.name, record.id);
    let request_id = Some(format!("fate-{}-{}", record.id, record.spawn.began));
    cx.journal
        .hold(Effect::Tell { pane, prompt: Prompt { request_id, text, queue: true, ..Prompt::default() } });
}
