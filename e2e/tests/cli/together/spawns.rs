//! What a spawned agent inherits, the cap, and the limits on depth and time.

use overpane_e2e::server::eventually;
use overpane_e2e::stand_in::{boxed, prompts_taken, wait_for_agent, with_agents, with_boxed_agent};
use overpane_shared::agent::AgentState::{Ready, Working};
use overpane_shared::pane::Status;

use super::{agent, configure, ok_in, refused_in};
use crate::{assert_has, types};

#[test]
fn a_child_inherits_the_approval_mode_and_the_depth_has_a_limit() {
    let mut server = with_agents();
    configure(&mut server, "max_depth = 2");
    let lead = agent(&server, "lead", &["claude", "--permission-mode", "acceptEdits"]);
    refused_in(&server, lead, "overpane run -- codex --yolo", &["--yolo", "parent's mode, which is edits"]);
    ok_in(&server, lead, "overpane run --name child -- codex");
    let pid = wait_for_agent(&server, "child", "codex", Ready).pid.unwrap();
    assert_has(
        &std::fs::read_to_string(format!("/proc/{pid}/cmdline")).unwrap(),
        &["--sandbox\0workspace-write"],
    );

    ok_in(&server, "child", "overpane run --name grandchild -- claude");
    wait_for_agent(&server, "grandchild", "claude", Ready);
    assert_eq!(server.show("grandchild").argv, ["claude", "--permission-mode", "acceptEdits"]);
    server.ok(&["rm", "--force", "child"]);
    refused_in(&server, "grandchild", "overpane run -- claude", &["depth 3", "`together.max_depth`"]);
    assert_eq!(server.panes().len(), 2);
}

#[test]
fn a_child_is_no_looser_than_its_parent_is_now_whatever_the_settings_say() {
    let server = with_agents();
    let lead = agent(&server, "lead", &["claude", "--dangerously-skip-permissions"]);
    server.enter(lead, r#"event UserPromptSubmit '"prompt": "Go", "permission_mode": "default"'"#);
    let loose = "overpane run -- claude --dangerously-skip-permissions";
    refused_in(&server, lead, loose, &["parent's mode, which is ask"]);
    for parent in [lead, agent(&server, "plain", &["claude"])] {
        let child = ok_in(&server, parent, "overpane run -- claude");
        assert_eq!(server.show(child.trim()).argv, ["claude", "--permission-mode", "manual"]);
    }
}

#[test]
fn spawns_past_the_cap_are_held_in_order_through_a_restart_and_can_be_cancelled() {
    let mut server = with_agents();
    configure(&mut server, "max_running = 1\nmax_held = 4");
    let lead = agent(&server, "lead", &["claude"]);
    let spawn =
        |name: &str| format!("MARK=kept overpane run --name {name} -- bash -c 'echo mark=$MARK.; exec cat'");
    ok_in(&server, lead, &spawn("one"));
    for name in ["two", "three", "four", "five"] {
        assert_has(&ok_in(&server, lead, &spawn(name)), &["is held", "`together.max_running`"]);
    }
    refused_in(&server, lead, &spawn("six"), &["`together.max_held`"]);
    assert_has(&server.ok(&["ls"]), &["held"]);
    assert_has(&server.fails(5, &["prompt", "two", "hello"]), &["it is held"]);
    assert_has(&server.fails(124, &["wait", "two", "--until", "ready", "--timeout", "0.1"]), &["starting"]);

    ok_in(&server, lead, "overpane kill two");
    assert_has(&server.show("two").note.unwrap(), &["cancelled"]);
    ok_in(&server, lead, "overpane kill one");
    server.wait_for("three", "mark=kept.");
    assert_eq!(server.wait_until("three", |pane| pane.status == Status::Running).note, None);

    server.crash();
    server.serve();
    assert_eq!(server.show("four").status, Status::Held);
    server.ok(&["kill", "three"]);
    server.wait_for("four", "mark=.");
    assert_has(&server.show("four").note.unwrap(), &["server restarted", "environment"]);
    server.ok(&["kill", lead]);
    assert_has(&server.wait_for_exit("five").note.unwrap(), &["its parent ended"]);

    let story = |name| {
        let id = server.show(name).id;
        types(&server.events(None).into_iter().filter(|event| event.pane == Some(id)).collect::<Vec<_>>())
    };
    assert_eq!(story("two"), ["held", "prompt", "cancelled"]);
    assert_eq!(story("four"), ["held", "launched"]);
    server.ok(&["rm", "two"]);
}

#[test]
fn a_held_spawn_that_cannot_start_says_so_and_a_person_can_start_one_early() {
    let mut server = with_boxed_agent();
    configure(&mut server, "max_running = 0");
    let lead = boxed(&server, &[]);
    ok_in(
        &server,
        &lead,
        "overpane run --name early --prompt 'say hello' claude; overpane run --name lost --cwd gone cat",
    );
    server.ok(&["resume", "early"]);
    server.wait_until("early", |pane| {
        pane.agent.as_ref().is_some_and(|agent| agent.activity.answer.as_deref() == Some("hello"))
    });
    assert_has(&server.fails(1, &["resume", "lost"]), &["gone"]);
    assert_has(&server.show("lost").note.unwrap(), &["could not be started"]);
    until_told(&server, &["\"lost\" in pane p3", "could not be started"]);
}

#[test]
fn limits_on_time_end_a_child_and_say_so_after_a_restart_too() {
    let mut server = with_boxed_agent();
    let lead = boxed(&server, &[]);
    assert_has(&server.fails(1, &["run", "--idle-limit", "5", "cat"]), &["only an agent"]);
    ok_in(&server, &lead, "overpane run --name busy --idle-limit 1 --prompt hold claude");
    wait_for_agent(&server, "busy", "claude", Working);
    ok_in(&server, &lead, "overpane run --name endless --time-limit 2 cat");
    assert_has(&server.wait_for_exit("endless").note.unwrap(), &["limit of 2 s of total time"]);
    until_told(&server, &["\"endless\" in pane p3", "2 s of total time"]);
    // It has outlasted its idle limit, since it works.
    assert_eq!(server.show("busy").state(), "working");

    server.wait_until(&lead, |pane| pane.state() == "done" && pane.queue.prompts.is_empty());
    server.crash();
    server.write("go", "");
    server.serve();
    assert_has(&server.wait_for_exit("busy").note.unwrap(), &["limit of 1 s of idle time"]);
    until_told(&server, &["\"busy\" in pane p2", "1 s of idle time"]);
    assert_eq!(types(&server.events(None)).iter().filter(|kind| *kind == "out_of_time").count(), 2);
}

#[track_caller]
fn until_told(server: &overpane_e2e::server::Server, parts: &[&str]) {
    let is_it = |prompt: &String| {
        prompt.starts_with("[From overpane") && parts.iter().all(|part| prompt.contains(part))
    };
    eventually(|| {
        prompts_taken(server).into_iter().find(is_it).ok_or_else(|| format!("{:?}", server.panes()))
    });
}
