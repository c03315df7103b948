//! What counts as seen.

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
