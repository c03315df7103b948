//! The routes about projects and tasks.

use overpane_shared::pane::Pane;
use overpane_shared::review::Base;
use overpane_shared::routes;
use overpane_shared::workspace::{
    Archive, Location, Losses, NewTask, Project, ProjectDetails, ProjectId, RunScript, Script, Settings,
    Started, Task, TaskDetails, TaskId,
};

use super::api::{Error, call, call_patiently, perform};

pub async fn add_project(host: String, path: String) -> Result<Project, Error> {
    call(routes::ADD_PROJECT.on(&host).body(&Location { path })).await
}

pub async fn project(project: ProjectId) -> Result<ProjectDetails, Error> {
    call(routes::SHOW_PROJECT.of(project)).await
}

pub async fn remove_project(project: ProjectId) -> Result<(), Error> {
    perform(routes::REMOVE_PROJECT.of(project)).await
}

pub async fn configure(project: ProjectId, settings: Settings) -> Result<(), Error> {
    perform(routes::CONFIGURE_PROJECT.of(project).body(&settings)).await
}

pub async fn start(project: ProjectId, new: NewTask) -> Result<Vec<Started>, Error> {
    call_patiently(routes::START_TASK.of(project).body(&new)).await
}

pub async fn adopt(host: String, path: String) -> Result<Task, Error> {
    call(routes::ADOPT_TASK.on(&host).body(&Location { path })).await
}

pub async fn task(task: TaskId) -> Result<TaskDetails, Error> {
    call(routes::SHOW_TASK.of(task)).await
}

pub async fn run_script(task: TaskId, script: Script) -> Result<Pane, Error> {
    call_patiently(routes::RUN_SCRIPT.of(task).body(&RunScript { script })).await
}

pub async fn confirm(task: TaskId) -> Result<Started, Error> {
    call_patiently(routes::CONFIRM_TASK.of(task)).await
}

pub async fn losses(task: TaskId) -> Result<Losses, Error> {
    call(routes::SHOW_LOSSES.of(task)).await
}

pub async fn archive(task: TaskId, digest: String) -> Result<Task, Error> {
    call_patiently(routes::ARCHIVE.of(task).body(&Archive { accept: Some(digest) })).await
}

pub async fn unarchive(task: TaskId) -> Result<Task, Error> {
    call_patiently(routes::UNARCHIVE.of(task)).await
}

pub async fn set_base(task: TaskId, base: String) -> Result<Task, Error> {
    call(routes::SET_BASE.of(task).body(&Base { base })).await
}
