//! Other servers on the same host: a proxy that signs people in, and one that only gets the cookie.

use overpane_e2e::browser::{Browser, Engine};
use overpane_e2e::nginx::{Nginx, UPGRADES};
use overpane_e2e::server::Server;

use super::until_terminal;

#[tokio::test]
async fn single_sign_on_opens_the_page_with_no_link_and_tells_a_stranger_why_not() {
    let browser = Browser::start(Engine::Chromium).await;
    let mut server = Server::start();
    let (pane, behind) = (server.shell(), server.origin());
    let nginx = Nginx::start(&format!(
        "location / {{ proxy_pass {behind}; {UPGRADES} proxy_set_header X-User guest@example.com; \
         proxy_set_header X-Overpane-Proxy-Secret test; }}"
    ));
    server.stop();
    // The hash is that of `test`.
    let sso = "[sso]\nheader = \"X-User\"\n\
               secret_sha256 = \"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08\"\n";
    server.write("state/config.toml", format!("public_url = {:?}\n{sso}", nginx.origin()));
    server.serve();
    browser.open(&nginx.origin()).await;
    browser.until_text(".signed-out > .failure", "guest@example.com has not been invited").await;

    server.invite("guest@example.com", "operator");
    browser.reload().await;
    until_terminal(&browser, &pane, "$").await;
    browser.until_text(".you", "guest@example.com").await;
    browser.type_text("echo vouched-$((6*7))\n").await;
    until_terminal(&browser, &pane, "vouched-42").await;
}

#[tokio::test]
async fn a_dev_server_on_another_port_gets_the_cookie_and_can_do_nothing_with_it() {
    let browser = Browser::start(Engine::Chromium).await;
    let server = Server::start();
    browser.open(&server.link(Some(&server.shell()))).await;
    until_terminal(&browser, "p1", "$").await;
    // It passes the browser's cookie on, and nothing that would give it away.
    let dev = Nginx::start(&format!(
        "location = / {{ default_type text/html; return 200 $http_cookie; }} \
         location / {{ proxy_pass {}; proxy_set_header Origin ''; }}",
        server.origin()
    ));
    browser.open(&dev.origin()).await;
    browser.until_text("body", "overpane-").await;
    assert_eq!(browser.run("return localStorage.length").await, 0);
    for (path, status) in [("/healthz", 200), ("/api/v1/panes", 401), ("/ws", 401)] {
        assert_eq!(browser.run(&format!("return (await fetch('{path}')).status")).await, status, "{path}");
    }
}
