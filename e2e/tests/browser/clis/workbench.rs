//! A task from its idea to its merge, with a real Claude Code and no key but those that write text.

use overpane_e2e::browser::TABLET;
use overpane_e2e::model_api::{Reply, Script};
use overpane_e2e::repo::Repo;
use overpane_shared::agent::AgentState::Done;
use serde_json::json;

use super::desk::{Desk, PANE};
use super::profiles::CLAUDE;

const TASK: (&str, &str) = ("Name the shop", "It has a name.");
const COMMENT: (&str, &str) = ("Is that name free", "Nobody else has it.");

pub fn script() -> Script {
    let edit = json!({"file_path": "README.md", "old_string": "# Shop", "new_string": "# The Corner Shop"});
    let read = Reply::Call("Read", json!({"file_path": "README.md"}));
    vec![
        (TASK.0, vec![read, Reply::Call("Edit", edit), Reply::say(TASK.1)]),
        (COMMENT.0, vec![Reply::say(COMMENT.1)]),
    ]
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn clicks_take_a_task_from_its_idea_to_its_merge() {
    let Some(desk) = Desk::prepare(&CLAUDE).await else { return };
    from_idea_to_merge(&desk, "desk").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn taps_take_a_task_from_its_idea_to_its_merge() {
    let Some(desk) = Desk::prepare(&CLAUDE).await else { return };
    desk.browser.become_touch_screen(TABLET).await;
    from_idea_to_merge(&desk, "tablet").await;
}

async fn from_idea_to_merge(desk: &Desk, screen: &str) {
    let Desk { browser, server, .. } = desk;
    desk.skip_claudes_offer();
    let project = Repo::with(server, "shop", &[]);
    let state =
        || (project.git(&["status", "--porcelain=v2", "--branch", "--ignored"]), project.read("README.md"));
    let before = state();
    let write = async |selector: &str, text: &str| {
        browser.operate(selector, "").await;
        browser.until(&format!("document.activeElement.matches({})", json!(selector))).await;
        browser.type_text(text).await;
    };
    let until_answer =
        |answer| desk.until_agent(|it| it.state == Done && it.activity.answer.as_deref() == Some(answer));
    browser.open(&server.invite("ana", "operator")).await;

    let call_sidebar = async || {
        if screen == "tablet" {
            browser.operate(".upright .top-bar > .icon-button", "").await;
        }
    };
    let until_listed = async |text| {
        call_sidebar().await;
        browser.until_text(".task-row", text).await;
        if screen == "tablet" {
            browser.operate(".scrim", "").await;
        }
    };
    call_sidebar().await;
    browser.operate(".sidebar [aria-label='New task']", "").await;
    browser.operate(".folders button", "shop").await;
    browser.until("document.querySelector('dialog [name=folder]').value == '~/shop'").await;
    browser.operate(".add-project .primary", "Add").await;
    browser.until_text(".new-task .recent", "main").await;
    browser.operate(".new-task .programs button", "Claude Code").await;
    write("[name=name]", "A name").await;
    write("[name=prompt]", TASK.0).await;
    browser.operate(".new-task .primary", "Start").await;

    browser.operate("[data-choice=allow][aria-disabled=false]", "").await;
    until_answer(TASK.1);
    assert_eq!(server.show(PANE).cwd, format!("{}.worktrees/a-name", project.folder()));
    until_listed("a-name+1 −1").await;
    browser.operate(".to-tool", "Changes").await;
    browser.until_text(".diff-line.added mark", "The Corner").await;
    browser.operate(".diff-line.added .diff-gutter", "1").await;
    write(".review-sheet textarea", COMMENT.0).await;
    desk.keep_picture(&format!("workbench-{screen}")).await;
    browser.operate(".review-comment button", "Add comment").await;
    browser.operate(".to-send", "Send 1 comment").await;
    browser.operate(".review-send button", "Send to").await;
    until_answer(COMMENT.1);
    let heard = json!(desk.api.conversations().last()).to_string();
    assert!(heard.contains(&format!(r"README.md:1\n| # The Corner Shop\n{}", COMMENT.0)), "{heard}");

    browser.operate(".to-commit", "").await;
    write(".review-sheet textarea", "Give the shop a name").await;
    browser.operate(".review-commit .primary", "Commit").await;
    until_listed("↑1").await;
    browser.operate(".to-merge", "").await;
    browser.until_text(".review-merge li", "Give the shop a name").await;
    assert_eq!(state(), before);
    browser.operate(".review-merge .primary", "Merge").await;
    browser.until_text(".review-notice", "Merged").await;
    assert_eq!(project.read("README.md"), "# The Corner Shop\n");
    assert_eq!(
        project.git(&["log", "-2", "--topo-order", "--format=%an: %s"]),
        "ana: Merge a-name into main\nana: Give the shop a name"
    );

    browser.operate(".to-tool", "Task").await;
    browser.operate(".task .archive", "").await;
    browser.until_text(".losses", "committed and merged").await;
    browser.operate(".archiving .primary", "Archive").await;
    browser.until_count("dialog, [data-row], [data-pane]", 0).await;
    assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(project.git(&["branch", "--format=%(refname:short)"]), "main");
    assert_eq!(
        browser.errors().await.into_iter().find(|error| !crate::page::is_overtaken_reading(error)),
        None
    );
}
