//! Archiving names what would be lost, and loses no commit.

use std::process::Command;

use overpane_e2e::processes::{is_alive, pid};
use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{boxed, with_boxed_agent};
use overpane_shared::pane::Status;
use serde_json::json;

use super::work::Work;
use super::{ODD, history, tasks, worktree};
use crate::{assert_has, program};

#[test]
fn it_names_what_is_at_stake_and_keeps_the_branch_and_the_history() {
    let server = with_boxed_agent();
    let repo = Repo::with(&server, "shop", &[("a", "a"), (".gitignore", ".env\nbuilt\n")]);
    repo.write(".env", "copied");
    let pane = boxed(&server, &["--cwd", "shop", "--worktree", "task"]);
    server.ok(&["prompt", &pane, "--wait", "touch built"]);
    let task = Repo::at(&server, server.show(&pane).cwd);
    task.commit("Half way", &[("b", "b")]);
    task.write(ODD, "");

    let refusal = server.fails(1, &["task", "archive", "task"]);
    assert_has(&refusal, &[ODD, "Half way", "days: built.", "ended: task."]);
    assert_eq!(server.post("/tasks/task/archive", &json!({"accept": "what was seen before"})).0, 409);
    assert_eq!(server.show(&pane).status, Status::Running);

    server.ok(&["task", "archive", "task", "--force"]);
    assert!(!task.path.exists() && tasks(&server).len() == 1);
    assert_eq!(repo.git(&["log", "-1", "--format=%s", "task"]), "Half way");
    assert_eq!(server.show(&pane).status, Status::Exited);
    server.ok(&["rm", &pane]);
    assert_has(
        &history(&server, "task"),
        &["Started on task, from main", "to task: touch built", "stay on task"],
    );
    assert_ne!(worktree(&server, &repo, "task").path, task.path);
    assert_has(&server.fails(1, &["task", "archive", "shop"]), &["own folder"]);
}

#[test]
fn what_came_after_the_look_stops_the_archive() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[(".gitignore", ".env.local\ndata/\n")]);
    let work = Work::new(&server, &repo, "task");
    work.sh("mkdir -p drafts/deep data; touch drafts/one data/one");
    for change in [
        "touch .env.local",
        "touch drafts/two",
        "touch drafts/deep/three",
        "git commit --allow-empty -m Late",
    ] {
        let seen = work.losses().digest;
        work.sh(change);
        assert_eq!(work.call("POST", "/archive", json!({"accept": seen})).0, 409, "{change}");
    }
    // A program may write to an ignored folder all the time. That is kept, and need not be looked at again.
    let seen = work.losses().digest;
    work.write("data/two", "late\n");
    work.ask("POST", "/archive", json!({"accept": seen}));
    work.ok(&["unarchive"]);
    assert_eq!(work.read("data/two"), "late\n");
}

#[test]
fn a_merged_task_needs_no_force_for_an_idle_agent_but_for_a_busy_one_or_a_merge_under_way() {
    let server = with_boxed_agent();
    let repo = Repo::with(&server, "shop", &[("a", "1\n")]);
    let work = Work::new(&server, &repo, "task");
    let pane = work.agent("helper", "");
    work.turn(&pane, "echo 2 >a; git commit -qam Two");
    work.ok(&["merge"]);
    server.ok(&["prompt", &pane, "hold"]);
    work.refuses(&["archive"], &["helper"]);
    server.write("go", "");
    work.until_turns(2, 2);

    work.git(&["merge", "--no-ff", "--no-commit", "main"]);
    work.refuses(&["archive"], &["under way"]);
    work.ok(&["abort"]);
    work.ok(&["archive"]);
    assert_eq!(server.show(&pane).status, Status::Exited);
}

#[test]
fn what_the_panes_left_running_in_its_folder_ends_and_all_else_is_spared() {
    // Each lives as long as its file in the home folder does.
    const SERVE: &str = r#"#!/bin/bash
echo $$ >"$1.new"; mv "$1.new" "$1"
while [ -e "$1" ]; do [ -z "$2" ] || mkdir -p "$2/.cache"; sleep 0.1; done
"#;
    const START: &str = r#"mkdir deep
        setsid ~/serve ~/session "$PWD" &
        (cd deep; trap '' TERM HUP; setsid ~/serve ~/stubborn "$PWD" &)
        (cd; setsid ~/serve ~/elsewhere &)
        setsid ~/tmux ~/serve ~/shared &
        cat"#;
    let server = Server::start();
    let work = Work::new(&server, &Repo::with(&server, "shop", &[("a", "1\n")]), "task");
    let serve = program(&server, "serve", SERVE);
    work.sh("cp /bin/bash ~/tmux");
    server.run(&["--cwd", work.folder(), "--", "bash", "-c", START]);
    let leaves = "setsid ~/serve ~/orphan $PWD & until [ -e ~/orphan ]; do sleep 0.05; done";
    server.wait_for_exit(&server.run(&["--cwd", work.folder(), "--", "bash", "-c", leaves]));
    let mut own = Command::new(serve).arg(server.home().join("own")).current_dir(&work.path).spawn().unwrap();
    let names = ["session", "stubborn", "orphan", "elsewhere", "shared", "own"];
    let pids = names.map(|name| {
        let read = || std::fs::read_to_string(server.home().join(name)).map_err(|_| format!("no {name}"));
        pid(eventually(read).trim().parse().unwrap())
    });

    work.ok(&["archive", "--force"]);
    assert_eq!(pids.map(is_alive), [false, false, false, true, true, true], "{names:?}");
    assert!(!work.path.exists());
    drop(server);
    own.wait().unwrap();
}

#[test]
fn what_a_program_writes_as_it_ends_is_kept_too() {
    let server = Server::start();
    let work = Work::new(&server, &Repo::with(&server, "shop", &[(".gitignore", "*.db\n")]), "task");
    let flushes = "trap 'echo flushed >local.db; exit' HUP TERM; echo open >local.db; echo ready; read";
    server.wait_for(&server.run(&["--cwd", work.folder(), "--", "bash", "-c", flushes]), "ready");
    work.ok(&["archive", "--force"]);
    work.ok(&["unarchive"]);
    assert_eq!(work.read("local.db"), "flushed\n");
}

#[test]
fn a_merged_branch_goes_and_commits_on_a_detached_head_get_one() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[("a", "a")]);
    worktree(&server, &repo, "merged").commit("Done", &[("b", "b")]);
    repo.git(&["merge", "merged"]);
    server.ok(&["task", "archive", "merged"]);

    let loose = worktree(&server, &repo, "loose");
    loose.git(&["switch", "--detach"]);
    loose.commit("Adrift", &[("c", "c")]);
    server.ok(&["task", "archive", "loose", "--force"]);
    let branches = repo.git(&["branch", "--format=%(refname:short) %(subject)"]);
    assert_eq!(branches, "archived-task-3 Adrift\nloose Done\nmain Done");

    std::fs::remove_dir_all(worktree(&server, &repo, "gone").path).unwrap();
    server.ok(&["task", "archive", "gone"]);
    assert_eq!(tasks(&server).len(), 1);
}

#[test]
fn a_commit_that_only_a_submodule_holds_outlives_the_worktree() {
    let server = Server::start();
    let (repo, library) =
        (Repo::with(&server, "shop", &[("a", "a")]), Repo::with(&server, "library", &[("l", "l")]));
    repo.git(&["submodule", "add", library.folder(), "my lib"]);
    repo.commit("Use the library", &[]);
    let (idle, busy) = (worktree(&server, &repo, "idle"), worktree(&server, &repo, "busy"));
    for task in [&idle, &busy] {
        task.git(&["submodule", "update", "--init"]);
    }
    let inner = Repo::at(&server, busy.path.join("my lib"));
    inner.commit("Only here", &[("l", "changed")]);
    let commit = inner.git(&["rev-parse", "HEAD"]);
    assert_has(&server.fails(1, &["task", "archive", "busy"]), &["my lib"]);
    busy.commit("Move the library on", &[]);
    repo.git(&["merge", "busy"]);

    for task in ["idle", "busy"] {
        server.ok(&["task", "archive", task]);
    }
    assert!(!idle.path.exists() && !busy.path.exists() && !history(&server, "idle").contains("submodules"));
    let told = history(&server, "busy");
    let kept = format!("{}/my lib", told.split_once("They are kept in ").unwrap().1.trim());
    library.git(&["fetch", &kept, "HEAD"]);
    assert_eq!(library.git(&["log", "-1", "--format=%s", &commit]), "Only here");
}
