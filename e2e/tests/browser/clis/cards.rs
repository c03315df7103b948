//! Prompts from the compose box and answers from cards, checked by what the agent then does.

use overpane_e2e::model_api::{Reply, Script};
use overpane_e2e::patience::until_seen;
use overpane_shared::agent::AgentState::{Done, NeedsYou};
use overpane_shared::prompt::Takes;
use serde_json::json;

use super::desk::{Desk, PANE};
use crate::driving::{choose, click_in_view};

const OPEN: &str = ".decision-card:not(.closed)";

const DENY: &str = "Empty the till";
pub const ALLOW: (&str, &str) = ("Stock the shelf", "The shelf is stocked.");
const ASK: (&str, &str) = ("Word the errors", "They are worded.");
const PLAN: (&str, &str) = ("Plan the sale", "The sale is on.");

pub fn script() -> Script {
    let options =
        |labels: [&str; 2]| labels.map(|label| json!({"label": label, "description": "As it says"}));
    let questions = json!({"questions": [
        {"question": "Which tone?", "header": "Tone", "options": options(["Plain", "Warm"]), "multiSelect": false},
        {"question": "Which pages?", "header": "Pages", "options": options(["Cart", "Pay"]), "multiSelect": true},
    ]});
    let plan = vec![
        Reply::Call("EnterPlanMode", json!({})),
        Reply::WritePlan("# The sale\n\n1. Halve the prices"),
        Reply::Call("ExitPlanMode", json!({})),
        Reply::WritePlan("# The sale\n\n1. Take a tenth off"),
        Reply::Call("ExitPlanMode", json!({})),
        Reply::say(PLAN.1),
    ];
    vec![
        (DENY, vec![Reply::Run("touch denied"), Reply::say("Then I will not.")]),
        (ALLOW.0, vec![Reply::Run("touch allowed"), Reply::say(ALLOW.1)]),
        (ASK.0, vec![Reply::Call("AskUserQuestion", questions), Reply::say(ASK.1)]),
        (PLAN.0, plan),
    ]
}

impl Desk {
    pub async fn deny_and_allow_from_cards(&self) {
        self.compose(DENY).await;
        self.until_card("touch denied").await;
        self.keep_picture("card").await;
        choose(&self.browser, OPEN, "deny").await;
        self.browser.until_count(".decision-card", 0).await;

        self.compose(&format!("{}\nand say so", ALLOW.0)).await;
        self.until_card("touch allowed").await;
        let exists = |name: &str| self.server.home().join("shop").join(name).exists();
        assert!(!exists("allowed"));
        choose(&self.browser, OPEN, "allow").await;
        self.until_over(ALLOW.1).await;
        assert_eq!((exists("allowed"), exists("denied")), (true, false));
        self.until_model_heard(&[&format!(r"{}\nand say so", ALLOW.0)]).await;
    }

    pub async fn answer_questions_and_a_plan_from_cards(&self) {
        let browser = &self.browser;
        self.compose(ASK.0).await;
        self.until_card("Which pages?").await;
        for (question, part) in [(1, "label:nth-of-type(2)"), (2, "label"), (2, "[name=free]")] {
            click_in_view(browser, &format!("{OPEN} fieldset:nth-child({question}) {part}")).await;
        }
        browser.type_text("Help").await;
        self.keep_picture("questions").await;
        choose(browser, OPEN, "allow").await;
        self.until_over(ASK.1).await;
        self.until_model_heard(&[r#"Which tone?\"=\"Warm"#, r#"Which pages?\"=\"Cart, Help"#]).await;

        self.compose(PLAN.0).await;
        self.until_card("Halve the prices").await;
        self.keep_picture("plan").await;
        browser.click(&format!("{OPEN} [name=message]")).await;
        browser.type_text("That is too much").await;
        choose(browser, OPEN, "deny").await;
        self.until_model_heard(&["That is too much"]).await;
        self.until_card("Take a tenth off").await;
        choose(browser, OPEN, "allow").await;
        self.until_over(PLAN.1).await;
        self.until_model_heard(&["approved"]).await;
    }

    /// Leaves the keyboard in the terminal.
    async fn compose(&self, text: &str) {
        let browser = &self.browser;
        self.server.wait_until(PANE, |pane| pane.readiness.takes == Takes::Now);
        browser.press("ctrl+shift+enter").await;
        browser.until("document.activeElement.matches('.compose [name=prompt]')").await;
        browser.cdp("Input.insertText", json!({"text": text})).await;
        browser.until_text(".compose .primary[aria-disabled=false]", "Send").await;
        browser.press("enter").await;
        browser.until_text("[data-outcome]", "Sent").await;
        browser.press("esc").await;
        self.until_keyboard().await;
    }

    async fn until_card(&self, text: &str) {
        self.until_state(NeedsYou).await;
        self.browser.until_text(&format!("{OPEN}[data-armed=true]:has([data-choice]) .matter"), text).await;
    }

    async fn until_over(&self, answer: &str) {
        self.until_agent(|agent| agent.state == Done && agent.activity.answer.as_deref() == Some(answer));
        self.browser.until_count(".decision-card", 0).await;
        self.until_keyboard().await;
    }

    /// In the last request's last three messages, as JSON.
    async fn until_model_heard(&self, parts: &[&str]) {
        let last = async || {
            let messages = self.api.conversations().pop().unwrap();
            json!(messages[messages.len().saturating_sub(3)..]).to_string()
        };
        until_seen("the model to be told", last, |heard| parts.iter().all(|part| heard.contains(part))).await;
    }
}
