//! What a pane keeps through resizes, and how it measures text for each kind of program.

use overpane_e2e::processes::{figure, parent, pid};
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{boxed, with_boxed_agent};
use overpane_e2e::viewer::{Viewer, fit, id};
use overpane_shared::socket::Request;
use serde_json::json;

/// Each is two code points, which shells count as one column and agents as two.
const EMOJI: &str = "❤️✔️⚠️";

fn until_cursor(server: &Server, pane: &str, col: u16) {
    Viewer::watching(server, pane).until(|viewer| viewer.screen(pane).head().cursor.col == col);
}

#[test]
fn a_narrow_size_loses_no_line_of_history_also_across_a_reboot() {
    let mut server = Server::start();
    let pane = server.script("seq -f %0110g 9000; echo end; sleep 1000");
    server.wait_for(&pane, "end");
    let whole = server.history(&pane);
    assert_eq!(whole.lines().filter(|line| line.len() == 110).count(), 9000);
    for size in ["45x36", "120x36"] {
        server.ok(&["resize", &pane, size]);
    }
    assert!(server.history(&pane) == whole);
    server.ok(&["resize", &pane, "45x36"]);
    server.reboot();
    assert!(server.history(&pane).replace('\n', "") == whole.replace('\n', ""));
}

#[test]
fn the_smallest_size_takes_no_more_than_twice_the_memory_of_a_large_one() {
    let server = Server::start();
    for (size, width) in [("250x60", 250), ("1000x500", 1000)] {
        let script = format!("seq -f %0{width}g 11000; echo end; read; echo on; read");
        let pane = server.run(&["--size", size, "--", "bash", "-c", &script]);
        server.wait_for(&pane, "end");
        let keeper = parent(pid(server.show(&pane).pid.unwrap())).unwrap();
        let before = figure(keeper, "VmHWM").unwrap();
        server.ok(&["resize", &pane, "2x1"]);
        server.enter(&pane, "");
        server.ok(&["resize", &pane, size]);
        server.wait_for(&pane, "on");
        let after = figure(keeper, "VmHWM").unwrap();
        assert!(after < 2 * before, "{after} kB after {before} kB at {size}");
    }
}

#[test]
fn vim_shows_emoji_that_it_counts_as_one_column() {
    let server = Server::start();
    server.write("notes", "status: ❤️, ✔️.\n");
    let pane = server.run(&["--env", "LC_ALL=C.UTF-8", "--", "vim", "-u", "NONE", "notes"]);
    server.wait_for(&pane, "status: ❤️, ✔️.\n");
    server.ok(&["send", &pane, "$r!"]);
    server.wait_for(&pane, "status: ❤️, ✔️!\n");
}

#[test]
fn in_bash_the_line_that_shows_is_the_line_that_runs() {
    let server = Server::start();
    let pane = server.run(&["--env", "LC_ALL=C.UTF-8", "--", "bash"]);
    server.wait_for(&pane, "$");
    server.ok(&["send", &pane, &format!("echo a{EMOJI}")]);
    until_cursor(&server, &pane, 11);
    server.ok(&["keys", &pane, "backspace", "backspace", "backspace"]);
    server.enter(&pane, "b");
    assert_eq!(server.wait_for(&pane, "\nab").lines().next(), Some("$ echo ab"));
}

#[test]
fn an_agent_counts_clusters_whether_it_is_launched_or_typed_into_a_shell() {
    let server = with_boxed_agent();
    let (launched, shell) = (boxed(&server, &[]), server.shell());
    server.enter(&shell, "claude");
    server.wait_for(&shell, "Try something");
    for pane in [launched, shell] {
        server.enter(&pane, &format!("draw '{EMOJI}|'; key"));
        until_cursor(&server, &pane, 7);
    }
}

#[test]
fn a_pane_names_the_program_that_holds_its_terminal() {
    let server = Server::start();
    let pane = server.shell();
    server.enter(&pane, "vim -u NONE");
    server.wait_until(&pane, |pane| pane.foreground.as_deref() == Some("vim"));
    server.enter(&pane, ":q");
    server.wait_until(&pane, |pane| pane.foreground.is_none());
}

#[test]
fn a_launchs_look_answers_the_first_query_also_after_a_restart() {
    let server = Server::start();
    let script = r#"stty -echo; printf '\e]11;?\a\e[16t'; read -rd t all; echo "${all//[$'\e\a']/ }."; read"#;
    let look = json!({"is_dark": false, "cell": {"width": 9, "height": 21}});
    let launch = json!({"argv": ["bash", "-c", script], "cwd": server.home(), "look": look});
    assert!(server.post("/panes", &launch).0 < 300);
    server.wait_for("p1", "rgb:ffff/ffff/ffff  [6;21;9.");
    server.ok(&["restart", "p1"]);
    overpane_e2e::server::eventually(|| {
        let text = server.history("p1");
        if text.matches("rgb:ffff/ffff/ffff").count() == 2 { Ok(()) } else { Err(text) }
    });
}

#[test]
fn a_size_that_was_borrowed_from_a_command_goes_back_when_its_viewer_leaves() {
    let server = Server::start();
    let pane = server.run(&["--size", "166x50", "cat"]);
    let mut phone = Viewer::watching(&server, &pane);
    phone.send(Request::TakeOver { pane: id(&pane), fit: fit("40x20") });
    server.wait_until(&pane, |pane| pane.cols == 40);
    drop(phone);
    server.wait_until(&pane, |pane| (pane.cols, pane.rows) == (166, 50));
}
