//! Claude Code: `projects/FOLDER/ID.jsonl`, with a line for each block of a message.

use std::io;
use std::path::Path;

use overpane_shared::conversation::{Role, Step};
use serde_json::{Value, json};

use super::{Heading, Reader, Record, Source, lines};
use crate::event::{
    self, COMPACTED, Counts, Event, INTERRUPTED, Outcome, Prompt, count, items, joined, text,
};
use crate::tools;

/// Its bookkeeping, by the start of the line's type.
const ASIDES: [&str; 17] = [
    "agent-",
    "ai-title",
    "api-request",
    "atis-",
    "call-started",
    "cost-state",
    "custom-title",
    "file-history-",
    "last-prompt",
    "mode",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "tag",
    "tools-used",
];

/// How the texts begin that it writes in the user's name.
const INJECTED: [&str; 6] = [
    "<task-notification>",
    "<local-command-",
    "<system-reminder>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<user-memory-input>",
];

/// The requests that it makes for itself, as to compact, are kept like a subagent's.
const OWN_CALLS: &str = "model-calls";

pub struct Claude;

impl Reader for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn find(&self, root: &Path, id: &str) -> io::Result<Vec<String>> {
        let files = lines::list(root, "projects")?.into_iter().map(|folder| format!("{folder}/{id}.jsonl"));
        let mut files = lines::changed(root, files, 0);
        files.sort_by_key(|(at, _)| *at);
        Ok(files.pop().map(|(_, record)| record.file).into_iter().collect())
    }

    fn subagents(&self, root: &Path, of: &Record, _: &[String]) -> Vec<Record> {
        let folder = format!("{}/subagents", of.file.trim_end_matches(".jsonl"));
        let record = |file: String| match lines::last_part(&file) {
            OWN_CALLS => Some(Record { id: OWN_CALLS.to_owned(), file: file + "/calls.jsonl.record" }),
            name => {
                Some(Record { id: name.strip_prefix("agent-")?.strip_suffix(".jsonl")?.to_owned(), file })
            }
        };
        lines::list_each(root, [folder]).into_iter().filter_map(record).collect()
    }

    fn list(&self, root: &Path, since: u64) -> io::Result<Vec<(u64, Record)>> {
        let files = lines::list_each(root, lines::list(root, "projects")?);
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
    let key = || line["uuid"].as_str().map(str::to_owned);
    match line["type"].as_str()? {
        "user" if line["agentId"] == OWN_CALLS => {}
        "user" => user(line, key()?, memory, events),
        "assistant" => assistant(line, key()?, memory, events),
        "system" if line["subtype"] == "compact_boundary" => events.push(event::note(key()?, COMPACTED)),
        "system" => {}
        "attachment" => attachment(&line["attachment"], key()?, memory, events),
        other => return ASIDES.iter().any(|aside| other.starts_with(aside)).then_some(()),
    }
    Some(())
}

fn user(line: &Value, key: String, memory: &mut Value, events: &mut Vec<Event>) {
    let content = &line["message"]["content"];
    let results: Vec<&Value> = items(content).filter(|block| block["type"] == "tool_result").collect();
    results.iter().for_each(|block| result(block, &line["toolUseResult"], memory, events));
    let said = joined(content);
    let is_foreign =
        line["origin"]["kind"].as_str().is_some_and(|kind| kind != "human") && line["isSidechain"] != true;
    let is_injected = line["isMeta"] == true || line["isCompactSummary"] == true || is_foreign;
    if is_injected || !results.is_empty() || INJECTED.iter().any(|start| said.starts_with(start)) {
        return;
    }
    let between =
        |tag: &str| Some(said.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    let command = between("command-name").filter(|_| said.starts_with("<command-"));
    let command = command
        .map(|name| format!("{name} {}", between("command-args").unwrap_or_default()).trim().to_owned());
    let shell =
        between("bash-input").filter(|_| said.starts_with("<bash-input>")).map(|line| format!("! {line}"));
    // A command of its own begins with its name, and one that stands for a prompt with its message.
    let is_local = said.starts_with("<command-name>");
    events.push(match (command, shell) {
        _ if said.starts_with("[Request interrupted by user") => event::note(key, INTERRUPTED),
        (Some(command), _)
            if is_local && ["/clear", "/compact"].iter().any(|name| command.starts_with(name)) =>
        {
            return;
        }
        (Some(command), _) if is_local => event::note(key, &command),
        (_, Some(shell)) => event::note(key, &shell),
        (command, None) => {
            let anchor = line["parentUuid"].as_str().map(str::to_owned);
            Event::Prompt(Prompt {
                key,
                text: command.unwrap_or(said),
                pictures: pictures(content),
                anchor,
                is_interjection: false,
            })
        }
    });
}

fn pictures(content: &Value) -> Vec<String> {
    let url = |source: &Value| {
        Some(format!("data:{};base64,{}", source["media_type"].as_str()?, source["data"].as_str()?))
    };
    items(content)
        .filter(|block| block["type"] == "image")
        .filter_map(|block| url(&block["source"]))
        .collect()
}

fn result(block: &Value, details: &Value, memory: &mut Value, events: &mut Vec<Event>) {
    let key = text(&block["tool_use_id"]);
    let hunk = |hunk: &Value| {
        let lines: String = items(&hunk["lines"]).map(|line| text(line) + "\n").collect();
        format!(
            "@@ -{},{} +{},{} @@\n{lines}",
            hunk["oldStart"], hunk["oldLines"], hunk["newStart"], hunk["newLines"]
        )
    };
    let diff: String = items(&details["structuredPatch"]).map(hunk).collect();
    if let Some((id, subject)) = details["task"]["id"].as_str().zip(details["task"]["subject"].as_str()) {
        change_task(
            &key,
            id,
            &json!({"subject": subject, "status": details["task"]["status"]}),
            memory,
            events,
        );
    }
    events.push(Event::Outcome(Outcome {
        key,
        // What it is told of a subagent in the background is meant for the model alone.
        output: if details["isAsync"] == true { String::new() } else { joined(&block["content"]) },
        is_failure: block["is_error"] == true,
        diff: Some(diff).filter(|diff| !diff.is_empty()),
        subagent: details["agentId"].as_str().map(str::to_owned),
        is_second_best: false,
    }));
}

fn assistant(line: &Value, key: String, memory: &mut Value, events: &mut Vec<Event>) {
    let message = &line["message"];
    if line["isApiErrorMessage"] == true {
        return events.push(event::failure(key, &joined(&message["content"])));
    } else if message["model"] == "<synthetic>" || line["agentId"] == OWN_CALLS {
        return;
    }
    events.push(Event::Text { key: key.clone(), role: Role::Assistant, text: joined(&message["content"]) });
    for block in items(&message["content"]).filter(|block| block["type"] == "tool_use") {
        let (call, name, input) = (text(&block["id"]), text(&block["name"]), &block["input"]);
        if let Some(plan) = input["plan"].as_str() {
            events.push(Event::Text {
                key: format!("{call} plan"),
                role: Role::Assistant,
                text: plan.to_owned(),
            });
        }
        events.push(Event::Call { key: call.clone(), name: name.clone(), input: input.clone() });
        if let Some(id) = input["taskId"].as_str().filter(|_| name == "TaskUpdate") {
            change_task(&call, id, input, memory, events);
        }
    }
    // Each block's line repeats its message's counts.
    let key = message["id"].as_str().map_or(key, str::to_owned);
    events.push(Event::Request { key, model: text(&message["model"]), counts: counts(&message["usage"]) });
}

/// Its list of tasks is changed one at a time, so the reader keeps it.
fn change_task(call: &str, id: &str, change: &Value, memory: &mut Value, events: &mut Vec<Event>) {
    let mut tasks: Vec<(String, Step)> = serde_json::from_value(memory["tasks"].take()).unwrap_or_default();
    let at = tasks.iter().position(|(other, _)| other == id);
    let old = at.map(|at| &tasks[at].1);
    let status =
        if change["status"].is_null() { json!(old.map(|old| old.status)) } else { change["status"].clone() };
    let step = change["subject"]
        .as_str()
        .or(old.map(|old| old.text.as_str()))
        .map(|text| tools::step(text, &status));
    match (at, step) {
        (Some(at), _) if status == "deleted" => drop(tasks.remove(at)),
        (Some(at), Some(step)) => tasks[at].1 = step,
        (None, Some(step)) if tools::has_room(tasks.len()) => tasks.push((id.to_owned(), step)),
        _ => {}
    }
    memory["tasks"] = json!(tasks);
    events
        .push(Event::Plan { key: call.to_owned(), steps: tasks.into_iter().map(|(_, step)| step).collect() });
}

fn attachment(attached: &Value, key: String, memory: &mut Value, events: &mut Vec<Event>) {
    if attached["type"] == "queued_command"
        && attached["commandMode"].as_str().is_none_or(|mode| mode == "prompt")
    {
        let (text, pictures) = (joined(&attached["prompt"]), pictures(&attached["prompt"]));
        if !INJECTED.iter().any(|start| text.starts_with(start)) {
            events.push(Event::Prompt(Prompt { key, text, pictures, anchor: None, is_interjection: true }));
        }
    } else if attached["type"] == "model_call" && attached["sent"].is_object() {
        memory["model"] = attached["sent"]["model"].clone();
    } else if attached["type"] == "model_call" {
        events.push(Event::Request {
            key,
            model: text(&memory["model"]),
            counts: counts(&attached["came"]["usage"]),
        });
    }
}

fn counts(usage: &Value) -> Counts {
    Counts {
        input: count(&usage["input_tokens"]),
        output: count(&usage["output_tokens"]),
        cache_read: count(&usage["cache_read_input_tokens"]),
        cache_write: count(&usage["cache_creation_input_tokens"]),
        cache_write_1h: count(&usage["cache_creation"]["ephemeral_1h_input_tokens"]),
    }
}
