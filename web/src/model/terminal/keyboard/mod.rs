//! Decides what a browser's key event means in a terminal.
//!
//! Plain text is left to the browser, which alone knows what dead keys and input methods make of a key, and
//! comes back as an input event.

mod names;
#[cfg(test)]
mod tests;

use overpane_shared::keys::{Action, Key, KeyPress, Location, Mods};
use overpane_shared::modes::{KittyFlags, ModeFlags, Modes};

/// The `keyCode` of a key that went through an input method.
const THROUGH_IME: u32 = 229;

/// In milliseconds. Safari reports the key that ended a composition after the end itself.
const AFTER_COMPOSITION: f64 = 50.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Platform {
    Mac,
    Windows,
    #[default]
    Other,
}

/// The fields of a DOM `KeyboardEvent`.
#[derive(Clone, Debug, Default)]
pub struct KeyEvent {
    pub key: String,
    pub code: String,
    pub key_code: u32,
    pub mods: Mods,
    pub alt_graph: bool,
    pub composing: bool,
    pub action: Action,
    pub time: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// The browser goes on to type, compose or paste.
    Browser,
    Send(KeyPress),
    Copy,
    SelectAll,
    PageUp,
    PageDown,
    Top,
    Bottom,
}

#[derive(Debug, Default)]
pub struct Keyboard {
    pub platform: Platform,
    pub option_is_alt: bool,
    after_dead_key: bool,
    composed_at: Option<f64>,
    /// By `code`, the keys whose press the program got. It gets no other key's release.
    down: Vec<(String, KeyPress)>,
}

impl Keyboard {
    pub fn composition_ended(&mut self, time: f64) {
        (self.composed_at, self.after_dead_key) = (Some(time), false);
    }

    /// Whether an event at that time belongs to the key that ended a composition.
    pub fn just_composed(&self, time: f64) -> bool {
        self.composed_at.is_some_and(|ended| time - ended < AFTER_COMPOSITION)
    }

    pub fn read(&mut self, event: &KeyEvent, modes: &Modes) -> Meaning {
        let held =
            self.down.iter().position(|(code, _)| *code == event.code).map(|at| self.down.swap_remove(at).1);
        if event.action == Action::Release {
            let release =
                |press| Meaning::Send(KeyPress { action: Action::Release, mods: event.mods, ..press });
            return held.map_or(Meaning::Browser, release);
        }
        let mods = self.shortcut_mods(event);
        let is_shortcut = !(mods.held() - Mods::SHIFT).is_empty();
        if event.key == "Dead" && !is_shortcut {
            self.after_dead_key = true;
            return Meaning::Browser;
        }
        let Some(press) = names::press(event, mods, self.platform) else { return Meaning::Browser };
        if event.composing
            || (event.key_code == THROUGH_IME && self.ime_keeps(&press, is_shortcut, event.time))
        {
            return Meaning::Browser;
        }
        let accented = !press.key.is_modifier() && std::mem::take(&mut self.after_dead_key);
        if let Some(meaning) = self.shortcut(&press, modes) {
            return meaning;
        }
        let is_text = press.text().is_some();
        if is_text && accented {
            return Meaning::Browser;
        }
        self.down.push((event.code.clone(), press));
        // Not every browser types while it believes Ctrl is held, as it does for AltGr on Windows.
        let as_key = event.mods.contains(Mods::CTRL)
            || modes.kitty.contains(KittyFlags::ALL_KEYS)
            || (press.location == Location::Keypad && modes.flags.contains(ModeFlags::APP_KEYPAD));
        if is_text && !as_key { Meaning::Browser } else { Meaning::Send(press) }
    }

    /// An input method that is on but idle marks every key as its own, even those it has no use for.
    fn ime_keeps(&self, press: &KeyPress, is_shortcut: bool, time: f64) -> bool {
        // If the input method passes one of these on, an input event follows.
        let edits = matches!(press.key, Key::Char(_) | Key::Enter | Key::Backspace);
        self.just_composed(time) || (edits && !is_shortcut)
    }

    /// The modifiers, less those that only chose which character the key types.
    fn shortcut_mods(&self, event: &KeyEvent) -> Mods {
        let both = Mods::CTRL | Mods::ALT;
        let types = event.key.chars().count() == 1 || event.key == "Dead";
        let chooses = match self.platform {
            Platform::Mac => !self.option_is_alt && event.mods & both == Mods::ALT,
            // There, Ctrl with Alt stands for AltGr.
            Platform::Windows if event.mods.contains(both) => {
                event.alt_graph || !event.key.starts_with(char::is_alphanumeric)
            }
            _ => event.alt_graph,
        };
        let mods = if types && chooses { event.mods - both } else { event.mods };
        // A Mac's keypad always types, and has no Num Lock to say so.
        if self.platform == Platform::Mac && event.code.starts_with("Numpad") {
            mods | Mods::NUM_LOCK
        } else {
            mods
        }
    }

    fn shortcut(&self, press: &KeyPress, modes: &Modes) -> Option<Meaning> {
        const CTRL_SHIFT: Mods = Mods::CTRL.union(Mods::SHIFT);
        const CTRL_ALT: Mods = Mods::CTRL.union(Mods::ALT);
        let ctrl = |letter| Meaning::Send(KeyPress::new(Key::Char(letter), Mods::CTRL));
        let key = match (press.key, press.base) {
            (Key::Char(key), Some(latin)) if !key.is_ascii() => Key::Char(latin),
            (key, _) => key,
        };
        let (mac, scrolls) = (self.platform == Platform::Mac, !modes.flags.contains(ModeFlags::ALT_SCREEN));
        Some(match (press.mods.held(), key) {
            (CTRL_SHIFT, Key::Char('c')) | (Mods::CTRL, Key::Insert) => Meaning::Copy,
            (CTRL_SHIFT, Key::Char('v')) | (Mods::SHIFT, Key::Insert) => Meaning::Browser,
            (CTRL_ALT, Key::Char(kept @ ('w' | 't' | 'n'))) => ctrl(kept),
            (Mods::SHIFT, Key::PageUp) if scrolls => Meaning::PageUp,
            (Mods::SHIFT, Key::PageDown) if scrolls => Meaning::PageDown,
            (Mods::SHIFT, Key::Home) if scrolls => Meaning::Top,
            (Mods::SHIFT, Key::End) if scrolls => Meaning::Bottom,
            (Mods::SUPER, Key::Char('c')) if mac => Meaning::Copy,
            (Mods::SUPER, Key::Char('a')) if mac => Meaning::SelectAll,
            (Mods::SUPER, Key::Left) if mac => ctrl('a'),
            (Mods::SUPER, Key::Right) if mac => ctrl('e'),
            (Mods::SUPER, Key::Backspace) if mac => ctrl('u'),
            (mods, Key::Char(_)) if mac && mods.contains(Mods::SUPER) => Meaning::Browser,
            _ => return None,
        })
    }
}
