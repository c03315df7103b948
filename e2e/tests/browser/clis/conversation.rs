//! A real Claude Code from a phone's Conversation view, while a desk has the same pane.

use overpane_e2e::browser::{Browser, Engine, PHONE};
use overpane_e2e::repo::Repo;
use overpane_shared::agent::AgentState::Done;

use super::desk::Desk;
use super::profiles::CLAUDE;

async fn tap_in_turn(phone: &Browser, turn: u32, label: &str) {
    let button = format!("[data-turn='{turn}'] .button");
    phone.area(&button).await;
    phone.run(&format!("document.querySelector({button:?}).scrollIntoView({{block: 'center'}})")).await;
    phone.operate(&button, label).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_phone_prompts_answers_reads_a_diff_and_undoes_and_the_desk_keeps_its_size() {
    let Some(desk) = Desk::prepare(&CLAUDE).await else { return };
    let server = &desk.server;
    desk.skip_claudes_offer();
    let project = Repo::with(server, "shop", &[("menu.txt", "tea 2\ncake 4\n")]);
    server.ok(&["project", "add", "shop"]);
    desk.open("claude").await;
    desk.until_ready().await;
    let size = || (desk.pane().cols, desk.pane().rows);
    let before = size();

    let phone = Browser::start(Engine::Chromium).await;
    phone.become_touch_screen(PHONE).await;
    phone.open(&server.link(Some("p1"))).await;
    phone.until_text(".conversation", "Nothing has been said yet").await;
    for (prompt, answer) in [("Make tea dearer", "Tea costs 3."), ("Make cake dearer", "Cake costs 9.")] {
        phone.tap("[name=prompt]").await;
        phone.type_text(prompt).await;
        phone.operate(".compose .primary[aria-disabled=false]", "").await;
        phone.until_text(".said", prompt).await;
        phone
            .until_text(".decision-card:not(.closed) .diff", &answer[answer.len() - 2..answer.len() - 1])
            .await;
        phone.keep_picture("conversation-real-card").await;
        phone.operate("[data-choice=allow][aria-disabled=false]", "").await;
        phone.until_text(".answer", answer).await;
        desk.until_agent(|it| it.state == Done && it.seen);
    }
    // The answered card takes room until it goes.
    phone.until_count(".decision-card", 0).await;
    phone.until_count(".turn-end.changed", 2).await;
    phone.until_text(".turn-end.changed", "+1").await;
    phone.until_text("[data-turn='2']", " tokens · $").await;
    phone.operate("[data-turn='1'] ~ .call summary", "+1").await;
    phone.until_text(".particulars .added", "+cake 9").await;
    phone.keep_picture("conversation-real").await;

    tap_in_turn(&phone, 1, "Review").await;
    phone.until_text(".diff-line.added", "tea 3").await;
    phone.operate("[data-tool=Conversation]", "").await;
    tap_in_turn(&phone, 2, "Undo this turn").await;
    phone.until_text("[data-turn='2']", "Redo this turn").await;
    assert_eq!(project.read("menu.txt"), "tea 3\ncake 4\n");
    assert_eq!(size(), before);
    assert_eq!(phone.errors().await, [""; 0]);
}
