//! Every pane: first those that need a person, then the rest under their projects and tasks, or their folders.

mod row;

use icondata_lu as lu;
use overpane_shared::pane::Pane;
use overpane_shared::workspace::Project;
use yew::prelude::*;

use self::row::PaneRow;
use super::agent::counts;
use super::app::Msg;
use super::controls::{button, hint, icon, icon_button};
use super::dialogs::Dialog;
use super::dialogs::work::Work;
use super::task_panel::{TaskPanelMsg, Tool, standing};
use super::{hosts, presence};
use crate::model::desk::commands::Command;
use crate::model::desk::words::{self, Names};
use crate::model::desk::{Desk, Section, nesting};

pub fn sidebar(desk: &Desk, send: &Callback<Msg>) -> Html {
    let run = |command| send.reform(move |_| Msg::Run(command));
    let dormant = desk.dormant().len();
    // One flat list, so that a row keeps its element when it changes its place.
    let mut rows = Vec::new();
    let (sections, names) = (desk.sections(), &Names::of(desk.panes()));
    let (waiting, loose) =
        sections.split_at(sections.iter().take_while(|section| section.folder.is_none()).count());
    rows.extend(waiting.iter().flat_map(|section| section_rows(desk, names, section)));
    let is_above =
        |pane: &Pane| waiting.iter().flat_map(|section| &section.panes).any(|other| other.id == pane.id);
    rows.extend(
        desk.projects().iter().flat_map(|project| project_rows(desk, names, project, &is_above, send)),
    );
    rows.extend(loose.iter().flat_map(|section| section_rows(desk, names, section)));
    html! {
        <nav class="sidebar" aria-label="Panes">
            <header>
                <h1>{"overpane"}</h1>
                if desk.offers(Command::NewPane) {
                    {icon_button(lu::LuGitBranchPlus, hint(Command::NewTask), run(Command::NewTask))}
                    <button type="button" class="button" title={hint(Command::NewPane)} onclick={run(Command::NewPane)}>
                        {icon(lu::LuPlus)}{"New"}
                    </button>
                }
            </header>
            if dormant > 0 && desk.offers(Command::ResumeAll) {
                <div class="dormant">
                    <span>{format!("{dormant} dormant")}</span>
                    {button("button primary", "Resume all", run(Command::ResumeAll))}
                </div>
            }
            <div class="sections">
                if rows.is_empty() {
                    <p class="aside">{"Panes are listed here once they start."}</p>
                } else {
                    <ul>{for rows}</ul>
                }
            </div>
            {hosts::strip(desk, send)}
            {presence::you(desk, send)}
            <footer>
                if desk.offers(Command::Activity) { {button("link", "Activity", run(Command::Activity))} }
                {button("link", "Settings", run(Command::Settings))}
                {button("link", "Shortcuts", run(Command::Shortcuts))}
            </footer>
        </nav>
    }
}

fn section_rows(desk: &Desk, names: &Names, section: &Section) -> Vec<Html> {
    let heading = match section.folder {
        None => format!("Needs you · {}", section.panes.len()),
        Some("") => "Panes".to_owned(),
        Some(folder) if folder == desk.home_on(section.host) => "Home".to_owned(),
        Some(folder) => words::last_part(folder).to_owned(),
    };
    let key = format!("in {:?} on {}", section.folder, section.host);
    let mut rows = vec![
        html! { <li {key}><h2 title={section.folder.map(str::to_owned)}>{hosts::tag(section.host)}{heading}</h2></li> },
    ];
    let depth = |pane| section.folder.map_or(0, |_| nesting::depth(pane, &section.panes));
    rows.extend(section.panes.iter().filter_map(|pane| row(desk, names, pane, depth(pane), false)));
    rows
}

fn project_rows(
    desk: &Desk,
    names: &Names,
    project: &Project,
    is_above: &dyn Fn(&Pane) -> bool,
    send: &Callback<Msg>,
) -> Vec<Html> {
    let open = |work: Work| send.reform(move |_| Msg::Open(Dialog::Work(work.clone())));
    let mut rows = vec![html! {
        <li key={format!("project {}", project.id)} class="project-row" data-project={project.id.to_string()}>
            <h2 title={project.path.clone()}>{hosts::tag(&project.host)}{&project.name}</h2>
            {icon_button(lu::LuSettings2, format!("Settings of {}", project.name), open(Work::Project(project.id)))}
            if project.tasks.iter().any(|task| task.git.is_some()) {
                {icon_button(lu::LuPlus, format!("New task in {}", project.name), open(Work::NewTask(Some(project.id))))}
            }
        </li>
    }];
    for task in &project.tasks {
        let (id, is_open) = (task.id, desk.view.task_panel().is_some_and(|panel| panel.task == task.id));
        let tool =
            if task.git.as_ref().is_some_and(|git| git.files > 0) { Tool::Changes } else { Tool::Task };
        let mut panes: Vec<&Pane> = desk.panes_of(id).filter(|pane| !is_above(pane)).collect();
        nesting::arrange(&mut panes);
        // Its branch or its first pane mostly has its name.
        let is_named =
            task.git.as_ref().is_none_or(|git| task.worktree && git.branch.as_ref() != Some(&task.name))
                && panes.first().is_none_or(|pane| pane.name != task.name || task.git.is_none());
        rows.push(html! {
            <li key={format!("task {id}")}>
                <button type="button" class="task-row" data-task={id.to_string()} aria-current={is_open.then_some("true")}
                    onclick={send.reform(move |_| Msg::TaskPanel(TaskPanelMsg::Open(id, tool)))}>
                    if is_named { <span class="name">{&task.name}</span> }
                    {standing(task)}
                </button>
            </li>
        });
        rows.extend(
            panes.iter().filter_map(|pane| row(desk, names, pane, nesting::depth(pane, &panes), true)),
        );
    }
    rows
}

/// It is in the top bar, so that the counts show with the sidebar hidden too.
pub fn to_inbox(desk: &Desk, send: &Callback<Msg>) -> Html {
    html! {
        <button type="button" class="to-inbox" title={hint(Command::Inbox)} aria-pressed={desk.view.is_inbox().to_string()}
            onclick={send.reform(|_| Msg::Run(Command::Inbox))}>
            {"Inbox"}{counts(&desk.inbox().counts())}
        </button>
    }
}

fn row(desk: &Desk, names: &Names, pane: &Pane, depth: usize, in_task: bool) -> Option<Html> {
    let id = pane.id;
    Some(html! {
        <PaneRow key={id.to_string()} pane={desk.shared_pane(id)?} {depth} {in_task}
            shared_start={names.shared_start(&pane.name)} has_rung={desk.has_rung(id)}
            is_current={!desk.view.is_inbox() && desk.layout.focus() == Some(id)} />
    })
}
