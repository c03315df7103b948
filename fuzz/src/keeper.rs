//! The keeper protocol as each side reads it, and the rows that a keeper saves.

use std::io::Write;
use std::os::unix::net::UnixStream;

use overpane_agents::machine::{Machine, Observation};
use overpane_agents::replay::START;
use overpane_keeper::archive::Archive;
use overpane_keeper::emulator::Emulator;
use overpane_keeper::lines::Lines;
use overpane_keeper::link::Link;
use overpane_keeper::protocol::{FromKeeper, Query, ToKeeper, encode};
use overpane_shared::geometry::{Epoch, Size};
use overpane_shared::search::{HistoryRange, Search};

use crate::fixtures::{self, MANIFESTS};
use crate::{Target, frames};

pub const TARGET: Target = Target { name: "keeper", run, seeds, words };

fn run(input: &[u8]) {
    as_keeper(input);
    as_server(input);
    fixtures::bodies(input).filter_map(Archive::decode).for_each(read_saved);
}

fn emulator() -> Emulator {
    let mut emulator = Emulator::new(Size::nearest(8, 2), 10, Epoch(1));
    emulator.feed_all("\x1b[?2031hone\r\n日本 e\u{301} wraps round\r\nlast".as_bytes());
    emulator
}

/// What would start a program or write a file is only decoded.
fn as_keeper(input: &[u8]) {
    let (mut server, keeper) = UnixStream::pair().unwrap();
    let (mut link, mut messages) = (Link::new(keeper).unwrap(), Vec::new());
    for piece in input.chunks(input.len() / 3 + 1) {
        server.write_all(piece).unwrap();
        let Ok(more) = link.receive() else { break };
        messages.extend(more);
    }
    let mut terminal = None;
    for message in messages {
        assert_eq!(frames::decode(&encode(&message)[4..]).as_ref(), Some(&message));
        let terminal = terminal.get_or_insert_with(emulator);
        match message {
            // The largest sizes would take most of the time.
            ToKeeper::Resize(size) if size.cols() <= 100 || size.rows() <= 5 => terminal.resize(size),
            ToKeeper::Look { cell, palette } => terminal.set_look(cell, palette),
            ToKeeper::Ask { query: Query::History(range), .. } => drop(terminal.history(range)),
            ToKeeper::Ask { query: Query::Search(search), .. } => drop(terminal.search(&search)),
            ToKeeper::Ask { query: Query::Locate(locate), .. } => drop(terminal.locate(&locate)),
            _ => {}
        }
    }
}

fn as_server(input: &[u8]) {
    let manifest = &MANIFESTS[0];
    let (mut machine, mut replica) = (Machine::new(manifest, false, START), None);
    for message in fixtures::bodies(input).filter_map(frames::decode) {
        let mut observe = |observation: Observation<'_>| drop(machine.step(manifest, observation, START));
        match message {
            FromKeeper::Frame(frame) => {
                frames::apply(&mut replica, frame).map(Observation::Screen).into_iter().for_each(observe);
            }
            FromKeeper::Signals { signals, .. } => signals.iter().map(Observation::Signal).for_each(observe),
            FromKeeper::Output(output) => observe(Observation::Output(&output)),
            _ => {}
        }
    }
}

fn read_saved(archive: Archive) {
    let head = archive.head();
    archive.history(HistoryRange { epoch: head.epoch, first: head.oldest, count: u16::MAX });
    archive.search(&Search { pattern: "e".into(), regex: false, match_case: true });
    archive.transcript();
    emulator().restore(archive.clone().with_screen(&archive.screen()).into_history());
}

fn seeds() -> Vec<Vec<u8>> {
    let mut emulator = emulator();
    let saved = Archive::new(emulator.above(), &emulator.screen(), Vec::new()).encode().unwrap();
    [[&(saved.len() as u32).to_be_bytes(), &saved[..]].concat()]
        .into_iter()
        .chain(fixtures::keeper_messages())
        .collect()
}

fn words() -> Vec<String> {
    fixtures::words(&[
        "\0\0\0\x08",
        "state=blocked:kind=permission",
        ":msg=aGk=",
        "D;1",
        "(?-u)",
        r"\b",
        r"\w{9}",
        "日",
    ])
}
