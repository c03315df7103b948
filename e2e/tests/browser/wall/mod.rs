//! The wall, on a screen that nobody touches.

mod soak;

use overpane_e2e::browser::{Area, Browser, Color, Engine, PHONE, Picture, near};
use overpane_e2e::patience::until_seen;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{self, ready_claude, with_agents};
use overpane_shared::agent::AgentState;
use serde_json::json;

use crate::page::{OUTAGE, Visit};

const GREEN: Color = [0, 255, 0];
const PAINT: &str = r"printf '\e]11;#00ff00\a'";

const ASK: &str = r#"T='"tool_name": "Bash", "tool_input": {"command": "sqlx migrate run"}'
    printf '> Add an index for the slow orders query\n\n\e[1mBash\e[0m(sqlx migrate run)\n  Waiting for approval\n'
    hook UserPromptSubmit 'Add an index'; status working
    event PreToolUse "$T"; event PermissionRequest "$T"; status blocked:kind=permission"#;

const WORK: &str =
    r"printf '$ cargo test\n'; for n in {1..50}; do printf 'test cart::case_%s ... \e[32mok\e[0m\n' $n; done";

impl Visit {
    /// Signs in as a kiosk with these limits.
    async fn open_wall(&self, limits: &[&str], query: &str) {
        if self.browser.engine == Engine::Chromium {
            self.browser.before_load(include_str!("watch.js")).await;
        }
        let link = self.server.ok(&[&["url", "--wall"], limits].concat());
        self.browser.open(&self.relay.via(&link.trim().replace('#', &format!("{query}#")))).await;
        self.until_link("live").await;
    }

    async fn until_link(&self, link: &str) {
        self.browser.until_count(&format!(".wall[data-link={link}]"), 1).await;
    }

    async fn until_tile_is(&self, pane: &str, color: Color) {
        let look = async || {
            let body = self.browser.area(&format!("[data-pane={pane}] .tile-body")).await;
            self.browser.picture().await.at(body.at(0.9, 0.9))
        };
        until_seen("the tile's colour", look, |seen| near(*seen, color)).await;
    }

    /// On a phone, a tablet and a television, if pictures are wanted.
    pub async fn keep_sizes(&self, name: &str) {
        if std::env::var_os("OVERPANE_SHOTS").is_some() {
            for (width, height) in [(390, 844), (1024, 1366), (1920, 1080)] {
                let size = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
                self.browser.cdp("Emulation.setDeviceMetricsOverride", size).await;
                self.keep_pictures(&format!("{name}-{width}")).await;
            }
            self.browser.cdp("Emulation.clearDeviceMetricsOverride", json!({})).await;
        }
    }
}

fn agent(server: &Server, name: &str, lines: &str, state: AgentState) -> String {
    let pane = ready_claude(server, &["--name", name]);
    act(server, &pane, lines, state);
    pane
}

/// On a cleared screen.
fn act(server: &Server, pane: &str, lines: &str, state: AgentState) {
    stand_in::act(server, pane, &format!("printf '\\e[H\\e[2J'; {lines}"), state);
}

/// Each tile's pane, state and picture. None if the tiles changed meanwhile.
async fn snapshot(browser: &Browser) -> Option<Vec<(String, String, Picture)>> {
    let script = "return [...document.querySelectorAll('.tile')].map(tile => {
        const {x, y, width, height} = tile.querySelector('.tile-body').getBoundingClientRect();
        return [tile.dataset.pane, tile.dataset.state, [x, y, width, height]];
    })";
    let (before, picture) = (browser.run(script).await, browser.picture().await);
    let tiles: Vec<(String, String, [f64; 4])> = serde_json::from_value(before.clone()).unwrap();
    let crop = |(pane, state, [x, y, width, height]): (String, String, [f64; 4])| {
        (pane, state, picture.crop(Area { x, y, width, height }))
    };
    (browser.run(script).await == before).then(|| tiles.into_iter().map(crop).collect())
}

#[tokio::test]
async fn the_wall_is_live_and_read_only_and_says_when_it_is_stale() {
    let mut visit = Visit::prepare(Engine::Chromium, with_agents).await;
    visit.browser.allow(&["wakeLockScreen"]).await;
    visit.open_wall(&[], "").await;
    let Visit { browser, server, .. } = &visit;
    browser.until_text(".wall-empty", "Nothing is running").await;
    for (name, status, state) in [
        ("flaky-login", "working", AgentState::Working),
        ("search-rewrite", "working", AgentState::Working),
        ("bump-deps", "done", AgentState::Done),
        ("api-reference", "error:msg=MyB0ZXN0cyBmYWlsZWQ=", AgentState::Failed),
    ] {
        agent(server, name, &format!("status working; {WORK}; status {status}"), state);
    }
    let orders = agent(server, "orders-index", ASK, AgentState::NeedsYou);
    visit.until_shown(&["p5", "p4", "p1", "p2", "p3"]).await;
    browser
        .until_text(
            ".large[data-pane=p5][data-state=needs_you][data-renderer=webgl] footer",
            "sqlx migrate run",
        )
        .await;
    browser.until_value("document.querySelector('.large time').textContent", |time| time != "0 s").await;
    assert_eq!(
        browser.texts(".wall-counts .mark + span").await,
        ["1 needs you", "2 working", "1 done", "1 failed"]
    );
    browser.until_text("[data-pane=p4] footer", "3 tests failed").await;
    let (large, small) = (browser.area(".large").await, browser.area("[data-pane=p1]").await);
    assert!(large.width > 2.0 * small.width && large.height > 2.0 * small.height);
    visit.keep_sizes("wall").await;

    browser.click("[data-pane=p1] .tile-body").await;
    browser.type_text("typed\n").await;
    act(server, "p1", PAINT, AgentState::Working);
    visit.until_tile_is("p1", GREEN).await;
    assert!(!server.history("p1").contains("typed"));
    assert_eq!((server.show("p1").cols, server.show("p1").rows), (120, 36));

    browser.until("watch.locks.length == 1").await;
    browser.run("watch.refuseLock = true; await watch.locks[0].release()").await;
    browser.until_count(".wall-sleep", 1).await;
    browser.run("watch.refuseLock = false").await;
    browser.until("watch.locks.some(lock => !lock.released) && !document.querySelector('.wall-sleep')").await;

    // A network that goes silent closes nothing.
    visit.relay.stall();
    browser.until_text(".wall-alarm h1", "Stale for").await;
    visit.keep_sizes("wall-stale").await;
    act(server, &orders, "hook Stop Done; status done", AgentState::Done);
    visit.relay.release();
    browser.until_count(".wall-alarm, .large", 0).await;

    browser.run("window.old = true; watch.fire(90000)").await;
    browser.until("!window.old").await;
    visit.until_tile_is("p1", GREEN).await;

    let build = crate::page::upgrade::prepare_next(browser, server).await;
    visit.server.stop();
    visit.until_link("stale").await;
    visit.server.program = visit.server.home().join("next");
    visit.server.serve();
    visit.browser.until(&format!("document.querySelector('meta[name=build]').content == '{build}'")).await;
    visit.until_tile_is("p1", GREEN).await;
    visit.assert_quiet_but_for(OUTAGE).await;

    visit.server.ok(&["revoke", "wall"]);
    visit.browser.until_count(".signed-out", 1).await;
    visit.browser.until_count(".tile, canvas.terminals", 0).await;
}

#[tokio::test]
async fn a_status_only_kiosk_gets_names_and_states_at_whatever_address() {
    let visit = Visit::prepare(Engine::Chromium, with_agents).await;
    let Visit { browser, server, .. } = &visit;
    agent(server, "orders-index", ASK, AgentState::NeedsYou);
    agent(server, "flaky-login", &format!("{PAINT}; status working"), AgentState::Working);
    agent(server, "private", "status working", AgentState::Working);
    visit.open_wall(&["--status-only", "--pane", "p1", "--pane", "p2"], "").await;
    visit.open("/pane/p2").await;
    browser.until("location.pathname == '/wall'").await;
    visit.until_shown(&["p1", "p2"]).await;
    let shown = browser.texts(".tile :is(h2, .tile-word, footer)").await;
    assert_eq!(shown, ["orders-index", "needs you", "permission", "flaky-login", "working"]);
    browser.until_count(".tile-body, canvas.terminals", 0).await;
    visit.keep_sizes("wall-status").await;
    visit.assert_quiet_but_for(&[]).await;
}

#[tokio::test]
async fn the_wall_draws_in_firefox_and_webkit() {
    for engine in [Engine::Firefox, Engine::WebKit] {
        let visit = Visit::prepare(engine, Server::start).await;
        visit.server.script(&format!("{PAINT}; read"));
        visit.open_wall(&[], "").await;
        visit.browser.until_count("[data-renderer=webgl]", 1).await;
        visit.until_tile_is("p1", GREEN).await;
    }
}

#[tokio::test]
async fn names_that_start_alike_are_told_apart_and_a_phone_gets_one_list() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let Visit { browser, server, .. } = &visit;
    for number in 1..=20 {
        server.run(&["--name", &format!("migrate-the-orders-and-stock-tables-{number}-x"), "cat"]);
    }
    visit.open_wall(&[], "").await;
    let cut = "[...document.querySelectorAll('.tile .parted > *')].map(part => part.scrollWidth > part.clientWidth)";
    browser.until_value(&format!("{cut}.slice(0, 4)"), |cut| *cut == json!([true, false, true, false])).await;
    visit.keep_pictures("wall-alike").await;
    browser.become_touch_screen(PHONE).await;
    browser.until_count(".wall.list .tile", 20).await;
    browser
        .until("(list => list.scrollHeight > list.clientHeight)(document.querySelector('.wall > main'))")
        .await;
    visit.keep_pictures("wall-list").await;
}
