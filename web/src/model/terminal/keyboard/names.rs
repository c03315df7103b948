//! From the DOM's names for keys to the terminal's.

use overpane_shared::keys::{Key, KeyPress, Location, Mods};

use super::{KeyEvent, Platform};

/// The keys of a US keyboard besides letters and digits: each one's `code`, and what it types without and with Shift.
const PUNCTUATION: [(&str, char, char); 12] = [
    ("Backquote", '`', '~'),
    ("Minus", '-', '_'),
    ("Equal", '=', '+'),
    ("BracketLeft", '[', '{'),
    ("BracketRight", ']', '}'),
    ("Backslash", '\\', '|'),
    ("Semicolon", ';', ':'),
    ("Quote", '\'', '"'),
    ("Comma", ',', '<'),
    ("Period", '.', '>'),
    ("Slash", '/', '?'),
    ("Space", ' ', ' '),
];

/// `keyCode` is never used: some browsers give Ctrl-C the code of Enter.
pub(super) fn press(event: &KeyEvent, mods: Mods, platform: Platform) -> Option<KeyPress> {
    let location = match event.code.as_str() {
        "ShiftRight" | "ControlRight" | "AltRight" | "MetaRight" => Location::Right,
        code if code.starts_with("Numpad") => Location::Keypad,
        _ => Location::Standard,
    };
    let us = us_key(&event.code);
    let by_place = us.map(|(plain, shifted)| if mods.contains(Mods::SHIFT) { shifted } else { plain });
    let (name, typed) = match event.key.as_str() {
        "Process" | "Unidentified" | "Dead" | "" => (event.code.as_str(), by_place),
        "Enter" if mods.contains(Mods::CTRL) => ("Enter", by_place),
        name => match name.parse::<char>() {
            // Option has already turned the key into another character.
            Ok(typed) if platform == Platform::Mac && mods.contains(Mods::ALT) && !typed.is_ascii() => {
                (name, by_place)
            }
            Ok(typed) if typed.is_control() => (event.code.as_str(), by_place),
            typed => (name, typed.ok()),
        },
    };
    let key = match (typed, us) {
        (Some(typed), Some((plain, shifted))) if typed == shifted && mods.contains(Mods::SHIFT) => {
            Key::Char(plain)
        }
        (Some(typed), _) => Key::Char(typed.to_lowercase().next()?),
        (None, _) => named(name)?,
    };
    let base = us.map(|(plain, _)| plain).filter(|&plain| typed.is_some() && Key::Char(plain) != key);
    Some(KeyPress { key, mods, action: event.action, location, typed, base })
}

fn us_key(code: &str) -> Option<(char, char)> {
    if let Some(letter) = code.strip_prefix("Key") {
        return letter.parse().ok().map(|letter: char| (letter.to_ascii_lowercase(), letter));
    }
    if let Some(digit) = code.strip_prefix("Digit") {
        return Some((digit.parse().ok()?, ")!@#$%^&*(".chars().nth(digit.parse().ok()?)?));
    }
    PUNCTUATION.iter().find(|(name, ..)| *name == code).map(|&(_, plain, shifted)| (plain, shifted))
}

fn named(name: &str) -> Option<Key> {
    Some(match name {
        "ContextMenu" => Key::Menu,
        "Shift" => Key::Shift,
        "Control" => Key::Control,
        "Alt" => Key::Alt,
        "Meta" | "Super" => Key::Super,
        "CapsLock" => Key::CapsLock,
        "NumLock" => Key::NumLock,
        // The rest are called what a person would call them.
        name => {
            name.trim_start_matches("Arrow")
                .parse::<KeyPress>()
                .ok()
                .filter(|press| press.typed.is_none())?
                .key
        }
    })
}
