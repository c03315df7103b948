//! Which rows of a long list the page holds.

use std::ops::Range;

/// Rows held beyond each edge, so that a scroll shows no blank before the next render.
pub const MARGIN: usize = 12;

/// `top` is how far the list is scrolled, `view` its height and `row` that of each row, in pixels.
pub fn held(count: usize, row: u32, top: u32, view: u32) -> Range<usize> {
    let row = row.max(1);
    let fit = view.div_ceil(row) as usize + 1;
    // A list that has just shrunk may still be scrolled beyond its end.
    let first = ((top / row) as usize).min(count.saturating_sub(fit));
    first.saturating_sub(MARGIN)..(first + fit + MARGIN).min(count)
}

/// Where to scroll so that a row shows: nowhere if it does, just enough if it is near, else a third down.
pub fn revealing(index: usize, row: u32, top: u32, view: u32) -> u32 {
    let at = (index as u32).saturating_mul(row);
    let end = at.saturating_add(row);
    match () {
        _ if end + row < top || at > top + view + row => at.saturating_sub(view / 3),
        _ if at < top => at,
        _ => top.max(end.saturating_sub(view)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_rows_in_view_and_a_margin_are_held() {
        assert_eq!(held(0, 20, 0, 400), 0..0);
        assert_eq!(held(5, 20, 0, 400), 0..5);
        assert_eq!(held(20_000, 20, 2010, 400), 100 - MARGIN..121 + MARGIN);
        assert_eq!(held(50, 20, 90_000, 400), 29 - MARGIN..50);
    }

    #[test]
    fn a_row_is_revealed_with_the_least_movement() {
        assert_eq!(revealing(10, 20, 100, 300), 100);
        assert_eq!(revealing(20, 20, 100, 300), 120);
        assert_eq!(revealing(4, 20, 100, 300), 80);
        assert_eq!(revealing(500, 20, 100, 300), 9900);
    }
}
