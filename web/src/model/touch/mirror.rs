//! What a keyboard on the screen has typed.
//!
//! Such a keyboard edits a text box and sends few keys: it reopens words, corrects them, and revises what was
//! dictated. So it is left its box, and the program gets the difference.

/// The text in the box that the program has had.
#[derive(Debug, Default)]
pub struct Mirror(String);

#[derive(Debug, PartialEq, Eq)]
pub struct Edit {
    pub backspaces: usize,
    pub text: String,
}

impl Mirror {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Catches up with the box. While an input method has yet to settle on its text, only with what was deleted.
    pub fn follow(&mut self, now: &str, is_settled: bool) -> Edit {
        let same = self.0.chars().zip(now.chars()).take_while(|(old, new)| old == new);
        let same: usize = same.map(|(letter, _)| letter.len_utf8()).sum();
        let backspaces = self.0.drain(same..).count();
        let text = if is_settled { &now[same..] } else { "" };
        self.0 += text;
        Edit { backspaces, text: text.to_owned() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is sent for these states of the box, with `<` for a backspace.
    fn sent(boxes: &[(&str, bool)]) -> String {
        let mut mirror = Mirror::default();
        let edits = boxes.iter().map(|(now, is_settled)| mirror.follow(now, *is_settled));
        edits.map(|edit| "<".repeat(edit.backspaces) + &edit.text).collect()
    }

    #[test]
    fn a_word_that_is_reopened_is_not_sent_again() {
        assert_eq!(sent(&[("hello", true), ("hello", false), ("hell", false), ("hell", true)]), "hello<");
    }

    #[test]
    fn a_revised_word_is_retyped_from_where_it_differs() {
        assert_eq!(sent(&[("café teh", true), ("café the ", true)]), "café teh<<he ");
    }

    #[test]
    fn only_what_an_input_method_settles_on_is_sent() {
        assert_eq!(sent(&[("ㄱ", false), ("가", false), ("간", true), ("간ㄷ", false)]), "간");
    }
}
