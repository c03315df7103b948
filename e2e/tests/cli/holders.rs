//! Who holds a pane, with real job control. The agents are scripts that a manifest knows by their names.

use std::process::Stdio;
use std::time::Duration;

use overpane_e2e::processes::pid;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{order, wait_for_agent};
use overpane_e2e::viewer::Viewer;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::Happening;
use rustix::process::{Resource, Rlimit, Signal, getrlimit, kill_process, prlimit};

use super::{assert_has, program, with_agents};

#[track_caller]
fn wait_for_none(server: &Server, pane: &str) {
    server.wait_until(pane, |pane| pane.agent.is_none());
}

pub fn alerts(server: &Server) -> Vec<AgentState> {
    let alert = |what| if let Happening::Alert { state, .. } = what { Some(state) } else { None };
    server.events(None).into_iter().filter_map(|event| alert(event.what)).collect()
}

/// Returns once the pane's shell or agent has run a line, and the server has taken what that caused.
pub fn run_line(server: &Server, pane: &str, line: &str) {
    let mark = format!("ran-{}", fastrand::u32(..));
    server.enter(pane, &format!(r"{line}; printf '\e]9;%s\a' {mark}"));
    let is_mark = |what: &Happening| matches!(what, Happening::Notification { body, .. } if *body == mark);
    server.wait_until(pane, |_| server.events(None).iter().any(|event| is_mark(&event.what)));
}

#[test]
fn an_agent_typed_into_a_shell_ends_by_a_signal_and_only_fg_brings_it_back() {
    let server = with_agents();
    let pane = server.shell();
    assert_eq!(server.show(&pane).agent, None);
    server.enter(&pane, "claude");
    wait_for_agent(&server, &pane, "claude", AgentState::Ready);
    // The hook comes from a process of its own session, which Ctrl-Z does not stop.
    run_line(
        &server,
        &pane,
        "status working; export -f hook; { setsid bash -c 'read < orders; hook Stop; touch late' & }",
    );
    let first = wait_for_agent(&server, &pane, "claude", AgentState::Working);
    server.ok(&["keys", &pane, "ctrl+z"]);
    wait_for_none(&server, &pane);
    order(&server, "go");
    run_line(&server, &pane, "until [ -e late ]; do sleep 0.05; done");
    assert_eq!(server.show(&pane).agent, None);

    server.enter(&pane, "fg");
    assert_eq!(wait_for_agent(&server, &pane, "claude", AgentState::Working).entry, first.entry);
    server.ok(&["keys", &pane, "ctrl+c"]);
    wait_for_none(&server, &pane);
    server.enter(&pane, "claude");
    let second = wait_for_agent(&server, &pane, "claude", AgentState::Ready);
    kill_process(pid(second.pid.unwrap()), Signal::KILL).unwrap();
    wait_for_none(&server, &pane);
    assert_eq!(alerts(&server), []);
}

#[test]
fn an_agent_is_not_ended_by_a_process_table_that_cannot_be_read() {
    let server = with_agents();
    let pane = server.shell();
    server.enter(&pane, "claude");
    let agent = wait_for_agent(&server, &pane, "claude", AgentState::Ready);
    let mut viewer = Viewer::watching(server.hub.as_deref().unwrap_or(&server), &pane);
    let no_files = Rlimit { current: Some(0), ..getrlimit(Resource::Nofile) };
    let usual = prlimit(Some(server.pid()), Resource::Nofile, no_files).unwrap();
    viewer.type_in(&pane, "echo $((6 * 7))\r");
    viewer.until_shown(&pane, "42");
    // The look at the table that follows the output leaves no trace to wait for.
    std::thread::sleep(Duration::from_millis(500));
    prlimit(Some(server.pid()), Resource::Nofile, usual).unwrap();
    run_line(&server, &pane, "status working");
    assert_eq!(wait_for_agent(&server, &pane, "claude", AgentState::Working).entry, agent.entry);
}

#[test]
fn an_agent_in_the_background_stays_listed_while_others_come_and_go() {
    let server = with_agents();
    let pane = server.shell();
    server.enter(&pane, "ORDERS=orders claude &");
    order(&server, "hook UserPromptSubmit behind");
    let behind = wait_for_agent(&server, &pane, "claude", AgentState::Working);
    run_line(&server, &pane, r"sleep 0.2; printf '\e]133;D;0\a'");
    assert_eq!(server.show(&pane).agent.unwrap().entry, behind.entry);

    server.enter(&pane, "codex");
    wait_for_agent(&server, &pane, "codex", AgentState::Ready);
    assert_eq!(server.show(&pane).guests[0].activity.prompt.as_deref(), Some("behind"));
    order(&server, "exit");
    server.wait_until(&pane, |pane| pane.guests.is_empty());
}

#[test]
fn a_child_is_a_guest_only_once_it_reports_and_is_shown_when_its_parent_dies() {
    let server = with_agents();
    let pane = server.shell();
    server.enter(&pane, "claude");
    let parent = wait_for_agent(&server, &pane, "claude", AgentState::Ready);
    // An MCP server named like another agent, a nested shell's mark, and a second agent.
    run_line(
        &server,
        &pane,
        r"mkfifo mcp; { ORDERS=mcp codex & }; bash -c 'printf \\e]133\;D\;0\\a'; { ORDERS=orders setsid claude & }",
    );
    run_line(&server, &pane, "status working; hook UserPromptSubmit first");
    let shown = server.show(&pane);
    assert_eq!((shown.agent.unwrap().entry, shown.guests), (parent.entry, vec![]));

    order(&server, "hook UserPromptSubmit second");
    let shown = server.wait_until(&pane, |pane| !pane.guests.is_empty());
    let prompts =
        [&shown.agent.unwrap(), &shown.guests[0]].map(|agent| agent.activity.prompt.clone().unwrap());
    assert_eq!(prompts, ["first", "second"]);
    server.ok(&["keys", &pane, "ctrl+c"]);
    let shown =
        server.wait_until(&pane, |pane| pane.agent.as_ref().is_some_and(|agent| agent.entry != parent.entry));
    assert_eq!(shown.agent.unwrap().activity.prompt.as_deref(), Some("second"));
    order(&server, "kill -9 $$");
    wait_for_none(&server, &pane);
    server.write("mcp", "exit\n");
}

#[test]
fn a_replaced_agent_has_a_new_identity_and_waits_on_the_first_end_with_4() {
    let server = with_agents();
    let pane = server.shell();
    server.enter(&pane, "claude; codex");
    let first = wait_for_agent(&server, &pane, "claude", AgentState::Ready);
    let cursor = server.cursor();
    let wait = |until: &str| {
        server
            .command(&["wait", &pane, "--until", until, "--after", &cursor, "--timeout", "60"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let (mut for_done, mut for_exit) = (wait("done"), wait("exited"));
    server.enter(&pane, "exit");
    assert_ne!(wait_for_agent(&server, &pane, "codex", AgentState::Ready).entry, first.entry);
    run_line(&server, &pane, "status working; status done");
    assert_eq!((for_done.wait().unwrap().code(), for_exit.wait().unwrap().code()), (Some(4), Some(0)));
}

#[test]
fn an_agent_is_found_behind_wrappers_and_a_one_shot_works_in_silence_and_alerts_once() {
    let server = with_agents();
    program(&server, "wrapper", "#!/bin/sh\nenv A=1 claude \"$@\"\necho after");
    let pane = server.shell();
    server.enter(&pane, "ORDERS=orders ./wrapper -p hello");
    assert!(wait_for_agent(&server, &pane, "claude", AgentState::Working).one_shot);
    order(&server, "hook UserPromptSubmit hello; hook Stop answer; exit");
    wait_for_none(&server, &pane);
    assert_eq!(alerts(&server), [AgentState::Done]);
    assert_has(&server.ok(&["turns", &pane]), &["> hello\n  answer\n"]);
}

#[test]
fn a_scripts_state_ends_with_it_unless_it_was_its_own_done() {
    let server = with_agents();
    let pane = server.shell();
    for say in [r#"printf '\e]7501;state=%s\a' "$state""#, r#"overpane report "$state""#] {
        server.write("job", format!("while read state; do {say}; done"));
        for (last, stays) in [("working", false), ("done", true)] {
            server.enter(&pane, "bash job");
            server.enter(&pane, "working");
            wait_for_agent(&server, &pane, "program", AgentState::Working);
            server.enter(&pane, last);
            wait_for_agent(&server, &pane, "program", last.parse().unwrap());
            server.ok(&["keys", &pane, "ctrl+d"]);
            if stays {
                server.wait_until(&pane, |_| server.read(&pane).trim_end().ends_with('$'));
                server.ok(&["wait", &pane, "--until", "done", "--timeout", "0"]);
                server.enter(&pane, "clear");
            }
            wait_for_none(&server, &pane);
        }
    }
    run_line(&server, &pane, r"printf '\e]133;A\a\e]133;C\a\e]133;D;0\a'");
    assert_eq!(server.show(&pane).agent, None);
    assert_eq!(alerts(&server), [AgentState::Done; 2]);
}

#[test]
fn the_token_of_an_ended_launch_is_refused_after_a_restart_too() {
    let mut server = with_agents();
    let pane = server.run(&["--", "claude"]);
    run_line(&server, &pane, "echo -n $OVERPANE_LAUNCH > token");
    let token = std::fs::read_to_string(server.home().join("token")).unwrap();
    server.ok(&["restart", &pane]);
    for _ in 0..2 {
        let old = format!("OVERPANE_LAUNCH={token}");
        run_line(
            &server,
            &pane,
            &format!("clear; {old} hook UserPromptSubmit old; {old} overpane report working; echo code $?"),
        );
        assert_has(&server.read(&pane), &["has ended", "code 1"]);
        let agent = server.show(&pane).agent.unwrap();
        assert_eq!((agent.state, agent.activity.prompt), (AgentState::Ready, None));
        server.crash();
        server.serve();
    }
}
