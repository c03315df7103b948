//! xterm's key encoding, with `modifyOtherKeys`.

use super::{Action, Key, KeyPress, Location, Mods, csi_form};
use crate::modes::{ModeFlags, Modes};

pub(super) fn encode(press: &KeyPress, modes: &Modes) -> Option<String> {
    let mods = press.mods.held();
    if press.action == Action::Release {
        return None;
    }
    if let Some(last) = application_keypad(press, modes) {
        return Some(format!("\x1bO{last}"));
    }
    if let Some(code) = modified_other_key(press, modes.modify_other_keys) {
        return Some(format!("\x1b[27;{};{code}~", mods.parameter()));
    }
    let plain = match press.key {
        // A new line in agents, and the same as Enter in shells.
        Key::Enter if mods == Mods::SHIFT => "\n".into(),
        Key::Enter if modes.flags.contains(ModeFlags::NEW_LINE) => "\r\n".into(),
        Key::Enter => "\r".into(),
        Key::Tab if mods.contains(Mods::SHIFT) => "\x1b[Z".into(),
        Key::Tab => "\t".into(),
        Key::Backspace if mods.contains(Mods::CTRL) => "\x08".into(),
        Key::Backspace => "\x7f".into(),
        Key::Escape => "\x1b".into(),
        Key::Char(_) if mods.contains(Mods::SUPER) => return None,
        Key::Char(key) if mods.contains(Mods::CTRL) => control(press).or(press.typed).unwrap_or(key).into(),
        Key::Char(key) => press.typed.unwrap_or(key).into(),
        key => return function_key(key, mods, modes),
    };
    Some(if mods.contains(Mods::ALT) { format!("\x1b{plain}") } else { plain })
}

fn function_key(key: Key, mods: Mods, modes: &Modes) -> Option<String> {
    let (number, last) = match key {
        // As terminfo has them for xterm.
        Key::F(number @ 13..) => return function_key(Key::F(number - 12), mods | Mods::SHIFT, modes),
        Key::Menu => (29, '~'),
        key => csi_form(key)?,
    };
    Some(if !mods.is_empty() {
        format!("\x1b[{number};{}{last}", mods.parameter())
    } else if last == '~' {
        format!("\x1b[{number}~")
    } else if matches!(key, Key::F(_)) || modes.flags.contains(ModeFlags::APP_CURSOR) {
        format!("\x1bO{last}")
    } else {
        format!("\x1b[{last}")
    })
}

/// As in xterm, Num Lock overrides the mode, so that the keypad still types at a shell's prompt.
fn application_keypad(press: &KeyPress, modes: &Modes) -> Option<char> {
    let applies = modes.flags.contains(ModeFlags::APP_KEYPAD)
        && press.location == Location::Keypad
        && (press.mods - Mods::CAPS_LOCK).is_empty();
    match press.key {
        Key::Enter if applies => Some('M'),
        Key::Char(key @ '*'..='9') if applies => Some(char::from(key as u8 + 0x40)),
        _ => None,
    }
}

/// The code to report, if the level asks for this combination. Level 1 leaves well-known ones alone.
fn modified_other_key(press: &KeyPress, level: u8) -> Option<u32> {
    let mods = press.mods.held();
    let beyond_shift = !(mods - Mods::SHIFT).is_empty();
    let (code, at_one, at_two) = match press.key {
        Key::Enter => ('\r', mods.intersects(Mods::CTRL | Mods::SHIFT), !mods.is_empty()),
        Key::Tab => ('\t', mods.contains(Mods::CTRL), beyond_shift),
        Key::Escape => ('\x1b', false, !mods.is_empty()),
        Key::Backspace => ('\x7f', false, beyond_shift),
        Key::Char(key) => {
            let has_no_byte = mods.contains(Mods::CTRL) && control(press).is_none();
            (press.typed.unwrap_or(key), has_no_byte, beyond_shift)
        }
        _ => return None,
    };
    ((level == 1 && at_one) || (level >= 2 && at_two)).then_some(code.into())
}

/// The control character for Ctrl and a key. On a layout with no Latin letters, the key's place decides.
fn control(press: &KeyPress) -> Option<char> {
    Some(match press.typed.filter(char::is_ascii).or(press.base)? {
        ' ' | '2' => '\0',
        key @ '3'..='7' => char::from(key as u8 - b'3' + 0x1b),
        '8' | '?' => '\x7f',
        '/' | '-' => '\x1f',
        key @ '@'..='~' => char::from(key as u8 & 0x1f),
        _ => return None,
    })
}
