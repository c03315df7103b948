//! The routes about what panes cost.

use overpane_shared::activity::{Activity, EndProcess};
use overpane_shared::hosts::LOCAL;
use overpane_shared::pane::PaneId;

use super::api::{Body, Error, call, escape, json, parse};

pub async fn of_host(host: String) -> Result<Activity, Error> {
    let there = if host == LOCAL { String::new() } else { format!("?host={}", escape(&host)) };
    parse(call("GET", &format!("/activity{there}"), Body::None).await?)
}

pub async fn end_process(pane: PaneId, end: EndProcess) -> Result<(), Error> {
    call("POST", &format!("/panes/{pane}/processes/end"), json(&end)).await.map(drop)
}
