//! Paints screens into a plain terminal, through vt100, which works out the fewest bytes for each change.

use std::fmt::Write;
use std::num::NonZero;

use overpane_shared::geometry::Size;
use overpane_shared::modes::{ModeFlags, Modes, MouseFormat, MouseMode};
use overpane_shared::screen::{CursorShape, Screen};

use crate::ansi;

/// Turns off all that [`Painter`] may have turned on.
pub const RESTORE: &str = "\x1b[?1;9;1000;1002;1003;1004;1005;1006;2004l\x1b>\x1b[m\x1b[0 q\x1b[?25h";

#[derive(Default)]
pub struct Painter {
    shown: Option<vt100::Screen>,
    /// The sequences last sent for what vt100 does not track.
    extras: String,
}

impl Painter {
    /// A screen larger than the terminal is cut, around the cursor's row.
    pub fn paint(&mut self, screen: &Screen, terminal: Size) -> String {
        // A new parser each time, since vt100 can panic when one is resized.
        let [rows, cols] =
            [terminal.rows(), terminal.cols()].map(|n| NonZero::new(n).unwrap_or(NonZero::<u16>::MIN));
        let mut parser = vt100::Parser::new(rows, cols, 0);
        parser.process(draw(screen, terminal).as_bytes());
        let next = parser.screen();
        let mut bytes = match self.shown.as_ref().filter(|shown| shown.size() == next.size()) {
            Some(shown) => next.state_diff(shown),
            None => next.state_formatted(),
        };
        self.shown = Some(next.clone());

        let head = screen.head();
        let focus = if head.modes.flags.contains(ModeFlags::FOCUS_REPORTS) { 'h' } else { 'l' };
        let shape = match head.cursor.shape {
            CursorShape::Hidden | CursorShape::Block => 0,
            CursorShape::Underline => 4,
            CursorShape::Bar => 6,
        };
        let extras = format!("\x1b[?1004{focus}\x1b[{shape} q");
        if extras != self.extras {
            bytes += &extras;
            self.extras = extras;
        }
        bytes
    }
}

fn draw(screen: &Screen, terminal: Size) -> String {
    let cursor = screen.head().cursor;
    let skipped = cursor.row.saturating_sub(terminal.rows() - 1);
    let mut out = String::new();
    for (row, number) in screen.rows().iter().skip(skipped.into()).zip(1..=terminal.rows()) {
        // Each cell is placed by itself, since vt100 measures clusters differently. One that it might take
        // for wider than the rest of the row would wrap, and is cut to its first character.
        for cell in row.cells().take_while(|cell| cell.col + cell.width <= terminal.cols()) {
            let at_edge = usize::from(terminal.cols() - cell.col) < 2 * cell.text.chars().count();
            let text = if at_edge { &cell.text[..cell.text.ceil_char_boundary(1)] } else { cell.text };
            let _ = write!(out, "\x1b[{number};{}H", cell.col + 1);
            ansi::write_run(&mut out, cell.run, text);
        }
    }
    let _ = write!(out, "\x1b[{};{}H", cursor.row - skipped + 1, cursor.col.saturating_add(1));
    if cursor.shape == CursorShape::Hidden {
        out += "\x1b[?25l";
    }
    out + &modes(screen.head().modes)
}

fn modes(modes: Modes) -> String {
    let wanted = [
        (modes.flags.contains(ModeFlags::APP_CURSOR), "\x1b[?1h"),
        (modes.flags.contains(ModeFlags::APP_KEYPAD), "\x1b="),
        (modes.flags.contains(ModeFlags::BRACKETED_PASTE), "\x1b[?2004h"),
        (modes.mouse == MouseMode::Press, "\x1b[?9h"),
        (modes.mouse == MouseMode::Click, "\x1b[?1000h"),
        (modes.mouse == MouseMode::Drag, "\x1b[?1002h"),
        (modes.mouse == MouseMode::Motion, "\x1b[?1003h"),
        (modes.mouse_format == MouseFormat::Utf8, "\x1b[?1005h"),
        (modes.mouse_format == MouseFormat::Sgr, "\x1b[?1006h"),
    ];
    wanted.into_iter().filter(|(on, _)| *on).map(|(_, sequence)| sequence).collect()
}
