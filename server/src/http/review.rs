//! The routes that show a task's changes, keep comments on them, and commit, merge and push.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::{Extension, Json};
use overpane_shared::prompt::{Delivery, Prompt, Receipt};
use overpane_shared::review::{
    Branch, Changes, Comment, Commit, Committed, Diff, Discard, Merge, Opened, PullRequest, Pushed, Scope,
    SendComments, Stage, Viewed, counted,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::{ApiError, Body, Query, Reply};
use super::openapi::Prepared;
use super::{App, Shared};
use crate::caller::Caller;
use crate::workspace::review::{branch, changes, comments, diff, merge, publish, staging};
use crate::workspace::{Checkout, Error, to_the_end};

type By = Extension<Caller>;

#[derive(Serialize, JsonSchema)]
pub struct Empty {}

#[derive(Deserialize, JsonSchema)]
pub struct Scoped {
    #[serde(default)]
    scope: Scope,
}

#[derive(Deserialize, JsonSchema)]
pub struct Named {
    #[serde(default)]
    scope: Scope,
    path: String,
    from: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Numbered {
    id: u32,
}

pub async fn list(
    State(app): Shared,
    checkout: Checkout,
    by: By,
    Query(query): Query<Scoped>,
) -> Reply<Changes> {
    let marks = app.panes.store.viewed(checkout.task.id, by.name()).await?;
    Ok(Json(changes::list(&checkout, query.scope, marks).await?))
}

pub async fn diff(checkout: Checkout, Query(file): Query<Named>) -> Result<Prepared<Json<Diff>>, ApiError> {
    let diff = diff::of(&checkout, file.scope, &file.path, file.from.as_deref()).await?;
    // Megabytes of JSON would hold up every terminal's echo.
    let body = tokio::task::spawn_blocking(move || serde_json::to_vec(&diff)).await.map_err(failed)?;
    Ok(Prepared::new(([(header::CONTENT_TYPE, "application/json")], body.map_err(failed)?)))
}

pub async fn viewed(
    State(app): Shared,
    checkout: Checkout,
    by: By,
    Body(mark): Body<Viewed>,
) -> Reply<Empty> {
    let path = mark.file.path.clone();
    let digest = if mark.viewed { Some(changes::mark(&checkout, mark.file).await?) } else { None };
    app.panes.store.set_viewed(checkout.task.id, by.name(), path, digest).await?;
    Ok(Json(Empty {}))
}

pub async fn stage(State(app): Shared, checkout: Checkout, Body(stage): Body<Stage>) -> Reply<Empty> {
    act(app, checkout.task.id, String::new(), async move {
        staging::stage(&checkout, stage).await?;
        Ok((Empty {}, None))
    })
    .await
}

pub async fn discard(
    State(app): Shared,
    checkout: Checkout,
    by: By,
    Body(body): Body<Discard>,
) -> Reply<Empty> {
    act(app, checkout.task.id, by.name(), async move {
        staging::discard(&checkout, &body.files).await?;
        let what =
            if let [only] = &body.files[..] { only.path.clone() } else { counted(body.files.len(), "file") };
        Ok((Empty {}, Some(format!("Discarded the changes to {what}"))))
    })
    .await
}

pub async fn commit(
    State(app): Shared,
    checkout: Checkout,
    by: By,
    Body(body): Body<Commit>,
) -> Reply<Committed> {
    act(app, checkout.task.id, by.name(), async move {
        let commit = staging::commit(&checkout, body, &by.name()).await?;
        let note = format!("Committed {:.7}: {}", commit.id, commit.subject);
        Ok((commit, Some(note)))
    })
    .await
}

pub async fn branch(checkout: Checkout) -> Reply<Branch> {
    Ok(Json(branch::show(&checkout).await?))
}

pub async fn merge(State(app): Shared, checkout: Checkout, by: By) -> Reply<Merge> {
    act(app, checkout.task.id, by.name(), async move {
        let merge = merge::merge(&checkout, &by.name()).await?;
        let note = match (&merge, &checkout.task.base) {
            (Merge::Merged { commit }, Some(base)) => Some(format!("Merged into {base} as {:.7}", commit.id)),
            _ => None,
        };
        Ok((merge, note))
    })
    .await
}

pub async fn push(State(app): Shared, checkout: Checkout, by: By) -> Reply<Pushed> {
    act(app, checkout.task.id, by.name(), async move {
        let pushed = publish::push(&checkout).await?;
        let note = format!("Pushed {} to {}", pushed.branch, pushed.remote);
        Ok((pushed, Some(note)))
    })
    .await
}

pub async fn pull_request(
    State(app): Shared,
    checkout: Checkout,
    by: By,
    Body(body): Body<PullRequest>,
) -> Reply<Opened> {
    act(app, checkout.task.id, by.name(), async move {
        let opened = publish::open(&checkout, body).await?;
        let note = format!("Opened the pull request {}", opened.url);
        Ok((opened, Some(note)))
    })
    .await
}

/// Changes a repository, and gives a line for the task's history. It runs to its end even if the caller hangs
/// up.
async fn act<T: Send + 'static>(
    app: Arc<App>,
    task: u32,
    by: String,
    work: impl Future<Output = Result<(T, Option<String>), Error>> + Send + 'static,
) -> Reply<T> {
    let whole = async move {
        let result = work.await;
        app.workspace.touch(task);
        let (answer, note) = result?;
        if let Some(note) = note {
            app.workspace.note(task, by, note).await;
        }
        Ok(Json(answer))
    };
    Ok(to_the_end(whole).await?)
}

pub async fn comments(State(app): Shared, checkout: Checkout, by: By) -> Reply<Vec<Comment>> {
    Ok(Json(app.panes.store.comments(checkout.task.id, by.name()).await?))
}

pub async fn save_comment(
    State(app): Shared,
    checkout: Checkout,
    by: By,
    Body(comment): Body<Comment>,
) -> Reply<Vec<Comment>> {
    comments::check(&checkout, &comment)?;
    let (store, task) = (&app.panes.store, checkout.task.id);
    let others = store.comments(task, by.name()).await?.iter().filter(|other| other.id != comment.id).count();
    if others >= comments::MAX_COMMENTS {
        return Err(ApiError::bad(format!("{others} comments are waiting. Send them first")));
    }
    store.save_comment(task, by.name(), comment).await?;
    Ok(Json(store.comments(task, by.name()).await?))
}

pub async fn remove_comment(
    State(app): Shared,
    checkout: Checkout,
    by: By,
    Query(which): Query<Numbered>,
) -> Reply<Vec<Comment>> {
    app.panes.store.remove_comments(checkout.task.id, by.name(), vec![which.id]).await?;
    comments(State(app), checkout, by).await
}

/// The comments go only once the agent has them, or its queue does.
pub async fn send_comments(
    State(app): Shared,
    checkout: Checkout,
    Extension(caller): By,
    Body(SendComments { pane }): Body<SendComments>,
) -> Reply<Receipt> {
    let (task, pane) = (checkout.task.id, app.panes.find(&pane.to_string())?);
    if pane.info().task != Some(task) {
        return Err(ApiError::bad(format!("{} is not a pane of {}", pane.id, checkout.task.name)));
    }
    let waiting = app.panes.store.comments(task, caller.name()).await?;
    if waiting.is_empty() {
        return Err(ApiError(StatusCode::CONFLICT, "there are no comments to send".to_owned()));
    }
    let prompt = Prompt { text: comments::prompt(&waiting), queue: true, ..Prompt::default() };
    let whole = async move {
        let receipt = app.panes.prompt(&pane, prompt, &caller).await?;
        if receipt.outcome == Delivery::Refused {
            let why = format!("not sent to {}: {}", pane.info().name, receipt.reason.unwrap_or_default());
            return Err(ApiError(StatusCode::CONFLICT, why));
        }
        if !matches!(receipt.outcome, Delivery::Unconfirmed | Delivery::Ended) {
            let ids = waiting.iter().map(|comment| comment.id).collect();
            app.panes.store.remove_comments(task, caller.name(), ids).await?;
        }
        Ok(Json(receipt))
    };
    tokio::spawn(whole).await.map_err(failed)?
}

fn failed(error: impl ToString) -> ApiError {
    Error::Failed(error.to_string()).into()
}
