//! Every way for WebGL to fail, in three engines, with several panes on the page.

use overpane_e2e::browser::{Color, Engine, Options, Picture};
use serde_json::json;

use super::stage::{Stage, background};

const INK: Color = [255, 255, 0];

/// Dark enough that the ink is not changed for contrast.
fn color_of(pane: usize) -> Color {
    [(pane % 4 * 40) as u8, (pane / 4 % 4 * 35) as u8, (pane / 16 * 60 + 100) as u8]
}

/// A page whose panes each have a colour and a text, and what they looked like on a healthy context.
struct Gallery {
    stage: Stage,
    healthy: Vec<Picture>,
}

impl Gallery {
    async fn open(engine: Engine, panes: usize) -> Self {
        let stage = Stage::open(Options::with_gpu_compositing(engine), panes).await;
        for (index, pane) in stage.panes.iter().enumerate() {
            pane.print(&format!(
                "\x1b[?25l{}\x1b[2J\x1b[H\x1b[38;2;255;255;0m█ pane {index} 日本",
                background(color_of(index))
            ));
        }
        stage.spy().await;
        let mut gallery = Self { stage, healthy: Vec::new() };
        gallery.healthy = gallery.shows_every_pane("webgl").await;
        gallery
    }

    async fn run(&self, script: &str) -> serde_json::Value {
        self.stage.browser.run(script).await
    }

    async fn shows_every_pane(&self, renderer: &str) -> Vec<Picture> {
        self.stage.until_renderer(renderer).await;
        let shows =
            |(index, pane): (usize, &Picture)| pane.middle() == color_of(index) && pane.count(INK) > 160;
        self.stage
            .until_panes("each pane's colour and text", |panes| panes.iter().enumerate().all(shows))
            .await
    }

    /// The same pixels as at first, from one canvas with the only live context.
    async fn is_healthy(&self) {
        self.stage.until_renderer("webgl").await;
        self.stage.until_panes("the same pixels as before", |panes| panes == self.healthy).await;
        let count = "[document.querySelectorAll('canvas.terminals').length, document.querySelectorAll('canvas').length, spy.live().length]";
        // The second canvas is the 2D one that glyphs are drawn on.
        self.stage.browser.until_value(count, |counts| *counts == json!([1, 2, 1])).await;
    }

    async fn has_lost(&self, losses: usize) {
        self.is_healthy().await;
        let counts = [self.stage.diagnostic("Losses").await, self.stage.diagnostic("Recoveries").await];
        assert_eq!(counts, [losses; 2]);
    }
}

async fn lost_contexts_are_replaced(gallery: &Gallery) {
    let asked_at_once = "const before = spy.asked.length; await spy.lose(); return spy.asked.length - before";
    assert_eq!(gallery.run(asked_at_once).await, 0, "the new context is asked for in a later task");
    gallery.is_healthy().await;
    gallery.run("await spy.lose({restore: true})").await;
    gallery.has_lost(2).await;

    gallery.run("spy.skip(31000)").await;
    for wake in ["dispatchEvent(new Event('focus'))", "document.dispatchEvent(new Event('visibilitychange'))"]
    {
        let noticed = gallery.run(&format!("spy.loseSilently(); {wake}; return !spy.canvas()")).await;
        assert_eq!(noticed, true, "{wake}");
        gallery.is_healthy().await;
    }
    gallery
        .run("const told = spy.lose({restore: true}); dispatchEvent(new Event('focus')); await told")
        .await;
    gallery.has_lost(5).await;
}

async fn blank_canvases_are_redrawn(gallery: &Gallery) {
    // The pixel that the page checks is spared, so only the person's return can mend this.
    let come_back = "spy.blank(1);
        const [old, draws] = [spy.canvas(), spy.draws];
        spy.beAway();
        return [spy.canvas() != old, spy.canvas().isConnected, spy.draws - draws]";
    assert_eq!(gallery.run(come_back).await, json!([true, true, 3]), "no frame passes without a picture");
    gallery.has_lost(5).await;

    // With nobody there, the page finds out by itself.
    gallery.run("spy.blanked = spy.canvas(); spy.blank(0)").await;
    gallery.stage.browser.until("!spy.blanked.isConnected").await;
    gallery.has_lost(6).await;
}

async fn a_loop_of_losses_rests_webgl(gallery: &Gallery) {
    let stage = &gallery.stage;
    gallery.run("spy.skip(31000)").await;
    for _ in 0..5 {
        stage.browser.until("spy.canvas()").await;
        gallery.run("await spy.lose()").await;
    }
    gallery.shows_every_pane("dom").await;
    let asked = "const before = spy.asked.length; dispatchEvent(new Event('focus')); return spy.asked.length - before";
    assert_eq!(gallery.run(asked).await, 0, "a probe does not get around the budget");

    stage.focus(0).await;
    stage.browser.type_text("typed").await;
    stage.panes[0].gets("typed").await;
    stage.panes[0].print("\x1b7\x1b[2;1H\x1b[48;2;255;0;0m   \x1b8");
    stage.until_panes("new output", |panes| panes[0].count([255, 0, 0]) == 3 * 8 * 17).await;
    stage.panes[0].print("\x1b7\x1b[2;1H\x1b[K\x1b8");

    gallery.run("spy.skip(30000)").await;
    gallery.has_lost(11).await;
}

async fn failed_creation_is_retried_on_timers(gallery: &Gallery) {
    // As in a covered window.
    gallery
        .run("window.requestAnimationFrame = () => 0; spy.refuse = true; spy.asked = []; await spy.lose()")
        .await;
    gallery.shows_every_pane("dom").await;
    gallery.stage.browser.until("spy.asked.length >= 4").await;
    let state = gallery.run("spy.refuse = false; return [spy.asked, spy.live().length, spy.canvas()]").await;
    let asked: Vec<f64> = serde_json::from_value(state[0].clone()).unwrap();
    for (pair, least) in asked.windows(2).zip([240.0, 490.0, 990.0]) {
        assert!(pair[1] - pair[0] >= least, "retries do not back off: {asked:?}");
    }
    assert_eq!((&state[1], &state[2]), (&json!(0), &json!(null)));
    gallery.is_healthy().await;
}

async fn many_cycles_leak_nothing(engine: Engine) {
    let gallery = Gallery::open(engine, 2).await;
    for cycle in 0..200 {
        gallery.run(&format!("/* cycle {cycle} */ spy.skip(8000); await spy.lose({{restore: true}})")).await;
        gallery.stage.browser.until(&format!("/* cycle {cycle} */ spy.canvas()")).await;
    }
    gallery.has_lost(200).await;
}

async fn faults(engine: Engine) {
    let gallery = Gallery::open(engine, 3).await;
    lost_contexts_are_replaced(&gallery).await;
    blank_canvases_are_redrawn(&gallery).await;
    a_loop_of_losses_rests_webgl(&gallery).await;
    failed_creation_is_retried_on_timers(&gallery).await;
}

#[tokio::test]
async fn every_gpu_fault_ends_in_the_same_pixels_in_chromium() {
    faults(Engine::Chromium).await;
}

#[tokio::test]
async fn every_gpu_fault_ends_in_the_same_pixels_in_firefox() {
    faults(Engine::Firefox).await;
}

#[tokio::test]
async fn every_gpu_fault_ends_in_the_same_pixels_in_webkit() {
    faults(Engine::WebKit).await;
}

#[tokio::test]
async fn two_hundred_losses_leave_one_canvas_and_one_context_in_chromium() {
    many_cycles_leak_nothing(Engine::Chromium).await;
}

#[tokio::test]
async fn two_hundred_losses_leave_one_canvas_and_one_context_in_firefox() {
    many_cycles_leak_nothing(Engine::Firefox).await;
}

#[tokio::test]
async fn two_hundred_losses_leave_one_canvas_and_one_context_in_webkit() {
    many_cycles_leak_nothing(Engine::WebKit).await;
}

#[tokio::test]
async fn forty_panes_show_at_once_on_one_context_and_survive_its_loss() {
    for engine in Engine::ALL {
        let gallery = Gallery::open(engine, 40).await;
        gallery.stage.browser.keep_picture(&format!("forty-{engine:?}")).await;
        gallery.run("await spy.lose()").await;
        gallery.is_healthy().await;
    }
}
