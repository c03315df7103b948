//! The Conversation view and what leads to it, from records that the tests write themselves.

use overpane_e2e::browser::{Engine, PHONE};
use overpane_e2e::patience::until;
use overpane_e2e::record::Record;
use overpane_e2e::stand_in::{act, ready_claude, with_agents};
use overpane_shared::agent::AgentState::{Blocked, Done, Working};
use serde_json::json;

use crate::page::Visit;

const ANSWER: &str = "Fixed. `list_orders` now makes <b>one</b> query.\n\n| Rows | Before | After |\n|-|-|-|\n\
    | 10,000 | 31 s | 40 ms |\n\n```rust\nlet page = orders.limit(100); // a page\n```\n\n[More](javascript:alert(1))";

const AT_THE_END: &str =
    "(it => it.scrollHeight - it.scrollTop - it.clientHeight < 2)(document.querySelector('.conversation'))";

/// One pixel.
const PICTURE: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==";

/// `orders` has finished a turn with one of everything.
async fn with_a_turn() -> (Visit, Record) {
    let visit = Visit::prepare(Engine::Chromium, with_agents).await;
    let pane = ready_claude(&visit.server, &["--name", "orders"]);
    act(&visit.server, &pane, "hook UserPromptSubmit Go", Working);
    let mut record = Record::of(&visit.server, &pane);
    let picture = json!({"type": "image", "source": {"media_type": "image/png", "data": PICTURE}});
    record.prompt(json!([{"type": "text", "text": "The order list times out. <b>Fix</b> it."}, picture]));
    record.say("Each row runs its own query. I will join them.");
    let todos = [("Find the cause", "completed"), ("Add paging", "in_progress"), ("Measure", "pending")];
    let todos = todos.map(|(content, status)| json!({"content": content, "status": status}));
    record.call("TodoWrite", json!({"todos": todos}), "Noted", json!(null));
    for (tool, path) in [("Read", "src/orders.rs"), ("Read", "src/db.rs"), ("Grep", "src")] {
        record.call(tool, json!({"file_path": path}), "fn list_orders()", json!(null));
    }
    let patch = json!({"structuredPatch": [{"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-each(row)", "+join(rows)"]}]});
    record.call("Edit", json!({"file_path": "src/orders.rs"}), "Updated", patch);
    record.call(
        "Agent",
        json!({"description": "Check the indexes"}),
        "They are fine.",
        json!({"agentId": "a1"}),
    );
    record.subagent("a1").prompt("Check the indexes").say("Every index is used.").write();
    record.run("cargo test orders", "Exit code 1\n<b>1</b> \x1b[31mfailed\x1b[m").say(ANSWER).write();
    act(&visit.server, &pane, "hook Stop Fixed.", Done);
    (visit, record)
}

#[tokio::test]
async fn a_turn_unfolds_to_its_details_follows_the_agent_and_stays_text() {
    let (visit, mut record) = with_a_turn().await;
    let Visit { browser, server, .. } = &visit;
    visit.sign_in(Some("p1")).await;
    browser.operate("[aria-label='Read the conversation']", "").await;
    visit.until_keyboard_in(".compose").await;
    browser.until_text(".answer .c-keyword", "let").await;
    browser.until_count(".answer td", 6).await;
    browser.until("document.querySelector('.attached')?.naturalWidth == 1").await;
    browser.until_text("[data-step='under way']", "Add paging").await;
    visit.keep_pictures("conversation").await;
    for (line, within, text) in [
        ("Read 2 files, searched once", ".call .call", "src/db.rs"),
        ("Edit", ".diff .added", "+join(rows)"),
        ("Agent", ".call .answer", "Every index is used."),
        ("cargo test orders", ".output", "<b>1</b> failed"),
    ] {
        let summary = format!(
            "[...document.querySelectorAll('summary')].find(it => it.textContent.includes('{line}'))"
        );
        browser.run(&format!("{summary}.scrollIntoView({{block: 'center'}})")).await;
        browser.operate("summary", line).await;
        browser.until_text(within, text).await;
    }
    assert_eq!(browser.texts(".conversation :is(b, a)").await, [""; 0]);
    visit.keep_pictures("conversation-unfolded").await;

    browser.reload().await;
    act(
        server,
        "p1",
        r#"hook UserPromptSubmit More; event PreToolUse '"tool_name": "Bash", "tool_input": {"command": "make"}'"#,
        Working,
    );
    record.prompt("Count to sixty");
    (1..=60).for_each(|number| _ = record.say(&format!("Number {number}.")));
    record.write();
    browser.until_text(".present .tool", "Bash make").await;
    browser.until_text(".answer", "Number 60.").await;
    browser.until(AT_THE_END).await;
    visit.until_keyboard_in(".compose").await;
    browser.press("pageup").await;
    browser.area(".to-end .button").await;
    browser.run("document.querySelector('.conversation').scrollTop = 100").await;
    record.say("Number 61.").write();
    browser.until_text(".answer", "Number 61.").await;
    assert_eq!(browser.run("return document.querySelector('.conversation').scrollTop").await, 100);
    browser.click(".to-end .button").await;
    browser.until(AT_THE_END).await;

    browser.press("ctrl+shift+k").await;
    visit.until_keyboard_in(".palette").await;
    browser.type_text("own query").await;
    browser.until_text(".palette .hit", "Each row runs").await;
    visit.keep_pictures("conversation-search").await;
    browser.click(".palette .hit").await;
    browser.until_text(".sought-entry", "Each row runs").await;
    browser.operate("[aria-label='Show the terminal']", "").await;
    browser.operate("[aria-label='Read the conversation']", "").await;
    browser.until_text(".answer", "Each row runs").await;
    super::click_in_view(browser, ".later").await;
    browser.until_text(".answer", "Number 61.").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn a_phone_opens_it_leads_to_the_terminal_and_a_viewer_gets_no_output() {
    let (visit, _) = with_a_turn().await;
    let Visit { browser, server, .. } = &visit;
    let size = || Some(server.show("p1")).map(|pane| (pane.cols, pane.rows));
    let before = size();
    browser.become_touch_screen(PHONE).await;
    browser.open(&server.link(Some("p1"))).await;
    browser.until_text(".turn-end", "tokens · $").await;
    server.wait_until("p1", |pane| pane.agent.as_ref().unwrap().seen);
    visit.until_fit_for_fingers(":is(.dock, .task-bar)").await;
    visit.keep_pictures("conversation-phone").await;
    browser.become_touch_screen((PHONE.1, PHONE.0)).await;
    browser.until(AT_THE_END).await;
    browser.become_touch_screen(PHONE).await;
    act(server, "p1", "overpane report blocked --reason login --message 'Sign in again'", Blocked);
    browser.until_text(".present", "Sign in again").await;
    visit.keep_pictures("conversation-phone-blocked").await;
    assert_eq!(size(), before);
    browser.operate(".to-terminal", "").await;
    browser.until("document.querySelector('.key-bar') && location.pathname == '/pane/p1/terminal'").await;

    server.ok(&["kill", "p1"]);
    browser.cdp("Network.clearBrowserCookies", json!({})).await;
    browser.open(&server.invite("guest", "viewer")).await;
    browser.area(".desk").await;
    browser.open(&format!("{}/pane/p1", server.origin())).await;
    browser.operate("summary", "cargo test orders").await;
    browser.until_text(".particulars", "Only an operator").await;
    assert_eq!(browser.texts(".output, .compose").await, [""; 0]);
}

#[tokio::test]
async fn the_cost_the_past_and_the_wall_show_it_too() {
    let (visit, _) = with_a_turn().await;
    let Visit { browser, server, .. } = &visit;
    Record::named(server, "old-one", server.home().to_str().unwrap())
        .prompt("Paint the door")
        .say("It is blue.")
        .write();
    visit.sign_in(Some("p1")).await;
    visit.until_focus("p1").await;
    visit.command("Tokens and cost").await;
    browser.until_text(".spending tr", "orders").await;
    browser.until_text(".spending .total", "$0.30").await;
    browser.until_count(".spending rect", 1).await;
    visit.click(".spending", "By model").await;
    browser.until_text(".spending tr", "claude-sonnet-4-5").await;
    visit.keep_sizes("spending").await;
    browser.press("esc").await;

    visit.command("Hand over").await;
    browser.until_text(".hand-over .choices", "Codex").await;
    visit.keep_pictures("hand-over").await;
    browser.press("esc").await;
    visit.command("New pane").await;
    visit.until_launcher().await;
    browser.click(".to-past").await;
    browser.until_count(".past .row", 2).await;
    visit.keep_sizes("past").await;
    browser.operate(".past .row", "Paint the door").await;
    browser.until_text(".past .answer", "It is blue.").await;
    visit.keep_sizes("past-read").await;
    visit.click(".past", "Continue").await;
    visit.until_focus("p2").await;
    visit.command("tile all").await;
    for pane in ["p1", "p2"] {
        browser.operate(&format!("[data-pane={pane}] [aria-label='Read the conversation']"), "").await;
    }
    visit.until_keyboard_in("[data-pane=p2] .compose").await;
    until("the layout", async || {
        server.call("GET", "/layout", &json!(null)).1.to_string().to_lowercase().contains("split")
    })
    .await;
    browser.reload().await;
    browser.until_count(".conversation[data-loaded]", 2).await;
    visit.keep_pictures("conversations-in-a-split").await;

    visit.open("/wall?show=words").await;
    browser.until_text("[data-pane=p1] .tile-words", "now makes <b>one</b> query").await;
    browser.until_text("[data-pane=p2] .tile-words", "It is blue.").await;
    visit.keep_pictures("wall-words").await;
    visit.assert_quiet_but_for(&[]).await;
}
