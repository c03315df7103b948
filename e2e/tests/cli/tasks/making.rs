//! Making, adopting and measuring tasks.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{prompts_taken, with_boxed_agent};
use overpane_e2e::viewer::Viewer;
use overpane_shared::socket::Notice;
use overpane_shared::workspace::{Standing, Started};
use serde_json::json;

use super::{ODD, details, tasks, worktree};
use crate::assert_has;

#[test]
fn run_makes_a_branch_a_worktree_and_a_port_and_leaves_the_checkout_alone() {
    let mut server = Server::start();
    let repo = Repo::with(&server, ODD, &[("src/a", "a\n"), (".gitignore", ".env\n")]);
    repo.write(".env", "KEY=1\n");
    let script = "git branch --show-current; cat ../.env; echo port $OVERPANE_PORT.";
    let below = format!("{}/src", repo.folder());
    let run = |branch| {
        server.wait_for_exit(&server.run(&["--cwd", &below, "--worktree", branch, "sh", "-c", script]))
    };
    let (first, second, again) = (run("fix/größe's"), run("other"), run("other"));

    let all = tasks(&server);
    assert_eq!(all.iter().map(|task| &*task.name).collect::<Vec<_>>(), [ODD, "fix/größe's", "other"]);
    assert_eq!([first.task, second.task, again.task], [Some(all[1].id), Some(all[2].id), Some(all[2].id)]);
    assert_eq!(first.cwd, format!("{}.worktrees/fix-größe-s/src", repo.folder()));
    assert_has(
        &server.read(&first.name),
        &["fix/größe's", "KEY=1", &format!("port {}.", all[1].port.unwrap())],
    );
    assert_ne!(all[1].port, all[2].port);
    assert_eq!(repo.git(&["status", "--porcelain", "--branch"]), "## main");

    server.reboot();
    assert_eq!(tasks(&server).len(), 3);
    assert_eq!(server.show(&first.name).task, first.task);
}

#[test]
fn what_cannot_be_a_task_is_refused_with_its_cause_and_leaves_nothing() {
    let server = Server::start();
    let (repo, empty) = (Repo::with(&server, "shop", &[("a", "a")]), Repo::empty(&server, "empty"));
    server.write("plain/file", "");
    for (folder, branch, program, cause) in [
        ("plain", "x", "true", "no git repository"),
        (empty.folder(), "x", "true", "no commits"),
        (repo.folder(), "main", "true", "checked out"),
        (repo.folder(), "a b", "true", "name of a branch"),
        (repo.folder(), "--force", "true", "name of a branch"),
        (repo.folder(), "x", "no-such-program", "no-such-program"),
    ] {
        assert_has(
            &server.fails(1, &["run", "--cwd", folder, &format!("--worktree={branch}"), program]),
            &[cause],
        );
    }
    assert_eq!(repo.git(&["branch", "--format=%(refname:short)"]), "main");
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
    assert!(tasks(&server).is_empty() && server.panes().is_empty());

    server.ok(&["project", "add", "shop"]);
    server.fails(1, &["run", "--cwd", "shop", "--worktree=x", "no-such-program"]);
    assert_eq!(tasks(&server).iter().map(|task| &task.name).collect::<Vec<_>>(), ["shop"]);

    let plain = server.ok(&["project", "add", "plain"]);
    let (status, refusal) = server.post(&format!("/projects/{}/tasks", plain.trim()), &json!({"name": "x"}));
    assert_eq!(status, 409);
    assert_has(refusal["error"].as_str().unwrap(), &["plain folder"]);
}

#[test]
fn agents_race_on_one_prompt_and_a_retry_starts_nothing_more() {
    let server = with_boxed_agent();
    let repo = Repo::with(&server, "shop", &[("a", "a")]);
    server.ok(&["project", "add", "shop"]);
    let racer = json!({"argv": ["claude"], "prompt": "touch raced"});
    let request = json!({"request_id": "once", "name": ODD, "panes": [racer, racer]});
    let start =
        || serde_json::from_value::<Vec<Started>>(server.post("/projects/shop/tasks", &request).1).unwrap();
    let ids =
        |all: &[Started]| all.iter().map(|it| (it.task.id, it.pane.as_ref().unwrap().id)).collect::<Vec<_>>();
    let started = start();
    assert_eq!(ids(&start()), ids(&started));
    for each in &started {
        assert_eq!(each.task.race, Some(started[0].task.id));
        let file = Repo::at(&server, &each.task.path).path.join("raced");
        eventually(|| file.exists().then_some(()).ok_or_else(|| format!("no {file:?}")));
    }
    assert_eq!(prompts_taken(&server).len(), 2);
    let branches = repo.git(&["branch", "--format=%(refname:short)"]);
    assert_eq!(branches, "it-s-größer-名-claude\nit-s-größer-名-claude-2\nmain");

    let lame = json!({"name": "lame", "panes": [racer, {"argv": ["no-such-program"]}]});
    assert_eq!(server.post("/projects/shop/tasks", &lame).0, 400);
    assert_eq!((repo.git(&["branch", "--format=%(refname:short)"]), server.panes().len()), (branches, 2));
}

#[test]
fn ignored_agent_folders_are_linked_and_the_links_are_never_committed() {
    let server = Server::start();
    let repo =
        Repo::with(&server, "shop", &[(".gitignore", ".claude/\n.gemini\n"), (".codex/config.toml", "")]);
    repo.write(".claude/settings.json", "{}");
    repo.write(".gemini/settings.json", "{}");
    let task = worktree(&server, &repo, "task");
    let is_link = |name| task.path.join(name).is_symlink();
    assert_eq!([".claude", ".gemini", ".codex"].map(is_link), [true, true, false]);

    task.write(".claude/memory", "learnt");
    task.commit("Work", &[("new", "new\n")]);
    assert_eq!(task.git(&["show", "--name-only", "--format="]), "new");
    repo.git(&["merge", "task"]);
    server.ok(&["task", "archive", "task"]);
    assert!(!repo.path.join(".claude").is_symlink());
    assert_eq!(
        (repo.read(".claude/settings.json"), repo.read(".claude/memory")),
        ("{}".into(), "learnt".into())
    );
}

#[test]
fn a_page_is_told_how_a_task_stands_as_its_files_and_its_base_change() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[("a", "1\n2\n"), ("old", "kept\n")]);
    let task = worktree(&server, &repo, "task");
    let mut viewer = Viewer::connect(&server);
    let mut until = |files, added, removed, ahead, behind| {
        let wanted = Some(Standing {
            branch: Some("task".into()),
            files,
            added,
            removed,
            ahead,
            behind,
            ..Standing::default()
        });
        viewer.notices.clear();
        viewer.until_told(|notice| matches!(notice, Notice::Projects(all) if all[0].tasks[1].git == wanted));
    };
    until(0, 0, 0, 0, 0);
    task.write("a", "1\nx\ny\n");
    until(1, 2, 1, 0, 0);
    task.write(&format!("new/deep/{ODD}"), "1\n");
    until(2, 3, 1, 0, 0);
    task.write(&format!("new/deep/{ODD}"), "1\n2\n");
    until(2, 4, 1, 0, 0);
    task.git(&["mv", "old", "moved"]);
    task.commit("Work", &[]);
    until(3, 4, 1, 1, 0);
    repo.commit("Elsewhere", &[("b", "b\n")]);
    until(3, 4, 1, 1, 1);

    std::fs::remove_dir_all(&task.path).unwrap();
    assert_has(&details(&server, "task").task.problem.unwrap(), &[task.folder(), "is gone"]);
}

#[test]
fn a_worktree_is_adopted_with_its_panes_and_a_detached_head_is_a_base() {
    let server = Server::start();
    let repo = Repo::with(&server, "shop", &[("a", "a")]);
    repo.git(&["worktree", "add", "-b", "mine", "../mine"]);
    let (pane, other) = (server.run(&["--cwd", "mine", "cat"]), server.run(&["cat"]));
    assert_has(&server.fails(1, &["task", "adopt", "shop"]), &["no worktree"]);
    let id = server.ok(&["task", "adopt", "mine"]);
    assert_eq!(server.ok(&["task", "adopt", "mine"]), id);
    server.wait_until(&pane, |pane| pane.task == id.trim().parse().ok());
    assert_eq!(details(&server, "mine").task.base.as_deref(), Some("main"));

    let token = server.token("guest", "viewer --project shop");
    let guest = Viewer::with_token(&server, &token);
    let Notice::Hello(hello) = &guest.notices[0] else { panic!("{:?}", guest.notices) };
    assert_eq!(
        hello.panes.iter().map(|pane| pane.id.to_string()).collect::<Vec<_>>(),
        [pane],
        "and not {other}"
    );

    repo.git(&["switch", "--detach"]);
    worktree(&server, &repo, "loose").commit("Work", &[("b", "b\n")]);
    let task = details(&server, "loose").task;
    assert_eq!((task.base.unwrap(), task.git.unwrap().ahead), (repo.git(&["rev-parse", "HEAD"]), 1));
}
