//! A search in progress, and which of its matches is the current one.

use std::ops::Range;

use overpane_shared::geometry::{Line, Point};
use overpane_shared::search::{Found, Match, Search};

use super::buffer::columns_between;
use super::wrap::Slice;

#[derive(Debug)]
pub struct Matches {
    pub search: Search,
    /// The id of the request that is waiting for its answer.
    pub asked: Option<u32>,
    /// The text has changed since the last request.
    pub stale: bool,
    pub more: bool,
    pub error: Option<String>,
    /// The matches are in order, oldest first.
    found: Vec<Match>,
    /// Where the current match starts. It outlives a refresh, so new output does not move it.
    current: Option<Point>,
    answered: bool,
}

impl Matches {
    pub fn new(search: Search) -> Self {
        let found = Vec::new();
        Self {
            search,
            asked: None,
            stale: true,
            more: false,
            error: None,
            found,
            current: None,
            answered: false,
        }
    }

    /// Takes an answer. The first one returns the match to show: the last that begins above `bottom`.
    pub fn answer(&mut self, result: Result<Found, String>, bottom: Line) -> Option<Match> {
        (self.found, self.more, self.error) = match result {
            Ok(found) => (found.matches, found.more, None),
            Err(error) => (Vec::new(), false, Some(error)),
        };
        if self.index().is_none() {
            let above = self.found.partition_point(|found| found.start.line < bottom);
            self.current = self.found.get(above.saturating_sub(1)).map(|found| found.start);
        }
        let first = !std::mem::replace(&mut self.answered, true);
        self.current().filter(|_| first)
    }

    /// Forgets matches whose text is no longer what was searched.
    pub fn text_changed(&mut self, unchanged: impl Fn(Line) -> bool) {
        self.stale = true;
        self.found.retain(|found| unchanged(found.start.line) && unchanged(found.end.line));
    }

    /// Where the current match starts.
    pub fn start(&self) -> Option<Point> {
        self.current
    }

    /// After a resize. The next answer makes the match that starts here the current one.
    pub fn moved(&mut self, start: Option<Point>) {
        (self.found, self.current, self.stale) = (Vec::new(), start, true);
    }

    /// Moves down or up by one match, and around the ends.
    pub fn step(&mut self, down: bool) -> Option<Match> {
        let last = self.found.len().checked_sub(1)?;
        let next = self.index().map_or(last, |index| (index + if down { 1 } else { last }) % (last + 1));
        self.current = Some(self.found[next].start);
        self.current()
    }

    pub fn total(&self) -> usize {
        self.found.len()
    }

    pub fn index(&self) -> Option<usize> {
        self.found.binary_search_by_key(&self.current?, |found| found.start).ok()
    }

    fn current(&self) -> Option<Match> {
        self.index().map(|index| self.found[index])
    }

    /// The columns of each match in a row of the view, and whether it is the current one.
    pub fn on(&self, slice: &Slice) -> Vec<(Range<u16>, bool)> {
        let from = self.found.partition_point(|found| found.end.line < slice.start.line);
        let here = self.found[from..].iter().take_while(|found| found.start.line <= slice.last_line());
        let columns = |found: &Match| slice.columns(|line| columns_between(&(found.start..found.end), line));
        here.map(|found| (columns(found), Some(found.start) == self.current)).collect()
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::geometry::Epoch;

    use super::super::fixtures::at;
    use super::*;

    fn on_line(line: u64) -> Match {
        Match { start: at(line, 2), end: at(line, 5) }
    }

    fn found(lines: &[u64]) -> Result<Found, String> {
        Ok(Found { epoch: Epoch(0), matches: lines.iter().copied().map(on_line).collect(), more: false })
    }

    #[test]
    fn a_search_starts_in_view_wraps_around_and_is_not_moved_by_new_output() {
        let mut matches = Matches::new(Search::default());
        assert_eq!(matches.answer(found(&[1, 5, 9]), Line(7)), Some(on_line(5)));
        assert_eq!(
            [false, false, true].map(|down| matches.step(down)),
            [1, 9, 1].map(|line| Some(on_line(line)))
        );
        assert_eq!(matches.answer(found(&[1, 5, 9, 12]), Line(20)), None);
        let on = |line| matches.on(&Slice::whole(Line(line), None));
        assert_eq!((on(1), on(5)), (vec![(2..5, true)], vec![(2..5, false)]));
    }
}
