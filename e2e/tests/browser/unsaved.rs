//! What is typed and not saved outlasts a reload, and belongs to the person who typed it.

use std::fs;

use overpane_e2e::browser::{Browser, Engine};
use overpane_e2e::patience::until_seen;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use serde_json::json;

use crate::page::Visit;

const SHOWN: &str = ".opened.shown";
const EDITOR: &str = ".opened.shown [name=file]";
const COMMENT: &str = ".review-comment textarea";
const ASKS_BEFORE_LEAVING: &str = "return !dispatchEvent(new Event('beforeunload', {cancelable: true}))";

/// Signed in at the task `fix`, whose id is 2.
async fn at_task(text: &str) -> Visit {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let project = Repo::with(&visit.server, "shop", &[("a.txt", text)]);
    visit.server.run(&["--cwd", project.folder(), "--worktree", "fix", "--", "cat"]);
    visit.browser.set_viewport(1440, 820).await;
    visit.sign_in(Some("p1")).await;
    visit.until_focus("p1").await;
    visit
}

fn work(visit: &Visit) -> Repo<'_> {
    Repo::at(&visit.server, visit.server.show("p1").cwd)
}

async fn open(visit: &Visit, tool: &str) {
    visit.until_shown(&["p1"]).await;
    visit.browser.operate(".to-tool", tool).await;
}

async fn edit(visit: &Visit, text: &str) {
    open(visit, "Files").await;
    visit.browser.operate(".file-row[data-path='a.txt']", "").await;
    visit.click(SHOWN, "Edit").await;
    visit.until_keyboard_in(EDITOR).await;
    visit.browser.type_text(text).await;
}

async fn until_typed(browser: &Browser, selector: &str, text: &str) {
    browser
        .until_value(&format!("document.querySelector({})?.value", json!(selector)), |it| it == text)
        .await;
}

#[tokio::test]
async fn edits_outlast_a_reload_and_the_file_and_are_saved_elsewhere_in_its_form() {
    let visit = at_task("\u{feff}one\r\ntwo\nthree\r\n").await;
    let (browser, work) = (&visit.browser, work(&visit));
    edit(&visit, "mine\n").await;
    browser.reload().await;
    open(&visit, "Files").await;
    until_typed(browser, EDITOR, "mine\none\ntwo\nthree\n").await;
    assert_eq!(browser.run(ASKS_BEFORE_LEAVING).await, false);

    browser.operate(".to-tool", "Task").await;
    browser.operate(".task .archive", "").await;
    browser.until_text(".archiving .unsaved li", "a.txt").await;
    browser.until_count(".archiving footer button", 2).await;
    visit.keep_pictures("unsaved-archive").await;

    work.write("a.txt", "theirs\n");
    browser.reload().await;
    open(&visit, "Files").await;
    browser.until_text(".files-trouble", "has changed on disk").await;
    fs::remove_file(work.path.join("a.txt")).unwrap();
    browser.reload().await;
    open(&visit, "Files").await;
    browser.until_text(".opened .files-trouble", "it is not there").await;
    visit.keep_pictures("unsaved-editor").await;
    visit.click(SHOWN, "Save as…").await;
    visit.until_keyboard_in("dialog [name=path]").await;
    browser.type_text("b\n").await;
    browser.until_text(".open-tabs .shown", "b.txt").await;
    assert_eq!(work.read("b.txt"), "\u{feff}mine\r\none\r\ntwo\nthree\r\n");
    browser.until("!Object.keys(localStorage).some(key => key.startsWith('overpane.unsaved'))").await;
    visit.assert_quiet_but_for(&["status of 404"]).await;
}

#[tokio::test]
async fn another_person_gets_no_edits_and_a_full_storage_is_said_and_asked_about() {
    let visit = at_task("one\n").await;
    let browser = &visit.browser;
    edit(&visit, "owner ").await;
    let become_another = async |link: String| {
        browser.open(&visit.relay.via(&link)).await;
        browser.until_count(".sidebar", 1).await;
        browser.operate("[data-row=p1]", "").await;
    };
    browser.run("localStorage.removeItem('overpane.key')").await;
    become_another(visit.server.invite("ada", "operator")).await;
    browser
        .run("Storage.prototype.setItem = () => { throw new DOMException('', 'QuotaExceededError') }")
        .await;
    edit(&visit, "ada ").await;
    until_typed(browser, EDITOR, "ada one\n").await;
    browser.until_text("body", "would not keep your unsaved text").await;
    assert_eq!(browser.run(ASKS_BEFORE_LEAVING).await, true);
    visit.keep_pictures("unsaved-refused").await;
    visit.click(SHOWN, "Cancel").await;
    visit.click("dialog", "Discard").await;
    browser.until_count(EDITOR, 0).await;
    assert_eq!(browser.run(ASKS_BEFORE_LEAVING).await, false);

    browser.run("localStorage.removeItem('overpane.key')").await;
    become_another(visit.server.link(None)).await;
    open(&visit, "Files").await;
    until_typed(browser, EDITOR, "owner one\n").await;
}

#[tokio::test]
async fn a_note_that_had_not_reached_the_server_does_after_a_reload() {
    let visit = at_task("").await;
    let browser = &visit.browser;
    open(&visit, "Files").await;
    visit.click(".files-side > nav", "Notes").await;
    visit.click(".files-list", "New note").await;
    visit.until_keyboard_in("[name=note]").await;
    browser.run("window.fetch = () => Promise.reject(new TypeError('offline'))").await;
    browser.type_text("An idea").await;
    browser.until_text(".standing", "Not saved").await;
    browser.reload().await;
    open(&visit, "Files").await;
    until_typed(browser, "[name=note]", "An idea").await;
    let notes = async || visit.server.call("GET", "/tasks/2/notes", &json!({})).1;
    until_seen("the note", notes, |notes| notes[0]["text"] == "An idea").await;
}

#[tokio::test]
async fn a_comments_words_outlast_a_reload_and_esc_but_not_cancel() {
    let visit = at_task("one\n").await;
    let browser = &visit.browser;
    work(&visit).write("a.txt", "one\ntwo\n");
    let pick = async || {
        browser.operate(".diff-line.added .diff-gutter", "").await;
        visit.until_keyboard_in(COMMENT).await;
    };
    let edit = async || {
        browser.operate(".diff-comment [aria-label='Edit comment']", "").await;
        visit.until_keyboard_in(COMMENT).await;
    };
    let escape = async || {
        browser.press("esc").await;
        browser.until_count(COMMENT, 0).await;
    };
    open(&visit, "Changes").await;
    pick().await;
    browser.type_text("Why").await;
    browser.reload().await;
    open(&visit, "Changes").await;
    until_typed(browser, COMMENT, "Why").await;
    browser.until_text(".review-comment h3", "a.txt:2").await;
    visit.click(".review-comment", "Add comment").await;

    // An edit and a new comment are both put aside.
    browser.until_count(COMMENT, 0).await;
    edit().await;
    browser.press("ctrl+a").await;
    browser.type_text("Why not").await;
    escape().await;
    pick().await;
    browser.type_text("And").await;
    escape().await;
    browser.reload().await;
    open(&visit, "Changes").await;
    edit().await;
    until_typed(browser, COMMENT, "Why not").await;
    escape().await;
    pick().await;
    until_typed(browser, COMMENT, "And").await;
    visit.click(".review-comment", "Cancel").await;
    browser.until_count(COMMENT, 0).await;
    pick().await;
    until_typed(browser, COMMENT, "").await;
}
