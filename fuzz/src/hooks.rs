//! Hook events of every dialect, from the spool file to the state machine, the cards and their replies.
//!
//! The first byte picks the agent. Each line after it is a byte that says how time passes, and an event.

use overpane_agents::hooks::spool;
use overpane_agents::machine::{Machine, Observation};
use overpane_agents::manifest::Manifest;
use overpane_agents::replay::START;
use overpane_agents::request::RequestEvent;
use overpane_keeper::cast::Event;
use overpane_shared::decision::{Answer, Choice};
use serde_json::Value;

use crate::Target;
use crate::fixtures::{self, MANIFESTS};

pub const TARGET: Target = Target { name: "hooks", run, seeds, words };

fn run(input: &[u8]) {
    spool::parse(input, START);
    let Some((&agent, lines)) = input.split_first() else { return };
    let manifest = &MANIFESTS[usize::from(agent) % MANIFESTS.len()];
    let Some(dialect) = manifest.hooks else { return };
    let head = format!("token {} launch 7:sh\n", dialect.name());
    let (mut machine, mut now) = (Machine::new(manifest, false, START), START);
    for (&pause, body) in lines.split(|&byte| byte == b'\n').filter_map(<[u8]>::split_first) {
        now += 1 << (pause % 24);
        tick_until(&mut machine, manifest, now);
        let Some(hook) = spool::parse(&[head.as_bytes(), body].concat(), now) else {
            machine.step(manifest, Observation::Input(body), now);
            continue;
        };
        let (event, payload) = (&*hook.event, &hook.payload);
        machine.step(manifest, Observation::Hook { event, payload }, now);
        if let Some(RequestEvent::Asked(request)) = dialect.request(event, payload) {
            let choice = Choice::ALL[usize::from(pause) % Choice::ALL.len()];
            let answer = Answer { choice, answers: vec![vec!["yes".into()]], ..Answer::default() };
            let reply = dialect.reply(&request, &answer, "somebody").unwrap_or_default();
            if pause >= 0x40 {
                let reply = Some(&reply).filter(|_| pause >= 0x60);
                machine.step(manifest, Observation::HookEnded { event, reply }, now);
            }
        }
        machine.activity();
    }
    machine.explain(manifest);
    // The next server takes it up from the store.
    let stored: Machine = serde_json::from_str(&serde_json::to_string(&machine).unwrap()).unwrap();
    assert_eq!(stored.verdict(), machine.verdict());
}

fn tick_until(machine: &mut Machine, manifest: &Manifest, end: u64) {
    while let Some(tick) = machine.next_tick().filter(|&tick| tick <= end) {
        machine.step(manifest, Observation::Tick, tick);
        assert!(machine.next_tick().is_none_or(|next| next > tick), "a tick that is due already would spin");
    }
}

/// Requests of the kinds that no recording has.
const REQUESTS: [(u8, &str); 7] = [
    (
        0,
        r#"{"hook_event_name":"PermissionRequest","tool_name":"Edit","tool_input":{"file_path":"a","old_string":"b","new_string":"c"}}"#,
    ),
    (0, r#"{"hook_event_name":"PermissionRequest","tool_name":"ExitPlanMode","tool_input":{"plan":"a"}}"#),
    (
        0,
        r#"{"hook_event_name":"PermissionRequest","tool_name":"AskUserQuestion","tool_input":{"questions":[{"question":"a","options":[{"label":"b"}]}]}}"#,
    ),
    (0, r#"{"hook_event_name":"StopFailure","error":"authentication_failed","agent_id":"a"}"#),
    (
        1,
        r#"{"hook_event_name":"PermissionRequest","tool_name":"apply_patch","tool_input":{"command":"*** Begin Patch\n*** Add File: a\n+b"}}"#,
    ),
    (
        3,
        r#"{"event":"question.asked","payload":{"id":"q","questions":[{"question":"a","options":[{"label":"b"}]}]}}"#,
    ),
    (3, r#"{"event":"session.created","payload":{"sessionID":"b","info":{"parentID":"a","title":"c"}}}"#),
];

fn seeds() -> Vec<Vec<u8>> {
    let seed = |agent: u8, bodies: &[String]| {
        [vec![agent], bodies.iter().flat_map(|body| format!("h{body}\n").into_bytes()).collect()].concat()
    };
    let mut seeds: Vec<_> = REQUESTS.map(|(agent, body)| seed(agent, &[body.into()])).into();
    for (agent, events) in fixtures::recordings() {
        let is_plugin = ["opencode", "pi"].contains(&&*MANIFESTS[usize::from(agent)].kind);
        let body = |event: &Event| {
            let hook: Value = serde_json::from_str(&event.text).ok().filter(|_| event.code == "h")?;
            Some(if is_plugin { &hook } else { hook.get("payload")? }.to_string())
        };
        let bodies: Vec<String> = events.iter().filter_map(body).collect();
        seeds.extend(bodies.chunks(1).chain(bodies.chunks(5)).map(|bodies| seed(agent, bodies)));
    }
    seeds
}

pub fn words() -> Vec<String> {
    let names = fixtures::names_in(&[
        "server/agents/src/events.rs",
        "server/agents/src/kinds/claude.rs",
        "server/agents/src/kinds/codex.rs",
        "server/agents/src/kinds/command_hooks.rs",
        "server/agents/src/kinds/gemini.rs",
        "server/agents/src/kinds/opencode.rs",
        "server/agents/src/kinds/opencode_tui.rs",
        "server/agents/src/kinds/copilot.rs",
        "server/agents/src/kinds/kimi.rs",
        "server/agents/src/kinds/qwen.rs",
    ]);
    let fields = names.iter().map(|name| format!("{name}:\"a\","));
    fields
        .chain(names.clone())
        .chain(fixtures::words(&["null", "[]", "{}", "1e99", "é", "\nh\x1b", "\nh\r"]))
        .collect()
}
