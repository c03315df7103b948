//! Reads the emulator's grid as rows, modes and a cursor.

use std::sync::Arc;

use overpane_shared::geometry::Line;
use overpane_shared::modes::{KittyFlags, ModeFlags, Modes, MouseFormat, MouseMode};
use overpane_shared::row::{Attrs, Color, Row, Run, Shape, Style, Underline};
use overpane_shared::screen::{Cursor, CursorShape, Head, Screen};
use rio_vt::config::colors::AnsiColor;
use rio_vt::crosswords::grid::Grid;
use rio_vt::crosswords::square::{Square, Wide};
use rio_vt::crosswords::style::{self, StyleFlags, UnderlineKind};
use rio_vt::crosswords::{Mode, pos};

use super::{Core, Emulator};
use crate::keeper::lines::{self, Lines};

impl Emulator {
    pub fn screen(&self) -> Screen {
        let rows =
            (0..self.core.term.screen_lines() as i32).map(|at| Arc::new(row(&self.core.term.grid, at)));
        Screen::new(self.head(), rows)
    }

    /// All that lies above the screen. While the alternate screen shows, that is the whole main one.
    pub fn rows_above(&mut self) -> Vec<Row> {
        let on_alt = self.core.is_on_alt_screen();
        self.core.on_main_screen(|core| {
            let term = &core.term;
            let end = if on_alt { term.screen_lines() as i32 } else { 0 };
            let mut rows = (-(term.history_size() as i32)..end).map(|at| row(&term.grid, at)).collect();
            if on_alt {
                lines::trim_blank_end(&mut rows);
            }
            rows
        })
    }

    /// A change of width leaves each row with up to twice the room that it needs. Shrinking them where they lie
    /// would free no whole page, so all are taken out before any is put back.
    pub fn compact(&mut self) {
        self.core.on_main_screen(|core| {
            let lines = (-(core.term.history_size() as i32)..0).map(pos::Line);
            let (mut squares, mut ends) = (Vec::with_capacity(lines.len() * core.term.columns()), vec![0]);
            for line in lines.clone() {
                squares.extend(std::mem::take(&mut core.term.grid[line].inner));
                ends.push(squares.len());
            }
            for (line, span) in lines.zip(ends.windows(2)) {
                core.term.grid[line].inner = squares[span[0]..span[1]].to_vec();
            }
        });
    }

    pub fn history_size(&self) -> usize {
        self.core.term.history_size()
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
            oldest: Line(term.lines_evicted()),
            top: self.core.top(),
            cursor: Cursor { row: cursor.pos.row.0 as u16, col: cursor.pos.col.0 as u16, shape },
            modes: self.core.modes(),
            colors: self.core.colors.iter().map(|(slot, color)| (*slot, *color)).collect(),
        }
    }

    fn row(&self, line: Line) -> Row {
        row(&self.core.term.grid, line.since(self.core.top()) as i32)
    }
}

impl Core {
    fn top(&self) -> Line {
        Line(self.term.lines_evicted() + self.term.history_size() as u64)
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

/// The row that far from the top of the screen; negative for history.
pub(super) fn row(grid: &Grid<Square>, at: i32) -> Row {
    let squares = &grid[pos::Line(at)].inner;
    let wrapped = squares.last().is_some_and(|square| square.wrapline());
    let used = match squares.last() {
        // Only filler, before a wide character that went to the next row.
        Some(last) if wrapped && last.wide() == Wide::LeadingSpacer => squares.len() - 1,
        _ if wrapped => squares.len(),
        _ => squares.iter().rposition(|square| !is_blank(grid, square)).map_or(0, |last| last + 1),
    };

    let mut runs: Vec<Run> = Vec::new();
    let mut open = None;
    let mut col = 0;
    while col < used {
        let square = squares[col];
        // Half of a wide character can be left over from an edit; it then takes its one column.
        let wide =
            square.wide() == Wide::Wide && squares.get(col + 1).is_some_and(|s| s.wide() == Wide::Spacer);
        col += 1 + usize::from(wide);
        let extras = square.extras_id_checked().and_then(|id| grid.extras_table.get(id));
        let marks = extras.map_or(&[][..], |extras| &extras.zerowidth);
        let shape = match (wide, marks.is_empty()) {
            (false, true) => Shape::Narrow,
            (true, true) => Shape::Wide,
            (false, false) => Shape::NarrowCluster,
            (true, false) => Shape::WideCluster,
        };
        // The upper bits hold the style and the link, or a bare background.
        let look = Some((square.raw() >> 30, shape));
        if open != look || shape.is_cluster() {
            let link = extras.and_then(|extras| extras.hyperlink.as_ref()).map(|link| link.uri().to_owned());
            runs.push(Run { style: style(grid.style_of(&square)), shape, link, text: String::new() });
            open = look;
        }
        if let Some(run) = runs.last_mut() {
            run.text.push(if square.c().is_control() { ' ' } else { square.c() });
            run.text.extend(marks);
        }
    }
    Row { runs, wrapped }
}

fn is_blank(grid: &Grid<Square>, square: &Square) -> bool {
    square.raw() == 0
        || (matches!(square.c(), '\0' | '\t' | ' ')
            && square.extras_id_checked().is_none()
            && !grid.style_of(square).renders_on_blank())
}

pub(super) fn style(style: style::Style) -> Style {
    let attrs = [
        (StyleFlags::BOLD, Attrs::BOLD),
        (StyleFlags::DIM, Attrs::DIM),
        (StyleFlags::ITALIC, Attrs::ITALIC),
        (StyleFlags::INVERSE, Attrs::INVERSE),
        (StyleFlags::HIDDEN, Attrs::HIDDEN),
        (StyleFlags::STRIKEOUT, Attrs::STRIKE),
    ];
    Style {
        fg: color(style.fg),
        bg: color(style.bg),
        attrs: attrs
            .into_iter()
            .filter(|(flag, _)| style.flags.contains(*flag))
            .map(|(_, attr)| attr)
            .collect(),
        underline: match style.flags.underline_kind() {
            None => Underline::None,
            Some(UnderlineKind::Single) => Underline::Single,
            Some(UnderlineKind::Double) => Underline::Double,
            Some(UnderlineKind::Curly) => Underline::Curly,
            Some(UnderlineKind::Dotted) => Underline::Dotted,
            Some(UnderlineKind::Dashed) => Underline::Dashed,
        },
        underline_color: style.underline_color.map_or(Color::Default, color),
    }
}

fn color(color: AnsiColor) -> Color {
    match color {
        AnsiColor::Named(named) => u8::try_from(named as u16).map_or(Color::Default, Color::Indexed),
        AnsiColor::Indexed(index) => Color::Indexed(index),
        AnsiColor::Spec(rgb) => Color::Rgb(rgb.r, rgb.g, rgb.b),
    }
}
