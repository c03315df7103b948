//! What an alert says away from the page, and whether it is still worth saying. No I/O.

use overpane_base::{clock, inert, secrets};
use overpane_sandbox::network::cards::ALERT_ENTRY;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::alerts::CARD_FRAGMENT;
use overpane_shared::decision::{Decision, Kind};
use overpane_shared::inbox::{Cause, Item};
use overpane_shared::pane::{Event, Happening, Pane, PaneId};
use serde::{Deserialize, Serialize};

/// In characters. With the title and the link, it keeps a push within its 4 KB.
const LONGEST_BODY: usize = 400;
const LONGEST_TITLE: usize = 160;
const LONGEST_NAME: usize = 100;

/// The service worker and the `json` shape of webhooks get it as it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// The same in every attempt. It is the event's cursor.
    pub id: String,
    pub at: String,
    pub title: String,
    pub body: String,
    /// Below the server's address, with no slash before it.
    pub path: String,
    /// These are null in a test, and for a host.
    pub pane: Option<PaneId>,
    pub name: Option<String>,
    pub state: Option<AgentState>,
    pub decision: Option<String>,
    /// Why work has stopped.
    pub cause: Option<Cause>,
}

impl Message {
    /// The event and the pane must be as the reader may see them.
    pub fn of(event: &Event, pane: &Pane) -> Option<Self> {
        let mut decision = None;
        let (headline, body, state, cause) = match &event.what {
            Happening::Alert { label, entry, state, reason, message, .. } => {
                let is_its =
                    |decision: &&Decision| (decision.card.kind == Kind::Host) == (*entry == ALERT_ENTRY);
                decision = pane.decisions.iter().find(is_its).filter(|_| waits(*state));
                // The cause of a failure can show a moment after it.
                let now = agent(pane, *entry).filter(|agent| agent.state == *state && !waits(*state));
                let is_holders = pane.agent.as_ref().is_some_and(|agent| agent.entry == *entry);
                // The agent may be at its next prompt already.
                let last = pane.finished.as_ref().filter(|_| is_holders).and_then(|it| it.answer.as_ref());
                let answer = now.and_then(|agent| agent.activity.answer.as_ref()).or(last);
                let answer = answer.filter(|_| *state == AgentState::Done);
                let message = message.as_ref().or(now.and_then(|agent| agent.activity.message.as_ref()));
                let reason = reason.as_ref().or(now.and_then(|agent| agent.reason.as_ref()));
                let cause = if reason.is_some_and(|it| it == Agent::RATE_LIMIT) {
                    Cause::RateLimit
                } else {
                    Cause::Failed
                };
                let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
                let standing = format!("{}{reason}", state.as_str()).replace('_', " ");
                let body = decision
                    .map(|decision| &decision.card.summary)
                    .or(answer)
                    .or(message)
                    .unwrap_or(&standing);
                (
                    format!("{label} · {standing}"),
                    body.clone(),
                    Some(*state),
                    (*state == AgentState::Failed).then_some(cause),
                )
            }
            Happening::Stopped { cause, message, .. } => {
                let body = message.as_deref().unwrap_or(cause.words()).to_owned();
                (
                    format!("stopped · {}", cause.words()),
                    body,
                    pane.agent.as_ref().map(|it| it.state),
                    Some(*cause),
                )
            }
            Happening::Assigned { by, .. } => {
                let item = Item::all_of(pane).into_iter().min_by_key(|item| item.kind)?;
                decision = pane.decisions.first();
                let body = decision.map(|decision| decision.card.summary.clone()).or(item.message);
                let body = body.unwrap_or_else(|| "It waits in your inbox.".to_owned());
                (format!("{by} assigned it to you"), body, Some(item.kind.state()), item.cause)
            }
            _ => return None,
        };
        let card = decision.map(|decision| format!("{CARD_FRAGMENT}{}", decision.id)).unwrap_or_default();
        Some(Self {
            // The inbox has what mends a stop.
            path: if cause.is_some() && card.is_empty() && !matches!(event.what, Happening::Alert { .. }) {
                "inbox".to_owned()
            } else {
                format!("pane/{}{card}", pane.id)
            },
            pane: Some(pane.id),
            name: Some(cut(&inert::plain(&pane.name, &[]), LONGEST_NAME)),
            state,
            decision: decision.map(|decision| decision.id.clone()),
            cause,
            ..Self::new(event.cursor.clone(), event.at.clone(), &format!("{}: {headline}", pane.name), &body)
        })
    }

    /// The event must be as the reader may see it.
    pub fn of_lost_host(event: &Event) -> Option<Self> {
        let Happening::Host { name, reachable: false, reason } = &event.what else { return None };
        let (title, body) =
            (format!("{name}: host unreachable"), reason.as_deref().unwrap_or("Its link is down."));
        Some(Self {
            cause: Some(Cause::HostLost),
            ..Self::new(event.cursor.clone(), event.at.clone(), &title, body)
        })
    }

    pub fn test() -> Self {
        let id = format!("test-{}", secrets::random::<6>());
        Self::new(id, clock::now(), "A test from overpane", "Alerts arrive like this.")
    }

    fn new(id: String, at: String, title: &str, body: &str) -> Self {
        Self {
            id,
            at,
            title: cut(&inert::plain(title, &[]), LONGEST_TITLE),
            body: cut(&inert::plain(body, &['\n']), LONGEST_BODY),
            path: "inbox".to_owned(),
            cause: None,
            pane: None,
            name: None,
            state: None,
            decision: None,
        }
    }

    pub fn is_urgent(&self) -> bool {
        self.state.is_none_or(waits)
    }
}

/// Whether the agent still waits, or the reader has yet to see how its turn ended.
pub fn stands(event: &Event, pane: &Pane) -> bool {
    let (entry, state) = match &event.what {
        Happening::Alert { entry, state, .. } => (*entry, *state),
        Happening::Stopped { cause, .. } => {
            return pane.stop.as_ref().is_some_and(|stop| stop.cause == *cause);
        }
        Happening::Assigned { name, .. } => {
            return pane.audience.assignee == *name && !Item::all_of(pane).is_empty();
        }
        _ => return false,
    };
    match agent(pane, entry) {
        None if entry == ALERT_ENTRY => {
            pane.decisions.iter().any(|decision| decision.card.kind == Kind::Host)
        }
        Some(agent) if waits(state) => agent.state == state,
        Some(agent) => !agent.seen && [state, AgentState::Exited].contains(&agent.state),
        // A one-shot run in a shell is gone as soon as it is done.
        None => !waits(state),
    }
}

fn waits(state: AgentState) -> bool {
    matches!(state, AgentState::NeedsYou | AgentState::Blocked)
}

fn agent(pane: &Pane, entry: u64) -> Option<&Agent> {
    pane.agent.iter().chain(&pane.guests).find(|agent| agent.entry == entry)
}

fn cut(text: &str, longest: usize) -> String {
    let mut kept = text.trim().chars();
    let mut cut: String = kept.by_ref().take(longest).collect();
    cut.extend(kept.next().map(|_| '…'));
    cut
}

#[cfg(test)]
mod tests {
    use AgentState::{Done, NeedsYou, Working};

    use super::*;

    fn alert(state: AgentState, message: &str) -> Event {
        let (kind, label, message) = (String::new(), message.to_owned(), Some(message.to_owned()));
        let what = Happening::Alert { kind, label, entry: 0, state, reason: None, message, watched: false };
        Event { cursor: "c".into(), at: clock::now(), pane: None, what }
    }

    fn pane(state: AgentState, seen: bool) -> Pane {
        Pane { agent: Some(Agent { state, seen, ..Agent::default() }), ..Pane::default() }
    }

    #[test]
    fn a_question_stands_until_it_is_answered_and_an_ending_until_it_is_seen() {
        assert!(stands(&alert(NeedsYou, ""), &pane(NeedsYou, true)));
        assert!(!stands(&alert(NeedsYou, ""), &pane(Working, false)));
        assert!(stands(&alert(Done, ""), &pane(Done, false)));
        assert!(!stands(&alert(Done, ""), &pane(Done, true)));
    }

    #[test]
    fn the_longest_message_fits_in_a_push() {
        let pane = Pane { name: "🦀".repeat(100), ..pane(Done, false) };
        let message = Message::of(&alert(Done, &"🦀\x07".repeat(9000)), &pane).unwrap();
        assert!(serde_json::to_vec(&message).unwrap().len() < 3900);
        assert!(message.body.ends_with("🦀🦀…"));
    }
}
