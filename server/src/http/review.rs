//! The routes that show a task's changes, keep comments on them, and commit, merge and push.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::{Extension, Json};
use overpane_shared::api::Empty;
use overpane_shared::checkpoints::Kept;
use overpane_shared::prompt::{Delivery, Prompt, Receipt};
use overpane_shared::review::{
    Base, Branch, Changes, Comment, Commit, Committed, Continue, Diff, Discard, Merge, MergeOptions, Opened,
    Progress, PullRequest, Pushed, Scope, SendComments, Stage, Viewed, counted,
};
use overpane_shared::routes::queries::{ChangesQuery, CommentQuery, DiffQuery, PatchQuery};
use overpane_shared::workspace::Task;
use overpane_workspace::review::{
    branch, changes, comments, commit, diff, merge, patch, publish, staging, update,
};
use overpane_workspace::{Checkout, Error, Workspace, to_the_end};

use super::error::{ApiError, Body, Query, Reply};
use super::openapi::{Octets, Prepared};
use super::workspace::InTask;
use super::{App, Shared};
use crate::caller::Caller;
use crate::panes::Handle;

type By = Extension<Caller>;

pub async fn list(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Query(query): Query<ChangesQuery>,
) -> Reply<Changes> {
    if let Scope::Turn(number) = query.scope {
        return Ok(Json(app.workspace.turn_changes(&checkout, number).await?));
    }
    let marks = app.services.store.viewed(checkout.task.id, by.name()).await?;
    Ok(Json(changes::list(&checkout, query.scope, marks).await?))
}

pub async fn patch(
    State(app): Shared,
    InTask(checkout): InTask,
    Query(query): Query<PatchQuery>,
) -> Result<Prepared<Octets>, ApiError> {
    let patch = match query.scope {
        Scope::Turn(number) => app.workspace.turn_patch(&checkout, number, query.stat).await?,
        scope => patch::of(&checkout, scope, query.stat).await?,
    };
    Ok(Prepared::new(([(header::CONTENT_TYPE, "application/octet-stream")], patch)))
}

pub async fn patch_of_pane(
    app: Shared,
    pane: Handle,
    query: Query<PatchQuery>,
) -> Result<Prepared<Octets>, ApiError> {
    let no_task =
        || Error::Conflict(format!("{} works in no task. Start it with a worktree to get one", pane.id));
    let checkout = app.workspace.checkout(pane.settled().await.task.ok_or_else(no_task)?).await?;
    patch(app, InTask(checkout), query).await
}

pub async fn diff(
    State(app): Shared,
    InTask(checkout): InTask,
    Query(DiffQuery { scope, path, from }): Query<DiffQuery>,
) -> Result<Prepared<Json<Diff>>, ApiError> {
    let diff = match scope {
        Scope::Turn(number) => {
            app.workspace.turn_diff(&checkout, number, path.clone(), from.unwrap_or(path)).await?
        }
        scope => diff::of(&checkout, scope, &path, from.as_deref()).await?,
    };
    // Megabytes of JSON would hold up every terminal's echo.
    let body = tokio::task::spawn_blocking(move || serde_json::to_vec(&diff)).await.map_err(failed)?;
    Ok(Prepared::new(([(header::CONTENT_TYPE, "application/json")], body.map_err(failed)?)))
}

pub async fn viewed(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(mark): Body<Viewed>,
) -> Reply<Empty> {
    let path = mark.file.path.clone();
    let digest = if mark.viewed { Some(changes::mark(&checkout, mark.file).await?) } else { None };
    app.services.store.set_viewed(checkout.task.id, by.name(), path, digest).await?;
    Ok(Json(Empty {}))
}

pub async fn stage(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(stage): Body<Stage>,
) -> Reply<Empty> {
    act(app, checkout, by, "a staging", |_, checkout, _| async move {
        staging::stage(&checkout, stage).await?;
        Ok((Empty {}, None))
    })
    .await
}

pub async fn discard(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(body): Body<Discard>,
) -> Reply<Kept> {
    act(app, checkout, by, "a discard", |workspace, checkout, by| async move {
        let checkpoint = Some(staging::discard(&workspace, &checkout, &body.files, &by).await?);
        let what =
            if let [only] = &body.files[..] { only.path.clone() } else { counted(body.files.len(), "file") };
        Ok((Kept { checkpoint }, Some(format!("Discarded the changes to {what}"))))
    })
    .await
}

pub async fn commit(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(body): Body<Commit>,
) -> Reply<Committed> {
    act(app, checkout, by, "a commit", |workspace, checkout, by| async move {
        if body.all {
            workspace.keep_index(&checkout, &by).await?;
        }
        let commit = commit::commit(&checkout, body, &by).await?;
        let note = format!("Committed {:.7}: {}", commit.id, commit.subject);
        Ok((commit, Some(note)))
    })
    .await
}

pub async fn branch(InTask(checkout): InTask) -> Reply<Branch> {
    Ok(Json(branch::show(&checkout).await?))
}

pub async fn merge(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(options): Body<MergeOptions>,
) -> Reply<Merge> {
    act(app, checkout, by, "a merge", |workspace, checkout, by| async move {
        let (checkout, verb) =
            (workspace.follow_lost_base(checkout).await?, if options.squash { "Squashed" } else { "Merged" });
        let merge = merge::merge(&workspace, &checkout, options, &by).await?;
        let note = match (&merge, &checkout.task.base) {
            (Merge::Merged { commit }, Some(base)) => Some(format!("{verb} into {base} as {:.7}", commit.id)),
            _ => None,
        };
        Ok((merge, note))
    })
    .await
}

pub async fn update(State(app): Shared, InTask(checkout): InTask, by: By) -> Reply<Progress> {
    act(app, checkout, by, "an update", |workspace, checkout, by| async move {
        let checkout = workspace.follow_lost_base(checkout).await?;
        let (progress, base) = (
            update::update(&workspace, &checkout, &by).await?,
            checkout.task.base.clone().unwrap_or_default(),
        );
        let note = match &progress {
            Progress::UpToDate => None,
            Progress::Done => Some(format!("Updated from {base}")),
            Progress::Conflict { .. } | Progress::Stopped => {
                Some(format!("Began an update from {base}, which has stopped"))
            }
        };
        Ok((progress, note))
    })
    .await
}

pub async fn resume(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(body): Body<Continue>,
) -> Reply<Progress> {
    act(app, checkout, by, "a continuation", move |_, checkout, by| async move {
        let (progress, what) = update::resume(&checkout, body.allow_markers, &by).await?;
        let verb = if progress == Progress::Done { "Finished" } else { "Continued" };
        Ok((progress, Some(format!("{verb} the {what}"))))
    })
    .await
}

pub async fn abort(State(app): Shared, InTask(checkout): InTask, by: By) -> Reply<Kept> {
    act(app, checkout, by, "an abort", |workspace, checkout, by| async move {
        let (checkpoint, what) = update::abort(&workspace, &checkout, &by).await?;
        Ok((Kept { checkpoint: Some(checkpoint) }, Some(format!("Aborted the {what}"))))
    })
    .await
}

pub async fn set_base(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(body): Body<Base>,
) -> Reply<Task> {
    act(app, checkout, by, "a change of base", |workspace, checkout, by| async move {
        Ok((workspace.set_base(&checkout, &body.base, &by).await?, None))
    })
    .await
}

pub async fn push(State(app): Shared, InTask(checkout): InTask, by: By) -> Reply<Pushed> {
    act(app, checkout, by, "a push", |_, checkout, _| async move {
        let pushed = publish::push(checkout).await?;
        let note = format!("Pushed {} to {}", pushed.branch, pushed.remote);
        Ok((pushed, Some(note)))
    })
    .await
}

pub async fn pull_request(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(body): Body<PullRequest>,
) -> Reply<Opened> {
    act(app, checkout, by, "a push", |_, checkout, _| async move {
        let opened = publish::open(checkout, body).await?;
        let note = format!("Opened the pull request {}", opened.url);
        Ok((opened, Some(note)))
    })
    .await
}

/// Changes a repository in its turn, which runs to its end even if the caller hangs up. `work` gets the checkout as
/// it is then and the caller's name, and may give a line for the task's history.
pub(super) async fn act<
    T: Send + 'static,
    Work: Future<Output = Result<(T, Option<String>), Error>> + Send,
>(
    app: Arc<App>,
    checkout: Checkout,
    by: By,
    what: &'static str,
    work: impl FnOnce(Arc<Workspace>, Checkout, String) -> Work + Send + 'static,
) -> Reply<T> {
    let (task, workspace) = (checkout.task.id, app.workspace.clone());
    let whole = async move {
        let result = work(workspace.clone(), workspace.queued(task, what).await?, by.name()).await;
        workspace.touch(task);
        let (answer, note) = result?;
        if let Some(note) = note {
            workspace.note(task, by.name(), note).await;
        }
        Ok(Json(answer))
    };
    Ok(to_the_end(whole).await?)
}

pub async fn comments(State(app): Shared, InTask(checkout): InTask, by: By) -> Reply<Vec<Comment>> {
    Ok(Json(app.services.store.comments(checkout.task.id, by.name()).await?))
}

pub async fn save_comment(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(comment): Body<Comment>,
) -> Reply<Vec<Comment>> {
    comments::check(&checkout, &comment)?;
    let (store, task) = (&app.services.store, checkout.task.id);
    let others = store.comments(task, by.name()).await?.iter().filter(|other| other.id != comment.id).count();
    if others >= comments::MAX_COMMENTS {
        return Err(ApiError::bad(format!("{others} comments are waiting. Send them first")));
    }
    store.save_comment(task, by.name(), comment).await?;
    Ok(Json(store.comments(task, by.name()).await?))
}

pub async fn remove_comment(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Query(which): Query<CommentQuery>,
) -> Reply<Vec<Comment>> {
    app.services.store.remove_comments(checkout.task.id, by.name(), vec![which.id]).await?;
    comments(State(app), InTask(checkout), by).await
}

/// The comments go only once the agent has them, or its queue does.
pub async fn send_comments(
    State(app): Shared,
    InTask(checkout): InTask,
    Extension(caller): By,
    Body(SendComments { pane }): Body<SendComments>,
) -> Reply<Receipt> {
    let (task, pane) = (checkout.task.id, app.panes.find(&pane.to_string())?);
    if pane.info().task != Some(task) {
        return Err(ApiError::bad(format!("{} is not a pane of {}", pane.id, checkout.task.name)));
    }
    let waiting = app.services.store.comments(task, caller.name()).await?;
    if waiting.is_empty() {
        return Err(ApiError(StatusCode::CONFLICT, "there are no comments to send".to_owned()));
    }
    let ids = waiting.iter().map(|comment| comment.id).collect();
    let text = tokio::task::spawn_blocking(move || comments::prompt(&checkout.root, &waiting)).await;
    let prompt = Prompt { text: text.map_err(failed)?, queue: true, ..Prompt::default() };
    let whole = async move {
        let receipt = app.panes.prompt(&pane, prompt, &caller).await?;
        if receipt.outcome == Delivery::Refused {
            let why = format!("not sent to {}: {}", pane.info().name, receipt.reason.unwrap_or_default());
            return Err(ApiError(StatusCode::CONFLICT, why));
        }
        if !matches!(receipt.outcome, Delivery::Unconfirmed | Delivery::Ended) {
            app.services.store.remove_comments(task, caller.name(), ids).await?;
        }
        Ok(Json(receipt))
    };
    tokio::spawn(whole).await.map_err(failed)?
}

fn failed(error: impl ToString) -> ApiError {
    Error::Failed(error.to_string()).into()
}
