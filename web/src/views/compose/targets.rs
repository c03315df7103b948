//! Picks the agents that a prompt goes to.

use overpane_shared::pane::Pane;
use overpane_shared::prompt::Takes;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::model::attention::main_agent;
use crate::model::compose::{Draft, words};
use crate::model::desk::Desk;
use crate::views::app::ComposeMsg;
use crate::views::controls::mark;

pub fn targets(draft: &Draft, desk: &Desk, tell: &Callback<ComposeMsg>) -> Html {
    let row = |pane: &Pane| {
        let (id, checked) = (pane.id, draft.targets.contains(&pane.id));
        let disabled = !checked && pane.readiness.takes == Takes::Nothing || draft.is_sending();
        let onchange = tell.reform(move |event: Event| {
            ComposeMsg::Target(id, event.target_unchecked_into::<HtmlInputElement>().checked())
        });
        html! {
            <label key={id.0} class="row" data-target={id.to_string()}>
                <input type="checkbox" {checked} {disabled} {onchange} />
                {mark(pane)}
                <span class="name">{&pane.name}</span>
                <span class="detail" title={words::readiness(pane)}>{words::readiness(pane)}</span>
            </label>
        }
    };
    let listed =
        desk.panes().iter().filter(|pane| main_agent(pane).is_some() || draft.targets.contains(&pane.id));
    html! {
        <section class="targets">
            <header><h3>{"Send to"}</h3></header>
            <div>{for listed.map(|pane| row(pane))}</div>
        </section>
    }
}
