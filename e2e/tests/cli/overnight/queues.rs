//! Why a queue stands still, and what moves it.

use overpane_e2e::stand_in::{TRUST, boxed, prompts_taken, wait_for_agent, with_boxed_agent};
use overpane_shared::agent::AgentState::{Blocked, Failed};
use overpane_shared::inbox::{Cause, Kind};
use overpane_shared::prompt::Takes;
use serde_json::{Value, json};

use super::{CONTINUE, inbox, queue, until_finished, until_stopped, until_taken};
use crate::assert_has;

#[test]
fn a_first_prompt_goes_once_its_dialog_is_answered_and_a_pause_gives_its_present_reason() {
    let server = with_boxed_agent();
    let pane = server.run(&["--env", TRUST, "--prompt", "say first", "claude"]);
    wait_for_agent(&server, &pane, "claude", Blocked);
    assert_eq!(
        inbox(&server).iter().map(|item| (item.kind, item.queued)).collect::<Vec<_>>(),
        [(Kind::NeedsYou, 1)]
    );
    server.ok(&["keys", &pane, "enter"]);
    until_finished(&server, &pane, "first");

    queue(&server, &pane, &["hold; fail Broken", "say last"]);
    server.write("go", "");
    assert_eq!(until_stopped(&server, &pane, Cause::Failed).message.unwrap(), "Broken");
    assert_eq!(server.show(&pane).queue.paused.unwrap(), "the last turn failed");
    server.ok(&["prompt", &pane, "say mended", "--wait"]);
    assert_has(&until_stopped(&server, &pane, Cause::Paused).message.unwrap(), &["though the last one has"]);
    server.ok(&["continue", &pane]);
    until_finished(&server, &pane, "last");
    assert_has(&server.fails(1, &["continue", &pane]), &["nothing has stopped it"]);
}

#[test]
fn a_limit_says_when_it_ends_and_is_continued_then_or_at_once() {
    let server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    queue(&server, &pane, &["hold; fail 'Usage limit reached, try again in 3 hours'", "say next"]);
    server.write("go", "");
    let item = until_stopped(&server, &pane, Cause::RateLimit);
    let agent = wait_for_agent(&server, &pane, "claude", Failed);
    assert_eq!((agent.reason.as_deref(), &agent.retry_at), (Some("rate_limit"), &item.until));
    assert!(item.until.is_some() && item.continues_at.is_none(), "{item:?}");

    server.ok(&["continue", &pane, "--at-reset"]);
    assert!(until_stopped(&server, &pane, Cause::RateLimit).continues_at >= item.until);
    assert_has(&server.ok(&["inbox"]), &["usage limit, until ", "continues ", "1 queued"]);
    server.ok(&["keep-going", &pane, "--off"]);
    assert_eq!(until_stopped(&server, &pane, Cause::RateLimit).continues_at, None);
    server.ok(&["continue", &pane]);
    until_finished(&server, &pane, "next");
    assert_eq!(prompts_taken(&server)[1..], [CONTINUE, "say next"]);
}

#[test]
fn a_prompt_waits_for_its_time_through_a_crash_and_a_wrong_time_is_refused() {
    let mut server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    server.ok(&["prompt", &pane, "say tomorrow", "--at", "+1d"]);
    server.ok(&["prompt", &pane, "say soon", "--at", "+3s"]);
    server.crash();
    server.serve();
    until_finished(&server, &pane, "soon");
    assert_eq!(server.show(&pane).queue.prompts[0].text, "say tomorrow");
    assert!(inbox(&server).iter().all(|item| item.kind == Kind::Finished));
    for (time, cause) in [("soon", "such as 08:00"), ("2001-01-01 08:00", "has passed"), ("+400d", "a year")]
    {
        let output = server.cli(&["prompt", &pane, "say never", "--at", time]);
        assert!(!output.status.success());
        assert_has(&String::from_utf8_lossy(&output.stderr), &[cause]);
    }
    assert_eq!(server.show(&pane).queue.prompts.len(), 1);
}

#[test]
fn a_draft_in_the_way_is_an_item_and_stays_until_a_person_has_it_cleared() {
    let server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    server.ok(&["send", &pane, "half a thought"]);
    server.wait_until(&pane, |pane| pane.readiness.takes != Takes::Now);
    queue(&server, &pane, &["say queued"]);
    until_stopped(&server, &pane, Cause::Draft);
    assert_has(&server.read(&pane), &["half a thought"]);
    server.ok(&["continue", &pane]);
    until_taken(&server, &["say queued"]);
    assert_has(&server.ok(&["events", "--json"]), &["draft_cleared", "half a thought"]);
}

#[test]
fn the_decision_is_listed_by_the_time_that_a_wait_exits_for_it() {
    let server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    for round in 0..5 {
        server.fails(3, &["prompt", &pane, &format!("ask 'touch {round}'"), "--wait"]);
        let listed: Value = serde_json::from_str(&server.ok(&["decisions", "--json"])).unwrap();
        assert_eq!(listed[0]["pane"], json!(pane), "{listed}");
        server.ok(&["answer", listed[0]["id"].as_str().unwrap(), "allow"]);
        server.wait_until(&pane, |pane| pane.readiness.takes == Takes::Now);
    }
}
