//! What a task starts from and is compared with, and how it is named.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use serde_json::json;

use super::work::Work;
use super::{lines, tasks};
use crate::{assert_has, program};

#[test]
fn a_base_follows_when_the_task_below_is_merged_and_archived() {
    let server = Server::start();
    for way in ["merge", "squash", "by-hand"] {
        let project = Repo::with(&server, way, &[("a", "1\n")]);
        let lower = Work::new(&server, &project, "lower");
        lower.commit("Lower", &[("a", "2\n"), ("lower", "1\n")]);
        let upper = Work::new(&server, &lower, "upper");
        upper.commit("Upper", &[("a", "3\n")]);
        assert_eq!(upper.task().base.unwrap(), "lower");
        match way {
            "merge" => lower.ok(&["merge"]),
            "squash" => lower.ok(&["merge", "--squash"]),
            _ => project.git(&["merge", "lower"]),
        };
        lower.ok(&["archive"]);
        assert_eq!(
            (&*upper.task().base.unwrap(), upper.changed("branch")),
            ("main", vec!["a".into()]),
            "{way}"
        );
        upper.ok(&["merge"]);
        assert_eq!((&*project.read("a"), project.has("lower")), ("3\n", true));
    }
}

#[test]
fn a_base_stays_when_the_task_below_is_archived_unmerged() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let lower = Work::new(&server, &project, "lower");
    lower.commit("Lower", &[("lower", "1\n")]);
    let upper = Work::new(&server, &lower, "upper");
    upper.commit("Upper", &[("upper", "1\n")]);
    lower.ok(&["archive", "--force"]);
    assert_eq!((&*upper.task().base.unwrap(), upper.changed("branch")), ("lower", vec!["upper".into()]));
}

#[test]
fn a_base_that_is_gone_is_said_to_be_and_can_be_changed() {
    let mut server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let work = Work::new(&server, &project, "fix");
    work.commit("Two", &[("a", "2\n")]);
    project.git(&["branch", "--move", "main", "trunk"]);
    assert!(work.task().git.unwrap().base_is_gone);
    work.refuses(&["merge"], &["main"]);
    work.refuses(&["update"], &["main"]);
    work.refuses(&["archive"], &["Two"]);
    for wrong in ["nowhere", "fix", "HEAD", "--all"] {
        work.refuses(&["base", "--", wrong], &[wrong]);
    }
    assert_eq!(work.json(&["base", "trunk"])["base"], "trunk");

    let id = work.id;
    server.reboot();
    let work = Work::of(&server, id);
    // Git would take a tag of the same name first.
    work.git(&["tag", "trunk", "HEAD"]);
    assert_eq!(work.changed("branch"), ["a"]);
    work.ok(&["merge"]);
    assert_eq!(work.git(&["show", "refs/heads/trunk:a"]), "2");
}

#[test]
fn a_number_that_is_one_tasks_id_and_anothers_name_is_ambiguous() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let (first, named) = (Work::new(&server, &project, "first"), Work::new(&server, &project, "2"));
    assert_eq!((first.id.0, named.id.0), (2, 3));
    for args in [&["archive", "2", "--force"][..], &["merge", "2"], &["undo", "2"], &["show", "2"]] {
        assert_has(&server.fails(1, &[&["task"], args].concat()), &["ambiguous", "first", "id=2"]);
    }
    assert_eq!(server.call("GET", "/tasks/2", &json!({})).1["name"], "first");
    assert_has(&first.said(&["archive"]), &["first"]);
    assert!(!first.path.exists() && named.path.exists());
}

#[test]
fn a_name_that_two_projects_tasks_have_and_a_projects_number_are_ambiguous_too() {
    let server = Server::start();
    for name in ["shop", "1"] {
        Work::new(&server, &Repo::with(&server, name, &[("a", "1\n")]), "fix");
    }
    server.fails(1, &["task", "archive", "fix", "--force"]);
    assert_has(&server.fails(1, &["project", "rm", "1"]), &["ambiguous"]);
    assert_eq!(tasks(&server).len(), 4);
}

#[test]
fn a_branch_that_only_a_remote_has_is_tracked() {
    let server = Server::start();
    let far = Repo::with(&server, "far", &[("a", "1\n")]);
    far.sh("for name in theirs deep/er twice; do git switch -qc $name main; echo $name >a; git commit -qam $name; done
        git switch -q main; git clone -q . ~/shop");
    let project = Repo::at(&server, server.home().join("shop"));
    for branch in ["theirs", "deep/er"] {
        let work = Work::new(&server, &project, branch);
        assert_eq!(work.git(&["rev-parse", "--abbrev-ref", "@{upstream}"]), format!("origin/{branch}"));
        assert_eq!((work.read("a").trim(), work.changed("branch")), (branch, vec!["a".into()]));
    }
    project.sh("git remote rename origin one; git remote add -f two ~/far");
    let refusal = server.fails(1, &["run", "--cwd", "shop", "--worktree", "twice", "true"]);
    assert_has(&refusal, &["one", "two"]);
}

#[test]
fn a_task_starts_although_a_post_checkout_hook_fails_and_shows_its_output() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    project.git(&["branch", "old"]);
    program(&server, "shop/.git/hooks/post-checkout", "#!/bin/sh\necho 'no node_modules'\nexit 127\n");
    for branch in ["new", "old"] {
        let output = server.cli(&["run", "--cwd", "shop", "--worktree", branch, "true"]);
        assert_has(&String::from_utf8_lossy(&output.stderr), &["no node_modules"]);
        let pane = server.wait_for_exit(String::from_utf8_lossy(&output.stdout).trim());
        let work = Work::of(&server, pane.task.unwrap());
        assert_has(&work.task().warning.unwrap(), &["no node_modules"]);

        work.write("a", "2\n");
        work.ask("POST", "/discard", work.all_changes());
        work.ok(&["archive"]);
        work.ok(&["unarchive"]);
        assert_eq!(work.read("a"), "1\n");
    }
}

#[test]
fn the_sidebar_counts_what_the_review_lists() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("moved", &lines(&[])), ("same", "1\n"), ("data", "\0")]);
    for work in [Work::new(&server, &project, "fix"), Work::own(&server, &project)] {
        for (script, wanted) in [
            ("touch -d 2001-01-01 same data", (0, 0, 0)),
            ("mv moved there", (1, 0, 0)),
            ("echo more >>there", (1, 1, 0)),
            ("git rm -q --cached same", (2, 2, 1)),
            ("printf 'no newline' >new; ln -s data link; chmod +x data", (5, 4, 1)),
        ] {
            work.sh(script);
            let (files, git) = (work.changes("branch").files, work.task().git.unwrap());
            let listed =
                files.iter().fold((0, 0, 0), |sum, it| (sum.0 + 1, sum.1 + it.added, sum.2 + it.removed));
            assert_eq!((git.files, git.added, git.removed), listed, "{script}");
            assert_eq!(listed, wanted, "{script}: {files:?}");
        }
    }
}
