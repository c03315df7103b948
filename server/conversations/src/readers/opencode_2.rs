//! A row of opencode 2's table `session_message`, which holds a message with all its parts.

use overpane_shared::conversation::Role;
use serde_json::Value;

use crate::event::{
    self, COMPACTED, Counts, Event, INTERRUPTED, Outcome, Prompt, count, items, joined, text,
};
use crate::tools;

const ASIDES: [&str; 8] = [
    "idle",
    "system",
    "synthetic",
    "skill",
    "agent-switched",
    "model-switched",
    "location-switched",
    "shell",
];

pub fn parse(id: &str, kind: &str, message: &Value, created: u64) -> Vec<(u64, Event)> {
    let (key, time) = (id.to_owned(), |value: &Value| value.as_u64().unwrap_or(created));
    let (ended, mut events) = (time(&message["time"]["completed"]), Vec::new());
    match kind {
        "user" => {
            let url = |file: &Value| {
                Some(format!("data:{};base64,{}", file["mime"].as_str()?, file["data"].as_str()?))
            };
            let (text, pictures) =
                (text(&message["text"]), items(&message["files"]).filter_map(url).collect());
            return vec![(created, Event::Prompt(Prompt { key, text, pictures, ..Prompt::default() }))];
        }
        "compaction" if message["status"] == "completed" => {
            events.push((created, event::note(key.clone(), COMPACTED)))
        }
        "assistant" | "compaction" => {}
        _ if ASIDES.contains(&kind) => return events,
        _ => return vec![(created, Event::Skipped)],
    }
    for (at, part) in items(&message["content"]).enumerate() {
        let key = format!("{id} {at}");
        match part["type"].as_str().unwrap_or_default() {
            "text" => {
                events.push((ended, Event::Text { key, role: Role::Assistant, text: text(&part["text"]) }))
            }
            "tool" => {
                let (state, name) = (&part["state"], text(&part["name"]));
                let call = Event::Call { key: key.clone(), name, input: state["input"].clone() };
                events.push((time(&part["time"]["created"]), call));
                events.extend(outcome(key, state).map(|outcome| (time(&part["time"]["completed"]), outcome)));
            }
            "reasoning" => {}
            _ => events.push((created, Event::Skipped)),
        }
    }
    match message["error"]["type"].as_str() {
        Some("aborted") => events.push((ended, event::note(key.clone(), INTERRUPTED))),
        Some(_) => events.push((ended, event::failure(key.clone(), &text(&message["error"]["message"])))),
        None => {}
    }
    events.push((
        ended,
        Event::Request { key, model: text(&message["model"]["id"]), counts: counts(&message["tokens"]) },
    ));
    events
}

/// Both versions count alike.
pub(super) fn counts(tokens: &Value) -> Counts {
    Counts {
        input: count(&tokens["input"]),
        output: count(&tokens["output"]) + count(&tokens["reasoning"]),
        cache_read: count(&tokens["cache"]["read"]),
        cache_write: count(&tokens["cache"]["write"]),
        cache_write_1h: 0,
    }
}

fn outcome(key: String, state: &Value) -> Option<Event> {
    let (about, is_failure) = (&state["metadata"], state["status"] == "error");
    (is_failure || state["status"] == "completed").then(|| {
        Event::Outcome(Outcome {
            key,
            output: joined(&state["content"]) + &text(&state["error"]["message"]),
            is_failure: is_failure || about["exit"].as_i64().is_some_and(|code| code != 0),
            diff: items(&about["files"])
                .filter_map(|file| file["patch"].as_str())
                .map(tools::hunks)
                .reduce(|all, next| all + &next),
            subagent: about["sessionID"].as_str().map(str::to_owned),
            is_second_best: false,
        })
    })
}
