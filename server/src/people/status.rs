//! All that a status-only grant may see. What is not named here stays hidden, whenever it was added.

use overpane_shared::agent::Agent;
use overpane_shared::inbox::{Finished, Stop};
use overpane_shared::pane::{Happening, Pane};

/// A script may report any text as its reason, so only these pass.
const REASONS: [&str; 12] = [
    "trust",
    "login",
    "onboarding",
    "unknown_screen",
    "interrupted",
    "permission",
    "question",
    "plan",
    "notification",
    Agent::QUIET,
    Agent::RETRYING,
    Agent::RATE_LIMIT,
];

pub fn pane(whole: Pane) -> Pane {
    Pane {
        id: whole.id,
        name: whole.name,
        unreachable: whole.unreachable,
        status: whole.status,
        exit_code: whole.exit_code,
        agent: whole.agent.map(agent),
        guests: whole.guests.into_iter().map(agent).collect(),
        stop: whole.stop.map(|stop| Stop { message: None, ..stop }),
        finished: whole.finished.map(|finished| Finished { turns: finished.turns, ..Finished::default() }),
        ..Pane::default()
    }
}

fn agent(whole: Agent) -> Agent {
    Agent {
        kind: whole.kind,
        label: whole.label,
        state: whole.state,
        reason: reason(whole.reason),
        since: whole.since,
        entry: whole.entry,
        revision: whole.revision,
        seen: whole.seen,
        ..Agent::default()
    }
}

/// The patterns name every field, so that a new one has to be thought about.
pub fn happening(whole: Happening) -> Option<Happening> {
    Some(match whole {
        Happening::Launched { name, argv: _, cwd: _, pid: _, by: _ } => {
            Happening::Launched { name, argv: Vec::new(), cwd: String::new(), pid: 0, by: None }
        }
        Happening::Exited { exit_code } => Happening::Exited { exit_code },
        Happening::Renamed { name } => Happening::Renamed { name },
        Happening::Removed => Happening::Removed,
        Happening::State { kind, entry, guest, state, reason: why, source: _ } => {
            Happening::State { kind, entry, guest, state, reason: reason(why), source: String::new() }
        }
        Happening::Alert { kind, label, entry, state, reason: why, message: _, watched } => {
            Happening::Alert { kind, label, entry, state, reason: reason(why), message: None, watched }
        }
        Happening::Stopped { cause, message: _, watched } => {
            Happening::Stopped { cause, message: None, watched }
        }
        _ => return None,
    })
}

fn reason(given: Option<String>) -> Option<String> {
    given.filter(|reason| REASONS.contains(&reason.as_str()))
}
