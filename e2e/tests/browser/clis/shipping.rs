//! From a prompt to an archived task on a tablet, with a real Claude Code: preview, comment, failed check, fix, squash.

use overpane_e2e::browser::{TABLET, program};
use overpane_e2e::model_api::{Reply, Script};
use overpane_e2e::repo::Repo;
use overpane_shared::agent::AgentState::Done;
use serde_json::json;

use super::desk::{Desk, PANE};
use super::profiles::CLAUDE;

const TASK: (&str, &str) = ("Put figs on the page", "Figs are on the page.");
const COMMENT: (&str, &str) = ("Are they organic", "They are.");
const FAILURE: (&str, &str) = ("check has failed", "They have a price now.");

const APP: &str = "require('http').createServer((_, it) => {
    it.setHeader('content-type', 'text/html');
    it.end(require('fs').readFileSync('index.html') + '<script>parent.postMessage(document.body.innerText, \"*\")</script>');
}).listen(process.env.OVERPANE_PORT, 'localhost')";

pub fn script() -> Script {
    let edit = |old, new| {
        Reply::Call("Edit", json!({"file_path": "index.html", "old_string": old, "new_string": new}))
    };
    let read = Reply::Call("Read", json!({"file_path": "index.html"}));
    vec![
        (TASK.0, vec![read, edit("Nothing yet", "Figs for TODO"), Reply::say(TASK.1)]),
        (COMMENT.0, vec![Reply::say(COMMENT.1)]),
        (FAILURE.0, vec![edit("TODO", "3 euros"), Reply::say(FAILURE.1)]),
    ]
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn taps_take_a_change_past_its_preview_and_a_failed_check_to_a_squash() {
    let Some(desk) = Desk::prepare(&CLAUDE).await else { return };
    let Desk { browser, server, .. } = &desk;
    desk.skip_claudes_offer();
    let project = Repo::with(server, "shop", &[("index.html", "<h1>Nothing yet</h1>\n"), ("app.js", APP)]);
    server.ok(&["project", "add", "shop"]);
    let settings = json!({"run": format!("{} app.js", program(&["node"]).display()), "check": "! grep -n TODO index.html || exit 1"});
    assert_eq!(server.call("PUT", "/projects/1/settings", &settings).0, 200);
    let write = async |selector: &str, text: &str| {
        browser.operate(selector, "").await;
        browser.until(&format!("document.activeElement.matches({})", json!(selector))).await;
        browser.type_text(text).await;
    };
    let until_answer =
        |answer| desk.until_agent(|it| it.state == Done && it.activity.answer.as_deref() == Some(answer));
    let allow = async || browser.operate("[data-choice=allow][aria-disabled=false]", "").await;
    browser.become_touch_screen(TABLET).await;
    browser
        .before_load(
            "addEventListener('message', ({data}) => { if (data.includes?.('Figs')) window.shown = data })",
        )
        .await;
    browser.open(&server.invite("ana", "operator")).await;

    browser.operate(".upright .top-bar > .icon-button", "").await;
    browser.operate(".sidebar [aria-label='New task in shop']", "").await;
    browser.until_text(".new-task .recent", "main").await;
    browser.operate(".new-task .programs button", "Claude Code").await;
    write("[name=name]", "Figs").await;
    write("[name=prompt]", TASK.0).await;
    browser.operate(".new-task .primary", "Start").await;
    allow().await;
    until_answer(TASK.1);

    browser.operate(".to-tool", "Task").await;
    browser.until_text(".check-log", "1:<h1>Figs for TODO").await;
    desk.keep_picture("shipping-check").await;
    browser.operate(".task .choices button", "Run").await;
    browser.operate(".port-link", "").await;
    browser.until("window.shown?.includes('Figs for TODO')").await;
    desk.keep_picture("shipping-preview").await;

    browser.operate(".to-tool", "Changes").await;
    browser.operate(".diff-line.added .diff-gutter", "1").await;
    write(".review-sheet textarea", COMMENT.0).await;
    desk.keep_picture("shipping-comment").await;
    browser.operate(".review-comment button", "Add comment").await;
    browser.operate(".to-send", "Send 1 comment").await;
    browser.operate(".review-send button", "Send to").await;
    until_answer(COMMENT.1);
    browser.operate(".review-condition .to-agent", "Send the log").await;
    server.wait_until(PANE, |pane| !pane.decisions.is_empty());
    assert!(json!(desk.api.conversations().last()).to_string().contains("| 1:<h1>Figs for TODO"));
    browser.operate(".to-tool", "Terminals").await;
    browser.operate(".tab", "Figs").await;
    allow().await;
    until_answer(FAILURE.1);

    browser.operate(".to-tool", "Changes").await;
    browser.until_text(".diff-comment.sent", "has changed since").await;
    browser.operate(".to-commit", "").await;
    write(".review-sheet textarea", "Sell figs").await;
    browser.operate(".review-commit .primary", "Commit").await;
    browser.operate(".to-merge", "").await;
    browser.until_text(".review-merge .check", "Check passed").await;
    browser.operate(".review-merge .choice", "Squash").await;
    desk.keep_picture("shipping-merge").await;
    browser.operate(".review-merge .primary", "Squash and merge").await;
    browser.operate(".review-notice .archive", "").await;
    browser.until_text(".losses", "Figs-run").await;
    browser.operate(".archiving footer button:last-child", "Archive").await;
    browser.until_count("dialog, [data-pane]", 0).await;
    assert_eq!(
        (project.read("index.html"), project.git(&["log", "-1", "--format=%an: %s"])),
        ("<h1>Figs for 3 euros</h1>\n".to_owned(), "ana: Sell figs".to_owned())
    );
}
