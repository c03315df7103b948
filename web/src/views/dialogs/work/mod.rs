//! The dialogs about projects and tasks.

mod add_project;
mod archive;
mod archived;
mod base;
mod checkpoints;
mod new_task;
mod project;

use overpane_shared::workspace::{ProjectId, Task, TaskId};
use yew::prelude::*;

use self::add_project::AddProject;
use self::archive::ArchiveView;
use self::archived::{AllArchived, ArchivedView};
use self::base::BaseView;
use self::checkpoints::CheckpointsView;
use self::new_task::NewTaskView;
use self::project::ProjectView;
use crate::model::desk::Desk;
use crate::model::desk::launch::Room;

#[derive(Clone, PartialEq)]
pub enum Work {
    /// Adds a project, beginning at this host and folder.
    AddProject(Option<(String, String)>),
    Project(ProjectId),
    /// Starts a task in this project, or else in the current one.
    NewTask(Option<ProjectId>),
    Archive(TaskId),
    Archived(Box<Task>),
    AllArchived,
    Base(TaskId),
    Checkpoints(TaskId),
}

pub fn work(which: Work, desk: &Desk, room: Room) -> Html {
    match which {
        Work::AddProject(place) => html! { <AddProject {place} /> },
        Work::NewTask(None) if desk.projects().is_empty() => {
            let place = desk.focused().map(|pane| (pane.host.clone(), pane.cwd.clone()));
            html! { <AddProject {place} /> }
        }
        Work::NewTask(project) => html! { <NewTaskView {project} {room} /> },
        Work::Project(id) => html! {
            if let Some(project) = desk.project(id).cloned() { <ProjectView {project} /> }
        },
        Work::Archive(id) => {
            html! { if let Some(task) = desk.task(id).cloned() { <ArchiveView {task} /> } }
        }
        Work::Archived(task) => html! { <ArchivedView task={*task} /> },
        Work::AllArchived => html! { <AllArchived /> },
        Work::Base(id) => html! { if let Some(task) = desk.task(id).cloned() { <BaseView {task} /> } },
        Work::Checkpoints(id) => {
            html! { if let Some(task) = desk.task(id).cloned() { <CheckpointsView {task} /> } }
        }
    }
}
