//! Unwatched panes that show what Claude Code printed, in overpane and in tmux.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::thread::sleep;
use std::time::{Duration, Instant};

use overpane_e2e::processes;
use overpane_e2e::server::{Server, eventually};
use serde_json::Value;

use crate::products::command;
use crate::{judge, median, rounds, usage};

const PANES: usize = 50;
const SECONDS: f64 = 15.0;

pub struct Recording {
    agent: String,
    /// Each piece of output, and the second that it came.
    output: Vec<(f64, String)>,
}

pub fn recordings() -> Vec<Recording> {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../server/tests/recordings")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "cast"));
    paths.retain(|path| path.file_name().unwrap().to_str().unwrap().starts_with("claude"));
    paths.sort();
    let read = |path: &std::path::PathBuf| {
        let text = fs::read_to_string(path).unwrap();
        let events = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let piece = |event: Value| (event[0].as_f64().unwrap(), event[2].as_str().unwrap().to_owned());
        let agent = path.file_name().unwrap().to_str().unwrap().split('-').next().unwrap().to_owned();
        Recording { agent, output: events.filter(|event| event[1] == "o").map(piece).collect() }
    };
    paths.iter().map(read).collect()
}

/// A program that goes by a name, says which terminal it has, and swallows the replies to queries.
fn stage(name: &str, pane: usize) -> String {
    format!("stty raw -echo; tty >tty{pane}; exec -a {name} cat >/dev/null")
}

fn terminal(server: &Server, pane: usize) -> File {
    eventually(|| {
        let name = fs::read_to_string(server.home().join(format!("tty{pane}"))).unwrap_or_default();
        let opened = File::options().write(true).custom_flags(libc::O_NOCTTY).open(name.trim());
        opened.map_err(|error| error.to_string())
    })
}

/// Plays each pane's recording round and round at its own pace, out of step with the others.
pub fn play(server: &Server, recordings: &[Recording], panes: usize) {
    let terminals: Vec<File> = (0..panes).map(|pane| terminal(server, pane)).collect();
    let mut writes: Vec<(f64, &File, &str)> = Vec::new();
    for (pane, (terminal, Recording { output, .. })) in
        terminals.iter().zip(recordings.iter().cycle()).enumerate()
    {
        let length = output.last().unwrap().0;
        for lap in 0..(SECONDS / length).ceil() as u32 {
            let start = pane as f64 * 0.023 + f64::from(lap) * length;
            writes.extend(output.iter().map(|(at, text)| (start + at, terminal, text.as_str())));
        }
    }
    writes.retain(|(at, ..)| *at < SECONDS);
    writes.sort_by(|a, b| a.0.total_cmp(&b.0));
    let start = Instant::now();
    for (at, mut terminal, text) in writes {
        sleep(Duration::from_secs_f64(at).saturating_sub(start.elapsed()));
        terminal.write_all(text.as_bytes()).unwrap();
    }
}

/// Starts panes that [`play`] can write to.
pub fn start_stages(server: &Server, recordings: &[Recording], panes: usize, as_agents: bool) {
    for (pane, recording) in recordings.iter().cycle().take(panes).enumerate() {
        let script = stage(if as_agents { &recording.agent } else { "cat" }, pane);
        let id = server.run(&["--size", "120x36", "--", "bash", "-c", &script]);
        server.wait_until(&id, |pane| pane.agent.is_some() == as_agents);
    }
}

/// The keepers' share of a core, and the server's.
fn in_overpane(recordings: &[Recording], panes: usize, as_agents: bool) -> [f64; 2] {
    let server = Server::start();
    start_stages(&server, recordings, panes, as_agents);
    sleep(Duration::from_secs(2));
    usage::cpu_during([&server.keepers(), &[server.pid()]], || play(&server, recordings, panes))
}

fn in_tmux(recordings: &[Recording]) -> f64 {
    let home = Server::prepare();
    let tmux =
        |args: &[&str]| String::from_utf8(command(&home, "tmux", args).output().unwrap().stdout).unwrap();
    for pane in 0..PANES {
        tmux(&["new", "-d", "-x", "120", "-y", "36", &stage("cat", pane)]);
    }
    let pid = processes::pid(tmux(&["display", "-p", "#{pid}"]).trim().parse().unwrap());
    sleep(Duration::from_secs(2));
    let [cpu] = usage::cpu_during([&[pid]], || play(&home, recordings, PANES));
    tmux(&["kill-server"]);
    cpu
}

#[test]
#[ignore = "a benchmark"]
fn unwatched_agents_beside_tmux() {
    let recordings = recordings();
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    println!("\n{PANES} panes playing recordings, in percent of a core:");
    for _ in 0..rounds() {
        let ([keepers, server], tmux) = (in_overpane(&recordings, PANES, true), in_tmux(&recordings));
        println!("  keepers {keepers:.2} and the server {server:.2}; tmux {tmux:.2}");
        ours.push(keepers + server);
        theirs.push(tmux);
    }
    judge("as a share of tmux's", median(ours) / median(theirs), 1.5);
    let [keepers, server] = in_overpane(&recordings, PANES, false);
    println!("  with no agent to follow: keepers {keepers:.2} and the server {server:.2}");
}
