//! What is offered after a long press, since a finger has no shortcuts and no right button.

use gloo_events::EventListener;
use overpane_shared::pane::PaneId;
use web_sys::{Event, HtmlElement, MouseEvent};

use crate::model::terminal::links::Link;
use crate::render::element::{child, set_style};
use crate::terminal::Command;
use crate::terminal::state::State;

/// How far the menu's top is above the finger, or below it where there is no room, in CSS pixels.
const ABOVE: f64 = 76.0;
const BELOW: f64 = 32.0;

pub struct TouchMenu {
    element: HtmlElement,
    _listeners: Vec<EventListener>,
}

impl Drop for TouchMenu {
    fn drop(&mut self) {
        self.element.remove();
    }
}

impl State {
    pub(super) fn open_touch_menu(&mut self, id: PaneId, event: &MouseEvent) -> Option<()> {
        let (place, pane) = (self.place(id, event)?, self.panes.get(&id)?);
        let (root, view) = (&pane.mount.as_ref()?.overlay.root, &pane.view);
        let element: HtmlElement = child(root, "div", "terminal-menu");
        let y = f64::from(event.client_y()) - root.get_bounding_client_rect().top();
        let top = if y < ABOVE { y.max(0.0) + BELOW } else { y - ABOVE };
        set_style(&element, &format!("top:min({top}px, 100% - 52px)"));

        // Its buttons never have the focus, so removing it calls nothing back.
        let mut listeners = vec![self.handle.listen(&element, "mousedown", |_, event: &Event| {
            event.prevent_default();
            event.stop_propagation();
        })];
        let mut add = |label: &str, act: Box<dyn Fn(&mut Self)>| {
            let button: HtmlElement = child(&element, "button", "");
            button.set_text_content(Some(label));
            button.set_tab_index(-1);
            listeners.push(self.handle.listen(&button, "click", move |state, _: &Event| act(state)));
        };
        let once = |command| {
            Box::new(move |state: &mut Self| {
                state.input.touch.menu = None;
                state.command(id, command);
            })
        };
        add("Copy", once(Command::Copy));
        if !pane.stopped {
            add("Paste", once(Command::Paste));
        }
        add("Select all", Box::new(move |state| state.command(id, Command::SelectAll)));
        if let Some(link) = Link::at(view.spot(place).cell, &view.buffer).filter(Link::may_open) {
            // A link's text need not be where it leads.
            let label = format!("Open {}", link.target.trim_start_matches("https://"));
            let open = move |state: &mut Self| {
                state.input.touch.menu = None;
                state.open_link(id, link.clone());
            };
            add(&label, Box::new(open));
        }
        self.input.touch.menu = Some(TouchMenu { element, _listeners: listeners });
        Some(())
    }
}
