//! A failed check, a pull request, a conflict and the editor.

use overpane_e2e::browser::{Engine, PHONE, TABLET};
use overpane_e2e::github::GitHub;
use overpane_e2e::repo::Repo;
use overpane_e2e::stand_in::{boxed, with_boxed_agent};
use serde_json::json;

use super::{DESK, Tour};
use crate::page::Visit;

const FILE: &str = "src/orders.rs";

fn orders(limit: u32) -> String {
    format!(
        "fn recent(db: &Db) -> Vec<Order> {{\n    db.query(\"SELECT id, customer, total FROM orders ORDER BY placed DESC\", {limit})\n}}\n"
    )
}

async fn look_round(size: (u32, u32)) {
    let mut visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let github = GitHub::beside(&mut visit.server);
    let Visit { browser, server, .. } = &visit;
    visit.sign_in(None).await;
    browser.open("about:blank").await;
    let project = Repo::with(server, "shop", &[(FILE, &orders(10)), ("main.rs", "mod orders;\n")]);
    github.host(&project);
    server.ok(&["project", "add", "shop"]);
    let check = r"printf 'recent_orders ... \033[31mFAILED\033[m\n'; exit 1";
    assert_eq!(server.call("PUT", "/projects/1/settings", &json!({"check": check})).0, 200);
    let agent = boxed(server, &["--name", "agent", "--cwd", "shop", "--worktree", "more-orders"]);
    let work = Repo::at(server, server.show(&agent).cwd);
    server.ok(&["prompt", &agent, "--wait", &format!("sed -i s/10/100/ {FILE}; say 'It shows 100 now.'")]);
    work.commit("Show more orders", &[]);
    server.ok(&["task", "pr", "more-orders", "--title", "Show more orders"]);
    let others = ["audit", "build", "docs", "format", "lint"].map(|name| (name, Some("success"), ""));
    github.set_jobs(1, &[&[("test", Some("failure"), "100 is too many")], &others[..]].concat());
    work.git(&["commit", "--allow-empty", "-m", "Say why"]);
    github.comment(1, "reviewer", "MEMBER", "Why 100?");
    github.comment(1, "passer-by", "NONE", "Paging would be better.");
    assert!(!server.cli(&["task", "checks", "more-orders"]).status.success());

    let mut tour = Tour::begin(&visit, size).await;
    tour.open("/inbox").await;
    tour.keep("checked-turn", ".finished .to-agent").await;
    tour.open("/task/2/about").await;
    browser.area(".check-log").await;
    browser.run("document.querySelector('.pull').scrollIntoView()").await;
    tour.keep("pull-request", ".pull .left-out .push").await;
    tour.open("/task/2/changes").await;
    browser.operate(".to-merge", "").await;
    work.write("uncommitted", "");
    server.ok(&["task", "run", "more-orders", "--check"]);
    browser.until_text(".review-merge .check", "does not speak for this merge").await;
    tour.keep("merge", ".review-merge .check").await;

    project.commit("Show 20", &[(FILE, &orders(20))]);
    server.fails(1, &["task", "update", "more-orders"]);
    tour.open("/task/2/changes").await;
    browser.operate(".resolve", "").await;
    tour.keep("conflict", ".clash .sides").await;
    server.ok(&["task", "abort", "more-orders"]);

    tour.open("/task/2/files").await;
    browser.operate(".file-row button", "main.rs").await;
    visit.click(".bench", "Edit").await;
    visit.until_keyboard_in("[name=file]").await;
    browser.press("ctrl+f").await;
    visit.until_keyboard_in("[name=Find]").await;
    browser.type_text("order").await;
    tour.keep("editor", "mark.current").await;
    tour.end();
}

#[tokio::test]
async fn checks_conflicts_and_the_editor_fit_a_phone_and_pass_axe() {
    look_round(PHONE).await;
}

#[tokio::test]
#[ignore = "run by ./x screenshots"]
async fn checks_conflicts_and_the_editor_fit_larger_screens() {
    for size in [TABLET, DESK] {
        look_round(size).await;
    }
}
