//! Breaks a pane's rows at a narrower width, for one watcher. Every cell keeps its place in the pane.

use std::ops::Range;
use std::sync::Arc;

use overpane_shared::geometry::{Line, Point};
use overpane_shared::row::{Cell, Row, Run};
use overpane_shared::screen::Screen;

/// A rule or a gap of this many cells only fills its row, and is shortened before the row is broken.
const SHORTEST_FILLER: usize = 6;
const FILLER_KEPT: usize = 2;

/// How far back a blank is looked for, to break there.
const LONGEST_WORD: usize = 16;

/// One row of a view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    pub start: Point,
    /// `None` until it has been fetched.
    pub row: Option<Arc<Row>>,
    /// The pane's cell for each column, and then the one after the last. Empty for a row that shows as it is.
    places: Vec<Point>,
}

impl Slice {
    pub fn whole(line: Line, row: Option<Arc<Row>>) -> Self {
        Self { start: Point { line, col: 0 }, row, places: Vec::new() }
    }

    fn of(cells: &[(Point, Cell)]) -> Self {
        let (mut runs, mut places) = (Vec::<Run>::new(), Vec::new());
        for alike in cells.chunk_by(|(_, one), (_, other)| std::ptr::eq(one.run, other.run)) {
            let Run { style, shape, link, .. } = alike[0].1.run;
            let text = alike.iter().map(|(_, cell)| cell.text).collect();
            runs.push(Run { style: *style, shape: *shape, link: link.clone(), text });
        }
        let right = |point: &Point, by: u16| Point { col: point.col + by, ..*point };
        places.extend(cells.iter().flat_map(|(point, cell)| (0..cell.width).map(|by| right(point, by))));
        places.extend(places.last().map(|last| right(last, 1)));
        Self { start: cells[0].0, row: Some(Arc::new(Row { runs, wrapped: false })), places }
    }

    /// The pane's cell at a column.
    pub fn point(&self, col: u16) -> Point {
        self.places
            .get(usize::from(col))
            .or(self.places.last())
            .copied()
            .unwrap_or(Point { col, ..self.start })
    }

    pub fn last_line(&self) -> Line {
        self.point(u16::MAX).line
    }

    /// Its columns that show some of the pane's, which are given for each line.
    pub fn columns(&self, of: impl Fn(Line) -> Range<u16>) -> Range<u16> {
        let Some((_, places)) = self.places.split_last() else { return of(self.start.line) };
        let shows = |point: &Point| of(point.line).contains(&point.col);
        let ends = places.iter().position(shows).zip(places.iter().rposition(shows));
        ends.map_or(0..0, |(first, last)| first as u16..last as u16 + 1)
    }
}

/// For rows that wrap into each other, from the line `first` on. It gives at least one slice.
pub fn wrap(first: Line, rows: &[&Arc<Row>], cols: u16, cursor: Option<Point>) -> Vec<Slice> {
    let last = first.offset(rows.len() as i64 - 1);
    let cursor = cursor.filter(|cursor| (first..=last).contains(&cursor.line));
    let end = rows.last().and_then(|row| row.cells().last()).map_or(0, |cell| cell.col + cell.width);
    if first == last && end <= cols && cursor.is_none_or(|cursor| cursor.col < cols) {
        return vec![Slice::whole(first, Some(rows[0].clone()))];
    }
    let placed = rows.iter().zip(first.0..).flat_map(|(row, line)| {
        row.cells().map(move |cell| (Point { line: Line(line), col: cell.col }, cell))
    });
    let (mut cells, blank): (Vec<_>, _) = (placed.collect(), Run::default());
    let reach = cursor.filter(|cursor| cursor.line == last).map_or(0, |cursor| cursor.col + 1);
    cells.extend(
        (end..reach).map(|col| (Point { line: last, col }, Cell { col, width: 1, text: " ", run: &blank })),
    );

    // Blanks at the end fill up the last row, and make no other.
    let is_needed = |(point, cell): &(Point, Cell)| cell.text != " " || Some(*point) == cursor;
    let blanks = cells.split_off(cells.iter().rposition(is_needed).map_or(0, |last| last + 1));
    if first == last {
        shorten_fillers(&mut cells, cols, cursor);
    }
    let (mut slices, mut rest) = (Vec::new(), &cells[..]);
    while let fitting = fitting(rest, cols)
        && fitting < rest.len()
    {
        let blank = (fitting.saturating_sub(LONGEST_WORD).max(fitting / 2)..fitting)
            .rfind(|at| rest[*at].1.text == " ");
        let (row, after) =
            rest.split_at(blank.filter(|_| rest[fitting].1.text != " ").map_or(fitting, |at| at + 1));
        slices.push(Slice::of(row));
        rest = after;
    }
    let rest = [rest, &blanks].concat();
    slices.push(if rest.is_empty() {
        Slice::whole(first, None)
    } else {
        Slice::of(&rest[..fitting(&rest, cols)])
    });
    // The start of the first is that of its line, whatever was left out there.
    slices[0].start = Point { line: first, col: 0 };
    slices
}

pub fn wrap_screen(screen: &Screen, cols: u16) -> Vec<Slice> {
    let (mut slices, mut first) = (Vec::new(), screen.head().top);
    for rows in screen.rows().split_inclusive(|row| !row.wrapped) {
        slices.extend(wrap(first, &rows.iter().collect::<Vec<_>>(), cols, None));
        first = first.offset(rows.len() as i64);
    }
    slices
}

/// How many of the cells fit in a row. It is at least one, if there is any.
fn fitting(cells: &[(Point, Cell)], cols: u16) -> usize {
    let ends = cells.iter().scan(0, |used: &mut u16, (_, cell)| {
        *used += cell.width;
        Some(*used)
    });
    ends.take_while(|end| *end <= cols).count().max(1).min(cells.len())
}

/// The longest first, until the row fits.
fn shorten_fillers(cells: &mut Vec<(Point, Cell)>, cols: u16, cursor: Option<Point>) {
    let fills = |(point, cell): &(Point, Cell)| {
        Some(*point) != cursor && cell.text.chars().all(|each| matches!(each, ' ' | '─'..='▟'))
    };
    let mut excess =
        cells.iter().map(|(_, cell)| usize::from(cell.width)).sum::<usize>().saturating_sub(cols.into());
    while excess > 0 {
        let runs = cells.chunk_by(|one, other| fills(one) && fills(other) && one.1.text == other.1.text);
        let ranges = runs.scan(0, |start, run| Some(std::mem::replace(start, *start + run.len())..*start));
        let longest = ranges.max_by_key(ExactSizeIterator::len).filter(|run| run.len() >= SHORTEST_FILLER);
        let Some(longest) = longest else { return };
        let count = excess.min(longest.len() - FILLER_KEPT);
        cells.drain(longest.start + 1..longest.start + 1 + count);
        excess -= count;
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::{at, row};
    use super::*;

    fn slices(rows: &[&str], cols: u16, cursor: Option<Point>) -> Vec<Slice> {
        let rows: Vec<_> = rows.iter().map(|text| Arc::new(row(text))).collect();
        wrap(Line(0), &rows.iter().collect::<Vec<_>>(), cols, cursor)
    }

    fn texts(rows: &[&str], cols: u16) -> Vec<String> {
        slices(rows, cols, None).iter().map(|slice| slice.row.as_ref().unwrap().text()).collect()
    }

    #[test]
    fn a_line_breaks_between_words_across_the_panes_own_wrap() {
        assert_eq!(texts(&["one two three fo\\", "ur five"], 10), ["one two", "three four", " five"]);
        assert_eq!(texts(&["abcdefghi日本"], 10), ["abcdefghi", "日本"]);
    }

    #[test]
    fn rules_gaps_and_blanks_at_the_end_give_way_first() {
        assert_eq!(texts(&["╭──────────────────╮"], 10), ["╭────────╮"]);
        assert_eq!(texts(&["│ > hi             │"], 10), ["│ > hi   │"]);
        assert_eq!(texts(&["band                "], 10), ["band"]);
    }

    #[test]
    fn every_column_leads_back_to_its_cell_and_the_cursor_has_one() {
        let slices = slices(&["one two three fo\\", "ur"], 10, Some(at(1, 3)));
        assert_eq!((slices[1].point(7), slices[1].point(8)), (at(0, 15), at(1, 0)));
        assert_eq!(slices[2].columns(|line| if line == Line(1) { 3..4 } else { 0..0 }), 1..2);
    }
}
