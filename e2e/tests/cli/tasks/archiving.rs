//! Archiving names what would be lost, and loses no commit.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{boxed, with_boxed_agent};
use overpane_shared::pane::Status;
use serde_json::json;

use super::{ODD, history, tasks, worktree};
use crate::assert_has;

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
    assert_has(&refusal, &[ODD, "Half way", "deleted: built.", "ended: task."]);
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
fn an_ignored_file_that_came_after_the_look_is_not_deleted() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[(".gitignore", ".env.local\n")]);
    let task = worktree(&server, &repo, "task");
    let seen = server.call("GET", "/tasks/task/losses", &json!({})).1;
    task.write(".env.local", "new");
    assert_eq!(server.post("/tasks/task/archive", &json!({"accept": seen["digest"]})).0, 409);
    assert_eq!(task.read(".env.local"), "new");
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
    assert!(!idle.path.exists() && !busy.path.exists() && !history(&server, "idle").contains("kept"));
    let told = history(&server, "busy");
    let kept = format!("{}/my lib", told.split_once("They are kept in ").unwrap().1.trim());
    library.git(&["fetch", &kept, "HEAD"]);
    assert_eq!(library.git(&["log", "-1", "--format=%s", &commit]), "Only here");
}
