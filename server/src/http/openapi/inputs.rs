//! What each extractor adds to an operation.

use axum::Extension;
use axum::extract::{Path, State, WebSocketUpgrade};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Uri};
use overpane_shared::routes::Bytes;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::Draft;
use crate::http::error::{Body, Query};
use crate::http::hosts::Anywhere;
use crate::http::workspace::InTask;
use crate::panes::Handle;
use crate::people::Visibility;

pub trait Input {
    /// The handler's query and body, given those of the arguments before this one.
    type Query<Before>;
    type Body<Before>;

    fn describe(_: &mut Draft) {}
}

/// These add nothing: the path's parameters are read from the path, and the caller sends no more.
macro_rules! plain {
    ($([$($parameter:ident)*] $input:ty,)*) => {$(
        impl<$($parameter),*> Input for $input {
            type Query<Before> = Before;
            type Body<Before> = Before;
        }
    )*};
}

plain! {
    [T] State<T>,
    [] crate::http::everywhere::Everywhere,
    [T] Extension<T>,
    [T] Path<T>,
    [T E] Result<Path<T>, E>,
    [] Anywhere,
    [] InTask,
    [] Handle,
    [] HeaderMap,
    [] Parts,
    [] Visibility,
    [] Uri,
    [] WebSocketUpgrade,
}

impl<T: JsonSchema + DeserializeOwned> Input for Body<T> {
    type Query<Before> = Before;
    type Body<Before> = T;

    fn describe(draft: &mut Draft) {
        let schema = draft.requests.subschema_for::<T>().into();
        draft.takes("application/json", schema, serde_json::from_str::<T>("{}").is_err());
    }
}

impl Input for axum::body::Body {
    type Query<Before> = Before;
    type Body<Before> = Bytes;

    fn describe(draft: &mut Draft) {
        draft.takes("application/octet-stream", json!({}), true);
    }
}

impl<T: JsonSchema> Input for Query<T> {
    type Query<Before> = T;
    type Body<Before> = Before;

    fn describe(draft: &mut Draft) {
        let mut all = T::json_schema(&mut draft.requests).to_value();
        all.sort_all_objects();
        for (name, schema) in all["properties"].as_object().into_iter().flatten() {
            let is_required = all["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            let mut parameter =
                json!({"name": name, "in": "query", "required": is_required, "schema": schema});
            // A query has no null: a parameter is there or not.
            if schema["type"][1] == "null" {
                parameter["schema"]["type"] = schema["type"][0].clone();
            }
            draft.parameters.push(parameter);
        }
    }
}
