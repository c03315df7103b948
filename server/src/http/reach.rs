//! The routes that say, and change, how other devices reach the server.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::{Extension, Json};
use overpane_shared::people::Right;
use overpane_shared::reach::{OpenAddress, Reach};

use super::error::{ApiError, Body};
use super::openapi::{Authority, Prepared};
use super::{App, Shared, tcp_router};
use crate::people::Access;
use crate::remote::Site;

pub async fn show(State(app): Shared, Extension(access): Extension<Access>) -> Json<Reach> {
    Json(app.reach.describe(access.person.may(Right::Own)))
}

pub async fn open(State(app): Shared, Body(address): Body<OpenAddress>) -> Result<StatusCode, ApiError> {
    change(app, Some(address.ip)).await
}

pub async fn close(State(app): Shared) -> Result<StatusCode, ApiError> {
    change(app, None).await
}

/// On its own task, since the request may have come by the address that closes.
async fn change(app: Arc<App>, address: Option<String>) -> Result<StatusCode, ApiError> {
    let changing = async move { app.reach.open(address.as_deref(), tcp_router(app.clone())).await };
    tokio::spawn(changing).await.map_err(ApiError::bad)??;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn certificate(Extension(site): Extension<Arc<Site>>) -> Result<Prepared<Authority>, ApiError> {
    let none = "this address has no certificate of overpane's own making to install";
    let der = site.authority().ok_or_else(|| ApiError(StatusCode::NOT_FOUND, none.to_owned()))?;
    Ok(Prepared::new(([(CONTENT_TYPE, "application/x-x509-ca-cert")], der.to_vec())))
}
