//! Several people and devices on one server.

mod access;
mod presence;
mod proxies;

use overpane_e2e::browser::{Browser, VIEWPORT};
use overpane_e2e::server::Server;
use serde_json::json;

/// A link that signs in by that name. `grant` is a role, and then any limits.
fn invite(server: &Server, name: &str, grant: &str) -> String {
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

/// On a phone, a tablet and a desktop, in both themes, if pictures are wanted.
async fn keep_pictures(browser: &Browser, name: &str) {
    if std::env::var_os("OVERPANE_SHOTS").is_none() {
        return;
    }
    for (width, height) in [(390, 844), (1024, 1366), (1920, 1080)] {
        let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        browser.cdp("Emulation.setDeviceMetricsOverride", metrics).await;
        browser.cdp("Emulation.setTouchEmulationEnabled", json!({"enabled": width < 1920})).await;
        for theme in ["light", "dark"] {
            browser.prefer_dark(theme == "dark").await;
            browser.until(&format!("document.documentElement.dataset.theme == '{theme}'")).await;
            browser
                .run("await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame)")
                .await;
            browser.keep_picture(&format!("people-{name}-{width}-{theme}")).await;
        }
    }
    browser.cdp("Emulation.clearDeviceMetricsOverride", json!({})).await;
    browser.until(&format!("innerWidth == {}", VIEWPORT.0)).await;
}
