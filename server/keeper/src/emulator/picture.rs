//! Output that brings a fresh terminal to where this one is, for a recording that begins in mid-run.

use std::fmt::Write;

use overpane_shared::palette::{Rgb, Slot};
use rio_vt::ansi::CursorShape;
use rio_vt::crosswords::Mode;
use rio_vt::crosswords::pos::{CharsetIndex, Cursor, StandardCharset};
use rio_vt::crosswords::square::Square;

use super::{Core, Emulator, squares};
use crate::ansi;

impl Emulator {
    /// Both screens and what decides where and how later output lands. History, tab stops and the modes of
    /// keys and the mouse are left out. `signals` goes before any sequence that the program is in the midst of.
    pub fn picture(&mut self, signals: &str) -> Vec<u8> {
        let (core, mut out) = (&mut self.core, String::new());
        if core.is_on_alt_screen() {
            core.on_main_screen(|core| {
                core.write_rows(&mut out);
                core.write_cursor(&mut out, &core.term.grid.cursor, 0);
            });
            out += "\x1b[?1049h\x1b[m\x1b(B";
        }
        core.write_rows(&mut out);
        core.write_cursor(&mut out, &core.term.grid.saved_cursor, 0);
        out += "\x1b7\x1b[m\x1b(B";

        let ((top, bottom), mode) = (core.margins(), core.term.mode());
        if bottom - top + 1 != i32::from(core.size().rows()) {
            let _ = write!(out, "\x1b[{};{}r", top + 1, bottom + 1);
        }
        let origin = mode.contains(Mode::ORIGIN).then_some(top);
        out.extend(origin.map(|_| "\x1b[?6h"));
        core.write_cursor(&mut out, &core.term.grid.cursor, origin.unwrap_or(0));
        let changes = [
            (!mode.contains(Mode::LINE_WRAP), "\x1b[?7l"),
            (mode.contains(Mode::INSERT), "\x1b[4h"),
            (!mode.contains(Mode::SHOW_CURSOR), "\x1b[?25l"),
            (core.term.cursor_shape == CursorShape::Underline, "\x1b[4 q"),
            (core.term.cursor_shape == CursorShape::Beam, "\x1b[6 q"),
        ];
        out.extend(changes.into_iter().filter(|(applies, _)| *applies).map(|(_, sequence)| sequence));
        for (slot, Rgb(r, g, b)) in &core.colors {
            let which = match slot {
                Slot::Indexed(index) => format!("4;{index}"),
                Slot::Foreground => "10".to_owned(),
                Slot::Background => "11".to_owned(),
                Slot::Cursor => "12".to_owned(),
            };
            let _ = write!(out, "\x1b]{which};rgb:{r:02x}/{g:02x}/{b:02x}\x07");
        }
        [out.as_bytes(), signals.as_bytes(), &self.filter.unfinished()].concat()
    }
}

impl Core {
    fn write_rows(&self, out: &mut String) {
        let mut runs_on = false;
        for at in 0..i32::from(self.size().rows()) {
            let row = squares::row(&self.term.grid, at);
            if !runs_on && !row.runs.is_empty() {
                let _ = write!(out, "\x1b[{}H", at + 1);
            }
            ansi::write_row(out, &row);
            runs_on = row.wrapped && self.is_filled(at);
        }
    }

    /// It needs no style to be in force, and leaves the cursor's own.
    fn write_cursor(&self, out: &mut String, cursor: &Cursor<Square>, origin: i32) {
        let at = cursor.pos.row.0.clamp(0, i32::from(self.size().rows()) - 1);
        let number = (at - origin).max(0) + 1;
        if cursor.should_wrap && self.is_filled(at) {
            // Only printing can leave a cursor beyond the last column.
            let _ = write!(out, "\x1b[{number}H");
            ansi::write_row(out, &squares::row(&self.term.grid, at));
        } else {
            let _ = write!(out, "\x1b[{number};{}H", cursor.pos.col.0 + 1);
        }
        let _ = write!(out, "\x1b[0{}m", ansi::parameters(squares::style(cursor.pending_style)));
        if cursor.charsets[CharsetIndex::G0] != StandardCharset::Ascii {
            *out += "\x1b(0";
        }
    }

    fn is_filled(&self, at: i32) -> bool {
        let row = squares::row(&self.term.grid, at);
        row.cells().last().is_some_and(|cell| cell.col + cell.width == self.size().cols())
    }
}
