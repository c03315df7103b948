//! An agent's pane as a conversation. It takes the terminal's place, and so never sizes the pane.

mod entry;
mod scrolling;
pub mod thread;
mod turn;

use std::rc::Rc;

use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::pane::{Pane, PaneId, Status};
use overpane_shared::people::Right;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use self::thread::Thread;
use self::turn::Checkpoints;
use super::agent::{badge, shape, subagents, time_in, tool};
use super::answer::use_answer;
use super::app::Msg;
use super::context::{use_desk, use_send};
use super::controls::button;
use crate::connection::checkpoints;
use crate::connection::conversations::{Record, Source};
use crate::dom;
use crate::model::attention::main_agent;
use crate::model::desk::commands::PaneCommand;
use crate::model::desk::faces::Face;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: Rc<Pane>,
}

#[component]
pub fn ConversationView(Props { pane }: &Props) -> Html {
    let (desk, send, id) = (use_desk(), use_send(), pane.id);
    let (agent, task) = (main_agent(pane), desk.task_of(pane).map(|task| (task.id, task.revision)));
    let state_revision = pane.agent.as_ref().map_or(0, |agent| agent.revision);
    let (checkpoints, _) = use_answer((task, state_revision), async move || {
        let Some((task, _)) = task else { return Ok(None) };
        let mut turns = checkpoints::turns(task).await?.turns;
        turns.retain(|turn| turn.pane == id);
        Ok(Some(Rc::new(Checkpoints { task, turns })))
    });
    let checkpoints = checkpoints.as_ref().and_then(|answer| answer.clone().ok()?);
    let is_running =
        agent.is_some_and(|agent| matches!(agent.state, AgentState::Working | AgentState::NeedsYou));
    let to_terminal = send.reform(move |_| Msg::RunOn(id, PaneCommand::Face(Face::Terminal)));
    let when = |at: &str| dom::date_and_time(dom::parse_time(at));
    let spending = pane.agent.iter().flat_map(|agent| agent.activity.spending(when));
    html! {
        <Thread source={Source { record: Record::Pane(id), subagent: None }} sought={desk.sought(id)} {checkpoints} {is_running}
            revision={pane.conversation_revision.unwrap_or(0) + state_revision}>
            if let Some(agent) = agent.filter(|_| pane.status == Status::Running) { {present(pane, agent, to_terminal)} }
            // An operator has the queue in the compose box.
            <>{for pane.queue.prompts.iter().filter(|_| !desk.you.may(Right::Operate)).map(|queued| html! {
                <div class="said waiting"><span class="aside">{"Queued"}</span><p dir="auto">{&queued.text}</p></div>
            })}</>
            <p class="aside totals">{for spending.map(|(name, value)| html! { <span>{name}{": "}{value}</span> })}</p>
        </Thread>
    }
}

/// What the agent is doing that its record does not have yet.
fn present(pane: &Pane, agent: &Agent, to_terminal: Callback<MouseEvent>) -> Html {
    let needs_terminal = match agent.state {
        AgentState::Blocked | AgentState::Unknown => true,
        AgentState::NeedsYou => pane.decisions.is_empty(),
        AgentState::Working | AgentState::Starting | AgentState::Failed => false,
        AgentState::Ready | AgentState::Done | AgentState::Exited => return subagents(agent),
    };
    html! {
        <div class="present" role="status">
            if pane.decisions.is_empty() {
                <div class="doing">
                    {shape(agent.state)}{badge(agent.state, agent.reason.as_deref())}
                    {agent.activity.tool.as_ref().map_or_else(|| time_in(agent.state, &agent.since), |it| tool(it, true))}
                </div>
            }
            if needs_terminal {
                <p>{agent.activity.message.as_deref().unwrap_or("Only its terminal shows what it waits for.")}</p>
                {button("button primary to-terminal", "Go to the terminal", to_terminal)}
            }
            {subagents(agent)}
        </div>
    }
}

fn find(pane: PaneId, selector: &str) -> Option<HtmlElement> {
    dom::document()
        .query_selector(&format!("[data-pane={pane}] {selector}"))
        .ok()?
        .map(JsCast::unchecked_into)
}

/// Whether a pane's conversation is on the page, and current.
pub fn is_drawn(pane: PaneId) -> bool {
    find(pane, ".conversation[data-loaded]").is_some()
}

pub fn go_to_the_latest(pane: PaneId) {
    find(pane, ".to-end .button").iter().for_each(HtmlElement::click);
}

/// For the keys of the compose box under it.
pub fn turn_page(pane: PaneId, event: &KeyboardEvent) -> Option<()> {
    let (_, part) = [("PageUp", -0.9), ("PageDown", 0.9)].into_iter().find(|(key, _)| event.key() == *key)?;
    let frame = find(pane, ".conversation")?;
    event.prevent_default();
    frame.scroll_by_with_x_and_y(0.0, part * f64::from(frame.client_height()));
    Some(())
}
