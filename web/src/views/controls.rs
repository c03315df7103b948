//! Small parts that several views share.

use gloo_events::{EventListener, EventListenerOptions, EventListenerPhase};
use icondata_core::Icon;
use icondata_lu as lu;
use overpane_shared::pane::Pane;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::agent::shape;
use crate::dom;
use crate::model::attention::main_agent;
use crate::model::desk::commands::Command;
use crate::model::desk::tree::Rect;
use crate::model::desk::words::Mark;

pub fn icon(icon: Icon) -> Html {
    // The markup is a constant from the icon set.
    let shapes = Html::from_html_unchecked(icon.data.into());
    html! { <svg class="icon" viewBox={icon.view_box} aria-hidden="true">{shapes}</svg> }
}

pub fn icon_button(picture: Icon, label: impl Into<AttrValue>, onclick: Callback<MouseEvent>) -> Html {
    let label = label.into();
    html! { <button type="button" class="icon-button" title={&label} aria-label={&label} {onclick}>{icon(picture)}</button> }
}

pub fn button(class: &'static str, label: &'static str, onclick: Callback<MouseEvent>) -> Html {
    html! { <button type="button" {class} {onclick}>{label}</button> }
}

/// A handler for events of which only some make a message.
pub fn send_if<E: 'static, M: 'static>(
    send: &Callback<M>,
    make: impl Fn(E) -> Option<M> + 'static,
) -> Callback<E> {
    let send = send.filter_reform(make);
    Callback::from(move |event| _ = send.emit(event))
}

pub fn keys(command: Command) -> Html {
    command.keys().written(dom::is_mac()).map(|keys| html! { <kbd>{keys}</kbd> }).unwrap_or_default()
}

/// A command's name, with its shortcut if it has one.
pub fn hint(command: Command) -> String {
    let keys = command.keys().written(dom::is_mac());
    command.label().to_owned() + &keys.map(|keys| format!(" ({keys})")).unwrap_or_default()
}

pub fn mark(pane: &Pane) -> Html {
    if let Some(agent) = main_agent(pane) {
        return shape(agent.state);
    }
    let (class, picture) = match Mark::of(pane) {
        Mark::Quiet => ("quiet", lu::LuTerminal),
        Mark::Done => ("done", lu::LuCheck),
        Mark::Failed => ("failed", lu::LuX),
        Mark::Ended => ("quiet", lu::LuCircleStop),
        Mark::Unreachable => ("quiet", lu::LuUnplug),
        Mark::Dormant => ("quiet", lu::LuMoon),
    };
    html! { <span class={classes!("mark", class)}>{icon(picture)}</span> }
}

/// Where there is no room for the whole name, the start that it shares with another pane's gives way first.
pub fn pane_name(name: &str, shared_start: usize) -> Html {
    match name.split_at(shared_start) {
        ("", _) => name.into(),
        (shared, own) => html! { <span class="parted"><span>{shared}</span><span>{own}</span></span> },
    }
}

/// The second click of a double click does nothing on any button, apart from those that are meant to be repeated.
pub fn ignore_double_clicks() -> EventListener {
    let first = EventListenerOptions { phase: EventListenerPhase::Capture, passive: false };
    EventListener::new_with_options(&dom::window(), "click", first, |event| {
        let is_in = |selector| {
            event.target_dyn_into::<Element>().is_some_and(|it| matches!(it.closest(selector), Ok(Some(_))))
        };
        let is_second = event.dyn_ref::<MouseEvent>().is_some_and(|event| event.detail() > 1);
        if is_second && is_in("button") && !is_in(".key-bar, .search-bar, .replay, .terminal") {
            event.prevent_default();
            event.stop_propagation();
        }
    })
}

pub fn failure(message: Option<&str>) -> Html {
    message.map(|message| html! { <p class="failure" role="alert">{message}</p> }).unwrap_or_default()
}

/// A box for names, paths and commands, which a browser must not correct.
pub fn text_box(
    node: &NodeRef,
    name: &'static str,
    value: &str,
    hint: &str,
    change: Callback<String>,
) -> Html {
    let oninput =
        change.reform(|event: InputEvent| event.target_unchecked_into::<HtmlInputElement>().value());
    html! {
        <input ref={node} type="text" {name} aria-label={name} value={value.to_owned()} placeholder={hint.to_owned()}
            {oninput} autocomplete="off" autocapitalize="off" autocorrect="off" spellcheck="false" />
    }
}

/// A box for a line of a person's own words.
pub fn prose_box(name: &'static str, value: &str, hint: &str, change: Callback<String>) -> Html {
    let oninput =
        change.reform(|event: InputEvent| event.target_unchecked_into::<HtmlInputElement>().value());
    html! {
        <input type="text" {name} aria-label={hint.to_owned()} value={value.to_owned()} placeholder={hint.to_owned()}
            {oninput} autocomplete="off" />
    }
}

/// For `mousedown`: a click on a button leaves the keyboard where it is.
pub fn keep_keyboard(event: MouseEvent) {
    if let Ok(Some(_)) = event.target_unchecked_into::<Element>().closest("button") {
        event.prevent_default();
    }
}

/// What a box holds now. The last render may be some keys behind.
pub fn typed(node: &NodeRef) -> String {
    let value = node.get().and_then(|node| js_sys::Reflect::get(&node, &"value".into()).ok());
    value.and_then(|value| value.as_string()).unwrap_or_default()
}

pub fn focus_and_select(node: &NodeRef) {
    if let Some(input) = node.cast::<HtmlInputElement>() {
        let _ = input.focus();
        input.select();
    }
}

/// The key's name, unless an input method has taken it. Safari ends the composition before the Enter that
/// confirms it, which then shows only in the key code.
pub fn own_key(event: &KeyboardEvent) -> String {
    if event.is_composing() || event.key_code() == 229 { String::new() } else { event.key() }
}

/// Stands in for a form, whose own submit cannot tell that Enter from another.
pub fn on_enter(submit: Callback<()>) -> Callback<KeyboardEvent> {
    Callback::from(move |event: KeyboardEvent| {
        if event.target_dyn_into::<HtmlInputElement>().is_some() && own_key(&event) == "Enter" {
            event.prevent_default();
            submit.emit(());
        }
    })
}

/// Whether a key submits a box of several lines, in which case it adds none. A keyboard on the screen has no
/// Shift+Enter, so its Enter is a new line.
pub fn submits(event: &KeyboardEvent) -> bool {
    let is_meant = event.ctrl_key() || event.meta_key() || !(event.shift_key() || dom::is_touch());
    let submits = own_key(event) == "Enter" && is_meant;
    if submits {
        event.prevent_default();
    }
    submits
}

/// Through the CSSOM, since the content security policy forbids `style` attributes.
pub fn place(node: &NodeRef, rect: Rect) {
    let Some(element) = node.cast::<HtmlElement>() else { return };
    for (name, part) in [("left", rect.x), ("top", rect.y), ("width", rect.width), ("height", rect.height)] {
        let _ = element.style().set_property(name, &format!("{}%", part * 100.0));
    }
}

/// One of a row of options.
pub fn choice(label: &str, chosen: bool, onclick: Callback<MouseEvent>) -> Html {
    html! { <button type="button" class="choice" aria-pressed={chosen.to_string()} {onclick}>{label}</button> }
}

/// Up and Down go from one row's button to the next, past rows that have none.
pub fn step_focus(event: KeyboardEvent) {
    let step = match event.key().as_str() {
        "ArrowDown" => Element::next_element_sibling,
        "ArrowUp" => Element::previous_element_sibling,
        _ => return,
    };
    let target: Element = event.target_unchecked_into();
    let row = target.closest(".long-list > * > *").ok().flatten().unwrap_or(target);
    let button = |row: Element| {
        if row.tag_name() == "BUTTON" { Some(row) } else { row.query_selector("button").ok()? }
    };
    if let Some(next) = std::iter::successors(step(&row), step).find_map(button) {
        event.prevent_default();
        let _ = next.unchecked_into::<HtmlElement>().focus();
    }
}

pub fn line_counts(added: u32, removed: u32) -> Html {
    html! {
        <span class="review-counts">
            if added > 0 { <ins>{format!("+{added}")}</ins> }
            if removed > 0 { <del>{format!("−{removed}")}</del> }
        </span>
    }
}
