//! Every view has an address, which a reload, Back and Forward go by.

use overpane_e2e::browser::Engine;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;

use super::Visit;

#[tokio::test]
async fn a_reload_stays_at_each_view_and_back_leads_through_them() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let Visit { browser, server, .. } = &visit;
    Repo::with(server, "shop", &[("prices.txt", "figs 3\n")]);
    let pane = server.show(&server.run(&["--cwd", "shop", "--worktree", "plums", "cat"]));
    Repo::at(server, &pane.cwd).write("prices.txt", "plums 4\n");
    visit.sign_in(Some("p1")).await;
    visit.until_focus("p1").await;
    let task = |view: &str| format!("/task/{}/{view}", pane.task.unwrap());
    let views = [
        ("[data-tool=Changes]", task("changes"), ".diff-line.added"),
        ("[data-tool=Files]", task("files"), ".file-row"),
        ("[data-tool=Task]", task("about"), ".task .archive"),
        (".to-inbox", "/inbox".to_owned(), ".inbox"),
    ];
    let until_at = async |path: &str, shown: &str| {
        browser.until_value("location.pathname", |own| own == path).await;
        browser.area(shown).await;
    };
    for (button, path, shown) in &views {
        browser.operate(button, "").await;
        until_at(path, shown).await;
        browser.reload().await;
        until_at(path, shown).await;
    }
    for (_, path, shown) in views.iter().rev().skip(1) {
        browser.run("history.back()").await;
        until_at(path, shown).await;
    }
    browser.run("history.back()").await;
    until_at("/pane/p1", ".pane").await;
    browser.until_count(".bench", 0).await;
    browser.run("history.forward()").await;
    until_at(&task("changes"), ".diff-line.added").await;

    visit.command("activity").await;
    until_at("/activity", "[data-usage]").await;
    browser.reload().await;
    until_at("/activity", "[data-usage]").await;
    browser.run("history.back()").await;
    browser.until_count("dialog", 0).await;
    visit.open("/task/99/files").await;
    browser.until_text(".toast", "may have been archived").await;
    visit.assert_quiet_but_for(&[]).await;
}
