//! Inviting, signing devices in and revoking them, and what each role's page offers.

use overpane_e2e::browser::{Browser, Engine};
use overpane_e2e::server::Server;
use serde_json::json;

use super::until_terminal;
use crate::page::Visit;

async fn secret(browser: &Browser) -> String {
    let value =
        browser.until_value("document.querySelector('[name=secret]').value", |value| value.is_string());
    value.await.as_str().unwrap().to_owned()
}

#[tokio::test]
async fn an_owner_invites_approves_a_code_reads_who_did_what_and_revokes() {
    let (owner, other) = (Browser::start(Engine::Chromium).await, Browser::start(Engine::Chromium).await);
    let server = Server::start();
    server.run(&["--name", "shown", "--", "bash", "-c", "echo hello; cat"]);
    server.run(&["--name", "hidden", "--", "cat"]);
    owner.open(&server.link(Some("p1"))).await;
    until_terminal(&owner, "p1", "hello").await;
    owner.click(".you").await;
    owner.until_text(".people [data-device]", "this device").await;

    owner.click_button(".people nav", "Invite").await;
    owner.until("document.activeElement.name == 'name'").await;
    owner.click_button(".people .roles", "operator").await;
    owner.until_text(".people", "has a shell in the account").await;
    owner.click_button(".people .roles", "viewer").await;
    owner.click_button(".people .reach", "shown").await;
    owner.click_button(".people", "Make a link").await;
    owner.until_text(".people .failure", "the name is empty").await;
    owner.keep_picture("people-invite").await;
    owner.click(".people [name=name]").await;
    owner.type_text("guest\n").await;
    other.open(&secret(&owner).await).await;
    owner.until("document.querySelector('.qr').naturalWidth").await;
    owner.keep_picture("people-invited").await;
    until_terminal(&other, "p1", "hello").await;
    assert_eq!(other.texts(".sidebar .item .name").await, ["shown"]);

    owner.click_button(".people", "Invite another").await;
    owner.until("document.activeElement.name == 'name'").await;
    owner.click_button(".people", "API token").await;
    owner.click(".people [name=name]").await;
    owner.type_text("script\n").await;
    assert!(secret(&owner).await.starts_with("op_"));

    owner.click_button(".people nav", "People").await;
    owner.until_text("[data-member=script]", "API token").await;
    owner.until_text("[data-member=guest]", "viewer of p1 · connected").await;
    owner.click_button("[data-member=guest] [data-device]", "Revoke").await;
    owner.area(".sure").await;
    owner.keep_picture("people-members").await;
    owner.click(".sure .danger").await;
    other.until_text(".signed-out", "was revoked").await;
    other.until("document.title == 'overpane' && !document.body.textContent.includes('hello')").await;
    owner.until_text("[data-member=guest]", "No device").await;

    other.until_count(".pairing .code", 1).await;
    other.keep_picture("people-revoked").await;
    owner.click_button(".people nav", "Devices").await;
    owner.until_text(".approve select", "as script").await;
    owner.click(".people [name=code]").await;
    owner.type_text("nonsense\n").await;
    owner.until_text(".approve .failure", "choose whom").await;
    owner.run("document.querySelector('.approve select').selectedIndex = 1").await;
    owner.press("enter").await;
    owner.until_text(".approve .failure", "no device shows that code").await;
    owner.press("ctrl+a").await;
    owner.type_text(&format!("{}\n", other.texts(".pairing .code").await[0].to_lowercase())).await;
    owner.until_text(".approve", "is now signed in as owner").await;
    other.until_text(".sidebar", "hidden").await;
    owner.until_count(".people [data-device]", 2).await;
    owner.click_button(".people", "Show a QR code").await;
    assert!(secret(&owner).await.starts_with(&format!("{}/#login=", server.origin())));
    owner.keep_picture("people-devices").await;

    other.click(".you").await;
    other.click_button(".people [data-device]", "Sign out").await;
    other.click(".sure .danger").await;
    other.until_count(".pairing .code", 1).await;
    owner.run("document.querySelector('.approve select').selectedIndex = 2").await;
    owner.click(".people [name=code]").await;
    owner.type_text(&other.texts(".pairing .code").await[0]).await;
    owner.double_click(".approve button", "Approve").await;
    other.until("location.pathname == '/wall' && document.body.textContent.includes('hidden')").await;
    owner.until_text(".approve", "is now signed in as wall").await;

    owner.click_button(".people nav", "Activity").await;
    owner.until_text(".deeds", "owner launched hidden").await;
    owner.keep_picture("people-activity").await;
    let mut errors = owner.errors().await;
    errors.retain(|error| !error.contains("status of 400") && !error.contains("status of 404"));
    assert_eq!(errors, [""; 0]);
}

#[tokio::test]
async fn a_viewer_is_offered_nothing_that_changes_a_pane_and_a_status_only_grant_gets_no_screen_at_any_address()
 {
    let browser = Browser::start(Engine::Chromium).await;
    let server = Server::start();
    let report = format!("{} report needs_you --message classified", server.program.display());
    let script = format!(r"printf '\e]2;classified\a\e[?1003;1004hclassified\n'; {report}; cat -v");
    server.run(&["--name", "build", "--", "bash", "-c", &script]);
    server.wait_until("p1", |pane| pane.state() == "needs_you");
    server.wait_for_exit(&server.script("true"));

    browser.open(&server.invite("guest", "viewer").replace("/#", "/pane/p1#")).await;
    until_terminal(&browser, "p1", "classified").await;
    browser.click(".pane-body").await;
    browser.press("ctrl+shift+o").await;
    browser.type_text("x").await;
    browser.until_text(".toast", "You may watch, but not type").await;
    assert_eq!((browser.texts(".toast").await.len(), browser.texts("dialog").await.len()), (1, 0));
    browser.keep_picture("people-viewer").await;
    browser.click("[data-item=p2]").await;
    browser.area(".pane-banner").await;
    browser.press("ctrl+shift+k").await;
    browser.until_text(".palette", "Find in history").await;
    let offered = "return [...document.querySelectorAll('button, .palette li')].map(e => e.title + e.textContent).join()";
    let offered = browser.run(offered).await.to_string();
    for control in ["New", "Split", "Rename", "Resume", "Close", "prompt", "Take over", "Invite", "Paste"] {
        assert!(!offered.contains(control), "{control} is in {offered}");
    }
    assert_eq!((server.read("p1").trim(), server.show("p1").cols), ("classified", 120));
    assert_eq!(browser.errors().await, [""; 0]);

    for role in ["viewer", "kiosk"] {
        browser.run("localStorage.clear()").await;
        browser.open("about:blank").await;
        browser.open(&server.invite(role, &format!("{role} --status-only"))).await;
        browser.until_text("#app", "build").await;
        for path in ["/inbox", "/wall?status_only=false", "/pane/p1"] {
            browser.open(&(server.origin() + path)).await;
            browser.until_text("#app", "build").await;
            let leaks = "return [document.documentElement.outerHTML.includes('classified'), !!document.querySelector('.toast')]";
            assert_eq!(browser.run(leaks).await, json!([false, false]), "{role} at {path}");
        }
        browser.keep_picture(&format!("people-status-{role}")).await;
    }
}

#[tokio::test]
async fn an_invite_is_made_from_the_palette_by_keys_alone() {
    let visit = Visit::with_shells(&["api"]).await;
    visit.command("invite a person").await;
    visit.until_keyboard_in(".people [name=name]").await;
    visit.browser.keep_picture("people-invite-begun").await;
    visit.browser.type_text("guest\n").await;
    assert!(secret(&visit.browser).await.starts_with("http"));
}

#[tokio::test]
async fn an_invite_that_is_opened_in_the_owners_browser_asks_first_and_is_not_spent() {
    let visit = Visit::with_shells(&["api"]).await;
    let (browser, link) = (&visit.browser, visit.relay.via(&visit.server.invite("guest", "viewer")));
    for (choice, who) in [("Stay signed in", "owner"), ("Use the link", "guest")] {
        browser.open("about:blank").await;
        browser.open(&link).await;
        browser.until_text(".other-person", "signed in as owner, and the link is for guest").await;
        visit.keep_pictures("other-person").await;
        visit.click(".other-person", choice).await;
        browser.until_count(".other-person", 0).await;
        browser.until_text(".you", who).await;
        visit.until_focus("p1").await;
    }
    visit.assert_quiet_but_for(&["409"]).await;
}
