//! Every pane: first those that need a person, then the rest under their projects and tasks, or their folders.

use icondata_lu as lu;
use overpane_shared::agent::Agent;
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::workspace::Project;
use web_sys::Element;
use yew::prelude::*;

use super::agent::{self, counts};
use super::app::{DragHandle, Msg};
use super::controls::{button, hint, icon, icon_button, mark, pane_name, send_if};
use super::dialogs::Dialog;
use super::dialogs::menu::open_menu;
use super::dialogs::work::Work;
use super::task_panel::{TaskPanelMsg, Tool, standing};
use super::{hosts, presence};
use crate::model::attention::{self, Inbox, InboxReason};
use crate::model::desk::commands::Command;
use crate::model::desk::{Desk, Section, nesting, words};

pub fn sidebar(desk: &Desk, send: &Callback<Msg>) -> Html {
    let run = |command| send.reform(move |_| Msg::Run(command));
    let dormant = desk.dormant().len();
    // One flat list, so that a row keeps its element when it changes its place.
    let mut rows = Vec::new();
    let sections = desk.sections();
    let (waiting, loose) =
        sections.split_at(sections.iter().take_while(|section| section.folder.is_none()).count());
    rows.extend(waiting.iter().flat_map(|section| section_rows(desk, section, send)));
    let is_above =
        |pane: &Pane| waiting.iter().flat_map(|section| &section.panes).any(|other| other.id == pane.id);
    rows.extend(desk.projects().iter().flat_map(|project| project_rows(desk, project, &is_above, send)));
    rows.extend(loose.iter().flat_map(|section| section_rows(desk, section, send)));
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

fn section_rows(desk: &Desk, section: &Section, send: &Callback<Msg>) -> Vec<Html> {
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
    rows.extend(section.panes.iter().map(|pane| row(desk, pane, depth(pane), false, send)));
    rows
}

fn project_rows(
    desk: &Desk,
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
        let (id, is_open) =
            (task.id, desk.task_panel.as_ref().is_some_and(|task_panel| task_panel.task == task.id));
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
        rows.extend(panes.iter().map(|pane| row(desk, pane, nesting::depth(pane, &panes), true, send)));
    }
    rows
}

/// It is in the top bar, so that the counts show with the sidebar hidden too.
pub fn to_inbox(desk: &Desk, send: &Callback<Msg>) -> Html {
    html! {
        <button type="button" class="to-inbox" title={hint(Command::Inbox)} aria-pressed={desk.inbox.to_string()}
            onclick={send.reform(|_| Msg::Run(Command::Inbox))}>
            {"Inbox"}{counts(&Inbox::of(desk.panes()).counts())}
        </button>
    }
}

fn row(desk: &Desk, pane: &Pane, depth: usize, in_task: bool, send: &Callback<Msg>) -> Html {
    let (id, main_agent) = (pane.id, attention::main_agent(pane));
    let guests = attention::agents(pane).skip(1).map(|guest| {
        html! {
            <li key={guest.entry} class={classes!("guest", unseen(guest))} data-state={guest.state.as_str()}>
                <div class="kin">{agent_lines(guest, format!("{} (guest)", guest.label).into(), Html::default())}</div>
                {agent::subagents(guest)}
            </li>
        }
    });
    // Under "Needs you" no heading names its host.
    let is_waiting =
        attention::agents(pane).any(|agent| InboxReason::of(agent) == Some(InboxReason::Decision));
    let tag = if is_waiting { hosts::tag(&pane.host) } else { Html::default() };
    let hover = send_if(send, move |event: PointerEvent| {
        (event.pointer_type() != "touch").then(|| preview(id, &event))
    });
    // A click gives the focus too, but only a key makes it visible.
    let focus = send_if(send, move |event: FocusEvent| {
        let by_key = event.target_unchecked_into::<Element>().matches(":focus-visible") == Ok(true);
        by_key.then(|| preview(id, &event))
    });
    html! {
        <li key={id.to_string()} data-row={id.to_string()} data-state={pane.state()}
            data-in-task={in_task.then_some("")} data-spawned={(depth > 0).then(|| depth.min(3).to_string())}
            onclick={send.reform(move |_| Msg::Show(id))}
            onpointerenter={hover} onpointerleave={send.reform(move |_| Msg::Preview(id, None))}>
            <button type="button" class={classes!("item", main_agent.and_then(unseen))} data-item={id.to_string()}
                aria-current={(!desk.inbox && desk.layout.focus() == Some(id)).then_some("true")}
                onpointerdown={send.reform(move |event| Msg::Grab(DragHandle::Pane(id), event))}
                onfocus={focus} onblur={send.reform(move |_| Msg::Preview(id, None))}
                oncontextmenu={open_menu(id, send)}>
                if let Some(main_agent) = main_agent {
                    {agent_lines(main_agent, pane_name(&pane.name, desk.panes()), html! { <>{tag}{super::sandbox::warning(pane)}{agent::queued(pane)}</> })}
                } else {
                    {mark(pane)}
                    <span class="name">{pane_name(&pane.name, desk.panes())}</span>
                    <span class="aside">
                        {agent::queued(pane)}{words::state(pane)}
                        if desk.has_rung(id) { <span class="calling" title="It rang or notified">{icon(lu::LuBell)}</span> }
                    </span>
                    <span class="detail">{words::summary(pane)}</span>
                }
            </button>
            if let Some(main_agent) = main_agent { {agent::subagents(main_agent)} }
            <ul>{for guests}</ul>
        </li>
    }
}

fn agent_lines(agent: &Agent, name: Html, queued: Html) -> Html {
    let aside = html! {
        <>
            {queued}
            if unseen(agent).is_some() { <span class={classes!("new", agent.state.as_str())}>{"new"}</span> }
            {agent::time_in(agent.state, &agent.since)}
        </>
    };
    agent::lines(agent.state, name, aside, agent::doing(agent))
}

fn unseen(agent: &Agent) -> Option<&'static str> {
    matches!(InboxReason::of(agent), Some(InboxReason::Done | InboxReason::Failed)).then_some("unseen")
}

fn preview(pane: PaneId, event: &Event) -> Msg {
    Msg::Preview(pane, Some(event.target_unchecked_into::<Element>().get_bounding_client_rect().top() as i32))
}
