//! Where the rows of a long list lie, when each has a height of its own.

use std::ops::Range;

/// Pixels held beyond each edge, so that a scroll shows no blank before the next render.
const MARGIN: u32 = 200;

/// The top of each row, and then the end of the last.
#[derive(Default)]
pub struct Heights(Vec<u32>);

impl FromIterator<u32> for Heights {
    fn from_iter<All: IntoIterator<Item = u32>>(heights: All) -> Self {
        let ends = heights.into_iter().scan(0, |top: &mut u32, height| {
            *top = top.saturating_add(height);
            Some(*top)
        });
        Self(std::iter::once(0).chain(ends).collect())
    }
}

impl Heights {
    pub fn total(&self) -> u32 {
        self.0.last().copied().unwrap_or(0)
    }

    pub fn top(&self, row: usize) -> u32 {
        self.0.get(row).copied().unwrap_or(self.total())
    }

    pub fn of(&self, row: usize) -> u32 {
        self.top(row + 1) - self.top(row)
    }

    /// The row that holds a pixel, or else the last.
    pub fn at(&self, pixel: u32) -> usize {
        self.0.partition_point(|top| *top <= pixel).min(self.count()).saturating_sub(1)
    }

    /// `top` is how far the list is scrolled, and `view` its height.
    pub fn held(&self, top: u32, view: u32) -> Range<usize> {
        let top = top.min(self.total().saturating_sub(view));
        self.at(top.saturating_sub(MARGIN))..(self.at(top + view + MARGIN) + 1).min(self.count())
    }

    /// Where to scroll so that a row shows below what covers the top: nowhere if it does, just enough if it is near,
    /// and else a third down.
    pub fn revealing(&self, row: usize, top: u32, view: u32, covered: u32) -> u32 {
        let (start, end) = (self.top(row).saturating_sub(covered), self.top(row + 1));
        match () {
            _ if end + MARGIN < top || start > top + view + MARGIN => start.saturating_sub(view / 3),
            _ => top.max(end.saturating_sub(view)).min(start),
        }
    }

    fn count(&self) -> usize {
        self.0.len().saturating_sub(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tall_row_is_held_while_any_of_it_is_near() {
        let heights: Heights = [20, 5000].into_iter().chain([20; 100]).collect();
        assert_eq!([0, 2000, 4700, 90_000].map(|top| heights.held(top, 200)), [0..2, 1..2, 1..7, 82..102]);
        assert_eq!(Heights::default().held(0, 200), 0..0);
    }

    #[test]
    fn a_row_is_revealed_with_the_least_movement_and_not_under_the_heading() {
        let heights: Heights = [20; 1000].into_iter().collect();
        assert_eq!([10, 20, 6, 500].map(|row| heights.revealing(row, 100, 300, 40)), [100, 120, 80, 9860]);
    }
}
