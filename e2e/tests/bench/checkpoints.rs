//! What a checkpoint costs in a large repository.

use std::thread;
use std::time::{Duration, Instant};

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::viewer::Viewer;
use serde_json::json;

use crate::{judge, median, millis_since};

const FILES: usize = 50_000;
const CHANGED: usize = 10;
const CHECKPOINTS: usize = 15;

fn name(file: usize) -> String {
    format!("src/{}/{file}.rs", file % 500)
}

/// `~/large`.
pub fn large_project(server: &Server) {
    let project = Repo::empty(server, "large");
    project.git(&["config", "gc.auto", "0"]);
    (0..FILES).for_each(|file| project.write(&name(file), format!("let value = {file};\n").repeat(5)));
    project.commit("First", &[]);
    project.git(&["repack", "-adq"]);
}

/// Types while some work is done, and prints how long each key took to show.
fn echo_during<T: Send>(server: &Server, pane: &str, when: &str, work: impl FnOnce() -> T + Send) -> T {
    let (mut viewer, mut times) = (Viewer::watching(server, pane), Vec::new());
    let result = thread::scope(|scope| {
        let worker = scope.spawn(work);
        while !worker.is_finished() {
            let (start, frames) = (Instant::now(), viewer.frames);
            viewer.type_in(pane, "x");
            viewer.until(|viewer| viewer.frames > frames);
            times.push(millis_since(start));
            thread::sleep(Duration::from_millis(50));
        }
        worker.join().unwrap()
    });
    let (keys, worst) = (times.len(), times.iter().copied().fold(0.0, f64::max));
    println!("  echo {when}: median {:.1} ms, worst {worst:.1} ms, of {keys}", median(times));
    result
}

#[test]
#[ignore = "a benchmark"]
fn checkpoints_of_fifty_thousand_files() {
    let server = Server::start();
    large_project(&server);
    let pane =
        server.run(&["--cwd", "large", "--worktree", "fix", "--", "sh", "-c", "stty raw -echo; exec cat"]);
    let work = Repo::at(&server, server.show(&pane).cwd);
    let checkpoint = || {
        let start = Instant::now();
        let (status, answer) = server.post("/tasks/fix/checkpoints", &json!({}));
        assert_eq!(status, 200, "{answer}");
        millis_since(start)
    };

    println!("\n{FILES} files, of which {CHANGED} change before each checkpoint");
    echo_during(&server, &pane, "at rest", || thread::sleep(Duration::from_secs(3)));
    // Until its index is newer than the files, git reads them all.
    work.git(&["status"]);
    let first = echo_during(&server, &pane, "during the first", checkpoint);
    let round = |round: usize| {
        (0..CHANGED).for_each(|file| work.write(&name(file * 37), format!("let round = {round};\n")));
        let start = Instant::now();
        assert_eq!(work.git(&["status", "--porcelain"]).lines().count(), CHANGED);
        (millis_since(start), checkpoint())
    };
    let rounds = || (0..CHECKPOINTS).map(round).unzip();
    let (statuses, own): (Vec<f64>, Vec<f64>) = echo_during(&server, &pane, "during the later ones", rounds);
    let (status, own) = (median(statuses), median(own));
    println!("  the first checkpoint {first:.0} ms, a later one {own:.0} ms, git status {status:.0} ms");
    judge("a later checkpoint over git status", own / status, 2.0);
}
