//! The OpenAPI description, made from the route table and its handlers' types.

mod endpoint;
mod fields;
mod inputs;
mod outputs;
mod takes;

use std::sync::LazyLock;

use axum::Json;
use axum::http::{Method, StatusCode};
pub use endpoint::{Endpoint, bind};
pub use outputs::{
    Asset, Authority, Cast, Either, Lines, Metrics, Octets, Prepared, Refused, Script, Upgraded,
};
use overpane_shared::api::{Failure, KEY_HEADER};
use overpane_shared::people::Right;
use overpane_shared::routes::{Agents, Spec};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};
pub use takes::Takes;

use crate::hosts::ids::Schema;

const SCHEMAS: &str = "#/components/schemas/";

/// What is read may leave out a field that what is written always has. So a request's schemas are made apart,
/// and get [`INPUT`] after their names.
const REQUESTS: &str = "#/requests/";
const INPUT: &str = "Input";

const ABOUT: &str = "The same routes are served on TCP, and on the Unix socket `run/server.sock` in the state \
    folder, where they need no sign-in. `x-right` is the right that a person needs, and `x-agents` says what a \
    caller that descends from an agent may do. `x-hub` marks the values that a hub puts into its own terms.";

pub static DOCUMENT: LazyLock<Value> = LazyLock::new(document);

pub async fn show() -> Prepared<Json<Value>> {
    Prepared::new(Json(&*DOCUMENT))
}

/// Whether `?host=` sends on a route that needs this right and names nothing.
pub fn takes_host(needed: Right) -> bool {
    matches!(needed, Right::ReadScreens | Right::ReadHistory | Right::Operate)
}

pub fn request_schema(method: &Method, pattern: &str) -> Schema<'static> {
    json_schema(&operation(method, pattern)["requestBody"])
}

pub fn answer_schema(method: &Method, pattern: &str, status: StatusCode) -> Schema<'static> {
    let declared = operation(method, pattern)["responses"].get(status.as_str());
    json_schema(declared.unwrap_or(&DOCUMENT["components"]["responses"]["Failure"]))
}

fn operation(method: &Method, pattern: &str) -> &'static Value {
    &DOCUMENT["paths"][pattern.replace('*', "")][method.as_str().to_lowercase()]
}

fn json_schema(body: &'static Value) -> Schema<'static> {
    Schema { document: &DOCUMENT, at: &body["content"]["application/json"]["schema"] }
}

/// One operation as its handler's types fill it in, and the schemas of all so far.
pub struct Draft {
    operation: Value,
    parameters: Vec<Value>,
    requests: SchemaGenerator,
    responses: SchemaGenerator,
}

impl Draft {
    fn new() -> Self {
        let settings = |path: &'static str| {
            SchemaSettings::draft2020_12().with(|all| all.definitions_path = path.into())
        };
        Self {
            operation: Value::Null,
            parameters: Vec::new(),
            requests: settings(REQUESTS).for_deserialize().into_generator(),
            responses: settings(SCHEMAS).for_serialize().into_generator(),
        }
    }

    fn takes(&mut self, media: &str, schema: Value, is_required: bool) {
        self.operation["requestBody"] =
            json!({"required": is_required, "content": {media: {"schema": schema}}});
    }

    fn answers(&mut self, status: &str, description: &str, content: Option<(&str, Value)>) {
        let response = &mut self.operation["responses"][status];
        response["description"] = description.into();
        if let Some((media, schema)) = content {
            response["content"][media] = json!({"schema": schema});
        }
    }

    fn written<T: JsonSchema>(&mut self) -> Value {
        self.responses.subschema_for::<T>().into()
    }
}

fn document() -> Value {
    let mut draft = Draft::new();
    let mut paths = json!({});
    for endpoint in super::endpoints() {
        let Spec { method, path, right, agents, summary } = endpoint.spec;
        let method = method.as_str().to_lowercase();
        let path = path.replace('*', "");
        let words = path.trim_start_matches("/api/v1").split(|each: char| !each.is_alphanumeric());
        let id: Vec<&str> =
            [method.as_str()].into_iter().chain(words.filter(|word| !word.is_empty())).collect();
        let (name, who) = describe_right(right);
        draft.operation = json!({
            "operationId": id.join("_"),
            "summary": summary,
            "description": format!("Open to {who}."),
            "x-right": name,
            "x-agents": describe_agents(agents),
            "responses": {"default": {"$ref": "#/components/responses/Failure"}},
        });
        if right == Right::Anyone {
            draft.operation["security"] = json!([]);
        }
        draft.parameters = path.split('/').filter_map(path_parameter).collect();
        if draft.parameters.is_empty() && takes_host(right) {
            let about = "On a hub, the name of the host that is to answer";
            draft.parameters.push(
                json!({"name": "host", "in": "query", "description": about, "schema": {"type": "string"}}),
            );
        }
        (endpoint.describe)(&mut draft);
        if !draft.parameters.is_empty() {
            draft.operation["parameters"] = std::mem::take(&mut draft.parameters).into();
        }
        paths[path][method] = draft.operation.take();
    }
    let failure = json!({
        "description": "400 for a wrong request, 401 for no sign-in, 403 for too few rights or a foreign Host or \
            Origin, 404, 409 for what does not suit things as they are, 413, 429 or 503 past a limit, 424 or 502 \
            when another machine fails, and 500",
        "content": {"application/json": {"schema": draft.written::<Failure>()}},
    });
    let mut schemas: Map<String, Value> = draft.responses.take_definitions(true);
    schemas.extend(
        draft.requests.take_definitions(true).into_iter().map(|(name, schema)| (name + INPUT, schema)),
    );
    let key =
        "The page's key. It counts only beside the cookie that came with it from `POST /api/v1/session`";
    let mut document = json!({
        "openapi": "3.1.0",
        "info": {"title": "overpane", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT},
        "security": [{"token": []}, {"page": []}],
        "paths": paths,
        "components": {
            "schemas": schemas,
            "responses": {"Failure": failure},
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "From `overpane token`"},
                "page": {"type": "apiKey", "in": "header", "name": KEY_HEADER, "description": key},
            },
        },
    });
    point_at_inputs(&mut document);
    // Whether maps keep their order depends on what else is in the build.
    document.sort_all_objects();
    document
}

fn point_at_inputs(value: &mut Value) {
    match value {
        Value::String(text) if let Some(name) = text.strip_prefix(REQUESTS) => {
            *text = format!("{SCHEMAS}{name}{INPUT}")
        }
        Value::Array(items) => items.iter_mut().for_each(point_at_inputs),
        Value::Object(fields) => fields.values_mut().for_each(point_at_inputs),
        _ => {}
    }
}

fn path_parameter(segment: &str) -> Option<Value> {
    let name = segment.strip_prefix('{')?.strip_suffix('}')?;
    let about = match name {
        "pane" | "task" | "project" => format!("The {name}'s id or name"),
        "host" | "file" => format!("The {name}'s name"),
        "name" => "The person's name".to_owned(),
        _ => format!("The {name}'s id"),
    };
    Some(
        json!({"name": name, "in": "path", "required": true, "description": about, "schema": {"type": "string"}}),
    )
}

fn describe_right(right: Right) -> (&'static str, &'static str) {
    match right {
        Right::Anyone => ("anyone", "anyone, with no sign-in"),
        Right::ReadStatus => ("glance", "every role"),
        Right::ReadScreens => ("watch", "every role, unless its grant is status-only"),
        Right::ReadHistory => {
            ("view", "operators and owners, and to viewers whose grant takes in all that it shows")
        }
        Right::Personal => ("personal", "every role but kiosks"),
        Right::Operate => ("operate", "operators and owners"),
        Right::Own => ("own", "owners"),
    }
}

fn describe_agents(agents: Agents) -> &'static str {
    match agents {
        Agents::May => "allowed",
        Agents::InOwnPane => "in its own pane",
        Agents::InSpawned => "in what it spawned",
        Agents::Not(_) => "refused",
    }
}
