//! Where moves and edits leave the cursor, as in xterm.

use overpane_keeper::lines::Lines;
use overpane_keeper::paint::Painter;
use overpane_shared::geometry::Size;
use overpane_shared::screen::{Cursor, Head, Screen};

use super::emulator;

/// The row and column after some output on a screen of 10x8, counted from 1.
fn place(output: &str) -> (u16, u16) {
    let cursor = emulator(10, 8, output).head().cursor;
    (cursor.row + 1, cursor.col + 1)
}

#[test]
fn the_cursor_stops_at_the_edge_of_a_scroll_region_that_it_would_leave() {
    let cases = [
        (4, "9A", (3, 2)),
        (4, "9B", (5, 2)),
        (4, "9F", (3, 1)),
        (4, "9E", (5, 1)),
        (7, "9A", (3, 2)),
        (1, "9B", (5, 2)),
        (2, "9A", (1, 2)),
        (6, "9B", (8, 2)),
        (4, "9e", (8, 2)),
    ];
    for (row, step, expected) in cases {
        assert_eq!(place(&format!("\x1b[3;5r\x1b[{row};2H\x1b[{step}")), expected, "{step} from row {row}");
    }
}

#[test]
fn a_scroll_region_that_has_ended_stops_nothing() {
    for ending in ["\x1b[r", "\x1bc", "\x1b[!p"] {
        assert_eq!(place(&format!("\x1b[3;5r{ending}\x1b[4H\x1b[9B")), (8, 1), "{ending:?}");
    }
    let mut resized = emulator(10, 8, "\x1b[3;5r");
    resized.resize(Size::nearest(10, 4));
    resized.feed_all(b"\x1b[4H\x1b[9A");
    assert_eq!(resized.head().cursor.row, 0);
}

#[test]
fn a_scroll_region_below_the_screen_is_refused() {
    assert_eq!(emulator(5, 2, "\x1b[30;40ra\r\nb\r\nc").screen().text(), "b\nc\n");
}

#[test]
fn origin_mode_homes_the_cursor_and_moves_are_still_relative() {
    assert_eq!(place("\x1b[3;6r\x1b[8;8H\x1b[?6h"), (3, 1));
    assert_eq!(place("\x1b[3;6r\x1b[?6h\x1b[2B\x1b[A\x1b[e"), (5, 1));
}

#[test]
fn inserting_or_deleting_lines_goes_to_the_first_column_within_the_region() {
    assert_eq!(emulator(5, 3, "ab\x1b[Lc").screen().text(), "c\nab\n\n");
    assert_eq!(emulator(5, 3, "ab\r\ncd\x1b[A\x1b[Me").screen().text(), "ed\n\n\n");
    assert_eq!(place("\x1b[3;5r\x1b[7;4H\x1b[L\x1b[M"), (7, 4));
}

#[test]
fn deleting_more_characters_than_follow_keeps_those_before() {
    assert_eq!(emulator(10, 1, "abcdef\x1b[4G\x1b[99P").screen().text(), "abc\n");
}

#[test]
fn an_edit_or_an_index_cancels_a_pending_wrap() {
    let cases = [
        ("\x1b[P", "\nab!\n\n"),
        ("\x1b[@", "\nab!\n\n"),
        ("\x1b[2J", "\n  !\n\n"),
        ("\n", "\nabc\n  !\n"),
        ("\x0b", "\nabc\n  !\n"),
        ("\x1bD", "\nabc\n  !\n"),
        ("\x1bM", "  !\nabc\n\n"),
    ];
    for (step, expected) in cases {
        assert_eq!(emulator(3, 3, &format!("\nabc{step}!")).screen().text(), expected, "{step:?}");
    }
}

#[test]
fn columns_shift_within_the_region_and_rarer_modes_work_as_in_xterm() {
    let cases = [
        ("abc\r\ndef\x1b[ @", "bc\nef\n\n"),
        ("abc\r\ndef\x1b[2;3r\x1b[2H\x1b[2 A", "abc\n  de\n\n"),
        ("abc\r\ndef\x1b[2G\x1b['}", "a bc\nd ef\n\n"),
        ("abc\r\ndef\x1b[2G\x1b['~", "ac\ndf\n\n"),
        ("\x1b[20ha\x0bb\x0cc", "a\nb\nc\n"),
        ("\x1b[?45ha\r\n\x08!", "a  !\n\n\n"),
        ("a\x1b[2b\r\n\x1b[3b", "aaa\n\n\n"),
        ("a\x1b7\r\n\x1b[?47h\x1b7\x1b[?47l\x1b8!", "a!\n\n\n"),
    ];
    for (output, expected) in cases {
        assert_eq!(emulator(4, 3, output).screen().text(), expected, "{output:?}");
    }
}

#[test]
fn initialising_the_terminal_leaves_the_screen() {
    assert_eq!(emulator(5, 2, "kept\x1b[!p\x1b[?3;4l\x1b[4l\x1b>").screen().text(), "kept\n\n");
}

#[test]
fn the_older_alternate_screen_hands_back_a_pending_wrap() {
    assert_eq!(emulator(3, 2, "\x1b[?47habc\x1b[?47l!").screen().text(), "\n!\n");
}

#[test]
fn a_frame_with_its_cursor_far_off_the_screen_is_painted_with_it_at_the_edge() {
    let cursor = Cursor { row: u16::MAX, col: u16::MAX, ..Cursor::default() };
    let screen = Screen::new(Head { cursor, ..Head::default() }, []);
    let painted = Painter::default().paint(&screen, Size::nearest(10, 8));
    assert_eq!(place(&painted), (8, 10));
}
