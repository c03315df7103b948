//! Agents' states on the command line: hooks, waits, restarts, manifests, recordings and seen marks.

use std::fs;

use overpane_e2e::server::{binary, eventually};
use overpane_e2e::stand_in::{ready_claude, wait_for_agent, with_agents};
use overpane_e2e::viewer::Viewer;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::Happening;
use overpane_shared::socket::Request;
use serde_json::Value;

use super::holders::{alerts, run_line};
use super::{assert_has, program};

#[test]
fn wait_takes_the_present_state_or_a_passing_one_and_has_its_exit_codes() {
    let server = with_agents();
    let pane = ready_claude(&server, &[]);
    assert_eq!(server.ok(&["wait", &pane, "--until", "done,ready"]), "ready\n");
    let cursor = server.cursor();
    let after = |until| ["wait", &pane, "--until", until, "--after", &cursor, "--timeout", "0.2"];
    assert_has(&server.fails(124, &after("ready")), &["timed out", "ready"]);
    run_line(&server, &pane, "status working; status error");
    wait_for_agent(&server, &pane, "claude", AgentState::Failed);
    server.ok(&after("working")[..6]);
    assert_has(&server.fails(4, &after("done")[..6]), &["failed"]);
    assert_has(&server.fails(2, &["wait", &pane, "--until", "finished"]), &["needs_you"]);

    let plain = server.script("sleep 0.2");
    server.ok(&["wait", &plain, "--until", "exited"]);
    server.fails(4, &["wait", &plain, "--until", "done"]);
    let end = server.cursor();
    server.fails(4, &["wait", &plain, "--until", "done", "--after", &end]);
}

#[test]
fn hooks_wait_for_no_server_and_state_survives_its_crash_checked_against_the_process_table() {
    let mut server = with_agents();
    let (living, dying) = (ready_claude(&server, &[]), server.shell());
    server.enter(&dying, "claude");
    wait_for_agent(&server, &dying, "claude", AgentState::Ready);
    let pause = "until [ -e go ]; do sleep 0.05; done";
    server.enter(&dying, &format!("status working; {pause}; touch died; kill -9 $$"));
    server.enter(&living, &format!("status working; hook UserPromptSubmit question; {pause}; hook Stop reply; status done; touch said"));
    wait_for_agent(&server, &dying, "claude", AgentState::Working);
    let before =
        server.wait_until(&living, |pane| pane.agent.as_ref().unwrap().activity.prompt.is_some()).agent;
    server.crash();
    server.serve();
    assert_eq!(server.show(&living).agent, before);

    server.crash();
    server.write("go", "");
    eventually(|| {
        ["said", "died"]
            .iter()
            .try_for_each(|mark| fs::read(server.home().join(mark)).map(drop).map_err(|e| e.to_string()))
    });
    server.serve();
    let agent = wait_for_agent(&server, &living, "claude", AgentState::Done);
    assert_eq!(
        (agent.activity.prompt.as_deref(), agent.activity.answer.as_deref()),
        (Some("question"), Some("reply"))
    );
    server.wait_until(&dying, |pane| pane.agent.is_none());
    assert_eq!(alerts(&server), [AgentState::Done]);
    assert_eq!(fs::read_dir(server.state().join("hooks/spool")).unwrap().count(), 0);
}

#[test]
fn hooks_arrive_after_the_binary_is_gone_and_one_that_comes_both_ways_counts_once() {
    let mut server = with_agents();
    server.stop();
    server.program = server.home().join("moved");
    assert!(std::process::Command::new("cp").arg(binary()).arg(&server.program).status().unwrap().success());
    server.serve();
    let pane = ready_claude(&server, &[]);
    fs::remove_file(std::mem::replace(&mut server.program, binary())).unwrap();
    for prompt in ["Find the Needle", "other"] {
        let hooks = format!(
            "hook UserPromptSubmit '{prompt}'; hook UserPromptSubmit '{prompt}' installed; hook Stop yes"
        );
        run_line(&server, &pane, &format!("status working; {hooks}; status done"));
        wait_for_agent(&server, &pane, "claude", AgentState::Done);
    }
    let turns: Vec<Value> =
        serde_json::from_str(&server.ok(&["turns", &pane, "--search", "needle", "--json"])).unwrap();
    assert_eq!(
        turns.iter().map(|turn| [&turn["prompt"], &turn["answer"]]).collect::<Vec<_>>(),
        [["Find the Needle", "yes"]]
    );
    assert_eq!(alerts(&server), [AgentState::Done; 2]);
}

#[test]
fn an_alert_says_whether_a_present_person_was_looking() {
    let server = with_agents();
    let pane = ready_claude(&server, &[]);
    let mut viewer = Viewer::watching(&server, &pane);
    for present in [false, true] {
        viewer.send(Request::Presence { present });
        viewer.catch_up();
        run_line(&server, &pane, "status working; status done");
        assert!(!wait_for_agent(&server, &pane, "claude", AgentState::Done).seen);
    }
    let watched = |what| if let Happening::Alert { watched, .. } = what { Some(watched) } else { None };
    assert_eq!(
        server.events(None).into_iter().filter_map(|event| watched(event.what)).collect::<Vec<_>>(),
        [false, true]
    );
}

#[test]
fn a_recording_replays_to_the_same_states_and_keeps_no_typed_text() {
    let server = with_agents();
    let pane = ready_claude(&server, &[]);
    let path = server.ok(&["record", &pane, "--evidence"]);
    run_line(&server, &pane, "status working; stty -echo");
    run_line(&server, &pane, ": hunter2; hook UserPromptSubmit 日本; status blocked:kind=permission");
    wait_for_agent(&server, &pane, "claude", AgentState::NeedsYou);
    assert_has(
        &server.ok(&["explain", &pane]),
        &["claude is needs_you (permission), by osc7501", "built-in, version", "UserPromptSubmit"],
    );
    assert_eq!(server.ok(&["record", &pane, "--stop"]), path);

    let cast = fs::read_to_string(path.trim()).unwrap();
    assert!(cast.contains("日本") && !cast.contains("hunter2"), "{cast}");
    let replay = server.ok(&["explain", "--cast", path.trim(), "--agent", "claude", "--json"]);
    let states: Vec<Value> =
        replay.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["state"].take()).collect();
    assert!(states.ends_with(&["ready", "working", "needs_you"].map(Value::from)), "{replay}");
}

#[test]
fn manifests_are_reloaded_when_saved_and_can_turn_detection_off() {
    let server = with_agents();
    let pane = ready_claude(&server, &[]);
    server.write("state/agents/claude.toml", "detect = false\n");
    server.wait_until(&pane, |pane| pane.agent.is_none());
    run_line(&server, &pane, "status working");
    assert_eq!(server.show(&pane).agent, None);

    program(&server, "bin/robot", "#!/bin/sh\nread line");
    let robot = server.run(&["--", "robot"]);
    server.write("state/agents/robot.toml", "label = \"Robot\"\nprograms = [\"robot\"]\nspeed = 3\n");
    server.wait_until(&robot, |pane| pane.agent.as_ref().is_some_and(|agent| agent.label == "Robot"));
    assert_has(&String::from_utf8_lossy(&server.cli(&["doctor"]).stdout), &["robot.toml:3: speed"]);
}

#[test]
fn a_one_shot_that_loses_its_terminal_is_not_called_done() {
    let mut server = with_agents();
    let pane = server.shell();
    server.enter(&pane, "claude -p hello");
    wait_for_agent(&server, &pane, "claude", AgentState::Working);
    let cut_off = server.run(&["--", "claude", "-p", "hello"]);
    wait_for_agent(&server, &cut_off, "claude", AgentState::Working);
    server.reboot();
    assert_eq!(alerts(&server), [AgentState::Failed; 2]);
}
