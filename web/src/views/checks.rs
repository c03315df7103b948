//! A task's check, and the buttons that send a failure to an agent.

use icondata_lu as lu;
use overpane_shared::checks::{Check, CheckReport, Feedback, Outcome, Subject};
use overpane_shared::workspace::{Script, Task, TaskId};
use yew::prelude::*;

use super::answer::{use_answer, use_attempt};
use super::app::Msg;
use super::code;
use super::context::{use_desk, use_send};
use super::controls::{button, icon};
use super::task_panel::TaskPanelMsg;
use crate::connection::{api, checks, workspace};
use crate::dom;
use crate::model::review::{agents, words};

/// Its shape, which is named for a screen reader unless `what` is empty.
pub fn shape(outcome: Outcome, what: &str) -> Html {
    let (class, picture) = match outcome {
        Outcome::Passed => ("done", lu::LuCircleCheck),
        Outcome::Failed => ("failed", lu::LuCircleX),
        Outcome::Running => ("working", lu::LuCircleDot),
        Outcome::NotRun => ("quiet", lu::LuCircleSlash),
    };
    let label = (!what.is_empty()).then(|| format!("{what} {}", outcome.words()));
    html! { <span class={classes!("mark", class)} role={label.as_ref().map(|_| "img")} title={label.clone()} aria-label={label}>{icon(picture)}</span> }
}

pub fn result(check: &Check) -> Html {
    html! {
        <span class="check-result" data-outcome={check.outcome.words()} title={check.detail.clone()}>
            {shape(check.outcome, "")}{format!("Check {}", check.outcome.words())}
        </span>
    }
}

#[derive(Properties, PartialEq)]
pub struct SendProps {
    pub task: TaskId,
    pub about: Subject,
    /// Such as `the log`.
    pub what: AttrValue,
}

/// A button for each agent of the task. Give it a key that changes with what is sent.
#[component]
pub fn SendToAgent(SendProps { task, about, what }: &SendProps) -> Html {
    let (desk, attempt, said) = (use_desk(), use_attempt(), use_state(|| None::<String>));
    if let Some(said) = &*said {
        return html! { <span class="aside" role="status">{said}</span> };
    }
    let all = agents(desk.panes(), *task);
    let each = all.iter().map(|pane| {
        let (task, feedback, name) = (*task, Feedback { pane: pane.id, about: about.clone() }, pane.name.clone());
        let (own, what, then) = (attempt.clone(), what.clone(), said.setter().to_callback().reform(Some));
        let label = format!("Send {what} to {name}");
        let onclick = move |_| {
            let (feedback, what, name) = (feedback.clone(), what.clone(), name.clone());
            let sent = async move {
                let receipt = checks::send(task, feedback).await?;
                words::delivery(&what, &name, &receipt).map_err(|message| api::Error { status: None, message })
            };
            own.make(sent, then.clone());
        };
        html! { <button type="button" class="button to-agent" disabled={attempt.is_busy()} {onclick}>{label}</button> }
    });
    html! {
        <>
            <>{for each}</>
            if all.is_empty() { <span class="aside">{format!("Start or resume an agent to send {what} to.")}</span> }
            {attempt.failure()}
        </>
    }
}

/// For the task's last check, if that has failed.
pub fn send_log(task: &Task) -> Html {
    let Some(check) = task.check.as_ref().filter(|check| check.outcome == Outcome::Failed) else {
        return Html::default();
    };
    html! { <SendToAgent key={check.at.as_str()} task={task.id} about={Subject::Check} what="the log" /> }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub task: Task,
    /// With the log of a failure.
    #[prop_or_default]
    pub is_whole: bool,
    /// It stands beside a merge, and some of the files on disk are not part of that.
    #[prop_or_default]
    pub is_of_other_files: bool,
}

/// Nothing, unless the project has a check script or the task has had a check.
#[component]
pub fn CheckView(Props { task, is_whole, is_of_other_files }: &Props) -> Html {
    let (desk, attempt, id) = (use_desk(), use_attempt(), task.id);
    let ended = task.check.clone().filter(|check| check.outcome != Outcome::Running);
    let cause = ended.clone().map(|check| (check, task.revision));
    let is_over = ended.is_some();
    let (report, _) =
        use_answer(
            cause,
            async move || if is_over { checks::report(id).await } else { Ok(CheckReport::default()) },
        );
    let report = report.iter().flatten().find(|report| is_over && report.check == ended);
    let has_script =
        desk.project(task.project).is_some_and(|project| !project.settings.check.trim().is_empty());
    if task.check.is_none() && !has_script {
        return Html::default();
    }
    let own = attempt.clone();
    let run = move |_| own.make(workspace::run_script(id, Script::Check), Callback::noop());
    let facts = task.check.as_ref().map(|check| {
        let turn = check.turn.map(|turn| format!(", after turn {turn}")).unwrap_or_default();
        let detail = check.detail.as_ref().map(|detail| format!(" {detail}.")).unwrap_or_default();
        format!("{}{turn}.{detail}", dom::date_and_time(dom::parse_time(&check.at)))
    });
    let has_failed = ended.is_some_and(|check| check.outcome == Outcome::Failed);
    html! {
        <section class="check">
            <header>
                {task.check.as_ref().map_or_else(|| html! { <span class="check-result">{"Not checked yet"}</span> }, result)}
                <p>
                    <span class="aside">{facts}</span>
                    if report.is_some_and(|report| !report.is_current) {
                        {" Files have changed since."}
                    } else if is_over && *is_of_other_files {
                        <strong>{" It ran with uncommitted changes, so it does not speak for this merge."}</strong>
                    }
                </p>
                {send_log(task)}
                if has_script { {button("button run-check", if task.check.is_some() { "Check again" } else { "Check now" }, run.into())} }
            </header>
            {attempt.failure()}
            if let Some(report) = report.filter(|_| *is_whole && has_failed) { <Log text={report.log.clone()} /> }
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct LogProps {
    text: String,
}

/// It opens at its end, which says most.
#[component]
fn Log(LogProps { text }: &LogProps) -> Html {
    let node = use_node_ref();
    use_effect_with((node.clone(), text.clone()), |(node, _)| {
        _ = node.cast::<web_sys::Element>().map(|log| log.set_scroll_top(i32::MAX / 2))
    });
    html! { <pre ref={node} class="check-log" tabindex="0" role="group" aria-label="The end of its log">{code::printed(text)}</pre> }
}

#[derive(Properties, PartialEq)]
pub struct ForkProps {
    pub task: TaskId,
    pub owner: AttrValue,
}

/// For a task from a fork that nobody has confirmed.
#[component]
pub fn Unconfirmed(ForkProps { task, owner }: &ForkProps) -> Html {
    let (attempt, task) = (use_attempt(), *task);
    let (own, started) =
        (attempt.clone(), use_send().reform(|started| Msg::TaskPanel(TaskPanelMsg::Started(vec![started]))));
    html! {
        <div class="review-condition unconfirmed" role="status">
            {icon(lu::LuTriangleAlert)}
            <p>
                <strong>{format!("This code is from {owner}'s fork.")}</strong>
                {" Read its changes first. Once you confirm it, it gets the project's copied files, and its scripts and agent run it."}
            </p>
            <div>{attempt.failure()}{button("button confirm", "Confirm", (move |_| own.make(workspace::confirm(task), started.clone())).into())}</div>
        </div>
    }
}
