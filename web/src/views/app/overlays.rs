//! The search bar and the agent details. Both float over a pane, and they share its terminal's one search.

use overpane_shared::pane::PaneId;
use overpane_shared::search::Search;

use crate::model::attention::turns::TurnSearch;
use crate::model::desk::commands::Topic;
use crate::terminal::{Command, Terminals};
use crate::views::details::{Details, Jump};
use crate::views::search_bar::{MatchCount, PaneSearch};

pub struct Overlays {
    terminals: Terminals,
    search: Option<PaneSearch>,
    details: Option<Details>,
}

impl Overlays {
    pub fn new(terminals: Terminals) -> Self {
        Self { terminals, search: None, details: None }
    }

    pub fn search(&self) -> Option<&PaneSearch> {
        self.search.as_ref()
    }

    pub fn details(&self) -> Option<Details> {
        self.details
    }

    /// Opens the search bar on this pane, unless it is open there, and has it take the keyboard.
    pub fn open_search(&mut self, pane: PaneId) {
        self.jump(None);
        if self.search.as_ref().is_some_and(|open| open.pane != pane) {
            self.set_search(None);
        }
        self.search.get_or_insert_with(|| PaneSearch::new(pane)).focus_requests += 1;
    }

    /// None closes the search bar.
    pub fn set_search(&mut self, search: Option<Search>) {
        let Some(open) = self.search.take() else { return };
        self.terminals.search(open.pane, search.clone().filter(|search| !search.pattern.is_empty()));
        self.search = search.map(|search| PaneSearch { search, ..open });
    }

    pub fn step_match(&self, step: Command) {
        if let Some(open) = &self.search {
            self.terminals.command(open.pane, step);
        }
    }

    pub fn set_details(&mut self, wanted: Option<(PaneId, Topic)>) {
        self.jump(None);
        self.details = wanted.map(|(pane, topic)| Details { pane, topic, jump: None });
    }

    /// Takes the terminal to a turn that was chosen in the details. None takes the mark off the turn before.
    pub fn jump(&mut self, turn: Option<TurnSearch>) {
        let Some(details) = self.details else { return };
        if let Some(turn) = &turn {
            self.set_search(None);
            // A search starts from the bottom of the view.
            self.terminals.command(details.pane, Command::ScrollToBottom);
            self.terminals.search(details.pane, Some(turn.search.clone()));
        } else if details.jump.is_some() && self.search.is_none() {
            self.terminals.search(details.pane, None);
        }
        self.details = Some(Details { jump: turn.map(|turn| Jump::Searching(turn.later)), ..details });
    }

    pub fn take_matches(&mut self, pane: PaneId, count: MatchCount) {
        self.finish_jump(pane, count.total);
        if let Some(open) = self.search.as_mut().filter(|open| open.pane == pane) {
            open.tally = Some(count);
        }
    }

    fn finish_jump(&mut self, pane: PaneId, total: usize) {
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
