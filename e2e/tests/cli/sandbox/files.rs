//! What a sandbox can write and read.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;

use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use rustix::process::Signal;

use super::{assert_has, attempt, fails, git, leave, shell, until_inside, until_outside, with_shop, works};

#[test]
fn in_a_worktree_a_commit_works_and_nothing_that_runs_outside_can_be_changed() {
    let (server, shop) = with_shop();
    git(&server, &shop, "worktree add -q ../task");
    git(&server, &shop, "config commit.gpgsign true");
    let task = server.home().join("task");
    server.write("shop/.claude/settings.json", "{}");
    symlink(shop.join(".claude"), task.join(".claude")).unwrap();
    server.write("task/.mcp.json", "{}");
    let pane = shell(&server, &["--cwd", "task"]);

    works(
        &server,
        &pane,
        "echo figs >stock && git add stock && git commit -m Restock && cat .claude/settings.json",
    );
    let project = Repo::at(&server, &shop);
    until_outside(&project, "git show task:stock", "figs");
    git(&server, &shop, "-c commit.gpgsign=false commit -q --allow-empty -m Later");
    git(&server, &shop, "pack-refs --all");
    until_inside(&server, &pane, "git log -1 --format=%s main", "Later");
    let said = works(&server, &pane, "git rebase main && git commit --allow-empty -m More && git status");
    assert!(!said.contains("error") && !said.contains("cherry"), "{said}");
    until_outside(&project, "git log --format=%s task", "More\nRestock\nLater\nOpen");
    let outside =
        "~/outside ~/.bashrc ~/.gitconfig ../shop/README.md .git .mcp.json .claude/settings.json .claude/new";
    let of_git = "config hooks/pre-commit HEAD objects/new refs/heads/new worktrees/task/hooks/pre-commit";
    let of_git = of_git.split(' ').map(|name| format!("../shop/.git/{name}"));
    for path in outside.split(' ').map(str::to_owned).chain(of_git) {
        assert_has(&fails(&server, &pane, &format!("echo >>{path}")), &["Read-only"]);
    }
    for path in [".git", ".claude", ".mcp.json", ".codex"] {
        assert_has(&fails(&server, &pane, &format!("mv {path} moved")), &["busy"]);
    }
    works(&server, &pane, "echo >.codex/config.toml && grep -qx 'CapEff:.0*' /proc/self/status");
    assert!(!task.join(".codex/config.toml").exists());
    let shown = server.show(&pane).sandbox.unwrap();
    assert!(
        shown.writable.contains(&shown.folder) && shown.protected.contains(&format!("{}/.git", shown.folder))
    );
}

#[test]
fn in_a_main_checkout_what_git_obeys_outside_cannot_be_changed_even_after_a_change_from_outside() {
    let (server, shop) = with_shop();
    let project = Repo::at(&server, &shop);
    project
        .sh("git config core.hooksPath tools/hooks; mkdir tools; touch tools/README.md; echo {} >.mcp.json");
    project.sh("git worktree add -q nested; echo /nested >>.git/info/exclude");
    let (settings, pane) = (project.read(".git/config"), shell(&server, &["--cwd", "shop/tools"]));
    works(&server, &pane, "echo figs >../stock && git add ../stock README.md && git commit -m Restock");
    for path in ["../.git/hooks/pre-commit", "hooks/pre-commit", "../nested/.git", "../nested/README.md"] {
        assert_has(&fails(&server, &pane, &format!("echo >>{path}")), &["Read-only"]);
    }
    for change in ["mv ../.git ../moved", "mv ../tools ../moved"] {
        fails(&server, &pane, change);
    }
    works(&server, &pane, "git config core.editor own");
    until_outside(&project, "git log -1 --format=%s", "Restock");
    assert_eq!(project.read(".git/config"), settings);

    project.sh("git config shop.open 'a \"quoted\" \\ yes'; echo {} >new; mv new .mcp.json; rmdir .claude");
    until_inside(&server, &pane, "git config shop.open", "a \"quoted\" \\ yes");
    until_inside(
        &server,
        &pane,
        "test ! -w ../.mcp.json && mountpoint ../.claude",
        "../.claude is a mountpoint",
    );
    assert_eq!(project.git(&["status", "--porcelain"]), "?? .mcp.json");
}

#[test]
fn nothing_is_left_in_a_folder_once_its_last_sandbox_has_ended_however_that_came() {
    let (mut server, shop) = with_shop();
    server.write("plain/notes", "");
    git(&server, &shop, "config core.hooksPath tools/hooks");
    let list = |server: &Server| Repo::at(server, server.home()).sh("find shop plain | sort");
    let before = list(&server);
    for folder in ["shop", "plain"] {
        let [first, second] = [(); 2].map(|()| shell(&server, &["--cwd", folder]));
        leave(&server, &first);
        works(&server, &second, "echo {} >.claude/settings.json");
        leave(&server, &second);
        assert_eq!(list(&server), before);
    }
    server.fails(1, &["run", "--sandbox", "--cwd", "shop", "absent"]);
    assert_eq!(list(&server), before);
    shell(&server, &["--cwd", "shop"]);
    server.power_off(Signal::KILL);
    server.serve();
    eventually(|| Some(list(&server)).filter(|now| *now != before).map_or(Ok(()), Err));
}

#[test]
fn a_git_pointer_that_its_repository_does_not_acknowledge_opens_nothing() {
    let (server, shop) = with_shop();
    git(&server, &shop, "worktree add -q ../task");
    server.write("plain/.git", format!("gitdir: {}/.git/worktrees/task\n", shop.display()));
    let pane = shell(&server, &["--cwd", "plain"]);
    fails(&server, &pane, "touch ../shop/.git/objects/new || touch ../shop/.git/worktrees/task/new");
}

#[test]
fn keys_credentials_sockets_and_overpanes_state_are_hidden() {
    let (mut server, _) = with_shop();
    let decoys = [".ssh/id_ed25519", ".aws/credentials", ".netrc", ".claude/.credentials.json", "cloud.json"];
    decoys.iter().for_each(|name| drop(server.write(name, "decoy")));
    server.write("notes", "plain");
    let elsewhere = tempfile::tempdir_in("/tmp").unwrap();
    let _sockets =
        [server.home(), elsewhere.path()].map(|at| UnixListener::bind(at.join("agent.sock")).unwrap());
    let key_file = server.home().join("cloud.json").display().to_string();
    server.env.extend([
        ("AWS_SECRET_ACCESS_KEY".into(), "decoy".into()),
        ("GOOGLE_APPLICATION_CREDENTIALS".into(), key_file),
    ]);
    let pane = shell(&server, &["--cwd", "shop", "--env", "GH_TOKEN=chosen"]);

    assert_eq!(works(&server, &pane, "cat ~/notes; echo \" $GH_TOKEN\""), "plain chosen");
    let reads = format!("cd; cat {} /proc/*/environ | grep -ac decoy", decoys.join(" "));
    assert_eq!(fails(&server, &pane, &reads).lines().last(), Some("0"));
    fails(&server, &pane, &format!("test -S ~/agent.sock || test -e {}", elsewhere.path().display()));
    assert_eq!(
        works(&server, &pane, "cd ~/state; echo * run/* panes/*/*"),
        "hooks panes run run/server.sock panes/p1/uploads"
    );
    fails(&server, &pane, &format!("kill -0 {}", server.pid().as_raw_pid()));

    works(&server, &pane, &format!("mkdir {0} && touch {0}/new", elsewhere.path().display()));
    assert_eq!(fs::read_dir(elsewhere.path()).unwrap().count(), 1);
    server.write(".kube/config", "decoy");
    eventually(|| {
        attempt(&server, &pane, "test ! -e ~/.kube/config").0.then_some(()).ok_or("a new key".into())
    });
}
