//! Selections, and their text.

use std::ops::Range;

use overpane_shared::geometry::{Line, Point};
use overpane_shared::row::{Attrs, Row};

use super::buffer::{Buffer, Placed, columns_between, each_line, stretch, touches};

/// Besides blanks, these end a word. Paths, URLs and flags are one word.
const SEPARATORS: &str = "()[]{}<>'\"`,;|│┃║，。、「」（）";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Character,
    Word,
    Line,
    Block,
}

/// Where the pointer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub cell: Point,
    pub right_half: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    unit: Unit,
    /// The unit where it began.
    anchor: Range<Point>,
    /// For a block, the top left and the bottom right corner.
    points: Range<Point>,
    /// What it held before a resize moved it, until that has been compared.
    moved_text: Option<String>,
}

impl Selection {
    pub fn begin(unit: Unit, spot: Spot, buffer: &Buffer) -> Self {
        let anchor = unit_at(unit, spot, buffer);
        Self { unit, points: anchor.clone(), anchor, moved_text: None }
    }

    /// All of history and the screen, down to the last text.
    pub fn all(buffer: &Buffer) -> Self {
        let head = buffer.head();
        let has_text = |line: &Line| buffer.row(*line).is_some_and(|row| !row.text().is_empty());
        let last = each_line(head.top..buffer.end()).rfind(has_text).unwrap_or(head.top);
        let start = Point { line: head.oldest, col: 0 };
        Self {
            unit: Unit::Character,
            anchor: start..start,
            points: start..Point { line: last, col: head.size.cols() },
            moved_text: None,
        }
    }

    pub fn extend(&mut self, spot: Spot, buffer: &Buffer) {
        self.moved_text = None;
        let reached = unit_at(self.unit, spot, buffer);
        self.points = self.anchor.start.min(reached.start)..self.anchor.end.max(reached.end);
        let Range { start, end } = &mut self.points;
        if self.unit == Unit::Block && start.col > end.col {
            std::mem::swap(&mut start.col, &mut end.col);
        }
    }

    pub fn corners(&self) -> [Point; 4] {
        [self.points.start, self.points.end, self.anchor.start, self.anchor.end]
    }

    /// At its corners' new places. `before` has the rows that it was on.
    pub fn moved(&self, [start, end, from, to]: [Point; 4], before: &Buffer) -> Self {
        let moved_text = self.moved_text.clone().or_else(|| self.text(before));
        Self { unit: self.unit, anchor: from..to, points: start..end, moved_text }
    }

    /// Whether it has turned out to hold other text since it was moved, as when the program drew anew.
    pub fn was_misplaced(&mut self, buffer: &Buffer) -> bool {
        let Some(text) = self.moved_text.as_ref().and_then(|_| self.text(buffer)) else { return false };
        let letters = |text: &str| text.split_whitespace().collect::<String>();
        self.moved_text.take().is_some_and(|before| letters(&before) != letters(&text))
    }

    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    pub fn lines(&self) -> Range<Line> {
        self.points.start.line..self.points.end.line.offset(1)
    }

    pub fn columns(&self, line: Line) -> Range<u16> {
        if self.unit == Unit::Block && self.lines().contains(&line) {
            self.points.start.col..self.points.end.col
        } else {
            columns_between(&self.points, line)
        }
    }

    /// The selected part of a row, with the line break after it if there is one.
    pub fn slice(&self, line: Line, row: &Row) -> String {
        let columns = self.columns(line);
        let cells: Vec<_> = row.cells().filter(|cell| touches(&columns, cell)).collect();
        let mut text = String::new();
        for run in cells.chunk_by(|one, other| std::ptr::eq(one.run, other.run)) {
            match run[0].run.style.attrs.contains(Attrs::TAB) && self.unit != Unit::Block {
                true => text.push('\t'),
                false => text.extend(run.iter().map(|cell| cell.text)),
            }
        }
        let goes_on = self.lines().contains(&line) && line != self.points.end.line;
        if !(goes_on && row.wrapped && self.unit != Unit::Block) {
            text.truncate(text.trim_end_matches(' ').len());
            text.extend(goes_on.then_some('\n'));
        }
        text
    }

    /// `None` while some of its rows have yet to be fetched.
    pub fn text(&self, buffer: &Buffer) -> Option<String> {
        each_line(self.lines()).map(|line| Some(self.slice(line, buffer.verified(line)?))).collect()
    }
}

fn unit_at(unit: Unit, Spot { cell, right_half }: Spot, buffer: &Buffer) -> Range<Point> {
    let edge = Point { col: cell.col + u16::from(right_half), ..cell };
    match unit {
        Unit::Character | Unit::Block => edge..edge,
        Unit::Word => word_at(cell, buffer).unwrap_or(edge..edge),
        Unit::Line => {
            let lines = buffer.unwrapped(cell.line);
            Point { line: lines.start, col: 0 }..Point {
                line: lines.end.offset(-1),
                col: buffer.head().size.cols(),
            }
        }
    }
}

fn word_at(point: Point, buffer: &Buffer) -> Option<Range<Point>> {
    let (cells, index) = buffer.cells_around(point)?;
    let in_word = |(_, cell): &Placed| {
        !cell.text.starts_with(|first: char| first.is_whitespace() || SEPARATORS.contains(first))
    };
    let word = if in_word(&cells[index]) { stretch(&cells, index, in_word) } else { index..index + 1 };
    Some(cells[word.start].0.start..cells[word.end - 1].0.end)
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{at, buffer, frame};
    use super::*;

    fn dragged(unit: Unit, from: Point, to: Point) -> String {
        let buffer =
            buffer(frame(0, &["ls (src/a.rs) 日本語", "one two three four f\\", "ive six   ", "last", ""]));
        let mut selection = Selection::begin(unit, Spot { cell: from, right_half: false }, &buffer);
        selection.extend(Spot { cell: to, right_half: false }, &buffer);
        selection.text(&buffer).unwrap()
    }

    #[test]
    fn wide_characters_are_copied_whole_with_no_space_between() {
        assert_eq!(dragged(Unit::Character, at(0, 15), at(0, 17)), "日本");
    }

    #[test]
    fn only_real_line_ends_are_copied_whichever_way_the_drag_went() {
        assert_eq!(dragged(Unit::Character, at(1, 14), at(3, 2)), "four five six\nla");
        assert_eq!(dragged(Unit::Character, at(3, 2), at(1, 14)), "four five six\nla");
    }

    #[test]
    fn words_and_lines_follow_wrapping() {
        assert_eq!(dragged(Unit::Word, at(0, 6), at(0, 6)), "src/a.rs");
        assert_eq!(dragged(Unit::Word, at(2, 1), at(1, 15)), "four five");
        assert_eq!(dragged(Unit::Line, at(2, 15), at(2, 15)), "one two three four five six");
    }

    #[test]
    fn a_block_takes_the_same_columns_of_each_row() {
        assert_eq!(dragged(Unit::Block, at(1, 7), at(3, 3)), " two\n six\nt");
    }
}
