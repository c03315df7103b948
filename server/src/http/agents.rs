//! The routes about the agents in a pane.

use std::time::Duration;

use axum::extract::State;
use axum::{Extension, Json};
use overpane_shared::agent::{AgentState, Explanation, Mark, Outcome, Report, Seen, Turn, Waited};
use overpane_shared::pane::Pane;
use overpane_shared::routes::queries::{TurnSearchQuery, WaitQuery};

use super::Shared;
use super::error::{ApiError, Body, Query, Reply};
use super::hosts::Anywhere;
use crate::panes::Handle;
use crate::people::{Access, Visibility};

const MAX_REPORT_TEXT: usize = 4096;

/// The wait is dropped with the request, when its caller goes.
pub async fn wait(
    State(app): Shared,
    Anywhere(pane): Anywhere,
    Query(waiting): Query<WaitQuery>,
) -> Reply<Waited> {
    let until = waiting.until.split(',').map(str::parse).collect::<Result<_, _>>().map_err(ApiError::bad)?;
    let timeout = waiting.timeout.map(Duration::try_from_secs_f64).transpose().map_err(ApiError::bad)?;
    let waited = app.panes.wait(pane, until, waiting.after, timeout).await?;
    if waited.outcome == Outcome::Reached && waited.state == AgentState::NeedsYou {
        app.panes.until_card(pane).await;
    }
    if let Some(pane) = app.panes.get(pane).filter(|_| waited.outcome != Outcome::TimedOut) {
        app.services.turns.catch_up_with(pane.info()).await;
    }
    Ok(Json(waited))
}

pub async fn explain(pane: Handle) -> Reply<Vec<Explanation>> {
    pane.sync().await;
    Ok(Json(pane.explain().await?))
}

pub async fn turns(
    State(app): Shared,
    pane: Handle,
    Query(searching): Query<TurnSearchQuery>,
) -> Reply<Vec<Turn>> {
    Ok(Json(app.services.store.turns(pane.id, searching.search).await?))
}

pub async fn seen(
    app: Shared,
    pane: Handle,
    Extension(access): Extension<Access>,
    visibility: Visibility,
    Body(seen): Body<Seen>,
) -> Reply<Pane> {
    pane.mark_seen(access.person.name, seen).await?;
    super::panes::show(app, Anywhere(pane.id), visibility).await
}

pub async fn mark(pane: Handle, Body(Mark { on }): Body<Mark>) -> Reply<Pane> {
    pane.mark(on).await?;
    Ok(Json(pane.info()))
}

pub async fn report(pane: Handle, Body(report): Body<Report>) -> Reply<Pane> {
    if report.state == Some(AgentState::Exited) {
        return Err(ApiError::bad("`exited` cannot be reported: the process table says that"));
    }
    if [&report.reason, &report.message].into_iter().flatten().any(|text| text.len() > MAX_REPORT_TEXT) {
        return Err(ApiError::bad("a reason or a message may take 4096 bytes at most"));
    }
    pane.report(report).await?;
    Ok(Json(pane.info()))
}
