//! Screens for tests.

use std::sync::Arc;

use overpane_shared::geometry::{Line, Point, Size};
use overpane_shared::row::{Row, Run, Shape};
use overpane_shared::screen::{Frame, Head, Screen};

use super::buffer::Buffer;

/// Characters from U+3000 up are wide, and a `\` at the end marks the row as wrapped.
pub fn row(text: &str) -> Row {
    let run = |cell: char| {
        let shape = if cell >= '\u{3000}' { Shape::Wide } else { Shape::Narrow };
        Run { shape, text: cell.into(), ..Run::default() }
    };
    Row { runs: text.trim_end_matches('\\').chars().map(run).collect(), wrapped: text.ends_with('\\') }
}

/// A whole frame, 20 columns wide, with history from line 0.
pub fn frame(top: u64, rows: &[&str]) -> Frame {
    let head = Head { size: Size::nearest(20, rows.len() as u64), top: Line(top), ..Head::default() };
    Screen::new(head, rows.iter().map(|text| Arc::new(row(text)))).frame_since(None)
}

pub fn buffer(frame: Frame) -> Buffer {
    let mut buffer = Buffer::default();
    buffer.advance(frame).unwrap();
    buffer
}

pub fn at(line: u64, col: u16) -> Point {
    Point { line: Line(line), col }
}
