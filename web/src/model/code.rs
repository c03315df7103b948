//! Cuts a line of code where its colour or its marking changes.

use std::ops::Range;

use overpane_shared::code::{Kind, Span};

/// A browser takes seconds to lay out a minified file's one line.
pub const MAX_LINE: usize = 10_000;

#[derive(Debug, PartialEq, Eq)]
pub struct Piece<'a> {
    pub text: &'a str,
    pub kind: Option<Kind>,
    /// Which of the marks covers it.
    pub mark: Option<usize>,
}

/// Spans and marks are in bytes and in order. Those that do not fit the text lose none of it.
pub fn pieces<'a>(text: &'a str, spans: &[Span], marks: &[Range<usize>]) -> Vec<Piece<'a>> {
    let edges = spans.iter().flat_map(|span| [span.start, span.end]);
    let edges = edges.chain(marks.iter().flat_map(|mark| [mark.start, mark.end])).chain([0, text.len()]);
    let mut edges: Vec<usize> = edges.filter(|edge| text.is_char_boundary(*edge)).collect();
    edges.sort_unstable();
    edges.dedup();
    let piece = |pair: &[usize]| {
        let at = pair[0];
        let span = spans.get(spans.partition_point(|span| span.end <= at));
        let mark = marks.partition_point(|mark| mark.end <= at);
        Piece {
            text: &text[at..pair[1]],
            kind: span.filter(|span| span.start <= at).map(|span| span.kind),
            mark: marks.get(mark).filter(|range| range.start <= at).map(|_| mark),
        }
    };
    edges.windows(2).map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_cuts_through_colours_and_a_span_that_does_not_fit_loses_no_text() {
        let span = |start, end| Span { start, end, kind: Kind::Keyword };
        let cut = pieces("let é", &[span(0, 3), span(5, 99)], &[2..4, 50..60]);
        let cut: Vec<_> = cut.iter().map(|piece| (piece.text, piece.kind.is_some(), piece.mark)).collect();
        assert_eq!(
            cut,
            [("le", true, None), ("t", true, Some(0)), (" ", false, Some(0)), ("é", false, None)]
        );
    }
}
