//! opencode 2, whose terminal interface is a client of a server. The plugin runs in that interface, which has the pane's
//! environment whichever server does the work.

use std::path::Path;

use overpane_base::environment::Environment;
use overpane_shared::decision::{Detail, Kind};
use serde_json::{Map, Value, json};

use super::{ExtraFlag, folder_in, plugins, settings_in};
use crate::events::{Call, Event, Heard, INTERRUPTED, Question, failure, main_argument};
use crate::request::{Request, RequestEvent, items, text};

/// Some of its events have the names of version 1's, and another shape.
pub const PREFIX: &str = "tui:";

const CONFIG_VARIABLE: &str = "OPENCODE_CLI_CONFIG_CONTENT";
const PLUGIN_FOLDER: &str = "opencode-tui";

const EVENTS: &[&str] = &[
    "tui:session.shown",
    "tui:session.created",
    "tui:session.inbox.enqueued",
    "tui:session.execution.started",
    "tui:session.execution.succeeded",
    "tui:session.execution.interrupted",
    "tui:session.execution.failed",
    "tui:session.retry.scheduled",
    "tui:session.text.started",
    "tui:session.text.ended",
    "tui:session.tool.called",
    "tui:session.tool.success",
    "tui:session.tool.failed",
    "tui:permission.asked",
    "tui:permission.replied",
    "tui:form.created",
    "tui:form.replied",
    "tui:form.cancelled",
];

pub fn plugin() -> (&'static str, String) {
    (
        "opencode-tui/tui.js",
        plugins::source("opencode", EVENTS, "launch", include_str!("plugins/opencode-tui.js")),
    )
}

/// The variable's list replaces the one in `cli.json`, so it repeats that.
pub fn inject(folder: &Path, env: &mut Environment) {
    let given = env.get(CONFIG_VARIABLE).map_or("{}", String::as_str);
    let Ok(mut config) = serde_json::from_str::<Map<String, Value>>(given) else { return };
    let usual = folder_in(env, "XDG_CONFIG_HOME", ".config").join("opencode");
    let own = settings_in(&env.get("OPENCODE_CONFIG_DIR").map_or(usual, Into::into).join("cli.json"));
    let ours = Value::from(folder.join(PLUGIN_FOLDER).to_string_lossy());
    let others = items(config.get("plugins").unwrap_or(&own["plugins"])).filter(|other| **other != ours);
    let all: Value = others.chain([&ours]).cloned().collect();
    config.insert("plugins".to_owned(), all);
    env.insert(CONFIG_VARIABLE.to_owned(), Value::from(config).to_string());
}

/// The shared server would work with another launch's settings, and go on after the pane has ended.
pub fn private_server() -> ExtraFlag {
    ExtraFlag {
        flag: "--standalone".to_owned(),
        unless: &["--standalone", "--server"],
        known_by: Some(CONFIG_VARIABLE),
    }
}

pub fn read<'a>(event: &str, payload: &'a Value) -> Heard<'a> {
    let (session, model) = (payload["sessionID"].as_str(), payload["model"]["id"].as_str());
    Heard { event: event_of(event, payload), session, model, ..Heard::default() }
}

fn event_of<'a>(event: &str, payload: &'a Value) -> Option<Event<'a>> {
    let (id, error) = (payload["id"].as_str(), &payload["error"]);
    let asked =
        |reason, message| Event::Asked(Question { id, tool: None, reason, message, is_reminder: false });
    let call =
        || Some(Call { id, name: payload["name"].as_str()?, argument: main_argument(&payload["input"]) });
    Some(match event {
        "session.created" if payload["parentID"].is_string() => Event::SubagentBegan {
            label: payload["title"].as_str().unwrap_or("subagent"),
            parent: payload["parentID"].as_str(),
        },
        "session.shown" | "session.created" => Event::SessionBegan,
        "session.inbox.enqueued" if payload["item"]["type"] == "user" => {
            Event::Prompt(text(&payload["item"]["payload"]["text"])?)
        }
        "session.execution.started" | "session.text.started" => Event::Busy,
        "session.execution.succeeded" => Event::Finished { answer: None, background: Vec::new() },
        "session.execution.interrupted" => INTERRUPTED,
        "session.execution.failed" => failure(error["status"] == 401, error["message"].as_str()),
        "session.retry.scheduled" => Event::Retrying {
            message: error["message"].as_str().unwrap_or_default(),
            at: payload["at"].as_u64(),
        },
        "session.text.ended" => Event::Said(payload["text"].as_str()?),
        "session.tool.called" => Event::ToolBegan(call()?),
        "session.tool.success" | "session.tool.failed" => Event::ToolEnded(Some(call()?)),
        "permission.asked" => asked("permission", permission(payload)?.card.summary),
        "form.created" => asked("question", text(&payload["fields"][0]["description"]).unwrap_or_default()),
        "permission.replied" | "form.replied" | "form.cancelled" => {
            Event::Answered { id: payload["requestID"].as_str().or(id), refused: false }
        }
        _ => return None,
    })
}

pub fn request(event: &str, payload: &Value) -> Option<RequestEvent> {
    let request = match event {
        "permission.asked" => permission(payload)?,
        "form.created" if payload["metadata"]["kind"] == "question" => questions(payload)?,
        "permission.replied" => return text(&payload["requestID"]).map(RequestEvent::Settled),
        "form.replied" | "form.cancelled" => return text(&payload["id"]).map(RequestEvent::Settled),
        _ => return None,
    };
    Some(Request { key: Some(text(&payload["id"])?), ..request }.into())
}

fn permission(payload: &Value) -> Option<Request> {
    let (tool, files) = (payload["action"].as_str()?, &payload["metadata"]["files"]);
    let list =
        |key: &str, gap: &str| items(&payload[key]).filter_map(Value::as_str).collect::<Vec<_>>().join(gap);
    let request =
        match files[0]["file"].as_str().zip(files[0]["patch"].as_str()).filter(|_| files[1].is_null()) {
            Some((path, patch)) => Request::edit(tool, path, patch),
            None if tool == "shell" => Request::command(tool, &list("resources", "\n"), &Value::Null),
            None => {
                let patches: String = items(files).filter_map(|file| file["patch"].as_str()).collect();
                let detail = Detail::Text { text: format!("{}\n{patches}", list("resources", "\n")) };
                Request::new(Kind::Permission, &format!("{tool}: {}", list("resources", ", ")), detail, tool)
            }
        };
    let always = Some(list("save", ", ")).filter(|patterns| !patterns.is_empty());
    Some(request.offering_always(always.map(|patterns| format!("{tool}: {patterns}, in this project"))))
}

fn questions(form: &Value) -> Option<Request> {
    let question = |field: &Value| {
        let is_multiple = field["type"] == "multiselect";
        json!({"question": field["description"], "header": field["title"], "options": field["options"], "multiple": is_multiple})
    };
    let mut request = Request::questions(&items(&form["fields"]).map(question).collect())?;
    request.card.takes_message = false;
    Some(request)
}
