//! A merge that has stopped half-way, a commit that fails, a squash and a change of base.

use overpane_e2e::browser::{Engine, PHONE};
use overpane_e2e::repo::Repo;
use overpane_e2e::stand_in::with_boxed_agent;

use super::{ORDERS, orders, task, until_prompt, write};
use crate::page::Visit;

const REFUSED: &[&str] = &["status of 409"];

/// Changes is open on a task that has changed the same line as its base.
async fn diverged(visit: &Visit) -> (Repo<'_>, Repo<'_>) {
    let (project, work) = task(&visit.server);
    work.commit("Ours", &[(ORDERS, &orders("100"))]);
    project.commit("Theirs", &[(ORDERS, &orders("20")), ("new.txt", "a colleague's\n")]);
    visit.sign_in(Some("p1")).await;
    visit.browser.operate(".to-tool", "Changes").await;
    (project, work)
}

#[tokio::test]
async fn a_stopped_merge_is_shown_aborted_and_then_concluded_with_the_tasks_own_text() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let browser = &visit.browser;
    browser.set_viewport(1440, 820).await;
    let (project, work) = diverged(&visit).await;
    assert!(!work.try_git(&["merge", "main"]));
    browser.until_text(".review-condition", "A merge is under way. 1 file has a conflict").await;
    browser.until_text(".task-row .stopped", "merging").await;
    browser.until_count(".to-merge:disabled, .continue:disabled", 2).await;
    assert!(!browser.texts(".review-actions button").await.concat().contains("Discard"));
    visit.keep_pictures("condition-merging").await;
    browser.operate(".to-abort", "").await;
    visit.keep_pictures("condition-abort").await;
    browser.operate(".review-abort .danger", "Abort").await;
    browser.until_count(".review-condition", 0).await;
    assert_eq!(work.git(&["status", "--porcelain"]), "");

    browser.operate(".review-actions .update", "").await;
    browser.operate(".review-condition button", "Hand to agent").await;
    until_prompt(&visit.server, "has stopped at conflicts").await;
    browser.operate(".review-actions button", "Stage all").await;
    browser.operate(".continue", "").await;
    browser.until_text(".review-markers", ORDERS).await;
    visit.keep_pictures("condition-markers").await;
    visit.click(".review-markers", "Cancel").await;

    work.write(ORDERS, orders("100"));
    work.git(&["add", "--all"]);
    browser.operate(".to-commit", "").await;
    write(&visit, "Keep our limit").await;
    browser.operate(".review-commit .primary", "Commit").await;
    // The palette goes by the task's row, which can hear of it after the view.
    browser.until_count(".review-condition, .task-row .stopped", 0).await;
    visit.command("squash").await;
    write(&visit, "Show more orders").await;
    visit.keep_pictures("condition-squash").await;
    browser.operate(".review-merge .primary", "Squash and merge").await;
    browser.until_text(".review-notice", "Squashed into main").await;
    assert_eq!(project.git(&["log", "-2", "--format=%s"]), "Show more orders\nTheirs");
    assert_eq!((project.read(ORDERS), project.has("new.txt")), (orders("100"), true));
    visit.assert_quiet_but_for(REFUSED).await;
}

#[tokio::test]
async fn on_a_phone_a_rebase_is_continued_and_a_base_that_is_gone_is_changed() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let browser = &visit.browser;
    let (project, work) = diverged(&visit).await;
    browser.until_count(".review-file", 1).await;
    browser.become_touch_screen(PHONE).await;
    assert!(!work.try_git(&["rebase", "main"]));
    browser.until_text(".review-condition", "A rebase is under way").await;
    visit.keep_pictures("condition-phone").await;
    browser.operate(".resolve", "").await;
    browser.until_text(".clash .sides > :first-child", "The base    let limit = 20;").await;
    browser.until_count(".clashes .primary:disabled", 1).await;
    browser.operate(".clash .sides > :last-child button", "Take this").await;
    browser.run("const box = document.querySelector('.clash textarea'); box.focus(); box.setSelectionRange(16, 19)").await;
    browser.type_text("60").await;
    visit.open("/task/2/changes").await;
    browser.operate(".resolve", "").await;
    browser.until("document.querySelector('.clash textarea').value.includes('60')").await;
    visit.keep_pictures("condition-resolve").await;
    browser.operate(".clashes .primary", "Save and stage").await;
    browser.until_text(".review-condition", "No conflict is left").await;
    assert_eq!(work.read(ORDERS), orders("60"));
    browser.operate(".continue", "").await;
    browser.until_text(".review-notice", "The rebase is finished.").await;

    project.git(&["branch", "--move", "main", "trunk"]);
    browser.operate(".review-condition .to-base", "").await;
    browser.operate("dialog .recent button", "trunk").await;
    visit.keep_pictures("condition-base").await;
    browser.operate("dialog .primary", "Change base").await;
    browser.until_count("dialog, .review-condition", 0).await;
    browser.until_text(".diff-line.added mark", "60").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn after_a_hook_has_failed_the_same_sheet_commits_the_mended_text() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let browser = &visit.browser;
    let (project, work) = task(&visit.server);
    let hook =
        "! git show :code | grep -q unfixed || { printf \"the \\033[31mlint\\033[m failed\"; exit 1; }";
    project.sh(&format!("echo '{hook}' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"));
    visit.sign_in(Some("p1")).await;
    browser.operate(".to-tool", "Changes").await;
    for (round, is_staged) in [false, true].into_iter().enumerate() {
        work.write("code", "unfixed\n");
        browser.until_text(".diff-line.added", "unfixed").await;
        if is_staged {
            browser.operate(".review-actions button", "Stage all").await;
            browser.until_text(".review-file", "staged").await;
        }
        browser.operate(".to-commit", "").await;
        write(&visit, "Add the code").await;
        browser.operate(".review-commit .primary", "Commit").await;
        browser.until_text(".review-notice", "the lint failed").await;
        assert_eq!(browser.texts(".review-notice .ansi-1").await, ["lint"]);
        visit.keep_pictures("condition-hook").await;
        work.write("code", format!("mended {round}\n"));
        browser.operate(".review-commit .primary", "Commit").await;
        browser.until_text(".review-notice", "Committed").await;
        assert_eq!(work.git(&["show", "HEAD:code"]), format!("mended {round}"));
    }
    visit.assert_quiet_but_for(REFUSED).await;
}
