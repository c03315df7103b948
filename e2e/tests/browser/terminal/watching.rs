//! What a pane costs when nothing happens or nobody looks, and who sets its size.

use overpane_e2e::browser::{Browser, Engine};
use overpane_e2e::patience::until_seen;
use serde_json::json;

use super::stage::{Stage, background};

const COUNT_FRAMES: &str = "window.received = 0;
    window.WebSocket = class extends WebSocket {
        constructor(...args) {
            super(...args);
            this.addEventListener('message', ({data}) => typeof data == 'string' ? window.notices++ : received++);
            window.notices = 0;
        }
    }";

#[tokio::test]
async fn only_changed_rows_are_drawn_and_hidden_panes_get_no_frames() {
    let browser = Browser::start(Engine::Chromium).await;
    browser.before_load(COUNT_FRAMES).await;
    let stage = Stage::open_in(browser, 2).await;
    let (browser, other) = (&stage.browser, &stage.panes[1]);
    stage.focus(0).await;
    stage.panes[0].print("one\ntwo\nthree");
    stage.until_text("three").await;
    stage.spy().await;
    stage.panes[0].print("!");
    stage.until_text("three!").await;
    // The server's next heartbeat marks a stretch of idle time.
    let idle = "const seen = notices; while (notices == seen) await spy.pause(50); return spy.draws";
    assert_eq!(browser.run(idle).await, 1);

    browser.press("ctrl+shift+z").await;
    browser.until_count(".terminal", 1).await;
    let quiet_while = async |color| {
        let frames = browser.run(&format!("{}; return received", idle.replace("return spy.draws", ""))).await;
        other.print(&format!("{}\x1b[2J\x1b[H{color:?}", background(color)));
        stage.server.wait_for(&other.id, &format!("{color:?}"));
        browser.run(idle).await;
        assert_eq!(browser.run("return received").await, frames);
    };
    quiet_while([0, 200, 0]).await;
    browser.press("ctrl+shift+z").await;
    stage.until_panes("the pane's new colour", |panes| panes[1].middle() == [0, 200, 0]).await;

    browser.driver.minimize_window().await.unwrap();
    browser.until("document.hidden").await;
    quiet_while([0, 0, 200]).await;
    let window = browser.cdp("Browser.getWindowForTarget", json!({})).await;
    let restore = json!({"windowId": window["windowId"], "bounds": {"windowState": "normal"}});
    browser.cdp("Browser.setWindowBounds", restore).await;
    stage.until_panes("the pane's newest colour", |panes| panes[1].middle() == [0, 0, 200]).await;
}

#[tokio::test]
async fn a_size_set_by_a_command_is_wrapped_until_the_person_types() {
    let stage = Stage::open(Engine::Chromium, 1).await;
    let own = stage.size();
    stage.server.ok(&["resize", &stage.panes[0].id, "240x80"]);
    stage.panes[0].print(&format!("\x1b[?25lfar corner:\x1b[80;240H{}.", background([255, 0, 0])));
    stage.until_panes("the last cell", |panes| (120..=8 * 17).contains(&panes[0].count([255, 0, 0]))).await;
    stage.browser.keep_picture("wrapped").await;
    assert_eq!(stage.size(), (240, 80));
    stage.browser.type_text("x").await;
    until_seen("the page's own size", async || stage.size(), |size| *size == own).await;

    stage.browser.run("document.querySelector('.terminal').parentNode.style.display = 'none'").await;
    stage.browser.until("!document.querySelector('canvas.terminals')").await;
    assert_eq!(stage.size(), own, "no size is taken from an empty box");
}
