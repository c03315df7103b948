//! Alerts outlast their server, and their commands.

use overpane_e2e::receiver::{Receiver, Subscriber};
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{boxed, with_boxed_agent};
use overpane_e2e::viewer::Viewer;
use overpane_shared::inbox::Cause;
use overpane_shared::socket::Request;
use serde_json::{Value, json};

use super::{inbox, until_stopped};
use crate::assert_has;
use crate::http::{request, status};

/// How many deliveries are stored.
fn until_stored(server: &Server, count: u32) {
    eventually(|| {
        let database = rusqlite::Connection::open(server.state().join("overpane.db")).unwrap();
        let stored: u32 =
            database.query_row("SELECT count(*) FROM deliveries", [], |row| row.get(0)).unwrap();
        (stored == count).then_some(()).ok_or(format!("{stored} are stored"))
    });
}

fn bodies(receiver: &Receiver, path: &str, count: usize) -> Vec<Value> {
    receiver.until(path, count).iter().map(|posted| posted.json()["body"].take()).collect()
}

fn with_receiver() -> (Server, Receiver) {
    let (mut server, receiver) = (with_boxed_agent(), Receiver::start());
    server.reconfigure(&(receiver.config() + "watched_seconds = 0\nlost_host_seconds = 0"));
    (server, receiver)
}

async fn subscribe(server: &Server, receiver: &Receiver, name: &str) -> (String, Subscriber) {
    let (token, phone) = (server.token(name, "operator"), Subscriber::new(name));
    let call = request("PUT".parse().unwrap(), &server.api("/push")).bearer_auth(&token);
    assert!(status(call.json(&phone.subscription(receiver))).await < 300);
    (token, phone)
}

#[tokio::test]
async fn what_is_held_back_or_due_for_a_retry_goes_out_once_after_a_restart() {
    let (mut server, receiver) = with_receiver();
    let (token, phone) = subscribe(&server, &receiver, "here").await;
    server.ok(&["webhook", "add", &format!("{}/team", receiver.origin), "--team"]);
    let pane = boxed(&server, &[]);
    let mut desk = Viewer::with_token(&server, &token);
    desk.send(Request::Presence { present: true });
    desk.catch_up();
    receiver.answer("/team", &[503, 503]);
    server.ok(&["prompt", &pane, "say first", "--wait"]);
    receiver.until("/team", 2);
    until_stored(&server, 2);
    assert_eq!(phone.until(&receiver, 0).len(), 0);

    server.crash();
    server.serve();
    until_stored(&server, 0);
    server.crash();
    server.serve();
    server.ok(&["prompt", &pane, "say second", "--wait"]);
    assert_eq!(bodies(&receiver, "/team", 4), ["first", "first", "first", "second"]);
    let pushed: Vec<Value> = phone.until(&receiver, 2).into_iter().map(|mut it| it["body"].take()).collect();
    assert_eq!(pushed, ["first", "second"]);
}

#[tokio::test]
async fn whoever_is_assigned_a_waiting_agent_is_told() {
    let (server, receiver) = with_receiver();
    let pane = boxed(&server, &["--name", "orders"]);
    server.fails(3, &["prompt", &pane, "ask 'make all'", "--wait"]);
    until_stored(&server, 0);
    let (_, phone) = subscribe(&server, &receiver, "night").await;
    assert_has(&server.fails(1, &["assign", &pane, "nemo"]), &["nobody called"]);
    server.ok(&["assign", &pane, "night"]);
    assert_has(
        &json!(phone.until(&receiver, 1)).to_string(),
        &["orders: owner assigned it to you", "make all"],
    );
    server.ok(&["assign", &pane, "--nobody"]);
    assert_eq!(server.show(&pane).audience.assignee, None);
}

#[tokio::test]
async fn a_teams_webhook_outlasts_whoever_added_it_and_each_row_says_whose_it_is() {
    let (server, receiver) = with_receiver();
    let token = server.token("leaver", "operator");
    for (path, team) in [("team", true), ("own", false)] {
        let call = request("POST".parse().unwrap(), &server.api("/webhooks")).bearer_auth(&token);
        assert!(
            status(call.json(&json!({"url": format!("{}/{path}", receiver.origin), "team": team}))).await
                < 300
        );
    }
    assert_has(&server.ok(&["webhook", "ls"]), &["leaver", "every alert"]);
    server.ok(&["revoke", "leaver"]);
    let left: Value = serde_json::from_str(&server.ok(&["webhook", "ls", "--json"])).unwrap();
    assert_eq!((left.as_array().unwrap().len(), &left[0]["person"]), (1, &json!("owner")));
    let id = left[0]["id"].as_str().unwrap();
    server.ok(&["webhook", "test", id]);
    assert_eq!(bodies(&receiver, "/team", 1), ["Alerts arrive like this."]);
    server.ok(&["webhook", "rm", id]);
    assert_has(&server.fails(1, &["webhook", "test", id]), &["no such"]);
}

#[test]
fn a_dormant_agent_and_a_lost_host_are_items_and_each_alerts_once() {
    let ((mut server, receiver), far) = (with_receiver(), Server::start());
    server.ok(&["webhook", "add", &format!("{}/team", receiver.origin), "--team"]);
    let pane = boxed(&server, &[]);
    server.reboot();
    until_stopped(&server, &pane, Cause::Dormant);
    receiver.until("/team", 1);
    server.add_host("far", &far);
    far.write("state/config.toml", "listen = 7");
    far.ok(&["stop"]);
    receiver.until("/team", 2);
    assert!(inbox(&server).iter().any(|item| item.name == "far" && item.cause == Some(Cause::HostLost)));
    until_stored(&server, 0);

    server.crash();
    server.serve();
    let other = boxed(&server, &[]);
    server.ok(&["prompt", &other, "say last", "--wait"]);
    let causes: Vec<Value> =
        receiver.until("/team", 3).iter().map(|posted| posted.json()["cause"].take()).collect();
    assert_eq!(causes, [json!("dormant"), json!("host_lost"), Value::Null]);
}
