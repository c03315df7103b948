//! A line as its program wrote it, however many rows that takes at some width.

use std::ops::Range;

use overpane_shared::row::{Attrs, Row, Run, Shape, Style};
use serde::{Deserialize, Serialize};

/// It is also the format on disk. A damaged one reads as wrong text, and never panics.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogicalLine {
    text: String,
    spans: Vec<Span>,
    links: Vec<String>,
    /// The columns that wrap. Coloured blanks beyond them are cut off at the end of the last row.
    width: u32,
    /// Its text goes on in what follows it.
    goes_on: bool,
}

/// A [`Run`] whose text lies in its line's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Span {
    bytes: u32,
    style: Style,
    shape: Shape,
    /// Its place among the line's links, from 1. 0 is none.
    link: u32,
}

/// A cell where some width puts it.
struct Placed<'a> {
    row: u32,
    col: u16,
    /// The columns before it in the whole line.
    offset: u32,
    span: usize,
    text: &'a str,
}

impl LogicalLine {
    /// One row.
    pub fn of(row: &Row) -> Self {
        let mut line = Self::default();
        for run in &row.runs {
            line.write(run.style, run.shape, run.link.as_deref(), |text| *text += &run.text);
        }
        let columns = row.cells().filter(|cell| row.wrapped || cell.text != " ");
        line.end_row(
            columns.last().map_or(0, |last| last.col.saturating_add(last.width)).into(),
            row.wrapped,
        );
        line
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
        self.links.clear();
        (self.width, self.goes_on) = (0, false);
    }

    /// Adds cells that look alike. Each cluster and each tab is a call of its own.
    pub fn write(&mut self, style: Style, shape: Shape, link: Option<&str>, cells: impl FnOnce(&mut String)) {
        if let Some(link) = link.filter(|link| self.links.last().is_none_or(|last| last != link)) {
            self.links.push(link.to_owned());
        }
        let (link, before) = (link.map_or(0, |_| self.links.len() as u32), self.text.len());
        cells(&mut self.text);
        let bytes = (self.text.len() - before) as u32;
        let stands_alone = shape.is_cluster() || style.attrs.contains(Attrs::TAB);
        match self.spans.last_mut() {
            Some(last) if !stands_alone && (last.style, last.shape, last.link) == (style, shape, link) => {
                last.bytes = last.bytes.saturating_add(bytes);
            }
            _ => self.spans.push(Span { bytes, style, shape, link }),
        }
    }

    /// For a line of one row. `width` reaches to its last text, or to its end if it wraps.
    pub fn end_row(&mut self, width: u32, wraps: bool) {
        (self.width, self.goes_on) = (width, wraps);
    }

    /// Continues it with the next row.
    pub fn append(&mut self, row: &Self) {
        for (span, text) in row.spans() {
            self.write(span.style, span.shape, row.link(span), |own| *own += text);
        }
        (self.width, self.goes_on) = (self.width.saturating_add(row.width), row.goes_on);
        // A blank holds the place of a last row that has no text.
        match row.width {
            0 if row.spans.is_empty() => self.add_blank(),
            0 => self.width = self.width.saturating_add(1),
            _ => {}
        }
    }

    pub fn add_blank(&mut self) {
        self.write(Style::default(), Shape::Narrow, None, |text| text.push(' '));
        self.width = self.width.saturating_add(1);
    }

    /// Makes its blanks wrap like text, up to a column.
    pub fn reach(&mut self, width: u32) {
        let (filled, own) = (self.layout(u16::MAX).last(), self.width);
        let filled = filled.map_or(0, |last| last.offset + u32::from(self.spans[last.span].shape.width()));
        (filled..width).for_each(|_| self.add_blank());
        self.width = own.max(width);
    }

    /// Keeps the columns before `offset`. The rest is to follow.
    pub fn cut(&mut self, offset: u32) {
        let (mut kept, mut left) = (Self { width: offset, goes_on: true, ..Self::default() }, offset);
        for (span, text) in self.spans() {
            let (each, mut bytes) = (u32::from(span.shape.width()), 0);
            for cell in cells(span, text).take((left / each) as usize) {
                (bytes, left) = (bytes + cell.len(), left - each);
            }
            if bytes > 0 {
                kept.write(span.style, span.shape, self.link(span), |own| *own += &text[..bytes]);
            }
            if bytes < text.len() {
                break;
            }
        }
        *self = kept;
    }

    pub fn set_goes_on(&mut self, goes_on: bool) {
        self.goes_on = goes_on;
    }

    pub fn goes_on(&self) -> bool {
        self.goes_on
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn starts_wide(&self) -> bool {
        self.spans.first().is_some_and(|span| span.shape.width() > 1)
    }

    /// What it counts toward a history's limit: its memory, with its text four times over, since every search
    /// goes through that.
    pub fn weight(&self) -> usize {
        let links: usize = self.links.iter().map(|link| size_of::<String>() + link.len()).sum();
        4 * self.text.len() + size_of_val(&self.spans[..]) + links
    }

    pub fn row_count(&self, cols: u16) -> u32 {
        if self.width <= cols.into() {
            1
        } else if self.spans.iter().all(|span| span.shape.width() == 1) {
            // No cell is shorter than a byte, whatever a damaged file says.
            self.width.min(self.text.len() as u32).div_ceil(cols.into()).max(1)
        } else {
            self.layout(cols).last().map_or(1, |last| last.row + 1)
        }
    }

    /// Those of its rows at a width that are wanted, counted from its first.
    pub fn rows(&self, cols: u16, wanted: Range<u32>) -> Vec<Row> {
        let last = self.row_count(cols) - 1;
        let blank = |row: u32| Row { runs: Vec::new(), wrapped: row < last || self.goes_on };
        let mut rows: Vec<Row> = (wanted.start..wanted.end.min(last + 1)).map(blank).collect();
        let mut open = None;
        for cell in self.layout(cols).skip_while(|cell| cell.row < wanted.start) {
            let Some(row) = rows.get_mut((cell.row - wanted.start) as usize) else { break };
            if open.replace((cell.row, cell.span)) != Some((cell.row, cell.span)) {
                row.runs.push(self.run(&self.spans[cell.span], ""));
            }
            row.runs.last_mut().into_iter().for_each(|run| run.text += cell.text);
        }
        rows.last_mut().into_iter().filter(|row| !row.wrapped).for_each(trim_end);
        rows
    }

    /// For a line of one row.
    pub fn to_row(&self) -> Row {
        Row { runs: self.spans().map(|(span, text)| self.run(span, text)).collect(), wrapped: self.goes_on }
    }

    /// The columns before one of its rows.
    pub fn offset_of(&self, row: u32, cols: u16) -> u32 {
        self.layout(cols).find(|cell| cell.row >= row).map_or(self.width, |cell| cell.offset)
    }

    /// The row and column that an offset is at. Beyond the text, that may be beyond the last column.
    pub fn place_of(&self, offset: u32, cols: u16) -> (u32, u32) {
        let before = self.layout(cols).take_while(|cell| cell.offset <= offset).last();
        before
            .map_or((0, offset), |cell| (cell.row, u32::from(cell.col).saturating_add(offset - cell.offset)))
    }

    fn layout(&self, cols: u16) -> impl Iterator<Item = Placed<'_>> {
        let all = self.spans().enumerate().flat_map(|(index, (span, text))| {
            cells(span, text).map(move |text| (index, span.shape.width(), text))
        });
        all.scan((0, 0, 0), move |(row, col, offset), (span, width, text)| {
            if *col + width > cols {
                (*row, *col) = (*offset < self.width).then_some((*row + 1, 0))?;
            }
            let placed = Placed { row: *row, col: *col, offset: *offset, span, text };
            (*col, *offset) = (*col + width, *offset + u32::from(width));
            Some(placed)
        })
    }

    fn spans(&self) -> impl Iterator<Item = (&Span, &str)> {
        self.spans.iter().scan(self.text.as_str(), |rest, span| {
            let text;
            (text, *rest) = rest.split_at_checked(span.bytes as usize)?;
            Some((span, text))
        })
    }

    fn link(&self, span: &Span) -> Option<&str> {
        self.links.get(span.link.checked_sub(1)? as usize).map(String::as_str)
    }

    fn run(&self, span: &Span, text: &str) -> Run {
        let link = self.link(span).map(str::to_owned);
        Run { style: span.style, shape: span.shape, link, text: text.to_owned() }
    }
}

fn cells<'a>(span: &Span, text: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
    let each_alone = !span.shape.is_cluster();
    text.split_inclusive(move |_| each_alone)
}

fn trim_end(row: &mut Row) {
    if let Some(last) = row.runs.last_mut().filter(|run| run.style == Style::default() && run.link.is_none())
    {
        last.text.truncate(last.text.trim_end_matches(' ').len());
        row.runs.pop_if(|last| last.text.is_empty());
    }
}
