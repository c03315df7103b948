//! The pictures of the manual's tutorial, with a real Claude Code and a scripted model.

use overpane_e2e::browser::PHONE;
use overpane_e2e::model_api::{Reply, Script};
use overpane_e2e::repo::Repo;
use serde_json::json;

use super::desk::Desk;
use super::profiles::CLAUDE;

const SESSION: &str = "use std::time::{Duration, SystemTime};

const LIFE: Duration = Duration::from_secs(3600);

pub struct Session {
    expires: SystemTime,
}

impl Session {
    pub fn new(now: SystemTime) -> Self {
        Self { expires: now + LIFE }
    }

    pub fn is_valid(&self, now: SystemTime) -> bool {
        SystemTime::now() < self.expires
    }
}
";

/// Each task's name, its prompt, and the state in which it is shown.
const TASKS: [(&str, &str, &str); 3] = [
    ("fix-login", "Find out why login_test fails, and fix it", "done"),
    ("orders-index", "Add an index for the orders page", "needs_you"),
    ("api-docs", "Document the orders API", "working"),
];

pub fn script() -> Script {
    let (old, new) = ("SystemTime::now() < self.expires", "now < self.expires");
    let fix = vec![
        Reply::Call("Read", json!({"file_path": "src/session.rs"})),
        Reply::Call("Edit", json!({"file_path": "src/session.rs", "old_string": old, "new_string": new})),
        Reply::say(
            "is_valid read the real clock and not the time that the test gave it. It now uses its argument.",
        ),
    ];
    let others =
        [Reply::Run("sqlx migrate run"), Reply::Stall("I will start with the routes in src/orders.rs")];
    TASKS
        .iter()
        .map(|(_, prompt, _)| *prompt)
        .zip([fix].into_iter().chain(others.map(|reply| vec![reply])))
        .collect()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "run by ./x screenshots"]
async fn the_tutorial() {
    let Some(desk) = Desk::prepare(&CLAUDE).await else { return };
    let Desk { browser, server, .. } = &desk;
    desk.skip_claudes_offer();
    let project = Repo::with(server, "shop", &[("src/session.rs", SESSION)]);
    let panes = TASKS.map(|(task, prompt, state)| {
        let start = ["--cwd", project.folder(), "--worktree", task, "--name", task, "--prompt", prompt];
        let pane = server.run(&[&start[..], &["--", "claude", "--permission-mode", "acceptEdits"]].concat());
        server.ok(&["wait", &pane, "--until", state, "--timeout", "60"]);
        pane
    });
    browser.open(&server.link(Some(&panes[0]))).await;
    browser.until_count("[data-row]", TASKS.len()).await;
    browser.until_text(".focused .pane-body", "uses its argument").await;
    browser.until_text(".task-row", "+1 −1").await;
    browser.keep_picture("manual-desk").await;

    browser.operate(".to-tool", "Changes").await;
    browser.until_text(".diff-line.added", "now < self.expires").await;
    browser.keep_picture("manual-review").await;

    browser.open("about:blank").await;
    browser.become_touch_screen(PHONE).await;
    browser.open(&format!("{}/inbox", server.origin())).await;
    browser.until_text("[data-armed=true]", "sqlx migrate run").await;
    browser.keep_picture("manual-phone").await;
}
