//! The control sequences that the emulator lacks, gets wrong, or would answer with claims that the page
//! cannot keep.

use rio_vt::crosswords::Mode;
use rio_vt::crosswords::pos::{Column, Cursor, Line, Pos};
use rio_vt::crosswords::square::Square;
use rio_vt::performer::handler::Handler;

use super::{Core, Flow};

/// A VT220 with ANSI colour and clipboard writes, and no sixel.
const PRIMARY_ATTRIBUTES: &str = "\x1b[?62;22;52c";

const WRAP_BACKWARD: u16 = 45;
const CLUSTERS: u16 = 2027;
const THEME_REPORTS: u16 = 2031;

impl Core {
    pub(super) fn csi(&mut self, sequence: &[u8], follows_text: bool) -> Flow {
        let body = std::str::from_utf8(&sequence[2..]).unwrap_or_default();
        let numbers = body.trim_start_matches(['?', '>', '<', '=']);
        let prefix = &body[..body.len() - numbers.len()];
        let suffix = numbers.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';' || c == ':');
        let numbers = &numbers[..numbers.len() - suffix.len()];
        let params = || numbers.split(';').map(number);
        let first = params().next().unwrap_or(0);
        let count = first.max(1);
        let (size, cell) = (self.size(), self.cell);

        match (prefix, first, suffix) {
            ("?", _, "h" | "l") => {
                let flows: Vec<Flow> = params().map(|mode| self.private_mode(mode, suffix == "h")).collect();
                return if flows.contains(&Flow::Pause) { Flow::Pause } else { Flow::Go };
            }
            ("", _, "b") if !follows_text => {}
            ("", _, "b") => {
                self.repeat(count.into());
                return Flow::Pause;
            }
            ("", _, "!p") => self.soft_reset(),
            ("", _, "A" | "B" | "E" | "F") => {
                self.move_to_margin_at_most(
                    i32::from(count) * if matches!(suffix, "A" | "F") { -1 } else { 1 },
                );
                if matches!(suffix, "E" | "F") {
                    self.term.carriage_return();
                }
            }
            ("", _, "e") => self.move_past_margin(count.into()),
            ("", _, "r") => self.set_margins(first, params().nth(1).unwrap_or(0)),
            ("", _, "L" | "M") => self.edit_lines(sequence),
            ("", _, "P") => self.delete_characters(count.into()),
            ("", _, "@" | "u") | ("", 2, "J") => {
                self.advance(sequence);
                self.cancel_wrap();
            }
            ("", 1, "J") => self.erase_above(),
            ("", 3, "J") if !self.is_on_alt_screen() => self.history.keep(0),
            ("", _, " @") => self.shift_columns(0, -i32::from(count)),
            ("", _, " A") => self.shift_columns(0, count.into()),
            ("", _, "'~") => self.shift_columns(self.term.grid.cursor.pos.col.0, -i32::from(count)),
            ("", _, "'}") => self.shift_columns(self.term.grid.cursor.pos.col.0, count.into()),
            ("", 0, "c") => self.reply(PRIMARY_ATTRIBUTES),
            (">", 0, "c") => self.reply("\x1b[>1;10;0c"),
            (">", 0, "q") => self.reply(concat!("\x1bP>|overpane ", env!("CARGO_PKG_VERSION"), "\x1b\\")),
            ("?", 996, "n") => self.report_theme(),
            ("?", 4, "m") => self.reply(&format!("\x1b[>4;{}m", self.term.modify_other_keys().unwrap_or(0))),
            ("?", THEME_REPORTS, "$p") => self.report_mode(first, self.reports_theme),
            ("?", WRAP_BACKWARD, "$p") => self.report_mode(first, self.wraps_backward),
            ("?", 47 | 1047, "$p") => self.report_mode(first, self.is_on_alt_screen()),
            ("", 14, "t") => {
                let height = u32::from(size.rows()) * u32::from(cell.height);
                let width = u32::from(size.cols()) * u32::from(cell.width);
                self.reply(&format!("\x1b[4;{height};{width}t"));
            }
            ("", 16, "t") => self.reply(&format!("\x1b[6;{};{}t", cell.height, cell.width)),
            // Other attribute queries, and sixel's limits.
            (_, _, "c") | ("?", _, "S") => {}
            (">" | "=", _, "u" | "m") => {
                self.effects.input_modes_set |= params().next_back() != Some(0);
                self.advance(sequence);
            }
            _ => self.advance(sequence),
        }
        Flow::Go
    }

    fn private_mode(&mut self, mode: u16, on: bool) -> Flow {
        self.effects.input_modes_set |=
            on && matches!(mode, 9 | 1000 | 1002..=1004 | CLUSTERS | THEME_REPORTS);
        let last = if on { 'h' } else { 'l' };
        match mode {
            THEME_REPORTS => self.reports_theme = on,
            WRAP_BACKWARD => self.wraps_backward = on,
            CLUSTERS => self.ask_for_clusters(on),
            47 | 1047 | 1049 if on == self.is_on_alt_screen() => {}
            47 | 1047 | 1049 => {
                let place = (self.term.grid.cursor.pos, self.term.grid.cursor.should_wrap);
                let saved = self.term.grid.saved_cursor.clone();
                self.term.swap_alt();
                self.end_epoch();
                if on && mode != 1049 {
                    self.main_saved_cursor = Some(saved);
                } else if let Some(saved) = self.main_saved_cursor.take() {
                    self.restore_saved_cursor(saved);
                }
                // The older modes switch screens and leave the cursor where it is.
                if mode != 1049 {
                    (self.term.grid.cursor.pos, self.term.grid.cursor.should_wrap) = place;
                }
                return Flow::Pause;
            }
            // `tput init` asks for 80 columns, and the emulator would erase the screen for it.
            3 => {}
            6 => self.advance(format!("\x1b[?6{last}\x1b[H").as_bytes()),
            1048 => self.advance(if on { b"\x1b7" } else { b"\x1b8" }),
            _ => self.advance(format!("\x1b[?{mode}{last}").as_bytes()),
        }
        if mode == 2026 && !on { Flow::Pause } else { Flow::Go }
    }

    /// Its style and link may have lost their numbers meanwhile, and the screen may have shrunk.
    fn restore_saved_cursor(&mut self, saved: Cursor<Square>) {
        let (row, col) = (Line(self.term.screen_lines() as i32 - 1), Column(self.term.columns() - 1));
        let pos = Pos::new(saved.pos.row.min(row), saved.pos.col.min(col));
        self.term.grid.saved_cursor = Cursor { pos, template: Square::default(), style_dirty: true, ..saved };
    }

    pub(super) fn is_on_alt_screen(&self) -> bool {
        self.term.mode().contains(Mode::ALT_SCREEN)
    }

    fn report_mode(&mut self, mode: u16, on: bool) {
        self.reply(&format!("\x1b[?{mode};{}$y", if on { 1 } else { 2 }));
    }

    /// DECSTR.
    fn soft_reset(&mut self) {
        let pos = self.term.grid.cursor.pos;
        self.advance(b"\x1b[?7;25h\x1b[?1;6l\x1b[4l\x1b>\x1b[m\x1b(B\x1b)B\x0f\x1b[r\x1b[H\x1b7");
        (self.region, self.wraps_backward) = (None, false);
        self.term.grid.cursor.pos = pos;
    }

    /// The emulator leaves the first row as it is when the cursor is on the second.
    fn erase_above(&mut self) {
        self.advance(b"\x1b[1J");
        if self.term.grid.cursor.pos.row == Line(1) {
            self.term.grid.reset_region(..Line(1));
        }
    }

    /// Answers XTGETTCAP and DECRQSS. Every other device control string, sixel included, is dropped.
    pub(super) fn dcs(&mut self, body: &[u8]) {
        if body.starts_with(b"$q") {
            self.reply("\x1bP0$r\x1b\\");
        }
        let names = body.strip_prefix(b"+q").into_iter().flat_map(|names| names.split(|&byte| byte == b';'));
        for name in names.filter_map(|name| hex::decode(name).ok()).take(64) {
            let reply = match capability(&name) {
                Some(value) => format!("1+r{}={}", hex::encode_upper(&name), hex::encode_upper(value)),
                None => format!("0+r{}", hex::encode_upper(&name)),
            };
            self.reply(&format!("\x1bP{reply}\x1b\\"));
        }
    }
}

fn capability(name: &[u8]) -> Option<&'static str> {
    Some(match name {
        b"TN" | b"name" => "xterm-256color",
        b"Co" | b"colors" => "256",
        b"RGB" => "8",
        b"Ms" => "\x1b]52;%p1%s;%p2%s\x07",
        b"Smulx" => "\x1b[4:%p1%dm",
        _ => return None,
    })
}

/// A parameter as the emulator reads it: 0 if empty, and the largest value if too large.
fn number(digits: &str) -> u16 {
    let digits = digits.bytes().take_while(u8::is_ascii_digit);
    digits.fold(0, |value: u16, digit| value.saturating_mul(10).saturating_add(u16::from(digit - b'0')))
}
