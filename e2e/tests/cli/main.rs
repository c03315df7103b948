//! The real binary from a shell, over HTTP and on its WebSocket, with no browser.

mod activity;
mod alerts;
mod attach;
mod checks;
mod conversations;
mod decisions;
mod events;
mod files;
mod formats;
mod holders;
mod hooks;
mod hostile;
mod hosts;
mod http;
mod installation;
mod launching;
mod limits;
mod login;
mod marked;
mod openapi;
mod overnight;
mod people;
mod presence;
mod previews;
mod prompts;
mod real;
mod recording;
mod remote;
mod resuming;
mod review;
mod rights;
mod sandbox;
mod server_soak;
mod states;
mod storage;
mod survival;
mod tasks;
mod terminal;
mod timeline;
mod together;
mod unknown_fields;
mod viewers;
mod watching;

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use overpane_e2e::server::Server;
use overpane_e2e::stand_in::with_agents;
use overpane_shared::pane::Event;

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

/// Writes a program below the server's home folder. A shell writes it, since a descriptor open for writing in
/// this process could be inherited by another test's child, and make the file too busy to run.
fn program(server: &Server, name: &str, text: &str) -> PathBuf {
    let source = server.write(&format!("{name}.text"), text);
    let path = server.home().join(name);
    assert!(std::process::Command::new("cp").args([&source, &path]).status().unwrap().success());
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// Each event's `type`, as scripts see it.
fn types(events: &[Event]) -> Vec<String> {
    events
        .iter()
        .map(|event| serde_json::to_value(event).unwrap()["type"].as_str().unwrap().to_owned())
        .collect()
}
