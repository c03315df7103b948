//! Each product in the same browser: keys go in, and pixels or draw calls come out.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use overpane_e2e::browser::{Browser, Engine, Options, Picture, VIEWPORT, near};
use overpane_e2e::patience::{LIMIT, until};
use serde_json::json;
use tokio::time::sleep;

use crate::products::{BUILD_LOG, Product, Served};
use crate::slow_link::SlowLink;
use crate::{judge, median, millis_since, rounds};

const MIDDLE: (f64, f64) = (VIEWPORT.0 as f64 / 2.0, VIEWPORT.1 as f64 / 2.0);

/// For a screen that may never come back.
const SHORT_LIMIT: Duration = Duration::from_secs(6);

struct Trial {
    browser: Browser,
    _link: Option<SlowLink>,
    served: Served,
}

impl Trial {
    /// Returns with a cleared terminal that has answered once.
    async fn start(product: Product, is_distant: bool) -> Self {
        let served = product.serve();
        let link = if is_distant { Some(SlowLink::to(served.port).await) } else { None };
        let browser = Browser::start(Options { waits_for_load: false, ..Engine::Chromium.into() }).await;
        browser.before_load(include_str!("meter.js")).await;
        served.open(&browser, link.as_ref().map_or(served.port, |link| link.port)).await;
        browser.until("meter.received && meter.draws").await;
        // A peer's shell may not have started yet.
        sleep(Duration::from_secs(2)).await;
        browser.click_at(MIDDLE).await;
        let trial = Self { browser, _link: link, served };
        trial.light().await;
        trial.enter("clear").await;
        until("a clear screen", async || !trial.is_lit().await).await;
        trial
    }

    /// Returns the moment of Enter.
    async fn enter(&self, line: &str) -> Instant {
        self.browser.type_text(line).await;
        sleep(Duration::from_millis(500)).await;
        let start = Instant::now();
        self.browser.press("enter").await;
        start
    }

    async fn light(&self) {
        self.enter("lit").await;
        until("a lit screen", async || self.is_lit().await).await;
    }

    async fn is_lit(&self) -> bool {
        let clip = json!({"x": MIDDLE.0, "y": MIDDLE.1, "width": 2, "height": 2, "scale": 1});
        let shot = self.browser.cdp("Page.captureScreenshot", json!({"clip": clip})).await;
        let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
        near(Picture::decode(&png, 1.0).middle(), [0, 200, 0])
    }

    /// Infinite if the limit passes first.
    async fn millis_until_lit(&self, start: Instant, limit: Duration) -> f64 {
        while !self.is_lit().await {
            if start.elapsed() > limit {
                return f64::INFINITY;
            }
            sleep(Duration::from_millis(30)).await;
        }
        millis_since(start)
    }

    async fn number(&self, expression: &str) -> f64 {
        self.browser.run(&format!("return {expression}")).await.as_f64().unwrap()
    }

    /// From a key to the first draw call after the reply.
    async fn echo(&self) -> f64 {
        self.browser.run("meter.echoes = []").await;
        for key in 0..50 {
            self.browser.press("x").await;
            // Out of step with the display's frames.
            sleep(Duration::from_millis(100 + key * 7 % 23)).await;
        }
        self.browser.press("ctrl+u").await;
        median(serde_json::from_value(self.browser.run("return meter.echoes").await).unwrap())
    }

    /// The time to the last screen, and the kilobytes that the page received.
    async fn flood(&self) -> (f64, f64) {
        let before = self.number("meter.received").await;
        let time = self.millis_until_lit(self.enter("cat build.log; lit").await, LIMIT).await;
        (time, (self.number("meter.received").await - before) / 1000.0)
    }

    async fn interrupt(&self) -> f64 {
        self.enter("spill").await;
        sleep(Duration::from_secs(3)).await;
        let start = Instant::now();
        self.browser.press("ctrl+c").await;
        self.millis_until_lit(start, LIMIT).await
    }

    async fn reload(&self) -> f64 {
        sleep(Duration::from_millis(500)).await;
        let start = Instant::now();
        self.browser.reload().await;
        self.millis_until_lit(start, SHORT_LIMIT).await
    }

    async fn lose_context(&self, restore_after: u32) -> f64 {
        self.light().await;
        let start = Instant::now();
        self.browser.run(&format!("meter.loseContexts({restore_after})")).await;
        self.millis_until_lit(start, SHORT_LIMIT).await
    }

    async fn idle_draws(&self) -> f64 {
        sleep(Duration::from_secs(1)).await;
        let before = self.number("meter.draws").await;
        sleep(Duration::from_secs(3)).await;
        self.number("meter.draws").await - before
    }

    /// Kilobytes on the wire, fonts aside.
    /// With `is_later`, what overpane's page loads once its first screen is up.
    async fn load(&self, is_later: bool) -> f64 {
        let is_meant =
            format!("!e.name.endsWith('.ttf') && e.name.endsWith('split_later.wasm') == {is_later}");
        let files = format!("performance.getEntries().filter(e => e.transferSize && {is_meant})");
        self.number(&format!("{files}.reduce((sum, e) => sum + e.transferSize, 0) / 1000")).await
    }
}

async fn round(product: Product) -> Vec<(&'static str, f64)> {
    let near = Trial::start(product, false).await;
    let mut figures = vec![
        ("first load, KB", near.load(false).await),
        ("draws in 3 idle seconds", near.idle_draws().await),
        ("loaded later, KB", near.load(true).await),
        ("echo, ms", near.echo().await),
    ];
    let (time, received) = near.flood().await;
    figures.extend([("flood, ms", time), ("flood, KB", received), ("reload, ms", near.reload().await)]);
    figures.push(("context restored, ms", near.lose_context(100).await));
    sleep(Duration::from_secs(1)).await;
    figures.push(("context lost, ms", near.lose_context(0).await));
    drop(near);
    figures.push(("interrupt, ms", Trial::start(product, true).await.interrupt().await));
    figures
}

/// The flood through a PTY whose reader does nothing with it.
fn bare_pty() -> f64 {
    let log = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&log, &*BUILD_LOG).unwrap();
    let (mut script, start) = (Command::new("script"), Instant::now());
    script.args(["-qc", "cat \"$LOG\"", "/dev/null"]).env("LOG", log.path());
    assert!(script.stdin(Stdio::piped()).stdout(Stdio::null()).status().unwrap().success());
    millis_since(start)
}

/// The same until `cat` returns, in a pane that is being watched.
async fn in_a_pane() -> f64 {
    let trial = Trial::start(Product::Overpane, false).await;
    trial
        .millis_until_lit(trial.enter("TIMEFORMAT=%R; { time cat build.log; } 2>took; lit").await, LIMIT)
        .await;
    1000.0 * trial.served.read("took").trim().parse::<f64>().unwrap()
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn flood_beside_a_bare_pty() {
    let (mut ours, mut bare) = (Vec::new(), Vec::new());
    for _ in 0..3 * rounds() {
        ours.push(in_a_pane().await);
        bare.push(bare_pty());
    }
    println!("\nThe flood's `cat`, in ms: in a pane {ours:.0?}; on a bare PTY {bare:.0?}");
    judge("as a share of a bare PTY's", median(ours) / median(bare), 1.0);
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn beside_the_peers() {
    let mut runs: BTreeMap<(&str, Product), Vec<f64>> = BTreeMap::new();
    for product in Product::ALL.repeat(rounds()) {
        for (case, figure) in round(product).await {
            runs.entry((case, product)).or_default().push(figure);
        }
    }
    println!();
    for ((case, product), runs) in &runs {
        println!("{case:<24} {:<13} {:>8.1}   {runs:.1?}", format!("{product:?}"), median(runs.clone()));
    }
    let figure = |case: &'static str, product: Product| median(runs[&(case, product)].clone());
    let ratio = |case: &'static str, peers: &[Product]| {
        let best = peers.iter().map(|peer| figure(case, *peer)).fold(f64::INFINITY, f64::min);
        assert!(best.is_finite(), "no peer finished {case}, so there is nothing to compare with");
        figure(case, Product::Overpane) / best
    };
    judge("echo, as a share of ttyd's", ratio("echo, ms", &[Product::Ttyd]), 0.85);
    judge("flood, of the best peer's", ratio("flood, ms", &Product::ALL[1..]), 0.4);
    judge("interrupt, of zellij's", ratio("interrupt, ms", &[Product::Zellij]), 0.6);
    judge("reload, of the best peer's", ratio("reload, ms", &Product::ALL[1..]), 0.7);
    judge("draws on an idle page", figure("draws in 3 idle seconds", Product::Overpane), 0.0);
    judge("first load in KB", figure("first load, KB", Product::Overpane), 900.0);
}
