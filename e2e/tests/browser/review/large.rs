//! Large diffs. Give the benchmark a release build in `OVERPANE_BIN`.

use std::time::Instant;

use overpane_e2e::browser::{Browser, Engine};
use overpane_e2e::patience::until_seen;
use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_shared::review::Changes;

use crate::page::Visit;
use crate::percentile;

const FILES: usize = 50_000;
const EDITED: usize = 100;
/// Each is replaced, so the diff has twice as many.
const LINES: usize = 10_000;
const LISTINGS: usize = 15;
const KEYS: usize = 60;

/// From a key to the first drawing of the terminal after the server's next word.
const STOPWATCH: &str = "window.echoes = [];
    let pressed, answered;
    addEventListener('keydown', (event) => { pressed = event.timeStamp; answered = false; }, true);
    window.WebSocket = class extends WebSocket {
        constructor(...all) { super(...all); this.addEventListener('message', () => answered = true); }
    };
    const draw = WebGL2RenderingContext.prototype.drawElements;
    WebGL2RenderingContext.prototype.drawElements = function (...all) {
        draw.apply(this, all);
        if (pressed && answered) { echoes.push(performance.now() - pressed); pressed = 0; window.wake?.(); }
    };";

/// Each tenth line is long enough to wrap.
fn text(lines: usize, value: usize) -> String {
    let remark = |line: usize| {
        if line.is_multiple_of(10) {
            format!(" // {}", "A line that wraps. ".repeat(12))
        } else {
            String::new()
        }
    };
    (1..=lines).map(|line| format!("let v{line} = {value};{}\n", remark(line))).collect()
}

/// How many rows the page holds, which must be little more than fit.
async fn rows_held(browser: &Browser, list: &str, row: &str) -> u64 {
    let count = format!(
        "const list = document.querySelector('{list}'), rows = list.querySelectorAll('{row}');
        return [rows.length, Math.ceil(list.clientHeight / rows[0].offsetHeight)]"
    );
    let look = async || serde_json::from_value::<[u64; 2]>(browser.run(&count).await).unwrap();
    until_seen("few more rows than fit", look, |[held, fit]| *held <= fit + 25).await[0]
}

/// Scrolls to the last of a file's lines, which is above the file `next`. Gives the most rows that were held on the way.
async fn to_the_end(browser: &Browser, last: &str, next: &str) -> u64 {
    let at_top = rows_held(browser, ".diff-lines", ".diff-row").await;
    browser.operate(".review-file", next).await;
    browser.until_text(".diff-heading", next).await;
    browser.run("await new Promise(requestAnimationFrame); document.querySelector('.diff-lines').scrollTop -= 150").await;
    let look =
        async || (browser.area_with(".diff-line.added", last).await, browser.area(".diff-lines").await);
    until_seen("the last line to be in view", look, |(line, list)| {
        line.y >= list.y && line.y + line.height <= list.y + list.height + 1.0
    })
    .await;
    at_top.max(rows_held(browser, ".diff-lines", ".diff-row").await)
}

#[tokio::test]
async fn the_page_holds_only_the_rows_in_view() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let Visit { browser, server, .. } = &visit;
    let project = Repo::with(server, "shop", &[("a", "")]);
    let pane = server.run(&["--cwd", project.folder(), "--worktree", "fix", "--", "cat"]);
    let work = Repo::at(server, server.show(&pane).cwd);
    work.write("a", text(3000, 1));
    work.write("after", "x\n");
    (0..200).for_each(|file| work.write(&format!("b/{file}"), "x\n"));
    visit.sign_in(Some(&pane)).await;
    browser.operate(".to-tool", "Changes").await;
    browser.until_text(".diff-line", "let v1 = 1;").await;
    to_the_end(browser, "let v3000 = 1;", "after").await;
    rows_held(browser, ".review-files > div", ".review-file").await;
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn fifty_thousand_files() {
    let visit = Visit::prepare(Engine::Chromium, Server::start).await;
    let Visit { browser, server, .. } = &visit;
    let project = Repo::empty(server, "large");
    let name = |file: usize| format!("src/{}/{file}.rs", file % 500);
    (1..FILES).for_each(|file| project.write(&name(file), text(5, file % 1000)));
    project.commit("First", &[("a.rs", &text(LINES, 0))]);
    let pane = server.run(&["--cwd", project.folder(), "--worktree", "fix", "--", "cat"]);
    let work = Repo::at(server, server.show(&pane).cwd);
    work.write("a.rs", text(LINES, 1));
    work.write("after", "x\n");
    (1..=EDITED).for_each(|file| work.write(&name(file), text(6, file)));

    let url = server.api("/tasks/fix/changes");
    let (client, token) =
        (reqwest::Client::builder().no_proxy().build().unwrap(), server.token("ada", "operator"));
    let (mut own, mut gits) = (Vec::new(), Vec::new());
    for _ in 0..LISTINGS {
        let start = Instant::now();
        work.git(&["status", "--porcelain"]);
        work.git(&["diff", "--numstat"]);
        gits.push(start.elapsed().as_secs_f64() * 1000.0);
        let start = Instant::now();
        let changes: Changes =
            client.get(&url).bearer_auth(&token).send().await.unwrap().json().await.unwrap();
        own.push(start.elapsed().as_secs_f64() * 1000.0);
        assert_eq!((changes.files.len(), changes.files[0].removed as usize), (EDITED + 2, LINES));
    }
    let (own, gits) = (percentile(&own, 50), percentile(&gits, 50));
    println!(
        "list of changes: median {own:.0} ms; git status and diff --numstat: {gits:.0} ms; ratio {:.2}",
        own / gits
    );

    browser.before_load(STOPWATCH).await;
    browser.open(&server.link(Some(&pane))).await;
    // The count moves the tabs when it comes.
    browser.until_text(".to-tool", &format!("Changes{}", EDITED + 2)).await;
    // Another tool on the bench, so that the terminal has the same size both times.
    browser.operate(".to-tool", "Task").await;
    browser.until_count(".bench", 1).await;
    echo(&visit, "with no diff").await;
    assert_eq!(browser.texts(".review").await, [""; 0]);
    let start = Instant::now();
    browser.operate(".to-tool", "Changes").await;
    browser.until_text(".diff-line", "let v1 = 0;").await;
    println!("a diff of {} lines is on screen after {} ms", 2 * LINES, start.elapsed().as_millis());
    println!("rows held: {}", to_the_end(browser, &format!("let v{LINES} = 1;"), "after").await);
    echo(&visit, "beside the diff").await;
    browser.operate(".to-tool", "Task").await;
    browser.until_count(".review", 0).await;
    echo(&visit, "with no diff again").await;
}

async fn echo(visit: &Visit, when: &str) {
    let browser = &visit.browser;
    browser.click(".focused .pane-body").await;
    visit.until_keyboard_in(".focused .pane-body").await;
    browser.type_text("ready\n").await;
    visit.until_screen("ready").await;
    browser.run("await new Promise(go => setTimeout(go, 500)); echoes.length = 0").await;
    for count in 1..=KEYS {
        browser.type_text("x").await;
        // Then a pause, as between a person's keys.
        let wait = format!("while (echoes.length < {count}) await new Promise(go => window.wake = go)");
        browser.run(&format!("{wait}; await new Promise(go => setTimeout(go, 60))")).await;
    }
    let times: Vec<f64> = serde_json::from_value(browser.run("return echoes").await).unwrap();
    println!(
        "echo {when}: median {:.1} ms, p95 {:.1} ms, of {KEYS}",
        percentile(&times, 50),
        percentile(&times, 95)
    );
}
