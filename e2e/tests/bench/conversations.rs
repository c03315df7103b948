//! What long conversations cost to open, to search and to hold.

use std::process::{Command, Stdio};
use std::time::Instant;

use overpane_e2e::record::Record;
use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{act, ready_claude, with_agents};
use overpane_shared::agent::AgentState;
use serde_json::Value;

use crate::usage::memory;
use crate::{judge, median, millis_since};

/// Each takes about 2 kB.
const TURNS: [usize; 2] = [10_000, 100_000];

fn get(server: &Server, path: &str) -> (f64, Value) {
    let start = Instant::now();
    let (status, answer) = server.call("GET", path, &Value::Null);
    assert_eq!(status, 200, "{answer}");
    (millis_since(start), answer)
}

fn usual(server: &Server, path: &str) -> f64 {
    median((0..15).map(|_| get(server, path).0).collect())
}

#[test]
#[ignore = "a benchmark"]
fn conversations_of_twenty_and_two_hundred_megabytes() {
    let server = with_agents();
    let records = TURNS.map(|turns| {
        let mut record = Record::of(&server, &ready_claude(&server, &[]));
        for turn in 0..turns {
            record.prompt(format!("Look into order{turn} of customer{}", turn % 997));
            record.run(
                &format!("grep -r item{turn} src"),
                &format!("src/stock.rs:{turn}: let count = 40;\n").repeat(18),
            );
            record
                .say(&format!(
                    "Order {turn} was short of item{turn}, so I have moved it to the next delivery."
                ))
                .write();
        }
        record
    });
    let before = memory(&[server.pid()]);
    println!();
    let mut most = before;
    let times = [0, 1].map(|at| {
        let (pane, start) = (format!("p{}", at + 1), Instant::now());
        let path = format!("/panes/{pane}/conversation");
        let past = usual(&server, &format!("/conversations/{}", records[at].path.file_stem().unwrap().display()));
        act(&server, &pane, "hook UserPromptSubmit Go", AgentState::Working);
        let (first, mut page) = get(&server, &path);
        assert!(page["entries"].to_string().contains(&format!("Order {} was", TURNS[at] - 1)));
        while page["is_reading"] == true {
            std::thread::sleep(std::time::Duration::from_millis(500));
            most = most.max(memory(&[server.pid()]));
            page = get(&server, &path).1;
        }
        let (indexing, later) = (start.elapsed().as_secs_f64(), usual(&server, &path));
        let size = records[at].path.metadata().unwrap().len() / 1_000_000;
        println!(
            "  {size} MB: the last screenful {past:.1} ms as a past conversation, {first:.1} ms while it is indexed, \
             {later:.1} ms after; indexed in {indexing:.1} s"
        );
        [past, later]
    });
    judge("the last screenful of 200 MB over 20 MB, as a past conversation", times[1][0] / times[0][0], 1.5);
    judge("the same in a pane", times[1][1] / times[0][1], 1.5);

    for word in ["order54321", "delivery"] {
        assert!(!get(&server, &format!("/search?text={word}")).1["hits"][0].is_null());
        let grep = |_| {
            let (start, mut grep) = (Instant::now(), Command::new("grep"));
            // With its output in /dev/null it would stop at the first match.
            grep.args(["-c", word]).args(records.iter().map(|record| &record.path)).stdout(Stdio::piped());
            assert!(grep.output().unwrap().status.success());
            millis_since(start)
        };
        let (own, grep) =
            (usual(&server, &format!("/search?text={word}")), median((0..5).map(grep).collect()));
        println!("  a search for {word:?}: {own:.1} ms, grep {grep:.1} ms");
        judge("a search over grep", own / grep, 1.0);
    }
    judge("the server's growth at most, in MB", (most.max(memory(&[server.pid()])) - before) / 1e6, 30.0);
}
