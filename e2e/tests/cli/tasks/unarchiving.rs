//! What an archived task keeps, and how it comes back.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::with_boxed_agent;
use overpane_shared::workspace::Task;
use serde_json::json;

use super::work::Work;
use super::{ODD, tasks};
use crate::assert_has;

#[test]
fn a_task_comes_back_with_every_file_mode_and_note_after_a_reboot_and_a_gc() {
    let mut server = Server::start();
    let ignored = ".env\n*.db\nkeys/\n.claude/\n";
    let files =
        [(".gitignore", ignored), ("config", "1\n"), ("assumed", "1\n"), ("gone", "1\n"), ("a", "1\n")];
    let project = Repo::with(&server, "shop", &files);
    project.sh("echo copied >.env; mkdir .claude; echo {} >.claude/settings.json");
    let work = Work::new(&server, &project, "fix");
    work.commit("Merged", &[("a", "2\n"), (".gitattributes", "*.txt text eol=lf\n")]);
    work.ok(&["merge"]);
    work.sh(r"echo edited >.env; chmod 600 .env; head -c 20000000 /dev/zero >local.db
        mkdir -m 700 keys; echo key >keys/id; chmod 400 keys/id; mkdir -p uploads/empty
        git update-index --skip-worktree config; echo local >config
        git update-index --assume-unchanged assumed; echo local >assumed
        rm gone; ln -s nowhere link; printf '1\r\n' >crlf.txt; echo 1 >$'caf\351'; echo 1 >$'line\nbreak'");
    work.write(ODD, "new\n");
    work.ask("POST", "/notes", json!({"text": "Ask about plums"}));
    assert_has(&work.losses().sentences().concat(), &[".env", "local.db", "keys"]);
    let (id, before) = (work.id, work.files());
    work.ok(&["archive", "--force"]);
    project.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(project.git(&["for-each-ref", "--format=%(refname)"]), "refs/heads/main");

    server.reboot();
    let archived: Vec<Task> =
        serde_json::from_str(&server.ok(&["task", "ls", "--archived", "--json"])).unwrap();
    assert!(archived.iter().any(|task| task.id == id && task.kept_until.is_some()), "{archived:?}");
    server.ok(&["task", "unarchive", "fix"]);
    let work = Work::of(&server, id);
    assert_eq!(work.files(), before);
    assert_eq!(work.git(&["branch", "--show-current"]), "fix");
    assert_eq!(work.get("/notes")[0]["text"], "Ask about plums");
    assert!(
        !work.changed("uncommitted").contains(&"config".to_owned()),
        "a local edit is no change to commit"
    );
    work.refuses(&["unarchive"], &["not archived"]);
}

#[test]
fn folders_that_are_plainly_rebuilt_are_named_and_not_kept() {
    let server = Server::start();
    let files = [(".gitignore", "node_modules/\nout/\ndata/\n"), ("vendor/node_modules/tracked", "1\n")];
    let project = Repo::with(&server, "shop", &files);
    project.sh("git add -f vendor; git commit -qm Vendor");
    let work = Work::new(&server, &project, "fix");
    for path in ["node_modules/a/index.js", "web/node_modules/b", "out/app", "data/orders"] {
        work.write(path, "1\n");
    }
    work.write("out/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n");
    work.write("vendor/node_modules/tracked", "patched\n");
    let losses = work.losses();
    let rebuilt: Vec<&str> = losses.rebuilt.iter().map(|path| path.trim_end_matches('/')).collect();
    assert_eq!(rebuilt, ["node_modules", "out", "web/node_modules"]);
    work.ok(&["archive", "--force"]);
    work.ok(&["unarchive"]);
    assert_eq!(["node_modules", "out", "data/orders"].map(|path| work.has(path)), [false, false, true]);
    assert_eq!(work.read("vendor/node_modules/tracked"), "patched\n");
}

#[test]
fn a_repository_inside_a_task_comes_back_with_its_commits_and_its_edits() {
    let server = Server::start();
    let library = Repo::with(&server, "library", &[("l", "1\n")]);
    let project = Repo::with(&server, "shop", &[(".gitignore", "ignored/\n")]);
    project.git(&["submodule", "add", library.folder(), "module"]);
    project.commit("Use the library", &[]);
    let work = Work::new(&server, &project, "fix");
    work.sh("git submodule -q update --init; git clone -q ~/library ignored/clone; git clone -q ~/library untracked");
    let inner = ["module", "ignored/clone", "untracked"].map(|path| Repo::at(&server, work.path.join(path)));
    for repo in &inner {
        repo.commit("Only here", &[("l", "2\n")]);
        repo.write("l", "not committed\n");
    }
    work.ok(&["archive", "--force"]);
    work.ok(&["unarchive"]);
    for repo in &inner {
        let found = repo.sh("git log -1 --format=%s; git status --porcelain; cat l");
        assert_eq!(found, "Only here\n M l\nnot committed", "{}", repo.folder());
    }
}

#[test]
fn a_text_that_only_the_index_holds_outlasts_the_archive() {
    let server = Server::start();
    let work = Work::new(&server, &Repo::with(&server, "shop", &[("a", "1\n")]), "fix");
    work.sh("echo staged >a; git add a; echo later >a");
    work.ok(&["archive", "--force"]);
    work.ok(&["unarchive"]);
    assert_eq!(work.read("a"), "later\n");
    if work.git(&["show", ":a"]) != "staged" {
        work.ok(&["restore", &work.last(overpane_shared::checkpoints::Cause::Staged), "--only-removed"]);
        assert_eq!(work.read("a"), "staged\n");
    }
}

#[test]
fn a_task_comes_back_whatever_became_of_its_branch_and_undoes_nobodys_commits() {
    let server = Server::start();
    let meanwhile = [
        "git branch -D fix; git reflog expire --expire=now --all; git gc -q --prune=now",
        "git switch fix",
        "git switch fix; echo 1 >theirs; git add .; git commit -m Theirs; git switch main",
        "git branch -f fix main",
    ];
    for (number, script) in meanwhile.into_iter().enumerate() {
        let project = Repo::with(&server, &format!("shop-{number}"), &[("a", "1\n")]);
        let work = Work::new(&server, &project, "fix");
        work.commit("Unmerged", &[("a", "2\n")]);
        work.write("new", "1\n");
        work.ok(&["archive", "--force"]);
        project.sh(script);
        let heads = project.git(&["show-ref"]);
        work.ok(&["unarchive"]);
        assert_eq!((&*work.read("a"), &*work.read("new")), ("2\n", "1\n"), "{script}");
        // With its commit gone for good, it comes back as plain files.
        assert!(number == 0 || !work.git(&["status", "--porcelain"]).contains("theirs"), "{script}");
        assert_has(&project.git(&["show-ref"]), &heads.lines().collect::<Vec<_>>());
    }
}

#[test]
fn a_task_does_not_come_back_over_what_is_in_its_folder_now() {
    let server = Server::start();
    let work = Work::new(&server, &Repo::with(&server, "shop", &[("a", "1\n")]), "fix");
    work.ok(&["archive"]);
    work.write("a", "somebody else's\n");
    work.fails(&["unarchive"], &[work.folder()]);
    assert_eq!((&*work.read("a"), tasks(&server).len()), ("somebody else's\n", 1));
    work.sh("rm a");
    work.ok(&["unarchive"]);
}

#[test]
fn a_turn_is_undone_after_its_task_has_been_archived_and_brought_back() {
    let server = with_boxed_agent();
    let work = Work::new(&server, &Repo::with(&server, "shop", &[("a", "1\n")]), "fix");
    work.turn(&work.agent("agent", ""), "echo 2 >a");
    for _ in 0..2 {
        work.ok(&["archive", "--force"]);
        work.fails(&["undo"], &["archived"]);
        work.ok(&["unarchive"]);
    }
    work.ok(&["undo"]);
    assert_eq!(work.read("a"), "1\n");
}
