//! A task's checkpoints, newest first, to restore from.

use overpane_shared::checkpoints::{Cause, Checkpoint, DAYS_KEPT, Turns};
use overpane_shared::workspace::{Task, TaskId};
use yew::prelude::*;

use crate::connection::api::Error;
use crate::connection::checkpoints;
use crate::dom;
use crate::model::decisions::words::plainly;
use crate::model::recovery::{self, Done};
use crate::model::review::{turns, words};
use crate::views::answer::{answered, use_answer, use_attempt};
use crate::views::app::{Msg, RecoveryMsg};
use crate::views::context::use_send;
use crate::views::controls::{button, choice, failure};
use crate::views::dialogs::Modal;

/// How many more are listed at a time.
const PAGE: usize = 50;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub task: Task,
}

#[component]
pub fn CheckpointsView(Props { task }: &Props) -> Html {
    let (task_id, only_removals, most) = (task.id, use_state(|| false), use_state(|| PAGE));
    // Read so that no row moves under the pointer while an agent works.
    let (answer, again) = use_answer((), move || async move {
        Ok::<_, Error>((checkpoints::list(task_id).await?, checkpoints::turns(task_id).await?))
    });
    let filter = |label, wanted: bool| {
        let setter = only_removals.setter();
        choice(label, *only_removals == wanted, (move |_| setter.set(wanted)).into())
    };
    let list = answered(&answer, &again, |(all, Turns { turns, problem })| {
        let listed: Vec<_> = all.iter().rev().filter(|it| !*only_removals || it.cause.is_removal()).collect();
        let rows = listed.iter().take(*most).map(|&checkpoint| {
            let prompt = turns.iter().find(|turn| Some(turn.number) == checkpoint.turn).and_then(turns::gist);
            html! { <Row key={checkpoint.id} checkpoint={checkpoint.clone()} {prompt} task_id={task.id} /> }
        });
        let (setter, more) = (most.setter(), *most + PAGE);
        html! {
            <>
                {failure(problem.as_ref().map(|why| words::no_checkpoint(why)).as_deref())}
                <ul>{for rows}</ul>
                if listed.is_empty() {
                    <p class="empty">{"Nothing yet. What you discard, delete or replace is listed here, as is each turn of an agent."}</p>
                } else if listed.len() > *most {
                    {button("button", "Show older", (move |_| setter.set(more)).into())}
                }
            </>
        }
    });
    let underway = task.git.as_ref().and_then(|git| git.condition.underway());
    html! {
        <Modal class="project checkpoints" label={format!("Checkpoints of {}", task.name)}>
            <p class="aside">{format!("The files at each turn, and before each removal. They are kept for {DAYS_KEPT} days.")}</p>
            <div>if let Some(what) = underway { <p>{format!("A {what} is under way. Continue or abort it in Changes before you restore files.")}</p> }</div>
            <div class="choices">{filter("All", false)}{filter("Removals", true)}</div>
            <div>{list}</div>
        </Modal>
    }
}

#[derive(Properties, PartialEq)]
struct RowProps {
    checkpoint: Checkpoint,
    /// The prompt of the checkpoint's turn.
    prompt: Option<String>,
    task_id: TaskId,
}

#[component]
fn Row(RowProps { checkpoint, prompt, task_id }: &RowProps) -> Html {
    let send = &use_send();
    let (attempt, is_asking) = (use_attempt(), use_state(|| false));
    let restore = |only_removed: bool| {
        let (attempt, task_id, send, id) = (attempt.clone(), *task_id, send.clone(), checkpoint.id);
        // The toast is out of reach while a dialog is open.
        let done = Callback::from(move |done| {
            send.emit(Msg::CloseDialog);
            send.emit(Msg::Recovery(RecoveryMsg::Restored(done)));
        });
        Callback::from(move |_| {
            let request = async move {
                Ok(Done::restored(task_id, &[checkpoints::restore(task_id, id, only_removed).await?]))
            };
            attempt.make(request, done.clone());
        })
    };
    let toggle = {
        let is_asking = is_asking.clone();
        Callback::from(move |_| is_asking.set(!*is_asking))
    };
    let when = dom::date_and_time(dom::parse_time(&checkpoint.at));
    let is_of_turn = matches!(checkpoint.cause, Cause::TurnStart | Cause::TurnEnd);
    html! {
        <li>
            <div class="about">
                <p><b>{plainly(&checkpoint.summary())}</b></p>
                if let Some(prompt) = prompt.as_ref().filter(|_| is_of_turn) { <p>{prompt}</p> }
                if let Some(paths) = recovery::removed(checkpoint) { <p class="paths" title={paths.clone()}>{paths}</p> }
                <p class="aside">{format!("{when} · {}", checkpoint.by)}</p>
                if !checkpoint.left_out.is_empty() {
                    <p class="aside" title={checkpoint.left_out.join("\n")}>{format!("Left out: {}.", recovery::named(&checkpoint.left_out))}</p>
                }
            </div>
            <div class="choices">
                if recovery::can_put_back(checkpoint) { {button("button put-back", "Put back", restore(true))} }
                if recovery::can_restore_all(checkpoint) {
                    <button type="button" class="choice" aria-expanded={is_asking.to_string()} onclick={toggle}>{"Restore all…"}</button>
                }
            </div>
            if *is_asking {
                <div class="refusal proposal">
                    <span>{"Every file goes back to how it was then, and newer files are removed. No commit changes, and you can undo it."}</span>
                    {button("button primary", "Restore all files", restore(false))}
                </div>
            }
            if attempt.is_busy() { <p class="aside" role="status">{"Restoring…"}</p> }
            {attempt.failure()}
        </li>
    }
}
