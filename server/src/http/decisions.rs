//! The routes that list and answer decisions.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use overpane_shared::decision::{Answer, Answered, Decision};

use super::Shared;
use super::error::{Body, Reply};
use super::prompts::check_request_id;
use crate::caller::Caller;
use crate::people::Visibility;

pub async fn list(State(app): Shared, mut visibility: Visibility) -> Json<Vec<Decision>> {
    Json(
        app.panes
            .decisions()
            .await
            .into_iter()
            .filter(|decision| visibility.reaches(decision.pane))
            .collect(),
    )
}

pub async fn answer(
    State(app): Shared,
    Path(id): Path<String>,
    Extension(caller): Extension<Caller>,
    Body(answer): Body<Answer>,
) -> Reply<Answered> {
    check_request_id(answer.request_id.as_deref())?;
    Ok(Json(app.panes.answer(id, answer, caller.name()).await?))
}
