//! The readiness gate, waits for a turn, and the queue.

use std::io::Write;
use std::process::Stdio;

use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{TRUST, boxed, prompts_taken, typed, wait_for_agent, with_boxed_agent};
use overpane_shared::agent::AgentState::{Blocked, Done, Failed, Ready, Starting, Working};
use overpane_shared::pane::{Happening, Status};
use overpane_shared::prompt::{Delivery, Receipt, Takes};
use serde_json::json;

use crate::assert_has;

fn receipt(server: &Server, args: &[&str]) -> Receipt {
    serde_json::from_slice(&server.cli(&[&["prompt", "--json"], args].concat()).stdout).unwrap()
}

fn logged(server: &Server) -> Vec<Delivery> {
    let outcome = |what| if let Happening::Prompt { outcome, .. } = what { Some(outcome) } else { None };
    server.events(None).into_iter().filter_map(|event| outcome(event.what)).collect()
}

fn until_taken(server: &Server, prompts: &[&str]) {
    eventually(|| {
        Some(prompts_taken(server))
            .filter(|taken| taken == prompts)
            .ok_or(format!("{:?}", prompts_taken(server)))
    });
}

#[test]
fn a_prompt_waits_for_the_start_and_a_wait_follows_its_own_turn_however_short() {
    let server = with_boxed_agent();
    let pane = server.run(&["--env", "START=until [ -e ~/start ]; do sleep 0.05; done", "claude"]);
    assert_has(&server.fails(5, &["prompt", &pane, "say early", "--timeout", "0.3"]), &["still starting"]);
    assert_eq!(server.show(&pane).readiness.takes, Takes::Later);

    let mut command = server.command(&["prompt", &pane, "-", "--wait"]);
    let mut sender = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    sender.stdin.take().unwrap().write_all("\u{feff}true\r\nsay 'é one'\r\n".as_bytes()).unwrap();
    server.wait_until(&pane, |pane| {
        pane.readiness.reason.as_ref().is_some_and(|why| why.contains("on its way"))
    });
    assert_eq!(typed(&server), "");
    server.write("start", "");
    let output = sender.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &*output.stdout), (Some(0), "é one\n".as_bytes()));

    // It is still done from before.
    assert_eq!(server.ok(&["prompt", &pane, "say two", "--wait"]), "two\n");
    assert_eq!(prompts_taken(&server), ["true\nsay 'é one'", "say two"]);
    assert_eq!(logged(&server), [Delivery::Refused, Delivery::Submitted, Delivery::Submitted]);
    assert_eq!(server.show(&pane).readiness.takes, Takes::Now);
}

#[test]
fn a_wait_ends_with_the_code_of_its_turn() {
    let server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    assert_has(&server.fails(4, &["prompt", &pane, "fail 'no credit'", "--wait"]), &["failed: no credit"]);
    assert_has(&server.fails(3, &["prompt", &pane, "ask make", "--wait"]), &["needs a person"]);
    assert_has(&server.fails(5, &["prompt", &pane, "say no"]), &["needs a person", "Queue it"]);
    server.ok(&["keys", &pane, "1"]);
    wait_for_agent(&server, &pane, "claude", Done);

    let waiter = server.command(&["prompt", &pane, "hold", "--wait"]).stderr(Stdio::piped()).spawn().unwrap();
    wait_for_agent(&server, &pane, "claude", Working);
    server.ok(&["interrupt", &pane]);
    let output = waiter.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(4));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["interrupted"]);
    assert_has(&server.fails(1, &["interrupt", &pane]), &["not in a turn"]);

    let held = json!({"request_id": "held", "text": "hold"});
    assert_eq!(server.post(&format!("/panes/{pane}/prompt"), &held).1["outcome"], "submitted");
    let again = json!({"request_id": "held", "text": "hold", "wait": true, "timeout": 0.1});
    let (_, late) = server.post(&format!("/panes/{pane}/prompt"), &again);
    assert_eq!((&late["outcome"], &late["timed_out"]), (&json!("submitted"), &json!(true)));
    server.write("go", "");
    wait_for_agent(&server, &pane, "claude", Done);
    assert_has(&server.fails(4, &["prompt", &pane, "exit", "--wait"]), &["ended"]);
    assert_eq!(prompts_taken(&server), ["fail 'no credit'", "ask make", "hold", "hold", "exit"]);
}

#[test]
fn nothing_is_typed_at_a_dialog_a_strange_screen_a_draft_or_a_shell() {
    let server = with_boxed_agent();
    let trust = server.run(&["--env", TRUST, "claude"]);
    let strange = server.run(&["--env", "START=draw 'Pick a colour'; key", "claude"]);
    let shell = server.shell();
    assert_has(&server.fails(5, &["prompt", &trust, "say hi"]), &["blocked (trust)"]);
    assert_has(&server.fails(5, &["prompt", &trust, "say hi", "--queue"]), &["blocked (trust)"]);
    assert_has(&server.fails(5, &["prompt", &shell, "echo hi"]), &["no agent"]);
    assert_has(&server.fails(1, &["prompt", &shell, " \n"]), &["empty"]);
    assert_has(&server.fails(1, &["run", "--prompt", "hi", "bash"]), &["no agent that takes prompts"]);
    assert_has(
        &server.fails(1, &["run", "--prompt", "hi", "claude", "-p"]),
        &["no agent that takes prompts"],
    );
    assert_has(&server.fails(5, &["prompt", &strange, "say hi"]), &["unknown_screen"]);
    assert_eq!((typed(&server).as_str(), server.read(&shell).trim()), ("", "$"));
    assert!(
        server
            .panes()
            .iter()
            .all(|pane| pane.status == Status::Running && pane.readiness.takes == Takes::Nothing)
    );

    let pane = boxed(&server, &[]);
    server.ok(&["send", &pane, "mine"]);
    assert_has(&server.fails(5, &["prompt", &pane, "say hi"]), &["draft"]);
    server.wait_for(&pane, "mine");
    assert_eq!(typed(&server), "mine");
}

#[test]
fn without_an_echo_there_is_no_enter_and_without_a_turn_there_is_an_error() {
    let server = with_boxed_agent();
    let deaf = boxed(&server, &["--env", "DEAF=1"]);
    assert_has(&server.fails(5, &["prompt", &deaf, "say hi"]), &["did not show", "Enter was not sent"]);
    assert_eq!(typed(&server), "\x1b[200~say hi\x1b[201~");

    let stubborn = boxed(&server, &["--env", "NO_ENTER=1"]);
    assert_has(&server.fails(124, &["prompt", &stubborn, "say ho"]), &["still in its input box"]);
    assert_eq!(typed(&server).replace('\n', "\r"), "\x1b[200~say hi\x1b[201~\x1b[200~say ho\x1b[201~\r");
}

#[test]
fn a_prompt_whose_sender_has_gone_is_dropped_and_a_first_prompt_outlasts_a_dialog_and_a_restart() {
    let mut server = with_boxed_agent();
    let pane = server.run(&["--env", "START=key", "claude"]);
    let mut sender = server.command(&["prompt", &pane, "say lost"]).spawn().unwrap();
    server.wait_until(&pane, |pane| {
        pane.readiness.reason.as_ref().is_some_and(|why| why.contains("on its way"))
    });
    sender.kill().unwrap();
    sender.wait().unwrap();
    eventually(|| (logged(&server) == [Delivery::Refused]).then_some(()).ok_or(String::new()));
    wait_for_agent(&server, &pane, "claude", Starting);

    let pane = server.run(&["--env", TRUST, "--prompt", "say first", "claude"]);
    wait_for_agent(&server, &pane, "claude", Blocked);
    server.crash();
    server.serve();
    assert_eq!(typed(&server), "");
    server.ok(&["keys", &pane, "enter"]);
    assert_eq!(wait_for_agent(&server, &pane, "claude", Done).activity.answer.unwrap(), "first");
    assert_eq!(prompts_taken(&server), ["say first"]);
}

#[test]
fn a_prompt_that_is_sent_again_acts_once_across_a_restart_too() {
    let mut server = with_boxed_agent();
    let path = format!("/panes/{}/prompt", boxed(&server, &[]));
    let prompt = json!({"request_id": "once", "text": "say hi", "wait": true});
    let first = server.post(&path, &prompt);
    assert_eq!((first.0, &first.1["answer"]), (200, &json!("hi")));
    assert_eq!(server.post(&path, &prompt), first);
    server.crash();
    server.serve();
    assert_eq!(server.post(&path, &prompt).1["outcome"], "done");
    assert_eq!(prompts_taken(&server), ["say hi"]);
}

#[test]
fn the_queue_is_edited_kept_and_sent_a_turn_at_a_time_until_one_goes_wrong() {
    let mut server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    assert_eq!(receipt(&server, &[&pane, "hold", "--queue"]).outcome, Delivery::Submitted);
    assert_has(&server.fails(5, &["prompt", &pane, "say no"]), &["is working"]);
    let ids = ["say a", "say gone", "say b", "hold", "say c"].map(|text| {
        let receipt = receipt(&server, &[&pane, text, "--queue"]);
        assert_eq!(receipt.outcome, Delivery::Queued);
        receipt.id
    });
    assert_has(
        &server.fails(5, &["prompt", &pane, "say late", "--queue", "--wait", "--timeout", "0.2"]),
        &["taken from"],
    );
    server.ok(&["queue", &pane, "rm", &ids[1]]);
    server.ok(&["queue", &pane, "edit", &ids[0], "fail a"]);
    assert_has(&server.ok(&["queue", &pane, "move", &ids[2], "1"]), &[&format!("{}  owner  say b", ids[2])]);
    assert_has(&server.fails(1, &["queue", &pane, "rm", &ids[1]]), &["not in the queue"]);
    server.crash();
    server.serve();

    server.write("go", "");
    wait_for_agent(&server, &pane, "claude", Failed);
    assert_eq!(server.show(&pane).queue.paused.unwrap(), "the last turn failed");
    assert_eq!(prompts_taken(&server), ["hold", "say b", "fail a"]);
    server.ok(&["queue", &pane, "resume"]);
    server.wait_until(&pane, |pane| pane.queue.prompts.len() == 1);
    server.ok(&["keys", &pane, "esc"]);
    wait_for_agent(&server, &pane, "claude", Ready);
    assert_eq!(server.show(&pane).queue.paused.unwrap(), "the last turn was interrupted");
    server.ok(&["queue", &pane, "resume"]);
    until_taken(&server, &["hold", "say b", "fail a", "hold", "say c"]);
}

#[test]
fn one_prompt_goes_to_several_agents_with_a_result_for_each() {
    let server = with_boxed_agent();
    let (first, shell, second) = (boxed(&server, &[]), server.shell(), boxed(&server, &[]));
    let output =
        server.cli(&["prompt", &first, "say $OVERPANE_PANE", "--wait", "--also", &shell, "--also", &second]);
    assert_eq!((output.status.code(), &*output.stdout), (Some(5), &b"p1:\np1\np3:\np3\n"[..]));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["not sent to p2"]);
}
