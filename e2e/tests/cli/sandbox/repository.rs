//! The private repository: what comes out of it, what goes in, and what stays as it is.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_shared::review::Condition;
use rustix::process::Signal;
use serde_json::json;

use super::{assert_has, fails, leave, shell, until_inside, until_outside, with_shop, works};
use crate::tasks::work::Work;

const SUBJECTS: &str = "git log --format=%s";

/// The project `shop`, and its task `fix` with a sandboxed shell.
fn task(server: &Server) -> (Repo<'_>, Work<'_>, String) {
    let pane = shell(server, &["--cwd", "shop", "--worktree", "fix"]);
    (Repo::at(server, server.home().join("shop")), Work::of(server, server.show(&pane).task.unwrap()), pane)
}

#[track_caller]
fn until_problem(server: &Server, pane: &str, words: &str) -> String {
    server.wait_until(pane, |pane| pane.note.as_ref().is_some_and(|note| note.contains(words))).note.unwrap()
}

#[test]
fn git_works_as_usual_and_only_the_branch_and_its_index_come_out() {
    let (server, shop) = with_shop();
    let (project, task, pane) = task(&server);
    let own = shell(&server, &["--cwd", "shop"]);
    for (pane, repo, name) in [(&pane, &*task, "task"), (&own, &Repo::at(&server, &shop), "own")] {
        let said = works(
            &server,
            pane,
            &format!(
                "set -e; echo 1 >{name}; git add .; git stash; git stash pop; git commit -m {name}; git branch side
                 git tag v1; git branch -D side; git gc; git pack-refs --all; git fsck; echo 2 >{name}; git add ."
            ),
        );
        assert!(!said.contains("error") && !said.contains("warning"), "{said}");
        until_outside(repo, "git status --porcelain; git log -1 --format=%s", &format!("M  {name}\n{name}"));
        works(&server, pane, "git reset --hard");
        until_outside(repo, "git status --porcelain", "");
    }
    until_inside(&server, &pane, "git log -1 --format=%s main", "own");
    works(&server, &pane, "git rebase main");
    until_outside(&task, &format!("{SUBJECTS}; git status --porcelain"), "task\nown\nOpen");
    assert_eq!(
        project.sh("git for-each-ref --format='%(refname:short)' refs/heads refs/tags refs/stash"),
        "fix\nmain"
    );
    assert_eq!(task.changed("branch"), ["task"]);
}

#[test]
fn deleting_or_moving_what_is_the_persons_changes_nothing_of_the_project() {
    let (server, shop) = with_shop();
    let project = Repo::at(&server, &shop);
    project.commit("Second", &[("a", "1\n")]);
    project.sh("git branch other; git tag v1; echo 2 >a; git stash -q");
    let (_, _, in_task) = task(&server);
    let state = || {
        project.sh("git for-each-ref refs/heads refs/tags; git stash list; git reflog main; git status -sb; git fsck --no-dangling")
    };
    let before = state();
    for pane in [in_task, shell(&server, &["--cwd", "shop"])] {
        works(
            &server,
            &pane,
            "git update-ref refs/heads/main main~ && git branch -D other && git tag -d v1 && git stash clear",
        );
        works(&server, &pane, "git reflog expire --expire=now --all && git gc --prune=now");
        super::attempt(&server, &pane, "rm -rf \"$(git rev-parse --git-common-dir)\"");
        // It gets a new one, and works on.
        until_inside(&server, &pane, "git log -1 --format=%s other && git status --porcelain", "Second");
        leave(&server, &pane);
        assert_eq!(state(), before);
    }
}

#[test]
fn a_rewind_keeps_the_old_tip_and_does_not_come_out_of_a_projects_own_folder() {
    let (server, _) = with_shop();
    let (project, task, pane) = task(&server);
    works(&server, &pane, "git commit --allow-empty -m Regret");
    until_outside(&task, SUBJECTS, "Regret\nOpen");
    works(&server, &pane, "git reset --hard HEAD~");
    until_outside(&task, SUBJECTS, "Open");
    assert_has(
        &project.sh("git reflog expire --expire=now --all; git gc -q --prune=now; git log --all --format=%s"),
        &["Regret"],
    );

    let own = shell(&server, &["--cwd", "shop"]);
    works(&server, &own, "git commit --amend -m Rewritten");
    let note = until_problem(&server, &own, "only new commits come out");
    assert_eq!(project.sh(SUBJECTS), "Open");
    project.sh(note.split('`').nth(1).unwrap());
    works(&server, &own, "git commit --allow-empty -m Next");
    until_outside(&project, SUBJECTS, "Next\nRewritten");
    server.wait_until(&own, |pane| pane.note.is_none());
}

#[test]
fn branches_and_stashes_outlast_the_pane_a_power_cut_and_the_archive() {
    let (mut server, _) = with_shop();
    let (_, task, pane) = task(&server);
    let id = task.id;
    works(
        &server,
        &pane,
        "set -e; for idea in first second; do echo $idea >idea; git stash -u -m $idea; done
         git switch -c side; git commit --allow-empty -m Aside",
    );
    server.wait_until(&pane, |pane| pane.sandbox.as_ref().unwrap().doings.kept.len() == 3);
    server.power_off(Signal::KILL);
    server.serve();
    server.ok(&["resume", &pane]);
    assert_eq!(works(&server, &pane, "git branch --show-current && git switch -q fix"), "side");

    let (project, task) = (Repo::at(&server, server.home().join("shop")), Work::of(&server, id));
    task.ok(&["archive", "--force"]);
    assert_has(&task.ok(&["show"]), &["refs/overpane/sandboxes/fix-", "heads/side"]);
    assert_has(
        &project.sh("git gc -q --prune=now; git log --all --format=%s"),
        &["Aside", "first", "second"],
    );
    assert_eq!(project.sh("git stash list; git branch --list side"), "");
    task.ok(&["unarchive"]);
    let pane = shell(&server, &["--cwd", task.folder()]);
    let said = works(
        &server,
        &pane,
        "git log -1 --format=%s side && git stash pop >/dev/null && cat idea && git stash list",
    );
    assert_eq!(said, "Aside\nsecond\nstash@{0}: On fix: first");
}

#[test]
fn a_stopped_rebase_outlasts_a_restart_after_a_commit_outside() {
    let (server, _) = with_shop();
    let (project, task, pane) = task(&server);
    works(&server, &pane, "git commit --allow-empty -m First");
    let stop =
        "GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -i main && git commit --allow-empty -m During";
    works(&server, &pane, stop);
    server.wait_until(&pane, |_| project.sh("git log --all --format=%s").contains("During"));
    task.git(&["commit", "--allow-empty", "-m", "Outside"]);
    server.ok(&["restart", &pane]);
    assert_has(&works(&server, &pane, "git log -1 --format=%s; git status"), &["During", "rebase"]);
}

#[test]
fn a_file_that_is_only_announced_is_not_staged_and_another_branch_is_named() {
    let (server, _) = with_shop();
    let (_, task, pane) = task(&server);
    works(&server, &pane, "echo 1 >later; touch empty; git add -N later; git add empty");
    server.wait_until(&pane, |_| task.git(&["status", "--porcelain"]) == "A  empty\n?? later");
    works(&server, &pane, "git switch -c side && git commit -m Aside");
    assert_has(&until_problem(&server, &pane, "is on side"), &["heads/side"]);
}

#[test]
fn the_bases_change_to_an_agents_settings_is_merged_and_the_sandboxs_own_never_comes_out() {
    let (server, shop) = with_shop();
    Repo::at(&server, &shop).commit("Settings", &[(".claude/settings.json", "old"), (".mcp.json", "old")]);
    let (project, task, pane) = task(&server);
    let files = "cat .claude/settings.json .mcp.json .codex/config.toml stock; git status --porcelain";
    for (text, command) in [
        ("a", "git merge main"),
        ("b", "git rebase main"),
        ("c", "git merge --squash main && git commit -m Squash"),
    ] {
        works(&server, &pane, "date +%N >own && git add -A && git commit -m Own");
        project.commit(
            text,
            &[".claude/settings.json", ".mcp.json", ".codex/config.toml", "stock"].map(|name| (name, text)),
        );
        until_inside(&server, &pane, "git log -1 --format=%s main", text);
        assert_eq!(
            works(&server, &pane, &format!("{{ {command}; }} >/dev/null 2>&1 && git status --porcelain")),
            ""
        );
        until_outside(&task, files, &text.repeat(4));
    }
    assert_eq!(works(&server, &pane, "cat .claude/settings.json .mcp.json"), "cc");
    fails(
        &server,
        &pane,
        "echo >.claude/settings.json || echo >.mcp.json || echo >.claude/settings.local.json",
    );

    let tip = task.git(&["rev-parse", "HEAD"]);
    works(
        &server,
        &pane,
        "git update-index --cacheinfo 100644,$(echo hooks | git hash-object -w --stdin),.mcp.json",
    );
    assert_has(&until_problem(&server, &pane, "What is staged does not come out"), &[".mcp.json"]);
    works(&server, &pane, "git commit -m Hooks");
    until_problem(&server, &pane, "fix does not come out");
    assert_eq!((task.git(&["rev-parse", "HEAD"]), &*task.sh(files)), (tip, "cccc"));
}

#[test]
fn what_git_would_not_write_stays_inside_and_its_settings_run_nothing_outside() {
    let (server, _) = with_shop();
    let (project, task, pane) = task(&server);
    let before = task.state();
    works(
        &server,
        &pane,
        "set -e; git config core.fsmonitor 'touch ~/sprung'; git config uploadpack.packObjectsHook 'touch ~/sprung'
         blob=$(echo 1 | git hash-object -w --stdin); inner=$(printf '100644 blob %s\\tconfig\\n' $blob | git mktree)
         tree=$(printf '040000 tree %s\\t.git\\n' $inner | git mktree); git update-ref HEAD $(git commit-tree -p HEAD -m Odd $tree)",
    );
    until_problem(&server, &pane, "Its commits do not come out");
    assert_eq!(task.state(), before);
    works(
        &server,
        &pane,
        "git update-ref HEAD HEAD~ && git -c core.fsmonitor= commit --allow-empty -m Plain",
    );
    until_outside(&task, SUBJECTS, "Plain\nOpen");
    assert_eq!(
        (project.sh("git fsck --no-dangling"), server.home().join("sprung").exists()),
        (String::new(), false)
    );
}

#[test]
fn what_is_done_from_the_page_goes_in_and_a_merge_can_be_ended_on_either_side() {
    let (server, _) = with_shop();
    let (project, task, pane) = task(&server);
    works(&server, &pane, "echo ours >prices && git add . && git commit -m Inside");
    task.write("more", "1\n");
    task.ok(&["commit", "-m", "Outside"]);
    until_inside(&server, &pane, &format!("{SUBJECTS} && git status --porcelain"), "Outside\nInside\nOpen");
    project.commit("Theirs", &[("prices", "theirs\n")]);
    until_inside(&server, &pane, "git log -1 --format=%s main", "Theirs");

    fails(&server, &pane, "git merge main");
    until_outside(&task, "git status --porcelain", "AA prices");
    task.ok(&["abort"]);
    until_inside(&server, &pane, "git status --porcelain && ! git rev-parse -q --verify MERGE_HEAD", "");

    fails(&server, &pane, "git rebase main");
    assert_eq!(task.condition(), Condition::Rebasing);
    task.fails(&["commit", "-m", "Half"], &["rebase is under way"]);
    task.fails(&["abort"], &["begun in a sandbox"]);
    works(&server, &pane, "git rebase --abort");

    task.fails(&["update"], &["prices"]);
    until_inside(
        &server,
        &pane,
        "git status --porcelain && git log -1 --format=%s MERGE_HEAD",
        "AA prices\nTheirs",
    );
    works(&server, &pane, "echo both >prices && git commit -a --no-edit");
    task.ok(&["merge"]);
    assert_eq!((&*project.read("prices"), task.condition()), ("both\n", Condition::Clean));
    task.write("prices", "dearer\n");
    task.take_back(&task.ask("POST", "/discard", task.all_changes()));
    task.ask("POST", "/stage", json!({"paths": ["prices"], "staged": true}));
    until_inside(&server, &pane, "git status --porcelain", "M  prices");
}

#[test]
fn commits_come_out_while_no_server_runs_and_give_way_to_a_persons() {
    let (mut server, _) = with_shop();
    let folder = task(&server).1.path.clone();
    let script = "until [ -e go ]; do sleep 0.05; done; rm go; git commit --allow-empty -m Alone";
    let pane = server.run(&["--sandbox", "--cwd", folder.to_str().unwrap(), "sh", "-c", script]);
    server.stop();
    Repo::at(&server, &folder).write("go", "");
    until_outside(&Repo::at(&server, &folder), SUBJECTS, "Alone\nOpen");
    server.serve();
    server.wait_for_exit(&pane);

    let (task, pane) = (Repo::at(&server, &folder), shell(&server, &["--cwd", folder.to_str().unwrap()]));
    let lock = task.git(&["rev-parse", "--git-path", "refs/heads/fix.lock"]);
    task.write(&lock, "");
    works(&server, &pane, "git commit --allow-empty -m Inside");
    task.sh(&format!(
        "git commit-tree -p HEAD -m Outside HEAD^{{tree}} >{lock}; mv {lock} {}",
        lock.trim_end_matches(".lock")
    ));
    let note = until_problem(&server, &pane, "has moved outside the sandbox too");
    until_inside(&server, &pane, SUBJECTS, "Outside\nAlone\nOpen");
    assert_eq!(
        task.git(&["log", "-1", "--format=%s", note.rsplit(' ').next().unwrap().trim_end_matches('.')]),
        "Inside"
    );
}

#[test]
fn a_repository_with_no_commit_a_shallow_one_and_one_that_borrows_its_objects_work() {
    let (server, shop) = with_shop();
    Repo::at(&server, &shop).commit("Second", &[("a", "1\n")]);
    let home = Repo::at(&server, server.home());
    home.sh("git init -q new; git clone -q --depth 1 file://$PWD/shop shallow; git clone -q --shared shop borrower");
    home.sh("git clone -q shop detached; git -C detached switch -q --detach; git init -q --object-format=sha256 wide");
    for folder in ["new", "shallow", "borrower", "detached", "wide"] {
        let script = "echo 1 >b && git add . && git commit -qm Inside && git log --oneline";
        let pane = server.run(&["--sandbox", "--cwd", folder, "sh", "-c", script]);
        assert_eq!(server.wait_for_exit(&pane).exit_code, Some(0), "{}", server.read(&pane));
        let said = home.sh(&format!(
            "cd {folder}; git log -1 --format=%s; git status --porcelain; git fsck --no-dangling"
        ));
        assert_eq!(said, "Inside", "{folder}: {:?}", server.show(&pane).note);
    }
}
