//! Every view on a phone, a tablet and a desk, for a person to look at and for axe-core to check.

mod company;
mod hostile;
mod shipping;
mod work;

use overpane_e2e::browser::{Engine, PHONE, TABLET, VIEWPORT};
use overpane_e2e::stand_in::with_boxed_agent;
use serde_json::json;

use super::cards::{command, questions};
use crate::page::Visit;

const DESK: (u32, u32) = (1920, 1080);

/// What scrolls sideways, and controls that are cut off by the screen's edge.
const OVERFLOWING: &str = "return [...document.querySelectorAll('#app *')].filter(each => {
        if (!each.checkVisibility({visibilityProperty: true}) || each.closest('.tabs, .terminal')) return false;
        const box = each.getBoundingClientRect();
        const scrolls = getComputedStyle(each).overflowX == 'auto' && each.scrollWidth > each.clientWidth + 1;
        return scrolls || each.matches('button, input, a, dialog') && (box.left < -1 || box.right > innerWidth + 1);
    }).map(each => each.cloneNode().outerHTML)";

/// A name, what to ask the palette for, and what shows then. Esc closes each.
const COMMANDS: &[(&str, &str, &str)] = &[
    ("launcher", "new pane", ".programs [aria-pressed=true]"),
    ("details", "agent details", ".details"),
    ("turns", "prompts and answers", ".details .turn"),
    ("why", "why this state", ".details .evidence"),
    ("find", "find in history", ".search-bar"),
    ("budget", "budget", "dialog.budget"),
    ("rename", "rename pane", "dialog input"),
    ("confirm", "close pane", "dialog .danger"),
    ("settings", "settings", ".settings"),
    ("devices", "devices sign in another", ".people .line"),
    ("people", "people", ".people .ledger"),
    ("invite", "invite a person", ".people .roles"),
    ("deeds", "who did what", ".people .deeds"),
    ("activity", "activity", "[data-usage]"),
    ("timeline", "timeline", "[data-lane]"),
    ("hosts", "hosts", "dialog.hosts"),
    ("alerts", "alerts push webhooks", ".alerts .push"),
    ("audience", "assign follow or mute", ".audience .choices"),
    ("shortcuts", "keyboard shortcuts", ".shortcuts"),
    ("diagnostics", "diagnostics", ".diagnostics"),
];

struct Tour<'a> {
    visit: &'a Visit,
    size: (u32, u32),
    faults: Vec<String>,
}

impl<'a> Tour<'a> {
    async fn begin(visit: &'a Visit, size: (u32, u32)) -> Self {
        let mut tour = Self { visit, size, faults: Vec::new() };
        tour.resize(size).await;
        tour
    }

    async fn resize(&mut self, size: (u32, u32)) {
        self.size = size;
        if [PHONE, TABLET].contains(&size) {
            self.visit.browser.become_touch_screen(size).await;
        } else {
            self.visit.browser.set_viewport(size.0, size.1).await;
        }
    }

    fn name(&self, view: &str) -> String {
        format!("{}x{}-{view}", self.size.0, self.size.1)
    }

    fn end(self) {
        assert!(self.faults.is_empty(), "{}", self.faults.join("\n"));
    }

    async fn close_dialog(&self) {
        let closable = "dialog, .details, .search-bar";
        self.visit.until_keyboard_in(closable).await;
        self.visit.browser.press("esc").await;
        self.visit.browser.until_count(closable, 0).await;
    }

    async fn keep(&mut self, view: &str, shown: &str) {
        let browser = &self.visit.browser;
        browser.area(shown).await;
        let is_dark = browser.run("return matchMedia('(prefers-color-scheme: dark)').matches").await == true;
        for theme in if is_dark { ["dark", "light"] } else { ["light", "dark"] } {
            let name = format!("{}-{theme}", self.name(view));
            self.visit.take_theme(theme).await;
            browser.keep_picture(&name).await;
            self.faults.extend(browser.violations().await.iter().map(|fault| format!("{name}: {fault}")));
        }
        self.measure(view).await;
    }

    async fn measure(&mut self, view: &str) {
        let (name, overflowing) = (self.name(view), self.visit.browser.run(OVERFLOWING).await);
        self.faults.extend((overflowing != json!([])).then(|| format!("{name}: {overflowing}")));
    }

    async fn open(&self, path: &str) {
        self.visit.browser.open("about:blank").await;
        self.visit.open(path).await;
    }

    async fn open_pane(&self, pane: &str, text: &str) {
        self.open(&format!("/pane/{pane}/terminal")).await;
        self.visit.until_screen(text).await;
    }

    async fn go_round(&mut self) {
        let Visit { browser, relay, server } = self.visit;
        self.open("/inbox").await;
        self.keep("inbox", "[data-armed=true]").await;
        if self.size == PHONE {
            browser.tap(".views button").await;
            self.keep("panes", ".sidebar").await;
        }
        self.open("/wall").await;
        browser.until_text(".tile.waits", "sqlx migrate run").await;
        self.keep("wall", ".tile").await;
        self.open_pane("p1", "proceed").await;
        self.keep("card", ".focused [data-armed=true]").await;
        self.open_pane("p2", "proceed").await;
        self.keep("questions", ".focused [data-armed=true]").await;

        self.open_pane("p3", "Try something").await;
        self.keep("pane", ".focused").await;
        for (view, query, shown) in COMMANDS {
            self.visit.command(query).await;
            self.keep(view, shown).await;
            self.close_dialog().await;
        }
        for (view, open) in [("palette", None), ("menu", Some(".focused [aria-label=More]"))] {
            match open {
                Some(button) => browser.click(button).await,
                None => browser.press("ctrl+shift+k").await,
            }
            self.keep(view, "dialog").await;
            self.close_dialog().await;
        }
        browser.press("ctrl+shift+enter").await;
        self.keep("compose", "[data-queued]").await;
        self.open_pane("p5", "No such file").await;
        self.keep("exited", ".focused .pane-banner").await;
        relay.go_down();
        self.keep("offline", ".offline").await;
        relay.release();
        self.visit.until_offline(false).await;

        // Another origin, so it has no sign-in.
        browser.open(&server.origin()).await;
        self.keep("sign-in", ".signed-out .code").await;
    }
}

async fn look_round(size: (u32, u32)) {
    let visit = Visit::with_boxed(&["orders-index", "checkout-copy", "flaky-login", "bump-deps"]).await;
    let server = &visit.server;
    server.wait_for_exit(&server.run(&["--name", "build", "--", "ls", "missing"]));
    server.invite("ana", "operator");
    visit.command("inbox").await;
    visit.request("p1", &command("sqlx migrate run")).await;
    visit.request("p2", &questions()).await;
    server.ok(&["prompt", "p4", "--wait", "say 'Updated 3 crates, and every test passes.'"]);
    server.ok(&["prompt", "p3", "--wait", "say 'The test reads the clock twice.'"]);
    for text in ["hold", "Then run it 50 times, and tell me how often it fails", "Open a pull request"] {
        server.ok(&["prompt", "p3", text, "--queue"]);
    }
    visit.command("tile all").await;

    let mut tour = Tour::begin(&visit, size).await;
    tour.go_round().await;
    tour.end();
}

#[tokio::test]
#[ignore = "run by ./x screenshots"]
async fn every_view_fits_a_laptop() {
    look_round(VIEWPORT).await;
}

#[tokio::test]
#[ignore = "run by ./x screenshots"]
async fn every_view_fits_a_phone() {
    look_round(PHONE).await;
}

#[tokio::test]
#[ignore = "run by ./x screenshots"]
async fn every_view_fits_a_tablet() {
    look_round(TABLET).await;
}

#[tokio::test]
#[ignore = "run by ./x screenshots"]
async fn every_view_fits_a_desk() {
    look_round(DESK).await;
}

#[tokio::test]
#[ignore = "run by ./x screenshots"]
async fn a_first_start_fits_every_screen() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    visit.sign_in(None).await;
    let mut tour = Tour::begin(&visit, DESK).await;
    for size in [DESK, TABLET, PHONE] {
        tour.resize(size).await;
        tour.open("/").await;
        tour.keep("first-start", ".desk").await;
    }
    tour.end();
}
