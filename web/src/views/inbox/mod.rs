//! The whole account for a person: what needs them, what has stopped, and what has finished unseen.

mod finished;
mod stopped;

use std::rc::Rc;

use overpane_shared::agent::AgentState;
use overpane_shared::decision;
use overpane_shared::inbox::{Item, Kind};
use overpane_shared::pane::{Pane, PaneId};
use yew::prelude::*;

use self::finished::{FinishedView, use_works};
use self::stopped::{HostView, StoppedView, resume_all};
use super::agent::{badge, counts, elapsed, shape, tool};
use super::app::Msg;
use super::context::{use_desk, use_send};
use super::controls::{button, keys};
use super::decision::{CardView, Placement};
use crate::dom;
use crate::model::attention::{account, agents, words};
use crate::model::decisions::OpenDecisions;
use crate::model::desk::Desk;
use crate::model::desk::commands::Command;

pub fn inbox(desk: &Desk, decisions: &OpenDecisions, online: bool) -> Html {
    let cards = decisions.list().filter_map(|(position, slot)| {
        let pane = desk.pane(slot.decision.pane)?;
        Some(html! {
            <li key={slot.decision.id.as_str()} data-waiting={slot.is_open().then(|| pane.id.to_string())}>
                <CardView {slot} placement={Placement::Inbox(pane.name.clone(), desk.place_of(pane))} {position} {online} />
            </li>
        })
    });
    let has_outcomes = decisions.list().any(|(_, slot)| slot.outcome().is_some());
    html! { <InboxView cards={cards.collect::<Vec<Html>>()} {has_outcomes} {online} /> }
}

/// The same for as long as the item lasts, and for no other.
pub fn key(item: &Item) -> String {
    let owner = item.pane.map_or_else(|| item.name.clone(), |pane| pane.to_string());
    format!(
        "{owner} {} {:?}",
        item.cause.map_or(item.kind.state().as_str(), |cause| cause.words()),
        item.entry
    )
}

#[derive(Properties, PartialEq)]
struct Props {
    cards: Vec<Html>,
    has_outcomes: bool,
    online: bool,
}

#[component]
fn InboxView(Props { cards, has_outcomes, online }: &Props) -> Html {
    let (desk, send, online) = (&use_desk(), &use_send(), *online);
    let (inbox, works) = (desk.inbox(), use_works(desk));
    if inbox.0.is_empty() && cards.is_empty() {
        return html! {
            <div class="inbox message">
                <h2>{"Nothing waits for you"}</h2>
                <p>{"An agent is listed here when it needs a decision, has stopped, or has finished a turn."}</p>
                {button("button", "Back to the panes", send.reform(|_| Msg::Run(Command::Inbox)))}
            </div>
        };
    }
    let pane_of = |item: &Item| desk.shared_pane(item.pane?).cloned();
    let work_of = |pane: PaneId| works.iter().find(|(other, _)| *other == pane).map(|(_, work)| work);
    let asking = inbox.of_kind(Kind::NeedsYou).filter_map(|item| asks(item, &*pane_of(item)?, desk, send));
    let stopped = inbox.of_kind(Kind::Stopped).map(|item| match pane_of(item) {
        Some(pane) => html! { <StoppedView key={key(item)} item={item.clone()} {pane} {online} /> },
        None => html! { <HostView key={key(item)} item={item.clone()} {online} /> },
    });
    let finished = inbox.of_kind(Kind::Finished).filter_map(|item| {
        let (pane, work) = (pane_of(item)?, work_of(item.pane?).cloned());
        Some(html! { <FinishedView key={key(item)} item={item.clone()} {pane} {work} {online} /> })
    });
    let unseen = || desk.panes().iter().map(Rc::as_ref).filter(|pane| pane.finished.is_some());
    let spent = unseen().filter_map(|pane| work_of(pane.id)).map(Rc::as_ref);
    html! {
        <section class="inbox" aria-label="Inbox">
            <header>
                <h2>{"Inbox"}</h2>
                {counts(&inbox.counts())}
                <span class="detail">{account::summary(unseen(), spent, dom::clock)}</span>
                if *has_outcomes { {button("button", "Clear", send.reform(|_| Msg::ClearCards))} }
                <button type="button" class="button" onclick={send.reform(|_| Msg::Run(Command::NextWaiting))}>
                    {"Go to the next"}{keys(Command::NextWaiting)}
                </button>
            </header>
            {section("Needs you", Html::default(), cards.iter().cloned().chain(asking).collect())}
            {section("Stopped", resume_all(&inbox, desk, online), stopped.collect())}
            {section("Finished", Html::default(), finished.collect())}
        </section>
    }
}

fn section(title: &'static str, action: Html, items: Vec<Html>) -> Html {
    html! {
        <section aria-label={title} hidden={items.is_empty()}>
            <header><h3>{title}</h3>{action}</header>
            <ul>{for items}</ul>
        </section>
    }
}

/// An agent that waits for the person and has no card.
fn asks(item: &Item, pane: &Pane, desk: &Desk, send: &Callback<Msg>) -> Option<Html> {
    let agent = agents(pane).find(|agent| Some(agent.entry) == item.entry)?;
    let holder_asks = agent.state == AgentState::NeedsYou && pane.agent.as_ref() == Some(agent);
    if holder_asks && pane.decisions.iter().any(|it| it.card.kind != decision::Kind::Host) {
        return None;
    }
    let detail = html! {
        <>{&agent.label}{" · "}{badge(agent.state, agent.reason.as_deref())}{desk.place_after_a_dot(pane)}</>
    };
    Some(html! {
        <li key={key(item)} class="card decision" data-waiting={pane.id.to_string()}>
            <header>{heading(pane, agent.state, detail, send)}{elapsed(&agent.since)}</header>
            if let Some(text) = words::gist(agent) { <span class="gist">{text}</span> }
            if let Some(current) = &agent.activity.tool { {tool(current, false)} }
        </li>
    })
}

/// It leads to the pane, and so does a press anywhere on the card but its controls.
fn heading(pane: &Pane, state: AgentState, detail: Html, send: &Callback<Msg>) -> Html {
    let id = pane.id;
    html! {
        <button type="button" class="heading" onclick={send.reform(move |_| Msg::Show(id))}>
            {shape(state)}
            <span class="name">{&pane.name}</span>
            <span class="detail">{detail}</span>
        </button>
    }
}
