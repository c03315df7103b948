//! The routes about what panes cost.

use overpane_shared::activity::{EndProcess, Resources};
use overpane_shared::pane::PaneId;
use overpane_shared::routes;

use super::api::{Error, call, perform};

pub async fn of_host(host: String) -> Result<Resources, Error> {
    call(routes::SHOW_ACTIVITY.on(&host)).await
}

pub async fn end_process(pane: PaneId, end: EndProcess) -> Result<(), Error> {
    perform(routes::END_PROCESS.of(pane).body(&end)).await
}
