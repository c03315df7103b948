//! Keys, typed text and input methods.

use overpane_shared::keys::{Action, Key, KeyPress, Mods, encode, encode_text};
use overpane_shared::pane::PaneId;
use web_sys::{CompositionEvent, InputEvent, KeyboardEvent};

use crate::dom;
use crate::model::terminal::keyboard::{KeyEvent, Meaning};
use crate::terminal::Command;
use crate::terminal::state::State;

fn read(event: &KeyboardEvent, action: Action) -> KeyEvent {
    let mut mods = super::mods(event.shift_key(), event.alt_key(), event.ctrl_key(), event.meta_key());
    mods.set(Mods::CAPS_LOCK, event.get_modifier_state("CapsLock"));
    mods.set(Mods::NUM_LOCK, event.get_modifier_state("NumLock"));
    KeyEvent {
        key: event.key(),
        code: event.code(),
        key_code: event.key_code(),
        mods,
        alt_graph: event.get_modifier_state("AltGraph"),
        composing: event.is_composing(),
        action: if event.repeat() { Action::Repeat } else { action },
        time: event.time_stamp(),
    }
}

impl State {
    pub(super) fn key(&mut self, id: PaneId, event: &KeyboardEvent, action: Action) {
        let modes = self.modes(id);
        self.input.key_has_pasted = (action == Action::Press).then_some(false);
        match self.input.keyboard.read(&read(event, action), &modes) {
            Meaning::Browser => return,
            // Holding Ctrl on the way to a copy must not count as typing, which clears the selection.
            Meaning::Send(press) if action == Action::Release || press.key.is_modifier() => {
                return self.send_report(id, encode(&press, &modes));
            }
            // In a pane with no program, Tab and the like are free to leave it.
            Meaning::Send(_) if self.panes.get(&id).is_some_and(|pane| pane.stopped) => return,
            Meaning::Send(press)
                if press == KeyPress::new(Key::Backspace, Mods::empty())
                    && !self.has_sticky()
                    && self.box_takes("deleteContentBackward") =>
            {
                return;
            }
            Meaning::Send(press) => {
                let press = self.with_sticky(press);
                self.type_bytes(id, encode(&press, &modes));
            }
            Meaning::Copy => self.command(id, Command::Copy),
            Meaning::SelectAll => self.command(id, Command::SelectAll),
            Meaning::Top => self.command(id, Command::ScrollToTop),
            Meaning::Bottom => self.command(id, Command::ScrollToBottom),
            Meaning::PageUp => {
                self.change_view(id, |view| _ = view.scroll_by(-(view.height() - 1.0).max(1.0)))
            }
            Meaning::PageDown => {
                self.change_view(id, |view| _ = view.scroll_by((view.height() - 1.0).max(1.0)))
            }
        }
        event.prevent_default();
    }

    pub(super) fn before_input(&mut self, id: PaneId, event: &InputEvent) {
        let kind = event.input_type();
        if event.is_composing() || kind.contains("Composition") || self.box_takes(&kind) {
            return;
        }
        event.prevent_default();
        let modes = self.modes(id);
        let key = |key| encode(&KeyPress::new(key, Mods::empty()), &modes);
        let bytes = match kind.as_str() {
            "insertText" | "insertReplacementText" => encode_text(&event.data().unwrap_or_default(), &modes),
            // A keyboard on the screen ends its word and breaks the line with one key.
            _ if !dom::is_touch() && self.input.keyboard.just_composed(event.time_stamp()) => return,
            "insertLineBreak" | "insertParagraph" => key(Key::Enter),
            "deleteContentBackward" => key(Key::Backspace),
            _ => return,
        };
        self.type_bytes(id, bytes);
    }

    pub(super) fn composition_began(&mut self, id: PaneId) {
        self.input.composing = true;
        self.change_view(id, |view| view.scroll_to(1.0));
        self.rest_input(id);
    }

    pub(super) fn composition_changed(&mut self, id: PaneId, event: &CompositionEvent) {
        if let Some(mount) = self.mount_of(id) {
            mount.overlay.show_preedit(&event.data().unwrap_or_default());
        }
    }

    pub(super) fn composition_ended(&mut self, id: PaneId, event: &CompositionEvent) {
        self.input.composing = false;
        self.input.keyboard.composition_ended(event.time_stamp());
        if dom::is_touch() {
            self.read_box(id, true, false);
            return;
        }
        self.type_bytes(id, encode_text(&event.data().unwrap_or_default(), &self.modes(id)));
        let Some(mount) = self.mount_of(id) else { return };
        mount.overlay.show_preedit("");
        // Not now: a Korean input method begins its next composition at once, and emptying would end it.
        let empty = move |state: &mut Self| {
            if !state.input.composing {
                state.mount_of(id).into_iter().for_each(|mount| mount.overlay.input.set_value(""));
            }
        };
        self.handle.after(100, empty).forget();
    }
}
