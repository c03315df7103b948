//! History and the screen through changes of size.

use overpane_keeper::archive::Archive;
use overpane_keeper::emulator::Emulator;
use overpane_keeper::lines::Lines;
use overpane_keeper::protocol::Answer;
use overpane_shared::geometry::{Epoch, Point, Size};
use overpane_shared::row::Row;
use overpane_shared::search::{Locate, Search};
use proptest::prelude::*;

use super::emulator;
use super::replica::{output, seeded};

fn archive(emulator: &mut Emulator) -> Archive {
    Archive::new(emulator.above(), &emulator.screen(), Vec::new())
}

/// As its program wrote it.
fn logical_text(emulator: &Emulator) -> String {
    let joined = |row: Row| match row.wrapped {
        true => row.runs.into_iter().map(|run| run.text).collect(),
        false => row.text() + "\n",
    };
    emulator.batches().flat_map(|(_, rows)| rows).map(joined).collect::<String>().trim_end().to_owned()
}

fn find(emulator: &Emulator, pattern: &str) -> Vec<Point> {
    let search = Search { pattern: pattern.into(), ..Search::default() };
    let Answer::Found(found) = emulator.search(&search) else { panic!("not searched") };
    found.matches.iter().map(|found| found.start).collect()
}

fn sizes() -> impl Strategy<Value = Vec<Size>> {
    prop::collection::vec((2..60u64, 1..12u64).prop_map(|(cols, rows)| Size::nearest(cols, rows)), 1..6)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_output_then_any_resizes_then_the_first_size_gives_the_same_text(
        writes in prop::collection::vec(output(), 1..40),
        sizes in sizes(),
    ) {
        let first = Size::nearest(20, 5);
        let mut emulator = Emulator::new(first, 12, Epoch(1));
        emulator.feed_all(&writes.concat());
        let look = |emulator: &mut Emulator| (archive(emulator).transcript(), emulator.screen().text());
        let before = look(&mut emulator);
        sizes.into_iter().chain([first]).for_each(|size| emulator.resize(size));
        prop_assert_eq!(look(&mut emulator), before);
    }

    #[test]
    fn lines_written_at_any_sizes_are_whole_and_a_point_stays_on_its_text(
        words in prop::collection::vec(prop::sample::select(&["word ", "日本", "👍🏽", "\x1b[41mred\x1b[m", "x\r\n"]), 0..40),
        sizes in sizes(),
    ) {
        let (mut resized, mut wide) = (emulator(20, 5, "at the mark"), emulator(1000, 5, "at the mark"));
        let first = Locate { epoch: resized.head().epoch, points: find(&resized, "mark") };
        for size in sizes {
            resized.resize(size);
            resized.feed_all(words.concat().as_bytes());
            wide.feed_all(words.concat().as_bytes());
        }
        prop_assert_eq!(logical_text(&resized), logical_text(&wide));
        if resized.head().epoch != first.epoch {
            prop_assert_eq!(resized.locate(&first).points, [Some(find(&resized, "mark")[0])]);
        }
    }
}

#[test]
fn a_narrow_screen_loses_none_of_a_long_history_and_the_limit_counts_lines() {
    let line = |number: usize| format!("{number:0110}\r\n");
    let mut emulator = emulator(120, 36, &(0..9000).map(line).collect::<String>());
    emulator.resize(Size::nearest(45, 36));
    emulator.feed_all(line(9000).as_bytes());
    emulator.resize(Size::nearest(120, 36));
    assert_eq!(logical_text(&emulator).lines().count(), 9001);
    emulator.resize(Size::nearest(45, 36));
    emulator.feed_all((9001..12_000).map(line).collect::<String>().as_bytes());
    assert_eq!(emulator.history_size(), 10_000);
}

#[test]
fn the_smallest_size_saves_no_more_than_the_largest_did() {
    let mut emulator = emulator(250, 60, &format!("{}\r\n", "x".repeat(250)).repeat(2000));
    let before = archive(&mut emulator).encode().unwrap().len();
    emulator.resize(Size::nearest(2, 1));
    let saved = archive(&mut emulator).encode().unwrap();
    assert!(saved.len() <= before + before / 20, "{} from {before}", saved.len());
    assert_eq!(Archive::decode(&saved).unwrap().head().top.since(emulator.head().oldest), 2000 * 125);
}

#[test]
fn one_endless_line_is_bounded_and_keeps_its_end() {
    let mut emulator = Emulator::new(Size::nearest(100, 5), 100, Epoch(1));
    emulator.feed_all(("0123456789".repeat(200_000) + "end").as_bytes());
    emulator.resize(Size::nearest(33, 50));
    let text = logical_text(&emulator);
    assert!((500_000..1_100_000).contains(&text.len()) && text.ends_with("789end"), "{}", text.len());
    assert!(!text.contains([' ', '\n']));
}

#[test]
fn a_cleared_screen_stays_clear_and_text_below_the_cursor_stays() {
    let mut cleared = emulator(10, 4, "a\r\nb\r\nc\r\nd\r\ne\x1b[2J\x1b[H$ ");
    cleared.resize(Size::nearest(20, 6));
    assert_eq!((cleared.screen().text(), cleared.head().cursor.col), ("$\n\n\n\n\n\n".into(), 2));
    let mut boxed = emulator(10, 4, "a\r\n> \r\nstatus\x1b[A");
    boxed.resize(Size::nearest(10, 2));
    assert_eq!((boxed.screen().text(), boxed.head().cursor.row), (">\nstatus\n".into(), 0));
}

#[test]
fn styles_links_clusters_and_tabs_on_the_screen_outlast_a_resize() {
    let mut emulator =
        emulator(20, 3, "\x1b[1;4:3;31ma\x1b]8;;x:y\x07日\x1b]8;;\x07\x1b[m\t❤️e\u{301}\x1b[32m");
    let before = emulator.screen().rows()[0].clone();
    emulator.resize(Size::nearest(30, 3));
    assert_eq!(emulator.screen().rows()[0], before);
    emulator.feed_all(b"g");
    assert_eq!(
        emulator.screen().rows()[0].runs.last().unwrap().style.fg,
        overpane_shared::row::Color::Indexed(2)
    );
}
