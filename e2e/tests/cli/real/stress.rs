//! Fifty prompts to each real agent while every core is busy: `./x stress`.

use std::sync::atomic::{AtomicBool, Ordering};

use overpane_e2e::model_api::Reply;

use super::Shop;

const PROMPTS: usize = 50;

/// One line, a few, and enough to be shown as a mark, in turn.
fn prompt(number: usize) -> String {
    format!("Weigh parcel-{number}-x{}", "\nand then one more".repeat([0, 2, 30][number % 3]))
}

async fn stress(kind: &'static str) {
    let Some(shop) = Shop::prepare(kind, vec![("Weigh parcel", vec![Reply::say("Weighed.")])]).await else {
        return;
    };
    let is_over = AtomicBool::new(false);
    let codes: Vec<Option<i32>> = std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let sender = scope.spawn(|| {
            shop.launch(&[], &[]);
            let send = |number| {
                let output =
                    shop.server.cli(&["prompt", "p1", &prompt(number), "--wait", "--timeout", "120"]);
                print!("{}", String::from_utf8_lossy(&output.stderr));
                output.status.code()
            };
            (0..PROMPTS).map(send).collect()
        });
        let codes = sender.join();
        is_over.store(true, Ordering::Relaxed);
        codes.unwrap()
    });
    let conversation = shop.last_request();
    for (number, code) in codes.iter().enumerate() {
        let times = conversation.matches(&format!("parcel-{number}-x")).count();
        assert!(matches!((code, times), (Some(0), 1) | (Some(5), 0)), "{number}: {code:?}, {times} times");
    }
    let submitted = codes.iter().filter(|code| **code == Some(0)).count();
    println!("{kind}: {submitted} of {PROMPTS} submitted, in {} requests", shop.api.conversations().len());
    assert!(submitted >= PROMPTS - 1);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a stress run"]
async fn claude_code() {
    stress("claude").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a stress run"]
async fn codex() {
    stress("codex").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a stress run"]
async fn gemini_cli() {
    stress("gemini").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a stress run"]
async fn opencode() {
    stress("opencode").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a stress run"]
async fn opencode_2() {
    stress("opencode2").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a stress run"]
async fn pi() {
    stress("pi").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a stress run"]
async fn copilot_cli() {
    stress("copilot").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a stress run"]
async fn qwen_code() {
    stress("qwen").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a stress run"]
async fn kimi_code() {
    stress("kimi").await;
}
