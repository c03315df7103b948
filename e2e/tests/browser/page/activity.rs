//! The Activity view, and what the page shows of sandboxes.

use overpane_e2e::browser::Engine;
use overpane_e2e::stand_in::with_agents;

use super::Visit;

#[tokio::test]
async fn activity_shows_a_panes_processes_and_ends_one() {
    let visit = Visit::with_shells(&["api", "docs"]).await;
    let Visit { browser, server, .. } = &visit;
    server.enter("p1", "sleep 604; echo ended with $?");
    visit.click(".sidebar footer", "Activity").await;
    browser.until_count("[data-usage] .graph", 4).await;
    browser.until_text(".usage .whole .ports", &server.port().to_string()).await;
    browser.click("[data-usage=p1] [aria-expanded]").await;
    browser.until_text(".processes", "sleep 604").await;
    browser.run("document.querySelector('[data-process]:has([title=\"sleep 604\"]) button').click()").await;
    browser.until_text(".question", "End sleep").await;
    visit.keep_pictures("activity").await;
    browser.click(".question .danger").await;
    server.wait_for("p1", "ended with 143");
    browser.until_count(".processes [title='sleep 604'], .question", 0).await;
    browser.set_viewport(390, 800).await;
    visit.keep_pictures("activity-narrow").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn the_launcher_starts_a_sandbox_and_an_agent_with_neither_approvals_nor_one_is_warned_of() {
    let visit = Visit::prepare(Engine::Chromium, with_agents).await;
    let Visit { browser, server, .. } = &visit;
    server.write("shop/.mcp.json", "{}");
    server.write(".ssh/id_ed25519", "decoy");
    visit.sign_in(Some(&server.run(&["claude", "--dangerously-skip-permissions"]))).await;
    browser.until_text("[data-pane=p1] .unconfined", "no sandbox").await;
    browser.until_count("[data-row=p1] .unconfined", 1).await;

    visit.command("Split right").await;
    visit.until_launcher().await;
    visit.fill("command", "claude --dangerously-skip-permissions").await;
    visit.fill("folder", "~/shop").await;
    visit.click(".sandbox-choice", "no network").await;
    visit.keep_pictures("launcher-sandbox").await;
    visit.click("dialog footer", "Start").await;
    browser.until_count("[data-pane=p2] .confinement[aria-label='Sandbox, offline']", 1).await;
    browser.until_count("[data-row=p2][data-state=ready]", 1).await;
    browser.until_count(".unconfined", 2).await;
    visit.keep_pictures("sandbox-badges").await;
    browser.click("[data-pane=p2] .confinement").await;
    for path in ["~/shop/.mcp.json", "~/.ssh", "~/.claude/projects"] {
        browser.until_text("dialog.sandbox", path).await;
    }
    visit.keep_pictures("sandbox").await;
    visit.assert_quiet_but_for(&[]).await;
}
