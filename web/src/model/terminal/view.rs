//! One person's view of a pane: how far it is scrolled, what is selected and what is searched for.

use std::ops::Range;

use overpane_shared::geometry::{Line, Point, Size};
use overpane_shared::row::Row;
use overpane_shared::screen::{Frame, FrameError};
use overpane_shared::search::{Found, History, HistoryRange, Locate, Located};

use super::buffer::{Buffer, each_line};
use super::matches::Matches;
use super::projection::Projection;
use super::relocation::{Relocation, Step};
use super::selection::{Selection, Spot};
use super::wrap::Slice;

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
    /// The size to which it wraps the pane's lines, if it does.
    pub window: Option<Size>,
    /// A view with no anchor follows the output.
    anchor: Option<Anchor>,
    /// Where it was put to show the current match. While it stays there, a resize keeps that match in sight.
    revealed_at: Option<Anchor>,
    relocation: Option<Relocation>,
    /// When history was last asked for, until that request brings rows.
    asked: Option<f64>,
    /// That request came back empty: the replica is behind the terminal.
    refused: bool,
}

/// A cell of the view's first row.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Anchor {
    point: Point,
    /// How much of that row is cut off, from 0 to 1.
    overhang: f64,
}

impl View {
    pub fn frame(&mut self, frame: Frame) -> Result<(), FrameError> {
        if self.relocation.is_some()
            || self.buffer.may_be_resized_by(&frame) && !self.held_points().is_empty()
        {
            return self.relocation.get_or_insert_default().frame(frame);
        }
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
            (self.anchor, self.selection) = (None, None);
            return Ok(());
        };
        self.anchor = self.scrolled();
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

    pub fn located(&mut self, located: Located) {
        if let Some(relocation) = &mut self.relocation {
            relocation.answered(located);
        }
    }

    pub fn is_relocating(&self) -> bool {
        self.relocation.is_some()
    }

    /// After a resize: moves over to the new rows once it can, and until then says what to ask.
    pub fn relocate(&mut self, now: f64) -> Option<Locate> {
        let points = self.relocation.as_ref().map(|_| self.held_points())?;
        let (buffer, places) = match self.relocation.as_mut()?.step(self.buffer.head().epoch, points, now) {
            Step::Wait => return None,
            Step::Ask(locate) => return Some(locate),
            Step::Done(buffer, places) => (buffer, places),
        };
        let (before, mut places) = (std::mem::replace(&mut self.buffer, buffer), places.into_iter());
        let mut next = || places.next().flatten();
        let shows_match = self.revealed_at.take().is_some_and(|at| Some(at) == self.anchor);
        self.anchor = self.anchor.and_then(|anchor| Some(Anchor { point: next()?, ..anchor }));
        self.selection = self.selection.take().and_then(|selection| {
            let [start, end, from, to] = [(); 4].map(|()| next());
            Some(selection.moved([start?, end?, from?, to?], &before))
        });
        self.matches.iter_mut().for_each(|matches| matches.moved(matches.start().and_then(|_| next())));
        self.relocation = None;
        if let Some(found) = self.matches.as_ref().and_then(Matches::start).filter(|_| shows_match) {
            self.reveal(found);
        }
        self.forget_request();
        self.check_selection(std::iter::empty());
        None
    }

    /// What must stay on its text.
    fn held_points(&self) -> Vec<Point> {
        let corners = self.selection.iter().flat_map(Selection::corners);
        let found = self.matches.as_ref().and_then(Matches::start);
        self.anchor.map(|anchor| anchor.point).into_iter().chain(corners).chain(found).collect()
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
            self.reveal(first.start);
        }
        true
    }

    /// Answers to earlier requests will not come.
    pub fn reconnected(&mut self) {
        self.relocation.iter_mut().for_each(Relocation::forget_request);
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
        if self.is_relocating() || self.asked.is_some_and(|asked| now - asked < PATIENCE) {
            return None;
        }
        let shown = self.lines();
        let ahead = |margin| self.buffer.missing(around(&shown, margin));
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
        self.selection.take_if(|selection| selection.was_misplaced(&self.buffer));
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
            let near = around(&self.lines(), 2 * PREFETCH);
            self.buffer.keep_only(|line| near.contains(&line) || selected.contains(&line));
        }
    }

    fn projection(&self) -> Projection<'_> {
        Projection { buffer: &self.buffer, window: self.window }
    }

    /// The view's anchor, unless following the output shows the same.
    fn scrolled(&self) -> Option<Anchor> {
        let (anchor, projection) = (self.anchor?, self.projection());
        let (oldest, lowest) = (Point { line: self.buffer.head().oldest, col: 0 }, projection.lowest());
        match anchor.point.max(oldest) {
            point if point >= lowest => {
                (projection.following() != lowest).then_some(Anchor { point: lowest, overhang: 0.0 })
            }
            point if point > anchor.point => Some(Anchor { point, overhang: 0.0 }),
            _ => Some(anchor),
        }
    }

    fn top(&self) -> Anchor {
        self.scrolled().unwrap_or_else(|| Anchor { point: self.projection().following(), overhang: 0.0 })
    }

    pub fn is_scrolled(&self) -> bool {
        self.scrolled().is_some()
    }

    /// How many lines there are above the lowest view.
    pub fn depth(&self) -> f64 {
        let lowest = self.projection().lowest();
        (lowest.line.since(self.buffer.head().oldest).max(0) + i64::from(lowest.col > 0)) as f64
    }

    pub fn size(&self) -> Size {
        self.projection().size()
    }

    pub fn height(&self) -> f64 {
        self.size().rows().into()
    }

    /// Scrolls by the view's rows, down if positive. Says whether it moved.
    pub fn scroll_by(&mut self, rows: f64) -> bool {
        let (top, projection) = (self.top(), self.projection());
        let (whole, overhang) = ((top.overhang + rows).floor(), (top.overhang + rows).rem_euclid(1.0));
        let steps = whole.abs() as usize;
        let reached = match whole < 0.0 {
            true => projection.up_from(top.point).enumerate().take(steps.saturating_add(1)).last(),
            false => projection.down_from(top.point).enumerate().take(steps.saturating_add(1)).last(),
        };
        let anchor = reached.map_or(top, |(taken, slice)| Anchor {
            point: slice.start,
            overhang: if taken == steps { overhang } else { 0.0 },
        });
        if rows != 0.0 {
            self.anchor = Some(anchor);
            self.anchor = self.scrolled();
        }
        self.top() != top
    }

    /// The scroll position, from 0 at the top of history to 1 at the screen.
    pub fn position(&self) -> f64 {
        let Some(Anchor { point, overhang }) = self.scrolled() else { return 1.0 };
        let within = if self.window.is_some() { 0.0 } else { overhang };
        ((point.line.since(self.buffer.head().oldest) as f64 + within) / self.depth().max(1.0)).min(0.9999)
    }

    pub fn scroll_to(&mut self, position: f64) {
        let lines = self.depth() * position.max(0.0);
        let point = Point { line: self.buffer.head().oldest.offset(lines as i64), col: 0 };
        self.anchor = (position < 1.0).then_some(Anchor { point, overhang: lines.fract() });
        self.anchor = self.scrolled();
    }

    /// Brings a match to the middle, unless it shows already.
    pub fn reveal(&mut self, found: Point) {
        let start = self.projection().down_from(found).next().map(|slice| slice.start);
        let cut = usize::from(self.overhang() > 0.0);
        let whole = self.slices().into_iter().take(self.size().rows().into()).skip(cut);
        if !whole.map(|slice| Some(slice.start)).any(|shown| shown == start) {
            let above = self.projection().up_from(found).take((self.size().rows() / 2 + 1).into());
            self.anchor = above.last().map(|slice| Anchor { point: slice.start, overhang: 0.0 });
            self.anchor = self.scrolled();
        }
        self.revealed_at = self.anchor;
    }

    /// The rows that show, in whole or in part.
    pub fn slices(&self) -> Vec<Slice> {
        let top = self.top();
        let count = usize::from(self.size().rows()) + usize::from(top.overhang > 0.0);
        self.projection().down_from(top.point).take(count).collect()
    }

    /// The pane's lines that they are from.
    pub fn lines(&self) -> Range<Line> {
        let slices = self.slices();
        let ends = slices.first().zip(slices.last());
        ends.map(|(first, last)| first.start.line..last.last_line().offset(1)).unwrap_or_default()
    }

    /// How much of the first row is cut off, from 0 to 1.
    pub fn overhang(&self) -> f64 {
        self.scrolled().map_or(0.0, |anchor| anchor.overhang)
    }

    /// The cursor's column, if it is in this row.
    pub fn cursor_in(&self, slice: &Slice) -> Option<u16> {
        let Point { line, col } = self.projection().cursor();
        slice.columns(|each| if each == line { col..col + 1 } else { 0..0 }).next()
    }

    /// The cell nearest to a place that is given in columns and rows from the view's corner.
    pub fn spot(&self, (x, y): (f64, f64)) -> Spot {
        let (slices, x) = (self.slices(), x.clamp(0.0, f64::from(self.size().cols()) - 0.01));
        let slice = slices.get((y + self.overhang()).max(0.0) as usize).or(slices.last());
        Spot {
            cell: slice.map(|slice| slice.point(x as u16)).unwrap_or_default(),
            right_half: x.fract() >= 0.5,
        }
    }
}

fn around(lines: &Range<Line>, margin: i64) -> Range<Line> {
    lines.start.offset(-margin)..lines.end.offset(margin)
}

#[cfg(test)]
mod tests {
    use overpane_shared::geometry::Epoch;

    use super::super::fixtures::{at, frame, row};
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

    fn resized(epoch: u64, top: u64, rows: &[&str]) -> Frame {
        let mut frame = frame(top, rows);
        frame.head.epoch = Epoch(epoch);
        frame
    }

    fn located(epoch: u64, points: &[Point], first: u64, rows: &[&str]) -> Located {
        let history = History { epoch: Epoch(epoch), ..history(first, rows) };
        Located { points: points.iter().copied().map(Some).collect(), history }
    }

    #[test]
    fn a_scrolled_view_and_its_selection_stay_on_their_text_through_output_and_a_resize() {
        for (now, kept) in [("x chosen", Some("chosen")), ("x others", None)] {
            let mut view = view();
            view.scroll_by(-10.5);
            view.frame(frame(100, &["chosen 1", "c"])).unwrap();
            view.frame(resized(1, 400, &["x", "y"])).unwrap();
            assert_eq!(view.relocate(0.0).unwrap().points[..3], [at(89, 0), at(100, 0), at(100, 6)]);
            assert_eq!((view.lines(), view.overhang()), (Line(89)..Line(92), 0.5));

            let points = [at(300, 4), at(301, 2), at(301, 8), at(301, 2), at(301, 8)];
            view.located(located(1, &points, 300, &["top", now]));
            assert_eq!(view.relocate(1.0), None);
            assert_eq!((view.lines(), copied(&view).as_deref()), (Line(300)..Line(303), kept));
        }
    }

    #[test]
    fn a_resize_keeps_the_match_in_sight_unless_the_view_has_left_it() {
        for (rows_scrolled, top) in [(0.0, 319), (-1.0, 300)] {
            let mut view = View { selection: None, ..view() };
            view.matches = Some(Matches::new(Default::default()));
            view.matches.as_mut().unwrap().moved(Some(at(50, 0)));
            view.reveal(at(50, 0));
            view.scroll_by(rows_scrolled);
            view.frame(resized(1, 400, &["x", "y"])).unwrap();
            assert!(view.relocate(0.0).is_some());
            view.located(located(1, &[at(300, 0), at(320, 0)], 300, &["top"]));
            assert_eq!((view.relocate(1.0), view.lines().start), (None, Line(top)));
        }
    }

    #[test]
    fn an_answer_waits_for_its_frame_or_is_asked_for_again_and_none_is_awaited_for_ever() {
        let mut view = view();
        view.selection = None;
        view.scroll_by(-5.0);
        view.frame(resized(1, 400, &["x", "y"])).unwrap();
        assert!(view.relocate(0.0).is_some());
        view.located(located(2, &[at(7, 0)], 7, &["a"]));
        assert_eq!((view.relocate(1.0), view.lines().start), (None, Line(95)));
        view.frame(resized(3, 500, &["x", "y"])).unwrap();
        assert_eq!(view.relocate(2.0).map(|locate| locate.epoch), Some(Epoch(0)));
        assert_eq!((view.relocate(9000.0), view.lines().start), (None, Line(500)));
    }

    #[test]
    fn a_narrow_window_wraps_scrolls_by_its_own_rows_and_keeps_its_place_when_it_turns() {
        let mut view = View { window: Some(Size::nearest(8, 2)), ..View::default() };
        view.frame(frame(0, &["one two three four", "five six seven", "end", ""])).unwrap();
        let shown =
            |view: &View| view.slices().iter().map(|it| it.row.as_ref().unwrap().text()).collect::<Vec<_>>();
        assert_eq!(shown(&view), [" seven", "end"]);
        assert!(view.scroll_by(-3.0));
        assert_eq!(shown(&view), ["three", "four"]);
        view.selection = Some(Selection::begin(Unit::Word, view.spot((1.0, 1.0)), &view.buffer));
        view.window = Some(Size::nearest(15, 1));
        assert_eq!(shown(&view), ["one two three"]);
        view.window = Some(Size::nearest(8, 2));
        assert_eq!((shown(&view), copied(&view)), (vec!["three".into(), "four".into()], Some("four".into())));
        assert!(view.scroll_by(9.0) && !view.is_scrolled() && !view.scroll_by(1.0));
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
