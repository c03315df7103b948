//! A pane's task as it keeps its cards, and carries one answer at a time to its agent.

use std::path::PathBuf;

use overpane_shared::decision::{Answer, Answered, Choice, Decision};
use overpane_shared::pane::PaneId;

use super::handle::{Command, Reply};
use super::task::Task;
use super::{PaneError, Panes};
use crate::agents::hooks::{hold, spool::Delivery};
use crate::clock;
use crate::control::sight::Sight;
use crate::control::{deck, providers};

// In milliseconds.
/// Claude Code drops keys while a dialog is new, in case they were meant for its input box.
const READING_TIME: u64 = 600;
/// For the screen to be still enough to answer, and again for the dialog to go.
const PATIENCE: u64 = 8000;

const MAX_MESSAGE: usize = 16 << 10;

/// An answer that has won its card, and is on its way.
pub struct Answering {
    id: String,
    answer: Answer,
    by: String,
    since: u64,
    replies: Vec<Reply<Answered>>,
}

impl Panes {
    /// Oldest first.
    pub async fn decisions(&self) -> Vec<Decision> {
        let mut all: Vec<Decision> =
            self.everywhere().await.into_iter().flat_map(|pane| pane.decisions).collect();
        all.sort_by(|one, other| one.since.cmp(&other.since));
        all
    }

    pub async fn answer(&self, id: String, mut answer: Answer, by: String) -> Result<Answered, PaneError> {
        answer.message.take_if(|message| message.trim().is_empty());
        if answer.answers.iter().flatten().chain(&answer.message).map(String::len).sum::<usize>()
            > MAX_MESSAGE
        {
            return Err(PaneError::Invalid(format!("an answer may take {} KiB at most", MAX_MESSAGE >> 10)));
        }
        let pane =
            pane_of(&id).and_then(|pane| self.get(pane)).ok_or_else(|| PaneError::NoDecision(id.clone()))?;
        let answered = pane.request(|reply| Command::Answer { id, answer, by, reply }).await;
        pane.settle().await;
        answered
    }
}

/// The pane that a decision's id names.
pub fn pane_of(decision: &str) -> Option<PaneId> {
    decision.split_once('-')?.0.parse().ok()
}

impl Task {
    /// For a hook from the agent that holds the terminal.
    pub fn deck_hears(&mut self, hook: &Delivery, hold: Option<PathBuf>) {
        let Some(word) = providers::read(hook.dialect, &hook.event, &hook.payload) else { return };
        if let Some(agent) = self.sight().agent().filter(|agent| !agent.one_shot) {
            self.state.record.deck.hear(agent.entry, word, hold, clock::millis());
        }
    }

    pub fn take_answer(&mut self, id: String, answer: Answer, by: String, reply: Reply<Answered>) {
        let first = self.answering.iter_mut().find(|first| first.id == id);
        let refusal = match (first, self.state.record.deck.get(&id)) {
            (Some(first), _)
                if answer.request_id.is_some() && first.answer.request_id == answer.request_id =>
            {
                return first.replies.push(reply);
            }
            (Some(first), _) => Err(beaten(&id, &first.by, first.answer.choice)),
            (None, None) => self.ending(&id, &answer),
            (None, Some(open)) => match deck::check(&open.source.request.card, &answer) {
                Err(why) => Err(PaneError::Invalid(format!("{id} is not answered: {why}"))),
                // By a server that has stopped since. The key must not be pressed twice.
                Ok(()) if let Some((first, winner)) = &open.pressed => Err(beaten(&id, winner, first.choice)),
                Ok(()) => {
                    let since = clock::millis();
                    return self.answering.push(Answering { id, answer, by, since, replies: vec![reply] });
                }
            },
        };
        let _ = reply.send(refusal);
    }

    pub fn keep_decisions(&mut self, sight: &Sight) {
        if sight.screen.is_some() || sight.holder.is_err() {
            self.state.record.deck.update(self.id, sight, hold::is_waiting);
        }
        for mut answering in std::mem::take(&mut self.answering) {
            match self.carry_answer(&mut answering, sight) {
                None => self.answering.push(answering),
                Some(result) => answering.replies.into_iter().for_each(|reply| {
                    let _ = reply.send(result.clone().map_err(PaneError::Conflict));
                }),
            }
        }
        let outbox = &mut self.state.record.deck.outbox;
        outbox.released.drain(..).for_each(|hold| hold::release(&hold));
        self.state.dirty |= std::mem::take(&mut outbox.is_changed);
        self.state.unstored.append(&mut outbox.events);
    }

    /// `None` while it is on its way.
    fn carry_answer(&mut self, answering: &mut Answering, sight: &Sight) -> Option<Result<Answered, String>> {
        let Answering { id, answer, by, since, .. } = answering;
        let deck = &mut self.state.record.deck;
        let Some(open) = deck.get(id) else {
            let own = deck.ending(id).and_then(|ending| ending.outcome.clone().ok());
            return Some(own.map_or_else(|| self.ending(id, answer).map_err(|error| error.to_string()), Ok));
        };
        if sight.now >= *since + PATIENCE {
            self.state.dirty = true;
            return Some(Err(match open.pressed.take() {
                Some(_) => {
                    format!("the key for {id} was pressed, but its dialog is still there. Use the terminal")
                }
                None => format!(
                    "{id} is not answered: somebody is typing in its terminal, or its dialog does not show"
                ),
            }));
        }
        if open.pressed.is_some() || !sight.is_settled() || open.is_missing() {
            return None;
        }
        if let Some(hold) = open.source.hold.clone() {
            match hold::answer(&hold, &open.source.request.reply(answer, by)) {
                Ok(()) => deck.answered(id, answer.clone(), by.clone(), sight),
                Err(error) => deck.withdraw(&format!("its hook is gone: {error}"), |source| {
                    source.hold.as_ref() == Some(&hold)
                }),
            }
            return self.carry_answer(answering, sight);
        }
        let (_, manifest) = sight.holder.as_ref().ok()?;
        let key = if answer.choice == Choice::Allow { &manifest.allow_key } else { &manifest.deny_key };
        if sight.now >= open.since + READING_TIME {
            // A key carries no message, so the log must not say that one was given.
            open.pressed = Some((Answer { message: None, ..answer.clone() }, by.clone()));
            (*since, self.state.dirty) = (sight.now, true);
            self.press_for_control(key.as_ref()?);
        }
        None
    }

    /// For a decision that is not open.
    fn ending(&self, id: &str, answer: &Answer) -> Result<Answered, PaneError> {
        let ending = self.state.record.deck.ending(id).ok_or_else(|| PaneError::NoDecision(id.to_owned()))?;
        match &ending.outcome {
            Ok(answered) if answer.request_id.is_some() && ending.request_id == answer.request_id => {
                Ok(answered.clone())
            }
            Ok(answered) => Err(beaten(id, &answered.by, answered.choice)),
            Err(why) => Err(PaneError::Conflict(format!("{id} is no longer open: {why}"))),
        }
    }
}

fn beaten(id: &str, winner: &str, choice: Choice) -> PaneError {
    PaneError::Conflict(format!("{winner} answered {id} first: {}", choice.as_str()))
}
