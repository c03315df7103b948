//! How often the page takes in news of panes that it does not show. Each time costs a render of the whole list, and a
//! key that comes meanwhile waits for that.

/// In milliseconds. A person who pressed a key this recently is typing.
const TYPING: f64 = 1000.0;

pub fn is_typing(since_key: f64) -> bool {
    since_key < TYPING
}

/// The least time between two such renders, in milliseconds.
pub fn spacing(panes: usize, since_key: f64) -> f64 {
    let (for_each_pane, most) = if is_typing(since_key) { (10.0, 2000.0) } else { (0.5, 250.0) };
    (panes as f64 * for_each_pane).min(most)
}

/// The least time between two changes of the times that a list shows, in milliseconds.
pub fn tick(since_key: f64) -> u64 {
    if is_typing(since_key) { 5000 } else { 1000 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn news_waits_longer_in_a_long_list_and_for_a_typist_but_never_over_two_seconds() {
        assert_eq!([10, 200, 5000].map(|panes| spacing(panes, 9000.0)), [5.0, 100.0, 250.0]);
        assert_eq!([10, 200, 5000].map(|panes| spacing(panes, 100.0)), [100.0, 2000.0, 2000.0]);
    }
}
