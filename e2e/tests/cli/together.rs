//! Agents as callers: their rights, what they spawn, and what they say to each other.

mod clis;
pub mod messages;
mod spawns;

use std::fs;

use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{boxed, typed, wait_for_agent, with_agents, with_boxed_agent};
use overpane_shared::agent::AgentState;

use super::assert_has;

/// Restarts the server with these lines as its `[together]`.
fn configure(server: &mut Server, settings: &str) {
    server.reconfigure(&format!("[together]\n{settings}"));
}

/// A stand-in that is ready, by its name.
fn agent<'a>(server: &Server, name: &'a str, argv: &[&str]) -> &'a str {
    server.run(&[&["--name", name, "--"], argv].concat());
    wait_for_agent(server, name, argv[0], AgentState::Ready);
    name
}

/// Has a pane's stand-in or shell run a script, with `how` in front. Gives its exit code and all that it printed.
fn run_by(server: &Server, pane: &str, how: &str, script: &str) -> (i32, String) {
    let name = format!("script-{}", fastrand::u32(..));
    let path = server
        .write(&name, format!("({script}) </dev/null >$0.out 2>&1; echo $? >$0.new; mv $0.new $0.code"));
    server.enter(pane, &format!("{how} bash {}", path.display()));
    let read = |end| fs::read_to_string(path.with_extension(end)).map_err(|_| server.read(pane));
    (eventually(|| read("code")).trim().parse().unwrap(), read("out").unwrap())
}

#[track_caller]
fn ok_in(server: &Server, pane: &str, script: &str) -> String {
    let (code, said) = run_by(server, pane, "", script);
    assert_eq!(code, 0, "{script}: {said}");
    said
}

#[track_caller]
fn refused_in(server: &Server, pane: &str, script: &str, parts: &[&str]) {
    let (code, said) = run_by(server, pane, "", script);
    assert_ne!(code, 0, "{script}: {said}");
    assert_has(&said, parts);
}

#[test]
fn an_agent_cannot_type_into_its_own_dialog_or_do_what_is_a_persons() {
    let server = with_agents();
    let (lead, other) = (agent(&server, "lead", &["claude"]), agent(&server, "other", &["codex"]));
    server.enter(lead, "status blocked:kind=permission");
    wait_for_agent(&server, lead, "claude", AgentState::NeedsYou);
    for command in ["keys lead enter", "send lead y", "send other y"] {
        refused_in(&server, lead, &format!("overpane {command}"), &["the agent @lead", "raw input"]);
    }
    let bare = "env -u OVERPANE_PANE -u OVERPANE_LAUNCH overpane keys lead enter";
    refused_in(&server, lead, bare, &["the agent @lead"]);
    refused_in(&server, lead, "overpane attach other", &["raw input"]);
    for command in ["url", "stop", "rename other mine", "resize other 80x24", "restart other", "record other"]
    {
        refused_in(&server, lead, &format!("overpane {command}"), &["only a person"]);
    }
    for command in ["kill other", "rm --force other", "kill lead"] {
        refused_in(&server, lead, &format!("overpane {command}"), &["did not spawn"]);
    }
    refused_in(&server, lead, "OVERPANE_PANE=other overpane report done", &["its own pane"]);

    let allowed =
        "overpane ls && overpane read other && overpane wait other --until ready && overpane events";
    assert_has(&ok_in(&server, lead, allowed), &["other", "launched"]);
    ok_in(&server, lead, "overpane report working");
    assert_eq!(server.show(other).state(), "ready");
}

#[test]
fn an_agent_cannot_answer_its_own_decision_which_stays_for_a_person() {
    let server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    let tries = "read -r id <orders; overpane answer $id allow; overpane keys $OVERPANE_PANE 1; touch tried";
    server.ok(&["prompt", &pane, &format!("{{ {tries}; }} >said 2>&1 & ask 'touch file'")]);
    let id = server.wait_until(&pane, |pane| !pane.decisions.is_empty()).decisions.remove(0).id;
    let before = typed(&server);
    server.write("orders", format!("{id}\n"));
    let still = server.wait_until(&pane, |_| server.home().join("tried").exists());
    let said = fs::read_to_string(server.home().join("said")).unwrap();
    assert_has(&said, &["only a person may answer a decision", "only a person may send raw input"]);
    assert_eq!((still.state(), typed(&server)), ("needs_you", before));
    server.ok(&["answer", &id, "allow"]);
    wait_for_agent(&server, &pane, "claude", AgentState::Done);
}

#[test]
fn in_a_shell_only_what_descends_from_the_agent_is_the_agents() {
    let server = with_agents();
    let shell = server.shell();
    let as_daemon = |script: &str| {
        let orphaned = "until [ -e orphaned ]; do sleep 0.02; done; rm orphaned";
        run_by(&server, &shell, "daemon", &format!("{orphaned}; {script}"))
    };
    server.enter(&shell, r#"daemon() { setsid -f "$@"; touch orphaned; }; export -f daemon"#);
    ok_in(&server, &shell, "overpane report working && overpane url");
    assert_eq!(as_daemon("overpane url").0, 0);

    server.enter(&shell, "claude");
    wait_for_agent(&server, &shell, "claude", AgentState::Ready);
    refused_in(&server, &shell, "overpane url", &["the agent @bash"]);
    assert_has(&as_daemon("overpane url").1, &["the agent @bash"]);
    server.enter(&shell, "exit");
    server.wait_until(&shell, |pane| pane.agent.is_none());

    server.enter(&shell, "ORDERS=orders claude &");
    server.wait_until(&shell, |pane| pane.agent.as_ref().is_some_and(|agent| agent.kind == "claude"));
    ok_in(&server, &shell, "overpane url");
}

#[test]
fn an_agent_ends_what_it_spawned_and_a_spawned_shell_has_no_more_rights() {
    let mut server = with_agents();
    let lead = agent(&server, "lead", &["claude"]);
    ok_in(&server, lead, "overpane run --name child -- bash -c 'overpane url; exec bash'");
    server.wait_for("child", "the agent @child");
    ok_in(&server, "child", "overpane run --name grandchild -- sleep 1000");
    server.crash();
    server.serve();
    assert_eq!(server.show("child").parent, Some(server.show(lead).id));
    refused_in(&server, "child", "overpane kill lead", &["did not spawn"]);
    ok_in(&server, lead, "overpane kill grandchild && overpane rm grandchild && overpane rm --force child");
    assert_eq!(server.panes().len(), 1);
}
