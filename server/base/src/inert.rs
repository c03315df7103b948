//! Keeps text from programs and people from steering whatever shows it.

/// Controls, line separators, and what overrides the direction of the text that follows.
pub fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line, with such characters written as escapes.
pub fn printable(text: &str) -> String {
    replace(text, &[], |character| character.escape_default().to_string())
}

/// The same, but line breaks and tabs stay.
pub fn printable_block(text: &str) -> String {
    replace(text, &['\n', '\t'], |character| character.escape_default().to_string())
}

/// The same JSON value. Its writer has escaped only the controls below the space.
pub fn json(text: &str) -> String {
    replace(text, &['\n'], |character| format!("\\u{:04x}", u32::from(character)))
}

/// For a notification, where an escape would be noise: such characters go, or become a space if they were one.
pub fn plain(text: &str, kept: &[char]) -> String {
    replace(text, kept, |character| if character.is_whitespace() { " " } else { "" }.to_owned())
}

fn replace(text: &str, kept: &[char], with: impl Fn(char) -> String) -> String {
    let mut inert = String::with_capacity(text.len());
    for character in text.chars() {
        match steers(character) && !kept.contains(&character) {
            true => inert += &with(character),
            false => inert.push(character),
        }
    }
    inert
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "a\x1b[2J\u{9b}\x7f\u{202e}\u{2066}\r\n\tb";

    #[test]
    fn what_steers_is_escaped_or_dropped() {
        assert_eq!(printable(HOSTILE), r"a\u{1b}[2J\u{9b}\u{7f}\u{202e}\u{2066}\r\n\tb");
        assert_eq!(printable_block(&printable(HOSTILE)), printable(HOSTILE));
        assert!(printable_block(HOSTILE).ends_with("\\r\n\tb"));
        assert_eq!(plain(HOSTILE, &[]), "a[2J   b");
    }

    #[test]
    fn json_keeps_its_value() {
        let text = json(&serde_json::to_string(HOSTILE).unwrap());
        assert!(!text.contains(steers), "{text:?}");
        assert_eq!(serde_json::from_str::<String>(&text).unwrap(), HOSTILE);
    }

    #[test]
    fn any_language_and_emoji_pass() {
        let text = "שלום\u{200f} می\u{200c}خواهم 👨\u{200d}👩 é";
        assert_eq!([printable(text), plain(text, &[]), json(text)], [text; 3]);
    }
}
