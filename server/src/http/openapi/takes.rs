//! Refuses a request that changes something if it holds more than its handler takes.
//!
//! It goes by the handler's description, so the types themselves stay lenient where they are stored, or read from
//! another release.

use std::sync::{Arc, OnceLock};

use axum::Json;
use axum::extract::Request;
use axum::http::StatusCode;
use overpane_shared::people::Right;
use overpane_shared::routes::Method;
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::fields::{self, Unknown};
use super::{Draft, Endpoint};
use crate::http::bodies;
use crate::http::error::ApiError;

/// Any route takes these: the relay reads the first, and the sign-in the second.
const GENERAL: [&str; 2] = ["host=", "key="];

/// A larger body is looked through on another thread.
const SMALL_BODY: usize = 32 << 10;

/// What one route takes. It is worked out at the route's first use.
pub struct Takes {
    /// None for a route that only reads.
    describe: Option<fn(&mut Draft)>,
    known: OnceLock<Arc<Known>>,
}

struct Known {
    parameters: Vec<String>,
    body: Content,
    definitions: Map<String, Value>,
}

enum Content {
    Nothing,
    /// With its schema.
    Json(Value),
    File,
}

impl Takes {
    pub fn of(endpoint: &Endpoint) -> Self {
        Self {
            describe: (endpoint.spec.method != Method::Get).then_some(endpoint.describe),
            known: OnceLock::new(),
        }
    }

    /// Gives the request back as it was. `needed` sets the limit of its body.
    pub async fn check(&self, needed: Right, request: Request) -> Result<Request, ApiError> {
        let Some(describe) = self.describe else { return Ok(request) };
        let known = self.known.get_or_init(|| Arc::new(Known::from(describe))).clone();
        known.check_query(request.uri().query().unwrap_or_default())?;
        if matches!(known.body, Content::File) {
            return Ok(request);
        }
        let (parts, body) = request.into_parts();
        let bytes = bodies::whole(body, needed).await?;
        let is_small = bytes.len() <= SMALL_BODY;
        let check = move || known.check_body(&bytes).map(|()| bytes);
        let failed =
            |error: tokio::task::JoinError| ApiError(StatusCode::INTERNAL_SERVER_ERROR, error.to_string());
        let bytes =
            if is_small { check() } else { tokio::task::spawn_blocking(check).await.map_err(failed)? };
        Ok(Request::from_parts(parts, bytes?.into()))
    }
}

impl Known {
    fn from(describe: fn(&mut Draft)) -> Self {
        let mut draft = Draft::new();
        describe(&mut draft);
        let content = &draft.operation["requestBody"]["content"];
        let body = match content.get("application/json") {
            Some(json) => Content::Json(json["schema"].clone()),
            None if content.is_null() => Content::Nothing,
            None => Content::File,
        };
        let names = draft.parameters.iter().filter_map(|parameter| parameter["name"].as_str());
        let parameters = names.map(str::to_owned).collect();
        Self { parameters, body, definitions: draft.requests.take_definitions(true) }
    }

    fn check_query(&self, query: &str) -> Result<(), ApiError> {
        let is_own = |pair: &&str| !pair.is_empty() && !GENERAL.iter().any(|start| pair.starts_with(start));
        let names = query.split('&').filter(is_own).map(|pair| pair.split('=').next().unwrap_or_default());
        let mut names = names.map(|name| percent_decode_str(name).decode_utf8_lossy().into_owned());
        let unknown = names.find(|name| !self.parameters.contains(name));
        unknown.map_or(Ok(()), |name| Err(refusal("query parameter", &name, &self.parameters)))
    }

    fn check_body(&self, bytes: &[u8]) -> Result<(), ApiError> {
        if bytes.trim_ascii().is_empty() {
            return Ok(());
        }
        let unknown = match (&self.body, Json::<Value>::from_bytes(bytes)) {
            (Content::Json(schema), Ok(Json(value))) => fields::unknown(&self.definitions, schema, &value),
            (Content::Json(_), Err(rejection)) => return Err(ApiError::bad(rejection.body_text())),
            (_, Ok(Json(value @ (Value::Null | Value::Object(_))))) => {
                fields::unknown(&self.definitions, &json!({"type": "object"}), &value)
            }
            _ => return Err(ApiError::bad("this route takes no body")),
        };
        unknown.map_or(Ok(()), |Unknown { path, expected }| Err(refusal("field", &path, &expected)))
    }
}

fn refusal(what: &str, name: &str, expected: &[String]) -> ApiError {
    let expected = match expected {
        [] => "none".to_owned(),
        [only] => format!("`{only}`"),
        all => format!("one of `{}`", all.join("`, `")),
    };
    ApiError::bad(format!("unknown {what} `{name:.200}`, expected {expected}"))
}
