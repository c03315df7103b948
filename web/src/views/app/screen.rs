//! Measures the screen, and fits the page to its shape, to fingers, and to a keyboard that covers part of it.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::NodeRef;

use crate::dom::{self, COARSE, CRAMPED, NARROW, UPRIGHT};
use crate::model::desk::Desk;
use crate::model::desk::launch::Room;
use crate::model::desk::settings::Settings;
use crate::model::desk::tree::Rect;
use crate::terminal::Terminals;

pub fn adapt(desk: &mut Desk, settings: &Settings) {
    dom::set_touch(settings.touch.unwrap_or_else(|| dom::matches(COARSE)));
    desk.cramped = dom::matches(CRAMPED);
    desk.fit_screen(dom::matches(NARROW), dom::matches(UPRIGHT));
}

/// A keyboard on the screen leaves the layout its height and slides over it, so the page is told what is left.
pub fn follow_viewport() -> Option<()> {
    let viewport = dom::window().visual_viewport()?;
    let root: HtmlElement = dom::document().document_element()?.unchecked_into();
    let covered = f64::from(root.client_height()) - viewport.height();
    // A page that is zoomed in is partly out of sight by the person's wish.
    let is_covered = covered > 1.0 && viewport.scale() < 1.01;
    let above = viewport.offset_top();
    for (name, pixels) in [("--above", above), ("--below", covered - above)] {
        root.style().set_property(name, &format!("{}px", if is_covered { pixels } else { 0.0 })).ok()?;
    }
    root.toggle_attribute_with_force("data-keyboard", is_covered).ok().map(drop)
}

/// The stage's box, in CSS pixels.
pub fn measure(stage: &NodeRef) -> Rect {
    stage.cast::<Element>().map_or(Rect::STAGE, |stage| {
        let rect = stage.get_bounding_client_rect();
        Rect { x: rect.x(), y: rect.y(), width: rect.width(), height: rect.height() }
    })
}

/// How a new pane would lie on the page.
pub fn room(stage: &NodeRef, desk: &Desk, terminals: &Terminals, is_dark: bool) -> Room {
    let (mut stage, (metrics, ratio)) = (measure(stage), terminals.metrics());
    let floor =
        dom::document().query_selector(".floor").ok().flatten().map(|it| it.get_bounding_client_rect());
    if let Some(floor) = floor.filter(|_| !desk.fits_both() || desk.is_covered()) {
        (stage.x, stage.y, stage.width, stage.height) = (floor.x(), floor.y(), floor.width(), floor.height());
    }
    let control = if dom::is_touch() { 44.0 } else { 28.0 };
    let task_bar = if desk.projects().is_empty() { 0.0 } else { control + 4.0 } - dom::height_of(".task-bar");
    let key_bar = if !dom::is_touch() {
        0.0
    } else if stage.width < 692.0 {
        101.0
    } else {
        53.0
    };
    let covered = dom::window().visual_viewport().map_or(0.0, |shown| {
        (f64::from(gloo_utils::document_element().client_height()) - shown.height() * shown.scale()).max(0.0)
    });
    let leaving: f64 = [".views", ".key-bar", ".toasts.below"].map(dom::height_of).iter().sum();
    (stage.y, stage.height) = (stage.y + task_bar, stage.height + covered + leaving - task_bar - key_bar);
    Room { stage, header: (control + 1.0f64).max(32.0), ratio, metrics, is_dark, is_narrow: desk.narrow }
}
