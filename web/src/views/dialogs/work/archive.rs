//! Names what archiving a task would keep, end and lose, and asks.

use overpane_shared::checkpoints::DAYS_KEPT;
use overpane_shared::workspace::Task;
use yew::prelude::*;

use crate::connection::workspace;
use crate::model::recovery::{self, Done};
use crate::views::answer::{answered, use_answer, use_attempt};
use crate::views::app::Msg;
use crate::views::context::use_send;
use crate::views::controls::button;
use crate::views::dialogs::Modal;
use crate::views::unsaved;

const LISTED: usize = 50;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub task: Task,
}

#[component]
pub fn ArchiveView(Props { task }: &Props) -> Html {
    let send = &use_send();
    let (attempt, task_id) = (use_attempt(), task.id);
    // Also after a refusal, which means that there is more to lose than was shown.
    let (losses, again) = use_answer(attempt.has_failed(), move || workspace::losses(task_id));
    let unsaved = unsaved::list(task);
    let lists = answered(&losses, &again, |losses| {
        let lists = losses.lists().into_iter().map(|(heading, list)| {
            html! {
                <section>
                    <h3>{heading}</h3>
                    <ul>
                        {for list.iter().take(LISTED).map(|line| html! { <li>{line}</li> })}
                        if list.len() > LISTED { <li>{format!("and {} more", list.len() - LISTED)}</li> }
                    </ul>
                </section>
            }
        });
        html! {
            <div class="losses">
                if recovery::is_all_merged(losses) && unsaved.is_none() {
                    <p>{"All its work is committed and merged."}</p>
                }
                {for lists}
            </div>
        }
    });
    let confirm = losses.as_ref().and_then(|losses| losses.as_ref().ok()).map(|losses| {
        let (making, task_id, digest) = (attempt.clone(), task.id, losses.digest.clone());
        let send = send.clone();
        let done = Callback::from(move |task: Task| {
            send.emit(Msg::CloseDialog);
            send.emit(Done::archived(&task).into());
        });
        let archive = move |_| making.make(workspace::archive(task_id, digest.clone()), done.clone());
        let class = if losses.lost.is_empty() { "button primary" } else { "button danger" };
        button(class, if attempt.is_busy() { "Archiving…" } else { "Archive" }, archive.into())
    });
    html! {
        <Modal class="project archiving" label={format!("Archive {}?", task.name)}>
            <p class="aside">{format!("Its worktree is removed. For {DAYS_KEPT} days, Unarchive brings it back with its files and notes. \
                Its history and its panes' text stay, in the project's settings.")}</p>
            <div>{lists}</div>
            {unsaved}
            {attempt.failure()}
            <footer>{button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}{confirm}</footer>
        </Modal>
    }
}
