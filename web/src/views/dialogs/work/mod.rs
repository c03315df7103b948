//! The dialogs about projects and tasks.

mod add_project;
mod archive;
mod archived;
mod base;
mod checkpoints;
mod new_task;
mod project;

use std::rc::Rc;

use overpane_shared::workspace::Task;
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
use crate::views::app::Msg;

#[derive(Clone, PartialEq)]
pub enum Work {
    /// With the host and the folder to begin at.
    AddProject(Option<(String, String)>),
    Project(u32),
    /// In this project, or else the current one.
    NewTask(Option<u32>),
    Archive(u32),
    Archived(Box<Task>),
    AllArchived,
    Base(u32),
    Checkpoints(u32),
}

pub fn work(which: Work, desk: &Rc<Desk>, room: Room, send: &Callback<Msg>) -> Html {
    match which {
        Work::AddProject(place) => html! { <AddProject {place} {desk} {send} /> },
        Work::NewTask(None) if desk.projects().is_empty() => {
            let place = desk.focused().map(|pane| (pane.host.clone(), pane.cwd.clone()));
            html! { <AddProject {place} {desk} {send} /> }
        }
        Work::NewTask(project) => html! { <NewTaskView {project} {desk} {room} {send} /> },
        Work::Project(id) => html! {
            if let Some(project) = desk.project(id).cloned() { <ProjectView {project} {desk} {send} /> }
        },
        Work::Archive(id) => {
            html! { if let Some(task) = desk.task(id).cloned() { <ArchiveView {task} {send} /> } }
        }
        Work::Archived(task) => html! { <ArchivedView task={*task} {desk} {send} /> },
        Work::AllArchived => html! { <AllArchived {desk} {send} /> },
        Work::Base(id) => html! { if let Some(task) = desk.task(id).cloned() { <BaseView {task} {send} /> } },
        Work::Checkpoints(id) => {
            html! { if let Some(task) = desk.task(id).cloned() { <CheckpointsView {task} {send} /> } }
        }
    }
}
