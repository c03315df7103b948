//! A pane whose work has stopped, or a host that is lost, with what mends it.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::agent::AgentState;
use overpane_shared::inbox::{Cause, Continue, Item, Kind};
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::people::Right;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::heading;
use crate::connection::{hosts, inbox};
use crate::dom;
use crate::model::attention::account::{self, Remedy};
use crate::model::attention::{Inbox, agents};
use crate::model::desk::Desk;
use crate::model::desk::commands::PaneCommand;
use crate::model::desk::faces::Face;
use crate::views::agent::{elapsed, shape};
use crate::views::answer::use_attempt;
use crate::views::app::Msg;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::icon_button;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub item: Item,
    pub pane: Rc<Pane>,
    pub online: bool,
}

#[component]
pub fn StoppedView(Props { item, pane, online }: &Props) -> Html {
    let (desk, send, attempt, id) = (&use_desk(), &use_send(), use_attempt(), pane.id);
    let go_on = |at_reset: bool| {
        let (attempt, wish) = (attempt.clone(), Continue { at_reset, cause: item.cause });
        Callback::from(move |_| attempt.make(inbox::go_on(id, wish), Callback::noop()))
    };
    let run = |command: PaneCommand| send.reform(move |_| Msg::RunOn(id, command));
    let offer = |remedy: Remedy| {
        let (label, onclick) = match remedy {
            Remedy::Now(label) => (label.to_owned(), go_on(false)),
            Remedy::AtReset(at) => (format!("Continue at {}", dom::clock(&at)), go_on(true)),
            Remedy::HandOver => ("Hand over…".to_owned(), run(PaneCommand::HandOver)),
            Remedy::Look => ("Show the terminal".to_owned(), run(PaneCommand::Face(Face::Terminal))),
        };
        html! { <button type="button" class="button" aria-busy={attempt.is_busy().to_string()} {onclick}>{label}</button> }
    };
    let mut remedies =
        account::remedies(item, pane, &dom::api_time((dom::now() as f64).into()).unwrap_or_default());
    remedies.retain(|_| desk.you.may(Right::Operate));
    let guest = agents(pane).find(|agent| Some(agent.entry) == item.entry).map(|guest| guest.revision);
    let (stop, dismissal) = (pane.stop.as_ref().map_or(0, |stop| stop.revision), attempt.clone());
    let dismiss = move |_| match guest {
        Some(revision) => dismissal.make(inbox::see(id, revision), Callback::noop()),
        None => dismissal.make(inbox::dismiss_stop(id, stop), Callback::noop()),
    };
    html! {
        <li class="card stopped" data-waiting={id.to_string()}>
            <header>
                {heading(pane, AgentState::Failed, account::cause(item, dom::clock).into(), send)}
                {elapsed(&item.since)}
                if *online { {icon_button(lu::LuX, "Dismiss", dismiss.into())} }
            </header>
            if let Some(message) = &item.message { <span class="gist">{message}</span> }
            if let Some(outlook) = account::outlook(item, dom::clock) { <span class="aside">{outlook}</span> }
            if !remedies.is_empty() {
                <fieldset class="remedies" disabled={!online}>{for remedies.into_iter().map(offer)}</fieldset>
            }
            {attempt.failure()}
        </li>
    }
}

#[derive(Properties, PartialEq)]
pub struct HostProps {
    pub item: Item,
    pub online: bool,
}

#[component]
pub fn HostView(HostProps { item, online }: &HostProps) -> Html {
    let (desk, attempt, name) = (&use_desk(), use_attempt(), item.name.clone());
    let retry = attempt.clone();
    html! {
        <li class="card stopped" data-lost={item.name.clone()}>
            <header>
                <span class="heading">
                    {shape(AgentState::Failed)}
                    <span class="name">{&item.name}</span>
                    <span class="detail">{"host "}{Cause::HostLost.words()}</span>
                </span>
                {elapsed(&item.since)}
            </header>
            if let Some(message) = &item.message { <span class="gist">{message}</span> }
            <span class="aside">{"Its agents go on without this server, which keeps trying to reach it."}</span>
            if desk.you.may(Right::Operate) {
                <fieldset class="remedies" disabled={!online}>
                    <button type="button" class="button" onclick={move |_| retry.make(hosts::retry(name.clone()), Callback::noop())}>
                        {Cause::HostLost.remedy()}
                    </button>
                </fieldset>
            }
            {attempt.failure()}
        </li>
    }
}

/// Offered once several agents are dormant.
pub fn resume_all(inbox: &Inbox, desk: &Desk, online: bool) -> Html {
    let dormant = inbox.of_kind(Kind::Stopped).filter(|item| item.cause == Some(Cause::Dormant));
    let panes: Vec<(PaneId, String)> =
        dormant.filter_map(|item| Some((item.pane?, item.name.clone()))).collect();
    html! { if panes.len() > 1 && online && desk.you.may(Right::Operate) { <ResumeAll {panes} /> } }
}

#[derive(Properties, PartialEq)]
struct AllProps {
    panes: Vec<(PaneId, String)>,
}

#[component]
fn ResumeAll(AllProps { panes }: &AllProps) -> Html {
    let (send, panes) = (use_send(), panes.clone());
    let onclick = move |_| {
        for (pane, name) in panes.clone() {
            let send = send.clone();
            spawn_local(async move {
                if let Err(error) = inbox::go_on(pane, Continue::after(Cause::Dormant)).await {
                    send.emit(Msg::Failed(format!("Could not resume {name}: {}", error.message)));
                }
            });
        }
    };
    html! { <button type="button" class="button" {onclick}>{"Resume all"}</button> }
}
