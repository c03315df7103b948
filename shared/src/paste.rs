//! Pasted text, as a program should get it.

use crate::modes::{ModeFlags, Modes};

/// Line ends become CR, as if typed. Other control characters are dropped: ESC could close the bracket early
/// and have the rest run as commands, and Ctrl-C would reach the line discipline.
pub fn encode(text: &str, modes: &Modes) -> Vec<u8> {
    let mut text = text.replace("\r\n", "\r").replace('\n', "\r");
    text.retain(|typed| !typed.is_control() || matches!(typed, '\r' | '\t'));
    if modes.flags.contains(ModeFlags::BRACKETED_PASTE) && !text.is_empty() {
        text = format!("\x1b[200~{text}\x1b[201~");
    }
    text.into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paste_cannot_close_its_own_bracket() {
        let modes = Modes { flags: ModeFlags::BRACKETED_PASTE, ..Modes::default() };
        assert_eq!(encode("a\x1b[201~b\u{9b}201~", &modes), b"\x1b[200~a[201~b201~\x1b[201~");
    }

    #[test]
    fn every_line_end_is_one_enter() {
        assert_eq!(encode("a\r\nb\nc\r\td", &Modes::default()), b"a\rb\rc\r\td");
    }
}
