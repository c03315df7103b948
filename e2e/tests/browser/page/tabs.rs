//! Many tabs, several pages, and a page that is slow to listen.

use overpane_e2e::browser::{Browser, Engine};
use overpane_e2e::patience::until_seen;
use overpane_e2e::stand_in::{boxed, with_boxed_agent};

use super::Visit;
use super::layout::saved_layout;
use crate::driving::click_in_view;

/// A press on the second row, with no release.
const PRESS: &str = "const item = document.querySelector('[data-item=p2]'), box = item.getBoundingClientRect();
    const init = {bubbles: true, isPrimary: true, pointerType: 'mouse', clientX: box.x + 9, clientY: box.y + 9};
    item.dispatchEvent(new PointerEvent('pointerdown', {...init, buttons: 1}))";

#[tokio::test]
async fn a_press_whose_release_the_page_missed_is_no_drag() {
    let visit = Visit::with_shells(&["api", "web"]).await;
    let browser = &visit.browser;
    browser.run(PRESS).await;
    browser.click_at(browser.area(".stage").await.at(0.9, 0.5)).await;
    visit.round_trip("still").await;
    visit.until_shown(&["p1"]).await;
    assert_eq!(browser.texts(".drop-hint").await, [""; 0]);
}

#[tokio::test]
async fn a_click_whose_release_the_page_missed_is_saved() {
    let visit = Visit::with_shells(&["api", "web"]).await;
    visit.browser.run(&format!("{PRESS}; item.click()")).await;
    until_seen("the layout to be saved", async || saved_layout(&visit.server), |saved| saved.contains("p2"))
        .await;
}

#[tokio::test]
async fn a_drag_that_is_over_before_a_busy_page_has_handled_its_press_counts() {
    let visit = Visit::with_shells(&["api", "web"]).await;
    let (x, y) = visit.browser.area(".stage").await.at(0.9, 0.5);
    let rest = format!(
        "for (const [name, buttons] of [['pointermove', 1], ['pointerup', 0]])
            document.body.dispatchEvent(new PointerEvent(name, {{...init, buttons, clientX: {x}, clientY: {y}}}))"
    );
    visit.browser.run(&format!("{PRESS}; {rest}")).await;
    visit.until_shown(&["p1", "p2"]).await;
}

#[tokio::test]
async fn a_split_in_one_page_outlasts_a_click_in_another() {
    let visit = Visit::with_shells(&["api", "web", "docs"]).await;
    let Visit { browser, server, .. } = &visit;
    let until_saved = async |pane: &str| {
        until_seen("the layout to be saved", async || saved_layout(server), |saved| saved.contains(pane))
            .await
    };
    until_saved("p1").await;
    let other = Browser::start(Engine::Chromium).await;
    other.open(&server.link(None)).await;
    other.area("[data-pane=p1]").await;

    let stage = browser.area(".stage").await;
    browser.drag(browser.area("[data-item=p2]").await.middle(), stage.at(0.9, 0.5)).await;
    until_saved("p2").await;
    other.click("[data-item=p3]").await;
    until_saved("p3").await;
    browser.reload().await;
    visit.until_shown(&["p1", "p2"]).await;
    assert_eq!(browser.texts(".tab .name").await, ["web", "docs"]);
}

#[tokio::test]
async fn among_twelve_tabs_one_that_waits_stays_in_sight_and_all_can_be_reached() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let Visit { browser, server, .. } = &visit;
    visit.sign_in(Some(&boxed(server, &["--name", "orders-index"]))).await;
    for number in 2..=12 {
        let pane = server.run(&["--name", &format!("a-shell-of-many-{number}"), "cat"]);
        click_in_view(browser, &format!("[data-item={pane}]")).await;
        visit.until_shown(&[&pane]).await;
    }
    server.ok(&["prompt", "p1", "ask make"]);
    let waiting = browser.area(".tab.waits .to-tab").await;
    visit.keep_pictures("twelve-tabs").await;
    browser.click_at(waiting.middle()).await;
    visit.until_shown(&["p1"]).await;
    browser.click(".all-tabs").await;
    browser.until_count(".tab-list .row", 12).await;
    visit.keep_pictures("twelve-tabs-list").await;
    visit.click(".tab-list", "many-11").await;
    visit.until_shown(&["p11"]).await;
}
