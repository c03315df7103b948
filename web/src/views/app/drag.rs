//! Follows the pointer while it holds a pane or a divider.

use gloo_events::{EventListener, EventListenerOptions};
use overpane_shared::pane::PaneId;
use wasm_bindgen::JsCast;
use web_sys::{Element, PointerEvent};

use super::{App, Msg};
use crate::dom;
use crate::model::desk::layout::Place;
use crate::model::desk::tree::{Divider, Rect};

/// A press that moves fewer CSS pixels than this is a click.
const SLACK: i32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DragHandle {
    Pane(PaneId),
    Divider(Divider),
}

pub struct Drag {
    pub handle: DragHandle,
    start: (i32, i32),
    pub moving: bool,
    /// Where the pane would go if let go now.
    pub target: Option<(Place, Rect)>,
    _listeners: [EventListener; 3],
}

impl App {
    pub(super) fn grab(&mut self, handle: DragHandle, event: &PointerEvent) {
        if event.button() != 0 {
            return;
        }
        let listeners = ["pointermove", "pointerup", "pointercancel"].map(|name| {
            let (send, early) = (self.send.clone(), EventListenerOptions::run_in_capture_phase());
            let follow =
                move |event: &web_sys::Event| send.emit(Msg::Pointer(event.clone().unchecked_into()));
            EventListener::new_with_options(&dom::window(), name, early, follow)
        });
        let (start, moving) =
            ((event.client_x(), event.client_y()), matches!(handle, DragHandle::Divider(_)));
        self.drag = Some(Drag { handle, start, moving, target: None, _listeners: listeners });
    }

    pub(super) fn follow_pointer(&mut self, event: &PointerEvent) {
        let Some(mut drag) = self.drag.take() else { return };
        // A busy page may have begun to listen only after the button was let go.
        if event.type_() == "pointermove" && event.buttons() == 0 {
            return;
        }
        let (x, y) = (event.client_x(), event.client_y());
        let point = self.stage_box().locate((x.into(), y.into()));
        drag.moving |= (x - drag.start.0).abs().max((y - drag.start.1).abs()) >= SLACK;
        self.refocus |= drag.moving;
        match (event.type_().as_str(), drag.handle) {
            ("pointermove", DragHandle::Divider(divider)) => {
                self.desk_mut().layout.move_divider(divider.index, divider.part_at(point));
                self.drag = Some(drag);
            }
            ("pointermove", DragHandle::Pane(pane)) => {
                drag.target = self.desk.layout.drop_at(pane, point).filter(|_| drag.moving);
                self.drag = Some(drag);
            }
            ("pointerup", DragHandle::Pane(pane)) if self.desk.pane(pane).is_some() => {
                drag.target.into_iter().for_each(|(place, _)| self.desk_mut().layout.put(pane, place));
            }
            _ => {}
        }
    }

    pub(super) fn nudge(&mut self, index: usize, by: f64) {
        if let Some(divider) = self.desk.arrange().dividers.iter().find(|divider| divider.index == index) {
            self.desk_mut().layout.move_divider(index, divider.part() + by);
        }
    }

    /// In CSS pixels.
    pub(super) fn stage_box(&self) -> Rect {
        self.stage.cast::<Element>().map_or(Rect::STAGE, |stage| {
            let rect = stage.get_bounding_client_rect();
            Rect { x: rect.x(), y: rect.y(), width: rect.width(), height: rect.height() }
        })
    }
}
