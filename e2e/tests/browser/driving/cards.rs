//! Decision cards, over a pane and in the inbox.

use overpane_e2e::patience::until_seen;
use overpane_shared::prompt::Takes;
use serde_json::{Value, json};

use super::{choose, click_in_view};
use crate::page::{OUTAGE, Visit};

/// Clicks Allow in the very task that puts each card on the page.
const HASTY: &str = "
    window.hasty = new Set();
    new MutationObserver(() => document.querySelectorAll('[data-choice=allow]').forEach(button => {
        if (hasty.size != hasty.add(button).size) button.click();
    })).observe(document.body, {childList: true, subtree: true})";

const PLAN: &str = "# Index the orders\n1. Add **one** `index`\n2. See [the docs](https://docs.invalid/a), \
    not [this](javascript:alert(1))\n\n![chart](/healthz) <img src=x onerror=alert(1)>";

pub fn command(line: &str) -> Value {
    let rule = json!({"toolName": "Bash", "ruleContent": "sqlx *"});
    json!({
        "tool_name": "Bash",
        "tool_input": {"command": line, "description": "Apply the new migration"},
        "permission_suggestions": [{"type": "addRules", "rules": [rule], "behavior": "allow", "destination": "session"}],
    })
}

pub fn questions() -> Value {
    let options =
        |labels: [&str; 2]| labels.map(|label| json!({"label": label, "description": "as it says"}));
    let questions = json!([
        {"question": "Which tone?", "header": "Tone", "options": options(["Plain", "Warm"]), "multiSelect": false},
        {"question": "Which pages?", "header": "Pages", "options": options(["Cart", "Pay"]), "multiSelect": true},
    ]);
    json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": questions}})
}

impl Visit {
    /// Has an agent make a request, and gives the selector of its card once that shows.
    pub(super) async fn request(&self, pane: &str, request: &Value) -> String {
        self.server.wait_until(pane, |pane| pane.readiness.takes == Takes::Now && pane.decisions.is_empty());
        let fields = request.to_string();
        self.server.write(&format!("{pane}/fields"), &fields[1..fields.len() - 1]);
        let shown = request["tool_input"]["command"].as_str().unwrap_or("other");
        self.server.ok(&["prompt", pane, &format!(r#"request "$(cat ~/fields)" '{shown}'"#)]);
        let asking = self
            .server
            .wait_until(pane, |pane| pane.decisions.iter().any(|each| !each.card.choices.is_empty()));
        let card = format!("[data-decision='{}']", asking.decisions[0].id);
        self.browser.until_count(&card, 1).await;
        card
    }

    /// What the waiting hook printed.
    pub(super) async fn decision(&self, pane: &str) -> Value {
        let reply =
            until_seen("the reply", async || self.file(pane, "reply"), |reply| reply.contains("decision"));
        serde_json::from_str::<Value>(&reply.await).unwrap()["hookSpecificOutput"]["decision"].take()
    }

    async fn until_outcome(&self, card: &str, text: &str) {
        self.browser.until_text(&format!("{card} .outcome"), text).await;
    }
}

#[tokio::test]
async fn a_card_floats_over_its_pane_and_takes_one_considered_answer() {
    let visit = Visit::with_boxed(&["orders-index"]).await;
    let Visit { browser, server, relay } = &visit;
    let terminal = browser.area(".pane-body").await;
    browser.run(HASTY).await;
    let card = visit.request("p1", &command("sqlx migrate run")).await;
    browser.until_text(&format!("{card}[data-armed=true] pre"), "sqlx migrate run").await;
    browser.until_text(&format!("{card} .always"), "sqlx *").await;
    assert_eq!(browser.run("return [hasty.size, posted.length]").await, json!([1, 0]));
    assert_eq!(browser.area(".pane-body").await, terminal);
    visit.until_focus("p1").await;
    visit.keep_pictures("card").await;

    browser.click("[aria-label=Fold]").await;
    browser.until_text(".folded", "sqlx migrate run").await;
    visit.keep_pictures("card-folded").await;
    relay.go_down();
    browser.press("ctrl+shift+space").await;
    visit.until_keyboard_in(&format!("{card}:not(.folded)")).await;
    visit.until_offline(true).await;
    browser.until_count(&format!("{card}[data-armed=true] [aria-disabled=true]"), 3).await;
    relay.release();
    browser.until_count(&format!("{card} [aria-disabled=false]"), 3).await;
    for _ in 0..4 {
        browser.press("tab").await;
    }
    browser.type_text("Not on Friday\n").await;
    assert_eq!(visit.decision("p1").await, json!({"behavior": "deny", "message": "Not on Friday"}));
    browser.until_count(&card, 0).await;
    visit.until_focus("p1").await;

    // The command line answers while the click is on its way.
    let edit = json!({"file_path": "/src/orders.rs", "old_string": "scan(all)", "new_string": "seek(index)"});
    let card = visit.request("p1", &json!({"tool_name": "Edit", "tool_input": edit})).await;
    browser.until_text(".diff .removed", "scan(all)").await;
    browser.until_text(".diff .added", "seek(index)").await;
    visit.hold_next_request().await;
    choose(browser, &card, "allow").await;
    browser.until_count("[aria-busy=true]", 1).await;
    server.ok(&["answer", &server.show("p1").decisions[0].id, "deny"]);
    assert_eq!(visit.decision("p1").await["behavior"], "deny");
    browser.run("release()").await;
    visit.until_outcome(&card, "owner denied it").await;
    browser.until_text(&format!("{card} .failure"), "did not count").await;
    visit.keep_pictures("card-overtaken").await;
    server.wait_until("p1", |pane| pane.readiness.takes == Takes::Now);
    server.ok(&["prompt", "p1", "ask make"]);
    browser.until_text(&format!("{card} .more"), "1 more").await;
    visit.click(&card, "Dismiss").await;
    browser.until_text(".decision-card[data-armed=true] pre", "make").await;

    browser.press("1").await;
    browser.until_count(".decision-card", 0).await;
    let card = visit.request("p1", &json!({"tool_name": "ExitPlanMode", "tool_input": {"plan": PLAN}})).await;
    browser.until_text(".markdown ol strong", "one").await;
    browser.until_text(".markdown", "<img src=x onerror=alert(1)>").await;
    let loaded = "return [...document.querySelectorAll('.markdown :is(a, img)')].map(each => each.href)";
    assert_eq!(browser.run(loaded).await, json!(["https://docs.invalid/a"]));
    browser.press("ctrl+shift+enter").await;
    visit.until_keyboard_in(".compose").await;
    browser.until_count(&format!("{card}[data-armed=true]"), 1).await;
    visit.keep_pictures("card-plan").await;
    browser.click(&format!("{card} [name=message]")).await;
    browser.type_text("Measure first").await;
    choose(browser, &card, "deny").await;
    assert_eq!(visit.decision("p1").await["message"], "Measure first");
    assert_eq!(browser.run("return posted.length").await, 3);
    visit.assert_quiet_but_for(&[OUTAGE, &["409"]].concat()).await;
}

#[tokio::test]
async fn in_the_inbox_of_a_phone_no_card_moves_when_another_is_answered() {
    let visit = Visit::with_boxed(&["orders-index", "checkout-copy", "old-agent"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.become_phone().await;
    browser.press("ctrl+shift+m").await;
    let first = visit.request("p1", &command("sqlx migrate run")).await;
    let second = visit.request("p2", &questions()).await;
    browser.until_count("[data-armed=true]", 2).await;
    visit.until_fit_for_fingers(".decision-card").await;
    visit.keep_pictures("inbox-phone").await;
    let place = browser.area(&second).await;
    choose(browser, &first, "always").await;
    assert_eq!(visit.decision("p1").await["updatedPermissions"][0]["rules"][0]["ruleContent"], "sqlx *");
    visit.until_outcome(&first, "You allowed it from now on").await;
    let third = visit.request("p1", &command("sqlx migrate revert")).await;
    browser.until_count(&format!("{third}[data-armed=true]"), 1).await;
    assert_eq!(browser.area(&second).await, place);

    let option =
        |question, place| format!("{second} fieldset:nth-child({question}) label:nth-of-type({place})");
    click_in_view(browser, &option(1, 2)).await;
    browser.until_count(&format!("{second}:has(:checked) [data-choice=allow][aria-disabled=true]"), 1).await;
    for selector in [option(2, 1), option(2, 2), format!("{second} fieldset:nth-child(2) [name=free]")] {
        click_in_view(browser, &selector).await;
    }
    browser.type_text("Help").await;
    choose(browser, &second, "allow").await;
    let answers = json!({"Which tone?": "Warm", "Which pages?": "Cart, Pay, Help"});
    assert_eq!(visit.decision("p2").await["updatedInput"]["answers"], answers);
    visit.until_outcome(&second, "You answered").await;

    // The first try never leaves the browser.
    browser.run("(window.held = Promise.reject(new TypeError('lost'))).catch(() => {})").await;
    choose(browser, &third, "allow").await;
    browser.until_text(&format!("{third} .failure"), "No reply came").await;
    choose(browser, &third, "allow").await;
    assert_eq!(visit.decision("p1").await["behavior"], "allow");
    visit.assert_retried_with_the_same_id().await;
    browser.until_count(".decision-card", 0).await;

    server.ok(&["prompt", "p3", "draw 'Which branch?'; status blocked:kind=question; key"]);
    browser.until_count("[data-waiting=p3] .decision-card", 1).await;
    browser.until_count("[data-choice]", 0).await;
    visit.keep_pictures("inbox-read-only").await;
    visit.click("[data-waiting=p3]", "Go to the terminal").await;
    visit.until_shown(&["p3"]).await;
    browser.until_count("[data-pane=p3] .folded", 1).await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn a_viewers_card_has_no_buttons_and_says_why() {
    let visit = Visit::with_boxed(&["migrate"]).await;
    let card = visit.request("p1", &command("sqlx migrate run")).await;
    visit.browser.area("[data-choice=allow]").await;
    visit.browser.open("about:blank").await;
    visit.browser.open(&visit.server.invite("guest", "viewer")).await;
    visit.until_screen("proceed").await;
    visit.browser.operate(&format!("{card} [aria-label=Unfold]"), "").await;
    visit.browser.until_text(&card, "Only an operator can answer").await;
    assert_eq!(visit.browser.texts("[data-choice]").await, [""; 0]);
}
