//! The chrome and the connection.

mod activity;
mod addresses;
mod agents;
mod dialogs;
mod hosts;
mod layout;
mod panes;
mod reattach;
mod remote;
mod sandbox;
mod sign_in;
mod tabs;
pub mod upgrade;

use overpane_e2e::browser::{Area, Browser, Color, Engine, Options, near};
use overpane_e2e::relay::Relay;
use overpane_e2e::server::Server;
use serde_json::json;

const GREEN: Color = [0, 255, 0];

/// A shell command that fills the screen with [`GREEN`].
const PAINT: &str = r"printf '\033[48;2;0;255;0m\033[2J\033[0m'";

/// A browser that reaches a server through a relay.
pub struct Visit {
    pub browser: Browser,
    pub relay: Relay,
    pub server: Server,
}

impl Visit {
    /// With no page open yet.
    pub async fn prepare(options: impl Into<Options>, server: impl FnOnce() -> Server) -> Self {
        let browser = Browser::start(options).await;
        if browser.engine == Engine::Chromium {
            browser.prefer_dark(true).await;
        }
        let server = server();
        Self { browser, relay: Relay::start(server.port()), server }
    }

    /// Chromium, signed in, with shells of these names as p1, p2 and so on. The first is shown.
    pub async fn with_shells(names: &[&str]) -> Self {
        let visit = Self::prepare(Engine::Chromium, Server::start).await;
        visit.start_shells(names).await;
        visit
    }

    async fn start_shells(&self, names: &[&str]) {
        for name in names {
            self.server.wait_for(&self.server.run(&["--name", name, "--", "bash"]), "$");
        }
        self.sign_in(names.first().copied()).await;
        if !names.is_empty() {
            self.until_focus("p1").await;
            self.until_screen("$").await;
        }
    }

    pub async fn sign_in(&self, pane: Option<&str>) {
        self.browser.open(&self.relay.via(&self.server.link(pane))).await;
        self.browser.area(".sidebar, .upright").await;
    }

    pub async fn open(&self, path: &str) {
        self.browser.open(&self.relay.via(&(self.server.origin() + path))).await;
    }

    pub async fn until_keyboard_in(&self, selector: &str) {
        let (active, selector) = ("document.activeElement", json!(selector));
        let elsewhere = format!(
            "[location.pathname, {active}.cloneNode().outerHTML, !!document.querySelector({selector})]"
        );
        self.browser
            .until_value(&format!("{active}.closest({selector}) ? true : {elsewhere}"), |seen| seen == true)
            .await;
    }

    pub async fn until_focus(&self, pane: &str) {
        self.until_keyboard_in(&format!(".focused[data-pane={pane}] .pane-body")).await;
        self.browser.until_value("location.pathname", |path| *path == format!("/pane/{pane}")).await;
    }

    /// Waits until the focused pane shows a text.
    pub async fn until_screen(&self, text: &str) {
        self.browser.until_text(".focused .pane-body", text).await;
    }

    pub async fn until_shown(&self, panes: &[&str]) {
        let shown = "[...document.querySelectorAll('[data-pane]')].map(pane => pane.dataset.pane)";
        self.browser.until_value(shown, |shown| *shown == json!(panes)).await;
    }

    async fn until_green(&self) {
        self.browser.until_picture("green in the middle", |picture| near(picture.middle(), GREEN)).await;
    }

    pub async fn until_offline(&self, offline: bool) {
        self.browser.until_count(".offline", offline.into()).await;
    }

    async fn pane(&self, pane: &str) -> Area {
        self.browser.area(&format!("[data-pane={pane}]")).await
    }

    /// Runs what the palette puts first.
    pub async fn command(&self, query: &str) {
        self.browser.press("ctrl+shift+k").await;
        self.until_keyboard_in(".palette").await;
        self.browser.type_text(&format!("{query}\n")).await;
    }

    pub async fn click(&self, within: &str, label: &str) {
        self.browser.click_button(within, label).await;
    }

    /// On an upright tablet, where the sidebar is away until it is called.
    pub async fn pick_from_sidebar(&self, selector: &str) {
        self.browser.operate(".top-bar > .icon-button", "").await;
        self.browser.operate(&format!(".sidebar {selector}"), "").await;
    }

    /// Replaces what a dialog's text box holds.
    async fn fill(&self, name: &str, text: &str) {
        self.browser.click(&format!("dialog input[name={name}]")).await;
        self.browser.press("ctrl+a").await;
        self.browser.type_text(text).await;
    }

    /// Waits for the launcher to list its programs.
    pub async fn until_launcher(&self) {
        self.browser.until_count(".programs [aria-pressed=true]", 1).await;
    }

    /// Proves that the focused shell takes keys, and that all sent before has been dealt with.
    async fn round_trip(&self, word: &str) {
        self.until_keyboard_in(".focused .pane-body").await;
        self.browser.type_text(&format!("echo {word}-$((6*7))\n")).await;
        self.until_screen(&format!("{word}-42")).await;
    }

    /// Returns once the colours have come to rest.
    pub async fn take_theme(&self, theme: &str) {
        self.browser.prefer_dark(theme == "dark").await;
        self.browser.until(&format!("document.documentElement.dataset.theme == '{theme}'")).await;
        self.browser
            .run("await Promise.allSettled(document.getAnimations().map(each => each.finished))")
            .await;
        self.browser.run("await new Promise(requestAnimationFrame)").await;
    }

    /// In both themes, if pictures are wanted.
    pub async fn keep_pictures(&self, name: &str) {
        if std::env::var_os("OVERPANE_SHOTS").is_none() {
            return;
        }
        for theme in ["light", "dark"] {
            self.take_theme(theme).await;
            self.browser.keep_picture(&format!("{name}-{theme}")).await;
        }
    }

    /// The console has no error, but for requests that the test made fail.
    pub async fn assert_quiet_but_for(&self, expected: &[&str]) {
        let mut errors = self.browser.errors().await;
        errors.retain(|error| !expected.iter().any(|expected| error.contains(expected)));
        errors.retain(|error| !is_overtaken_reading(error));
        assert_eq!(errors, [""; 0]);
    }
}

/// The page follows a task's files, so it may ask for a diff just as its file goes, or read a task as it is archived.
pub fn is_overtaken_reading(error: &str) -> bool {
    const READINGS: [&str; 7] =
        ["/diff?", "/changes?", "/pull-request?", "/turns ", "/branch ", "/check ", "/look "];
    let is_archived = error.contains("status of 409") && READINGS.iter().any(|route| error.contains(route));
    is_archived || error.contains("status of 404") && error.contains("/diff?")
}

/// What the console says of a network that is down.
pub const OUTAGE: &[&str] = &["net::ERR_", "WebSocket connection to"];
