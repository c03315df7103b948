//! Codex: `sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl`. A rewind goes on in a new file, whose name adds `_ANOTHER-ID`.

use std::io;
use std::path::Path;

use overpane_base::clock;
use overpane_shared::conversation::Role;
use overpane_shared::usage::Quota;
use serde_json::{Value, json};

use super::{Heading, Reader, Record, Source, lines};
use crate::event::{
    self, COMPACTED, Counts, Event, INTERRUPTED, Outcome, Prompt, Target, count, items, joined, text,
};
use crate::tools;

/// The length of `rollout-2026-01-31T12-00-00-`.
const BEFORE_ID: usize = 28;

const DAY_MS: u64 = 24 * 3600 * 1000;

pub struct Codex;

impl Reader for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn find(&self, root: &Path, id: &str) -> io::Result<Vec<String>> {
        // An id of version 7 begins with its time, and folders are named by the local day.
        let made = u64::from_str_radix(&id.replace('-', "").chars().take(12).collect::<String>(), 16).ok();
        let made = made.filter(|_| id.as_bytes().get(14) == Some(&b'7')).unwrap_or(0);
        let mut files = files(root, made.saturating_sub(DAY_MS))?;
        files.retain(|file| id_of(file) == Some(id));
        // While one is being packed or unpacked, both are there.
        files.dedup_by(|packed, plain| packed.strip_suffix(".zst") == Some(plain));
        Ok(files)
    }

    fn subagents(&self, root: &Path, _: &Record, named: &[String]) -> Vec<Record> {
        let files = |id: &String| {
            self.find(root, id).unwrap_or_default().into_iter().zip(std::iter::repeat(id.clone()))
        };
        named.iter().flat_map(files).map(|(file, id)| Record { id, file }).collect()
    }

    fn list(&self, root: &Path, since: u64) -> io::Result<Vec<(u64, Record)>> {
        Ok(lines::changed(root, files(root, 0)?, since))
    }

    fn heading(&self, root: &Path, record: &Record) -> Option<Heading> {
        let (id, mut folder) = (id_of(&record.file)?.to_owned(), String::new());
        let first = self
            .find(root, &id)
            .ok()
            .filter(|_| record.file.contains('_'))
            .and_then(|all| all.into_iter().next());
        let (began, first_prompt) =
            lines::head(root, first.as_ref().unwrap_or(&record.file), parse, |line| {
                if line["type"] == "session_meta" {
                    folder = text(&line["payload"]["cwd"]);
                }
                line["payload"]["source"]["subagent"].is_null()
            })?;
        Some(Heading { id, folder, first_prompt, began })
    }

    fn open(&self, root: &Path, record: &Record) -> io::Result<Box<dyn Source>> {
        lines::open(root, &record.file, parse)
    }
}

/// Oldest first, from the folder of this time's day on.
fn files(root: &Path, since: u64) -> io::Result<Vec<String>> {
    let first = format!("sessions/{}", clock::text(since)[..10].replace('-', "/"));
    let mut names = lines::list(root, "sessions")?;
    for _ in ["years", "months", "days"] {
        names.retain(|folder| *folder >= first || first.starts_with(folder.as_str()));
        names = lines::list_each(root, names);
    }
    names.retain(|file| id_of(file).is_some());
    Ok(names)
}

fn id_of(file: &str) -> Option<&str> {
    let name = lines::last_part(file).trim_end_matches(".zst").strip_suffix(".jsonl")?;
    name.get(BEFORE_ID..).filter(|_| name.starts_with("rollout-"))?.split('_').next()
}

pub fn parse(line: &Value, memory: &mut Value, events: &mut Vec<Event>) -> Option<()> {
    let payload = &line["payload"];
    // For what has no id of its own.
    let key = format!("{} {}", text(&line["timestamp"]), line["ordinal"]);
    match line["type"].as_str()? {
        "session_meta" => {
            memory["id"] = payload["id"].clone();
            let base = &payload["history_base"];
            if let Some(end) =
                base["end_ordinal_exclusive"].as_u64().filter(|_| base["thread_id"] == payload["id"])
            {
                events.push(Event::Rewind { key, to_before: Target::Anchor(anchor(end)) });
            }
        }
        "turn_context" => memory["model"] = payload["model"].clone(),
        "token_usage_record" => {
            memory["has_records"] = true.into();
            let model = payload["model"].as_str().map_or_else(|| text(&memory["model"]), str::to_owned);
            let key = payload["response_id"].as_str().map_or(key, str::to_owned);
            events.push(Event::Request { key, model, counts: counts(&payload["usage"]) });
        }
        "compacted" => events.push(event::note(key, COMPACTED)),
        "response_item" => return response(payload, key, memory, events),
        "event_msg" if payload["type"] == "item_completed" => {
            return item(&payload["item"], line["ordinal"].as_u64().map(anchor), memory, events);
        }
        "event_msg" => happening(payload, key, memory, events),
        "world_state" => {}
        _ => return None,
    }
    Some(())
}

fn anchor(ordinal: u64) -> String {
    format!("{ordinal:020}")
}

/// What went to the model and came from it. The messages among that repeat the items, with injected ones.
fn response(payload: &Value, key: String, memory: &mut Value, events: &mut Vec<Event>) -> Option<()> {
    let call = || payload["call_id"].as_str().map_or(key.clone(), str::to_owned);
    match payload["type"].as_str()? {
        "message" if payload["role"] == "user" => {
            memory["pictures"] =
                items(&payload["content"]).filter_map(|part| part["image_url"].as_str()).collect();
        }
        "function_call" | "custom_tool_call" => {
            let input = payload["arguments"].as_str().and_then(|json| serde_json::from_str(json).ok());
            let input = input.unwrap_or_else(|| payload["input"].clone());
            events.push(Event::Call { key: call(), name: text(&payload["name"]), input });
        }
        "function_call_output" | "custom_tool_call_output" => {
            let output = joined(&payload["output"]);
            let answer: Value = serde_json::from_str(&output).unwrap_or_default();
            let subagent = answer["agent_id"].as_str().map(str::to_owned);
            let is_failure = ["unsupported call", "aborted", "failed to", "exec_command failed"]
                .iter()
                .any(|it| output.starts_with(it));
            events.push(Event::Outcome(Outcome {
                key: call(),
                output,
                is_failure,
                subagent,
                is_second_best: true,
                diff: None,
            }));
        }
        "web_search_call" => {
            events.push(Event::Call {
                key: call(),
                name: "web_search".to_owned(),
                input: payload["action"].clone(),
            });
            events.push(Event::Outcome(Outcome { key: call(), ..Outcome::default() }));
        }
        "message" | "reasoning" | "compaction" | "tool_search_call" | "tool_search_output"
        | "ghost_snapshot" => {}
        _ => return None,
    }
    Some(())
}

/// What its own screen shows.
fn item(item: &Value, anchor: Option<String>, memory: &mut Value, events: &mut Vec<Event>) -> Option<()> {
    let key = item["id"].as_str()?.to_owned();
    let is_failure = item["status"].as_str().is_some_and(|status| status != "completed");
    let mut call = |name: &str, input: Value, outcome: Outcome| {
        events.push(Event::Call { key: key.clone(), name: name.to_owned(), input });
        events.push(Event::Outcome(Outcome { key: key.clone(), is_failure, ..outcome }));
    };
    match item["type"].as_str()? {
        "UserMessage" => events.push(prompt(key, joined(&item["content"]), anchor, memory)),
        "AgentMessage" => {
            events.push(Event::Text { key, role: Role::Assistant, text: joined(&item["content"]) })
        }
        "Plan" => events.push(Event::Text { key, role: Role::Assistant, text: text(&item["text"]) }),
        "CommandExecution" => {
            let words: Vec<&str> = items(&item["command"]).filter_map(Value::as_str).collect();
            let command =
                if let [_, "-lc" | "-c", line] = words[..] { line.to_owned() } else { words.join(" ") };
            let output = text(&item["aggregated_output"]);
            call("exec_command", json!({"cmd": command}), Outcome { output, ..Outcome::default() });
        }
        "FileChange" => {
            let changes = item["changes"].as_object()?;
            let paths = changes.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let heading = |path: &str| if changes.len() > 1 { format!("@@ {path}\n") } else { String::new() };
            let diff = changes.iter().map(|(path, change)| heading(path) + &diff(change)).collect();
            let output = text(&item["stdout"]) + &text(&item["stderr"]);
            call(
                "apply_patch",
                json!({"file_path": paths}),
                Outcome { output, diff: Some(diff), ..Outcome::default() },
            );
        }
        "McpToolCall" => {
            let name = format!("{}.{}", text(&item["server"]), text(&item["tool"]));
            let output = joined(&item["result"]["content"]) + &text(&item["error"]["message"]);
            call(&name, item["arguments"].clone(), Outcome { output, ..Outcome::default() });
        }
        "CollabAgentToolCall" if item["tool"] == "spawn_agent" => {
            let subagent = item["receiver_thread_ids"][0].as_str().map(str::to_owned);
            call(
                "spawn_agent",
                json!({"prompt": item["prompt"]}),
                Outcome { subagent, ..Outcome::default() },
            );
        }
        "CollabAgentToolCall"
        | "ContextCompaction"
        | "DynamicToolCall"
        | "FunctionCallOutput"
        | "HookPrompt"
        | "ImageView"
        | "Reasoning"
        | "WebSearch" => {}
        _ => return None,
    }
    Some(())
}

fn diff(change: &Value) -> String {
    match change["type"].as_str() {
        Some("add") => tools::marked('+', &text(&change["content"])),
        Some("delete") => tools::marked('-', &text(&change["content"])),
        _ => text(&change["unified_diff"]),
    }
}

fn prompt(key: String, text: String, anchor: Option<String>, memory: &mut Value) -> Event {
    let pictures = serde_json::from_value(memory["pictures"].take()).unwrap_or_default();
    let is_interjection = std::mem::replace(&mut memory["is_prompted"], true.into()) == true;
    Event::Prompt(Prompt { key, text, pictures, anchor, is_interjection })
}

/// There are very many kinds of these, and the others only repeat or announce something.
fn happening(payload: &Value, key: String, memory: &mut Value, events: &mut Vec<Event>) {
    match payload["type"].as_str().unwrap_or_default() {
        "task_started" => memory["is_prompted"] = false.into(),
        "task_complete" => {
            memory["is_prompted"] = false.into();
            events.extend(payload["error"]["message"].as_str().map(|message| event::failure(key, message)));
        }
        "turn_aborted" => events.push(event::note(key, INTERRUPTED)),
        "token_count" => tokens(payload, memory, events),
        // These three are in the records of earlier versions, which have no items.
        "user_message" => {
            memory["is_prompted"] = false.into();
            events.push(prompt(key, text(&payload["message"]), None, memory));
        }
        "agent_message" => {
            events.push(Event::Text { key, role: Role::Assistant, text: text(&payload["message"]) })
        }
        "thread_rolled_back" => {
            events.push(Event::Rewind { key, to_before: Target::Last(count(&payload["num_turns"])) })
        }
        _ => {}
    }
}

fn tokens(payload: &Value, memory: &Value, events: &mut Vec<Event>) {
    let info = &payload["info"];
    events.extend(info["model_context_window"].as_u64().map(Event::Window));
    // The same count can come several times, with the same running total.
    if let Some(total) =
        info["total_token_usage"]["total_tokens"].as_u64().filter(|_| memory["has_records"] != true)
    {
        let (key, model) = (format!("{} {total}", text(&memory["id"])), text(&memory["model"]));
        events.push(Event::Request { key, model, counts: counts(&info["last_token_usage"]) });
    }
    let quota = |limit: &Value| {
        Some(Quota {
            used_percent: limit["used_percent"].as_f64()?.round().clamp(0.0, 100.0) as u8,
            window_minutes: limit["window_minutes"].as_u64().and_then(|minutes| minutes.try_into().ok()),
            resets_at: limit["resets_at"].as_u64().map(|seconds| clock::text(seconds.saturating_mul(1000))),
        })
    };
    let quotas: Vec<Quota> =
        ["primary", "secondary"].iter().filter_map(|it| quota(&payload["rate_limits"][it])).collect();
    events.extend((!quotas.is_empty()).then_some(Event::Quotas(quotas)));
}

/// Its input includes the cache's tokens, and its output those of reasoning.
fn counts(usage: &Value) -> Counts {
    let (cache_read, cache_write) =
        (count(&usage["cached_input_tokens"]), count(&usage["cache_write_input_tokens"]));
    let input = count(&usage["input_tokens"]).saturating_sub(cache_read + cache_write);
    Counts { input, output: count(&usage["output_tokens"]), cache_read, cache_write, cache_write_1h: 0 }
}
