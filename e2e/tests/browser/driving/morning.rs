//! The inbox after a night, and what a person sets before one.

use overpane_e2e::browser::PHONE;
use overpane_e2e::repo::Repo;
use overpane_shared::inbox::Cause;
use rustix::process::Signal;

use crate::page::{OUTAGE, Visit};

const CONTINUE: &str = "Continue where you stopped.";

impl Visit {
    fn queue(&self, pane: &str, prompts: &[&str]) {
        prompts.iter().for_each(|text| drop(self.server.ok(&["prompt", pane, text, "--queue"])));
    }

    fn until_stopped(&self, pane: &str, cause: Cause) {
        self.server.wait_until(pane, |pane| pane.stop.as_ref().is_some_and(|stop| stop.cause == cause));
    }

    /// One tap on an item's button.
    async fn mend(&self, pane: &str, label: &str) {
        self.browser.operate(&format!(".stopped[data-waiting={pane}] .remedies .button"), label).await;
    }

    async fn open_inbox_on_a_phone(&self) {
        self.browser.become_touch_screen(PHONE).await;
        self.open("/inbox").await;
    }
}

#[tokio::test]
async fn each_item_of_a_night_is_dealt_with_by_one_tap_on_a_phone() {
    let visit = Visit::with_boxed(&["orders", "reference", "flaky-login", "checkout", "bump-deps"]).await;
    let Visit { browser, server, .. } = &visit;
    browser.open("about:blank").await;
    server.ok(&["send", "p4", "half a thought"]);
    server.wait_for("p4", "half a thought");
    visit.queue("p4", &["say Reworded"]);
    visit.queue("p2", &["hold; fail 'Usage limit reached. Try again in 3 hours'", "say Written"]);
    visit.queue("p3", &["hold; fail 'API Error: 500 Internal server error'", "say Steady"]);
    visit.queue("p5", &["say 'Updated **3 crates**.'", "say 'Every test passes.'"]);
    ["p2/go", "p3/go"].iter().for_each(|file| drop(server.write(file, "")));
    Repo::with(server, "shop", &[(".overpane.toml", "setup = 'test -e ~/mended'")]);
    server.ok(&["project", "add", "shop"]);
    server.ok(&["project", "approve", "shop", "--yes"]);
    server.run(&["--cwd", "shop", "--worktree", "prices", "--prompt", "echo 1 >a; say Priced", "claude"]);
    server.fails(3, &["prompt", "p1", "ask 'sqlx migrate run'", "--wait"]);
    visit.until_stopped("p4", Cause::Draft);
    server.ok(&["kill", "p5"]);

    visit.open("/inbox").await;
    browser.until_count(".card.stopped", 5).await;
    browser.until_text(".finished[data-waiting=p5]", "Read 2 turns").await;
    visit.keep_pictures("morning-desk").await;
    visit.open_inbox_on_a_phone().await;
    browser.until_text(".stopped[data-waiting=p2]", "usage limit until").await;
    visit.until_fit_for_fingers(".inbox").await;
    visit.keep_pictures("morning-phone").await;
    assert_eq!(browser.violations().await, [""; 0]);

    browser.operate(".decision-card [data-choice=allow][aria-disabled=false]", "").await;
    browser.until_count(".finished[data-waiting=p1]", 1).await;
    // An answered card leaves by itself, and would move the others under the finger.
    browser.until_count(".decision-card", 0).await;
    visit.mend("p2", "Continue at").await;
    browser.until_text(".stopped[data-waiting=p2]", "Continues at").await;
    visit.keep_pictures("morning-phone-stopped").await;
    visit.mend("p3", "Retry").await;
    browser.until_text(".finished[data-waiting=p3]", "Steady").await;
    visit.mend("p4", "Clear it and send").await;
    browser.until_text(".finished[data-waiting=p4]", "Reworded").await;
    server.write("mended", "");
    visit.mend(&server.show("prices-setup").id.to_string(), "Run it again").await;
    browser.until_text(".finished", "Priced").await;
    browser.until_text(".finished header", "+1").await;
    browser.operate(".finished[data-waiting=p5] summary", "").await;
    browser.until_text(".finished details[open] strong", "3 crates").await;
    visit.keep_pictures("morning-phone-finished").await;

    browser.operate(".stopped[data-waiting=p2] [aria-label=Dismiss]", "").await;
    browser.until_count(".card.stopped", 0).await;
    for left in (0..5).rev() {
        browser.operate(".finished [aria-label='Mark as seen']", "").await;
        browser.until_count(".card.finished", left).await;
    }
    assert_eq!(server.ok(&["inbox", "--json"]).trim(), "[]");
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn after_a_power_cut_one_tap_resumes_every_agent_and_their_work_goes_on() {
    let mut visit = Visit::with_boxed(&["orders", "reference"]).await;
    visit.open_inbox_on_a_phone().await;
    visit.server.ok(&["prompt", "p1", "hold"]);
    visit.queue("p1", &["say After"]);
    visit.server.power_off(Signal::KILL);
    visit.server.serve();
    let browser = &visit.browser;
    browser.until_count(".card.stopped", 2).await;
    visit.keep_pictures("morning-phone-dormant").await;
    browser.operate("[aria-label=Stopped] header .button", "Resume all").await;
    browser.until_count(".card.stopped", 0).await;
    visit.until_taken("p1", &["hold", CONTINUE, "say After"]).await;
    assert_eq!(visit.file("p2", "prompts"), "");
    visit.assert_quiet_but_for(OUTAGE).await;
}

#[tokio::test]
async fn a_budget_and_a_prompts_time_are_set_in_the_page() {
    let visit = Visit::with_boxed(&["orders"]).await;
    let Visit { browser, server, .. } = &visit;
    visit.command("budget").await;
    visit.until_keyboard_in("dialog [name=dollars]").await;
    browser.type_text("lots\n").await;
    browser.until_text("dialog .failure", "Not saved").await;
    browser.press("ctrl+a").await;
    browser.type_text("2.50").await;
    browser.click("dialog [name=keep-going]").await;
    visit.keep_pictures("budget").await;
    visit.click("dialog", "Save").await;
    assert_eq!(server.wait_until("p1", |pane| pane.keep_going).budget.to_string(), "$2.50");

    visit.until_focus("p1").await;
    browser.press("ctrl+shift+enter").await;
    visit.until_keyboard_in("[name=prompt]").await;
    browser.type_text("say Later").await;
    browser.click("[aria-label='Send at a time']").await;
    browser.area("[name=at]").await;
    let pick = "const box = document.querySelector('[name=at]');
        box.value = new Date(Date.now() + 2 * 864e5).toISOString().slice(0, 16);
        box.dispatchEvent(new InputEvent('input', {bubbles: true}))";
    browser.run(pick).await;
    visit.keep_pictures("compose-time").await;
    browser.become_touch_screen(PHONE).await;
    visit.until_fit_for_fingers(".schedule").await;
    visit.keep_pictures("compose-time-phone").await;
    browser.operate(".compose .primary", "").await;
    let queued = server.wait_until("p1", |pane| !pane.queue.prompts.is_empty()).queue.prompts.remove(0);
    assert!(queued.not_before.is_some() && queued.text == "say Later", "{queued:?}");
    browser.until_count(".schedule", 0).await;
    visit.keep_pictures("compose-queued-phone").await;
}
