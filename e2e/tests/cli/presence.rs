//! Who is told of whom, and who may take a pane from whom.

use std::net::TcpStream;

use overpane_e2e::server::Server;
use overpane_e2e::viewer::{Viewer, fit, id, refusal};
use overpane_shared::presence::Visitor;
use overpane_shared::socket::{Driver, Notice, Request};

type Client = Viewer<TcpStream>;

/// Present, with these panes on screen.
fn join(server: &Server, name: &str, grant: &str, panes: &[&str]) -> Client {
    let mut client = Viewer::with_token(server, &server.token(name, grant));
    client.send(Request::Presence { present: true });
    panes.iter().for_each(|pane| client.send(Request::Watch { pane: id(pane), interval_ms: 0 }));
    client.until(|client| client.screens.len() == panes.len());
    client
}

fn visitors(client: &Client) -> &[Visitor] {
    let last = client.notices.iter().rev().find_map(|notice| match notice {
        Notice::Presence(all) => Some(all.as_slice()),
        _ => None,
    });
    last.unwrap_or_default()
}

/// Waits for a new word on who drives.
fn until_driver(client: &mut Client, wanted: Driver) {
    client.notices.retain(|notice| !matches!(notice, Notice::Driver { .. }));
    client.until_told(|notice| matches!(notice, Notice::Driver { driver, .. } if *driver == wanted));
}

#[test]
fn an_active_driver_keeps_a_pane_against_all_but_a_deliberate_takeover_and_is_told_of_that() {
    let server = Server::start();
    let pane = server.script("cat");
    let sized = |cols| server.wait_until(&pane, |pane| pane.cols == cols);
    let mut first = join(&server, "first", "operator", &[&pane]);
    first.drive(&pane, "100x30");
    until_driver(&mut first, Driver::You);

    let mut second = join(&server, "second", "operator", &[&pane]);
    second.drive(&pane, "50x30");
    until_driver(&mut second, Driver::Other);
    second.type_in(&pane, "refused");
    second.until_told(refusal("first drives"));
    server.ok(&["send", &pane, "command"]);
    assert_eq!(server.wait_for(&pane, "command").trim(), "command");
    sized(100);

    second.send(Request::TakeOver { pane: id(&pane), fit: fit("50x30") });
    first.until_told(|notice| matches!(notice, Notice::TakenOver { by, .. } if by == "second"));
    sized(50);

    let mut tablet = join(&server, "second", "operator", &[&pane]);
    tablet.drive(&pane, "60x30");
    sized(60);
    tablet.send(Request::Presence { present: false });
    first.until(|first| visitors(first).iter().any(|other| !other.present && !other.driving.is_empty()));
    first.drive(&pane, "100x30");
    first.type_in(&pane, " typed");
    server.wait_for(&pane, "command typed");
    sized(100);
    second.catch_up();
    assert!(!second.notices.iter().any(|notice| matches!(notice, Notice::TakenOver { .. })));
}

#[test]
fn each_hears_of_the_others_only_within_its_grant_and_nobody_hears_of_a_kiosk() {
    let server = Server::start();
    let (open, hidden) = (server.script("cat"), server.script("cat"));
    let mut kiosk = join(&server, "lobby", "kiosk", &[&open]);
    let mut whole = join(&server, "whole", "viewer", &[]);
    let mut limited = join(&server, "limited", "viewer --pane p1", &[]);
    let mut typist = join(&server, "typist", "operator", &[&hidden]);
    typist.send(Request::Focus { pane: Some(id(&hidden)) });
    typist.send(Request::Watch { pane: id(&open), interval_ms: 0 });
    typist.type_in(&hidden, "x");
    let types = |all: &[Visitor]| all.iter().any(|other| other.typing == Some(id(&hidden)));
    whole.until_told(|notice| matches!(notice, Notice::Presence(all) if types(all)));
    whole.until(|whole| !types(visitors(whole)));
    let seen: Vec<_> = visitors(&whole).iter().map(|other| (&*other.name, other.focus)).collect();
    assert_eq!(seen, [("limited", None), ("typist", Some(id(&hidden)))]);

    limited.until(|limited| !visitors(limited).is_empty());
    drop(typist);
    limited.until(|limited| visitors(limited).is_empty());
    let heard = serde_json::to_string(&limited.notices).unwrap();
    assert!(!heard.contains("\"p2\"") && !heard.contains("whole"), "{heard}");
    kiosk.catch_up();
    assert!(!kiosk.notices.iter().any(|notice| matches!(notice, Notice::Presence(_))));
}
