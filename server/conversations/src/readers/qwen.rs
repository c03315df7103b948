//! Qwen Code: `projects/FOLDER/chats/ID.jsonl`, a tree of lines in which each names its parent.

use std::io;
use std::path::Path;

use overpane_shared::conversation::Role;
use serde_json::Value;

use super::{Heading, Reader, Record, Source, lines};
use crate::event::{self, COMPACTED, Counts, Event, Outcome, Prompt, count, items, text};
use crate::tools;

pub struct Qwen;

impl Reader for Qwen {
    fn name(&self) -> &'static str {
        "qwen"
    }

    fn find(&self, root: &Path, id: &str) -> io::Result<Vec<String>> {
        let files =
            lines::list(root, "projects")?.into_iter().map(|folder| format!("{folder}/chats/{id}.jsonl"));
        let newest = lines::changed(root, files, 0).into_iter().max_by_key(|(at, _)| *at);
        Ok(newest.map(|(_, record)| record.file).into_iter().collect())
    }

    /// A subagent's file is named for its type and for the call that started it.
    fn subagents(&self, root: &Path, of: &Record, _: &[String]) -> Vec<Record> {
        let project = of.file.rsplit_once("/chats/").map_or("", |(project, _)| project);
        let record = |file: String| {
            Some(Record {
                id: lines::last_part(&file).strip_prefix("agent-")?.strip_suffix(".jsonl")?.to_owned(),
                file,
            })
        };
        lines::list_each(root, [format!("{project}/subagents/{}", of.id)])
            .into_iter()
            .filter_map(record)
            .collect()
    }

    fn list(&self, root: &Path, since: u64) -> io::Result<Vec<(u64, Record)>> {
        let files = lines::list_each(
            root,
            lines::list(root, "projects")?.into_iter().map(|project| project + "/chats"),
        );
        Ok(lines::changed(root, files.into_iter().filter(|file| file.ends_with(".jsonl")), since))
    }

    fn heading(&self, root: &Path, record: &Record) -> Option<Heading> {
        let id = lines::last_part(&record.file).strip_suffix(".jsonl")?;
        lines::heading(root, &record.file, parse, id, |line| line["cwd"].as_str())
    }

    fn open(&self, root: &Path, record: &Record) -> io::Result<Box<dyn Source>> {
        lines::open(root, &record.file, parse)
    }
}

pub fn parse(line: &Value, memory: &mut Value, events: &mut Vec<Event>) -> Option<()> {
    let (key, parts) = (line["uuid"].as_str()?.to_owned(), &line["message"]["parts"]);
    match line["type"].as_str()? {
        "user" if line["provenance"].as_str().is_some_and(|from| from != "real_user") => {}
        "user" => {
            // What the person typed is the first part. The files that it names and the hooks' notes follow.
            let typed = line["systemPayload"]["displayText"]
                .as_str()
                .or(items(parts).find_map(|part| part["text"].as_str()));
            let url = |data: &Value| {
                Some(format!("data:{};base64,{}", data["mimeType"].as_str()?, data["data"].as_str()?))
            };
            events.push(Event::Prompt(Prompt {
                key,
                text: typed.unwrap_or_default().to_owned(),
                pictures: items(parts).filter_map(|part| url(&part["inlineData"])).collect(),
                is_interjection: line["subtype"] == "mid_turn_user_message",
                anchor: Some(
                    memory["fork"]
                        .take()
                        .as_str()
                        .or(line["parentUuid"].as_str())
                        .unwrap_or_default()
                        .to_owned(),
                ),
            }));
        }
        "assistant" => {
            let said =
                items(parts).filter(|part| part["thought"] != true).filter_map(|part| part["text"].as_str());
            events.push(Event::Text { key, role: Role::Assistant, text: said.collect() });
            for call in items(parts).map(|part| &part["functionCall"]).filter(|call| call.is_object()) {
                events.push(Event::Call {
                    key: text(&call["id"]),
                    name: text(&call["name"]),
                    input: call["args"].clone(),
                });
            }
            events.extend(line["contextWindowSize"].as_u64().map(Event::Window));
        }
        "tool_result" => events.extend(
            items(parts).filter_map(|part| outcome(&part["functionResponse"], &line["toolCallResult"])),
        ),
        "system" => system(line, key, memory, events),
        _ => return None,
    }
    Some(())
}

fn outcome(response: &Value, result: &Value) -> Option<Event> {
    let (key, shown) = (response["id"].as_str()?.to_owned(), &result["resultDisplay"]);
    let has_failed = shown["exitCode"].as_i64().is_some_and(|code| code != 0);
    Some(Event::Outcome(Outcome {
        output: text(&response["response"]["output"]) + &text(&response["response"]["error"]),
        is_failure: response["response"]["error"].is_string() || has_failed,
        diff: shown["fileDiff"].as_str().map(tools::hunks),
        subagent: shown["subagentName"].as_str().map(|name| format!("{name}-{key}")),
        is_second_best: false,
        key,
    }))
}

/// Its telemetry has every request, also those of subagents and those that it makes for itself.
fn system(line: &Value, key: String, memory: &mut Value, events: &mut Vec<Event>) {
    let told = &line["systemPayload"]["uiEvent"];
    match (line["subtype"].as_str().unwrap_or_default(), told["event.name"].as_str()) {
        (_, Some("qwen-code.api_response")) => {
            let cache_read = count(&told["cached_content_token_count"]);
            let input = count(&told["input_token_count"]).saturating_sub(cache_read);
            let counts =
                Counts { input, output: count(&told["output_token_count"]), cache_read, ..Counts::default() };
            events.push(Event::Request { key, model: text(&told["model"]), counts });
        }
        // Each retry fails anew, and one entry tells of them all.
        (_, Some("qwen-code.api_error")) if told["subagent_id"].is_null() => {
            let key = format!("{} {}", text(&memory["run"]), text(&told["prompt_id"]));
            events.push(event::failure(key, &text(&told["error_message"])));
        }
        ("attribution_snapshot", _) => memory["run"] = key.into(),
        // The next prompt takes the place of the one that had this parent.
        ("rewind", _) => memory["fork"] = text(&line["parentUuid"]).into(),
        ("chat_compression", _) => events.push(event::note(key, COMPACTED)),
        _ => {}
    }
}
