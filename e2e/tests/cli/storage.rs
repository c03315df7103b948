//! The state folder through damage and a full disk.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{boxed, prompts_taken, typed, wait_for_agent, with_boxed_agent};
use overpane_e2e::viewer::Viewer;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::Status;
use overpane_shared::socket::Notice;

use super::{assert_has, program, types};

fn problems(server: &Server) -> Vec<String> {
    let mut viewer = Viewer::connect(server);
    viewer.until(|viewer| !viewer.notices.is_empty());
    let Notice::Hello(hello) = viewer.notices.remove(0) else { panic!("no hello") };
    hello.problems
}

fn set_aside(server: &Server) -> Vec<Vec<u8>> {
    let paths = fs::read_dir(server.state()).unwrap().map(|entry| entry.unwrap().path());
    let is_aside =
        |path: &PathBuf| path.to_str().is_some_and(|name| name.contains(".damaged-") && name.ends_with('Z'));
    paths.filter(is_aside).map(|path| fs::read(path).unwrap()).collect()
}

#[test]
fn a_corrupt_database_is_set_aside_and_the_backup_restored_with_every_pane() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes[..16].fill(0), |bytes| bytes[8192..].fill(0x55), Vec::clear];
    for damage in damages {
        let mut server = Server::start();
        let (old, removed) = (server.shell(), server.shell());
        server.stop();
        let (database, backup) =
            (server.state().join("overpane.db"), server.state().join("overpane.db.backup"));
        let early_backup = fs::read(&backup).unwrap();
        server.serve();
        let new = server.shell();
        server.ok(&["rm", "--force", &removed]);
        let before = server.events(None);
        server.stop();
        fs::write(&backup, early_backup).unwrap();
        drop(
            rusqlite::Connection::open(&database)
                .and_then(|db| db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")),
        );
        let mut bytes = fs::read(&database).unwrap();
        damage(&mut bytes);
        fs::write(&database, &bytes).unwrap();

        server.serve();
        assert!(set_aside(&server) == [bytes]);
        assert_has(&problems(&server).concat(), &["damaged", "last good copy"]);
        let panes: Vec<_> =
            server.panes().into_iter().map(|pane| (pane.id.to_string(), pane.status)).collect();
        assert_eq!(panes, [(old, Status::Running), (new, Status::Running)]);
        let after = server.events(None);
        assert_eq!(after[..2], before[..2]);
        assert!(after[2..].iter().all(|event| before.iter().all(|lost| lost.cursor != event.cursor)));
        assert_eq!(types(&server.events(Some(&before[2].cursor))), ["gap", "snapshot"]);
    }
}

#[test]
fn after_a_restore_an_agent_has_its_present_state_and_no_prompt_or_id_comes_twice() {
    let mut server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    server.ok(&["prompt", &pane, "hold"]);
    server.ok(&["prompt", "--queue", &pane, "say once"]);
    server.stop();
    let backup = server.state().join("overpane.db.backup");
    let early_backup = fs::read(&backup).unwrap();
    server.serve();
    server.write("go", "");
    eventually(|| (prompts_taken(&server).len() == 2).then_some(()).ok_or("it is queued".to_owned()));
    server.wait_until(&pane, |pane| pane.queue.prompts.is_empty());
    wait_for_agent(&server, &pane, "claude", AgentState::Done);
    let removed = server.shell();
    server.ok(&["rm", "--force", &removed]);
    server.stop();
    fs::write(&backup, early_backup).unwrap();
    server.write("state/overpane.db", "rubbish, and enough of it to be looked at");

    // The second start finds a sound database.
    for _ in 0..2 {
        server.serve();
        wait_for_agent(&server, &pane, "claude", AgentState::Done);
        assert_has(&server.show(&pane).queue.paused.unwrap(), &["restored"]);
        server.stop();
    }
    server.serve();
    assert_ne!(server.shell(), removed);
    assert_eq!(prompts_taken(&server), ["hold", "say once"]);
}

#[test]
fn a_stop_lets_the_prompt_that_is_being_typed_go_in() {
    let mut server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    server.ok(&["prompt", &pane, "hold"]);
    server.ok(&["prompt", "--queue", &pane, "say next"]);
    server.write("go", "");
    eventually(|| typed(&server).contains("say next").then_some(()).ok_or("it is queued".to_owned()));
    server.stop();
    assert_eq!(prompts_taken(&server), ["hold", "say next"]);
    server.serve();
    assert_eq!(server.show(&pane).queue, Default::default());
}

#[test]
fn with_no_good_backup_either_the_panes_are_still_found() {
    let mut server = Server::start();
    let (running, ended) = (server.shell(), server.script("echo bye; exit 4"));
    server.wait_for_exit(&ended);
    server.ok(&["kill", &ended]);
    server.stop();
    for file in ["overpane.db", "overpane.db.backup"] {
        server.write(&format!("state/{file}"), "rubbish, and enough of it to be looked at");
    }
    drop(fs::remove_file(server.state().join("overpane.db-wal")));
    server.serve();
    assert_eq!(set_aside(&server).len(), 2);
    assert_has(&problems(&server).concat(), &["no good copy"]);
    assert_eq!((server.show(&running).status, server.show(&ended).exit_code), (Status::Running, Some(4)));
    assert_eq!(server.shell(), "p103");
}

#[test]
fn the_backup_follows_the_database_while_the_server_runs() {
    let server = Server::start();
    server.shell();
    eventually(|| {
        let flags = rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY;
        let backup = rusqlite::Connection::open_with_flags(server.state().join("overpane.db.backup"), flags);
        backup
            .and_then(|db| db.query_row("SELECT id FROM panes", [], |row| row.get::<_, u32>(0)))
            .map_err(|e| e.to_string())
    });
}

#[test]
fn a_server_that_stops_leaves_the_whole_database_in_one_file() {
    let mut server = Server::start();
    server.shell();
    server.stop();
    let copy = server.home().join("copy.db");
    fs::copy(server.state().join("overpane.db"), &copy).unwrap();
    let copy = rusqlite::Connection::open(copy).unwrap();
    assert_eq!(copy.query_row("SELECT count(*) FROM panes", [], |row| row.get(0)), Ok(1));
}

#[test]
fn a_database_from_a_newer_release_is_refused_and_left_alone() {
    let mut server = Server::start();
    server.stop();
    let database = server.state().join("overpane.db");
    rusqlite::Connection::open(&database).unwrap().execute_batch("PRAGMA user_version = 999").unwrap();
    let before = fs::read(&database).unwrap();
    assert_has(
        &server.fails(1, &["serve", "--no-open", "--listen", "127.0.0.1:0"]),
        &["newer release", "999", "Upgrade"],
    );
    assert!(fs::read(&database).unwrap() == before);
}

#[test]
fn state_files_are_readable_by_their_owner_alone() {
    let mut server = Server::start();
    server.shell();
    server.reboot();
    server.shell();
    let open =
        Command::new("find").arg(server.state()).args(["-perm", "/077", "!", "-type", "l"]).output().unwrap();
    assert_eq!((open.status.code(), String::from_utf8(open.stdout).unwrap()), (Some(0), String::new()));
}

/// A small file system over the state folder, in a mount namespace that every command of the server enters.
struct SmallDisk {
    holder: Child,
    filler: PathBuf,
}

impl SmallDisk {
    fn under(server: &mut Server) -> Self {
        let state = server.state();
        fs::create_dir(&state).unwrap();
        let mut holder = Command::new("unshare");
        holder.args([
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            "mount -t tmpfs -o size=4m none \"$0\" && echo up && read _",
        ]);
        let mut holder = holder.arg(&state).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        assert_eq!(BufReader::new(holder.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "up");
        let enter = format!("nsenter -t {} -U -m --preserve-credentials --wdns=\"$HOME\"", holder.id());
        server.program =
            program(server, "inside", &format!("#!/bin/sh\nexec {enter} {:?} \"$@\"", server.program));
        let filler = PathBuf::from(format!("/proc/{}/root{}/filler", holder.id(), state.display()));
        Self { holder, filler }
    }

    fn fill(&self) {
        let mut file = fs::File::create(&self.filler).unwrap();
        while file.write_all(&[0; 4096]).is_ok() {}
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        drop(self.holder.stdin.take());
        let _ = self.holder.wait();
    }
}

#[test]
fn on_a_full_disk_terminals_keep_running_the_failure_shows_and_nothing_is_lost() {
    let mut server = Server::prepare();
    let disk = SmallDisk::under(&mut server);
    server.serve();
    let (shell, ending) = (server.shell(), server.script("read; seq 3000; exit 5"));
    disk.fill();
    server.enter(&shell, "seq 3000");
    server.enter(&ending, "");
    assert_has(&server.wait_for_exit(&ending).note.unwrap(), &["cannot be saved", "No space left"]);
    assert_has(&server.ok(&["doctor"]), &["Changes cannot be saved", "disk is full"]);
    assert_has(&server.fails(1, &["rename", &shell, "new"]), &["disk is full"]);
    assert_has(&server.fails(1, &["run", "--", "sh"]), &["No space left"]);
    server.enter(&shell, "echo $((6 * 7))");
    server.wait_for(&shell, "\n42\n");
    server.crash();
    server.serve();
    assert_eq!(server.show(&shell).status, Status::Running);
    assert_has(&server.history(&ending), &["\n1\n", "\n3000\n"]);

    fs::remove_file(&disk.filler).unwrap();
    server.wait_until(&ending, |pane| pane.note.is_none() && server.keepers().len() == 1);
    assert!(!server.ok(&["doctor"]).contains("Changes cannot be saved"));
    assert_eq!(types(&server.events(None)), ["launched", "launched", "exited"]);
    server.reboot();
    assert_has(&server.history(&ending), &["\n1\n", "\n3000\n"]);
}
