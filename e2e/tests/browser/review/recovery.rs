//! The ways back: Undo in a toast, the list of checkpoints, a turn's Undo, and Unarchive.

use overpane_e2e::browser::{Engine, PHONE};
use overpane_e2e::stand_in::with_boxed_agent;

use super::{ORDERS, orders, task};
use crate::page::Visit;

#[tokio::test]
async fn a_discard_and_an_archive_are_undone_from_their_toasts_and_from_the_lists() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let Visit { browser, server, .. } = &visit;
    let (_, work) = task(server);
    work.write(ORDERS, orders("100"));
    work.write("<b>plan", "an idea\n");
    let before = work.files();
    browser.set_viewport(1440, 820).await;
    visit.sign_in(Some("p1")).await;
    browser.operate(".to-tool", "Changes").await;
    let discard = async || {
        browser.until_count(".review-file", 2).await;
        browser.operate(".review-actions button", "Discard all").await;
        browser.operate(".review-discard .danger", "Discard").await;
        browser.until_count(".review-file", 0).await;
        browser.until_text(".toast", "Discarded the changes to <b>plan").await;
    };
    discard().await;
    visit.keep_pictures("recovery-toast").await;
    browser.operate(".toast .undo", "").await;
    browser.until_text(".toast", "Restored").await;
    assert_eq!(work.files(), before);

    discard().await;
    visit.open("/pane/p1").await;
    visit.until_focus("p1").await;
    visit.command("checkpoints").await;
    browser.until_text(".checkpoints li", "Discarded 2 files").await;
    visit.keep_pictures("recovery-checkpoints").await;
    browser.operate(".checkpoints .put-back", "").await;
    browser.until_text(".toast", "Restored").await;
    assert_eq!(work.files(), before);

    for is_from_toast in [true, false] {
        visit.command("archive this").await;
        browser.until_text(".losses", "Uncommitted work, kept for 30 days").await;
        visit.keep_pictures("recovery-archive").await;
        browser.operate(".archiving .primary", "Archive").await;
        browser.until_text(".toast", "Archived fix.").await;
        assert!(!work.path.exists());
        if is_from_toast {
            browser.operate(".toast .undo", "").await;
        } else {
            visit.command("unarchive").await;
            browser.until_count("dialog .unarchive", 1).await;
            visit.keep_pictures("recovery-archived").await;
            browser.operate("dialog .unarchive", "").await;
        }
        browser.until_count(".task .archive", 1).await;
        assert_eq!(work.files(), before);
    }
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn on_a_phone_a_turn_that_clashes_is_left_and_another_is_undone_and_redone() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let Visit { browser, server, .. } = &visit;
    let (_, work) = task(server);
    for script in ["echo tea >menu", "echo cake >menu; echo 9 >hours"] {
        server.ok(&["prompt", "p1", "--wait", script]);
    }
    work.write("hours", "10\n");
    visit.sign_in(Some("p1")).await;
    browser.become_touch_screen(PHONE).await;
    browser.until_count(".narrow .key-bar", 1).await;
    browser.operate(".to-tool", "Changes").await;
    browser.operate(".review-bar button", "Turns").await;
    browser.operate(".undo-turn", "Undo turn").await;
    browser.until_text(".review-notice", "later changes to hours clash with turn 2").await;
    visit.keep_pictures("recovery-clash").await;
    assert_eq!(work.read("menu"), "cake\n");

    work.write("hours", "9\n");
    browser.operate(".undo-turn", "Undo turn").await;
    browser.until_text(".toast", "Undid turn 2 in hours, menu.").await;
    assert_eq!((&*work.read("menu"), work.has("hours")), ("tea\n", false));
    visit.keep_pictures("recovery-undone").await;
    browser.operate(".undo-turn", "Redo turn").await;
    browser.until_text(".undo-turn", "Undo turn").await;
    assert_eq!([work.read("menu"), work.read("hours")], ["cake\n", "9\n"]);

    browser.operate(".toast [aria-label=Dismiss]", "").await;
    browser.operate(".review-bar [aria-label=Checkpoints]", "").await;
    let scroll_to_first = async |selector: &str| {
        browser.area(selector).await;
        browser.run("document.querySelector('.checkpoints li:last-child').scrollIntoView()").await;
    };
    scroll_to_first(".checkpoints li").await;
    browser.operate(".checkpoints li:last-child button", "Restore all").await;
    scroll_to_first(".checkpoints .primary").await;
    visit.keep_pictures("recovery-phone").await;
    browser.operate(".checkpoints .primary", "Restore all files").await;
    browser.until_count("dialog", 0).await;
    assert_eq!(work.git(&["status", "--porcelain"]), "");
    visit.assert_quiet_but_for(&[]).await;
}
