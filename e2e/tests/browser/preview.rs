//! A real Vite server in a task, seen through its preview.

use overpane_e2e::browser::{Area, Engine, Options, PHONE, Turn};
use overpane_e2e::confine::confine;
use overpane_e2e::model_api::show_agents_to_sandboxes;
use overpane_e2e::patience::until_seen;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use serde_json::{Value, json};
use thirtyfour::Key;

use crate::page::Visit;

const PAGE: &str = r#"<!doctype html><meta name="viewport" content="width=device-width"><title>Shop</title><h1></h1>
    <script type="module" src="/main.js"></script>"#;

/// It tells the page around it what it shows, since when it has been loaded, and what came of trying overpane.
const MAIN: &str = r#"
    import { price } from './price.js';
    const show = ({ price }) => (document.querySelector('h1').textContent = price);
    show({ price });
    import.meta.hot.accept('./price.js', show);
    let reached = [];
    onmessage = async ({ data: { url, body } }) => {
        const post = (mode) => fetch(url, { method: 'POST', body, mode, credentials: 'include' }).then((it) => it.type, () => 'refused');
        let storage = 'refused';
        try { storage = parent.localStorage.length; } catch {}
        reached = [await post('cors'), await post('no-cors'), storage, document.cookie];
    };
    const shown = () => document.querySelector('h1').textContent;
    setInterval(() => parent.postMessage({ shown: shown(), born: performance.timeOrigin, width: innerWidth, search: location.search, reached }, '*'), 50);"#;

/// `None` outside the namespaces. The browser knows the server by an address on which no app listens.
async fn prepare() -> Option<Visit> {
    let _turn = Turn::take().await;
    confine(&["vite", "node", "chromedriver"])?.add_address("192.0.2.7");
    let args = vec!["--ignore-certificate-errors".to_owned()];
    let server = || {
        let mut server = with_vite();
        server.ip = "0.0.0.0";
        server.serve();
        server
    };
    let visit = Visit::prepare(Options { args, ..Engine::Chromium.into() }, server).await;
    visit
        .browser
        .before_load("addEventListener('message', ({data}) => { if (data.shown) window.told = data })")
        .await;
    Some(visit)
}

fn with_vite() -> Server {
    let mut server = Server::prepare();
    server.env.insert("PATH".into(), std::env::var("PATH").unwrap());
    server.write(".profile", format!("PATH={}", server.env["PATH"]));
    let files = [
        ("index.html", PAGE),
        ("main.js", MAIN),
        ("price.js", "export const price = 'figs 3'"),
        (".gitignore", ".vite"),
    ];
    Repo::with(&server, "shop", &files);
    server
}

impl Visit {
    async fn until_told(&self, field: &str, wanted: Value) {
        self.browser.until_value(&format!("window.told?.{field}"), |told| *told == wanted).await;
    }

    /// `home` is the server on whose machine the task is.
    async fn hot_reloads(&self, home: &Server, flags: &[&str]) -> String {
        let vite =
            ["--cwd", "shop", "--worktree", "figs", "--", "sh", "-c", "exec vite --port $OVERPANE_PORT"];
        let pane = self.server.run(&[flags, &vite].concat());
        self.browser.open(&self.server.link(Some(&pane))).await;
        self.browser.operate(".pane-header .port-link", "").await;
        self.until_told("shown", json!("figs 3")).await;
        let born = self.browser.run("return told.born").await;
        // Vite tells only the clients whose WebSocket is open by then.
        for price in 4.. {
            Repo::at(home, self.server.show(&pane).cwd)
                .write("price.js", format!("export const price = 'plums {price}'"));
            tokio::time::sleep(std::time::Duration::from_millis(500)).await;
            if self.browser.run("return told.shown.startsWith('plums')").await == true {
                break;
            }
            assert!(price < 60, "no edit was shown");
        }
        assert_eq!(self.browser.run("return told.born").await, born, "the page was loaded anew");
        pane
    }
}

#[tokio::test]
async fn an_edit_hot_reloads_at_each_width_and_the_apps_script_can_do_nothing_in_overpane() {
    let Some(visit) = prepare().await else { return };
    let Visit { browser, server, .. } = &visit;
    let pane = visit.hot_reloads(server, &[]).await;
    visit.keep_pictures("preview-desk").await;
    for (label, width) in [("Tablet", 820), ("Phone", 390)] {
        visit.click(".app-preview", label).await;
        visit.until_told("width", json!(width)).await;
    }
    visit.keep_pictures("preview-desk-phone").await;

    let launch = r#"{url: location.origin + '/api/v1/panes', body: '{"argv": ["true"]}'}"#;
    browser.run(&format!("frames[0].postMessage({launch}, '*')")).await;
    browser.until("told.reached.length").await;
    visit.until_told("reached.filter((_, at) => at != 1)", json!(["refused", "refused", ""])).await;
    assert_eq!(server.panes().len(), 1);

    browser.click(".app-preview [aria-label='Close the preview']").await;
    let printer = server.script("echo localhost:20110/?from=terminal; cat");
    browser.open(&server.link(Some(&printer))).await;
    visit.until_screen("from=terminal").await;
    browser.click(&format!("[data-row={pane}]")).await;
    browser.area(".pane-header .port-link").await;
    browser.click(&format!("[data-row={printer}]")).await;
    visit.until_screen("from=terminal").await;
    let Area { x, y, .. } = browser.area(".focused .pane-body").await;
    let link = browser.actions().move_to(x as i64 + 30, y as i64 + 10);
    link.key_down(Key::Control).click().key_up(Key::Control).perform().await.unwrap();
    visit.until_told("search", json!("?from=terminal")).await;
    browser.reload().await;
    visit.until_told("search", json!("?from=terminal")).await;
    visit.until_told("width", json!(390)).await;
    server.ok(&["kill", &pane]);
    browser.reload().await;
    browser.until_text(".app-preview [role=status]", "has stopped").await;
    server.ok(&["resume", &pane]);
    visit.until_told("search", json!("?from=terminal")).await;
    browser.click(".app-preview [aria-label='Open it in a tab']").await;
    let in_tab = |all: &Value| {
        all["targetInfos"].as_array().unwrap().iter().any(|it| it["type"] == "page" && it["title"] == "Shop")
    };
    until_seen("the app in a tab", async || browser.cdp("Target.getTargets", json!({})).await, in_tab).await;
    browser.cdp("Page.bringToFront", json!({})).await;

    browser.click(&format!("[data-row={pane}]")).await;
    browser.operate("[data-tool=Task]", "").await;
    browser.area(".task .port-link").await;
    visit.keep_pictures("preview-task").await;
    browser.become_touch_screen(PHONE).await;
    browser.open(&server.link(Some(&pane))).await;
    browser.operate(".pane-header .port-link", "").await;
    visit.until_told("width", json!(PHONE.0)).await;
    visit.keep_pictures("preview-phone").await;
    // Its Enter would go to a terminal that nobody sees.
    browser.until_count(".key-bar", 0).await;
    browser.operate("[data-tool=Terminals]", "").await;
    browser.until_count(".key-bar", 1).await;
}

#[tokio::test]
async fn an_edit_hot_reloads_from_a_sandbox() {
    let Some(mut visit) = prepare().await else { return };
    show_agents_to_sandboxes(&mut visit.server);
    visit.hot_reloads(&visit.server, &["--sandbox"]).await;
}

#[tokio::test]
async fn an_edit_hot_reloads_through_a_hub() {
    let Some(visit) = prepare().await else { return };
    let mut far = with_vite();
    far.serve();
    visit.server.add_host("box", &far);
    visit.hot_reloads(&far, &["--host", "box"]).await;
}
