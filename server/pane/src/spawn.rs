//! What is stored of a pane's place among spawned ones, and when its time is up.

use std::num::NonZero;

use overpane_base::clock;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::pane::Limits;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Spawn {
    /// 0 for a person's pane, 1 for what its agent spawns, and so on.
    pub depth: u32,
    pub limits: Limits,
    /// When its present run began.
    pub began: u64,
    /// What it could not inherit.
    pub lacks: Vec<String>,
    /// Why it waits, or why this run was ended or never started.
    pub fate: Option<String>,
}

impl Spawn {
    /// An agent can choose shorter limits than the configured ones, and no longer ones.
    pub fn limit_by(&mut self, most: Limits) {
        let Limits { idle_seconds, total_seconds } = &mut self.limits;
        for (own, most) in [(idle_seconds, most.idle_seconds), (total_seconds, most.total_seconds)] {
            *own = own.iter().copied().chain(most).min();
        }
    }

    /// When the first limit is reached, and what to say then. `idle_since` is `None` while it is not idle.
    pub fn deadline(&self, idle_since: Option<u64>) -> Option<(u64, String)> {
        let limits = [
            ("total", self.limits.total_seconds, Some(self.began)),
            ("idle", self.limits.idle_seconds, idle_since),
        ];
        let end = |(name, seconds, start): (&str, Option<NonZero<u32>>, Option<u64>)| {
            let (seconds, start) = (seconds?, start?);
            Some((
                start + u64::from(seconds.get()) * 1000,
                format!("It was ended at its limit of {seconds} s of {name} time"),
            ))
        };
        limits.into_iter().filter_map(end).min()
    }

    pub fn note(&self) -> Option<String> {
        self.fate
            .iter()
            .chain(&self.lacks)
            .map(|note| format!("{note}."))
            .reduce(|all, next| format!("{all} {next}"))
    }
}

/// An agent that waits for a person is not idle, and neither is one whose state is unknown.
pub fn idle_since(agent: &Agent) -> Option<u64> {
    let is_idle = matches!(agent.state, AgentState::Ready | AgentState::Done | AgentState::Failed);
    clock::parse(&agent.since).filter(|_| is_idle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_limit_counts_and_waiting_for_a_person_is_not_idling() {
        let limits = Limits { idle_seconds: NonZero::new(5), total_seconds: NonZero::new(900) };
        let mut spawn = Spawn { limits, began: 1000, ..Spawn::default() };
        spawn.limit_by(Limits { idle_seconds: NonZero::new(9), total_seconds: NonZero::new(60) });
        let end = |state, since| {
            spawn
                .deadline(idle_since(&Agent { state, since: clock::text(since), ..Agent::default() }))
                .unwrap()
                .0
        };
        assert_eq!([end(AgentState::Done, 2000), end(AgentState::Ready, 59_000)], [7000, 61_000]);
        for state in [AgentState::Working, AgentState::NeedsYou, AgentState::Blocked, AgentState::Unknown] {
            assert_eq!(end(state, 2000), 61_000);
        }
    }
}
