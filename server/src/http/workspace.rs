//! The routes for projects and tasks.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, RawPathParams, State};
use axum::http::request::Parts;
use axum::{Extension, Json};
use overpane_shared::api::Launch;
use overpane_shared::pane::Pane;
use overpane_shared::workspace::{
    Archive, Location, Losses, NewTask, Project, ProjectDetails, RunScript, Settings, Started, Task,
    TaskDetails,
};
use overpane_workspace::{Checkout, to_the_end};

use super::error::{ApiError, Body, Reply};
use super::{App, Shared};
use crate::caller::Caller;
use crate::people::Access;

type Who = Extension<Caller>;

/// The open task that the path names, by id or by name.
pub struct InTask(pub Checkout);

impl FromRequestParts<Arc<App>> for InTask {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let path = RawPathParams::from_request_parts(parts, app).await;
        let path = path.map_err(|rejection| ApiError::bad(rejection.body_text()))?;
        let task = path.iter().find(|(key, _)| *key == "task").map(|(_, task)| task.to_owned());
        Ok(Self(app.workspace.checkout(task.unwrap_or_default()).await?))
    }
}

pub async fn projects(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Extension(caller): Who,
) -> Json<Vec<Project>> {
    let mut projects = app.workspace.measured_projects().await;
    if !access.is_from_hub && matches!(caller, Caller::Person { .. }) {
        projects.extend(super::hosts::projects(&app).await);
    }
    Json(projects)
}

pub async fn add(State(app): Shared, Body(folder): Body<Location>) -> Reply<Project> {
    Ok(Json(app.workspace.add_project(&folder.path).await?))
}

pub async fn project(State(app): Shared, Path(project): Path<String>) -> Reply<ProjectDetails> {
    Ok(Json(app.workspace.project_details(&project).await?))
}

pub async fn remove(State(app): Shared, Path(project): Path<String>) -> Reply<Project> {
    Ok(Json(app.workspace.remove_project(&project).await?))
}

pub async fn configure(
    State(app): Shared,
    Path(project): Path<String>,
    Body(settings): Body<Settings>,
) -> Reply<Project> {
    Ok(Json(app.workspace.configure(&project, settings).await?))
}

pub async fn start(
    State(app): Shared,
    Extension(caller): Who,
    Path(project): Path<String>,
    Body(mut new): Body<NewTask>,
) -> Reply<Vec<Started>> {
    new.panes.iter_mut().for_each(|launch| launch.by = Some(caller.name()));
    Ok(Json(to_the_end(async move { app.workspace.start_tasks(&project, new, &caller.name()).await }).await?))
}

pub async fn adopt(State(app): Shared, Extension(caller): Who, Body(folder): Body<Location>) -> Reply<Task> {
    Ok(Json(to_the_end(async move { app.workspace.adopt(&folder.path, &caller.name()).await }).await?))
}

pub async fn tasks(State(app): Shared) -> Json<Vec<Task>> {
    Json(app.workspace.tasks())
}

pub async fn task(State(app): Shared, Path(task): Path<String>) -> Reply<TaskDetails> {
    Ok(Json(app.workspace.task_details(&task).await?))
}

pub async fn script(
    State(app): Shared,
    Extension(caller): Who,
    Path(task): Path<String>,
    Body(run): Body<RunScript>,
) -> Reply<Pane> {
    let like = Launch { by: Some(caller.name()), ..Launch::default() };
    Ok(Json(to_the_end(async move { app.workspace.run_script(&task, run.script, like).await }).await?))
}

pub async fn confirm(State(app): Shared, Extension(caller): Who, InTask(checkout): InTask) -> Reply<Started> {
    Ok(Json(to_the_end(async move { app.workspace.confirm(checkout.task.id, &caller.name()).await }).await?))
}

pub async fn losses(State(app): Shared, InTask(checkout): InTask) -> Reply<Losses> {
    Ok(Json(app.workspace.losses(&app.workspace.follow_lost_base(checkout).await?).await?))
}

pub async fn archive(
    State(app): Shared,
    Extension(caller): Who,
    InTask(checkout): InTask,
    Body(archive): Body<Archive>,
) -> Reply<Task> {
    let work = async move {
        app.workspace.archive(checkout.task.id, archive.accept.as_deref(), &caller.name()).await
    };
    Ok(Json(to_the_end(work).await?))
}

pub async fn unarchive(State(app): Shared, Extension(caller): Who, Path(task): Path<String>) -> Reply<Task> {
    Ok(Json(to_the_end(async move { app.workspace.unarchive(&task, &caller.name()).await }).await?))
}
