//! The rows of a screen that a tile has room for. Text is cut off, since shrunk to fit it could not be read.

/// By their distance from the top. Blank rows give way first, and then the oldest.
pub fn excerpt(blank: &[bool], room: usize) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..blank.len()).collect();
    while rows.len() > room && rows.last().is_some_and(|row| blank[*row]) {
        rows.pop();
    }
    // A full-screen program leaves a gap between its transcript and its input box.
    let mut surplus = rows.len().saturating_sub(room);
    rows.retain(|&row| {
        let goes = surplus > 0 && blank[row] && (row == 0 || blank[row - 1]);
        surplus -= usize::from(goes);
        !goes
    });
    rows.split_off(surplus)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(screen: &str, room: usize) -> String {
        let blank: Vec<bool> = screen.chars().map(|row| row == '.').collect();
        excerpt(&blank, room).into_iter().map(|row| &screen[row..=row]).collect()
    }

    #[test]
    fn the_latest_text_shows_wherever_it_is() {
        assert_eq!(shown("ab......", 4), "ab..");
        assert_eq!(shown("abcdef..", 4), "cdef");
        assert_eq!(shown("abc.....d.", 4), "bc.d");
        assert_eq!(shown("a...b", 9), "a...b");
        assert_eq!(shown("ab", 0), "");
    }
}
