//! Carries out what is asked about tasks: their panel, their commands, and undoing.

use overpane_shared::pane::PaneId;
use overpane_shared::people::Right;
use overpane_shared::workspace::Task;
use wasm_bindgen_futures::spawn_local;

use super::{App, Msg, RecoveryMsg, undo};
use crate::connection::files;
use crate::model::desk::task_commands::{GitCommand, TaskCommand};
use crate::model::desk::toasts::Tone;
use crate::model::recovery::Done;
use crate::model::review::words::{self, failure};
use crate::model::terminal::paths::Mention;
use crate::views::dialogs::Dialog;
use crate::views::dialogs::work::Work;
use crate::views::files::Files;
use crate::views::task_panel::{FileLocation, TaskPanelMsg, Tool};

impl App {
    pub(super) fn on_task_panel(&mut self, message: TaskPanelMsg) {
        self.desk_mut().view.close_replay();
        match message {
            TaskPanelMsg::Open(task, tool) => {
                self.dialog = None;
                self.desk_mut().show_a_pane_of(task);
                self.desk_mut().open_task_panel(task, tool);
            }
            TaskPanelMsg::OpenFile(task, file) => {
                self.desk.task(task).inspect(|task| Files::of(task).open(&file.path, file.line));
                self.desk_mut().open_task_panel(task, Tool::Files);
            }
            TaskPanelMsg::ShowTurn(task, turn) => {
                self.on_task_panel(TaskPanelMsg::Open(task, Tool::Changes));
                self.desk_mut().git_command = Some(GitCommand::ShowTurn(turn));
            }
            TaskPanelMsg::Widen(wide) => self.desk_mut().widen_task_panel(wide),
            TaskPanelMsg::Close => {
                self.desk_mut().view.set_task_panel(None);
                self.desk_mut().close_covering_app();
                self.focus.request_terminal();
            }
            TaskPanelMsg::Started(started) => {
                self.close_dialog();
                started.iter().for_each(|each| self.warn_of(&each.task));
                self.desk_mut().show_started(started);
            }
            TaskPanelMsg::CommandTaken => self.desk_mut().git_command = None,
        }
    }

    pub(super) fn run_on_task(&mut self, command: TaskCommand) {
        let Some(id) = self.desk.current_task().map(|task| task.id) else { return };
        match command {
            TaskCommand::Git(command) => {
                self.on_task_panel(TaskPanelMsg::Open(id, Tool::Changes));
                // The sheet that opens takes the keyboard.
                self.focus.withdraw_terminal();
                self.desk_mut().git_command = Some(command);
            }
            TaskCommand::Base => self.dialog = Some(Dialog::Work(Work::Base(id))),
            TaskCommand::Checkpoints => self.dialog = Some(Dialog::Work(Work::Checkpoints(id))),
            TaskCommand::UndoTurn => undo::last_turn(id, self.send.clone()),
            TaskCommand::Archive => self.dialog = Some(Dialog::Work(Work::Archive(id))),
        }
    }

    fn warn_of(&mut self, task: &Task) {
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
        let (task, send) = (task.id, self.send.clone());
        spawn_local(async move {
            send.emit(match files::locate(task, &path, id).await {
                Ok(path) => {
                    Msg::TaskPanel(TaskPanelMsg::OpenFile(task, FileLocation { path, line: Some(line) }))
                }
                Err(error) => Msg::Failed(error.message),
            })
        });
    }

    pub(super) fn on_recovery(&mut self, message: RecoveryMsg) {
        match message {
            RecoveryMsg::Offer(done) => self.desk_mut().toasts.offer(Tone::Passing, done),
            RecoveryMsg::Undo(toast) => {
                let Some(undo) = self.desk.toasts.undo_of(toast).cloned() else { return };
                self.dismiss_toast(toast);
                undo::start(undo, self.send.clone());
            }
            RecoveryMsg::Refused(why, undo) => {
                let text = failure("Not undone", &why);
                self.desk_mut().toasts.offer(Tone::Failure, Done { text, undo: Some(undo) });
            }
            RecoveryMsg::Restored(done) => {
                // No revision tells of a note or an ignored file that has come back.
                if self.desk.view.task_panel().is_some_and(|panel| panel.tool == Tool::Files) {
                    self.desk.current_task().inspect(|task| Files::of(task).read_again());
                }
                self.desk_mut().toasts.offer(Tone::Passing, done);
            }
            RecoveryMsg::Unarchived(task) => {
                self.desk_mut().toasts.add(Tone::Passing, None, format!("{} is back.", task.name));
                self.warn_of(&task);
                self.on_task_panel(TaskPanelMsg::Open(task.id, Tool::Task));
            }
        }
    }
}
