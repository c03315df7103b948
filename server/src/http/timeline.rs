//! The route that says how agents have spent their time.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use overpane_base::bounded::Within;
use overpane_base::clock;
use overpane_shared::routes::queries::{MAX_TIMELINE_SECONDS, TimelineQuery};
use overpane_shared::timeline::Timeline;

use super::Shared;
use super::error::{ApiError, Query, Reply};
use crate::people::Visibility;
use crate::timeline;

const DAY: i64 = 24 * 3600;

pub async fn show(
    State(app): Shared,
    mut visibility: Visibility,
    Query(window): Query<TimelineQuery>,
) -> Reply<Timeline> {
    let seconds = Within::<1, MAX_TIMELINE_SECONDS>::try_from(window.seconds.unwrap_or(DAY));
    let seconds = seconds.map_err(|why| ApiError::bad(format!("seconds: {why}")))?;
    let (mut events, kept_from) = app.services.store.lives().await?;
    events.retain(|event| event.pane.is_none_or(|pane| visibility.reaches(pane)));
    let (panes, to) = (visibility.all(), clock::millis());
    let from = to.saturating_sub(u64::from(seconds.0) * 1000);
    let kept_from = kept_from.and_then(|at| clock::parse(&at)).filter(|at| *at > from);
    let built = tokio::task::spawn_blocking(move || timeline::build(&events, &panes, from, to)).await;
    let built = built.map_err(|error| ApiError(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(Json(Timeline { kept_from, ..built }))
}
