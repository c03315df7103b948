//! The page's dealings with its window: shortcuts, history, title, full screen and leaving.

use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use js_sys::{Function, Promise, Reflect};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::KeyboardEvent;
use yew::Callback;

use super::Msg;
use super::keyboard::CHROME;
use crate::connection::{Connection, api};
use crate::dom::{self, focus_is_in};
use crate::model::attention::words;
use crate::model::desk::Desk;
use crate::model::desk::commands::Command;

const ESCAPE: u32 = 27;

pub fn listen(connection: &Rc<Connection>, send: &Callback<Msg>) -> Vec<EventListener> {
    let (window, connection) = (dom::window(), connection.clone());
    let first = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
    let shortcuts = send.clone();
    let on = |target: &web_sys::EventTarget, name, message: fn() -> Msg| {
        let send = send.clone();
        EventListener::new(target, name, move |_| send.emit(message()))
    };
    let mut listeners = vec![
        EventListener::new_with_options(&window, "keydown", first, move |event| {
            let Some(event) = event.dyn_ref::<KeyboardEvent>() else { return };
            if event.key_code() == ESCAPE && focus_is_in(CHROME) {
                event.stop_propagation();
                shortcuts.emit(Msg::ToTerminal);
            } else if let Some(command) = shortcut(event) {
                event.prevent_default();
                event.stop_propagation();
                shortcuts.emit(Msg::Shortcut(command));
            }
        }),
        // Ctrl-W is meant for the program far more often than for the tab.
        EventListener::new_with_options(&window, "beforeunload", first, move |event| {
            let in_terminal = focus_is_in(".pane:not([data-state=exited], [data-state=dormant]) .pane-body");
            // A browser lets only a page that has been used ask, and logs an error for any other.
            let used = dom::window().navigator().user_activation().has_been_active();
            if in_terminal && used && !connection.is_reloading() {
                event.prevent_default();
            }
        }),
        on(&window, "storage", || Msg::EnvironmentChanged),
        on(&window, "popstate", || Msg::HistoryMoved),
        crate::views::controls::ignore_double_clicks(),
    ];
    let queries = [dom::DARK, dom::COARSE, dom::CRAMPED, dom::NARROW, dom::UPRIGHT].map(dom::media);
    listeners.extend(queries.iter().flatten().map(|query| on(query, "change", || Msg::EnvironmentChanged)));
    if let Some(viewport) = window.visual_viewport() {
        listeners.extend(["resize", "scroll"].map(|name| on(&viewport, name, || Msg::ViewportChanged)));
    }
    let send = send.clone();
    listeners.extend(crate::connection::push::listen(move |link| send.emit(Msg::Link(link))));
    listeners
}

fn shortcut(event: &KeyboardEvent) -> Option<Command> {
    let held =
        event.shift_key() && !event.alt_key() && (event.ctrl_key() || event.meta_key() && dom::is_mac());
    if !held || event.is_composing() {
        return None;
    }
    let command = Command::for_key(&event.key(), &event.code())?;
    let text_places = "dialog, .search-bar, .dock, .inbox, .bench :is(input, textarea)";
    (!(command.keys_edit_text() && focus_is_in(text_places))).then_some(command)
}

/// Makes the title and the icon follow what waits.
pub fn reflect(desk: &Desk) {
    let counts = desk.inbox().counts();
    let place =
        if desk.view.is_inbox() { Some("Inbox") } else { desk.focused().map(|pane| pane.name.as_str()) };
    let title = words::title(&counts, place);
    if dom::document().title() != title {
        dom::document().set_title(&title);
        set_icon(words::icon(&counts));
    }
}

/// Resets the title and the icon, for a page that no longer knows what waits.
pub fn reflect_nothing() {
    dom::document().set_title(&words::title(&[], None));
    set_icon(None);
}

/// None puts the page's own back.
fn set_icon(svg: Option<String>) -> Option<()> {
    let link = dom::document().query_selector("link[rel=icon]").ok()??;
    let now = link.get_attribute("href")?;
    let own = link.get_attribute("data-own").unwrap_or_else(|| now.clone());
    link.set_attribute("data-own", &own).ok()?;
    let wanted = svg.map_or(own, |svg| format!("data:image/svg+xml,{}", api::escape(&svg)));
    (wanted != now).then(|| _ = link.set_attribute("href", &wanted))
}

pub fn toggle_full_screen(failed: Callback<String>) {
    let document = dom::document();
    if document.fullscreen_element().is_some() {
        return document.exit_fullscreen();
    }
    spawn_local(async move {
        if call(&document.document_element().into(), "requestFullscreen").await.is_err() {
            return failed.emit("The browser refused full screen.".to_owned());
        }
        // The lock holds only in full screen, and only Chromium has it. Elsewhere the substitutes remain.
        let keyboard = Reflect::get(&dom::window().navigator(), &"keyboard".into()).unwrap_or_default();
        let _ = call(&keyboard, "lock").await;
    });
}

/// Calls a method whose promise web-sys drops, or which it lacks.
async fn call(object: &JsValue, method: &str) -> Result<JsValue, JsValue> {
    let result = Reflect::get(object, &method.into())?.dyn_into::<Function>()?.call0(object)?;
    JsFuture::from(Promise::resolve(&result)).await
}
