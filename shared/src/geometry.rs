//! Sizes and places in a terminal.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A terminal's size in cells. It is always within the limits, so a decoded one is safe to allocate for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "Unchecked")]
pub struct Size {
    cols: u16,
    rows: u16,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
struct Unchecked {
    #[cfg_attr(feature = "schema", schemars(range(min = *Size::COLS.start(), max = *Size::COLS.end())))]
    cols: u64,
    #[cfg_attr(feature = "schema", schemars(range(min = *Size::ROWS.start(), max = *Size::ROWS.end())))]
    rows: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SizeError {
    #[error("`{0}` is not a size: write COLSxROWS, such as 120x36")]
    Syntax(String),
    #[error("a terminal cannot be {0}x{1}: sizes run from 2x1 to 1000x500")]
    Range(u64, u64),
}

impl Size {
    const COLS: RangeInclusive<u64> = 2..=1000;
    const ROWS: RangeInclusive<u64> = 1..=500;

    pub fn new(cols: u64, rows: u64) -> Result<Self, SizeError> {
        if Self::COLS.contains(&cols) && Self::ROWS.contains(&rows) {
            Ok(Self::nearest(cols, rows))
        } else {
            Err(SizeError::Range(cols, rows))
        }
    }

    /// The allowed size that is closest to the given one.
    pub fn nearest(cols: u64, rows: u64) -> Self {
        let clamp = |value: u64, range: RangeInclusive<u64>| value.clamp(*range.start(), *range.end()) as u16;
        Self { cols: clamp(cols, Self::COLS), rows: clamp(rows, Self::ROWS) }
    }

    pub fn cols(self) -> u16 {
        self.cols
    }

    pub fn rows(self) -> u16 {
        self.rows
    }
}

impl Default for Size {
    fn default() -> Self {
        Self { cols: 120, rows: 36 }
    }
}

impl TryFrom<Unchecked> for Size {
    type Error = SizeError;

    fn try_from(size: Unchecked) -> Result<Self, SizeError> {
        Self::new(size.cols, size.rows)
    }
}

impl FromStr for Size {
    type Err = SizeError;

    fn from_str(text: &str) -> Result<Self, SizeError> {
        let parsed = text
            .split_once(['x', 'X', '×'])
            .and_then(|(cols, rows)| Some((cols.parse().ok()?, rows.parse().ok()?)));
        let (cols, rows) = parsed.ok_or_else(|| SizeError::Syntax(text.to_owned()))?;
        Self::new(cols, rows)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.cols, self.rows)
    }
}

/// One cell's size in device pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CellPixels {
    pub width: u16,
    pub height: u16,
}

impl Default for CellPixels {
    fn default() -> Self {
        Self { width: 8, height: 17 }
    }
}

/// A span of time in which line numbers keep their meaning. A resize, a switch of screens, a reset or a
/// restart of the pane ends it. A reconnect does not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epoch(pub u64);

impl Epoch {
    pub fn next(self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

/// A row's number within an [`Epoch`]. It stays the same as the row scrolls into history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Line(pub u64);

impl Line {
    /// The line that many further down, or up if negative.
    pub fn offset(self, lines: i64) -> Self {
        Self(self.0.saturating_add_signed(lines))
    }

    /// How far below `other` this line is; negative if above.
    pub fn since(self, other: Self) -> i64 {
        self.0.wrapping_sub(other.0) as i64
    }
}

/// A cell, ordered as text is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Point {
    pub line: Line,
    pub col: u16,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_outside_the_limits_are_refused_however_they_arrive() {
        assert_eq!("80x24".parse(), Size::new(80, 24));
        assert_eq!("0x0".parse::<Size>(), Err(SizeError::Range(0, 0)));
        assert_eq!("100000x1".parse::<Size>(), Err(SizeError::Range(100_000, 1)));
        assert_eq!("wide".parse::<Size>(), Err(SizeError::Syntax("wide".into())));
        assert!(serde_json::from_str::<Size>(r#"{"cols": 1001, "rows": 1}"#).is_err());
        assert!(postcard::from_bytes::<Size>(&[0, 0]).is_err());
    }

    #[test]
    fn a_size_survives_the_binary_encoding() {
        let size = Size::new(1000, 500).unwrap();
        assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&size).unwrap()), Ok(size));
    }
}
