//! Scripts and agents that work with several agents at once.

use overpane_e2e::repo::Repo;
use overpane_e2e::stand_in::{boxed, with_boxed_agent};
use serde_json::json;

use super::until_finished;
use crate::assert_has;
use crate::together::messages::tool;

#[test]
fn a_wait_for_any_or_all_prints_those_that_got_there() {
    let server = with_boxed_agent();
    for name in ["quick", "slow", "doomed"] {
        boxed(&server, &["--name", name]);
        server.ok(&["prompt", name, &format!("until [ -e {name} ]; do sleep 0.05; done")]);
    }
    let wait = |flags: &str| {
        let output = server.cli(&format!("wait --until done {flags}").split(' ').collect::<Vec<_>>());
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    assert_eq!(wait("--any quick slow --timeout 0.1"), (124, String::new()));
    assert_eq!([wait("quick slow").0, wait("--any quick nobody").0], [2, 1]);
    server.write("quick", "");
    assert_eq!(wait("--any slow quick"), (0, "p1\n".to_owned()));
    assert_eq!(wait("--all slow quick --timeout 0.1"), (124, "p1\n".to_owned()));
    server.ok(&["kill", "doomed"]);
    server.write("slow", "");
    assert_eq!(wait("--all quick slow"), (0, "p1\np2\n".to_owned()));
    assert_eq!(wait("--all quick doomed slow"), (4, "p1\np2\n".to_owned()));
}

#[test]
fn a_parent_spawns_into_worktrees_reads_a_diff_and_clears_away_only_what_has_finished() {
    let server = with_boxed_agent();
    Repo::with(&server, "shop", &[("stock", "figs\n")]);
    let lead = boxed(&server, &[]);
    for (name, prompt) in [("done", "\necho plums >>stock; say added"), ("busy", "\nhold")] {
        let asked =
            json!({"kind": "claude", "name": name, "cwd": "shop", "worktree": name, "prompt": prompt});
        tool(&server, &lead, "spawn", asked).unwrap();
    }
    until_finished(&server, "done", "added");
    server.wait_until("busy", |pane| pane.state() == "working");
    assert_has(&tool(&server, &lead, "diff", json!({"agent": "done"})).unwrap(), &["a/stock", "+plums"]);
    assert_eq!(tool(&server, &lead, "diff", json!({"agent": "busy"})).unwrap(), "It has changed nothing.");

    let stranger = boxed(&server, &[]);
    assert_has(&tool(&server, &stranger, "diff", json!({"agent": "done"})).unwrap_err(), &["did not spawn"]);
    assert_eq!(tool(&server, &stranger, "clear_finished", json!({})).unwrap(), "None has finished.");
    assert_eq!(tool(&server, &lead, "clear_finished", json!({})).unwrap(), "Removed @done.");
    assert_has(&server.ok(&["task", "diff", "done"]), &["+plums"]);
    assert_eq!(server.show("busy").state(), "working");
}
