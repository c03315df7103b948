//! What has scrolled off a screen, kept and counted in logical lines. Only the rows' numbers depend on the width.

mod line;

use std::collections::VecDeque;
use std::ops::Range;

use overpane_shared::geometry::{Line, Point};
use overpane_shared::row::Row;

pub use self::line::LogicalLine;

/// For each line of the limit. Lines of 1,000 characters reach it.
const MEAN_WEIGHT: usize = 4 << 10;

/// What even the shortest history may weigh.
const LEAST_WEIGHT: usize = 4 << 20;

/// A heavier line is kept in parts, so that its start can be let go. A part ends its row at any width.
const PART_WEIGHT: usize = 256 << 10;

/// How far past its limit a history may stay after a resize has pushed the screen's lines into it.
const MOST_EXCESS: usize = 1000;

/// A cell by its line, which no resize changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Counted from the first line that there ever was.
    line: u64,
    offset: u32,
}

/// Enough to tell what rows' numbers meant at an earlier width.
#[derive(Clone, Copy, Debug)]
pub struct Numbering {
    cols: u16,
    /// One line, and the number that its first row had.
    line: u64,
    first_row: Line,
}

#[derive(Clone, Debug)]
pub struct History {
    /// Each with the number of its first row.
    lines: VecDeque<(Line, LogicalLine)>,
    /// How many have been let go.
    evicted: u64,
    /// The row after the last.
    end: Line,
    cols: u16,
    weight: usize,
    /// The next row belongs to the last line.
    is_open: bool,
    /// The last row wraps a column early, for a wide character.
    has_gap: bool,
}

impl History {
    pub fn new(first: Line, cols: u16) -> Self {
        Self {
            lines: VecDeque::new(),
            evicted: 0,
            end: first,
            cols,
            weight: 0,
            is_open: false,
            has_gap: false,
        }
    }

    pub fn of(first: Line, cols: u16, lines: Vec<LogicalLine>) -> Self {
        let mut history = Self::new(first, cols);
        history.weight = lines.iter().map(LogicalLine::weight).sum();
        history.is_open = lines.last().is_some_and(LogicalLine::goes_on);
        history.lines = lines.into_iter().map(|line| (first, line)).collect();
        history.set_width(cols);
        history
    }

    pub fn lines(&self) -> impl ExactSizeIterator<Item = &LogicalLine> {
        self.lines.iter().map(|(_, line)| line)
    }

    pub fn oldest(&self) -> Line {
        self.lines.front().map_or(self.end, |(first, _)| *first)
    }

    pub fn end(&self) -> Line {
        self.end
    }

    /// Adds a row of the present width, and says where it begins.
    pub fn push(&mut self, row: &LogicalLine) -> Place {
        let offset = match self.lines.back_mut().filter(|_| self.is_open) {
            Some((_, last)) => {
                self.weight -= last.weight();
                if self.has_gap && !row.starts_wide() {
                    last.add_blank();
                }
                let offset = last.width();
                last.append(row);
                self.weight += last.weight();
                offset
            }
            None => {
                self.weight += row.weight();
                self.lines.push_back((self.end, row.clone()));
                0
            }
        };
        (self.is_open, self.has_gap) = (row.goes_on(), row.width() + 1 == u32::from(self.cols));
        self.end = self.end.offset(1);
        Place { line: self.evicted + self.lines.len() as u64 - 1, offset }
    }

    /// Adds a row that has scrolled off the screen, and lets go of what is then past `limit` lines.
    pub fn scroll(&mut self, row: &LogicalLine, limit: usize) {
        let kept = self.lines.len().clamp(limit, limit + MOST_EXCESS);
        self.push(row);
        self.is_open &= self.lines.back().is_some_and(|(_, last)| last.weight() < PART_WEIGHT);
        self.keep(kept);
    }

    /// Lets go of all but the last lines.
    pub fn keep(&mut self, lines: usize) {
        while (self.lines.len() > lines || self.weight > (lines * MEAN_WEIGHT).max(LEAST_WEIGHT))
            && let Some((_, oldest)) = self.lines.pop_front()
        {
            (self.evicted, self.weight) = (self.evicted + 1, self.weight - oldest.weight());
        }
    }

    /// Drops the rows from this one on.
    pub fn truncate(&mut self, end: Line) {
        if end >= self.end {
            return;
        }
        while let Some((_, last)) = self.lines.pop_back_if(|(first, _)| *first >= end) {
            (self.end, self.weight) =
                (self.end.offset(-i64::from(last.row_count(self.cols))), self.weight - last.weight());
        }
        self.is_open = end < self.end;
        if let Some((first, last)) = self.lines.back_mut().filter(|_| self.is_open) {
            let row = end.since(*first) as u32;
            let (before, offset) = (last.offset_of(row - 1, self.cols), last.offset_of(row, self.cols));
            self.weight -= last.weight();
            last.cut(offset);
            (self.weight, self.has_gap) = (self.weight + last.weight(), offset - before < self.cols.into());
        }
        self.end = end;
    }

    /// The next row begins a line of its own.
    pub fn end_line(&mut self) {
        self.lines.back_mut().into_iter().for_each(|(_, last)| last.set_goes_on(false));
        self.is_open = false;
    }

    /// Numbers the rows anew, from the same oldest.
    pub fn set_width(&mut self, cols: u16) {
        (self.end, self.cols) = (self.oldest(), cols);
        for (first, line) in &mut self.lines {
            (*first, self.end) = (self.end, self.end.offset(line.row_count(cols).into()));
        }
    }

    /// Those of them that it has.
    pub fn rows(&self, wanted: Range<Line>) -> Vec<Row> {
        let from = |first: Line, row: Line| row.since(first).clamp(0, u32::MAX.into()) as u32;
        let lines =
            self.lines.range(self.index_of(wanted.start)..).take_while(|(first, _)| *first < wanted.end);
        lines
            .flat_map(|(first, line)| {
                line.rows(self.cols, from(*first, wanted.start)..from(*first, wanted.end))
            })
            .collect()
    }

    /// The first row from this one on below which every wrapped row is full, as a screen needs them.
    pub fn first_after_parts(&self, row: Line) -> Line {
        let lines = self.lines.range(self.index_of(row)..);
        let mut after_parts = lines.clone().zip(lines.skip(1)).filter(|((_, line), _)| line.goes_on());
        after_parts.next_back().map_or(row, |(_, (next, _))| *next)
    }

    /// `None` if its line is gone. Beyond its line's text, the column may be past the last.
    pub fn point_of(&self, place: Place) -> Option<Point> {
        let (first, line) = self.lines.get(usize::try_from(place.line.checked_sub(self.evicted)?).ok()?)?;
        let (row, col) = line.place_of(place.offset, self.cols);
        Some(Point { line: first.offset(row.into()), col: col.try_into().unwrap_or(u16::MAX) })
    }

    /// The present numbering, pinned to the line of a row. It stays exact for all above that.
    pub fn numbering(&self, row: Line) -> Numbering {
        let index = self.index_of(row);
        let first_row = self.lines.get(index).map_or(self.end, |(first, _)| *first);
        Numbering { cols: self.cols, line: self.evicted + index as u64, first_row }
    }

    /// Where a point of an earlier numbering lies. `None` if its line is gone.
    pub fn place_of(
        &self,
        point: Point,
        Numbering { cols, line, mut first_row }: Numbering,
    ) -> Option<Place> {
        let mut index = usize::try_from(line.checked_sub(self.evicted)?).ok()?;
        let rows = |index: usize| Some(i64::from(self.lines.get(index)?.1.row_count(cols)));
        while point.line < first_row {
            index = index.checked_sub(1)?;
            first_row = first_row.offset(-rows(index)?);
        }
        while point.line >= first_row.offset(rows(index)?) {
            (first_row, index) = (first_row.offset(rows(index)?), index + 1);
        }
        let offset = self.lines[index].1.offset_of(point.line.since(first_row) as u32, cols);
        Some(Place { line: self.evicted + index as u64, offset }.right(point.col))
    }

    /// Of the line that holds a row, or of the nearest one.
    fn index_of(&self, row: Line) -> usize {
        self.lines.partition_point(|(first, _)| *first <= row).saturating_sub(1)
    }
}

impl Place {
    pub fn right(self, columns: u16) -> Self {
        Self { offset: self.offset.saturating_add(columns.into()), ..self }
    }
}
