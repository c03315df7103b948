//! A benchmark: `cargo test --release --test cli hosts::crowd -- --ignored --nocapture`.

use std::time::{Duration, Instant};

use overpane_e2e::processes;
use overpane_e2e::server::Server;
use overpane_e2e::viewer::Viewer;
use rustix::process::{Signal, kill_process};
use serde_json::json;

const HOSTS: usize = 20;
const PANES: usize = 25;
const KEYS: usize = 200;

/// A typist's pause, after which a keeper sends a change at once.
const PAUSE: Duration = Duration::from_millis(10);

/// The median and the 95th percentile of the time from a key to its echo, in milliseconds. The typists take
/// turns, so that they share the machine's noise.
fn echoes<const N: usize>(mut typists: [(&mut Viewer, &str); N]) -> [(f64, f64); N] {
    let mut times = [(); N].map(|()| Vec::new());
    for _ in 0..KEYS {
        for ((viewer, pane), times) in typists.iter_mut().zip(&mut times) {
            std::thread::sleep(PAUSE);
            let (before, start) = (viewer.screen(pane).clone(), Instant::now());
            viewer.type_in(pane, "x");
            viewer.until(|viewer| *viewer.screen(pane) != before);
            times.push(start.elapsed().as_secs_f64() * 1000.0);
        }
    }
    times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        (times[KEYS / 2], times[KEYS * 95 / 100])
    })
}

fn timed(work: impl FnOnce()) -> u128 {
    let start = Instant::now();
    work();
    start.elapsed().as_millis()
}

#[test]
#[ignore = "a benchmark"]
fn twenty_hosts_with_25_panes_each_and_one_stalled() {
    let hosts: Vec<Server> = (0..HOSTS).map(|_| Server::prepare()).collect();
    let mut hub = Server::start();
    for (number, host) in hosts.iter().enumerate() {
        hub.add_host(&format!("box{number}"), host);
    }
    std::thread::scope(|scope| {
        for number in 0..HOSTS {
            let (hub, route, cat) = (&hub, format!("/panes?host=box{number}"), json!({"argv": ["cat"]}));
            scope.spawn(move || (0..PANES).for_each(|_| assert_eq!(hub.post(&route, &cat).0, 200)));
        }
    });
    hub.stop();
    let back = timed(|| {
        hub.serve();
        (0..HOSTS).for_each(|number| drop(hub.wait_for_host(&format!("box{number}"), true)));
    });
    let list = || timed(|| assert_eq!(hub.panes().len(), HOSTS * PANES));
    let memory = processes::figure(hub.pid(), "VmRSS").unwrap() >> 10;
    println!(
        "{HOSTS} hosts, {PANES} panes each: back {back} ms after a restart; ls {} ms; hub {memory} MiB",
        list()
    );

    let (mut direct, mut relayed) = (Viewer::watching(&hosts[0], "p1"), Viewer::watching(&hub, "h1p2"));
    let mut measure = |label: &str, relayed: &mut Viewer| {
        let [(direct, direct_95), (hub, hub_95)] = echoes([(&mut direct, "p1"), (relayed, "h1p2")]);
        println!(
            "{label}: echo {direct:.2} ms directly (95%: {direct_95:.2}), {hub:.2} ms through the hub \
             (95%: {hub_95:.2}); the hub adds {:.2} ms; ls {} ms",
            hub - direct,
            list()
        );
    };
    measure("all well", &mut relayed);

    relayed.type_in("h2p1", "x");
    hosts[1].wait_for("p1", "x");
    hosts[1].write("cut", "");
    kill_process(hosts[1].link_pid(), Signal::STOP).unwrap();
    relayed.type_in("h2p1", vec![b'x'; 3 << 20]);
    measure("one host stalled", &mut relayed);
    hub.wait_for_host("box1", false);
    // The hub ends it a moment later, and may be gone by then.
    let _ = kill_process(hosts[1].link_pid(), Signal::KILL);
}
