//! Work that is left alone goes on, or is in the inbox with its reason.

mod alerts;
mod fanning;
mod mishaps;
mod queues;
mod setup;
mod typed;

use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::prompts_taken;
use overpane_shared::inbox::{Cause, Item, Kind};

pub const CONTINUE: &str = "Continue where you stopped.";

pub fn inbox(server: &Server) -> Vec<Item> {
    serde_json::from_str(&server.ok(&["inbox", "--json"])).unwrap()
}

#[track_caller]
fn until_item(server: &Server, pane: &str, is_it: impl Fn(&Item) -> bool) -> Item {
    let id = server.show(pane).id;
    eventually(|| {
        let all = inbox(server);
        let found = all.iter().find(|item| item.pane == Some(id) && is_it(item)).cloned();
        found.ok_or_else(|| format!("{all:#?}\n{:#?}\n{}", server.show(pane), server.read(pane)))
    })
}

#[track_caller]
pub fn until_stopped(server: &Server, pane: &str, cause: Cause) -> Item {
    until_item(server, pane, |item| item.cause == Some(cause))
}

#[track_caller]
pub fn until_finished(server: &Server, pane: &str, answer: &str) -> Item {
    until_item(server, pane, |item| item.kind == Kind::Finished && item.message.as_deref() == Some(answer))
}

/// By all boxed agents together.
#[track_caller]
fn until_taken(server: &Server, prompts: &[&str]) {
    eventually(|| {
        let taken = prompts_taken(server);
        (taken == prompts).then_some(()).ok_or_else(|| format!("{taken:?}\n{:#?}", server.panes()))
    });
}

fn queue(server: &Server, pane: &str, prompts: &[&str]) {
    prompts.iter().for_each(|text| drop(server.ok(&["prompt", "--queue", pane, text])));
}
