//! A page whose server has become another build.

use std::process::Command;

use overpane_e2e::browser::Browser;
use overpane_e2e::server::Server;
use serde_json::json;

use super::Visit;

const BUILD: &str = "document.querySelector('meta[name=build]').content";
const NEXT_BUILD: &str = "0123456789abcdef";

/// Writes `next` into the server's home, and returns its build.
pub async fn prepare_next(browser: &Browser, server: &Server) -> &'static str {
    let build = browser.run(&format!("return {BUILD}")).await;
    // The same binary with another build's name stands in for the next release.
    let copy = format!("sed s/{}/{NEXT_BUILD}/g \"$0\" > next && chmod +x next", build.as_str().unwrap());
    let mut shell = Command::new("sh");
    shell.args(["-c", &copy]).arg(&server.program).env("LC_ALL", "C").current_dir(server.home());
    assert!(shell.status().unwrap().success());
    NEXT_BUILD
}

#[tokio::test]
async fn after_an_upgrade_the_page_reloads_unasked_once_the_new_one_answers() {
    let mut visit = Visit::with_shells(&["first"]).await;
    visit.round_trip("old").await;
    let build = visit.browser.run(&format!("return {BUILD}")).await;
    let (browser, server) = (&visit.browser, &mut visit.server);
    prepare_next(browser, server).await;

    browser
        .run("addEventListener('beforeunload', event => sessionStorage.asked = event.defaultPrevented)")
        .await;
    browser.cdp("Network.enable", json!({})).await;
    browser.cdp("Network.setBlockedURLs", json!({"urls": ["*/pane/p1"]})).await;
    server.stop();
    server.program = server.home().join("next");
    server.serve();
    browser.until_text(".offline", "reloads as soon as the new one answers").await;
    assert_eq!(browser.run(&format!("return {BUILD}")).await, build);

    browser.cdp("Network.setBlockedURLs", json!({"urls": []})).await;
    browser.until_value(BUILD, |build| build == NEXT_BUILD).await;
    assert_eq!(browser.run("return sessionStorage.asked").await, "false");
    visit.until_screen("old-42").await;
    visit.round_trip("new").await;
}

#[tokio::test]
async fn a_reload_that_does_not_bring_the_new_build_is_not_repeated() {
    let visit = Visit::with_shells(&["first"]).await;
    // As a cache would that keeps serving the old page.
    let stay_old = format!(
        "sessionStorage.loads = Number(sessionStorage.loads ?? 0) + 1;
        document.addEventListener('readystatechange', () => {BUILD} = 'old')"
    );
    visit.browser.before_load(&stay_old).await;
    visit.browser.reload().await;
    visit.browser.until_text(".message", "reloading did not bring it").await;
    let sockets = visit.relay.sockets();
    overpane_e2e::patience::until("more attempts", async || visit.relay.sockets() > sockets + 1).await;
    assert_eq!(visit.browser.run("return sessionStorage.loads").await, "2");
}
