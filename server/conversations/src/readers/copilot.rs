//! Copilot CLI: `session-state/ID/events.jsonl`. Its subagents' events are in the same file, each with an `agentId`.

use std::io;
use std::path::Path;

use overpane_shared::conversation::Role;
use serde_json::Value;

use super::{Heading, Reader, Record, Source, lines};
use crate::event::{self, COMPACTED, Counts, Event, INTERRUPTED, Outcome, Prompt, count, text};

const FILE: &str = "events.jsonl";

/// Its bookkeeping, by the part of an event's type before the dot.
const ASIDES: [&str; 13] = [
    "assistant",
    "external_tool",
    "hook",
    "human_response",
    "mcp",
    "model",
    "permission",
    "session",
    "skill",
    "subagent",
    "system",
    "tool",
    "tool_search",
];

pub struct Copilot;

impl Reader for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn find(&self, root: &Path, id: &str) -> io::Result<Vec<String>> {
        let found = lines::changed(root, [format!("session-state/{id}/{FILE}")], 0);
        Ok(found.into_iter().map(|(_, record)| record.file).collect())
    }

    fn subagents(&self, _: &Path, of: &Record, named: &[String]) -> Vec<Record> {
        named.iter().map(|id| Record { id: id.clone(), file: of.file.clone() }).collect()
    }

    fn list(&self, root: &Path, since: u64) -> io::Result<Vec<(u64, Record)>> {
        let files = lines::list(root, "session-state")?.into_iter().map(|folder| format!("{folder}/{FILE}"));
        Ok(lines::changed(root, files, since))
    }

    fn heading(&self, root: &Path, record: &Record) -> Option<Heading> {
        lines::heading(root, &record.file, parse, id_of(&record.file)?, |line| {
            line["data"]["context"]["cwd"].as_str()
        })
    }

    fn open(&self, root: &Path, record: &Record) -> io::Result<Box<dyn Source>> {
        let subagent =
            Some(record.id.as_str()).filter(|id| !id.is_empty() && Some(*id) != id_of(&record.file));
        lines::open_thread(root, &record.file, parse, subagent)
    }
}

fn id_of(file: &str) -> Option<&str> {
    file.split('/').nth(1)
}

pub fn parse(line: &Value, memory: &mut Value, events: &mut Vec<Event>) -> Option<()> {
    let (kind, key, data) = (line["type"].as_str()?, text(&line["id"]), &line["data"]);
    if kind == "subagent.started" && data["parentId"] == memory["thread"] {
        let (key, subagent) = (text(&data["toolCallId"]), line["agentId"].as_str().map(str::to_owned));
        events.push(Event::Outcome(Outcome { key, subagent, is_second_best: true, ..Outcome::default() }));
    }
    if line["agentId"] != memory["thread"] {
        return Some(());
    }
    match kind {
        "user.message" if data["isAutopilotContinuation"] == true => {}
        "user.message"
            if data["source"].is_string() && line["agentId"].is_null() && data["source"] != "user" => {}
        "user.message" => {
            let is_interjection = data["delivery"] == "steering";
            events.push(Event::Prompt(Prompt {
                key,
                text: text(&data["content"]),
                is_interjection,
                ..Prompt::default()
            }));
        }
        "assistant.message" => {
            events.push(Event::Text { key, role: Role::Assistant, text: text(&data["content"]) })
        }
        "tool.execution_start" => {
            let (key, name) = (text(&data["toolCallId"]), text(&data["toolName"]));
            events.push(Event::Call { key, name, input: data["arguments"].clone() });
        }
        "tool.execution_complete" => {
            let output = text(&data["result"]["content"]) + &text(&data["error"]["message"]);
            let has_failed = data["shellExecution"]["exitCode"].as_i64().is_some_and(|code| code != 0);
            let (key, is_failure) = (text(&data["toolCallId"]), data["success"] == false || has_failed);
            events.push(Event::Outcome(Outcome { key, output, is_failure, ..Outcome::default() }));
        }
        "session.usage_record" => {
            let usage = &data["usage"];
            let [whole, output, cache_read, cache_write] =
                ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"]
                    .map(|name| count(&usage[name]));
            let input = whole.saturating_sub(cache_read + cache_write);
            let counts = Counts { input, output, cache_read, cache_write, cache_write_1h: 0 };
            events.push(Event::Request { key, model: text(&usage["model"]), counts });
            events.extend(usage["maxPromptTokens"].as_u64().map(Event::Window));
        }
        "session.compaction_complete" if data["success"] == true => events.push(event::note(key, COMPACTED)),
        "session.error" => events.push(event::failure(key, &text(&data["message"]))),
        "abort" => events.push(event::note(key, INTERRUPTED)),
        other => return ASIDES.contains(&other.split('.').next()?).then_some(()),
    }
    Some(())
}
