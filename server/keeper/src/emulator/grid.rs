//! Reads the emulator's grid as rows, modes and a cursor.

use std::ops::Range;
use std::sync::Arc;

use overpane_shared::geometry::Line;
use overpane_shared::modes::{KittyFlags, ModeFlags, Modes, MouseFormat, MouseMode};
use overpane_shared::row::Row;
use overpane_shared::screen::{Cursor, CursorShape, Head, Screen};
use rio_vt::crosswords::Mode;
use rio_vt::crosswords::grid::Grid;

use super::{Core, Emulator, squares};
use crate::history::{History, LogicalLine};
use crate::lines::{self, Lines};

impl Emulator {
    pub fn screen(&self) -> Screen {
        let (mut shown, mut line) = (self.shown.borrow_mut(), LogicalLine::default());
        shown.resize_with(self.core.term.screen_lines(), || (line.clone(), Arc::new(line.to_row())));
        for ((known, row), at) in shown.iter_mut().zip(0..) {
            squares::read(&self.core.term.grid, at, &mut line);
            if line != *known {
                *row = Arc::new(line.to_row());
                std::mem::swap(known, &mut line);
            }
        }
        Screen::new(self.head(), shown.iter().map(|(_, row)| row.clone()))
    }

    /// All that lies above the screen. While the alternate screen shows, that includes the whole main one.
    pub fn above(&mut self) -> History {
        let mut history = self.core.history.clone();
        history.truncate(self.core.top);
        if self.core.is_on_alt_screen() {
            let mut rows = self.core.on_main_screen(|core| core.screen_rows().collect());
            lines::trim_blank_end(&mut rows);
            rows.iter().for_each(|row| _ = history.push(&LogicalLine::of(row)));
            history.end_line();
        }
        history
    }

    /// In logical lines.
    pub fn history_size(&self) -> usize {
        self.core.history.lines().len()
    }
}

impl Lines for Emulator {
    fn head(&self) -> Head {
        let term = &self.core.term;
        let cursor = term.cursor();
        let shape = match cursor.content {
            rio_vt::ansi::CursorShape::Block => CursorShape::Block,
            rio_vt::ansi::CursorShape::Underline => CursorShape::Underline,
            rio_vt::ansi::CursorShape::Beam => CursorShape::Bar,
            rio_vt::ansi::CursorShape::Hidden => CursorShape::Hidden,
        };
        Head {
            epoch: self.core.epoch,
            size: self.size(),
            oldest: if self.core.is_on_alt_screen() { self.core.top() } else { self.core.history.oldest() },
            top: self.core.top(),
            cursor: Cursor { row: cursor.pos.row.0 as u16, col: cursor.pos.col.0 as u16, shape },
            modes: self.core.modes(),
            colors: self.core.colors.iter().map(|(slot, color)| (*slot, *color)).collect(),
        }
    }

    fn rows(&self, lines: Range<Line>) -> Vec<Row> {
        let (core, top) = (&self.core, self.core.top());
        let mut rows =
            if lines.start < top { core.history.rows(lines.start..lines.end.min(top)) } else { Vec::new() };
        let shown = lines.start.since(top).max(0)..lines.end.since(top);
        rows.extend(shown.map(|at| squares::row(&core.term.grid, at as i32)));
        rows
    }
}

impl Core {
    fn top(&self) -> Line {
        if self.is_on_alt_screen() { Line(self.term.lines_evicted()) } else { self.top }
    }

    fn screen_rows(&self) -> impl Iterator<Item = Row> {
        (0..self.term.screen_lines() as i32).map(|at| squares::row(&self.term.grid, at))
    }

    /// Moves what has scrolled off the main screen from the emulator to the history.
    pub(super) fn collect_history(&mut self) {
        let scrolled = self.term.history_size() as i32;
        if scrolled > 0 {
            for at in -scrolled..0 {
                squares::read(&self.term.grid, at, &mut self.scrolled);
                self.history.scroll(&self.scrolled, self.history_lines);
            }
            self.term.grid.clear_history();
            self.top = self.history.end();
        }
    }

    /// Runs `work` with the main screen in front, and leaves the alternate one untouched.
    ///
    /// The emulator hides whichever screen is behind, and clears the alternate one on the way in. So a
    /// stand-in takes the alternate screen's place for the round trip.
    pub(super) fn on_main_screen<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if !self.is_on_alt_screen() {
            return work(self);
        }
        let alt = std::mem::replace(&mut self.term.grid, Grid::new(1, 2, 0));
        self.term.swap_alt();
        let result = work(self);
        self.term.swap_alt();
        self.term.grid = alt;
        result
    }

    fn modes(&self) -> Modes {
        let mode = self.term.mode();
        let flags = [
            (Mode::APP_CURSOR, ModeFlags::APP_CURSOR),
            (Mode::APP_KEYPAD, ModeFlags::APP_KEYPAD),
            (Mode::BRACKETED_PASTE, ModeFlags::BRACKETED_PASTE),
            (Mode::FOCUS_IN_OUT, ModeFlags::FOCUS_REPORTS),
            (Mode::ALT_SCREEN, ModeFlags::ALT_SCREEN),
            (Mode::ALT_SCREEN | Mode::ALTERNATE_SCROLL, ModeFlags::ALT_SCROLL),
            (Mode::LINE_FEED_NEW_LINE, ModeFlags::NEW_LINE),
        ];
        let mouse = [
            (Mode::MOUSE_REPORT_X10, MouseMode::Press),
            (Mode::MOUSE_REPORT_CLICK, MouseMode::Click),
            (Mode::MOUSE_DRAG, MouseMode::Drag),
            (Mode::MOUSE_MOTION, MouseMode::Motion),
        ];
        let formats = [(Mode::SGR_MOUSE, MouseFormat::Sgr), (Mode::UTF8_MOUSE, MouseFormat::Utf8)];
        Modes {
            flags: those_set(mode, flags).collect(),
            mouse: those_set(mode, mouse).next().unwrap_or_default(),
            mouse_format: those_set(mode, formats).next().unwrap_or_default(),
            kitty: KittyFlags::from_bits_truncate(self.term.keyboard_mode().bits()),
            modify_other_keys: self.term.modify_other_keys().unwrap_or(0),
        }
    }
}

fn those_set<T, const N: usize>(mode: Mode, table: [(Mode, T); N]) -> impl Iterator<Item = T> {
    table.into_iter().filter(move |(bits, _)| mode.contains(*bits)).map(|(_, value)| value)
}
