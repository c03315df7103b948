//! How far each prompt has got, and who waits to hear.

use std::collections::VecDeque;
use std::time::Instant;

use overpane_shared::prompt::{Delivery, Receipt};

use crate::Reply;
use crate::context::Context;

/// How many receipts stay whole, with their answers, for a retry.
const KEPT: usize = 8;

#[derive(Default)]
pub struct Receipts {
    /// Oldest first, each with whether it is the last for its prompt.
    latest: VecDeque<(Receipt, bool)>,
    waiters: Vec<Waiter>,
}

pub struct Waiter {
    pub id: String,
    /// It waits for the end of the turn, and not only for its start or for a place in the queue.
    pub wants_end: bool,
    pub patience: Patience,
    pub reply: Reply<Receipt>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    Endless,
    Until(Instant),
    /// It waits only to learn whether the prompt was typed.
    Spent,
}

impl Receipts {
    pub fn has(&self, id: &str) -> bool {
        self.latest.iter().any(|(receipt, _)| receipt.id == id)
    }

    pub fn set(&mut self, receipt: Receipt, is_last: bool) {
        if let Some(known) = self.latest.iter_mut().find(|(known, _)| known.id == receipt.id) {
            *known = (receipt, is_last);
            return;
        }
        let is_idle = |(old, _): &(Receipt, bool)| self.waiters.iter().all(|waiter| waiter.id != old.id);
        if let Some(oldest) = self.latest.iter().position(is_idle).filter(|_| self.latest.len() >= KEPT) {
            self.latest.remove(oldest);
        }
        self.latest.push_back((receipt, is_last));
    }

    /// Those who wait for a queued prompt hear that it will not go by itself.
    pub fn queue_is_paused(&mut self, why: &str) {
        for (receipt, is_last) in self.latest.iter_mut().filter(|(it, _)| it.outcome == Delivery::Queued) {
            (receipt.reason, *is_last) = (Some(format!("the queue is paused: {why}")), true);
        }
    }

    pub fn add_waiter(&mut self, waiter: Waiter) {
        self.waiters.push(waiter);
    }

    pub fn is_awaited(&self, id: &str) -> bool {
        self.waiters.iter().any(|waiter| waiter.id == id && !waiter.reply.is_abandoned())
    }

    pub fn wake_at(&self) -> Option<Instant> {
        let deadline =
            |waiter: &Waiter| if let Patience::Until(at) = waiter.patience { Some(at) } else { None };
        self.waiters.iter().filter_map(deadline).min()
    }

    /// The ids of the prompts whose senders' time has just run out.
    pub fn take_overdue(&mut self, now: Instant) -> Vec<String> {
        let is_overdue = |waiter: &&mut Waiter| matches!(waiter.patience, Patience::Until(at) if at <= now);
        let overdue = self.waiters.iter_mut().filter(is_overdue).map(|waiter| {
            waiter.patience = Patience::Spent;
            waiter.id.clone()
        });
        overdue.collect()
    }

    /// Answers each waiter who has heard enough.
    pub fn hand_out(&mut self, cx: &mut Context) {
        for waiter in std::mem::take(&mut self.waiters).into_iter().filter(|it| !it.reply.is_abandoned()) {
            let Some((receipt, is_last)) = self.latest.iter().find(|(it, _)| it.id == waiter.id) else {
                continue;
            };
            let has_begun = matches!(receipt.outcome, Delivery::Queued | Delivery::Submitted);
            let is_enough = *is_last || has_begun && !waiter.wants_end;
            let is_in_hand = matches!(receipt.outcome, Delivery::Sending | Delivery::Queued);
            if is_enough || waiter.patience == Patience::Spent && !is_in_hand {
                cx.reply(waiter.reply, Ok(Receipt { timed_out: !is_enough, ..receipt.clone() }));
            } else {
                self.waiters.push(waiter);
            }
        }
    }
}
