//! The page over TLS, and behind a real nginx.

use overpane_e2e::browser::{Browser, Engine, Options};
use overpane_e2e::nginx::Nginx;
use overpane_e2e::server::Server;
use serde_json::json;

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
