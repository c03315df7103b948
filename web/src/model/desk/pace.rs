//! How often the page takes in news of panes that it does not show. Each time costs a render of the whole list, and a
//! key that comes meanwhile waits for that. All times are in milliseconds.

/// A person who has pressed no key for this long has paused.
pub const PAUSE: f64 = 400.0;

/// The least time between two such renders.
pub fn spacing(panes: usize) -> f64 {
    (panes as f64 * 0.5).min(250.0)
}

/// How long one waits for a typist to pause.
pub fn patience(panes: usize) -> f64 {
    (panes as f64 * 50.0).min(10_000.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn news_waits_longer_in_a_long_list_but_never_without_end() {
        assert_eq!([10, 200, 5000].map(spacing), [5.0, 100.0, 250.0]);
        assert_eq!([10, 200, 5000].map(patience), [500.0, 10_000.0, 10_000.0]);
    }
}
