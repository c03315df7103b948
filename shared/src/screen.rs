//! The replica of a terminal's visible rows, and the frames that keep it current.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::geometry::{Epoch, Line, Size};
use crate::modes::Modes;
use crate::palette::{Rgb, Slot};
use crate::row::Row;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CursorShape {
    #[default]
    Hidden,
    Block,
    Underline,
    Bar,
}

/// Its place is kept while it is hidden, for input methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub row: u16,
    pub col: u16,
    pub shape: CursorShape,
}

/// Everything about a screen but its rows.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub epoch: Epoch,
    pub size: Size,
    /// The first line still in history; equal to `top` when there is none.
    pub oldest: Line,
    /// The first visible line. Lines above it no longer change.
    pub top: Line,
    pub cursor: Cursor,
    pub modes: Modes,
    /// The colours that the program has set over the theme's.
    pub colors: Vec<(Slot, Rgb)>,
}

/// The step from one screen to the next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// Whether the rows go onto a blank screen, instead of the one before.
    pub whole: bool,
    pub head: Head,
    /// Each row that differs, with its distance from `head.top`.
    pub rows: Vec<(u16, Arc<Row>)>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    #[error("a frame builds on a screen that never came")]
    NoBase,
    #[error("a frame names row {0}, which is off the screen")]
    RowOffScreen(u16),
}

/// Rows are shared, so a clone is cheap and unchanged rows compare by address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Screen {
    head: Head,
    rows: Vec<Arc<Row>>,
}

impl Default for Screen {
    fn default() -> Self {
        Self::new(Head::default(), [])
    }
}

impl Screen {
    /// Missing rows are blank and surplus ones are dropped.
    pub fn new(head: Head, rows: impl IntoIterator<Item = Arc<Row>>) -> Self {
        let blanks = std::iter::repeat(Arc::default());
        let rows = rows.into_iter().chain(blanks).take(head.size.rows().into()).collect();
        Self { head, rows }
    }

    pub fn head(&self) -> &Head {
        &self.head
    }

    pub fn rows(&self) -> &[Arc<Row>] {
        &self.rows
    }

    /// The row with that number, if it is visible.
    pub fn row(&self, line: Line) -> Option<&Arc<Row>> {
        self.rows.get(usize::try_from(line.since(self.head.top)).ok()?)
    }

    /// A line per row, with trailing blanks cut.
    pub fn text(&self) -> String {
        self.rows.iter().map(|row| row.text() + "\n").collect()
    }

    /// The frame that turns `old` into this screen.
    pub fn frame_since(&self, old: Option<&Self>) -> Frame {
        let old = old.filter(|old| old.leads_to(&self.head));
        let base = Self::base(self.head.clone(), old);
        let pairs = (0..).zip(self.rows.iter().zip(&base.rows));
        let rows = pairs.filter(|(_, (new, old))| new != old).map(|(at, (new, _))| (at, new.clone()));
        Frame { whole: old.is_none(), head: self.head.clone(), rows: rows.collect() }
    }

    /// The screen that a frame leads to from `old`.
    pub fn after(old: Option<&Self>, frame: Frame) -> Result<Self, FrameError> {
        let old = old.filter(|old| !frame.whole && old.leads_to(&frame.head));
        if old.is_none() && !frame.whole {
            return Err(FrameError::NoBase);
        }
        let mut screen = Self::base(frame.head, old);
        for (at, row) in frame.rows {
            *screen.rows.get_mut(usize::from(at)).ok_or(FrameError::RowOffScreen(at))? = row;
        }
        Ok(screen)
    }

    fn leads_to(&self, head: &Head) -> bool {
        self.head.epoch == head.epoch && self.head.size == head.size && self.head.top <= head.top
    }

    /// The rows of `old`, scrolled to where `head` has them.
    fn base(head: Head, old: Option<&Self>) -> Self {
        let kept = old.and_then(|old| old.rows.get(usize::try_from(head.top.since(old.head.top)).ok()?..));
        Self::new(head, kept.unwrap_or_default().iter().cloned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screen(top: u64, rows: [&str; 3]) -> Screen {
        let head = Head { size: Size::nearest(10, 3), top: Line(top), ..Head::default() };
        Screen::new(head, rows.map(|text| Arc::new(Row::plain(text))))
    }

    #[test]
    fn scrolling_sends_only_the_new_line() {
        let (old, new) = (screen(0, ["a", "b", "c"]), screen(1, ["b", "c", "d"]));
        let frame = new.frame_since(Some(&old));
        assert_eq!(frame.rows, [(2, Arc::new(Row::plain("d")))]);
        assert_eq!(Screen::after(Some(&old), frame), Ok(new));
    }

    #[test]
    fn malformed_frames_are_errors() {
        let old = screen(0, ["a", "b", "c"]);
        let mut frame = old.frame_since(Some(&old));
        assert_eq!(Screen::after(None, frame.clone()), Err(FrameError::NoBase));
        frame.rows.push((3, Arc::default()));
        assert_eq!(Screen::after(Some(&old), frame), Err(FrameError::RowOffScreen(3)));
    }
}
