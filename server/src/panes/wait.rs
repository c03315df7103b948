//! Waits for an agent's state. It reads the event log, so a state that lasts a moment is not missed.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryStreamExt;
use overpane_base::Error;
use overpane_shared::agent::{AgentState, Outcome, Waited};
use overpane_shared::pane::{Happening, Pane, PaneId, Status};

use super::Panes;

struct Wait {
    until: Vec<AgentState>,
    /// The agent that is waited for: the pane's at the start, or else the first to come.
    entry: Option<u64>,
    last: Waited,
}

impl Panes {
    /// The present state counts, unless there is a cursor.
    pub async fn wait(
        self: &Arc<Self>,
        id: PaneId,
        until: Vec<AgentState>,
        after: Option<String>,
        timeout: Option<Duration>,
    ) -> Result<Waited, Error> {
        let (cursor, now) = match self.get(id) {
            Some(pane) => {
                pane.sync().await;
                pane.snapshot(&self.services.store).await?
            }
            None => {
                let _copying = self.remote.copying.lock().await;
                (
                    self.services.store.cursor().await?,
                    self.info(id).ok_or_else(|| Error::NoPane(id.to_string()))?,
                )
            }
        };
        let (state, reason) = state_of(&now);
        let last = Waited {
            pane: id,
            outcome: Outcome::TimedOut,
            state,
            reason,
            cursor: after.clone().unwrap_or(cursor.clone()),
        };
        let mut wait = Wait { until, entry: None, last };
        if after.is_none() && wait.is_over_at(&now) {
            return Ok(wait.last);
        }
        let mut events = pin!(self.clone().follow(Some(wait.last.cursor.clone())));
        // With a cursor the log may still hold what is waited for, but nothing more comes of an ended pane.
        let mut at_end = after.as_ref().is_some_and(|after| after.starts_with(&cursor));
        let waiting = async {
            while !(at_end && now.status != Status::Running && wait.is_over_at(&now)) {
                let Some(event) = events.try_next().await? else { break };
                at_end = event.cursor == cursor;
                wait.last.cursor = event.cursor;
                let over = match event.what {
                    Happening::Snapshot { panes } => match panes.iter().find(|other| other.id == id) {
                        Some(pane) => wait.is_over_at(pane),
                        None => wait.is_over(AgentState::Exited, None),
                    },
                    _ if event.pane != Some(id) => false,
                    Happening::State { entry, guest, state, reason, .. } => {
                        wait.entry =
                            wait.entry.or(Some(entry).filter(|_| !guest && state != AgentState::Exited));
                        wait.entry.map_or(!guest, |waited_for| waited_for == entry)
                            && wait.is_over(state, reason)
                    }
                    Happening::Exited { .. }
                    | Happening::Dormant { .. }
                    | Happening::Cancelled { .. }
                    | Happening::Removed => wait.is_over(AgentState::Exited, None),
                    _ => false,
                };
                if over {
                    break;
                }
            }
            Ok::<(), Error>(())
        };
        tokio::time::timeout(timeout.unwrap_or(Duration::MAX), waiting).await.unwrap_or(Ok(()))?;
        Ok(wait.last)
    }
}

impl Wait {
    /// A turn that failed before the wait began does not end it.
    fn is_over_at(&mut self, pane: &Pane) -> bool {
        let entry = pane.agent.as_ref().map(|agent| agent.entry);
        if self.entry.is_some() && self.entry != entry {
            return self.is_over(AgentState::Exited, None);
        }
        self.entry = entry;
        let (state, reason) = state_of(pane);
        let counts = state == AgentState::Exited || (entry.is_some() && self.until.contains(&state));
        counts && self.is_over(state, reason)
    }

    fn is_over(&mut self, state: AgentState, reason: Option<String>) -> bool {
        let turn_is_lost = state == AgentState::Failed || reason.as_deref() == Some("interrupted");
        self.last.outcome = match state {
            _ if self.until.contains(&state) => Outcome::Reached,
            AgentState::Exited => Outcome::Ended,
            _ if turn_is_lost && self.until.contains(&AgentState::Done) => Outcome::Ended,
            _ => Outcome::TimedOut,
        };
        (self.last.state, self.last.reason) = (state, reason);
        self.last.outcome != Outcome::TimedOut
    }
}

fn state_of(pane: &Pane) -> (AgentState, Option<String>) {
    match &pane.agent {
        _ if pane.status == Status::Held => (AgentState::Starting, None),
        _ if pane.status != Status::Running => (AgentState::Exited, None),
        Some(agent) => (agent.state, agent.reason.clone()),
        None => (AgentState::Unknown, None),
    }
}
