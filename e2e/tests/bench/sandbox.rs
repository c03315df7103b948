//! What a sandbox costs: at its start in a large repository, and for a download.

use std::time::Instant;

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::site::Site;

use crate::checkpoints::large_project;
use crate::{judge, median, millis_since};

const ROUNDS: usize = 7;
const DOWNLOAD: usize = 512 << 20;

#[test]
#[ignore = "a benchmark"]
fn a_sandbox_around_fifty_thousand_files() {
    let server = Server::start();
    large_project(&server);
    let work =
        Repo::at(&server, server.show(&server.run(&["--cwd", "large", "--worktree", "fix", "true"])).cwd);
    work.git(&["status"]);
    let start = |flags: &[&str]| {
        let began = Instant::now();
        let pane =
            server.run(&[flags, &["--cwd", work.folder(), "sh", "-c", "echo started; read line"]].concat());
        server.wait_for(&pane, "started");
        let took = millis_since(began);
        server.enter(&pane, "");
        server.wait_for_exit(&pane);
        took
    };
    let (plain, confined): (Vec<f64>, Vec<f64>) =
        (0..ROUNDS).map(|_| (start(&[]), start(&["--sandbox"]))).unzip();
    let (plain, confined) = (median(plain), median(confined));
    println!("\nA pane's first output: plain {plain:.0} ms, in a sandbox {confined:.0} ms");
    judge("seconds more in a sandbox", (confined - plain) / 1000.0, 0.5);
}

#[test]
#[ignore = "a benchmark"]
fn a_download_through_the_proxy() {
    let (server, site) = (Server::start(), Site::start());
    site.put("/", vec![7; DOWNLOAD]);
    Repo::with(&server, "shop", &[("a", "1\n")]);
    let speed = |network: &str, flags: &str| {
        let script = format!(
            "sleep 3; for _ in $(seq {ROUNDS}); do curl -s {flags} -o /dev/null -w '%{{speed_download}}\\n' {}; done",
            site.url()
        );
        let pane = server.run(&[network, "--cwd", "shop", "sh", "-c", &script]);
        server.wait_for_exit(&pane);
        median(
            server.read(&pane).split_whitespace().map(|speed| speed.parse::<f64>().unwrap() / 1e6).collect(),
        )
    };
    let (direct, allowed) = (speed("--open-network", ""), format!("--allow-host={}", site.host()));
    for (way, flags) in [("a tunnel, as for https", "--proxytunnel"), ("plain http", "")] {
        let own = speed(&allowed, flags);
        println!("\n{} MiB by {way}: {own:.0} MB/s, and directly {direct:.0} MB/s", DOWNLOAD >> 20);
        judge("the direct speed over the proxy's", direct / own, 2.0);
    }
}
