//! Mouse and focus reports, and links.

use overpane_e2e::browser::Engine;
use serde_json::json;

use super::stage::Stage;

#[tokio::test]
async fn a_program_hears_the_mouse_and_focus_only_while_it_asks() {
    let stage = Stage::open(Engine::Chromium, 2).await;
    let (browser, pane) = (&stage.browser, &stage.panes[0]);
    stage.focus(0).await;
    stage.set_modes("\x1b[?1002h\x1b[?1006h").await;
    let (from, to) = (stage.cell(2, 1).await, stage.cell(3, 1).await);
    browser.drag(from, to).await;
    pane.gets("\x1b[<0;3;2M\x1b[<32;4;2M\x1b[<0;4;2m").await;
    stage.wheel(to, -51.0).await;
    pane.gets("\x1b[<64;4;2M").await;

    // The modes outlast a reload, and Shift keeps a drag from the program.
    browser.reload().await;
    stage.until_text("modes 1").await;
    browser.allow_clipboard().await;
    stage.drag_with(thirtyfour::Key::Shift, (0, 0), (5, 0)).await;
    stage.copies("modes").await;
    browser.click_at(from).await;
    pane.gets("\x1b[<0;3;2M\x1b[<0;3;2m").await;

    stage.set_modes("\x1b[?1002l\x1b[?1004h\x1b[?1049h\x1b[?1007h").await;
    stage.wheel(to, 34.0).await;
    pane.gets("\x1b[B\x1b[B").await;
    stage.focus(1).await;
    stage.focus(0).await;
    pane.gets("\x1b[O\x1b[I").await;

    stage.set_modes("\x1b[?1003h").await;
    stage.hover(from).await;
    pane.gets("\x1b[<35;3;2M").await;
    stage.set_modes("\x1b[?1003l").await;
    stage.hover(to).await;
    browser.press("ctrl+c").await;
    pane.gets("\x03").await;
}

#[tokio::test]
async fn links_show_their_target_and_only_safe_ones_open() {
    let stage = Stage::open(Engine::Chromium, 1).await;
    let browser = &stage.browser;
    let long = format!("https://long.test/{}", "x".repeat(200));
    let marked = |target, text| format!("\x1b]8;;{target}\x1b\\{text}\x1b]8;;\x1b\\\n");
    let (bad, good) = (marked("javascript:alert(1)", "<b>bad</b>"), marked("https://real.test/a;b", "good"));
    stage.panes[0].print(&format!("{bad}{good}{long}."));
    stage.until_text("x.").await;
    assert_eq!(browser.texts(".rows > *").await[0], "<b>bad</b>");
    // Nothing is really opened: the test has no business on those hosts.
    browser.run("window.opened = []; window.open = (...args) => (opened.push(args), null)").await;

    for (row, target) in [(0, "javascript:alert(1)"), (1, "https://real.test/a;b"), (3, &long)] {
        let point = stage.cell(1, row).await;
        stage.hover(point).await;
        browser.until_text(".terminal-link", target).await;
        browser.click_at(point).await;
        let control = thirtyfour::Key::Control;
        browser.actions().key_down(control.clone()).click().key_up(control).perform().await.unwrap();
    }
    browser.keep_picture("link").await;
    let opened = [["https://real.test/a;b", "_blank", "noreferrer"], [&long, "_blank", "noreferrer"]];
    assert_eq!(browser.run("return opened").await, json!(opened));
}
