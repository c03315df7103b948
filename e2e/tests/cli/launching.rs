//! Starting, naming and ending panes.

use overpane_e2e::processes::{is_alive, pid};
use overpane_e2e::server::{Server, eventually};
use overpane_shared::pane::Status;
use serde_json::{Value, json};

use super::{assert_has, program};

#[test]
fn a_pane_runs_its_words_as_given_in_the_callers_folder_and_environment() {
    let mut server = Server::start();
    server.env.insert("FROM_CALLER".into(), "yes".into());
    let script =
        r#"echo "$OVERPANE_PANE $TERM $COLORTERM $FROM_CALLER $GIVEN $PWD $(stty size)"; echo "$0|$1"; read"#;
    let pane = server.run(&[
        "--name",
        "api",
        "--size",
        "90x20",
        "--env",
        "GIVEN=a=b",
        "--",
        "bash",
        "-c",
        script,
        "$HOME",
        "*",
    ]);
    let home = server.home().to_str().unwrap();
    let expected = format!("p1 xterm-256color truecolor yes a=b {home} 20 90\n$HOME|*\n{}", "\n".repeat(18));
    assert_eq!(server.wait_for("api", "|"), expected);

    let shown: Value = serde_json::from_str(&server.ok(&["show", &pane, "--json"])).unwrap();
    let fields = json!({"id": "p1", "name": "api", "host": "local", "cwd": home, "cols": 90, "rows": 20, "title": "",
                        "status": "running", "exit_code": null, "agent": null});
    fields
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(shown.get(key), Some(value), "{key}"));
    assert!(is_alive(pid(shown["pid"].as_u64().unwrap() as u32)));
}

#[test]
fn a_new_pane_is_always_found_and_stays_readable_after_its_exit() {
    let server = Server::start();
    for code in 0..12 {
        let pane = server.script(&format!("seq 5000; echo last; exit {code}"));
        server.read(&pane);
        assert_eq!(server.wait_for_exit(&pane).exit_code, Some(code));
        assert!(server.read(&pane).ends_with("5000\nlast\n\n"));
        assert_eq!(server.history(&pane).lines().count(), 5002);
    }
    eventually(|| server.keepers().is_empty().then_some(()).ok_or_else(|| "keepers".into()));
    assert_has(&server.fails(1, &["send", "p1", "x"]), &["p1", "not running"]);
    server.ok(&["rm", "p12"]);
    assert_has(&server.fails(1, &["read", "p12"]), &["no pane \"p12\""]);
}

#[test]
fn bad_launches_name_their_cause_and_leave_nothing_behind() {
    let server = Server::start();
    let bystander = server.shell();
    program(&server, "odd", "#!/no/such/python\n");
    program(&server, "windows", "#!/bin/sh\r\ntouch ran\r\n");
    server.write("data", "");
    let cases: [(&[&str], i32, &str); 13] = [
        (&["--", "no-such-program"], 1, "\"no-such-program\": no such program"),
        (&["--", "ls -la"], 1, "Give each argument apart"),
        (&["--", "./missing"], 1, "\"./missing\": No such file"),
        (&["--", "./data"], 1, "\"./data\": Permission denied"),
        (&["--", "./odd"], 1, "#! line names \"/no/such/python\""),
        (&["--", "./windows"], 1, "#! line names \"/bin/sh\\r\""),
        (&["--cwd", "nowhere", "--", "touch", "ran"], 1, "/nowhere\": No such file"),
        (&["--cwd", "data", "--", "touch", "ran"], 1, "not a folder"),
        (&["--size", "0x0", "--", "sh"], 2, "cannot be 0x0"),
        (&["--size", "100000x1", "--", "sh"], 2, "cannot be 100000x1"),
        (&["--name", "bash", "--", "sh"], 1, "p1 is called \"bash\" already"),
        (&["--name", "p9", "--", "sh"], 1, "looks like a pane's id"),
        (&["--agent", "hal", "--", "sh"], 1, "no agent \"hal\""),
    ];
    for (args, code, cause) in cases {
        assert_has(&server.fails(code, &[&["run"], args].concat()), &[cause]);
    }
    assert!(!server.home().join("ran").exists());
    assert_eq!((server.panes().len(), server.events(None).len()), (1, 1));
    assert_eq!(std::fs::read_dir(server.state().join("panes")).unwrap().count(), 1);
    server.enter(&bystander, "echo $((6 * 7))");
    server.wait_for(&bystander, "42");
}

#[test]
fn a_tilde_in_settings_is_expanded_and_nothing_else_is() {
    let mut server = Server::prepare();
    server.write("state/config.toml", "[env]\nCONFIG = \"~/.x\"\nKEPT = \"$HOME/~/`id`\"\n");
    server.write("src/file", "");
    server.serve();
    let pane = server.run(&[
        "--cwd",
        "~/src",
        "--env",
        "B=~",
        "--",
        "sh",
        "-c",
        "mkdir $CONFIG; echo $B $KEPT $PWD",
    ]);
    let home = server.home().display();
    server.wait_for(&pane, &format!("{home} $HOME/~/`id` {home}/src\n"));
    assert!(server.home().join(".x").is_dir() && !server.home().join("src/~").exists());
}

#[test]
fn what_surrounds_the_server_does_not_leak_into_panes() {
    let mut server = Server::prepare();
    let leaks = [
        "TMUX",
        "TMUX_PANE",
        "CLAUDECODE",
        "CLAUDE_CODE_SESSION_ID",
        "CODEX_SANDBOX",
        "KITTY_PID",
        "OVERPANE_PANE",
    ];
    server.env.extend(leaks.map(|key| (key.to_owned(), "leaked".to_owned())));
    server.env.insert("CLAUDE_CONFIG_DIR".into(), "setting".into());
    server.serve();
    let pane = server.script("env; echo end");
    server.wait_for_exit(&pane);
    // The second run has the login shell's environment instead of the caller's.
    server.ok(&["resume", &pane]);
    server.wait_for_exit(&pane);
    let history = server.history(&pane);
    assert!(!history.contains("leaked"), "{history}");
    assert_eq!(history.matches("CLAUDE_CONFIG_DIR=setting").count(), 2);
}

#[test]
fn a_state_folder_too_deep_for_a_socket_works() {
    let mut server = Server::prepare();
    let deep = server.home().join("deep-".repeat(40));
    server.env.insert("OVERPANE_HOME".into(), deep.to_str().unwrap().into());
    server.serve();
    let pane = server.shell();
    server.crash();
    server.serve();
    assert_eq!(server.show(&pane).status, Status::Running);
}

#[test]
fn kill_ends_a_program_that_ignores_the_hang_up_and_rm_asks_for_force() {
    let server = Server::start();
    let (stubborn, meek) =
        (server.script("trap '' HUP; echo up; sleep 1000"), server.script("echo up; sleep 1000"));
    server.wait_for(&stubborn, "up");
    assert_has(&server.fails(1, &["rm", &stubborn]), &["still running", "--force"]);
    server.ok(&["kill", &stubborn]);
    assert_eq!(server.show(&stubborn).exit_code, Some(137));
    let process = pid(server.show(&meek).pid.unwrap());
    server.ok(&["rm", "--force", &meek]);
    assert!(!is_alive(process));
    assert_eq!(server.panes().len(), 1);
}

#[test]
fn names_are_unique_agents_are_recognised_and_odd_text_is_printed_harmlessly() {
    let server = Server::start();
    program(&server, "bin/codex", "#!/bin/sh\nread line\n");
    let panes =
        [server.run(&["--", "bin/codex"]), server.run(&["--agent", "codex", "--", "cat", "-", "\x1b[31m"])];
    let described =
        panes.each_ref().map(|pane| server.show(pane)).map(|pane| (pane.name, pane.agent.unwrap().kind));
    assert_eq!(described, [("codex".into(), "codex".into()), ("codex-2".into(), "codex".into())]);
    server.ok(&["rename", "codex", "a/b ?#%"]);
    assert_eq!(server.show("a/b ?#%").id.to_string(), panes[0]);
    assert_has(&server.fails(1, &["rename", "codex-2", "a/b ?#%"]), &["already"]);
    assert!(!server.ok(&["ls"]).contains('\x1b') && !server.ok(&["events"]).contains('\x1b'));
}
