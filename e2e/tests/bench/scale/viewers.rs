//! Many viewers of one busy pane, of which one has stopped reading.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant, SystemTime};

use overpane_e2e::server::Server;
use overpane_e2e::viewer::Viewer;

use super::MB;
use crate::{median, usage};

/// Scrolls a few hundred lines a second, each beginning with the time.
const CLOCK: &str =
    r#"while :; do for _ in 1 2 3 4; do printf '%s %080d\n' $EPOCHREALTIME $RANDOM; done; sleep 0.01; done"#;
const LAP: Duration = Duration::from_secs(5);
const LAPS: u32 = 4;

/// The frames a second that it got, and the 95th percentile of their newest lines' age in milliseconds.
fn follow(mut viewer: Viewer, pane: &str) -> (f64, f64) {
    let (start, mut ages) = (Instant::now(), Vec::new());
    while start.elapsed() < LAP * LAPS {
        let before = viewer.frames;
        viewer.until(|viewer| viewer.frames > before);
        let rows = viewer.screen(pane).rows().iter().rev();
        let printed = rows.filter_map(|row| row.text().split_once(' ')?.0.parse::<f64>().ok()).next();
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
        ages.push((now - printed.unwrap()) * 1000.0);
    }
    ages.sort_by(f64::total_cmp);
    (ages.len() as f64 / start.elapsed().as_secs_f64(), ages[ages.len() * 95 / 100])
}

#[test]
#[ignore = "a benchmark"]
fn viewers_with_one_stalled() {
    for count in [10, 100] {
        let server = Server::start();
        let pane = server.script(CLOCK);
        let mut viewers: Vec<Viewer> = (0..count).map(|_| Viewer::watching(&server, &pane)).collect();
        let _stalled = viewers.pop();
        scope(|scope| {
            let pane = &pane;
            let followers: Vec<_> =
                viewers.into_iter().map(|viewer| scope.spawn(move || follow(viewer, pane))).collect();
            let (pid, mut memory) = ([server.pid()], Vec::new());
            let [cpu] = usage::cpu_during([&pid], || {
                for _ in 0..LAPS {
                    memory.push(usage::private_memory(&pid) / MB);
                    sleep(LAP);
                }
            });
            let (rates, ages): (Vec<f64>, Vec<f64>) =
                followers.into_iter().map(|follower| follower.join().unwrap()).unzip();
            let slowest = rates.into_iter().fold(f64::MAX, f64::min);
            println!(
                "\n{count} viewers: the slowest other gets {slowest:.1} frames a second, {:.1} ms old at p95; \
                 the server takes {cpu:.1}% of a core, and every 5 s has {memory:.2?} MB",
                median(ages)
            );
        });
    }
}
