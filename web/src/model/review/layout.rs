//! Lays a file's lines out as rows, with unchanged stretches folded and comments in place.

use std::ops::{Range, RangeInclusive};

use overpane_shared::quote;
use overpane_shared::review::{Comment, Hunk, Line, Side};

/// Unchanged lines shown around a change or a comment.
const CONTEXT: usize = 3;

/// How many more a click on a fold shows, at each end that borders on something.
const STEP: usize = 20;

/// Lines and comments are named by their place in the lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Row {
    Line(usize),
    /// Before and after, side by side.
    Pair(Option<usize>, Option<usize>),
    Fold(Range<usize>),
    /// An outdated one is about lines that are no longer there.
    Comment {
        index: usize,
        outdated: bool,
    },
    /// What can be done with the hunk below.
    Hunk(usize),
}

/// Unfolded lines, by their old numbers, which hold while the file is edited.
pub type Unfolded = Vec<RangeInclusive<u32>>;

pub fn rows(
    lines: &[Line],
    hunks: &[Hunk],
    split: bool,
    unfolded: &Unfolded,
    comments: &[&Comment],
) -> Vec<Row> {
    let found: Vec<Option<usize>> = comments.iter().map(|comment| anchor(lines, comment)).collect();
    let anchors: Vec<Option<usize>> =
        found.iter().zip(comments).map(|(found, it)| found.or_else(|| former_place(lines, it))).collect();
    let is_unfolded = |number| unfolded.iter().any(|range| range.contains(&number));
    let mut shown: Vec<bool> = lines.iter().map(|line| line.old.is_some_and(is_unfolded)).collect();
    let changed = (0..lines.len()).filter(|at| lines[*at].is_changed());
    for at in changed.chain(anchors.iter().flatten().copied()) {
        shown[at.saturating_sub(CONTEXT)..lines.len().min(at + CONTEXT + 1)].fill(true);
    }

    let mut rows = Vec::new();
    let add_comments = |rows: &mut Vec<Row>, is_here: &dyn Fn(Option<usize>) -> bool| {
        let here = (0..comments.len()).filter(|index| is_here(anchors[*index]));
        rows.extend(here.map(|index| Row::Comment { index, outdated: found[index].is_none() }));
    };
    add_comments(&mut rows, &|anchor| anchor.is_none());
    let (mut at, mut hunks) = (0, hunks.iter().enumerate().peekable());
    while at < lines.len() {
        rows.extend(hunks.next_if(|(_, hunk)| hunk.first <= at + CONTEXT).map(|(index, _)| Row::Hunk(index)));
        let run = |from: usize, test: &dyn Fn(usize) -> bool| {
            from..(from..lines.len()).find(|at| !test(*at)).unwrap_or(lines.len())
        };
        let hidden = run(at, &|at| !shown[at]);
        if hidden.len() > 1 {
            at = hidden.end;
            rows.push(Row::Fold(hidden));
            continue;
        }
        let (removed, added) = if split && lines[at].is_changed() {
            let removed = run(at, &|at| lines[at].new.is_none());
            (removed.clone(), run(removed.end, &|at| lines[at].old.is_none()))
        } else {
            (at..at + 1, at..at + 1)
        };
        for step in 0..removed.len().max(added.len()) {
            let (old, new) = (removed.clone().nth(step), added.clone().nth(step));
            rows.push(if split { Row::Pair(old, new) } else { Row::Line(at) });
            add_comments(&mut rows, &|anchor| anchor.is_some() && (anchor == old || anchor == new));
        }
        at = added.end;
    }
    rows
}

/// For a comment whose lines are gone: the nearest changed line to where they stood, or else that place itself.
fn former_place(lines: &[Line], comment: &Comment) -> Option<usize> {
    let last = comment.line.saturating_add(comment.quote.len().saturating_sub(1) as u32);
    let distance = |line: &Line| Some(line.number(comment.side)?.abs_diff(last));
    let nearest = |is_wanted: &dyn Fn(&Line) -> bool| {
        (0..)
            .zip(lines)
            .filter(|(_, line)| is_wanted(line))
            .filter_map(|(at, line)| Some((distance(line)?, at)))
            .min()
    };
    let changed = nearest(&Line::is_changed).filter(|(distance, _)| *distance as usize <= STEP);
    changed.or_else(|| nearest(&|_| true)).map(|(_, at)| at)
}

/// The last line that a comment is about: where its quote now stands, nearest to where it stood.
fn anchor(lines: &[Line], comment: &Comment) -> Option<usize> {
    let numbered =
        (0..).zip(lines).filter_map(|(at, line)| Some((at, (line.number(comment.side)?, &*line.text))));
    let (places, own): (Vec<usize>, Vec<_>) = numbered.unzip();
    places[quote::find(comment, &own)?].last().copied()
}

/// A comment with no text on a line, or from there to the lines of `extended`, if they are on the same side.
pub fn begin(path: &str, lines: &[Line], at: usize, extended: Option<&Comment>) -> Option<Comment> {
    let line = lines.get(at)?;
    let extended = extended.filter(|comment| comment.path == path && line.number(comment.side).is_some());
    let side =
        extended.map_or(if line.new.is_some() { Side::New } else { Side::Old }, |comment| comment.side);
    let number = line.number(side)?;
    let (first, last) = extended.map_or((number, number), |comment| {
        (number.min(comment.line), number.max(comment.line + comment.quote.len().saturating_sub(1) as u32))
    });
    let is_in = |line: &&Line| line.number(side).is_some_and(|number| (first..=last).contains(&number));
    let quote = lines.iter().filter(is_in).map(|line| quote::of(&line.text).to_owned()).collect();
    Some(Comment { path: path.to_owned(), side, line: first, quote, ..Comment::default() })
}

pub fn is_about(comment: &Comment, line: &Line) -> bool {
    let offset = line.number(comment.side).and_then(|number| number.checked_sub(comment.line));
    offset.is_some_and(|offset| (offset as usize) < comment.quote.len())
}

/// What a click on a fold shows.
pub fn unfold(lines: &[Line], fold: &Range<usize>, wholly: bool) -> Unfolded {
    let step = if wholly { fold.len() } else { STEP.min(fold.len()) };
    let top = (fold.start > 0 || wholly).then_some(fold.start..fold.start + step);
    let bottom = (fold.end < lines.len() || top.is_none()).then_some(fold.end - step..fold.end);
    let numbers = |part: Range<usize>| Some(lines.get(part.start)?.old?..=lines.get(part.end - 1)?.old?);
    top.into_iter().chain(bottom).filter_map(numbers).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A sign for each line. An unchanged line's text is its old number.
    fn lines(signs: &str) -> Vec<Line> {
        let (mut old, mut new) = (1.., 1..);
        let line = |sign| {
            let (old, new) =
                ((sign != '+').then(|| old.next().unwrap()), (sign != '-').then(|| new.next().unwrap()));
            Line { old, new, text: old.map(|old| old.to_string()).unwrap_or_default(), ..Line::default() }
        };
        signs.chars().map(line).collect()
    }

    #[test]
    fn unchanged_stretches_fold_and_open_towards_the_change() {
        let lines = lines(&format!("{0}+{0}", " ".repeat(50)));
        let folds = |unfolded: &Unfolded| -> Vec<Row> {
            rows(&lines, &[], false, unfolded, &[])
                .into_iter()
                .filter(|row| matches!(row, Row::Fold(_)))
                .collect()
        };
        assert_eq!(folds(&Vec::new()), [Row::Fold(0..47), Row::Fold(54..101)]);
        assert_eq!(folds(&unfold(&lines, &(0..47), false)), [Row::Fold(0..27), Row::Fold(54..101)]);
        assert_eq!(folds(&unfold(&lines, &(54..101), false)), [Row::Fold(0..47), Row::Fold(74..101)]);
        assert_eq!(folds(&unfold(&lines, &(0..47), true)), [Row::Fold(54..101)]);
    }

    #[test]
    fn a_split_view_pairs_what_was_removed_with_what_replaced_it() {
        let pairs =
            [(Some(0), Some(0)), (Some(1), Some(3)), (Some(2), None), (Some(4), Some(4)), (None, Some(5))];
        assert_eq!(
            rows(&lines(" --+ +"), &[], true, &Vec::new(), &[]),
            pairs.map(|(old, new)| Row::Pair(old, new))
        );
    }

    #[test]
    fn a_comment_follows_its_lines_and_is_outdated_without_them() {
        let before = lines(" -  ");
        let comment = begin("a", &before, 3, begin("a", &before, 0, None).as_ref()).unwrap();
        assert_eq!((comment.place(), comment.quote.join(" ")), ("a:1-3".to_owned(), "1 3 4".to_owned()));
        assert_eq!(begin("a", &before, 1, Some(&comment)).unwrap().side, Side::Old);

        let laid = |signs| rows(&lines(signs), &[], false, &Vec::new(), &[&comment]);
        let placed = |outdated| Row::Comment { index: 0, outdated };
        assert_eq!(laid("++ -  ")[5..], [Row::Line(5), placed(false)]);
        assert_eq!(laid(" --+ ")[3..], [Row::Line(3), placed(true), Row::Line(4)]);
        assert_eq!(laid("--")[0], placed(true));
    }

    #[test]
    fn each_hunk_has_its_row_above_its_context() {
        let hunks = [0, 11].map(|first| Hunk { first, staged: overpane_shared::review::Staged::No });
        let rows = rows(&lines("+          +"), &hunks, false, &Vec::new(), &[]);
        assert_eq!(
            [&rows[..2], &rows[5..8]].concat(),
            [Row::Hunk(0), Row::Line(0), Row::Fold(4..8), Row::Hunk(1), Row::Line(8)]
        );
    }
}
