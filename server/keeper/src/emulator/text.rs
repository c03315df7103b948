//! Passes text on while keeping the emulator's clusters and tables within bounds.

use rio_vt::codepoint_width::codepoint_width;
use rio_vt::crosswords::pos::{Column, Pos};
use rio_vt::crosswords::square::Wide;
use rio_vt::crosswords::style::Style;
use rio_vt::grapheme_lut::{class_of, is_break_lut, start_state};

use super::Core;

/// The most code points in one cell.
const MAX_CLUSTER: usize = 32;

/// A new style takes at least five bytes, so this much output cannot use up the ids left above the limit.
const CHECK_STYLES_EVERY: usize = 16 << 10;

/// Of the emulator's 65,535 ids.
const MAX_STYLES: usize = 56_000;

impl Core {
    pub(super) fn plain(&mut self, bytes: &[u8]) {
        if bytes.is_ascii() {
            return self.advance(bytes);
        }
        let text = String::from_utf8_lossy(bytes);
        let mut sent = 0;
        for (at, joiner) in text.match_indices(can_pile_up) {
            self.advance(text[sent..at].as_bytes());
            sent = if self.is_cluster_full() { at + joiner.len() } else { at };
        }
        self.advance(text[sent..].as_bytes());
    }

    /// REP. Beyond a screenful it would only scroll.
    pub(super) fn repeat(&mut self, count: usize) {
        let count = count.min(self.term.columns() * self.term.screen_lines());
        // Two single steps show whether the character joins a cluster; if so it goes on singly, to the cap.
        for done in 0..count {
            if done >= 2 && self.last_cluster_length() <= 1 {
                return self.advance(format!("\x1b[{}b", count - done).as_bytes());
            }
            if self.is_cluster_full() || done > MAX_CLUSTER {
                return;
            }
            self.advance(b"\x1b[b");
        }
    }

    /// One place is kept for a character that joins only once, such as an emoji after a joiner.
    fn is_cluster_full(&self) -> bool {
        self.last_cluster_length() >= MAX_CLUSTER - 1
    }

    /// The code points in the cell that the next mark would join.
    fn last_cluster_length(&self) -> usize {
        let (grid, cursor) = (&self.term.grid, &self.term.grid.cursor);
        let mut col = cursor.pos.col.0.saturating_sub(usize::from(!cursor.should_wrap));
        if grid[cursor.pos.row][Column(col)].wide() == Wide::Spacer {
            col = col.saturating_sub(1);
        }
        grid.cell_text(Pos::new(cursor.pos.row, Column(col))).count()
    }

    /// The emulator numbers styles, and links and clusters, in 16 bits, and shows new ones as plain once
    /// the numbers run out. Rows that have gone to the history wait for reuse with theirs still counted.
    pub(super) fn keep_tables_from_filling(&mut self, fed: usize) {
        if self.term.grid.extras_table.under_pressure() {
            self.term.grid.truncate();
            self.term.grid.reclaim_extras();
        }
        self.unchecked += fed;
        if self.unchecked < CHECK_STYLES_EVERY {
            return;
        }
        self.unchecked = 0;
        if self.uses_more_styles_than(MAX_STYLES) {
            self.term.grid.truncate();
            self.term.grid.reclaim_styles();
        }
    }

    fn uses_more_styles_than(&self, limit: usize) -> bool {
        // A freed entry holds the default style.
        let styles = self.term.grid.styles();
        styles.len() > limit && styles.iter().filter(|style| **style != Style::default()).count() > limit
    }
}

/// Whether any number of this character can end up in one cell. Every endless cluster needs such ones.
fn can_pile_up(character: char) -> bool {
    if character.is_ascii() {
        return false;
    }
    let class = class_of(character);
    codepoint_width(character.into()) == Some(0) || !is_break_lut(class, class, &mut start_state(class))
}
