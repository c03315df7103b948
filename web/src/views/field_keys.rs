//! Presses the key bar's keys in a text box, as a keyboard would.

use js_sys::Function;
use overpane_shared::keys::{Key, Mods};
use overpane_shared::pane::PaneId;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlDocument, HtmlElement, KeyboardEvent, KeyboardEventInit};

use crate::dom;

/// What a key is meant for, if that is not the pane's terminal: whatever has the focus over it, or else a box in
/// which the person has written and then put the keyboard away.
pub fn target(pane: PaneId) -> Option<HtmlElement> {
    let is_in = |element: &Element, selector| matches!(element.closest(selector), Ok(Some(_)));
    let focus = dom::document().active_element()?;
    if is_in(&focus, ".dock, .search-bar, .bench, .details") {
        return Some(focus.unchecked_into());
    }
    let written = format!("[data-pane={pane}] .dock :is(textarea, [type=text]):not(:placeholder-shown)");
    Some(
        dom::document()
            .query_selector(&written)
            .ok()
            .flatten()
            .filter(|_| !is_in(&focus, ".pane-body"))?
            .unchecked_into(),
    )
}

pub fn press(target: &HtmlElement, key: Key, mods: Mods) -> Option<()> {
    let (name, step) = match key {
        Key::Enter => ("Enter", None),
        Key::Escape => ("Escape", None),
        Key::Left => ("ArrowLeft", Some(["backward", "character"])),
        Key::Right => ("ArrowRight", Some(["forward", "character"])),
        Key::Up => ("ArrowUp", Some(["backward", "line"])),
        Key::Down => ("ArrowDown", Some(["forward", "line"])),
        _ => ("Tab", None),
    };
    target.focus().ok()?;
    let init = KeyboardEventInit::new();
    init.set_key(name);
    init.set_bubbles(true);
    init.set_cancelable(true);
    init.set_ctrl_key(mods.contains(Mods::CTRL));
    init.set_shift_key(mods.contains(Mods::SHIFT));
    let event = KeyboardEvent::new_with_keyboard_event_init_dict("keydown", &init).ok()?;
    let is_left = target.dispatch_event(&event).ok()?;
    // A browser does nothing of its own for an event that a page has made.
    match step {
        _ if !is_left => {}
        Some([direction, unit]) => {
            let selection = dom::member(&dom::window(), "getSelection")
                .unchecked_into::<Function>()
                .call0(&dom::window())
                .ok()?;
            let modify: Function = dom::member(&selection, "modify").dyn_into().ok()?;
            modify.call3(&selection, &"move".into(), &direction.into(), &unit.into()).ok()?;
        }
        None if key == Key::Enter && target.tag_name() == "TEXTAREA" => {
            dom::document().unchecked_into::<HtmlDocument>().exec_command("insertLineBreak").ok()?;
        }
        None => {}
    }
    Some(())
}
