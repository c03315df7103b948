//! A pane's screen, and those rows of its history that the page holds.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use overpane_shared::geometry::{Line, Point};
use overpane_shared::modes::ModeFlags;
use overpane_shared::row::{Cell, Row};
use overpane_shared::screen::{Frame, FrameError, Head, Screen};
use overpane_shared::search::{History, HistoryRange, MAX_HISTORY_ROWS};

/// How far a wrapped line is followed each way in search of a word or a link.
const LONGEST_WRAP: i64 = 50;

#[derive(Debug)]
struct Kept {
    row: Arc<Row>,
    /// False for a row last seen on the screen, which may have changed before it scrolled off.
    verified: bool,
}

#[derive(Debug, Default)]
pub struct Buffer {
    screen: Screen,
    has_frame: bool,
    history: BTreeMap<Line, Kept>,
}

/// A cell and its extent.
pub type Placed<'a> = (Range<Point>, Cell<'a>);

pub fn each_line(lines: Range<Line>) -> impl DoubleEndedIterator<Item = Line> {
    (lines.start.0..lines.end.0).map(Line)
}

impl Buffer {
    pub fn head(&self) -> &Head {
        self.screen.head()
    }

    pub fn screen(&self) -> &Screen {
        &self.screen
    }

    pub fn has_frame(&self) -> bool {
        self.has_frame
    }

    /// The line after the last.
    pub fn end(&self) -> Line {
        self.head().top.offset(self.head().size.rows().into())
    }

    /// Applies a frame. Returns the screen before, if line numbers still mean what they did there.
    pub fn advance(&mut self, frame: Frame) -> Result<Option<Screen>, FrameError> {
        let screen = Screen::after(self.has_frame.then_some(&self.screen), frame)?;
        let old = std::mem::replace(&mut self.screen, screen);
        let (before, now) = (old.head(), self.screen.head());
        let continues = before.epoch == now.epoch && before.size == now.size && before.top <= now.top;
        if !(std::mem::replace(&mut self.has_frame, true) && continues) {
            self.history.clear();
            return Ok(None);
        }
        for (line, row) in each_line(before.top..now.top).zip(old.rows()) {
            self.history.insert(line, Kept { row: row.clone(), verified: false });
        }
        Ok(Some(old))
    }

    /// Whether a frame may show the same text as before, at another size.
    pub fn may_be_resized_by(&self, frame: &Frame) -> bool {
        let is_alternate = |head: &Head| head.modes.flags.contains(ModeFlags::ALT_SCREEN);
        self.has_frame
            && frame.whole
            && frame.head.epoch != self.head().epoch
            && is_alternate(&frame.head) == is_alternate(self.head())
    }

    /// Takes in fetched rows, and returns what was shown in their place until now.
    pub fn absorb(&mut self, history: History) -> Vec<(Line, Arc<Row>)> {
        let end = if history.epoch == self.head().epoch { self.head().top } else { history.first };
        let fetched = each_line(history.first..end).zip(history.rows);
        let mut replace = |line, row| self.history.insert(line, Kept { row: Arc::new(row), verified: true });
        fetched.filter_map(|(line, row)| Some((line, replace(line, row)?.row))).collect()
    }

    /// The best that is known of a line: good enough to show.
    pub fn row(&self, line: Line) -> Option<&Arc<Row>> {
        self.screen.row(line).or_else(|| self.history.get(&line).map(|kept| &kept.row))
    }

    /// A line as the terminal has it: good enough to copy.
    pub fn verified(&self, line: Line) -> Option<&Arc<Row>> {
        let kept = || self.history.get(&line).filter(|kept| kept.verified).map(|kept| &kept.row);
        self.screen.row(line).or_else(kept)
    }

    /// The first stretch of `lines` that has to be fetched.
    pub fn missing(&self, lines: Range<Line>) -> Option<HistoryRange> {
        let head = self.head();
        let lines = each_line(lines.start.max(head.oldest)..lines.end.min(head.top));
        let mut missing = lines.filter(|&line| self.verified(line).is_none());
        let first = missing.next()?;
        let last =
            missing.take_while(|line| line.since(first) < MAX_HISTORY_ROWS.into()).last().unwrap_or(first);
        Some(HistoryRange { epoch: head.epoch, first, count: last.since(first) as u16 + 1 })
    }

    pub fn held(&self) -> usize {
        self.history.len()
    }

    pub fn keep_only(&mut self, wanted: impl Fn(Line) -> bool) {
        self.history.retain(|&line, _| wanted(line));
    }

    pub fn drop_unverified_outside(&mut self, lines: Range<Line>) {
        self.history.retain(|line, kept| kept.verified || lines.contains(line));
    }

    /// The rows that wrap into one line with this one.
    pub fn unwrapped(&self, line: Line) -> Range<Line> {
        let wraps = |line: &Line| self.row(*line).is_some_and(|row| row.wrapped);
        let first =
            each_line(line.offset(-LONGEST_WRAP)..line).rev().take_while(wraps).last().unwrap_or(line);
        let below = each_line(line..line.offset(LONGEST_WRAP)).take_while(wraps).count();
        first..line.offset(below as i64 + 1).min(self.end())
    }

    /// The cells of the unwrapped line around a point, and which of them holds the point.
    pub fn cells_around(&self, point: Point) -> Option<(Vec<Placed<'_>>, usize)> {
        let rows = each_line(self.unwrapped(point.line)).filter_map(|line| Some((line, self.row(line)?)));
        let extent = |line, cell: Cell| {
            Point { line, col: cell.col }..Point { line, col: cell.col.saturating_add(cell.width) }
        };
        let cells: Vec<_> =
            rows.flat_map(|(line, row)| row.cells().map(move |cell| (extent(line, cell), cell))).collect();
        let index = cells.iter().position(|(extent, _)| extent.contains(&point))?;
        Some((cells, index))
    }
}

/// The columns of one line that lie between two points, in reading order.
pub fn columns_between(points: &Range<Point>, line: Line) -> Range<u16> {
    if line < points.start.line || line > points.end.line {
        return 0..0;
    }
    let start = if line == points.start.line { points.start.col } else { 0 };
    start..if line == points.end.line { points.end.col } else { u16::MAX }
}

/// Whether any part of a cell is in those columns.
pub fn touches(columns: &Range<u16>, cell: &Cell) -> bool {
    !columns.is_empty() && cell.col < columns.end && columns.start < cell.col.saturating_add(cell.width)
}

/// The stretch of items around one that all pass a test.
pub fn stretch<T>(items: &[T], index: usize, belongs: impl Fn(&T) -> bool) -> Range<usize> {
    let before = items[..index].iter().rev().take_while(|item| belongs(item)).count();
    index - before..index + 1 + items[index + 1..].iter().take_while(|item| belongs(item)).count()
}
