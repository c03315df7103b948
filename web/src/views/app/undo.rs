//! Has the server undo a removal or a turn.

use overpane_shared::workspace::{Task, TaskId};
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::Msg;
use crate::connection::{checkpoints, workspace};
use crate::model::recovery::{Done, Undo};
use crate::model::review::words::failure;

pub enum RecoveryMsg {
    Offer(Done),
    /// The person has pressed Undo in the toast with this id.
    Undo(u32),
    /// An undo has failed for this reason, and this much of it is left.
    Refused(String, Undo),
    Restored(Done),
    Unarchived(Box<Task>),
}

impl From<Done> for Msg {
    fn from(done: Done) -> Self {
        Self::Recovery(RecoveryMsg::Offer(done))
    }
}

pub fn start(undo: Undo, send: Callback<Msg>) {
    spawn_local(async move { carry_out(undo, |it| send.emit(Msg::Recovery(it))).await });
}

pub fn last_turn(task_id: TaskId, send: Callback<Msg>) {
    spawn_local(async move {
        let outcome = checkpoints::undo(task_id, None).await.map_err(|error| error.message);
        send.emit(match outcome.and_then(|outcome| Done::undone(task_id, &outcome)) {
            Ok(done) => done.into(),
            Err(why) => Msg::Failed(failure("Not undone", &why)),
        })
    });
}

async fn carry_out(undo: Undo, tell: impl Fn(RecoveryMsg)) {
    match undo {
        Undo::Unarchive { task_id } => tell(match workspace::unarchive(task_id).await {
            Ok(task) => RecoveryMsg::Unarchived(task.into()),
            Err(error) => RecoveryMsg::Refused(error.message, Undo::Unarchive { task_id }),
        }),
        Undo::Restore { task_id, mut checkpoints } => {
            let mut restored = Vec::new();
            while let Some(&last) = checkpoints.last() {
                match checkpoints::restore(task_id, last, true).await {
                    Ok(each) => restored.push(each),
                    Err(error) => {
                        let rest = Undo::Restore { task_id, checkpoints };
                        tell(RecoveryMsg::Refused(error.message, rest));
                        break;
                    }
                }
                checkpoints.pop();
            }
            if !restored.is_empty() {
                tell(RecoveryMsg::Restored(Done::restored(task_id, &restored)));
            }
        }
    }
}
