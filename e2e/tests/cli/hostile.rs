//! Text from programs and people stays text in what commands print, and is exact in their JSON.

use overpane_e2e::repo::Repo;
use overpane_e2e::stand_in::{wait_for_agent, with_agents};
use overpane_shared::agent::AgentState::{Done, NeedsYou, Ready};
use serde_json::{Value, json};

pub const HOSTILE: &str = "x\x1b[2J\u{9b}2J\x07\u{202e}\r\nFORGED: <!channel>";

/// Names and branches can hold no control.
const REVERSED: &str = "safe\u{202e}txt.exe";

#[track_caller]
pub fn assert_inert(text: &str) {
    let steers = |each: char| each.is_control() && each != '\n' || each == '\u{202e}';
    assert!(!text.contains(steers), "{text:?}");
}

#[test]
fn no_command_lets_text_steer_the_terminal_or_forge_a_line() {
    let server = with_agents();
    let proposal = format!("run = {}", json!(format!("echo {}", HOSTILE.replace('\n', ""))));
    let repo = Repo::with(&server, HOSTILE, &[(".overpane.toml", &proposal)]);
    let pane = server.run(&[
        "--name",
        REVERSED,
        "--cwd",
        repo.folder(),
        "--worktree",
        REVERSED,
        "--",
        "claude",
        HOSTILE,
    ]);
    wait_for_agent(&server, &pane, "claude", Ready);
    let task = server.show(&pane).task.unwrap().to_string();
    std::fs::write(format!("{}/{HOSTILE}", server.show(&pane).folder), "").unwrap();
    server.write("text", json!(HOSTILE).to_string().trim_matches('"'));
    let script = format!(
        r#"H=$(cat ~/text); printf '\e]0;{REVERSED}\a\e]9;{REVERSED}\a{REVERSED}\n'
        hook UserPromptSubmit "$H"; status working; hook Stop "$H"; status done; read
        T="\"tool_name\": \"Bash\", \"tool_input\": {{\"command\": \"$H\"}}"
        hook UserPromptSubmit "$H"; status working
        event PreToolUse "$T"; event PermissionRequest "$T"; status blocked:kind=permission"#
    );
    server.write("script", script);
    server.enter(&pane, ". ~/script");
    wait_for_agent(&server, &pane, "claude", Done);
    server.enter(&pane, "");
    wait_for_agent(&server, &pane, "claude", NeedsYou);
    server.wait_until(&pane, |pane| !pane.decisions.is_empty());
    server.ok(&["prompt", &pane, "--queue", &format!("{REVERSED}\nFORGED")]);

    let commands: [&[&str]; 13] = [
        &["ls"],
        &["show", &pane],
        &["turns", &pane],
        &["queue", &pane],
        &["decisions"],
        &["events"],
        &["project", "ls"],
        &["project", "approve", "1"],
        &["task", "ls"],
        &["task", "show", &task],
        &["task", "archive", &task],
        &["run", "--cwd", &format!("missing{HOSTILE}"), "--", "true"],
        &["explain", "--agent", "claude", "--cast", HOSTILE],
    ];
    for command in commands {
        let output = server.cli(command);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_inert(&text);
        assert!(text.contains(r"\u{202e}") && !text.contains("\nFORGED"), "{command:?}: {text}");
    }
    assert_inert(&server.wait_for(&pane, "txt.exe"));
    let exact = server.ok(&["show", &pane, "--json"]);
    assert_inert(&exact);
    let exact: Value = serde_json::from_str(&exact).unwrap();
    assert_eq!([&exact["name"], &exact["title"], &exact["argv"][1]], [REVERSED, REVERSED, HOSTILE]);
}
