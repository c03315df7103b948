//! Who watches and drives a pane, taking over, and following.

use overpane_e2e::browser::{Browser, Engine};
use overpane_e2e::patience::until_seen;
use overpane_e2e::server::Server;
use serde_json::json;

use super::until_terminal;

/// It shows for only a few seconds.
const NOTE_TYPING: &str = "
    const note = () => window.sawTyping ||= !!document.querySelector('.pane .face[data-doing=typing]');
    new MutationObserver(note).observe(document.body, {subtree: true, attributes: true})";

async fn until_cols(server: &Server, good: impl Fn(&u16) -> bool) -> u16 {
    until_seen("the pane's width", async || server.show("p1").cols, good).await
}

#[tokio::test]
async fn a_phone_leaves_the_size_alone_until_it_takes_over_and_gives_it_back_when_it_leaves() {
    let (desk, phone) = (Browser::start(Engine::Chromium).await, Browser::start(Engine::Chromium).await);
    let server = Server::start();
    server.run(&["--size", "20x10", "--", "cat"]);
    desk.open(&server.link(Some("p1"))).await;
    let wide = until_cols(&server, |cols| *cols > 100).await;
    until_terminal(&desk, "p1", "").await;
    desk.type_text("desk").await;

    let metrics = json!({"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": false});
    phone.cdp("Emulation.setDeviceMetricsOverride", metrics).await;
    phone.open(&server.link(Some("p1"))).await;
    until_terminal(&phone, "p1", "desk").await;
    phone.until_text(".standing", "You drive elsewhere").await;
    assert_eq!(server.show("p1").cols, wide);
    phone.type_text(" own").await;
    server.wait_for("p1", "desk own");
    assert_eq!(server.show("p1").cols, wide);
    phone.click(".fit").await;
    until_cols(&server, |cols| *cols < 50).await;
    phone.open("about:blank").await;
    until_cols(&server, |cols| *cols == wide).await;

    // The same browser becomes a colleague's, and this time the desk is in use.
    desk.type_text(" again").await;
    phone.open(&server.invite("guest", "operator").replace("/#", "/pane/p1#")).await;
    phone.click_button(".other-person", "Use the link").await;
    phone.until_text(".standing", "owner drives").await;
    until_terminal(&phone, "p1", "again").await;
    desk.until_count(".pane .face[data-person=guest][data-doing=watching]", 1).await;
    desk.until_text(".standing", "You drive").await;
    phone.type_text("!").await;
    phone.until_text(".toast", "owner drives this pane").await;
    phone.keep_picture("people-held-phone").await;
    assert_eq!(server.show("p1").cols, wide);

    phone.click(".take-over").await;
    desk.until_text(".toast", "guest took over").await;
    until_cols(&server, |cols| *cols < 50).await;
    until_terminal(&phone, "p1", "again").await;
    desk.run(NOTE_TYPING).await;
    phone.type_text(" guest").await;
    desk.until("window.sawTyping").await;
    desk.keep_picture("people-held").await;

    phone.run("dispatchEvent(new Event('blur'))").await;
    desk.until_count(".pane .face.drives[data-doing=away]", 1).await;
    desk.type_text(" back").await;
    assert_eq!(server.wait_for("p1", "back").trim(), "desk own again guest back");
    assert!(server.show("p1").cols < 50);
    desk.click(".fit").await;
    until_cols(&server, |cols| *cols == wide).await;
    desk.click(".you").await;
    desk.click_button(".people nav", "Activity").await;
    desk.until_text(".deeds", "guest drove cat").await;
    assert_eq!(desk.errors().await, [""; 0]);
}

#[tokio::test]
async fn a_follower_sees_what_a_colleague_shows_drives_nothing_and_gets_their_own_layout_back() {
    let (leader, follower) = (Browser::start(Engine::Chromium).await, Browser::start(Engine::Chromium).await);
    let server = Server::start();
    for name in ["first", "second", "third"] {
        server.run(&["--name", name, "--", "bash", "-c", &format!("echo in {name}; cat")]);
    }
    // A viewer, so that the panes that they show are free for the taking.
    leader.open(&server.invite("guest", "viewer").replace("/#", "/pane/p1#")).await;
    follower.open(&server.link(Some("p3"))).await;
    until_terminal(&leader, "p1", "in first").await;
    until_terminal(&follower, "p3", "in third").await;

    follower.click(".top-bar .face[data-person=guest]").await;
    until_terminal(&follower, "p1", "in first").await;
    leader.click("[data-item=p2]").await;
    until_terminal(&follower, "p2", "in second").await;
    follower.type_text("x").await;
    follower.until_text(".toast", "you are following guest").await;
    follower.keep_picture("people-following").await;
    assert_eq!([server.show("p1").cols, server.show("p2").cols], [120, 120]);

    follower.click_button(".following", "Stop following").await;
    until_terminal(&follower, "p3", "in third").await;
    assert_eq!(follower.texts(".tab .name").await, ["third"]);
    follower.click(".top-bar .face[data-person=guest]").await;
    until_terminal(&follower, "p2", "in second").await;
    follower.click("[data-item=p1]").await;
    follower.until_count(".following", 0).await;
    until_terminal(&follower, "p1", "in first").await;
    assert_eq!(follower.texts(".tab .name").await, ["third", "first"]);
    assert_eq!(follower.errors().await, [""; 0]);
}
