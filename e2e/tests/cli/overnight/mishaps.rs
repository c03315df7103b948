//! Ends that nobody asked for, and a machine that does not answer.

use std::fs;

use overpane_e2e::processes;
use overpane_e2e::record::Record;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{boxed, prompts_taken, ready_claude, with_agents, with_boxed_agent};
use overpane_shared::inbox::{Cause, Kind};
use overpane_shared::pane::Status;
use rustix::process::{Signal, kill_process};
use serde_json::json;

use super::{CONTINUE, inbox, queue, until_finished, until_stopped, until_taken};
use crate::assert_has;
use crate::http::{request, status};

#[tokio::test]
async fn an_unseen_answer_outlasts_its_process_and_a_reboot_and_goes_for_whoever_has_seen_it() {
    let mut server = with_boxed_agent();
    let (ended, rebooted) = (boxed(&server, &[]), boxed(&server, &[]));
    queue(&server, &ended, &["say one", "say two"]);
    queue(&server, &rebooted, &["say three"]);
    until_finished(&server, &ended, "two");
    until_finished(&server, &rebooted, "three");
    server.ok(&["kill", &ended]);
    server.wait_for_exit(&ended);
    server.power_off(Signal::KILL);
    server.serve();

    let turns = until_finished(&server, &ended, "two").work.unwrap().turns;
    assert_eq!(
        json!(turns),
        json!([{"prompt": "say one", "answer": "one"}, {"prompt": "say two", "answer": "two"}])
    );
    until_finished(&server, &rebooted, "three");
    let tokens = [server.token("colleague", "operator"), server.token("glancer", "viewer --status-only")];
    server.ok(&["dismiss", &ended]);
    server.ok(&["dismiss", &rebooted]);
    assert_eq!(inbox(&server), []);
    for (token, reads) in tokens.iter().zip([true, false]) {
        let call = request("GET".parse().unwrap(), &server.api("/inbox")).bearer_auth(token);
        let theirs = call.send().await.unwrap().text().await.unwrap();
        assert_eq!((theirs.matches("\"finished\"").count(), theirs.contains("two")), (2, reads), "{theirs}");
    }
}

#[test]
fn a_turn_that_a_reboot_cuts_off_is_interrupted_and_all_are_resumed_at_once() {
    let mut server = with_boxed_agent();
    let [asking, other, idle] = [(); 3].map(|()| boxed(&server, &[]));
    for pane in [&asking, &other] {
        server.fails(3, &["prompt", pane, "ask 'make'", "--wait"]);
    }
    queue(&server, &other, &["say after"]);
    let shell = server.shell();
    server.power_off(Signal::KILL);
    server.serve();
    assert_eq!(inbox(&server).iter().map(|item| item.cause).collect::<Vec<_>>(), [Some(Cause::Dormant); 3]);

    server.ok(&["resume", &asking]);
    until_stopped(&server, &asking, Cause::Interrupted);
    assert_eq!(server.show(&asking).agent.unwrap().reason.as_deref(), Some("interrupted"));
    let mut resumed: Vec<String> = server.ok(&["continue", "--all"]).lines().map(str::to_owned).collect();
    resumed.sort();
    assert_eq!(resumed, [&*other, &idle]);
    until_finished(&server, &other, "after");
    server.ok(&["continue", &asking]);
    until_taken(&server, &["ask 'make'", "ask 'make'", CONTINUE, "say after", CONTINUE]);
    assert_eq!(server.show(&shell).status, Status::Dormant);
}

#[test]
fn a_prompt_is_sent_again_only_if_its_agent_died_before_it_had_recorded_it() {
    for (recorded, next) in [(&["Earlier"][..], "hold"), (&["Earlier", "hold"], CONTINUE)] {
        let mut server = with_boxed_agent();
        server.reconfigure("overnight.resume = true");
        let pane = boxed(&server, &[]);
        let mut record = Record::of(&server, &pane);
        server.ok(&["prompt", &pane, "hold"]);
        server.power_off(Signal::KILL);
        recorded.iter().for_each(|prompt| _ = record.prompt(*prompt));
        record.write();
        server.serve();
        until_taken(&server, &["hold", next]);
    }
}

#[test]
fn with_the_setting_agents_are_resumed_unasked_and_one_that_cannot_start_stays_in_the_inbox() {
    let mut server = with_boxed_agent();
    server.reconfigure("overnight.resume = true");
    server.write("doomed/file", "");
    let (doomed, pane) = (boxed(&server, &["--cwd", "doomed"]), boxed(&server, &[]));
    server.ok(&["prompt", &pane, "hold"]);
    queue(&server, &pane, &["say after"]);
    server.power_off(Signal::TERM);
    fs::remove_dir_all(server.home().join("doomed")).unwrap();
    server.serve();
    until_finished(&server, &pane, "after");
    assert_eq!(prompts_taken(&server), ["hold", CONTINUE, "say after"]);
    until_stopped(&server, &doomed, Cause::Dormant);
    assert_has(&server.fails(1, &["continue", &doomed]), &["doomed"]);
}

#[test]
fn an_agent_that_dies_in_a_turn_is_an_item_and_one_that_is_killed_is_none() {
    let server = with_boxed_agent();
    let (dying, killed) = (boxed(&server, &[]), boxed(&server, &[]));
    server.ok(&["prompt", &killed, "hold"]);
    server.ok(&["kill", &killed]);
    server.wait_for_exit(&killed);
    server.fails(4, &["prompt", &dying, "exit 9", "--wait"]);
    assert_has(&until_stopped(&server, &dying, Cause::Ended).message.unwrap(), &["status 9"]);
    assert_eq!(inbox(&server).len(), 1);
    server.ok(&["continue", &dying]);
    until_finished(&server, &dying, "done");
    assert!(inbox(&server).iter().all(|item| item.kind == Kind::Finished));
}

#[test]
fn what_could_not_be_sent_to_a_stopped_keeper_is_never_typed_and_it_can_still_be_ended() {
    let server = Server::start();
    let pane = server.run(&["cat"]);
    let keeper = server.keepers()[0];
    kill_process(keeper, Signal::STOP).unwrap();
    assert_has(&server.fails(1, &["send", &pane, "too late"]), &["keeper"]);
    kill_process(keeper, Signal::CONT).unwrap();
    server.enter(&pane, "in time");
    assert!(!server.wait_for(&pane, "in time").contains("late"));

    kill_process(keeper, Signal::STOP).unwrap();
    server.ok(&["stop", "--kill"]);
    eventually(|| (!processes::is_alive(keeper)).then_some(()).ok_or("it lives".to_owned()));
}

#[tokio::test]
async fn a_revoked_sign_in_stays_so_when_the_database_is_restored_from_its_backup() {
    let mut server = Server::start();
    let (kept, revoked) = (server.token("kept", "operator"), server.token("gone", "operator"));
    server.stop();
    let backup = server.state().join("overpane.db.backup");
    let early = fs::read(&backup).unwrap();
    server.serve();
    server.ok(&["revoke", "gone"]);
    server.stop();
    fs::write(backup, early).unwrap();
    server.write("state/overpane.db", "rubbish, and enough of it to be looked at");
    server.serve();
    for (token, expected) in [(kept, 200), (revoked, 401)] {
        let call = request("GET".parse().unwrap(), &server.api("/panes")).bearer_auth(token);
        assert_eq!(status(call).await, expected);
    }
}

#[test]
fn a_turn_that_is_heard_of_only_after_its_end_has_its_changes_in_the_inbox() {
    let mut server = with_agents();
    Repo::with(&server, "shop", &[("stock", "figs\n")]);
    server.ok(&["project", "add", "shop"]);
    let agent = ready_claude(&server, &["--cwd", "shop", "--worktree", "fix"]);
    server.call("GET", "/tasks/fix/turns", &json!({}));
    let turn = "hook UserPromptSubmit go; echo plums >>stock; hook Stop Stocked; touch ~/over";
    server.enter(&agent, &format!("echo $((6 * 7)); until [ -e ~/go ]; do sleep 0.05; done; {turn}"));
    server.wait_for(&agent, "42");
    server.crash();
    server.write("go", "");
    eventually(|| server.home().join("over").exists().then_some(()).ok_or(String::new()));
    server.serve();
    assert_eq!(until_finished(&server, &agent, "Stocked").work.unwrap().changes.unwrap().added, 1);
}
