//! A pane's rows on disk, for when it has no keeper.
//!
//! The file is [`MAGIC`] and then the postcard of a [`Saved`]. Keepers write it and later releases read
//! it, so a change of shape needs a new number in the magic and a reader for the old one.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use overpane_base::files;
use overpane_shared::geometry::{Epoch, Line, Size};
use overpane_shared::modes::ModeFlags;
use overpane_shared::row::Row;
use overpane_shared::screen::{Head, Screen};
use serde::{Deserialize, Serialize};

use super::history::{History, LogicalLine};
use super::lines::Lines;
use super::protocol::Signal;

/// The row between an earlier run's rows and those of the next.
pub const RESTART_MARK: &str = "── started again ──";

/// Its history is in logical lines.
const MAGIC: &[u8] = b"overpane rows 2\n";

/// Its history is in rows.
const MAGIC_1: &[u8] = b"overpane rows 1\n";

#[derive(Clone, Debug)]
pub struct Archive {
    epoch: Epoch,
    size: Size,
    history: History,
    screen: Vec<Arc<Row>>,
    /// As in a keeper's greeting: the title, the folder and the exit, if there was one.
    pub latest: Vec<Signal>,
}

#[derive(Serialize, Deserialize)]
struct Saved<L> {
    epoch: Epoch,
    size: Size,
    oldest: Line,
    history: Vec<L>,
    screen: Vec<Arc<Row>>,
    latest: Vec<Signal>,
}

impl Default for Archive {
    fn default() -> Self {
        Self::new(History::new(Line(0), Size::default().cols()), &Screen::default(), Vec::new())
    }
}

impl Archive {
    pub fn new(above: History, screen: &Screen, latest: Vec<Signal>) -> Self {
        let head = screen.head();
        // The main screen becomes the alternate one's history here, which changes what line numbers mean.
        let renumbered = head.modes.flags.contains(ModeFlags::ALT_SCREEN);
        Self {
            epoch: if renumbered { head.epoch.next() } else { head.epoch },
            size: head.size,
            history: above,
            screen: screen.rows().to_vec(),
            latest,
        }
    }

    /// Puts a newer screen in place of the saved one, whose rows move to history if they had scrolled off.
    pub fn with_screen(mut self, screen: &Screen) -> Self {
        let same_numbers = screen.head().epoch == self.epoch;
        let scrolled = if same_numbers { screen.head().top.since(self.head().top) } else { 0 };
        self.scroll(scrolled.max(0) as usize);
        self.history.set_width(screen.head().size.cols());
        let mut merged = Self::new(self.history, screen, self.latest);
        merged.epoch = merged.epoch.next();
        merged
    }

    /// `None` if nothing was ever saved.
    pub fn load(path: &Path) -> io::Result<Option<Self>> {
        let bytes = match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read?,
        };
        let unreadable = || io::Error::new(ErrorKind::InvalidData, "it is damaged or from a newer release");
        Self::decode(&bytes).map(Some).ok_or_else(unreadable)
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        match bytes.split_at_checked(MAGIC.len())? {
            (MAGIC, body) => Some(Self::of(postcard::from_bytes(body).ok()?, History::of)),
            (MAGIC_1, body) => Some(Self::of(postcard::from_bytes(body).ok()?, join_rows)),
            _ => None,
        }
    }

    pub fn save(&self, path: &Path) -> io::Result<()> {
        files::replace(path, &self.encode()?)
    }

    pub fn encode(&self) -> io::Result<Vec<u8>> {
        let Self { epoch, size, history, screen, latest } = self;
        let saved = Saved {
            epoch: *epoch,
            size: *size,
            oldest: history.oldest(),
            history: history.lines().collect(),
            screen: screen.clone(),
            latest: latest.clone(),
        };
        postcard::to_extend(&saved, MAGIC.to_vec()).map_err(io::Error::other)
    }

    /// With no cursor and no modes set.
    pub fn screen(&self) -> Screen {
        Screen::new(self.head(), self.screen.iter().cloned())
    }

    /// History and screen as text, a line per row.
    pub fn transcript(&self) -> String {
        self.batches().flat_map(|(_, rows)| rows).map(|row| row.text() + "\n").collect()
    }

    /// With the screen at its end, down to the last row in use.
    pub fn into_history(mut self) -> History {
        self.scroll(self.screen.iter().rposition(|row| !row.runs.is_empty()).map_or(0, |last| last + 1));
        self.history
    }

    fn of<L>(saved: Saved<L>, history: impl FnOnce(Line, u16, Vec<L>) -> History) -> Self {
        let Saved { epoch, size, oldest, history: lines, screen, latest } = saved;
        // A damaged number must leave room to count on from it.
        let oldest = oldest.min(Line(u64::MAX >> 2));
        Self { epoch, size, history: history(oldest, size.cols(), lines), screen, latest }
    }

    fn scroll(&mut self, rows: usize) {
        self.screen.iter().take(rows).for_each(|row| _ = self.history.push(&LogicalLine::of(row)));
    }
}

fn join_rows(oldest: Line, cols: u16, rows: Vec<Row>) -> History {
    let mut history = History::new(oldest, cols);
    rows.iter().for_each(|row| _ = history.push(&LogicalLine::of(row)));
    // They may be from another width than the screen.
    history.set_width(cols);
    history
}

impl Lines for Archive {
    fn head(&self) -> Head {
        let (oldest, top) = (self.history.oldest(), self.history.end());
        Head { epoch: self.epoch, size: self.size, oldest, top, ..Head::default() }
    }

    fn rows(&self, lines: Range<Line>) -> Vec<Row> {
        let (mut rows, top) = (self.history.rows(lines.clone()), self.history.end());
        let shown = lines.start.since(top).max(0)..lines.end.since(top);
        rows.extend(
            shown.map(|at| self.screen.get(at as usize).map(|row| Row::clone(row)).unwrap_or_default()),
        );
        rows
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::search::Search;

    use super::super::protocol::Answer;
    use super::*;

    #[test]
    fn a_damaged_file_with_the_highest_numbers_is_still_read() {
        let (epoch, oldest) = (Epoch(u64::MAX), Line(u64::MAX - 1));
        let history = vec![Row::plain("kept")];
        let saved = Saved { epoch, size: Size::default(), oldest, history, screen: vec![], latest: vec![] };
        let saved = Archive::decode(&postcard::to_extend(&saved, MAGIC_1.to_vec()).unwrap()).unwrap();
        let found = saved.search(&Search { pattern: "kept".into(), ..Search::default() });
        assert!(matches!(found, Answer::Found(found) if found.matches.len() == 1));
        let merged = saved.clone().with_screen(&saved.screen());
        assert_ne!(merged.head().epoch, epoch);
        assert!(merged.transcript().starts_with("kept\n"));
    }
}
