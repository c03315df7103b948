//! What is stored of a pane's prompts: its queue, and how far the last ones got.

use std::collections::VecDeque;

use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::prompt::{Delivery, MAX_PROMPT, Queue, QueueChange, Queued};
use serde::{Deserialize, Serialize};

const MAX_QUEUED: usize = 100;
const MAX_QUEUED_BYTES: usize = 1 << 20;

/// A retry comes long before this many other prompts.
const STUBS_KEPT: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PromptQueue {
    pub queue: Queue,
    /// Newest last.
    stubs: VecDeque<(String, Delivery)>,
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
                if self.queue.prompts.iter().any(|prompt| prompt.id == *id) {
                    let why = "the server stopped while it sent a prompt. If the agent has had it, take it from the \
                               queue. If it is in the input box, clear the box";
                    self.queue.paused.get_or_insert_with(|| why.to_owned());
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

    pub fn next(&self) -> Option<&Queued> {
        self.queue.prompts.first().filter(|first| self.queue.paused.is_none() && first.held_by.is_none())
    }

    pub fn take(&mut self, id: &str) -> Option<Queued> {
        let taken = self.queue.prompts.remove(self.place(id).ok()?);
        self.queue.paused.take_if(|_| self.queue.prompts.is_empty());
        Some(taken)
    }

    pub fn pause(&mut self, why: String) {
        if !self.queue.prompts.is_empty() {
            self.queue.paused.get_or_insert(why);
        }
    }

    /// What was written for a turn that went well must not follow one that did not.
    pub fn agent_changed(&mut self, agent: &Agent) {
        match agent.state {
            AgentState::Failed => self.pause("the last turn failed".to_owned()),
            AgentState::Exited => self.pause("the agent ended".to_owned()),
            AgentState::Ready if agent.reason.is_some() => {
                self.pause("the last turn was interrupted".to_owned())
            }
            _ => {}
        }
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
            QueueChange::Pause => self.pause(format!("{by} paused it")),
            QueueChange::Resume => {
                self.queue.paused = None;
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

fn full() -> String {
    format!("the queue is full: it takes {MAX_QUEUED} prompts, and {} MiB in all", MAX_QUEUED_BYTES >> 20)
}
