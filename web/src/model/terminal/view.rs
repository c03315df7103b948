//! One person's view of a pane: how far it is scrolled, what is selected and what is searched for.

use std::ops::Range;

use overpane_shared::geometry::{Line, Point};
use overpane_shared::row::Row;
use overpane_shared::screen::{Frame, FrameError};
use overpane_shared::search::{Found, History, HistoryRange, Match};

use super::buffer::{Buffer, each_line};
use super::matches::Matches;
use super::selection::{Selection, Spot};

/// Rows fetched beyond each end of a scrolled view, so that scrolling seldom waits.
const PREFETCH: i64 = 150;

/// Above this many rows of history, those far from the view and the selection are let go.
const HELD_ROWS: usize = 3000;

/// In milliseconds. A request for history that brought nothing is not repeated sooner, unless a frame comes.
const PATIENCE: f64 = 3000.0;

#[derive(Debug, Default)]
pub struct View {
    pub buffer: Buffer,
    pub selection: Option<Selection>,
    /// The button is still down, so the person is choosing among what shows now.
    pub selecting: bool,
    pub matches: Option<Matches>,
    /// How many lines above the screen the view begins. At 0 it follows the output.
    above: f64,
    /// When history was last asked for, until that request brings rows.
    asked: Option<f64>,
    /// That request came back empty: the replica is behind the terminal.
    refused: bool,
}

impl View {
    pub fn frame(&mut self, frame: Frame) -> Result<(), FrameError> {
        let old = self.buffer.advance(frame)?;
        if self.refused {
            self.forget_request();
        }
        if let Some(matches) = &mut self.matches {
            let buffer = &self.buffer;
            matches.text_changed(|line| {
                old.as_ref().is_some_and(|old| old.row(line).is_none_or(|row| Some(row) == buffer.row(line)))
            });
        }
        let Some(old) = old else {
            (self.above, self.selection) = (0.0, None);
            return Ok(());
        };
        if self.is_scrolled() {
            self.scroll_by(-self.buffer.head().top.since(old.head().top) as f64);
        }
        let top = old.head().top;
        self.check_selection((0..).zip(old.rows()).map(|(index, row)| (top.offset(index), &**row)));
        self.prune();
        Ok(())
    }

    pub fn history(&mut self, history: History) {
        self.refused = history.rows.is_empty();
        if !self.refused {
            self.asked = None;
        }
        let shown = self.buffer.absorb(history);
        self.check_selection(shown.iter().map(|(line, row)| (*line, &**row)));
        self.prune();
    }

    /// Takes the answer to a search. False if it was not the one awaited.
    pub fn found(&mut self, id: u32, result: Result<Found, String>) -> bool {
        let (bottom, epoch) = (self.lines().end, self.buffer.head().epoch);
        let Some(matches) = self.matches.as_mut().filter(|matches| matches.asked == Some(id)) else {
            return false;
        };
        matches.asked = None;
        if result.as_ref().is_ok_and(|found| found.epoch != epoch) {
            matches.stale = true;
            return false;
        }
        if let Some(first) = matches.answer(result, bottom) {
            self.reveal(first);
        }
        true
    }

    /// Answers to earlier requests will not come.
    pub fn reconnected(&mut self) {
        self.forget_request();
        if let Some(matches) = &mut self.matches {
            (matches.asked, matches.stale) = (None, true);
        }
    }

    fn forget_request(&mut self) {
        (self.asked, self.refused) = (None, false);
    }

    /// The history to ask for now. Rows above a view that follows the output are fetched only if `idle`.
    pub fn fetch(&mut self, idle: bool, now: f64) -> Option<HistoryRange> {
        if self.asked.is_some_and(|asked| now - asked < PATIENCE) {
            return None;
        }
        let ahead = |margin| self.buffer.missing(self.around(margin));
        let selected = || self.buffer.missing(self.selection.as_ref()?.lines());
        // Once anything near is missing, a wider stretch is fetched, which makes for fewer requests.
        let near =
            || ahead(PREFETCH / 3).and_then(|_| ahead(PREFETCH)).filter(|_| idle || self.is_scrolled());
        let range = ahead(0).or_else(selected).or_else(near)?;
        (self.asked, self.refused) = (Some(now), false);
        Some(range)
    }

    /// Drops a selection that no longer holds the text that was chosen. `before` is what some lines were.
    fn check_selection<'a>(&mut self, mut before: impl Iterator<Item = (Line, &'a Row)>) {
        let (Some(selection), buffer) = (&self.selection, &self.buffer) else { return };
        let (lines, oldest) = (selection.lines(), buffer.head().oldest);
        let differs = |(line, old): (Line, &Row)| {
            let new = buffer.row(line).filter(|new| lines.contains(&line) && ***new != *old);
            new.is_some_and(|new| selection.slice(line, old) != selection.slice(line, new))
        };
        let evicted =
            lines.end <= oldest || each_line(lines.start..oldest).any(|line| buffer.verified(line).is_none());
        if evicted || (!self.selecting && before.any(differs)) {
            self.selection = None;
        }
    }

    pub fn select_all(&mut self) {
        self.forget_unseen_guesses();
        self.selection = Some(Selection::all(&self.buffer));
    }

    /// For before a selection is made. A stale row that is out of sight was not chosen for its text, so its
    /// turning out otherwise must not drop the selection.
    pub fn forget_unseen_guesses(&mut self) {
        self.buffer.drop_unverified_outside(self.lines());
    }

    fn prune(&mut self) {
        let selected = self.selection.as_ref().map(Selection::lines).unwrap_or_default();
        if self.buffer.held() > HELD_ROWS + selected.end.since(selected.start) as usize {
            let near = self.around(2 * PREFETCH);
            self.buffer.keep_only(|line| near.contains(&line) || selected.contains(&line));
        }
    }

    fn around(&self, margin: i64) -> Range<Line> {
        let lines = self.lines();
        lines.start.offset(-margin)..lines.end.offset(margin)
    }

    pub fn is_scrolled(&self) -> bool {
        self.above > 0.0
    }

    /// How many lines of history there are.
    pub fn depth(&self) -> f64 {
        self.buffer.head().top.since(self.buffer.head().oldest).max(0) as f64
    }

    pub fn height(&self) -> f64 {
        self.buffer.head().size.rows().into()
    }

    /// Down if positive.
    pub fn scroll_by(&mut self, lines: f64) {
        self.above = (self.above - lines).min(self.depth()).max(0.0);
    }

    /// From 0 at the top of history to 1 at the screen.
    pub fn position(&self) -> f64 {
        1.0 - self.above / self.depth().max(1.0)
    }

    pub fn scroll_to(&mut self, position: f64) {
        self.above = self.depth() * (1.0 - position.clamp(0.0, 1.0));
    }

    /// Brings a match to the middle, unless it shows already.
    pub fn reveal(&mut self, found: Match) {
        let row = found.start.line.since(self.buffer.head().top) as f64 + self.above;
        if row < 0.0 || row > self.height() - 1.0 {
            self.scroll_by(row - (self.height() / 2.0).floor());
        }
    }

    /// The lines that show, in whole or in part.
    pub fn lines(&self) -> Range<Line> {
        self.buffer.head().top.offset(-self.above.ceil() as i64)
            ..self.buffer.end().offset(-self.above.floor() as i64)
    }

    /// How much of the first line is cut off, from 0 to 1.
    pub fn overhang(&self) -> f64 {
        self.above.ceil() - self.above
    }

    /// The cell nearest to a place that is given in columns and rows from the view's corner.
    pub fn spot(&self, (x, y): (f64, f64)) -> Spot {
        let (lines, x) = (self.lines(), x.clamp(0.0, f64::from(self.buffer.head().size.cols()) - 0.01));
        let line = lines.start.offset((y + self.overhang()).max(0.0) as i64).min(lines.end.offset(-1));
        Spot { cell: Point { line, col: x as u16 }, right_half: x.fract() >= 0.5 }
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::geometry::Epoch;

    use super::super::fixtures::{frame, row};
    use super::super::selection::Unit;
    use super::*;

    /// Line 100 is at the top, and its first word is selected.
    fn view() -> View {
        let mut view = View::default();
        view.frame(frame(100, &["chosen 1", "b"])).unwrap();
        view.selection = Some(Selection::begin(Unit::Word, view.spot((0.0, 0.0)), &view.buffer));
        view
    }

    fn copied(view: &View) -> Option<String> {
        view.selection.as_ref()?.text(&view.buffer)
    }

    fn history(first: u64, rows: &[&str]) -> History {
        History { epoch: Epoch(0), first: Line(first), rows: rows.iter().map(|text| row(text)).collect() }
    }

    #[test]
    fn a_selection_lasts_as_long_as_its_own_text() {
        let mut view = view();
        view.frame(frame(100, &["chosen 2", "c"])).unwrap();
        assert_eq!(copied(&view).as_deref(), Some("chosen"));
        view.frame(frame(100, &["others 2", "c"])).unwrap();
        assert_eq!(view.selection, None);
    }

    #[test]
    fn a_row_that_scrolled_off_is_shown_but_not_copied_until_it_is_fetched() {
        for (truth, text) in [("chosen 9", Some("chosen")), ("others 1", None)] {
            let mut view = view();
            view.frame(frame(105, &["x", "y"])).unwrap();
            assert_eq!(view.buffer.row(Line(100)).unwrap().text(), "chosen 1");
            assert_eq!(copied(&view), None);
            assert_eq!(view.fetch(false, 0.0).map(|range| (range.first, range.count)), Some((Line(100), 1)));
            view.history(history(100, &[truth]));
            assert_eq!(copied(&view).as_deref(), text);
        }
    }

    #[test]
    fn selecting_all_is_not_undone_by_stale_rows_that_nobody_saw() {
        let mut view = View::default();
        view.frame(frame(0, &["", ""])).unwrap();
        view.frame(frame(2, &["c", "d"])).unwrap();
        view.select_all();
        view.history(history(0, &["a", "b"]));
        assert_eq!(copied(&view).as_deref(), Some("a\nb\nc\nd"));
    }

    #[test]
    fn a_scrolled_view_stays_on_its_lines_until_the_epoch_ends() {
        let mut view = view();
        view.scroll_by(-10.5);
        view.frame(frame(400, &["x", "y"])).unwrap();
        assert_eq!((view.lines(), view.overhang()), (Line(89)..Line(92), 0.5));
        let mut resized = frame(400, &["x", "y"]);
        resized.head.epoch = Epoch(1);
        view.frame(resized).unwrap();
        view.history(history(89, &["of the old epoch"]));
        assert_eq!((view.lines(), view.buffer.held(), view.selection), (Line(400)..Line(402), 0, None));
    }

    #[test]
    fn history_is_asked_for_once_and_not_during_a_flood() {
        let mut view = view();
        assert_eq!(view.fetch(false, 0.0), None);
        view.scroll_by(-1.0);
        assert!(view.fetch(false, 0.0).is_some());
        assert_eq!(view.fetch(false, 1.0), None);
        view.history(history(99, &[]));
        assert_eq!(view.fetch(false, 2.0), None);
        view.frame(frame(101, &["b", "c"])).unwrap();
        assert!(view.fetch(false, 3.0).is_some());
    }

    #[test]
    fn endless_output_keeps_a_bounded_number_of_rows_and_drops_an_evicted_selection() {
        let mut view = view();
        for top in (102..20_000).step_by(2) {
            let mut frame = frame(top, &["x", "y"]);
            frame.head.oldest = Line(top.saturating_sub(10_000));
            view.frame(frame).unwrap();
            assert!(view.buffer.held() <= HELD_ROWS + 1);
        }
        assert_eq!(view.selection, None);
    }
}
