//! Nothing is answered or sent that the person could not see, or did not mean.

use overpane_e2e::browser::PHONE;
use overpane_e2e::patience::until_seen;
use overpane_shared::agent::AgentState::{Done, Working};
use overpane_shared::pane::Happening;
use serde_json::json;

use super::cards::command;
use super::choose;
use crate::page::Visit;

impl Visit {
    /// Waits until a card's command and its answers are on top, and within what the screen shows.
    async fn until_in_sight(&self, card: &str) {
        let parts =
            json!(["pre", "[data-choice=allow]", "[data-choice=deny]"].map(|part| format!("{card} {part}")));
        let hidden = format!(
            "{parts}.filter(selector => {{
                const part = document.querySelector(selector), box = part.getBoundingClientRect();
                const is_on_top = y => part.contains(document.elementFromPoint(box.x + box.width / 2, y));
                return box.bottom > visualViewport.height || !is_on_top(box.top + 3) || !is_on_top(box.bottom - 3);
            }})"
        );
        self.browser.until_value(&hidden, |hidden| *hidden == json!([])).await;
    }
}

#[tokio::test]
async fn the_key_bars_enter_goes_where_the_focus_is_and_an_answer_in_the_terminal_is_logged() {
    let visit = Visit::with_boxed(&["orders"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.become_phone().await;
    let card = visit.request("p1", &command("rm -r orders")).await;
    let typed = visit.file("p1", "typed");
    browser.operate(&format!("{card}[data-armed=true] [name=message]"), "").await;
    browser.type_text("No, keep it").await;
    browser.tap(".key-bar [data-key=enter]").await;
    assert_eq!(visit.decision("p1").await, json!({"behavior": "deny", "message": "No, keep it"}));
    browser.until_count(&card, 0).await;
    assert_eq!(visit.file("p1", "typed"), typed);

    let card = visit.request("p1", &command("rm -r stock")).await;
    let typed = visit.file("p1", "typed");
    browser.operate(".key-bar .write", "").await;
    visit.until_keyboard_in(".compose").await;
    browser.until_count(".key-bar .write", 0).await;
    browser.type_text("say no").await;
    visit.until_in_sight(&card).await;
    visit.keep_pictures("phone-card-and-box").await;
    browser.tap(".key-bar [data-key=enter]").await;
    browser.until("document.querySelector('.compose textarea').value != 'say no'").await;
    assert_eq!((visit.file("p1", "typed"), server.show("p1").decisions.len()), (typed, 1));

    browser.operate(".key-bar .type", "").await;
    visit.until_keyboard_in(".pane-body").await;
    browser.tap(".key-bar [data-key=enter]").await;
    let answers = async || {
        let answer = |what| match what {
            Happening::Withdrawn { by, summary, .. } => Some((by?, summary)),
            _ => None,
        };
        server.events(None).into_iter().filter_map(|event| answer(event.what)).collect::<Vec<_>>()
    };
    let logged = until_seen("the answer in the log", answers, |answers| !answers.is_empty()).await;
    assert!(
        matches!(&logged[..], [(by, what)] if by == "owner" && what.contains("rm -r stock")),
        "{logged:?}"
    );
}

#[tokio::test]
async fn a_command_is_allowed_only_once_its_end_has_shown_and_enter_first_brings_it_into_sight() {
    let visit = Visit::with_boxed(&["orders"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.become_phone().await;
    server.ok(&["prompt", "p1", r#"ask "$(seq 80; echo rm -r orders)""#]);
    let card = ".decision-card";
    browser.until_count(&format!("{card} [data-choice=allow]"), 1).await;
    let typed = visit.file("p1", "typed");
    let scrolled = format!("document.querySelector({}).scrollTop", json!(format!("{card} .matter")));
    browser.tap(".key-bar [data-key=enter]").await;
    browser.until(&format!("{scrolled} > 0")).await;
    choose(browser, card, "allow").await;
    browser.until_text(&format!("{card} .failure"), "to its end").await;
    visit.keep_pictures("card-goes-on").await;

    browser.operate(&format!("{card} [aria-label=Fold]"), "").await;
    browser.until_count(&format!("{card}.folded"), 1).await;
    browser.run("document.querySelector('.pane-body textarea').focus()").await;
    browser.press("shift+pageup").await;
    browser.until("!document.querySelector('.terminal-to-bottom').hidden").await;
    browser.tap(".key-bar [data-key=enter]").await;
    browser.until("document.querySelector('.terminal-to-bottom').hidden").await;
    assert_eq!((visit.file("p1", "typed"), server.show("p1").decisions.len()), (typed, 1));

    browser.operate(&format!("{card} [aria-label=Unfold]"), "").await;
    browser.until_count(&format!("{card} .matter"), 1).await;
    browser.run(&format!("{scrolled} = 1e6")).await;
    choose(browser, card, "allow").await;
    assert_eq!(visit.decision("p1").await["behavior"], "allow");
}

#[tokio::test]
async fn nothing_covers_a_card_in_the_inbox_after_an_absence_or_above_a_keyboard() {
    let visit = Visit::with_boxed(&["orders", "stock", "prices"]).await;
    let Visit { browser, server, .. } = &visit;
    browser.become_touch_screen(PHONE).await;
    browser.open("about:blank").await;
    for pane in ["p2", "p3"] {
        server.ok(&["prompt", pane, "--wait", "say Counted"]);
    }
    server.ok(&["prompt", "p1", "ask 'sqlx migrate run'"]);
    server.wait_until("p1", |pane| !pane.decisions.is_empty());
    visit.open("/inbox").await;
    browser.until_text(".card.finished", "stock").await;
    visit.until_in_sight(".decision-card").await;
    visit.keep_pictures("phone-inbox-after-absence").await;

    browser.operate(".decision-card .name", "").await;
    for (face, compose) in [("Conversation", "[name=prompt]"), ("Terminal", ".key-bar .write")] {
        browser.become_touch_screen(PHONE).await;
        browser.operate(&format!("[data-tool={face}]"), "").await;
        browser.operate(compose, "").await;
        for screen in [(PHONE.0, 430), (PHONE.1, PHONE.0), (320, 400)] {
            browser.become_touch_screen(screen).await;
            browser.until(&format!("innerHeight == {}", screen.1)).await;
            visit.until_in_sight(".dock .decision-card").await;
            browser.until("document.querySelector('[name=prompt]').clientWidth > 100").await;
            browser.keep_picture(&format!("card-in-{face}-at-{}x{}", screen.0, screen.1)).await;
        }
    }
}

#[tokio::test]
async fn a_card_among_seven_panes_is_whole_and_takes_no_answer_while_its_command_is_covered() {
    let visit = Visit::with_boxed(&["orders"]).await;
    let Visit { browser, server, .. } = &visit;
    (0..6).for_each(|_| _ = server.run(&["cat"]));
    browser.set_viewport(1366, 650).await;
    browser.until_count("[data-row]", 7).await;
    visit.command("tile all").await;
    browser.until_count("[data-pane]", 7).await;
    let card = visit.request("p1", &command("sqlx migrate run")).await;
    visit.until_in_sight(&card).await;
    visit.keep_pictures("card-among-seven").await;

    let cover = format!(
        "const box = document.querySelector({}).getBoundingClientRect();
        window.cover = document.body.appendChild(document.createElement('div'));
        Object.assign(cover.style, {{position: 'fixed', zIndex: 99, inset: `0 0 ${{innerHeight - box.bottom}}px`}})",
        json!(format!("{card} .matter"))
    );
    browser.run(&cover).await;
    choose(browser, &card, "allow").await;
    browser.until_text(&format!("{card} .failure"), "out of sight").await;
    assert_eq!(browser.run("cover.remove(); return posted").await, json!([]));
    browser.until_count(&format!("{card}[data-armed=true]"), 1).await;
    choose(browser, &card, "allow").await;
    assert_eq!(visit.decision("p1").await["behavior"], "allow");
}

#[tokio::test]
async fn a_queued_prompt_waits_for_its_edit_through_a_click_elsewhere_a_reload_and_the_end_of_the_turn() {
    let visit = Visit::with_boxed(&["orders"]).await;
    let Visit { browser, server, .. } = &visit;
    let is_in = |state| move |pane: &overpane_shared::pane::Pane| pane.agent.as_ref().unwrap().state == state;
    server.ok(&["prompt", "p1", "hold"]);
    server.wait_until("p1", is_in(Working));
    server.ok(&["prompt", "p1", "say old", "--queue"]);
    browser.press("ctrl+shift+enter").await;
    visit.click("[data-queued]", "say old").await;
    visit.until_keyboard_in(".editor").await;
    browser.type_text("-new").await;
    browser.until_text(".queue .pause", "waits for an edit").await;
    browser.click_at(browser.area(".pane-body").await.at(0.5, 0.1)).await;
    server.write("p1/go", "");
    server.wait_until("p1", is_in(Done));

    browser.reload().await;
    visit.until_focus("p1").await;
    browser.press("ctrl+shift+enter").await;
    browser.until("document.querySelector('.editor textarea').value == 'say old-new'").await;
    visit.until_taken("p1", &["hold"]).await;
    visit.click(".editor", "Save").await;
    visit.until_taken("p1", &["hold", "say old-new"]).await;
}
