//! What a tool's input says by itself, whichever agent calls it: a command, a diff or a to-do list.

use std::time::Duration;

use overpane_shared::conversation::{Step, StepStatus};
use serde_json::Value;
use similar::TextDiff;

use crate::event::items;

/// A longer search gives a coarser diff, which is still right.
const DIFF_TIME: Duration = Duration::from_millis(20);

const MAX_STEPS: usize = 100;
const MAX_STEP: usize = 500;

fn first<'a>(input: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| input[key].as_str())
}

pub fn argument(input: &Value) -> &str {
    let main = || overpane_agents::main_argument(input);
    let is_task = input["prompt"].is_string() && input["description"].is_null() && input["url"].is_null();
    let own = first(input, if is_task { &["prompt"] } else { &["cmd", "subject"] });
    input.as_str().or(own).unwrap_or_else(main)
}

/// A command as it was typed, and anything else as JSON.
pub fn input_text(input: &Value) -> String {
    input.as_str().or(first(input, &["command", "cmd"])).map_or_else(|| format!("{input:#}"), str::to_owned)
}

/// What a call would change, until its result tells better. The lines' places in the file are not known.
pub fn diff(input: &Value) -> Option<String> {
    first(input, &["file_path", "filePath", "path"])?;
    let old = first(input, &["old_string", "oldString", "old_str"]);
    let edit = old.zip(first(input, &["new_string", "newString", "new_str"]));
    let (old, new) = edit.or(Some("").zip(first(input, &["content", "file_text"])))?;
    let changes = TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new);
    let lines = changes
        .iter_all_changes()
        .map(|line| format!("{}{}\n", line.tag(), line.value().trim_end_matches('\n')));
    Some(lines.collect())
}

/// A patch file from its first hunk on.
pub fn hunks(patch: &str) -> String {
    patch.find("\n@@").filter(|_| !patch.starts_with("@@")).map_or(patch, |at| &patch[at + 1..]).to_owned()
}

pub fn marked(mark: char, text: &str) -> String {
    text.lines().map(|line| format!("{mark}{line}\n")).collect()
}

pub fn plan(input: &Value) -> Option<Vec<Step>> {
    let list = [&input["todos"], &input["plan"]].into_iter().find(|list| list.is_array())?;
    let step = |item: &Value| {
        Some(step(first(item, &["content", "step", "description", "title"])?, &item["status"]))
    };
    Some(items(list).take(MAX_STEPS).filter_map(step).collect())
}

pub fn step(text: &str, status: &Value) -> Step {
    let status: StepStatus = serde_json::from_value(status.clone()).unwrap_or_default();
    Step { text: text[..text.floor_char_boundary(MAX_STEP)].to_owned(), status }
}

pub fn has_room(steps: usize) -> bool {
    steps < MAX_STEPS
}
