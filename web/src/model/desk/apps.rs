//! The apps that panes serve: which one is shown, and which one an address in a terminal means.

use overpane_shared::pane::PaneId;
use overpane_shared::preview::PanePort;
use serde::{Deserialize, Serialize};

use super::Desk;
use super::view::View;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ShownApp {
    pub pane: PaneId,
    pub port: u16,
    pub path: String,
}

impl From<PanePort> for ShownApp {
    fn from(PanePort { pane, port, .. }: PanePort) -> Self {
        Self { pane, port, path: "/".to_owned() }
    }
}

impl Desk {
    /// Whether a preview leaves the terminals no room.
    pub fn is_covered_by_app(&self) -> bool {
        let is_shown = self.shown_app.as_ref().is_some_and(|app| self.pane(app.pane).is_some());
        is_shown && self.view == View::Terminals && (self.is_app_wide || !self.fits_both())
    }

    /// For a person who wants to see a terminal.
    pub fn close_covering_app(&mut self) {
        if self.is_covered_by_app() {
            self.shown_app = None;
        }
    }

    pub fn ports_of(&self, pane: PaneId) -> Vec<PanePort> {
        self.ports.iter().filter(|it| it.pane == pane).copied().collect()
    }

    /// The same port in another pane of its task, once the app has been started anew there.
    pub fn successor_of(&self, app: &ShownApp) -> Option<ShownApp> {
        let task = |pane: PaneId| self.pane(pane)?.task;
        let is_of_its_task = |new: &ShownApp| task(new.pane).is_some() && task(new.pane) == task(app.pane);
        let new = self.app_at(app.pane, app.port, app.path.clone()).filter(|new| new.pane != app.pane);
        new.filter(|new| is_of_its_task(new) && self.view == View::Terminals)
    }

    /// An agent often names the address of a server that runs in another pane of its machine.
    pub fn app_at(&self, printer: PaneId, port: u16, path: String) -> Option<ShownApp> {
        let near = self.ports.iter().filter(|it| it.port == port && it.pane.host() == printer.host());
        let task = |pane: PaneId| self.pane(pane).and_then(|pane| pane.task);
        let nearest = near.max_by_key(|it| (it.pane == printer, task(it.pane) == task(printer)))?;
        Some(ShownApp { pane: nearest.pane, port, path })
    }
}
