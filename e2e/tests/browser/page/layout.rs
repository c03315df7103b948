//! Tabs and splits.

use overpane_e2e::browser::near;
use overpane_e2e::patience::{until, until_seen};
use overpane_e2e::server::Server;
use overpane_e2e::viewer::Viewer;
use overpane_shared::socket::Notice;

use super::{GREEN, PAINT, Visit};

impl Visit {
    async fn until_width(&self, pane: &str, share: f64) {
        let width = self.browser.area(".stage").await.width * share;
        until_seen("a pane's width", async || self.pane(pane).await, |area| (area.width - width).abs() < 2.0)
            .await;
    }
}

/// What a new page would be given.
pub fn saved_layout(server: &Server) -> String {
    let mut viewer = Viewer::connect(server);
    viewer.until(|viewer| !viewer.notices.is_empty());
    let Notice::Hello(hello) = viewer.notices.remove(0) else { panic!("no greeting") };
    hello.layout.unwrap_or_default()
}

#[tokio::test]
async fn the_keyboard_splits_moves_resizes_zooms_and_turns_tabs() {
    let visit = Visit::with_shells(&["first"]).await;
    let Visit { browser, server, .. } = &visit;
    browser.run("window.first = document.querySelector('[data-pane] textarea')").await;
    for (keys, pane) in [("ctrl+shift+d", "p2"), ("ctrl+shift+s", "p3")] {
        browser.press(keys).await;
        visit.until_keyboard_in(".launcher").await;
        browser.press("enter").await;
        visit.until_focus(pane).await;
    }
    let (first, second, third) = (visit.pane("p1").await, visit.pane("p2").await, visit.pane("p3").await);
    assert_eq!([second.x, third.x, third.y], [first.at(1.0, 0.0).0, second.x, second.at(0.0, 1.0).1]);

    for (keys, pane) in [("ctrl+shift+up", "p2"), ("ctrl+shift+left", "p1")] {
        browser.press(keys).await;
        visit.until_focus(pane).await;
    }
    let cols = server.wait_until("p1", |pane| pane.cols < 70).cols;
    browser.press("ctrl+shift+g").await;
    visit.until_width("p1", 0.55).await;
    server.wait_until("p1", |pane| pane.cols > cols);
    browser.press("ctrl+shift+z").await;
    visit.until_shown(&["p1"]).await;
    browser.press("ctrl+shift+z").await;
    visit.until_shown(&["p1", "p2", "p3"]).await;
    assert_eq!(browser.run("return first.isConnected").await, true, "the first pane was mounted again");

    visit.command("Move to a new tab").await;
    visit.until_shown(&["p1"]).await;
    browser.press("ctrl+shift+h").await;
    visit.until_shown(&["p2", "p3"]).await;
    browser.press("ctrl+shift+l").await;
    visit.until_focus("p1").await;
    browser.press("ctrl+shift+x").await;
    visit.until_shown(&["p2", "p3"]).await;
    assert_eq!(browser.texts(".tab").await.len(), 1);

    // Hiding ended nothing, and no shortcut reached a program.
    for pane in ["p1", "p2", "p3"] {
        server.wait_for(pane, "$");
        server.enter(pane, "echo $((6*7))");
        assert_eq!(server.wait_for(pane, "42\n$").trim(), "$ echo $((6*7))\n42\n$");
    }
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn the_mouse_arranges_panes_and_the_arrangement_is_saved() {
    let visit = Visit::with_shells(&["api", "web", "docs"]).await;
    let Visit { browser, server, .. } = &visit;
    let stage = browser.area(".stage").await;
    browser.drag(browser.area("[data-item=p2]").await.middle(), stage.at(0.9, 0.5)).await;
    visit.until_focus("p2").await;
    browser.drag(stage.middle(), stage.at(0.3, 0.5)).await;
    visit.until_width("p1", 0.3).await;
    visit.until_focus("p2").await;

    let (from, to) = (browser.area("[data-item=p3]").await.middle(), visit.pane("p2").await.at(0.5, 0.9));
    let held = browser.actions().move_to(from.0 as i64, from.1 as i64).click_and_hold();
    held.move_to(to.0 as i64, to.1 as i64).perform().await.unwrap();
    let hint = browser.area(".drop-hint").await;
    visit.keep_pictures("dragging").await;
    browser.actions().release().perform().await.unwrap();
    visit.until_focus("p3").await;
    assert_eq!(visit.pane("p3").await, hint);

    // A move that changes no size must still move the pixels.
    server.wait_until("p3", |pane| pane.rows < 20);
    browser.type_text(&format!("{PAINT}\n")).await;
    browser.until_picture("green below", |picture| near(picture.at(hint.middle()), GREEN)).await;
    let upper = visit.pane("p2").await;
    browser.drag(browser.area("[data-pane=p3] .grip").await.middle(), upper.at(0.5, 0.2)).await;
    browser
        .until_picture("green only above", |picture| {
            near(picture.at(upper.middle()), GREEN) && !near(picture.at(hint.middle()), GREEN)
        })
        .await;

    browser.click_at(visit.pane("p1").await.middle()).await;
    visit.until_focus("p1").await;
    until("the layout to be saved", async || saved_layout(server).contains(r#""focus":"p1""#)).await;
    visit.open("/").await;
    visit.until_focus("p1").await;
    assert_eq!(visit.pane("p3").await, upper);

    browser.drag(browser.area("[data-pane=p1] .grip").await.middle(), stage.at(0.5, -0.03)).await;
    visit.until_shown(&["p1"]).await;
    browser.click(".to-tab").await;
    visit.until_shown(&["p2", "p3"]).await;

    // A pane that goes while no page is open leaves no empty half.
    let has_both_tabs =
        |saved: &String| saved.matches("focus").count() == 2 && saved.contains(r#""active":0"#);
    until_seen("the layout to be saved", async || saved_layout(server), has_both_tabs).await;
    browser.open("about:blank").await;
    server.ok(&["kill", "p3"]);
    server.wait_for_exit("p3");
    server.ok(&["rm", "p3"]);
    visit.open("/pane/p2").await;
    visit.until_shown(&["p2"]).await;
    assert_eq!(visit.pane("p2").await, stage);
    visit.assert_quiet_but_for(&[]).await;
}
