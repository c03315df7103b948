//! A script that stands in for an agent. The built-in manifests know it by its names.

use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::pane::Pane;
use overpane_shared::prompt::Takes;

use crate::server::Server;

/// It runs each line that it reads, from the terminal or from the file in `$ORDERS`. `status` sends OSC 7501.
/// `event` runs our hook as Claude Code would, with any fields, and `hook` with a prompt or an answer.
const AGENT: &str = r#"#!/bin/bash
status() { printf '\e]7501;state=%s\a' "$1"; }
event() {
    printf '{"session_id": "s%s", "hook_event_name": "%s", %s}' $$ "$1" "$2" |
        sh "$OVERPANE_HOOK" claude "${3:-launch}"
}
hook() { event "$1" "\"prompt\": \"$2\", \"last_assistant_message\": \"$2\"" "$3"; }
if [ -n "$ORDERS" ]; then exec 3<>"$ORDERS"; else exec 3<&0; status idle; fi
while read -ru 3 line; do eval "$line"; done
"#;

/// A running server with the script as `claude` and `codex`, and the pipe `orders` in its home.
pub fn with_agents() -> Server {
    with_script(AGENT)
}

/// Starts that script as `claude` with these flags of `run`, and returns once it is ready.
#[track_caller]
pub fn ready_claude(server: &Server, flags: &[&str]) -> String {
    let pane = server.run(&[flags, &["--", "claude"]].concat());
    wait_for_agent(server, &pane, "claude", AgentState::Ready);
    pane
}

/// Has that `claude` run some lines, unseen, and waits until the server has it in a state.
#[track_caller]
pub fn act(server: &Server, pane: &str, lines: &str, state: AgentState) {
    server.write(&format!("{pane}.sh"), lines);
    server.enter(pane, &format!(". ~/{pane}.sh"));
    wait_for_agent(server, pane, "claude", state);
}

/// For `--env`: a boxed agent starts at Claude Code's question of trust, which takes any key.
pub const TRUST: &str = r"START=draw $' Yes, I trust this folder\n Enter to confirm'; key";

/// Like [`with_agents`], with a script that has an input box and dialogs. It says at its top what it can do.
pub fn with_boxed_agent() -> Server {
    with_script(include_str!("boxed_agent.sh"))
}

/// Starts that script with these flags of `run`, and returns once it takes prompts.
#[track_caller]
pub fn boxed(server: &Server, flags: &[&str]) -> String {
    let pane = server.run(&[flags, &["claude"]].concat());
    server.wait_until(&pane, |pane| pane.readiness.takes == Takes::Now);
    pane
}

/// From now on, boxed agents run this command when they are told of a failed check.
pub fn react_to_failures(server: &Server, command: &str) {
    server.write("reaction", format!("if [[ $prompt == *'check has failed'* ]]; then {command}; fi\n"));
}

pub fn prompts_taken(server: &Server) -> Vec<String> {
    let all = std::fs::read_to_string(server.home().join("prompts")).unwrap_or_default();
    all.split_terminator('\0').map(str::to_owned).collect()
}

/// All that boxed agents have read from their terminals.
pub fn typed(server: &Server) -> String {
    std::fs::read_to_string(server.home().join("typed")).unwrap_or_default()
}

/// Restarts a server with a script as `gh`. Asked for a pull request, it writes its arguments to `~/gh-args`, and fails while
/// `~/signed-out` exists.
pub fn with_gh(mut server: Server) -> Server {
    const GH: &str = r#"#!/bin/sh
[ "$1 $2" = 'pr create' ] || exit 1
printf '%s\0' "$PWD" "$@" > ~/gh-args
[ ! -e ~/signed-out ] || { echo 'run gh auth login' >&2; exit 4; }
echo https://example.com/pull/7
"#;
    server.stop();
    let (source, program) = (server.write("bin/gh.text", GH), server.home().join("bin/gh"));
    assert!(std::process::Command::new("install").args([source, program]).status().unwrap().success());
    // The login shell's PATH is the one that is searched, and it must never lead to a real `gh`.
    server.write(".profile", "PATH=$HOME/bin:$PATH\n");
    server.env.insert("PATH".into(), format!("{}/bin:{}", server.home().display(), server.env["PATH"]));
    server.serve();
    server
}

fn with_script(script: &str) -> Server {
    let mut server = Server::prepare();
    let source = server.write("bin/agent.text", script);
    let (home, own) = (server.home().to_owned(), server.program.parent().unwrap().display().to_string());
    // Another process writes the programs: one that a thread here holds open cannot be run.
    let setup = r#"install -m 755 "$0" bin/claude && install -m 755 "$0" bin/codex && mkfifo orders"#;
    let mut command = std::process::Command::new("sh");
    assert!(command.args(["-c", setup]).arg(source).current_dir(&home).status().unwrap().success());
    server.env.insert("PATH".into(), format!("{}/bin:{own}:/usr/bin:/bin", home.display()));
    server.serve();
    server
}

#[track_caller]
pub fn wait_for_agent(server: &Server, pane: &str, kind: &str, state: AgentState) -> Agent {
    let is_so = |agent: &Agent| agent.kind == kind && agent.state == state;
    server.wait_until(pane, |pane: &Pane| pane.agent.as_ref().is_some_and(is_so)).agent.unwrap()
}

/// Gives an order to the agent that does not read the terminal.
pub fn order(server: &Server, line: &str) {
    server.write("orders", format!("{line}\n"));
}
