//! The routes about the inbox, and about what keeps work going or stops it.

use overpane_shared::agent::Seen;
use overpane_shared::api::KeepGoing;
use overpane_shared::inbox::{Continue, Item};
use overpane_shared::pane::PaneId;
use overpane_shared::routes;
use overpane_shared::usage::Budget;
use overpane_shared::workspace::TaskId;

use super::api::{Error, call, perform};

pub async fn list() -> Result<Vec<Item>, Error> {
    call(routes::LIST_INBOX).await
}

pub async fn see(pane: PaneId, revision: u64) -> Result<(), Error> {
    perform(routes::MARK_SEEN.of(pane).body(&Seen { revision, dismiss: false })).await
}

pub async fn dismiss_stop(pane: PaneId, revision: u64) -> Result<(), Error> {
    perform(routes::MARK_SEEN.of(pane).body(&Seen { revision, dismiss: true })).await
}

pub async fn go_on(pane: PaneId, wish: Continue) -> Result<(), Error> {
    perform(routes::CONTINUE_PANE.of(pane).body(&Some(wish))).await
}

pub async fn keep_going(pane: PaneId, on: bool) -> Result<(), Error> {
    perform(routes::SET_KEEP_GOING.of(pane).body(&KeepGoing { on })).await
}

pub async fn set_budget(pane: PaneId, budget: Budget) -> Result<(), Error> {
    perform(routes::SET_BUDGET.of(pane).body(&budget)).await
}

pub async fn set_task_budget(task: TaskId, budget: Budget) -> Result<(), Error> {
    perform(routes::SET_TASK_BUDGET.of(task).body(&budget)).await
}
