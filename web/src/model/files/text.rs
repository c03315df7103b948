//! A file's text in lines, and finding words in it or in its preview.

use std::ops::Range;

use crate::model::code::MAX_LINE;
use crate::model::decisions::markdown::{Element, Node};

pub const MAX_MATCHES: usize = 5000;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The lines' byte ranges, cut as `str::lines` cuts them.
    pub lines: Vec<Range<usize>>,
    /// No line is wider than this many characters.
    pub columns: usize,
}

/// A letter's width in columns. It errs on the wide side.
pub fn width(letter: char) -> usize {
    if letter == '\t' { 4 } else { 1 + usize::from(letter >= '\u{1100}') }
}

impl Layout {
    pub fn of(text: &str) -> Self {
        let (mut layout, mut at) = (Self::default(), 0);
        for (whole, line) in text.split_inclusive('\n').zip(text.lines()) {
            layout.lines.push(at..at + line.len());
            layout.columns = layout.columns.max(line.chars().take(MAX_LINE).map(width).sum());
            at += whole.len();
        }
        layout
    }

    pub fn line_at(&self, byte: usize) -> usize {
        self.lines.partition_point(|line| line.start <= byte).saturating_sub(1)
    }
}

/// The colours of a text that has been edited since they were found. The lines before and after the edit keep theirs.
pub fn carried<T: Clone + Default>(colours: &[T], before: &str, now: &str) -> Vec<T> {
    let (old, new): (Vec<&str>, Vec<&str>) = (before.lines().collect(), now.lines().collect());
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end =
        old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let source = |at: usize| match at {
        _ if at >= new.len() - end => Some(at + old.len() - new.len()),
        _ => Some(at).filter(|at| *at <= start && *at < old.len() - end),
    };
    (0..new.len()).map(|at| source(at).and_then(|at| colours.get(at)).cloned().unwrap_or_default()).collect()
}

/// Where a caret belongs once a box has another text, in UTF-16 units. It keeps to the part that has not changed.
pub fn moved_caret(before: &str, now: &str, caret: u32) -> u32 {
    let [old, new] = [before, now].map(|text| text.encode_utf16().collect::<Vec<_>>());
    let rest = old.get(caret as usize..).unwrap_or_default();
    let is_above = !new.starts_with(&old[..old.len() - rest.len()]);
    if is_above { new.len().saturating_sub(rest.len()) as u32 } else { caret }
}

/// Finds the query in the text, ignoring case.
pub fn matches(text: &str, query: &str) -> Vec<Range<usize>> {
    // A letter whose small form has another length stays, so that places hold.
    let small =
        |letter: char| letter.to_lowercase().next().filter(|small| small.len_utf8() == letter.len_utf8());
    let fold = |text: &str| text.chars().map(|letter| small(letter).unwrap_or(letter)).collect::<String>();
    if query.is_empty() {
        return Vec::new();
    }
    fold(text).match_indices(&fold(query)).take(MAX_MATCHES).map(|(at, found)| at..at + found.len()).collect()
}

/// The matches that touch a part of the text, counted from its start, and which of them is the current one.
pub fn within(
    matches: &[Range<usize>],
    part: &Range<usize>,
    current: usize,
) -> (Vec<Range<usize>>, Option<usize>) {
    let first = matches.partition_point(|found| found.end <= part.start);
    let touching = matches[first..].iter().take_while(|found| found.start < part.end);
    let own =
        touching.map(|found| found.start.saturating_sub(part.start)..found.end.min(part.end) - part.start);
    (own.collect(), current.checked_sub(first))
}

/// Whether a match may run on from the end of this element into what follows it.
pub fn is_inline(element: &Element) -> bool {
    matches!(
        element,
        Element::Link(_) | Element::Local(_) | Element::Plain("em" | "strong" | "del" | "code" | "span")
    )
}

/// What a preview shows as text, with a line break after each block.
pub fn shown(nodes: &[Node], text: &mut String) {
    for node in nodes {
        match node {
            Node::Text(part) => text.push_str(part),
            Node::Element(Element::Picture(_), _) => {}
            Node::Element(element, children) => {
                shown(children, text);
                text.extend((!is_inline(element)).then_some('\n'));
            }
        }
    }
}

/// For a selection of several lines: where the first begins, and the text from there with a tab before each line that
/// is not empty. Places count UTF-16 units, as a text box does.
pub fn indented(text: &str, start: u32, end: u32) -> Option<(u32, String)> {
    let units: Vec<u16> = text.encode_utf16().take(end as usize).collect();
    let (before, selected) = units.split_at_checked(start as usize)?;
    let start = before.iter().rposition(|unit| *unit == u16::from(b'\n')).map_or(0, |at| at + 1);
    let lines = String::from_utf16_lossy(&units[start..]);
    let lines = lines.split_inclusive('\n').flat_map(|line| [if line == "\n" { "" } else { "\t" }, line]);
    selected.contains(&u16::from(b'\n')).then(|| (start as u32, lines.collect()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::decisions::markdown::document;

    #[test]
    fn lines_leave_out_their_endings() {
        let layout = Layout::of("é\r\n\n\t日");
        assert_eq!((&layout.lines[..], layout.columns), (&[0..2, 4..4, 5..9][..], 6));
        assert_eq!([0, 4, 8].map(|byte| layout.line_at(byte)), [0, 1, 2]);
    }

    #[test]
    fn selected_lines_are_indented_from_their_starts() {
        assert_eq!(indented("😀\nab\n\nc\nd", 4, 9), Some((3, "\tab\n\n\tc\n".to_owned())));
        assert_eq!(indented("ab\nc", 0, 2), None);
    }

    #[test]
    fn colours_stay_with_their_lines_through_an_edit() {
        assert_eq!(carried(&[1, 2, 3], "a\nb\nc", "a\nbb\nnew\nc"), [1, 2, 0, 3]);
        assert_eq!(carried(&[1, 2, 3], "a\nb\nc", "c"), [3]);
    }

    #[test]
    fn a_match_keeps_its_place_after_letters_that_change_length_with_their_case() {
        assert_eq!(matches("İẞ Été ÉTÉ", "été"), [6..11, 12..17]);
    }

    #[test]
    fn a_preview_is_searched_as_it_reads_and_not_as_it_is_written() {
        let mut text = String::new();
        shown(&document("# Top\none **two**\n[three](four.md) ![five](x.png)"), &mut text);
        assert_eq!(text, "Top\none two three \n");
        let found = matches(&text, "e t");
        assert_eq!(within(&found, &(8..11), 0), (vec![Range { start: 0, end: 1 }], Some(0)));
    }
}
