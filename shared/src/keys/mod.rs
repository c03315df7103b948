//! Keys, and the bytes that a program expects for them.

mod kitty;
mod legacy;
mod names;
#[cfg(test)]
mod tests;

use bitflags::bitflags;

pub use self::names::UnknownKey;
use crate::modes::{KittyFlags, Modes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// What the key types with no modifier held.
    Char(char),
    Enter,
    Tab,
    Backspace,
    Escape,
    Insert,
    Delete,
    Up,
    Down,
    Left,
    Right,
    Home,
    End,
    PageUp,
    PageDown,
    /// F1 to F24.
    F(u8),
    Menu,
    Shift,
    Control,
    Alt,
    Super,
    CapsLock,
    NumLock,
}

impl Key {
    /// Whether it only changes what other keys do.
    pub fn is_modifier(self) -> bool {
        matches!(self, Self::Shift | Self::Control | Self::Alt | Self::Super | Self::CapsLock | Self::NumLock)
    }
}

bitflags! {
    /// The bits are those of the modifier parameter, less one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Mods: u8 {
        const SHIFT = 1;
        const ALT = 1 << 1;
        const CTRL = 1 << 2;
        const SUPER = 1 << 3;
        const CAPS_LOCK = 1 << 6;
        const NUM_LOCK = 1 << 7;
    }
}

impl Mods {
    /// Without the locks.
    pub fn held(self) -> Self {
        self - Self::CAPS_LOCK - Self::NUM_LOCK
    }

    fn parameter(self) -> u16 {
        u16::from(self.bits()) + 1
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    #[default]
    Press,
    Repeat,
    Release,
}

/// Tells apart keys that a keyboard has twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Location {
    #[default]
    Standard,
    Right,
    Keypad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyPress {
    pub key: Key,
    pub mods: Mods,
    pub action: Action,
    pub location: Location,
    /// What the key types with Shift and Caps Lock applied, but not Ctrl or Alt.
    pub typed: Option<char>,
    /// The key in the same place on a US keyboard, if that is another.
    pub base: Option<char>,
}

impl KeyPress {
    pub fn new(key: Key, mods: Mods) -> Self {
        let typed = match key {
            Key::Char(key) if mods.contains(Mods::SHIFT) => Some(key.to_ascii_uppercase()),
            Key::Char(key) => Some(key),
            _ => None,
        };
        Self { key, mods, action: Action::Press, location: Location::Standard, typed, base: None }
    }

    /// The text that the press enters, if it is no shortcut.
    pub fn text(&self) -> Option<char> {
        self.typed.filter(|_| self.action != Action::Release && (self.mods.held() - Mods::SHIFT).is_empty())
    }
}

/// The bytes for a key. There are none for what the program has not asked to hear of.
pub fn encode(press: &KeyPress, modes: &Modes) -> Vec<u8> {
    let enhanced = KittyFlags::DISAMBIGUATE | KittyFlags::EVENT_TYPES | KittyFlags::ALL_KEYS;
    let sequence = if modes.kitty.intersects(enhanced) {
        kitty::encode(press, modes.kitty)
    } else {
        legacy::encode(press, modes)
    };
    sequence.unwrap_or_default().into_bytes()
}

/// The bytes for text that no single key typed, as from an input method.
pub fn encode_text(text: &str, modes: &Modes) -> Vec<u8> {
    if modes.kitty.contains(KittyFlags::ALL_KEYS | KittyFlags::ASSOCIATED_TEXT) {
        text.chars().flat_map(|typed| kitty::keyless(typed).into_bytes()).collect()
    } else {
        text.into()
    }
}

/// The number and the final byte of the keys that both encodings write as `CSI number ; modifiers final`.
fn csi_form(key: Key) -> Option<(u32, char)> {
    Some(match key {
        Key::Up => (1, 'A'),
        Key::Down => (1, 'B'),
        Key::Right => (1, 'C'),
        Key::Left => (1, 'D'),
        Key::Home => (1, 'H'),
        Key::End => (1, 'F'),
        Key::Insert => (2, '~'),
        Key::Delete => (3, '~'),
        Key::PageUp => (5, '~'),
        Key::PageDown => (6, '~'),
        Key::F(number @ 1..=4) => (1, char::from(b'O' + number)),
        Key::F(number @ 5..=12) => ([15, 17, 18, 19, 20, 21, 23, 24][usize::from(number - 5)], '~'),
        _ => return None,
    })
}
