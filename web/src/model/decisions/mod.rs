//! The decision cards: which show, in what order, and how far each one's answer has got.

pub mod lifting;
pub mod markdown;
pub mod reply;
pub mod words;

use std::borrow::Borrow;
use std::rc::Rc;

use overpane_shared::decision::{Answer, Answered, Choice, Decision};
use overpane_shared::pane::{Happening, Pane, PaneId};

use self::reply::{Edit, Reply};
use super::link::RequestFailure;

/// A card that has just appeared, changed or moved takes no answer for this long.
pub const ARMING_MS: u32 = 500;

/// A card that has closed keeps its place for at least this long.
pub const LINGER_MS: u32 = 1200;

/// A decision's card. It outlasts the decision, so that nothing takes its place at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    pub decision: Decision,
    pub reply: Reply,
    /// Why this page's answer did not count.
    pub failure: Option<String>,
    pub sending: Option<Choice>,
    folded: Option<bool>,
    /// The count of changes when its size may last have changed.
    version: u32,
    /// The pane still lists the decision.
    listed: bool,
    verdict: Option<String>,
    answered_here: bool,
    /// The answer to which no reply came.
    doubt: Option<Answer>,
    /// It goes at the next sweep.
    ripe: bool,
}

impl Slot {
    pub fn is_open(&self) -> bool {
        self.listed && self.verdict.is_none()
    }

    /// What became of it, once that is clear.
    pub fn outcome(&self) -> Option<&str> {
        let is_over = !self.is_open() && self.sending.is_none();
        is_over.then(|| self.verdict.as_deref().unwrap_or("It is no longer open."))
    }

    /// The person was answering, and something else came first. It stays until they dismiss it.
    pub fn is_overtaken(&self) -> bool {
        self.outcome().is_some() && !self.answered_here && (self.failure.is_some() || self.reply.is_begun())
    }

    /// One that only the terminal can answer starts out of the terminal's way.
    pub fn is_folded(&self) -> bool {
        self.folded.unwrap_or(self.decision.card.choices.is_empty())
    }
}

/// Differs whenever a card's buttons may have moved in a list.
pub type Position = (usize, u32);

/// New cards go at the end, whatever their age.
#[derive(Debug, Default)]
pub struct OpenDecisions {
    slots: Vec<Rc<Slot>>,
    changes: u32,
}

impl OpenDecisions {
    pub fn list(&self) -> impl Iterator<Item = (Position, &Rc<Slot>)> {
        self.slots.iter().enumerate().scan(0, |newest, (index, slot)| {
            *newest = slot.version.max(*newest);
            Some(((index, *newest), slot))
        })
    }

    pub fn open(&self) -> impl Iterator<Item = &Decision> {
        self.slots.iter().filter(|slot| slot.is_open()).map(|slot| &slot.decision)
    }

    /// The one card that a pane shows, and how many open ones are behind it.
    pub fn top(&self, pane: PaneId) -> Option<(&Rc<Slot>, usize)> {
        let mut own = self.slots.iter().filter(|slot| slot.decision.pane == pane);
        Some((own.next()?, own.filter(|slot| slot.is_open()).count()))
    }

    /// The decision that the Answer command goes to in the inbox: the one after `current`, going round.
    pub fn after(&self, current: Option<&str>) -> Option<&Decision> {
        self.open().skip_while(|each| Some(&*each.id) != current).nth(1).or(self.open().next())
    }

    /// The decision that the Answer command goes to elsewhere: this pane's, or else the oldest.
    pub fn nearest(&self, pane: Option<PaneId>) -> Option<&Decision> {
        self.open().find(|each| Some(each.pane) == pane).or(self.open().next())
    }

    pub fn follow(&mut self, panes: &[impl Borrow<Pane>]) {
        let panes = panes.iter().map(Borrow::<Pane>::borrow);
        self.slots.retain(|slot| panes.clone().any(|pane| pane.id == slot.decision.pane));
        let mut listed: Vec<&Decision> = panes.flat_map(|pane| &pane.decisions).collect();
        for slot in &mut self.slots {
            let now = listed.iter().position(|each| each.id == slot.decision.id).map(|at| listed.remove(at));
            if slot.listed != now.is_some() {
                let slot = Rc::make_mut(slot);
                (slot.listed, slot.ripe) = (now.is_some(), false);
            }
            if let Some(now) = now.filter(|now| **now != slot.decision) {
                self.changes += 1;
                let slot = Rc::make_mut(slot);
                (slot.decision, slot.version) = (now.clone(), self.changes);
            }
        }
        listed.sort_by_key(|decision| &decision.since);
        self.slots.extend(listed.into_iter().map(|decision| {
            Rc::new(Slot {
                decision: decision.clone(),
                reply: Reply::default(),
                failure: None,
                sending: None,
                folded: None,
                version: 0,
                listed: true,
                verdict: None,
                answered_here: false,
                doubt: None,
                ripe: false,
            })
        }));
    }

    /// Learns who or what closed a card.
    pub fn hear(&mut self, what: &Happening) {
        let (Happening::Answered { id, .. } | Happening::Withdrawn { id, .. }) = what else { return };
        let Some(slot) = self.slot(id).filter(|slot| !slot.answered_here) else { return };
        slot.verdict = match what {
            Happening::Answered { by, choice, .. } => {
                Some(words::verdict(by, slot.decision.card.kind, *choice))
            }
            Happening::Withdrawn { by: Some(by), .. } => Some(format!("{by} answered in the terminal")),
            Happening::Withdrawn { reason, .. } => Some(format!("No longer open: {reason}")),
            _ => None,
        };
    }

    pub fn edit(&mut self, id: &str, edit: Edit) {
        if let Some(slot) = self.slot(id) {
            slot.reply.edit(&slot.decision.card, edit);
        }
    }

    pub fn fold(&mut self, id: &str, folded: bool) {
        self.slot(id).into_iter().for_each(|slot| slot.folded = Some(folded));
    }

    /// What to send, if anything. The same answer after a lost reply keeps its id, and so counts once.
    pub fn answer(&mut self, id: &str, choice: Choice, request_id: String) -> Option<Answer> {
        let slot = self.slot(id).filter(|slot| slot.is_open() && slot.sending.is_none())?;
        let fresh = slot.reply.answer(&slot.decision.card, choice)?;
        let again = slot.doubt.take().filter(|last| Answer { request_id: None, ..last.clone() } == fresh);
        slot.doubt = again.or(Some(Answer { request_id: Some(request_id), ..fresh }));
        slot.sending = Some(choice);
        slot.doubt.clone()
    }

    pub fn settle(&mut self, id: &str, result: Result<Answered, RequestFailure>) {
        self.changes += 1;
        let version = self.changes;
        let Some(slot) = self.slot(id) else { return };
        let failure = match result {
            Ok(answered) => {
                slot.verdict = Some(words::verdict("You", slot.decision.card.kind, answered.choice));
                slot.answered_here = true;
                None
            }
            Err(RequestFailure::Refused(why)) => {
                slot.doubt = None;
                Some(format!("Your answer did not count: {why}"))
            }
            Err(RequestFailure::Lost) => {
                Some("No reply came, so your answer may not have arrived.".to_owned())
            }
        };
        if failure != slot.failure {
            (slot.failure, slot.version) = (failure, version);
        }
        slot.sending = None;
    }

    /// Marks the closed cards that may go after [`LINGER_MS`], and says whether there are any.
    pub fn ripen(&mut self, in_list: bool) -> bool {
        let spent: Vec<usize> = (0..self.slots.len()).filter(|at| self.is_spent(*at, in_list)).collect();
        spent.iter().for_each(|at| Rc::make_mut(&mut self.slots[*at]).ripe = true);
        !spent.is_empty()
    }

    pub fn sweep(&mut self, in_list: bool) {
        for at in (0..self.slots.len()).rev() {
            if self.slots[at].ripe && self.is_spent(at, in_list) {
                self.slots.remove(at);
            }
        }
    }

    /// None dismisses every closed card.
    pub fn dismiss(&mut self, id: Option<&str>) {
        let is_meant = |slot: &Slot| id.is_none_or(|id| id == slot.decision.id);
        self.slots.retain(|slot| slot.listed || slot.sending.is_some() || !is_meant(slot));
    }

    /// In a list, an open card would move up into the place of one before it.
    fn is_spent(&self, at: usize, in_list: bool) -> bool {
        let slot = &self.slots[at];
        let holds_place = in_list && self.slots[at..].iter().any(|later| later.is_open());
        !slot.listed && slot.sending.is_none() && !slot.is_overtaken() && !holds_place
    }

    fn slot(&mut self, id: &str) -> Option<&mut Slot> {
        self.slots.iter_mut().find(|slot| slot.decision.id == id).map(Rc::make_mut)
    }
}

#[cfg(test)]
mod tests;
