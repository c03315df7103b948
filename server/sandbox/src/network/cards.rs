//! A pane's cards about hosts. No I/O.

use overpane_base::host_pattern::{Pattern, is_private};
use overpane_base::{Error, clock, secrets};
use overpane_shared::decision::{Answer, Answered, Card, Choice, Decision, Detail, Kind};
use overpane_shared::pane::{Happening, PaneId};
use serde::{Deserialize, Serialize};

use crate::report::Question;

/// In an alert about a host, in place of an agent's entry. Those begin at 1.
pub const ALERT_ENTRY: u64 = 0;

/// So that a late answer is told what came first.
const ENDED_KEPT: usize = 32;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct HostCards(Vec<HostCard>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HostCard {
    id: String,
    since: String,
    pub question: Question,
    pub ending: Option<Ending>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ending {
    Answered { choice: Choice, by: String, request_id: Option<String> },
    Withdrawn(String),
}

impl HostCards {
    pub fn get(&self, id: &str) -> Option<&HostCard> {
        self.0.iter().find(|card| card.id == id)
    }

    pub fn decisions(&self, pane: PaneId) -> impl Iterator<Item = Decision> {
        let open = self.0.iter().filter(|card| card.ending.is_none());
        open.map(move |card| Decision {
            id: card.id.clone(),
            pane,
            since: card.since.clone(),
            card: describe(&card.question),
        })
    }

    /// Opens a card for each new question, and withdraws those whose questions are gone.
    pub fn follow(
        &mut self,
        pane: PaneId,
        mut questions: Vec<Question>,
        why: &str,
        now: u64,
    ) -> Vec<Happening> {
        let mut events = Vec::new();
        for card in self.0.iter_mut().filter(|card| card.ending.is_none()) {
            if questions.extract_if(.., |question| question.host == card.question.host).count() == 0 {
                card.ending = Some(Ending::Withdrawn(why.to_owned()));
                let (id, reason) = (card.id.clone(), why.to_owned());
                events.push(Happening::Withdrawn { id, reason, summary: String::new(), by: None });
            }
        }
        for question in questions {
            let id = new_id(pane);
            events.push(Happening::Asked {
                id: id.clone(),
                kind: Kind::Host,
                summary: describe(&question).summary,
            });
            self.0.push(HostCard { id, since: clock::text(now), question, ending: None });
        }
        let surplus = self.0.iter().filter(|card| card.ending.is_some()).count().saturating_sub(ENDED_KEPT);
        self.0.extract_if(.., |card| card.ending.is_some()).take(surplus).for_each(drop);
        events
    }

    /// It is logged although no card may have asked.
    pub fn answered(
        &mut self,
        pane: PaneId,
        host: &Pattern,
        choice: Choice,
        by: &str,
        request_id: Option<String>,
    ) -> Happening {
        let card = self.0.iter_mut().find(|card| card.ending.is_none() && card.question.host == *host);
        let id = card.as_ref().map_or_else(|| new_id(pane), |card| card.id.clone());
        card.into_iter().for_each(|card| {
            card.ending = Some(Ending::Answered { choice, by: by.to_owned(), request_id: request_id.clone() })
        });
        Happening::Answered { id, summary: summary(host), by: by.to_owned(), choice, message: None }
    }
}

impl Ending {
    /// For an answer to a card that has ended.
    pub fn repeated(self, id: &str, answer: &Answer) -> Result<Answered, Error> {
        match self {
            Self::Answered { choice, by, request_id }
                if request_id.is_some() && request_id == answer.request_id =>
            {
                Ok(Answered { id: id.to_owned(), choice, by })
            }
            Self::Answered { choice, by, .. } => {
                Err(Error::Conflict(format!("{by} answered {id} first: {}", choice.as_str())))
            }
            Self::Withdrawn(why) => Err(Error::Conflict(format!("{id} is no longer open: {why}"))),
        }
    }
}

fn new_id(pane: PaneId) -> String {
    format!("{pane}-net{}", secrets::random::<4>())
}

fn summary(host: &Pattern) -> String {
    format!("Reach {host}")
}

fn describe(Question { host, name }: &Question) -> Card {
    let target = host.target();
    let is_local =
        target.as_ref().is_some_and(|it| it.is_loopback() || it.name().parse().is_ok_and(is_private));
    let note = match name {
        Some(name) => format!(
            "{name} leads to this address, which is private. Allow it only if you know that it should."
        ),
        None if is_local => "It is on this machine or on its private network.".to_owned(),
        None => "Whatever the sandbox can read could be sent there.".to_owned(),
    };
    let detail = Detail::Host { host: host.to_string(), note };
    let always = Some("this host, in every sandbox on this machine".to_owned());
    Card {
        kind: Kind::Host,
        summary: summary(host),
        choices: Choice::ALL.to_vec(),
        always,
        detail,
        ..Card::default()
    }
}
