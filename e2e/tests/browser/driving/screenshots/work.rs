//! Projects, tasks and their dialogs.

use overpane_e2e::browser::{PHONE, TABLET};
use overpane_e2e::repo::Repo;
use serde_json::json;

use super::{DESK, Tour};
use crate::page::Visit;

#[tokio::test]
#[ignore = "run by ./x screenshots"]
async fn projects_and_tasks_fit_every_screen() {
    for size in [PHONE, TABLET, DESK] {
        let visit = Visit::with_boxed(&["notes"]).await;
        let Visit { browser, server, .. } = &visit;
        let proposal = "setup = 'npm ci'\nrun = 'npm run dev -- --port $OVERPANE_PORT'\n";
        let repo = Repo::with(server, "shop", &[("orders.sql", "SELECT 1;\n"), (".overpane.toml", proposal)]);
        repo.git(&["worktree", "add", "-b", "old-experiment", "../experiment"]);
        server.ok(&["project", "add", "shop"]);
        let racer = |work: &str| json!({"argv": ["claude"], "prompt": format!("{work}; say 'The query takes 3 ms now.'")});
        let racers = [
            racer("echo 'CREATE INDEX;' >> orders.sql"),
            racer("seq 9 > a.sql; git add .; git commit -qm Index"),
        ];
        assert_eq!(
            server.post("/projects/shop/tasks", &json!({"name": "Orders index", "panes": racers})).0,
            200
        );
        for pane in ["p2", "p3"] {
            server.ok(&["wait", pane, "--until", "done"]);
        }

        let mut tour = Tour::begin(&visit, size).await;
        if size == PHONE {
            tour.open("/inbox").await;
            browser.tap(".views button").await;
            tour.keep("projects", ".task-row .git").await;
        }
        tour.open_pane("p2", "Try something").await;
        tour.keep("in-a-task", "[data-tool=Changes]").await;
        visit.command("new task").await;
        browser.area(".new-task .programs .choice").await;
        tour.keep("new-task", ".new-task .proposal").await;
        visit.click(".new-task", "Read them").await;
        tour.keep("project", ".project .adoptable").await;
        tour.close_dialog().await;
        visit.command("add a project").await;
        tour.keep("add-project", ".folders .row").await;
        tour.close_dialog().await;
        browser.click("[data-tool=Task]").await;
        tour.keep("task", ".history li p").await;
        browser.click(".task .archive").await;
        tour.keep("archive", ".losses li").await;
        tour.end();
    }
}
