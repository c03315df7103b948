//! Web Push and webhooks, to a receiver on loopback. That an alert was not sent shows in the next one coming first.

use overpane_e2e::receiver::{Posted, Receiver, Subscriber};
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{act, ready_claude, with_agents};
use overpane_e2e::viewer::Viewer;
use overpane_shared::agent::AgentState::{self, Done, NeedsYou, Working};
use overpane_shared::socket::Request;
use serde_json::{Value, json};

use crate::assert_has;
use crate::hostile::{HOSTILE, assert_inert};
use crate::http::request;

const ASK: &str = r#"T='"tool_name": "Bash", "tool_input": {"command": "make <!channel> & more"}'
    event PreToolUse "$T"; event PermissionRequest "$T"; status blocked:kind=permission"#;

struct Scene {
    server: Server,
    receiver: Receiver,
}

impl Scene {
    /// With agents of these names as p1, p2 and so on.
    fn new(names: &[&str]) -> Self {
        let (mut server, receiver) = (with_agents(), Receiver::start());
        server.reconfigure(&(receiver.config() + "watched_seconds = 0"));
        for name in names {
            ready_claude(&server, &["--name", name]);
        }
        Self { server, receiver }
    }

    fn act(&self, pane: &str, lines: &str, state: AgentState) {
        act(&self.server, pane, lines, state);
    }

    fn ask(&self, pane: &str) {
        self.act(pane, "hook UserPromptSubmit Build; status working", Working);
        self.act(pane, ASK, NeedsYou);
    }

    fn finish(&self, pane: &str) {
        self.act(pane, "hook UserPromptSubmit Build; status working", Working);
        self.act(pane, "hook Stop 'All green'; status done", Done);
    }

    /// `route` is a method and a path.
    async fn call(&self, token: &str, route: &str, body: Value) -> (u16, Value) {
        let (method, path) = route.split_once(' ').unwrap();
        let call = request(method.parse().unwrap(), &self.server.api(path));
        let response = call.bearer_auth(token).json(&body).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    async fn ok(&self, token: &str, route: &str, body: Value) -> Value {
        let (status, answer) = self.call(token, route, body).await;
        assert!(status < 300, "{route}: {answer}");
        answer
    }

    async fn refusal(&self, token: &str, route: &str, body: Value) -> String {
        self.call(token, route, body).await.1["error"].as_str().expect(route).to_owned()
    }

    /// A new person's token, and their phone.
    async fn person(&self, name: &str, grant: &str) -> (String, Subscriber) {
        let (token, phone) = (self.server.token(name, grant), Subscriber::new(name));
        self.ok(&token, "PUT /push", phone.subscription(&self.receiver)).await;
        (token, phone)
    }

    #[track_caller]
    fn got(&self, phone: &Subscriber, names: &[&str]) {
        let all = phone.until(&self.receiver, names.len());
        let mut got: Vec<_> = all.iter().map(|message| message["name"].as_str().unwrap()).collect();
        got.sort();
        assert_eq!(got, names, "{}", phone.path);
    }
}

#[tokio::test]
async fn a_push_is_signed_and_decrypts_with_the_subscriptions_key_to_what_its_reader_may_see() {
    let mut scene = Scene::new(&["orders"]);
    let (token, phone) = scene.person("op", "operator").await;
    let (_, glancer) = scene.person("glancer", "viewer --status-only").await;
    let key = scene.ok(&token, "GET /alerts", json!({})).await["push_key"].take();
    scene.server.crash();
    scene.server.serve();
    scene.ask("p1");

    let Scene { server, receiver } = &scene;
    let message = phone.until(receiver, 1).remove(0);
    assert_eq!(message["title"], "orders: Claude Code · needs you: permission");
    assert_eq!(message["body"], "Bash: make <!channel> & more");
    assert_eq!(message["path"], format!("pane/p1#card={}", server.show("p1").decisions[0].id));
    let posted = receiver.until(&phone.path, 1).remove(0);
    let (signer, claims) = posted.signer();
    assert_eq!((json!(signer), &claims["aud"]), (key, &json!(receiver.origin)));
    assert_eq!(["content-encoding", "urgency"].map(|name| &posted.headers[name]), ["aes128gcm", "high"]);
    let other = receiver.until(&glancer.path, 1).remove(0);
    assert_eq!(posted.headers["authorization"], other.headers["authorization"]);
    assert!(posted.headers["topic"].len() == 32 && posted.headers["topic"] != other.headers["topic"]);
    let bare = glancer.until(receiver, 1).remove(0);
    assert_eq!([&bare["body"], &bare["path"]], ["needs you: permission", "pane/p1"]);

    let (subscription, unlisted) = (phone.subscription(receiver), phone.subscription(&Receiver::start()));
    assert_has(&scene.refusal(&token, "PUT /push", unlisted).await, &["not a known push service"]);
    let mut broken = subscription.clone();
    broken["keys"]["p256dh"] = "AAAA".into();
    assert_has(&scene.refusal(&token, "PUT /push", broken).await, &["P-256"]);
    let other = server.token("other", "owner");
    assert_has(&scene.refusal(&other, "DELETE /push", subscription.clone()).await, &["no such"]);

    receiver.answer(&phone.path, &[410]);
    assert_has(&scene.refusal(&token, "POST /push/test", subscription).await, &["ended this subscription"]);
    assert_eq!(scene.ok(&token, "GET /alerts", json!({})).await["pushes"], json!([]));
}

#[tokio::test]
async fn a_push_is_held_back_while_its_reader_is_present_and_goes_only_if_it_still_stands() {
    let scene = Scene::new(&["answered", "watched", "later"]);
    let (token, phone) = scene.person("here", "operator").await;
    let (_, witness) = scene.person("away", "operator").await;
    let mut desk = Viewer::with_token(&scene.server, &token);
    desk.send(Request::Presence { present: true });
    desk.send(Request::Watch { pane: "p2".parse().unwrap(), interval_ms: 0 });
    desk.catch_up();
    scene.ask("p1");
    scene.ask("p2");
    scene.got(&witness, &["answered", "watched"]);
    scene.act("p1", r#"event PostToolUse "$T"; status working"#, Working);
    scene.got(&phone, &[]);

    drop(desk);
    scene.got(&phone, &["watched"]);
    scene.finish("p3");
    scene.got(&phone, &["later", "watched"]);
}

#[tokio::test]
async fn alerts_go_to_the_assignee_and_followers_and_to_nobody_who_has_muted_them() {
    let mut scene = Scene::new(&["assigned", "muted", "open"]);
    let (lead, leads) = scene.person("lead", "operator").await;
    let (follower, followers) = scene.person("follower", "viewer").await;
    let (quiet, quiets) = scene.person("quiet", "operator").await;
    let (_, limiteds) = scene.person("limited", "viewer --pane p3").await;
    let assign = |name| json!({"name": name});
    assert_has(
        &scene.refusal(&lead, "PUT /panes/p1/assignee", assign("limited")).await,
        &["no alerts of p1"],
    );
    assert_has(&scene.refusal(&lead, "PUT /panes/p1/assignee", assign("nemo")).await, &["nobody called"]);
    scene.ok(&lead, "PUT /panes/p1/assignee", assign("LEAD")).await;
    scene.ok(&follower, "PUT /panes/p1/interest", json!({"interest": "follow"})).await;
    scene.ok(&lead, "PUT /panes/p2/interest", json!({"interest": "mute"})).await;
    scene.ok(&quiet, "PUT /alerts", json!({"muted": true})).await;
    scene.server.crash();
    scene.server.serve();
    assert_eq!(scene.server.show("p2").audience.muted.len(), 0, "a mute is its person's own business");

    scene.finish("p1");
    scene.finish("p2");
    scene.got(&followers, &["assigned", "muted"]);
    assert_eq!(scene.ok(&quiet, "GET /panes/p2", json!({})).await["silenced"], true);
    scene.ok(&quiet, "PUT /alerts", json!({"muted": false})).await;
    scene.finish("p3");
    scene.got(&leads, &["assigned", "open"]);
    scene.got(&quiets, &["open"]);
    scene.got(&limiteds, &["open"]);

    scene.server.ok(&["revoke", "lead"]);
    scene.server.token("lead", "operator");
    scene.finish("p1");
    scene.got(&quiets, &["assigned", "open"]);
    scene.got(&leads, &["assigned", "open"]);
}

#[tokio::test]
async fn webhooks_have_their_receivers_shapes_and_are_retried() {
    let scene = Scene::new(&["orders"]);
    let (token, Scene { server, receiver }) = (scene.server.token("op", "operator"), &scene);
    let add = async |path: &str, shape: &str| {
        let url = format!("{}{path}", receiver.origin.replace("//", "//user:w%40ord@"));
        scene.ok(&token, "POST /webhooks", json!({"url": url, "shape": shape, "team": true})).await["id"]
            .take()
    };
    add("/ntfy/team?auth=x", "ntfy").await;
    add("/slack", "slack").await;
    let test = format!("POST /webhooks/{}/test", add("/json", "json").await.as_str().unwrap());
    scene.ok(&token, "PUT /alerts", json!({"muted": true})).await;
    receiver.answer("/json", &[503]);
    scene.ask("p1");

    let (ntfy, slack) = (receiver.until("/ntfy/?auth=x", 1).remove(0), receiver.until("/slack", 1)[0].json());
    let link = format!("{}/pane/p1#card={}", server.origin(), server.show("p1").decisions[0].id);
    assert_eq!(ntfy.headers["authorization"], "Basic dXNlcjp3QG9yZA==");
    let ntfy = ntfy.json();
    assert_eq!(
        [&ntfy["topic"], &ntfy["message"], &ntfy["click"]],
        ["team", "Bash: make <!channel> & more", &link]
    );
    assert_has(&slack.to_string(), &["make &lt;!channel&gt; &amp; more", &format!("<{link}|")]);
    let attempts = receiver.until("/json", 2);
    assert_eq!(attempts[0].json(), attempts[1].json());
    assert_eq!([&attempts[1].json()["state"], &attempts[1].json()["url"]], ["needs_you", &link]);

    receiver.answer("/json", &[403]);
    assert_has(&scene.refusal(&token, &test, json!({})).await, &["it answered 403"]);
    scene.ok(&token, &test, json!({})).await;
    let listed = scene.ok(&token, "GET /alerts", json!({})).await["webhooks"].to_string();
    assert!(
        listed.contains("127.0.0.1") && !listed.contains("ord@") && !listed.contains("/slack"),
        "{listed}"
    );
    assert_has(&scene.refusal(&server.token("other", "operator"), &test, json!({})).await, &["no such"]);
    assert_has(&scene.refusal(&token, "POST /webhooks", json!({"url": "a topic"})).await, &["must be a URL"]);
    let no_topic = json!({"url": receiver.origin, "shape": "ntfy"});
    assert_has(&scene.refusal(&token, "POST /webhooks", no_topic).await, &["must end in a topic"]);
}

#[tokio::test]
async fn hostile_text_stays_text_in_every_shape_of_alert() {
    let scene = Scene::new(&["<!here>\u{202e}"]);
    let (token, phone) = scene.person("op", "operator").await;
    for shape in ["json", "ntfy", "slack"] {
        let url = format!("{}/{shape}/topic", scene.receiver.origin);
        scene.ok(&token, "POST /webhooks", json!({"url": url, "shape": shape, "team": true})).await;
    }
    scene.server.write("text", HOSTILE);
    let report = r#"overpane report needs_you --reason "$(cat ~/text)" --message "$(cat ~/text)""#;
    scene.act("p1", report, NeedsYou);

    let posted =
        ["/json/topic", "/ntfy/", "/slack/topic"].map(|path| scene.receiver.until(path, 1).remove(0));
    let ([json, ntfy, slack], push) =
        (posted.each_ref().map(Posted::json), phone.until(&scene.receiver, 1).remove(0));
    for title in [&push["title"], &json["title"], &json["name"], &ntfy["title"], &slack["text"]] {
        let title = title.as_str().unwrap();
        assert_inert(title);
        assert!(title.contains("!here") && !title.contains('\n'), "{title:?}");
    }
    assert_eq!([&push["body"], &json["body"], &ntfy["message"]], ["x[2J2J FORGED: <!channel>"; 3]);
    assert_has(&slack.to_string(), &["&lt;!channel&gt;"]);
    assert!(!slack.to_string().contains("<!"), "{slack}");
    for Posted { headers, .. } in posted.iter().chain(&scene.receiver.until(&phone.path, 1)) {
        assert!(!format!("{headers:?}").to_lowercase().contains("forged"), "{headers:?}");
    }
}

#[tokio::test]
async fn a_replaced_subscription_is_renewed_by_the_old_ones_secret_and_a_bad_contact_is_named_and_not_sent() {
    let mut scene = Scene::new(&["orders"]);
    scene
        .server
        .reconfigure(&(scene.receiver.config() + "watched_seconds = 0\npush_contact = 'me@localhost'"));
    assert_has(
        &String::from_utf8_lossy(&scene.server.cli(&["doctor"]).stdout),
        &["`push_contact`", "mailto:"],
    );
    let ((_, old), new) = (scene.person("op", "operator").await, Subscriber::new("new"));
    let renewal = json!({"old": old.subscription(&scene.receiver), "new": new.subscription(&scene.receiver)});
    let mut forged = renewal.clone();
    forged["old"]["keys"]["auth"] = "AAAAAAAAAAAAAAAAAAAAAA".into();
    assert_eq!(scene.call("", "POST /push/renew", forged).await.0, 404);
    scene.ok("", "POST /push/renew", renewal.clone()).await;
    assert_eq!(scene.call("", "POST /push/renew", renewal).await.0, 404);
    scene.ask("p1");
    scene.got(&new, &["orders"]);
    assert_eq!(scene.receiver.until(&new.path, 1)[0].signer().1["sub"], "mailto:overpane@example.com");
}
