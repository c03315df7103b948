//! The WebSocket's messages in both directions, and frames applied to a replica and painted from it.

use std::fmt::Debug;

use overpane_keeper::paint::Painter;
use overpane_keeper::protocol::{FromKeeper, encode};
use overpane_shared::geometry::{CellPixels, Size};
use overpane_shared::palette::Palette;
use overpane_shared::pane::PaneId;
use overpane_shared::screen::{Frame, Screen};
use overpane_shared::search::Search;
use overpane_shared::socket::{Driver, Fit, Notice, Request, Rows};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Target, fixtures};

pub const TARGET: Target = Target { name: "frames", run, seeds, words };

fn run(input: &[u8]) {
    let (mut replica, mut painter) = (None, Painter::default());
    for body in fixtures::bodies(input) {
        decode::<Request>(body);
        if let Ok(notice) = serde_json::from_slice::<Notice>(body) {
            serde_json::from_str::<Notice>(&serde_json::to_string(&notice).unwrap()).unwrap();
        }
        if let Some(Rows::Frame { frame, .. }) = decode(body)
            && let Some(screen) = apply(&mut replica, frame)
        {
            painter.paint(screen, Size::nearest(12, 4));
        }
    }
}

/// What decodes must come back the same after it is passed on, as a hub passes it on.
pub fn decode<T: Serialize + DeserializeOwned + PartialEq + Debug>(body: &[u8]) -> Option<T> {
    let message: T = postcard::from_bytes(body).ok()?;
    assert_eq!(postcard::from_bytes(&postcard::to_stdvec(&message).unwrap()).as_ref(), Ok(&message));
    Some(message)
}

/// A frame that is accepted must lead the next replica to the same screen.
pub fn apply(replica: &mut Option<Screen>, frame: Frame) -> Option<&Screen> {
    let (old, new) = (replica.as_ref(), Screen::after(replica.as_ref(), frame).ok()?);
    assert_eq!(new.rows().len(), usize::from(new.head().size.rows()));
    assert_eq!(Screen::after(old, new.frame_since(old)).as_ref(), Ok(&new));
    Some(replica.insert(new))
}

fn seeds() -> Vec<Vec<u8>> {
    let pane = PaneId(1);
    let frames = fixtures::keeper_messages().into_iter().filter_map(|message| {
        let FromKeeper::Frame(frame) = decode(&message[4..])? else { return None };
        let rows = |whole| encode(&Rows::Frame { pane, frame: Frame { whole, ..frame.clone() } });
        Some([rows(true), rows(false)].concat())
    });
    let fit = Fit { size: Size::default(), cell: CellPixels::default(), palette: Palette::dark() };
    let requests = [
        Request::Watch { pane, interval_ms: 33 },
        Request::Input { pane, at: 1, bytes: b"ls\r".to_vec() },
        Request::Drive { pane, fit },
        Request::Search { pane, id: 1, search: Search::default() },
    ];
    let notices = [
        Notice::Beat { now: 1 },
        Notice::Driver { pane, driver: Driver::You },
        Notice::Refused { pane: Some(pane), message: "no".into() },
    ];
    let saved =
        std::fs::read_to_string(fixtures::path("e2e/tests/state/format-7/panes/p1/pane.json")).unwrap();
    let texts = notices.iter().map(|notice| serde_json::to_string(notice).unwrap());
    let texts = texts.chain([format!("{{\"pane\":{saved}}}")]);
    let texts = texts.map(|text| [&(text.len() as u32).to_be_bytes(), text.as_bytes()].concat());
    frames.chain(requests.iter().map(encode)).chain(texts).collect()
}

fn words() -> Vec<String> {
    let names =
        "hello pane gone event company hosts projects problems id name host argv cwd status type cursor at";
    let names = names.split(' ').map(|name| format!("{name:?}:"));
    names.chain(fixtures::words(&["日", "\u{301}", "\u{200d}", "🇩🇪", "{}", "[]", "null"])).collect()
}
