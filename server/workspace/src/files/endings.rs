//! Gives edited text the line endings of the file that it came from. A browser's text box knows only LF.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

/// After this, lines that may be unchanged count as changed.
const PATIENCE: Duration = Duration::from_secs(2);

/// A line keeps its own ending or that of the line that it replaces. Any other gets the commonest.
pub fn restore(old: &str, new: &str) -> String {
    let ((old_lines, old_endings), (new_lines, new_endings)) = (split(old), split(new));
    let count = |ending: &&str| old_endings.iter().filter(|other| *other == ending).count();
    let usual = ["\r", "\r\n", "\n"].into_iter().max_by_key(count).unwrap_or("\n");
    let mut endings = vec![usual; new_lines.len()];
    if old_endings.iter().any(|ending| !["", usual].contains(ending)) {
        let deadline = Some(Instant::now() + PATIENCE);
        for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, deadline)
        {
            let (DiffTag::Equal | DiffTag::Replace, from, to) = step.as_tag_tuple() else { continue };
            for (from, to) in from.zip(to).filter(|(from, _)| !old_endings[*from].is_empty()) {
                endings[to] = old_endings[from];
            }
        }
    }
    let lines = new_lines.into_iter().zip(new_endings).zip(endings);
    lines.flat_map(|((line, given), ending)| [line, if given.is_empty() { "" } else { ending }]).collect()
}

/// The lines, and the ending of each.
fn split(mut text: &str) -> (Vec<&str>, Vec<&str>) {
    let mut parts = (Vec::new(), Vec::new());
    while !text.is_empty() {
        let (line, rest) = text.split_at(text.find(['\r', '\n']).unwrap_or(text.len()));
        let (ending, rest) = rest.split_at(if rest.starts_with("\r\n") { 2 } else { rest.len().min(1) });
        parts.extend([(line, ending)]);
        text = rest;
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_keeps_its_ending_and_new_ones_get_the_commonest() {
        assert_eq!(restore("a\r\nb", "a\nnew\nb"), "a\r\nnew\r\nb");
        assert_eq!(restore("a\r\nb\nc\r\nd\re\r\n", "top\na\nB\nc\nd\ne\n"), "top\r\na\r\nB\nc\r\nd\re\r\n");
        assert_eq!(restore("a\r\nb\nc", "a\nb\nc\nd"), "a\r\nb\nc\nd");
        assert_eq!((restore("", "a\r\n"), restore("a\r\n", "")), ("a\n".to_owned(), String::new()));
    }

    proptest::proptest! {
        #[test]
        fn text_that_only_passed_through_a_text_box_is_as_it_was(text in "[ab\r\n]{0,30}") {
            assert_eq!(restore(&text, &text.replace("\r\n", "\n").replace('\r', "\n")), text);
        }
    }
}
