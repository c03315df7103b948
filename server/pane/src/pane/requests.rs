//! Carries out what callers ask of a pane.

use overpane_agents::machine::Observation;
use overpane_agents::manifest::GENERIC;
use overpane_base::Error;
use overpane_shared::agent::{Report, Seen};
use overpane_shared::inbox::{Cause, Continue};
use overpane_shared::pane::Happening;
use overpane_shared::prompt::QueueChange;

use super::{MAX_REPORTERS, Pane, Renaming};
use crate::budget::Budgets;
use crate::context::Context;
use crate::queue::Leftover;
use crate::saved::Plan;
use crate::saved::TypedAgent;
use crate::{Input, Request, conversations, failed_checks, lifecycle, notices, setup, typing};

impl Pane {
    /// A commit follows.
    pub(super) fn request(&mut self, request: Request) {
        let cx = &mut self.cx;
        match request {
            Request::Settle(reply) => cx.reply(reply, Ok(())),
            Request::Rename(name, reply) => {
                let before = std::mem::replace(&mut cx.record.name, name.clone());
                cx.log(Happening::Renamed { name });
                self.renaming = Some(Renaming { before, write: cx.journal.next_write(), reply });
            }
            Request::DrivenBy { name, has_typed } => {
                if has_typed {
                    let now = cx.now().millis;
                    cx.record.decisions.keyed_by(&name, now);
                }
                lifecycle::log_driver(cx, &name);
            }
            Request::Kill { release, reply } => self.lifecycle.kill(cx, release, reply),
            Request::ForgetConversation => cx.record.conversation.reported(None),
            Request::ConversationFound(held) => conversations::found(cx, held),
            Request::PromptsRecorded(prompts) => self.continuation.hear_prompts(cx, &prompts),
            Request::AnswerRecorded { answer, at } => {
                self.with_roster(|roster, moment| {
                    roster.terminal(Observation::Recorded { answer: &answer, at }, moment)
                });
            }
            Request::Mark(is_on, reply) => {
                let result = self.mark(is_on);
                self.cx.reply(reply, result);
            }
            Request::Explain(reply) => cx.reply(reply, Ok(cx.record.roster.explain(cx.catalog()))),
            Request::Report(report, reply) => {
                let result = self.report(report);
                self.cx.reply(reply, result);
            }
            Request::Seen(name, seen, reply) => {
                mark_seen(cx, name, &seen);
                cx.reply(reply, Ok(()));
            }
            Request::Assign { name, by, reply } => {
                if cx.record.audience.assignee != name {
                    cx.record.audience.assign(name.clone());
                    cx.log(Happening::Assigned { name, by });
                }
                cx.reply(reply, Ok(()));
            }
            Request::Continue { wish, is_resumed, by, reply } => {
                self.look();
                let result = self.mend(wish, is_resumed, &by);
                self.cx.reply(reply, result);
            }
            Request::CutOff => cx.record.course.cut_off(),
            Request::WantTypedAgent => cx.record.typed.iter_mut().for_each(TypedAgent::want),
            Request::KeepGoing(is_on, reply) => {
                (cx.record.keep_going, cx.record.plan) = (is_on, Plan::default());
                cx.journal.mark_changed();
                cx.reply(reply, Ok(()));
            }
            Request::Budget(budget, reply) => {
                self.budgets.set(cx, budget);
                cx.reply(reply, Ok(()));
            }
            Request::TaskOverrun(why) => Budgets::set_task_overrun(cx, why),
            Request::Setup(state) => setup::follow(cx, state),
            Request::FailedChecks(all, reply) => {
                failed_checks::set(cx, all);
                cx.reply(reply, Ok(()));
            }
            Request::Audience(change, reply) => {
                change(&mut cx.record.audience);
                cx.journal.mark_changed();
                cx.reply(reply, Ok(()));
            }
            Request::Record(wish, order, reply) => self.recorder.request(cx, wish, order, reply),
            Request::RecordingsDeleted(reply) => {
                self.recorder.files_were_deleted();
                cx.reply(reply, Ok(()));
            }
            Request::Prompt { prompt, by, timeout, reply } => {
                self.look();
                self.steer(false);
                let view = self.view();
                self.prompts.take(&mut self.cx, &view, prompt, by, timeout, reply);
            }
            Request::Queue { change, by, reply } => {
                if change == QueueChange::Resume {
                    setup::stop_waiting(cx);
                    cx.record.course.take_cut_off();
                }
                let view = self.view();
                let result = self.prompts.change_queue(&mut self.cx, &view, change, &by);
                self.cx.reply(reply, result);
            }
            Request::Interrupt { step, by, reply } => {
                self.look();
                let view = self.view();
                let result = typing::interrupt(&mut self.cx, &view, step, by);
                self.show_typed();
                self.cx.reply(reply, result);
            }
            Request::Answer { id, answer, by, reply } => {
                match cx.record.sandbox.as_ref().and_then(|sandbox| sandbox.cards.get(&id)).cloned() {
                    Some(card) => self.network.answer(cx, card, id, answer, by, reply),
                    None => self.decisions.take_answer(cx, id, answer, by, reply),
                }
            }
            Request::HostRule { rule, by, reply } => self.network.rule_on_host(cx, rule, by, reply),
            Request::Notice(notice, reply) => {
                notices::add(cx, &notice);
                self.backlog.push_front(Input::Request(Request::Settle(reply)));
            }
        }
    }

    fn mend(&mut self, wish: Continue, is_resumed: bool, by: &str) -> Result<(), Error> {
        self.steer(false);
        let (record, at_reset) = (&self.cx.record, wish.at_reset);
        // A budget, and a doubt about the agent before this one, stay a person's to settle after a resume.
        let is_held = record.overrun.reason().is_some() || record.prompts.is_paused_for_a_person();
        if is_resumed && is_held || !is_resumed && wish.is_outdated(record.stop.as_ref()) {
            return Ok(());
        }
        let (view, id) = (self.view(), self.cx.id());
        let cx = &mut self.cx;
        let refusal = |why: &str| Err(Error::Conflict(format!("{id} is not continued: {why}")));
        let stop = cx.record.stop.clone();
        match stop.as_ref().map(|stop| stop.cause).filter(|_| !is_resumed) {
            Some(Cause::RateLimit) if at_reset && stop.as_ref().is_some_and(|stop| stop.until.is_some()) => {
                cx.record.plan.ask();
                cx.journal.mark_changed();
                return Ok(());
            }
            _ if at_reset => return refusal("it has met no usage limit whose end is known"),
            None if !is_resumed && !cx.record.prompts.queue.awaits_setup => {
                return refusal("nothing has stopped it");
            }
            Some(Cause::Stalled) => return refusal("only a person at its terminal can mend that"),
            Some(cause) if cause.is_check() => return refusal("no agent runs in it to take the failure"),
            Some(Cause::Failed | Cause::RateLimit) => {
                if let Some(obstacle) = view.state_obstacle() {
                    return refusal(&obstacle.reason());
                }
                self.continuation.go_on(cx, &view, by);
            }
            Some(Cause::Draft) if view.clear_key(0).is_none() => {
                return refusal("no manifest gives its `clear_keys`");
            }
            Some(Cause::Draft) => {
                cx.log(Happening::DraftCleared { by: by.to_owned(), text: view.draft().unwrap_or_default() });
                cx.record.prompts.set_leftover(Some(Leftover::Anything));
            }
            _ => {
                self.budgets.raise(cx);
                if !is_resumed {
                    setup::stop_waiting(cx);
                }
                if cx.record.course.take_cut_off() {
                    self.continuation.go_on(cx, &view, by);
                }
                self.prompts.change_queue(cx, &view, QueueChange::Resume, by)?;
            }
        }
        Ok(())
    }

    fn mark(&mut self, is_on: bool) -> Result<(), Error> {
        self.look();
        let mut marked = Ok(false);
        match is_on {
            true if !self.cx.record.is_running() => marked = Err("its program is not running".to_owned()),
            true => self.with_roster(|roster, moment| marked = roster.mark(moment)),
            false => self.with_roster(|roster, moment| roster.unmark(moment)),
        }
        let is_own_program =
            marked.map_err(|why| Error::Conflict(format!("{} is not marked: {why}", self.cx.id())))?;
        // The mark of the pane's own program holds for its next runs too.
        let named = &mut self.cx.record.agent;
        named.take_if(|kind| !is_on && kind == GENERIC);
        if is_own_program {
            named.get_or_insert_with(|| GENERIC.to_owned());
        }
        self.cx.journal.mark_changed();
        self.detection.stir(true, self.cx.now());
        Ok(())
    }

    fn report(&mut self, mut report: Report) -> Result<(), Error> {
        if !self.accepts(&report.token) {
            return Err(Error::Conflict(format!(
                "the report is from a launch of {} that has ended",
                self.cx.id()
            )));
        }
        report.ancestors.truncate(MAX_REPORTERS);
        if self.cx.record.sandbox.is_some() {
            report.ancestors =
                report.ancestors.iter().filter_map(|pid| self.reporters.get(pid).copied()).collect();
        }
        self.recorder.report(&mut self.cx, &report);
        self.with_roster(|roster, moment| {
            roster.discover(moment);
            roster.report(&report, moment);
        });
        self.cx.journal.mark_changed();
        self.detection.stir(false, self.cx.now());
        Ok(())
    }
}

fn mark_seen(cx: &mut Context, name: String, Seen { revision, dismiss }: &Seen) {
    if let Some(stop) = cx.record.stop.as_mut().filter(|stop| stop.revision <= *revision)
        && (*dismiss || !stop.is_lasting)
    {
        stop.dismissed_by.insert(name.clone());
    }
    if !dismiss {
        let seen = cx.record.seen.entry(name).or_default();
        *seen = cx.record.roster.revision().min(*revision).max(*seen);
    }
    cx.journal.mark_changed();
}
