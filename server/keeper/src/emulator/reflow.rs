//! Changes the size, and keeps the text. The emulator's own way drops rows, and can take gigabytes.
//!
//! The main screen's rows join the history, which is laid out at the new width, and its last rows become the screen.

use overpane_shared::geometry::{Epoch, Line, Point, Size};
use overpane_shared::row::Row;
use overpane_shared::search::{self, Locate, Located, MAX_LOCATED};
use rio_vt::crosswords::pos::{self, Column, Pos};

use super::{Core, Emulator, dimensions, squares};
use crate::history::{History, LogicalLine, Numbering, Place};
use crate::lines::Lines;

/// How many resizes a viewer can miss and still find its place.
const EPOCHS_KEPT: usize = 1000;

/// The rows that come with a located point: enough to fill a view that begins there.
const ROWS_AROUND: (i64, i64) = (-64, 256);

/// The screens as the program left them. Until it writes again every resize starts from this, so that going back
/// to a size undoes the others exactly. The history meanwhile ends with the main screen's lines.
pub(super) struct Unresized {
    top: Place,
    cursor: Place,
    /// The cursor was past the last column.
    wraps: bool,
    /// Its last row was in use, so it stays at the bottom.
    is_full: bool,
    alternate: Option<(Vec<Row>, Pos)>,
}

/// What the line numbers of an epoch meant.
#[derive(Clone, Copy)]
pub(super) enum Past {
    Main(Numbering),
    Alternate { top: Line },
}

impl Emulator {
    pub fn resize(&mut self, size: Size) {
        if size == self.size() {
            return;
        }
        let (top, core) = (self.head().top, &mut self.core);
        let screens = core.unresized.take().unwrap_or_else(|| core.take_in_screens());
        let past = match core.is_on_alt_screen() {
            true => Past::Alternate { top },
            false => Past::Main(core.history.numbering(top)),
        };
        if core.past.len() == EPOCHS_KEPT {
            core.past.pop_front();
        }
        core.past.push_back((core.epoch, past));
        core.lay_out(screens, size);
        (core.region, core.epoch) = (None, core.epoch.next());
    }

    /// Begins below the lines of an earlier run.
    pub fn restore(&mut self, earlier: History) {
        let (size, core) = (self.size(), &mut self.core);
        core.history = earlier;
        core.history.end_line();
        core.history.keep(core.history_lines + usize::from(size.rows()));
        let cursor = core.history.push(&LogicalLine::default());
        core.lay_out(Unresized { top: cursor, cursor, wraps: false, is_full: true, alternate: None }, size);
        core.settle();
        core.history.keep(core.history_lines);
    }

    /// Where points of an epoch that resizes have ended are now.
    pub fn locate(&mut self, wanted: &Locate) -> Located {
        let head = self.head();
        let points = &wanted.points[..wanted.points.len().min(MAX_LOCATED)];
        let points = self.core.locate(wanted.epoch, points, head.top, head.size);
        let around = points.first().copied().flatten().map_or(head.top..head.top, |first| {
            first.line.offset(ROWS_AROUND.0).max(head.oldest)..first.line.offset(ROWS_AROUND.1).min(head.top)
        });
        Located {
            points,
            history: search::History { epoch: head.epoch, first: around.start, rows: self.rows(around) },
        }
    }
}

impl Core {
    /// Comes before output: the screen's lines leave the history again.
    pub(super) fn settle(&mut self) {
        if self.unresized.take().is_some() {
            self.history.truncate(self.top);
        }
    }

    /// Adds the main screen to the history, down to the cursor or the last row in use.
    fn take_in_screens(&mut self) -> Unresized {
        let (rows, grid) = (self.term.screen_lines() as i32, &self.term.grid);
        let alternate = self
            .is_on_alt_screen()
            .then(|| ((0..rows).map(|at| squares::row(grid, at)).collect(), grid.cursor.pos));
        self.on_main_screen(|core| {
            let (grid, mut line) = (&core.term.grid, LogicalLine::default());
            let Pos { row: pos::Line(row), col: Column(col) } = grid.cursor.pos;
            let is_used = |at: &i32| {
                squares::read(grid, *at, &mut line);
                !line.is_empty()
            };
            let last = (0..rows).rfind(is_used).unwrap_or(0).max(row);
            let (wraps, is_full) = (grid.cursor.should_wrap, last + 1 == rows);
            let (mut starts, before_cursor) = (Vec::new(), col as u16 + u16::from(wraps));
            for at in 0..=last {
                squares::read(grid, at, &mut line);
                if at == row {
                    line.reach(before_cursor.into());
                }
                starts.push(core.history.push(&line));
            }
            let cursor = starts[row as usize].right(before_cursor);
            Unresized { top: starts[0], cursor, wraps, is_full, alternate }
        })
    }

    fn lay_out(&mut self, screens: Unresized, size: Size) {
        self.blank_screen();
        self.on_main_screen(Self::blank_screen);
        self.term.resize(dimensions(size));
        self.history.set_width(size.cols());

        let (history, rows) = (&self.history, i64::from(size.rows()));
        let lowest = history.end().offset(-rows).max(history.oldest());
        let own = history.point_of(screens.top).filter(|_| !screens.is_full).map_or(lowest, |top| top.line);
        self.top = history.first_after_parts(own.max(lowest));
        let (shown, cursor) = (history.rows(self.top..history.end()), history.point_of(screens.cursor));
        let mut cursor = cursor.unwrap_or(Point { line: self.top, col: 0 });
        if screens.wraps && cursor.col == 0 && cursor.line > self.top {
            cursor = Point { line: cursor.line.offset(-1), col: size.cols() };
        }
        let (row, col) = (cursor.line.since(self.top).clamp(0, rows - 1), cursor.col);
        self.on_main_screen(|core| core.fill_screen(&shown, row as i32, col));

        if let Some((shown, cursor)) = &screens.alternate {
            let above = (cursor.row.0 + 1 - rows as i32).max(0);
            let col = cursor.col.0.min(usize::from(size.cols()) - 1) as u16;
            let unwrapped = |row: &Row| Row { wrapped: false, ..row.clone() };
            let shown: Vec<Row> = shown.iter().skip(above as usize).map(unwrapped).collect();
            self.fill_screen(&shown, cursor.row.0 - above, col);
        }
        self.unresized = Some(screens);
    }

    /// Leaves the emulator's own resize nothing to move.
    fn blank_screen(&mut self) {
        let (cols, rows, grid) = (self.term.columns(), self.term.screen_lines(), &mut self.term.grid);
        grid.truncate();
        (0..rows as i32).for_each(|at| grid[pos::Line(at)].recycle(cols));
        (grid.cursor.pos, grid.cursor.should_wrap) = (Pos::default(), false);
    }

    fn fill_screen(&mut self, shown: &[Row], row: i32, col: u16) {
        let (cols, rows, grid) = (self.term.columns(), self.term.screen_lines(), &mut self.term.grid);
        grid.clear_history();
        (0..rows as i32).zip(shown).for_each(|(at, row)| squares::write(grid, at, row));
        grid.cursor.pos = Pos::new(pos::Line(row), Column(usize::from(col).min(cols - 1)));
        grid.cursor.should_wrap = usize::from(col) == cols;
    }

    fn locate(&mut self, epoch: Epoch, points: &[Point], top: Line, size: Size) -> Vec<Option<Point>> {
        let within = |point: Point| Point { col: point.col.min(size.cols()), ..point };
        match self.past.iter().find(|(past, _)| *past == epoch).map(|(_, past)| *past) {
            None => vec![None; points.len()],
            Some(Past::Alternate { top: old }) => {
                let moved = |point: &Point| {
                    let row =
                        Some(point.line.since(old)).filter(|row| (0..size.rows().into()).contains(row))?;
                    Some(within(Point { line: top.offset(row), ..*point }))
                };
                points.iter().map(moved).collect()
            }
            Some(Past::Main(numbering)) => {
                let is_borrowed = self.unresized.is_none();
                if is_borrowed {
                    self.unresized = Some(self.take_in_screens());
                }
                let moved = |point: &Point| self.history.point_of(self.history.place_of(*point, numbering)?);
                let points = points.iter().map(|point| moved(point).map(within)).collect();
                if is_borrowed {
                    self.settle();
                }
                points
            }
        }
    }
}
