//! Decides when the person has had a revision of a pane's agents on screen.

use overpane_shared::pane::{Pane, PaneId};

use super::agents;

/// A state can arrive ahead of the frame that goes with it, and a tab that is flicked past was not read.
pub const DWELL_MS: u32 = 300;

/// The revisions that were on screen and unseen at the last look.
#[derive(Debug, Default)]
pub struct SeenTracker(Vec<(PaneId, u64)>);

pub fn unseen_revision(pane: &Pane) -> Option<u64> {
    let states = agents(pane).filter(|agent| !agent.seen).map(|agent| agent.revision);
    let turns = pane.finished.iter().flat_map(|finished| &finished.turns).map(|turn| turn.revision);
    let stop = pane.stop.iter().filter(|stop| !stop.is_lasting).map(|stop| stop.revision);
    states.chain(turns).chain(stop).max().filter(|_| !pane.unreachable)
}

impl SeenTracker {
    /// For every [`DWELL_MS`], with the panes that are drawn. Returns what was there both times.
    pub fn look<'a>(&mut self, drawn: impl Iterator<Item = &'a Pane>) -> Vec<(PaneId, u64)> {
        let now = drawn.filter_map(|pane| Some((pane.id, unseen_revision(pane)?)));
        let (seen, new) = now.partition(|revision| self.0.contains(revision));
        self.0 = new;
        seen
    }

    /// A pane that leaves the screen between two looks starts over.
    pub fn retain(&mut self, in_view: impl Fn(PaneId) -> bool) {
        self.0.retain(|(pane, _)| in_view(*pane));
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::agent::AgentState::Done;

    use super::super::tests::{agent, held};
    use super::*;

    #[test]
    fn only_a_revision_that_stayed_on_screen_is_seen() {
        let (first, second) = ([held(1, agent(Done, 1))], [held(1, agent(Done, 2))]);
        let mut seen = SeenTracker::default();
        assert_eq!(seen.look(first.iter()), []);
        assert_eq!(seen.look(second.iter()), []);
        seen.retain(|_| false);
        assert_eq!(seen.look(second.iter()), []);
        assert_eq!(seen.look(second.iter()), [(PaneId(1), 2)]);
    }
}
