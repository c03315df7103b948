//! The requests of Codex and Gemini CLI, which are answered with keys, and of opencode, which its plugin answers.

use overpane_shared::decision::{Answer, Choice, Detail, Kind};
use serde_json::{Value, json};

use super::{Request, items, text};

pub fn codex(payload: &Value) -> Option<Request> {
    let (tool, input) = (payload["tool_name"].as_str()?, &payload["tool_input"]);
    let Some(command) = input["command"].as_str() else { return Some(Request::tool(tool, input)) };
    let Some(patch) = command.strip_prefix("*** Begin Patch\n") else {
        return Some(Request::command(tool, command, &input["description"]));
    };
    let (_, path) = patch.lines().next()?.split_once(" File: ")?;
    let line = |line: &str| {
        line.strip_prefix("*** ").map_or(format!("{line}\n"), |heading| format!("@@ {heading}\n"))
    };
    let diff: String = patch.lines().filter(|line| !line.starts_with("*** End ")).map(line).collect();
    Some(Request::edit("Edit", path, &diff))
}

pub fn gemini(payload: &Value) -> Option<Request> {
    let details = Some(&payload["details"]).filter(|_| payload["notification_type"] == "ToolPermission")?;
    match details["type"].as_str()? {
        "exec" => Some(Request::command("Shell", details["command"].as_str()?, &Value::Null)),
        "edit" => Some(Request::edit("Edit", details["filePath"].as_str()?, details["fileDiff"].as_str()?)),
        _ => None,
    }
}

pub fn opencode_permission(payload: &Value) -> Option<Request> {
    let (tool, about) = (payload["permission"].as_str()?, &payload["metadata"]);
    let list = |key: &str| items(&payload[key]).filter_map(Value::as_str).collect::<Vec<_>>().join(", ");
    let request = match (about["command"].as_str(), about["filepath"].as_str().zip(about["diff"].as_str())) {
        (Some(command), _) if tool == "bash" => Request::command(tool, command, &about["description"]),
        (_, Some((path, diff))) => Request::edit(tool, path, diff),
        _ => {
            let detail = Detail::Text { text: format!("{}\n{about:#}", list("patterns")) };
            Request::new(Kind::Permission, &format!("{tool}: {}", list("patterns")), detail, tool)
        }
    };
    let always = Some(list("always")).filter(|patterns| !patterns.is_empty());
    let request = request
        .offering_always(always.map(|patterns| format!("{tool}: {patterns}, until opencode restarts")));
    Some(Request { key: Some(text(&payload["id"])?), ..request })
}

pub fn opencode_question(payload: &Value) -> Option<Request> {
    let mut request = Request::questions(&payload["questions"])?;
    (request.key, request.card.takes_message) = (Some(text(&payload["id"])?), false);
    Some(request)
}

pub fn opencode_reply(answer: &Answer) -> Value {
    let reply = match answer.choice {
        Choice::Allow | Choice::Project => "once",
        Choice::Always => "always",
        Choice::Deny => "reject",
    };
    json!({"reply": reply, "message": answer.message, "answers": answer.answers})
}
