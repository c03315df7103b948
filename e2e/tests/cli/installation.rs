//! Starting and stopping the server, its service, and `doctor`.

use std::fs;
use std::net::TcpListener;
use std::process::Stdio;

use overpane_e2e::processes::{is_alive, pid};
use overpane_e2e::server::{Server, eventually};
use serde_json::Value;

use super::{assert_has, program};

/// Puts a program of that name first on PATH, which only notes its arguments in `~/NAME.calls`.
fn recorder(server: &mut Server, name: &str) -> impl Fn(usize) -> Vec<String> + use<> {
    let calls = server.home().join(format!("{name}.calls"));
    program(server, &format!("bin/{name}"), &format!("#!/bin/sh\necho \"$@\" >> {}", calls.display()));
    server.env.insert("PATH".into(), format!("{}/bin:/usr/bin:/bin", server.home().display()));
    move |count| {
        eventually(|| {
            let lines: Vec<String> =
                fs::read_to_string(&calls).unwrap_or_default().lines().map(str::to_owned).collect();
            if lines.len() == count { Ok(lines) } else { Err(format!("{lines:?}")) }
        })
    }
}

#[test]
fn commands_say_when_there_is_no_server_and_when_they_are_misused() {
    let server = Server::prepare();
    for args in [&["ls"][..], &["stop"], &["url"], &["run", "--", "sh"], &["read", "p1"], &["events"]] {
        assert_has(&server.fails(6, args), &["no server", "overpane serve"]);
    }
    assert_has(&server.fails(2, &["run"]), &["ARGV"]);
    assert_has(&server.fails(2, &["serve", "--listen", "7340"]), &["127.0.0.1:7340"]);
    assert_has(&server.ok(&["completions", "zsh"]), &["#compdef overpane", "resume"]);
}

#[test]
fn the_bare_command_serves_and_opens_the_browser_or_only_opens_it() {
    let mut server = Server::prepare();
    let opened = recorder(&mut server, "xdg-open");
    server.write("state/config.toml", "listen = \"127.0.0.1:0\"");
    let mut serving = server.command(&[]).stderr(Stdio::null()).spawn().unwrap();
    opened(1);
    server.ok(&[]);
    let links = opened(2);
    server.ok(&["stop"]);
    assert!(serving.wait().unwrap().success());
    let [first, second] = [0, 1].map(|at| links[at].split_once("/#login=").unwrap());
    assert!(
        first.0.starts_with("http://127.0.0.1:") && first.0 == second.0 && first.1 != second.1,
        "{links:?}"
    );
}

#[test]
fn a_port_or_a_state_folder_in_use_and_a_bad_configuration_are_named() {
    let (server, other) = (Server::start(), Server::prepare());
    let pane = server.shell();
    let address = format!("127.0.0.1:{}", server.port());
    assert_has(
        &other.fails(1, &["serve", "--no-open", "--listen", &address]),
        &[&address, "in use", "--listen"],
    );
    let serve = ["serve", "--no-open", "--listen", "127.0.0.1:0"];
    assert_has(&server.fails(1, &serve), &["already running", server.state().to_str().unwrap()]);
    server.read(&pane);
    let config = other.write("state/config.toml", "\n[page]\nfont_size = 900\n");
    assert_has(&other.fails(1, &serve), &[&format!("{}:3: page.font_size: 900", config.display())]);
}

#[test]
fn stop_frees_the_port_before_the_server_is_reaped_and_only_kill_ends_panes() {
    let mut server = Server::start();
    let pane = server.shell();
    let process = pid(server.show(&pane).pid.unwrap());
    server.ok(&["stop"]);
    drop(TcpListener::bind(("127.0.0.1", server.port())).unwrap());
    assert!(is_alive(process));
    server.crash();
    server.serve();
    server.ok(&["stop", "--kill"]);
    assert!(!is_alive(process));
    eventually(|| server.keepers().is_empty().then_some(()).ok_or_else(|| "keepers".into()));
}

#[test]
fn the_service_is_a_unit_that_stops_only_the_server() {
    let mut server = Server::prepare();
    let systemctl = recorder(&mut server, "systemctl");
    // This service manager starts nothing, as when the port is busy.
    assert_has(&server.fails(1, &["service", "install"]), &["does not answer", "journalctl"]);
    let unit = server.home().join(".config/systemd/user/overpane.service");
    let start = format!("ExecStart=\"{}\" serve --no-open\n", server.program.display());
    let home = format!("OVERPANE_HOME={}", server.state().display());
    assert_has(&fs::read_to_string(&unit).unwrap(), &[&start, &home, "\nKillMode=process\n"]);
    server.ok(&["service", "uninstall"]);
    assert!(!unit.exists());
    let verbs = [
        "daemon-reload",
        "enable overpane.service",
        "start overpane.service",
        "disable --now overpane.service",
    ];
    assert_eq!(systemctl(4), verbs.map(|verb| format!("--user {verb}")));
    server.serve();
    server.ok(&["service", "install"]);
}

#[test]
fn doctor_passes_a_sound_installation_and_gives_a_fix_for_each_fault() {
    let mut server = Server::start();
    let database = rusqlite::Connection::open(server.state().join("overpane.db")).unwrap();
    let format: u32 = database.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    drop(database);
    let format = format!("sound, format {format}");
    assert_has(&server.ok(&["doctor"]), &[&format, &server.origin()]);
    server.stop();
    server.write("state/config.toml", "colour = 1");
    server.write("state/overpane.db", "not a database, not at all");
    let output = server.cli(&["doctor", "--json"]);
    let findings: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let failed = findings.iter().filter(|finding| finding["level"] == "error" && finding["fix"].is_string());
    assert_eq!(failed.map(|finding| &finding["check"]).collect::<Vec<_>>(), ["configuration", "database"]);
    assert_eq!(output.status.code(), Some(1));
}
