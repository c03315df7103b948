//! Opens and closes the bench, and shows new tasks.

use overpane_shared::pane::PaneId;
use overpane_shared::workspace::Started;

use super::App;
use crate::model::desk::layout::Place;
use crate::model::desk::tree::Side;
use crate::views::bench::{BenchMsg, Tool};

impl App {
    pub(super) fn on_bench(&mut self, message: BenchMsg) {
        match message {
            BenchMsg::Open(task, tool) => {
                self.dialog = None;
                self.show_a_pane_of(task);
                self.desk_mut().open_bench(task, tool, None);
            }
            BenchMsg::OpenFile(task, spot) => self.desk_mut().open_bench(task, Tool::Files, Some(spot)),
            BenchMsg::Widen(wide) => self.desk_mut().bench.iter_mut().for_each(|bench| bench.wide = wide),
            BenchMsg::Close => (self.desk_mut().bench, self.refocus) = (None, true),
            BenchMsg::Started(started) => self.show_started(started),
        }
    }

    /// So that the terminal beside the bench is the task's own.
    fn show_a_pane_of(&mut self, task: u32) {
        let is_shown =
            self.desk.arrange().panes.iter().any(|(id, _)| self.desk.panes_of(task).any(|it| it.id == *id));
        let best = self.desk.panes_of(task).min_by_key(|pane| pane.agent.is_none()).map(|pane| pane.id);
        if let Some(pane) = best.filter(|_| !is_shown) {
            self.desk_mut().layout.show(pane);
        }
    }

    /// Racers lie side by side in one tab. A lone task has its set-up below its agent.
    fn show_started(&mut self, started: Vec<Started>) {
        self.close_dialog();
        let desk = self.desk_mut();
        let is_race = started.len() > 1;
        let mut first: Option<PaneId> = None;
        let mut placed = Vec::new();
        for each in started {
            for pane in each.pane.into_iter().chain(each.setup.filter(|_| !is_race)) {
                let id = pane.id;
                if desk.pane(id).is_none() {
                    desk.update(pane);
                }
                desk.layout.put(id, first.map_or(Place::NewTab, |first| Place::Beside(first, Side::Below)));
                first.get_or_insert(id);
                placed.push(id);
            }
        }
        if is_race {
            desk.layout.gather(&placed);
        }
        first.into_iter().for_each(|pane| desk.layout.show(pane));
        (desk.inbox, desk.bench) = (false, None);
    }
}
