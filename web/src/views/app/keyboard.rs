//! Takes the keyboard from a terminal round the rest of the page, and gives it back after a dialog.

use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::{App, window};
use crate::dom;

/// In the order in which they are visited. After the last comes the terminal.
const PARTS: [&str; 16] = [
    ".sidebar",
    ".top-bar",
    ".task-bar",
    ".focused .pane-header",
    ".details",
    ".inbox",
    ".replay",
    ".task",
    ".review-bar",
    ".review-files",
    ".review-diff",
    ".review-sheet",
    ".review-actions",
    ".files-side",
    ".files-main",
    ".toasts",
];

/// Where Esc has no other use, and so goes back to the terminal.
pub const CHROME: &str =
    ".sidebar, .top-bar, .task-bar, .pane-header, .pane-banner, .divider, .review-actions, .toasts";

#[derive(Default)]
pub struct Keyboard {
    /// The control on which a key opened the dialog.
    opener: Option<HtmlElement>,
    /// After the next render, the keyboard goes back to the opener.
    pub returns: bool,
    /// Or to the next part.
    pub moves_on: bool,
}

impl Keyboard {
    /// After a click it goes back to the terminal instead, where a person with a mouse expects to type.
    pub fn note_opener(&mut self) {
        let opener = dom::document().query_selector(":focus-visible:not(.terminal-input)").ok().flatten();
        self.opener = opener.map(JsCast::unchecked_into);
    }
}

impl App {
    /// For after a render with no dialog.
    pub(super) fn move_keyboard(&mut self) {
        let keyboard = &mut self.keyboard;
        if std::mem::take(&mut keyboard.returns)
            && let Some(opener) = keyboard.opener.as_ref().filter(|opener| opener.is_connected())
        {
            self.refocus &= opener.focus().is_err();
        }
        if std::mem::take(&mut keyboard.moves_on) {
            let next = PARTS.iter().position(|part| window::focus_is_in(part)).map_or(0, |at| at + 1);
            let again = if self.desk.shown().is_empty() { next } else { 0 };
            self.refocus = !PARTS[next..].iter().chain(&PARTS[..again]).any(|part| enter(part));
        }
    }
}

/// Says whether the part is there, and took the keyboard.
fn enter(part: &str) -> bool {
    ["[aria-current]", "> button", "[aria-pressed=true]", "button:enabled"]
        .iter()
        .any(|entry| window::focus_first(&[&format!("{part} {entry}")]) && window::focus_is_in(part))
}
