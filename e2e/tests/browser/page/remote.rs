//! The page over TLS, and behind a real nginx.

use overpane_e2e::browser::{Browser, Engine, Options, PHONE, Turn};
use overpane_e2e::confine::confine;
use overpane_e2e::nginx::Nginx;
use overpane_e2e::server::Server;
use serde_json::json;

use super::Visit;

const DOCS: &str = include_str!("../../../../docs/remote.md");

async fn round_trip(browser: &Browser, word: &str) {
    browser.until("document.activeElement.closest('.focused .pane-body')").await;
    browser.until_text(".focused .pane-body", "$").await;
    browser.type_text(&format!("echo {word}-$((6*7))\n")).await;
    browser.until_text(".focused .pane-body", &format!("{word}-42")).await;
}

#[tokio::test]
async fn a_terminal_works_over_tls_and_http2() {
    let args = vec!["--ignore-certificate-errors".to_owned()];
    let browser = Browser::start(Options { args, ..Engine::Chromium.into() }).await;
    let server = Server::start_with(&["--tls"]);
    browser.open(&server.link(Some(&server.shell()))).await;
    round_trip(&browser, "secure").await;
    let protocol = "return performance.getEntriesByType('navigation')[0].nextHopProtocol";
    assert_eq!(browser.run(protocol).await, "h2");
    assert_eq!(browser.errors().await, [""; 0]);
}

#[tokio::test]
async fn behind_nginx_under_a_path_it_works_with_the_public_address_and_says_what_is_wrong_without() {
    let browser = Browser::start(Engine::Chromium).await;
    let mut server = Server::start();
    let (pane, behind) = (server.shell(), server.origin());
    // nginx rewrites Host unless told not to.
    let documented = DOCS.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let location = documented.replace("/agents/", "/x/").replace("http://127.0.0.1:7340", &behind);
    let nginx = Nginx::start(&format!("{location} location /no-sockets/ {{ proxy_pass {behind}/; }}"));
    let public = nginx.origin() + "/x";
    browser.open(&server.link(None).replace(&behind, &public)).await;
    browser.until_text(".signed-out > .failure", "--public-url").await;
    browser.until_text(".pairing .failure", "--public-url").await;
    browser.errors().await;

    server.stop();
    server.flags = vec!["--public-url".to_owned(), public.clone()];
    server.serve();
    browser.open(&server.link(Some(&pane))).await;
    round_trip(&browser, "proxied").await;
    browser.reload().await;
    round_trip(&browser, "reloaded").await;
    assert_eq!(browser.run("return location.href").await, format!("{public}/pane/p1"));
    let outside = format!(
        "return performance.getEntriesByType('resource').map(r => r.name).filter(url => !url.startsWith('{public}/'))"
    );
    assert_eq!(browser.run(&outside).await, json!([]));
    assert_eq!(
        browser.run("return Object.keys(localStorage).filter(key => !key.startsWith('/x'))").await,
        json!([])
    );
    assert_eq!(browser.errors().await, [""; 0]);

    server.stop();
    server.flags[1] = nginx.origin() + "/no-sockets";
    server.serve();
    browser.open(&server.link(None)).await;
    browser.until_text(".message", "its WebSocket is refused").await;
}

#[tokio::test]
async fn with_no_configuration_the_page_leads_to_a_phone_which_is_cut_off_when_the_address_is_closed() {
    let _turn = Turn::take().await;
    let Some(inside) = confine(&["chromedriver"]) else { return };
    inside.add_address("192.0.2.7");
    let args = vec!["--ignore-certificate-errors".to_owned()];
    let visit = Visit::prepare(Options { args, ..Engine::Chromium.into() }, Server::start).await;
    let Visit { browser, server, .. } = &visit;
    let outer = format!("https://192.0.2.7:{}", server.port());
    visit.sign_in(None).await;
    visit.keep_pictures("reach-empty").await;
    visit.click(".message", "Use it on a phone").await;
    browser.until_text(".phone-reach", "Only its own machine").await;
    visit.keep_pictures("reach-closed").await;
    visit.click("[data-address='192.0.2.7']", "Open").await;
    browser.until_text(".handover", &format!("{outer}/overpane.crt")).await;
    visit.keep_pictures("reach-certificate").await;
    assert_eq!(browser.violations().await, [""; 0]);
    visit.click("dialog", "2. Sign in").await;
    let link =
        browser.until_value("document.querySelector('[name=secret]')?.value", |link| link.is_string()).await;
    visit.keep_pictures("reach-link").await;

    browser.become_touch_screen(PHONE).await;
    browser.open(&outer).await;
    browser.operate(".certificate summary", "").await;
    browser.area(".certificate a[href$='/overpane.crt']").await;
    visit.keep_pictures("reach-sign-in").await;
    browser.open("about:blank").await;
    browser.open(link.as_str().unwrap()).await;
    browser.area(".narrow .inbox").await;
    let token = server.token("desk", "owner");
    reqwest::Client::new()
        .delete(server.api("/reach"))
        .bearer_auth(token)
        .send()
        .await
        .unwrap()
        .error_for_status()
        .unwrap();
    visit.until_offline(true).await;
}
