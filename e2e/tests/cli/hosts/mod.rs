//! Panes on other hosts, through a hub.

mod crowd;
#[expect(clippy::duplicate_mod, reason = "the same tests, through a hub")]
#[path = "../holders.rs"]
mod holders;
mod ssh;
mod tasks;

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use overpane_e2e::processes;
use overpane_e2e::receiver::Receiver;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::site::Site;
use overpane_e2e::stand_in::{self, boxed, with_boxed_agent};
use overpane_e2e::viewer::{Viewer, id, refusal};
use overpane_shared::pane::{Happening, Pane, Status};
use overpane_shared::search::Search;
use overpane_shared::socket::{Notice, Request, Rows};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::http::{request, status};
use crate::{assert_has, program, types};

fn with_agents() -> Server {
    stand_in::with_agents().behind_hub()
}

/// Each of a host's events is in the hub's log once, in order.
#[track_caller]
fn assert_same_events(hub: &Server, far: &Server) {
    let said = |server: &Server| {
        let mut events = server.events(None);
        events.retain(|event| event.pane.is_some());
        events.iter().map(|event| event.at.clone()).zip(types(&events)).collect::<Vec<_>>()
    };
    eventually(|| {
        Some((said(hub), said(far))).filter(|(a, b)| a != b).map_or(Ok(()), |both| Err(format!("{both:#?}")))
    });
}

async fn call(hub: &Server, token: &str, method: &str, path: &str, body: Value) -> (u16, Value) {
    let call = request(method.parse().unwrap(), &hub.api(path));
    let answer = call.bearer_auth(token).body(body.to_string()).send().await.unwrap();
    (answer.status().as_u16(), serde_json::from_str(&answer.text().await.unwrap()).unwrap_or_default())
}

#[test]
fn commands_reach_the_right_host_and_a_far_server_starts_with_no_port() {
    let (one, two) = (Server::prepare(), Server::start());
    let mut hub = Server::start();
    hub.env.insert("HUB_ONLY".into(), "leaked".into());
    hub.add_host("one", &one);
    hub.add_host("two", &two);
    let started = one.started_by_hub().unwrap().as_raw_pid();
    let tcp = ["/proc/net/tcp", "/proc/net/tcp6"]
        .map(|table| fs::read_to_string(table).unwrap_or_default())
        .concat();
    for file in fs::read_dir(format!("/proc/{started}/fd")).unwrap() {
        let target = fs::read_link(file.unwrap().path()).unwrap_or_default().display().to_string();
        let inode = target.strip_prefix("socket:[").map(|rest| rest.trim_end_matches(']'));
        assert!(tcp.lines().all(|line| inode.is_none() || line.split_whitespace().nth(9) != inode));
    }
    assert_has(&one.fails(1, &["url"]), &["has no port"]);

    let script = "echo \"in $PWD [$HUB_ONLY]\"; cat";
    let panes =
        ["local", "one", "two"].map(|host| hub.run(&["--host", host, "--name", "job", "sh", "-c", script]));
    assert_eq!(panes, ["p1", "h1p1", "h2p1"]);
    let listed: Vec<_> = hub.panes().into_iter().map(|pane| format!("{} {}", pane.id, pane.host)).collect();
    assert_eq!(listed, ["p1 local", "h1p1 one", "h2p1 two"]);
    hub.wait_for("one:job", &format!("in {} []", one.home().display()));
    hub.enter("two:p1", "to the second");
    two.wait_for("p1", "to the second");
    assert!(![hub.read("job"), hub.read("h1p1")].concat().contains("second"));

    hub.ok(&["rm", "--force", "job"]);
    assert_has(&hub.fails(1, &["read", "job"]), &["h1p1 on one and h2p1 on two"]);
    assert_has(&hub.fails(1, &["rm", "h1p1"]), &["h1p1 is"]);
    hub.ok(&["rename", "h1p1", "first"]);
    hub.ok(&["resize", "first", "50x10"]);
    hub.ok(&["kill", "first"]);
    hub.ok(&["wait", "first", "--until", "exited", "--timeout", "60"]);
    assert_eq!((one.show("first").cols, two.show("job").status), (50, Status::Running));
    assert_has(&hub.fails(1, &["run", "--host", "three", "true"]), &["no host \"three\""]);

    // A host's own hosts are not passed on, even if one of them is the hub.
    two.add_host("hub", &hub);
    hub.run(&["cat"]);
    two.wait_until("h1p2", |pane| pane.host == "hub");
    hub.show("h2p1");
    assert_eq!((hub.panes().len(), two.panes().len()), (3, 2));
    two.ok(&["host", "rm", "hub"]);

    hub.ok(&["host", "rm", "two"]);
    assert_has(&hub.fails(1, &["read", "h2p1"]), &["no host"]);
    hub.add_host("two", &two);
    assert_eq!(hub.show("job").id.to_string(), "h3p1");
}

#[test]
fn what_only_looks_like_an_id_or_a_hosts_name_passes_a_hub_unchanged() {
    let (far, hub) = (with_boxed_agent(), Server::start());
    hub.add_host("far", &far);
    boxed(&far, &[]);
    far.ok(&["prompt", "p1", "hold"]);
    let (_, receipt) =
        hub.post("/panes/h1p1/prompt", &json!({"request_id": "p9", "text": "say p9", "queue": true}));
    assert_eq!([&receipt["id"], &receipt["pane"]], ["p9", "h1p1"]);
    assert_eq!(hub.show("h1p1").queue.prompts[0].id, "p9");

    let (site, folder) = (Site::start(), far.write("work/notes", "").with_file_name(""));
    let sandboxed =
        hub.run(&["--host", "far", "--sandbox", "--cwd", folder.to_str().unwrap(), "curl", &site.url()]);
    let asked = hub.wait_until(&sandboxed, |pane| !pane.decisions.is_empty()).decisions.remove(0);
    assert_has(&json!(asked.card.detail).to_string(), &[&site.host()]);
    assert!(asked.id.starts_with("h1p2-"), "{}", asked.id);
}

#[test]
fn a_host_that_cannot_be_used_is_refused_with_the_fix() {
    let (far, hub) = (Server::prepare(), Server::start());
    far.write("state/config.toml", "listen = 7");
    for (command, advice) in [
        ("overpane stdio", "is not installed there"),
        ("echo Welcome; echo overpane-link 9.9.0; cat", "9.9.0, which does not fit"),
        ("echo \"error: unrecognized subcommand 'stdio'\" >&2", "too old"),
        ("echo No such container >&2", "No such container"),
        (&far.stdio_command(), "config.toml:1"),
        (&hub.stdio_command(), "this very server"),
    ] {
        let command = format!("PATH=/none; {command}")
            .replace("env -i", "/usr/bin/env -i")
            .replace("; cat", "; read _");
        assert_has(&hub.fails(1, &["host", "add", "box", "--command", &command]), &["box cannot be", advice]);
    }
    assert_has(&hub.fails(1, &["host", "add", "local", "--command", "true"]), &["this machine"]);
    assert_has(&hub.fails(1, &["host", "add", "a:b", "--command", "true"]), &["letters, digits"]);
    assert_has(&hub.fails(1, &["host", "add", "box", "two words"]), &["one word"]);
    assert_eq!(hub.hosts(), []);
}

#[test]
fn panes_are_unreachable_while_the_link_is_down_and_events_catch_up_across_a_restart() {
    let (far, mut hub) = (Server::start(), Server::start());
    hub.add_host("box", &far);
    let (lasting, ending) = (hub.run(&["--host", "box", "cat"]), hub.run(&["--host", "box", "cat"]));
    let pid = hub.show(&lasting).pid;
    far.cut_link();
    hub.wait_for_host("box", false);
    far.ok(&["kill", "p2"]);
    far.ok(&["rename", "p1", "renamed"]);
    hub.crash();
    hub.serve();

    let states = || hub.panes().iter().map(Pane::state).collect::<Vec<_>>();
    assert_eq!((states(), hub.show(&ending).status), (vec!["unreachable"; 2], Status::Running));
    assert_has(&hub.fails(1, &["send", &lasting, "lost"]), &["box is unreachable"]);
    assert_has(&String::from_utf8_lossy(&hub.cli(&["doctor"]).stdout), &["overpane host retry box"]);
    let mut waiting = hub.command(&["wait", &ending, "--until", "exited", "--timeout", "60"]);
    let mut waiting = waiting.stdout(Stdio::null()).spawn().unwrap();
    far.mend_link();
    hub.ok(&["host", "retry", "box"]);
    assert!(waiting.wait().unwrap().success());
    assert_eq!((states(), hub.show("renamed").pid), (vec!["running", "exited"], pid));
    assert_same_events(&hub, &far);
    assert_has(&hub.ok(&["events"]), &["box is unreachable", "box is reachable"]);
}

#[test]
fn events_that_a_host_no_longer_has_are_a_gap() {
    let (mut far, hub) = (Server::prepare(), Server::start());
    far.write("state/config.toml", "events_kept = 10");
    far.serve();
    hub.add_host("box", &far);
    let (here, there) = (hub.run(&["cat"]), hub.run(&["--host", "box", "cat"]));
    far.cut_link();
    hub.wait_for_host("box", false);
    let cursor = hub.cursor();
    let flood = far.run(&["cat"]);
    (0..10).for_each(|number| drop(far.ok(&["rename", &flood, &format!("n{number}")])));
    far.mend_link();
    hub.wait_until(&there, |pane| !pane.unreachable);
    let mut events = hub.events(Some(&cursor));
    assert!(types(&events).ends_with(&["host", "gap", "snapshot"].map(String::from)), "{events:?}");
    let Happening::Snapshot { panes } = events.pop().unwrap().what else { unreachable!() };
    assert_eq!(panes.iter().map(|pane| pane.id.to_string()).collect::<Vec<_>>(), [&here, &there, "h1p2"]);
}

#[test]
fn a_terminal_is_watched_driven_and_searched_and_comes_back_with_its_link_but_not_its_keys() {
    let (far, hub) = (Server::start(), Server::start());
    hub.add_host("box", &far);
    let pane = hub.run(&["--host", "box", "sh", "-c", "seq 100; cat"]);
    let mut viewer = Viewer::watching(&hub, &pane);
    viewer.drive(&pane, "61x17");
    viewer.type_in(&pane, "before\r");
    viewer.until_shown(&pane, "before\nbefore");
    far.wait_until("p1", |pane| pane.cols == 61);
    let search = Search { pattern: "before".into(), ..Search::default() };
    viewer.send(Request::Search { pane: id(&pane), id: 7, search });
    viewer.until(|viewer| !viewer.answers.is_empty());
    assert!(matches!(viewer.answers[0], Rows::Found { pane: of, id: 7, result: Ok(_) } if of == id(&pane)));

    far.cut_link();
    viewer.until_told(|notice| matches!(notice, Notice::Pane(pane) if pane.unreachable));
    viewer.type_in(&pane, "lost\r");
    viewer.until_told(refusal("unreachable"));
    far.ok(&["resize", "p1", "80x24"]);
    far.enter("p1", "meanwhile");
    far.mend_link();
    viewer.until_shown(&pane, "meanwhile");
    viewer.type_in(&pane, "after\r");
    viewer.until_shown(&pane, "after");
    assert!(!far.wait_until("p1", |pane| pane.cols == 61).unreachable && !far.history("p1").contains("lost"));
}

#[test]
fn a_stalled_host_holds_up_no_other_and_is_found_out() {
    let (stalled, well, hub) = (Server::start(), Server::start(), Server::start());
    hub.add_host("stalled", &stalled);
    hub.add_host("well", &well);
    let [stuck, fine] = ["stalled", "well"].map(|host| hub.run(&["--host", host, "cat"]));
    let mut viewer = Viewer::watching(&hub, &stuck);
    viewer.send(Request::Watch { pane: id(&fine), interval_ms: 0 });
    viewer.until(|viewer| viewer.screens.len() == 2);
    let link = stalled.link_pid();
    stalled.write("cut", "");
    kill_process(link, Signal::STOP).unwrap();
    // More than the link's pipes and windows take.
    viewer.type_in(&stuck, vec![b'x'; 3 << 20]);
    viewer.type_in(&fine, "still here");
    viewer.until_shown(&fine, "still here");
    assert_has(&hub.read(&fine), &["still here"]);
    viewer.until_told(
        |notice| matches!(notice, Notice::Pane(pane) if pane.unreachable && pane.id == id(&stuck)),
    );
    eventually(|| (!processes::is_alive(link)).then_some(()).ok_or("the stalled command".to_owned()));
}

#[tokio::test]
async fn the_hubs_roles_people_and_alerts_hold_for_a_far_pane() {
    let (far, receiver) = (with_boxed_agent().behind_hub(), Receiver::start());
    let hub = far.hub.as_deref().unwrap();
    let (shared, other) = (boxed(&far, &[]), far.run(&["cat"]));
    let [ana, viewer, limited] =
        [("ana", "operator"), ("vic", "viewer"), ("lee", &format!("viewer --pane {shared}"))]
            .map(|(name, grant)| hub.token(name, grant));
    let (local_only, kiosk) = (hub.run(&["cat"]), hub.token("wall", "kiosk --status-only"));
    let here = hub.token("hal", &format!("viewer --pane {local_only}"));
    for (token, method, path, expected) in [
        (&viewer, "GET", format!("/panes/{other}/text"), 200),
        (&viewer, "POST", format!("/panes/{other}/kill"), 403),
        (&limited, "GET", format!("/panes/{shared}/turns"), 200),
        (&limited, "GET", format!("/panes/{other}/text"), 403),
        (&limited, "GET", format!("/panes/{local_only}/text"), 403),
        (&here, "GET", format!("/panes/{shared}/text"), 403),
        (&here, "GET", "/decisions?host=far".to_owned(), 403),
        (&kiosk, "GET", format!("/panes/{shared}/text"), 403),
        (&ana, "GET", "/launcher?host=far".to_owned(), 200),
        (&ana, "POST", format!("/panes/{local_only}/kill?host=far"), 400),
        (&ana, "GET", "/people?host=far".to_owned(), 400),
    ] {
        assert_eq!(call(hub, token, method, &path, json!({})).await.0, expected, "{method} {path}");
    }
    assert_eq!(call(hub, &limited, "GET", "/panes", json!({})).await.1.as_array().unwrap().len(), 1);
    let posing = request(reqwest::Method::POST, &hub.api(&format!("/panes/{other}/kill")));
    let posing = posing.header("x-overpane-person", r#"{"name":"owner","role":"owner"}"#);
    assert_eq!(status(posing.bearer_auth(&viewer)).await, 403);

    let webhook = json!({"url": format!("{}/ana", receiver.origin), "shape": "json", "team": false});
    assert_eq!(call(hub, &ana, "POST", "/webhooks", webhook).await.0, 200);
    let assignee = format!("/panes/{shared}/assignee");
    assert_eq!(call(hub, &ana, "PUT", &assignee, json!({"name": "nobody"})).await.0, 404);
    assert_eq!(call(hub, &ana, "PUT", &assignee, json!({"name": "ana"})).await.0, 204);
    call(hub, &ana, "POST", &format!("/panes/{shared}/prompt"), json!({"text": "ask 'make it'"})).await;
    let alert = receiver.until("/ana", 1)[0].json();
    assert_eq!(alert["pane"], shared);
    let card = hub.wait_until(&shared, |pane| pane.decisions.iter().any(|one| one.card.takes_message));
    let answer = format!("/decisions/{}/answer", card.decisions[0].id);
    assert_eq!(call(hub, &viewer, "POST", &answer, json!({"choice": "allow"})).await.0, 403);
    assert_eq!(call(hub, &ana, "POST", &answer, json!({"choice": "allow"})).await.1["by"], "ana");
    hub.ok(&["wait", &shared, "--until", "done", "--timeout", "60"]);
    assert_has(&hub.ok(&["events"]), &["h1p1 prompt from ana", "ana answered h1p1-d1"]);

    let revision = hub.show(&shared).agent.unwrap().revision;
    call(hub, &ana, "POST", &format!("/panes/{shared}/seen"), json!({"revision": revision})).await;
    for (token, has_seen) in [(&ana, true), (&viewer, false)] {
        let shown = call(hub, token, "GET", &format!("/panes/{shared}"), json!({})).await.1;
        assert_eq!((&shown["agent"]["seen"], &shown["silenced"]), (&json!(has_seen), &json!(!has_seen)));
    }
    let upload =
        call(hub, &ana, "POST", &format!("/panes/{other}/uploads?name=a.json"), json!({"pane": "p1"}))
            .await
            .1;
    let path = upload["path"].as_str().unwrap();
    assert!(path.starts_with(far.home().to_str().unwrap()));
    assert_eq!(fs::read_to_string(path).unwrap(), r#"{"pane":"p1"}"#);
    hub.ok(&["revoke", "ana"]);
    hub.wait_until(&shared, |pane| pane.audience.assignee.is_none());
}

#[test]
fn an_agent_on_the_hub_reaches_no_host() {
    let (far, hub) = (Server::start(), stand_in::with_agents());
    hub.add_host("box", &far);
    let (there, agent) = (hub.run(&["--host", "box", "cat"]), hub.run(&["claude"]));
    hub.enter(&agent, &format!("overpane run --host box cat; overpane read {there}; echo tried $?"));
    assert_eq!(hub.wait_for(&agent, "tried 1").matches("only a person may reach").count(), 2);
    assert_eq!(far.panes().len(), 1);
}

#[test]
fn a_prompt_that_is_waited_for_outlasts_the_link_and_is_sent_once() {
    let far = with_boxed_agent().behind_hub();
    let pane = boxed(&far, &[]);
    let mut waiting = far.command(&["prompt", &pane, "hold; say finished", "--wait", "--timeout", "60"]);
    let waiting = waiting.stdout(Stdio::piped()).spawn().unwrap();
    far.ok(&["wait", &pane, "--until", "working", "--timeout", "60"]);
    far.cut_link();
    far.wait_for_host("far", false);
    assert_has(&far.fails(5, &["prompt", &pane, "other"]), &["not sent: far is unreachable"]);
    far.write("go", "");
    far.mend_link();
    assert_eq!(waiting.wait_with_output().unwrap().stdout, b"finished\n");
    assert_eq!(stand_in::prompts_taken(&far), ["hold; say finished"]);
}

#[test]
fn a_link_that_waits_for_a_crashed_server_ends_with_its_test() {
    let mut far = Server::start();
    far.crash();
    let mut link = Command::new("sh");
    link.args(["-c", &far.stdio_command()]).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut link = link.spawn().unwrap();
    let (pid, program) = (processes::pid(link.id()), far.program.display().to_string());
    eventually(|| {
        processes::arguments(pid).starts_with(program.as_bytes()).then_some(()).ok_or("the link".to_owned())
    });
    let home = far.home().to_owned();
    drop(far);
    assert_eq!((link.wait().unwrap().signal(), home.exists()), (Some(Signal::KILL.as_raw()), false));
}
