//! What agents say to each other, from a shell and through MCP.

use overpane_e2e::server::Server;
use overpane_e2e::stand_in::{TRUST, boxed, prompts_taken, wait_for_agent, with_boxed_agent};
use overpane_shared::agent::AgentState::{Blocked, NeedsYou, Ready, Working};
use overpane_shared::prompt::Takes;
use serde_json::{Value, json};

use super::{configure, ok_in, refused_in, run_by};
use crate::assert_has;

/// Calls a tool from an agent that clears the environment of its MCP servers. `Err` if the tool says that it failed.
pub fn tool(server: &Server, pane: &str, name: &str, arguments: Value) -> Result<String, String> {
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}}),
    ];
    server.write("requests", requests.map(|request| format!("{request}\n")).concat());
    let script = r#"coproc env -i HOME=/nowhere "$(command -v overpane)" mcp
        cat ~/requests >&${COPROC[1]}; read -ru ${COPROC[0]} && read -ru ${COPROC[0]} && echo "$REPLY""#;
    let reply: Value = serde_json::from_str(&ok_in(server, pane, script)).unwrap();
    let text = reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned();
    if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
}

#[test]
fn a_message_names_its_sender_who_learns_what_became_of_it() {
    let server = with_boxed_agent();
    let (lead, other) = (boxed(&server, &["--name", "lead"]), boxed(&server, &["--name", "other"]));
    assert_has(&ok_in(&server, &lead, "overpane message @other hold"), &["Submitted to p2"]);
    let signed = prompts_taken(&server).pop().unwrap();
    assert!(
        signed.starts_with("[From the agent \"lead\" in pane p1") && signed.ends_with("]\nhold"),
        "{signed}"
    );
    assert_has(&signed, &["overpane message p1"]);

    wait_for_agent(&server, &other, "claude", Working);
    assert_has(&ok_in(&server, &lead, "overpane message @other 'say later'"), &["Queued for p2"]);
    assert_eq!(server.show(&other).queue.prompts[0].by, "@lead");
    refused_in(&server, &lead, "overpane interrupt other", &["did not spawn"]);
    refused_in(&server, &lead, "overpane queue other pause", &["only a person"]);
    refused_in(&server, &lead, "overpane message @lead hello", &["own pane"]);
    refused_in(&server, &lead, "overpane message @nobody hello", &["no pane \"@nobody\""]);
    server.ok(&["kill", &other]);
    assert_eq!(run_by(&server, &lead, "", "overpane message @other hello").0, 5);
}

#[test]
fn two_agents_that_answer_each_other_for_ever_are_stopped_until_a_person_steps_in() {
    let mut server = with_boxed_agent();
    configure(&mut server, "max_messages = 4");
    let (first, second) = (boxed(&server, &[]), boxed(&server, &[]));
    let other = r#"$([ $OVERPANE_PANE = p1 ] && echo p2 || echo p1)"#;
    server.write(
        "echo",
        format!("said=$(overpane message {other} 'bash echo' 2>&1) || echo \"$said\" >stopped"),
    );
    server.ok(&["prompt", &first, "bash echo"]);
    let stopped = || std::fs::read_to_string(server.home().join("stopped")).unwrap_or_default();
    server.wait_until(&first, |pane| stopped().ends_with('\n') && pane.state() == "done");
    assert_has(&stopped(), &["limit of 4 messages", "`together.max_messages`"]);
    assert_eq!(prompts_taken(&server).len(), 5);

    server.crash();
    server.serve();
    refused_in(&server, &second, "overpane prompt p1 true", &["`together.max_messages`"]);
    server.ok(&["prompt", &first, "true", "--queue", "--wait"]);
    ok_in(&server, &second, "overpane message p1 true");
}

#[test]
fn mcp_tools_find_the_server_with_a_cleared_environment_and_have_an_agents_rights() {
    let server = with_boxed_agent();
    let lead = boxed(&server, &["--name", "lead", "--env", "TEAM=shop"]);
    server.run(&["--name", "stuck", "--env", TRUST, "claude"]);
    wait_for_agent(&server, "stuck", "claude", Blocked);
    let call = |name, arguments| tool(&server, &lead, name, arguments);
    let helper = || json!({"agent": "@helper"});
    let ask = |text: &str| call("prompt", json!({"agent": "@helper", "text": text}));

    let spawned = call("spawn", json!({"kind": "claude", "name": "helper", "prompt": "say $TEAM"}));
    assert_has(&spawned.unwrap(), &["Spawned @helper (p3)"]);
    assert_has(&call("wait", helper()).unwrap(), &["done", "answer:\nshop"]);
    assert_eq!(ask("say 'two\nlines'").unwrap(), "@helper answered:\ntwo\nlines");
    assert_has(&call("read", helper()).unwrap(), &["❯"]);
    server.wait_until("helper", |pane| pane.readiness.takes == Takes::Now);
    let listed = call("list_agents", json!({})).unwrap();
    assert_has(
        &listed,
        &["You:\n- @lead", "Available:\n- @helper (p3)", "Spawned by p1", "Not available:\n- @stuck"],
    );

    assert_eq!(call("message", json!({"agent": "helper", "text": "hold"})).unwrap(), "Delivered to @helper.");
    wait_for_agent(&server, "helper", "claude", Working);
    assert_has(
        &call("wait", json!({"agent": "helper", "timeout_seconds": 0})).unwrap(),
        &["Timed out", "working"],
    );
    call("interrupt", helper()).unwrap();
    wait_for_agent(&server, "helper", "claude", Ready);
    assert_has(&ask("fail broken").unwrap_err(), &["failed", "broken"]);
    assert_has(&ask("ask 'touch file'").unwrap(), &["needs a person"]);
    wait_for_agent(&server, "helper", "claude", NeedsYou);

    assert_has(
        &call("message", json!({"agent": "stuck", "text": "hello"})).unwrap_err(),
        &["Refused", "trust"],
    );
    assert_has(&call("end", json!({"agent": "stuck"})).unwrap_err(), &["did not spawn"]);
    assert_has(&call("spawn", json!({"kind": "codex", "arguments": ["--yolo"]})).unwrap_err(), &["loosen"]);
    assert_has(&call("spawn", json!({"kind": "cat"})).unwrap_err(), &["no agent \"cat\""]);
    assert_has(&call("end", helper()).unwrap(), &["Ended @helper (p3): exited"]);
    assert!(server.ok(&["skill"]).starts_with("---\nname: overpane\n"));
}
