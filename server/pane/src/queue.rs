//! What is stored of a pane's prompts: its queue, and how far the last ones got.

use std::collections::VecDeque;

use overpane_agents::request::squashed;
use overpane_base::clock;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::prompt::{Delivery, MAX_PROMPT, Queue, QueueChange, Queued};
use serde::{Deserialize, Serialize};

const MAX_QUEUED: usize = 100;
const MAX_QUEUED_BYTES: usize = 1 << 20;

/// A retry comes long before this many other prompts.
const STUBS_KEPT: usize = 64;

/// How the id begins of a prompt that is the message of a denial.
const CORRECTION: &str = "denial-";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PromptQueue {
    pub queue: Queue,
    /// Newest last.
    stubs: VecDeque<(String, Delivery)>,
    /// `None` also in a record of the first release, whose pause only a person lifts.
    pause: Option<Pause>,
    /// A stop has been shown since the queue was paused.
    is_pause_told: bool,
    /// The last prompt that was entered, until its turn has finished.
    last_sent: Option<String>,
    leftover: Option<Leftover>,
}

/// Why a queue is paused, which decides what lifts that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pause {
    Asked,
    /// Nobody knows whether the agent has had the next prompt.
    Doubt,
    /// The next turn lifts it, and a prompt that is queued for a time goes in spite of it.
    Limit,
    Failure,
    Interrupt,
    /// The next run lifts it, unless a turn was left unfinished.
    Ended,
    Budget,
}

/// What may be cleared out of the input box.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Leftover {
    /// What overpane itself has typed, by both its ends. No person has typed there since.
    Prompt(String),
    /// A person has asked for it, or a leftover is half cleared.
    Anything,
}

pub fn check(text: &str) -> Result<(), String> {
    match text {
        _ if text.chars().all(|c| c.is_whitespace() || c.is_control()) => {
            Err("the prompt is empty".to_owned())
        }
        _ if text.len() > MAX_PROMPT => {
            Err(format!("a prompt may take {} KiB at most. Put the rest in a file", MAX_PROMPT >> 10))
        }
        _ => Ok(()),
    }
}

impl PromptQueue {
    /// How far a prompt got, unless it was refused: then it may be tried again.
    pub fn outcome(&self, id: &str) -> Option<Delivery> {
        let stub = self.stubs.iter().find(|stub| stub.0 == id).map(|stub| stub.1);
        stub.filter(|outcome| *outcome != Delivery::Refused).or(self.place(id).ok().map(|_| Delivery::Queued))
    }

    pub fn note(&mut self, id: &str, outcome: Delivery) {
        self.stubs.retain(|stub| stub.0 != id);
        self.stubs.push_back((id.to_owned(), outcome));
        self.stubs.drain(..self.stubs.len().saturating_sub(STUBS_KEPT));
    }

    /// Nobody knows whether the last server sent Enter for the prompt that it had in hand.
    pub fn after_restart(&mut self) {
        for (id, outcome) in &mut self.stubs {
            if matches!(outcome, Delivery::Sending | Delivery::Unconfirmed) {
                *outcome = Delivery::Unconfirmed;
                let would_go = self.queue.paused.is_none() || id.starts_with(CORRECTION);
                if would_go && self.queue.prompts.iter().any(|prompt| prompt.id == *id) {
                    let why = "the server stopped while it sent a prompt. If the agent has had it, take it from the \
                               queue. If it is in the input box, clear the box";
                    (self.queue.paused, self.pause) = (Some(why.to_owned()), Some(Pause::Doubt));
                    self.is_pause_told = false;
                }
            }
        }
    }

    pub fn push(&mut self, prompt: Queued) -> Result<(), String> {
        if self.queue.prompts.len() >= MAX_QUEUED || self.bytes() + prompt.text.len() > MAX_QUEUED_BYTES {
            return Err(full());
        }
        self.queue.prompts.push(prompt);
        Ok(())
    }

    /// Even into a full queue, which then goes on.
    pub fn put_first(&mut self, prompt: Queued) {
        self.queue.prompts.insert(0, prompt);
        self.resume();
    }

    /// The message of a denial that has ended a turn. It goes next, though that has paused the queue.
    pub fn put_correction(&mut self, decision: &str, by: String, text: String, now: u64) {
        let (id, at) = (format!("{CORRECTION}{decision}"), clock::text(now));
        self.queue.prompts.insert(0, Queued { id, by, text, at, ..Queued::default() });
    }

    pub fn has_prompts(&self) -> bool {
        !self.queue.prompts.is_empty()
    }

    /// The first that does not wait for a time. `now` is in Unix milliseconds.
    pub fn due(&self, now: u64) -> Option<&Queued> {
        self.queue.prompts.iter().find(|prompt| time_of(prompt).is_none_or(|at| at <= now))
    }

    pub fn next(&self, now: u64) -> Option<&Queued> {
        let next = match self.pause.filter(|_| self.queue.paused.is_some()) {
            Some(Pause::Interrupt | Pause::Asked) => {
                self.queue.prompts.first().filter(|it| it.id.starts_with(CORRECTION))
            }
            Some(Pause::Limit) => {
                self.queue.prompts.iter().find(|it| time_of(it).is_some_and(|at| at <= now))
            }
            _ => self.due(now).filter(|_| self.queue.paused.is_none()),
        };
        next.filter(|next| next.held_by.is_none() && !self.queue.awaits_setup)
    }

    /// When the next prompt that waits for a time is due.
    pub fn next_time(&self, now: u64) -> Option<u64> {
        self.queue.prompts.iter().filter_map(time_of).filter(|at| *at > now).min()
    }

    pub fn take(&mut self, id: &str) -> Option<Queued> {
        let taken = self.queue.prompts.remove(self.place(id).ok()?);
        self.queue.paused.take_if(|_| self.queue.prompts.is_empty());
        if id.starts_with(CORRECTION) && self.outcome(id).is_some_and(|outcome| outcome != Delivery::Queued) {
            self.lift(Pause::Interrupt);
        }
        Some(taken)
    }

    /// The newer reason stands, unless the older one asks more of a person.
    pub fn pause(&mut self, pause: Pause, why: String) {
        let stands = self.is_paused_for_a_person()
            || self.queue.paused.is_some()
                && matches!(
                    (self.pause, pause),
                    (_, Pause::Ended)
                        | (Some(Pause::Interrupt | Pause::Budget), Pause::Interrupt)
                        | (Some(Pause::Failure | Pause::Interrupt), Pause::Budget)
                );
        if self.has_prompts() && !stands {
            self.is_pause_told &= self.queue.paused.is_some();
            (self.queue.paused, self.pause) = (Some(why), Some(pause));
        }
    }

    /// Does nothing to a pause for another reason.
    fn lift(&mut self, pause: Pause) {
        self.queue.paused.take_if(|_| self.pause == Some(pause));
    }

    /// A turn that the budget has cut off still holds the queue.
    pub fn lift_budget(&mut self, is_cut_off: bool) {
        if self.queue.paused.take_if(|_| self.pause == Some(Pause::Budget)).is_some() && is_cut_off {
            self.pause(Pause::Interrupt, "the last turn was cut off".to_owned());
            self.is_pause_told = true;
        }
    }

    pub fn resume(&mut self) {
        self.queue.paused = None;
    }

    /// Whether nothing that the agent does can lift its pause.
    pub fn is_paused_for_a_person(&self) -> bool {
        self.queue.paused.is_some() && matches!(self.pause, None | Some(Pause::Asked | Pause::Doubt))
    }

    /// Whether its pause is nobody's wish, and has not been part of a stop yet.
    pub fn is_pause_news(&self) -> bool {
        self.pause != Some(Pause::Asked) && !self.is_pause_told
    }

    pub fn tell_pause(&mut self) {
        self.is_pause_told = self.queue.paused.is_some();
    }

    /// Whether the time of a prompt has come in between.
    pub fn has_fallen_due(&self, after: u64, now: u64) -> bool {
        self.queue.prompts.iter().filter_map(time_of).any(|at| after < at && at <= now)
    }

    /// What was written for a turn that went well must not follow one that did not.
    pub fn agent_changed(&mut self, agent: &Agent) {
        let (pause, why) = match agent.state {
            AgentState::Failed if agent.has_reason(Agent::RATE_LIMIT) => {
                (Pause::Limit, "the agent has met a usage limit")
            }
            AgentState::Failed => (Pause::Failure, "the last turn failed"),
            AgentState::Exited if agent.has_reason(Agent::SUSPENDED) => return,
            AgentState::Exited => (Pause::Ended, "the agent ended"),
            AgentState::Ready if agent.reason.is_some() => {
                (Pause::Interrupt, "the last turn was interrupted")
            }
            AgentState::Working => return self.lift(Pause::Limit),
            AgentState::Done => {
                (self.last_sent, self.leftover) = (None, None);
                if self.queue.paused.is_none() || self.pause == Some(Pause::Budget) {
                    return;
                }
                (Pause::Failure, "an earlier turn did not finish, though the last one has")
            }
            _ => return,
        };
        self.pause(pause, why.to_owned());
    }

    /// For the start of a pane's next run.
    pub fn new_run(&mut self, has_unfinished_turn: bool) {
        self.leftover = None;
        match self.queue.paused.is_some() && self.pause == Some(Pause::Ended) {
            true if has_unfinished_turn => self.pause(Pause::Failure, "the last turn was cut off".to_owned()),
            true => self.resume(),
            false => {}
        }
    }

    /// The agent has reported a prompt. If a server had stopped while it sent that one, the doubt is over.
    pub fn confirm(&mut self, text: &str) -> Option<Queued> {
        let is_it = |prompt: &&Queued| {
            self.outcome(&prompt.id) == Some(Delivery::Unconfirmed)
                && squashed(text).contains(&squashed(&prompt.text))
        };
        let id =
            self.queue.prompts.iter().find(is_it).filter(|_| self.pause == Some(Pause::Doubt))?.id.clone();
        self.lift(Pause::Doubt);
        self.take(&id).inspect(|prompt| self.last_sent = Some(prompt.text.clone()))
    }

    pub fn last_sent(&self) -> Option<&str> {
        self.last_sent.as_deref()
    }

    pub fn set_last_sent(&mut self, text: String) {
        self.last_sent = Some(text);
    }

    pub fn leftover(&self) -> Option<&Leftover> {
        self.leftover.as_ref()
    }

    pub fn set_leftover(&mut self, leftover: Option<Leftover>) {
        self.leftover = leftover;
    }

    pub fn change(&mut self, change: QueueChange, by: &str) -> Result<(), String> {
        match change {
            QueueChange::Edit { id, text } => {
                let at = self.place(&id)?;
                if self.bytes() - self.queue.prompts[at].text.len() + text.len() > MAX_QUEUED_BYTES {
                    return Err(full());
                }
                (self.queue.prompts[at].text, self.queue.prompts[at].held_by) = (text, None);
            }
            QueueChange::Hold { id } => {
                let at = self.place(&id)?;
                self.queue.prompts[at].held_by = Some(by.to_owned());
            }
            QueueChange::Release { id } => {
                let at = self.place(&id)?;
                self.queue.prompts[at].held_by = None;
            }
            QueueChange::Move { id, to } => {
                let prompt = self.queue.prompts.remove(self.place(&id)?);
                self.queue.prompts.insert(to.min(self.queue.prompts.len()), prompt);
            }
            QueueChange::Remove { id } => {
                self.place(&id)?;
                self.take(&id);
            }
            QueueChange::Steer { id } => drop(self.place(&id)?),
            QueueChange::Pause => self.pause(Pause::Asked, format!("{by} paused it")),
            QueueChange::Resume => {
                self.resume();
                self.queue.prompts.iter_mut().for_each(|prompt| prompt.held_by = None);
            }
        }
        Ok(())
    }

    pub fn place(&self, id: &str) -> Result<usize, String> {
        let at = self.queue.prompts.iter().position(|prompt| prompt.id == id);
        at.ok_or_else(|| format!("the prompt {id:?} is not in the queue. It may have been sent"))
    }

    fn bytes(&self) -> usize {
        self.queue.prompts.iter().map(|prompt| prompt.text.len()).sum()
    }
}

fn time_of(prompt: &Queued) -> Option<u64> {
    clock::parse(prompt.not_before.as_deref()?)
}

fn full() -> String {
    format!("the queue is full: it takes {MAX_QUEUED} prompts, and {} MiB in all", MAX_QUEUED_BYTES >> 20)
}
