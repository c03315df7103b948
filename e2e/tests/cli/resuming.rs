//! Conversations that go on, the flags that overpane adds, and launch profiles.

use std::fs;

use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{boxed, with_boxed_agent};
use overpane_shared::prompt::Takes;

use crate::assert_has;

/// Each start writes down its arguments, but for overpane's two flags, and two of its variables.
const TELL: &str = r#"START=printf '%s|' "${@:3}" "$CLAUDE_CONFIG_DIR" "$ANTHROPIC_API_KEY" >~/started"#;

fn started(server: &Server, pane: &str) -> String {
    server.wait_until(pane, |pane| pane.readiness.takes == Takes::Now);
    fs::read_to_string(server.home().join("started")).unwrap()
}

#[test]
fn a_conversation_is_resumed_only_once_it_has_a_prompt_and_under_its_latest_id() {
    let mut server = with_boxed_agent();
    let mut run = server.command(&[
        "run",
        "--env",
        TELL,
        "--env",
        "SESSION=one",
        "claude",
        "-c",
        "--model",
        "a b",
        "say first",
    ]);
    assert!(
        run.env("CLAUDE_CONFIG_DIR", "/work").env("ANTHROPIC_API_KEY", "secret").status().unwrap().success()
    );
    assert_eq!(started(&server, "p1"), "-c|--model|a b|say first|/work|secret|");
    server.ok(&["restart", "p1"]);
    assert_eq!(started(&server, "p1"), "-c|--model|a b|say first|/work||");

    server.ok(&["prompt", "p1", "say first", "--wait"]);
    server.reboot();
    server.ok(&["resume", "p1"]);
    assert_eq!(started(&server, "p1"), "--model|a b|--resume|one|/work||");

    server.ok(&["prompt", "p1", "/clear", "--wait"]);
    assert_eq!(server.show("p1").agent.unwrap().reason, None);
    server.ok(&["prompt", "p1", "say more", "--wait"]);
    server.ok(&["restart", "p1"]);
    assert_eq!(started(&server, "p1"), "--model|a b|--resume|one-cleared|/work||");
    server.ok(&["restart", "p1", "--fresh"]);
    assert_eq!(started(&server, "p1"), "--model|a b|/work||");
}

#[test]
fn an_agent_that_rejects_our_flag_stays_readable_and_the_note_names_the_setting() {
    let server = with_boxed_agent();
    let pane =
        server.run(&["--env", r#"START=[ $# = 0 ] || { echo "unknown option $1"; exit 2; }"#, "claude"]);
    assert_has(
        &server.wait_for_exit(&pane).note.unwrap(),
        &["before it was ready", "`hooks = false`", "claude.toml"],
    );
    assert_has(&server.read(&pane), &["unknown option --plugin-dir"]);

    let later = boxed(&server, &[]);
    server.fails(4, &["prompt", &later, "exit 2", "--wait"]);
    assert_eq!(server.wait_for_exit(&later).note, None);
}

#[test]
fn a_profile_gives_arguments_variables_and_an_approval_mode() {
    let mut server = with_boxed_agent();
    let config = r#"
        [profiles.review]
        agent = "claude"
        args = ["--model", "small"]
        env.CLAUDE_CONFIG_DIR = "~/work"
        approval = "edits"
        [profiles.odd]
        agent = "opencode"
        approval = "edits""#;
    server.reconfigure(config);
    let pane = server.run(&["--env", TELL, "@review", "--verbose"]);
    let expected =
        format!("--permission-mode|acceptEdits|--model|small|--verbose|{}/work||", server.home().display());
    assert_eq!(started(&server, &pane), expected);
    assert_has(&server.fails(1, &["run", "@odd"]), &["profiles.odd.approval", "edits"]);
    assert_has(&server.fails(1, &["run", "@missing"]), &["[profiles.missing]"]);
}
