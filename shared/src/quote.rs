//! Finds a comment's lines again after they have moved. The page and the server go by the same rule.

use std::ops::Range;

use crate::review::Comment;

/// Enough of a line to know it by.
pub fn of(line: &str) -> &str {
    &line[..line.floor_char_boundary(300)]
}

/// Where among a file's lines, each with its number, a comment's quote now stands, nearest to where it stood.
pub fn find(comment: &Comment, lines: &[(u32, &str)]) -> Option<Range<usize>> {
    let count = comment.quote.len().max(1);
    let is_quoted =
        |run: &[(u32, &str)]| run.iter().zip(&comment.quote).all(|((_, line), text)| of(line) == of(text));
    let runs = lines.windows(count).enumerate().filter(|(_, run)| is_quoted(run));
    runs.min_by_key(|(_, run)| run[0].0.abs_diff(comment.line)).map(|(first, _)| first..first + count)
}
