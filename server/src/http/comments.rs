//! The routes that keep a person's comments on a task's changes, and send them to an agent.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use overpane_shared::prompt::{Delivery, Prompt, Receipt};
use overpane_shared::review::{Comment, SendComments};
use overpane_shared::routes::queries::CommentQuery;
use overpane_workspace::review::comments;
use overpane_workspace::{Error, blocking};

use super::Shared;
use super::error::{ApiError, Body, Query, Reply};
use super::workspace::InTask;
use crate::caller::Caller;

type By = Extension<Caller>;

pub async fn sent(State(app): Shared, InTask(checkout): InTask, by: By) -> Reply<Vec<Comment>> {
    Ok(Json(app.services.store.comments(checkout.task.id, by.name(), true).await?))
}

pub async fn list(State(app): Shared, InTask(checkout): InTask, by: By) -> Reply<Vec<Comment>> {
    Ok(Json(app.services.store.comments(checkout.task.id, by.name(), false).await?))
}

pub async fn save(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(comment): Body<Comment>,
) -> Reply<Vec<Comment>> {
    comments::check(&checkout, &comment)?;
    let (store, task) = (&app.services.store, checkout.task.id);
    let others =
        store.comments(task, by.name(), false).await?.iter().filter(|other| other.id != comment.id).count();
    if others >= comments::MAX_COMMENTS {
        return Err(ApiError::bad(format!("{others} comments are waiting. Send them first")));
    }
    store.save_comment(task, by.name(), comment).await?;
    Ok(Json(store.comments(task, by.name(), false).await?))
}

pub async fn remove(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Query(which): Query<CommentQuery>,
) -> Reply<Vec<Comment>> {
    app.services.store.remove_comments(checkout.task.id, by.name(), vec![which.id]).await?;
    list(State(app), InTask(checkout), by).await
}

/// The comments count as sent only once the agent has them, or its queue does.
pub async fn send(
    State(app): Shared,
    InTask(checkout): InTask,
    Extension(caller): By,
    Body(SendComments { pane }): Body<SendComments>,
) -> Reply<Receipt> {
    let (task, pane) = (checkout.task.id, app.panes.find(&pane.to_string())?);
    if pane.info().task != Some(task) {
        return Err(ApiError::bad(format!("{} is not a pane of {}", pane.id, checkout.task.name)));
    }
    let waiting = app.services.store.comments(task, caller.name(), false).await?;
    if waiting.is_empty() {
        return Err(ApiError(StatusCode::CONFLICT, "there are no comments to send".to_owned()));
    }
    let (root, quoted) = (checkout.root.clone(), waiting.clone());
    let text = blocking(move || Ok(comments::prompt(&root, &quoted))).await?;
    let prompt = Prompt { text, queue: true, ..Prompt::default() };
    let whole = async move {
        // Before the agent can change a file. If it fails, the person is shown more than they have missed.
        let _ = app.workspace.look(&checkout, &caller.name(), true).await;
        let receipt = app.panes.prompt(&pane, prompt, &caller).await?;
        if receipt.outcome == Delivery::Refused {
            let why = format!("not sent to {}: {}", pane.info().name, receipt.reason.unwrap_or_default());
            return Err(ApiError(StatusCode::CONFLICT, why));
        }
        if !receipt.is_in_doubt() {
            app.services.store.mark_comments_sent(task, caller.name(), waiting).await?;
        }
        Ok(Json(receipt))
    };
    tokio::spawn(whole).await.map_err(|error| Error::Failed(error.to_string()))?
}
