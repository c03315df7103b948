//! The event log's route: a page of it, or with `follow` a line of JSON per event for ever.

use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::{BoxError, Json};
use futures_util::StreamExt;
use serde::Deserialize;

use super::Shared;
use super::error::{ApiError, Query};
use crate::panes::log::PAGE;

#[derive(Deserialize)]
pub struct Range {
    after: Option<String>,
    limit: Option<u32>,
    #[serde(default)]
    follow: bool,
}

pub async fn list(State(app): Shared, Query(range): Query<Range>) -> Result<Response, ApiError> {
    if !range.follow {
        let limit = range.limit.unwrap_or(PAGE).clamp(1, PAGE);
        return Ok(Json(app.panes.events(range.after, limit).await?).into_response());
    }
    let events = app.panes.clone().follow(range.after);
    let lines = events.map(|event| Ok::<_, BoxError>(serde_json::to_string(&event?)? + "\n"));
    Ok(([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}
