//! Programs on real PTYs: their queries, modes, input and floods.

use std::fs;

use overpane_e2e::processes::{figure, parent, pid};
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::viewer::Viewer;
use overpane_shared::modes::{KittyFlags, Modes, MouseMode};

use super::{assert_has, program};

#[test]
fn a_banner_and_a_title_show_however_late_the_first_viewer_comes() {
    let mut server = Server::start();
    let pane = server.script(r"printf '\e]0;Fix it\abanner'; read");
    server.wait_for(&pane, "banner");
    server.stop();
    server.serve();
    assert!(Viewer::watching(&server, &pane).screen(&pane).text().starts_with("banner\n"));
    assert_eq!(server.panes()[0].title, "Fix it");
}

#[test]
fn queries_get_one_reply_each_in_order_with_any_number_of_viewers() {
    let server = Server::start();
    for count in [0, 1, 3] {
        let pane = server.script(r#"stty raw -echo; echo -n go; read -n1; printf '\e[6n\e[c\e[5n'; read -rd n all; echo -n "${all//$'\e'/E}|"; cat -v"#);
        server.wait_for(&pane, "go");
        let _viewers: Vec<Viewer> = (0..count).map(|_| Viewer::watching(&server, &pane)).collect();
        server.ok(&["send", &pane, "x"]);
        server.wait_for(&pane, "|");
        server.ok(&["send", &pane, "end"]);
        assert_eq!(server.wait_for(&pane, "end").trim_end(), "goE[1;3RE[?62;22;52cE[0|end");
    }
}

#[test]
fn queries_are_answered_with_no_server_at_all() {
    let mut server = Server::start();
    server.script(r"until [ -e go ]; do sleep 0.05; done; printf '\e[6n'; read -rsd R; touch answered");
    server.crash();
    server.write("go", "");
    eventually(|| fs::read(server.home().join("answered")).map_err(|error| error.to_string()));
}

#[test]
fn named_keys_follow_the_programs_modes_and_resize_reaches_it() {
    let server = Server::start();
    let pane = server.script(r"stty raw -echo; printf '\e[?1hgo'; cat -v");
    server.wait_for(&pane, "go");
    server.ok(&["keys", &pane, "up", "ctrl+c", "shift+tab", "enter"]);
    server.wait_for(&pane, "go^[OA^C^[[Z^M");
    assert_has(&server.fails(2, &["keys", &pane, "enterr"]), &["enterr"]);

    let shell = server.shell();
    server.ok(&["resize", &shell, "61x17"]);
    server.enter(&shell, "stty size");
    assert_eq!(server.wait_for(&shell, "17 61").lines().count(), 17);
    assert_has(&server.fails(2, &["resize", &shell, "0x0"]), &["0x0"]);
}

#[test]
fn modes_survive_a_reattach_but_not_the_death_of_their_program() {
    let mut server = Server::start();
    program(
        &server,
        "tui",
        "#!/bin/bash\nprintf '\\e[?1003;1006;1004h\\e[>1u\\e[?1049h\\e[>3uon'; read -s; kill -9 $$",
    );
    let pane = server.shell();
    server.enter(&pane, "./tui");
    server.wait_for(&pane, "on");
    server.crash();
    server.serve();
    let mut viewer = Viewer::watching(&server, &pane);
    let modes = viewer.screen(&pane).head().modes;
    assert_eq!(
        (modes.mouse, modes.kitty),
        (MouseMode::Motion, KittyFlags::DISAMBIGUATE | KittyFlags::EVENT_TYPES)
    );

    server.enter(&pane, "");
    viewer.until_shown(&pane, "Killed");
    server.enter(&pane, r"printf '\e[?1049l'; stty raw; echo GO; head -c1 | od -An -tx1");
    viewer.until(|viewer| viewer.screen(&pane).text().lines().any(|line| line.ends_with("GO")));
    assert_eq!(viewer.screen(&pane).head().modes, Modes::default());
    server.ok(&["keys", &pane, "ctrl+c"]);
    server.wait_for(&pane, " 03");
}

#[test]
fn a_megabyte_reaches_a_slow_reader_while_output_keeps_flowing() {
    let server = Server::start();
    let pane = server.script(
        "stty raw -echo; for ((n = 0; ; n++)); do printf 'tick %d\\r' $n; [ -e go ] && break; sleep 0.02; done; head -c 1000000 > got",
    );
    let mut viewer = Viewer::watching(&server, &pane);
    viewer.until_shown(&pane, "tick");
    let paste: Vec<u8> = (0..1_000_000u32).map(|at| b'a' + (at % 23) as u8).collect();
    viewer.type_in(&pane, paste.clone());
    viewer.catch_up();
    let before = viewer.frames;
    viewer.until(|viewer| viewer.frames > before + 10);
    server.write("go", "");
    server.wait_for_exit(&pane);
    assert!(fs::read(server.home().join("got")).unwrap() == paste);
}

#[test]
fn a_graphics_command_neither_reads_nor_deletes_the_file_that_it_names() {
    let server = Server::start();
    let file = server.write("tty-graphics-protocol-image", "abc");
    // A reply to either command would come before the one to the status query.
    let pane = server.script(
        r#"stty -echo; name=$(printf %s "$HOME/tty-graphics-protocol-image" | base64 -w0)
           printf '\e_Ga=T,i=1,f=24,s=1,v=1,t=%s;%s\e\\' t "$name" f "$name"; printf '\e[5n'; read -rd n; echo "got ${#REPLY}""#,
    );
    server.wait_for(&pane, "got 3\n");
    assert!(file.exists());
}

#[test]
fn endless_strings_and_queries_leave_the_keeper_small() {
    let server = Server::start();
    let pane = server.script(
        r#"stty raw -echo; for start in ']0;' _G Pq; do printf "\e$start"; head -c 40000000 /dev/zero | tr '\0' A; done
           printf '\e\\a'; yes $'\xcc\x81' | tr -d '\n' | head -c 200000; yes $'\e[999999999b' | head -n 200; echo done; sleep 1000"#,
    );
    server.wait_for(&pane, "done");
    // Most of a keeper's resident size is the binary's own pages, which an idle one has too.
    let idle = server.script("echo done; sleep 1000");
    server.wait_for(&idle, "done");
    let peak_kb = |pane| figure(parent(pid(server.show(pane).pid.unwrap())).unwrap(), "VmHWM").unwrap();
    let (busy, idle) = (peak_kb(&pane), peak_kb(&idle));
    assert!(busy < idle + 9_000, "{busy} kB, and {idle} kB idle");
}

#[test]
fn a_synchronized_update_shows_whole_or_after_its_timeout() {
    let server = Server::start();
    let pane = server.script(
        r"read -s; for n in {1..30}; do printf '\e[?2026h\e[Hopen '; sleep 0.01; printf '\e[Hwhole\e[?2026l %d' $n; done
          read -s; printf '\e[?2026h\e[Hnever closed'; read",
    );
    let mut viewer = Viewer::watching(&server, &pane);
    viewer.type_in(&pane, "\n");
    viewer.until(|viewer| {
        let text = viewer.screen(&pane).text();
        assert!(!text.contains("open"), "{text}");
        text.contains("whole 30")
    });
    viewer.type_in(&pane, "\n");
    viewer.until_shown(&pane, "never closed");
}

#[test]
fn history_keeps_ten_thousand_lines_unless_configured() {
    for (config, kept) in [("", 10_000), ("history_lines = 50", 50)] {
        let server = Server::start_configured(config);
        let pane = server.script("seq 20000; read");
        server.wait_for(&pane, "20000");
        let history = server.history(&pane);
        assert_eq!(history.lines().count(), kept + 36);
        assert!(history.starts_with(&format!("{}\n", 20_000 - 34 - kept)));
    }
}
