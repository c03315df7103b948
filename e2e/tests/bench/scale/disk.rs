//! What a slow disk costs a key, what the server writes in a day, and what ended panes cost it.

use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use overpane_e2e::server::{Server, eventually};
use overpane_e2e::viewer::Viewer;
use serde_json::json;

use super::{MB, timed};
use crate::{judge, median, usage};

fn status_field(server: &Server, file: &str, key: &str) -> f64 {
    let text = std::fs::read_to_string(format!("/proc/{}/{file}", server.pid().as_raw_pid())).unwrap();
    text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok()).unwrap()
}

#[test]
#[ignore = "a benchmark"]
fn keys_on_a_slow_disk() {
    let server = Server::start();
    let pane = server.run(&["--", "cat"]);
    for _ in 0..9 {
        server.script(r"while :; do printf '\033]9;news\007'; sleep 0.5; done");
    }
    let mut strace = Command::new("strace");
    strace.args([
        "-qf",
        "-o/dev/null",
        "-etrace=fsync,fdatasync",
        "-einject=fsync,fdatasync:delay_enter=100000",
        "-p",
    ]);
    let mut strace = strace.arg(server.pid().as_raw_pid().to_string()).stdin(Stdio::null()).spawn().unwrap();
    eventually(|| {
        (status_field(&server, "status", "TracerPid:") > 0.0).then_some(()).ok_or("no tracer".to_owned())
    });

    let (mut viewer, is_over) = (Viewer::watching(&server, &pane), AtomicBool::new(false));
    let (keys, renames) = std::thread::scope(|scope| {
        let renaming = scope.spawn(|| {
            let rename = |number: usize| {
                server.call("PATCH", &format!("/panes/{pane}"), &json!({"name": format!("name {number}")}))
            };
            let numbers = (0..).take_while(|_| !is_over.load(Ordering::Relaxed));
            numbers.map(|number| timed(|| assert_eq!(rename(number).0, 200))).collect::<Vec<f64>>()
        });
        let key = |number: usize| {
            sleep(Duration::from_millis(50));
            timed(|| {
                viewer.type_in(&pane, format!("{number}."));
                viewer.until(|viewer| {
                    viewer.screen(&pane).text().replace('\n', "").ends_with(&format!("{number}."))
                });
            })
        };
        let keys: Vec<f64> = (0..200).map(key).collect();
        is_over.store(true, Ordering::Relaxed);
        (keys, renaming.join().unwrap())
    });
    strace.kill().and_then(|()| strace.wait()).unwrap();
    let rename = median(renames);
    assert!(rename >= 100.0, "the disk was not slow");
    println!(
        "\nWith each sync 100 ms late: a rename takes {rename:.0} ms, and the median key {:.1} ms",
        median(keys.clone())
    );
    judge("the slowest of 200 keys, in ms", keys.into_iter().fold(0.0, f64::max), 30.0);
}

#[test]
#[ignore = "a benchmark"]
fn written_in_a_day() {
    const SECONDS: u64 = 100;
    let mut server = Server::start();
    let route = format!("/panes/{}", server.run(&["--", "cat"]));
    server.stop();
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
        INSERT INTO events (run, at, pane, what) SELECT run, at, pane, what FROM n, (SELECT * FROM events LIMIT 1)";
    rusqlite::Connection::open(server.state().join("overpane.db")).unwrap().execute(fill, []).unwrap();
    server.serve();
    sleep(Duration::from_secs(3));
    let before = status_field(&server, "io", "write_bytes:");
    for number in 0..SECONDS / 5 {
        assert_eq!(server.call("PATCH", &route, &json!({"name": format!("name {number}")})).0, 200);
        sleep(Duration::from_secs(5));
    }
    let written = status_field(&server, "io", "write_bytes:") - before;
    let backup = server.state().join("overpane.db.backup");
    let whole = backup.metadata().unwrap().len() as f64;
    let query = "SELECT count(*) FROM events WHERE what ->> 'type' = 'renamed'";
    let copied: u32 =
        rusqlite::Connection::open(backup).unwrap().query_row(query, [], |row| row.get(0)).unwrap();
    println!("\nWith a full log of {:.1} MB and an event every 5 s:", whole / MB);
    judge(
        "GB written in a day, with four whole copies",
        (written * 86_400.0 / SECONDS as f64 + 4.0 * whole) / 1e9,
        2.0,
    );
    judge("seconds that the backup lacks", (SECONDS - u64::from(copied) * 5) as f64, 30.0);
}

#[test]
#[ignore = "a benchmark"]
fn a_restart_with_ended_panes() {
    let mut server = Server::start();
    let word = |number: u32| format!("\x1b[3{}mword {number:05} ", number % 8);
    server.write(
        "lines",
        (0..10_000).map(|line| (line..line + 10).map(word).collect::<String>() + "\n").collect::<String>(),
    );
    println!();
    for count in [40, 400] {
        for _ in server.panes().len()..count {
            server.wait_for_exit(&server.run(&["--size", "120x36", "--", "cat", "lines"]));
        }
        eventually(|| server.keepers().is_empty().then_some(()).ok_or("keepers run".to_owned()));
        server.stop();
        let back = timed(|| {
            server.serve();
            assert!(server.read(&format!("p{count}")).contains("word 10008"));
        });
        let peak = status_field(&server, "status", "VmHWM:") * 1024.0 / MB;
        println!(
            "{count} ended panes of 10,000 coloured lines: a restart {back:.0} ms, at its peak {peak:.0} MB"
        );
        judge("the server's MB afterwards", usage::memory(&[server.pid()]) / MB, 80.0);
    }
}
