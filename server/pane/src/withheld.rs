//! Holds back the states and alerts of agents that change faster than a pane may log. No I/O.

use std::mem::discriminant;

use overpane_shared::pane::Happening;
use serde::{Deserialize, Serialize};

const MAX_WITHHELD: usize = 32;

/// It is stored, so that a crash neither leaves the log on an old state nor hides that some were skipped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Withheld {
    /// Each agent's last state and last alert.
    events: Vec<Happening>,
    /// The signals and events that will never be logged, and that no event has counted yet.
    pub skipped: u64,
}

impl Withheld {
    /// Says whether an earlier event gave way, and will never be logged.
    pub fn keep(&mut self, event: Happening) -> bool {
        let subject = |event: &Happening| match event {
            Happening::State { entry, .. } | Happening::Alert { entry, .. } => {
                Some((discriminant(event), *entry))
            }
            _ => None,
        };
        let outdated = self.events.iter().position(|earlier| subject(earlier) == subject(&event));
        // The first are about agents that the log knows, and the last about those that are there now.
        let surplus = outdated.or((self.events.len() >= MAX_WITHHELD).then_some(MAX_WITHHELD / 2));
        self.events.push(event);
        surplus.map(|at| self.events.remove(at)).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty() && self.skipped == 0
    }

    pub fn take(&mut self) -> Vec<Happening> {
        std::mem::take(&mut self.events)
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::agent::AgentState::{self, Exited, Ready, Working};

    use super::*;

    fn state(entry: u64, state: AgentState) -> Happening {
        Happening::State {
            kind: String::new(),
            entry,
            guest: false,
            state,
            reason: None,
            source: String::new(),
        }
    }

    #[test]
    fn the_end_of_a_logged_agent_and_the_state_of_the_last_outlast_any_number_between() {
        let mut withheld = Withheld::default();
        let lives = (1..1000).flat_map(|entry| [state(entry, Working), state(entry, Exited)]);
        let dropped = lives.chain([state(1000, Ready)]).filter(|event| withheld.keep(event.clone())).count();
        let kept = withheld.take();
        assert_eq!((kept.len(), dropped), (MAX_WITHHELD, 1999 - MAX_WITHHELD));
        assert_eq!([&kept[0], &kept[MAX_WITHHELD - 1]], [&state(1, Exited), &state(1000, Ready)]);
    }
}
