//! The page as a phone's app.

use overpane_e2e::browser::{Browser, Options, PHONE};
use overpane_e2e::nginx::{Nginx, UPGRADES};
use overpane_e2e::patience::until;
use overpane_e2e::server::Server;
use serde_json::json;

use crate::page::Visit;

#[tokio::test]
async fn it_can_be_installed_at_the_root_and_under_a_path() {
    let browser = Browser::start(Options::unshared_chromium()).await;
    let mut server = Server::start();
    let nginx = Nginx::start(&format!("location /x/ {{ proxy_pass {}/; {UPGRADES} }}", server.origin()));
    let (pane, public) = (server.shell(), nginx.origin() + "/x");
    for (root, flags) in
        [(server.origin(), vec![]), (public.clone(), vec!["--public-url".to_owned(), public])]
    {
        browser.open("about:blank").await;
        server.stop();
        server.flags = flags;
        server.serve();
        browser.open(&server.link(Some(&pane))).await;
        browser.area("[data-pane]").await;
        let found = browser.cdp("Page.getAppManifest", json!({})).await;
        assert_eq!(found["errors"], json!([]));
        for field in ["id", "startUrl", "scope"] {
            assert_eq!(found["manifest"][field], format!("{root}/"), "{field}");
        }
        // Chromium fetches and decodes the icon for this.
        let obstacles = browser.cdp("Page.getInstallabilityErrors", json!({})).await;
        assert_eq!(obstacles["installabilityErrors"], json!([]));
        let icon = "const icon = new Image();
            icon.src = document.querySelector('[rel=apple-touch-icon]').href;
            await icon.decode();
            return icon.width";
        assert_eq!(browser.run(icon).await, 192);
    }
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
async fn a_phone_opens_on_the_inbox_and_sends_a_dictated_prompt_with_a_photo() {
    let visit = Visit::with_boxed(&["orders", "checkout"]).await;
    let Visit { browser, server, .. } = &visit;
    server.ok(&["resize", "p1", "120x40"]);
    browser.open("about:blank").await;
    browser.become_touch_screen(PHONE).await;
    visit.open("/").await;
    browser.until_text(".views [aria-current]", "Inbox").await;
    browser.until("location.pathname == '/inbox'").await;
    visit.until_fit_for_fingers(".views").await;

    browser.tap(".views button").await;
    browser.tap("[data-item=p2]").await;
    visit.until_shown(&["p2"]).await;
    browser.operate("[data-tool=Terminal]", "").await;
    visit.until_screen("Try something").await;
    visit.until_fit_for_fingers(".key-bar").await;
    visit.until_fit_for_fingers(".pane-header").await;
    assert_eq!(browser.run("return document.activeElement.tagName").await, "BODY", "a keyboard came up");
    browser.run("history.back()").await;
    browser.until_text(".views [aria-current]", "Panes").await;
    browser.tap("[data-item=p2]").await;

    // Dictation holds a composition open, which any write to the box would end.
    browser.tap(".compose textarea").await;
    visit.until_keyboard_in(".compose").await;
    for heard in ["cat", "cat > got"] {
        let end = heard.len();
        browser
            .cdp(
                "Input.imeSetComposition",
                json!({"text": heard, "selectionStart": end, "selectionEnd": end}),
            )
            .await;
        browser.until(&format!("localStorage['overpane.drafts'].includes('{heard}')")).await;
    }
    browser.cdp("Input.insertText", json!({"text": "cat >~/got"})).await;
    browser.pick_files(".compose [type=file]", &[server.write("IMG_1.jpg", "a photo")]).await;
    browser.until("document.querySelector('.compose textarea').value.includes('IMG_1.jpg')").await;
    browser.tap(".compose .primary[aria-disabled=false]").await;
    until("the photo", async || visit.file("p2", "got") == "a photo").await;
    assert!(visit.file("p2", "prompts").starts_with("cat >~/got /"));

    browser.tap("[aria-label=Back]").await;
    browser.until_text(".views [aria-current]", "Panes").await;
    let other = server.show("p1");
    assert_eq!((other.cols, other.rows), (120, 40));
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn a_window_that_becomes_narrow_leaves_its_hidden_panes_their_size() {
    let visit = Visit::with_boxed(&["orders", "checkout"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.command("tile all").await;
    visit.until_shown(&["p1", "p2"]).await;
    let half = server.wait_until("p2", |pane| pane.cols < 100).cols;
    browser.set_viewport(PHONE.0, PHONE.1).await;
    visit.until_shown(&["p1"]).await;
    server.wait_until("p1", |pane| (40..half).contains(&pane.cols));
    assert_eq!(server.show("p2").cols, half);
}
