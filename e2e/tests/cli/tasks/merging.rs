//! Merges that meet each other, squashes, submodules, and what the commands print.

use std::thread;

use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::with_gh;

use super::work::Work;
use super::{ODD, lines};
use crate::{assert_has, program};

#[test]
fn tasks_that_are_merged_at_once_are_all_merged_in_turn() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("own", "1\n")]);
    project.write("own", "not committed\n");
    let all: Vec<Work> =
        (0..6).map(|number| Work::new(&server, &project, &format!("fix-{number}"))).collect();
    thread::scope(|scope| {
        for work in &all {
            scope.spawn(move || {
                for round in 0..3 {
                    work.write(&format!("files/{}-{round}", work.id), "1\n");
                    work.ok(&["commit", "-m", "Add one"]);
                    work.ok(if work.id.0 % 2 == 0 { &["merge"] } else { &["merge", "--squash"] });
                }
            });
        }
    });
    assert_eq!(project.git(&["status", "--porcelain"]), " M own");
    assert_eq!(project.git(&["ls-files", "files"]).lines().count(), 18);
}

#[test]
fn a_slow_hook_holds_up_no_other_repository_and_no_look_at_its_own() {
    let server = Server::start();
    let [slow, quick] = ["slow", "quick"].map(|name| {
        let work = Work::new(&server, &Repo::with(&server, name, &[("a", "1\n")]), "fix");
        work.write("a", "2\n");
        work
    });
    let hook = "#!/bin/sh\ntouch ~/held\nwhile [ -e ~/held ]; do sleep 0.05; done\n";
    program(&server, "slow/.git/hooks/pre-commit", hook);
    let held = server.home().join("held");
    thread::scope(|scope| {
        scope.spawn(|| slow.ok(&["commit", "-m", "Slowly"]));
        eventually(|| held.exists().then_some(()).ok_or("no hook".to_owned()));
        for args in [&["commit", "-m", "Quickly"][..], &["merge"], &["archive"]] {
            quick.ok(args);
        }
        assert_has(&slow.ok(&["diff"]), &["+2"]);
        std::fs::remove_file(&held).unwrap();
    });
}

#[test]
fn a_lock_in_the_bases_checkout_stops_a_merge_before_the_base_moves() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let work = Work::new(&server, &project, "fix");
    work.commit("Two", &[("a", "2\n"), ("b", "1\n")]);
    for lock in [".git/index.lock", ".git/refs/heads/main.lock"] {
        let before = project.state();
        project.write(lock, "");
        work.refuses(&["merge"], &["lock"]);
        std::fs::remove_file(project.path.join(lock)).unwrap();
        assert_eq!(project.state(), before, "{lock}");
    }
    work.ok(&["merge"]);
}

#[test]
fn a_squash_is_one_commit_after_which_the_task_counts_as_merged_and_can_go_on() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", &lines(&[]))]);
    let work = Work::new(&server, &project, "fix");
    work.commit("Raise the price", &[("a", &lines(&[(1, "one")]))]);
    work.commit("Add plums", &[("plums", "1\n")]);
    work.ok(&["merge", "--squash"]);
    assert_eq!(project.git(&["rev-list", "--count", "main"]), "2");
    assert_has(&project.git(&["log", "-1", "--format=%B"]), &["Raise the price", "Add plums"]);
    assert_eq!((work.changed("branch"), work.task().git.unwrap().ahead), (vec![], 0));
    work.refuses(&["merge", "--squash"], &[]);

    project.sh("git rm -q plums; git commit -qm 'No plums after all'");
    work.commit("Raise it again", &[("a", &lines(&[(1, "two")]))]);
    assert_eq!(work.changed("branch"), ["a"]);
    work.ok(&["merge", "--squash", "-m", "--second $(round)"]);
    assert_eq!(project.git(&["log", "-1", "--format=%B"]), "--second $(round)");
    assert_eq!((project.read("a"), project.has("plums")), (lines(&[(1, "two")]), false));

    project.commit("Move on", &[("a", &lines(&[(1, "three")]))]);
    work.ok(&["archive"]);
    assert_eq!(project.git(&["log", "-1", "--format=%s", "fix"]), "Raise it again");
}

#[test]
fn a_task_that_was_squashed_is_updated_without_a_conflict_with_itself() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let work = Work::new(&server, &project, "fix");
    work.commit("Two", &[("a", "2\n")]);
    work.ok(&["merge", "--squash"]);
    work.commit("Three", &[("a", "3\n")]);
    project.commit("Elsewhere", &[("b", "1\n")]);
    work.ok(&["update"]);
    assert_eq!((&*work.read("a"), work.has("b"), work.changed("branch")), ("3\n", true, vec!["a".into()]));
    work.ok(&["merge"]);
    assert_eq!(project.read("a"), "3\n");
}

#[test]
fn the_base_can_check_out_a_commit_that_was_made_in_a_tasks_submodule() {
    let server = Server::start();
    let library = Repo::with(&server, "library", &[("l", "1\n")]);
    for (name, merge) in
        [("merged", &["merge"][..]), ("squashed", &["merge", "--squash"]), ("unused", &["merge"])]
    {
        let project = Repo::with(&server, name, &[("a", "1\n")]);
        project.git(&["submodule", "add", library.folder(), "my lib"]);
        project.commit("Use the library", &[]);
        if name == "unused" {
            project.sh("git submodule deinit -q --all; rm -rf .git/modules");
        }
        let work = Work::new(&server, &project, "fix");
        work.git(&["submodule", "update", "--init"]);
        Repo::at(&server, work.path.join("my lib")).commit("Only here", &[("l", "2\n")]);
        work.ok(&["commit", "-m", "Move the library on"]);
        work.ok(merge);
        work.ok(&["archive"]);
        project.git(&["submodule", "update", "--init"]);
        assert_eq!(project.read("my lib/l"), "2\n", "{name}");
    }
}

#[test]
fn a_diff_is_one_that_git_applies() {
    let server = Server::start();
    let text = lines(&[]);
    let files =
        [(ODD, "1\n"), ("gone", "x\n"), ("moved", &text), ("run", "y\n"), ("crlf", "1\r\n"), ("data", "\0")];
    let project = Repo::with(&server, "shop", &files);
    let work = Work::new(&server, &project, "fix");
    work.commit("Committed", &[(ODD, "2\n")]);
    work.sh(
        r"rm gone; mv moved there; echo more >>there; chmod +x run; printf '2\r\n' >crlf; printf '\0\1' >data
        printf 'caf\351\n' >latin; printf 'no newline' >$'tab\tname'; touch empty; ln -s run link",
    );
    let before = work.state();
    assert!(!work.ok(&["diff", "--uncommitted"]).contains("+2\n"));
    assert_has(&work.ok(&["diff", "--stat"]), &["moved => there", "10 files changed"]);
    project.sh(&format!("'{}' task diff fix | git apply", server.program.display()));
    assert_eq!((project.files(), work.state()), (work.files(), before));
}

#[test]
fn a_pull_request_is_made_from_the_shell() {
    let server = with_gh(Server::start());
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    project.sh("git init -q --bare ~/far.git; git remote add origin ~/far.git");
    let work = Work::new(&server, &project, "fix");
    work.commit("Raise the price", &[("a", "2\n")]);
    assert_eq!(work.json(&["push"])["branch"], "fix");
    let given = || std::fs::read_to_string(server.home().join("gh-args")).unwrap();
    assert_has(&work.ok(&["pr"]), &["https://example.com/pull/7"]);
    assert_has(&given(), &["--title=Raise the price"]);
    work.ok(&["pr", "--title", "Dearer", "--body", "Figs", "--draft"]);
    assert_has(&given(), &["--title=Dearer", "--body=Figs", "--draft"]);
}
