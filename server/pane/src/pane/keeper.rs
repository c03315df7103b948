//! Takes in what a pane's keeper says, and its loss.

use overpane_agents::roster::Roster;
use overpane_base::Error;
use overpane_keeper::protocol::{Answer, Greeting, Query, Signal};

use super::Pane;
use crate::{Effect, Input, Purpose, typed};

impl Pane {
    pub(super) fn greeted(&mut self, greeting: Greeting, is_adopted: bool) {
        let is_new = self.lifecycle.is_new_run(&self.cx.record, &greeting);
        self.detection.connected(is_adopted);
        if std::mem::take(&mut self.cx.record.is_from_backup) && !is_new {
            // The keeper sends no signal again that the lost database had stored.
            let status = greeting.latest.iter().filter(|signal| matches!(signal, Signal::Status(_)));
            status.for_each(|signal| self.detection.signal(&mut self.cx, signal));
            self.spread_news(None);
        }
        self.lifecycle.greeted(&mut self.cx, &mut self.flood, greeting);
        if let (Some(sandbox), Some(pids)) = (&mut self.cx.record.sandbox, self.found.take()) {
            sandbox.pids = pids;
        }
        if is_new {
            self.network.set_files(None);
            let record = &mut self.cx.record;
            record.prompts.new_run(record.course.is_unfinished());
            record.course.new_run();
            typed::new_run(&mut self.cx);
            self.detection.launched(&mut self.cx);
            self.spread_news(None);
        }
        self.cx.emit(Effect::Connected);
        if is_adopted {
            self.typing.adopted(self.cx.now());
            self.cx.emit(Effect::Ask(Query::Sync, Purpose::Nothing));
        }
        self.backlog.push_front(Input::Stirred);
    }

    pub(super) fn keeper_gone(&mut self, why: String, saved: Result<Vec<Signal>, String>) {
        if self.cx.record.is_running() {
            let code = |signal: &Signal| if let Signal::Exit(code) = signal { Some(*code) } else { None };
            let code = saved.iter().flatten().find_map(code);
            self.is_ending = true;
            self.with_roster(|roster, moment| roster.program_ended(code, moment));
            self.is_ending = false;
        }
        self.recorder.stopped();
        self.lifecycle.keeper_gone(&mut self.cx, &mut self.flood, why, saved);
        self.network.hear_supervisor(&mut self.cx);
    }

    pub(super) fn signals(&mut self, first: u64, signals: Vec<Signal>) {
        let heard = self.cx.record.last_signal;
        if self.detection.are_spins(&self.cx, &signals) {
            for (signal, number) in signals.into_iter().zip(first..).filter(|(_, number)| *number > heard) {
                self.detection.signal(&mut self.cx, &signal);
                self.lifecycle.spin(&mut self.cx, &mut self.flood, number, signal);
            }
            self.spread_news(None);
            return self.detection.spin(self.cx.now());
        }
        if self.cx.record.is_running() && !self.flood.is_behind() {
            self.with_roster(Roster::discover);
            self.detection.stir(false, self.cx.now());
        }
        for (signal, number) in signals.into_iter().zip(first..).filter(|(_, number)| *number > heard) {
            if let Signal::Clipboard(text) = &signal
                && !text.is_empty()
            {
                self.cx.emit(Effect::Clipboard(text.clone()));
            }
            self.is_ending = matches!(signal, Signal::Exit(_));
            self.detection.signal(&mut self.cx, &signal);
            self.spread_news(None);
            self.is_ending = false;
            self.lifecycle.signal(&mut self.cx, &mut self.flood, number, signal);
        }
        if !self.cx.record.is_running() {
            self.network.hear_supervisor(&mut self.cx);
            self.commit();
        } else if self.flood.admits_signals(self.cx.now().instant) {
            self.commit();
        }
    }

    pub(super) fn answered(&mut self, purpose: Purpose, answer: Result<Answer, Error>) {
        let is_fresh = matches!(purpose, Purpose::Typing) && answer.is_ok();
        if is_fresh && let Some(screen) = self.backlog.take_newest_screen() {
            self.detection.show(screen, self.cx.now());
        }
        let is_behind = answer.is_ok() && self.detection.catch_up();
        if is_fresh || is_behind {
            self.look();
        }
        let is_settled =
            matches!(purpose, Purpose::Caller(_) | Purpose::Nothing) && !is_behind && !self.flood.is_behind();
        match purpose {
            Purpose::Caller(reply) => self.cx.reply(reply, answer),
            Purpose::Recording(wish, reply) => self.recorder.answered(&mut self.cx, wish, answer, reply),
            Purpose::Typing => self.typing.answered(),
            Purpose::Nothing => {}
        }
        if is_fresh {
            self.steer(true);
        }
        if is_settled { self.flush() } else { self.commit() }
    }
}
