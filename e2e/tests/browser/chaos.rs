//! The server is killed at random moments and the page's network fails, while panes print and commands run.
//! `KILLS` sets how often, and `SEED` the order of things.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use overpane_e2e::browser::{Browser, Engine};
use overpane_e2e::patience::until;
use overpane_e2e::processes::{is_alive, pid};
use overpane_e2e::relay::Relay;
use overpane_e2e::server::Server;
use overpane_shared::pane::{Event, Happening, Pane, Status};

/// Numbered lines, with a numbered notification after every 25th.
const PRINTER: &str = r#"n=0; until [ -e stop ]; do
    echo "line $((++n))"; ((n % 25)) || printf '\e]9;n%d\a' $((n / 25)); read -t 0.01
done; echo "total $n"; cat"#;

/// What the server said yes to, and what a client following the log was given.
#[derive(Default)]
struct Ledger {
    launched: Vec<Pane>,
    removed: BTreeSet<String>,
    /// Asked to go with no answer, so either outcome is right.
    in_doubt: BTreeSet<String>,
    names: Vec<String>,
    followed: Vec<Event>,
}

/// Between the test and its busy client.
#[derive(Default)]
struct Progress {
    is_over: AtomicBool,
    renames: AtomicUsize,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Launches, renames, removes and follows the log, as fast as it can, whether or not there is a server.
fn keep_busy(base: &Command, mut random: fastrand::Rng, progress: &Progress) -> Ledger {
    let call = |args: &[&str]| {
        let mut command = Command::new(base.get_program());
        command.env_clear().envs(base.get_envs().filter_map(|(key, value)| Some((key, value?))));
        let output =
            command.current_dir(base.get_current_dir().unwrap()).arg("--json").args(args).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(matches!(output.status.code(), Some(0 | 6)), "{args:?}: {error}");
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    };
    let mut ledger = Ledger::default();
    let mut removable: Vec<String> = Vec::new();
    for round in (0..).take_while(|_| !progress.is_over.load(Ordering::Relaxed)) {
        match random.u8(..4) {
            0 if removable.len() < 8 => {
                if let Some(pane) =
                    call(&["run", "--", "cat"]).map(|json| serde_json::from_str::<Pane>(&json).unwrap())
                {
                    removable.push(pane.id.to_string());
                    ledger.launched.push(pane);
                }
            }
            1 if removable.len() > 3 => {
                let pane = removable.remove(0);
                let list = if call(&["rm", "--force", &pane]).is_some() {
                    &mut ledger.removed
                } else {
                    &mut ledger.in_doubt
                };
                list.insert(pane);
            }
            2 => {
                let name = format!("name-{round}");
                ledger.names.extend(call(&["rename", "p2", &name]).map(|_| name));
                progress.renames.store(ledger.names.len(), Ordering::Relaxed);
            }
            _ => {
                let after = ledger.followed.last().map_or("start".to_owned(), |event| event.cursor.clone());
                let lines = call(&["events", "--after", &after]).unwrap_or_default();
                ledger
                    .followed
                    .extend(lines.lines().map(|line| serde_json::from_str::<Event>(line).unwrap()));
            }
        }
    }
    ledger
}

#[tokio::test]
async fn every_process_line_event_and_change_survives() {
    let (kills, seed) = (setting("KILLS", 12), setting("SEED", 1));
    let mut random = fastrand::Rng::with_seed(seed);
    let browser = Browser::start(Engine::Chromium).await;
    let mut server = Server::start_configured("history_lines = 200000");
    let printers: Vec<Pane> =
        (0..3).map(|_| server.show(&server.script(&format!("stty -echo; {PRINTER}")))).collect();
    let relay = Relay::start(server.port());
    browser.open(&relay.via(&server.link(Some("p1")))).await;
    browser.until_text("[data-pane=p1]", "line ").await;

    let progress = Arc::new(Progress::default());
    let (base, fork, shared) = (server.command(&[]), random.fork(), progress.clone());
    let busy = std::thread::spawn(move || keep_busy(&base, fork, &shared));
    let renames = || progress.renames.load(Ordering::Relaxed);
    for kill in 0..kills {
        // On a busy machine every kill could otherwise fall in a start-up, with no change made to lose.
        if kill % 4 == 0 {
            let before = renames();
            until("a rename to be acknowledged", async || renames() > before).await;
        }
        for _ in 0..2 {
            tokio::time::sleep(Duration::from_millis(random.u64(..350))).await;
            [Relay::cut, Relay::stall, Relay::release, Relay::release][random.usize(..4)](&relay);
        }
        server.crash();
        tokio::time::sleep(Duration::from_millis(random.u64(..100))).await;
        // Not waiting for it puts some of the kills in its start-up.
        server.spawn();
    }
    progress.is_over.store(true, Ordering::Relaxed);
    let ledger = busy.join().unwrap();
    server.crash();
    server.serve();
    relay.release();
    server.write("stop", "");

    let mut lines = 0;
    for printer in &printers {
        let id = printer.id.to_string();
        server.wait_for(&id, "total");
        let history = server.history(&id);
        let total: usize = history.trim_end().rsplit(' ').next().unwrap().parse().unwrap();
        let expected: String = (1..=total).map(|number| format!("line {number}\n")).collect();
        assert!(history.trim_end() == format!("{expected}total {total}"), "{id} lost or doubled a line");
        let body = |event: Event| match event.what {
            Happening::Notification { body, .. } if event.pane == Some(printer.id) => {
                Some(body[1..].parse().unwrap())
            }
            _ => None,
        };
        assert_eq!(
            server.events(None).into_iter().filter_map(body).collect::<Vec<usize>>(),
            Vec::from_iter(1..=total / 25)
        );
        lines += total;
    }
    check_ledger(&server, &printers, &ledger);

    let last = server.read("p1").trim_end().lines().last().unwrap().to_owned();
    browser.until_text("[data-pane=p1]", &last).await;
    browser.until_count(".offline", 0).await;
    browser.type_text("still here\n").await;
    browser.until_text("[data-pane=p1]", "still here").await;
    let changes = ledger.launched.len() + ledger.removed.len() + ledger.names.len();
    println!(
        "{kills} kills, {lines} lines, {changes} acknowledged changes, {} events",
        server.events(None).len()
    );
}

fn check_ledger(server: &Server, printers: &[Pane], ledger: &Ledger) {
    let panes: BTreeMap<String, Pane> =
        server.panes().into_iter().map(|pane| (pane.id.to_string(), pane)).collect();
    for launched in printers.iter().chain(&ledger.launched) {
        let id = launched.id.to_string();
        if ledger.removed.contains(&id) {
            assert!(!panes.contains_key(&id), "{id} came back");
        } else if !ledger.in_doubt.contains(&id) {
            assert_eq!((panes[&id].status, panes[&id].pid), (Status::Running, launched.pid), "{id}");
            assert!(is_alive(pid(launched.pid.unwrap())), "{id}");
        }
    }
    let running = panes.values().filter(|pane| pane.status == Status::Running).count();
    server.wait_until("p1", |_| server.keepers().len() == running);

    let events = server.events(None);
    assert_eq!(events.iter().map(|event| &event.cursor).collect::<BTreeSet<_>>().len(), events.len());
    assert!(events.starts_with(&ledger.followed), "a follower saw another log");
    let name =
        |event: &Event| if let Happening::Renamed { name } = &event.what { Some(name.clone()) } else { None };
    let logged: Vec<String> = events.iter().filter_map(name).collect();
    assert!(!ledger.names.is_empty());
    assert!(ledger.names.iter().all(|name| logged.contains(name)), "{:?} in {logged:?}", ledger.names);
    assert_eq!(Some(&panes["p2"].name), logged.last());
    for pane in panes.values() {
        let is_launch =
            |event: &&Event| event.pane == Some(pane.id) && matches!(event.what, Happening::Launched { .. });
        assert_eq!(events.iter().filter(is_launch).count(), 1, "{}", pane.id);
    }
}
