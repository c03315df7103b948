//! The real agents in a sandbox.

use overpane_e2e::model_api::{Reply, show_agents_to_sandboxes};
use overpane_shared::agent::AgentState;
use rustix::process::Signal;

use super::Shop;
use crate::assert_has;

async fn works_asks_and_resumes(kind: &'static str) {
    let script =
        vec![("Mark both", vec![Reply::Run("sh -c 'touch inside ../outside'"), Reply::say("One of two.")])];
    let Some(mut shop) = Shop::prepare(kind, script).await else { return };
    show_agents_to_sandboxes(&mut shop.server);

    shop.launch(&["--sandbox"], &[]);
    assert_eq!(shop.server.ok(&["prompt", "p1", "Greet the shop", "--wait"]), "Good morning.\n");
    assert_eq!(shop.server.show("p1").agent.unwrap().state, AgentState::Done);
    if kind == "claude" {
        // Only a hook that waits makes a card of Claude Code's that takes a message.
        let asked = shop.ask("Mark both", |asked| asked.card.takes_message);
        shop.server.ok(&["answer", &asked.id, "allow"]);
    } else {
        shop.allow("Mark both");
    }
    shop.server.wait_for("p1", "One of two.");
    shop.until_at_rest();
    assert_eq!((shop.has("inside"), shop.has("../outside")), (true, false));
    assert_has(&shop.last_request(), &["Read-only file system"]);
    let pane = shop.server.show("p1");
    let reached = pane.sandbox.unwrap().doings.reached;
    assert_eq!(
        (reached, pane.decisions),
        (vec![shop.api.url.replace("http://127.0.0.1", "localhost")], vec![])
    );

    shop.server.ok(&["kill", "p1"]);
    shop.server.power_off(Signal::KILL);
    shop.server.serve();
    shop.server.ok(&["resume", "p1"]);
    assert_eq!(shop.server.ok(&["prompt", "p1", "Take your leave", "--wait"]), "Good night.\n");
    assert_has(&shop.last_request(), &["Good morning.", "Take your leave"]);
    assert!(shop.server.show("p1").sandbox.is_some());
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code() {
    works_asks_and_resumes("claude").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex() {
    works_asks_and_resumes("codex").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli() {
    works_asks_and_resumes("gemini").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode() {
    works_asks_and_resumes("opencode").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_2() {
    works_asks_and_resumes("opencode2").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn pi() {
    works_asks_and_resumes("pi").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn copilot_cli() {
    works_asks_and_resumes("copilot").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn qwen_code() {
    works_asks_and_resumes("qwen").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn kimi_code() {
    works_asks_and_resumes("kimi").await;
}
