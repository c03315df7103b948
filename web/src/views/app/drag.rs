//! Follows the pointer while it holds a pane or a divider.

use std::cell::Cell;
use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::PointerEvent;
use yew::{Callback, NodeRef};

use super::{Msg, screen};
use crate::dom;
use crate::model::desk::Desk;
use crate::model::desk::drag::{Drag, DragHandle};

pub struct Pointer {
    drag: Option<Drag>,
    _listeners: [EventListener; 4],
}

impl Pointer {
    /// It listens from the start, since a busy page handles a press only after the moves that follow it.
    pub fn new(send: &Callback<Msg>) -> Self {
        let is_pressed = Rc::new(Cell::new(false));
        let listen = |name| {
            let (send, early) = (send.clone(), EventListenerOptions::run_in_capture_phase());
            let is_pressed = is_pressed.clone();
            EventListener::new_with_options(&dom::window(), name, early, move |event| {
                let event: &PointerEvent = event.unchecked_ref();
                // The first move with no button tells of a release that the page was not shown.
                if is_pressed.replace(event.buttons() != 0) && name != "pointerdown" {
                    send.emit(Msg::Pointer(event.clone()));
                }
            })
        };
        Self {
            drag: None,
            _listeners: ["pointerdown", "pointermove", "pointerup", "pointercancel"].map(listen),
        }
    }

    /// A mere press does not count, since the page may never hear of its release.
    pub fn is_dragging(&self) -> bool {
        self.drag().and_then(Drag::moving).is_some()
    }

    pub fn drag(&self) -> Option<&Drag> {
        self.drag.as_ref()
    }

    pub fn grab(&mut self, handle: DragHandle, event: &PointerEvent) {
        if event.button() == 0 {
            self.drag = Some(Drag::new(handle, (event.client_x(), event.client_y())));
        }
    }

    /// Says whether the event is part of a drag, and not of a click.
    pub fn follow(&mut self, event: &PointerEvent, stage: &NodeRef, desk: &mut Rc<Desk>) -> bool {
        let Some(mut drag) = self.drag.take() else { return false };
        if event.type_() == "pointermove" && event.buttons() == 0 {
            return false;
        }
        let (x, y) = (event.client_x(), event.client_y());
        drag.reach((x, y));
        let is_moving = drag.moving().is_some();
        match event.type_().as_str() {
            "pointermove" => {
                let point = screen::measure(stage).locate((x.into(), y.into()));
                drag.move_to(point, &mut Rc::make_mut(desk).layout);
                self.drag = Some(drag);
            }
            "pointerup" => drag.release(Rc::make_mut(desk)),
            _ => {}
        }
        is_moving
    }
}
