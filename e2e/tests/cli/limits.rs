//! Each stated limit refuses by name, in a server with little memory, which then serves on.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use overpane_e2e::patience::LIMIT;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::viewer::{Viewer, refusal};
use overpane_shared::agent::AgentState;
use overpane_shared::pane::{Event, Happening};
use overpane_shared::prompt::MAX_PROMPT;
use overpane_shared::socket::{MAX_INPUT, Notice};
use serde_json::json;

use super::{assert_has, program};

/// With 256 MiB of memory. `files` is its limit on descriptors, as `SOFT:HARD`.
fn capped(files: &str, config: &str) -> Server {
    let mut server = Server::prepare();
    let script =
        format!("#!/bin/sh\nexec prlimit --data={} --nofile={files} {:?} \"$@\"", 256 << 20, server.program);
    server.program = program(&server, "capped", &script);
    server.write("state/config.toml", config);
    server.serve();
    server
}

fn connect(server: &Server) -> TcpStream {
    let stream = TcpStream::connect(("127.0.0.1", server.port())).unwrap();
    stream.set_read_timeout(Some(LIMIT)).unwrap();
    stream
}

/// `line` is a method and a path. `rest` is more headers, the empty line and any body.
fn begin(server: &Server, token: &str, line: &str, rest: &[u8]) -> BufReader<TcpStream> {
    let mut stream = connect(server);
    let head = format!("{line} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n");
    stream.write_all(&[head.as_bytes(), rest].concat()).unwrap();
    BufReader::new(stream)
}

/// The head, and the body if it has a length. The connection stays open.
fn answer(stream: &mut impl BufRead) -> String {
    let mut text = String::new();
    while !text.ends_with("\r\n\r\n") {
        assert_ne!(stream.read_line(&mut text).unwrap(), 0, "closed after {text:?}");
    }
    let length = text.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.take(length.unwrap_or(0)).read_to_string(&mut text).unwrap();
    text
}

fn list(server: &Server, token: &str) -> String {
    answer(&mut begin(server, token, "GET /api/v1/panes", b"\r\n"))
}

#[test]
fn what_is_too_large_is_refused_with_its_limit() {
    let server = capped("1024:1024", "");
    let (owner, viewer) = (server.token("o", "owner"), server.token("v", "viewer"));
    let pane = server.run(&["--size", "1000x500", "--", "cat"]);
    let (status, failure) = server.post("/panes/p1/resize", &json!({"cols": 1001, "rows": 500}));
    assert_has(&format!("{status} {failure}"), &["400", "1000x500"]);

    for (token, line, limit) in [
        (&owner, "POST /api/v1/panes/p1/uploads", "256 MiB"),
        (&owner, "POST /api/v1/panes/p1/input", "16 MiB"),
        (&viewer, "PUT /api/v1/layout", "1 MiB"),
        (&viewer, "POST /api/v1/session", "16 KiB"),
    ] {
        let mut declared = begin(&server, token, line, b"content-length: 1000000000000\r\n\r\n");
        assert_has(&answer(&mut declared), &["413", &format!("may take {limit} at most")]);
    }
    // With no length, and sent to its end before the answer is read.
    let chunk = format!("100000\r\n{}\r\n", "x".repeat(1 << 20));
    let body = format!("transfer-encoding: chunked\r\n\r\n{}0\r\n\r\n", chunk.repeat(20));
    let mut chunked = begin(&server, &owner, "POST /api/v1/panes/p1/input", body.as_bytes());
    assert_has(&answer(&mut chunked), &["413", "16 MiB"]);
    assert_eq!(std::fs::read_dir(server.state().join("panes/p1/uploads")).unwrap().count(), 0);
    let mut long_head = connect(&server);
    long_head.write_all(&[&b"GET / HTTP/1.1\r\nx: "[..], &[b'x'; 64 << 10]].concat()).unwrap();
    assert_has(&answer(&mut BufReader::new(long_head)), &["431"]);

    let mut typist = Viewer::with_token(&server, &owner);
    typist.type_in(&pane, vec![b'x'; MAX_INPUT + 1]);
    typist.until_told(refusal("8 MiB"));
    for (token, limit) in [(&owner, "16 MiB"), (&viewer, "64 KiB")] {
        let mut page = Viewer::with_token(&server, token);
        // The head of a masked binary frame of a terabyte.
        page.socket.get_mut().write_all(&[0x82, 0xff, 0, 0, 1, 0, 0, 0, 0, 0, 1, 2, 3, 4]).unwrap();
        page.until_told(refusal(limit));
    }
    server.ok(&["send", &pane, "alive"]);
    assert_eq!(server.wait_for(&pane, "alive").trim(), "alive");
}

#[test]
fn panes_are_limited_and_their_programs_get_the_usual_limit_on_files() {
    let server = capped("40:60", "max_panes = 13");
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", server.pid().as_raw_nonzero())).unwrap();
    let files = limits.lines().find_map(|line| line.strip_prefix("Max open files")).unwrap();
    assert_eq!(files.split_whitespace().collect::<Vec<_>>(), ["60", "60", "files"]);
    let first = server.script("echo limits $(ulimit -Sn) $(ulimit -Hn)");
    server.wait_for_exit(&first);
    server.wait_for(&first, "limits 40 60");

    (0..12).for_each(|_| drop(server.run(&["--", "cat"])));
    assert_has(&server.fails(1, &["run", "--", "cat"]), &["13 panes", "max_panes"]);
    assert_has(&server.fails(1, &["resume", &first]), &["12 panes are running", "ulimit -Hn"]);
    server.ok(&["rm", &first]);
    assert_has(&server.fails(1, &["run", "--", "cat"]), &["12 panes are running"]);
    server.ok(&["kill", "p2"]);
    assert_eq!(server.run(&["--", "cat"]), "p14");
}

#[test]
fn idle_and_half_sent_connections_keep_nobody_out_and_cut_nobody_off() {
    let server = capped("128:128", "");
    let (token, pane) = (server.token("v", "viewer"), server.shell());
    let mut follower = begin(&server, &token, "GET /api/v1/events?follow=true", b"\r\n");
    assert_has(&answer(&mut follower), &["200 OK"]);
    let mut page = Viewer::with_token(&server, &token);

    let beginnings =
        ["", "GET / HT", "POST /api/v1/session HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{"];
    let mut idle: Vec<Box<dyn Read>> = Vec::new();
    for beginning in beginnings.iter().cycle().take(150) {
        let (mut tcp, mut unix) = (connect(&server), server.socket());
        // Either may have been closed already.
        let _ = (tcp.write_all(beginning.as_bytes()), unix.write_all(beginning.as_bytes()));
        idle.extend([Box::new(tcp) as Box<dyn Read>, Box::new(unix)]);
    }
    assert_has(&list(&server, &token), &["200 OK"]);
    assert_eq!(idle[0].read(&mut [0]).unwrap(), 0);
    server.ok(&["rename", &pane, "still-here"]);
    page.until_told(|notice| matches!(notice, Notice::Pane(pane) if pane.name == "still-here"));
    assert!(follower.lines().any(|line| line.unwrap().contains("still-here")));
}

#[test]
fn when_too_many_requests_are_open_only_an_owner_gets_in() {
    let server = capped("128:128", "");
    let (owner, viewer) = (server.token("o", "owner"), server.token("v", "viewer"));
    let follow = |_| {
        let mut follower = begin(&server, &viewer, "GET /api/v1/events?follow=true", b"\r\n");
        assert_has(&answer(&mut follower), &["200 OK"]);
        follower
    };
    let _followers: Vec<_> = (0..31).map(follow).collect();
    let page = Viewer::with_token(&server, &viewer);
    assert_has(&list(&server, &viewer), &["503", "32 pages and requests"]);
    assert_has(&list(&server, &owner), &["200 OK"]);
    Viewer::with_token(&server, &owner).catch_up();
    server.shell();
    drop(page);
    eventually(|| {
        Some(list(&server, &viewer)).filter(|answer| answer.contains("200 OK")).ok_or("no room".into())
    });
}

#[test]
fn a_sign_in_that_asks_too_fast_is_refused_and_no_other_nor_any_command() {
    let server = capped("1024:1024", "requests_per_second = 1");
    let (script, other) = (server.token("o", "owner"), server.token("o", "owner"));
    let mut answers = (0..1000).map(|_| list(&server, &script)).enumerate();
    let (served, refusal) = answers.find(|(_, answer)| !answer.contains("200 OK")).unwrap();
    assert!(served >= 30, "{served}");
    assert_has(&refusal, &["429", "30 at once, and then 1 a second", "requests_per_second"]);
    assert_has(&list(&server, &other), &["200 OK"]);
    (0..100).for_each(|_| assert_eq!(server.call("GET", "/panes", &json!({})).0, 200));
    eventually(|| {
        Some(list(&server, &script)).filter(|answer| answer.contains("200 OK")).ok_or("refused".into())
    });
}

#[test]
fn a_flood_of_states_and_titles_is_counted_and_ends_on_the_last_even_through_a_crash() {
    const FLIPS: &str = r"\e]7501;state=working\a\e]0;a\a\e]7501;state=blocked:kind=question\a\e]0;b\a%.0s";
    let mut server = capped("1024:1024", "");
    let began = std::time::Instant::now();
    let pane = server.script(&format!(
        r"for _ in $(seq 50); do printf '{FLIPS}' $(seq 100); sleep 0.01; done
          printf '\e]7501;state=error\a\e]0;last\a'; read; printf '\e]7501;state=working\a'; read"
    ));
    let agent = server.wait_until(&pane, |pane| pane.title == "last").agent.unwrap();
    assert_eq!(agent.state, AgentState::Failed);
    server.crash();
    server.serve();
    let last_state = |events: &[Event]| {
        events.iter().rev().find_map(|event| match event.what {
            Happening::State { state, .. } => Some(state),
            _ => None,
        })
    };
    let events = eventually(|| {
        let events = server.events(None);
        if last_state(&events) == Some(AgentState::Failed) {
            Ok(events)
        } else {
            Err(format!("{:?}", events.last()))
        }
    });
    // It made 15,000 states and alerts. After the first 1,024, a second allows only a few.
    assert!(events.len() as u64 <= 1024 + 10 * (began.elapsed().as_secs() + 5), "{}", events.len());
    assert!(events.iter().any(|event| matches!(event.what, Happening::SignalsLost { .. })));

    server.enter(&pane, "");
    server.wait_until(&pane, |pane| pane.state() == "working");
    assert_eq!(last_state(&server.events(None)), Some(AgentState::Working));
}

#[test]
fn a_full_queue_refuses_a_prompt_and_keeps_the_rest() {
    let server = capped("1024:1024", "");
    let busy = program(&server, "claude", "#!/bin/bash\nprintf '\\e]7501;state=working\\a'; read");
    for (count, size) in [(100, 1), (4, MAX_PROMPT)] {
        let pane = server.run(&[busy.to_str().unwrap()]);
        server.wait_until(&pane, |pane| pane.state() == "working");
        let queue = |size| {
            server.post(&format!("/panes/{pane}/prompt"), &json!({"text": "x".repeat(size), "queue": true})).1
        };
        assert_has(&queue(MAX_PROMPT + 1).to_string(), &["256 KiB at most"]);
        (0..count).for_each(|_| assert_eq!(queue(size)["outcome"], "queued"));
        assert_has(&server.fails(5, &["prompt", &pane, "--queue", "more"]), &["100 prompts, and 1 MiB"]);
        assert_eq!(server.show(&pane).queue.prompts.len(), count);
    }
}
