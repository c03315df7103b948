//! Conversations and their cost, from records that the tests write themselves.

use std::fs;

use overpane_e2e::record::{Record, TOKENS};
use overpane_e2e::server::{Server, eventually};
use overpane_e2e::stand_in::{act, boxed, prompts_taken, ready_claude, with_agents, with_boxed_agent};
use overpane_shared::agent::AgentState::{Done, NeedsYou, Working};
use overpane_shared::conversation::{Entry, Page};
use overpane_shared::usage::UsageRow;
use reqwest::Method;
use serde_json::{Value, json};

use super::assert_has;
use super::http::{answer, request};

pub fn entries(server: &Server, pane: &str) -> Vec<Entry> {
    serde_json::from_str(&server.ok(&["conversation", pane, "--json"])).unwrap()
}

pub fn usage(server: &Server, by: &str) -> Vec<UsageRow> {
    serde_json::from_str(&server.ok(&["usage", "--by", by, "--json"])).unwrap()
}

fn texts(server: &Server, pane: &str) -> Vec<String> {
    entries(server, pane).into_iter().map(|entry| entry.text).collect()
}

fn json(server: &Server, args: &[&str]) -> Value {
    serde_json::from_str(&server.ok(&[args, &["--json"]].concat())).unwrap()
}

fn page(server: &Server, pane: &str) -> Page {
    serde_json::from_value(server.call("GET", &format!("/panes/{pane}/conversation"), &Value::Null).1)
        .unwrap()
}

/// A stand-in at work on its first prompt.
fn at_work(server: &Server, flags: &[&str], prompt: &str) -> Record {
    let pane = ready_claude(server, flags);
    act(server, &pane, &format!("hook UserPromptSubmit '{prompt}'"), Working);
    let mut record = Record::of(server, &pane);
    record.prompt(prompt).write();
    record
}

#[test]
fn half_a_line_a_huge_line_and_a_replaced_file_lose_nothing_else() {
    let server = with_agents();
    let mut record = at_work(&server, &[], "Count the figs");
    let line = record.say("Forty, é.").take();
    let (start, end) = line.split_at(line.len() / 2);
    record.bytes(start).write();
    assert_eq!((texts(&server, "p1"), page(&server, "p1").skipped), (vec!["Count the figs".to_owned()], 0));
    record.bytes(end).write();
    // Nobody asks here: the pane itself tells of it.
    eventually(|| {
        let said = server.panes().remove(0).agent.unwrap().activity.latest_words;
        (said.as_deref() == Some("Forty, é.")).then_some(()).ok_or(format!("{said:?}"))
    });

    // A writer that was killed leaves half a line, and the next goes straight on.
    record.bytes(start).say("After a crash.").bytes(b"{\"type\":\"novel\"}\n{\"type\":\"user\",\"text\":\"");
    record.bytes(&vec![b'x'; 100 << 20]).bytes(b"\"}\n\xff\x00\n").say("After the flood.").write();
    let mut all = vec!["Count the figs", "Forty, é.", "After a crash.", "After the flood."];
    assert_eq!(
        (texts(&server, "p1"), page(&server, "p1").skipped),
        (all.iter().map(|it| it.to_string()).collect(), 4)
    );

    let first = fs::read(&record.path)
        .unwrap()
        .split_inclusive(|byte| *byte == b'\n')
        .take(2)
        .collect::<Vec<_>>()
        .concat();
    fs::rename(server.write("new", [first, record.say("In a new file.").take()].concat()), &record.path)
        .unwrap();
    all.push("In a new file.");
    assert_eq!(texts(&server, "p1"), all);
    assert_eq!(usage(&server, "pane")[0].usage.output_tokens, 4 * TOKENS[1]);
}

#[test]
fn a_record_that_is_missing_or_leads_elsewhere_says_so_and_leaves_the_hooks_turns() {
    let server = with_agents();
    let pane = ready_claude(&server, &[]);
    let mut secret = Record::named(&server, "other", "/elsewhere");
    secret.path = server.home().join("secret.jsonl");
    secret.prompt("The secret").write();
    let named = format!(
        r#"event UserPromptSubmit '"prompt": "Count", "transcript_path": "{}"'"#,
        secret.path.display()
    );
    act(&server, &pane, &format!("{named}; hook Stop Forty"), Done);
    assert_eq!(texts(&server, &pane), ["Count", "Forty"]);
    assert_has(&page(&server, &pane).problem.unwrap(), &["was not found"]);

    let own = Record::of(&server, &pane);
    fs::create_dir_all(own.path.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(&secret.path, &own.path).unwrap();
    assert_eq!(texts(&server, &pane), ["Count", "Forty"]);
    assert!(page(&server, &pane).problem.is_some());
    assert_eq!(json(&server, &["search", "secret"]), json!([]));
}

#[test]
fn totals_outlast_a_removed_pane_whose_text_goes_and_an_unknown_price_is_never_zero() {
    let mut server = with_agents();
    at_work(&server, &["--name", "figs"], "Count the quokkas").say("Forty.").write();
    let mut other = at_work(&server, &["--name", "plums"], "Count the plums");
    other.model = "home-made";
    other.say("Ten quokkas.").write();
    let row = |name: &str, cost: Value| {
        json!({"name": name, "input_tokens": 1000, "output_tokens": 200, "cache_read_tokens": 30_000,
            "cache_write_tokens": 4000, "cost_usd": cost, "known_cost_usd": cost.as_f64().unwrap_or(0.0)})
    };
    let by_model = json!([row("claude-sonnet-4-5", json!(0.03)), row("home-made", Value::Null)]);
    assert_eq!(json(&server, &["usage", "--by", "model", "--since", "7d"]), by_model);
    assert_has(&server.ok(&["usage"]), &["p1 figs", "$0.03 + unknown"]);
    assert_has(&server.ok(&["show", "p1"]), &["35k tokens · $0.03", "% full"]);
    let hits = json(&server, &["search", "QUOKKA"]);
    assert_eq!(
        [&hits[0]["pane"], &hits[1]["pane"], &hits[1]["turn"]],
        [&json!("p2"), &json!("p1"), &json!(1)]
    );
    for odd in ["\"", "a AND (", "*", "NEAR(x", "'; --"] {
        assert_eq!(json(&server, &["search", odd]), json!([]), "{odd}");
    }

    server.ok(&["rm", "-f", "p1"]);
    server.ok(&["rm", "-f", "p2"]);
    for file in fs::read_dir(server.state()).unwrap().flatten() {
        if file.file_name().to_string_lossy().starts_with("conversations") {
            assert!(!String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains("quokka"), "{file:?}");
        }
    }
    assert_eq!(json(&server, &["usage", "--by", "model"]), by_model);
    server.reconfigure("[prices]\nhome-made = { input = 1, output = 5, cache_read = 0, cache_write = 0 }");
    assert_eq!(usage(&server, "day")[0].usage.cost_usd, Some(0.032.into()));
    assert_eq!(usage(&server, "pane").into_iter().map(|row| row.name).collect::<Vec<_>>(), ["figs", "plums"]);
}

#[tokio::test]
async fn each_grant_reads_only_its_own_share_here_and_on_a_host() {
    let (server, far) = (with_agents(), with_agents());
    server.write("inside/file", "");
    at_work(&server, &["--cwd", "inside"], "Count inside").run("cat key", "hunter2").write();
    at_work(&server, &[], "Count outside").say("Done.").write();
    at_work(&far, &[], "Count far away").say("Done.").write();
    server.add_host("box", &far);
    server.wait_for_host("box", true);
    assert_eq!(texts(&server, "h1p1"), ["Count far away", "Done."]);

    let get = async |token: &str, path: &str| {
        answer(request(Method::GET, &server.api(path)).bearer_auth(token)).await
    };
    let panes = |list: &Value| {
        let mut panes: Vec<_> =
            list.as_array().unwrap().iter().map(|it| it["pane"].as_str().unwrap()).collect();
        panes.sort();
        panes.join(" ")
    };
    let grants = [
        ("operator", "h1p1 p1 p2"),
        ("viewer", "h1p1 p1 p2"),
        ("viewer --project inside", "p1"),
        ("viewer --pane p1 --pane h1p1", "h1p1 p1"),
    ];
    for ((grant, reach), at) in grants.into_iter().zip(1..) {
        let token = server.token(&format!("n{at}"), grant);
        assert_eq!(panes(&get(&token, "/search?text=count").await.1["hits"]), reach, "{grant}");
        assert_eq!(panes(&get(&token, "/usage").await.1["rows"]), reach, "{grant}");
        assert_eq!(get(&token, "/search?text=hunter2").await.1["hits"], json!([]));
        let read = get(&token, "/panes/p1/conversation?details=true").await.1.to_string();
        assert_eq!(
            (read.contains("cat key"), read.contains("hunter2")),
            (true, grant == "operator"),
            "{grant}"
        );
    }
    let lamp = server.token("lamp", "viewer --status-only");
    assert_eq!(get(&lamp, "/panes/p2").await.1["agent"]["latest_words"], Value::Null);

    let metrics =
        request(Method::GET, &(server.origin() + "/metrics")).bearer_auth(server.token("scraper", "viewer"));
    assert_has(
        &metrics.send().await.unwrap().text().await.unwrap(),
        &[
            r#"overpane_model_tokens_total{model="claude-sonnet-4-5",host="local",kind="output"} 400"#,
            r#"overpane_model_cost_dollars_total{model="claude-sonnet-4-5",host="box"} 0.03"#,
            r#"overpane_pane_cost_dollars_total{pane="p1",name="claude",host="local"} 0.03"#,
        ],
    );
    far.cut_link();
    server.wait_for_host("box", false);
    assert_has(&String::from_utf8_lossy(&server.cli(&["usage"]).stderr), &["box is left out"]);
}

#[test]
fn a_past_conversation_is_continued_once_at_a_time_and_never_by_an_agent() {
    let server = with_agents();
    let folder = server.write("shop/file", "").parent().unwrap().to_str().unwrap().to_owned();
    Record::named(&server, "old-one", &folder).prompt("Paint the door").say("It is blue.").write();
    Record::named(&server, "far-one", "/elsewhere").prompt("Other work").write();
    let listed = json(&server, &["conversations", "--cwd", "shop"]);
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["title"]), (1, &json!("Paint the door")));
    assert_has(&server.fails(1, &["run", "--continue", "../x"]), &["there is no conversation"]);
    assert_has(&server.fails(1, &["run", "--continue", "old-one", "codex"]), &["Claude Code's"]);

    let pane = server.run(&["--continue", "old-one"]);
    assert_eq!(server.show(&pane).cwd, folder);
    assert_eq!(texts(&server, &pane), ["Paint the door", "It is blue."]);
    assert_eq!(usage(&server, "pane"), []);
    assert_has(&server.fails(1, &["run", "--continue", "old-one"]), &["p1 is in that conversation"]);
    server.enter(
        &pane,
        "echo \"$@\" given; overpane conversations; overpane run --continue far-one; echo over-$?",
    );
    let screen = server.wait_for(&pane, "over-1");
    assert_has(&screen, &["--resume old-one"]);
    assert!(!screen.contains("Other work") && server.panes().len() == 1, "{screen}");

    server.ok(&["kill", &pane]);
    server.run(&["--continue", "old-one"]);
    assert_eq!(texts(&server, "p2").len(), 2);
    assert_eq!(json(&server, &["search", "door"]).as_array().unwrap().len(), 1);
    assert_has(&server.fails(1, &["resume", &pane]), &["p2 is in that conversation"]);
}

#[test]
fn a_hand_over_waits_for_the_turn_and_keeps_the_approval_mode() {
    let server = with_boxed_agent();
    let pane = boxed(&server, &[]);
    assert_has(&server.fails(1, &["hand-over", &pane, "--to", "claude"]), &["no conversation yet"]);
    assert_has(&server.fails(1, &["hand-over", &pane, "--to", "clod"]), &["The known ones are"]);
    assert_eq!(prompts_taken(&server), [""; 0]);

    let server = with_agents();
    server.run(&["--", "claude", "--permission-mode", "acceptEdits"]);
    Record::of(&server, "p1").prompt("Paint the door").say("Half is blue.").write();
    act(&server, "p1", "hook UserPromptSubmit 'Paint the door'", Working);
    for (line, state) in [("status working", Working), ("status blocked:kind=permission", NeedsYou)] {
        act(&server, "p1", line, state);
        assert_has(&server.fails(1, &["hand-over", "p1", "--to", "codex"]), &["middle of a turn"]);
    }
    act(&server, "p1", "hook Stop 'Half is blue.'; status done", Done);
    assert_eq!(server.ok(&["hand-over", "p1", "--to", "codex"]), "p2\n");
    let next = server.show("p2");
    assert_has(&next.argv.join(" "), &["codex", "workspace-write"]);
    assert_has(&next.queue.prompts[0].text, &["User: Paint the door", "Assistant: Half is blue."]);
}

#[test]
fn a_long_record_gives_its_end_at_once_and_then_all_of_it() {
    let server = with_agents();
    let pane = ready_claude(&server, &[]);
    let mut record = Record::of(&server, &pane);
    for turn in 1..=2600 {
        record.prompt(format!("Count shelf {turn}")).run("ls", &"figs ".repeat(400)).say("Counted.");
    }
    record.write();
    act(&server, &pane, "hook UserPromptSubmit Go", Working);
    assert_eq!(page(&server, &pane).entries.iter().nth_back(2).unwrap().text, "Count shelf 2600");
    let all = entries(&server, &pane);
    assert_eq!((all.len(), all[7799].turn), (7800, 2600));
    let hits = json(&server, &["search", "count"]);
    assert_eq!((hits.as_array().unwrap().len(), &hits[0]["turn"]), (200, &json!(2600)));
    assert_eq!(json(&server, &["search", "shelf", "1234"])[0]["turn"], 1234);
}

#[test]
fn following_prints_each_entry_once_until_the_program_ends() {
    let server = with_agents();
    let mut record = at_work(&server, &[], "Count the figs");
    let mut command = server.command(&["conversation", "p1", "--follow", "--json"]);
    let mut follower = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    let lines = std::io::BufRead::lines(std::io::BufReader::new(follower.stdout.take().unwrap()));
    let mut said = lines.map(|line| serde_json::from_str::<Entry>(&line.unwrap()).unwrap().text);
    assert_eq!(said.next().unwrap(), "Count the figs");
    record.say("Looking.").run("ls", "figs").say("Looking.").write();
    assert_eq!(said.by_ref().take(3).collect::<Vec<_>>(), ["Looking.", "ls", "Looking."]);
    record.say("Forty.").write();
    server.ok(&["kill", "p1"]);
    assert_eq!(said.collect::<Vec<_>>(), ["Forty."]);
    assert!(follower.wait().unwrap().success());
}

#[test]
fn past_conversations_are_found_in_a_configured_folder_below_home() {
    let server = Server::start_configured("[env]\nCLAUDE_CONFIG_DIR = '~/work'");
    Record::named(&server, "old-one", "/shop").prompt("Paint the door").write();
    fs::rename(server.home().join(".claude"), server.home().join("work")).unwrap();
    assert_eq!(json(&server, &["conversations"])[0]["title"], "Paint the door");
}
