//! Scrolling, selecting across history, and what becomes of both when things change.

use overpane_e2e::browser::Engine;
use overpane_e2e::patience::until_seen;

use super::stage::{SELECTED, Stage};

/// The background of the current match.
const CURRENT: [u8; 3] = [0x56, 0xc8, 0xd8];

fn lines(numbers: std::ops::Range<usize>) -> String {
    numbers.map(|number| format!("line {number}\n")).collect()
}

async fn with_history() -> Stage {
    let stage = Stage::open(Engine::Chromium, 1).await;
    stage.browser.allow_clipboard().await;
    stage.panes[0].print(&lines(0..2000));
    stage.until_text("line 1999").await;
    stage
}

async fn until_top(stage: &Stage, text: &str) {
    stage.browser.until_value("document.querySelector('.rows > *').textContent", |top| top == text).await;
}

#[tokio::test]
async fn history_scrolls_by_the_pixel_and_is_copied_across_screens() {
    let stage = with_history().await;
    let browser = &stage.browser;
    let middle = stage.cell(40, 10).await;
    let before = stage.until_panes("text", |_| true).await.remove(0);
    stage.wheel(middle, -5.0).await;
    let moved_by_five = |now: &[overpane_e2e::browser::Picture]| {
        (0..100).all(|x| (20..200).all(|y| now[0].pixel(x, y + 5) == before.pixel(x, y)))
    };
    stage.until_panes("the text five pixels lower", moved_by_five).await;
    browser.keep_picture("scrolled").await;

    let track = browser.area(".terminal-scrollbar").await;
    browser.drag(browser.area(".terminal-scrollbar > *").await.middle(), track.at(0.5, 0.0)).await;
    until_top(&stage, "line 0").await;

    // Held beyond the bottom edge, a drag scrolls on to the end.
    browser.click(".terminal-to-bottom").await;
    stage.until_text("line 1999").await;
    for _ in 0..2 {
        browser.press("shift+pageup").await;
    }
    let first = 2001 - stage.size().1 - 2 * (stage.size().1 - 1);
    until_top(&stage, &format!("line {first}")).await;
    stage.hover(stage.cell(0, 0).await).await;
    let (x, y) = browser.area(".terminal").await.at(0.5, 1.0);
    browser.actions().click_and_hold().move_to(x as i64, y as i64 - 1).perform().await.unwrap();
    browser.until("document.querySelector('.terminal-to-bottom').hidden").await;
    browser.actions().release().perform().await.unwrap();
    stage.copies(&lines(first..2000)).await;

    // Most of these rows have never been on this page.
    stage.command("Select all").await;
    browser.until("document.activeElement.matches('.terminal-input')").await;
    stage.copies(lines(0..2000).trim_end()).await;

    browser.press("shift+home").await;
    until_top(&stage, "line 0").await;
    browser.type_text("x").await;
    stage.until_text("line 1999").await;
}

#[tokio::test]
async fn scroll_and_selection_outlast_output_and_a_reconnect_but_not_a_new_screen() {
    let stage = with_history().await;
    let (browser, pane) = (&stage.browser, &stage.panes[0]);
    let choose = async || {
        browser.press("shift+home").await;
        until_top(&stage, "line 0").await;
        browser.drag(stage.cell(0, 3).await, stage.cell(6, 4).await).await;
        stage.until_panes("a highlight", |panes| panes[0].count(SELECTED) > 1000).await;
    };
    choose().await;
    let sockets = stage.relay.sockets();
    stage.relay.go_down();
    pane.print(&lines(2000..2100));
    overpane_e2e::patience::until("a retry", async || stage.relay.sockets() > sockets).await;
    stage.relay.release();
    stage.until_online().await;
    until_top(&stage, "line 0").await;
    stage.copies("line 3\nline 4").await;
    browser.press("shift+end").await;
    stage.until_text("line 2099").await;

    choose().await;
    pane.print("\x1b[?1049h\x1b[Hfull screen");
    until_top(&stage, "full screen").await;
    stage.until_panes("no highlight", |panes| panes[0].count(SELECTED) < 20).await;
    pane.print("\x1b[?1049l");
    stage.until_text("line 2099").await;
}

#[tokio::test]
async fn the_view_the_selection_and_a_match_stay_on_their_text_through_resizes() {
    let stage = Stage::open(Engine::Chromium, 1).await;
    let browser = &stage.browser;
    browser.allow_clipboard().await;
    let line = |number: usize| format!("line {number} {} end {number}.", "-".repeat(90));
    stage.panes[0].print(&(0..900).map(|number| line(number) + "\n").collect::<String>());
    stage.until_text("end 899").await;
    let resize = async |width, height| {
        let before = stage.size();
        browser.set_viewport(width, height).await;
        until_seen("another size", async || stage.size(), |size| *size != before).await;
        let rows = stage.size().1;
        browser
            .until(&format!("Math.abs(document.querySelector('.rows').children.length - {rows}) < 2"))
            .await;
    };
    browser.press("shift+pageup").await;
    let first = 901 - stage.size().1 - (stage.size().1 - 1);
    until_top(&stage, &line(first)).await;
    browser.drag(stage.cell(5, 2).await, stage.cell(120, 3).await).await;
    let selected = format!("{}\n{}", &line(first + 2)[5..], line(first + 3));
    stage.copies(&selected).await;
    for (width, height) in [(900, 600), (1400, 500), (800, 720)] {
        resize(width, height).await;
        let top = "document.querySelector('.rows > *').textContent";
        browser.until(&format!("{top}.startsWith('line {first} ')")).await;
        browser.run("await navigator.clipboard.writeText('')").await;
        stage.copies(&selected).await;
    }

    browser.press("ctrl+shift+f").await;
    browser.type_text("end 123.").await;
    for (width, height) in [(1280, 650), (850, 600)] {
        stage.until_text("end 123.").await;
        resize(width, height).await;
        stage.until_text("end 123.").await;
        stage.until_panes("the match", |panes| (500..8 * 8 * 17).contains(&panes[0].count(CURRENT))).await;
    }
}

#[tokio::test]
async fn a_match_in_history_is_brought_into_view_and_marked() {
    let stage = with_history().await;
    stage.browser.press("ctrl+shift+f").await;
    stage.browser.type_text("line 123").await;
    stage.until_text("line 1239").await;
    stage
        .until_panes("the current match", |panes| (500..8 * 8 * 17).contains(&panes[0].count(CURRENT)))
        .await;
    stage.browser.keep_picture("matches").await;
}
