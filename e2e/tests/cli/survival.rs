//! Panes through crashes, upgrades, dead keepers and reboots.

use std::fs;

use overpane_e2e::processes::{is_alive, parent, pid};
use overpane_e2e::server::{Server, binary, eventually};
use overpane_e2e::viewer::{Viewer, id};
use overpane_shared::modes::Modes;
use overpane_shared::pane::{Happening, Status};
use overpane_shared::search::Search;
use overpane_shared::socket::{Request, Rows};
use rustix::process::{Signal, kill_process};

use super::{assert_has, types};

#[test]
fn what_happens_while_no_server_runs_is_delivered_once() {
    let mut server = Server::start();
    let wait = "until [ -e go ]; do sleep 0.05; done";
    let living = server.script(&format!(
        r"printf '\e]9;before\a'; seq 50; {wait}; seq 51 99; printf '\e]9;gap\a\e]0;T\a'; touch said; read"
    ));
    let ending = server.script(&format!("{wait}; echo bye; exit 7"));
    server.wait_for(&living, "50");
    let (before, cursor) = (server.panes(), server.cursor());
    server.crash();
    server.write("go", "");
    eventually(|| {
        let over = server.home().join("said").exists() && !is_alive(pid(before[1].pid.unwrap()));
        over.then_some(()).ok_or_else(|| "the scripts".into())
    });
    for _ in 0..2 {
        server.serve();
        let pane = server.wait_until(&living, |pane| pane.title == "T");
        assert_eq!((pane.status, pane.pid), (Status::Running, before[0].pid));
        assert_eq!(
            server.history(&living).trim_end(),
            (1..100).map(|n| n.to_string()).collect::<Vec<_>>().join("\n")
        );
        assert_eq!(server.wait_for_exit(&ending).exit_code, Some(7));
        assert!(server.read(&ending).starts_with("bye\n"));
        let mut events = server.events(Some(&cursor));
        events.sort_by_key(|event| event.pane);
        let gap = Happening::Notification { title: String::new(), body: "gap".into() };
        assert_eq!(
            events.into_iter().map(|event| event.what).collect::<Vec<_>>(),
            [gap, Happening::Exited { exit_code: 7 }]
        );
        server.crash();
    }
}

#[test]
fn panes_start_and_are_adopted_while_the_binary_is_replaced() {
    let mut server = Server::prepare();
    let install = |server: &Server, name: &str| {
        let path = server.home().join(name);
        assert!(std::process::Command::new("cp").arg(binary()).arg(&path).status().unwrap().success());
        path
    };
    server.program = install(&server, "old");
    server.serve();
    let first = server.shell();
    fs::remove_file(&server.program).unwrap();
    server.program = install(&server, "new");
    let second = server.shell();
    let before = server.panes();
    server.stop();
    server.serve();
    assert_eq!(
        server.panes().iter().map(|pane| pane.pid).collect::<Vec<_>>(),
        [before[0].pid, before[1].pid]
    );
    for pane in [first, second] {
        server.enter(&pane, "echo $((6 * 7))");
        server.wait_for(&pane, "42");
    }
}

#[test]
fn a_dead_keeper_costs_its_own_pane_which_says_so_and_keeps_its_screen() {
    let server = Server::start();
    let (victim, bystander) = (server.shell(), server.shell());
    let mut viewer = Viewer::watching(&server, &victim);
    server.enter(&victim, "echo $((6 * 7))");
    viewer.until_shown(&victim, "42");
    kill_process(parent(pid(server.show(&victim).pid.unwrap())).unwrap(), Signal::KILL).unwrap();
    let pane = server.wait_until(&victim, |pane| pane.status == Status::Dormant);
    assert_has(&pane.note.unwrap(), &["keeper"]);
    assert_has(&server.read(&victim), &["42"]);
    assert_eq!(server.show(&bystander).status, Status::Running);
    server.ok(&["resume", &victim]);
    viewer.until(|viewer| viewer.screen(&victim).text().contains("started again ──\n$"));
    assert_has(&viewer.screen(&victim).text(), &["42"]);
}

#[test]
fn a_stopped_keeper_holds_up_no_other_pane_and_is_not_taken_for_dead() {
    let mut server = Server::start();
    let (stopped, other) = (server.shell(), server.shell());
    let keeper = parent(pid(server.show(&stopped).pid.unwrap())).unwrap();
    kill_process(keeper, Signal::STOP).unwrap();
    server.crash();
    server.serve();
    assert!(server.panes().iter().all(|pane| pane.status == Status::Running));
    server.read(&other);
    kill_process(keeper, Signal::CONT).unwrap();
    server.enter(&stopped, "echo $((6 * 7))");
    server.wait_for(&stopped, "42");
}

#[test]
fn after_a_shutdown_panes_are_dormant_searchable_and_resume_below_their_history() {
    let mut server = Server::start();
    server.write("project/file", "");
    server.env.insert("SECRET".into(), "hunter2".into());
    let pane = server.run(&["--size", "70x10", "--env", "GIVEN=kept", "--", "bash"]);
    server.env.remove("SECRET");
    server.enter(
        &pane,
        r"cd project; seq -f line%g 100; printf '\e[?1049h\e[?1003h\e[>1ufull %s\n' screen; read",
    );
    let screen = server.wait_for(&pane, "full screen");
    let done = server.script("exit 3");
    server.wait_for_exit(&done);
    server.reboot();

    let dormant = server.show(&pane);
    assert_eq!((dormant.status, dormant.pid, dormant.cols), (Status::Dormant, None, 70));
    assert_eq!((server.read(&pane), server.show(&done).exit_code), (screen, Some(3)));
    let mut viewer = Viewer::watching(&server, &pane);
    assert_eq!(viewer.screen(&pane).head().modes, Modes::default());
    let search = Search { pattern: r"line\d+$".into(), regex: true, match_case: true };
    viewer.send(Request::Search { pane: id(&pane), id: 1, search });
    viewer.until(|viewer| !viewer.answers.is_empty());
    assert!(
        matches!(&viewer.answers[0], Rows::Found { result: Ok(found), .. } if found.matches.len() == 100)
    );
    let grep = std::process::Command::new("grep")
        .args(["-rlD", "skip", "hunter2"])
        .arg(server.state())
        .output()
        .unwrap();
    assert_eq!(grep.status.code(), Some(1), "{grep:?}");

    assert_eq!(server.ok(&["resume", "--all"]), format!("{pane}\n"));
    assert_has(&server.fails(1, &["resume", &pane]), &["still running"]);
    server.enter(&pane, "echo \"[$GIVEN:$SECRET:${PWD##*/}]\"");
    server.wait_for(&pane, "[kept::project]");
    let history = server.history(&pane);
    let places = ["\nline1\n", "\nline100\n", "full screen", "started again", "[kept"]
        .map(|text| history.find(text).unwrap());
    assert!(places.is_sorted(), "{history}");
    assert_eq!(types(&server.events(None)), ["launched", "launched", "exited", "dormant", "resumed"]);
}

#[test]
fn after_a_power_cut_the_last_save_is_there_and_one_cut_off_midway_does_no_harm() {
    let mut server = Server::start();
    let pane = server.script("seq 100; echo saved; read");
    let rows = server.state().join("panes/p1/rows");
    let saved = eventually(|| {
        fs::read(&rows)
            .ok()
            .filter(|bytes| bytes.windows(5).any(|at| at == b"saved"))
            .ok_or_else(|| "no save".into())
    });
    server.power_off(Signal::KILL);
    // What a save leaves when the power goes before its rename.
    fs::write(rows.with_extension("new"), &saved[..saved.len() / 2]).unwrap();
    server.serve();
    assert_eq!(server.show(&pane).status, Status::Dormant);
    assert!(server.history(&pane).starts_with("1\n2\n"));
    server.ok(&["resume", &pane]);
    server.wait_until(&pane, |_| server.history(&pane).matches("saved").count() == 2);
    server.reboot();
    assert_eq!(server.history(&pane).matches("saved").count(), 2);
}

#[test]
fn damaged_rows_are_reported_and_set_aside_and_the_pane_can_still_resume() {
    let mut server = Server::start();
    let pane = server.shell();
    server.power_off(Signal::TERM);
    let rows = server.write("state/panes/p1/rows", "overpane rows 1\n\x7f");
    server.serve();
    assert_has(&server.show(&pane).note.unwrap(), &["cannot be read"]);
    assert_has(&server.fails(1, &["read", &pane, "--history"]), &["damaged"]);
    server.ok(&["resume", &pane]);
    server.wait_for(&pane, "$");
    assert!(rows.with_extension("unreadable").exists());
}
