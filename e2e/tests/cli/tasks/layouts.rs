//! Every layout of worktrees that git supports, and tasks that something else has damaged.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::with_boxed_agent;
use overpane_shared::pane::Status;

use super::configurations::goes_all_the_way;
use super::work::Work;
use super::{lines, tasks};

/// `script` makes the layout from the repository `~/seed`, and prints the folder to start a task from.
fn works_in(script: &str) {
    let server = with_boxed_agent();
    Repo::with(&server, "seed", &[("src/a", &lines(&[]))]);
    let from = Repo::at(&server, Repo::at(&server, server.home()).sh(&format!("{{ {script}; }} >&2; pwd")));
    let work = Work::new(&server, &from, "fix");
    assert!(!work.folder().contains("/.git/"), "{}", work.folder());
    goes_all_the_way(&work);
    if from.has("src") {
        assert_eq!((from.read("src/a"), &*from.git(&["status", "--porcelain"])), (work.read("src/a"), ""));
    }
    let problems: Vec<String> = tasks(&server).into_iter().filter_map(|task| task.problem).collect();
    assert_eq!(problems, [""; 0]);
}

#[test]
fn a_bare_repository_has_tasks() {
    works_in("git clone --bare seed shop.git; cd shop.git");
}

#[test]
fn a_bare_repository_with_its_worktrees_beside_it_has_tasks() {
    works_in("git clone --bare seed shop.git; git -C shop.git worktree add ../main main; cd main");
}

#[test]
fn a_bare_repository_that_is_hidden_among_its_worktrees_has_tasks() {
    works_in(
        "git clone --bare seed shop/.bare; cd shop; echo 'gitdir: .bare' >.git; git worktree add main; cd main",
    );
}

#[test]
fn a_checkout_whose_git_folder_is_elsewhere_has_tasks() {
    works_in("git clone --separate-git-dir store seed shop; cd shop");
}

#[test]
fn a_submodule_has_tasks() {
    works_in("git init outer; cd outer; git submodule add ~/seed shop; git commit -m Add; cd shop");
}

#[test]
fn a_worktree_whose_project_is_on_another_branch_has_tasks() {
    works_in("git -C seed switch -c other; git -C seed worktree add ../main main; cd main");
}

#[test]
fn a_worktree_inside_its_project_is_no_part_of_the_projects_own_work() {
    let server = with_boxed_agent();
    let project = Repo::with(&server, "shop", &[("src/a", &lines(&[]))]);
    project.git(&["worktree", "add", "trees/fix"]);
    let own = Work::own(&server, &project);
    let work = Work::of(&server, server.ok(&["task", "adopt", "shop/trees/fix"]).trim().parse().unwrap());
    own.turn(&own.agent("outer", ""), "echo 1 >own; echo 1 >trees/fix/inner");
    own.ok(&["undo"]);
    assert!(!own.has("own") && work.has("inner"));
    work.sh("rm inner");
    own.write("own", "1\n");
    own.ok(&["commit", "-m", "Everything"]);
    assert_eq!(project.git(&["ls-files"]), "own\nsrc/a");
    goes_all_the_way(&work);
}

#[test]
fn a_task_that_holds_another_worktree_is_not_archived() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[(".gitignore", "trees/\nnode_modules/\n")]);
    let outer = Work::new(&server, &project, "outer");
    let pane = server.run(&["--cwd", outer.folder(), "cat"]);
    for (folder, is_task) in [("trees/deep/one", true), ("node_modules/two", true), ("trees/three", false)] {
        outer.git(&["worktree", "add", folder]);
        let inner = Repo::at(&server, outer.path.join(folder));
        inner.write("precious", "1\n");
        if is_task {
            server.ok(&["task", "adopt", inner.folder()]);
        }
        let name = folder.rsplit('/').next().unwrap();
        outer.refuses(&["archive"], &[name]);
        outer.refuses(&["archive", "--force"], &[name]);
        outer.git(&["worktree", "remove", "--force", folder]);
    }
    assert_eq!(server.show(&pane).status, Status::Running);
}

#[test]
fn a_locked_worktree_is_refused_before_anything_ends() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let work = Work::new(&server, &project, "fix");
    let pane = server.run(&["--cwd", work.folder(), "cat"]);
    project.git(&["worktree", "lock", "--reason", "on a stick", work.folder()]);
    work.refuses(&["archive", "--force"], &["locked", "on a stick"]);
    assert_eq!(server.show(&pane).status, Status::Running);
}

#[test]
fn a_worktree_that_was_deleted_by_hand_is_archived_and_frees_its_branch_and_no_other() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    project.sh("git worktree add -q ~/unplugged; mv ~/unplugged ~/away");
    let (work, loose) = (Work::new(&server, &project, "fix"), Work::new(&server, &project, "loose"));
    work.commit("Unmerged", &[("a", "2\n")]);
    loose.sh("git switch -q --detach; git commit -q --allow-empty -m Adrift");
    for work in [&work, &loose] {
        std::fs::remove_dir_all(&work.path).unwrap();
        work.fails(&["commit", "-m", "x"], &["gone"]);
        work.ok(&["archive", "--force"]);
    }
    assert_eq!(Work::new(&server, &project, "fix").read("a"), "2\n");
    assert_ne!(project.git(&["log", "--branches", "--grep=Adrift", "--oneline"]), "");
    project.sh("mv ~/away ~/unplugged; git -C ~/unplugged status");
}

#[test]
fn a_damaged_task_is_archived_with_its_files_kept_and_harms_no_repository_around_it() {
    let server = Server::start();
    let around = Repo::with(&server, "around", &[("a", "1\n")]);
    let damages = [
        "rm .git",
        "echo garbage >.git",
        "rm -r \"$(git rev-parse --git-dir)\"",
        "echo garbage >\"$(git rev-parse --git-dir)/index\"",
        "echo garbage >\"$(git rev-parse --git-dir)/HEAD\"",
        "git update-ref -d refs/heads/fix",
        "rm -r \"$(git rev-parse --git-common-dir)/..\"/{a,.git}",
        "rm -r \"$(realpath \"$(git rev-parse --git-common-dir)/..\")\"",
    ];
    for (number, damage) in damages.into_iter().enumerate() {
        let project = Repo::with(&server, &format!("around/shop-{number}"), &[("a", "1\n")]);
        let work = Work::new(&server, &project, "fix");
        work.write("precious", "1\n");
        work.sh(damage);
        if !damage.starts_with("git") {
            work.fails(&["commit", "-m", "Into the wrong repository"], &[]);
        }
        work.fails(&["archive"], &[]);
        work.ok(&["archive", "--force"]);
        assert!(!work.path.exists(), "{damage}");
        if project.has(".git") {
            assert_eq!(project.git(&["worktree", "list"]).lines().count(), 1, "{damage}");
        }
        work.ok(&["unarchive"]);
        assert_eq!((&*work.read("precious"), &*work.read("a")), ("1\n", "1\n"), "{damage}");
    }
    assert_eq!(around.sh("git rev-list --count --all; git ls-files"), "1\na");
}
