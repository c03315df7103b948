//! Panes, history, viewers and events, each at a usual size and at ten times that.

mod busy;
mod crowd;
mod disk;
mod viewers;

use std::thread::sleep;
use std::time::{Duration, Instant};

use overpane_e2e::server::{Server, eventually};
use serde_json::json;

use crate::{judge, millis_since, usage};

const MB: f64 = 1e6;

fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    millis_since(start)
}

fn restart(server: &mut Server) -> f64 {
    server.stop();
    timed(|| {
        server.serve();
        server.panes();
    })
}

#[test]
#[ignore = "a benchmark"]
fn idle_panes() {
    for count in [50, 500] {
        let mut server = Server::start();
        let launch = timed(|| (0..count).for_each(|_| drop(server.run(&["--", "bash"])))) / f64::from(count);
        // Past the last save of a screen, and the database's backup.
        sleep(Duration::from_secs(22));
        let pids = usage::own(&server);
        let [cpu] = usage::cpu_during([&pids], || sleep(Duration::from_secs(10)));
        let memory = usage::memory(&pids) / f64::from(count) / MB;
        let list = timed(|| assert_eq!(server.panes().len(), count as usize));
        let back = restart(&mut server);
        println!("\n{count} idle shells: {launch:.1} ms a launch, ls {list:.0} ms, a restart {back:.0} ms");
        judge("MB a pane", memory, 3.0);
        judge("percent of a core in all", cpu, 0.2);
    }
}

#[test]
#[ignore = "a benchmark"]
fn full_history() {
    for lines in [10_000, 100_000] {
        let mut server = Server::prepare();
        server.write("state/config.toml", format!("history_lines = {lines}"));
        let line =
            |number: u32| format!("\x1b[3{}m{number:06}\x1b[m {}\n", number % 8, "some words ".repeat(10));
        server.write("lines", (0..lines * 3 / 2).map(line).collect::<String>());
        server.serve();
        let pane = server.run(&["--size", "120x36", "--", "bash"]);
        let (keeper, rows) = (server.keepers(), server.state().join(format!("panes/{pane}/rows")));
        let after_saving = |text: &str| {
            server.enter(&pane, &format!("echo {text}$?"));
            let is_saved = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).contains(&format!("{text}0"));
            eventually(|| std::fs::read(&rows).is_ok_and(is_saved).then_some(()).ok_or("no save".to_owned()));
            sleep(Duration::from_millis(500));
            usage::private_memory(&keeper)
        };
        let empty = after_saving("empty");
        let fill = timed(|| {
            server.enter(&pane, "cat lines; echo filled$?");
            server.wait_for(&pane, "filled0");
        });
        let full = after_saving("full");
        let read = timed(|| assert!(server.history(&pane).lines().count() > lines as usize));
        println!("\n{lines} lines of history: filled in {fill:.0} ms, read in {read:.0} ms");
        judge("bytes a cell", (full - empty) / f64::from(lines * 120), 8.5);
        for cols in [160, 120] {
            let resize = timed(|| {
                server.ok(&["resize", &pane, &format!("{cols}x36")]);
                server.read(&pane);
            });
            sleep(Duration::from_secs(2));
            let cell = (usage::private_memory(&keeper) - empty) / f64::from(lines * cols);
            println!("  resized to {cols} columns in {resize:.0} ms: {cell:.2} bytes a cell");
        }
    }
}

#[test]
#[ignore = "a benchmark"]
fn many_events() {
    for count in [1_000, 10_000] {
        let mut server = Server::start();
        let route = format!("/panes/{}", server.shell());
        let rename = |number: usize| server.call("PATCH", &route, &json!({"name": format!("name {number}")}));
        let write = timed(|| (0..count).for_each(|number| assert_eq!(rename(number).0, 200))) / count as f64;
        let read = timed(|| assert!(server.events(None).len() >= count));
        let memory = usage::private_memory(&[server.pid()]) / MB;
        let back = restart(&mut server);
        println!(
            "\n{count} events: {write:.2} ms to write one, {read:.0} ms to read all, \
             a restart {back:.0} ms, the server {memory:.1} MB"
        );
    }
}
