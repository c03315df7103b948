//! Taking back what one turn did.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{prompts_taken, with_boxed_agent};
use serde_json::json;

use super::work::Work;
use super::{ODD, history, lines};
use crate::assert_has;

/// A task with `a` of numbered lines and these files, and its agent.
fn shop<'a>(server: &'a Server, files: &[(&str, &str)]) -> (Work<'a>, String) {
    let project = Repo::with(server, "shop", &[&[("a", &*lines(&[]))], files].concat());
    let work = Work::new(server, &project, "fix");
    let pane = work.agent("agent", "");
    (work, pane)
}

#[test]
fn it_keeps_what_others_did_since_and_can_itself_be_undone() {
    let server = with_boxed_agent();
    let (work, pane) = shop(&server, &[("b", "1\n")]);
    work.refuses(&["undo"], &["no turn"]);
    work.turn(&pane, "sed -i 1s/.*/first/ a");
    work.turn(&pane, "sed -i 10s/.*/second/ a; mkdir -p new/deep; echo 1 >new/deep/file");
    work.turn(&pane, "say Nothing to do");
    work.sh("sed -i 20s/.*/mine/ a; echo mine >b; echo mine >new/mine");
    let before = work.files();

    let undone = work.json(&["undo"]);
    assert_eq!((&undone["turn"], &undone["files"]), (&json!(2), &json!(["a", "new/deep/file"])));
    assert_eq!(work.read("a"), lines(&[(1, "first"), (20, "mine")]));
    assert_eq!((&*work.read("b"), work.has("new/mine"), work.has("new/deep")), ("mine\n", true, false));
    work.refuses(&["undo", "--turn", "2"], &["undone"]);
    work.refuses(&["undo", "--turn", "3"], &["turn 3"]);
    assert_has(&history(&server, "fix"), &["turn 2"]);

    work.take_back(&undone);
    assert_eq!((work.files(), work.turns()[1].undone_by), (before, None));
    work.ok(&["undo", "--turn", "1"]);
    assert_eq!(work.read("a"), lines(&[(10, "second"), (20, "mine")]));
    work.ok(&["undo"]);
    assert_eq!(work.read("a"), lines(&[(20, "mine")]));
    work.refuses(&["undo"], &["no turn"]);
}

#[test]
fn a_redo_keeps_later_changes_too_or_names_the_clash() {
    let server = with_boxed_agent();
    let (work, pane) = shop(&server, &[]);
    work.turn(&pane, "sed -i 1s/.*/first/ a; echo 1 >new");
    let undone = work.json(&["undo"]);
    work.sh("sed -i 20s/.*/mine/ a; echo mine >new");
    work.refuses(&["restore", &undone["checkpoint"].to_string(), "--only-removed"], &["turn 1", "new"]);
    work.sh("rm new");
    work.take_back(&undone);
    assert_eq!((work.read("a"), &*work.read("new")), (lines(&[(1, "first"), (20, "mine")]), "1\n"));
}

#[test]
fn an_ignored_file_that_the_turn_renamed_is_not_removed() {
    let server = with_boxed_agent();
    let (work, pane) = shop(&server, &[(".gitignore", ".env\n")]);
    work.sh("echo secret >.env; sleep 0.1");
    work.turn(&pane, "mv .env env.old; echo 1 >new");
    let undone = work.json(&["undo"]);
    assert_eq!((&undone["files"], &*work.read("env.old")), (&json!(["new"]), "secret\n"));
    assert_has(undone["caveats"][0].as_str().unwrap(), &["env.old"]);
}

#[test]
fn a_clash_changes_nothing_and_names_its_files() {
    let server = with_boxed_agent();
    let files = ["line", "deleted", "again", "data", "dir/file", "way"].map(|name| (name, "1\n"));
    let (work, pane) = shop(&server, &files);
    server.write("outside/file", "not the task's\n");
    for (turn, later, named) in [
        ("echo 2 >line", "echo 3 >line", "line"),
        ("echo 1 >made", "echo mine >>made", "made"),
        ("echo 2 >deleted", "rm deleted", "deleted"),
        ("rm again", "echo mine >again", "again"),
        (r"printf '\0\n\n\n\n\n2' >data", r"printf '\0\n\n\n\n\n3' >data", "data"),
        ("rm -r dir", "ln -s ~/outside dir", "dir"),
        ("rm way", "mkdir way; echo mine >way/mine.log; echo '*.log' >.gitignore", "way"),
    ] {
        work.turn(&pane, &format!("echo more >>a; {turn}"));
        work.sh(later);
        work.refuses(&["undo"], &[named]);
        let clash = work.ask("POST", "/undo", json!({}));
        assert_eq!((&clash["outcome"], clash["files"].as_array().unwrap().len()), (&json!("conflict"), 1));
    }
    assert_eq!(work.sh("cat ~/outside/file"), "not the task's");
}

#[test]
fn every_kind_of_change_is_undone_and_redone_to_the_byte() {
    let server = with_boxed_agent();
    let attributes = "*.txt text eol=lf\n*.up filter=up\n*.id ident\n";
    let files =
        [(ODD, "1\n"), (".gitattributes", attributes), ("run", "1\n"), ("file", "1\n"), ("dir/in", "1\n")];
    let (work, pane) = shop(&server, &files);
    work.sh(r"git config --global filter.up.clean 'tr a-z A-Z'; git config --global core.autocrlf input
        printf '\0\1' >data; printf '1\r\n2\n' >mixed.txt; echo low >a.up; echo '$Id: x $' >a.id
        echo 1 >secret; chmod 600 secret; cp -p secret key; ln -s run link; echo 1 >$'caf\351'; echo 1 >$'a\nb'");
    for script in [
        r"printf '\0\2' >data; printf '1\r\n3\n' >mixed.txt; echo lower >a.up; echo 1 >>a.id",
        "chmod +x run; echo 2 >secret",
        "rm key",
        "mkdir -p to/here; mv a to/here; mv run RUN",
        "ln -sfn nowhere link; rm data; ln -s link data",
        "rm -r file dir; mkdir file; echo 1 >file/in; echo 1 >dir",
        "rm -- -it* caf* a?b; touch ':(top)*' empty '\"quoted\"'",
    ] {
        let before = work.files();
        work.turn(&pane, script);
        let after = work.files();
        let undone = work.json(&["undo"]);
        assert_eq!(work.files(), before, "{script}");
        work.take_back(&undone);
        assert_eq!(work.files(), after, "{script}");
    }
}

#[test]
fn later_changes_to_a_files_other_lines_mode_or_name_are_no_clash() {
    let server = with_boxed_agent();
    let crlf = |changed: &[(usize, &str)]| lines(changed).replace('\n', "\r\n");
    let (work, pane) = shop(&server, &[("dos", &crlf(&[])), ("same", "1\n")]);
    work.turn(&pane, "sed -i 's/line 2\\b/two/' dos a; echo 2 >same; touch made");
    work.sh("sed -i 's/line 19/mine/' dos; chmod +x a; echo 1 >same; rm made");
    work.ok(&["undo"]);
    assert_eq!((work.read("dos"), work.sh("test -x a; cat a") + "\n"), (crlf(&[(19, "mine")]), lines(&[])));

    work.turn(&pane, "mv a moved");
    work.write("moved", lines(&[(20, "mine")]));
    work.ok(&["undo"]);
    assert_eq!((work.read("a"), work.has("moved")), (lines(&[(20, "mine")]), false));
}

#[test]
fn it_rewrites_no_commit_and_waits_for_what_is_under_way() {
    let server = with_boxed_agent();
    let (work, pane) = shop(&server, &[]);
    work.turn(&pane, "echo 2 >a; echo 1 >b; git add .; git commit -qm Committed");
    work.sh("echo 1 >mine; git add mine; git bisect start");
    work.refuses(&["undo"], &["under way"]);
    work.git(&["bisect", "reset"]);
    let refs = work.git(&["show-ref", "--head"]);
    work.ok(&["undo"]);
    assert_eq!((work.git(&["show-ref", "--head"]), work.read("a")), (refs, lines(&[])));
    assert_eq!(work.git(&["status", "--porcelain"]), " M a\n D b\nA  mine");
}

#[test]
fn what_the_turn_had_staged_does_not_slip_into_the_next_commit() {
    let server = with_boxed_agent();
    let (work, pane) = shop(&server, &[]);
    work.turn(&pane, "echo 2 >a; echo 1 >b; git add .");
    work.ok(&["undo"]);
    work.write("mine", "1\n");
    work.ok(&["commit", "-m", "Mine"]);
    assert_eq!(work.git(&["show", "--name-only", "--format="]), "mine");
}

#[test]
fn the_agent_is_told_once_with_its_next_prompt_even_after_a_crash() {
    let mut server = with_boxed_agent();
    let (work, pane) = shop(&server, &[]);
    work.turn(&pane, "echo 1 >regret");
    work.ok(&["undo"]);
    let id = work.id;
    server.crash();
    server.serve();
    let work = Work::of(&server, id);
    work.turn(&pane, "echo 1 >second");
    work.take_back(&work.json(&["undo"]));
    work.turn(&pane, "say Third");
    let taken = prompts_taken(&server);
    assert_has(taken[1].lines().find(|line| line.starts_with("[overpane:")).unwrap(), &["regret"]);
    assert_has(&taken[2], &["undid", "Then owner put these files back", "second"]);
    assert!(!taken[2].contains("regret"), "{taken:?}");
    assert_eq!(work.turns()[1].prompt.as_deref(), Some("echo 1 >second"));
}
