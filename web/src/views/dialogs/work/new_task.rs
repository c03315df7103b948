//! Starts a task: a branch, a worktree and an agent, or several that race.

use overpane_shared::api::{Launch, Program};
use overpane_shared::hosts::LOCAL;
use overpane_shared::workspace::{NewTask, PROJECT_FILE, ProjectId};
use yew::prelude::*;

use super::Work;
use crate::connection::{api, workspace};
use crate::model::desk::launch::{Room, parts};
use crate::views::answer::{answered, use_answer, use_attempt};
use crate::views::app::Msg;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{button, choice, focus_and_select, on_enter, submits, text_box, typed};
use crate::views::dialogs::{Dialog, Modal, record};
use crate::views::task_panel::TaskPanelMsg;

const BRANCHES_SHOWN: usize = 5;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub project: Option<ProjectId>,
    pub room: Room,
}

#[component]
pub fn NewTaskView(Props { project, room }: &Props) -> Html {
    let (desk, send) = (&use_desk(), &use_send());
    let chosen = use_state(|| project.or(desk.current_task().map(|task| task.project)));
    let project = chosen.map_or(desk.projects().first(), |id| desk.project(id));
    let project_id = project.map(|project| project.id);
    let (details, _) = use_answer(project_id, move || async move {
        match project_id {
            Some(project_id) => workspace::project(project_id).await,
            // The socket has yet to tell of it.
            None => std::future::pending().await,
        }
    });
    let details = details.as_ref().and_then(|details| details.as_ref().ok());
    let host = project.map_or(LOCAL, |project| &project.host).to_owned();
    let (offer, offer_again) = use_answer(host.clone(), move || api::launcher(host));
    let programs: Vec<Program> = offer.iter().flatten().flat_map(|offer| offer.programs.clone()).collect();
    let (name, base) = (use_state(String::new), use_state(String::new));
    let (sandbox, record) = (use_state(|| None), use_state(|| None));
    let (picked, is_race) = (use_state(|| vec![0]), use_state(|| false));
    // Submitting the same form again repeats the request, so a retry after a lost reply makes one task.
    let last = use_mut_ref(|| None::<(Option<ProjectId>, NewTask, String)>);
    let (name_box, base_box, prompt_box) = (use_node_ref(), use_node_ref(), use_node_ref());
    let (from, from_box) = (use_state(String::new), use_node_ref());
    let attempt = use_attempt();
    use_effect_with(name_box.clone(), focus_and_select);

    let form = {
        let (name, base, prompt, room) = (name_box.clone(), base_box.clone(), prompt_box.clone(), *room);
        let (sandbox, record, from) = (*sandbox, *record, from_box.clone());
        let commands: Vec<_> = picked.iter().filter_map(|at| Some(programs.get(*at)?.argv.clone())).collect();
        let given = |node: &NodeRef| Some(typed(node).trim().to_owned()).filter(|text| !text.is_empty());
        move || {
            let launch = |(argv, part)| {
                room.fit(Launch { argv, prompt: given(&prompt), sandbox, record, ..Launch::default() }, part)
            };
            let panes = commands.iter().cloned().zip(parts(commands.len())).map(launch).collect();
            NewTask {
                request_id: None,
                name: given(&name).unwrap_or_default(),
                base: given(&base),
                from: given(&from),
                panes,
            }
        }
    };
    let submit = {
        let (attempt, started) =
            (attempt.clone(), send.reform(|started| Msg::TaskPanel(TaskPanelMsg::Started(started))));
        Callback::from(move |()| {
            let Some(to) = project_id else { return attempt.refuse("Choose a project.") };
            let form = form();
            if form.panes.is_empty() {
                return attempt.refuse("Choose an agent.");
            }
            let same = last.take().filter(|(place, sent, _)| (place, sent) == (&project_id, &form));
            let id = same.map_or_else(api::request_id, |(.., id)| id);
            last.replace(Some((project_id, form.clone(), id.clone())));
            attempt.make(workspace::start(to, NewTask { request_id: Some(id), ..form }), started.clone());
        })
    };

    let projects = desk.projects().iter().map(|each| {
        let (id, chosen, base) = (each.id, chosen.setter(), base.setter());
        let choose = move |_| {
            chosen.set(Some(id));
            base.set(String::new());
        };
        choice(&desk.place(&each.host, &each.name), project == Some(each), choose.into())
    });
    let usual = project.and_then(|project| project.tasks.first()?.git.clone()?.branch).unwrap_or_default();
    let branches = details.iter().flat_map(|details| &details.branches).take(BRANCHES_SHOWN).map(|branch| {
        let is_chosen = *branch == if base.is_empty() { usual.as_str() } else { base.as_str() };
        let (setter, value) = (base.setter(), branch.clone());
        choice(branch, is_chosen, (move |_| setter.set(value.clone())).into())
    });
    let agents = answered(&offer, &offer_again, |_| {
        let agents = programs.iter().enumerate().map(|(at, program)| {
            let mut next: Vec<usize> =
                picked.iter().copied().filter(|other| *is_race && *other != at).collect();
            next.extend(Some(at).filter(|at| !*is_race || !picked.contains(at)));
            let setter = picked.setter();
            choice(&program.label, picked.contains(&at), (move |_| setter.set(next.clone())).into())
        });
        html! { <div class="choices programs">{for agents}</div> }
    });
    let toggle_race = {
        let (is_race, picked) = (is_race.clone(), picked.clone());
        move |_| {
            picked.set(picked.iter().copied().take(1).collect());
            is_race.set(!*is_race);
        }
    };
    let entered = {
        let submit = submit.clone();
        move |event| _ = submits(&event).then(|| submit.emit(()))
    };
    let setter = sandbox.setter();
    let mode = sandbox.or(project.map(|project| project.settings.sandbox));
    let sandbox =
        crate::views::sandbox::field(mode, Html::default(), (move |mode| setter.set(Some(mode))).into());
    let open = |work: Work| send.reform(move |_| Msg::Open(Dialog::Work(work.clone())));
    let unapproved = details.filter(|details| details.proposal.is_some()).map(|details| details.project.id);
    html! {
        <Modal class="launcher new-task" label="New task">
            <div class="fields" onkeydown={on_enter(submit.clone())}>
                <div class="field">
                    <span>{"Name"}</span>
                    {text_box(&name_box, "name", &name, "Its branch is named after it", name.setter().into())}
                </div>
                <div class="field">
                    <span>{"Project"}</span>
                    <div class="choices">{for projects}{choice("Add…", false, open(Work::AddProject(None)))}</div>
                </div>
                <div class="field">
                    <span>{"Base"}</span>
                    {text_box(&base_box, "base", &base, &usual, base.setter().into())}
                    <div class="choices recent">{for branches}</div>
                </div>
                <div class="field">
                    <span>{"Agent"}</span>
                    <div>{agents}</div>
                    <label class="switch">
                        <input type="checkbox" name="race" checked={*is_race} onchange={toggle_race} />
                        {"Race several, each in a worktree of its own"}
                    </label>
                </div>
                <div class="field">
                    <span>{"Prompt"}</span>
                    <textarea ref={prompt_box} name="prompt" aria-label="First prompt" rows="3" onkeydown={entered}
                        placeholder="Optional. It is sent once the agent is ready" />
                </div>
                <div class="field">
                    <span>{"From"}</span>
                    {text_box(&from_box, "from", &from, "Optional. A pull request's or an issue's number", from.setter().into())}
                </div>
                {record::field(*record, record.setter().into())}
                {sandbox}
            </div>
            if let Some(project) = unapproved {
                <div class="refusal proposal">
                    <span>{format!("{PROJECT_FILE} has settings that nobody has approved, so they are not used.")}</span>
                    {button("button", "Read them", open(Work::Project(project)))}
                </div>
            }
            {attempt.failure()}
            <footer>
                {button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}
                {button("button primary", if attempt.is_busy() { "Starting…" } else { "Start" }, submit.reform(drop))}
            </footer>
        </Modal>
    }
}
