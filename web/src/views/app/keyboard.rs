//! Moves the keyboard focus to where [`crate::model::focus`] says.

use gloo_utils::document_element;
use overpane_shared::pane::PaneId;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use crate::dom::{self, focus_is_in};
use crate::model::desk::Desk;
use crate::model::desk::faces::Face;
use crate::model::focus::{Move, Target, next_parts};
use crate::terminal::Terminals;

/// The parts of the page, in the order in which the keyboard goes round them.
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

/// In these parts Esc has no other use, and so goes back to the terminal.
pub const CHROME: &str =
    ".sidebar, .top-bar, .task-bar, .pane-header, .pane-banner, .divider, .review-actions, .toasts";

pub struct Keyboard {
    terminals: Terminals,
    /// The control on which a key opened the last dialog.
    opener: Option<HtmlElement>,
}

impl Keyboard {
    pub fn new(terminals: Terminals) -> Self {
        Self { terminals, opener: None }
    }

    /// A dialog that a click opened has no opener, since a person with a mouse expects to type in the terminal.
    pub fn note_opener(&mut self) {
        let opener = dom::document().query_selector(":focus-visible:not(.terminal-input)").ok().flatten();
        self.opener = opener.map(JsCast::unchecked_into);
    }

    /// Says whether the keyboard has arrived.
    pub fn carry_out(&self, next: Move, desk: &Desk) -> bool {
        let Move::To(target) = next else {
            let Some(pane) = desk.layout.focus() else { return false };
            match desk.face(pane) {
                Face::Terminal => self.enter_terminal(pane),
                Face::Conversation => self.enter_conversation(pane),
            }
            return true;
        };
        match target {
            Target::Details => dom::focus_first(&document_element(), &[".details input", ".details"]),
            Target::Dock(pane) => enter(&format!("[data-pane={pane}] .dock")),
            Target::ComposeBox(pane) => enter(&compose_box(pane)),
            Target::CardOf(pane) => enter(&format!("[data-pane={pane}] .decision-card")),
            Target::Card(id) => enter(&format!("[data-decision={}]", serde_json::json!(id))),
            Target::OpenCard { in_inbox: true } => enter(".inbox .decision-card:not(.closed)"),
            Target::OpenCard { in_inbox: false } => {
                enter(":is(.pane.focused, .lifted) .decision-card:not(.closed)")
            }
            Target::DialogOpener => {
                self.opener.as_ref().is_some_and(|opener| opener.is_connected() && opener.focus().is_ok())
            }
            Target::NextPart => {
                let current = PARTS.iter().position(|part| focus_is_in(part));
                next_parts(PARTS.len(), current, !desk.shown().is_empty()).any(|at| enter_part(PARTS[at]))
            }
        }
    }

    fn enter_conversation(&self, pane: PaneId) {
        self.terminals.aim_at(pane);
        if focus_is_in(".pane-body") {
            blur();
        }
        if !dom::is_touch() {
            dom::focus_first(
                &document_element(),
                &[&compose_box(pane), &format!("[data-pane={pane}] .conversation")],
            );
        }
    }

    /// On a touch screen the focus would call up a keyboard, so a terminal gets it only from another.
    fn enter_terminal(&self, pane: PaneId) {
        if !dom::is_touch() || focus_is_in(".pane-body") {
            return self.terminals.focus(pane);
        }
        self.terminals.aim_at(pane);
        blur();
    }
}

/// The selector of the text area in a pane's compose box.
pub fn compose_box(pane: PaneId) -> String {
    format!("[data-pane={pane}] .compose [name=prompt]")
}

/// A conversation's compose box stands in for its terminal.
pub fn leave_terminal() {
    if focus_is_in(".pane-body, .reading .compose") {
        blur();
    }
}

fn blur() {
    if let Some(element) = dom::document().active_element().and_then(|it| it.dyn_into::<HtmlElement>().ok()) {
        let _ = element.blur();
    }
}

/// Leaves the keyboard alone if it is within a match already.
fn enter(selector: &str) -> bool {
    focus_is_in(selector) || dom::focus_first(&document_element(), &[selector])
}

/// Says whether the part is there, and took the keyboard.
fn enter_part(part: &str) -> bool {
    ["[aria-current]", "> button", "[aria-pressed=true]", "button:enabled"].iter().any(|entry| {
        dom::focus_first(&document_element(), &[&format!("{part} {entry}")]) && focus_is_in(part)
    })
}
