//! The routes for a task's check and its pull request.

use axum::extract::State;
use axum::{Extension, Json};
use overpane_shared::checks::{CheckReport, Feedback};
use overpane_shared::prompt::Receipt;
use overpane_shared::pulls::{MergePull, PullStatus};
use overpane_shared::routes::queries::PullQuery;
use overpane_workspace::to_the_end;

use super::Shared;
use super::error::{Body, Query, Reply};
use super::workspace::InTask;
use crate::caller::Caller;

type By = Extension<Caller>;

pub async fn check(State(app): Shared, InTask(checkout): InTask) -> Reply<CheckReport> {
    Ok(Json(to_the_end(async move { app.workspace.check_report(&checkout).await }).await?))
}

pub async fn pull(
    State(app): Shared,
    InTask(checkout): InTask,
    Query(query): Query<PullQuery>,
) -> Reply<PullStatus> {
    Ok(Json(to_the_end(async move { app.workspace.pull_status(&checkout, query.fresh).await }).await?))
}

pub async fn merge(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(wish): Body<MergePull>,
) -> Reply<PullStatus> {
    Ok(Json(to_the_end(async move { app.workspace.merge_pull(&checkout, wish, &by.name()).await }).await?))
}

pub async fn send(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(feedback): Body<Feedback>,
) -> Reply<Receipt> {
    Ok(Json(
        to_the_end(async move { app.workspace.send_feedback(&checkout, feedback, None, &by.name()).await })
            .await?,
    ))
}
