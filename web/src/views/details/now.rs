//! What each of a pane's agents is doing.

use overpane_shared::agent::Agent;
use overpane_shared::pane::Pane;
use yew::prelude::*;

use super::fact;
use crate::dom;
use crate::model::attention::agents;
use crate::views::agent::{badge, shape, subagents, time_in, tool};

pub fn now(pane: &Pane) -> Html {
    let sections: Vec<_> = agents(pane).enumerate().map(|(at, agent)| section(agent, at > 0)).collect();
    if sections.is_empty() {
        return html! { <p class="aside">{"No agent runs in this pane. Start one, and what it does shows here."}</p> };
    }
    sections.into_iter().collect()
}

fn section(agent: &Agent, guest: bool) -> Html {
    let activity = &agent.activity;
    let spending = activity.spending(|at| dom::date_and_time(dom::parse_time(at)));
    html! {
        <section key={agent.entry} class={classes!(guest.then_some("guest"))}>
            <h3 class="heading">
                {shape(agent.state)}
                <span class="name">{&agent.label}</span>
                <span class="detail">
                    {badge(agent.state, agent.reason.as_deref())}
                    {guest.then_some(" · guest")}{agent.one_shot.then_some(" · one-shot")}
                </span>
                {time_in(agent.state, &agent.since)}
            </h3>
            {for agent.warnings.iter().map(|warning| html! { <p class="caution">{warning}</p> })}
            if agent.is_marked { <p class="aside">{"It was marked as an agent, so its state is a guess from whether it prints."}</p> }
            <dl>
                {fact("Prompt", activity.prompt.as_deref())}
                {fact("Message", activity.message.as_deref())}
                {fact("Tool", activity.tool.as_ref().map(|current| tool(current, true)))}
                {fact("Subagents", (!activity.subagents.is_empty()).then(|| subagents(agent)))}
                {fact("Last answer", activity.answer.as_deref())}
                {fact("Model", activity.model.as_deref())}
                {for spending.into_iter().map(|(name, value)| fact(name, Some(value)))}
            </dl>
            if *activity == Default::default() && !agent.is_marked && agent.warnings.is_empty() {
                <p class="aside">{"It has reported no prompt, tool or answer. Those come from its hooks."}</p>
            }
        </section>
    }
}
