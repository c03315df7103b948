//! Gits, repositories and settings that are not the usual ones.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use overpane_e2e::processes::{is_alive, pid};
use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::with_boxed_agent;
use overpane_e2e::viewer::Viewer;
use overpane_shared::socket::Notice;
use overpane_shared::workspace::TaskId;
use serde_json::json;

use super::lines;
use super::work::Work;
use crate::{assert_has, program};

/// Takes a task from a turn to its archive and back. Its project has `src/a`, of numbered lines.
pub fn goes_all_the_way(work: &Work) {
    let pane = work.agent(&format!("agent-{}", work.id), "");
    work.turn(&pane, "sed -i 5s/.*/five/ src/a");
    work.turn(&pane, "sed -i 15s/.*/fifteen/ src/a; echo 1 >src/b");
    assert_eq!(work.changed("turn-2"), ["src/a", "src/b"]);
    work.ok(&["undo"]);
    for scope in [&[][..], &["--uncommitted"], &["--turn", "1"]] {
        let patch = work.ok(&[&["diff"], scope].concat());
        assert_has(&patch, &["--- a/src/a\n+++ b/src/a\n@@ -2,7 +2,7 @@", " line 4\n-line 5\n+five\n"]);
    }
    let shown = work.get("/diff?path=src/a")["content"]["lines"].take();
    assert_eq!(
        (&shown[5]["new"], &shown[5]["text"], &shown[20]["old"]),
        (&json!(5), &json!("five"), &json!(20))
    );
    work.take_back(&work.ask("POST", "/discard", work.all_changes()));
    assert_eq!(work.changed("branch"), ["src/a"]);
    work.ok(&["commit", "-m", "Five"]);
    work.ok(&["merge"]);
    assert_eq!(work.git(&["show", "main:src/a"]), lines(&[(5, "five")]).trim_end());
    work.ok(&["update"]);
    let files = work.files();
    work.ok(&["archive"]);
    assert!(!work.path.exists());
    work.ok(&["unarchive"]);
    assert_eq!((work.files(), &*work.git(&["status", "--porcelain"])), (files, ""));
}

#[test]
fn a_persons_settings_for_git_change_no_result() {
    let mut server = with_boxed_agent();
    server.stop();
    let variables = [("GIT_DIFF_OPTS", "-u0"), ("GIT_EXTERNAL_DIFF", "false"), ("GIT_GLOB_PATHSPECS", "1")];
    server.env.extend(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
    server.write(".profile", variables.map(|(name, value)| format!("export {name}={value}\n")).concat());
    server.serve();
    let project = Repo::with(&server, "shop", &[("src/a", &lines(&[]))]);
    for setting in [
        "diff.noprefix true",
        "diff.mnemonicPrefix true",
        "diff.context 9",
        "color.ui always",
        "status.showUntrackedFiles no",
        "log.showSignature true",
        "merge.ff false",
        "branch.main.mergeOptions --squash",
        "core.splitIndex true",
        "core.untrackedCache true",
        "core.safecrlf true",
        "safe.bareRepository explicit",
    ] {
        project.sh(&format!("git config --global {setting}"));
    }
    let work = Work::new(&server, &project, "fix");
    goes_all_the_way(&work);
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project.git(&["config", "merge.verifySignatures", "true"]);
    work.commit("Unsigned", &[("src/c", "1\n")]);
    work.refuses(&["merge"], &["merge.verifySignatures", "Sign it"]);
}

#[test]
fn a_sparse_checkout_loses_nothing_that_lies_outside_it() {
    let server = with_boxed_agent();
    for index in ["--no-sparse-index", "--sparse-index"] {
        let project =
            Repo::with(&server, &format!("shop{index}"), &[("src/a", &lines(&[])), ("far/b", "1\n")]);
        project.git(&["sparse-checkout", "set", index, "src"]);
        let work = Work::new(&server, &project, "fix");
        assert!(!work.has("far"));
        goes_all_the_way(&work);
        work.write("beyond/new", "1\n");
        work.ok(&["commit", "-m", "Beyond the cone"]);
        work.ok(&["merge"]);
        assert_eq!(project.git(&["ls-tree", "-r", "--name-only", "main"]), "beyond/new\nfar/b\nsrc/a");
    }
}

#[test]
fn other_formats_of_refs_and_objects_work_and_their_counts_stay_fresh() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let server = with_boxed_agent();
        let project = Repo::empty(&server, "shop");
        project.sh("rm -r .git");
        if !project.try_git(&["init", "--initial-branch=main", format]) {
            eprintln!("this git has no {format}");
            continue;
        }
        project.commit("First", &[("src/a", &lines(&[]))]);
        let work = Work::new(&server, &project, "fix");
        goes_all_the_way(&work);

        let mut viewer = Viewer::connect(&server);
        let mut until = |wanted: &str| {
            let is_so = |task: &overpane_shared::workspace::Task| {
                task.git.as_ref().is_some_and(|git| git.summary() == wanted)
            };
            viewer.notices.clear();
            viewer.until_told(|notice| matches!(notice, Notice::Projects(all) if is_so(&all[0].tasks[1])));
        };
        until("");
        project.sh("git update-ref refs/heads/main $(git commit-tree -p main -m More main^{tree})");
        until("↓1");
        work.sh("git update-ref HEAD $(git commit-tree -p HEAD -m Own HEAD^{tree})");
        until("↑1 ↓1");
        work.commit("Ours", &[("src/a", "ours\n")]);
        project.commit("Theirs", &[("src/a", "theirs\n")]);
        work.sh("! git cherry-pick main");
        work.refuses(&["merge"], &["cherry-pick", "under way"]);
    }
}

#[test]
fn a_git_that_is_too_old_is_named_with_the_version_that_is_needed() {
    const OLD: &str = r#"#!/bin/sh
case " $* " in
    *" version "* | *" --version "*) echo 'git version 2.34.1' ;;
    *" merge-tree "*) echo 'usage: git merge-tree <base-tree> <branch1> <branch2>' >&2; exit 129 ;;
    *) PATH=${PATH#*/old:} exec git "$@" ;;
esac
"#;
    let mut server = Server::start();
    assert_has(&server.ok(&["doctor"]), &["git"]);
    let work = Work::new(&server, &Repo::with(&server, "shop", &[("a", "1\n")]), "fix");
    work.commit("Two", &[("a", "2\n")]);
    server.stop();
    program(&server, "old/git", OLD);
    server.env.insert("PATH".into(), format!("{}/old:{}", server.home().display(), server.env["PATH"]));
    server.write(".profile", format!("PATH={}\n", server.env["PATH"]));
    server.serve();
    Work::of(&server, TaskId(2)).refuses(&["merge"], &["2.34", "2.38"]);
    assert_has(&String::from_utf8_lossy(&server.cli(&["doctor"]).stdout), &["2.34", "2.38"]);
}

#[test]
fn a_push_that_needs_a_password_fails_at_once() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let work = Work::new(&server, &project, "fix");
    let remote = TcpListener::bind("127.0.0.1:0").unwrap();
    project.git(&["remote", "add", "origin", &format!("http://{}/shop", remote.local_addr().unwrap())]);
    std::thread::spawn(move || {
        for mut client in remote.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            let _ = client.write_all(b"HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm=\"shop\"\r\n\r\n");
        }
    });
    work.refuses(&["push"], &["not pushed", "credential helper"]);
}

#[test]
fn a_push_that_waits_in_silence_is_ended_with_all_that_it_started() {
    let server = Server::start();
    let project = Repo::with(&server, "shop", &[("a", "1\n")]);
    let work = Work::new(&server, &project, "fix");
    let waits = "#!/bin/sh\necho $$ >~/asking\nwhile [ -e ~/asking ]; do sleep 1; done\n";
    project.git(&["config", "core.sshCommand", program(&server, "ssh", waits).to_str().unwrap()]);
    project.git(&["remote", "add", "origin", "ssh://far.invalid/shop"]);
    work.refuses(&["push"], &["password"]);
    let asking = pid(project.sh("cat ~/asking").parse().unwrap());
    eventually(|| (!is_alive(asking)).then_some(()).ok_or("it still asks".to_owned()));
}
