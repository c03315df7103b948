//! The routes about what panes cost.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::{Extension, Json};
use overpane_shared::activity::{EndProcess, Resources};
use overpane_shared::pane::Pane;
use overpane_shared::people::Right;
use overpane_shared::routes::queries::UsageQuery;
use overpane_shared::usage::Grouping;

use super::error::{ApiError, Body, Reply};
use super::everywhere::Everywhere;
use super::openapi::{Metrics, Prepared};
use super::{Shared, usage};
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
    everywhere: Everywhere,
) -> Result<Prepared<Metrics>, ApiError> {
    let by_model = UsageQuery { by: Grouping::Model, seconds: None };
    // The other figures must not depend on the index of conversations.
    let (models, _) = usage::by_host(&app, &access.person, &everywhere, &by_model).await.unwrap_or_default();
    let (activity, samples) = app.monitor.look(&app.panes).await?;
    let page = metrics::page(
        &activity,
        samples,
        &visibility.all(),
        &app.hosts.list(&access.person),
        app.audience.count().0,
        &models,
    );
    Ok(Prepared::new(([(CONTENT_TYPE, metrics::CONTENT_TYPE)], page)))
}
