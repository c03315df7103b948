//! What particular output does to the screen, the replies and the signals.

use overpane_keeper::emulator::Emulator;
use overpane_keeper::lines::Lines;
use overpane_keeper::protocol::{Answer, Signal};
use overpane_shared::geometry::{CellPixels, Line, Size};
use overpane_shared::modes::ModeFlags;
use overpane_shared::palette::Palette;
use overpane_shared::row::{Color, Row};
use overpane_shared::search::{HistoryRange, MAX_MATCHES, Search};

use super::emulator;

fn replies(emulator: &mut Emulator) -> String {
    String::from_utf8(emulator.take_effects().replies).unwrap()
}

fn signals(output: &str) -> Vec<Signal> {
    emulator(20, 3, output).take_effects().signals
}

fn above(emulator: &mut Emulator) -> Vec<String> {
    let above = emulator.above();
    above.rows(above.oldest()..above.end()).iter().map(Row::text).collect()
}

fn notification(title: &str, body: &str) -> Signal {
    Signal::Notification { title: title.into(), body: body.into() }
}

#[test]
fn lines_leaving_a_scroll_region_at_the_top_enter_history_and_rows_below_stay() {
    let mut emulator = emulator(10, 5, "\x1b[4Hbelow\x1b[1;3ra\r\nb\r\nc\r\nd\r\ne");
    assert_eq!(above(&mut emulator), ["a", "b"]);
    assert_eq!(emulator.screen().text(), "c\nd\ne\nbelow\n\n");
}

#[test]
fn queries_in_one_write_are_answered_in_order_with_what_the_page_can_show() {
    let queries = "ab\x1b[6n\x1b]7501;?\x07\x1b[cc\x1b[6n\x1b]11;?\x1b\\\x1b[?u\x1b[16t\x1b[?2031$p\x1b[?1;1S\x1bP+q544e\x1b\\";
    let expected = "\x1b[1;3R\x1b]7501;?\x07\x1b[?62;22;52c\x1b[1;4R\x1b]11;rgb:0e0e/1111/1616\x1b\\\x1b[?0u\x1b[6;17;8t\
                    \x1b[?2031;2$y\x1bP1+r544E=787465726D2D323536636F6C6F72\x1b\\";
    assert_eq!(replies(&mut emulator(20, 3, queries)), expected);
    assert!(replies(&mut emulator(20, 3, "\x1b[>q")).starts_with("\x1bP>|overpane "));
}

#[test]
fn the_last_drivers_look_answers_queries_and_a_change_of_theme_is_reported() {
    let mut emulator = emulator(20, 3, "\x1b[?2031h");
    emulator.set_look(CellPixels { width: 10, height: 20 }, Palette::light());
    emulator.feed_all(b"\x1b]11;?\x07\x1b[14t\x1b]11;#010203\x07\x1b]11;?\x07");
    let expected = "\x1b[?997;2n\x1b]11;rgb:ffff/ffff/ffff\x07\x1b[4;60;200t\x1b]11;rgb:0101/0202/0303\x07";
    assert_eq!(replies(&mut emulator), expected);
}

#[test]
fn a_title_split_at_any_byte_is_a_title_and_never_a_bell() {
    let output = "\x1b]0;tîtle; more\x07".as_bytes();
    for cut in 0..output.len() {
        let mut emulator = emulator(20, 3, "");
        emulator.feed_all(&output[..cut]);
        emulator.feed_all(&output[cut..]);
        assert_eq!(emulator.take_effects().signals, [Signal::Title("tîtle; more".into())]);
        assert_eq!(emulator.screen().text(), "\n\n\n");
    }
}

#[test]
fn clusters_and_wide_characters_take_two_columns_and_leave_no_residue() {
    let mut emulator = emulator(9, 3, "❤️🇩🇪👨‍👩‍👧👍🏽日x");
    let places = |emulator: &Emulator, row: usize| -> Vec<(u16, String)> {
        emulator.screen().rows()[row].cells().map(|cell| (cell.col, cell.text.to_owned())).collect()
    };
    assert_eq!(
        places(&emulator, 0),
        [(0, "❤️"), (2, "🇩🇪"), (4, "👨‍👩‍👧"), (6, "👍🏽")].map(|(at, text)| (at, text.into()))
    );
    assert_eq!(places(&emulator, 1), [(0, "日".into()), (2, "x".into())]);
    emulator.feed_all(b"\x1b[1;2Ha\x1b[1;5Hb");
    assert_eq!(emulator.screen().rows()[0].text(), " a🇩🇪b 👍🏽");
}

#[test]
fn text_survives_narrowing_and_widening_and_each_ends_the_epoch() {
    let text = "the quick brown fox jumps over the lazy dog, 日本語 too";
    let mut emulator = emulator(80, 5, &format!("{text}\r\n$"));
    let range = HistoryRange { epoch: emulator.head().epoch, first: Line(0), count: 5 };
    emulator.resize(Size::nearest(7, 5));
    assert!(matches!(emulator.history(range), Answer::History(history) if history.rows.is_empty()));
    assert_eq!(above(&mut emulator)[0], "the qui");
    emulator.resize(Size::nearest(80, 5));
    assert_eq!(emulator.screen().text(), format!("{text}\n$\n\n\n\n"));
}

#[test]
fn the_screen_is_right_after_100_000_distinct_styles_and_links() {
    let color = |number: u32| Color::Rgb((number >> 16) as u8, (number >> 8) as u8, number as u8);
    let mut emulator = emulator(100, 10, "");
    for number in 1..=100_000u32 {
        let [_, r, g, b] = number.to_be_bytes();
        emulator.feed_all(format!("\x1b[38;2;{r};{g};{b}m\x1b]8;;x:{number}\x07#").as_bytes());
    }
    let screen = emulator.screen();
    let shown: Vec<_> =
        screen.rows().iter().flat_map(|row| &row.runs).map(|run| (run.style.fg, run.link.clone())).collect();
    let expected: Vec<_> =
        (99_001..=100_000).map(|number| (color(number), Some(format!("x:{number}")))).collect();
    assert_eq!(shown, expected);
    assert_eq!(above(&mut emulator), vec!["#".repeat(100); 990]);
}

#[test]
fn nothing_piles_up_on_one_cell() {
    let floods = [
        format!("a{}", "\u{301}".repeat(50_000)),
        format!("a{}", "\u{301}\x1b[m\x1b[2G".repeat(5000)),
        format!("👨{}", "\u{200d}👩".repeat(5000)),
        format!("\x1b[?2027la{}", "\u{200b}".repeat(5000)),
        "\u{1100}".repeat(5000),
        format!("a\u{301}{}", "\x1b[999999999b".repeat(100)),
        "\u{301}\u{1100}\r\nb\x1b[999999999b".to_owned(),
    ];
    for flood in floods {
        let screen = emulator(200, 50, &flood).screen();
        let longest =
            screen.rows().iter().flat_map(|row| row.cells()).map(|cell| cell.text.chars().count()).max();
        assert!(longest.is_some_and(|length| length <= 32), "{longest:?}");
    }
}

#[test]
fn a_huge_repeat_costs_one_screenful_and_ends_the_turn() {
    let mut emulator = emulator(20, 3, "x\x1b[4b.");
    assert_eq!(emulator.screen().text(), "xxxxx.\n\n\n");
    let repeat = "\x1b[999999999b";
    assert_eq!(emulator.feed(repeat.repeat(100).as_bytes()), repeat.len());
    assert_eq!(emulator.history_size(), 1);
}

#[test]
fn links_and_notifications_keep_their_semicolons() {
    let screen = emulator(20, 3, "\x1b]8;id=1;https://example.org/a;b\x1b\\link\x1b]8;;\x1b\\.").screen();
    let links: Vec<_> =
        screen.rows()[0].runs.iter().map(|run| (run.text.as_str(), run.link.as_deref())).collect();
    assert_eq!(links, [("link", Some("https://example.org/a;b")), (".", None)]);
    let output = "\x1b]9;a;b\x07\x1b]777;notify;T;c;d\x07\x1b]99;d=0;K\x1b\\\x1b]99;p=body:e=1;ZTtm\x1b\\\x1b]99;p=?;\x07";
    assert_eq!(
        signals(output),
        [notification("", "a;b"), notification("T", "c;d"), notification("K", "e;f")]
    );
}

#[test]
fn signals_come_in_stream_order_and_progress_is_no_notification() {
    let output = "\x1b]9;4;1;50\x07\x07\x1b]7;file://host/a%20b\x07\x1b]133;D;0\x07\x1b]7501;state=done\x1b\\\x1b]52;c;aGk=\x07";
    let expected = [
        Signal::Progress { state: 1, percent: 50 },
        Signal::Bell,
        Signal::Cwd("/a b".into()),
        Signal::Shell("D;0".into()),
        Signal::Status("state=done".into()),
        Signal::Clipboard("hi".into()),
    ];
    assert_eq!(signals(output), expected);
}

#[test]
fn a_clipboard_read_gets_nothing() {
    let effects = emulator(20, 3, "\x1b]52;c;?\x07").take_effects();
    assert_eq!((effects.replies, effects.signals), (vec![], vec![]));
}

#[test]
fn the_older_alternate_screens_and_a_soft_reset_work() {
    for mode in [47, 1047, 1049] {
        let mut emulator = emulator(10, 2, &format!("main\x1b[?{mode}h\ralt"));
        assert_eq!((above(&mut emulator), emulator.screen().text()), (vec!["main".into()], "alt\n\n".into()));
        emulator.feed_all(format!("\x1b[?{mode}l").as_bytes());
        assert_eq!(emulator.screen().text(), "main\n\n");
    }
    let screen = emulator(10, 3, "\x1b[?1h\x1b[1;2r\x1b[31m\x1b(0ab\x1b[!pq\r\n\n!").screen();
    assert_eq!(screen.text(), "▒␉q\n\n!\n");
    assert_eq!(
        (screen.rows()[2].runs[0].style.fg, screen.head().modes.flags),
        (Color::Default, ModeFlags::empty())
    );
}

#[test]
fn erasing_above_from_the_second_row_clears_the_first() {
    assert_eq!(emulator(10, 2, "one\r\ntwo\x1b[2G\x1b[1J").screen().text(), "\n  o\n");
}

#[test]
fn search_crosses_wraps_counts_columns_and_keeps_the_newest_matches() {
    let search = |emulator: &Emulator, pattern: &str, regex| {
        emulator.search(&Search { pattern: pattern.into(), regex, match_case: false })
    };
    let wrapped = emulator(6, 2, "日本 Error42\r\nok\r\nerror7");
    let Answer::Found(found) = search(&wrapped, r"error\d+", true) else { panic!("not found") };
    let spans: Vec<_> =
        found.matches.iter().map(|at| (at.start.line.0, at.start.col, at.end.line.0, at.end.col)).collect();
    assert_eq!(spans, [(0, 5, 1, 6), (3, 0, 3, 6)]);
    assert_eq!(search(&wrapped, "(", true), Answer::Refused("not a usable pattern: unclosed group".into()));
    assert!(matches!(search(&wrapped, "(", false), Answer::Found(found) if found.matches.is_empty()));

    let Answer::Found(found) = search(&emulator(6, 2, &"x\r\n".repeat(3000)), "x", false) else {
        panic!("not found")
    };
    assert_eq!(
        (found.matches.len(), found.matches[0].start.line, found.more),
        (MAX_MATCHES, Line(1000), true)
    );
}
