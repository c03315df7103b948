//! Recordings: what goes into them, their cap and age, their replay, and their export.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{boxed, wait_for_agent, with_boxed_agent};
use overpane_shared::agent::AgentState;
use overpane_shared::decision::Decision;
use overpane_shared::prompt::Takes;
use overpane_shared::replay::{Clip, MarkerKind, Outline, Tape};
use overpane_shared::screen::Screen;
use reqwest::{Method, Response};
use serde_json::Value;

use crate::assert_has;
use crate::http::request;

fn tapes(server: &Server, pane: &str) -> Vec<Tape> {
    serde_json::from_str(&server.ok(&["recordings", pane, "--json"])).unwrap()
}

/// The texts of the newest recording's events of one kind, joined.
fn exported(server: &Server, pane: &str, code: &str) -> String {
    let cast = server.ok(&["export", pane]);
    let events = cast.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    events.filter(|event| event[1] == code).map(|event| event[2].as_str().unwrap().to_owned()).collect()
}

/// Replays `p1`, as a viewer.
struct Replay {
    url: String,
    token: String,
}

impl Replay {
    fn of(server: &Server) -> Self {
        Self { url: server.api("/panes/p1/replay"), token: server.token("vi", "viewer") }
    }

    async fn get(&self, rest: &str) -> Response {
        request(Method::GET, &format!("{}{rest}", self.url)).bearer_auth(&self.token).send().await.unwrap()
    }

    async fn outline(&self) -> Outline {
        self.get("").await.json().await.unwrap()
    }

    async fn clip(&self, query: &str) -> Clip {
        let answer = self.get(&format!("/frames?{query}")).await.error_for_status().unwrap();
        postcard::from_bytes(&answer.bytes().await.unwrap()).unwrap()
    }

    async fn seek(&self, at: u64) -> Screen {
        Screen::after(None, self.clip(&format!("from={at}&count=1")).await.frames.remove(0).1).unwrap()
    }
}

#[tokio::test]
async fn seeking_gives_the_screen_that_playing_does_and_the_end_is_the_panes_own() {
    let server = Server::start();
    let pane = server.run(&["--record", "--size", "60x12", "--", "bash"]);
    server.wait_for(&pane, "$");
    let steps = [
        ("seq 30; echo $((6 * 7))-first", "42-first"),
        (r"printf '\e[?1049h\e[2;5r\e[31m'; seq 9; echo 日本-$((1 + 1))", "日本-2"),
        (r"printf '\e[r\e[?1049l'; echo back-$((1 + 2))", "back-3"),
    ];
    for (line, sign) in steps {
        server.enter(&pane, line);
        server.wait_for(&pane, sign);
    }
    server.ok(&["resize", &pane, "40x15"]);
    server.enter(&pane, "exit 3");
    server.wait_for_exit(&pane);

    let (replay, mut played, mut from) = (Replay::of(&server), Vec::<(u64, Screen)>::new(), 0);
    loop {
        let clip = replay.clip(&format!("from={from}&step=1&count=3")).await;
        for (at, frame) in clip.frames {
            played.push((at, Screen::after(played.last().map(|(_, last)| last), frame).unwrap()));
        }
        from = clip.until;
        if clip.is_last {
            break;
        }
    }
    for (_, sign) in steps {
        assert!(played.iter().any(|(_, screen)| screen.text().contains(sign)), "{sign} never showed");
    }
    for (at, screen) in played.iter().rev().chain(&played) {
        assert_eq!(&replay.seek(*at).await, screen, "at {at}");
    }
    assert_eq!(replay.seek(replay.outline().await.length).await.text(), server.read(&pane));
    assert_eq!((exported(&server, &pane, "r"), exported(&server, &pane, "x")), ("40x15".into(), "3".into()));

    assert_eq!(replay.seek(u64::MAX).await.text(), server.read(&pane));
    assert_eq!(replay.get("/frames?from=soon").await.status(), 400);
    assert_has(&replay.get("?id=5").await.text().await.unwrap(), &["p1 has no recording 5"]);
    let path = tapes(&server, &pane).remove(0).path;
    fs::write(&path, fs::read_to_string(&path).unwrap() + "damage\n").unwrap();
    assert_has(&replay.get("").await.text().await.unwrap(), &["cannot replay", "expected [seconds"]);
}

#[tokio::test]
async fn states_turns_and_decisions_are_markers_and_asciinema_plays_the_export() {
    let server = with_boxed_agent();
    let pane = boxed(&server, &["--record"]);
    server.write("script", r#"request '"tool_name": "Bash", "tool_input": {"command": "make 日本"}' Bash"#);
    server.ok(&["prompt", &pane, ". ~/script"]);
    let decision = eventually(|| {
        let open: Vec<Decision> = serde_json::from_str(&server.ok(&["decisions", "--json"])).unwrap();
        open.into_iter().find(|each| each.card.takes_message).ok_or("no card".to_owned())
    });
    wait_for_agent(&server, &pane, "claude", AgentState::NeedsYou);
    server.ok(&["answer", &decision.id, "allow"]);
    wait_for_agent(&server, &pane, "claude", AgentState::Done);
    server.wait_until(&pane, |pane| pane.readiness.takes == Takes::Now);
    server.ok(&["record", &pane, "--stop"]);

    let markers = Replay::of(&server).outline().await.markers;
    let texts =
        |kind| markers.iter().filter(|each| each.kind == kind).map(|each| &*each.text).collect::<Vec<_>>();
    assert_eq!(texts(MarkerKind::Turn), [". ~/script"]);
    assert_eq!(texts(MarkerKind::Answer), ["allow, by owner"]);
    assert_eq!(texts(MarkerKind::Decision).len(), 1, "{markers:?}");
    assert_has(&texts(MarkerKind::State).join(", "), &["ready, working, needs_you (permission)", "done"]);
    assert_eq!(["h", "i"].map(|code| exported(&server, &pane, code)), ["", ""]);

    // In a pane of its own, since it wants a terminal.
    server.write("out.cast", server.ok(&["export", &pane]));
    let player = server.script("asciinema cat out.cast >printed && asciinema play -i 0.01 out.cast");
    assert_eq!(server.wait_for_exit(&player).exit_code, Some(0), "{}", server.read(&player));
    assert_eq!(fs::read_to_string(server.home().join("printed")).unwrap(), exported(&server, &pane, "o"));
    assert_eq!(server.read(&player), server.read(&pane));
}

#[test]
fn keys_are_left_out_unless_asked_for_and_a_password_always_is() {
    let server = Server::start();
    let pane = server.script(
        "echo start; read -r a; echo hush; stty -echo; echo $a-read; read -r b; stty echo; echo end; cat",
    );
    server.wait_for(&pane, "start");
    assert_eq!(server.show(&pane).recording, None);
    assert_has(&server.fails(1, &["export", &pane]), &["p1 has no recording", "overpane record p1"]);

    let plain = server.ok(&["record", &pane]);
    assert_eq!(server.ok(&["record", &pane]), plain);
    server.ok(&["send", &pane, "un"]);
    server.wait_for(&pane, "un");
    assert_eq!(exported(&server, &pane, "i"), "");
    assert_has(&exported(&server, &pane, "o"), &["start", "un"]);

    assert_ne!(server.ok(&["record", &pane, "--keys"]), plain);
    assert!(server.show(&pane).recording.unwrap().keys);
    server.enter(&pane, "seen");
    server.wait_for(&pane, "unseen-read");
    server.enter(&pane, "hunter2");
    server.wait_for(&pane, "end");
    assert_eq!(exported(&server, &pane, "i"), "seen\r*******\r");

    let ids: Vec<_> = tapes(&server, &pane).iter().map(|tape| tape.id.to_string()).collect();
    assert_has(&server.fails(1, &["recordings", &pane, "--delete", &ids[1]]), &["still being recorded"]);
    server.ok(&["record", &pane, "--stop"]);
    ids.iter().for_each(|id| drop(server.ok(&["recordings", &pane, "--delete", id])));
    assert_eq!((tapes(&server, &pane), server.show(&pane).recording), (vec![], None));
}

#[test]
fn a_recording_goes_on_with_no_server_and_after_a_resume_until_it_is_too_old() {
    let mut server = Server::start();
    let script = "echo first-word; until [ -e go ]; do sleep 0.05; done; echo alone; exec cat";
    let pane = server.run(&["--record", "--", "bash", "-c", script]);
    let first = tapes(&server, &pane).remove(0).path;
    server.crash();
    server.write("go", "");
    eventually(|| {
        fs::read_to_string(&first).unwrap().contains("alone").then_some(()).ok_or("nothing".to_owned())
    });
    server.serve();
    assert!(server.show(&pane).recording.is_some_and(|file| file.on && file.path == first));
    assert_has(&exported(&server, &pane, "o"), &["first-word", "alone"]);

    server.reboot();
    assert!(server.show(&pane).recording.is_some_and(|file| !file.on && file.path == first));
    assert_has(&server.fails(1, &["record", &pane]), &["not running"]);
    for _ in 0..2 {
        server.ok(&["restart", &pane]);
        eventually(|| {
            let output = exported(&server, &pane, "o");
            output.ends_with("alone\r\n").then_some(()).ok_or(output)
        });
    }
    let all = tapes(&server, &pane);
    assert_eq!(all.iter().map(|tape| tape.on).collect::<Vec<_>>(), [false, false, true]);

    server.stop();
    for (tape, days) in all.iter().zip([15, 13, 15]) {
        let then = SystemTime::now() - Duration::from_secs(days * 24 * 3600);
        File::open(&tape.path).unwrap().set_modified(then).unwrap();
    }
    server.serve();
    eventually(|| {
        (tapes(&server, &pane) == all[1..]).then_some(()).ok_or(format!("{:?}", tapes(&server, &pane)))
    });
}

#[tokio::test]
async fn past_the_cap_the_oldest_output_goes_and_the_rest_still_plays() {
    let server = Server::start_configured("[recording]\nmax_mib = 1\n");
    let script =
        r"printf '\e[?1049hpinned\e[2;36r\e[2H'; seq -f 'line %g of many' 100000; echo -n over; read";
    let pane = server.run(&["--record", "--", "bash", "-c", script]);
    let screen = server.wait_for(&pane, "over");
    let all = tapes(&server, &pane);
    let total: u64 = all.iter().map(|tape| tape.bytes).sum();
    // A file ends with the output that was read when it filled up.
    assert!(all.len() > 1 && total < 3 << 19, "{all:?}");
    assert!(!fs::read_to_string(&all[0].path).unwrap().contains("line 1 of"));
    assert_has(&screen, &["pinned", "line 100000"]);
    assert_eq!(Replay::of(&server).seek(u64::MAX).await.text(), screen);
}

#[test]
fn a_recording_that_cannot_be_written_is_refused_or_noted_and_the_program_runs_on() {
    let server = Server::start();
    let pane = server.shell();
    server.write("state/panes/p1/recordings", "in the way");
    assert_has(&server.fails(1, &["record", &pane]), &["cannot record p1", "File exists"]);
    assert_has(&server.show(&pane).note.unwrap(), &["recording", "File exists"]);
    server.enter(&pane, "echo $((6 * 7))");
    server.wait_for(&pane, "42");
    server.ok(&["record", &pane, "--stop"]);
    assert_eq!(server.show(&pane).note, None);
}

#[tokio::test]
async fn a_project_has_its_new_panes_recorded_unless_their_launch_says_no() {
    let server = Server::start();
    server.write("shop/src/file", "");
    let project = server.ok(&["project", "add", "shop"]);
    let is_recorded = |flags: &[&str]| {
        let pane = server.run(&[flags, &["--", "cat"]].concat());
        server.show(&pane).recording.is_some_and(|file| file.on && !file.keys)
    };
    assert!(!is_recorded(&["--cwd", "shop"]));
    let url = server.api(&format!("/projects/{}/settings", project.trim()));
    let change = request(Method::PUT, &url).bearer_auth(server.token("op", "operator"));
    assert_eq!(change.body(r#"{"record": true}"#).send().await.unwrap().status(), 200);
    assert!(is_recorded(&["--cwd", "shop/src"]));
    assert!(!is_recorded(&["--cwd", "shop", "--no-record"]) && !is_recorded(&[]));
}

#[tokio::test]
async fn a_hub_replays_and_exports_what_its_host_records() {
    let (hub, far) = (Server::start(), Server::start());
    hub.add_host("far", &far);
    let pane = hub.run(&["--host", "far", "--record", "--", "echo", "from 日本"]);
    hub.wait_for_exit(&pane);
    assert_eq!(exported(&hub, &pane, "o"), exported(&far, "p1", "o"));
    let replay = Replay::of(&hub);
    let replay = Replay { url: replay.url.replace("/p1/", &format!("/{pane}/")), ..replay };
    let outline = replay.outline().await;
    assert_eq!(outline.id, tapes(&far, "p1")[0].id);
    assert_has(&replay.seek(outline.length).await.text(), &["from 日本"]);
}
