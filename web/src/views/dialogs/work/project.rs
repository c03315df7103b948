//! A project's settings, the worktrees that it could adopt, and its archived tasks.

use overpane_shared::checks::MOST_FIXES;
use overpane_shared::workspace::{PROJECT_FILE, Project, ProjectDetails, Settings};
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::archived;
use crate::connection::workspace;
use crate::model::desk::{Desk, words};
use crate::views::answer::{Attempt, answered, use_answer, use_attempt};
use crate::views::app::Msg;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{button, choice, failure, text_box};
use crate::views::details::fact;
use crate::views::dialogs::Modal;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub project: Project,
}

#[component]
pub fn ProjectView(Props { project }: &Props) -> Html {
    let (desk, send) = (&use_desk(), &use_send());
    let (settings, attempt, project_id) = (use_state(|| project.settings.clone()), use_attempt(), project.id);
    let cause = (project.settings.clone(), project.tasks.len());
    let (details, again) = use_answer(cause, move || workspace::project(project_id));
    let change = |set: fn(&mut Settings, String)| {
        let settings = settings.clone();
        Callback::from(move |text| {
            let mut changed = (*settings).clone();
            set(&mut changed, text);
            settings.set(changed);
        })
    };
    let lines = |name: &'static str, value: String, hint: &'static str, change: Callback<String>| {
        let oninput =
            change.reform(|event: InputEvent| event.target_unchecked_into::<HtmlTextAreaElement>().value());
        html! {
            <div class="field">
                <span>{name}</span>
                <textarea {name} aria-label={name} rows="2" {value} {oninput} autocapitalize="off" spellcheck="false" />
                <small>{hint}</small>
            </div>
        }
    };
    let confine = {
        let settings = settings.clone();
        Callback::from(move |sandbox| settings.set(Settings { sandbox, ..(*settings).clone() }))
    };
    let closed = send.reform(|()| Msg::CloseDialog);
    let save = {
        let (attempt, project_id, closed, mut settings) =
            (attempt.clone(), project.id, closed.clone(), (*settings).clone());
        for list in [&mut settings.copy, &mut settings.ports] {
            *list = list.iter().map(|line| line.trim().to_owned()).filter(|line| !line.is_empty()).collect();
        }
        move |_| attempt.make(workspace::configure(project_id, settings.clone()), closed.clone())
    };
    let remove = {
        let (attempt, project_id) = (attempt.clone(), project.id);
        move |_| attempt.make(workspace::remove_project(project_id), closed.clone())
    };
    let known = details.as_ref().and_then(|details| details.as_ref().ok());
    let proposal = known.and_then(|details| details.proposal.clone()).map(|proposed| {
        let text = |text: &str| Some(html! { <pre>{text}</pre> }).filter(|_| !text.is_empty());
        let facts = [("Copy", &proposed.copy.join("\n")), ("Set up", &proposed.setup), ("Run", &proposed.run), ("Check", &proposed.check), ("Ports", &proposed.ports.join(", "))]
            .map(|(name, value)| fact(name, text(value)));
        let (attempt, project_id, setter, taken) = (attempt.clone(), project.id, settings.setter(), proposed.clone());
        let approved = Callback::from(move |()| setter.set(taken.clone()));
        let approve = move |_| attempt.make(workspace::configure(project_id, proposed.clone()), approved.clone());
        html! {
            <section class="proposal">
                <p>{format!("{PROJECT_FILE} proposes this. Once you approve it, it runs with your rights in each task.")}</p>
                <dl class="facts">{for facts}</dl>
                {button("button primary", "Approve", approve.into())}
            </section>
        }
    });
    let counts = std::collections::BTreeSet::from([0, 1, 3, MOST_FIXES, settings.fix_checks]);
    let fixes = counts.into_iter().map(|count| {
        let choose =
            change(|it, text| it.fix_checks = text.parse().unwrap_or(0)).reform(move |_| count.to_string());
        choice(
            &if count == 0 { "Never".to_owned() } else { count.to_string() },
            settings.fix_checks == count,
            choose,
        )
    });
    let usual = words::short_path(&format!("{}.worktrees", project.path), desk.home_on(&project.host));
    html! {
        <Modal class="launcher project" label={project.name.clone()}>
            <p class="aside">{desk.place(&project.host, &project.path)}</p>
            <div>{proposal}{failure(known.and_then(|details| details.problem.as_deref()))}</div>
            <div class="fields">
                {lines("Set up", settings.setup.clone(), "Runs in a pane of each new task, under sh.", change(|it, text| it.setup = text))}
                {lines("Run", settings.run.clone(), "Runs on request. $OVERPANE_PORT is the task's own port.", change(|it, text| it.run = text))}
                {lines("Check", settings.check.clone(), "Runs after each turn that changed files, as confined as that turn was.", change(|it, text| it.check = text))}
                <div class="field">
                    <span>{"Fix unasked"}</span>
                    <div class="choices fixes">{for fixes}</div>
                    <small>{"How many failed checks in a row are sent to the agent, a pull request's too."}</small>
                </div>
                {lines("Ports", settings.ports.join("\n"), "Names for a task's ports, one on a line. api gives $OVERPANE_PORT_API.",
                    change(|it, text| it.ports = text.split('\n').map(str::to_owned).collect()))}
                {lines("Copy", settings.copy.join("\n"), "Ignored files for each new worktree, one on a line.",
                    change(|it, text| it.copy = text.split('\n').map(str::to_owned).collect()))}
                {crate::views::sandbox::field(Some(settings.sandbox), Html::default(), confine)}
                <div class="field">
                    <span>{"Worktrees"}</span>
                    {text_box(&NodeRef::default(), "folder", &settings.worktrees, &usual, change(|it, text| it.worktrees = text))}
                </div>
                <label class="field">
                    <span>{"Record"}</span>
                    <input type="checkbox" name="record" checked={settings.record}
                        onchange={change(|it, _| it.record ^= true).reform(|_| String::new())} />
                    <small>{"Each new pane is recorded for replay, without its keys."}</small>
                </label>
                <label class="field">
                    <span>{"Keep going"}</span>
                    <input type="checkbox" name="keep-going" checked={settings.keep_going}
                        onchange={change(|it, _| it.keep_going ^= true).reform(|_| String::new())} />
                    <small>{"After a usage limit, each new agent continues by itself when the limit ends."}</small>
                </label>
            </div>
            <div>{answered(&details, &again, |details| lists(details, desk, &attempt, send))}</div>
            {attempt.failure()}
            <footer>
                <span>{button("link", "Remove from the list, and leave its files", remove.into())}</span>
                {button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}
                {button("button primary", "Save", save.into())}
            </footer>
        </Modal>
    }
}

fn lists(details: &ProjectDetails, desk: &Desk, attempt: &Attempt, send: &Callback<Msg>) -> Html {
    let adoptable = details.adoptable.iter().map(|worktree| {
        let (attempt, host, path) = (attempt.clone(), details.project.host.clone(), worktree.path.clone());
        let adopt = move |_| attempt.make(workspace::adopt(host.clone(), path.clone()), Callback::noop());
        html! {
            <li class="row">
                <span class="name">{worktree.branch.as_deref().unwrap_or("detached")}</span>
                <span class="detail">{words::short_path(&worktree.path, desk.home_on(&details.project.host))}</span>
                {button("button", "Adopt", adopt.into())}
            </li>
        }
    });
    html! {
        <>
            if !details.adoptable.is_empty() { <h3>{"Worktrees that are no tasks"}</h3><ul class="adoptable">{for adoptable}</ul> }
            if !details.archived.is_empty() { <h3>{"Archived tasks"}</h3>{archived::list(&details.archived, attempt, send)} }
        </>
    }
}
