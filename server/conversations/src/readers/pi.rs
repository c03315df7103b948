//! pi: `sessions/FOLDER/TIME_ID.jsonl`, a tree of entries in which each names its parent.

use std::io;
use std::path::Path;

use overpane_shared::conversation::Role;
use serde_json::Value;

use super::{Heading, Reader, Record, Source, lines};
use crate::event::{
    self, COMPACTED, Counts, Event, INTERRUPTED, Outcome, Prompt, count, items, joined, text,
};
use crate::tools;

const ASIDES: [&str; 9] = [
    "session",
    "session_info",
    "model_change",
    "thinking_level_change",
    "branch_summary",
    "context_edit",
    "custom",
    "custom_message",
    "label",
];

pub struct Pi;

impl Reader for Pi {
    fn name(&self) -> &'static str {
        "pi"
    }

    fn find(&self, root: &Path, id: &str) -> io::Result<Vec<String>> {
        Ok(files(root)?.into_iter().filter(|file| id_of(file) == Some(id)).take(1).collect())
    }

    fn subagents(&self, _: &Path, _: &Record, _: &[String]) -> Vec<Record> {
        Vec::new()
    }

    fn list(&self, root: &Path, since: u64) -> io::Result<Vec<(u64, Record)>> {
        Ok(lines::changed(root, files(root)?, since))
    }

    fn heading(&self, root: &Path, record: &Record) -> Option<Heading> {
        lines::heading(root, &record.file, parse, id_of(&record.file)?, |line| line["cwd"].as_str())
    }

    fn open(&self, root: &Path, record: &Record) -> io::Result<Box<dyn Source>> {
        lines::open(root, &record.file, parse)
    }
}

fn files(root: &Path) -> io::Result<Vec<String>> {
    Ok(lines::list_each(root, lines::list(root, "sessions")?)
        .into_iter()
        .filter(|file| id_of(file).is_some())
        .collect())
}

fn id_of(file: &str) -> Option<&str> {
    lines::last_part(file).split_once('_')?.1.strip_suffix(".jsonl")
}

pub fn parse(line: &Value, memory: &mut Value, events: &mut Vec<Event>) -> Option<()> {
    let (key, message) = (text(&line["id"]), &line["message"]);
    match (line["type"].as_str()?, message["role"].as_str().unwrap_or_default()) {
        ("message", "user") => {
            let url = |part: &Value| {
                Some(format!("data:{};base64,{}", part["mimeType"].as_str()?, part["data"].as_str()?))
            };
            events.push(Event::Prompt(Prompt {
                key,
                text: joined(&message["content"]),
                pictures: items(&message["content"]).filter_map(url).collect(),
                anchor: line["parentId"].as_str().map(str::to_owned),
                is_interjection: memory["is_in_turn"] == true,
            }));
        }
        ("message", "assistant") => {
            memory["is_in_turn"] = (message["stopReason"] == "toolUse").into();
            memory["model"] = message["model"].clone();
            answer(message, key, events);
        }
        ("message", "toolResult") => events.push(Event::Outcome(Outcome {
            key: text(&message["toolCallId"]),
            output: joined(&message["content"]),
            is_failure: message["isError"] == true,
            diff: message["details"]["patch"].as_str().map(tools::hunks),
            ..Outcome::default()
        })),
        ("message", "bashExecution") => {
            events.push(event::note(key, &format!("! {}", text(&message["command"]))))
        }
        ("message", "system" | "custom") => {}
        ("compaction", _) => {
            events.extend([request(&key, &memory["model"], &line["usage"]), event::note(key, COMPACTED)]);
        }
        ("usage", _) => events.push(request(&key, &line["model"], &line["usage"])),
        (other, _) => return ASIDES.contains(&other).then_some(()),
    }
    Some(())
}

fn answer(message: &Value, key: String, events: &mut Vec<Event>) {
    events.push(Event::Text { key: key.clone(), role: Role::Assistant, text: joined(&message["content"]) });
    for call in items(&message["content"]).filter(|part| part["type"] == "toolCall") {
        events.push(Event::Call {
            key: text(&call["id"]),
            name: text(&call["name"]),
            input: call["arguments"].clone(),
        });
    }
    events.push(request(&key, &message["model"], &message["usage"]));
    match message["stopReason"].as_str() {
        Some("aborted") => events.push(event::note(format!("{key} end"), INTERRUPTED)),
        Some("error") => events.push(event::failure(format!("{key} end"), &text(&message["errorMessage"]))),
        _ => {}
    }
}

fn request(key: &str, model: &Value, usage: &Value) -> Event {
    let [input, output, cache_read, cache_write] =
        ["input", "output", "cacheRead", "cacheWrite"].map(|name| count(&usage[name]));
    let counts = Counts { input, output, cache_read, cache_write, cache_write_1h: 0 };
    Event::Request { key: key.to_owned(), model: text(model), counts }
}
