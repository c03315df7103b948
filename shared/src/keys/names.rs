//! Keys as a person names them, such as `ctrl+c`.

use std::str::FromStr;

use super::{Key, KeyPress, Mods};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a key: use one character, or enter, tab, esc, space, backspace, delete, insert, up, down, \
     left, right, home, end, pageup, pagedown or f1 to f24, after any of ctrl+, alt+, shift+ and super+"
)]
pub struct UnknownKey(String);

impl FromStr for KeyPress {
    type Err = UnknownKey;

    fn from_str(name: &str) -> Result<Self, UnknownKey> {
        let (mut mods, mut rest) = (Mods::empty(), name);
        while let Some((held, after)) = rest.split_once('+').and_then(|(a, b)| Some((modifier(a)?, b))) {
            (mods, rest) = (mods | held, after);
        }
        match key(rest).ok_or_else(|| UnknownKey(name.to_owned()))? {
            Key::Char(letter @ 'A'..='Z') => {
                // `Ctrl+C` is how many people write ctrl+c.
                let shift = if mods.contains(Mods::CTRL) { Mods::empty() } else { Mods::SHIFT };
                Ok(Self::new(Key::Char(letter.to_ascii_lowercase()), mods | shift))
            }
            key => Ok(Self::new(key, mods)),
        }
    }
}

fn modifier(name: &str) -> Option<Mods> {
    Some(match name.to_ascii_lowercase().as_str() {
        "ctrl" | "control" => Mods::CTRL,
        "alt" | "meta" | "option" => Mods::ALT,
        "shift" => Mods::SHIFT,
        "super" | "cmd" => Mods::SUPER,
        _ => return None,
    })
}

fn key(name: &str) -> Option<Key> {
    if let Ok(single) = name.parse() {
        return Some(Key::Char(single));
    }
    Some(match name.to_ascii_lowercase().as_str() {
        "enter" | "return" => Key::Enter,
        "tab" => Key::Tab,
        "esc" | "escape" => Key::Escape,
        "space" => Key::Char(' '),
        "backspace" => Key::Backspace,
        "delete" | "del" => Key::Delete,
        "insert" => Key::Insert,
        "up" => Key::Up,
        "down" => Key::Down,
        "left" => Key::Left,
        "right" => Key::Right,
        "home" => Key::Home,
        "end" => Key::End,
        "pageup" => Key::PageUp,
        "pagedown" => Key::PageDown,
        name => Key::F(name.strip_prefix('f')?.parse().ok().filter(|number| (1..=24).contains(number))?),
    })
}
