//! The events that a plugin gets from opencode. A subagent is a session with a parent.

use serde_json::Value;

use super::{Call, Event, Heard, INTERRUPTED, Question, failure, main_argument};

pub const EVENTS: &[&str] = &[
    "session.created",
    "chat.message",
    "session.status",
    "tool.execute.before",
    "tool.execute.after",
    "permission.asked",
    "permission.replied",
    "question.asked",
    "question.replied",
    "question.rejected",
    "message.part.updated",
    "session.error",
    "session.idle",
];

pub fn read<'a>(event: &str, payload: &'a Value) -> Heard<'a> {
    let holders = [payload, &payload["input"], &payload["part"]];
    Heard {
        event: event_of(event, payload),
        session: holders.iter().find_map(|holder| holder["sessionID"].as_str()),
        model: payload["input"]["model"]["modelID"].as_str(),
        ..Heard::default()
    }
}

fn event_of<'a>(event: &str, payload: &'a Value) -> Option<Event<'a>> {
    let asked = |reason, message| {
        Event::Asked(Question { id: payload["id"].as_str(), tool: None, reason, message, is_reminder: false })
    };
    Some(match event {
        "session.created" => match payload["info"]["parentID"].as_str() {
            None => Event::SessionBegan,
            parent => Event::SubagentBegan {
                label: payload["info"]["title"].as_str().unwrap_or("subagent"),
                parent,
            },
        },
        "chat.message" => {
            let parts = payload["parts"].as_array().into_iter().flatten();
            Event::Prompt(parts.filter_map(written_text).collect::<Vec<_>>().join("\n"))
        }
        "session.status" if payload["status"]["type"].as_str()? != "idle" => Event::Busy,
        "session.status" | "session.idle" => Event::Idle,
        "tool.execute.before" => Event::ToolBegan(call(&payload["input"], &payload["output"]["args"])?),
        "tool.execute.after" => Event::ToolEnded(Some(call(payload, &payload["args"])?)),
        "permission.asked" => {
            let (what, on) = (payload["permission"].as_str(), payload["patterns"][0].as_str());
            asked("permission", format!("{}: {}", what.unwrap_or("permission"), on.unwrap_or("")))
        }
        "question.asked" => asked("question", main_argument(payload).to_owned()),
        "permission.replied" | "question.replied" | "question.rejected" => Event::Answered {
            id: payload["requestID"].as_str(),
            refused: payload["reply"] == "reject" || event == "question.rejected",
        },
        "message.part.updated" => part(&payload["part"])?,
        "session.error" => match (payload["error"]["name"].as_str(), &payload["error"]["data"]) {
            (Some("MessageAbortedError"), _) => INTERRUPTED,
            (name, data) => failure(name == Some("ProviderAuthError"), data["message"].as_str()),
        },
        _ => return None,
    })
}

fn call<'a>(call: &'a Value, arguments: &'a Value) -> Option<Call<'a>> {
    Some(Call {
        id: call["callID"].as_str(),
        name: call["tool"].as_str()?,
        argument: main_argument(arguments),
    })
}

fn part(part: &Value) -> Option<Event<'_>> {
    // A tool that fails gets no `tool.execute.after`.
    if part["state"]["status"] == "error" {
        return Some(Event::ToolEnded(Some(call(part, &Value::Null)?)));
    }
    // Only the model's parts are timed.
    written_text(part).filter(|_| part["time"]["end"].is_number()).map(Event::Said)
}

/// Synthetic parts hold what opencode adds to a prompt, such as an attached file.
fn written_text(part: &Value) -> Option<&str> {
    part["text"].as_str().filter(|_| part["type"] == "text" && part["synthetic"] != true)
}
