//! The requests that hooks have told of, each kept until its dialog, its tool or its turn ends.

use overpane_shared::agent::AgentState;
use serde::{Deserialize, Serialize};

use super::claim::{Claim, MAX_NAME, Source, Timer, cut};
use crate::events::Question;

const MAX_ASKS: usize = 16;

/// A hook that has not returned after this long is waiting for a person.
const WAITING: u64 = 200;

/// A request that brings no dialog in this long, while the terminal shows work, was settled some other way.
const NO_DIALOG: u64 = 3000;

/// With no terminal to look at, how long an automatic reviewer is given before a person is called.
const REVIEW: u64 = 60_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Asks(Vec<Ask>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Ask {
    /// Its rule is the hook's event.
    claim: Claim,
    owner: Option<String>,
    id: Option<String>,
    tool: Option<String>,
    /// The hook has not returned.
    is_held: bool,
    /// Its dialog has been on the terminal.
    was_shown: bool,
}

impl Asks {
    pub fn add(&mut self, event: &str, owner: Option<&str>, question: &Question, now: u64) {
        if self.0.len() == MAX_ASKS || question.is_reminder && !self.0.is_empty() {
            return;
        }
        let claim = Claim::new(AgentState::NeedsYou, Source::Hook, now).by(event);
        self.0.push(Ask {
            claim: claim.because(Some(question.reason)).saying(Some(&question.message)),
            owner: owner.map(str::to_owned),
            id: question.id.map(|id| cut(id, MAX_NAME)),
            tool: question.tool.map(|tool| cut(tool, MAX_NAME)),
            is_held: !question.is_reminder,
            was_shown: false,
        });
    }

    pub fn hook_ended(&mut self, event: &str, decided: bool) {
        match self.0.iter().rposition(|ask| ask.is_held && ask.claim.rule.as_deref() == Some(event)) {
            Some(at) if decided => drop(self.0.remove(at)),
            Some(at) => self.0[at].is_held = false,
            None => {}
        }
    }

    pub fn answered(&mut self, id: Option<&str>) {
        self.0.retain(|ask| ask.id.as_deref() != id);
    }

    /// A request with an id has an event of its own for its answer. `None` is every tool.
    pub fn tool_ended(&mut self, owner: Option<&str>, tool: Option<&str>) {
        let is_about = |ask: &Ask| ask.id.is_none() && (ask.tool.is_none() || ask.tool.as_deref() == tool);
        self.0.retain(|ask| ask.owner.as_deref() != owner || !(tool.is_none() || is_about(ask)));
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Follows dialogs on the terminal, since no hook tells of an answer given there.
    pub fn watch(&mut self, terminal: AgentState, timer: &mut Timer) {
        self.0.retain_mut(|ask| match terminal {
            AgentState::NeedsYou | AgentState::Unknown => {
                ask.was_shown = true;
                true
            }
            _ if ask.was_shown => false,
            AgentState::Working => {
                ask.is_held || ask.id.is_some() || !timer.passed(ask.claim.since, NO_DIALOG)
            }
            _ => true,
        });
    }

    /// A request whose hook waits for a person. The terminal may show nothing of it.
    pub fn waiting(&self, timer: &mut Timer) -> Option<Claim> {
        self.0
            .iter()
            .find(|ask| ask.is_held && timer.passed(ask.claim.since, WAITING))
            .map(|ask| ask.claim.clone())
    }

    pub fn open(&self, has_reviewer: bool, timer: &mut Timer) -> Option<Claim> {
        self.0
            .iter()
            .find(|ask| !has_reviewer || timer.passed(ask.claim.since, REVIEW))
            .map(|ask| ask.claim.clone())
    }

    pub fn first(&self) -> Option<&Claim> {
        self.0.first().map(|ask| &ask.claim)
    }

    pub fn is_from(&self, subagent: &str) -> bool {
        self.0.iter().any(|ask| ask.owner.as_deref() == Some(subagent))
    }
}
