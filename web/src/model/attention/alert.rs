//! The server's alerts, as the page sounds and notifies for them.

use overpane_shared::agent::AgentState;
use overpane_shared::pane::{Event, Happening, Pane, PaneId};

use super::{agents, words};

/// An alert that nobody was watching.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Alert {
    pub pane: PaneId,
    /// None if it is about the pane as a whole.
    entry: Option<u64>,
    pub state: AgentState,
    /// Such as `Claude Code · needs you: permission`.
    pub headline: String,
    message: Option<String>,
    /// The same in every tab, and for no other alert.
    pub cursor: String,
}

impl Alert {
    /// `you` is the name of the person at the page.
    pub fn of(event: &Event, you: &str) -> Option<Self> {
        let (entry, state, headline, message) = match &event.what {
            Happening::Alert { label, entry, state, reason, message, watched: false, .. } => {
                let headline = format!("{label} · {}", words::state_and_reason(*state, reason.as_deref()));
                (Some(*entry), *state, headline, message.clone())
            }
            Happening::Stopped { cause, message, watched: false } => {
                (None, AgentState::Failed, cause.words().to_owned(), message.clone())
            }
            Happening::Assigned { name: Some(name), by } if name == you && by != you => {
                (None, AgentState::NeedsYou, format!("assigned to you by {by}"), None)
            }
            _ => return None,
        };
        Some(Self { pane: event.pane?, entry, state, headline, message, cursor: event.cursor.clone() })
    }

    /// Its message, or else what its agent says while still in that state, such as the answer.
    pub fn body<'a>(&'a self, pane: &'a Pane) -> Option<&'a str> {
        let agent = agents(pane).find(|agent| (Some(agent.entry), agent.state) == (self.entry, self.state));
        let is_holders = pane.agent.as_ref().is_some_and(|agent| Some(agent.entry) == self.entry);
        // The agent may be at work again.
        let finished = pane.finished.as_ref().filter(|_| is_holders && self.state == AgentState::Done);
        self.message.as_deref().or_else(|| words::gist(agent?)).or_else(|| finished?.answer.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::inbox::Cause;

    use super::*;

    #[test]
    fn a_stop_alerts_unless_it_was_watched_and_an_assignment_alerts_its_receiver() {
        let stopped = |watched| Happening::Stopped { cause: Cause::Budget, message: None, watched };
        let assigned = |name: &str, by: &str| Happening::Assigned { name: Some(name.into()), by: by.into() };
        let all = [
            stopped(false),
            stopped(true),
            assigned("ann", "bo"),
            assigned("bo", "ann"),
            assigned("ann", "ann"),
        ];
        let event = |what| Event { cursor: String::new(), at: String::new(), pane: Some(PaneId(1)), what };
        let headlines = all.into_iter().filter_map(|what| Some(Alert::of(&event(what), "ann")?.headline));
        assert_eq!(headlines.collect::<Vec<_>>(), ["budget reached", "assigned to you by bo"]);
    }
}
