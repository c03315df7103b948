//! Several people and devices on one server.

mod access;
mod presence;
mod proxies;

use overpane_e2e::browser::Browser;

async fn until_terminal(browser: &Browser, pane: &str, text: &str) {
    browser.until(&format!("document.activeElement.closest('.focused[data-pane={pane}] .pane-body')")).await;
    browser.until_text(".focused .pane-body", text).await;
}
