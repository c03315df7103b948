//! What a notification's or a webhook's link names, until the page has it. A page that has been asleep hears
//! of the pane or the decision only after the click.

use overpane_shared::decision::Decision;
use overpane_shared::pane::PaneId;

use crate::model::alerts::destination;
use crate::model::decisions::OpenDecisions;
use crate::model::desk::Desk;

#[derive(Debug, Default)]
pub struct PendingLink {
    pane: Option<PaneId>,
    decision: Option<String>,
}

impl PendingLink {
    pub fn new(link: &str) -> Self {
        let (pane, decision) = destination(link);
        Self { pane, decision: decision.map(str::to_owned) }
    }

    pub fn names_pane(&self) -> bool {
        self.pane.is_some()
    }

    /// Gives the link's pane once, as soon as the desk has it.
    pub fn take_pane(&mut self, desk: &Desk) -> Option<PaneId> {
        self.pane.take_if(|pane| desk.pane(*pane).is_some())
    }

    /// Gives the link's decision once, as soon as it is open.
    pub fn take_decision(&mut self, decisions: &OpenDecisions) -> Option<Decision> {
        let found = decisions.open().find(|open| Some(&open.id) == self.decision.as_ref())?;
        self.decision = None;
        Some(found.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::desk::tests::{desk, pane};

    #[test]
    fn a_link_waits_for_its_pane_and_leads_there_once() {
        let (mut desk, mut link) = (desk(vec![]), PendingLink::new("/pane/p1"));
        assert_eq!(link.take_pane(&desk), None);
        desk.update(pane(1, "a"));
        assert_eq!([link.take_pane(&desk), link.take_pane(&desk)], [Some(PaneId(1)), None]);
    }
}
