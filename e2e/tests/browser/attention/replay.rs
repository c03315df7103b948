//! Recording a pane from the page, and replaying it there.

use overpane_e2e::browser::Color;
use overpane_e2e::patience::until;
use overpane_shared::agent::AgentState;

use crate::page::Visit;

const PINK: Color = [255, 0, 200];

impl Visit {
    async fn replayed(&self) -> String {
        self.browser.texts(".replay-body").await.concat()
    }
}

#[tokio::test]
async fn a_replay_plays_seeks_jumps_and_exports() {
    let visit = Visit::with_agents(&["orders-index"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.command("replay").await;
    browser.until_text(".replay", "No recordings").await;
    visit.click(".replay", "Start recording").await;
    browser.until_text(".taped", "Recording").await;
    visit.until_focus("p1").await;
    let size = |pane: overpane_shared::pane::Pane| (pane.cols, pane.rows);
    let before = size(server.show("p1"));

    visit.finish("p1", "<b>Plan</b> it", "Three steps");
    visit.ask("p1");
    server.wait_until("p1", |pane| !pane.decisions.is_empty());
    visit.act("p1", "hook Stop 'Indexed'; status done", AgentState::Done);
    server.wait_until("p1", |pane| pane.decisions.is_empty());
    visit.finish("p1", "Tidy up", "Tidy");
    server.enter("p1", r"printf '\e[48;2;255;0;200m%40s\e[m\n' the-$((6*7))");
    visit.until_screen("the-42").await;
    server.ok(&["record", "p1", "--stop"]);
    browser.until_count(".taped", 0).await;
    server.enter("p1", r"printf '\e[2J'; echo later-$((6*7))");
    visit.until_screen("later-42").await;

    visit.command("replay").await;
    visit.click(".replay footer", "16×").await;
    browser.until_count(".replay [aria-label^=Play]", 1).await;
    browser.until_text(".replay-body", "the-42").await;
    browser.until_picture("the recorded colour", |picture| picture.count(PINK) > 1000).await;
    let played = visit.replayed().await;
    assert!(!played.contains("later-42"), "{played}");
    let titles = browser.texts(".chapters .label").await;
    assert_eq!((titles.len(), &*titles[0], &*titles[3]), (4, "<b>Plan</b> it", "Tidy up"), "{titles:?}");
    assert!(titles[2].contains("sqlx migrate run"), "{titles:?}");
    browser.until("document.querySelector('.scrubber .needs_you')").await;

    visit.click(".chapters", "sqlx migrate run").await;
    browser.until_text(".chapters [aria-current]", "sqlx migrate run").await;
    browser.until_picture("no colour yet", |picture| picture.count(PINK) == 0).await;
    let asking = visit.replayed().await;
    assert!(asking.contains("> Add an index") && !asking.contains("Tidy up"), "{asking}");
    visit.keep_pictures("replay").await;
    browser.press("down").await;
    browser.until_text(".chapters [aria-current]", "Tidy up").await;

    let slider = browser.area(".scrubber input").await;
    browser.drag(slider.middle(), (slider.x - 4.0, slider.middle().1)).await;
    browser.until_count(".replay[data-position='0']", 1).await;
    until("the first screen", async || !visit.replayed().await.contains("Plan")).await;
    browser.drag(slider.middle(), (slider.x + slider.width + 4.0, slider.middle().1)).await;
    until("the screen that playing gave", async || visit.replayed().await == played).await;

    let folder = server.home().join("downloads");
    browser.download_into(&folder).await;
    browser.click("[aria-label='Export as asciicast']").await;
    let (cast, file) = (server.ok(&["export", "p1"]), server.show("p1").recording.unwrap().path);
    let saved = folder.join(format!("p1-{}", file.rsplit('/').next().unwrap()));
    until("the download", async || std::fs::read_to_string(&saved).is_ok_and(|text| text == cast)).await;

    browser.click(".replay [aria-label=Delete]").await;
    visit.click(".replay", "Delete this recording").await;
    browser.until_text(".replay", "No recordings").await;
    browser.press("esc").await;
    visit.until_focus("p1").await;
    visit.until_screen("later-42").await;
    assert_eq!(size(server.show("p1")), before);
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn the_launcher_records_keys_and_a_replay_goes_on_from_one_recording_to_the_next() {
    let visit = Visit::with_agents(&["first"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.command("new pane").await;
    browser.until_count(".launcher .programs [aria-pressed=true]", 1).await;
    visit.click(".launcher", "Screen and keys").await;
    visit.keep_pictures("launcher-record").await;
    visit.click(".launcher footer", "Start").await;
    browser.until_text("[data-pane=p2] .taped", "Recording keys").await;
    assert!(server.show("p2").recording.is_some_and(|file| file.on && file.keys));

    browser.click("[data-pane=p2] [aria-label=More]").await;
    browser.until_text(".menu", "Stop recording").await;
    visit.keep_pictures("menu-record").await;
    visit.click(".menu", "Stop recording").await;
    browser.until_count(".taped", 0).await;

    let real = include_str!("../../../../server/tests/recordings/claude-permission-approved.cast");
    server.write("state/panes/p2/recordings/1000.cast", real);
    visit.command("replay").await;
    browser.until_count(".replay option", 2).await;
    browser.until_count(".replay [aria-label^=Play]", 1).await;
    let choose = "const list = document.querySelector('.replay select'); list.value = '1000';
        list.dispatchEvent(new Event('change', {bubbles: true}))";
    browser.run(choose).await;
    browser.until_count(".replay[data-position='0']", 1).await;
    let slider = browser.area(".scrubber input").await;
    browser.click_at(slider.at(0.8, 0.5)).await;
    browser.until_text(".replay-body", "Creating a marker file").await;
    visit.keep_pictures("replay-claude").await;
    browser.set_viewport(500, 700).await;
    browser.until_count(".narrow .replay", 1).await;
    visit.keep_pictures("replay-narrow").await;
    visit.click(".replay footer", "16×").await;
    browser.click(".replay [aria-label^=Play]").await;
    browser.until("document.querySelector('.replay select').value != '1000'").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn the_timeline_puts_first_the_agent_that_waited_for_a_person() {
    let visit = Visit::with_agents(&["docs", "orders-index", "flaky-login"]).await;
    let Visit { browser, .. } = &visit;
    visit.finish("p1", "Write the guide", "Written");
    visit.begin("p3", "Find the flake");
    visit.ask("p2");
    visit.command("timeline").await;
    browser.until_count(".lane[data-lane]", 3).await;
    assert_eq!(browser.texts(".lane .name").await[0], "orders-index");
    browser.until_count("[data-lane=p2] .band .needs_you, [data-lane] .waited", 2).await;
    browser.until_text(".verdict", "for people (once)").await;
    visit.keep_pictures("timeline").await;
    browser.operate("[data-lane=p3] button", "").await;
    visit.until_focus("p3").await;
    visit.assert_quiet_but_for(&[]).await;
}
