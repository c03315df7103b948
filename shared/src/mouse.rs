//! Mouse and focus reports.

use crate::keys::Mods;
use crate::modes::{ModeFlags, Modes, MouseFormat, MouseMode};

/// The numbers are the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Left = 0,
    Middle = 1,
    Right = 2,
    WheelUp = 64,
    WheelDown = 65,
    WheelLeft = 66,
    WheelRight = 67,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gesture {
    Press(Button),
    Release(Button),
    Drag(Button),
    Move,
}

/// The report for a gesture in a cell, counted from 0. It is empty if the program has not asked for it.
pub fn encode(gesture: Gesture, col: u16, row: u16, mods: Mods, modes: &Modes) -> Vec<u8> {
    const NO_BUTTON: u32 = 3;
    const MOTION: u32 = 32;
    let sgr = modes.mouse_format == MouseFormat::Sgr;
    let mut code = match (gesture, modes.mouse) {
        (_, MouseMode::Off) => return Vec::new(),
        (Gesture::Press(button), _) => button as u32,
        (_, MouseMode::Press) => return Vec::new(),
        (Gesture::Release(button), _) if sgr => button as u32,
        (Gesture::Release(_), _) => NO_BUTTON,
        (Gesture::Drag(button), MouseMode::Drag | MouseMode::Motion) => button as u32 + MOTION,
        (Gesture::Move, MouseMode::Motion) => NO_BUTTON + MOTION,
        _ => return Vec::new(),
    };
    if modes.mouse != MouseMode::Press {
        code += u32::from((mods & (Mods::SHIFT | Mods::ALT | Mods::CTRL)).bits()) << 2;
    }
    let (x, y) = (u32::from(col) + 1, u32::from(row) + 1);
    let fields = [code, x, y].map(|field| field + 32).into_iter();
    let fields: Option<Vec<u8>> = match modes.mouse_format {
        MouseFormat::Sgr => {
            let last = if matches!(gesture, Gesture::Release(_)) { 'm' } else { 'M' };
            return format!("\x1b[<{code};{x};{y}{last}").into_bytes();
        }
        MouseFormat::Utf8 => fields.map(char::from_u32).collect::<Option<String>>().map(String::into_bytes),
        // A cell that one byte cannot name is not reported, which is better than a click elsewhere.
        MouseFormat::Legacy => fields.map(|field| u8::try_from(field).ok()).collect(),
    };
    fields.map(|fields| [b"\x1b[M".as_slice(), &fields].concat()).unwrap_or_default()
}

/// The report for gaining or losing focus. It is empty if the program has not asked for it.
pub fn encode_focus(focused: bool, modes: &Modes) -> Vec<u8> {
    match (modes.flags.contains(ModeFlags::FOCUS_REPORTS), focused) {
        (false, _) => Vec::new(),
        (true, true) => b"\x1b[I".into(),
        (true, false) => b"\x1b[O".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(gesture: Gesture, col: u16, mouse: MouseMode, mouse_format: MouseFormat) -> Vec<u8> {
        encode(gesture, col, 4, Mods::CTRL, &Modes { mouse, mouse_format, ..Modes::default() })
    }

    #[test]
    fn each_mode_hears_only_its_own_gestures() {
        let left = Button::Left;
        let gestures = [Gesture::Press(left), Gesture::Release(left), Gesture::Drag(left), Gesture::Move];
        let modes = [MouseMode::Off, MouseMode::Press, MouseMode::Click, MouseMode::Drag, MouseMode::Motion];
        for (count, mode) in modes.into_iter().enumerate() {
            let heard = gestures.map(|gesture| !report(gesture, 0, mode, MouseFormat::Sgr).is_empty());
            assert_eq!(heard, [0, 1, 2, 3].map(|index| index < count), "{mode:?}");
        }
    }

    #[test]
    fn each_format_names_the_cell_or_says_nothing() {
        let release = |col, format| report(Gesture::Release(Button::Right), col, MouseMode::Click, format);
        assert_eq!(release(299, MouseFormat::Sgr), b"\x1b[<18;300;5m");
        assert_eq!(release(299, MouseFormat::Utf8), "\x1b[M3\u{14c}%".as_bytes());
        assert_eq!(release(222, MouseFormat::Legacy), b"\x1b[M3\xff%");
        assert_eq!(release(223, MouseFormat::Legacy), b"");
    }
}
