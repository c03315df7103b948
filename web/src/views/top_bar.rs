//! The tabs, and the way to the palette.

use icondata_lu as lu;
use yew::prelude::*;

use super::app::{Grip, Msg};
use super::company::colleagues;
use super::controls::{hint, icon_button, keys};
use super::dialogs::menu::open_menu;
use super::sidebar::to_inbox;
use crate::model::desk::Desk;
use crate::model::desk::commands::{Command, PaneCommand};
use crate::model::desk::layout::Tab;

pub fn top_bar(desk: &Desk, send: &Callback<Msg>) -> Html {
    let run = |command| send.reform(move |_| Msg::Run(command));
    let tool = |picture, command| icon_button(picture, hint(command), run(command));
    html! {
        <header class="top-bar">
            {tool(lu::LuPanelLeft, Command::ToggleSidebar)}
            <nav class="tabs" aria-label="Tabs">{for desk.layout.tabs().iter().map(|each| tab(desk, each, send))}</nav>
            if desk.offers(Command::NewPane) { {tool(lu::LuPlus, Command::NewPane)} }
            {to_inbox(desk, send)}
            <button type="button" class="to-palette" onclick={run(Command::Palette)}>
                {"Search or run…"}{keys(Command::Palette)}
            </button>
            {colleagues(desk, send)}
            {tool(lu::LuMaximize, Command::FullScreen)}
        </header>
    }
}

fn tab(desk: &Desk, tab: &Tab, send: &Callback<Msg>) -> Html {
    let (focus, others) = (tab.focus(), tab.panes().len() - 1);
    let selected = !desk.inbox && desk.layout.focus() == Some(focus);
    let hide = send.reform(move |_| Msg::RunOn(focus, PaneCommand::HideTab));
    html! {
        <div class={classes!("tab", selected.then_some("selected"))}>
            <button type="button" class="to-tab" aria-current={selected.then_some("true")}
                onclick={send.reform(move |_| Msg::Show(focus))}
                onpointerdown={send.reform(move |event| Msg::Grab(Grip::Pane(focus), event))}
                oncontextmenu={open_menu(focus, send)}>
                <span class="name">{desk.pane(focus).map(|pane| pane.name.clone())}</span>
                if others > 0 { <span class="aside">{format!("+{others}")}</span> }
            </button>
            {icon_button(lu::LuX, "Hide tab. Its programs keep running", hide)}
        </div>
    }
}
