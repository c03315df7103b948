//! Notifications and the sound.

use overpane_shared::pane::Happening;
use serde_json::json;

use crate::page::Visit;

/// Keeps what the page makes with the browser's own classes.
pub const SPY: &str = "window.made = []; window.asked = 0; window.sounds = new Set();
    window.Notification = class extends Notification {
        constructor(...all) { super(...all); made.push(this); }
        static requestPermission() { asked++; return super.requestPermission(); }
    };
    OscillatorNode.prototype.start = function (at) {
        AudioScheduledSourceNode.prototype.start.call(this, at);
        sounds.add(this.context);
    };";

#[tokio::test]
async fn each_alert_that_nobody_watched_notifies_once_and_only_when_asked_for() {
    let visit = Visit::with_agents(&["api", "orders"]).await;
    let Visit { browser, server, .. } = &visit;
    browser.allow(&["notifications"]).await;
    browser.run(SPY).await;
    let tally = async || browser.run("return [asked, made.length, sounds.size]").await;
    visit.finish("p2", "one", "Done");
    visit.until_state("p2", "done").await;
    visit.linger().await;
    assert_eq!(tally().await, json!([0, 0, 0]));

    visit.command("settings").await;
    for label in ["Notifications", "Sound"] {
        visit.click(".settings", label).await;
        browser.until_text(".settings [aria-pressed=true]", label).await;
    }
    visit.keep_pictures("settings-alerts").await;
    browser.press("esc").await;
    visit.finish("p1", "watched", "Done");
    server.enter("p2", r"printf '\a\e]9;Its own notification\a'");
    visit.linger().await;
    assert_eq!(tally().await, json!([1, 0, 1]), "only the setting's sample has sounded");
    assert_eq!(browser.texts(".toast, .calling").await, [""; 0]);

    visit.ask("p2");
    browser.until("made.length").await;
    assert_eq!(tally().await, json!([1, 1, 2]));
    let events = server.events(None);
    let alert = events.iter().rfind(|event| matches!(event.what, Happening::Alert { .. })).unwrap();
    let shown = browser.run("return [made[0].title, made[0].tag]").await;
    assert_eq!(shown, json!(["orders: Claude Code · needs you: permission", alert.cursor]));
    browser.run("made[0].dispatchEvent(new Event('click'))").await;
    visit.until_focus("p2").await;

    browser.click("[data-item=p1]").await;
    visit.until_focus("p1").await;
    visit.look_away().await;
    visit.finish("p1", "on screen, with nobody there", "All green");
    browser.until("made.length == 2 && made[1].title == 'api: Claude Code · done'").await;
    visit.assert_quiet_but_for(&[]).await;
}
