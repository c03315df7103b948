//! Turns the browser's events into input for a pane's program, or into changes of its view.

mod clipboard;
mod keys;
mod pointer;
mod soft_keys;
mod touch;
mod touch_menu;
mod wheel;

use gloo_events::EventListener;
use gloo_utils::window;
use overpane_shared::keys::{self as encoding, Action, Key, KeyPress, Mods};
use overpane_shared::mouse::encode_focus;
use overpane_shared::pane::PaneId;
use overpane_shared::socket::Request;
use web_sys::Event;

pub use self::clipboard::{files_in, files_of};
use self::pointer::Drag;
use self::soft_keys::SoftKeys;
use self::touch::Touch;
use crate::dom;
use crate::model::terminal::keyboard::{Keyboard, Platform};
use crate::model::terminal::view::View;
use crate::terminal::overlay::Overlay;
use crate::terminal::state::{Handle, State};
use crate::terminal::{Command, Report};

/// There is one keyboard and one pointer, however many panes.
pub struct Input {
    pub keyboard: Keyboard,
    pub composing: bool,
    pub touch: Touch,
    soft: SoftKeys,
    drag: Option<(PaneId, Drag)>,
    /// The cell last reported to a program, so that motion within it is not.
    reported_cell: Option<(u16, u16)>,
    /// The columns and rows that the wheel has turned, short of a whole one.
    wheel: (f64, f64),
    /// What the browser would not put on the clipboard without a key press.
    refused_copy: Option<String>,
    /// While a key is down, whether it has pasted. Chromium sends two paste events for one Ctrl+Shift+V.
    key_has_pasted: Option<bool>,
    _listeners: [EventListener; 3],
}

impl Input {
    pub fn new(handle: &Handle) -> Self {
        let agent = window().navigator().user_agent().unwrap_or_default();
        let mut keyboard = Keyboard::default();
        if agent.contains("Mac OS") {
            keyboard.platform = Platform::Mac;
        } else if agent.contains("Windows") {
            keyboard.platform = Platform::Windows;
        }
        Self {
            keyboard,
            composing: false,
            touch: Touch::default(),
            soft: SoftKeys::default(),
            drag: None,
            reported_cell: None,
            wheel: (0.0, 0.0),
            refused_copy: None,
            key_has_pasted: None,
            // On the window, since a drag goes on outside its pane.
            _listeners: [
                handle.listen(&window(), "mousemove", State::dragged),
                handle.listen(&window(), "mouseup", State::released),
                handle.listen(&window(), "keydown", State::stray_key),
            ],
        }
    }

    fn is_mac(&self) -> bool {
        self.keyboard.platform == Platform::Mac
    }

    /// The modifier that makes a click open a link.
    pub fn link_key(&self) -> &'static str {
        if self.is_mac() { "⌘" } else { "Ctrl" }
    }
}

pub fn listen(handle: &Handle, id: PaneId, overlay: &Overlay) -> Vec<EventListener> {
    let (root, input) = (&overlay.root, &overlay.input);
    let mut listeners = vec![
        handle.listen(input, "focus", move |state, _: &Event| state.focus_changed(id, true)),
        handle.listen(input, "blur", move |state, _: &Event| state.focus_changed(id, false)),
        handle.listen(input, "keydown", move |state, event| state.key(id, event, Action::Press)),
        handle.listen(input, "keyup", move |state, event| state.key(id, event, Action::Release)),
        handle.listen(input, "beforeinput", move |state, event| state.before_input(id, event)),
        handle.listen(input, "input", move |state, event| state.box_edited(id, event)),
        handle.listen(input, "compositionstart", move |state, _: &Event| state.composition_began(id)),
        handle.listen(input, "compositionupdate", move |state, event| state.composition_changed(id, event)),
        handle.listen(input, "compositionend", move |state, event| state.composition_ended(id, event)),
        handle.listen(input, "copy", move |state, event| state.copied(id, event)),
        handle.listen(input, "paste", move |state, event| state.pasted(id, event)),
        handle.listen(root, "dragover", |_, event: &Event| event.prevent_default()),
        handle.listen(root, "drop", move |state, event| state.dropped(id, event)),
        handle.listen(root, "mousedown", move |state, event| state.pressed(id, event)),
        handle.listen(root, "mousemove", move |state, event| state.hovered(id, event)),
        handle.listen(root, "mouseleave", move |state, _: &Event| {
            state.input.reported_cell = None;
            state.point_at(id, None);
        }),
        handle.listen(root, "contextmenu", move |state, event| state.menu_asked(id, event)),
        handle.listen(root, "wheel", move |state, event| state.wheel(id, event)),
        handle.listen(&overlay.to_bottom, "click", move |state, _: &Event| {
            state.input.touch.settle();
            state.command(id, Command::ScrollToBottom);
            if !dom::is_touch() {
                state.focus(id);
            }
        }),
    ];
    listeners.extend(touch::listen(handle, id, root));
    listeners
}

fn mods(shift: bool, alt: bool, ctrl: bool, meta: bool) -> Mods {
    let held = [(shift, Mods::SHIFT), (alt, Mods::ALT), (ctrl, Mods::CTRL), (meta, Mods::SUPER)];
    held.into_iter().filter(|(down, _)| *down).map(|(_, held)| held).collect()
}

impl State {
    pub fn command(&mut self, id: PaneId, command: Command) {
        match command {
            Command::Copy => self.copy(id),
            Command::Paste => self.paste_from_clipboard(id),
            Command::SelectAll => self.change_view(id, View::select_all),
            Command::ScrollToTop => self.change_view(id, |view| view.scroll_to(0.0)),
            Command::ScrollToBottom => self.change_view(id, |view| view.scroll_to(1.0)),
            Command::SendCtrl(key) => {
                let press = KeyPress::new(Key::Char(key.to_ascii_lowercase()), Mods::CTRL);
                self.type_bytes(id, encoding::encode(&press, &self.modes(id)));
            }
            Command::NextMatch => self.step_match(id, true),
            Command::PreviousMatch => self.step_match(id, false),
        }
    }

    pub fn focus_changed(&mut self, id: PaneId, focused: bool) {
        let Some(mount) = self.mount_of(id).filter(|mount| mount.focused != focused) else { return };
        mount.focused = focused;
        (self.input.composing, self.input.key_has_pasted) = (false, None);
        if focused {
            self.panes.entry(id).or_default().driving.focused();
            self.make_current(id);
            self.report(Report::Focused(id));
        } else {
            self.empty_box(id);
            self.set_sticky(Mods::empty());
        }
        self.sync_all();
        self.redraw(id);
        self.send_report(id, encode_focus(focused, &self.modes(id)));
    }

    fn modes(&self, id: PaneId) -> overpane_shared::modes::Modes {
        self.panes.get(&id).map(|pane| pane.modes()).unwrap_or_default()
    }

    /// Sends what the person typed or pasted, and brings the view back to where it will show.
    fn type_bytes(&mut self, id: PaneId, bytes: Vec<u8>) {
        if !bytes.is_empty() {
            self.empty_box(id);
            self.input.touch.settle();
        }
        let Some(pane) = self.panes.get_mut(&id).filter(|pane| !pane.stopped && !bytes.is_empty()) else {
            return;
        };
        if !self.online {
            return self.report(Report::NotSent(id));
        }
        if pane.driving.is_read_only {
            return self.report(Report::ReadOnly(id));
        }
        pane.awaits_echo = true;
        crate::typist::note_key();
        pane.magnifier.iter_mut().for_each(|magnifier| magnifier.follows_cursor = true);
        pane.driving.typed();
        if pane.view.is_scrolled() || pane.view.selection.is_some() {
            pane.view.scroll_to(1.0);
            (pane.view.selection, pane.awaits_copy) = (None, false);
            self.redraw(id);
        }
        self.point_at(id, None);
        self.sync(id);
        self.later(move |host| {
            if !(host.send)(Request::Input { pane: id, at: (host.clock)(), bytes }) {
                (host.report)(Report::NotSent(id));
            }
        });
    }
}
