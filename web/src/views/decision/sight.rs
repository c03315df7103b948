//! Keeps an answer from a command that the person cannot see, and brings the command into sight instead.

use overpane_shared::decision::Choice;
use overpane_shared::pane::PaneId;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use crate::dom;

/// Says why a card does not take this answer yet. `matter` is the part of it that tells what is asked.
pub fn hold_back(matter: &Element, choice: Choice) -> Option<&'static str> {
    if !dom::is_visible(matter) {
        matter.parent_element().inspect(|card| card.scroll_into_view());
        return Some("Not answered, since this was out of sight. Read it, and answer again.");
    }
    (choice != Choice::Deny && turn_page(matter)?)
        .then_some("Not answered, since the command goes on. Read it to its end, and answer again.")
}

/// The same for the key bar's Enter, which would answer the agent's own dialog in the terminal.
pub fn holds_back_enter(pane: PaneId) -> bool {
    let find = |selector: &str| {
        dom::document().query_selector(&format!("[data-pane={pane}] {selector}")).ok().flatten()
    };
    match find(".decision-card:not(.closed) > .matter") {
        Some(matter) => turn_page(&matter) == Some(true),
        // Under a folded card the terminal shows the command, unless it is scrolled away.
        None => find(".decision-card.folded:not(.closed)")
            .and_then(|_| find(".terminal-to-bottom:not([hidden])"))
            .inspect(|to_bottom| to_bottom.unchecked_ref::<HtmlElement>().click())
            .is_some(),
    }
}

/// Scrolls on if the end of a command lies below what shows, and says whether it did.
fn turn_page(matter: &Element) -> Option<bool> {
    /// In pixels: the padding below the last line, and a little that two pages share.
    const SLACK: f64 = 10.0;
    let command = matter.query_selector(".command").ok()??;
    let hidden = command.get_bounding_client_rect().bottom() - matter.get_bounding_client_rect().bottom();
    let step = hidden.min(f64::from(matter.client_height()) - SLACK);
    Some((hidden > SLACK).then(|| matter.scroll_by_with_x_and_y(0.0, step)).is_some())
}
