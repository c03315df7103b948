//! Who waits for the person, and in what order. An agent's state is the server's word, and
//! an ended program's outcome is its exit code.

pub mod absence;
pub mod pending_link;
pub mod seen;
pub mod turns;
pub mod words;

use std::borrow::Borrow;
use std::sync::LazyLock;

use overpane_shared::agent::{Agent, AgentState, Subagent};
use overpane_shared::decision::Kind;
use overpane_shared::pane::{Pane, PaneId, Status};

/// Waits in the place of an agent while a card asks about a host.
pub static SANDBOX: LazyLock<Agent> =
    LazyLock::new(|| Agent { label: "Sandbox".to_owned(), state: AgentState::NeedsYou, ..Agent::default() });

/// While its host is unreachable, nothing is known of a pane's agents.
fn is_live(pane: &Pane) -> bool {
    pane.status == Status::Running && !pane.unreachable
}

/// The agent that holds a running pane, and then its guests.
pub fn agents(pane: &Pane) -> impl Iterator<Item = &Agent> {
    pane.agent.iter().chain(&pane.guests).filter(|_| is_live(pane))
}

pub fn main_agent(pane: &Pane) -> Option<&Agent> {
    pane.agent.as_ref().filter(|_| is_live(pane))
}

/// The one-shot run that a pane ended with.
pub fn ended_run(pane: &Pane) -> Option<&Agent> {
    pane.agent.as_ref().filter(|agent| agent.one_shot && pane.status == Status::Exited)
}

/// Why an agent is in the inbox, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum InboxReason {
    /// It stays until it is answered, seen or not.
    Decision,
    Failed,
    Done,
}

impl InboxReason {
    pub const ALL: [Self; 3] = [Self::Decision, Self::Failed, Self::Done];

    pub fn of(agent: &Agent) -> Option<Self> {
        match agent.state {
            AgentState::NeedsYou | AgentState::Blocked => Some(Self::Decision),
            AgentState::Failed if !agent.seen => Some(Self::Failed),
            AgentState::Done if !agent.seen => Some(Self::Done),
            _ => None,
        }
    }

    /// The state whose shape and word stand for it.
    pub fn state(self) -> AgentState {
        match self {
            Self::Decision => AgentState::NeedsYou,
            Self::Failed => AgentState::Failed,
            Self::Done => AgentState::Done,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waiting<'a> {
    pub reason: InboxReason,
    pub pane: &'a Pane,
    pub agent: &'a Agent,
}

/// The agents that wait, ordered by reason and then oldest first.
#[derive(Debug)]
pub struct Inbox<'a>(pub Vec<Waiting<'a>>);

impl<'a> Inbox<'a> {
    pub fn of(panes: &'a [impl Borrow<Pane>]) -> Self {
        let panes = panes.iter().map(Borrow::borrow);
        let waiting = |pane| {
            agents(pane)
                .filter_map(move |agent| Some(Waiting { reason: InboxReason::of(agent)?, pane, agent }))
        };
        let ended = |pane: &'a Pane| {
            let reason = if pane.exit_code == Some(0) { InboxReason::Done } else { InboxReason::Failed };
            ended_run(pane).filter(|agent| !agent.seen).map(|agent| Waiting { reason, pane, agent })
        };
        let asking = |pane: &'a Pane| {
            let has_card =
                is_live(pane) && pane.decisions.iter().any(|decision| decision.card.kind == Kind::Host);
            let is_counted = agents(pane).any(|agent| agent.state == AgentState::NeedsYou);
            (has_card && !is_counted).then_some(Waiting {
                reason: InboxReason::Decision,
                pane,
                agent: &SANDBOX,
            })
        };
        let others = panes.clone().filter_map(ended).chain(panes.clone().filter_map(asking));
        let mut all: Vec<_> = panes.flat_map(waiting).chain(others).collect();
        // The server writes times so that they sort as text.
        all.sort_by_key(|each| (each.reason, &each.agent.since));
        Self(all)
    }

    /// Lists each pane once, in the place of its most pressing agent.
    pub fn panes(&self) -> Vec<Waiting<'a>> {
        let mut panes: Vec<Waiting> = Vec::new();
        for each in &self.0 {
            if panes.iter().all(|earlier| earlier.pane.id != each.pane.id) {
                panes.push(*each);
            }
        }
        panes
    }

    /// Goes round, so that a decision can be left for later.
    pub fn next_after(&self, current: Option<PaneId>) -> Option<PaneId> {
        let panes = self.panes();
        let at = panes.iter().position(|each| Some(each.pane.id) == current);
        at.and_then(|at| panes.get(at + 1)).or(panes.first()).map(|each| each.pane.id)
    }

    /// Leaves out those that are zero.
    pub fn counts(&self) -> Vec<(InboxReason, usize)> {
        let count = |reason| (reason, self.0.iter().filter(|each| each.reason == reason).count());
        InboxReason::ALL.into_iter().map(count).filter(|(_, count)| *count > 0).collect()
    }
}

/// Lists each subagent after its parent, with its depth from 0.
pub fn family(subagents: &[Subagent]) -> Vec<(usize, &Subagent)> {
    let mut rows: Vec<(usize, &Subagent)> = Vec::new();
    for subagent in subagents {
        match rows.iter().position(|(_, row)| Some(&row.id) == subagent.parent.as_ref()) {
            Some(parent) => {
                let depth = rows[parent].0 + 1;
                let nesting = rows[parent + 1..].iter().take_while(|(other, _)| *other >= depth).count();
                rows.insert(parent + 1 + nesting, (depth, subagent));
            }
            None => rows.push((0, subagent)),
        }
    }
    rows
}

#[cfg(test)]
pub mod tests {
    use AgentState::{Blocked, Done, Failed, NeedsYou, Working};

    use super::*;
    use crate::model::desk::tests::pane;

    pub fn agent(state: AgentState, second: u8) -> Agent {
        let since = format!("2026-01-01T00:00:{second:02}.000Z");
        Agent { label: "Claude Code".into(), state, since, revision: second.into(), ..Agent::default() }
    }

    pub fn held(id: u32, agent: Agent) -> Pane {
        Pane { agent: Some(agent), ..pane(id, "a") }
    }

    fn order(panes: &[Pane]) -> Vec<u32> {
        Inbox::of(panes).panes().iter().map(|each| each.pane.id.0).collect()
    }

    #[test]
    fn decisions_come_first_and_only_they_outlast_being_seen() {
        let states = [(Done, 1), (Failed, 2), (NeedsYou, 9), (Working, 0), (Blocked, 5), (Done, 0)];
        let mut panes: Vec<_> =
            (1..).zip(states).map(|(id, (state, at))| held(id, agent(state, at))).collect();
        assert_eq!(order(&panes), [5, 3, 2, 6, 1]);
        panes.iter_mut().flat_map(|pane| &mut pane.agent).for_each(|agent| agent.seen = true);
        assert_eq!(order(&panes), [5, 3]);
        panes[4].status = Status::Dormant;
        assert_eq!(order(&panes), [3]);
    }

    #[test]
    fn a_one_shot_run_that_has_ended_waits_until_it_is_seen() {
        let ended = |id, code, one_shot, seen| {
            let agent = Agent { one_shot, seen, ..agent(AgentState::Exited, 1) };
            Pane { status: Status::Exited, exit_code: Some(code), ..held(id, agent) }
        };
        let panes = [
            ended(1, 0, true, false),
            ended(2, 1, true, false),
            ended(3, 0, true, true),
            ended(4, 0, false, false),
        ];
        assert_eq!(order(&panes), [2, 1]);
        assert_eq!(panes.each_ref().map(seen::unseen_revision), [Some(1), Some(1), None, None]);
    }

    #[test]
    fn a_guest_counts_but_its_pane_is_visited_once_a_round() {
        let crowded = Pane { guests: vec![agent(NeedsYou, 1)], ..held(2, agent(Done, 0)) };
        let panes = [held(1, agent(NeedsYou, 2)), crowded, pane(3, "shell")];
        let inbox = Inbox::of(&panes);
        assert_eq!(inbox.counts(), [(InboxReason::Decision, 2), (InboxReason::Done, 1)]);
        let next = [3, 2, 1].map(|from| inbox.next_after(Some(PaneId(from))).unwrap().0);
        assert_eq!(next, [2, 1, 2]);
        assert_eq!(Inbox::of(&panes[2..]).next_after(None), None);
    }

    #[test]
    fn subagents_follow_their_parents_and_an_orphan_is_kept() {
        let links = [("a", None), ("b", None), ("a1", Some("a")), ("a11", Some("a1")), ("a2", Some("a"))];
        let subagent = |(id, parent): (&str, Option<&str>)| {
            let (label, since, parent) = (String::new(), String::new(), parent.map(str::to_owned));
            Subagent { id: id.into(), parent, label, state: Working, tool: None, since }
        };
        let subagents: Vec<_> = links.into_iter().chain([("x", Some("gone"))]).map(subagent).collect();
        let rows: Vec<_> = family(&subagents).into_iter().map(|(depth, row)| (depth, &*row.id)).collect();
        assert_eq!(rows, [(0, "a"), (1, "a1"), (2, "a11"), (1, "a2"), (0, "b"), (0, "x")]);
    }
}
