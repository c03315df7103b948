//! Opens and closes the agent details, and takes the terminal to a chosen turn.

use overpane_shared::pane::PaneId;

use super::App;
use crate::model::attention::turns::TurnSearch;
use crate::model::desk::commands::Topic;
use crate::terminal::Command;
use crate::views::details::{Details, Jump};

impl App {
    pub(super) fn set_details(&mut self, wanted: Option<(PaneId, Topic)>) {
        self.jump(None);
        self.details = wanted.map(|(pane, topic)| Details { pane, topic, jump: None });
        self.refocus = true;
        self.to_details = wanted.is_some();
    }

    /// None takes the mark off the turn before.
    pub(super) fn jump(&mut self, turn_search: Option<TurnSearch>) {
        let Some(details) = self.details else { return };
        if let Some(turn_search) = &turn_search {
            self.search(None);
            // A search starts from the bottom of the view.
            self.terminals.command(details.pane, Command::ScrollToBottom);
            self.terminals.search(details.pane, Some(turn_search.search.clone()));
        } else if details.jump.is_some() && self.finding.is_none() {
            self.terminals.search(details.pane, None);
        }
        self.details = Some(Details {
            jump: turn_search.map(|turn_search| Jump::Searching(turn_search.later)),
            ..details
        });
    }

    pub(super) fn take_matches(&mut self, pane: PaneId, total: usize) {
        let Some(details) = self.details.as_mut().filter(|details| details.pane == pane) else { return };
        match details.jump {
            Some(Jump::Searching(later)) if later < total => {
                details.jump = Some(Jump::Found);
                (0..later).for_each(|_| self.terminals.command(pane, Command::PreviousMatch));
            }
            Some(Jump::Searching(_)) if total > 0 => {
                details.jump = Some(Jump::Missing);
                self.terminals.search(pane, None);
            }
            Some(Jump::Searching(_)) => details.jump = Some(Jump::Missing),
            _ => {}
        }
    }
}
