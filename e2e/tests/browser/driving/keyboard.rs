//! The page with no pointer, and as a screen reader gets it.

use overpane_e2e::browser::Engine;
use overpane_e2e::patience::until_seen;
use overpane_e2e::repo::Repo;
use overpane_e2e::stand_in::{boxed, typed, with_boxed_agent};

use super::cards::command;
use crate::page::Visit;

const MOVE_ON: &str = "ctrl+shift+f6";

impl Visit {
    /// Presses a key until the keyboard is on a match with this text. Each stop must show that it has it.
    async fn reach(&self, key: &str, selector: &str, text: &str) {
        let look = format!(
            "const it = document.activeElement;
            const shown = it.matches('input, textarea, body') || getComputedStyle(it).outlineStyle != 'none';
            if (!shown) throw new Error('no ring on ' + it.cloneNode().outerHTML);
            return it.matches({selector:?}) && it.textContent.includes({text:?})"
        );
        let step = async || {
            self.browser.run("window.former = document.activeElement").await;
            self.browser.press(key).await;
            self.browser.until("document.activeElement != former").await;
            self.browser.run(&look).await
        };
        until_seen(&format!("{key} to reach {selector} {text}"), step, |there| *there == true).await;
    }
}

#[tokio::test]
async fn panes_cards_dialogs_and_dividers_need_no_pointer() {
    let visit = Visit::with_boxed(&["orders"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.until_screen("Try something").await;
    browser.press("ctrl+shift+d").await;
    visit.until_launcher().await;
    visit.until_keyboard_in("[name=command]").await;
    browser.press("ctrl+a").await;
    browser.type_text("cat\n").await;
    visit.until_focus("p2").await;

    browser.press(MOVE_ON).await;
    visit.until_keyboard_in("[data-item=p2]").await;
    visit.reach("shift+tab", "[data-item=p1]", "").await;
    browser.press("enter").await;
    visit.until_focus("p1").await;

    let card = visit.request("p1", &command("sqlx migrate run")).await;
    browser.press("ctrl+shift+space").await;
    visit.until_keyboard_in(&card).await;
    visit.reach("tab", "[data-choice=allow]", "").await;
    visit.until_keyboard_in("[aria-disabled=false]").await;
    browser.press("enter").await;
    assert_eq!(visit.decision("p1").await["behavior"], "allow");
    visit.until_focus("p1").await;
    let before = visit.file("p1", "typed");

    browser.press(MOVE_ON).await;
    visit.until_keyboard_in("[data-item=p1]").await;
    visit.reach("tab", ".sidebar footer button", "Settings").await;
    browser.press("enter").await;
    visit.until_keyboard_in(".settings").await;
    visit.reach("tab", ".settings > * > .icon-button", "").await;
    visit.reach("tab", "#app *", "").await;
    assert_eq!(browser.run("return !!document.activeElement.closest('.settings')").await, true);
    browser.press("esc").await;
    browser.until("document.activeElement.matches('.sidebar footer button:nth-child(2)')").await;

    // Tab passes both terminals on its way.
    let width = browser.area("[data-pane=p1]").await.width;
    visit.reach("tab", ".divider", "").await;
    browser.press("right").await;
    browser.until_count(".divider[aria-valuenow='55']", 1).await;
    browser.until(&format!("document.querySelector('[data-pane=p1]').offsetWidth > {width} + 20")).await;
    browser.press("esc").await;
    visit.until_focus("p1").await;
    for part in [".sidebar", ".top-bar", ".focused .pane-header", ".focused .pane-body"] {
        browser.press(MOVE_ON).await;
        visit.until_keyboard_in(part).await;
    }
    browser.type_text("end").await;
    server.wait_for("p1", "❯ end");
    assert_eq!(visit.file("p1", "typed"), before + "end");
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn a_review_and_the_files_need_no_pointer() {
    let visit = Visit::prepare(Engine::Chromium, with_boxed_agent).await;
    let Visit { browser, server, .. } = &visit;
    let project = Repo::with(server, "shop", &[("src/orders.sql", "SELECT 1;\n")]);
    let pane = boxed(server, &["--cwd", project.folder(), "--worktree", "fix"]);
    let work = Repo::at(server, server.show(&pane).cwd);
    work.write("a.txt", "first\n");
    work.write("b.txt", "one\ntwo\n");
    visit.sign_in(Some(&pane)).await;
    visit.until_focus(&pane).await;
    browser.until_text("[data-tool=Changes]", "2").await;

    visit.reach(MOVE_ON, ".to-tool", "").await;
    visit.reach("tab", "[data-tool=Changes]", "").await;
    browser.press("enter").await;
    browser.until_text(".diff-line", "first").await;
    visit.reach(MOVE_ON, ".review-file", "a.txt").await;
    visit.reach("down", ".review-file", "b.txt").await;
    browser.until_text(".diff-line", "two").await;
    visit.reach("tab", ".diff-gutter", "1").await;
    visit.reach("down", ".diff-gutter", "2").await;
    browser.press("enter").await;
    visit.until_keyboard_in(".review-sheet textarea").await;
    browser.type_text("Why two?").await;
    browser.press("ctrl+enter").await;
    browser.until_text(".diff-comment", "Why two?").await;

    visit.command("browse the files").await;
    browser.until_count(".file-row", 3).await;
    visit.until_keyboard_in(".focused .pane-body").await;
    visit.reach(MOVE_ON, ".files-side *", "").await;
    visit.reach("tab", ".file-row > [aria-expanded]", "src").await;
    browser.press("enter").await;
    browser.until_count(".file-row", 4).await;
    visit.reach("down", ".file-row > button", "orders.sql").await;
    browser.press("enter").await;
    browser.until_text(".source", "SELECT 1;").await;
    assert_eq!(typed(server), "");
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn a_screen_reader_gets_the_screen_and_hears_of_a_card_that_it_can_answer() {
    let visit = Visit::with_boxed(&["docs", "orders"]).await;
    let Visit { browser, server, .. } = &visit;
    let on_screen = |text: &'static str| {
        browser.until_spoken(text, move |it| {
            it.name.contains(text) && it.announced_by.as_deref() == Some("Terminal screen")
        })
    };
    let tree = on_screen("Try something").await;
    assert!(
        tree.iter().any(|it| it.has_focus && it.name == "Terminal input" && it.description.contains("F6"))
    );
    // A region that comes with its text is not read out.
    assert!(tree.iter().any(|it| it.role == "log" && it.name == "What waits"), "{tree:#?}");

    server.ok(&["prompt", "p2", "ask 'sqlx migrate run'"]);
    let announced = |line: &'static str| {
        browser.until_spoken(line, move |it| {
            it.name.starts_with(line) && it.announced_by.as_deref() == Some("What waits")
        })
    };
    announced("orders: Run this command? Bash: sqlx migrate run").await;
    visit.until_focus("p1").await;
    browser.press("ctrl+shift+space").await;
    browser
        .until_spoken("the card", |it| {
            it.has_focus && it.name == "Run this command?" && it.description.contains("sqlx migrate run")
        })
        .await;
    on_screen("Do you want to proceed?").await;
    let tree = browser.until_spoken("Allow", |it| it.role == "button" && it.name == "Allow").await;
    assert!(tree.iter().any(|it| it.role == "button" && it.name == "Deny"), "{tree:#?}");
    let nameless = tree.iter().find(|it| ["button", "textbox"].contains(&&*it.role) && it.name.is_empty());
    assert_eq!(nameless, None);

    server.ok(&["prompt", "p1", "--wait", "say Written."]);
    announced("docs: done").await;
    visit.assert_quiet_but_for(&[]).await;
}
