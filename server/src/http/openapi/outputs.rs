//! What each kind of answer adds to an operation.

use std::marker::PhantomData;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use overpane_shared::api::Failure;
use overpane_shared::routes::{Bytes, NoContent};
use schemars::JsonSchema;
use serde_json::json;

use super::Draft;
use crate::http::error::ApiError;

const SUCCESS: &str = "Success";
const JSON: &str = "application/json";

pub trait Output {
    /// What the route's declaration says that it gives.
    type Declared;

    fn describe(draft: &mut Draft);
}

/// A response that its handler has put together, and that is described as `T`.
pub struct Prepared<T>(Response, PhantomData<fn() -> T>);

impl<T> Prepared<T> {
    pub fn new(response: impl IntoResponse) -> Self {
        Self(response.into_response(), PhantomData)
    }
}

impl<T> IntoResponse for Prepared<T> {
    fn into_response(self) -> Response {
        self.0
    }
}

impl<T: Output> Output for Prepared<T> {
    type Declared = T::Declared;

    fn describe(draft: &mut Draft) {
        T::describe(draft);
    }
}

impl<T: Output> Output for Result<T, ApiError> {
    type Declared = T::Declared;

    fn describe(draft: &mut Draft) {
        T::describe(draft);
    }
}

impl<T: JsonSchema> Output for Json<T> {
    type Declared = T;

    fn describe(draft: &mut Draft) {
        let schema = draft.written::<T>();
        draft.answers("200", SUCCESS, Some((JSON, schema)));
    }
}

/// Handlers give no other status without a body.
impl Output for StatusCode {
    type Declared = NoContent;

    fn describe(draft: &mut Draft) {
        draft.answers("204", SUCCESS, None);
    }
}

pub struct Either<A, B>(PhantomData<(A, B)>);

impl<A: Output, B: Output> Output for Either<A, B> {
    type Declared = A::Declared;

    fn describe(draft: &mut Draft) {
        A::describe(draft);
        B::describe(draft);
    }
}

/// A line of JSON for each `T`.
pub struct Lines<T>(PhantomData<T>);

impl<T: JsonSchema> Output for Lines<T> {
    type Declared = Bytes;

    fn describe(draft: &mut Draft) {
        let schema = draft.written::<T>();
        draft.answers("200", SUCCESS, Some(("application/x-ndjson", schema)));
    }
}

/// A failure that may have the fields of a `T` too.
pub struct Refused<T>(PhantomData<T>);

impl<T: JsonSchema> Output for Refused<T> {
    type Declared = T;

    fn describe(draft: &mut Draft) {
        let (failure, more) = (draft.written::<Failure>(), draft.written::<T>());
        draft.answers(
            "409",
            "Refused",
            Some((JSON, json!({"anyOf": [{"allOf": [failure, more]}, failure]}))),
        );
    }
}

pub enum Upgraded {}

impl Output for Upgraded {
    type Declared = Bytes;

    fn describe(draft: &mut Draft) {
        draft.answers("101", "A WebSocket, whose messages are not a stable interface", None);
    }
}

pub enum Asset {}
pub enum Authority {}
pub enum Cast {}
pub enum Metrics {}
pub enum Octets {}
pub enum Script {}

macro_rules! media {
    ($($kind:ty => $media:literal,)*) => {$(
        impl Output for $kind {
            type Declared = Bytes;

            fn describe(draft: &mut Draft) {
                draft.answers("200", SUCCESS, Some(($media, json!({}))));
            }
        }
    )*};
}

media! {
    Asset => "*/*",
    Authority => "application/x-x509-ca-cert",
    Cast => "application/x-asciicast",
    Html<String> => "text/html",
    Metrics => "text/plain",
    Octets => "application/octet-stream",
    Script => "text/javascript",
    Vec<u8> => "application/octet-stream",
}
