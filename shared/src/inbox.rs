//! The inbox: what needs a person, what has stopped, and what has finished unseen. Scripts rely on these names.

use serde::{Deserialize, Serialize};

use crate::agent::{Agent, AgentState};
use crate::checkpoints::ChangedLines;
use crate::decision;
use crate::hosts::Host;
use crate::pane::{Pane, PaneId, Status};
pub use crate::stop::{Cause, Ending, Finished, Stop};
use crate::usage::Usage;

/// Most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "InboxKind"))]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    NeedsYou,
    Stopped,
    Finished,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::NeedsYou, Self::Stopped, Self::Finished];

    /// As far as an agent's own state says.
    pub fn of(agent: &Agent) -> Option<Self> {
        match agent.state {
            AgentState::NeedsYou if agent.has_reason(Agent::QUIET) && agent.seen => None,
            AgentState::NeedsYou | AgentState::Blocked => Some(Self::NeedsYou),
            AgentState::Failed if !agent.seen => Some(Self::Stopped),
            AgentState::Done if !agent.seen => Some(Self::Finished),
            _ => None,
        }
    }

    /// The state whose shape and colour stand for it.
    pub fn state(self) -> AgentState {
        match self {
            Self::NeedsYou => AgentState::NeedsYou,
            Self::Stopped => AgentState::Failed,
            Self::Finished => AgentState::Done,
        }
    }
}

/// `GET /inbox` gives a list of them: by kind, and then oldest first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "InboxItem"))]
pub struct Item {
    /// Null for a host.
    pub pane: Option<PaneId>,
    pub kind: Kind,
    pub since: String,
    /// The pane's or the host's.
    pub name: String,
    /// Why it has stopped.
    pub cause: Option<Cause>,
    /// What it asks for, why it has stopped, or its last answer.
    pub message: Option<String>,
    /// The agent whose state this is. Null if it is about the pane as a whole.
    pub entry: Option<u64>,
    /// As in the pane's `stop`.
    pub until: Option<String>,
    pub continues_at: Option<String>,
    /// How many prompts wait in the pane's queue.
    pub queued: usize,
    /// Of finished turns, for a person who may read history.
    pub work: Option<Work>,
}

/// What some turns have come to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "FinishedWork"))]
pub struct Work {
    /// The last twenty, oldest first, with long texts cut.
    pub turns: Vec<Exchange>,
    /// Null if the agent's record has no counts.
    pub usage: Option<Usage>,
    /// Null outside a task, and for a person who is no operator.
    pub changes: Option<ChangedLines>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Exchange {
    pub prompt: Option<String>,
    pub answer: Option<String>,
}

/// `POST /panes/ID/continue` answers with the pane.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "ContinuePane"))]
#[serde(default, deny_unknown_fields)]
pub struct Continue {
    /// After a usage limit, wait until it ends.
    pub at_reset: bool,
    /// Do nothing unless this is still why it has stopped.
    pub cause: Option<Cause>,
}

impl Continue {
    pub fn after(cause: Cause) -> Self {
        Self { at_reset: false, cause: Some(cause) }
    }

    /// Whether the stop that it is meant for has been mended, or has given way to another.
    pub fn is_outdated(&self, stop: Option<&Stop>) -> bool {
        self.cause.is_some() && self.cause != stop.map(|stop| stop.cause)
    }
}

/// The panes must be as the person sees them.
pub fn items<'a>(panes: impl IntoIterator<Item = &'a Pane>, hosts: &[Host]) -> Vec<Item> {
    let lost = hosts.iter().filter(|host| !host.reachable).map(|host| Item {
        cause: Some(Cause::HostLost),
        message: host.problem.clone(),
        ..Item::new(Kind::Stopped, &host.name, &host.since)
    });
    let mut all: Vec<Item> = panes.into_iter().flat_map(Item::all_of).chain(lost).collect();
    // Times are written so that they sort as text.
    all.sort_by(|one, other| (one.kind, &one.since).cmp(&(other.kind, &other.since)));
    all
}

impl Item {
    /// Nothing on an unreachable host can be answered or mended, so only its finished turns are listed.
    pub fn all_of(pane: &Pane) -> Vec<Self> {
        let new = |kind, since: &str| Self {
            pane: Some(pane.id),
            queued: pane.queue.prompts.len(),
            ..Self::new(kind, &pane.name, since)
        };
        let stop = pane.stop.iter().filter(|_| !pane.unreachable).map(|stop| Self {
            cause: Some(stop.cause),
            message: stop.message.clone(),
            until: stop.until.clone(),
            continues_at: stop.continues_at.clone(),
            ..new(Kind::Stopped, &stop.since)
        });
        let finished = pane.finished.iter().filter_map(|finished| {
            Some(Self { message: finished.answer.clone(), ..new(Kind::Finished, &finished.turns.last()?.at) })
        });
        let mut items: Vec<Self> = stop.chain(finished).collect();
        if pane.status != Status::Running || pane.unreachable {
            return items;
        }
        // The pane's stop speaks for a failure of the agent that holds it.
        let holder = pane.agent.iter().filter(|agent| agent.state != AgentState::Failed);
        for agent in holder.chain(&pane.guests) {
            let is_new = |kind: &Kind| *kind == Kind::NeedsYou || items.iter().all(|item| item.kind != *kind);
            let Some(kind) = Kind::of(agent).filter(is_new) else { continue };
            let answer = agent.activity.answer.clone().filter(|_| kind == Kind::Finished);
            items.push(Self {
                cause: (kind == Kind::Stopped).then_some(Cause::Failed),
                message: answer.or_else(|| agent.activity.message.clone()),
                entry: Some(agent.entry),
                ..new(kind, &agent.since)
            });
        }
        let is_counted =
            pane.agent.iter().chain(&pane.guests).any(|agent| agent.state == AgentState::NeedsYou);
        let host_card = pane.decisions.iter().find(|it| it.card.kind == decision::Kind::Host && !is_counted);
        items.extend(host_card.map(|asked| Self {
            message: Some(asked.card.summary.clone()),
            ..new(Kind::NeedsYou, &asked.since)
        }));
        items
    }

    fn new(kind: Kind, name: &str, since: &str) -> Self {
        Self {
            pane: None,
            kind,
            since: since.to_owned(),
            name: name.to_owned(),
            cause: None,
            message: None,
            entry: None,
            until: None,
            continues_at: None,
            queued: 0,
            work: None,
        }
    }
}
