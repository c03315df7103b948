//! A pane's rows as one view has them: as they are, or wrapped to a window of its own.

use std::iter::successors;

use overpane_shared::geometry::{Line, Point, Size};
use overpane_shared::screen::CursorShape;

use super::buffer::{Buffer, each_line};
use super::wrap::{Slice, wrap};

/// A very long line is wrapped in parts, which begin at the multiples of this.
const PART: u64 = 64;

#[derive(Clone, Copy)]
pub struct Projection<'a> {
    pub buffer: &'a Buffer,
    /// `None` is the pane's own size.
    pub window: Option<Size>,
}

impl Projection<'_> {
    pub fn size(self) -> Size {
        self.window.unwrap_or(self.buffer.head().size)
    }

    pub fn cursor(self) -> Point {
        let head = self.buffer.head();
        Point {
            line: head.top.offset(head.cursor.row.into()),
            col: head.cursor.col.min(head.size.cols() - 1),
        }
    }

    /// The slice that holds a point, and those below it.
    pub fn down_from(self, point: Point) -> impl Iterator<Item = Slice> {
        let mut first = self.paragraph(point.line);
        first.drain(..index_of(&first, point));
        let next = move |slices: &Vec<Slice>| {
            let line = self.lines_around(slices[0].start.line).1.offset(1);
            (line < self.buffer.end()).then(|| self.paragraph(line))
        };
        successors(Some(first), next).flatten()
    }

    /// The slice that holds a point, and those above it.
    pub fn up_from(self, point: Point) -> impl Iterator<Item = Slice> {
        let mut first = self.paragraph(point.line);
        first.truncate(index_of(&first, point) + 1);
        let next = move |slices: &Vec<Slice>| {
            let line = slices[0].start.line;
            (line > self.buffer.head().oldest).then(|| self.paragraph(line.offset(-1)))
        };
        successors(Some(first), next).flat_map(|slices| slices.into_iter().rev())
    }

    /// Where the view begins when it is scrolled as far down as it goes.
    pub fn lowest(self) -> Point {
        let top = Point { line: self.buffer.head().top, col: 0 };
        let Some(window) = self.window else { return top };
        let has_text = |line: &Line| self.buffer.row(*line).is_some_and(|row| !row.text().is_empty());
        let last = each_line(top.line..self.buffer.end()).rfind(has_text).max(Some(self.cursor().line));
        let slices =
            self.up_from(Point { line: last.unwrap_or(top.line), col: u16::MAX }).take(window.rows().into());
        let on_screen = slices.take_while(|slice| slice.last_line() >= top.line);
        on_screen.last().map_or(top, |slice| slice.start)
    }

    /// Where it begins while it follows the output: at the end, unless that would hide the cursor.
    pub fn following(self) -> Point {
        let (lowest, is_hidden) = (self.lowest(), self.buffer.head().cursor.shape == CursorShape::Hidden);
        match self.window.filter(|_| !is_hidden && self.cursor() < lowest) {
            Some(window) => self.up_from(self.cursor()).take((window.rows() / 2 + 1).into()).last(),
            None => None,
        }
        .map_or(lowest, |slice| slice.start)
    }

    fn paragraph(self, line: Line) -> Vec<Slice> {
        let (first, last) = self.lines_around(line);
        let rows: Option<Vec<_>> =
            each_line(first..last.offset(1)).map(|line| self.buffer.row(line)).collect();
        match self.narrower().zip(rows) {
            Some((cols, rows)) => wrap(first, &rows, cols, Some(self.cursor())),
            None => vec![Slice::whole(line, self.buffer.row(line).cloned())],
        }
    }

    /// The first and the last of the rows that are wrapped together with one.
    fn lines_around(self, line: Line) -> (Line, Line) {
        let continues = |line: &Line| {
            let above = self.buffer.row(line.offset(-1)).filter(|_| *line > self.buffer.head().oldest);
            !line.0.is_multiple_of(PART)
                && above.is_some_and(|row| row.wrapped)
                && self.buffer.row(*line).is_some()
        };
        if self.narrower().is_none() {
            return (line, line);
        }
        let first = successors(Some(line), |line| continues(line).then(|| line.offset(-1))).last();
        let last = successors(Some(line), |line| Some(line.offset(1)).filter(continues)).last();
        (first.unwrap_or(line), last.unwrap_or(line))
    }

    fn narrower(self) -> Option<u16> {
        self.window.map(Size::cols).filter(|cols| *cols < self.buffer.head().size.cols())
    }
}

fn index_of(slices: &[Slice], point: Point) -> usize {
    slices.partition_point(|slice| slice.start <= point).saturating_sub(1)
}
