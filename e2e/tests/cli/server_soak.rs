//! Panes and viewers come and go for a long time, and the server must not grow.

use std::fs;
use std::time::{Duration, Instant};

use overpane_e2e::processes;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{wait_for_agent, with_agents};
use overpane_e2e::viewer::{Viewer, id};
use overpane_shared::agent::AgentState;
use overpane_shared::search::Search;
use overpane_shared::socket::Request;
use rustix::process::Pid;

/// Each is one life of the server. More would be shorter, and a restart hides a leak.
const STRETCHES: u32 = 3;

/// The least time that a round takes, which leaves the machine mostly idle.
const PACE: Duration = Duration::from_millis(1500);

/// What the allocator and SQLite's cache may add between two figures, in kilobytes.
const SLACK: u64 = 512;

const TICKER: &str = "while :; do read -t 0.5; echo tick $((++n)); done";

/// Taken between rounds, when only the panes that stay are there.
#[derive(Clone, Copy, Debug)]
struct Figures {
    kilobytes: u64,
    descriptors: u64,
    threads: u64,
    keeper_descriptors: u64,
    /// In the folders that have an entry for each pane or hook.
    files: u64,
}

impl Figures {
    fn of(server: &Server) -> Self {
        let entries = |folder| fs::read_dir(folder).unwrap().count() as u64;
        let descriptors = |pid: Pid| entries(format!("/proc/{}/fd", pid.as_raw_pid()).into());
        Self {
            kilobytes: processes::figure(server.pid(), "RssAnon").unwrap(),
            descriptors: descriptors(server.pid()),
            threads: processes::figure(server.pid(), "Threads").unwrap(),
            keeper_descriptors: server.keepers().into_iter().map(descriptors).sum(),
            files: ["panes", "run", "hooks/spool"]
                .map(|name| entries(server.state().join(name)))
                .iter()
                .sum(),
        }
    }

    /// The least of each. Work in passing raises some samples, and a leak raises all.
    fn floor(samples: &[Self]) -> Self {
        let least = |figure: fn(&Self) -> u64| samples.iter().map(figure).min().expect("too few rounds");
        Self {
            kilobytes: least(|sample| sample.kilobytes),
            descriptors: least(|sample| sample.descriptors),
            threads: least(|sample| sample.threads),
            keeper_descriptors: least(|sample| sample.keeper_descriptors),
            files: least(|sample| sample.files),
        }
    }

    fn has_outgrown(self, earlier: Self) -> bool {
        self.kilobytes > earlier.kilobytes + SLACK
            || self.descriptors > earlier.descriptors
            || self.threads > earlier.threads
            || self.keeper_descriptors > earlier.keeper_descriptors
            || self.files > earlier.files
    }
}

/// Waits until the server and each keeper with its program are all that is left, with no zombie among them.
fn settle(server: &Server, panes: usize) {
    let home = server.home().to_str().unwrap();
    let is_ours = |pid: &Pid| {
        let environment = fs::read(format!("/proc/{}/environ", pid.as_raw_pid())).unwrap_or_default();
        String::from_utf8_lossy(&environment).contains(home)
    };
    eventually(|| {
        // A keeper has no environment.
        let ours: Vec<Pid> = processes::all().filter(is_ours).chain(server.keepers()).collect();
        let is_child = |pid: &Pid| processes::parent(*pid).is_some_and(|parent| ours.contains(&parent));
        let zombies = processes::all().filter(is_child).filter(|pid| !processes::is_alive(*pid)).count();
        let names = || ours.iter().filter_map(|pid| processes::status(*pid, "Name")).collect::<Vec<_>>();
        let is_settled = ours.len() == 1 + 2 * panes && zombies == 0;
        is_settled.then_some(()).ok_or_else(|| format!("{:?} and {zombies} zombies", names()))
    });
}

/// Launches and removes two panes, and has three viewers join and leave.
fn round(server: &Server, ticker: &str, token: &str, number: usize) {
    let mut passing = Viewer::with_token(server, token);
    passing.send(Request::Watch { pane: id(ticker), interval_ms: 0 });
    let search = Search { pattern: format!("tick {number}"), ..Search::default() };
    passing.send(Request::Search { pane: id(ticker), id: 1, search });
    passing.until(|viewer| viewer.frames > 0 && !viewer.answers.is_empty());

    let agent = server.run(&["claude"]);
    let mut driver = Viewer::watching(server, &agent);
    driver.drive(&agent, &format!("{}x24", 60 + number % 40));
    driver
        .type_in(&agent, "hook UserPromptSubmit go; status working; hook Stop ok; status done; echo o$?k\r");
    driver.until_shown(&agent, "o0k");
    wait_for_agent(server, &agent, "claude", AgentState::Done);

    let script = server.run(&["--record", "--", "bash", "-c", "seq 200; read; exit 3"]);
    let mut stalled = Viewer::watching(server, &script);
    stalled.acknowledges = false;
    stalled.type_in(&script, "\r");
    assert_eq!(server.wait_for_exit(&script).exit_code, Some(3));
    match number % 3 {
        0 => drop(server.ok(&["resume", &script])),
        1 => drop(server.ok(&["kill", &agent])),
        _ => passing.socket.close(None).unwrap(),
    }
    for pane in [&agent, &script] {
        server.ok(&["rm", "--force", pane]);
    }
}

#[test]
#[ignore = "takes 30 minutes, or MINUTES: ./x soak server"]
fn nothing_grows_while_panes_and_viewers_come_and_go() {
    let minutes: u64 = std::env::var("MINUTES").map_or(30, |minutes| minutes.parse().unwrap());
    let mut server = with_agents();
    // A log that is full from the start, so that SQLite's cache of it does not pass for a leak.
    server.write("state/config.toml", "events_kept = 100\n");
    let staying = [server.script(TICKER), server.shell(), server.run(&["claude"])];
    let (token, mut rounds, mut floors) = (server.token("guest", "viewer"), 0, Vec::new());
    for stretch in 1..=STRETCHES {
        if stretch % 2 == 0 {
            server.crash()
        } else {
            server.stop()
        }
        server.serve();
        let (start, mut samples) = (Instant::now(), Vec::new());
        let mut constant = Viewer::watching(&server, &staying[0]);
        while start.elapsed() < Duration::from_secs(minutes * 60) / STRETCHES {
            let began = Instant::now();
            round(&server, &staying[0], &token, rounds);
            rounds += 1;
            constant.catch_up();
            std::thread::sleep(PACE.saturating_sub(began.elapsed()));
            settle(&server, staying.len());
            samples.push(Figures::of(&server));
        }
        // The first quarter is for warming up.
        let quarter = samples.len() / 4;
        let [early, late] = [1, 3].map(|at| Figures::floor(&samples[at * quarter..(at + 1) * quarter]));
        println!(
            "stretch {stretch}, {} rounds\n  second quarter {early:?}\n  last quarter   {late:?}",
            samples.len()
        );
        floors.push((early, late));
    }
    println!("{rounds} rounds: {} panes and {} viewers came and went", 2 * rounds, 3 * rounds);
    assert!(floors.iter().all(|(early, late)| !late.has_outgrown(*early)), "it grew within a stretch");
    assert!(floors.iter().all(|(_, late)| !late.has_outgrown(floors[0].1)), "it grew across restarts");
}
