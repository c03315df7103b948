//! Chooses the branch that a task is compared with and merged into.

use overpane_shared::workspace::Task;
use yew::prelude::*;

use crate::connection::workspace;
use crate::views::answer::{answered, use_answer, use_attempt};
use crate::views::app::Msg;
use crate::views::context::use_send;
use crate::views::controls::{button, choice, focus_and_select, on_enter, text_box, typed};
use crate::views::dialogs::Modal;

const BRANCHES_SHOWN: usize = 12;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub task: Task,
}

#[component]
pub fn BaseView(Props { task }: &Props) -> Html {
    let send = &use_send();
    let project = task.project;
    let (details, again) = use_answer((), move || workspace::project(project));
    let (base, input) = (use_state(|| task.base.clone().unwrap_or_default()), use_node_ref());
    let attempt = use_attempt();
    use_effect_with(input.clone(), focus_and_select);
    let submit = {
        let (attempt, input, task_id) = (attempt.clone(), input.clone(), task.id);
        let closed = send.reform(|_: Task| Msg::CloseDialog);
        Callback::from(move |()| match typed(&input).trim() {
            "" => attempt.refuse("Choose a branch."),
            base => attempt.make(workspace::set_base(task_id, base.to_owned()), closed.clone()),
        })
    };
    let own = task.git.as_ref().and_then(|git| git.branch.as_ref());
    let branches = answered(&details, &again, |details| {
        let others = details.branches.iter().filter(|branch| Some(*branch) != own);
        let choices = others.take(BRANCHES_SHOWN).map(|branch| {
            let (setter, value) = (base.setter(), branch.clone());
            choice(branch, *branch == *base, (move |_| setter.set(value.clone())).into())
        });
        html! { <div class="choices recent">{for choices}</div> }
    });
    html! {
        <Modal class="base" label={format!("The base of {}", task.name)}>
            <p class="aside">{"The task is compared with this branch, and merged into it. No file or commit changes."}</p>
            <div onkeydown={on_enter(submit.clone())}>{text_box(&input, "base", &base, "A branch", base.setter().into())}</div>
            <div>{branches}</div>
            {attempt.failure()}
            <footer>
                {button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}
                {button("button primary", "Change base", submit.reform(drop))}
            </footer>
        </Modal>
    }
}
