//! How each maker's API spells a conversation and a streamed reply.

use axum::Json;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::{Counts, Reply};

/// One of these is in the JSON of a message that carries a tool's result.
pub const RESULT_MARKS: [&str; 4] =
    [r#""tool_result""#, r#""function_call_output""#, r#""role":"tool""#, r#""functionResponse""#];

#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    /// Claude Code.
    Messages,
    /// Codex.
    Responses,
    /// opencode, pi, Copilot CLI, Qwen Code and Kimi Code.
    Chat,
    Gemini,
    GeminiUnstreamed,
}

enum Part<'a> {
    Text(&'a str),
    Call(&'static str, Value),
}

/// The events that carry a part, and those that end the reply.
type Events = (Vec<Value>, Vec<Value>);

impl Wire {
    pub fn at(path: &str) -> Self {
        match path {
            "/v1/messages" => Self::Messages,
            "/v1/responses" => Self::Responses,
            "/v1/chat/completions" => Self::Chat,
            _ if path.ends_with(":streamGenerateContent") => Self::Gemini,
            _ => Self::GeminiUnstreamed,
        }
    }

    /// The answer to a request that is no turn, as for a conversation's title.
    pub fn aside(self, request: &Value) -> Option<&'static str> {
        if self == Self::Chat && is_chore(request) {
            return Some("Go on");
        }
        let is_aside = match self {
            Self::Responses => request["text"]["format"]["type"] == "json_schema",
            Self::GeminiUnstreamed => true,
            _ => request["tools"].as_array().is_none_or(Vec::is_empty),
        };
        is_aside.then_some(if self == Self::Chat { "Shop work" } else { r#"{"title": "Shop work"}"# })
    }

    pub fn conversation(self, request: &Value) -> &[Value] {
        let field = match self {
            Self::Messages | Self::Chat => "messages",
            Self::Responses => "input",
            Self::Gemini | Self::GeminiUnstreamed => "contents",
        };
        request[field].as_array().unwrap()
    }

    pub fn encode(self, reply: &Reply, request: &Value, counts: Counts) -> Response {
        let (part, id) = (self.part(reply, request), fastrand::u64(..));
        let (body, end) = match self {
            Self::Messages => messages(&part, id, &request["model"], counts),
            Self::Responses => responses(&part, id, counts),
            Self::Chat => chat(&part, id, counts),
            Self::Gemini => gemini(&part, counts),
            Self::GeminiUnstreamed => return Json(gemini(&part, counts).0.remove(0)).into_response(),
        };
        let end = match reply {
            Reply::Stall(_) => stream::pending().left_stream(),
            _ => stream::iter(end).right_stream(),
        };
        let events = stream::iter(body).chain(end).map(|event| match event["type"].as_str() {
            Some(name) => Event::default().event(name).json_data(&event),
            None => Event::default().json_data(&event),
        });
        Sse::new(events).into_response()
    }

    fn part<'a>(self, reply: &'a Reply, request: &Value) -> Part<'a> {
        let purpose = "Run the checks";
        match (reply, self) {
            (Reply::Say(text), _) => Part::Text(text),
            (Reply::Stall(text), _) => Part::Text(text),
            (Reply::Run(command), Self::Responses) => Part::Call(
                "exec_command",
                json!({
                    "cmd": command, "sandbox_permissions": "require_escalated", "justification": purpose,
                    // The longest that it waits before it leaves a command in the background.
                    "yield_time_ms": 30_000,
                }),
            ),
            (Reply::Run(command), _) => {
                let name = match self {
                    Self::Messages => "Bash",
                    Self::Chat => return shell_call(request, command, purpose),
                    _ => "run_shell_command",
                };
                Part::Call(name, json!({"command": command, "description": purpose}))
            }
            (Reply::Delegate { label, prompt }, _) => Part::Call(
                "Agent",
                json!({
                    "description": label, "prompt": prompt, "subagent_type": "general-purpose",
                    "run_in_background": true,
                }),
            ),
            (Reply::Call(name, input), _) => Part::Call(name, input.clone()),
            (Reply::Fail | Reply::After(..) | Reply::WritePlan(_), _) => {
                unreachable!("these are not streamed")
            }
        }
    }
}

/// After a turn Qwen Code asks what the person might say next, and what is worth remembering.
pub fn is_chore(request: &Value) -> bool {
    let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let has = |message: Option<&Value>, words| {
        message.is_some_and(|it| it.to_string().to_lowercase().contains(words))
    };
    has(messages.last(), "only the suggestion") || has(messages.first(), "memory extraction")
}

/// By whichever tool for commands the request offers.
fn shell_call<'a>(request: &Value, command: &str, purpose: &str) -> Part<'a> {
    let offered = |name: &'static str| {
        let tool = request["tools"].as_array()?.iter().find(|tool| tool["function"]["name"] == name)?;
        Some((name, tool["function"]["parameters"]["properties"]["description"].is_object()))
    };
    let (name, is_described) =
        ["bash", "Bash", "shell", "run_shell_command"].into_iter().find_map(offered).unwrap();
    Part::Call(
        name,
        if is_described {
            json!({"command": command, "description": purpose})
        } else {
            json!({"command": command})
        },
    )
}

fn messages(part: &Part<'_>, id: u64, model: &Value, counts: Counts) -> Events {
    let (block, delta, stop) = match part {
        Part::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Part::Call(name, input) => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
    };
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "content": [], "model": model,
        "usage": {
            "input_tokens": counts.input, "output_tokens": 1,
            "cache_read_input_tokens": counts.cache_read, "cache_creation_input_tokens": counts.cache_write,
        },
    });
    let body = vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
    ];
    let end = vec![
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": counts.output}}),
        json!({"type": "message_stop"}),
    ];
    (body, end)
}

fn responses(part: &Part<'_>, id: u64, counts: Counts) -> Events {
    let mut body = vec![json!({"type": "response.created", "response": {"id": format!("resp_{id}")}})];
    let item = match part {
        Part::Text(text) => {
            let mut item =
                json!({"type": "message", "role": "assistant", "id": format!("msg_{id}"), "content": []});
            body.push(json!({"type": "response.output_item.added", "item": item}));
            body.push(json!({"type": "response.output_text.delta", "delta": text}));
            item["content"] = json!([{"type": "output_text", "text": text}]);
            item
        }
        Part::Call(name, input) => {
            let (namespace, name) =
                name.split_once('/').map_or((None, *name), |(space, name)| (Some(space), name));
            json!({
                "type": "function_call", "call_id": format!("call_{id}"), "namespace": namespace, "name": name,
                "arguments": input.to_string(),
            })
        }
    };
    let input = counts.input + counts.cache_read;
    let usage = json!({
        "input_tokens": input, "input_tokens_details": {"cached_tokens": counts.cache_read},
        "output_tokens": counts.output, "total_tokens": input + counts.output,
    });
    let end = vec![
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": format!("resp_{id}"), "usage": usage}}),
    ];
    (body, end)
}

fn chat(part: &Part<'_>, id: u64, counts: Counts) -> Events {
    let (delta, finish) = match part {
        Part::Text(text) => (json!({"content": text}), "stop"),
        Part::Call(name, input) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call =
                json!({"index": 0, "id": format!("call_{id}"), "type": "function", "function": function});
            (json!({"tool_calls": [call]}), "tool_calls")
        }
    };
    let chunk = |choice| json!({"id": id.to_string(), "model": "scripted", "choices": [choice]});
    let mut last = chunk(json!({"index": 0, "delta": {}, "finish_reason": finish}));
    let input = counts.input + counts.cache_read;
    last["usage"] = json!({
        "prompt_tokens": input, "prompt_tokens_details": {"cached_tokens": counts.cache_read},
        "completion_tokens": counts.output, "total_tokens": input + counts.output,
    });
    (vec![chunk(json!({"index": 0, "delta": delta}))], vec![last])
}

fn gemini(part: &Part<'_>, counts: Counts) -> Events {
    let part = match part {
        Part::Text(text) => json!({"text": text}),
        Part::Call(name, input) => json!({"functionCall": {"name": name, "args": input}}),
    };
    let content = |part| json!({"role": "model", "parts": [part]});
    let end = json!({"content": content(json!({"text": ""})), "finishReason": "STOP"});
    let input = counts.input + counts.cache_read;
    let usage = json!({
        "promptTokenCount": input, "cachedContentTokenCount": counts.cache_read,
        "candidatesTokenCount": counts.output, "totalTokenCount": input + counts.output,
    });
    let body = json!({"candidates": [{"content": content(part)}]});
    (vec![body], vec![json!({"candidates": [end], "usageMetadata": usage})])
}
