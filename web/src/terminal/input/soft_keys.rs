//! The keyboards of a touch screen: the one on it, the key bar, and one that is attached.

use gloo_utils::{body, window};
use overpane_shared::keys::{Action, Key, KeyPress, Mods, encode, encode_text};
use overpane_shared::pane::PaneId;
use overpane_shared::paste;
use web_sys::{InputEvent, KeyboardEvent};

use crate::dom;
use crate::model::touch::mirror::{Edit, Mirror};
use crate::terminal::Report;
use crate::terminal::state::State;

#[derive(Default)]
pub struct SoftKeys {
    mirror: Mirror,
    /// Held for the next key.
    sticky: Mods,
}

impl State {
    /// Whether the browser is to make an edit in the hidden box, to be read from there.
    pub(super) fn box_takes(&self, kind: &str) -> bool {
        let deletes = kind.starts_with("delete") && !self.input.soft.mirror.is_empty();
        dom::is_touch() && (deletes || matches!(kind, "insertText" | "insertReplacementText"))
    }

    pub(super) fn box_edited(&mut self, id: PaneId, event: &InputEvent) {
        if !dom::is_touch() {
            return;
        }
        // Android composes every word, and a program that waits for one letter cannot wait for a space.
        let is_android = window().navigator().user_agent().is_ok_and(|agent| agent.contains("Android"));
        let is_plain = event.data().is_some_and(|word| word.is_ascii());
        let at_once = is_plain && (is_android || !self.input.soft.sticky.is_empty());
        self.read_box(id, !event.is_composing() || at_once, event.input_type() == "deleteContentBackward");
    }

    pub(super) fn read_box(&mut self, id: PaneId, is_settled: bool, is_backspace: bool) -> Option<()> {
        let (modes, overlay) = (self.modes(id), &self.panes.get(&id)?.mount.as_ref()?.overlay);
        let mut mirror = std::mem::take(&mut self.input.soft.mirror);
        let Edit { backspaces, text } = mirror.follow(&overlay.input.value(), is_settled);
        if is_settled {
            overlay.show_preedit("");
        }
        // One press can delete an emoji of many code points, and the program knows that too.
        let backspaces = if is_backspace && text.is_empty() { backspaces.min(1) } else { backspaces };
        let mut bytes = encode(&KeyPress::new(Key::Backspace, Mods::empty()), &modes).repeat(backspaces);
        let key = match text.parse() {
            Ok('\n') => Some(KeyPress::new(Key::Enter, Mods::empty())),
            Ok(_) if self.input.soft.sticky.is_empty() => None,
            Ok(letter @ 'A'..='Z') => {
                Some(KeyPress::new(Key::Char(letter.to_ascii_lowercase()), Mods::SHIFT))
            }
            Ok(letter) => Some(KeyPress::new(Key::Char(letter), Mods::empty())),
            Err(_) => None,
        };
        bytes.extend(match key {
            Some(key) => encode(&self.with_sticky(key), &modes),
            // From the keyboard's own clipboard.
            None if text.contains('\n') => paste::encode(&text, &modes),
            None => encode_text(&text, &modes),
        });
        self.type_bytes(id, bytes);
        self.input.soft.mirror = mirror;
        if key.is_some() {
            self.empty_box(id);
        }
        Some(())
    }

    /// After any other input the program's line is no longer what the box holds, so nothing in it may be revised.
    pub(super) fn empty_box(&mut self, id: PaneId) {
        if !std::mem::take(&mut self.input.soft.mirror).is_empty() {
            self.input.composing = false;
            let input = self.mount_of(id).map(|mount| mount.overlay.input.clone());
            self.later(|_| input.into_iter().for_each(|input| input.set_value("")));
        }
    }

    pub(super) fn with_sticky(&mut self, press: KeyPress) -> KeyPress {
        let mods = press.mods | self.input.soft.sticky;
        self.set_sticky(Mods::empty());
        KeyPress { mods, ..press }
    }

    pub(super) fn has_sticky(&self) -> bool {
        !self.input.soft.sticky.is_empty()
    }

    pub(super) fn set_sticky(&mut self, mods: Mods) {
        if std::mem::replace(&mut self.input.soft.sticky, mods) != mods {
            self.report(Report::Sticky(mods));
        }
    }

    /// It calls up the keyboard, since a letter usually follows.
    pub fn toggle_sticky(&mut self, id: PaneId, mods: Mods) {
        self.finish_word(id);
        self.empty_box(id);
        self.set_sticky(self.input.soft.sticky ^ mods);
        if self.has_sticky() {
            self.focus(id);
        }
    }

    pub fn press_bar_key(&mut self, id: PaneId, press: KeyPress) {
        self.finish_word(id);
        let press = self.with_sticky(press);
        self.type_bytes(id, encode(&press, &self.modes(id)));
    }

    fn finish_word(&mut self, id: PaneId) {
        if self.input.composing {
            self.read_box(id, true, false);
        }
    }

    /// No terminal takes the focus by itself on a touch screen, so the first key of a real keyboard finds none.
    pub(super) fn stray_key(&mut self, event: &KeyboardEvent) {
        let Some(id) = self.current.filter(|id| self.panes.get(id).is_some_and(|pane| pane.is_shown()))
        else {
            return;
        };
        if dom::is_touch() && event.target() == Some(body().into()) {
            self.focus(id);
            let (handle, event) = (self.handle.clone(), event.clone());
            self.later(move |_| handle.with(|state| state.key(id, &event, Action::Press)));
        }
    }
}
