//! A task on the task panel: its facts, its scripts, its rivals in a race, and its history.

use std::rc::Rc;

use overpane_shared::pane::{Pane, Status};
use overpane_shared::review::counted;
use overpane_shared::workspace::{Script, Task, named_ports};
use yew::prelude::*;

use super::agent::badge;
use super::answer::{answered, use_answer, use_attempt};
use super::app::Msg;
use super::checks::{CheckView, Unconfirmed};
use super::context::{use_desk, use_send};
use super::controls::button;
use super::details::fact;
use super::dialogs::Dialog;
use super::dialogs::budget::Spender;
use super::dialogs::work::Work;
use super::pull::PullView;
use super::task_panel::{TaskPanelMsg, Tool, standing};
use crate::connection::workspace;
use crate::dom;
use crate::model::desk::Desk;
use crate::model::desk::commands::Command;
use crate::model::desk::layout::Place;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub task: Task,
}

#[component]
pub fn TaskView(Props { task }: &Props) -> Html {
    let (desk, send) = (&use_desk(), &use_send());
    let attempt = use_attempt();
    let settings = desk.project(task.project).map(|project| project.settings.clone()).unwrap_or_default();
    let script = |label, script: Script, text: &str| {
        let (attempt, task_id) = (attempt.clone(), task.id);
        let shown = send.reform(|pane| Msg::Launched(Box::new(pane), Place::NewTab));
        // A second copy would fight the first for its port.
        let is_its = |pane: &&Rc<Pane>| {
            (pane.task, pane.script, pane.status) == (Some(task_id), Some(script), Status::Running)
        };
        let (running, send) = (desk.panes().iter().find(is_its).map(|pane| pane.id), send.clone());
        let run = move |_| match running {
            Some(pane) => send.emit(Msg::Show(pane)),
            None => attempt.make(workspace::run_script(task_id, script), shown.clone()),
        };
        (!text.trim().is_empty()).then(|| button("button", label, run.into()))
    };
    let (id, project) = (task.id, task.project);
    let named = task.port.into_iter().flat_map(|first| named_ports(&settings.ports, first));
    let mut served = desk.ports.clone();
    served.retain(|it| desk.pane(it.pane).is_some_and(|pane| pane.task == Some(id)));
    let rivals: Vec<&Task> =
        desk.tasks().filter(|other| other.race.is_some() && other.race == task.race).collect();
    html! {
        <div class="task">
            if let Some(owner) = &task.unconfirmed { <Unconfirmed task={id} owner={owner.clone()} /> }
            if let Some(warning) = &task.warning {
                <section class="task-warning">
                    <p class="failure">{"Its worktree was not prepared in full."}</p>
                    <pre tabindex="0">{super::code::printed(warning)}</pre>
                </section>
            }
            <dl class="facts">
                {fact("Folder", Some(desk.place(&task.host, &task.path)))}
                {fact("Branch", (task.git.is_some() || task.problem.is_some()).then(|| standing(task)))}
                {fact("Base", task.base.as_deref())}
                {fact("Budget", task.budget.is_set().then(|| task.budget.to_string()))}
                {fact("Port", task.port.map(|port| format!("{port}, in OVERPANE_PORT")))}
                {for named.map(|(variable, port)| fact("Port", Some(format!("{port}, in {variable}"))))}
                {fact("Preview", (!served.is_empty()).then(|| super::ports::links(&served, send)))}
            </dl>
            <div class="choices">
                {button("button", "New pane here", send.reform(|_| Msg::Run(Command::NewPane)))}
                {script("Run", Script::Run, &settings.run)}
                {script("Set up", Script::Setup, &settings.setup)}
                {button("button to-checkpoints", "Checkpoints…", open(send, Work::Checkpoints(id)))}
                if task.worktree { {button("button", "Change base…", open(send, Work::Base(id)))} }
                {button("button", "Budget…", send.reform(move |_| Msg::Open(Dialog::Budget(Spender::Task(id)))))}
                {button("button", "Project settings", open(send, Work::Project(project)))}
                if task.worktree { {button("button archive", "Archive…", open(send, Work::Archive(id)))} }
            </div>
            {attempt.failure()}
            <CheckView task={task.clone()} is_whole=true />
            if task.git.is_some() { <PullView task={task.clone()} /> }
            if rivals.len() > 1 {
                <h3>{"The race"}</h3>
                <div class="race">{for rivals.iter().map(|rival| result(desk, rival, send))}</div>
            }
            <h3>{"History"}</h3>
            <History task={task.clone()} />
        </div>
    }
}

fn open(send: &Callback<Msg>, work: Work) -> Callback<MouseEvent> {
    send.reform(move |_| Msg::Open(Dialog::Work(work.clone())))
}

fn result(desk: &Desk, task: &Task, send: &Callback<Msg>) -> Html {
    let (id, agent) = (task.id, desk.panes_of(task.id).find_map(|pane| pane.agent.as_ref()));
    let files = task.git.as_ref().map(|git| counted(git.files as usize, "file") + " " + &git.summary());
    html! {
        <article key={id.0}>
            <span class="name">{&task.name}</span>
            <span>{agent.map(|agent| badge(agent.state, agent.reason.as_deref()))}</span>
            <span class="aside">{files}</span>
            <p>{agent.and_then(|agent| agent.activity.answer.as_deref()).unwrap_or("No answer yet.")}</p>
            <div class="choices">
                {button("button", "Changes", send.reform(move |_| Msg::TaskPanel(TaskPanelMsg::Open(id, Tool::Changes))))}
                {button("button", "Archive…", open(send, Work::Archive(id)))}
            </div>
        </article>
    }
}

/// The task's history, newest first.
#[component]
pub fn History(Props { task }: &Props) -> Html {
    let desk = &use_desk();
    let turns: Vec<_> =
        desk.panes_of(task.id).map(|pane| pane.agent.as_ref().map(|agent| agent.revision)).collect();
    let task_id = task.id;
    let (details, again) = use_answer((task.id, task.revision, turns), move || workspace::task(task_id));
    answered(&details, &again, |details| {
        let entries = details.history.iter().rev().map(|entry| {
            let when = dom::date_and_time(dom::parse_time(&entry.at));
            html! { <li><span class="aside">{format!("{when} · {}", entry.by)}</span><p>{crate::model::styled::plain(&entry.text)}</p></li> }
        });
        html! {
            <ul class="history">
                {for entries}
                if details.history.is_empty() { <li class="aside">{"Prompts, answers, commits and merges are listed here."}</li> }
            </ul>
        }
    })
}
