//! Markup, direction marks and endless words, wherever a program or a person can put text.

use overpane_e2e::browser::{PHONE, VIEWPORT};
use overpane_e2e::repo::Repo;
use overpane_e2e::stand_in::boxed;
use serde_json::json;

use super::{Tour, command};
use crate::attention::SPY;
use crate::page::Visit;

/// It is also a valid name for a branch and a file.
const MARKUP: &str = "<img>&lt;<script>ran=1<svg>\u{202e}txt.exe";
const SPELLED: &str = r"<img>&lt;<script>ran=1<svg>\u{202e}txt.exe";

/// Elements that the markup would have made, and the page's parts that have been pushed off the screen.
const DAMAGE: &str = "return [...document.querySelectorAll('#app :is(img, script, svg:not([class]))'),
    ...[...document.querySelectorAll('.sidebar, .item, .pane-header, .decision-card, .task-bar, .tile, .bench')]
        .filter(each => each.scrollWidth > each.clientWidth + 1 || each.getBoundingClientRect().right > innerWidth + 1)
    ].map(each => each.outerHTML.slice(0, 200))";

impl Tour<'_> {
    async fn withstand(&mut self, view: &str, selector: &str, text: &str) {
        self.visit.browser.until_text(selector, text).await;
        self.visit.keep_pictures(&self.name(&format!("hostile-{view}"))).await;
        self.measure(view).await;
        assert_eq!(self.visit.browser.run(DAMAGE).await, json!([]), "{view}");
    }
}

#[tokio::test]
async fn hostile_text_stays_text_and_in_its_place() {
    let visit = Visit::with_boxed(&["calm"]).await;
    let Visit { browser, server, .. } = &visit;
    let (name, long) = (format!("{MARKUP}{}", "W".repeat(36)), format!("{MARKUP}{}", "W".repeat(200)));
    let project = Repo::with(server, "shop", &[("a", "")]);
    project.git(&["checkout", "-b", &long]);
    project.write(&long, "<img><script>");
    server.ok(&["project", "add", "shop"]);
    browser.allow(&["notifications"]).await;
    browser.run(SPY).await;
    visit.until_screen("Try something").await;
    visit.command("settings").await;
    browser.operate(".settings button", "Notifications").await;
    browser.until_text(".settings [aria-pressed=true]", "Notifications").await;
    browser.press("esc").await;

    let home = format!("HOME={}", server.home().join("p2").display());
    server.write("p2/fields", "");
    boxed(server, &["--name", &name, "--cwd", project.folder(), "--env", &home]);
    server.script(&format!(r"printf '\033]0;%s\007' '{long}'; cat"));
    server.ok(&["prompt", "p2", "--wait", &format!("say '{long}'")]);
    let shown = browser.until_value("[made[0].title, made[0].body]", |shown| shown.is_array()).await;
    assert_eq!(shown[0], format!("{SPELLED}{}: Claude Code · done", "W".repeat(36)));
    assert!(shown[1].as_str().unwrap().starts_with(SPELLED), "{shown}");

    let mut tour = Tour::begin(&visit, VIEWPORT).await;
    visit.command("inbox").await;
    browser.until_text("[data-row=p3] .detail", MARKUP).await;
    browser.until_text(".task-row", MARKUP).await;
    // An answer is Markdown, in which the entity stands for its sign.
    browser.until_text(".gist", &MARKUP.replace("&lt;", "<")).await;
    tour.withstand("inbox", ".finished > .detail", MARKUP).await;
    visit.request("p2", &command(&long)).await;
    for size in [VIEWPORT, PHONE] {
        tour.resize(size).await;
        tour.open("/wall").await;
        tour.withstand("wall", ".tile h2", SPELLED).await;
        tour.open_pane("p2", "proceed").await;
        tour.withstand("card", ".decision-card pre", SPELLED).await;
        assert!(browser.run("return document.title").await.as_str().unwrap().contains(SPELLED));
        for (view, query, selector, text) in [
            ("turns", "prompts and answers", ".details .turn", MARKUP),
            ("confirm", "close pane", "dialog.confirm", SPELLED),
            ("new-task", "new task", ".new-task .recent", MARKUP),
        ] {
            visit.command(query).await;
            tour.withstand(view, selector, text).await;
            tour.close_dialog().await;
        }
        for (tool, selector) in [("Changes", ".review-diff h3"), ("Files", ".file-row")] {
            browser.operate(&format!("[data-tool={tool}]"), "").await;
            tour.withstand(tool, selector, SPELLED).await;
        }
    }
    tour.end();
    visit.assert_quiet_but_for(&[]).await;
}
