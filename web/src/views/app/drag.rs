//! Follows the pointer while it holds a pane or a divider.

use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::PointerEvent;
use yew::{Callback, NodeRef};

use super::{Msg, screen};
use crate::dom;
use crate::model::desk::Desk;
use crate::model::desk::drag::{Drag, DragHandle};

#[derive(Default)]
pub struct Pointer(Option<(Drag, [EventListener; 3])>);

impl Pointer {
    /// A mere press does not count, since the page may never hear of its release.
    pub fn is_dragging(&self) -> bool {
        self.drag().and_then(Drag::moving).is_some()
    }

    pub fn drag(&self) -> Option<&Drag> {
        self.0.as_ref().map(|(drag, _)| drag)
    }

    pub fn grab(&mut self, handle: DragHandle, event: &PointerEvent, send: &Callback<Msg>) {
        if event.button() != 0 {
            return;
        }
        let listeners = ["pointermove", "pointerup", "pointercancel"].map(|name| {
            let (send, early) = (send.clone(), EventListenerOptions::run_in_capture_phase());
            let follow =
                move |event: &web_sys::Event| send.emit(Msg::Pointer(event.clone().unchecked_into()));
            EventListener::new_with_options(&dom::window(), name, early, follow)
        });
        self.0 = Some((Drag::new(handle, (event.client_x(), event.client_y())), listeners));
    }

    /// Says whether the event is part of a drag, and not of a click.
    pub fn follow(&mut self, event: &PointerEvent, stage: &NodeRef, desk: &mut Rc<Desk>) -> bool {
        let Some((mut drag, listeners)) = self.0.take() else { return false };
        // A busy page may have begun to listen only after the button was let go.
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
                self.0 = Some((drag, listeners));
            }
            "pointerup" => drag.release(Rc::make_mut(desk)),
            _ => {}
        }
        is_moving
    }
}
