//! Bad networks, a server that comes and goes, and a person who does.

use overpane_e2e::browser::{Area, near};
use overpane_e2e::patience::until_seen;
use overpane_shared::socket::Request;

use super::{OUTAGE, PAINT, Visit};

/// Keeps the page's timers of a second or more from firing, so that what happens next is not their doing.
const STOP_LONG_TIMERS: &str = "const real = setTimeout;
    window.setTimeout = (run, ms) => ms >= 1000 ? (window.held = ms, 0) : real(run, ms)";

#[tokio::test]
async fn an_outage_dims_the_screen_and_keys_typed_in_it_are_never_sent() {
    let mut visit = Visit::with_shells(&["first"]).await;
    let pid = visit.server.show("p1").pid;
    visit.browser.type_text(&format!("{PAINT}\n")).await;
    visit.until_green().await;

    visit.server.crash();
    visit.browser.until_text(".offline", "The server does not answer").await;
    visit.browser.until_text(".pane-header", "Stale since").await;
    let [red, green, _] = visit.browser.picture().await.middle();
    assert!(red < 20 && (80..160).contains(&green), "the screen is not a dimmed green");
    visit.browser.type_text("echo offline\n").await;
    visit.browser.until_text(".toast", "was not sent").await;

    visit.server.serve();
    visit.until_green().await;
    visit.round_trip("back").await;
    assert!(!visit.server.history("p1").contains("offline"));
    assert_eq!(visit.server.show("p1").pid, pid);
    visit.assert_quiet_but_for(OUTAGE).await;
}

#[tokio::test]
async fn a_silent_socket_is_noticed_and_what_it_held_never_runs() {
    let visit = Visit::with_shells(&["first"]).await;
    visit.relay.stall_open();
    visit.browser.type_text("echo stuck\n").await;
    visit.browser.until_text(".toast", "may not have arrived").await;
    visit.until_offline(false).await;
    visit.relay.release();
    visit.round_trip("back").await;
    assert!(!visit.server.history("p1").contains("stuck"));
}

#[tokio::test]
async fn scroll_position_and_selection_survive_and_missed_events_are_told() {
    let visit = Visit::with_shells(&["first"]).await;
    let Visit { browser, relay, server } = &visit;
    browser.allow_clipboard().await;
    browser.type_text("seq -f 'line %03g' 300\n").await;
    visit.until_screen("line 300").await;
    browser.press("shift+home").await;
    visit.until_screen("line 001").await;
    let body = browser.area(".pane-body").await;
    let row = body.y + 4.0 + 17.0 * 5.5;
    browser.drag((body.x + 9.0, row), (body.x + 200.0, row)).await;
    // Without the scrollbar, whose thumb shrinks as lines come.
    let text = Area { width: 400.0, ..body };
    let plain = [0x0e, 0x11, 0x16];
    let before =
        browser.until_picture("a selection", |picture| !near(picture.at((body.x + 44.0, row)), plain)).await;

    relay.go_down();
    browser.until_text(".offline", "The server does not answer").await;
    browser.type_text("x").await;
    visit.keep_pictures("offline").await;
    server.enter("p1", r"seq 5; printf '\033]9;while you %s\a' 'were away'");
    until_seen("the event", async || server.ok(&["events", "--json"]), |log| log.contains("were away")).await;
    relay.release();
    browser.until_text(".toast", "while you were away").await;
    browser.until_picture("the same view", |picture| picture.crop(text) == before.crop(text)).await;
    browser.press("ctrl+shift+c").await;
    browser.until_value("(await navigator.clipboard.readText()).trim()", |text| text == "line 005").await;
    visit.assert_quiet_but_for(OUTAGE).await;
}

#[tokio::test]
async fn the_network_or_the_person_coming_back_reconnects_at_once() {
    let visit = Visit::with_shells(&["first"]).await;
    visit.browser.run(STOP_LONG_TIMERS).await;
    let signs = [
        "dispatchEvent(new Event('online'))",
        "dispatchEvent(new Event('focus'))",
        "document.dispatchEvent(new Event('visibilitychange'))",
    ];
    for sign in signs {
        visit.relay.go_down();
        // Only the waits between retries have these lengths.
        visit.browser.until("[1600, 3200, 4000].includes(window.held)").await;
        visit.relay.release();
        visit.browser.run(sign).await;
        visit.until_offline(false).await;
    }
}

#[tokio::test]
async fn a_page_from_the_back_forward_cache_is_live_again() {
    let visit = Visit::with_shells(&["first"]).await;
    visit.browser.run(STOP_LONG_TIMERS).await;
    visit.browser.run("addEventListener('pageshow', event => window.cached = event.persisted)").await;
    visit.open("/healthz").await;
    visit.server.enter("p1", PAINT);
    visit.browser.driver.back().await.unwrap();
    visit.browser.until("window.cached").await;
    visit.until_green().await;
    visit.round_trip("back").await;
}

#[tokio::test]
async fn a_proxy_that_refuses_the_socket_is_named() {
    let visit = Visit::with_shells(&["first"]).await;
    visit.relay.refuse_sockets();
    visit.browser.reload().await;
    visit.browser.until_text(".message", "its WebSocket is refused").await;
    visit.keep_pictures("socket-refused").await;
    visit.relay.release();
    visit.until_focus("p1").await;
    visit.assert_quiet_but_for(OUTAGE).await;
}

#[tokio::test]
async fn presence_is_told_to_the_server_and_a_return_rebuilds_the_renderer() {
    let visit = Visit::with_shells(&["first"]).await;
    let browser = &visit.browser;
    browser.type_text(&format!("{PAINT}\n")).await;
    visit.until_green().await;
    let spy = "window.sent = []; window.canvas = document.querySelector('canvas.terminals');
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (bytes) { sent.push([...bytes]); send.call(this, bytes) }";
    browser.run(spy).await;
    let until_told = async |expected: &[bool]| {
        let told = |sent: &serde_json::Value| {
            let sent: Vec<Vec<u8>> = serde_json::from_value(sent.clone()).unwrap();
            let told = sent.into_iter().filter_map(|bytes| match postcard::from_bytes(&bytes).unwrap() {
                Request::Presence { present } => Some(present),
                _ => None,
            });
            told.eq(expected.iter().copied())
        };
        browser.until_value("sent", told).await;
    };
    browser.run("dispatchEvent(new Event('blur'))").await;
    browser.press("shift").await;
    until_told(&[false, true]).await;
    assert_eq!(browser.run("return canvas.isConnected").await, true);
    visit.relay.cut();
    until_told(&[false, true, true]).await;

    browser.run("Date.now = (real => () => real() + 3600e3)(Date.now)").await;
    browser.press("shift").await;
    browser.until("!canvas.isConnected").await;
    visit.until_green().await;
    visit.round_trip("awake").await;
}

#[tokio::test]
async fn a_page_that_has_crashed_says_so() {
    let visit = Visit::with_shells(&["first"]).await;
    visit.round_trip("live").await;
    // An exception passes through the renderer, which is left in mid-frame.
    visit
        .browser
        .run("WebGL2RenderingContext.prototype.drawElements = () => { throw Error('broken') }")
        .await;
    visit.server.enter("p1", "while sleep 0.1; do date; done");
    visit.browser.until_text("#stopped", "This page has stopped").await;
    visit.browser.keep_picture("stopped").await;
}
