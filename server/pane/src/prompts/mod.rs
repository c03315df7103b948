//! Takes prompts through the readiness gate, from callers and from the pane's queue.
//!
//! That a prompt is being sent is stored before any of it is typed. So after a crash it is reported as unconfirmed,
//! and is never sent again by itself.

mod delivery;
mod receipts;

use std::time::{Duration, Instant};

use overpane_agents::machine::Effect;
use overpane_agents::roster::News;
use overpane_base::{Error, clock};
use overpane_shared::agent::Agent;
use overpane_shared::pane::Happening;
use overpane_shared::prompt::{Delivery, Prompt, QueueChange, Queued, Readiness, Receipt, Takes};
use overpane_shared::{keys, paste};

use self::delivery::{PromptDelivery, Step};
use self::receipts::{Patience, Receipts, Waiter};
use crate::agent_view::{AgentView, Obstacle, sample_of};
use crate::context::Context;
use crate::queue::{Leftover, Pause};
use crate::turns::TurnClock;
use crate::{Reply, notices};

/// How much of a prompt the event log keeps. The list of turns has all of it.
const LOGGED_TEXT: usize = 200;

/// Ctrl+U.
const KILL_LINE: u8 = 0x15;

const SENDING: &str = "another prompt is on its way in";

/// Whether a prompt is being typed.
pub fn is_sending(readiness: &Readiness) -> bool {
    readiness.reason.as_deref() == Some(SENDING)
}

#[derive(Default)]
pub struct Prompts {
    /// Each with the number of the write that says that it is being sent.
    deliveries: Vec<(PromptDelivery, u64)>,
    receipts: Receipts,
    readiness: Readiness,
}

impl Prompts {
    pub fn readiness(&self) -> &Readiness {
        &self.readiness
    }

    /// Of the prompt whose turn has yet to begin.
    pub fn entered_text(&self) -> Option<&str> {
        self.in_hand().find(|prompt| prompt.is_entered()).map(|prompt| prompt.text.as_str())
    }

    /// Whether time alone can move one on.
    pub fn is_timed(&self) -> bool {
        self.in_hand().any(PromptDelivery::is_timed)
    }

    pub fn has_work(&self, cx: &Context) -> bool {
        let (prompts, now) = (&cx.record.prompts, cx.now().millis);
        !self.deliveries.is_empty() || prompts.next(now).is_some() || prompts.next_time(now).is_some()
    }

    /// Whether a prompt is on its way into the input box, or is about to be.
    pub fn is_moving(&self, cx: &Context) -> bool {
        self.holds_input() || cx.record.prompts.next(cx.now().millis).is_some()
    }

    pub fn set_back(&mut self, by: u64) {
        self.deliveries.iter_mut().for_each(|(prompt, _)| prompt.set_back(by));
    }

    pub fn hear_reading(&mut self, id: &str, has_read: bool) {
        let its = self.deliveries.iter_mut().filter(|(prompt, _)| prompt.id == id);
        its.for_each(|(prompt, _)| prompt.hear_reading(has_read));
    }

    pub fn hear(&mut self, cx: &mut Context, news: &[News]) {
        let now = cx.now().millis;
        for News { agent, effect, .. } in news {
            if let Effect::TurnBegan { prompt: Some(text) } | Effect::TurnPrompt(text) = effect
                && let Some(Queued { id, by, text, .. }) = cx.record.prompts.confirm(text)
            {
                self.conclude(cx, &PromptDelivery::new(id, by, text, 0, 0), Delivery::Submitted, None, None);
            }
            self.deliveries.iter_mut().for_each(|(prompt, _)| prompt.hear(agent, effect, now));
        }
    }

    /// A prompt whose id is known is not sent again, and its caller hears how the first one fares.
    pub fn take(
        &mut self,
        cx: &mut Context,
        view: &AgentView,
        prompt: Prompt,
        by: String,
        timeout: Option<Duration>,
        reply: Reply<Receipt>,
    ) {
        let id = prompt.request_id.unwrap_or_default();
        let deadline = timeout.and_then(|timeout| cx.now().instant.checked_add(timeout));
        let patience = deadline.map_or(Patience::Endless, Patience::Until);
        self.receipts.add_waiter(Waiter { id: id.clone(), wants_end: prompt.wait, patience, reply });
        match cx.record.prompts.outcome(&id) {
            Some(_) if self.receipts.has(&id) => {}
            Some(outcome) => {
                let reason = (outcome == Delivery::Unconfirmed)
                    .then(|| "the server stopped while it sent this".to_owned());
                self.tell(cx, &id, outcome, reason, None, outcome != Delivery::Queued);
            }
            None => {
                let entry = view.agent().map_or(0, |agent| agent.entry);
                let mut delivery = PromptDelivery::new(id, by, prompt.text, entry, view.now);
                (delivery.may_queue, delivery.steers) = (prompt.queue, prompt.steer);
                self.admit(cx, view, delivery, prompt.at);
            }
        }
        // Now, since a queued prompt may be on its way a moment later.
        self.receipts.hand_out(cx);
    }

    pub fn change_queue(
        &mut self,
        cx: &mut Context,
        view: &AgentView,
        change: QueueChange,
        by: &str,
    ) -> Result<(), Error> {
        if let QueueChange::Steer { id } = &change {
            return self.steer_with(cx, view, id);
        }
        // One that is only being prepared starts over, from the queue as it will be.
        let is_early =
            |(it, _): &mut (PromptDelivery, u64)| !it.has_typed() && cx.record.prompts.place(&it.id).is_ok();
        if let Some((prompt, _)) = self.deliveries.pop_if(is_early) {
            self.tell(cx, &prompt.id, Delivery::Queued, None, None, false);
        }
        let mut removed = None;
        if let QueueChange::Edit { id, .. } | QueueChange::Remove { id } | QueueChange::Hold { id } = &change
        {
            if self.in_hand().any(|prompt| prompt.id == *id) {
                return Err(Error::Conflict("that prompt is being sent".to_owned()));
            }
            removed = matches!(change, QueueChange::Remove { .. }).then(|| id.clone());
        }
        cx.record.prompts.change(change, by).map_err(Error::Conflict)?;
        if let Some(id) = removed {
            self.tell(cx, &id, Delivery::Refused, Some(format!("{by} took it from the queue")), None, true);
        }
        cx.journal.mark_changed();
        Ok(())
    }

    fn steer_with(&mut self, cx: &mut Context, view: &AgentView, id: &str) -> Result<(), Error> {
        let place = cx.record.prompts.place(id).map_err(Error::Conflict)?;
        let Queued { id, by, text, .. } = cx.record.prompts.queue.prompts[place].clone();
        let mut prompt = PromptDelivery::new(id, by, text, 0, view.now);
        prompt.steers = true;
        let obstacle = prompt.obstacle(view).map(|obstacle| obstacle.reason());
        if let Some(why) = obstacle.or_else(|| self.holds_input().then(|| SENDING.to_owned())) {
            return Err(Error::Conflict(format!("it stays in the queue: {why}")));
        }
        self.set_out(cx, prompt);
        Ok(())
    }

    pub fn wake_at(&self) -> Option<Instant> {
        self.receipts.wake_at()
    }

    /// What has not been typed when its sender's time runs out never will be. Says whether a commit is due.
    pub fn tick(&mut self, cx: &mut Context) -> bool {
        let overdue = self.receipts.take_overdue(cx.now().instant);
        for id in &overdue {
            let in_hand = self.deliveries.iter_mut().find(|(prompt, _)| prompt.id == *id);
            let is_in_hand = in_hand.map(|(prompt, _)| prompt.is_late = true).is_some();
            if let Some(Queued { id, by, text, .. }) = cx.record.prompts.take(id).filter(|_| !is_in_hand) {
                let why = "the time ran out, and it was taken from the queue".to_owned();
                self.conclude(
                    cx,
                    &PromptDelivery::new(id, by, text, 0, 0),
                    Delivery::Refused,
                    Some(why),
                    None,
                );
            }
        }
        self.receipts.hand_out(cx);
        !overdue.is_empty()
    }

    /// Moves every prompt as far as it can go now.
    pub fn carry(&mut self, cx: &mut Context, view: &AgentView, turns: &mut TurnClock) {
        for (mut prompt, write) in std::mem::take(&mut self.deliveries) {
            if !cx.journal.has_ended(write) || self.carry_one(cx, view, turns, &mut prompt) {
                self.deliveries.push((prompt, write));
            }
        }
        cx.record.prompts.queue.paused.iter().for_each(|why| self.receipts.queue_is_paused(why));
        // The last turn's end must be known first, since it may pause the queue.
        if let (Some(next), Some(agent)) = (cx.record.prompts.next(view.now), view.agent())
            && self.deliveries.is_empty()
            && matches!(view.obstacle(), None | Some(Obstacle::Leftover))
        {
            let Queued { id, by, text, .. } = next.clone();
            self.set_out(cx, PromptDelivery::new(id, by, text, agent.entry, view.now));
        }
        self.receipts.hand_out(cx);
        self.readiness = match self.holds_input() {
            true => Readiness { takes: Takes::Later, reason: Some(SENDING.to_owned()), steers: false },
            false => view.readiness(),
        };
    }

    fn in_hand(&self) -> impl Iterator<Item = &PromptDelivery> {
        self.deliveries.iter().map(|(prompt, _)| prompt)
    }

    pub fn holds_input(&self) -> bool {
        self.in_hand().any(PromptDelivery::holds_input)
    }

    fn admit(&mut self, cx: &mut Context, view: &AgentView, prompt: PromptDelivery, at: Option<String>) {
        let may_queue = prompt.may_queue || at.is_some();
        let is_limited = |agent: &&Agent| {
            let until = agent.retry_at.as_deref().and_then(clock::parse);
            agent.has_reason(Agent::RATE_LIMIT) && until.is_some_and(|until| until > view.now)
        };
        let limited = view.agent().filter(is_limited).filter(|_| may_queue && at.is_none());
        let is_behind =
            cx.record.prompts.due(view.now).is_some() && !(prompt.steers && view.takes_steering());
        let obstacle = match prompt.obstacle(view).filter(|obstacle| *obstacle != Obstacle::Leftover) {
            Some(Obstacle::Closed(why)) => Some(Obstacle::Closed(why)),
            _ if at.is_some() => Some(Obstacle::Unsure("it waits for its time")),
            _ if limited.is_some() => Some(Obstacle::Unsure("the agent has met a usage limit")),
            _ if self.holds_input() => Some(Obstacle::Busy(SENDING.to_owned())),
            None if may_queue && is_behind => Some(Obstacle::Unsure("others are queued")),
            other => other,
        };
        match obstacle {
            Some(Obstacle::Closed(why)) => self.conclude(cx, &prompt, Delivery::Refused, Some(why), None),
            Some(obstacle) if may_queue => {
                self.enqueue(cx, &prompt, obstacle.reason(), at);
                limited.into_iter().for_each(|agent| cx.record.prompts.agent_changed(agent));
            }
            Some(Obstacle::Busy(why)) => {
                self.conclude(
                    cx,
                    &prompt,
                    Delivery::Refused,
                    Some(format!("{why}. Queue it, or wait")),
                    None,
                );
            }
            _ => self.set_out(cx, prompt),
        }
    }

    /// False once it is over.
    fn carry_one(
        &mut self,
        cx: &mut Context,
        view: &AgentView,
        turns: &mut TurnClock,
        prompt: &mut PromptDelivery,
    ) -> bool {
        let is_queued = cx.record.prompts.place(&prompt.id).is_ok();
        if !prompt.has_typed() && !is_queued && !self.receipts.is_awaited(&prompt.id) {
            self.conclude(cx, prompt, Delivery::Refused, Some("its sender went away".to_owned()), None);
            return false;
        }
        let is_held_back = is_queued && !prompt.steers && cx.record.prompts.next(view.now).is_none();
        prompt.awaits_baseline = turns.awaits_baseline();
        match prompt.step(view) {
            Step::Paste(_) | Step::Clear(_) if is_held_back => {
                self.tell(cx, &prompt.id, Delivery::Queued, None, None, false);
                return false;
            }
            Step::Wait => {}
            Step::Clear(key) => {
                cx.record.prompts.set_leftover(Some(Leftover::Anything));
                cx.type_in(keys::encode(&key, &view.modes()));
            }
            Step::Paste(mut text) => {
                if let Some(notice) = prompt.takes_notice().then(|| notices::take(cx)).flatten() {
                    text = prompt.add_notice(&notice, view);
                }
                cx.record.prompts.set_leftover(Some(Leftover::Prompt(sample_of(&text))));
                cx.journal.mark_changed();
                turns.ask_for_baseline(cx, true);
                cx.type_in(paste::encode(&text, &view.modes()));
            }
            Step::Enter => {
                cx.type_in(b"\r".to_vec());
                self.tell(cx, &prompt.id, Delivery::Unconfirmed, None, None, false);
            }
            Step::CheckReading(pid) => {
                cx.start_job(crate::Job::TakeBackUnread { prompt: prompt.id.clone(), pid })
            }
            Step::Erase => cx.type_in(vec![KILL_LINE]),
            // It keeps its place. What was pasted is cleared when the input box is back.
            Step::Overtaken(_) if is_queued => {
                self.tell(cx, &prompt.id, Delivery::Queued, None, None, false);
                return false;
            }
            Step::Overtaken(why) if prompt.may_queue && !prompt.is_late && view.agent().is_some() => {
                self.enqueue_first(cx, prompt, why);
                return false;
            }
            Step::Overtaken(why) => {
                self.conclude(cx, prompt, Delivery::Refused, Some(why), None);
                return false;
            }
            Step::Began => {
                cx.record.prompts.set_last_sent(prompt.text.clone());
                cx.record.prompts.take(&prompt.id);
                log(cx, prompt, Delivery::Submitted, None);
                self.tell(cx, &prompt.id, Delivery::Submitted, None, None, false);
                return self.carry_one(cx, view, turns, prompt);
            }
            // It keeps its place, and goes when the agent is ready again.
            Step::Over { .. } if is_queued && !prompt.has_typed() && view.obstacle().is_some() => {
                // What these keys have not cleared is left to a person.
                if view.obstacle() == Some(Obstacle::Leftover) && view.is_settled() {
                    cx.record.prompts.set_leftover(None);
                }
                self.tell(cx, &prompt.id, Delivery::Queued, None, None, false);
                return false;
            }
            Step::Over { reason: Some(why), .. } if prompt.can_wait(view) => {
                self.enqueue_first(cx, prompt, why);
                return false;
            }
            Step::Over { outcome, reason, answer } => {
                if is_queued {
                    cx.record.prompts.pause(Pause::Doubt, reason.clone().unwrap_or_default());
                }
                self.conclude(cx, prompt, outcome, reason, answer);
                return false;
            }
        }
        true
    }

    fn set_out(&mut self, cx: &mut Context, prompt: PromptDelivery) {
        self.tell(cx, &prompt.id, Delivery::Sending, None, None, false);
        self.deliveries.push((prompt, cx.journal.next_write()));
    }

    /// Whatever has been queued meanwhile was sent after it.
    fn enqueue_first(&mut self, cx: &mut Context, prompt: &PromptDelivery, why: String) {
        self.enqueue(cx, prompt, why, None);
        // A full queue has refused it.
        let _ = cx.record.prompts.change(QueueChange::Move { id: prompt.id.clone(), to: 0 }, &prompt.by);
    }

    fn enqueue(
        &mut self,
        cx: &mut Context,
        prompt: &PromptDelivery,
        why: String,
        not_before: Option<String>,
    ) {
        let (id, by, text) = (prompt.id.clone(), prompt.by.clone(), prompt.text.clone());
        let at = clock::text(cx.now().millis);
        match cx.record.prompts.push(Queued { id, by, text, at, held_by: None, not_before }) {
            Ok(()) => {
                log(cx, prompt, Delivery::Queued, Some(why.clone()));
                self.tell(cx, &prompt.id, Delivery::Queued, Some(why), None, false);
            }
            Err(full) => self.conclude(cx, prompt, Delivery::Refused, Some(full), None),
        }
    }

    fn conclude(
        &mut self,
        cx: &mut Context,
        prompt: &PromptDelivery,
        outcome: Delivery,
        reason: Option<String>,
        answer: Option<String>,
    ) {
        if prompt.holds_input() {
            log(cx, prompt, outcome, reason.clone());
        }
        self.tell(cx, &prompt.id, outcome, reason, answer, true);
    }

    fn tell(
        &mut self,
        cx: &mut Context,
        id: &str,
        outcome: Delivery,
        reason: Option<String>,
        answer: Option<String>,
        is_last: bool,
    ) {
        cx.record.prompts.note(id, outcome);
        cx.journal.mark_changed();
        let receipt = Receipt { id: id.to_owned(), pane: cx.id(), outcome, reason, answer, timed_out: false };
        self.receipts.set(receipt, is_last);
    }
}

fn log(cx: &mut Context, prompt: &PromptDelivery, outcome: Delivery, reason: Option<String>) {
    let (id, by, text) = (prompt.id.clone(), prompt.by.clone(), prompt.text.chars().take(LOGGED_TEXT));
    cx.log(Happening::Prompt { id, by, text: text.collect(), outcome, reason });
}
