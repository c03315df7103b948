//! The command hooks of Claude Code, and of the agents whose payloads have the same shape.

use serde_json::{Map, Value, json};

use super::Integration;
use crate::events::{Call, Event, Heard, INTERRUPTED, Question, failure, main_argument};
use crate::request::Request;

/// A settings file with a group of hooks for each event.
pub fn settings(kind: &dyn Integration, command: &str) -> String {
    let entry = |event: &&str| ((*event).to_owned(), json!([kind.hook_group(event, command)]));
    let events: Map<String, Value> = kind.events().iter().map(entry).collect();
    json!({ "hooks": events }).to_string()
}

pub fn group(command: &str) -> Value {
    json!({"hooks": [{"type": "command", "command": command}]})
}

/// The card for a tool's call, if its input is that of a command or an edit.
pub fn request(payload: &Value) -> Option<Request> {
    let (tool, input) = (payload["tool_name"].as_str()?, &payload["tool_input"]);
    let field = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str());
    if let Some(command) = field(&["command"]) {
        return Some(Request::command(tool, command, &input["description"]));
    }
    let path = field(&["file_path", "path"])?;
    Some(match field(&["old_string", "old_str"]).zip(field(&["new_string", "new_str"])) {
        Some((old, new)) => Request::replacement(tool, path, (old, new), input["replace_all"] == true),
        None => Request::whole_file(tool, path, field(&["content", "file_text"])?),
    })
}

pub fn has_decision(reply: &Value) -> bool {
    reply["hookSpecificOutput"]["decision"]["behavior"].is_string()
}

pub fn read<'a>(event: &str, payload: &'a Value) -> Heard<'a> {
    Heard {
        event: event_of(event, payload),
        session: payload["session_id"].as_str(),
        subagent: payload["agent_id"].as_str(),
        model: payload["model"].as_str(),
        quotas: Vec::new(),
    }
}

fn event_of<'a>(event: &str, payload: &'a Value) -> Option<Event<'a>> {
    let text = |key: &str| payload[key].as_str();
    Some(match event {
        // Compaction can come in the middle of a turn, and starts nothing.
        "SessionStart" if text("source") != Some("compact") => Event::SessionBegan,
        "UserPromptSubmit" | "BeforeAgent" => match text("prompt") {
            // Claude Code prompts itself when a background task ends.
            Some(prompt) if !prompt.starts_with("<task-notification>") => Event::Prompt(prompt.to_owned()),
            _ => Event::Busy,
        },
        "PreToolUse" | "BeforeTool" => Event::ToolBegan(call(payload)?),
        "PostToolUse" | "PostToolUseFailure" | "AfterTool" => Event::ToolEnded(Some(call(payload)?)),
        "PostToolBatch" => Event::ToolEnded(None),
        "PermissionRequest" => Event::Asked(permission(call(payload)?)),
        "Notification" => Event::Asked(notification(payload)?),
        "Stop" => Event::Finished { answer: text("last_assistant_message"), background: background(payload) },
        "AfterAgent" => match text("prompt_response") {
            Some("[no response text]") => Event::FinishedMutely,
            answer => Event::Finished { answer, background: Vec::new() },
        },
        "StopFailure" => {
            failure(text("error") == Some("authentication_failed"), text("last_assistant_message"))
        }
        "Interrupt" => INTERRUPTED,
        "SubagentStart" => {
            Event::SubagentBegan { label: text("agent_type").unwrap_or("subagent"), parent: None }
        }
        "SubagentStop" => Event::SubagentEnded,
        _ => return None,
    })
}

fn call(payload: &Value) -> Option<Call<'_>> {
    let id = payload["tool_use_id"].as_str().or(payload["tool_call_id"].as_str());
    let name = payload["tool_name"].as_str()?;
    Some(Call { id, name, argument: main_argument(&payload["tool_input"]) })
}

fn permission(Call { name, argument, .. }: Call<'_>) -> Question<'_> {
    let (reason, message) = match name {
        "AskUserQuestion" | "ask_user_question" => ("question", argument.to_owned()),
        "ExitPlanMode" | "exit_plan_mode" => ("plan", argument.to_owned()),
        _ => ("permission", format!("{name}: {argument}")),
    };
    Question { id: None, tool: Some(name), reason, message, is_reminder: false }
}

fn notification(payload: &Value) -> Option<Question<'_>> {
    let (reason, is_reminder) = match payload["notification_type"].as_str()? {
        "ToolPermission" if payload["details"]["type"] == "ask_user" => ("question", false),
        "ToolPermission" => ("permission", false),
        "permission_prompt" => ("permission", true),
        "elicitation_dialog" => ("question", true),
        _ => return None,
    };
    let message = payload["details"]["command"].as_str().or(payload["message"].as_str()).unwrap_or("");
    Some(Question { id: None, tool: None, reason, message: message.to_owned(), is_reminder })
}

/// Only subagents count: a server left running in a background shell would keep the turn open for ever.
fn background(payload: &Value) -> Vec<&str> {
    let tasks = payload["background_tasks"].as_array().into_iter().flatten();
    let running = tasks.filter(|task| task["type"] == "subagent" && task["status"] == "running");
    running.filter_map(|task| task["id"].as_str()).collect()
}
