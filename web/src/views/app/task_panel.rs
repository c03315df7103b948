//! Opens and closes the task panel, and shows new tasks.

use overpane_shared::pane::PaneId;
use overpane_shared::people::Right;
use overpane_shared::workspace::{Started, Task};
use wasm_bindgen_futures::spawn_local;

use super::{App, Msg};
use crate::connection::files;
use crate::model::desk::layout::Place;
use crate::model::desk::task_commands::TaskCommand;
use crate::model::desk::tree::Side;
use crate::model::review::words;
use crate::model::terminal::paths::Mention;
use crate::views::dialogs::Dialog;
use crate::views::dialogs::work::Work;
use crate::views::files::Files;
use crate::views::task_panel::{FileLocation, TaskPanelMsg, Tool};

impl App {
    pub(super) fn on_task_panel(&mut self, message: TaskPanelMsg) {
        self.desk_mut().replay = None;
        match message {
            TaskPanelMsg::Open(task, tool) => {
                self.dialog = None;
                self.show_a_pane_of(task);
                self.desk_mut().open_task_panel(task, tool);
            }
            TaskPanelMsg::OpenFile(task, location) => {
                self.desk.task(task).inspect(|task| Files::of(task).open(&location.path, location.line));
                self.desk_mut().open_task_panel(task, Tool::Files);
            }
            TaskPanelMsg::Widen(wide) => {
                self.desk_mut().task_panel.iter_mut().for_each(|task_panel| task_panel.wide = wide)
            }
            TaskPanelMsg::Close => (self.desk_mut().task_panel, self.refocus) = (None, true),
            TaskPanelMsg::Started(started) => self.show_started(started),
            TaskPanelMsg::CommandTaken => self.desk_mut().git_command = None,
        }
    }

    pub(super) fn run_on_task(&mut self, command: TaskCommand) {
        let Some((id, route)) = self.desk.current_task().map(|task| (task.id, task.route())) else { return };
        match command {
            TaskCommand::Git(command) => {
                self.on_task_panel(TaskPanelMsg::Open(id, Tool::Changes));
                // The sheet that opens takes the keyboard.
                (self.desk_mut().git_command, self.refocus) = (Some(command), false);
            }
            TaskCommand::Base => self.dialog = Some(Dialog::Work(Work::Base(id))),
            TaskCommand::Checkpoints => self.dialog = Some(Dialog::Work(Work::Checkpoints(id))),
            TaskCommand::UndoTurn => self.undo_last_turn(route),
            TaskCommand::Archive => self.dialog = Some(Dialog::Work(Work::Archive(id))),
        }
    }

    pub(super) fn warn_of(&mut self, task: &Task) {
        if let Some(warning) = &task.warning {
            self.desk_mut().fail(words::warning(&task.name, warning));
        }
    }

    /// The server says which file a terminal's `path:line` means.
    pub(super) fn open_mention(&mut self, id: PaneId, Mention { path, line }: Mention) {
        let Some(task) = self.desk.pane(id).and_then(|pane| self.desk.task_of(pane)) else {
            let why = match self.desk.you.may(Right::Operate) {
                true => "this pane is in no project. Add its folder as one",
                false => "files are open only to operators",
            };
            return self.desk_mut().fail(format!("{path} cannot be opened: {why}."));
        };
        let (route, task, send) = (task.route(), task.id, self.send.clone());
        spawn_local(async move {
            send.emit(match files::locate(&route, &path, id).await {
                Ok(path) => {
                    Msg::TaskPanel(TaskPanelMsg::OpenFile(task, FileLocation { path, line: Some(line) }))
                }
                Err(error) => Msg::Failed(error.message),
            })
        });
    }

    /// So that the terminal beside the task panel is the task's own.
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
        started.iter().for_each(|each| self.warn_of(&each.task));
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
        (desk.inbox, desk.task_panel) = (false, None);
    }
}
