//! Invites, tokens, limits, revocation, short codes and single sign-on.

use std::net::TcpStream;

use overpane_e2e::nginx::Nginx;
use overpane_e2e::patience::{LIMIT, until};
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{boxed, with_boxed_agent};
use overpane_e2e::viewer::{Viewer, id};
use overpane_shared::pane::Happening;
use overpane_shared::people::Member;
use overpane_shared::socket::Notice;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::assert_has;
use super::http::{Browser, answer, request, status, use_link};

fn call(server: &Server, token: &str, method: Method, path: &str) -> RequestBuilder {
    request(method, &server.api(path)).bearer_auth(token).timeout(LIMIT)
}

async fn get(server: &Server, token: &str, path: &str) -> Value {
    let (status, body) = answer(call(server, token, Method::GET, path)).await;
    assert_eq!(status, 200, "{path}: {body}");
    body
}

fn members(server: &Server) -> Vec<Member> {
    serde_json::from_str(&server.ok(&["people", "--json"])).unwrap()
}

/// Reads until the server closes the socket, and answers its beats so that silence is not the cause.
fn until_closed(viewer: &mut Viewer<TcpStream>) {
    let start = std::time::Instant::now();
    while viewer.socket.read().is_ok() {
        assert!(start.elapsed() < LIMIT, "the socket stayed open");
        let _ = viewer.socket.send(tokio_tungstenite::tungstenite::Message::Ping(Default::default()));
    }
}

/// A shell whose script says that it needs a person, with `classified` in all that it says.
fn asking_shell(server: &Server, name: &str) -> String {
    let script = format!(
        "printf '\\e]2;classified title\\a\\e]9;classified notice\\aclassified screen\\n'; {} report needs_you \
         --reason classified-reason --message classified-message; echo reported; cat",
        server.program.display()
    );
    server.write("classified/file", "");
    let pane = server.run(&["--name", name, "--cwd", "classified", "--", "bash", "-c", &script]);
    server.wait_for(&pane, "reported");
    server.wait_until(&pane, |pane| pane.state() == "needs_you");
    pane
}

#[tokio::test]
async fn an_invite_survives_a_preview_works_once_and_runs_out() {
    let server = Server::start();
    let invited = server.cli(&["invite", "colleague", "--role", "operator", "--qr"]);
    let link = String::from_utf8(invited.stdout).unwrap().trim().to_owned();
    assert!(link.starts_with("http") && !link.contains('\n'), "{link}");
    assert_has(
        &String::from_utf8(invited.stderr).unwrap(),
        &["a shell in the account", "Only this machine", "█▀▀▀▀▀█"],
    );
    assert_eq!(status(request(Method::GET, &link)).await, 200);
    let browser = Browser::by_link(&server, &link).await;
    let me = answer(browser.call(Method::GET, "/me")).await.1;
    assert_eq!((&me["name"], &me["role"]), (&json!("colleague"), &json!("operator")));
    assert_eq!(use_link(&server, &link).await.status(), 401);

    let brief = server.ok(&["invite", "late", "--role", "viewer", "--expires", "1s"]);
    until("the invite to run out", async || members(&server)[2].invited_until.is_none()).await;
    assert_eq!(use_link(&server, brief.trim()).await.status(), 401);

    let token = server.token("script", "viewer");
    let stored =
        ["overpane.db", "overpane.db-wal"].map(|file| std::fs::read(server.state().join(file)).unwrap());
    let stored = String::from_utf8_lossy(&stored.concat()).into_owned();
    let unused = server.link(None);
    assert!(
        stored.contains("script") && !stored.contains(&token) && !stored.contains(&link[link.len() - 40..])
    );
    assert_has(&server.ok(&["people"]), &["colleague  operator", "API token", "a link until"]);
    assert_eq!(use_link(&server, &unused).await.status(), 200);

    for (args, cause) in [
        ("invite COLLEAGUE --role owner", "colleague is here already, as operator"),
        ("invite @agent --role viewer", "must begin with a letter"),
        ("invite other --role operator --status-only", "only viewers and kiosks"),
        ("invite other --role viewer --pane p7", "no pane"),
        ("invite other --role viewer --project missing", "missing\" cannot be opened"),
        ("invite other --role viewer --expires 999d", "365 days"),
        ("url --status-only", "--wall"),
        ("revoke nobody", "nobody called"),
    ] {
        assert_has(&server.fails(1, &args.split(' ').collect::<Vec<_>>()), &[cause]);
    }
    for args in [&["url", "--wall"][..], &["url", "--wall", "--status-only"], &["url", "--wall"]] {
        assert_has(&server.ok(args), &["/wall#login="]);
    }
    let names: Vec<_> = members(&server).into_iter().map(|member| member.person.name).collect();
    assert_eq!(names, ["owner", "colleague", "late", "script", "wall", "wall-2"]);
}

#[tokio::test]
async fn revoking_closes_sockets_streams_and_waits_and_spares_everyone_else() {
    let server = Server::start();
    let pane = server.shell();
    let [first, second, other] = ["guest", "guest", "other"].map(|name| server.token(name, "viewer"));
    let link = server.invite("guest", "viewer");
    let [mut of_first, mut of_second, mut of_other] =
        [&first, &second, &other].map(|token| Viewer::with_token(&server, token));

    let devices = get(&server, &first, "/people").await;
    assert_eq!(devices.as_array().unwrap().len(), 1, "a viewer sees only their own");
    assert_eq!(devices[0]["devices"][0]["current"], true);
    let device = devices[0]["devices"][0]["id"].as_str().unwrap();
    assert_eq!(status(call(&server, &other, Method::DELETE, &format!("/devices/{device}"))).await, 404);
    server.ok(&["revoke", "--device", device]);
    until_closed(&mut of_first);
    of_second.catch_up();

    let waiting = tokio::spawn(status(call(&server, &second, Method::GET, "/panes/p1/wait?until=done")));
    let following = call(&server, &second, Method::GET, "/events?follow=true").send().await.unwrap();
    server.ok(&["revoke", "guest"]);
    server.ok(&["rename", &pane, "afterwards"]);
    until_closed(&mut of_second);
    assert!(!following.text().await.unwrap().contains("afterwards"));
    assert_eq!(waiting.await.unwrap(), 401);
    assert_eq!(status(call(&server, &second, Method::GET, "/panes")).await, 401);
    server.token("guest", "viewer");
    assert_eq!(use_link(&server, &link).await.status(), 401);
    of_other.until_told(|notice| matches!(notice, Notice::Pane(pane) if pane.name == "afterwards"));
}

#[tokio::test]
async fn a_limited_viewer_hears_of_nothing_beyond_its_panes_and_projects() {
    let server = Server::start();
    for folder in ["shop/api", "shop-secret"] {
        server.write(&format!("{folder}/file"), "");
    }
    std::os::unix::fs::symlink("../shop-secret", server.home().join("shop/link")).unwrap();
    let start = |name: &str, cwd: &str, script: &str| {
        server.run(&["--name", name, "--cwd", cwd, "--", "bash", "-c", script])
    };
    let named = start("named", ".", "cat");
    let token = server.token("guest", "viewer --pane named --project shop");
    let mut viewer = Viewer::with_token(&server, &token);

    start("secret-sibling", "shop-secret", "cat");
    start("secret-dots", "shop/../shop-secret", "cat");
    start("secret-link", "shop/link", "cat");
    let moved = start("secret-moved", ".", r"printf '\e]7;file://%s/shop\a' $HOME; cat");
    server.wait_until(&moved, |pane| pane.cwd.ends_with("/shop"));
    server.ok(&["rm", "--force", "secret-dots"]);
    let (below, gone) = (start("below", "shop/api", "cat"), start("gone", "shop", "cat"));
    viewer.until_told(|notice| matches!(notice, Notice::Pane(pane) if pane.name == "gone"));
    server.ok(&["rm", "--force", &gone]);
    viewer.until_told(|notice| *notice == Notice::Gone { pane: id(&gone) });
    viewer.until_told(|notice| matches!(notice, Notice::Event(event) if event.what == Happening::Removed));

    let ids = |panes: &Value| -> Vec<Value> {
        panes.as_array().unwrap().iter().map(|pane| pane["id"].clone()).collect()
    };
    assert_eq!(ids(&get(&server, &token, "/panes").await), [json!(named), json!(below)]);
    assert_eq!(
        ids(&get(&server, &token, "/events?after=lost").await["events"][1]["panes"]),
        [json!(named), json!(below)]
    );
    let first = get(&server, &token, "/events?limit=1").await;
    let cursor = first["events"][0]["cursor"].as_str().unwrap();
    assert_eq!(
        get(&server, &token, &format!("/events?limit=1&after={cursor}")).await["events"][0]["name"],
        "below"
    );
    let heard = format!("{} {}", json!(viewer.notices), get(&server, &token, "/events").await);
    for hidden in ["secret", "\"p2\"", "\"p3\"", "\"p4\"", "\"p5\""] {
        assert!(!heard.contains(hidden), "{hidden} in {heard}");
    }
    assert_eq!(status(call(&server, &token, Method::GET, "/panes/secret-link/turns?search=a")).await, 403);
}

#[tokio::test]
async fn a_status_only_kiosk_gets_names_and_states_and_nothing_else() {
    let server = Server::start();
    let (token, whole) = (server.token("lobby", "kiosk --status-only"), server.token("office", "kiosk"));
    let mut kiosk = Viewer::with_token(&server, &token);
    asking_shell(&server, "build");
    kiosk.until_told(|notice| matches!(notice, Notice::Pane(pane) if pane.state() == "needs_you"));
    kiosk.until_told(
        |notice| matches!(notice, Notice::Event(event) if matches!(event.what, Happening::Alert { .. })),
    );

    let mut heard = json!([kiosk.notices, Viewer::with_token(&server, &token).notices]).to_string();
    for path in ["/panes", "/panes/build", "/events", "/events?after=lost"] {
        assert_has(&get(&server, &whole, path).await.to_string(), &["classified"]);
        let seen = get(&server, &token, path).await.to_string();
        assert_has(&seen, &["build", "needs_you"]);
        heard += &seen;
    }
    assert!(!heard.contains("classified") && !heard.contains(server.home().to_str().unwrap()), "{heard}");
    assert_has(&get(&server, &whole, "/panes/build/text").await.to_string(), &["classified screen"]);
    assert_eq!(status(call(&server, &whole, Method::GET, "/panes/build/text?history=true")).await, 403);
}

#[tokio::test]
async fn layouts_and_seen_marks_are_per_person_and_the_log_says_who_launched_and_drove() {
    let server = Server::start();
    let pane = asking_shell(&server, "build");
    let [first, second] = ["first", "second"].map(|name| server.token(name, "operator"));
    let post = async |token: &str, path: &str, body: Value| {
        answer(call(&server, token, Method::POST, path).json(&body)).await.1
    };
    assert_eq!(post(&first, "/panes/build/seen", json!({"revision": 99})).await["agent"]["seen"], true);
    assert_eq!(get(&server, &second, "/panes").await[0]["agent"]["seen"], false);
    assert!(!server.show(&pane).agent.unwrap().seen);
    assert_eq!(
        status(call(&server, &first, Method::PUT, "/layout").json(&json!({"text": "mine"}))).await,
        204
    );
    let layouts = [&first, &second]
        .map(|token| json!(Viewer::with_token(&server, token).notices[0])["hello"]["layout"].take());
    assert_eq!(layouts, [json!("mine"), Value::Null]);

    post(&first, "/panes", json!({"argv": ["cat"]})).await;
    let mut typist = Viewer::with_token(&server, &second);
    ["a", "b"].into_iter().for_each(|key| typist.type_in("p2", key));
    server.wait_for("p2", "ab");
    post(&first, "/panes/p2/input", json!({"text": "c"})).await;
    let audit = get(&server, &first, "/audit").await;
    let entries = audit["events"].as_array().unwrap();
    let said: Vec<_> =
        entries.iter().map(|entry| json!([entry["by"], entry["type"], entry["pane"]])).collect();
    let expected = json!([
        ["first", "drove", "p2"],
        ["second", "drove", "p2"],
        ["first", "launched", "p2"],
        ["owner", "launched", "p1"]
    ]);
    assert_eq!(json!(said), expected);
    let earlier =
        get(&server, &first, &format!("/audit?before={}", entries[2]["cursor"].as_str().unwrap())).await;
    assert_eq!(earlier["events"], json!(entries[3..]));
}

#[tokio::test]
async fn a_decision_shows_only_within_limits_and_the_audit_names_who_prompted_and_answered() {
    let server = with_boxed_agent();
    boxed(&server, &[]);
    server.shell();
    let [near, far, lobby, operator] = [
        ("near", "viewer --pane p1"),
        ("far", "viewer --pane p2"),
        ("lobby", "kiosk --status-only"),
        ("colleague", "operator"),
    ]
    .map(|(name, grant)| server.token(name, grant));
    server.write("script", "ask 'make classified'");
    let post = |path: &str, body: Value| status(call(&server, &operator, Method::POST, path).json(&body));
    assert_eq!(post("/panes/p1/prompt", json!({"text": ". ~/script"})).await, 200);
    let asking = server.wait_until("p1", |pane| pane.decisions.iter().any(|open| open.card.takes_message));
    assert_has(&get(&server, &near, "/decisions").await.to_string(), &["make classified"]);
    assert_eq!(get(&server, &far, "/decisions").await, json!([]));
    let mut heard = get(&server, &lobby, "/panes").await.to_string();

    let answering = format!("/decisions/{}/answer", asking.decisions[0].id);
    assert_eq!(post(&answering, json!({"choice": "allow"})).await, 200);
    for kind in ["prompt", "answered"] {
        let is_named = |entry: &Value| entry["type"] == kind && entry["by"] == "colleague";
        until(kind, async || {
            get(&server, &operator, "/audit").await["events"].as_array().unwrap().iter().any(is_named)
        })
        .await;
    }
    heard += &get(&server, &lobby, "/events").await.to_string();
    assert!(!heard.contains("classified") && !heard.contains("~/script"), "{heard}");
}

#[tokio::test]
async fn a_short_code_signs_a_device_in_once_approved_and_guesses_are_limited() {
    let server = Server::start();
    let post = |path: &str, body: Value| request(Method::POST, &server.api(path)).json(&body);
    let viewer = server.token("guest", "viewer");
    server.ok(&["url", "--wall"]);
    let (_, pairing) = answer(post("/pairings", json!({})).header("user-agent", "(iPad) Safari")).await;
    let (code, own) = (pairing["code"].as_str().unwrap(), json!({"secret": pairing["secret"]}));
    assert_eq!(answer(post("/pairings/status", own.clone())).await.1["approved"], false);
    assert_eq!(status(post("/session", own.clone())).await, 401);
    let as_owner = json!({"code": code, "name": "owner"});
    assert_eq!(status(post("/pairings/approve", as_owner).bearer_auth(&viewer)).await, 403);
    assert_has(
        &server.ok(&["approve", &code.to_lowercase(), "--as", "wall"]),
        &["Safari on iPad", "wall (kiosk)"],
    );
    assert_has(&server.fails(1, &["approve", code]), &["no device shows that code"]);
    assert_eq!(answer(post("/pairings/status", own)).await.1["approved"], true);
    let screen = Browser::by_link(&server, &format!("#login={}", pairing["secret"].as_str().unwrap())).await;
    assert_eq!(answer(screen.call(Method::GET, "/me")).await.1["role"], "kiosk");

    let guesses = [
        post("/session", json!({"secret": "wrong"})),
        post("/pairings/approve", json!({"code": "AAAA-AAAA"})).bearer_auth(&viewer),
        call(&server, "op_wrong", Method::GET, "/panes"),
    ];
    for guess in guesses {
        until("guesses to be refused", async || status(guess.try_clone().unwrap()).await == 429).await;
    }
    assert_eq!(status(screen.call(Method::GET, "/panes")).await, 200);
    assert_eq!(status(call(&server, &viewer, Method::GET, "/panes")).await, 200);
}

#[tokio::test]
async fn a_proxy_is_believed_about_who_calls_only_with_its_secret() {
    let mut server = Server::prepare();
    // The hash is that of `test`.
    let sso = "[sso]\nheader = \"X-User\"\n\
               secret_sha256 = \"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08\"\n";
    server.write("state/config.toml", sso);
    server.serve();
    let nginx = Nginx::start(&format!(
        "location / {{ proxy_pass {}; proxy_set_header X-User $arg_as; proxy_set_header X-Overpane-Proxy-Secret test; }}",
        server.origin()
    ));
    let me = |name: &str| request(Method::GET, &format!("{}/api/v1/me?as={name}", nginx.origin()));
    server.invite("known@example.com", "operator");
    assert_eq!(answer(me("known@example.com")).await.1["role"], "operator");
    let (refused, why) = answer(me("stranger")).await;
    assert_eq!(refused, 403);
    assert_has(why["error"].as_str().unwrap(), &["overpane invite stranger"]);
    assert_eq!(status(me("Owner")).await, 403);
    assert_eq!(status(me("").header("x-user", "known@example.com")).await, 401);
    let direct = || request(Method::GET, &server.api("/me")).header("x-user", "known@example.com");
    assert_eq!(status(direct()).await, 401);
    assert_eq!(status(direct().header("x-overpane-proxy-secret", "wrong")).await, 401);

    server.reconfigure(&format!("{sso}role = \"viewer\""));
    assert_eq!(answer(me("stranger")).await.1["role"], "viewer");
    assert_has(&server.ok(&["people"]), &["stranger", "Single sign-on"]);
}
