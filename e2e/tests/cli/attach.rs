//! `overpane attach`, with another pane as its plain terminal.

use overpane_e2e::server::Server;
use overpane_e2e::viewer::Viewer;
use overpane_shared::modes::MouseMode;
use overpane_shared::pane::Status;
use overpane_shared::row::Color;

use super::assert_has;

#[test]
fn attach_paints_drives_survives_a_restart_and_detaches() {
    let (mut server, outer) = (Server::start(), Server::start());
    let pane = server.shell();
    let terminal = outer.shell();
    outer.ok(&["resize", &terminal, "70x12"]);
    server.enter(&pane, r"clear; printf '\e[31mred\e[m 日本|\e[?1002h\n'");
    outer.enter(
        &terminal,
        &format!("OVERPANE_HOME={:?} {:?} attach {pane}; echo status $?", server.state(), server.program),
    );
    outer.wait_for(&terminal, "red 日本|\n$");
    server.wait_until(&pane, |pane| (pane.cols, pane.rows) == (70, 12));
    let mut viewer = Viewer::watching(&outer, &terminal);
    viewer.until(|viewer| viewer.screen(&terminal).head().modes.mouse == MouseMode::Drag);
    assert_eq!(viewer.screen(&terminal).rows()[0].runs[0].style.fg, Color::Indexed(1));

    outer.ok(&["resize", &terminal, "50x10"]);
    server.wait_until(&pane, |pane| pane.cols == 50);
    server.crash();
    outer.wait_for(&terminal, "keys are not sent");
    server.serve();
    outer.wait_for(&terminal, "red 日本|");
    outer.enter(&terminal, "echo $((6 * 7))");
    outer.wait_for(&terminal, "\n42\n");

    outer.ok(&["keys", &terminal, "ctrl+\\"]);
    viewer.until_shown(&terminal, "Detached from p1.\nstatus 0");
    assert_eq!(viewer.screen(&terminal).head().modes.mouse, MouseMode::Off);
    assert_eq!(server.show(&pane).status, Status::Running);
}

#[test]
fn attach_needs_a_terminal_and_ends_with_its_pane() {
    let server = Server::start();
    let pane = server.script("echo waiting; read; exit 3");
    assert_has(&server.fails(1, &["attach", &pane]), &["needs a terminal"]);
    let terminal = server.run(&["--", server.program.to_str().unwrap(), "attach", &pane]);
    server.wait_for(&terminal, "waiting");
    server.enter(&terminal, "");
    server.wait_for(&terminal, "p1 is exited (3).");
}
