//! The kitty keyboard protocol: <https://sw.kovidgoyal.net/kitty/keyboard-protocol/>.

use super::{Action, Key, KeyPress, Location, Mods, csi_form};
use crate::modes::KittyFlags;

pub(super) fn encode(press: &KeyPress, flags: KittyFlags) -> Option<String> {
    let all_keys = flags.contains(KittyFlags::ALL_KEYS);
    let event_types = flags.contains(KittyFlags::EVENT_TYPES);
    if press.action == Action::Release && !event_types {
        return None;
    }
    let mods = if all_keys { press.mods } else { press.mods.held() };
    if !all_keys {
        if let Some(text) = press.text() {
            return Some(text.into());
        }
        // These keep their bytes, so that `reset` can be typed after a program crashed in this mode.
        let kept = match press.key {
            key if key.is_modifier() => return None,
            Key::Enter => Some('\r'),
            Key::Tab => Some('\t'),
            Key::Backspace => Some('\x7f'),
            _ => None,
        };
        if let Some(byte) = kept.filter(|_| mods.is_empty()) {
            return (press.action != Action::Release).then(|| byte.into());
        }
    }

    let (number, last) = keypad_number(press).map(|number| (number, 'u')).or_else(|| form(press))?;
    let mut key = number.to_string();
    if flags.contains(KittyFlags::ALTERNATE_KEYS) && press.location != Location::Keypad {
        let shifted = press.typed.filter(|&typed| mods.contains(Mods::SHIFT) && u32::from(typed) != number);
        key = join(':', [key, code(shifted), code(press.base)]);
    }
    let modifiers = match press.action {
        Action::Repeat if event_types => format!("{}:2", mods.parameter()),
        Action::Release => format!("{}:3", mods.parameter()),
        _ if mods.is_empty() => String::new(),
        _ => mods.parameter().to_string(),
    };
    let text = code(press.text().filter(|_| flags.contains(KittyFlags::ASSOCIATED_TEXT)));
    let parameters = join(';', [key, modifiers, text]);
    Some(format!("\x1b[{}{last}", if parameters == "1" { "" } else { &parameters }))
}

/// Text that belongs to no key is reported with the key number 0.
pub(super) fn keyless(typed: char) -> String {
    if typed.is_control() { typed.into() } else { format!("\x1b[0;;{}u", u32::from(typed)) }
}

fn code(key: Option<char>) -> String {
    key.map(|key| u32::from(key).to_string()).unwrap_or_default()
}

/// Empty fields at the end are left out.
fn join(separator: char, [first, second, third]: [String; 3]) -> String {
    format!("{first}{separator}{second}{separator}{third}").trim_end_matches(separator).to_owned()
}

fn form(press: &KeyPress) -> Option<(u32, char)> {
    let side = if press.location == Location::Right { 6 } else { 0 };
    let number = match press.key {
        Key::Char(key) => key.into(),
        Key::Enter => 13,
        Key::Tab => 9,
        Key::Backspace => 127,
        Key::Escape => 27,
        // `CSI R` would read as a cursor position report.
        Key::F(3) => return Some((13, '~')),
        Key::F(number @ 13..) => 57376 + u32::from(number - 13),
        Key::CapsLock => 57358,
        Key::NumLock => 57360,
        Key::Menu => 57363,
        Key::Shift => 57441 + side,
        Key::Control => 57442 + side,
        Key::Alt => 57443 + side,
        Key::Super => 57444 + side,
        key => return csi_form(key),
    };
    Some((number, 'u'))
}

fn keypad_number(press: &KeyPress) -> Option<u32> {
    use Key::{Char, Delete, Down, End, Enter, Home, Insert, Left, PageDown, PageUp, Right, Up};
    let in_order = "0123456789./*-+".chars().map(Char).chain([Enter, Char('='), Char(',')]);
    let in_order = in_order.chain([Left, Right, Up, Down, PageUp, PageDown, Home, End, Insert, Delete]);
    let mut numbered = (57399..).zip(in_order).filter(|_| press.location == Location::Keypad);
    numbered.find(|&(_, key)| key == press.key).map(|(number, _)| number)
}
