//! Archived tasks: their list, one's history, and the way back.

use overpane_shared::checkpoints::DAYS_KEPT;
use overpane_shared::workspace::{Project, Task};
use yew::prelude::*;

use super::Work;
use crate::connection::workspace;
use crate::dom;
use crate::views::answer::{Attempt, answered, use_answer, use_attempt};
use crate::views::app::{Msg, RecoveryMsg};
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{button, choice};
use crate::views::dialogs::{Dialog, Modal};
use crate::views::task::{History, Props as TaskProps};

fn date(at: &Option<String>) -> Option<String> {
    at.as_deref().map(|at| dom::date_and_time(dom::parse_time(at)))
}

fn unarchive(task: &Task, attempt: &Attempt, send: &Callback<Msg>) -> Html {
    let (attempt, id) = (attempt.clone(), task.id);
    let back = send.reform(|task: Task| Msg::Recovery(RecoveryMsg::Unarchived(task.into())));
    let onclick = move |_| attempt.make(workspace::unarchive(id), back.clone());
    html! { if task.kept_until.is_some() { {button("button unarchive", "Unarchive", onclick.into())} } }
}

pub fn list(tasks: &[Task], attempt: &Attempt, send: &Callback<Msg>) -> Html {
    let row = |task: &Task| {
        let shown = task.clone();
        let onclick = send.reform(move |_| Msg::Open(Dialog::Work(Work::Archived(shown.clone().into()))));
        html! {
            <li key={task.id.0}>
                <button type="button" class="row" {onclick}>
                    <span class="name">{&task.name}</span><span class="detail">{date(&task.archived_at)}</span>
                </button>
                {unarchive(task, attempt, send)}
            </li>
        }
    };
    html! { <ul class="archived">{for tasks.iter().map(row)}</ul> }
}

#[component]
pub fn ArchivedView(TaskProps { task }: &TaskProps) -> Html {
    let (desk, send) = (&use_desk(), &use_send());
    let attempt = use_attempt();
    let panes = desk.panes_of(task.id).map(|pane| {
        let id = pane.id;
        choice(&format!("Read {}", pane.name), false, send.reform(move |_| Msg::Show(id)))
    });
    let kept = date(&task.kept_until)
        .map_or("Its files are not kept.".to_owned(), |until| format!("Its files are kept until {until}."));
    html! {
        <Modal class="project" label={format!("{}, archived", task.name)}>
            <p class="aside">{kept}</p>
            <div class="choices"><>{for panes}</>{unarchive(task, &attempt, send)}</div>
            <div>{attempt.failure()}</div>
            <History task={task.clone()} />
        </Modal>
    }
}

/// Lists the archived tasks of every project.
#[component]
pub fn AllArchived() -> Html {
    let desk = &use_desk();
    let sections = desk.projects().iter().map(|project| {
        let name = desk.place(&project.host, &project.name);
        html! { <section key={project.id.0}><h3>{name}</h3><OfProject project={project.clone()} /></section> }
    });
    html! {
        <Modal class="project" label="Archived tasks">
            <p class="aside">{format!("For {DAYS_KEPT} days, a task can be brought back to its folder with its files and notes.")}</p>
            <>{for sections}</>
        </Modal>
    }
}

#[derive(Properties, PartialEq)]
struct ProjectProps {
    project: Project,
}

#[component]
fn OfProject(ProjectProps { project }: &ProjectProps) -> Html {
    let send = &use_send();
    let (attempt, id) = (use_attempt(), project.id);
    let (details, again) = use_answer(project.tasks.len(), move || workspace::project(id));
    let tasks = answered(&details, &again, |details| match &details.archived[..] {
        [] => html! { <p class="aside">{"A task is listed here once it is archived."}</p> },
        tasks => list(tasks, &attempt, send),
    });
    html! { <>{tasks}{attempt.failure()}</> }
}
