//! A pane's rows on disk, for when it has no keeper.
//!
//! The file is [`MAGIC`] and then the postcard of an [`Archive`]. Keepers write it and later releases read
//! it, so a change of shape needs a new number in the magic and a reader for the old one.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use overpane_shared::geometry::{Epoch, Line, Size};
use overpane_shared::modes::ModeFlags;
use overpane_shared::row::Row;
use overpane_shared::screen::{Head, Screen};
use serde::{Deserialize, Serialize};

use super::ansi;
use super::lines::{self, Lines};
use super::protocol::Signal;
use crate::files;

/// The row between an earlier run's rows and those of the next.
pub const RESTART_MARK: &str = "── started again ──";

const MAGIC: &[u8] = b"overpane rows 1\n";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Archive {
    epoch: Epoch,
    size: Size,
    oldest: Line,
    history: Vec<Row>,
    screen: Vec<Arc<Row>>,
    /// As in a keeper's greeting: the title, the folder and the exit, if there was one.
    pub latest: Vec<Signal>,
}

impl Archive {
    pub fn new(above: Vec<Row>, screen: &Screen, latest: Vec<Signal>) -> Self {
        let head = screen.head();
        // The main screen becomes the alternate one's history here, which changes what line numbers mean.
        let renumbered = head.modes.flags.contains(ModeFlags::ALT_SCREEN);
        Self {
            epoch: if renumbered { head.epoch.next() } else { head.epoch },
            size: head.size,
            oldest: head.oldest,
            history: above,
            screen: screen.rows().to_vec(),
            latest,
        }
    }

    /// Puts a newer screen in place of the saved one, whose rows move to history if they had scrolled off.
    pub fn with_screen(mut self, screen: &Screen) -> Self {
        let same_numbers = screen.head().epoch == self.epoch;
        let scrolled = if same_numbers { screen.head().top.since(self.head().top) } else { 0 };
        self.history.extend(self.screen.iter().take(scrolled.max(0) as usize).map(|row| Row::clone(row)));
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
        let archive = bytes.strip_prefix(MAGIC).and_then(|body| postcard::from_bytes(body).ok());
        let unreadable = || io::Error::new(ErrorKind::InvalidData, "it is damaged or from a newer release");
        archive.map(Some).ok_or_else(unreadable)
    }

    pub fn save(&self, path: &Path) -> io::Result<()> {
        files::replace(path, &postcard::to_extend(self, MAGIC.to_vec()).map_err(io::Error::other)?)
    }

    /// With no cursor and no modes set.
    pub fn screen(&self) -> Screen {
        Screen::new(self.head(), self.screen.iter().cloned())
    }

    /// History and screen as text, a line per row.
    pub fn transcript(&self) -> String {
        self.history.iter().map(|row| row.text() + "\n").collect::<String>() + &self.screen().text()
    }

    /// The output that draws all of it again and ends on a fresh line.
    pub fn into_output(self) -> String {
        let mut rows = self.history;
        rows.extend(self.screen.into_iter().map(Arc::unwrap_or_clone));
        lines::trim_blank_end(&mut rows);
        let mut out = String::new();
        for (at, row) in rows.iter().enumerate() {
            ansi::write_row(&mut out, row);
            if !row.wrapped || at + 1 == rows.len() {
                out += "\r\n";
            }
        }
        out
    }
}

impl Lines for Archive {
    fn head(&self) -> Head {
        let top = self.oldest.offset(self.history.len() as i64);
        Head { epoch: self.epoch, size: self.size, oldest: self.oldest, top, ..Head::default() }
    }

    fn row(&self, line: Line) -> Row {
        let at = line.since(self.oldest) as usize;
        let on_screen = || self.screen.get(at - self.history.len()).map(Arc::as_ref);
        self.history.get(at).or_else(on_screen).cloned().unwrap_or_default()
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
        let saved = Archive { epoch, oldest, history, ..Archive::default() };
        let found = saved.search(&Search { pattern: "kept".into(), ..Search::default() });
        assert!(matches!(found, Answer::Found(found) if found.matches.len() == 1));
        let merged = saved.clone().with_screen(&saved.screen());
        assert_ne!(merged.head().epoch, epoch);
        assert!(merged.transcript().starts_with("kept\n"));
    }
}
