//! What waits for the person, and in what order. All of it is the server's word.

pub mod account;
pub mod alert;
pub mod pending_link;
pub mod seen;
pub mod turns;
pub mod words;

use std::borrow::Borrow;

use overpane_shared::agent::{Agent, Subagent};
use overpane_shared::hosts::Host;
use overpane_shared::inbox::{self, Item, Kind};
use overpane_shared::pane::{Pane, PaneId, Status};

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

/// Its items are ordered by kind, and then oldest first.
#[derive(Debug)]
pub struct Inbox(pub Vec<Item>);

impl Inbox {
    pub fn of(panes: &[impl Borrow<Pane>], hosts: &[Host]) -> Self {
        Self(inbox::items(panes.iter().map(Borrow::borrow), hosts))
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Item> {
        self.0.iter().filter(move |item| item.kind == kind)
    }

    /// Lists each pane once, in the place of its most pressing item.
    pub fn panes(&self) -> Vec<(PaneId, Kind)> {
        let mut panes: Vec<(PaneId, Kind)> = Vec::new();
        for (pane, kind) in self.0.iter().filter_map(|item| Some((item.pane?, item.kind))) {
            if panes.iter().all(|(earlier, _)| *earlier != pane) {
                panes.push((pane, kind));
            }
        }
        panes
    }

    /// Goes round, so that a decision can be left for later.
    pub fn next_after(&self, current: Option<PaneId>) -> Option<PaneId> {
        let panes = self.panes();
        let at = panes.iter().position(|(pane, _)| Some(*pane) == current);
        at.and_then(|at| panes.get(at + 1)).or(panes.first()).map(|(pane, _)| *pane)
    }

    /// Leaves out those that are zero.
    pub fn counts(&self) -> Vec<(Kind, usize)> {
        let count = |kind| (kind, self.of_kind(kind).count());
        Kind::ALL.into_iter().map(count).filter(|(_, count)| *count > 0).collect()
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
    use overpane_shared::agent::AgentState::{self, Blocked, Done, Failed, NeedsYou, Working};
    use overpane_shared::inbox::{Cause, Ending, Finished, Stop};

    use super::*;
    use crate::model::desk::tests::pane;

    pub fn agent(state: AgentState, second: u8) -> Agent {
        let since = format!("2026-01-01T00:00:{second:02}.000Z");
        Agent { label: "Claude Code".into(), state, since, revision: second.into(), ..Agent::default() }
    }

    pub fn held(id: u32, agent: Agent) -> Pane {
        Pane { agent: Some(agent), ..pane(id, "a") }
    }

    pub fn stop(cause: Cause, second: u8) -> Stop {
        let (message, until, continues_at, dismissed_by) = Default::default();
        let (since, revision, is_lasting) = (agent(Done, second).since, second.into(), true);
        Stop { cause, since, message, until, continues_at, revision, is_lasting, dismissed_by }
    }

    pub fn finished(seconds: &[u8]) -> Finished {
        let ending = |second: &u8| {
            let at = agent(Done, *second).since;
            Ending { revision: (*second).into(), began_at: at.clone(), at }
        };
        Finished { turns: seconds.iter().map(ending).collect(), ..Finished::default() }
    }

    fn order(panes: &[Pane]) -> Vec<u32> {
        Inbox::of(panes, &[]).panes().iter().map(|(pane, _)| pane.0).collect()
    }

    #[test]
    fn decisions_come_first_then_stops_and_then_what_is_unseen() {
        let states = [(Done, 1), (Failed, 2), (NeedsYou, 9), (Working, 0), (Blocked, 5), (Done, 0)];
        let mut panes: Vec<_> =
            (1..).zip(states).map(|(id, (state, at))| held(id, agent(state, at))).collect();
        panes[1].stop = Some(stop(Cause::RateLimit, 2));
        assert_eq!(order(&panes), [5, 3, 2, 6, 1]);
        panes.iter_mut().flat_map(|pane| &mut pane.agent).for_each(|agent| agent.seen = true);
        assert_eq!(order(&panes), [5, 3, 2]);
        panes[4].status = Status::Dormant;
        assert_eq!(order(&panes), [3, 2]);
    }

    #[test]
    fn a_pane_that_has_ended_waits_until_its_turns_and_a_passing_stop_are_seen() {
        let ended = |id, stop, finished| Pane { status: Status::Exited, stop, finished, ..pane(id, "a") };
        let panes = [
            ended(1, None, Some(finished(&[1, 3]))),
            ended(2, Some(Stop { is_lasting: false, ..stop(Cause::Failed, 4) }), None),
            ended(3, Some(stop(Cause::Dormant, 5)), None),
            ended(4, None, None),
        ];
        assert_eq!(order(&panes), [2, 3, 1]);
        assert_eq!(panes.each_ref().map(seen::unseen_revision), [Some(3), Some(4), None, None]);
    }

    #[test]
    fn a_guest_counts_but_its_pane_is_visited_once_a_round() {
        let crowded = Pane { guests: vec![agent(NeedsYou, 1)], ..held(2, agent(Done, 0)) };
        let panes = [held(1, agent(NeedsYou, 2)), crowded, pane(3, "shell")];
        let inbox = Inbox::of(&panes, &[]);
        assert_eq!(inbox.counts(), [(Kind::NeedsYou, 2), (Kind::Finished, 1)]);
        let next = [3, 2, 1].map(|from| inbox.next_after(Some(PaneId(from))).unwrap().0);
        assert_eq!(next, [2, 1, 2]);
        assert_eq!(Inbox::of(&panes[2..], &[]).next_after(None), None);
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
