//! Colleagues: their faces, taking over, following, and what a viewer gets.

use overpane_e2e::browser::{Browser, Engine, PHONE, TABLET};

use super::{DESK, Tour, command};
use crate::page::Visit;

#[tokio::test]
#[ignore = "run by ./x screenshots"]
async fn colleagues_and_viewers_fit_every_screen() {
    for size in [PHONE, TABLET, DESK] {
        let visit = Visit::with_boxed(&["orders-index", "flaky-login"]).await;
        let Visit { browser, server, relay } = &visit;
        visit.request("p1", &command("sqlx migrate run")).await;
        let mut tour = Tour::begin(&visit, size).await;
        tour.open_pane("p2", "Try something").await;

        let colleague = Browser::start(Engine::Chromium).await;
        colleague.open(&server.invite("ana", "operator").replace("/#", "/pane/p2#")).await;
        colleague.until_text(".standing", "owner drives").await;
        tour.keep("presence", ".pane .face[data-person=ana]").await;
        colleague.click(".take-over").await;
        browser.until_text(".toast", "ana took over").await;
        tour.keep("taken-over", ".take-over").await;
        // On a phone it lies over the header until it goes.
        browser.until_count(".toast", 0).await;
        browser.click(".pane .face[data-person=ana]").await;
        tour.keep("following", ".following").await;

        browser.open("about:blank").await;
        browser.open(&relay.via(&server.invite("guest", "viewer").replace("/#", "/pane/p1/terminal#"))).await;
        visit.click(".other-person", "Use the link").await;
        visit.until_screen("proceed").await;
        browser.click(".decision-card [aria-label=Unfold]").await;
        tour.keep("viewer", ".focused .decision-card .matter").await;
        tour.open("/inbox").await;
        tour.keep("viewer-inbox", ".inbox .decision-card").await;
        tour.end();
    }
}
