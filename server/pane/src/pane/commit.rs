//! Moves on what waits to be typed, stores what has happened, and then shows it.

use overpane_base::Error;
use overpane_shared::pane::Happening;

use super::{Pane, Renaming};
use crate::journal::{Flush, Release};
use crate::stops::Signs;
use crate::{Effect, typed};

/// The longest sleep before a time of day, in milliseconds. Timers stand still while the machine is suspended.
const LONGEST_SLEEP: u64 = 30_000;

impl Pane {
    /// Moves the cards and the prompts on. Only with `is_fresh` is anything typed.
    pub(super) fn steer(&mut self, is_fresh: bool) {
        if self.detection.is_catching_up() && self.lifecycle.has_keeper() {
            return;
        }
        let (view, now) = (self.view().confirmed(is_fresh), self.cx.now());
        let cx = &mut self.cx;
        self.decisions.carry(cx, &view);
        self.budgets.carry(cx, &view);
        self.continuation.carry(cx, &view, self.prompts.is_moving(cx));
        if !self.prompts.holds_input() {
            self.continuation.repeat_unrecorded(cx, &view);
        }
        self.prompts.carry(cx, &view, &mut self.turns);
        let awaits_shell = typed::carry(cx, &view);
        let is_moving = self.prompts.is_moving(cx) || self.continuation.is_under_way();
        self.stops.update(cx, &view, Signs { limit: self.continuation.outlook(cx, &view), is_moving });
        self.show_typed();

        let is_busy = self.decisions.is_answering() || self.prompts.is_timed() || self.continuation.is_busy();
        self.typing.plan(is_busy || awaits_shell, self.cx.record.decisions.due(), now);
        let times = [
            self.budgets.wake_at(),
            self.continuation.wake_at(),
            self.stops.wake_at(),
            self.cx.record.prompts.next_time(now.millis),
            typed::is_coming(&self.cx).then_some(u64::MAX),
        ];
        let latest = now.millis + LONGEST_SLEEP;
        self.alarm = times.into_iter().flatten().min().map(|at| now.instant_of(at.min(latest)));
    }

    pub(super) fn commit(&mut self) {
        self.flood.committed();
        self.steer(false);
        self.detection.adjust_tap(&mut self.cx);
        self.conversations.tell(&mut self.cx);
        self.flush();
    }

    /// Stores what has happened, and only then shows it and lets others forget it.
    pub(super) fn flush(&mut self) {
        self.recorder.mark(&mut self.cx);
        if !self.cx.journal.is_ready() {
            return;
        }
        let shown = Box::new(self.describe());
        match self.cx.journal.flush(&self.cx.record, shown, self.spool.delivered()) {
            Flush::Write(write) => self.cx.emit(Effect::Persist(write)),
            Flush::Release(release) => {
                self.release(release, true);
                self.lifecycle.wind_up(&mut self.cx);
            }
        }
    }

    /// If the database has failed, the pane goes on and the write is tried again.
    pub(super) fn stored(&mut self, number: u64, result: Result<(), Error>) {
        let now = self.cx.now().instant;
        let Some(mut release) = self.cx.journal.end_write(number, result.is_ok(), now) else { return };
        if let Some(Renaming { before, reply, .. }) =
            self.renaming.take_if(|renaming| renaming.write <= number)
        {
            if result.is_ok() {
                self.cx.emit(Effect::SaveCopy);
            } else {
                self.cx.journal.retract(|event| matches!(event, Happening::Renamed { .. }));
                release.shown.name.clone_from(&before);
                self.cx.record.name = before;
            }
            release.effects.push(reply.with(result.clone()));
        }
        self.release(release, result.is_ok());
        match self.cx.journal.is_flush_due() {
            true => self.flush(),
            false => self.lifecycle.wind_up(&mut self.cx),
        }
    }

    fn release(&mut self, Release { shown, effects, forgettable }: Release, is_stored: bool) {
        if is_stored {
            self.lifecycle.acknowledge(&mut self.cx, forgettable.signals);
            self.spool.remove(&mut self.cx, forgettable.hooks);
        }
        self.cx.emit(Effect::Publish(shown));
        effects.into_iter().for_each(|effect| self.cx.emit(effect));
    }
}
