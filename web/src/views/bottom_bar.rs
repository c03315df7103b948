//! The key bar, or on a narrow screen with no pane the way between the views.

use overpane_shared::keys::Mods;
use overpane_shared::pane::Status;
use overpane_shared::people::Right;
use yew::prelude::*;

use super::agent::counts;
use super::app::{Msg, TouchMsg};
use super::key_bar::KeyBar;
use crate::dom;
use crate::model::desk::Desk;
use crate::model::desk::commands::{Command, PaneCommand};
use crate::model::desk::faces::Face;
use crate::model::desk::route::Route;

/// `is_composing` says that the focused pane's compose box is open.
pub fn bottom_bar(desk: &Desk, sticky: Mods, is_composing: bool, send: &Callback<Msg>) -> Html {
    if desk.narrow && desk.view.is_inbox() {
        let is_list = desk.view.is_pane_list();
        let tab = |label: Html, is_current: bool, message: fn() -> TouchMsg| {
            html! {
                <button type="button" aria-current={is_current.then_some("page")}
                    onclick={send.reform(move |_| Msg::Touch(message()))}>{label}</button>
            }
        };
        let waiting = is_list.then(|| counts(&desk.inbox().counts()));
        return html! {
            <nav class="views" aria-label="Views">
                {tab(html! { "Panes" }, is_list, || TouchMsg::Panes)}
                {tab(html! { <>{"Inbox"}{waiting}</> }, !is_list, || TouchMsg::Inbox)}
                <button type="button" onclick={send.reform(|_| Msg::Run(Command::Palette))}>{"Search"}</button>
                <a href={Route::Wall.href()}>{"Wall"}</a>
            </nav>
        };
    }
    let has_terminal = desk.shown().into_iter().any(|pane| desk.face(pane) == Face::Terminal);
    let has_keys = dom::is_touch() && has_terminal && desk.you.may(Right::Operate);
    // It keeps its room for a pane that has ended, so that the others keep their size.
    let Some(pane) = desk.focused().filter(|_| has_keys) else { return Html::default() };
    let takes_prompts = PaneCommand::Compose.suits(pane) && !is_composing;
    html! {
        <fieldset disabled={pane.status != Status::Running || desk.face(pane.id) != Face::Terminal}>
            <KeyBar pane={pane.id} {takes_prompts} {sticky} />
        </fieldset>
    }
}
