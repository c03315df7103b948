//! From a link to a terminal.

use overpane_e2e::browser::Engine;
use overpane_e2e::server::Server;
use serde_json::json;

use super::{PAINT, Visit};

#[tokio::test]
async fn a_link_leads_to_a_working_terminal_in_every_engine() {
    for engine in Engine::ALL {
        let visit = Visit::prepare(engine, Server::start).await;
        visit.start_shells(&["first"]).await;
        visit.browser.type_text(&format!("{PAINT}\n")).await;
        visit.until_green().await;

        visit.browser.press("ctrl+shift+d").await;
        visit.until_launcher().await;
        visit.browser.keep_picture(&format!("engine-{engine:?}")).await;
        visit.browser.type_text("bash\n").await;
        visit.until_focus("p2").await;
        visit.until_screen("$").await;
        visit.round_trip("second").await;
        visit.relay.go_down();
        visit.until_offline(true).await;
        visit.relay.release();
        visit.until_offline(false).await;
        visit.round_trip("again").await;
    }
}

#[tokio::test]
async fn only_a_fresh_link_signs_in_and_its_secret_leaves_the_address() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let Visit { browser, relay, server } = &visit;
    let pane = server.shell();
    visit.open("/").await;
    browser.until_text(".signed-out", "overpane url").await;
    visit.keep_pictures("signed-out").await;

    // From here to a link only the fragment changes, so the page is not loaded again.
    visit.open("/#login=wrong").await;
    browser.until_text(".signed-out .failure", "That link did not work").await;
    let link = relay.via(&server.link(None));
    browser.open(&link).await;
    visit.until_focus(&pane).await;
    assert_eq!(browser.run("return location.hash").await, "");

    browser.open(&link).await;
    visit.until_focus(&pane).await;
    visit.round_trip("used").await;
    assert_eq!(browser.run("return location.hash").await, "");
    assert_eq!(browser.texts(".toast").await, [""; 0]);

    browser.cdp("Network.clearBrowserCookies", json!({})).await;
    browser.reload().await;
    browser.until_text(".signed-out", "overpane url").await;
    visit.assert_quiet_but_for(&["status of 401", "WebSocket connection to"]).await;
}

#[tokio::test]
async fn a_reload_draws_the_pane_with_one_socket_and_no_request() {
    let visit = Visit::with_shells(&["first", "second"]).await;
    visit.open("/pane/p2").await;
    visit.until_focus("p2").await;
    visit.browser.type_text(&format!("{PAINT}\n")).await;
    visit.until_green().await;
    visit
        .browser
        .until("performance.getEntriesByType('resource').some(r => r.name.endsWith('/layout'))")
        .await;

    let sockets = visit.relay.sockets();
    visit.browser.before_load("window.asked = []; window.fetch = (real => (...args) => (asked.push(`${args[0]}`), real(...args)))(fetch)").await;
    visit.browser.reload().await;
    visit.until_green().await;
    assert_eq!(visit.browser.run("return asked.filter(url => !url.endsWith('.wasm'))").await, json!([]));
    assert_eq!(visit.relay.sockets(), sockets + 1);

    visit.open("/pane/p9").await;
    visit.browser.until_text(".toast", "There is no pane p9").await;
    visit.until_focus("p2").await;
    visit.assert_quiet_but_for(&[]).await;
}
