//! A task's pull request: its state, its checks and its comments, and the ways on from each.

use overpane_shared::checks::{Outcome, Subject};
use overpane_shared::pulls::{MergePull, Pull, PullCheck, PullComment, PullStatus, State};
use overpane_shared::review::counted;
use overpane_shared::workspace::{Task, TaskId};
use yew::prelude::*;

use super::answer::{use_answer, use_attempt};
use super::app::Msg;
use super::checks::{SendToAgent, shape};
use super::context::use_send;
use super::controls::{button, failure};
use super::dialogs::Dialog;
use super::dialogs::work::Work;
use crate::connection::checks;
use crate::connection::review::Api;
use crate::dom;
use crate::model::decisions::words::plainly;

/// The others are folded, so that the buttons stay in sight. Failed ones come first.
const CHECKS_LISTED: usize = 5;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub task: Task,
}

/// Nothing, unless the task has one or the search for it has failed.
#[component]
pub fn PullView(Props { task }: &Props) -> Html {
    let (send, attempt, id) = (use_send(), use_attempt(), task.id);
    let (answer, again) = use_answer(task.revision, move || checks::pull(id, false));
    // The commit that the person has asked to merge.
    let merging = use_state(|| None::<String>);
    let unread = PullStatus { pull: task.pull_request.clone(), ..PullStatus::default() };
    let status = answer.iter().flatten().next().unwrap_or(&unread);
    let unreached = answer.iter().find_map(|it| it.as_ref().err()).filter(|_| status.pull.is_some());
    let problem = status.problem.as_ref().or(unreached.map(|error| &error.message)).map(|problem| {
        let until = status
            .limited_until
            .as_ref()
            .map(|at| format!(" It is read again at {}.", dom::time_of_day(dom::parse_time(at))));
        let age = status
            .read_at
            .as_ref()
            .map(|at| format!(" This is as of {}.", dom::date_and_time(dom::parse_time(at))));
        format!("Not read: {problem}.{}{}", until.unwrap_or_default(), age.unwrap_or_default())
    });
    if status.pull.is_none() && problem.is_none() {
        return Html::default();
    }
    let (own, read) = (attempt.clone(), again.reform(drop));
    let refresh = Callback::from(move |_| own.make(checks::pull(id, true), read.clone()));
    let ways = status.pull.as_ref().map(|pull| {
        let merge = |label, squash| {
            let (attempt, read, head) = (attempt.clone(), again.reform(drop), pull.head.clone());
            let merge = move |_| attempt.make(checks::merge(id, MergePull { head: head.clone(), squash }), read.clone());
            button(if squash { "button primary" } else { "button" }, label, merge.into())
        };
        let ask = |head: Option<String>| merging.setter().to_callback().reform(move |_| head.clone());
        html! {
            <>
                if pull.state.is_open() && pull.checks == Some(Outcome::Failed) {
                    <SendToAgent key={pull.head.as_str()} task={id} about={Subject::PullChecks} what="the failure" />
                }
                if pull.state == State::Open && merging.as_ref() == Some(&pull.head) {
                    {button("button", "Cancel", ask(None))}{merge("Merge commit", false)}{merge("Squash and merge", true)}
                } else if pull.state == State::Open && !pull.head.is_empty() {
                    {button("button to-merge-pull", "Merge on GitHub…", ask(Some(pull.head.clone())))}
                }
                if pull.state == State::Merged && task.worktree {
                    {button("button primary archive", "Archive task…", send.reform(move |_| Msg::Open(Dialog::Work(Work::Archive(id)))))}
                }
            </>
        }
    });
    let (new, (listed, folded)) =
        (status.new_comments(), status.checks.split_at(status.checks.len().min(CHECKS_LISTED)));
    let (own, read) = (attempt.clone(), again.reform(drop));
    let push = move |_| {
        let pushed = async move { Api(id).push().await.and(checks::pull(id, true).await) };
        own.make(pushed, read.clone());
    };
    html! {
        <section class="pull">
            <h3>{"Pull request"}</h3>
            if let Some(pull) = &status.pull { {heading(pull)} }
            {failure(problem.as_deref())}
            if let Some(left_out) = status.left_out() {
                <div class="choices left-out">
                    <strong>{left_out}</strong>
                    if status.unpushed > 0 { {button("button push", "Push", push.into())} }
                </div>
            }
            if !listed.is_empty() { <ul class="pull-checks">{for listed.iter().map(check)}</ul> }
            if !folded.is_empty() {
                <details><summary>{counted(folded.len(), "more check")}</summary><ul class="pull-checks">{for folded.iter().map(check)}</ul></details>
            }
            <div class="choices">{ways}{button("button refresh", if attempt.is_busy() { "Asking GitHub…" } else { "Refresh" }, refresh)}</div>
            {attempt.failure()}
            if !new.is_empty() {
                <div class="choices new-comments">
                    <SendToAgent key={new.concat()} task={id} what={counted(new.len(), "new comment")} about={Subject::PullComments(new.clone())} />
                </div>
            }
            if !status.comments.is_empty() { <ul class="history pull-comments">{for status.comments.iter().rev().map(|it| comment(id, it))}</ul> }
        </section>
    }
}

fn heading(pull: &Pull) -> Html {
    html! {
        <p class="pull-heading">
            <strong data-state={pull.state.words()}>{pull.state.words()}</strong>{" "}
            <a href={pull.url.clone()} target="_blank" rel="noopener noreferrer">{format!("#{} {}", pull.number, plainly(&pull.title))}</a>
        </p>
    }
}

fn check(check: &PullCheck) -> Html {
    html! {
        <li>
            {shape(check.outcome, "")}
            <span class="label">{plainly(&check.name)}</span>
            <span class="detail" title={check.summary.clone()}>{if check.is_cancelled { "cancelled" } else { check.outcome.words() }}{check.summary.lines().next().map(|line| format!(": {line}"))}</span>
            if let Some(url) = &check.url { <a href={url.clone()} target="_blank" rel="noopener noreferrer">{"Details"}</a> }
        </li>
    }
}

/// It is shown as it is written, with what GitHub's own page would hide, since that is what an agent would get.
fn comment(task: TaskId, comment: &PullComment) -> Html {
    let when = dom::date_and_time(dom::parse_time(&comment.at));
    html! {
        <li key={comment.key.as_str()} class={classes!(comment.is_resolved.then_some("resolved"))}>
            <span class="aside">{format!("{when} · {}{}", plainly(&comment.heading()), if comment.is_sent { " · sent" } else { "" })}</span>
            if let Some(line) = &comment.line { <code class="aside">{plainly(line)}</code> }
            <p tabindex={(comment.text.len() > 200 || comment.text.lines().count() > 5).then_some("0")}>{plainly(&comment.text.replace("\r\n", "\n"))}</p>
            if comment.is_strangers && !comment.is_sent && !comment.text.is_empty() {
                <div class="choices"><SendToAgent {task} about={Subject::PullComments(vec![comment.key.clone()])} what="this" /></div>
            }
        </li>
    }
}
