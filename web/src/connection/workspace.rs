//! The routes about projects and tasks. `route` is a project's or a task's own.

use overpane_shared::pane::Pane;
use overpane_shared::review::Base;
use overpane_shared::workspace::{
    Archive, Location, Losses, NewTask, Project, ProjectDetails, RunScript, Script, Settings, Started, Task,
    TaskDetails,
};

use super::api::{Body, Error, call, json, parse, slow};
use super::hosts::on;

pub async fn add_project(host: String, path: String) -> Result<Project, Error> {
    parse(call("POST", &on(&host, "/projects"), json(&Location { path })).await?)
}

pub async fn project(route: String) -> Result<ProjectDetails, Error> {
    parse(call("GET", &route, Body::None).await?)
}

pub async fn remove_project(route: String) -> Result<(), Error> {
    call("DELETE", &route, Body::None).await.map(drop)
}

pub async fn configure(route: String, settings: Settings) -> Result<(), Error> {
    call("PUT", &(route + "/settings"), json(&settings)).await.map(drop)
}

pub async fn start(route: String, new: NewTask) -> Result<Vec<Started>, Error> {
    parse(call("POST", &(route + "/tasks"), json(&new)).await?)
}

pub async fn adopt(host: String, path: String) -> Result<Task, Error> {
    parse(call("POST", &on(&host, "/tasks"), json(&Location { path })).await?)
}

pub async fn task(route: String) -> Result<TaskDetails, Error> {
    parse(call("GET", &route, Body::None).await?)
}

pub async fn run_script(route: String, script: Script) -> Result<Pane, Error> {
    parse(call("POST", &(route + "/script"), json(&RunScript { script })).await?)
}

pub async fn losses(route: String) -> Result<Losses, Error> {
    parse(call("GET", &(route + "/losses"), Body::None).await?)
}

pub async fn archive(route: String, digest: String) -> Result<Task, Error> {
    parse(call("POST", &(route + "/archive"), slow(&Archive { accept: Some(digest) })).await?)
}

pub async fn unarchive(route: String) -> Result<Task, Error> {
    parse(call("POST", &(route + "/unarchive"), Body::Awaited).await?)
}

pub async fn set_base(route: String, base: String) -> Result<Task, Error> {
    parse(call("PUT", &(route + "/base"), json(&Base { base })).await?)
}
