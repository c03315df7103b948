//! Every pane, under its folder.

use icondata_lu as lu;
use overpane_shared::pane::Pane;
use yew::prelude::*;

use super::app::{Grip, Msg};
use super::controls::{button, hint, icon, mark};
use super::dialogs::menu::open_menu;
use crate::model::desk::commands::Command;
use crate::model::desk::{Desk, words};

pub fn sidebar(desk: &Desk, send: &Callback<Msg>) -> Html {
    let run = |command| send.reform(move |_| Msg::Run(command));
    let dormant = desk.dormant().len();
    let sections = desk.sections().into_iter().map(|section| {
        html! {
            <section key={section.folder}>
                <h2 title={section.folder.to_owned()}>{if section.folder == desk.home { "Home" } else { words::last_part(section.folder) }}</h2>
                <ul>{for section.panes.iter().map(|pane| item(desk, pane, send))}</ul>
            </section>
        }
    });
    html! {
        <nav class="sidebar" aria-label="Panes">
            <header>
                <h1>{"overpane"}</h1>
                <button type="button" class="button" title={hint(Command::NewPane)} onclick={run(Command::NewPane)}>
                    {icon(lu::LuPlus)}{"New"}
                </button>
            </header>
            if dormant > 0 {
                <div class="dormant">
                    <span>{format!("{dormant} dormant")}</span>
                    {button("button primary", "Resume all", run(Command::ResumeAll))}
                </div>
            }
            <div class="sections">
                if desk.panes().is_empty() {
                    <p class="aside">{"Panes that you start are listed here."}</p>
                } else {
                    {for sections}
                }
            </div>
            <footer>
                {button("link", "Settings", run(Command::Settings))}
                {button("link", "Shortcuts", run(Command::Shortcuts))}
                {button("link", "Diagnostics", run(Command::Diagnostics))}
            </footer>
        </nav>
    }
}

fn item(desk: &Desk, pane: &Pane, send: &Callback<Msg>) -> Html {
    let id = pane.id;
    html! {
        <li key={id.0}>
            <button type="button" class="item" data-item={id.to_string()}
                aria-current={(desk.layout.focus() == Some(id)).then_some("true")}
                onclick={send.reform(move |_| Msg::Show(id))}
                onpointerdown={send.reform(move |event| Msg::Grab(Grip::Pane(id), event))}
                oncontextmenu={open_menu(id, send)}>
                {mark(pane)}
                <span class="name">{&pane.name}</span>
                <span class="aside">
                    {words::state(pane)}
                    if desk.is_calling(id) { <span class="calling" title="It rang or notified">{icon(lu::LuBell)}</span> }
                </span>
                <span class="detail">{words::summary(pane)}</span>
            </button>
        </li>
    }
}
