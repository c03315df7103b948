//! Fetches and searches rows, from a live emulator and from a saved file alike.

use std::ops::Range;

use overpane_shared::geometry::{Line, Point};
use overpane_shared::row::Row;
use overpane_shared::screen::Head;
use overpane_shared::search::{Found, History, HistoryRange, MAX_HISTORY_ROWS, MAX_MATCHES, Match, Search};
use regex::{Regex, RegexBuilder};

use super::protocol::Answer;

/// Keeps a pattern such as `\w{999}` from stalling its pane.
const MAX_REGEX_BYTES: usize = 1 << 20;

const BATCH: u64 = 500;

/// A longer line is searched in parts of this many cells.
const MAX_PARAGRAPH: usize = 1 << 20;

pub trait Lines {
    fn head(&self) -> Head;

    /// They must be in history or on the screen.
    fn rows(&self, lines: Range<Line>) -> Vec<Row>;

    /// All of history and the screen, some hundred rows at a time.
    fn batches(&self) -> impl DoubleEndedIterator<Item = (Line, Vec<Row>)> {
        let head = self.head();
        let end = head.top.offset(head.size.rows().into());
        let starts = (0..end.0.saturating_sub(head.oldest.0).div_ceil(BATCH))
            .map(move |at| head.oldest.0 + at * BATCH);
        starts.map(Line).map(move |first| (first, self.rows(first..first.offset(BATCH as i64).min(end))))
    }

    fn history(&self, range: HistoryRange) -> Answer {
        let head = self.head();
        let first = range.first.max(head.oldest);
        let end = range.first.offset(range.count.min(MAX_HISTORY_ROWS).into()).min(head.top);
        let rows = if range.epoch == head.epoch && first < end { self.rows(first..end) } else { Vec::new() };
        Answer::History(History { epoch: head.epoch, first, rows })
    }

    fn search(&self, search: &Search) -> Answer {
        let pattern = if search.regex { search.pattern.clone() } else { regex::escape(&search.pattern) };
        let mut builder = RegexBuilder::new(&pattern);
        let regex = match builder.case_insensitive(!search.match_case).size_limit(MAX_REGEX_BYTES).build() {
            Ok(regex) => regex,
            Err(error) => {
                let error = error.to_string();
                let cause = error.rsplit("error: ").next().unwrap_or_default();
                return Answer::Refused(format!("not a usable pattern: {cause}"));
            }
        };

        // From the bottom up, so that the limit drops the oldest.
        let head = self.head();
        let mut matches = Vec::new();
        let mut paragraph: Vec<Row> = Vec::new();
        let numbered = |(first, rows): (Line, Vec<Row>)| {
            rows.into_iter().enumerate().rev().map(move |(at, row)| (first.offset(at as i64), row))
        };
        for (line, row) in self.batches().rev().flat_map(numbered) {
            if !row.wrapped || paragraph.len() * usize::from(head.size.cols()) > MAX_PARAGRAPH {
                find_in(&regex, line.offset(1), std::mem::take(&mut paragraph), &mut matches);
            }
            if matches.len() > MAX_MATCHES {
                break;
            }
            paragraph.push(row);
        }
        find_in(&regex, head.oldest, paragraph, &mut matches);
        let more = matches.len() > MAX_MATCHES;
        matches.truncate(MAX_MATCHES);
        matches.reverse();
        Answer::Found(Found { epoch: head.epoch, matches, more })
    }
}

/// Adds the matches in rows that wrap into each other. Both the rows and the matches run last to first.
fn find_in(regex: &Regex, first: Line, mut rows: Vec<Row>, matches: &mut Vec<Match>) {
    rows.reverse();
    let text: String = rows.iter().flat_map(|row| &row.runs).map(|run| run.text.as_str()).collect();
    if !regex.is_match(&text) {
        return;
    }
    let mut offset = 0;
    let mut cells: Vec<(usize, Point, u16)> = Vec::new();
    for (row, at) in rows.iter().zip(0..) {
        for cell in row.cells() {
            cells.push((offset, Point { line: first.offset(at), col: cell.col }, cell.width));
            offset += cell.text.len();
        }
    }
    let cell_at = |byte: usize| cells[cells.partition_point(|(start, ..)| *start <= byte) - 1];
    let before = matches.len();
    matches.extend(regex.find_iter(&text).filter(|found| !found.is_empty()).map(|found| {
        let ((_, start, _), (_, last, width)) = (cell_at(found.start()), cell_at(found.end() - 1));
        Match { start, end: Point { col: last.col.saturating_add(width), ..last } }
    }));
    matches[before..].reverse();
}

pub fn trim_blank_end(rows: &mut Vec<Row>) {
    rows.truncate(rows.iter().rposition(|row| !row.runs.is_empty()).map_or(0, |last| last + 1));
}
