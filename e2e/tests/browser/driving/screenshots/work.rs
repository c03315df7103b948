//! Projects, tasks, their tools and dialogs, and another host.

use overpane_e2e::browser::{PHONE, TABLET};
use overpane_e2e::record::Record;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use serde_json::json;

use super::{DESK, Tour};
use crate::driving::click_in_view;
use crate::page::Visit;

async fn look_round(size: (u32, u32)) {
    let visit = Visit::with_boxed(&["notes"]).await;
    let Visit { browser, server, .. } = &visit;
    let proposal = "setup = 'npm ci'\nrun = 'npm run dev -- --port $OVERPANE_PORT'\n";
    let repo = Repo::with(server, "shop", &[("orders.sql", "SELECT 1;\n"), (".overpane.toml", proposal)]);
    repo.git(&["worktree", "add", "-b", "old-experiment", "../experiment"]);
    server.ok(&["project", "add", "shop"]);
    let racer = |work: &str| json!({"argv": ["claude"], "record": {"on": true}, "prompt": format!("{work}; say 'The query takes 3 ms now.'")});
    let racers = [
        racer("echo 'CREATE INDEX;' >> orders.sql"),
        racer("seq 9 > a.sql; git add .; git commit -qm Index"),
    ];
    assert_eq!(server.post("/projects/shop/tasks", &json!({"name": "Orders index", "panes": racers})).0, 200);
    for pane in ["p2", "p3"] {
        server.ok(&["wait", pane, "--until", "done"]);
    }

    let mut tour = Tour::begin(&visit, size).await;
    if size == PHONE {
        tour.open("/inbox").await;
        browser.tap(".views button").await;
        tour.keep("projects", ".task-row .git").await;
    }
    let mut record = Record::of(server, "p2");
    record
        .prompt("Index the orders")
        .run("echo 'CREATE INDEX;' >> orders.sql", "")
        .say("The query takes **3 ms** now.")
        .write();
    tour.open("/pane/p2/conversation").await;
    tour.keep("conversation", ".turn-end").await;
    for (view, query, shown) in [
        ("spending", "tokens and cost", ".spending rect"),
        ("past", "past conversations", ".past .row"),
        ("hand-over", "hand over", ".hand-over .choices"),
    ] {
        visit.command(query).await;
        tour.keep(view, shown).await;
        tour.close_dialog().await;
    }
    tour.open_pane("p2", "Try something").await;
    tour.keep("in-a-task", "[data-tool=Changes]").await;
    browser.operate("[data-tool=Replay]", "").await;
    browser.until_text(".replay-body", "Try something").await;
    tour.keep("replay", ".chapters .item").await;
    browser.operate("[data-tool=Changes]", "").await;
    browser.operate(".diff-line.added .diff-gutter", "").await;
    visit.until_keyboard_in(".review-sheet textarea").await;
    browser.type_text("Name the column").await;
    tour.keep("comment", ".picked").await;
    browser.operate(".review-comment button", "Add comment").await;
    tour.keep("changes", ".diff-comment").await;
    browser.operate("[data-tool=Files]", "").await;
    tour.keep("files", ".file-row").await;
    browser.operate(".file-row button", "orders.sql").await;
    tour.keep("file", ".source .c-keyword").await;
    browser.operate("[data-tool^=Terminal]", "").await;
    browser.until_count(".bench", 0).await;
    visit.command("new task").await;
    browser.area(".new-task .programs .choice").await;
    tour.keep("new-task", ".new-task .proposal").await;
    click_in_view(browser, ".new-task .proposal button").await;
    tour.keep("project", ".project .adoptable").await;
    tour.close_dialog().await;
    visit.command("add a project").await;
    tour.keep("add-project", ".folders .row").await;
    tour.close_dialog().await;
    browser.operate("[data-tool=Task]", "").await;
    tour.keep("task", ".history li p").await;
    browser.operate(".task .archive", "").await;
    tour.keep("archive", ".losses li").await;
    tour.close_dialog().await;

    let far = Server::start();
    server.add_host("build-box", &far);
    let pane = server.run(&["--host", "build-box", "--name", "watcher", "cat"]);
    visit.command("activity").await;
    browser.operate(&format!("[data-usage={pane}] [aria-expanded]"), "").await;
    tour.keep("host-activity", ".processes [data-process]").await;
    tour.end();
}

#[tokio::test]
async fn projects_and_tasks_fit_a_phone_and_pass_axe() {
    look_round(PHONE).await;
}

#[tokio::test]
#[ignore = "run by ./x screenshots"]
async fn projects_and_tasks_fit_larger_screens() {
    for size in [TABLET, DESK] {
        look_round(size).await;
    }
}
