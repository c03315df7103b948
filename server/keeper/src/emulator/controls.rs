//! Backspace, tab and the line feeds, where the emulator parts from xterm.

use rio_vt::crosswords::Mode;
use rio_vt::crosswords::pos::{Column, Line, Pos};
use rio_vt::performer::handler::Handler;

use super::Core;
use super::squares::WITHIN_TAB;

impl Core {
    pub(super) fn control(&mut self, byte: u8) {
        match byte {
            b'\x08' => self.backspace(),
            b'\t' => self.tab(),
            _ => {
                self.term.newline();
                self.cancel_wrap();
            }
        }
    }

    /// With mode 45 it goes on to the end of the row above.
    fn backspace(&mut self) {
        let wraps_back = self.wraps_backward && self.term.mode().contains(Mode::LINE_WRAP);
        let (last, cursor) = (Column(self.term.columns() - 1), &mut self.term.grid.cursor);
        match cursor.pos {
            _ if wraps_back && cursor.should_wrap => cursor.should_wrap = false,
            Pos { row: Line(row @ 1..), col: Column(0) } if wraps_back => {
                cursor.pos = Pos::new(Line(row - 1), last)
            }
            _ => self.term.backspace(),
        }
    }

    /// Marks the squares that it passes if nothing is in them, so that they are copied as a tab.
    fn tab(&mut self) {
        let Pos { row, col: from } = self.term.grid.cursor.pos;
        self.term.move_forward_tabs(1);
        let to = self.term.grid.cursor.pos.col;
        let passed = &mut self.term.grid[row][from..to];
        if passed.iter().all(|square| square.raw() == 0) {
            for (index, square) in passed.iter_mut().enumerate() {
                square.set_c(if index == 0 { '\t' } else { WITHIN_TAB });
            }
        }
    }
}
