//! Prompts, the queue and decisions, with a script that has an input box and dialogs for an agent.

mod cards;
mod compose;
mod conversation;
mod keyboard;
mod marked;
mod morning;
mod phone;
mod screenshots;
mod sight;
mod tasks;

use std::fs;

use overpane_e2e::browser::{Browser, Engine, PHONE};
use overpane_e2e::patience::until_seen;
use overpane_e2e::stand_in::{boxed, with_boxed_agent};
use serde_json::json;

use crate::page::Visit;

/// Keeps the body of each prompt and answer in `posted`. The next one waits for `held` before it goes, and
/// has its reply lost if `lose` is set.
const MEDDLE: &str = r#"
    const real = fetch;
    window.posted = [];
    window.fetch = async (url, request) => {
        if (!/\/(prompt|answer)$/.test(url)) return real(url, request);
        const { held, lose } = window;
        window.held = window.lose = null;
        posted.push(JSON.parse(request.body));
        await held;
        const reply = await real(url, request);
        if (lose) throw new TypeError("lost");
        return reply;
    };"#;

impl Visit {
    /// Chromium, signed in, with agents of these names as p1, p2 and so on. Each has that folder for its home.
    async fn with_boxed(names: &[&str]) -> Self {
        let visit = Self::prepare(Engine::Chromium, with_boxed_agent).await;
        for (number, name) in (1..).zip(names) {
            let home = visit.server.home().join(format!("p{number}"));
            fs::create_dir(&home).unwrap();
            boxed(&visit.server, &["--name", name, "--env", &format!("HOME={}", home.display())]);
        }
        visit.browser.before_load(MEDDLE).await;
        visit.sign_in(names.first().copied()).await;
        visit.until_focus("p1").await;
        visit
    }

    /// A file in an agent's home; empty until it is there.
    fn file(&self, pane: &str, name: &str) -> String {
        fs::read_to_string(self.server.home().join(pane).join(name)).unwrap_or_default()
    }

    async fn until_taken(&self, pane: &str, prompts: &[&str]) {
        let is_so = |all: &String| all.split_terminator('\0').eq(prompts.iter().copied());
        until_seen("the agent's prompts", async || self.file(pane, "prompts"), is_so).await;
    }

    async fn hold_next_request(&self) {
        self.browser.run("window.held = new Promise(go => window.release = go)").await;
    }

    async fn assert_retried_with_the_same_id(&self) {
        let ids = self.browser.run("return posted.slice(-2).map(body => body.request_id)").await;
        assert!(ids[0].is_string() && ids[0] == ids[1], "{ids}");
    }

    /// A phone's screen and a finger for a pointer.
    async fn become_phone(&self) {
        self.browser.become_touch_screen(PHONE).await;
        self.browser.until_count(".narrow .key-bar", 1).await;
    }

    async fn until_fit_for_fingers(&self, within: &str) {
        let unfit = format!(
            "[...document.querySelectorAll('{within} :is(button, label, textarea, [type=text])')].filter(each => {{
                const box = each.getBoundingClientRect();
                const small = box.height < 44 || box.width < 44;
                return each.checkVisibility() && (small || box.left < 0 || box.right > innerWidth);
            }}).map(each => each.outerHTML)"
        );
        self.browser.area(within).await;
        self.browser.until_value(&unfit, |unfit| *unfit == json!([])).await;
    }
}

/// Clicks a card's button, once it takes clicks.
pub async fn choose(browser: &Browser, card: &str, choice: &str) {
    click_in_view(browser, &format!("{card} [data-choice={choice}][aria-disabled=false]")).await;
}

pub async fn click_in_view(browser: &Browser, selector: &str) {
    browser.area(selector).await;
    browser
        .run(&format!("document.querySelector({}).scrollIntoView({{block: 'nearest'}})", json!(selector)))
        .await;
    browser.click(selector).await;
}
