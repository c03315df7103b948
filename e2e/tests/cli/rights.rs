//! Every route and every socket message, against every kind of grant and against none.

use overpane_e2e::server::Server;
use overpane_e2e::viewer::{Viewer, fit, id, refusal};
use overpane_shared::geometry::Epoch;
use overpane_shared::pane::PaneId;
use overpane_shared::routes;
use overpane_shared::search::{HistoryRange, Locate, Search};
use overpane_shared::socket::Request;

use super::http::{request, status};

/// Each is known below by its letter. `p1` is within the limits, and `p2` is not. `-` is no sign-in.
const GRANTS: [(char, &str); 8] = [
    ('O', "owner"),
    ('P', "operator"),
    ('V', "viewer"),
    ('L', "viewer --pane p1"),
    ('S', "viewer --status-only"),
    ('K', "kiosk"),
    ('l', "kiosk --project inside"),
    ('s', "kiosk --status-only"),
];

const ANYONE: &str = "OPVLSKls-";
const SIGNED_IN: &str = "OPVLSKls";
const WATCHERS: &str = "OPVLKl";
const NO_KIOSKS: &str = "OPVLS";
const VIEWERS: &str = "OPVL";
/// For a route that names no pane, and does not filter what it gives.
const FULL_VIEWERS: &str = "OPV";
const OPERATORS: &str = "OP";
const OWNERS: &str = "O";

const ROUTES: &[(&str, &str, &str)] = &[
    ("GET", "/", ANYONE),
    ("GET", "/inbox", ANYONE),
    ("GET", "/wall", ANYONE),
    ("GET", "/pane/{pane}", ANYONE),
    ("GET", "/pane/{pane}/replay", ANYONE),
    ("GET", "/pane/{pane}/conversation", ANYONE),
    ("GET", "/pane/{pane}/terminal", ANYONE),
    ("GET", "/usage", ANYONE),
    ("GET", "/task/{task}/{view}", ANYONE),
    ("GET", "/panes", ANYONE),
    ("GET", "/activity", ANYONE),
    ("GET", "/timeline", ANYONE),
    ("GET", "/assets/{*file}", ANYONE),
    ("GET", "/fonts/{file}", ANYONE),
    ("GET", "/healthz", ANYONE),
    ("POST", "/api/v1/session", ANYONE),
    ("POST", "/api/v1/pairings", ANYONE),
    ("POST", "/api/v1/pairings/status", ANYONE),
    ("POST", "/api/v1/pairings/approve", NO_KIOSKS),
    ("DELETE", "/api/v1/session", SIGNED_IN),
    ("GET", "/api/v1/me", SIGNED_IN),
    ("GET", "/api/v1/people", NO_KIOSKS),
    ("DELETE", "/api/v1/people/{name}", OWNERS),
    ("DELETE", "/api/v1/devices/{device}", NO_KIOSKS),
    ("POST", "/api/v1/invites", OWNERS),
    ("POST", "/api/v1/tokens", OWNERS),
    ("GET", "/api/v1/audit", FULL_VIEWERS),
    ("GET", "/ws", SIGNED_IN),
    ("GET", "/api/v1/server", SIGNED_IN),
    ("GET", "/api/v1/openapi.json", SIGNED_IN),
    ("GET", "/api/v1/hosts", FULL_VIEWERS),
    ("POST", "/api/v1/hosts", OWNERS),
    ("DELETE", "/api/v1/hosts/{host}", OWNERS),
    ("POST", "/api/v1/hosts/{host}/retry", OPERATORS),
    ("POST", "/api/v1/hosts/{host}/install", OWNERS),
    ("GET", "/api/v1/reach", NO_KIOSKS),
    ("PUT", "/api/v1/reach", OWNERS),
    ("DELETE", "/api/v1/reach", OWNERS),
    ("GET", "/overpane.crt", ANYONE),
    ("GET", "/api/v1/feed", OWNERS),
    ("POST", "/api/v1/server/stop", OWNERS),
    ("POST", "/api/v1/links", NO_KIOSKS),
    ("GET", "/api/v1/layout", SIGNED_IN),
    ("PUT", "/api/v1/layout", SIGNED_IN),
    ("POST", "/api/v1/layout", SIGNED_IN),
    ("GET", "/api/v1/events", SIGNED_IN),
    ("GET", "/api/v1/launcher", OPERATORS),
    ("GET", "/api/v1/folders", OPERATORS),
    ("GET", "/api/v1/projects", OPERATORS),
    ("POST", "/api/v1/projects", OPERATORS),
    ("GET", "/api/v1/projects/{project}", OPERATORS),
    ("DELETE", "/api/v1/projects/{project}", OPERATORS),
    ("PUT", "/api/v1/projects/{project}/settings", OPERATORS),
    ("POST", "/api/v1/projects/{project}/tasks", OPERATORS),
    ("POST", "/api/v1/tasks", OPERATORS),
    ("GET", "/api/v1/tasks/{task}", OPERATORS),
    ("GET", "/api/v1/tasks", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/patch", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/update", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/continue", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/abort", OPERATORS),
    ("PUT", "/api/v1/tasks/{task}/base", OPERATORS),
    ("PUT", "/api/v1/tasks/{task}/budget", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/turns", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/undo", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/checkpoints", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/checkpoints", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/restore", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/unarchive", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/changes", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/diff", OPERATORS),
    ("PUT", "/api/v1/tasks/{task}/viewed", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/comments", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/comments", OPERATORS),
    ("DELETE", "/api/v1/tasks/{task}/comments", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/comments/send", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/stage", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/discard", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/commit", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/branch", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/merge", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/push", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/pull-request", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/pull-request", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/pull-request/merge", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/check", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/feedback", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/confirm", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/hunks", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/look", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/comments/sent", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/files/colours", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/script", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/losses", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/archive", OPERATORS),
    ("GET", "/api/v1/panes", SIGNED_IN),
    ("POST", "/api/v1/panes", OPERATORS),
    ("GET", "/api/v1/panes/{pane}", SIGNED_IN),
    ("PATCH", "/api/v1/panes/{pane}", OPERATORS),
    ("DELETE", "/api/v1/panes/{pane}", OPERATORS),
    ("GET", "/api/v1/panes/{pane}/text", WATCHERS),
    ("POST", "/api/v1/panes/{pane}/input", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/keys", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/resize", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/kill", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/resume", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/restart", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/uploads", OPERATORS),
    ("GET", "/api/v1/panes/{pane}/wait", VIEWERS),
    ("GET", "/api/v1/panes/{pane}/explain", VIEWERS),
    ("GET", "/api/v1/panes/{pane}/turns", VIEWERS),
    ("GET", "/api/v1/panes/{pane}/conversation", VIEWERS),
    ("POST", "/api/v1/panes/{pane}/hand-over", OPERATORS),
    ("GET", "/api/v1/conversations", OPERATORS),
    ("GET", "/api/v1/conversations/{conversation}", OPERATORS),
    ("GET", "/api/v1/search", VIEWERS),
    ("GET", "/api/v1/usage", VIEWERS),
    ("POST", "/api/v1/colours", VIEWERS),
    ("POST", "/api/v1/panes/{pane}/seen", SIGNED_IN),
    ("POST", "/api/v1/panes/{pane}/report", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/recording", OPERATORS),
    ("GET", "/api/v1/panes/{pane}/recording", OPERATORS),
    ("DELETE", "/api/v1/panes/{pane}/recording", OPERATORS),
    ("GET", "/api/v1/panes/{pane}/recordings", VIEWERS),
    ("GET", "/api/v1/panes/{pane}/replay", VIEWERS),
    ("GET", "/api/v1/panes/{pane}/replay/frames", VIEWERS),
    ("GET", "/api/v1/timeline", WATCHERS),
    ("POST", "/api/v1/panes/{pane}/prompt", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/queue", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/network", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/interrupt", OPERATORS),
    ("POST", "/api/v1/panes/{pane}/continue", OPERATORS),
    ("PUT", "/api/v1/panes/{pane}/keep-going", OPERATORS),
    ("PUT", "/api/v1/panes/{pane}/mark", OPERATORS),
    ("GET", "/api/v1/ports", WATCHERS),
    ("POST", "/api/v1/panes/{pane}/preview", VIEWERS),
    ("PUT", "/api/v1/panes/{pane}/shared-port", OPERATORS),
    ("GET", "/api/v1/panes/{pane}/tunnel", OWNERS),
    ("PUT", "/api/v1/panes/{pane}/budget", OPERATORS),
    ("GET", "/api/v1/panes/{pane}/patch", OPERATORS),
    ("GET", "/api/v1/inbox", SIGNED_IN),
    ("GET", "/api/v1/saved-prompts", OPERATORS),
    ("PUT", "/api/v1/saved-prompts", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/tree", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/files", OPERATORS),
    ("PUT", "/api/v1/tasks/{task}/files", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/files", OPERATORS),
    ("PATCH", "/api/v1/tasks/{task}/files", OPERATORS),
    ("DELETE", "/api/v1/tasks/{task}/files", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/files/folder", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/files/save-as", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/files/download", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/files/colours", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/files/blame", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/files/names", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/files/search", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/files/locate", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/files/editor", OPERATORS),
    ("GET", "/api/v1/tasks/{task}/notes", OPERATORS),
    ("POST", "/api/v1/tasks/{task}/notes", OPERATORS),
    ("PUT", "/api/v1/tasks/{task}/notes/{note}", OPERATORS),
    ("DELETE", "/api/v1/tasks/{task}/notes/{note}", OPERATORS),
    ("GET", "/worker.js", ANYONE),
    ("GET", "/api/v1/alerts", NO_KIOSKS),
    ("PUT", "/api/v1/alerts", NO_KIOSKS),
    ("PUT", "/api/v1/push", NO_KIOSKS),
    ("POST", "/api/v1/push/renew", ANYONE),
    ("DELETE", "/api/v1/push", NO_KIOSKS),
    ("POST", "/api/v1/push/test", NO_KIOSKS),
    ("POST", "/api/v1/webhooks", OPERATORS),
    ("DELETE", "/api/v1/webhooks/{webhook}", OPERATORS),
    ("POST", "/api/v1/webhooks/{webhook}/test", OPERATORS),
    ("GET", "/api/v1/panes/{pane}/assignees", OPERATORS),
    ("PUT", "/api/v1/panes/{pane}/assignee", OPERATORS),
    ("PUT", "/api/v1/panes/{pane}/interest", NO_KIOSKS),
    ("GET", "/api/v1/activity", FULL_VIEWERS),
    ("GET", "/metrics", FULL_VIEWERS),
    ("POST", "/api/v1/panes/{pane}/processes/end", OPERATORS),
    ("GET", "/api/v1/decisions", WATCHERS),
    ("POST", "/api/v1/decisions/{decision}/answer", OPERATORS),
];

/// With `p1` in the folder `inside`, `p2` outside it, and a token for each grant.
fn prepare() -> (Server, Vec<(char, String)>) {
    let server = Server::start();
    server.write("inside/file", "");
    server.run(&["--cwd", "inside", "--", "cat"]);
    server.run(&["--", "cat"]);
    let tokens =
        GRANTS.iter().zip(1..).map(|((letter, grant), at)| (*letter, server.token(&format!("n{at}"), grant)));
    let tokens = tokens.collect();
    (server, tokens)
}

#[tokio::test]
async fn every_route_lets_through_exactly_those_that_it_should() {
    assert_eq!(
        routes::all().count(),
        ROUTES.len(),
        "each route needs one line in ROUTES, which says who gets through"
    );
    for routes::Spec { method, path, .. } in routes::all() {
        let method = method.as_str();
        let is_listed = ROUTES.iter().any(|listed| (listed.0, listed.1) == (method, path));
        assert!(
            is_listed,
            "add ({method:?}, {path:?}, WHO) to ROUTES in {}, where WHO is a constant above it",
            file!()
        );
    }
    let (server, tokens) = prepare();
    let callers = tokens.iter().map(|(letter, token)| (*letter, Some(token))).chain([('-', None)]);
    let mut routes = ROUTES.to_vec();
    // Signing out ends the token.
    routes.sort_by_key(|(method, path, _)| (*method, *path) == ("DELETE", "/api/v1/session"));
    let mut wrong = Vec::new();
    for (letter, token) in callers {
        for (method, path, who) in &routes {
            // Those who could change a pane name one that is not there, and the body is never valid.
            let panes = match letter {
                'O' | 'P' => &["p99"][..],
                'L' | 'l' if path.starts_with("/api/") && path.contains("{pane}") => &["p1", "p2", "p99"],
                _ => &["p1"],
            };
            for pane in panes {
                let url =
                    server.origin() + path.replace("{pane}", pane).replace(['{', '}', '*'], "").as_str();
                let mut call = request(method.parse().unwrap(), &url).body("{");
                if let Some(token) = token {
                    call = call.bearer_auth(token);
                }
                let expected = match who.contains(letter) {
                    true if *pane == "p1" || "OP".contains(letter) => None,
                    _ if token.is_none() => Some(401),
                    _ => Some(403),
                };
                let got = status(call).await;
                if [401, 403, 405, 429].contains(&got).then_some(got) != expected {
                    wrong.push(format!(
                        "{letter}: {method} {url} gave {got}, and its refusal should be {expected:?}"
                    ));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Who may send a message, and whether it is about its pane. Give a new one an arm, and a sample below.
fn senders(request: &Request) -> (&'static str, bool) {
    match request {
        Request::Ack | Request::Ping | Request::Pong => (SIGNED_IN, false),
        Request::Presence { .. } | Request::Unwatch { .. } | Request::Focus { .. } => (SIGNED_IN, false),
        Request::Watch { .. } => (WATCHERS, true),
        Request::History { .. } | Request::Search { .. } | Request::Locate { .. } => (VIEWERS, true),
        Request::Input { .. } | Request::Drive { .. } | Request::TakeOver { .. } => (OPERATORS, true),
    }
}

/// One of each, in the order of the enum.
fn samples(pane: PaneId, typed: char) -> Vec<Request> {
    vec![
        Request::Watch { pane, interval_ms: 0 },
        Request::Unwatch { pane },
        Request::Ack,
        Request::Input { pane, at: u64::MAX, bytes: typed.to_string().into() },
        Request::Drive { pane, fit: fit("50x10") },
        Request::History {
            pane,
            range: HistoryRange { epoch: Default::default(), first: Default::default(), count: 1 },
        },
        Request::Search { pane, id: 1, search: Search::default() },
        Request::Presence { present: true },
        Request::Ping,
        Request::Pong,
        Request::TakeOver { pane, fit: fit("50x10") },
        Request::Focus { pane: Some(pane) },
        Request::Locate { pane, locate: Locate { epoch: Epoch(0), points: Vec::new() } },
    ]
}

#[test]
fn every_socket_message_is_taken_from_exactly_those_that_it_should() {
    // A message begins with the number of its variant.
    let sampled: Vec<u8> =
        samples(id("p1"), '-').iter().map(|one| postcard::to_stdvec(one).unwrap()[0]).collect();
    let exists =
        |number: &u8| postcard::from_bytes::<Request>(&[*number]) != Err(postcard::Error::SerdeDeCustom);
    let all: Vec<u8> = (0..128).filter(exists).collect();
    assert_eq!(sampled, all, "add the new `Request` to `samples` in {}, in the order of the enum", file!());

    let (server, tokens) = prepare();
    for (letter, token) in &tokens {
        let mut viewer = Viewer::with_token(&server, token);
        for pane in [id("p1"), id("p2")] {
            for sample in samples(pane, *letter) {
                let (who, is_about_pane) = senders(&sample);
                let is_outside = is_about_pane && pane == id("p2") && "Ll".contains(*letter);
                viewer.notices.clear();
                viewer.send(sample.clone());
                // This is refused whoever sends it, and after all that came before.
                viewer.socket.send("text".into()).unwrap();
                viewer.until_told(refusal("malformed"));
                let was_refused =
                    viewer.notices.iter().any(|one| refusal("Not allowed")(one) || refusal("no pane")(one));
                assert_eq!(was_refused, !who.contains(*letter) || is_outside, "{letter}: {sample:?}");
            }
        }
    }
    server.ok(&["send", "p1", "."]);
    assert_eq!(server.wait_for("p1", ".").trim(), "OP.");
}
