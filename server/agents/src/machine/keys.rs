//! Finds the keys that matter among the bytes sent to an agent, in any keyboard protocol.

use std::sync::LazyLock;

use regex::bytes::Regex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Enter,
    /// Esc or Ctrl+C.
    Stop,
    /// Pasted text that is no slash command.
    Paste,
    Other,
}

const PASTE_END: &[u8] = b"\x1b[201~";

/// The terminal's replies, focus reports, mouse reports and key releases are no keys.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let tokens = [
        r"(?<paste>\x1b\[200~[^/].*?(\x1b\[201~|\z))",
        r"(?<enter>\r|\n|\x1b\[13(;(1|65|129)(:1)?)?u)",
        r"(?<stop>\x03|\x1b\z|\x1b\x1b|\x1b\[(27(;(1|65|129)(:1)?)?u|99;(5|69|133)(:1)?u|27;5;99~))",
        r"(?<none>\x1b[\]P_].*?(\x07|\x1b\\)|\x1b\[([IO]|M...|[<>?][ -?]*[@-~]|[0-9;$]*[Rtny]|[0-9;:]*:3[;0-9]*[@-~]))",
        r"\x1b\[[ -?]*[@-~]|\x1b.|[^\x03\r\n\x1b]+",
    ];
    Regex::new(&format!("(?s-u){}", tokens.join("|"))).expect("the pattern is valid")
});

pub fn keys(input: &[u8]) -> impl Iterator<Item = Key> {
    // Matching a paste of megabytes would hold up every pane.
    let pasted =
        input.strip_prefix(b"\x1b[200~").filter(|text| text.first().is_some_and(|first| *first != b'/'));
    let after =
        |text: &[u8]| memchr::memmem::find(text, PASTE_END).map_or(0, |at| text.len() - at - PASTE_END.len());
    let rest = pasted.map_or(input, |text| &input[input.len() - after(text)..]);
    let others = TOKEN.captures_iter(rest).filter(|token| token.name("none").is_none()).map(|token| {
        let kinds = [("paste", Key::Paste), ("enter", Key::Enter), ("stop", Key::Stop)];
        kinds.into_iter().find(|(name, _)| token.name(name).is_some()).map_or(Key::Other, |(_, key)| key)
    });
    pasted.map(|_| Key::Paste).into_iter().chain(others)
}

pub fn has_key(input: &[u8]) -> bool {
    input.first().is_some_and(|first| *first != 0x1b) || keys(input).next().is_some()
}

/// Whether it can change what is in an input box. Esc and Ctrl+C only stop or clear.
pub fn has_edit(input: &[u8]) -> bool {
    keys(input).any(|key| key != Key::Stop)
}

/// Whether a shell would take it for the end of a command.
pub fn has_enter(input: &[u8]) -> bool {
    memchr::memchr2(b'\r', b'\n', input).is_some()
}
