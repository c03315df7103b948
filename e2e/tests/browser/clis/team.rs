//! An owner, an operator on a tablet and a screen on the wall, all at once and over TLS.

use overpane_e2e::browser::{Browser, Engine, Options, TABLET};
use overpane_shared::agent::AgentState::Done;
use overpane_shared::prompt::Takes;

use super::cards::ALLOW;
use super::desk::{Desk, PANE};
use super::profiles::CLAUDE;

/// A closed card soon leaves, so what it says is kept for the test to read.
const KEEP_OUTCOME: &str = "new MutationObserver(() => {
        const outcome = document.querySelector('.decision-card .outcome');
        if (outcome?.checkVisibility()) window.outcome = outcome.textContent;
    }).observe(document.body, {childList: true, subtree: true, characterData: true})";

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn the_wall_shows_a_request_a_tablet_allows_it_and_the_owner_sees_who_did() {
    let trusting =
        Options { args: vec!["--ignore-certificate-errors".to_owned()], ..Engine::Chromium.into() };
    let Some(desk) = Desk::prepare_with(&CLAUDE, &["--tls"], trusting.clone()).await else { return };
    let (owner, server) = (&desk.browser, &desk.server);
    desk.launch().await;
    owner.run(KEEP_OUTCOME).await;
    let size = (desk.pane().cols, desk.pane().rows);

    let (tablet, wall) = (Browser::start(trusting.clone()).await, Browser::start(trusting).await);
    tablet.become_touch_screen(TABLET).await;
    tablet.open(&server.invite("ana", "operator")).await;
    tablet.until("location.protocol == 'https:' && document.querySelector('.key-bar')").await;
    wall.open(server.ok(&["url", "--wall"]).trim()).await;
    wall.area(".tile[data-state=ready]").await;

    server.wait_until(PANE, |pane| pane.readiness.takes == Takes::Now);
    server.ok(&["prompt", PANE, ALLOW.0]);
    wall.until_text(".tile.large[data-state=needs_you] > footer", "touch allowed").await;
    assert_eq!(wall.texts("[data-choice]").await, [""; 0]);
    for person in [owner, &tablet] {
        person
            .until_text(".decision-card[data-armed=true]:has([data-choice]) .matter", "touch allowed")
            .await;
    }
    for (name, browser) in [("owner", owner), ("tablet", &tablet), ("wall", &wall)] {
        browser.keep_picture(&format!("team-{name}")).await;
    }
    let file = server.home().join("shop/allowed");
    assert!(!file.exists());

    tablet.tap("[data-choice=allow][aria-disabled=false]").await;
    owner.until_value("window.outcome", |outcome| outcome == "ana allowed it.").await;
    desk.until_agent(|agent| agent.state == Done && agent.activity.answer.as_deref() == Some(ALLOW.1));
    assert!(file.exists());
    wall.area(".tile[data-state=done]:not(.large)").await;
    assert_eq!((desk.pane().cols, desk.pane().rows), size, "only the owner drove");
    owner.click(".you").await;
    owner.click_button(".people nav", "Activity").await;
    owner.until_text(".deeds", "ana said yes to claude").await;
    for browser in [owner, &tablet, &wall] {
        assert_eq!(browser.errors().await, [""; 0]);
    }
}
