//! Who needs the person, and what each agent is doing, with a script for an agent.

mod alerts;
mod away;
mod details;
mod latency;
mod replay;
mod seen;
mod waiting;

use overpane_e2e::browser::{Engine, Options};
use overpane_e2e::stand_in::{act, ready_claude, with_agents};
use overpane_shared::agent::AgentState;
use serde_json::json;

pub use self::alerts::SPY;
use crate::page::Visit;

const ASK: &str = r#"T='"tool_name": "Bash", "tool_input": {"command": "sqlx migrate run"}'
    status working; event PreToolUse "$T"; event PermissionRequest "$T"; status blocked:kind=permission"#;

impl Visit {
    /// Chromium, signed in, with stand-ins of these names as p1, p2 and so on. The first is shown.
    async fn with_agents(names: &[&str]) -> Self {
        Self::with_agents_in(Engine::Chromium.into(), names).await
    }

    async fn with_agents_in(options: Options, names: &[&str]) -> Self {
        let visit = Self::prepare(options, with_agents).await;
        for name in names {
            ready_claude(&visit.server, &["--name", name]);
        }
        visit.sign_in(names.first().copied()).await;
        visit.until_focus("p1").await;
        visit
    }

    fn act(&self, pane: &str, lines: &str, state: AgentState) {
        act(&self.server, pane, lines, state);
    }

    fn begin(&self, pane: &str, prompt: &str) {
        let lines = format!("echo '> {prompt}'; hook UserPromptSubmit '{prompt}'; status working");
        self.act(pane, &lines, AgentState::Working);
    }

    fn ask(&self, pane: &str) {
        self.begin(pane, "Add an index for the slow orders query");
        self.act(pane, ASK, AgentState::NeedsYou);
    }

    fn finish(&self, pane: &str, prompt: &str, answer: &str) {
        self.begin(pane, prompt);
        self.act(pane, &format!("hook Stop '{answer}'; status done"), AgentState::Done);
    }

    fn fail(&self, pane: &str) {
        self.begin(pane, "Write the reference");
        self.act(pane, "hook StopFailure 'Internal server error'; status error", AgentState::Failed);
    }

    fn is_seen(&self, pane: &str) -> bool {
        self.server.show(pane).agent.unwrap().seen
    }

    fn until_seen(&self, pane: &str) {
        self.server.wait_until(pane, |pane| pane.agent.as_ref().unwrap().seen);
    }

    async fn until_state(&self, pane: &str, state: &str) {
        self.browser.until_count(&format!("[data-row={pane}][data-state={state}]"), 1).await;
    }

    /// Waits until the elements with an attribute have these values for it, in this order.
    async fn until_order(&self, attribute: &str, panes: &[&str]) {
        let all = format!("[...document.querySelectorAll('[{attribute}]')]");
        let values = format!("{all}.map(each => each.getAttribute('{attribute}'))");
        self.browser.until_value(&values, |values| *values == json!(panes)).await;
    }

    async fn until_title(&self, title: &str) {
        self.browser.until_value("document.title", |seen| seen == title).await;
    }

    /// As when another window comes to the front. Any input ends it.
    async fn look_away(&self) {
        self.browser.run("dispatchEvent(new Event('blur'))").await;
    }

    /// Lets the page's own timers run for several times what it takes to count as seen.
    async fn linger(&self) {
        self.browser.run("for (let i = 0; i < 5; i++) await new Promise(go => setTimeout(go, 300))").await;
    }

    async fn point_at(&self, selector: &str) {
        let (x, y) = self.browser.area(selector).await.middle();
        self.browser.actions().move_to(x as i64, y as i64).perform().await.unwrap();
    }
}
