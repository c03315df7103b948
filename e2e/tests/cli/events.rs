//! The event log: cursors, pages, followers and gaps.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use overpane_e2e::server::Server;
use overpane_shared::pane::{Event, Happening};
use rustix::process::{Pid, Signal, kill_process};

use super::types;

/// Logs that many notifications of about that size, and returns once they are in the log.
fn notify(server: &Server, count: u32, size: u32) {
    server.wait_for_exit(&server.script(&format!(r"printf '\e]9;n%0{size}d\a' $(seq {count})")));
}

#[test]
fn a_replay_crosses_restarts_and_pages_in_order_with_no_cursor_twice() {
    let mut server = Server::start();
    notify(&server, 600, 1);
    server.crash();
    server.serve();
    notify(&server, 600, 1);
    server.ok(&["rename", "p1", "first"]);
    server.ok(&["rm", "first"]);
    let events = server.events(None);
    let run = [vec!["launched"], vec!["notification"; 600], vec!["exited"]].concat();
    assert_eq!(types(&events), [run.clone(), run, vec!["renamed", "removed"]].concat());
    assert_eq!(events[600].what, Happening::Notification { title: String::new(), body: "n600".into() });
    assert_eq!(events.iter().map(|event| &event.cursor).collect::<BTreeSet<_>>().len(), events.len());
    assert_eq!(server.events(Some(&events[0].cursor)), events[1..]);
    assert_eq!(server.events(Some(&events.last().unwrap().cursor)), []);
}

#[test]
fn a_cursor_that_is_too_old_or_foreign_gets_a_gap_and_a_snapshot_to_go_on_from() {
    let (server, other) = (Server::start_configured("events_kept = 10"), Server::start());
    let cursors = [&server, &other].map(|server| {
        server.shell();
        server.events(None).remove(0).cursor
    });
    assert_eq!(types(&server.events(Some(&cursors[1]))), ["gap", "snapshot"]);
    notify(&server, 20, 1);
    assert_eq!(server.events(None).len(), 10);
    let events = server.events(Some(&cursors[0]));
    assert_eq!(types(&events), ["gap", "snapshot"]);
    assert!(matches!(&events[1].what, Happening::Snapshot { panes } if panes.len() == 2));
    server.ok(&["rm", "p2"]);
    assert_eq!(types(&server.events(Some(&events[1].cursor))), ["removed"]);
    assert_eq!(types(&server.events(Some(&events[0].cursor))), ["gap", "snapshot"]);
}

#[test]
fn a_follower_that_falls_behind_is_told_and_one_whose_server_stops_says_where() {
    let mut server = Server::start_configured("events_kept = 300");
    let mut follower = server.command(&["events", "--follow", "--json"]);
    let mut follower = follower.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut events = lines.map(|line| serde_json::from_str::<Event>(&line.unwrap()).unwrap());
    let pane = server.shell();
    assert_eq!(types(&[events.next().unwrap()]), ["launched"]);

    kill_process(Pid::from_child(&follower), Signal::STOP).unwrap();
    (0..8).for_each(|_| notify(&server, 200, 3000));
    kill_process(Pid::from_child(&follower), Signal::CONT).unwrap();
    assert!(events.any(|event| matches!(event.what, Happening::Gap { .. })));
    assert_eq!(types(&[events.next().unwrap()]), ["snapshot"]);
    server.ok(&["kill", &pane]);
    let exit = events.next().unwrap();
    assert_eq!(exit.what, Happening::Exited { exit_code: 129 });

    server.stop();
    let ended = follower.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(6));
    assert!(String::from_utf8_lossy(&ended.stderr).contains(&format!("--after {}", exit.cursor)));
}

#[test]
fn a_flood_of_notifications_is_counted_instead_of_filling_the_log() {
    let server = Server::start();
    notify(&server, 5000, 1);
    let events = server.events(None);
    let accounted = events.iter().map(|event| match event.what {
        Happening::Notification { .. } => 1,
        Happening::SignalsLost { count } => count,
        _ => 0,
    });
    assert_eq!(accounted.sum::<u64>(), 5000);
    assert!(events.len() < 1500, "{}", events.len());
}
