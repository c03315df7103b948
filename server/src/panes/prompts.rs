//! A pane's task as it takes prompts through the gate, from callers and from its queue.

use std::collections::VecDeque;
use std::time::Duration;

use overpane_shared::pane::Happening;
use overpane_shared::paste;
use overpane_shared::prompt::{Delivery, Prompt, QueueChange, Queued, Receipt};
use tokio::sync::oneshot::error::TryRecvError;
use tokio::sync::{oneshot, watch};

use super::handle::Command;
use super::task::Task;
use super::{Handle, PaneError};
use crate::control::errand::{Errand, Step};
use crate::control::post;
use crate::control::sight::{Obstacle, Sight};
use crate::{clock, secrets};

/// How much of a prompt the event log keeps. The list of turns has all of it.
const LOGGED_TEXT: usize = 200;

/// How many receipts stay whole, with their answers, for a retry.
const RECEIPTS_KEPT: usize = 8;

pub(super) const SENDING: &str = "another prompt is on its way in";

/// A receipt, and whether it is the last.
pub(super) type Progress = (Receipt, bool);

#[derive(Default)]
pub struct Courier {
    pub errands: Vec<Errand>,
    /// Oldest first.
    receipts: VecDeque<watch::Sender<Progress>>,
    /// Answers once the files have been read, as they are before the prompt that is being typed.
    baseline: Option<oneshot::Receiver<()>>,
}

impl Courier {
    /// Of the prompt whose turn has yet to begin.
    pub fn entered_text(&self) -> Option<String> {
        self.errands.iter().find(|errand| errand.is_entered()).map(|errand| errand.text.clone())
    }
}

impl Handle {
    /// The one way in for every prompt. A refusal is a receipt too. If this is dropped before anything was
    /// typed or queued, nothing will be.
    pub async fn prompt(&self, prompt: Prompt, by: String) -> Result<Receipt, PaneError> {
        post::check(&prompt.text).map_err(PaneError::Invalid)?;
        let timeout = prompt.timeout.map(Duration::try_from_secs_f64).transpose();
        let timeout = timeout.map_err(|error| PaneError::Invalid(format!("timeout: {error}")))?;
        let wait = prompt.wait;
        let is_enough = |(receipt, is_last): &Progress| {
            *is_last || !wait && matches!(receipt.outcome, Delivery::Queued | Delivery::Submitted)
        };
        self.sync().await;
        let mut progress = self.request(|reply| Command::Prompt(prompt, by, reply)).await?;
        // It is copied at once, since a queued prompt may be on its way again a moment later.
        let waiting = async { progress.wait_for(is_enough).await.ok().map(|enough| enough.clone()) };
        let enough = tokio::time::timeout(timeout.unwrap_or(Duration::MAX), waiting).await;
        if enough.is_err() {
            self.send(Command::Recall(progress.borrow().0.id.clone()));
            let is_in_hand = |outcome| matches!(outcome, Delivery::Sending | Delivery::Queued);
            let _ = progress.wait_for(|(receipt, is_last)| *is_last || !is_in_hand(receipt.outcome)).await;
        }
        // So that whoever acts on the receipt finds it stored, and the pane as it says.
        self.settle().await;
        let last = enough.ok().flatten().unwrap_or_else(|| progress.borrow().clone());
        Ok(Receipt { timed_out: !is_enough(&last), ..last.0 })
    }

    pub async fn change_queue(&self, change: QueueChange, by: String) -> Result<(), PaneError> {
        if let QueueChange::Edit { text, .. } = &change {
            post::check(text).map_err(PaneError::Invalid)?;
        }
        self.request(|reply| Command::Queue(change, by, reply)).await
    }
}

impl Task {
    pub async fn take_prompt(&mut self, prompt: Prompt, by: String) -> watch::Receiver<Progress> {
        let id = prompt.request_id.unwrap_or_else(secrets::random::<6>);
        if let Some(outcome) = self.state.record.post.outcome(&id) {
            if self.progress(&id).is_none() {
                let reason =
                    (outcome == Delivery::Unconfirmed).then_some("the server stopped while it sent this");
                self.tell(&id, outcome, reason.map(str::to_owned), None, outcome != Delivery::Queued);
            }
            return self.follow(&id);
        }
        self.look().await;
        let (sight, post) = (self.sight(), &self.state.record.post);
        let is_taken = self.courier.errands.iter().any(Errand::holds_input);
        let obstacle = match sight.obstacle() {
            Some(Obstacle::Closed(why)) => Some(Obstacle::Closed(why)),
            _ if is_taken => Some(Obstacle::Busy(SENDING.to_owned())),
            None if prompt.queue && !post.queue.prompts.is_empty() => {
                Some(Obstacle::Unsure("others are queued"))
            }
            other => other,
        };
        let entry = sight.agent().map_or(0, |agent| agent.entry);
        let errand = Errand::new(id.clone(), by, prompt.text, entry, sight.now);
        match obstacle {
            Some(Obstacle::Closed(why)) => self.conclude(&errand, Delivery::Refused, Some(why), None),
            Some(obstacle) if prompt.queue => self.enqueue(&errand, obstacle.reason()),
            Some(Obstacle::Busy(why)) => {
                self.conclude(&errand, Delivery::Refused, Some(format!("{why}. Queue it, or wait")), None);
            }
            _ => self.set_out(errand),
        }
        let progress = self.follow(&id);
        self.commit().await;
        progress
    }

    /// The sender's time has run out, so what has not been typed yet never will be.
    pub fn recall(&mut self, id: &str) {
        let errand = self.courier.errands.iter_mut().find(|errand| errand.id == id);
        let is_in_hand = errand.map(|errand| errand.is_late = true).is_some();
        if let Some(Queued { id, by, text, .. }) = self.state.record.post.take(id).filter(|_| !is_in_hand) {
            let why = "the time ran out, and it was taken from the queue".to_owned();
            self.conclude(&Errand::new(id, by, text, 0, 0), Delivery::Refused, Some(why), None);
        }
    }

    pub fn change_queue(&mut self, change: QueueChange, by: &str) -> Result<(), PaneError> {
        // One that is only being prepared starts over, from the queue as it will be.
        let is_early =
            |errand: &mut Errand| !errand.has_typed() && self.state.record.post.place(&errand.id).is_ok();
        if let Some(errand) = self.courier.errands.pop_if(is_early) {
            self.tell(&errand.id, Delivery::Queued, None, None, false);
        }
        let mut removed = None;
        if let QueueChange::Edit { id, .. } | QueueChange::Remove { id } | QueueChange::Hold { id } = &change
        {
            if self.courier.errands.iter().any(|errand| errand.id == *id) {
                return Err(PaneError::Conflict("that prompt is being sent".to_owned()));
            }
            removed = matches!(change, QueueChange::Remove { .. }).then(|| id.clone());
        }
        self.state.record.post.change(change, by).map_err(PaneError::Conflict)?;
        if let Some(id) = removed {
            self.tell(&id, Delivery::Refused, Some(format!("{by} took it from the queue")), None, true);
        }
        self.state.dirty = true;
        Ok(())
    }

    /// Moves every prompt as far as it can go now.
    pub fn carry_prompts(&mut self, sight: &Sight) {
        for mut errand in std::mem::take(&mut self.courier.errands) {
            if self.carry(&mut errand, sight) {
                self.courier.errands.push(errand);
            }
        }
        let post = &self.state.record.post;
        if let Some(why) = &post.queue.paused {
            let why = format!("the queue is paused: {why}");
            let waiting = |sender: &&watch::Sender<Progress>| sender.borrow().0.outcome == Delivery::Queued;
            for sender in self.courier.receipts.iter().filter(waiting) {
                sender
                    .send_modify(|(receipt, is_last)| (receipt.reason, *is_last) = (Some(why.clone()), true));
            }
        }
        // The last turn's end must be known first, since it may pause the queue.
        if let (Some(next), Some(agent)) = (post.next(), sight.agent())
            && self.courier.errands.is_empty()
            && sight.obstacle().is_none()
        {
            let Queued { id, by, text, .. } = next.clone();
            self.set_out(Errand::new(id, by, text, agent.entry, sight.now));
        }
    }

    /// False once it is over.
    fn carry(&mut self, errand: &mut Errand, sight: &Sight) -> bool {
        let is_queued = self.state.record.post.place(&errand.id).is_ok();
        let is_awaited = self.progress(&errand.id).is_some_and(|sender| sender.receiver_count() > 0);
        if !errand.has_typed() && !is_queued && !is_awaited {
            self.conclude(errand, Delivery::Refused, Some("its sender went away".to_owned()), None);
            return false;
        }
        let is_held_back = is_queued && self.state.record.post.queue.paused.is_some();
        self.courier.baseline.take_if(|baseline| baseline.try_recv() != Err(TryRecvError::Empty));
        errand.awaits_baseline = self.courier.baseline.is_some();
        match errand.step(sight) {
            Step::Paste(_) if is_held_back => {
                self.tell(&errand.id, Delivery::Queued, None, None, false);
                return false;
            }
            Step::Wait => {}
            Step::Paste(mut text) => {
                if let Some(notice) = errand.takes_notice().then(|| self.take_notice()).flatten() {
                    text = errand.add_notice(&notice, sight);
                }
                self.courier.baseline = self.ask_for_baseline();
                let modes = sight.screen.as_ref().map(|screen| screen.head().modes).unwrap_or_default();
                self.type_for_control(paste::encode(&text, &modes));
            }
            Step::Enter => {
                self.type_for_control(b"\r".to_vec());
                self.tell(&errand.id, Delivery::Unconfirmed, None, None, false);
            }
            Step::Began => {
                self.state.record.post.take(&errand.id);
                self.log_prompt(errand, Delivery::Submitted, None);
                self.tell(&errand.id, Delivery::Submitted, None, None, false);
                return self.carry(errand, sight);
            }
            // It keeps its place, and goes when the agent is ready again.
            Step::Over { .. } if is_queued && !errand.has_typed() && sight.obstacle().is_some() => {
                self.tell(&errand.id, Delivery::Queued, None, None, false);
                return false;
            }
            Step::Over { outcome, reason, answer } => {
                if is_queued {
                    self.state.record.post.pause(reason.clone().unwrap_or_default());
                }
                self.conclude(errand, outcome, reason, answer);
                return false;
            }
        }
        true
    }

    fn set_out(&mut self, errand: Errand) {
        self.tell(&errand.id, Delivery::Sending, None, None, false);
        self.courier.errands.push(errand);
    }

    fn enqueue(&mut self, errand: &Errand, why: String) {
        let (id, by, text) = (errand.id.clone(), errand.by.clone(), errand.text.clone());
        match self.state.record.post.push(Queued { id, by, text, at: clock::now(), held_by: None }) {
            Ok(()) => {
                self.log_prompt(errand, Delivery::Queued, Some(why.clone()));
                self.tell(&errand.id, Delivery::Queued, Some(why), None, false);
            }
            Err(full) => self.conclude(errand, Delivery::Refused, Some(full), None),
        }
    }

    fn conclude(
        &mut self,
        errand: &Errand,
        outcome: Delivery,
        reason: Option<String>,
        answer: Option<String>,
    ) {
        if errand.holds_input() {
            self.log_prompt(errand, outcome, reason.clone());
        }
        self.tell(&errand.id, outcome, reason, answer, true);
    }

    fn log_prompt(&mut self, errand: &Errand, outcome: Delivery, reason: Option<String>) {
        let (id, by, text) = (errand.id.clone(), errand.by.clone(), errand.text.chars().take(LOGGED_TEXT));
        self.state.unstored.push(Happening::Prompt { id, by, text: text.collect(), outcome, reason });
    }

    fn tell(
        &mut self,
        id: &str,
        outcome: Delivery,
        reason: Option<String>,
        answer: Option<String>,
        is_last: bool,
    ) {
        self.state.record.post.note(id, outcome);
        self.state.dirty = true;
        let receipt = Receipt { id: id.to_owned(), pane: self.id, outcome, reason, answer, timed_out: false };
        if let Some(sender) = self.progress(id) {
            sender.send_replace((receipt, is_last));
            return;
        }
        let receipts = &mut self.courier.receipts;
        let is_idle = |sender: &watch::Sender<Progress>| sender.receiver_count() == 0;
        if let Some(oldest) = receipts.iter().position(is_idle).filter(|_| receipts.len() >= RECEIPTS_KEPT) {
            receipts.remove(oldest);
        }
        receipts.push_back(watch::Sender::new((receipt, is_last)));
    }

    fn progress(&self, id: &str) -> Option<&watch::Sender<Progress>> {
        self.courier.receipts.iter().find(|sender| sender.borrow().0.id == id)
    }

    fn follow(&self, id: &str) -> watch::Receiver<Progress> {
        self.progress(id).expect("it has just been told of").subscribe()
    }
}
