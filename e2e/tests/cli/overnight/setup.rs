//! A task's first prompt and its set-up script.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{prompts_taken, with_boxed_agent};
use overpane_shared::inbox::Cause;

use super::{until_finished, until_stopped};
use crate::assert_has;

/// It ends with the status that is put into `~/verdict`.
const SETUP: &str =
    "setup = 'until [ -s ~/verdict ]; do sleep 0.05; done; echo ready >made; exit $(cat ~/verdict)'";

fn project(server: &Server, is_approved: bool) {
    Repo::with(server, "shop", &[(".overpane.toml", SETUP)]);
    server.ok(&["project", "add", "shop"]);
    if is_approved {
        server.ok(&["project", "approve", "shop", "--yes"]);
    }
}

/// What the command says besides the pane's id. The agent answers with what the script has made.
fn start(server: &Server, name: &str) -> String {
    let flags = ["--cwd", "shop", "--worktree", name, "--name", name, "--prompt", "say \"[$(cat made)]\""];
    let output = server.cli(&[&["run"], &flags[..], &["claude"]].concat());
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn until_it_waits(server: &Server, name: &str) {
    server.wait_until(name, |pane| pane.state() == "ready" && pane.queue.awaits_setup);
}

#[test]
fn a_first_prompt_waits_for_the_set_up_through_a_crash_unless_it_is_started_now() {
    let mut server = with_boxed_agent();
    project(&server, true);
    assert_has(&start(&server, "patient"), &["waits for the set-up"]);
    start(&server, "hasty");
    until_it_waits(&server, "hasty");
    server.ok(&["continue", "hasty"]);
    until_finished(&server, "hasty", "[]");
    server.crash();
    server.serve();
    until_it_waits(&server, "patient");
    assert_eq!(prompts_taken(&server).len(), 1);
    server.write("verdict", "0");
    until_finished(&server, "patient", "[ready]");
}

#[test]
fn a_failed_set_up_holds_the_prompt_back_until_it_has_been_run_again() {
    let server = with_boxed_agent();
    project(&server, true);
    server.write("verdict", "3");
    start(&server, "job");
    assert_has(&until_stopped(&server, "job-setup", Cause::SetupFailed).message.unwrap(), &["status 3"]);
    until_stopped(&server, "job", Cause::AwaitsSetup);
    server.write("verdict", "0");
    server.ok(&["continue", "job-setup"]);
    until_finished(&server, "job", "[ready]");
}

#[test]
fn resuming_all_several_times_at_once_only_resumes() {
    let mut server = with_boxed_agent();
    project(&server, true);
    start(&server, "job");
    until_it_waits(&server, "job");
    server.reboot();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| server.ok(&["continue", "--all"]));
        }
    });
    until_stopped(&server, "job", Cause::AwaitsSetup);
    assert_eq!(server.post("/panes/job/continue", &serde_json::json!({"cause": "dormant"})).0, 200);
    until_it_waits(&server, "job");
    assert_eq!(prompts_taken(&server), [""; 0]);
}

#[test]
fn a_set_up_that_takes_too_long_or_is_not_approved_is_named() {
    let mut server = with_boxed_agent();
    server.reconfigure("overnight.setup_seconds = 1");
    project(&server, false);
    assert_has(&start(&server, "unapproved"), &["nobody has approved"]);
    assert_has(&server.ok(&["task", "show", "unapproved"]), &["set-up script", "nobody has approved"]);
    server.ok(&["project", "approve", "shop", "--yes"]);
    start(&server, "slow");
    until_finished(&server, "slow", "[]");
    assert_has(&server.show("slow").note.unwrap(), &["had not ended after 1 s"]);
}
