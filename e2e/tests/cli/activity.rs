//! What panes cost, against what `ps` says.

use std::fs;
use std::process::Command;

use overpane_e2e::patience::until_seen;
use overpane_e2e::processes;
use overpane_e2e::server::{Server, eventually};
use overpane_shared::activity::{PaneActivity, Process, Resources};
use reqwest::Method;
use serde_json::json;

use crate::assert_has;
use crate::http::{request, status};

/// Once the pipe `go` is open, it takes 16 MiB, spends just over a second of CPU, and rests. So `ps`, which gives
/// whole seconds, has little to round, and a busy machine only makes it take longer.
const LOAD: &str = r#"echo $$ >$1.pid; : <go; printf -v ballast %8000000s; more=$ballast
until read -ra stat </proc/$$/stat; ((stat[13] + stat[14] >= 103)); do :; done
touch $1.done; read <>never"#;

async fn look(server: &Server, token: &str, query: &str) -> Resources {
    let asked = request(Method::GET, &server.api(&format!("/activity{query}"))).bearer_auth(token);
    asked.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
}

fn of<'a>(activity: &'a Resources, pane: &str) -> Option<&'a PaneActivity> {
    activity.panes.iter().find(|used| used.pane.to_string() == pane)
}

async fn process_named(server: &Server, token: &str, query: &str, pane: &str, command: &str) -> Process {
    let find = async || {
        let all = of(&look(server, token, query).await, pane)?.processes.clone();
        all.into_iter().find(|process| process.command.as_deref() == Some(command))
    };
    until_seen(command, find, Option::is_some).await.unwrap()
}

/// Seconds of CPU, and resident bytes.
fn by_ps(pids: &[u32]) -> (f64, f64) {
    let list = pids.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let output = Command::new("ps").args(["-o", "cputimes=,rss=", "-p", &list]).output().unwrap().stdout;
    let figures: Vec<f64> =
        String::from_utf8(output).unwrap().split_whitespace().map(|it| it.parse().unwrap()).collect();
    assert_eq!(figures.len(), 2 * pids.len());
    figures.chunks(2).fold((0.0, 0.0), |(cpu, memory), row| (cpu + row[0], memory + row[1] * 1024.0))
}

/// Processes that leave their pane would outlive the test.
struct Strays(Vec<u32>);

impl Drop for Strays {
    fn drop(&mut self) {
        for pid in &self.0 {
            let _ = rustix::process::kill_process(processes::pid(*pid), rustix::process::Signal::KILL);
        }
    }
}

#[tokio::test]
async fn a_known_load_is_reported_within_a_fifth_of_what_ps_says() {
    let server = Server::start();
    let token = server.token("meter", "operator");
    server.write("load", LOAD);
    let pane = server.script(
        "mkfifo go never; setsid bash load session & setsid --fork bash load daemon; exec bash load own",
    );
    let idle = server.run(&["sleep", "600"]);
    let names = ["session", "daemon", "own"];
    let pid = |name| {
        let read = || fs::read_to_string(server.home().join(format!("{name}.pid"))).unwrap_or_default();
        eventually(|| read().trim().parse::<u32>().map_err(|error| error.to_string()))
    };
    let pids = names.map(pid);
    let _strays = Strays(pids[..2].to_vec());

    // Each sample's load, times its window, adds up to the CPU time of the same span.
    let (mut last, before) = (look(&server, &token, "").await, by_ps(&pids).0);
    let _go = fs::File::options().write(true).open(server.home().join("go")).unwrap();
    let (mut integral, mut samples_at_rest) = (0.0, 0);
    let sample = async || {
        let is_over = names.iter().all(|name| server.home().join(format!("{name}.done")).exists());
        let next = look(&server, &token, "").await;
        if next.at != last.at {
            integral +=
                f64::from(of(&next, &pane).unwrap().usage.cpu) / 100.0 * (next.at - last.at) as f64 / 1000.0;
            (last, samples_at_rest) = (next, samples_at_rest + u32::from(is_over));
        }
        samples_at_rest
    };
    until_seen("the load's end", sample, |count| *count >= 1).await;

    let ((cpu, memory), used) = (by_ps(&pids), &of(&last, &pane).unwrap().usage);
    let pairs = [(integral, cpu - before), (used.cpu_seconds, cpu), (used.memory as f64, memory)];
    println!("reported, and by ps: {pairs:?}");
    assert!(cpu == 3.0 && pairs.iter().all(|(ours, theirs)| (ours / theirs - 1.0).abs() <= 0.2), "{pairs:?}");
    assert!(of(&last, &idle).unwrap().usage.cpu_seconds < 0.5);
    assert!(last.overpane.process_count >= 3 && last.overpane.memory > 0 && last.machine.memory > 0);
    assert!(last.overpane.ports.iter().any(|listened| listened.port == server.port()));
}

#[tokio::test]
async fn a_pane_has_its_ports_and_only_its_own_processes_can_be_ended() {
    let (server, inner) = (Server::start(), Server::prepare());
    let (token, viewer) = (server.token("meter", "operator"), server.token("reader", "viewer"));
    let home = format!("OVERPANE_HOME={}", inner.state().display());
    let program = server.program.to_str().unwrap();
    let listener = server.run(&["--env", &home, program, "serve", "--no-open", "--listen", "127.0.0.1:0"]);
    let pane =
        server.script("(trap '' TERM; exec sleep 601) & sleep 602; echo ended; wait; echo killed; read");
    let ports = async || of(&look(&server, &token, "").await, &listener).unwrap().usage.ports.clone();
    let ports = until_seen("a port", ports, |ports| !ports.is_empty()).await;
    server.wait_for(&listener, &format!("http://{}:{}", ports[0].address, ports[0].port));

    let stubborn = process_named(&server, &token, "", &pane, "sleep 601").await;
    let meek = process_named(&server, &token, "", &pane, "sleep 602").await;
    assert!(
        of(&look(&server, &viewer, "").await, &pane).unwrap().processes.iter().all(|it| it.command.is_none())
    );
    let end = |pane: &str, pid: u32, started: u64, force: bool| {
        server
            .post(
                &format!("/panes/{pane}/processes/end"),
                &json!({"pid": pid, "started": started, "force": force}),
            )
            .0
    };
    let own = server.pid().as_raw_pid() as u32;
    let stat = fs::read_to_string(format!("/proc/{own}/stat")).unwrap();
    assert_eq!(end(&pane, own, stat.split(' ').nth(21).unwrap().parse().unwrap(), false), 409);
    assert_eq!(
        [end(&listener, meek.pid, meek.started, true), end(&pane, meek.pid, meek.started + 1, true)],
        [409; 2]
    );
    assert!(processes::is_alive(processes::pid(meek.pid)));
    assert_eq!([&meek, &stubborn].map(|it| end(&pane, it.pid, it.started, false)), [200; 2]);
    assert!(!server.wait_for(&pane, "ended").contains("killed"));
    assert_eq!(end(&pane, stubborn.pid, stubborn.started, true), 200);
    server.wait_for(&pane, "killed");
}

#[tokio::test]
async fn metrics_need_a_token_and_nothing_is_sampled_until_somebody_asks() {
    let server = Server::start();
    server.run(&["--name", r#"a "b" \c"#, "sleep", "600"]);
    let scrape = || request(Method::GET, &format!("{}/metrics", server.origin()));
    assert_eq!(status(scrape()).await, 401);
    let answer = scrape().bearer_auth(server.token("prometheus", "viewer")).send().await.unwrap();
    assert_has(answer.headers()["content-type"].to_str().unwrap(), &["text/plain", "version=0.0.4"]);
    let labels = r#"{pane="p1",name="a \"b\" \\c",host="local""#;
    let lines = [
        "\noverpane_samples_total 2\n",
        "# TYPE overpane_pane_cpu_seconds_total counter\n",
        &format!("overpane_pane_state{labels},agent=\"\",state=\"running\"}} 1\n"),
        &format!("overpane_pane_processes{labels}}} 1\n"),
    ];
    assert_has(&answer.text().await.unwrap(), &lines);
}

#[tokio::test]
async fn a_hub_shows_a_hosts_activity_and_ends_a_process_there() {
    let (far, hub) = (Server::start(), Server::start());
    hub.add_host("far", &far);
    let (token, pane) = (hub.token("meter", "operator"), hub.run(&["--host", "far", "sleep", "603"]));
    let process = process_named(&hub, &token, "?host=far", &pane, "sleep 603").await;
    assert_eq!(look(&hub, &token, "").await.panes, []);
    let end = json!({"pid": process.pid, "started": process.started});
    let url = hub.api(&format!("/panes/{pane}/processes/end"));
    assert_eq!(status(request(Method::POST, &url).bearer_auth(&token).json(&end)).await, 200);
    assert_eq!(hub.wait_for_exit(&pane).exit_code, Some(143));
}
