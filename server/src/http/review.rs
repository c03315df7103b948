//! The routes that show a task's changes, and commit, merge and push.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::{Extension, Json};
use overpane_shared::api::Empty;
use overpane_shared::checkpoints::Kept;
use overpane_shared::review::{
    Base, Branch, Changes, Commit, Committed, Continue, Diff, Discard, HunkChange, Look, Looked, Merge,
    MergeOptions, Opened, Progress, PullRequest, Pushed, Scope, Stage, Viewed, counted,
};
use overpane_shared::routes::queries::{ChangesQuery, DiffQuery, PatchQuery};
use overpane_shared::workspace::Task;
use overpane_workspace::review::{
    branch, changes, commit, diff, hunks, merge, one_commit, patch, publish, staging, update,
};
use overpane_workspace::{Checkout, Error, Period, Workspace, to_the_end};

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
    if let Some(period) = period(query.scope, &by) {
        return Ok(Json(app.workspace.period_changes(&checkout, period).await?));
    }
    if let Scope::Commit(id) = query.scope {
        return Ok(Json(one_commit::list(&checkout, id).await?));
    }
    let marks = app.services.store.viewed(checkout.task.id, by.name()).await?;
    Ok(Json(changes::list(&checkout, query.scope, marks).await?))
}

/// For a scope that compares checkpoints.
fn period(scope: Scope, by: &Caller) -> Option<Period> {
    match scope {
        Scope::Turn(number) => Some(Period::Turn(number)),
        Scope::SinceLook => Some(Period::SinceLook(by.name())),
        _ => None,
    }
}

pub async fn look(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(look): Body<Look>,
) -> Reply<Looked> {
    Ok(Json(to_the_end(async move { app.workspace.look(&checkout, &by.name(), look.is_done).await }).await?))
}

pub async fn patch(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Query(query): Query<PatchQuery>,
) -> Result<Prepared<Octets>, ApiError> {
    let patch = match (period(query.scope, &by), query.scope) {
        (Some(period), _) => app.workspace.period_patch(&checkout, period, query.stat).await?,
        (_, Scope::Commit(id)) => one_commit::patch(&checkout, id, query.stat).await?,
        (_, scope) => patch::of(&checkout, scope, query.stat).await?,
    };
    Ok(Prepared::new(([(header::CONTENT_TYPE, "application/octet-stream")], patch)))
}

pub async fn patch_of_pane(
    app: Shared,
    pane: Handle,
    by: By,
    query: Query<PatchQuery>,
) -> Result<Prepared<Octets>, ApiError> {
    let no_task =
        || Error::Conflict(format!("{} works in no task. Start it with a worktree to get one", pane.id));
    let checkout = app.workspace.checkout(pane.settled().await.task.ok_or_else(no_task)?).await?;
    patch(app, InTask(checkout), by, query).await
}

pub async fn diff(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Query(query): Query<DiffQuery>,
) -> Result<Prepared<Json<Diff>>, ApiError> {
    let diff = match (period(query.scope, &by), query.scope) {
        (Some(period), _) => app.workspace.period_diff(&checkout, period, query).await?,
        (_, Scope::Commit(id)) => one_commit::diff(&checkout, id, &query).await?,
        _ => diff::of(&checkout, &query).await?,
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

pub async fn hunk(
    State(app): Shared,
    InTask(checkout): InTask,
    by: By,
    Body(wish): Body<HunkChange>,
) -> Reply<Kept> {
    act(app, checkout, by, "a change to a hunk", |workspace, checkout, by| async move {
        let checkpoint = hunks::change(&workspace, &checkout, &wish, &by).await?;
        Ok((Kept { checkpoint }, checkpoint.map(|_| format!("Discarded a hunk of {}", wish.path))))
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
    act(app, checkout, by, "a push", |workspace, checkout, _| async move {
        let (task, pushed) = (checkout.task.id, publish::push(checkout).await?);
        workspace.expect_checks(task);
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
    act(app, checkout, by, "a push", |workspace, checkout, _| async move {
        let (task, opened) = (checkout.task.id, publish::open(checkout, body).await?);
        workspace.adopt_pull(task, &opened.url).await?;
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

fn failed(error: impl ToString) -> ApiError {
    Error::Failed(error.to_string()).into()
}
