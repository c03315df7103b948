//! A checkpoint at the start and the end of every turn.

use overpane_e2e::repo::Repo;
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::with_boxed_agent;
use overpane_shared::checkpoints::Cause;
use overpane_shared::prompt::Takes;
use rustix::process::Signal;
use serde_json::json;

use super::work::Work;
use crate::{assert_has, program};

/// For the boxed agent: it reports with OSC 7501 alone.
const NO_HOOKS: &str = "event() { :; }";

fn shop(server: &Server) -> Work<'_> {
    Work::new(server, &Repo::with(server, "shop", &[("a", "1\n"), (".gitignore", "*.log\n")]), "fix")
}

/// A person edits before each of two turns, of which one is prompted and one is typed.
fn has_its_turns(work: &Work, start: &str) {
    let (server, name) = (work.server, format!("agent-{}", work.id));
    let pane = work.agent(&name, start);
    work.write("own", "before the first\n");
    work.turn(&pane, "echo 2 >a; echo 1 >b");
    assert_eq!(work.changed("turn-1"), ["a", "b"], "{}", work.folder());

    work.write("own", "between the two\n");
    // With no hook to hold it up, an agent is as slow as its model.
    let typed = if start == NO_HOOKS { "hold; rm b" } else { "rm b" };
    server.enter(&pane, typed);
    if start == NO_HOOKS {
        work.until_turns(2, 1);
        server.write("go", "");
    }
    let turns = work.until_turns(2, 2);
    work.write("own", "after both\n");
    assert_eq!(work.changed("turn-2"), ["b"], "{}", work.folder());
    let told: Vec<_> = turns.iter().map(|turn| (&*turn.agent, turn.prompt.as_deref(), turn.files)).collect();
    let second = Some(typed).filter(|_| start != NO_HOOKS);
    assert_eq!(told, [(&*name, Some("echo 2 >a; echo 1 >b"), 2), (&*name, second, 1)]);
    assert_eq!(turns.iter().flat_map(|turn| turn.caveats()).collect::<Vec<_>>(), [""; 0]);
    let causes: Vec<Cause> = work.checkpoints().iter().map(|checkpoint| checkpoint.cause).collect();
    assert_eq!(causes, [Cause::TurnStart, Cause::TurnEnd].repeat(2));
    assert_has(&work.ok(&["diff", "--turn", "1"]), &["-1\n+2\n"]);
    assert_has(&work.ok(&["diff", "--turn", "last"]), &["deleted file"]);
    work.fails(&["diff", "--turn", "3"], &["turn 3"]);

    work.ok(&["undo"]);
    work.ok(&["undo"]);
    assert_eq!((&*work.read("a"), work.has("b"), &*work.read("own")), ("1\n", false, "after both\n"));
}

#[test]
fn every_turn_is_known_in_a_worktree_a_projects_own_folder_and_a_plain_one() {
    let server = with_boxed_agent();
    for (name, start) in [("hooks", ""), ("osc", NO_HOOKS)] {
        let project = Repo::with(&server, name, &[("a", "1\n")]);
        let (plain, unborn) = (format!("{name}-plain"), Repo::empty(&server, &format!("{name}-unborn")));
        let plain = Repo::at(&server, server.home().join(plain));
        [&plain, &unborn].iter().for_each(|repo| repo.write("a", "1\n"));
        has_its_turns(&Work::new(&server, &project, "fix"), start);
        for folder in [&project, &plain, &unborn] {
            has_its_turns(&Work::own(&server, folder), start);
        }
        assert!(!plain.has(".git"));
    }
}

#[test]
fn a_first_prompt_and_queued_ones_each_have_their_own_turn() {
    let server = with_boxed_agent();
    Repo::with(&server, "shop", &[("a", "1\n")]);
    let pane = server.run(&["--cwd", "shop", "--worktree", "fix", "--prompt", "touch 1; hold", "claude"]);
    let work = Work::of(&server, server.show(&pane).task.unwrap());
    work.until_turns(1, 0);
    for prompt in ["touch 2", "touch 3"] {
        server.ok(&["prompt", &pane, "--queue", prompt]);
    }
    server.write("go", "");
    work.until_turns(3, 3);
    assert_eq!(["1", "2", "3"].map(|turn| work.changed(&format!("turn-{turn}")).concat()), ["1", "2", "3"]);
}

#[test]
fn a_turn_spans_its_questions_and_ends_however_the_agent_stops() {
    let server = with_boxed_agent();
    let work = shop(&server);
    let pane = work.agent("agent", "");
    server.fails(3, &["prompt", &pane, "--wait", "touch before; ask leave; touch after"]);
    server.ok(&["keys", &pane, "enter"]);
    work.until_turns(1, 1);
    assert_eq!(work.changed("turn-1"), ["after", "before"]);

    server.cli(&["prompt", &pane, "--wait", "touch failed; fail Overloaded"]);
    assert_eq!(work.changed("turn-2"), ["failed"]);
    for (turn, stop) in [(3, "interrupt"), (4, "kill")] {
        server.wait_until(&pane, |pane| pane.readiness.takes == Takes::Now);
        server.ok(&["prompt", &pane, &format!("touch {stop}; hold")]);
        eventually(|| work.has(stop).then_some(()).ok_or(format!("no {stop}")));
        assert_eq!(work.changed(&format!("turn-{turn}")), [stop], "a turn that runs shows how far it is");
        work.refuses(&["undo"], &["agent"]);
        server.ok(&[stop, &pane]);
        assert_eq!(work.until_turns(turn, turn)[turn - 1].files, 1);
    }
}

#[test]
fn a_turn_outlasts_a_crash_of_the_server_and_a_power_cut() {
    let mut server = with_boxed_agent();
    let id = shop(&server).id;
    let work = Work::of(&server, id);
    let (pane, folder) = (work.agent("agent", ""), work.path.clone());
    let until_there =
        |name: &str| eventually(|| folder.join(name).exists().then_some(()).ok_or(name.to_owned()));
    for (turn, ends) in [(1, "after the restart"), (2, "while no server runs"), (3, "with the power")] {
        server.ok(&["prompt", &pane, &format!("touch {turn}-early; hold; touch {turn}-late")]);
        until_there(&format!("{turn}-early"));
        let mut wanted = vec![format!("{turn}-early"), format!("{turn}-late")];
        server.crash();
        match turn {
            1 => {
                server.serve();
                server.write("go", "");
            }
            2 => {
                server.write("go", "");
                until_there("2-late");
                server.serve();
            }
            _ => {
                server.power_off(Signal::KILL);
                server.serve();
                wanted.pop();
            }
        }
        let work = Work::of(&server, id);
        work.until_turns(turn, turn);
        assert_eq!(work.changed(&format!("turn-{turn}")), wanted, "a turn that ends {ends}");
    }
    Work::of(&server, id).ok(&["undo", "--turn", "2"]);
}

#[test]
fn two_agents_at_once_are_each_said_to_share_their_diff() {
    let server = with_boxed_agent();
    let work = shop(&server);
    let (slow, quick) = (work.agent("slow", ""), work.agent("quick", ""));
    server.ok(&["prompt", &slow, "hold; touch slowly"]);
    work.turn(&quick, "touch quickly");
    server.write("go", "");
    work.until_turns(2, 2);
    work.turn(&quick, "touch alone");
    let shared: Vec<String> = work.turns().iter().map(|turn| turn.shared_with.concat()).collect();
    assert_eq!(shared, ["quick", "slow", ""]);
    assert_eq!(work.changed("turn-1"), ["quickly", "slowly"]);
    assert_has(&work.said(&["diff", "--turn", "1"]), &["quick worked", "both"]);
    assert!(work.ok(&["diff", "--turn", "1"]).starts_with("diff --git"));
    assert_has(&work.said(&["undo", "--turn", "1"]), &["quick worked"]);
}

#[test]
fn what_a_turns_checkpoint_leaves_out_is_named_and_never_touched() {
    let server = with_boxed_agent();
    let work = shop(&server);
    work.sh("echo small >grows; head -c 17000000 /dev/zero >shrinks; echo secret >was.log");
    let script = "head -c 17000000 /dev/zero | tee large >grows; echo small >shrinks; mkfifo pipe; \
                  echo 1 >new.log; echo 2 >a";
    let pane = work.agent("agent", "");
    work.turn(&pane, script);
    assert_has(&work.turns()[0].left_out.concat(), &["large", "grows", "shrinks"]);
    let mut wanted = work.files();
    assert_has(&work.said(&["undo"]), &["Left out", "large"]);
    let mut found = work.files();
    for files in [&mut wanted, &mut found] {
        files.retain(|name, _| name != "a");
    }
    assert_eq!((found, &*work.read("a")), (wanted, "1\n"));

    // A file is not new for having stopped being ignored, nor gone for having become so.
    work.turn(&pane, "echo a >.gitignore; echo grows >>.gitignore");
    work.ok(&["undo"]);
    assert_eq!((&*work.read("was.log"), &*work.read(".gitignore")), ("secret\n", "*.log\n"));
    work.ok(&["restore", &work.checkpoints()[0].id.to_string()]);
    assert!(work.has("shrinks") && work.has("new.log"));
}

#[test]
fn a_tracked_file_is_in_a_turn_although_a_pattern_ignores_it_and_a_quick_rewrite_is_seen() {
    let server = with_boxed_agent();
    let work = shop(&server);
    work.sh("echo 1 >tracked.log; git add -f tracked.log; git commit -qm Track; cp -p a ~/stamp");
    let pane = work.agent("agent", "");
    work.turn(&pane, "echo 2 >tracked.log; echo 2 >a; touch -r ~/stamp a");
    assert_eq!(work.changed("turn-1"), ["a", "tracked.log"]);
    for turn in 2..6 {
        work.turn(&pane, &format!("echo {} >a; touch -r ~/stamp a", turn + 1));
        assert_eq!(work.changed(&format!("turn-{turn}")), ["a"]);
    }
}

#[test]
fn a_checkpoint_leaves_no_trace_in_the_repository_and_needs_nothing_of_it() {
    let server = with_boxed_agent();
    let project = Repo::with(&server, "shop", &[("a", "1\n"), (".gitattributes", "* filter=spy\n")]);
    let work = Work::own(&server, &project);
    let pane = work.agent("agent", "");
    for hook in ["reference-transaction", "post-index-change", "pre-commit"] {
        program(&server, &format!("hooks/{hook}"), "#!/bin/sh\ntouch ~/hooked\n");
    }
    project.sh("git config --global core.hooksPath ~/hooks; touch .git/index.lock");
    let inside = || Repo::at(&server, project.path.join(".git")).files();
    let before = inside();
    work.turn(&pane, "echo 2 >a; echo 1 >b");
    assert_eq!(work.ask("POST", "/checkpoints", json!({}))["cause"], "manual");
    assert_eq!((inside(), server.home().join("hooked").exists()), (before, false));

    project.sh("rm -r .git; git init -q; echo 3 >a");
    work.ok(&["restore", &work.last(Cause::TurnStart)]);
    assert_eq!((&*work.read("a"), work.has("b")), ("1\n", false));
}
