//! The compose box, the queue, and the launcher's first prompt.

use overpane_e2e::patience::until;
use overpane_e2e::stand_in::{TRUST, prompts_taken, wait_for_agent};
use overpane_shared::agent::AgentState::{Blocked, Done, Working};
use overpane_shared::prompt::Takes;
use serde_json::json;

use crate::page::{OUTAGE, Visit};

const BOX: &str = ".compose [name=prompt]";
const TEXT: &str = "document.querySelector('.compose [name=prompt]').value";

impl Visit {
    async fn open_box(&self) {
        self.browser.press("ctrl+shift+enter").await;
        self.until_keyboard_in(BOX).await;
    }

    async fn until_draft(&self, text: &str) {
        self.browser.until_value(TEXT, |draft| draft == text).await;
    }

    /// Presses Enter once the page knows that the button says this.
    async fn submit_as(&self, action: &str) {
        let button = "document.querySelector('.compose .primary[aria-disabled=false]').textContent";
        self.browser.until_value(button, |says| says == action).await;
        self.browser.press("enter").await;
    }

    async fn until_queue(&self, texts: &[&str]) {
        let all = "[...document.querySelectorAll('[data-queued] .label')].map(each => each.textContent)";
        self.browser.until_value(all, |all| *all == json!(texts)).await;
    }

    /// Each prompt that the agent has taken is over.
    async fn until_free(&self, pane: &str, answer: &str) {
        self.server.wait_until(pane, |pane| {
            let agent = pane.agent.as_ref().unwrap();
            agent.activity.answer.as_deref() == Some(answer) && pane.readiness.takes == Takes::Now
        });
        self.browser.until_text(&format!("[data-row={pane}][data-state=done] .what"), answer).await;
    }
}

#[tokio::test]
async fn a_draft_outlasts_a_reload_a_refusal_and_a_lost_reply_and_arrives_once() {
    let visit = Visit::with_boxed(&["orders"]).await;
    let Visit { browser, server, relay } = &visit;
    let draft = "true\nsay 가";
    visit.open_box().await;
    browser.type_text("true").await;
    browser.press("shift+enter").await;
    browser.type_text("say ").await;
    browser
        .cdp("Input.imeSetComposition", json!({"text": "가", "selectionStart": 1, "selectionEnd": 1}))
        .await;
    let confirm =
        json!({"type": "rawKeyDown", "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229});
    browser.cdp("Input.dispatchKeyEvent", confirm.clone()).await;
    browser.cdp("Input.insertText", json!({"text": "가"})).await;
    // Safari's order.
    browser.cdp("Input.dispatchKeyEvent", confirm).await;
    browser
        .until(&format!("localStorage['overpane.drafts'].includes({})", json!(json!(draft).to_string())))
        .await;
    assert_eq!(browser.run("return posted").await, json!([]));

    browser.reload().await;
    visit.until_focus("p1").await;
    browser.click(".pane-header [aria-label^='Write a prompt']").await;
    visit.until_keyboard_in(BOX).await;
    visit.until_draft(draft).await;

    // Someone begins a draft of their own in the terminal while the prompt is on its way.
    visit.hold_next_request().await;
    visit.submit_as("Send").await;
    browser.until_text("[data-outcome]", "Sending").await;
    server.ok(&["send", "p1", "mine"]);
    server.wait_for("p1", "mine");
    browser.run("release()").await;
    browser.until_text(".failure[data-outcome]", "draft").await;
    visit.until_draft(draft).await;
    visit.keep_pictures("compose-refused").await;
    server.ok(&["keys", "p1", "ctrl+u"]);
    server.wait_for("p1", "Try something");

    browser.run("window.lose = true").await;
    visit.submit_as("Send").await;
    browser.until_text(".failure[data-outcome]", "No reply came").await;
    visit.until_free("p1", "가").await;
    visit.until_draft(draft).await;
    visit.submit_as("Send").await;
    browser.until_text("[data-outcome]:not(.failure)", "Sent").await;
    visit.assert_retried_with_the_same_id().await;
    visit.until_draft("").await;

    browser.type_text("cat >~/got").await;
    browser.pick_files("[type=file]", &[server.write("picked file.txt", "picked ")]).await;
    browser.until(&format!("{TEXT}.includes('picked_file.txt')")).await;
    for (name, event) in [("paste", "ClipboardEvent"), ("drop", "DragEvent")] {
        let script = format!(
            "const data = new DataTransfer();
            data.items.add(new File(['{name} '], '{name}.txt'));
            const init = {{clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true}};
            document.activeElement.dispatchEvent(new {event}('{name}', init));"
        );
        browser.run(&script).await;
        browser.until(&format!("{TEXT}.includes('{name}.txt')")).await;
    }
    visit.submit_as("Send").await;
    until("the attachments", async || visit.file("p1", "got") == "picked paste drop ").await;
    assert_eq!(visit.file("p1", "prompts").matches('\0').count(), 2);

    browser.type_text("Review the diff").await;
    browser.click("[aria-label='Saved prompts']").await;
    browser.until_text(".saved", "None yet").await;
    visit.click(".saved", "Save the draft").await;
    browser.click("[aria-label='Delete Review the diff']").await;
    visit.click(".saved", "Undo").await;
    browser.until_count(".saved li", 1).await;
    visit.keep_pictures("compose-saved").await;
    visit.click(".saved li", "Review the diff").await;
    visit.until_draft("Review the diff\nReview the diff").await;

    relay.go_down();
    browser.until_text(".compose .note", "Offline").await;
    browser.until_count(".compose .primary[aria-disabled=true]", 1).await;
    relay.release();
    visit.until_offline(false).await;
    browser.press("esc").await;
    browser.until_count(".compose", 0).await;
    visit.until_focus("p1").await;
    visit.assert_quiet_but_for(&[OUTAGE, &["409"]].concat()).await;
}

#[tokio::test]
async fn prompts_are_queued_rearranged_and_sent_to_several_agents() {
    let visit = Visit::with_boxed(&["orders", "checkout"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.command("write a prompt").await;
    visit.until_keyboard_in(BOX).await;
    browser.type_text("hold").await;
    visit.submit_as("Send").await;
    browser.until_text("[data-outcome]", "Sent").await;
    browser.until_count("[data-pane=p1][data-state=working]", 1).await;
    let texts = ["say one", "say gone", "say two"];
    for count in 1..=texts.len() {
        browser.type_text(texts[count - 1]).await;
        visit.submit_as("Queue").await;
        visit.until_queue(&texts[..count]).await;
        browser.until_text("[data-outcome]", "Queued").await;
    }
    browser.until_count(":is(.pane-header, [data-row=p1]) [aria-label='3 queued']", 2).await;
    browser.click("[data-queued]:nth-child(2) [aria-label^=Remove]").await;
    visit.until_queue(&["say one", "say two"]).await;
    browser.click("[data-queued]:nth-child(2) [aria-label='Send earlier']").await;
    visit.until_queue(&["say two", "say one"]).await;
    visit.click("[data-queued]", "say one").await;
    visit.until_keyboard_in(".editor").await;
    browser.type_text("-more").await;
    visit.keep_pictures("queue-edit").await;
    browser.press("enter").await;
    visit.until_queue(&["say two", "say one-more"]).await;
    visit.until_keyboard_in(BOX).await;

    visit.click(".queue", "Pause").await;
    visit.click(".queue", "Resume").await;
    browser.until_count(".queue .pause", 0).await;
    browser.click(".pane-header [aria-label='Interrupt the agent']").await;
    browser.until_text(".queue .pause", "interrupted").await;
    browser.until_count("[data-row=p1] [aria-label='2 queued, paused']", 1).await;
    visit.until_keyboard_in(BOX).await;
    // The end of the turn would pause it again.
    browser.until_count("[data-pane=p1][data-state=ready]", 1).await;
    visit.keep_pictures("queue-paused").await;
    visit.click(".queue", "Resume").await;
    visit.until_taken("p1", &["hold", "say two", "say one-more"]).await;
    visit.until_free("p1", "one-more").await;

    wait_for_agent(server, &server.run(&["--name", "new", "--env", TRUST, "claude"]), "claude", Blocked);
    server.ok(&["prompt", "p2", "hold"]);
    wait_for_agent(server, "p2", "claude", Working);
    browser.type_text("say all").await;
    browser.click("[aria-label='Send to several agents']").await;
    browser.until_text("[data-target=p3]:has(:disabled)", "trust").await;
    browser.until_text("[data-target=p2]", "Goes in the queue").await;
    browser.click("[data-target=p2]").await;
    visit.click(".compose", "Send to 2").await;
    browser.until_text("[data-outcome=p1]", "orders: Sent").await;
    browser.until_text("[data-outcome=p2]", "checkout: Queued").await;
    visit.keep_pictures("compose-several").await;
    server.write("p2/go", "");
    visit.until_taken("p2", &["hold", "say all"]).await;
    visit.until_taken("p1", &["hold", "say two", "say one-more", "say all"]).await;

    browser.press("ctrl+shift+o").await;
    browser.until_text(".programs [aria-pressed=true]", "Claude Code").await;
    browser.click(".launcher [name=prompt]").await;
    browser.type_text("say first").await;
    visit.keep_pictures("launcher-prompt").await;
    browser.press("enter").await;
    visit.until_focus("p4").await;
    wait_for_agent(server, "p4", "claude", Done);
    assert_eq!(prompts_taken(server), ["say first"]);

    visit.until_free("p4", "first").await;
    for text in ["hold", "say a long prompt that does not fit on the line of a phone", "say next"] {
        server.ok(&["prompt", "p4", text, "--queue"]);
    }
    visit.become_phone().await;
    visit.open_box().await;
    browser.type_text("Then run it\n50 times").await;
    visit.until_draft("Then run it\n50 times").await;
    browser.until_count("[data-queued]", 2).await;
    visit.until_fit_for_fingers(".compose").await;
    visit.keep_pictures("compose-phone").await;
    visit.assert_quiet_but_for(&[]).await;
}
