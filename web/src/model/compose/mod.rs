//! A prompt being written for a pane, who it goes to, and what became of it for each.

pub mod saved;
pub mod words;

use std::borrow::Borrow;
use std::collections::BTreeMap;

use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::prompt::{Delivery, MAX_PROMPT, Prompt, Receipt, Takes};
use serde::{Deserialize, Serialize};

use super::link::RequestFailure;

/// In seconds. The server gives its verdict before the page stops waiting for one.
const TIMEOUT: f64 = 25.0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Sending,
    Queued,
    Sent,
    Refused(String),
    /// Enter was pressed, and no turn was seen to begin.
    Unconfirmed,
    /// No reply came.
    Lost,
}

impl Outcome {
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Unconfirmed | Self::Lost)
    }

    fn of(result: Result<Receipt, RequestFailure>) -> Self {
        match result {
            Err(RequestFailure::Lost) => Self::Lost,
            Err(RequestFailure::Refused(why)) => Self::Refused(why),
            Ok(receipt) => match receipt.outcome {
                Delivery::Sending => Self::Lost,
                Delivery::Queued => Self::Queued,
                Delivery::Refused => Self::Refused(receipt.reason.unwrap_or_default()),
                Delivery::Unconfirmed | Delivery::Ended => Self::Unconfirmed,
                _ => Self::Sent,
            },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub pane: PaneId,
    pub text: String,
    pub targets: Vec<PaneId>,
    /// What became of the last prompt in each pane.
    pub outcomes: Vec<(PaneId, Outcome)>,
    /// The names of the files on their way.
    pub uploads: Vec<String>,
    /// The time that the next prompt is queued for, as the API writes it.
    pub at: Option<String>,
    last: Attempt,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Attempt {
    text: String,
    /// The id of each request that has had no reply.
    doubts: BTreeMap<PaneId, String>,
}

/// What outlasts a reload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredDraft {
    text: String,
    last: Option<Attempt>,
}

/// The drafts in the browser's storage, by [`storage_key`].
pub type StoredDrafts = BTreeMap<String, StoredDraft>;

/// Another state folder behind the same address uses the same ids.
pub fn storage_key(pane: &Pane) -> String {
    format!("{} {}", pane.id, pane.created_at)
}

impl Draft {
    pub fn new(pane: PaneId, kept: Option<StoredDraft>) -> Self {
        let (text, last) = kept.map(|kept| (kept.text, kept.last.unwrap_or_default())).unwrap_or_default();
        let targets = if last.doubts.is_empty() { vec![pane] } else { last.doubts.keys().copied().collect() };
        let outcomes = last.doubts.keys().map(|pane| (*pane, Outcome::Lost)).collect();
        Self { pane, text, targets, outcomes, uploads: Vec::new(), at: None, last }
    }

    /// A prompt that is on its way is kept too, as one that may not have arrived.
    pub fn keep(&self) -> Option<StoredDraft> {
        let text = if self.is_sending() { self.with_last() } else { self.text.clone() };
        let last = (!self.last.doubts.is_empty()).then(|| self.last.clone());
        (!text.is_empty()).then_some(StoredDraft { text, last })
    }

    pub fn is_sending(&self) -> bool {
        self.outcomes.iter().any(|(_, outcome)| *outcome == Outcome::Sending)
    }

    pub fn target(&mut self, pane: PaneId, chosen: bool) {
        self.targets.retain(|other| *other != pane);
        self.targets.extend(chosen.then_some(pane));
    }

    pub fn add_paragraph(&mut self, text: &str) {
        self.text = joined(&self.text, text);
    }

    /// None if the file did not arrive.
    pub fn attach(&mut self, name: &str, path: Option<&str>) {
        if let Some(at) = self.uploads.iter().position(|upload| upload == name) {
            self.uploads.remove(at);
        }
        if let Some(path) = path.and_then(|path| shlex::try_quote(path).ok()) {
            let gap = if self.text.ends_with(|last: char| !last.is_whitespace()) { " " } else { "" };
            self.text += &format!("{gap}{path} ");
        }
    }

    /// The chosen panes that still exist.
    pub fn receivers<'a>(&self, panes: &'a [impl Borrow<Pane>]) -> Vec<&'a Pane> {
        panes.iter().map(Borrow::<Pane>::borrow).filter(|pane| self.targets.contains(&pane.id)).collect()
    }

    /// Why it cannot be sent, whatever it says.
    pub fn obstacle(&self, panes: &[impl Borrow<Pane>]) -> Option<String> {
        match self.receivers(panes)[..] {
            _ if !self.uploads.is_empty() => Some(format!("Uploading {}…", self.uploads.join(", "))),
            _ if self.text.len() > MAX_PROMPT => {
                Some(format!("A prompt holds at most {} KB. Attach the text as a file.", MAX_PROMPT >> 10))
            }
            [] => Some("Choose who gets it.".to_owned()),
            [only] if only.readiness.takes == Takes::Nothing => Some(words::readiness(only)),
            _ => None,
        }
    }

    /// Takes `text` from the start of the box, leaving what has been typed since, and gives the requests to
    /// make. The same text after a lost reply keeps its id, and so is delivered once.
    pub fn send(
        &mut self,
        text: &str,
        panes: &[impl Borrow<Pane>],
        request_id: &str,
    ) -> Vec<(PaneId, Prompt)> {
        let may_go = !text.trim().is_empty() && !self.is_sending() && self.obstacle(panes).is_none();
        let Some(rest) = self.text.strip_prefix(text).filter(|_| may_go) else { return Vec::new() };
        self.text = rest.to_owned();
        if self.last.text.trim() != text.trim() {
            self.last = Attempt { text: text.to_owned(), doubts: BTreeMap::new() };
        }
        let receivers = self.receivers(panes);
        self.outcomes = receivers.iter().map(|pane| (pane.id, Outcome::Sending)).collect();
        let request = |pane: &Pane| {
            let id = self.last.doubts.entry(pane.id).or_insert_with(|| format!("{request_id}-{}", pane.id));
            let prompt = Prompt {
                request_id: Some(id.clone()),
                text: text.trim().to_owned(),
                queue: pane.readiness.takes == Takes::Later,
                wait: false,
                timeout: Some(TIMEOUT),
                at: self.at.clone(),
                steer: false,
            };
            (pane.id, prompt)
        };
        receivers.into_iter().map(request).collect()
    }

    /// After the last reply, a prompt that failed anywhere is back in the box, for those who lack it.
    pub fn settle(&mut self, pane: PaneId, result: Result<Receipt, RequestFailure>) {
        let Some((_, outcome)) = self.outcomes.iter_mut().find(|(other, _)| *other == pane) else { return };
        *outcome = Outcome::of(result);
        if *outcome != Outcome::Lost {
            self.last.doubts.remove(&pane);
        }
        if self.is_sending() {
            return;
        }
        self.targets = self.failures().map(|(pane, _)| *pane).collect();
        if self.targets.is_empty() {
            (self.targets, self.at, self.last) = (vec![self.pane], None, Attempt::default());
        } else {
            self.text = self.with_last();
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = &(PaneId, Outcome)> {
        self.outcomes.iter().filter(|(_, outcome)| outcome.is_failure())
    }

    fn with_last(&self) -> String {
        joined(&self.last.text, &self.text)
    }
}

fn joined(first: &str, second: &str) -> String {
    let gap = if first.is_empty() || second.is_empty() || first.ends_with('\n') { "" } else { "\n" };
    format!("{first}{gap}{second}")
}

#[cfg(test)]
mod tests;
