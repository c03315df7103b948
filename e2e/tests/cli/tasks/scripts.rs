//! A project's scripts run only once a person has approved their text.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;

use super::{history, worktree};
use crate::assert_has;

const FILE: &str = "setup = '''\necho set up with $(cat config/key)\necho in $OVERPANE_PROJECT.\n'''\n\
                    run = 'echo serving $OVERPANE_PORT'\ncopy = ['config']\n";

#[test]
fn only_approved_text_runs_and_a_changed_file_needs_approval_again() {
    let server = Server::start();
    let saved_on_windows = format!("\u{feff}{}", FILE.replace('\n', "\r\n"));
    let repo =
        Repo::with(&server, "shop", &[(".overpane.toml", &saved_on_windows), (".gitignore", "config/\n")]);
    repo.write("config/key", "the key");
    worktree(&server, &repo, "early");
    assert_eq!(server.panes().len(), 1);
    assert_has(&history(&server, "early"), &["was not run"]);
    assert_has(&server.fails(1, &["task", "run", "early"]), &["no approved run script"]);
    assert_has(&server.fails(1, &["project", "approve", "shop"]), &["echo serving", "--yes"]);

    server.ok(&["project", "approve", "shop", "--yes"]);
    repo.commit("Sneak", &[(".overpane.toml", "setup = 'echo sneaked'")]);
    worktree(&server, &repo, "late");
    server.wait_for_exit("late-setup");
    assert_has(&server.read("late-setup"), &["set up with the key", &format!("in {}.", repo.folder())]);
    server.wait_for(server.ok(&["task", "run", "late"]).trim(), "serving 2");
}

#[test]
fn a_mistake_in_the_file_is_named_and_no_copy_leaves_the_project() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[("a", "a")]);
    server.ok(&["project", "add", "shop"]);
    for (text, cause) in
        [("setpu = 'x'", "setpu"), ("copy = ['../.ssh']", "inside the project"), ("copy = ['.']", "inside")]
    {
        repo.write(".overpane.toml", text);
        assert_has(&server.fails(1, &["project", "approve", "shop", "--yes"]), &[cause]);
    }
    let file = repo.path.join(".overpane.toml");
    std::fs::remove_file(&file).unwrap();
    std::os::unix::fs::symlink("/dev/null", file).unwrap();
    assert_has(&server.fails(1, &["project", "approve", "shop", "--yes"]), &["a plain file"]);
}

#[test]
fn a_git_hook_that_leaves_a_job_behind_holds_nothing_up() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[("a", "a")]);
    let stay = server.write("stay", "");
    let job = format!("#!/bin/sh\nwhile [ -e '{}' ]; do sleep 0.2; done &", stay.display());
    repo.git(&["config", "core.hooksPath", server.home().to_str().unwrap()]);
    crate::program(&server, "post-checkout", &format!("{job}\ntouch hooked"));
    assert!(worktree(&server, &repo, "task").path.join("hooked").exists());
}
