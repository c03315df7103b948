//! The folders in `tests/state` were left by real servers, and every later release must open them whole.

use std::path::Path;
use std::process::Command;

use overpane_e2e::record::TOKENS;
use overpane_e2e::server::Server;
use overpane_e2e::viewer::Viewer;
use overpane_shared::socket::Notice;
use serde_json::{Value, json};

use super::{assert_has, types};

/// The saved database of format 7 holds its hash.
const GUEST_TOKEN: &str = "op_d631da34df64142cccd4c233098c9197060f4d4b38ae922e5c5eeb4e8b543446";

fn serve_saved(name: &str) -> Server {
    let mut server = Server::prepare();
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/state").join(name);
    assert!(Command::new("cp").arg("-r").args([saved, server.state()]).status().unwrap().success());
    server.serve();
    server
}

#[test]
fn the_saved_state_folder_of_format_7_opens_whole() {
    let server = serve_saved("format-7");
    let panes: Vec<_> = server.panes().into_iter().map(|pane| (pane.state(), pane.name)).collect();
    assert_eq!(panes, [("exited", "agent".into()), ("unreachable", "remote".into())]);
    assert_eq!(server.show("agent").audience.assignee.as_deref(), Some("owner"));
    assert_eq!(
        types(&server.events(None))[..10].join(" "),
        "launched state state state state alert host launched state exited"
    );
    for command in ["read", "turns", "export"] {
        assert_has(&server.ok(&[command, "agent"]), &["Raise the limit", "It is 100 now."]);
    }
    assert_has(&server.ok(&["task", "ls"]), &["shop", "limit"]);

    let get = |path| server.call("GET", path, &json!({})).1;
    assert_eq!(get("/saved-prompts"), json!([{"name": "tests", "text": "Run the tests"}]));
    assert_eq!(get("/tasks/2/notes")[0]["text"], "Ask about paging");
    assert_eq!(get("/tasks/2/comments")[0]["text"], "Why 100?");
    let alerts = get("/alerts");
    assert_eq!((&alerts["muted"], &alerts["webhooks"][0]["host"]), (&json!(true), &json!("alerts.invalid")));

    let mut guest = Viewer::with_token(&server, GUEST_TOKEN);
    let Notice::Hello(hello) = guest.notices.remove(0) else { panic!("no hello") };
    assert_eq!(hello.panes.into_iter().map(|pane| pane.name).collect::<Vec<_>>(), ["agent"]);
}

/// Its checkpoints and turns were dated a century ahead, so that they do not expire.
#[test]
fn the_saved_state_folder_of_format_8_opens_whole() {
    let server = serve_saved("format-8");
    let agent = server.show("agent");
    assert_eq!((agent.state(), agent.keep_going, json!(agent.budget.usd)), ("exited", true, json!(20.0)));
    assert_has(&server.read("agent"), &["Try something"]);
    assert_has(&server.ok(&["export", "agent"]), &["turn: sed"]);
    for command in ["turns", "conversation"] {
        assert_has(&server.ok(&[command, "agent"]), &["It is 100 now."]);
    }
    assert_has(&server.ok(&["queue", "agent"]), &["Run the benchmarks"]);
    assert_has(&server.ok(&["search", "raise"]), &["Raise the limit"]);

    let get = |path| server.call("GET", path, &json!({})).1;
    let usage: Value = serde_json::from_str(&server.ok(&["usage", "--by", "model", "--json"])).unwrap();
    assert_eq!(usage[0]["output_tokens"], 2 * TOKENS[1]);
    assert_eq!(get("/tasks/2/turns")["turns"][0]["check"]["outcome"], "failed");
    assert_has(&get("/tasks/2/check")["log"].to_string(), &["100 is too many"]);
    assert_has(&server.ok(&["task", "diff", "limit", "--turn", "1"]), &["+let limit = 100;"]);
}
