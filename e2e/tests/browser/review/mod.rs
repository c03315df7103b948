//! Reviewing a task's changes in the page.

mod checks;
mod conditions;
mod large;
mod reading;
mod recovery;

use overpane_e2e::browser::{Engine, TABLET};
use overpane_e2e::patience::until_seen;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{boxed, prompts_taken, with_boxed_agent, with_gh};

use crate::page::Visit;

const ORDERS: &str = "src/-it's \"größer\".rs";

/// One pixel.
const GIF: &[u8] = b"GIF89a\x01\0\x01\0\x80\0\0\0\xff\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

fn orders(limit: &str) -> String {
    let others: String = (1..=40).map(|number| format!("const STEP_{number}: u32 = {number};\n")).collect();
    format!(
        "{others}\n/// The newest first.\nfn recent(db: &Db) -> Vec<Order> {{\n    let limit = {limit};\n    db.query(\"orders\", limit)\n}}\n"
    )
}

/// A project and its task `fix`, in which the agent `p1` is ready.
fn task(server: &Server) -> (Repo<'_>, Repo<'_>) {
    let project = Repo::with(server, "shop", &[(ORDERS, &orders("10"))]);
    let agent = boxed(server, &["--name", "agent", "--cwd", project.folder(), "--worktree", "fix"]);
    (project, Repo::at(server, server.show(&agent).cwd))
}

async fn write(visit: &Visit, text: &str) {
    visit.until_keyboard_in(".review-sheet textarea").await;
    visit.browser.type_text(text).await;
}

async fn until_prompt(server: &Server, words: &str) {
    until_seen(
        words,
        async || prompts_taken(server),
        |taken| taken.iter().any(|prompt| prompt.contains(words)),
    )
    .await;
}

#[tokio::test]
async fn a_task_with_no_pane_opens_its_changes() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let project = Repo::with(&visit.server, "shop", &[("a", "old\n")]);
    project.write("a", "new\n");
    visit.server.ok(&["project", "add", "shop"]);
    visit.sign_in(None).await;
    visit.browser.operate(".task-row", "").await;
    visit.browser.until_text(".diff-line.added", "new").await;
}

#[tokio::test]
async fn on_a_small_tablet_changes_take_the_terminals_place_and_leave_its_size() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let Visit { browser, server, .. } = &visit;
    task(server).1.write(ORDERS, orders("100"));
    browser.become_touch_screen((820, 1180)).await;
    visit.sign_in(Some("p1")).await;
    for name in ["billing", "checkout", "reference", "orders"] {
        let pane = server.run(&["--name", name, "cat"]);
        visit.pick_from_sidebar(&format!("[data-row={pane}]")).await;
        visit.until_shown(&[&pane]).await;
        browser.until_count(".sidebar", 0).await;
    }
    let right = |selector| format!("document.querySelector('{selector}').getBoundingClientRect().right");
    browser.until(&format!("{} < {} + 1", right(".tab.selected"), right(".tabs"))).await;
    visit.keep_pictures("small-tablet-tabs").await;

    visit.pick_from_sidebar("[data-row=p1]").await;
    visit.until_shown(&["p1"]).await;
    let columns = server.wait_until("p1", |pane| pane.cols == 100).cols;
    browser.operate(".to-tool", "Changes").await;
    browser.until_text(".diff-line.added mark", "100").await;
    assert_eq!(browser.area(".review").await.width, browser.area(".floor").await.width);
    assert_eq!(server.show("p1").cols, columns);
    visit.keep_pictures("small-tablet-changes").await;
}

#[tokio::test]
async fn a_diff_follows_the_agent_and_a_comment_outlasts_a_reload_on_its_way_there() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let Visit { browser, server, .. } = &visit;
    let (_, work) = task(server);
    browser.set_viewport(1440, 820).await;
    visit.sign_in(Some("p1")).await;
    browser.operate(".to-tool", "Changes").await;
    browser.until_text(".review h2", "Nothing that main lacks").await;

    work.write(ORDERS, orders("100"));
    browser.until_text(".diff-line.added mark", "100").await;
    browser.until_text(".diff-line.added .c-keyword", "let").await;
    browser.operate(".diff-fold button", "40 unchanged lines").await;
    browser.until_text(".diff-fold", "20 unchanged lines").await;

    browser.operate(".diff-line.added .diff-gutter", "44").await;
    write(&visit, "Read <b>this</b> from the settings").await;
    visit.keep_pictures("review-comment").await;
    // A look elsewhere loses no words.
    browser.operate(".to-tool", "Terminals").await;
    browser.until_count(".review", 0).await;
    browser.operate(".to-tool", "Changes").await;
    // Selecting a word is not moving to another pane.
    browser.click(".review-sheet textarea").await;
    browser.press("ctrl+shift+left").await;
    browser.until("document.activeElement.selectionStart < document.activeElement.selectionEnd").await;
    browser.operate(".review-comment button", "Add comment").await;
    browser.until_text(".diff-comment", "Read <b>this</b>").await;

    work.write("tiny.gif", GIF);
    work.write("trap.svg", "<svg xmlns='http://www.w3.org/2000/svg' onload='window.ran = true'/>\n");
    work.write("very large", "x\n".repeat(3 << 20));
    work.write(ORDERS, format!("// {} end\n{}", "A very long line. ".repeat(30), orders("100")));
    browser.reload().await;
    visit.until_shown(&["p1"]).await;
    browser.operate(".to-tool", "Changes").await;
    browser.operate(".review-bar button", "Split").await;
    let above = "document.querySelector('.diff-split .diff-comment').parentNode.previousSibling.textContent";
    browser
        .until_value(above, |text| text.as_str().is_some_and(|text| text.contains("45+    let limit = 100")))
        .await;

    // A long line wraps, so that all of it shows.
    let (long, list) =
        (browser.area_with(".diff-line.added .code", "A very long").await, browser.area(".diff-lines").await);
    assert!(long.height > 60.0 && long.x + long.width <= list.x + list.width, "{long:?}");
    browser.click(".task-bar > .icon-button").await;
    browser.until("document.querySelector('.review').offsetWidth > 1000").await;
    visit.keep_pictures("review-split").await;

    browser.operate(".mark-viewed", "").await;
    browser.until("document.querySelector('.review-images img').naturalWidth == 1").await;
    browser.until_text(".review-summary", "1 of 4 viewed").await;
    visit.keep_pictures("review-image").await;
    browser.operate(".review-file", "trap.svg").await;
    browser.until_text(".diff-line", "onload").await;
    assert_eq!(browser.run("return window.ran ?? false").await, false);
    browser.operate(".review-file", "very large").await;
    browser.until_text(".review-content", "Too large to show").await;
    browser.run("HTMLAnchorElement.prototype.click = function () { window.saved = this.download }").await;
    browser.operate(".review-content button", "Download").await;
    browser.until_value("window.saved", |name| name == "very large").await;

    browser.operate(".to-send", "Send 1 comment").await;
    visit.keep_pictures("review-send").await;
    browser.operate(".review-send button", "Send to agent").await;
    until_prompt(server, &format!("{ORDERS}:45\n|     let limit = 100;\nRead <b>this</b> from the settings"))
        .await;
    browser.until_count(".to-send", 0).await;

    browser.operate(".review-file", "größer").await;
    browser.until_text(".diff-comment.sent", "has not changed since").await;
    work.write(ORDERS, orders("settings.limit"));
    browser.until_text(".diff-comment.sent", "has changed since, from:    let limit = 100;").await;
    browser
        .until_value(above, |text| text.as_str().is_some_and(|text| text.contains("settings.limit")))
        .await;
    visit.keep_pictures("review-sent").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn on_a_tablet_taps_discard_commit_hand_over_a_conflict_merge_and_push() {
    let visit = Visit::prepare(Engine::Chromium, || with_gh(with_boxed_agent())).await;
    let Visit { browser, server, .. } = &visit;
    let (project, work) = task(server);
    project.git(&["init", "--bare", "../far.git"]);
    project.git(&["remote", "add", "origin", server.home().join("far.git").to_str().unwrap()]);
    project.commit("Meanwhile", &[(ORDERS, &orders("20"))]);
    work.write(ORDERS, orders("100"));
    work.write("debug.log", "one\ntwo\n");
    browser.become_touch_screen(TABLET).await;
    visit.sign_in(Some("p1")).await;
    browser.operate(".to-tool", "Changes").await;

    browser.until_count(".to-pull-request", 1).await;
    browser.operate(".review-diff .discard", "").await;
    browser.until_text(".review-discard li", "debug.logdeleted, with its 2 lines").await;
    visit.keep_pictures("review-discard").await;
    browser.operate(".review-discard .danger", "Discard").await;
    browser.until_count(".review-file", 1).await;
    assert!(!work.path.join("debug.log").exists());

    browser.operate(".stage-file", "").await;
    browser.until_text(".review-file", "staged").await;
    visit.keep_pictures("review-tablet").await;
    browser.operate(".to-commit", "").await;
    write(&visit, "Show more orders").await;
    browser.reload().await;
    visit.until_shown(&["p1"]).await;
    browser.operate(".to-tool", "Changes").await;
    browser.until_text(".review-file", "staged").await;
    browser.operate(".to-commit", "").await;
    browser.operate(".review-commit .primary", "Commit").await;
    browser.until_text(".review-notice", "as Tester").await;
    visit.until_keyboard_in(".review-actions").await;
    browser.operate(".to-pull-request", "").await;
    browser
        .until_value("document.querySelector('.review-sheet input').value", |title| {
            title == "Show more orders"
        })
        .await;
    visit.keep_pictures("review-pull-request").await;
    browser.operate(".review-pull-request .primary", "Open pull request").await;
    browser.until_count(".review-notice a[href='https://example.com/pull/7']", 1).await;

    browser.operate(".to-merge", "").await;
    browser.until_text(".review-merge li", "Show more orders").await;
    browser.operate(".review-merge .primary", "Merge").await;
    browser.until_text(".review-conflict li", ORDERS).await;
    visit.keep_pictures("review-conflict").await;
    browser.operate(".review-conflict button", "Hand to agent").await;
    until_prompt(server, "cannot be merged into main").await;
    browser.until_text(".review-notice", "Sent the conflict to agent").await;

    work.git(&["merge", "--strategy-option", "ours", "--no-edit", "main"]);
    browser.operate(".to-merge", "").await;
    browser.until_count(".review-merge li", 2).await;
    browser.operate(".review-merge .primary", "Merge").await;
    browser.until_text(".review-notice", "Merged into main").await;
    browser.until_count(".review-notice .archive", 1).await;
    visit.keep_pictures("review-merged").await;
    assert_eq!(project.read(ORDERS), orders("100"));
    browser.until_text(".review h2", "Nothing that main lacks").await;
    browser.operate(".review-actions .push", "").await;
    browser.until_text(".review-notice", "Pushed fix to origin").await;
    visit.assert_quiet_but_for(&[]).await;
}
