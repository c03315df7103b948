//! Several clients on the WebSocket: pacing, driving, and what they may get wrong.

use overpane_e2e::server::Server;
use overpane_e2e::viewer::{Viewer, id, refusal};
use overpane_shared::pane::Happening;
use overpane_shared::socket::{Driver, Notice, Request};
use tokio_tungstenite::tungstenite::Message;

#[test]
fn only_the_driver_sets_the_size_and_the_one_before_takes_over_when_it_leaves() {
    let server = Server::start();
    let pane = server.shell();
    let sized = |size: &'static str| {
        server.wait_until(&pane, move |pane| format!("{}x{}", pane.cols, pane.rows) == size)
    };
    let mut desk = Viewer::watching(&server, &pane);
    desk.drive(&pane, "120x40");
    sized("120x40");
    let mut phone = Viewer::watching(&server, &pane);
    phone.until_told(|notice| matches!(notice, Notice::Driver { driver: Driver::Other, .. }));
    assert_eq!(phone.screen(&pane).head().size.to_string(), "120x40");
    phone.drive(&pane, "40x20");
    sized("40x20");
    desk.until_told(|notice| matches!(notice, Notice::Driver { driver: Driver::Other, .. }));
    drop(phone);
    sized("120x40");
}

#[test]
fn only_the_driver_gets_the_clipboard() {
    let server = Server::start();
    let pane = server.script(r"read; printf '\e]52;c;aGk=\acopied'; read");
    let (mut driver, mut watcher) = (Viewer::watching(&server, &pane), Viewer::watching(&server, &pane));
    driver.drive(&pane, "80x24");
    driver.type_in(&pane, "\n");
    driver.until_told(|notice| matches!(notice, Notice::Clipboard { text, .. } if text == "hi"));
    watcher.until_shown(&pane, "copied");
    watcher.catch_up();
    assert!(!watcher.notices.iter().any(|notice| matches!(notice, Notice::Clipboard { .. })));
}

#[test]
fn a_stalled_viewer_holds_up_no_program_viewer_or_event_and_then_skips_to_the_end() {
    let server = Server::start();
    let pane = server.script("read; until [ -e stop ]; do seq 3000; done; echo the end; read");
    let (mut stalled, mut lively) = (Viewer::watching(&server, &pane), Viewer::watching(&server, &pane));
    stalled.acknowledges = false;
    lively.type_in(&pane, "\n");
    lively.until(|viewer| viewer.frames > 30);
    server.script("true");
    stalled.until_told(
        |notice| matches!(notice, Notice::Event(event) if event.what == Happening::Exited { exit_code: 0 }),
    );
    server.write("stop", "");
    lively.until_shown(&pane, "the end");

    stalled.catch_up();
    assert_eq!(stalled.frames, 1 + 8);
    stalled.send(Request::Ack);
    stalled.until(|viewer| viewer.frames == 10);
    assert_eq!(stalled.screen(&pane), lively.screen(&pane));
}

#[test]
fn an_unwatched_pane_sends_nothing_and_its_next_first_frame_is_current() {
    let server = Server::start();
    let pane = server.shell();
    let mut viewer = Viewer::watching(&server, &pane);
    viewer.send(Request::Unwatch { pane: id(&pane) });
    viewer.catch_up();
    let before = viewer.frames;
    server.enter(&pane, r"echo $((6 * 7)); printf '\e]0;printed\a'");
    viewer.until_told(|notice| matches!(notice, Notice::Pane(pane) if pane.title == "printed"));
    assert_eq!(viewer.frames, before);
    viewer.send(Request::Watch { pane: id(&pane), interval_ms: 0 });
    viewer.until(|viewer| viewer.frames > before);
    assert!(viewer.screen(&pane).text().contains("\n42\n"));
}

#[test]
fn malformed_and_stale_requests_are_refused_and_the_socket_goes_on() {
    let server = Server::start();
    let pane = server.script("cat");
    let mut viewer = Viewer::watching(&server, &pane);
    viewer.socket.send(Message::binary(vec![0xff; 9])).unwrap();
    viewer.until_told(refusal("malformed"));
    viewer.socket.send(Message::text("{}")).unwrap();
    viewer.until_told(refusal("binary"));
    viewer.send(Request::Watch { pane: id("p99"), interval_ms: 0 });
    viewer.until_told(refusal("no pane \"p99\""));

    viewer.until_told(|notice| matches!(notice, Notice::Beat { now } if *now > 4000));
    viewer.send(Request::Input { pane: id(&pane), at: 0, bytes: b"stale".into() });
    viewer.until_told(refusal("stalled"));
    viewer.type_in(&pane, "fresh");
    assert!(server.wait_for(&pane, "fresh").starts_with("fresh\n"));
}
