//! The routes about what panes cost.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::{Extension, Json};
use overpane_shared::activity::{EndProcess, Resources};
use overpane_shared::pane::Pane;
use overpane_shared::people::Right;

use super::Shared;
use super::error::{ApiError, Body, Reply};
use super::openapi::{Metrics, Prepared};
use crate::activity::metrics;
use crate::panes::Handle;
use crate::people::{Access, Visibility};

pub async fn show(State(app): Shared, Extension(access): Extension<Access>) -> Reply<Resources> {
    let (mut activity, _) = app.monitor.look(&app.panes).await?;
    if !access.person.may(Right::Operate) {
        activity
            .panes
            .iter_mut()
            .flat_map(|pane| &mut pane.processes)
            .for_each(|process| process.command = None);
    }
    Ok(Json(activity))
}

pub async fn end_process(
    State(app): Shared,
    pane: Handle,
    Extension(access): Extension<Access>,
    Body(end): Body<EndProcess>,
) -> Reply<Pane> {
    app.monitor.end(&app.panes, pane.id, end).await?;
    tracing::info!("{} ended process {} of {}", access.person.name, end.pid, pane.id);
    Ok(Json(pane.info()))
}

pub async fn metrics(
    State(app): Shared,
    Extension(access): Extension<Access>,
    mut visibility: Visibility,
) -> Result<Prepared<Metrics>, ApiError> {
    let (activity, samples) = app.monitor.look(&app.panes).await?;
    let page = metrics::page(
        &activity,
        samples,
        &visibility.all(),
        &app.hosts.list(&access.person),
        app.audience.count().0,
    );
    Ok(Prepared::new(([(CONTENT_TYPE, metrics::CONTENT_TYPE)], page)))
}
