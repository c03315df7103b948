//! A checkout in which git has stopped half-way, and bringing the base in.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_shared::checkpoints::Cause;
use overpane_shared::review::{Condition, MARKERS_LEFT};
use serde_json::json;

use super::work::Work;
use crate::{assert_has, program};

/// Each stops at a conflict in `prices`.
const STOPS: [(Condition, &str); 6] = [
    (Condition::Merging, "git merge main"),
    (Condition::Rebasing, "git rebase main"),
    (Condition::Rebasing, "git rebase --apply main"),
    (Condition::Picking, "git cherry-pick main"),
    (Condition::Reverting, "git revert main"),
    (Condition::Applying, "git format-patch -1 --stdout main | git am -3"),
];

/// A project and a task that have both changed `prices`. The project has also gained `new`.
fn diverged<'a>(server: &'a Server, name: &str) -> (Repo<'a>, Work<'a>) {
    let project = Repo::with(server, name, &[("prices", "first\n"), ("other", "first\n")]);
    let work = Work::new(server, &project, "fix");
    work.commit("Ours", &[("prices", "ours\n")]);
    project.commit("Theirs", &[("prices", "theirs\n"), ("new", "a colleague's\n")]);
    (project, work)
}

#[test]
fn what_is_under_way_is_shown_holds_other_actions_off_and_can_be_aborted() {
    let server = Server::start();
    for (number, (condition, command)) in STOPS.into_iter().enumerate() {
        let (project, work) = diverged(&server, &format!("shop-{number}"));
        project.git(&["remote", "add", "origin", project.folder()]);
        let earlier = work.ask("POST", "/checkpoints", json!({}))["id"].to_string();
        let before = work.state();
        work.sh(&format!("! {{ {command}; }}"));
        assert_eq!((work.condition(), work.task().git.unwrap().condition), (condition, condition));

        work.write("prices", "half resolved\n");
        let stopped = work.state();
        let words = [condition.underway().unwrap(), "under way"];
        for args in [&["merge"][..], &["merge", "--squash"], &["push"], &["update"], &["restore", &earlier]] {
            work.fails(args, &words);
        }
        let unstage = json!({"paths": ["prices"], "staged": false});
        for (route, body) in [("/discard", work.all_changes()), ("/stage", unstage)] {
            let (status, refusal) = work.call("POST", route, body);
            assert_eq!(status, 409, "{route} after {command}: {refusal}");
            assert_has(&refusal.to_string(), &words);
        }
        if condition != Condition::Merging {
            work.fails(&["commit", "-m", "Too early"], &words);
        }
        assert_eq!(work.state(), stopped, "{command}");

        let aborted = work.json(&["abort"]);
        assert_eq!((work.condition(), work.state()), (Condition::Clean, before), "{command}");
        work.write("mine", "added afterwards\n");
        work.ok(&["commit", "-m", "Add a file"]);
        work.refuses(&["merge"], &["prices"]);
        assert_eq!(project.read("new"), "a colleague's\n");
        work.take_back(&aborted);
        assert_eq!(work.read("prices"), "half resolved\n", "{command}");
    }
}

#[test]
fn what_is_under_way_is_continued_once_its_conflicts_are_staged_without_markers() {
    let server = Server::start();
    // An editor would wait for ever.
    let editor = program(&server, "editor", "#!/bin/sh\nexit 1\n");
    for (number, (_, command)) in STOPS.into_iter().enumerate() {
        let (project, work) = diverged(&server, &format!("shop-{number}"));
        project.git(&["config", "core.editor", editor.to_str().unwrap()]);
        work.sh(&format!("! {{ {command}; }}"));
        work.refuses(&["continue"], &["prices"]);
        work.ask("POST", "/stage", json!({"paths": ["prices"], "staged": true}));
        work.refuses(&["continue"], &[MARKERS_LEFT, "prices"]);
        work.write("prices", "both\n");
        work.ask("POST", "/stage", json!({"paths": ["prices"], "staged": true}));
        assert_eq!(work.json(&["continue"])["outcome"], "done", "{command}");
        assert_eq!(work.git(&["status", "--porcelain", "--branch"]), "## fix");
        assert_eq!((work.condition(), &*work.git(&["show", "HEAD:prices"])), (Condition::Clean, "both"));
        assert_eq!(work.git(&["log", "--grep=^#", "--oneline"]), "", "git's hints are no part of a message");
        work.refuses(&["continue"], &["under way"]);
        work.refuses(&["abort"], &["under way"]);
    }
}

#[test]
fn a_conflict_that_is_resolved_to_the_tasks_own_text_is_concluded() {
    let server = Server::start();
    let commit = (Condition::Merging, "git merge main");
    for (number, (_, command)) in [commit].into_iter().chain(STOPS).enumerate() {
        let project = Repo::with(&server, &format!("shop-{number}"), &[("prices", "first\n")]);
        let work = Work::new(&server, &project, "fix");
        work.commit("Ours", &[("prices", "ours\n")]);
        project.commit("Theirs", &[("prices", "theirs\n")]);
        work.sh(&format!("! {{ {command}; }}; git checkout HEAD -- prices"));
        work.ok(if number == 0 { &["commit", "--staged", "-m", "Keep ours"] } else { &["continue"] });
        assert_eq!(work.condition(), Condition::Clean, "{command}");
        if command == commit.1 {
            work.ok(&["merge"]);
            assert_eq!(project.read("prices"), "ours\n");
        }
    }
}

#[test]
fn a_rebase_goes_on_to_its_next_conflict_or_stop_and_a_bisection_is_only_aborted() {
    let server = Server::start();
    let (_, work) = diverged(&server, "shop");
    work.commit("Ours again", &[("prices", "ours again\n")]);
    work.sh("! git -c sequence.editor='echo break >>' rebase -i main; echo one >prices; git add prices");
    work.fails(&["continue"], &["prices"]);
    work.sh("echo two >prices; git add prices");
    assert_eq!(work.json(&["continue"])["outcome"], "stopped");
    assert_eq!(work.json(&["continue"])["outcome"], "done");

    work.git(&["bisect", "start", "HEAD", "HEAD~3"]);
    assert_eq!(work.condition(), Condition::Bisecting);
    work.refuses(&["merge"], &["under way"]);
    work.refuses(&["continue"], &["bisect"]);
    work.ok(&["abort"]);
    assert_eq!(work.git(&["status", "--porcelain", "--branch"]), "## fix");
}

#[test]
fn a_series_of_picks_is_under_way_between_its_commits_too() {
    let server = Server::start();
    let (project, work) = diverged(&server, "shop");
    project.commit("Later", &[("later", "1\n")]);
    work.sh("! git cherry-pick main~ main; echo both >prices; git commit -qam Resolved");
    assert_eq!(work.condition(), Condition::Picking);
    work.ok(&["continue"]);
    assert_eq!((work.condition(), work.has("later")), (Condition::Clean, true));
}

#[test]
fn nothing_is_merged_into_a_base_whose_own_checkout_has_stopped_half_way() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("prices", "first\n")]);
    let work = Work::new(&server, &project, "fix");
    work.commit("Harmless", &[("mine", "1\n")]);
    project.sh("git switch -qc side; echo side >prices; git commit -qam Side; git switch -q main");
    project.commit("Main", &[("prices", "main\n")]);
    for command in ["merge", "rebase", "cherry-pick"] {
        project.sh(&format!("! git {command} side; git checkout HEAD -- prices"));
        let before = project.state();
        work.refuses(&["merge"], &[command, "under way"]);
        assert_eq!(project.state(), before);
        project.git(&[command, "--abort"]);
    }
    work.ok(&["merge"]);
}

#[test]
fn conflict_markers_reach_neither_a_commit_nor_the_base_unless_that_is_confirmed() {
    let server = Server::start();
    let sources = [
        "git merge main",
        "git -c merge.conflictStyle=diff3 merge --squash main",
        "git merge main || { sed -i 's/$/\\r/' prices; false; }",
        "echo mine >prices; git stash -q; echo again >prices; git commit -qam Again; git stash pop",
    ];
    for (number, source) in sources.into_iter().enumerate() {
        let (project, work) = diverged(&server, &format!("shop-{number}"));
        work.sh(&format!("! {{ {source}; }}"));
        work.refuses(&["commit", "-m", "All"], &["prices"]);
        work.ask("POST", "/stage", json!({"paths": work.changed("uncommitted"), "staged": true}));
        work.refuses(&["commit", "-m", "All"], &[MARKERS_LEFT, "prices"]);
        work.refuses(&["commit", "--staged", "-m", "All"], &[MARKERS_LEFT, "prices"]);
        work.ok(&["commit", "-m", "All", "--allow-markers"]);

        work.git(&["merge", "--strategy=ours", "main", "-m", "Catch up"]);
        work.refuses(&["merge"], &[MARKERS_LEFT, "prices"]);
        work.refuses(&["merge", "--squash"], &[MARKERS_LEFT, "prices"]);
        work.ok(&["merge", "--allow-markers"]);
        assert_has(&project.read("prices"), &["<<<<<<<"]);
    }
}

#[test]
fn markers_that_the_base_has_and_lines_that_only_look_like_them_are_no_obstacle() {
    let server = Server::start();
    let lesson = "A conflict looks like this, in any file:\n<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n";
    let project = Repo::with(&server, "shop", &[("lesson", lesson), ("moved", &lesson.repeat(2))]);
    let work = Work::new(&server, &project, "fix");
    work.write("lesson", format!("{lesson}Resolve it.\n"));
    work.write("README.md", "Heading\n=======\n\ntrailing space \n");
    work.sh("mv moved elsewhere");
    work.ok(&["commit", "-m", "Teach"]);
    work.ok(&["merge"]);
}

#[test]
fn a_commit_that_fails_leaves_the_index_as_it_was() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("code", "1\n"), ("partly", "1\n"), ("gone", "1\n")]);
    let work = Work::new(&server, &project, "fix");
    work.sh(
        "echo staged >partly; git add partly; echo later >partly; rm gone; echo 1 >meant; git add -N meant",
    );
    work.write("code", "unfixed\n");
    work.write("untracked", "1\n");
    let lint = "#!/bin/sh\n! git show :code | grep -q unfixed || { echo 'the lint failed'; exit 1; }\n";
    for name in ["commit-msg", "pre-commit"] {
        program(&server, &format!("shop/.git/hooks/{name}"), lint);
        work.refuses(&["commit", "-m", "Try"], &["the lint failed"]);
    }
    work.write("code", "fixed\n");
    project.sh("git config commit.gpgSign true; git config gpg.program false");
    work.refuses(&["commit", "-m", "Try"], &["sign"]);
    project.git(&["config", "commit.gpgSign", "false"]);
    work.ok(&["commit", "-m", "Try"]);
    assert_eq!((&*work.git(&["show", "HEAD:code"]), &*work.git(&["status", "--porcelain"])), ("fixed", ""));
}

#[test]
fn an_update_brings_the_base_in_around_uncommitted_work_and_leaves_a_conflict_to_be_resolved() {
    let server = Server::start();
    let (project, work) = diverged(&server, "shop");
    work.write("other", "not committed\n");
    work.fails(&["update"], &["prices"]);
    assert_eq!(work.condition(), Condition::Merging);
    work.ok(&["abort"]);
    assert_eq!((&*work.read("other"), work.has("new")), ("not committed\n", false));

    work.fails(&["update"], &["prices"]);
    work.sh("echo both >prices; git add prices");
    work.ok(&["continue"]);
    assert_eq!(work.git(&["status", "--porcelain"]), " M other");
    assert_eq!(work.json(&["update"])["outcome"], "up_to_date");

    project.commit("In the way", &[("other", "theirs\n")]);
    work.refuses(&["update"], &["other"]);
    work.git(&["restore", "other"]);
    for setting in ["merge.ff only", "merge.autoStash true", "branch.fix.mergeOptions --no-commit"] {
        project.sh(&format!("git config {setting}; echo {setting} >>new; git commit -qam More"));
        assert_eq!(work.json(&["update"])["outcome"], "done", "{setting}");
        assert_eq!((work.condition(), work.read("new")), (Condition::Clean, project.read("new")));
    }
}

#[test]
fn an_ignored_file_in_the_way_of_an_update_or_a_merge_is_not_lost() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[(".gitignore", "*.local\n")]);
    let (own, work) = (Work::own(&server, &project), Work::new(&server, &project, "fix"));
    for (giver, taker, name, action) in
        [(&work, &own, "a.local", "merge"), (&own, &work, "b.local", "update")]
    {
        giver.sh(&format!("echo committed >{name}; git add -f {name}; git commit -qm Share"));
        taker.write(name, "precious\n");
        let said = work.said(&[action]);
        if taker.read(name) == "precious\n" {
            assert_has(&said, &[name]);
        } else {
            taker.ok(&["restore", &taker.last(Cause::Update), "--only-removed"]);
            assert_eq!(taker.read(name), "precious\n", "{action}");
        }
    }
}
