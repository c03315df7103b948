//! A sandbox's cards about hosts, and its list of them.

use overpane_e2e::browser::{Engine, PHONE, TABLET};
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::site::Site;

use super::Visit;

#[tokio::test]
async fn on_a_phone_the_inbox_allows_a_host_and_the_sandboxs_dialog_forgets_that() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let (Visit { browser, server, .. }, site) = (&visit, Site::start());
    Repo::with(server, "shop", &[("a", "1\n")]);
    let pane = server.run(&["--sandbox", "--cwd", "shop", "bash"]);
    server.wait_for(&pane, "$");
    visit.sign_in(Some(&pane)).await;
    server.enter(&pane, &format!("git branch idea; until curl -sf {}; do :; done", site.url()));
    browser.until_text(".decision-card", &site.host()).await;
    browser.until("document.title.includes('1')").await;
    visit.keep_pictures("host-card").await;

    browser.become_touch_screen(PHONE).await;
    visit.open("/inbox").await;
    browser.until_count(".inbox [data-waiting]", 1).await;
    visit.keep_pictures("host-card-phone").await;
    browser.operate("[data-choice=project][aria-disabled=false]", "For the project").await;
    server.wait_for(&pane, "hello");

    browser.become_touch_screen(TABLET).await;
    visit.open(&format!("/pane/{pane}")).await;
    browser.operate(".confinement", "").await;
    browser.until_text("dialog .host-row", "allowed for the project").await;
    browser.until_text("dialog.sandbox", "heads/idea").await;
    visit.keep_pictures("sandbox-hosts").await;
    browser.operate("dialog .host-row button", "Forget").await;
    browser.until_count("dialog .host-row", 0).await;
    assert_eq!(server.show(&pane).sandbox.unwrap().answers, []);
    visit.assert_quiet_but_for(&[]).await;
}
