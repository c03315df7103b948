//! A real Claude Code changes one file in two turns, a person edits another, and the second turn is undone.

use overpane_e2e::model_api::{Reply, Script};
use overpane_e2e::repo::Repo;
use overpane_shared::agent::AgentState::Done;
use serde_json::json;

use super::desk::Desk;
use super::profiles::CLAUDE;

const FIRST: (&str, &str) = ("Make tea dearer", "Tea costs 3.");
const SECOND: (&str, &str) = ("Make cake dearer", "Cake costs 9.");
const THIRD: (&str, &str) = ("Is the menu settled", "It is settled.");

pub fn script() -> Script {
    let edit = |old, new| {
        Reply::Call("Edit", json!({"file_path": "menu.txt", "old_string": old, "new_string": new}))
    };
    let read = Reply::Call("Read", json!({"file_path": "menu.txt"}));
    vec![
        (FIRST.0, vec![read, edit("tea 2", "tea 3"), Reply::say(FIRST.1)]),
        (SECOND.0, vec![edit("cake 4", "cake 9"), Reply::say(SECOND.1)]),
        (THIRD.0, vec![Reply::say(THIRD.1)]),
    ]
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn claude_codes_second_turn_is_reviewed_and_undone_and_a_persons_edit_stays() {
    let Some(desk) = Desk::prepare(&CLAUDE).await else { return };
    let Desk { browser, server, .. } = &desk;
    desk.skip_claudes_offer();
    let project = Repo::with(server, "shop", &[("menu.txt", "tea 2\ncake 4\n"), ("hours.txt", "9 to 5\n")]);
    server.ok(&["project", "add", "shop"]);
    let until_answer =
        |answer| desk.until_agent(|it| it.state == Done && it.activity.answer.as_deref() == Some(answer));
    browser.set_viewport(1440, 820).await;
    desk.open("claude").await;
    desk.until_ready().await;
    for (prompt, answer) in [FIRST, SECOND] {
        desk.submit(prompt).await;
        browser.operate("[data-choice=allow][aria-disabled=false]", "").await;
        until_answer(answer);
        desk.until_keyboard().await;
    }

    browser.operate(".to-tool", "Files").await;
    browser.operate(".file-row[data-path='hours.txt']", "").await;
    browser.click_button(".opened.shown", "Edit").await;
    browser.until("document.activeElement.name == 'file'").await;
    browser.type_text("Daily, ").await;
    browser.press("ctrl+s").await;
    browser.until_text(".task-row", "+3 −3").await;

    browser.operate(".to-tool", "Changes").await;
    browser.until_count(".review-file", 2).await;
    browser.operate(".review-bar button", "Turns").await;
    browser.until_count(".review-file", 1).await;
    browser.until_text(".diff-line.added", "cake 9").await;
    assert_eq!(browser.texts(".diff-line.added").await.len(), 1);
    assert_eq!(browser.texts(".review-turn option").await, ["2. Make cake dearer", "1. Make tea dearer"]);
    desk.keep_picture("turn").await;

    browser.operate(".undo-turn", "Undo turn").await;
    browser.until_text(".toast", "Undid turn 2 in menu.txt.").await;
    browser.until_text(".undo-turn", "Redo turn").await;
    desk.keep_picture("turn-undone").await;
    assert_eq!([project.read("menu.txt"), project.read("hours.txt")], ["tea 3\ncake 4\n", "Daily, 9 to 5\n"]);

    browser.click(".pane-body").await;
    desk.until_keyboard().await;
    desk.submit(THIRD.0).await;
    until_answer(THIRD.1);
    let heard = json!(desk.api.conversations().last()).to_string();
    let notice = heard.split_once("[overpane: ").unwrap_or_else(|| panic!("{heard}")).1;
    assert!(notice.starts_with("owner undid") && notice.contains("menu.txt"), "{notice}");
    assert_eq!(browser.errors().await, [""; 0]);
}
