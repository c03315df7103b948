//! Holds back the states and alerts of agents that change faster than a pane may log. No I/O.

use std::mem::discriminant;

use overpane_shared::pane::Happening;
use serde::{Deserialize, Serialize};

const MAX_WITHHELD: usize = 32;

/// Each agent's last state and last alert. It is stored, so that a crash does not leave the log on an old one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Withheld(Vec<Happening>);

impl Withheld {
    /// Says whether an earlier event gave way, and will never be logged.
    pub fn keep(&mut self, event: Happening) -> bool {
        let subject = |event: &Happening| match event {
            Happening::State { entry, .. } | Happening::Alert { entry, .. } => {
                Some((discriminant(event), *entry))
            }
            _ => None,
        };
        let outdated = self.0.iter().position(|earlier| subject(earlier) == subject(&event));
        // The first are about agents that the log knows, and the last about those that are there now.
        let surplus = outdated.or((self.0.len() >= MAX_WITHHELD).then_some(MAX_WITHHELD / 2));
        self.0.push(event);
        surplus.map(|at| self.0.remove(at)).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take(&mut self) -> Vec<Happening> {
        std::mem::take(&mut self.0)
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
