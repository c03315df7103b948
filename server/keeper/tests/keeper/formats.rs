//! Golden bytes for the keeper protocol. Running keepers speak it to later servers, so a line of
//! `protocol.golden` is never changed or removed; a new message adds one.

use std::fmt::Debug;
use std::sync::Arc;

use overpane_keeper::archive::Archive;
use overpane_keeper::protocol::{
    Agents, Answer, FromKeeper, Greeting, Order, Query, Recorded, Signal, Start, ToKeeper, encode,
};
use overpane_shared::geometry::{CellPixels, Epoch, Line, Point, Size};
use overpane_shared::modes::{KittyFlags, ModeFlags, Modes, MouseFormat, MouseMode};
use overpane_shared::palette::{Palette, Rgb, Slot};
use overpane_shared::row::{Attrs, Color, Row, Run, Shape, Style, Underline};
use overpane_shared::screen::{Cursor, CursorShape, Frame, Head};
use overpane_shared::search::{Found, History, HistoryRange, Locate, Located, Match, Search};
use serde::Serialize;
use serde::de::DeserializeOwned;

fn to_keeper() -> Vec<ToKeeper> {
    let start = Start {
        argv: vec!["sh".into()],
        cwd: "/src".into(),
        env: [("K".into(), "v".into())].into(),
        size: Size::nearest(200, 50),
        history_lines: 10_000,
        archive: "/rows".into(),
    };
    let ansi = std::array::from_fn(|at| Rgb(at as u8, 0, 255));
    let palette = Palette { foreground: Rgb(1, 2, 3), background: Rgb(4, 5, 6), cursor: Rgb(7, 8, 9), ansi };
    let queries = [
        Query::Sync,
        Query::Input(b"y".into()),
        Query::History(HistoryRange { epoch: Epoch(1), first: Line(2), count: 3 }),
        Query::Search(Search { pattern: "a+".into(), regex: true, match_case: false }),
        Query::Transcript,
        Query::Foreground,
        Query::Tap(true),
    ];
    let plain = [
        ToKeeper::Start(start),
        ToKeeper::Input(b"x".into()),
        ToKeeper::Resize(Size::nearest(80, 24)),
        ToKeeper::Look { cell: CellPixels { width: 8, height: 17 }, palette },
        ToKeeper::Pace { interval_ms: Some(33) },
        ToKeeper::Acknowledge(300),
        ToKeeper::Kill,
        ToKeeper::Release,
    ];
    plain.into_iter().chain(queries.map(|query| ToKeeper::Ask { id: 7, query })).collect()
}

/// Between them they hold every variant and every flag of a row and a head.
fn frames() -> impl Iterator<Item = Frame> {
    let attrs = [
        Attrs::BOLD,
        Attrs::DIM,
        Attrs::ITALIC,
        Attrs::INVERSE,
        Attrs::HIDDEN,
        Attrs::STRIKE,
        Attrs::empty(),
    ];
    let underlines = [
        Underline::None,
        Underline::Single,
        Underline::Double,
        Underline::Curly,
        Underline::Dotted,
        Underline::Dashed,
    ];
    let shapes = [Shape::Narrow, Shape::Wide, Shape::NarrowCluster, Shape::WideCluster];
    let cursors = [CursorShape::Hidden, CursorShape::Block, CursorShape::Underline, CursorShape::Bar];
    let mice = [MouseMode::Off, MouseMode::Press, MouseMode::Click, MouseMode::Drag, MouseMode::Motion];
    let formats = [MouseFormat::Legacy, MouseFormat::Utf8, MouseFormat::Sgr];
    let slots = [Slot::Indexed(9), Slot::Foreground, Slot::Background, Slot::Cursor];
    let flags = [
        "APP_CURSOR",
        "APP_KEYPAD",
        "BRACKETED_PASTE",
        "FOCUS_REPORTS",
        "ALT_SCREEN",
        "ALT_SCROLL",
        "NEW_LINE",
    ];
    let kitty = ["DISAMBIGUATE", "EVENT_TYPES", "ALTERNATE_KEYS", "ALL_KEYS", "ASSOCIATED_TEXT"];
    (0..7).map(move |at| {
        let style = Style {
            fg: Color::Indexed(1),
            bg: Color::Rgb(2, 3, 4),
            attrs: attrs[at],
            underline: underlines[at % 6],
            underline_color: Color::Default,
        };
        let run = Run { style, shape: shapes[at % 4], link: Some("l".into()), text: "é".into() };
        let head = Head {
            epoch: Epoch(1 << 50),
            size: Size::nearest(120, 36),
            oldest: Line(5),
            top: Line(500),
            cursor: Cursor { row: 1, col: 2, shape: cursors[at % 4] },
            modes: Modes {
                flags: ModeFlags::from_name(flags[at]).unwrap(),
                mouse: mice[at % 5],
                mouse_format: formats[at % 3],
                kitty: KittyFlags::from_name(kitty[at % 5]).unwrap(),
                modify_other_keys: 2,
            },
            colors: vec![(slots[at % 4], Rgb(6, 7, 8))],
        };
        Frame { whole: at == 0, head, rows: vec![(3, Arc::new(Row { runs: vec![run], wrapped: true }))] }
    })
}

fn from_keeper() -> Vec<FromKeeper> {
    let signals = vec![
        Signal::Title("t".into()),
        Signal::Bell,
        Signal::Cwd("/c".into()),
        Signal::Notification { title: "a".into(), body: "b".into() },
        Signal::Progress { state: 1, percent: 50 },
        Signal::Clipboard("c".into()),
        Signal::Shell("D".into()),
        Signal::Status("s".into()),
        Signal::Unsaved(Some("u".into())),
        Signal::Exit(137),
        Signal::Lost(9),
    ];
    let found = Match { start: Point { line: Line(1), col: 2 }, end: Point { line: Line(3), col: 4 } };
    let answers = [
        Answer::Done,
        Answer::Refused("no".into()),
        Answer::History(History { epoch: Epoch(1), first: Line(2), rows: vec![Row::plain("h")] }),
        Answer::Found(Found { epoch: Epoch(5), matches: vec![found], more: true }),
        Answer::Text("t".into()),
        Answer::Foreground(Some(4121)),
    ];
    let plain = [
        FromKeeper::Hello(Greeting {
            version: 1,
            keeper_pid: 4120,
            pid: 4121,
            latest: vec![Signal::Exit(0)],
        }),
        FromKeeper::Failed("f".into()),
        FromKeeper::Signals { first: 3, signals },
        FromKeeper::InputRefused("r".into()),
        FromKeeper::Output(b"o".into()),
    ];
    let answers = answers.map(|answer| FromKeeper::Answer { id: 7, answer });
    plain.into_iter().chain(answers).chain(frames().map(FromKeeper::Frame)).collect()
}

/// What version 2 added.
fn for_recording() -> (Vec<ToKeeper>, Vec<FromKeeper>) {
    let order = Order {
        folder: "/r".into(),
        max_bytes: 1 << 20,
        keys: true,
        evidence: false,
        title: "t".into(),
        one_shot: true,
    };
    let to = vec![
        ToKeeper::Ask { id: 7, query: Query::Record(Some(order)) },
        ToKeeper::Note { code: "m".into(), text: "n".into() },
    ];
    let from =
        [Recorded::Off, Recorded::On { id: 9, keys: true, evidence: false }, Recorded::Failed("f".into())];
    (to, from.map(FromKeeper::Recorded).into())
}

/// What version 3 added.
fn for_watchers() -> (Vec<ToKeeper>, Vec<FromKeeper>) {
    let (point, epoch) = (Point { line: Line(1), col: 2 }, Epoch(3));
    let to = vec![
        ToKeeper::Agents(Agents {
            programs: vec!["a".into()],
            packages: vec!["p".into()],
            is_launched: true,
        }),
        ToKeeper::Ask { id: 7, query: Query::Locate(Locate { epoch, points: vec![point] }) },
    ];
    let mut tab = Row::plain("  ");
    tab.runs[0].style.attrs = Attrs::TAB;
    let located = Located {
        points: vec![Some(point), None],
        history: History { epoch, first: Line(4), rows: vec![tab] },
    };
    (to, vec![FromKeeper::Answer { id: 7, answer: Answer::Located(located) }])
}

fn lines<T: Serialize + DeserializeOwned + PartialEq + Debug>(side: &str, messages: Vec<T>) -> String {
    let line = |message: &T| {
        let bytes = encode(message);
        assert_eq!(&postcard::from_bytes::<T>(&bytes[4..]).unwrap(), message);
        format!("{side} {}\n", hex::encode(bytes))
    };
    messages.iter().map(line).collect()
}

#[test]
fn every_message_has_its_golden_bytes() {
    let (to, from) = for_recording();
    let encoded =
        lines("to", to_keeper()) + &lines("from", from_keeper()) + &lines("to", to) + &lines("from", from);
    let (to, from) = for_watchers();
    let encoded = encoded + &lines("to", to) + &lines("from", from);
    assert!(encoded == include_str!("protocol.golden"), "the messages now encode as:\n{encoded}");
}

#[test]
fn rows_that_the_first_release_saved_keep_their_colours_widths_and_links() {
    let screen = Archive::decode(include_bytes!("rows-1")).unwrap().screen();
    let row = &screen.rows()[0];
    assert_eq!((row.text(), row.runs[0].style.fg), ("red 日本 🇩🇪 link kept".into(), Color::Indexed(1)));
    assert!(row.runs.iter().any(|run| run.link.as_deref() == Some("https://example.org")));
}
