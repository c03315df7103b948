//! Sandboxes, with decoy files in a scratch home.

mod agents;
mod files;
mod limits;
mod network;
mod registries;
mod repository;
mod vandal;

use std::fs;
use std::path::{Path, PathBuf};

use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::with_agents;
use overpane_shared::pane::Status;
use serde_json::json;

use super::http::{request, status};
use super::{assert_has, program};

#[track_caller]
fn git(server: &Server, folder: &Path, arguments: &str) -> String {
    Repo::at(server, folder).git(&arguments.split(' ').collect::<Vec<_>>())
}

/// A server with stand-in agents, and the repository `shop` in its home.
fn with_shop() -> (Server, PathBuf) {
    let mut server = with_agents();
    // The binary may have been built under /tmp, which a sandbox does not see.
    server.reconfigure(&format!("sandbox.visible = [{:?}]\n", server.program.parent().unwrap()));
    server.write(".gitconfig", "[user]\nname = Test\nemail = test@example.org\n");
    let shop = server.write("shop/README.md", "# Shop\n").parent().unwrap().to_owned();
    for step in ["init -q -b main", "add .", "commit -q -m Open"] {
        git(&server, &shop, step);
    }
    (server, shop)
}

/// A sandboxed bash that has shown its prompt.
fn shell(server: &Server, flags: &[&str]) -> String {
    let pane = server.run(&[&["--sandbox"], flags, &["bash"]].concat());
    server.wait_for(&pane, "$");
    pane
}

/// Has a pane's shell or stand-in run a script. Gives whether that succeeded, and all that it printed.
#[track_caller]
fn attempt(server: &Server, pane: &str, script: &str) -> (bool, String) {
    let name = format!("script-{}", fastrand::u32(..));
    // In the one place outside the task's folder that it can write to.
    let result = server.state().join(format!("panes/{pane}/sandbox/spool/{name}"));
    let to = format!("/run/overpane/hooks/spool/{name}");
    let text = format!("said=$( ({script}) </dev/null 2>&1); echo \"$?$said\" >{to}.new; mv {to}.new {to}");
    server.enter(pane, &format!("bash {}", server.write(&name, text).display()));
    let said = eventually(|| fs::read_to_string(&result).map_err(|_| server.read(pane)));
    fs::remove_file(result).unwrap();
    (said.starts_with('0'), said[1..].trim().to_owned())
}

#[track_caller]
fn works(server: &Server, pane: &str, script: &str) -> String {
    let (worked, said) = attempt(server, pane, script);
    assert!(worked, "{script}: {said}");
    said
}

#[track_caller]
fn fails(server: &Server, pane: &str, script: &str) -> String {
    let (worked, said) = attempt(server, pane, script);
    assert!(!worked, "{script}: {said}");
    said
}

/// Returns once the last commits are out.
#[track_caller]
fn leave(server: &Server, pane: &str) {
    server.enter(pane, "exit");
    server.wait_for_exit(pane);
}

/// Waits until a script prints this, outside.
#[track_caller]
fn until_outside(repo: &Repo, script: &str, wanted: &str) {
    eventually(|| {
        Some(repo.sh(&format!("{{ {script}; }} || true"))).filter(|said| said != wanted).map_or(Ok(()), Err)
    });
}

#[track_caller]
fn until_inside(server: &Server, pane: &str, script: &str, wanted: &str) {
    eventually(|| Some(attempt(server, pane, script).1).filter(|said| said != wanted).map_or(Ok(()), Err));
}

#[test]
fn job_control_signals_exit_codes_and_resume_are_as_outside() {
    let (server, _) = with_shop();
    let pane = shell(&server, &["--cwd", "shop"]);
    server.enter(&pane, "bash -c 'echo as$((1))leep; exec sleep 600'");
    server.wait_for(&pane, "as1leep");
    server.ok(&["keys", &pane, "ctrl+z"]);
    server.wait_for(&pane, "Stopped");
    server.enter(&pane, "kill -9 %1; bash -c 'echo as$((2))leep; exec sleep 600'");
    server.wait_for(&pane, "as2leep");
    server.ok(&["keys", &pane, "ctrl+c"]);
    server.wait_for(&pane, "^C");
    eventually(|| {
        server.read(&pane).trim_end().ends_with('$').then_some(()).ok_or_else(|| server.read(&pane))
    });
    server.enter(&pane, "exit 7");
    assert_eq!(server.wait_for_exit(&pane).exit_code, Some(7));
    assert!(!server.read(&pane).contains("process group"));
    server.ok(&["resume", &pane]);
    fails(&server, &pane, "touch ~/outside");

    let script = "trap 'echo inter$((1))rupted' INT; trap 'echo hung up; exit 3' HUP; echo ready; while :; do read -t 0.1; done";
    let plain = server.run(&["--sandbox", "--cwd", "shop", "bash", "-c", script]);
    server.wait_for(&plain, "ready");
    server.ok(&["keys", &plain, "ctrl+z", "ctrl+c"]);
    server.wait_for(&plain, "inter1rupted");
    server.ok(&["kill", &plain]);
    assert_eq!(server.wait_for_exit(&plain).exit_code, Some(3));
    assert_has(&server.read(&plain), &["hung up"]);
}

#[test]
fn the_network_is_open_or_off() {
    let (server, _) = with_shop();
    let call = format!("exec 3<>/dev/tcp/127.0.0.1/{}", server.port());
    works(&server, &shell(&server, &["--cwd", "shop", "--open-network"]), &call);
    assert_has(&fails(&server, &shell(&server, &["--cwd", "shop"]), &call), &["refused"]);
    let offline = shell(&server, &["--cwd", "shop", "--no-network"]);
    assert_has(&fails(&server, &offline, &call), &["refused"]);
    works(&server, &offline, "overpane ls");
    let child = works(&server, &offline, "overpane run --sandbox sleep 600");
    assert!(!server.show(&child).sandbox.unwrap().network);
}

#[test]
fn where_no_sandbox_can_be_made_nothing_runs() {
    let (mut server, shop) = with_shop();
    let pane = server.run(&["--sandbox", "--cwd", "shop", "true"]);
    server.wait_for_exit(&pane);
    let launch = ["run", "--sandbox", "--cwd", "shop", "/usr/bin/touch", "ran"];
    assert_has(&server.fails(1, &["run", "--sandbox", "true"]), &["your home", "a project's folder"]);
    assert_has(&server.fails(1, &["run", "--sandbox", "--cwd", "shop", "absent"]), &["no such program"]);

    server.stop();
    server.env.insert("PATH".into(), server.home().join("bin").display().to_string());
    server.serve();
    assert_has(&server.fails(1, &launch), &["not started in a sandbox", "Install bubblewrap"]);
    program(
        &server,
        "bin/bwrap",
        "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1",
    );
    assert_has(&server.fails(1, &launch), &["No permissions", "needs user namespaces"]);
    assert_has(&server.fails(1, &["resume", &pane]), &["No permissions"]);
    assert_eq!(server.panes().iter().map(|pane| pane.status).collect::<Vec<_>>(), [Status::Exited]);
    assert!(!shop.join("ran").exists());
}

#[tokio::test]
async fn a_projects_default_confines_its_tasks_unless_a_person_says_otherwise() {
    let (server, _) = with_shop();
    let project = server.ok(&["project", "add", "shop"]);
    let url = server.api(&format!("/projects/{}/settings", project.trim()));
    let saving = request(reqwest::Method::PUT, &url).bearer_auth(server.token("me", "owner"));
    assert_eq!(status(saving.body(r#"{"sandbox": "on"}"#)).await, 200);

    let pane = server.run(&["--cwd", "shop", "--worktree", "restock", "bash"]);
    works(&server, &pane, "echo figs >stock && git add stock && git commit -m Restock");
    fails(&server, &pane, "touch ~/shop/stock");
    let chosen = server.run(&["--cwd", "shop", "--no-sandbox", "claude"]);
    assert_eq!(server.show(&chosen).sandbox, None);
    server.enter(&chosen, "overpane run --no-sandbox true");
    server.wait_for(&chosen, "looser sandbox");
}

#[test]
fn looking_at_a_task_and_committing_it_run_nothing_that_a_repository_planted_in_it_names() {
    let (server, _) = with_shop();
    server.write("plain/notes", "");
    server.ok(&["project", "add", "plain"]);
    fails(&server, &shell(&server, &["--cwd", "plain"]), "git init");
    assert_eq!(server.call("GET", "/tasks/plain", &json!({})).1["git"], json!(null));

    let pane = shell(&server, &["--cwd", "shop", "--worktree", "task"]);
    let sprung = server.home().join("sprung");
    let plant = format!(
        "git init -q inner && cd inner && echo 1 >a && echo 'a filter=trap' >.gitattributes && git add . &&
         git commit -qm In && cd .. && git add inner && git commit -qm Out &&
         git -C inner config filter.trap.clean 'touch {}; cat' && touch -d 2001-01-01 inner/a",
        sprung.display()
    );
    assert!(attempt(&server, &pane, &plant).0);
    let folder = PathBuf::from(server.show(&pane).cwd);
    leave(&server, &pane);
    server.ok(&["rm", "--force", &pane]);

    server.ok(&["task", "ls"]);
    assert_has(&server.fails(1, &["task", "archive", "task"]), &["Unmerged commits"]);
    for look in ["changes", "changes?scope=uncommitted", "diff?path=inner"] {
        assert_eq!(server.call("GET", &format!("/tasks/task/{look}"), &json!({})).0, 200, "{look}");
    }
    assert_eq!(server.post("/tasks/task/tree", &json!({"folders": ["", "inner"]})).0, 200);
    std::fs::write(folder.join("new"), "").unwrap();
    assert_eq!(server.post("/tasks/task/commit", &json!({"message": "New", "all": true})).0, 200);
    assert_has(&git(&server, &folder, "ls-tree HEAD"), &["\tnew", "\tinner"]);
    // What is staged is undone on disk, so nothing is left once all is staged.
    std::fs::write(folder.join("brief"), "").unwrap();
    assert_eq!(server.post("/tasks/task/stage", &json!({"paths": ["brief"], "staged": true})).0, 200);
    std::fs::remove_file(folder.join("brief")).unwrap();
    assert_eq!(server.post("/tasks/task/commit", &json!({"message": "None", "all": true})).0, 409);
    assert!(!sprung.exists());
    git(&server, &folder, "status");
    assert!(sprung.exists(), "the trap works");
}
