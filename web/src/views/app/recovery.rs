//! Offers Undo in a toast, and carries it out.

use overpane_shared::workspace::Task;
use wasm_bindgen_futures::spawn_local;

use super::{App, Msg};
use crate::connection::{checkpoints, workspace};
use crate::model::desk::toasts::Tone;
use crate::model::recovery::{Done, Undo};
use crate::model::review::words::failure;
use crate::views::files::Files;
use crate::views::task_panel::{TaskPanelMsg, Tool};

pub enum RecoveryMsg {
    Offer(Done),
    /// By the toast's id.
    Undo(u32),
    /// Why, with what is still to be undone.
    Refused(String, Undo),
    Restored(Done),
    Unarchived(Box<Task>),
}

impl From<Done> for Msg {
    fn from(done: Done) -> Self {
        Self::Recovery(RecoveryMsg::Offer(done))
    }
}

impl App {
    pub(super) fn on_recovery(&mut self, message: RecoveryMsg) {
        match message {
            RecoveryMsg::Offer(done) => self.desk_mut().toasts.offer(Tone::Passing, done),
            RecoveryMsg::Undo(toast) => {
                let Some(undo) = self.desk.toasts.undo_of(toast).cloned() else { return };
                self.handle(Msg::Dismiss(toast));
                let send = self.send.clone();
                spawn_local(async move { carry_out(undo, |it| send.emit(Msg::Recovery(it))).await });
            }
            RecoveryMsg::Refused(why, undo) => {
                let text = failure("Not undone", &why);
                self.desk_mut().toasts.offer(Tone::Failure, Done { text, undo: Some(undo) });
            }
            RecoveryMsg::Restored(done) => {
                // No revision tells of a note or an ignored file that has come back.
                if self.desk.task_panel.as_ref().is_some_and(|task_panel| task_panel.tool == Tool::Files) {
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

    pub(super) fn undo_last_turn(&self, route: String) {
        let send = self.send.clone();
        spawn_local(async move {
            let outcome = checkpoints::undo(&route, None).await.map_err(|error| error.message);
            send.emit(match outcome.and_then(|outcome| Done::undone(&route, &outcome)) {
                Ok(done) => done.into(),
                Err(why) => Msg::Failed(failure("Not undone", &why)),
            })
        });
    }
}

async fn carry_out(undo: Undo, tell: impl Fn(RecoveryMsg)) {
    match undo {
        Undo::Unarchive { route } => tell(match workspace::unarchive(route.clone()).await {
            Ok(task) => RecoveryMsg::Unarchived(task.into()),
            Err(error) => RecoveryMsg::Refused(error.message, Undo::Unarchive { route }),
        }),
        Undo::Restore { route, mut checkpoints } => {
            let mut restored = Vec::new();
            while let Some(&last) = checkpoints.last() {
                match checkpoints::restore(&route, last, true).await {
                    Ok(each) => restored.push(each),
                    Err(error) => {
                        let rest = Undo::Restore { route: route.clone(), checkpoints };
                        tell(RecoveryMsg::Refused(error.message, rest));
                        break;
                    }
                }
                checkpoints.pop();
            }
            if !restored.is_empty() {
                tell(RecoveryMsg::Restored(Done::restored(&route, &restored)));
            }
        }
    }
}
