//! Typing in a page that lists many agents.

use std::time::Duration;

use overpane_e2e::browser::{Browser, Engine, VIEWPORT};
use overpane_e2e::server::Server;
use tokio::time::sleep;

use super::busy::{play, recordings, start_stages};
use crate::judge;

const KEYS: usize = 300;

/// The median and the 99th percentile, from a key to the first draw call after the reply.
async fn echo(server: &Server, pane: &str, busy: usize) -> [f64; 2] {
    let browser = Browser::start(Engine::Chromium).await;
    browser.before_load(include_str!("../meter.js")).await;
    browser.open(&server.link(Some(pane))).await;
    browser.until("meter.received && meter.draws").await;
    sleep(Duration::from_secs(3)).await;
    browser.click_at((VIEWPORT.0 as f64 * 0.7, VIEWPORT.1 as f64 / 2.0)).await;
    browser.run("meter.echoes = []").await;
    let (recordings, runtime) = (recordings(), tokio::runtime::Handle::current());
    while browser.run("return meter.echoes.length").await.as_u64().unwrap() < KEYS as u64 {
        tokio::task::block_in_place(|| {
            std::thread::scope(|scope| {
                let playing = scope.spawn(|| {
                    if busy > 0 {
                        play(server, &recordings, busy)
                    } else {
                        std::thread::sleep(Duration::from_secs(15))
                    }
                });
                for key in (0..).take_while(|_| !playing.is_finished()) {
                    runtime.block_on(browser.press("x"));
                    // Out of step with the display's frames.
                    std::thread::sleep(Duration::from_millis(60 + key * 7 % 23));
                }
            })
        });
    }
    let mut echoes: Vec<f64> = serde_json::from_value(browser.run("return meter.echoes").await).unwrap();
    echoes.sort_by(f64::total_cmp);
    [50, 99].map(|percent| echoes[echoes.len() * percent / 100])
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "a benchmark"]
async fn echo_among_two_hundred_agents() {
    let server = Server::start();
    let pane = server.run(&["--", "cat"]);
    let alone = echo(&server, &pane, 0).await;
    start_stages(&server, &recordings(), 200, true);
    let crowded = echo(&server, &pane, 50).await;
    println!(
        "\nEcho in ms, the median and p99: alone {alone:.1?}; among 200 agents, 50 of them busy, {crowded:.1?}"
    );
    judge("p99, as a share of one pane's", crowded[1] / alone[1], 2.0);
}
