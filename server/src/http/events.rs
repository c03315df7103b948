//! The event log's routes: a page of it, a line of JSON per event for ever, and who did what.

use std::future::ready;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::{BoxError, Extension, Json};
use futures_util::{StreamExt, TryStreamExt};
use overpane_shared::api::Events;
use overpane_shared::pane::Event;
use overpane_shared::routes::queries::{AuditPageQuery, EventRangeQuery};

use super::Shared;
use super::error::{ApiError, Query, Reply};
use super::openapi::{Either, Lines, Prepared};
use crate::panes::log::PAGE;
use crate::people::{Access, Visibility};

const AUDIT_PAGE: u32 = 100;

pub async fn list(
    State(app): Shared,
    Extension(access): Extension<Access>,
    mut visibility: Visibility,
    Query(EventRangeQuery { mut after, limit, follow }): Query<EventRangeQuery>,
) -> Result<Prepared<Either<Json<Events>, Lines<Event>>>, ApiError> {
    // So that the removal of any of these is told.
    visibility.all();
    if follow {
        let events = app.panes.clone().follow(after).take_until(access.revoked.cancelled_owned());
        let events = events.try_filter_map(move |event| ready(Ok(visibility.event(event))));
        let lines = events.map(|event| Ok::<_, BoxError>(serde_json::to_string(&event?)? + "\n"));
        return Ok(Prepared::new(([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines))));
    }
    // An empty page would give its reader no cursor to go on from.
    loop {
        let Events { events, more } = app.panes.events(after, limit.unwrap_or(PAGE).clamp(1, PAGE)).await?;
        after = events.last().map(|last| last.cursor.clone());
        let events: Vec<_> = events.into_iter().filter_map(|event| visibility.event(event)).collect();
        if !events.is_empty() || !more {
            return Ok(Prepared::new(Json(Events { events, more })));
        }
    }
}

pub async fn audit(State(app): Shared, Query(earlier): Query<AuditPageQuery>) -> Reply<Events> {
    let mut events = app.services.store.audit(earlier.before, AUDIT_PAGE + 1).await?;
    let more = events.len() > AUDIT_PAGE as usize;
    events.truncate(AUDIT_PAGE as usize);
    Ok(Json(Events { events, more }))
}
