//! One pane's row in the sidebar. It is drawn again only when its own pane or its place changes.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::agent::Agent;
use overpane_shared::inbox::Kind;
use overpane_shared::pane::{Pane, PaneId};
use web_sys::Element;
use yew::prelude::*;

use crate::model::attention;
use crate::model::desk::drag::DragHandle;
use crate::model::desk::words;
use crate::views::app::Msg;
use crate::views::context::use_send;
use crate::views::controls::{icon, mark, pane_name, send_if};
use crate::views::dialogs::menu::open_menu;
use crate::views::{agent, hosts, sandbox};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: Rc<Pane>,
    /// How many of its ancestors are listed above it.
    pub depth: usize,
    pub in_task: bool,
    /// How many bytes its name shares with the start of another's.
    pub shared_start: usize,
    pub is_current: bool,
    pub has_rung: bool,
}

#[component]
pub fn PaneRow(Props { pane, depth, in_task, shared_start, is_current, has_rung }: &Props) -> Html {
    let send = &use_send();
    let (id, agent) = (pane.id, attention::main_agent(pane));
    let guests = attention::agents(pane).skip(1).map(|guest| {
        html! {
            <li key={guest.entry} class={classes!("guest", unseen(guest))} data-state={guest.state.as_str()}>
                <div class="kin">{agent_lines(guest, format!("{} (guest)", guest.label).into(), Html::default())}</div>
                {agent::subagents(guest)}
            </li>
        }
    });
    // Under "Needs you" no heading names its host.
    let is_waiting = attention::agents(pane).any(|agent| Kind::of(agent) == Some(Kind::NeedsYou));
    let tag = if is_waiting { hosts::tag(&pane.host) } else { Html::default() };
    let hover = send_if(send, move |event: PointerEvent| {
        (event.pointer_type() != "touch").then(|| preview(id, &event))
    });
    // A click gives the focus too, but only a key makes it visible.
    let focus = send_if(send, move |event: FocusEvent| {
        let by_key = event.target_unchecked_into::<Element>().matches(":focus-visible") == Ok(true);
        by_key.then(|| preview(id, &event))
    });
    html! {
        <li data-row={id.to_string()} data-state={pane.state()}
            data-in-task={in_task.then_some("")} data-spawned={(*depth > 0).then(|| (*depth).min(3).to_string())}
            onclick={send.reform(move |_| Msg::Show(id))}
            onpointerenter={hover} onpointerleave={send.reform(move |_| Msg::Preview(id, None))}>
            <button type="button" class={classes!("item", agent.and_then(unseen))} data-item={id.to_string()}
                aria-current={is_current.then_some("true")}
                onpointerdown={send.reform(move |event| Msg::Grab(DragHandle::Pane(id), event))}
                onfocus={focus} onblur={send.reform(move |_| Msg::Preview(id, None))}
                oncontextmenu={open_menu(id, send)}>
                if let Some(agent) = agent {
                    {agent_lines(agent, pane_name(&pane.name, *shared_start), html! { <>{tag}{sandbox::warning(pane)}{agent::queued(pane)}</> })}
                } else {
                    {mark(pane)}
                    <span class="name">{pane_name(&pane.name, *shared_start)}</span>
                    <span class="aside">
                        {agent::queued(pane)}{words::state(pane)}
                        if *has_rung { <span class="calling" title="It rang or notified">{icon(lu::LuBell)}</span> }
                    </span>
                    <span class="detail">{words::summary(pane)}</span>
                }
            </button>
            if let Some(agent) = agent { {agent::subagents(agent)} }
            <ul>{for guests}</ul>
        </li>
    }
}

fn agent_lines(agent: &Agent, name: Html, queued: Html) -> Html {
    let aside = html! {
        <>
            {queued}
            if unseen(agent).is_some() { <span class={classes!("new", agent.state.as_str())}>{"new"}</span> }
            {agent::time_in(agent.state, &agent.since)}
        </>
    };
    agent::lines(agent.state, name, aside, agent::doing(agent))
}

fn unseen(agent: &Agent) -> Option<&'static str> {
    matches!(Kind::of(agent), Some(Kind::Finished | Kind::Stopped)).then_some("unseen")
}

fn preview(pane: PaneId, event: &Event) -> Msg {
    Msg::Preview(pane, Some(event.target_unchecked_into::<Element>().get_bounding_client_rect().top() as i32))
}
