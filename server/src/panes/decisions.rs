//! Lists the open decisions, and takes an answer to the pane that has its card.

use std::time::Duration;

use overpane_base::Error;
use overpane_pane::{Request, pane_of};
use overpane_shared::decision::{Answer, Answered, Decision};
use overpane_shared::pane::{Pane, PaneId};

use super::Panes;

const CARD_TIME: Duration = Duration::from_secs(5);

const MAX_MESSAGE: usize = 16 << 10;

impl Panes {
    /// Oldest first.
    pub async fn decisions(&self) -> Vec<Decision> {
        let mut all: Vec<Decision> =
            self.everywhere().await.into_iter().flat_map(|pane| pane.decisions).collect();
        all.sort_by(|one, other| one.since.cmp(&other.since));
        all
    }

    /// Returns once an agent that needs a person has its card, which opens a moment later. Some waits never get one.
    pub async fn until_card(&self, id: PaneId) {
        let mut changes = self.subscribe();
        let awaits_card =
            |pane: Pane| pane.decisions.is_empty() && pane.agent.is_some_and(|agent| agent.is_asking());
        let waiting = async {
            while self.settled(id).await.is_some_and(awaits_card) {
                while changes.recv().await.is_ok_and(|changed| changed != id) {}
            }
        };
        let _ = tokio::time::timeout(CARD_TIME, waiting).await;
    }

    pub async fn answer(&self, id: String, mut answer: Answer, by: String) -> Result<Answered, Error> {
        answer.message.take_if(|message| message.trim().is_empty());
        if answer.answers.iter().flatten().chain(&answer.message).map(String::len).sum::<usize>()
            > MAX_MESSAGE
        {
            return Err(Error::Invalid(format!("an answer may take {} KiB at most", MAX_MESSAGE >> 10)));
        }
        let pane =
            pane_of(&id).and_then(|pane| self.get(pane)).ok_or_else(|| Error::NoDecision(id.clone()))?;
        pane.request(|reply| Request::Answer { id, answer, by, reply }).await
    }
}
