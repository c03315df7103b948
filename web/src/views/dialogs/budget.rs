//! Sets the most that a pane or a task may spend, and whether a pane goes on after a usage limit.

use overpane_shared::pane::PaneId;
use overpane_shared::usage::Budget;
use overpane_shared::workspace::TaskId;
use yew::prelude::*;

use super::Modal;
use crate::connection::{api, inbox};
use crate::views::answer::use_attempt;
use crate::views::app::Msg;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{button, on_enter, text_box, typed};

#[derive(Clone, Copy, PartialEq)]
pub enum Spender {
    Pane(PaneId),
    Task(TaskId),
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub of: Spender,
}

#[component]
pub fn BudgetView(&Props { of }: &Props) -> Html {
    let (desk, send, attempt) = (&use_desk(), &use_send(), use_attempt());
    let (pane, task) = match of {
        Spender::Pane(id) => (desk.pane(id), None),
        Spender::Task(id) => (None, desk.tasks().find(|task| task.id == id)),
    };
    let owner = pane.map(|pane| (&pane.name, pane.budget)).or(task.map(|task| (&task.name, task.budget)));
    let budget = owner.map(|(_, budget)| budget).unwrap_or_default();
    let dollars = use_state(|| budget.usd.map(|most| f64::from(most).to_string()).unwrap_or_default());
    let tokens = use_state(|| budget.tokens.map(|most| most.to_string()).unwrap_or_default());
    let keeps_going = use_state(|| pane.is_some_and(|pane| pane.keep_going));
    let (dollar_box, token_box) = (use_node_ref(), use_node_ref());
    let Some((name, _)) = owner else { return Html::default() };
    let save = {
        let (boxes, attempt, on) = ([dollar_box.clone(), token_box.clone()], attempt.clone(), *keeps_going);
        let closed = send.reform(|()| Msg::CloseDialog);
        Callback::from(move |()| match read(boxes.each_ref().map(typed)) {
            Ok(budget) => attempt.make(apply(of, budget, on), closed.clone()),
            Err(why) => attempt.refuse(&format!("Not saved: {why}.")),
        })
    };
    let spent = pane.and_then(|pane| pane.agent.as_ref()?.activity.usage).map(|spent| spent.describe());
    let toggle = Callback::from(keeps_going.setter());
    let is_on = *keeps_going;
    html! {
        <Modal key="budget" class="launcher budget" label={format!("Budget of {name}")}>
            <p class="aside">
                {"At either amount its turn is interrupted, and its queue is paused."}
                if let Some(spent) = spent { {format!(" It has used {spent}.")} }
            </p>
            <div class="fields" onkeydown={on_enter(save.clone())}>
                <div class="field" data-first="">
                    <span>{"Dollars"}</span>
                    {text_box(&dollar_box, "dollars", &dollars, "No limit", dollars.setter().into())}
                </div>
                <div class="field">
                    <span>{"Tokens"}</span>
                    {text_box(&token_box, "tokens", &tokens, "No limit", tokens.setter().into())}
                </div>
                if pane.is_some() {
                    <label class="field">
                        <span>{"Keep going"}</span>
                        <input type="checkbox" name="keep-going" checked={is_on} onchange={toggle.reform(move |_| !is_on)} />
                        <small>{"After a usage limit it continues by itself, when the limit ends."}</small>
                    </label>
                }
            </div>
            {attempt.failure()}
            <footer>
                {button("button", "Cancel", send.reform(|_| Msg::CloseDialog))}
                {button("button primary", "Save", save.reform(drop))}
            </footer>
        </Modal>
    }
}

fn read(texts: [String; 2]) -> Result<Budget, &'static str> {
    let [usd, tokens] = texts.each_ref().map(|text| Some(text.trim()).filter(|text| !text.is_empty()));
    Ok(Budget {
        usd: usd.map(Budget::parse_dollars).transpose()?,
        tokens: tokens.map(Budget::parse_tokens).transpose()?,
    })
}

async fn apply(of: Spender, budget: Budget, keeps_going: bool) -> Result<(), api::Error> {
    match of {
        Spender::Task(task) => inbox::set_task_budget(task, budget).await,
        Spender::Pane(pane) => {
            inbox::set_budget(pane, budget).await?;
            inbox::keep_going(pane, keeps_going).await
        }
    }
}
