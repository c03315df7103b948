//! The event log's routes: a page of it, a line of JSON per event for ever, and who did what.

use std::future::ready;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::{BoxError, Extension, Json};
use futures_util::{StreamExt, TryStreamExt};
use overpane_shared::api::Events;
use serde::Deserialize;

use super::Shared;
use super::error::{ApiError, Query, Reply};
use crate::panes::log::PAGE;
use crate::people::{Access, Sight};

const AUDIT_PAGE: u32 = 100;

#[derive(Deserialize)]
pub struct Range {
    after: Option<String>,
    limit: Option<u32>,
    #[serde(default)]
    follow: bool,
}

#[derive(Deserialize)]
pub struct Earlier {
    before: Option<String>,
}

pub async fn list(
    State(app): Shared,
    Extension(access): Extension<Access>,
    mut sight: Sight,
    Query(Range { mut after, limit, follow }): Query<Range>,
) -> Result<Response, ApiError> {
    // So that the removal of any of these is told.
    sight.all();
    if follow {
        let events = app.panes.clone().follow(after).take_until(access.revoked.cancelled_owned());
        let events = events.try_filter_map(move |event| ready(Ok(sight.event(event))));
        let lines = events.map(|event| Ok::<_, BoxError>(serde_json::to_string(&event?)? + "\n"));
        return Ok(([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response());
    }
    // An empty page would give its reader no cursor to go on from.
    loop {
        let Events { events, more } = app.panes.events(after, limit.unwrap_or(PAGE).clamp(1, PAGE)).await?;
        after = events.last().map(|last| last.cursor.clone());
        let events: Vec<_> = events.into_iter().filter_map(|event| sight.event(event)).collect();
        if !events.is_empty() || !more {
            return Ok(Json(Events { events, more }).into_response());
        }
    }
}

pub async fn audit(State(app): Shared, Query(earlier): Query<Earlier>) -> Reply<Events> {
    let mut events = app.panes.store.audit(earlier.before, AUDIT_PAGE + 1).await?;
    let more = events.len() > AUDIT_PAGE as usize;
    events.truncate(AUDIT_PAGE as usize);
    Ok(Json(Events { events, more }))
}
