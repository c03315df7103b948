//! Seeking in recordings, and the picture with which one begins in mid-run.

use overpane_keeper::cast::{Event, Reader, line};
use overpane_keeper::player::{Cut, Player};
use overpane_shared::row::{Attrs, Row, Style};
use overpane_shared::screen::Screen;

use super::emulator;

fn casts() -> Vec<(String, Vec<u8>)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    paths.map(|path| (path.display().to_string(), std::fs::read(path).unwrap())).collect()
}

/// Each screen that playing shows, in short clips as the page fetches them.
fn play(cast: &[u8], step: u64) -> Vec<(u64, Screen)> {
    let (mut player, mut screens) = (Player::new(cast).unwrap(), Vec::<(u64, Screen)>::new());
    loop {
        let clip = player.clip(Cut { from: player.at, step, count: 7 }).unwrap();
        for (at, frame) in clip.frames {
            screens.push((at, Screen::after(screens.last().map(|(_, last)| last), frame).unwrap()));
        }
        if clip.is_last {
            return screens;
        }
    }
}

fn seek(cast: &[u8], from: u64) -> Screen {
    let mut clip = Player::new(cast).unwrap().clip(Cut { from, step: 0, count: 1 }).unwrap();
    Screen::after(None, clip.frames.remove(0).1).unwrap()
}

#[test]
fn seeking_gives_the_screen_that_playing_does_in_real_agents_recordings() {
    let mut compared = 0;
    for (name, cast) in casts() {
        // Each seek reads from the start, so a long recording is sampled.
        for (at, played) in play(&cast, 100).into_iter().step_by(1 + cast.len() / 60_000) {
            assert_eq!(seek(&cast, at), played, "{name} at {at}");
            compared += 1;
        }
    }
    assert!(compared > 150, "only {compared} screens");
}

#[test]
fn a_replay_follows_resizes_and_shows_no_half_drawn_update() {
    let events = [
        (0, "o", "one"),
        (50, "r", "5x3"),
        (90, "o", "\x1b[?2026h\x1b[2J"),
        (95, "o", "\x1b[Htwo\x1b[?2026l"),
    ];
    let events: String = events.iter().map(|(at, code, text)| line(*at, code, text)).collect();
    let cast = format!("{{\"version\": 2, \"width\": 9, \"height\": 2}}\n{events}");
    let texts = [49, 50, 90].map(|at| seek(cast.as_bytes(), at).text());
    assert_eq!(texts, ["one\n\n", "one\n\n\n", "two\n\n\n"]);
}

/// Begins a second emulator from the first one's picture, and gives both the rest.
#[track_caller]
fn assert_picture_holds(size: (u64, u64), output: &[u8], cut: usize, what: &str) {
    let [mut whole, mut pictured, mut joined] = [(); 3].map(|()| emulator(size.0, size.1, ""));
    whole.feed_all(&output[..cut]);
    pictured.feed_all(&output[..cut]);
    joined.feed_all(&pictured.picture(""));
    for rest in [&[][..], &output[cut..]] {
        let [whole, pictured, joined] = [&mut whole, &mut pictured, &mut joined].map(|each| {
            each.feed_all(rest);
            each.screen()
        });
        assert_eq!(whole, pictured, "taking a picture changed {what} at {cut}");
        let what = format!("{what} from {cut}, with {} more", rest.len());
        let look = |screen: &Screen| (screen.text(), screen.head().cursor, screen.head().colors.clone());
        assert_eq!(look(&whole), look(&joined), "{what}");
        // Runs may be split in other places, and a plain blank shows no ink.
        let seen = |each, style: Style| {
            let plain = Style { bg: style.bg, ..Style::default() };
            let bare = Style {
                fg: plain.fg,
                attrs: style.attrs - Attrs::BOLD - Attrs::DIM - Attrs::ITALIC,
                ..style
            };
            if each == ' ' && bare == plain { plain } else { style }
        };
        let styles = |row: &Row| -> Vec<_> {
            row.runs
                .iter()
                .flat_map(|run| run.text.chars().map(|each| (each, seen(each, run.style))))
                .collect()
        };
        for (whole, joined) in whole.rows().iter().zip(joined.rows()) {
            assert_eq!(styles(whole).iter().zip(styles(joined)).find(|(a, b)| *a != b), None, "{what}");
        }
    }
}

#[test]
fn a_recording_that_begins_at_any_byte_goes_on_like_the_terminal() {
    let output = "shell\r\n0123456789wraps 日本\x1b[?1049h\x1b[?6h\x1b[2;4r\x1b[1;31mred\x1b7\x1b]11;#102030\x07\n\n\n\n\
                  \x1b(0qq\x1b(B\x1b[?25l\x1b8\x1b[4hin\x1b[4l\x1b[?6l\x1b[r\x1b[m\x1b[?1049lback";
    (0..output.len()).for_each(|cut| assert_picture_holds((10, 5), output.as_bytes(), cut, "the sample"));
}

#[test]
fn a_recording_that_begins_in_a_real_agents_run_goes_on_like_the_terminal() {
    for (name, cast) in casts() {
        let mut reader = Reader::new(&cast[..]).unwrap();
        let events = std::iter::from_fn(|| reader.event().unwrap());
        let output: String =
            events.filter_map(|Event { code, text, .. }| (code == "o").then_some(text)).collect();
        for cut in (0..output.len()).step_by(output.len() / 8) {
            assert_picture_holds((120, 36), output.as_bytes(), cut, &name);
        }
    }
}
