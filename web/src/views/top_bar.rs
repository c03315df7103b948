//! The tabs, and the way to the palette.

use icondata_lu as lu;
use overpane_shared::inbox::{Item, Kind};
use overpane_shared::pane::PaneId;
use yew::prelude::*;

use super::agent::shape;
use super::app::Msg;
use super::controls::{hint, icon, icon_button, keys, pane_name, step_focus};
use super::dialogs::menu::{open_at, open_menu};
use super::dialogs::{Dialog, Modal};
use super::presence::colleagues;
use super::sidebar::to_inbox;
use crate::dom;
use crate::model::desk::Desk;
use crate::model::desk::commands::{Command, PaneCommand};
use crate::model::desk::drag::DragHandle;
use crate::model::desk::layout::Tab;
use crate::model::desk::words::Names;

/// So many tabs may not all be in sight.
const LISTED_FROM: usize = 4;

pub fn top_bar(desk: &Desk, send: &Callback<Msg>) -> Html {
    let run = |command| send.reform(move |_| Msg::Run(command));
    let names = Names::of(desk.panes());
    let tool = |picture, command| icon_button(picture, hint(command), run(command));
    html! {
        <header class="top-bar">
            {tool(lu::LuPanelLeft, Command::ToggleSidebar)}
            <Tabs focus={desk.layout.focus()}>{desk.layout.tabs().iter().map(|each| tab(desk, &names, each, send)).collect::<Html>()}</Tabs>
            if desk.layout.tabs().len() >= LISTED_FROM {
                <button type="button" class="all-tabs" title="All tabs" aria-label="All tabs"
                    onclick={open_at(send, Dialog::Tabs)}>{desk.layout.tabs().len()}{icon(lu::LuChevronDown)}</button>
            }
            if desk.offers(Command::NewPane) { {tool(lu::LuPlus, Command::NewPane)} }
            {to_inbox(desk, send)}
            <button type="button" class="to-palette" title="Search or run…" onclick={run(Command::Palette)}>
                {icon(lu::LuSearch)}<span>{"Search or run…"}</span>{keys(Command::Palette)}
            </button>
            {colleagues(desk, send)}
            {tool(lu::LuMaximize, Command::FullScreen)}
        </header>
    }
}

#[derive(Properties, PartialEq)]
struct TabsProps {
    focus: Option<PaneId>,
    children: Html,
}

#[component]
fn Tabs(TabsProps { focus, children }: &TabsProps) -> Html {
    use_effect_with(*focus, |_| _ = dom::bring_into_view(".tab.selected"));
    html! { <nav class="tabs" aria-label="Tabs">{children.clone()}</nav> }
}

fn tab(desk: &Desk, names: &Names, tab: &Tab, send: &Callback<Msg>) -> Html {
    let focus = tab.focus();
    let selected = !desk.view.is_inbox() && desk.layout.focus() == Some(focus);
    let reason = most_pressing(desk, tab);
    let hide = send.reform(move |_| Msg::RunOn(focus, PaneCommand::HideTab));
    html! {
        <div class={classes!("tab", selected.then_some("selected"), (reason == Some(Kind::NeedsYou)).then_some("waits"))}>
            <button type="button" class="to-tab" aria-current={selected.then_some("true")}
                onclick={send.reform(move |_| Msg::Show(focus))}
                onpointerdown={send.reform(move |event| Msg::Grab(DragHandle::Pane(focus), event))}
                oncontextmenu={open_menu(focus, send)}>
                {label(desk, names, tab)}
            </button>
            {icon_button(lu::LuX, "Hide tab. Its programs keep running", hide)}
        </div>
    }
}

/// Every tab, also those that are scrolled out of sight.
pub fn tab_list(desk: &Desk, at: (i32, i32), send: &Callback<Msg>) -> Html {
    let names = Names::of(desk.panes());
    let row = |tab: &Tab| {
        let focus = tab.focus();
        html! {
            <button type="button" class="row" role="menuitem" onclick={send.reform(move |_| Msg::Show(focus))}>
                {label(desk, &names, tab)}
            </button>
        }
    };
    html! {
        <Modal key="tabs" class="menu tab-list" label="Tabs" bare=true {at}>
            <div role="menu" onkeydown={step_focus}>{for desk.layout.tabs().iter().map(row)}</div>
        </Modal>
    }
}

fn label(desk: &Desk, names: &Names, tab: &Tab) -> Html {
    let others = tab.panes().len() - 1;
    html! {
        <>
            if let Some(reason) = most_pressing(desk, tab) { {shape(reason.state())} }
            <span class="name">{desk.pane(tab.focus()).map(|pane| pane_name(&pane.name, names.shared_start(&pane.name)))}</span>
            if others > 0 { <span class="aside">{format!("+{others}")}</span> }
        </>
    }
}

fn most_pressing(desk: &Desk, tab: &Tab) -> Option<Kind> {
    tab.panes().into_iter().filter_map(|id| desk.pane(id)).flat_map(Item::all_of).map(|item| item.kind).min()
}
