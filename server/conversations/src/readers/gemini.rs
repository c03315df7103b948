//! Gemini CLI: `tmp/PROJECT/chats/session-TIME-ID.jsonl`, where a message's line is written again when it changes.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use overpane_shared::conversation::Role;
use serde_json::Value;

use super::{Heading, Reader, Record, Source, lines};
use crate::event::{
    self, COMPACTED, Counts, Event, INTERRUPTED, Outcome, Prompt, Target, count, items, joined, text,
};
use crate::tools;

/// A file's name has this much of its id.
const ID_IN_NAME: usize = 8;

pub struct Gemini;

impl Reader for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn find(&self, root: &Path, id: &str) -> io::Result<Vec<String>> {
        let ending = format!("-{}.jsonl", &id[..id.floor_char_boundary(ID_IN_NAME)]);
        let is_it = |file: &String| file.ends_with(&ending) && id_of(root, file).is_some_and(|own| own == id);
        Ok(files(root)?.into_iter().filter(is_it).collect())
    }

    fn subagents(&self, root: &Path, of: &Record, _: &[String]) -> Vec<Record> {
        let chats = of.file.rsplit_once('/').map_or("", |(chats, _)| chats);
        let record = |file: String| {
            Some(Record { id: lines::last_part(&file).strip_suffix(".jsonl")?.to_owned(), file })
        };
        lines::list_each(root, [format!("{chats}/{}", of.id)]).into_iter().filter_map(record).collect()
    }

    fn list(&self, root: &Path, since: u64) -> io::Result<Vec<(u64, Record)>> {
        Ok(lines::changed(root, files(root)?, since))
    }

    fn heading(&self, root: &Path, record: &Record) -> Option<Heading> {
        let (began, first_prompt) =
            lines::head(root, &record.file, parse, |line| line["kind"] != "subagent")?;
        let folder = first_line(root, &format!("{}/.project_root", record.file.split_once("/chats/")?.0));
        Some(Heading {
            id: id_of(root, &record.file)?,
            folder: folder.unwrap_or_default(),
            first_prompt,
            began,
        })
    }

    fn open(&self, root: &Path, record: &Record) -> io::Result<Box<dyn Source>> {
        lines::open(root, &record.file, parse)
    }
}

fn files(root: &Path) -> io::Result<Vec<String>> {
    let mut files =
        lines::list_each(root, lines::list(root, "tmp")?.into_iter().map(|project| project + "/chats"));
    files.retain(|file| lines::last_part(file).starts_with("session-") && file.ends_with(".jsonl"));
    Ok(files)
}

fn first_line(root: &Path, file: &str) -> Option<String> {
    BufReader::new(lines::open_beneath(root, file).ok()?.take(64 << 10)).lines().next()?.ok()
}

fn id_of(root: &Path, file: &str) -> Option<String> {
    Some(serde_json::from_str::<Value>(&first_line(root, file)?).ok()?["sessionId"].as_str()?.to_owned())
}

pub fn parse(line: &Value, memory: &mut Value, events: &mut Vec<Event>) -> Option<()> {
    // A compaction writes the history again under new ids. Only a prompt that is new has a `$set` straight after it.
    let waiting = memory["prompt"].take();
    if line["$set"].is_object() {
        events.extend(prompt(&waiting));
        return Some(());
    } else if let Some(id) = line["$rewindTo"].as_str() {
        events.push(Event::Rewind { key: format!("rewind {id}"), to_before: Target::Key(id.to_owned()) });
        return Some(());
    } else if line["$patch"].is_object() || line["sessionId"].is_string() {
        return Some(());
    }
    let (key, content) = (line["id"].as_str()?.to_owned(), &line["content"]);
    match line["type"].as_str()? {
        "user" => memory["prompt"] = line.clone(),
        "gemini" if line["model"].is_null() && content.is_array() => {}
        "gemini" => answer(line, key, events),
        "error" => events.push(event::failure(key, &joined(content))),
        "info" if content == "" => events.push(event::note(key, COMPACTED)),
        "info" if content == "Request cancelled." => events.push(event::note(key, INTERRUPTED)),
        "info" | "warning" => {}
        _ => return None,
    }
    Some(())
}

fn prompt(line: &Value) -> Option<Event> {
    let (key, content) = (line["id"].as_str()?.to_owned(), &line["content"]);
    let is_result = items(content).any(|part| part["functionResponse"].is_object());
    // What the person typed is the first part. The files that it names and the hooks' notes follow.
    let typed = [&line["displayContent"], content].into_iter().find(|parts| !parts.is_null())?;
    let text = typed.as_str().or_else(|| items(typed).find_map(|part| part["text"].as_str()))?;
    let url =
        |data: &Value| Some(format!("data:{};base64,{}", data["mimeType"].as_str()?, data["data"].as_str()?));
    let pictures = items(content).filter_map(|part| url(&part["inlineData"])).collect();
    let is_injected = ["<session_context>", "<state_snapshot>", "System: Please continue."]
        .iter()
        .any(|it| text.starts_with(it));
    (!is_result && !is_injected)
        .then(|| Event::Prompt(Prompt { key, text: text.to_owned(), pictures, ..Prompt::default() }))
}

fn answer(line: &Value, key: String, events: &mut Vec<Event>) {
    events.push(Event::Text { key: key.clone(), role: Role::Assistant, text: joined(&line["content"]) });
    for call in items(&line["toolCalls"]) {
        // A model may number its calls anew in each message.
        let key = format!("{key} {}", text(&call["id"]));
        events.push(Event::Call { key: key.clone(), name: text(&call["name"]), input: call["args"].clone() });
        if let Some(status @ ("success" | "error" | "cancelled")) = call["status"].as_str() {
            let response = &call["result"][0]["functionResponse"]["response"];
            let output = text(&response["output"]) + &text(&response["error"]);
            let output =
                output.trim_start_matches("<untrusted_context>\n").trim_end_matches("</untrusted_context>");
            let has_failed = call["name"] == "run_shell_command"
                && output.lines().any(|line| line.starts_with("Exit Code: "));
            events.push(Event::Outcome(Outcome {
                key,
                output: output.to_owned(),
                is_failure: status != "success" || has_failed && !output.contains("\nExit Code: 0"),
                diff: call["resultDisplay"]["fileDiff"].as_str().map(tools::hunks),
                subagent: call["agentId"].as_str().map(str::to_owned),
                is_second_best: false,
            }));
        }
    }
    let tokens = &line["tokens"];
    let cache_read = count(&tokens["cached"]);
    let input = (count(&tokens["input"]) + count(&tokens["tool"])).saturating_sub(cache_read);
    let output = count(&tokens["output"]) + count(&tokens["thoughts"]);
    let counts = Counts { input, output, cache_read, ..Counts::default() };
    events.push(Event::Request { key, model: text(&line["model"]), counts });
}
