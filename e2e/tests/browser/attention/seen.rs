//! What counts as seen, and the digest of what was not.

use crate::page::{OUTAGE, Visit};

#[tokio::test]
async fn only_a_present_person_with_the_pane_in_view_has_seen_it() {
    let visit = Visit::with_agents(&["api"]).await;
    let browser = &visit.browser;
    visit.until_seen("p1");
    visit.look_away().await;
    visit.finish("p1", "one", "Done");
    visit.until_state("p1", "done").await;
    visit.linger().await;
    assert!(!visit.is_seen("p1"), "with nobody there");
    browser.press("shift").await;
    visit.until_seen("p1");
    assert_eq!(browser.texts(".digest").await, [""; 0], "a glance away from this very pane needs none");

    browser.press("ctrl+shift+m").await;
    browser.until_count(".inbox", 1).await;
    visit.finish("p1", "two", "Done");
    visit.until_order("data-waiting", &["p1"]).await;
    visit.linger().await;
    assert!(!visit.is_seen("p1"), "behind the inbox");

    visit.relay.go_down();
    visit.until_offline(true).await;
    browser.press("ctrl+shift+a").await;
    visit.until_shown(&["p1"]).await;
    visit.linger().await;
    assert!(!visit.is_seen("p1"), "offline");
    visit.relay.release();
    visit.until_seen("p1");
    visit.assert_quiet_but_for(OUTAGE).await;
}

#[tokio::test]
async fn a_digest_tells_once_what_happened_while_the_tab_was_closed_or_left() {
    let visit = Visit::with_agents(&["api", "bump-deps", "reference", "orders"]).await;
    let browser = &visit.browser;
    visit.finish("p2", "Before leaving", "Known already");
    let last = visit.server.cursor();
    browser.until_value("localStorage['overpane.cursor']", |cursor| *cursor == last).await;
    browser.open("about:blank").await;
    visit.fail("p3");
    visit.ask("p4");
    visit.finish("p1", "Bump the dependencies", "Updated 3 crates");

    visit.open("/").await;
    browser.until_count(".digest a", 3).await;
    assert_eq!(browser.texts(".digest .name").await, ["reference", "orders", "api"]);
    for (pane, text) in [("p3", "failed"), ("p4", "needs you"), ("p1", "done")] {
        browser.until_text(&format!(".digest [href='pane/{pane}']"), text).await;
    }
    visit.keep_pictures("digest").await;
    browser.click(".digest [href='pane/p4']").await;
    visit.until_focus("p4").await;
    browser.until_count(".digest a", 2).await;
    browser.click(".digest [aria-label=Dismiss]").await;
    browser.until_count(".digest", 0).await;

    visit.look_away().await;
    visit.finish("p2", "Again", "News");
    browser.until_text("[data-row=p2]", "News").await;
    browser.press("shift").await;
    browser.until_text(".digest", "bump-deps").await;
    assert_eq!(browser.texts(".digest .name").await, ["bump-deps"]);
    visit.assert_quiet_but_for(&[]).await;
}
