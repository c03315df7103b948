//! What an agent is doing, its turns, and why it has its state.

use overpane_e2e::patience::until;
use overpane_e2e::stand_in::order;
use overpane_shared::agent::AgentState;

use crate::page::Visit;

const MARKUP: &str = "<b>Rewrite</b> the search";

const WORK: &str = r#"
event PreToolUse '"tool_name": "Bash", "tool_input": {"command": "cargo test search"}, "model": "big-one"'
event SubagentStart '"agent_id": "a1", "agent_type": "tokenizer"'
event PreToolUse '"agent_id": "a1", "tool_name": "Edit", "tool_input": {"file_path": "src/token.rs"}'
ORDERS=~/orders setsid claude &"#;

#[tokio::test]
async fn the_page_shows_tool_subagents_guests_and_evidence_and_gives_a_recording() {
    let visit = Visit::with_agents(&["search-rewrite"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.finish("p1", "Plan it", "Three steps");
    visit.begin("p1", MARKUP);
    overpane_e2e::record::Record::of(server, "p1").prompt("Plan it").say("Three steps").write();
    visit.act("p1", WORK, AgentState::Working);
    order(server, "hook UserPromptSubmit 'Review the change'");
    browser.until_text("[data-pane=p1][data-state=working] .tool", "Bash cargo test search").await;
    browser.until_count(".pane-header .tool time", 1).await;
    browser.until_text("[data-row=p1] .subagent[data-state=working]", "tokenizer").await;
    browser.until_text("[data-row=p1] .subagent .tool", "Edit src/token.rs").await;
    browser.until_text("[data-row=p1] .guest[data-state=working]", "Review the change").await;

    let size = |pane: overpane_shared::pane::Pane| (pane.cols, pane.rows);
    let before = size(server.show("p1"));
    browser.click("[aria-label='Agent details']").await;
    for text in [MARKUP, "cargo test search", "tokenizer", "big-one", "35k tokens"] {
        browser.until_text(".details section:not(.guest)", text).await;
    }
    browser.until_text(".details .guest", "Review the change").await;
    assert_eq!(browser.texts("#app b").await, [""; 0]);
    visit.until_keyboard_in(".details").await;
    visit.keep_pictures("details").await;

    visit.click(".details", "Why?").await;
    browser.until_count(".explanation", 2).await;
    let why: serde_json::Value = serde_json::from_str(&server.ok(&["explain", "p1", "--json"])).unwrap();
    for field in ["source", "manifest_version"] {
        browser.until_text(".explanation dd", why[field].as_str().unwrap()).await;
    }
    browser.until_text(".evidence li", "osc7501").await;
    visit.click(".recording", "Start recording").await;
    browser.until_text(".recording", "Stop recording").await;
    server.enter("p1", "echo taped-$((6*7))");
    visit.until_screen("taped-42").await;
    visit.keep_pictures("why").await;
    visit.click(".recording", "Stop recording").await;
    browser.until_text(".recording", "Start recording").await;
    let folder = server.home().join("downloads");
    browser.download_into(&folder).await;
    visit.click(".recording", "Download").await;
    let has_tape = |text: String| text.contains("taped-42");
    until("the download", async || std::fs::read_to_string(folder.join("p1.cast")).is_ok_and(has_tape)).await;

    assert_eq!(size(server.show("p1")), before);
    order(server, "exit");
    browser.until_count("[data-row=p1] .guest", 0).await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn choosing_a_turn_shows_it_whole_and_goes_to_it_in_the_history() {
    let visit = Visit::with_agents(&["api"]).await;
    let Visit { browser, server, .. } = &visit;
    let long = format!("It is flaky. {}The end.", "The test reads the clock twice. ".repeat(12));
    for (part, answer) in [("early", long.as_str()), ("late", "All green")] {
        visit.finish("p1", "Run the tests (again)", answer);
        server.enter("p1", &format!("seq -f {part}-%g 150"));
        server.wait_for("p1", &format!("{part}-150"));
    }
    visit.act("p1", "hook UserPromptSubmit 'Never echoed'; status working", AgentState::Working);

    visit.command("prompts and answers").await;
    browser.until_count(".turn", 3).await;
    visit.until_keyboard_in(".details input").await;
    visit.click(".turn", "Never echoed").await;
    browser.until_text(".turn [role=status]", "does not have this prompt").await;
    browser.click(".details input").await;
    browser.type_text("FLAKY tests").await;
    browser.until_count(".turn", 1).await;
    browser.click(".turn button").await;
    browser.until_text(".turn dd", &long).await;
    browser.until_text(".turn [role=status]", "Marked in the terminal").await;
    visit.until_screen("early-1early-2").await;
    visit.until_screen("> Run the tests (again)").await;
    visit.keep_pictures("turns").await;

    browser.press("esc").await;
    browser.until_count(".details", 0).await;
    visit.until_focus("p1").await;
    visit.assert_quiet_but_for(&[]).await;
}
