//! Several people and devices on one server.

mod access;
mod presence;
mod proxies;

use overpane_e2e::browser::Browser;
use overpane_e2e::server::Server;

/// A link that signs in by that name. `grant` is a role, and then any limits.
pub fn invite(server: &Server, name: &str, grant: &str) -> String {
    let args: Vec<&str> = ["invite", name, "--role"].into_iter().chain(grant.split(' ')).collect();
    server.ok(&args).trim().to_owned()
}

async fn click(browser: &Browser, within: &str, label: &str) {
    browser.click_at(browser.area_with(&format!("{within} button"), label).await.middle()).await;
}

async fn until_terminal(browser: &Browser, pane: &str, text: &str) {
    browser.until(&format!("document.activeElement.closest('.focused[data-pane={pane}] .pane-body')")).await;
    browser.until_text(".focused .pane-body", text).await;
}
