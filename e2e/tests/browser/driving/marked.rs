//! A program with no manifest, marked in the page.

use overpane_e2e::browser::PHONE;
use overpane_e2e::stand_in::{act, ready_claude, with_agents};
use overpane_shared::agent::AgentState::{Done, Working};

use crate::page::Visit;

#[tokio::test]
async fn a_program_is_marked_in_the_page_and_its_menu_is_answered_from_the_inbox_with_one_tap() {
    let visit = Visit::with_shells(&["grocer"]).await;
    let Visit { browser, server, .. } = &visit;
    let script = "while read -p 'grocer> ' line; do echo 'Which <b>fruit</b>?'
        select it in figs 'plums, from the far end of the orchard, behind the shed'; do echo took $it; break; done; done";
    server.write("grocer.sh", script);
    browser.type_text("bash grocer.sh\n").await;
    visit.until_screen("grocer>").await;
    visit.command("Treat this program").await;
    browser.until_text(".pane-header", "gone quiet (a guess)").await;
    visit.keep_pictures("marked-quiet").await;

    server.ok(&["prompt", "p1", "shop"]);
    browser.until_text(".decision-card", "Which <b>fruit</b>?").await;
    visit.keep_pictures("marked-menu").await;
    browser.become_touch_screen(PHONE).await;
    visit.open("/inbox").await;
    visit.until_fit_for_fingers(".inbox").await;
    browser.area(".menu-options [aria-disabled=false]").await;
    visit.keep_pictures("marked-menu-phone").await;
    assert_eq!(browser.violations().await, [""; 0]);
    browser.operate(".menu-options [aria-disabled=false]", "plums").await;
    server.wait_for("p1", "took plums");
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn a_pane_whose_hooks_are_silent_says_so() {
    let visit = Visit::prepare(overpane_e2e::browser::Engine::Chromium, with_agents).await;
    let pane = ready_claude(&visit.server, &[]);
    act(&visit.server, &pane, "status working", Working);
    act(&visit.server, &pane, "status done", Done);
    visit.sign_in(Some(&pane)).await;
    visit.browser.click(".warned button").await;
    visit.browser.until_text(".caution", "No hook of Claude Code has reported").await;
    visit.keep_pictures("silent-hooks").await;
}
