//! Kimi Code: `sessions/FOLDER/ID/agents/AGENT/wire.jsonl`, where the agent is `main` or a subagent.

use std::io::{self, Read};
use std::path::Path;

use overpane_shared::conversation::Role;
use serde_json::Value;

use super::{Heading, Reader, Record, Source, lines};
use crate::event::{
    self, COMPACTED, Counts, Event, INTERRUPTED, Outcome, Prompt, Target, count, items, joined, text,
};

const MAIN: &str = "agents/main/wire.jsonl";

const MAX_STATE: u64 = 1 << 20;

/// Its bookkeeping, by the part of a line's type before the dot.
const ASIDES: &str = "agent config context cron file_history forked full_compaction goal interaction interruptionReminder \
                      mcp metadata permission plan plan_mode plugin profile prompt runtime swarm_mode task \
                      token_counting tools tower_mode turn llm";

pub struct Kimi;

impl Reader for Kimi {
    fn name(&self) -> &'static str {
        "kimi"
    }

    fn find(&self, root: &Path, id: &str) -> io::Result<Vec<String>> {
        let files = lines::list(root, "sessions")?.into_iter().map(|folder| format!("{folder}/{id}/{MAIN}"));
        Ok(lines::changed(root, files, 0).into_iter().map(|(_, record)| record.file).take(1).collect())
    }

    fn subagents(&self, root: &Path, of: &Record, _: &[String]) -> Vec<Record> {
        let agents = lines::list_each(root, [of.file.trim_end_matches("/main/wire.jsonl").to_owned()]);
        let record = |folder: String| Record {
            id: lines::last_part(&folder).to_owned(),
            file: folder + "/wire.jsonl",
        };
        agents.into_iter().map(record).filter(|record| record.id != "main").collect()
    }

    fn list(&self, root: &Path, since: u64) -> io::Result<Vec<(u64, Record)>> {
        let sessions = lines::list_each(root, lines::list(root, "sessions")?);
        Ok(lines::changed(root, sessions.into_iter().map(|session| format!("{session}/{MAIN}")), since))
    }

    fn heading(&self, root: &Path, record: &Record) -> Option<Heading> {
        let session = record.file.strip_suffix(MAIN)?.trim_end_matches('/');
        let state = lines::open_beneath(root, &format!("{session}/state.json")).ok()?.take(MAX_STATE);
        let state: Value = serde_json::from_reader(io::BufReader::new(state)).ok()?;
        let heading = lines::heading(root, &record.file, parse, lines::last_part(session), |_| None)?;
        Some(Heading { folder: text(&state["cwd"]), ..heading })
    }

    fn open(&self, root: &Path, record: &Record) -> io::Result<Box<dyn Source>> {
        lines::open(root, &record.file, parse)
    }
}

pub fn parse(line: &Value, memory: &mut Value, events: &mut Vec<Event>) -> Option<()> {
    let kind = line["type"].as_str()?;
    // Most lines have no id.
    let key = format!("{kind} {}", line["time"]);
    let is_asked = line["origin"]["kind"] == "user" || line["origin"]["name"] == "subagent";
    match kind {
        "turn.prompt" | "turn.steer" if is_asked => {
            let pictures =
                items(&line["input"]).filter_map(|part| part["imageUrl"]["url"].as_str()).map(str::to_owned);
            let (text, is_interjection) = (joined(&line["input"]), kind == "turn.steer");
            events.push(Event::Prompt(Prompt {
                key,
                text,
                pictures: pictures.collect(),
                is_interjection,
                anchor: None,
            }));
        }
        "context.append_loop_event" => events.extend(step(&line["event"])),
        // The record of its usage has only the model's alias.
        "llm.request" => memory["model"] = line["model"].clone(),
        "usage.record" => {
            let [input, output, cache_read, cache_write] =
                ["inputOther", "output", "inputCacheRead", "inputCacheCreation"]
                    .map(|name| count(&line["usage"][name]));
            let counts = Counts { input, output, cache_read, cache_write, cache_write_1h: 0 };
            let model = memory["model"].as_str().or(line["model"].as_str()).unwrap_or_default().to_owned();
            events.push(Event::Request { key, model, counts });
        }
        "turn.ended" if line["reason"] == "cancelled" => events.push(event::note(key, INTERRUPTED)),
        "turn.ended" if line["reason"] == "failed" => {
            events.push(event::failure(key, &text(&line["error"]["message"])))
        }
        "context.apply_compaction" => events.push(event::note(key, COMPACTED)),
        "context.undo" => events.push(Event::Rewind { key, to_before: Target::Last(count(&line["count"])) }),
        _ => {
            return ASIDES
                .split_whitespace()
                .any(|aside| kind.split('.').next() == Some(aside))
                .then_some(());
        }
    }
    Some(())
}

fn step(event: &Value) -> Option<Event> {
    let call = || text(&event["toolCallId"]);
    Some(match event["type"].as_str()? {
        "content.part" => Event::Text {
            key: text(&event["uuid"]),
            role: Role::Assistant,
            text: event["part"]["text"].as_str()?.to_owned(),
        },
        "tool.call" => Event::Call { key: call(), name: text(&event["name"]), input: event["args"].clone() },
        "tool.result" => {
            let output = joined(&event["result"]["output"]);
            let subagent =
                output.lines().next().and_then(|first| first.strip_prefix("agent_id: ")).map(str::to_owned);
            let is_failure = event["result"]["isError"] == true;
            Event::Outcome(Outcome { key: call(), output, is_failure, subagent, ..Outcome::default() })
        }
        _ => return None,
    })
}
