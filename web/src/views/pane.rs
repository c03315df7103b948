//! One pane: its header, the box that the terminal fills, and what it has to say for itself.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::pane::{Pane, Status};
use overpane_shared::people::{Grant, Right};
use web_sys::HtmlElement;
use yew::prelude::*;

use super::app::{Msg, TouchMsg};
use super::context::{use_send, use_terminals};
use super::controls::{button, hint, icon_button, mark, place};
use super::dialogs::menu::open_menu;
use super::search_bar::{PaneSearch, SearchBar};
use super::{agent, hosts, presence};
use crate::dom;
use crate::model::attention::main_agent;
use crate::model::desk::commands::{Command, PaneCommand, Topic};
use crate::model::desk::drag::DragHandle;
use crate::model::desk::faces::Face;
use crate::model::desk::tree::{Rect, Side};
use crate::model::desk::words;
use crate::model::people::presence::PanePresence;

/// In the header. The preview lists them all.
const MOST_PORTS: usize = 2;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: Rc<Pane>,
    pub rect: Rect,
    pub focused: bool,
    pub zoomed: bool,
    /// No other pane is on the stage.
    pub alone: bool,
    pub presence: PanePresence,
    pub ports: Vec<overpane_shared::preview::PanePort>,
    pub grant: Grant,
    pub renderer: &'static str,
    pub stale_since: Option<u64>,
    pub search: Option<PaneSearch>,
    /// `None` if it has only its terminal.
    pub face: Option<Face>,
    pub dock: Html,
    /// Its dock floats over the whole page.
    pub is_lifted: bool,
}

#[component]
pub fn PaneView(props: &Props) -> Html {
    let (pane, send, terminals) = (&*props.pane, &use_send(), &use_terminals());
    let (id, running) = (pane.id, pane.status == Status::Running);
    let (frame, body) = (use_node_ref(), use_node_ref());
    // Effects run in this order, so the box has its size before the terminal measures it.
    use_effect_with((frame.clone(), terminals.clone(), props.rect), |(frame, terminals, rect)| {
        place(frame, *rect);
        terminals.relayout();
    });
    use_effect_with(
        (terminals.clone(), props.presence.read_only.is_some()),
        move |(terminals, read_only)| terminals.set_read_only(id, *read_only),
    );
    let (may_watch, may_operate) =
        (props.grant.allows(Right::ReadScreens), props.grant.allows(Right::Operate));
    let is_reading = props.face == Some(Face::Conversation);
    use_effect_with(
        (body.clone(), terminals.clone(), may_watch && !is_reading),
        move |(body, terminals, is_shown)| {
            body.cast::<HtmlElement>().filter(|_| *is_shown).inspect(|body| terminals.mount(id, body));
            let terminals = terminals.clone();
            move || terminals.unmount(id)
        },
    );
    use_effect_with((terminals.clone(), running), move |(terminals, running)| {
        terminals.set_running(id, *running)
    });

    let run = |command| send.reform(move |_| Msg::RunOn(id, command));
    let class = classes!(
        "pane",
        props.focused.then_some("focused"),
        is_reading.then_some("reading"),
        props.is_lifted.then_some("lifting"),
        (props.stale_since.is_some() || pane.unreachable).then_some("stale")
    );
    html! {
        <section ref={frame} {class} aria-label={pane.name.clone()}
            data-pane={id.to_string()} data-state={pane.state()} data-renderer={props.renderer}>
            {header(props, send)}
            <div class="pane-room">
                <div ref={body} class="pane-body" />
                if !may_watch { <div class="message"><p>{"You may see names and states, but no screens."}</p></div> }
                <div class={classes!("dock", props.is_lifted.then_some("lifted"))} onfocusin={send.reform(move |_| Msg::Docked(id))}>{props.dock.clone()}</div>
            </div>
            if let Some(text) = words::banner(pane) {
                <footer class="pane-banner" role="status">
                    <span>{text}</span>
                    if pane.unreachable {
                        if may_operate { {button("button", "Hosts", send.reform(|_| Msg::Run(Command::Hosts)))} }
                    } else if may_operate && pane.status == Status::Held {
                        {button("button primary", "Start now", run(PaneCommand::Resume))}
                        {button("button", "Cancel", run(PaneCommand::Close))}
                    } else if may_operate && !running {
                        {button("button primary", "Resume", run(PaneCommand::Resume))}
                        {button("button", "Close", run(PaneCommand::Close))}
                    }
                </footer>
            }
            if let Some(search) = props.search.clone() { <SearchBar {search} /> }
        </section>
    }
}

fn header(props: &Props, send: &Callback<Msg>) -> Html {
    let pane = &*props.pane;
    let id = pane.id;
    let run = |command| send.reform(move |_| Msg::RunOn(id, command));
    let tool = |picture, command: PaneCommand| match props.grant.allows(command.right()) {
        true => icon_button(picture, hint(Command::OnPane(command)), run(command)),
        false => Html::default(),
    };
    let standing = match props.stale_since {
        Some(since) => format!("Stale since {}", dom::time_of_day(since)),
        None if pane.unreachable => "Unreachable".to_owned(),
        None => props.presence.standing.clone(),
    };
    html! {
        <header class="pane-header" oncontextmenu={open_menu(id, send)}>
            <span class="back">{icon_button(lu::LuChevronLeft, "Back", send.reform(|_| Msg::Touch(TouchMsg::Back)))}</span>
            <div class="grip" onclick={send.reform(move |_| Msg::Show(id))}
                ondblclick={run(PaneCommand::Rename)}
                onpointerdown={send.reform(move |event| Msg::Grab(DragHandle::Pane(id), event))}>
                {mark(pane)}
                <span class="name">{&pane.name}</span>
                {hosts::tag(&pane.host)}
                if let Some(agent) = main_agent(pane) {
                    <span class="detail doing">
                        <span class="program">{&agent.label}{" ·"}</span>
                        {agent::badge(agent.state, agent.reason.as_deref())}
                        if let Some(current) = &agent.activity.tool { {agent::tool(current, true)} }
                    </span>
                } else {
                    <span class="detail">{words::summary(pane)}</span>
                }
                <span class="standing">{standing}</span>
            </div>
            if props.stale_since.is_none() { {presence::at_pane(id, &props.presence, send)} }
            {super::ports::links(&props.ports[..props.ports.len().min(MOST_PORTS)], send)}
            {super::sandbox::badge(pane, send)}
            {super::dialogs::alerts::audience::badge(pane, send)}
            if let Some(recording) = pane.recording.as_ref().filter(|recording| recording.on) {
                <button type="button" class={classes!("taped", recording.keys.then_some("keys"))}
                    title="This pane is being recorded. Replay it" onclick={run(PaneCommand::Replay)}>
                    {super::controls::icon(lu::LuCircleDot)}
                    <span>{if recording.keys { "Recording keys" } else { "Recording" }}</span>
                </button>
            }
            if PaneCommand::Interrupt.suits(pane) { {tool(lu::LuCircleStop, PaneCommand::Interrupt)} }
            if !pane.queue.prompts.is_empty() {
                <button type="button" disabled={!props.grant.allows(Right::Operate)} onclick={run(PaneCommand::Compose)}>
                    {agent::queued(pane)}
                </button>
            }
            if PaneCommand::Compose.suits(pane) { {tool(lu::LuMessageSquareText, PaneCommand::Compose)} }
            if let Some(face) = props.face {
                <span class="to-face">{match face {
                    Face::Terminal => tool(lu::LuMessagesSquare, PaneCommand::Face(Face::Conversation)),
                    Face::Conversation => tool(lu::LuSquareTerminal, PaneCommand::Face(Face::Terminal)),
                }}</span>
            }
            if let Some(warning) = main_agent(pane).and_then(|agent| agent.warnings.first()) {
                <span class="warned">{icon_button(lu::LuTriangleAlert, warning.clone(), run(PaneCommand::Details(Topic::Now)))}</span>
            } else if main_agent(pane).is_some() {
                {tool(lu::LuInfo, PaneCommand::Details(Topic::Now))}
            }
            <span class="spare">
                {tool(lu::LuColumns2, PaneCommand::Split(Side::Right))}
                {tool(lu::LuRows2, PaneCommand::Split(Side::Below))}
            </span>
            if props.zoomed {
                {tool(lu::LuMinimize2, PaneCommand::Zoom)}
            } else if !props.alone {
                <span class="spare">{tool(lu::LuMaximize2, PaneCommand::Zoom)}</span>
            }
            {icon_button(lu::LuEllipsis, "More", open_menu(id, send))}
        </header>
    }
}
