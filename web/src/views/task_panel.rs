//! The bar that names the current task, and the panel in which its changes or files lie.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::pane::PaneId;
use overpane_shared::pulls::State;
use overpane_shared::workspace::{Started, Task, TaskId};
use yew::prelude::*;

use super::app::Msg;
use super::checks::shape;
use super::controls::{button, icon, icon_button};
use super::dialogs::Dialog;
use super::dialogs::work::Work;
use super::files::FilesView;
use super::review::ChangesView;
use super::task::TaskView;
use crate::model::desk::Desk;
use crate::model::desk::commands::PaneCommand;
use crate::model::desk::faces::Face;
use crate::model::desk::view::View;
pub use crate::model::desk::work::{FileLocation, Tool};
use crate::model::review::condition;

pub enum TaskPanelMsg {
    Open(TaskId, Tool),
    OpenFile(TaskId, FileLocation),
    /// Opens the changes of a task's turn, by its number.
    ShowTurn(TaskId, u32),
    Widen(bool),
    Close,
    Started(Vec<Started>),
    /// Changes has the command that the palette left on the desk.
    CommandTaken,
}

/// It is there as soon as there is a project, so that no change of focus resizes a terminal.
pub fn task_bar(desk: &Desk, send: &Callback<Msg>) -> Html {
    let faces = desk
        .focused()
        .filter(|pane| desk.narrow && desk.has_conversation(pane))
        .map(|it| faces(desk, it.id, send));
    if desk.projects().is_empty() && faces.is_none() || desk.view.is_inbox() {
        return Html::default();
    }
    let Some(task) = desk.current_task() else {
        if let Some(faces) = faces {
            return html! { <nav class="task-bar" aria-label="Task">{faces}</nav> };
        }
        let add = desk.focused().map(|pane| (pane.host.clone(), pane.cwd.clone())).map(|place| {
            let open = send.reform(move |_| Msg::Open(Dialog::Work(Work::AddProject(Some(place.clone())))));
            button("link", "Add this folder as a project", open)
        });
        return html! { <nav class="task-bar" aria-label="Task"><span class="detail">{"In no project"}</span>{add}</nav> };
    };
    let (id, open) = (task.id, desk.view.task_panel());
    let stopped = task.git.as_ref().and_then(|git| condition::tag(git.condition));
    let tab = |label: &'static str, tool: Option<Tool>, count: u32| {
        let onclick = send.reform(move |_| {
            Msg::TaskPanel(tool.map_or(TaskPanelMsg::Close, |tool| TaskPanelMsg::Open(id, tool)))
        });
        html! {
            <button type="button" class="to-tool" data-tool={label} {onclick}
                aria-pressed={(!desk.view.is_replay() && open.map(|panel| panel.tool) == tool).to_string()}>
                {label}
                if let Some(tag) = stopped.filter(|_| tool == Some(Tool::Changes)) {
                    <span class="mark" role="img" title={tag} aria-label={tag}>{icon(lu::LuTriangleAlert)}</span>
                } else if count > 0 {
                    <span class="aside">{count}</span>
                }
            </button>
        }
    };
    let width = open.filter(|_| desk.fits_both()).map(|panel| {
        let wide = panel.wide;
        let (picture, label) = if wide {
            (lu::LuColumns2, "Show the terminals beside it")
        } else {
            (lu::LuMoveHorizontal, "Use the whole width")
        };
        icon_button(picture, label, send.reform(move |_| Msg::TaskPanel(TaskPanelMsg::Widen(!wide))))
    });
    html! {
        <nav class="task-bar" aria-label="Task">
            <span class="label" title={task.path.clone()}>
                if let Some(project) = desk.project(task.project).filter(|_| task.worktree) {
                    <span class="aside">{format!("{} / ", project.name)}</span>
                }
                <span class="name">{&task.name}</span>
            </span>
            {faces.unwrap_or_else(|| tab("Terminals", None, 0))}
            if let Some(git) = &task.git { {tab("Changes", Some(Tool::Changes), git.files)} }
            {tab("Files", Some(Tool::Files), 0)}
            {tab("Task", Some(Tool::Task), 0)}
            if let Some(pane) = desk.focused().filter(|pane| pane.recording.is_some()).map(|pane| pane.id) {
                <button type="button" class="to-tool" data-tool="Replay" aria-pressed={desk.view.is_replay().to_string()}
                    onclick={send.reform(move |_| Msg::RunOn(pane, PaneCommand::Replay))}>{"Replay"}</button>
            }
            <span class="detail">{standing(task)}</span>
            {width}
        </nav>
    }
}

/// A narrow screen has these among its tabs. A wider one has a button in each pane's header.
fn faces(desk: &Desk, pane: PaneId, send: &Callback<Msg>) -> Html {
    let tab = |(label, face): (&'static str, Face)| {
        let is_shown = desk.view == View::Terminals && desk.face(pane) == face;
        html! {
            <button type="button" class="to-tool" data-tool={label} aria-pressed={is_shown.to_string()}
                onclick={send.reform(move |_| Msg::RunOn(pane, PaneCommand::Face(face)))}>{label}</button>
        }
    };
    [("Conversation", Face::Conversation), ("Terminal", Face::Terminal)].into_iter().map(tab).collect()
}

/// Its branch, its changed lines, and its commits ahead and behind.
pub fn standing(task: &Task) -> Html {
    let Some(git) = &task.git else {
        return html! { <span class="failure" title={task.problem.clone()}>{task.problem.clone()}</span> };
    };
    let title = format!(
        "{} lines added and {} removed; {} commits ahead of {} and {} behind",
        git.added,
        git.removed,
        git.ahead,
        task.base.as_deref().unwrap_or("upstream"),
        git.behind
    );
    let stopped = condition::tag(git.condition);
    // A rebase is on no branch until it ends.
    let branch = git.branch.as_deref().or(stopped.is_none().then_some("detached"));
    html! {
        <span class="git" {title}>
            {icon(lu::LuGitBranch)}
            if let Some(branch) = branch { <span class="label">{branch}</span> }
            if let Some(tag) = stopped.or(git.base_is_gone.then_some("base gone")) { <span class="stopped">{tag}</span> }
            <span class="tally">{git.summary()}</span>
            if let Some(check) = &task.check { {shape(check.outcome, "Check")} }
            if let Some(pull) = &task.pull_request {
                <span class="pull-tag">{format!("#{}", pull.number)}if pull.state != State::Open { {" "}{pull.state.words()} }</span>
                if let Some(outcome) = pull.checks.filter(|_| pull.state.is_open()) { {shape(outcome, "Its checks:")} }
            }
        </span>
    }
}

pub fn task_panel(desk: &Rc<Desk>) -> Html {
    let (View::Task(open), Some(task)) = (desk.view, desk.current_task().cloned()) else {
        return Html::default();
    };
    let key = task.id.0;
    let view = match open.tool {
        Tool::Files => html! { <FilesView {key} {task} /> },
        Tool::Changes => html! { <ChangesView {key} {task} {desk} /> },
        Tool::Task => html! { <TaskView {key} {task} /> },
    };
    html! { <section class="bench" aria-label="Workbench">{view}</section> }
}
