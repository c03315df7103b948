//! Failures as JSON, and extractors that fail that way.

use std::sync::Arc;

use axum::Json;
use axum::extract::{self, FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use overpane_base::Error;
use overpane_shared::api::Failure;
use overpane_shared::people::Right;
use overpane_store::StoreError;
use serde::de::DeserializeOwned;

use super::{App, bodies, site};
use crate::panes::Handle;

pub struct ApiError(pub StatusCode, pub String);

pub type Reply<T> = Result<Json<T>, ApiError>;

impl ApiError {
    pub fn bad(message: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, message.to_string())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        tracing::debug!("{}: {}", self.0, self.1);
        (self.0, Json(Failure { error: self.1 })).into_response()
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::NotFound(_) | Error::NoPane(_) | Error::NoDecision(_) | Error::NoHost(_) => {
                StatusCode::NOT_FOUND
            }
            Error::Invalid(_) => StatusCode::BAD_REQUEST,
            Error::Conflict(_) => StatusCode::CONFLICT,
            Error::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self(status, error.to_string())
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        Error::from(error).into()
    }
}

pub async fn no_route(uri: Uri) -> ApiError {
    let advice = if uri.path().starts_with("/api/") { String::new() } else { format!(". {}", site::ADVICE) };
    ApiError(StatusCode::NOT_FOUND, format!("there is nothing at {}{advice}", uri.path()))
}

pub async fn no_method(method: Method, uri: Uri) -> ApiError {
    ApiError(StatusCode::METHOD_NOT_ALLOWED, format!("{} does not take {method}", uri.path()))
}

/// A JSON body, whatever its content type says. An empty one counts as `{}`.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Sync + Send> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        let needed = request.extensions().get().copied().unwrap_or(Right::Anyone);
        let bytes = bodies::whole(request.into_body(), needed).await?;
        let body = Json::from_bytes(if bytes.is_empty() { b"{}" } else { &bytes });
        body.map(|Json(body)| Self(body)).map_err(|rejection| ApiError::bad(rejection.body_text()))
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let query = extract::Query::try_from_uri(&parts.uri);
        query.map(|query| Self(query.0)).map_err(|rejection| ApiError::bad(rejection.body_text()))
    }
}

/// The pane that the path names, by id or by name.
impl FromRequestParts<Arc<App>> for Handle {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let name = Path::<String>::from_request_parts(parts, app).await;
        Ok(app.panes.find(&name.map_err(|rejection| ApiError::bad(rejection.body_text()))?)?)
    }
}
