//! opencode. A plugin forwards its events and answers its requests. A subagent is a session with a parent.
//!
//! A launch gets the plugins of both major versions. What is particular to version 2 is in `opencode_tui`.

use std::path::Path;

use overpane_base::environment::Environment;
use overpane_base::home::xdg_folder;
use overpane_shared::decision::{Answer, Choice, Detail, Kind};
use serde_json::{Map, Value, json};

use super::{ExtraFlag, Form, Installation, Integration, opencode_tui, plugins};
use crate::events::{Call, Event, Heard, INTERRUPTED, Question, failure, main_argument};
use crate::request::{Request, RequestEvent, items, text};

const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";
const PLUGIN_FILE: &str = "opencode.js";

/// The bus events and plugin hooks to forward.
const EVENTS: &[&str] = &[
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

pub struct Opencode;

impl Integration for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn manifest(&self) -> &'static str {
        include_str!("../../manifests/opencode.toml")
    }

    fn events(&self) -> &'static [&'static str] {
        EVENTS
    }

    fn launch_files(&self, _: &str) -> Vec<(&'static str, String)> {
        vec![(PLUGIN_FILE, plugin("launch")), opencode_tui::plugin()]
    }

    fn inject(&self, folder: &Path, _: &str, env: &mut Environment) -> Vec<String> {
        let url = format!("file://{}", folder.join(PLUGIN_FILE).display());
        if let Some(config) = with_plugin(env, &url) {
            env.insert(CONFIG_VARIABLE.to_owned(), config);
        }
        opencode_tui::inject(folder, env);
        Vec::new()
    }

    fn extra_flag(&self, _: &Path) -> Option<ExtraFlag> {
        Some(opencode_tui::private_server())
    }

    fn installation(&self) -> Result<Installation, &'static str> {
        let file = xdg_folder("XDG_CONFIG_HOME", ".config").join("opencode/plugins/overpane.js");
        Ok(Installation { file, form: Form::Plugin(plugin("installed")) })
    }

    fn split(&self, body: Value) -> Option<(String, Value)> {
        plugins::split(body)
    }

    fn read<'a>(&self, event: &str, payload: &'a Value) -> Heard<'a> {
        if let Some(event) = event.strip_prefix(opencode_tui::PREFIX) {
            return opencode_tui::read(event, payload);
        }
        let holders = [payload, &payload["input"], &payload["part"]];
        Heard {
            event: event_of(event, payload),
            session: holders.iter().find_map(|holder| holder["sessionID"].as_str()),
            model: payload["input"]["model"]["modelID"].as_str(),
            ..Heard::default()
        }
    }

    fn request(&self, event: &str, payload: &Value) -> Option<RequestEvent> {
        match event {
            "permission.asked" => permission(payload).map(RequestEvent::from),
            "question.asked" => question(payload).map(RequestEvent::from),
            "permission.replied" | "question.replied" | "question.rejected" => {
                text(&payload["requestID"]).map(RequestEvent::Settled)
            }
            _ => opencode_tui::request(event.strip_prefix(opencode_tui::PREFIX)?, payload),
        }
    }

    fn reply(&self, _: &Request, answer: &Answer, _: &str) -> Option<Value> {
        let reply = match answer.choice {
            Choice::Allow | Choice::Project => "once",
            Choice::Always => "always",
            Choice::Deny => "reject",
        };
        Some(json!({"reply": reply, "message": answer.message, "answers": answer.answers}))
    }

    fn is_decision(&self, reply: &Value) -> bool {
        reply["response"].is_string()
    }

    fn prompts_subagents(&self) -> bool {
        true
    }
}

fn plugin(route: &str) -> String {
    plugins::source("opencode", EVENTS, route, include_str!("plugins/opencode.js"))
}

/// `None` if the user's own value is nothing that we can add to.
fn with_plugin(env: &Environment, plugin: &str) -> Option<String> {
    let object =
        |name: &str| serde_json::from_str::<Map<String, Value>>(env.get(name).map_or("{}", String::as_str));
    let mut config = object(CONFIG_VARIABLE).ok()?;
    // Version 2 does not read the variable that holds an approval mode.
    if let Some(asked) = object("OPENCODE_PERMISSION").ok().filter(|asked| !asked.is_empty()) {
        config
            .entry("permission")
            .or_insert(json!({}))
            .as_object_mut()
            .into_iter()
            .for_each(|own| own.extend(asked.clone()));
    }
    let plugins = config.entry("plugin").or_insert(json!([])).as_array_mut()?;
    plugins.retain(|other| other != plugin);
    plugins.push(plugin.into());
    Some(Value::from(config).to_string())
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
        "session.status" if payload["status"]["type"] == "retry" => Event::Retrying {
            message: payload["status"]["message"].as_str().unwrap_or_default(),
            at: payload["status"]["next"].as_u64(),
        },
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

fn permission(payload: &Value) -> Option<Request> {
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

fn question(payload: &Value) -> Option<Request> {
    let mut request = Request::questions(&payload["questions"])?;
    (request.key, request.card.takes_message) = (Some(text(&payload["id"])?), false);
    Some(request)
}
