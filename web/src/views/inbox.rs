//! What waits for the person, and the digest of what they missed.

use icondata_lu as lu;
use overpane_shared::agent::AgentState;
use overpane_shared::decision::Kind;
use yew::prelude::*;

use super::agent::{badge, counts, elapsed, shape, tool};
use super::app::Msg;
use super::controls::{button, icon_button, keys};
use super::decision::{CardView, Placement};
use crate::model::attention::absence::{Alert, Digest};
use crate::model::attention::{Inbox, InboxReason, SANDBOX, Waiting, words};
use crate::model::decisions::OpenDecisions;
use crate::model::desk::Desk;
use crate::model::desk::commands::Command;
use crate::model::desk::route::Route;

pub fn inbox(
    desk: &Desk,
    decisions: &OpenDecisions,
    missed: &Digest,
    online: bool,
    send: &Callback<Msg>,
) -> Html {
    let inbox = Inbox::of(desk.panes());
    if inbox.0.is_empty() && decisions.list().next().is_none() && missed.is_empty() {
        return html! {
            <div class="inbox message">
                <h2>{"Nothing waits for you"}</h2>
                <p>{"An agent is listed here when it needs a decision, fails or finishes a turn."}</p>
                {button("button", "Back to the panes", send.reform(|_| Msg::Run(Command::Inbox)))}
            </div>
        };
    }
    let cards = decisions.list().filter_map(|(position, slot)| {
        let pane = desk.pane(slot.decision.pane)?;
        Some(html! {
            <li key={slot.decision.id.as_str()} data-waiting={slot.is_open().then(|| pane.id.to_string())}>
                <CardView {slot} placement={Placement::Inbox(pane.name.clone(), desk.place_of(pane))} {position} {online} />
            </li>
        })
    });
    let has_card = |Waiting { pane, agent, .. }: &Waiting| {
        let holder_asks = agent.state == AgentState::NeedsYou && pane.agent.as_ref() == Some(agent);
        holder_asks && pane.decisions.iter().any(|it| it.card.kind != Kind::Host) || **agent == *SANDBOX
    };
    html! {
        <section class="inbox" aria-label="Inbox">
            <header>
                <h2>{"Inbox"}</h2>
                {counts(&inbox.counts())}
                if decisions.list().any(|(_, slot)| slot.outcome().is_some()) {
                    {button("button", "Clear", send.reform(|_| Msg::ClearCards))}
                }
                <button type="button" class="button" onclick={send.reform(|_| Msg::Run(Command::NextWaiting))}>
                    {"Go to the next"}{keys(Command::NextWaiting)}
                </button>
            </header>
            <ul>{for cards}</ul>
            <ul>{for inbox.0.iter().filter(|waiting| !has_card(waiting)).map(|waiting| card(waiting, desk, send))}</ul>
            if !missed.is_empty() { {digest(missed, desk, send)} }
        </section>
    }
}

fn card(Waiting { reason, pane, agent }: &Waiting, desk: &Desk, send: &Callback<Msg>) -> Html {
    let id = pane.id;
    let state = if agent.state == AgentState::Exited { reason.state() } else { agent.state };
    html! {
        <li key={format!("{id}.{}", agent.entry)}>
            <button type="button" class={classes!("card", (*reason == InboxReason::Decision).then_some("decision"))}
                data-waiting={id.to_string()} onclick={send.reform(move |_| Msg::Show(id))}>
                <span class="heading">
                    {shape(state)}
                    <span class="name">{&pane.name}</span>
                    <span class="detail">
                        {&agent.label}{" · "}{badge(state, agent.reason.as_deref())}{" · in "}{desk.place_of(pane)}
                    </span>
                    {elapsed(&agent.since)}
                </span>
                if let Some(text) = words::gist(agent) { <span class="gist">{text}</span> }
                if let Some(current) = &agent.activity.tool { {tool(current, false)} }
            </button>
        </li>
    }
}

pub fn digest(digest: &Digest, desk: &Desk, send: &Callback<Msg>) -> Html {
    let line = |alert: &Alert| {
        let (id, pane) = (alert.pane, desk.pane(alert.pane)?);
        let onclick = send.reform(move |event: MouseEvent| {
            event.prevent_default();
            Msg::Show(id)
        });
        Some(html! {
            <li key={alert.cursor.as_str()}>
                <a class="item" href={Route::Pane(id).href()} {onclick}>
                    {shape(alert.state)}
                    <span class="name">{&pane.name}</span>
                    <span class="aside">{elapsed(&alert.at)}{" ago"}</span>
                    <span class="detail">
                        {&alert.headline}{alert.body(pane).map(|body| format!(" · {body}"))}
                    </span>
                </a>
            </li>
        })
    };
    html! {
        <section class="digest" aria-label="While you were away">
            <header>
                <h2>{"While you were away"}</h2>
                {icon_button(lu::LuX, "Dismiss", send.reform(|_| Msg::DismissDigest))}
            </header>
            <ul>{for digest.alerts.iter().filter_map(line)}</ul>
            if digest.incomplete {
                <p class="aside">{"The log does not reach back that far. The inbox has all that still waits."}</p>
            }
        </section>
    }
}
