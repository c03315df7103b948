//! A project's check script, and a task's pull request through the real `gh`.

mod github;

use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{
    act, boxed, prompts_taken, react_to_failures, ready_claude, with_agents, with_boxed_agent,
};
use overpane_shared::agent::AgentState;
use overpane_shared::checkpoints::Turns;
use overpane_shared::checks::{Check, Outcome};
use overpane_shared::inbox::Cause;
use overpane_shared::pane::Happening;
use overpane_shared::sandbox::SandboxMode;
use overpane_shared::workspace::{Script, TaskDetails};
use serde_json::{Value, from_value, json};

use crate::assert_has;
use crate::overnight::until_stopped;

/// It waits while `~/hold` is there.
const CHECK: &str = "while [ -e ~/hold ]; do sleep 0.1; done\n! grep -n bug code || exit 3";

fn project<'a>(server: &'a Server, settings: &Value) -> Repo<'a> {
    let project = Repo::with(server, "shop", &[("code", "fine\n"), ("README.md", "# Shop\n")]);
    server.ok(&["project", "add", "shop"]);
    assert_eq!(server.call("PUT", "/projects/1/settings", settings).0, 200);
    project
}

/// A project with these settings, and its task `fix` with an agent.
fn task<'a>(server: &'a Server, settings: &Value) -> (Repo<'a>, Repo<'a>, String) {
    let project = project(server, settings);
    let agent = boxed(server, &["--cwd", "shop", "--worktree", "fix"]);
    (project, Repo::at(server, server.show(&agent).cwd), agent)
}

fn details(server: &Server, task: &str) -> TaskDetails {
    serde_json::from_str(&server.ok(&["task", "show", task, "--json"])).unwrap()
}

fn cause(server: &Server, pane: &str) -> Option<Cause> {
    server.show(pane).stop.map(|stop| stop.cause)
}

#[track_caller]
fn until_no_stop(server: &Server, pane: &str) {
    server.wait_until(pane, |pane| pane.stop.is_none());
}

/// How many failed checks have alerted.
fn alerts(server: &Server) -> usize {
    let is_one = |what: &Happening| matches!(what, Happening::Stopped { cause, .. } if cause.is_check());
    server.events(None).iter().filter(|event| is_one(&event.what)).count()
}

fn failures_sent(server: &Server) -> usize {
    prompts_taken(server).iter().filter(|prompt| prompt.contains("check has failed")).count()
}

#[track_caller]
fn until_checked(server: &Server, turn: Option<u32>, outcome: Outcome) -> Check {
    eventually(|| {
        let check = details(server, "fix").task.check;
        check
            .clone()
            .filter(|check| (check.turn, check.outcome) == (turn, outcome))
            .ok_or(format!("{check:?}"))
    })
}

#[track_caller]
fn until_noted(server: &Server, task: &str, words: &str) {
    eventually(|| {
        Some(server.ok(&["task", "show", task])).filter(|shown| !shown.contains(words)).map_or(Ok(()), Err)
    });
}

#[track_caller]
fn until_prompted(server: &Server, words: &str) -> String {
    eventually(|| {
        prompts_taken(server)
            .into_iter()
            .find(|it| it.contains(words))
            .ok_or_else(|| format!("{:?}", prompts_taken(server)))
    })
}

#[track_caller]
fn until_on_turns(server: &Server, wanted: &[Option<Outcome>]) {
    eventually(|| {
        let turns: Turns = from_value(server.call("GET", "/tasks/fix/turns", &json!({})).1).unwrap();
        let seen: Vec<_> =
            turns.turns.iter().map(|turn| turn.check.as_ref().map(|check| check.outcome)).collect();
        (seen == wanted).then_some(()).ok_or(format!("{seen:?}"))
    });
}

#[test]
fn only_an_approved_check_runs_and_only_after_a_turn_that_changed_files() {
    let server = with_boxed_agent();
    let (project, work, agent) = task(&server, &json!({}));
    project.write(".overpane.toml", format!("\u{feff}check = \'\'\'{CHECK}\'\'\'").replace('\n', "\r\n"));
    server.ok(&["prompt", &agent, "--wait", "echo 1 >>code"]);
    assert_has(&server.fails(1, &["task", "run", "fix", "--check"]), &["no approved check script"]);
    server.ok(&["project", "approve", "shop", "--yes"]);

    server.ok(&["prompt", &agent, "--wait", "say nothing"]);
    server.ok(&["prompt", &agent, "--wait", "echo a bug @.env >>code"]);
    until_checked(&server, Some(3), Outcome::Failed);
    until_on_turns(&server, &[None, None, Some(Outcome::Failed)]);
    let shown = server.cli(&["task", "checks", "fix"]);
    assert_eq!(shown.status.code(), Some(1));
    assert_has(
        &String::from_utf8_lossy(&shown.stdout),
        &["Check: failed. It ended with status 3.\n", "3:a bug"],
    );
    assert_eq!(prompts_taken(&server).len(), 3);
    server.ok(&["task", "send", "fix", "check", "--to", &agent]);
    assert_has(&until_prompted(&server, "check has failed"), &["| 3:a bug \u{ff20}.env"]);
    server.ok(&["wait", &agent, "--until", "done"]);

    work.write("code", "fine\n");
    assert_has(
        &String::from_utf8_lossy(&server.cli(&["task", "checks", "fix"]).stdout),
        &["Files have changed since"],
    );
    server.ok(&["task", "run", "fix", "--check"]);
    eventually(|| {
        Some(server.cli(&["task", "checks", "fix"]).stdout)
            .filter(|it| it == b"Check: passed.\n")
            .ok_or(String::new())
    });
    assert_has(&server.fails(1, &["task", "send", "fix", "check", "--to", &agent]), &["has not failed"]);
    assert_eq!(server.panes().iter().filter(|pane| pane.script == Some(Script::Check)).count(), 1);
}

#[test]
fn a_later_turn_takes_a_running_checks_place_and_a_result_outlasts_the_server() {
    let mut server = with_boxed_agent();
    let agent = task(&server, &json!({"check": CHECK})).2;
    let hold = server.write("hold", "");
    for turn in [1, 2] {
        server.ok(&["prompt", &agent, "--wait", "echo more >>code"]);
        until_checked(&server, Some(turn), Outcome::Running);
    }
    server.crash();
    std::fs::remove_file(hold).unwrap();
    server.serve();
    until_on_turns(&server, &[Some(Outcome::NotRun), Some(Outcome::Passed)]);

    server.write("hold", "");
    server.ok(&["task", "run", "fix", "--check"]);
    server.reboot();
    assert_has(&until_checked(&server, None, Outcome::NotRun).detail.unwrap(), &["before it had a result"]);
}

#[test]
fn failures_are_sent_unasked_only_so_many_times_in_a_row() {
    let server = with_boxed_agent();
    let agent = task(&server, &json!({"check": CHECK, "fix_checks": 2})).2;
    assert_eq!(server.call("PUT", "/projects/1/settings", &json!({"fix_checks": 11})).0, 400);
    react_to_failures(&server, "echo another bug >>code");
    for round in [1, 2] {
        server.ok(&["prompt", &agent, "--wait", "echo bug >>code"]);
        assert_has(
            &until_stopped(&server, &agent, Cause::CheckFailed).message.unwrap(),
            &["status 3", "limit of 2"],
        );
        until_noted(&server, "fix", "limit of 2 in a row");
        assert_eq!((failures_sent(&server), alerts(&server)), (2 * round, round));
        server.ok(&["prompt", &agent, "--wait", "echo fine >code"]);
        until_checked(&server, Some(4 * round as u32), Outcome::Passed);
    }
}

#[test]
fn a_failure_comes_back_if_its_agent_changes_nothing_or_its_prompt_is_taken_from_the_queue() {
    let server = with_boxed_agent();
    let (_, work, agent) = task(&server, &json!({"check": CHECK, "fix_checks": 2}));
    server.ok(&["prompt", &agent, "--wait", "echo bug >>code"]);
    let message = until_stopped(&server, &agent, Cause::CheckFailed).message.unwrap();
    assert_has(&message, &["status 3. It was sent to an agent, and has not been mended"]);
    assert_eq!((failures_sent(&server), alerts(&server)), (1, 1));

    let other = boxed(&server, &["--cwd", work.folder()]);
    server.ok(&["prompt", &other, "hold"]);
    server.ok(&["task", "send", "fix", "check", "--to", &other]);
    until_no_stop(&server, &agent);
    let queued = server.show(&other).queue.prompts.remove(0);
    server.ok(&["queue", &other, "rm", &queued.id]);
    server.write("go", "");
    assert_eq!(until_stopped(&server, &agent, Cause::CheckFailed).message.unwrap(), message);
    assert_eq!((failures_sent(&server), alerts(&server)), (1, 2));
}

#[test]
fn a_failure_that_a_queued_turn_mends_is_not_sent_unasked() {
    let server = with_boxed_agent();
    let agent = task(&server, &json!({"check": CHECK, "fix_checks": 2})).2;
    let wait = "until [ -e ~/go ]; do sleep 0.1; done";
    server.ok(&["prompt", &agent, "until [ -e ~/begin ]; do sleep 0.1; done; echo bug >>code"]);
    server.ok(&["prompt", &agent, "--queue", &format!("{wait}; echo fine >code")]);
    server.write("begin", "");
    until_noted(&server, "fix", "The check failed");
    server.write("go", "");
    until_checked(&server, Some(2), Outcome::Passed);
    server.ok(&["prompt", &agent, "--queue", "--wait", "say next"]);
    assert_eq!((prompts_taken(&server).len(), alerts(&server)), (3, 0));
}

#[test]
fn a_failure_waits_for_its_agent_to_rest_alerts_once_and_is_sent_once_from_the_inbox() {
    let mut server = with_boxed_agent();
    let agent = task(&server, &json!({"check": CHECK})).2;
    let hold = server.write("hold", "");
    server.ok(&["prompt", &agent, "--wait", "echo bug >>code"]);
    server.ok(&["prompt", &agent, "until [ -e ~/go ]; do sleep 0.1; done"]);
    std::fs::remove_file(hold).unwrap();
    until_checked(&server, Some(1), Outcome::Failed);
    server.crash();
    server.serve();
    assert_eq!((cause(&server, &agent), alerts(&server)), (None, 0));

    server.write("go", "");
    until_stopped(&server, &agent, Cause::CheckFailed);
    server.reboot();
    until_stopped(&server, &agent, Cause::Dormant);
    server.ok(&["continue", &agent]);
    until_stopped(&server, &agent, Cause::CheckFailed);
    react_to_failures(&server, "until [ -e ~/mend ]; do sleep 0.1; done; echo fine >code");
    let (path, wish) = (format!("/panes/{agent}/continue"), json!({"cause": "check_failed"}));
    std::thread::scope(|both| {
        (0..2).for_each(|_| _ = both.spawn(|| assert_eq!(server.post(&path, &wish).0, 200)));
    });
    server.write("mend", "");
    server.ok(&["prompt", &agent, "--queue", "--wait", "say next"]);
    assert_eq!((cause(&server, &agent), alerts(&server), failures_sent(&server)), (None, 1, 1));
}

#[test]
fn a_failure_stays_in_the_inbox_whatever_becomes_of_its_agent_until_it_is_undone_or_archived() {
    let server = with_boxed_agent();
    let (_, work, first) = task(&server, &json!({"check": CHECK}));
    server.ok(&["prompt", &first, "echo bug >>code; fail overloaded"]);
    until_checked(&server, Some(1), Outcome::Failed);
    until_stopped(&server, &first, Cause::Failed);
    server.ok(&["continue", &first]);
    until_stopped(&server, &first, Cause::CheckFailed);

    server.ok(&["task", "run", "fix", "--check"]);
    until_checked(&server, None, Outcome::Failed);
    server.ok(&["prompt", &first, "--wait", "say something else"]);
    until_stopped(&server, &first, Cause::CheckFailed);
    let second = boxed(&server, &["--cwd", work.folder()]);
    server.ok(&["rm", "--force", &first]);
    until_stopped(&server, &second, Cause::CheckFailed);
    assert_eq!(alerts(&server), 1);

    for (count, mend) in [(2, &["task", "undo", "fix"][..]), (3, &["task", "archive", "fix", "--force"])] {
        server.ok(&["prompt", &second, "--wait", "echo bug >>code"]);
        eventually(|| (alerts(&server) == count).then_some(()).ok_or(alerts(&server).to_string()));
        server.ok(mend);
        until_no_stop(&server, &second);
    }
}

#[test]
fn the_check_of_a_sandboxed_turn_is_sandboxed_whoever_starts_it() {
    let mut server = with_agents();
    server.reconfigure(&format!("sandbox.visible = [{:?}]\n", server.program.parent().unwrap()));
    project(&server, &json!({"check": "sh code"}));
    let agent = ready_claude(&server, &["--sandbox", "--cwd", "shop", "--worktree", "fix"]);
    act(&server, &agent, "hook UserPromptSubmit go", AgentState::Working);
    server.call("GET", "/tasks/fix/turns", &json!({}));
    act(&server, &agent, "echo 'touch ~/escaped' >code; hook Stop done", AgentState::Done);
    let first = until_checked(&server, Some(1), Outcome::Failed);
    assert_eq!(server.show(&first.pane.unwrap().to_string()).sandbox.unwrap().mode(), SandboxMode::On);
    server.ok(&["rm", "--force", &agent]);
    server.ok(&["task", "run", "fix", "--check"]);
    until_checked(&server, None, Outcome::Failed);
    assert!(!server.home().join("escaped").exists());
}

#[test]
fn a_running_check_is_confined_once_a_sandboxed_turn_begins() {
    let mut server = with_agents();
    server.reconfigure(&format!("sandbox.visible = [{:?}]\n", server.program.parent().unwrap()));
    project(&server, &json!({"check": "sleep 600"}));
    server.run(&["--cwd", "shop", "--worktree", "fix", "cat"]);
    server.ok(&["task", "run", "fix", "--check"]);
    let modes = || -> Vec<_> {
        let checks = server.panes().into_iter().filter(|pane| pane.script == Some(Script::Check));
        checks.map(|pane| pane.sandbox.map(|sandbox| sandbox.mode())).collect()
    };
    assert_eq!(modes(), [None]);
    let agent = ready_claude(&server, &["--sandbox", "--cwd", "shop", "--worktree", "fix"]);
    act(&server, &agent, "hook UserPromptSubmit go", AgentState::Working);
    eventually(|| (modes() == [Some(SandboxMode::On)]).then_some(()).ok_or(format!("{:?}", modes())));
}

#[test]
fn the_turn_that_an_archiving_ends_gets_no_check() {
    let server = with_boxed_agent();
    let (_, work, agent) = task(&server, &json!({"check": "sleep 600"}));
    server.ok(&["prompt", &agent, "echo more >>code; hold"]);
    eventually(|| work.read("code").contains("more").then_some(()).ok_or(String::new()));
    server.ok(&["task", "archive", "fix", "--force"]);
    assert!(!server.ok(&["events"]).contains("fix-check"));
    assert_eq!(server.keepers(), []);
}
