//! The sidebar, its preview, the inbox and the counts.

use overpane_shared::agent::AgentState;
use overpane_shared::pane::Happening;

use crate::page::Visit;

const ICON: &str = "document.querySelector('link[rel=icon]').getAttribute('href')";

#[tokio::test]
async fn who_waits_comes_first_everywhere_and_one_key_goes_round_them() {
    let visit = Visit::with_agents(&["flaky-login", "bump-deps", "reference", "checkout", "orders"]).await;
    let browser = &visit.browser;
    let own_icon = browser.run(&format!("return {ICON}")).await;
    visit.open("/inbox").await;
    browser.until_text(".inbox", "Nothing waits for you").await;
    visit.keep_pictures("inbox-empty").await;

    visit.begin("p1", "Find out why the login test fails");
    visit.finish("p2", "Bump the dependencies", "Updated 3 crates. All tests pass.");
    visit.fail("p3");
    visit.ask("p5");
    visit.act("p4", "status blocked:kind=auth", AgentState::Blocked);
    visit.until_order("data-waiting", &["p5", "p4", "p3", "p2"]).await;
    visit.until_order("data-row", &["p5", "p4", "p1", "p2", "p3"]).await;
    visit.until_title("◆2 ✕1 ✓1 Inbox · overpane").await;
    browser.until(&format!("decodeURIComponent({ICON}).includes('>2</text>')")).await;
    browser.until_text("[data-waiting=p5]", "sqlx migrate run").await;
    browser.until_text("[data-waiting=p5] .heading .detail", "~").await;
    browser.until_text("[data-row=p1]", "Find out why the login test fails").await;
    browser.until_count("[data-row] .unseen", 2).await;
    let waited = browser.texts("[data-row=p5] time").await.remove(0);
    let time = "document.querySelector('[data-row=p5] time').textContent";
    browser.until_value(time, |now| *now != waited).await;
    visit.keep_pictures("inbox").await;

    for pane in ["p5", "p4", "p3", "p2"] {
        browser.press("ctrl+shift+a").await;
        visit.until_focus(pane).await;
        if pane == "p3" {
            visit.until_seen(pane);
            browser.until_count("[data-row=p3] .unseen", 0).await;
            // It has left the round, which starts over.
            for pane in ["p5", "p4"] {
                browser.press("ctrl+shift+a").await;
                visit.until_focus(pane).await;
            }
        }
    }
    visit.until_title("◆2 bump-deps · overpane").await;

    browser.press("ctrl+shift+m").await;
    browser.click("[data-waiting=p5] .name").await;
    visit.until_focus("p5").await;
    visit.until_seen("p5");
    browser.until_text("[data-pane=p5][data-state=needs_you] .pane-header", "needs you: permission").await;
    visit.until_order("data-row", &["p5", "p4", "p1", "p2", "p3"]).await;
    browser.until_count(".tab .mark:is(.needs_you, .blocked)", 2).await;
    visit.keep_pictures("needs-you").await;

    visit.act("p4", "status idle", AgentState::Ready);
    visit.act("p5", r#"event PostToolUse "$T"; status working"#, AgentState::Working);
    visit.until_title("orders · overpane").await;
    browser.until_value(ICON, |icon| *icon == own_icon).await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn a_preview_is_live_but_does_not_size_the_pane_or_count_as_looking() {
    let visit = Visit::with_agents(&["shown", "hidden"]).await;
    let Visit { browser, server, .. } = &visit;
    let before = server.show("p2");
    visit.point_at("[data-row=p2]").await;
    browser.until_count(".preview .rows", 1).await;
    visit.finish("p2", "Bump the dependencies", "Done");
    server.enter("p2", r"printf '\e[32mlive-%s\e[0m\n' $((6*7))");
    browser.until_text(".preview", "live-42").await;
    visit.keep_pictures("preview").await;
    visit.linger().await;
    let after = server.show("p2");
    assert_eq!((after.cols, after.rows, visit.is_seen("p2")), (before.cols, before.rows, false));
    let unwatched = |what| matches!(what, Happening::Alert { watched: false, .. });
    assert!(server.events(None).into_iter().any(|event| unwatched(event.what)));
    visit.until_shown(&["p1"]).await;

    visit.point_at(".pane-body").await;
    browser.until_count(".preview", 0).await;
    browser.run("document.querySelector('[data-item=p1]').focus()").await;
    browser.press("tab").await;
    browser.until_text(".preview", "live-42").await;
    browser.press("enter").await;
    visit.until_focus("p2").await;
    browser.until_count(".preview", 0).await;
    server.enter("p2", "echo staged-$((6*7))");
    visit.until_screen("staged-42").await;
    visit.until_seen("p2");
    visit.assert_quiet_but_for(&[]).await;
}
