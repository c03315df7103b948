//! Push, webhooks and assignees, from the page.

use overpane_e2e::browser::Options;
use overpane_e2e::receiver::{Receiver, Subscriber};
use overpane_shared::agent::AgentState;
use serde_json::json;

use crate::page::{OUTAGE, Visit};

/// A browser would ask its maker's service for a subscription. This gives it one at the service on loopback.
const SUBSCRIBE: &str = "
    const made = {...SUBSCRIPTION, unsubscribe: async () => delete localStorage.subscribed};
    PushManager.prototype.getSubscription = async () => localStorage.subscribed ? made : null;
    PushManager.prototype.subscribe = async ({applicationServerKey}) => {
        if (window.noService) throw new DOMException('push service error', 'AbortError');
        localStorage.subscribed = JSON.stringify([...applicationServerKey]);
        return made;
    };";

/// Read under the worker's lock, for the reason that it gives.
const NOTIFICATIONS: &str = "await navigator.locks.request('alerts', async () => (await navigator.serviceWorker.ready).getNotifications())";

impl Visit {
    /// No driver can click a notification. So the worker's handler is run in the page, with these pages open.
    async fn click_notification(&self, pages: &str) {
        let script = format!(
            "const [notification] = {NOTIFICATIONS}, handlers = {{}};
            const page = {{
                url: location.href,
                focus: async () => page,
                postMessage: data => navigator.serviceWorker.dispatchEvent(new MessageEvent('message', {{data}})),
            }};
            const self = {{
                registration: await navigator.serviceWorker.ready,
                addEventListener: (name, handler) => handlers[name] = handler,
                clients: {{matchAll: async () => {pages}, openWindow: url => window.opened = url}},
            }};
            {}
            await new Promise(waitUntil => handlers.notificationclick({{notification, waitUntil}}));",
            include_str!("../../../../web/worker.js")
        );
        self.browser.run(&script).await;
    }

    /// Hands a message to the real service worker, as the browser does once it has decrypted one.
    async fn push(&self, message: &serde_json::Value) {
        let origin = self.browser.run("return location.origin").await;
        self.browser.cdp("ServiceWorker.enable", json!({})).await;
        let push = json!({"origin": origin, "registrationId": "0", "data": message.to_string()});
        self.browser.cdp("ServiceWorker.deliverPushMessage", push).await;
    }

    async fn deliver(&self, message: &serde_json::Value) {
        self.push(message).await;
        self.until_notified(json!([message["title"]])).await;
    }

    async fn until_notified(&self, sorted_titles: serde_json::Value) {
        let titles = format!("({NOTIFICATIONS}).map(shown => shown.title).sort()");
        self.browser.until_value(&titles, |titles| *titles == sorted_titles).await;
    }
}

#[tokio::test]
async fn push_is_turned_on_in_the_page_and_its_notification_opens_the_card() {
    let mut visit = Visit::with_agents_in(Options::unshared_chromium(), &["api", "orders"]).await;
    let (service, phone) = (Receiver::start(), Subscriber::new("phone"));
    visit.server.reconfigure(&service.config());
    let Visit { browser, server, .. } = &visit;
    browser.before_load(&SUBSCRIBE.replace("SUBSCRIPTION", &phone.subscription(&service).to_string())).await;
    browser.reload().await;
    visit.until_focus("p1").await;

    browser.allow(&[]).await;
    visit.command("alerts: push").await;
    browser.until_text(".push .obstacle", "Allow notifications in its site settings").await;
    browser.press("esc").await;
    browser.allow(&["notifications"]).await;
    visit.until_focus("p1").await;
    visit.command("alerts: push").await;
    browser.run("window.noService = true").await;
    visit.click(".push", "Turn on").await;
    browser.until_text(".push .failure", "could not reach its push service").await;
    browser.run("window.noService = false").await;
    visit.click(".push", "Turn on").await;
    browser.until_text(".push [role=status]", "Push is on").await;

    browser.click("dialog [name=address]").await;
    browser.type_text(&format!("{}/topic", service.origin)).await;
    browser.double_click(".alerts .pair button", "Add").await;
    browser.until_text(".alerts [role=status]", "Added").await;
    service.answer("/", &[403]);
    visit.click(".webhooks", "Test").await;
    browser.until_text(".alerts [role=alert]", "it answered 403").await;
    visit.keep_sizes("alerts").await;
    visit.click(".webhooks", "Test").await;
    browser.until_text(".alerts [role=status]", "The test was taken").await;
    assert_eq!(service.until("/", 2)[1].json()["topic"], "topic");
    assert_eq!(browser.texts(".webhooks li").await.len(), 1);
    browser.press("esc").await;
    visit.until_focus("p1").await;

    visit.ask("p2");
    let card = format!(
        "[data-decision='{}']",
        server.wait_until("p2", |pane| !pane.decisions.is_empty()).decisions[0].id
    );
    visit.look_away().await;
    let message = phone.until(&service, 1).remove(0);
    let key = browser.run("return JSON.parse(localStorage.subscribed)").await;
    assert_eq!(json!(service.until(&phone.path, 1)[0].signer().0), key);
    visit.deliver(&message).await;
    visit.click_notification("[page]").await;
    visit.until_keyboard_in(&card).await;

    browser.click("[data-item=p1]").await;
    visit.until_focus("p1").await;
    visit.deliver(&message).await;
    visit.click_notification("[]").await;
    let link = browser.run("return opened").await;
    browser.open(link.as_str().unwrap()).await;
    visit.until_keyboard_in(&card).await;

    visit.act("p2", "hook Stop Done; status done", AgentState::Done);
    server.wait_until("p2", |pane| pane.decisions.is_empty());
    visit.open("/inbox").await;
    browser.open(link.as_str().unwrap()).await;
    browser.until_text(".toast", "no longer open").await;
    visit.assert_quiet_but_for(&[OUTAGE, &["status of 424"]].concat()).await;
}

#[tokio::test]
async fn pushes_that_come_together_leave_the_last_alert_of_each_pane() {
    let visit = Visit::with_agents_in(Options::unshared_chromium(), &["api"]).await;
    let browser = &visit.browser;
    browser.allow(&["notifications"]).await;
    browser
        .run("await navigator.serviceWorker.register('/worker.js'); await navigator.serviceWorker.ready")
        .await;
    for number in 10..50 {
        let name = number.to_string();
        visit.push(&json!({"id": name, "title": name, "pane": format!("p{}", number / 2)})).await;
    }
    let last: Vec<String> = (11..50).step_by(2).map(|number| number.to_string()).collect();
    visit.until_notified(json!(last)).await;
}

#[tokio::test]
async fn a_pane_that_is_assigned_to_another_is_silent_until_it_is_followed() {
    let visit = Visit::with_agents(&["api", "orders"]).await;
    let Visit { browser, server, .. } = &visit;
    server.token("colleague", "operator");
    browser.allow(&["notifications"]).await;
    browser.run(super::alerts::SPY).await;
    browser
        .run("localStorage['overpane.settings'] = '{\"notify\": true}'; dispatchEvent(new Event('storage'))")
        .await;
    visit.command("assign").await;
    browser.until_text(".audience .choice", "colleague").await;
    visit.click(".audience", "colleague").await;
    browser.until_text(".audience footer", "Its alerts go to colleague.").await;
    browser.until_text("[data-pane=p1] .assignee", "colleague").await;
    visit.keep_sizes("audience").await;

    visit.look_away().await;
    visit.finish("p1", "one", "Not for the owner");
    visit.finish("p2", "two", "For everybody");
    let titles = "made.map(shown => shown.title.split(':')[0]).join()";
    browser.until_value(titles, |titles| titles == "orders").await;
    visit.click(".audience", "Follow").await;
    browser.until_text(".audience footer", "colleague and you").await;
    visit.look_away().await;
    visit.finish("p1", "three", "For a follower");
    browser.until_value(titles, |titles| titles == "orders,api").await;
}

#[tokio::test]
async fn the_worker_hands_in_a_subscription_that_the_browser_has_replaced() {
    let (receiver, old, new) = (Receiver::start(), Subscriber::new("old"), Subscriber::new("new"));
    let visit = Visit::prepare(overpane_e2e::browser::Engine::Chromium, || {
        overpane_e2e::server::Server::start_configured(&receiver.config())
    })
    .await;
    let (server, client) = (&visit.server, reqwest::Client::new());
    let token = server.token("op", "operator");
    client
        .put(server.api("/push"))
        .bearer_auth(&token)
        .json(&old.subscription(&receiver))
        .send()
        .await
        .unwrap();
    visit.open("/").await;
    // No driver can send this event, so the worker's handler is run in a page that is not signed in.
    let script = format!(
        "const handlers = {{}};
        const self = {{
            addEventListener: (name, handler) => handlers[name] = handler,
            registration: {{pushManager: {{subscribe: async () => ({})}}}},
        }};
        {}
        await new Promise(waitUntil => handlers.pushsubscriptionchange({{oldSubscription: {}, waitUntil}}));",
        new.subscription(&receiver),
        include_str!("../../../../web/worker.js"),
        old.subscription(&receiver),
    );
    visit.browser.run(&script).await;
    let channels: serde_json::Value =
        client.get(server.api("/alerts")).bearer_auth(token).send().await.unwrap().json().await.unwrap();
    assert_eq!(
        channels["pushes"],
        json!([{"endpoint": new.subscription(&receiver)["endpoint"], "failure": null}])
    );
}
