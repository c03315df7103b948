//! An agent hears of an undo with the next prompt, although a person types that in its terminal.

use overpane_e2e::repo::Repo;

use super::Shop;
use crate::assert_has;
use crate::tasks::work::Work;

async fn hears_of_an_undo(kind: &'static str) {
    let Some(shop) = Shop::prepare(kind, vec![]).await else { return };
    let server = &shop.server;
    let work = Work::own(server, &Repo::with(server, "shop", &[]));
    if ["gemini", "kimi"].contains(&kind) {
        server.ok(&["hooks", "install", "--yes", kind]);
    }
    shop.launch(&[], &[]);
    shop.allow("Mark it allowed");
    work.until_turns(1, 1);
    assert_eq!(work.changed("turn-1"), ["allowed"]);
    work.ok(&["undo"]);
    assert!(!shop.has("allowed"));

    for (turn, prompt, answer) in
        [(2, "Greet the shop", "Good morning."), (3, "Take your leave", "Good night.")]
    {
        shop.until_at_rest();
        server.ok(&["send", "p1", prompt]);
        server.wait_for("p1", prompt);
        // An Enter that comes on the heels of other keys is taken for part of a paste.
        tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        server.ok(&["keys", "p1", "enter"]);
        server.wait_for("p1", answer);
        assert_eq!(work.until_turns(turn, turn)[turn - 1].prompt.as_deref(), Some(prompt));
        let request = shop.last_request();
        let notices: Vec<&str> = request.split("[overpane:").skip(1).collect();
        assert!(notices.len() == 1 || (turn == 3 && notices.is_empty()), "{request}");
        notices.iter().for_each(|notice| assert_has(notice, &["allowed"]));
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_code_hears_of_an_undo() {
    hears_of_an_undo("claude").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn codex_hears_of_an_undo() {
    hears_of_an_undo("codex").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn gemini_cli_hears_of_an_undo() {
    hears_of_an_undo("gemini").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn opencode_hears_of_an_undo() {
    hears_of_an_undo("opencode").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn pi_hears_of_an_undo() {
    hears_of_an_undo("pi").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn copilot_cli_hears_of_an_undo() {
    hears_of_an_undo("copilot").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn qwen_code_hears_of_an_undo() {
    hears_of_an_undo("qwen").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn kimi_code_hears_of_an_undo() {
    hears_of_an_undo("kimi").await;
}
