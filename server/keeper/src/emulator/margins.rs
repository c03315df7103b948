//! The scroll region, and the moves and edits in which the emulator parts from xterm.

use rio_vt::crosswords::Mode;
use rio_vt::crosswords::pos::{Column, Line, Pos};
use rio_vt::performer::handler::Handler;

use super::Core;

impl Core {
    /// The scroll region's first and last row. The emulator does not tell, so it is noted when it is set.
    pub(super) fn margins(&self) -> (i32, i32) {
        self.region.unwrap_or((0, i32::from(self.size().rows()) - 1))
    }

    /// DECSTBM. The emulator would take a region that lies below the screen, and then scroll no more.
    pub(super) fn set_margins(&mut self, top: u16, bottom: u16) {
        let rows = self.size().rows();
        let (top, bottom) = (top.max(1), if bottom == 0 { rows } else { bottom.min(rows) });
        if top < bottom {
            self.term.set_scrolling_region(top.into(), Some(bottom.into()));
            self.region = Some((i32::from(top) - 1, i32::from(bottom) - 1));
        }
    }

    /// CUU and CUD, which stop at a margin that they would cross on their way out of the region.
    pub(super) fn move_to_margin_at_most(&mut self, rows: i32) {
        let ((top, bottom), row) = (self.margins(), self.term.grid.cursor.pos.row.0);
        let last = i32::from(self.size().rows()) - 1;
        self.move_between(rows, if row >= top { top } else { 0 }, if row <= bottom { bottom } else { last });
    }

    /// VPR, which minds the margins in origin mode alone.
    pub(super) fn move_past_margin(&mut self, rows: i32) {
        if self.term.mode().contains(Mode::ORIGIN) {
            self.move_to_margin_at_most(rows);
        } else {
            self.move_between(rows, 0, i32::from(self.size().rows()) - 1);
        }
    }

    fn move_between(&mut self, rows: i32, first: i32, last: i32) {
        let cursor = &mut self.term.grid.cursor;
        cursor.pos.row = Line((cursor.pos.row.0 + rows).clamp(first, last));
        cursor.should_wrap = false;
    }

    /// IL and DL, which end in the first column, and do nothing outside the region.
    pub(super) fn edit_lines(&mut self, sequence: &[u8]) {
        let (top, bottom) = self.margins();
        if (top..=bottom).contains(&self.term.grid.cursor.pos.row.0) {
            self.advance(sequence);
            self.term.carriage_return();
        }
    }

    /// DCH. Asked for more than the rest of the row, the emulator would erase to the left of the cursor too.
    pub(super) fn delete_characters(&mut self, count: usize) {
        let Column(col) = self.term.grid.cursor.pos.col;
        self.term.delete_chars(count.min(self.term.columns() - col));
        self.cancel_wrap();
    }

    /// SL, SR, DECIC and DECDC: moves what lies from a column on, in all rows of the region. Right is positive.
    pub(super) fn shift_columns(&mut self, from: usize, by: i32) {
        let ((top, bottom), cursor) = (self.margins(), self.term.grid.cursor.pos);
        let count = (by.unsigned_abs() as usize).min(self.term.columns() - from);
        for row in (top..=bottom).filter(|_| (top..=bottom).contains(&cursor.row.0)) {
            self.term.grid.cursor.pos = Pos::new(Line(row), Column(from));
            if by > 0 { self.term.insert_blank(count) } else { self.term.delete_chars(count) }
        }
        self.term.grid.cursor.pos = cursor;
    }

    /// The next character then goes where the cursor is, though the one before it filled a row.
    pub(super) fn cancel_wrap(&mut self) {
        self.term.grid.cursor.should_wrap = false;
    }
}
