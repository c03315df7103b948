//! The routes about the server itself.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json};
use overpane_shared::api::{Health, LayoutSwap, ServerInfo, Stop, Text};

use super::error::{ApiError, Body, Reply};
use super::{BUILD, Shared};
use crate::people::{Access, Visibility};

const MAX_LAYOUT: usize = 256 << 10;
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub async fn health() -> Json<Health> {
    Json(Health { version: VERSION.to_owned(), build: BUILD.to_owned() })
}

pub async fn info(State(app): Shared, visibility: Visibility) -> Json<ServerInfo> {
    let (viewers, present) = app.audience.count();
    let (version, pid) = (VERSION.to_owned(), std::process::id());
    Json(ServerInfo {
        version,
        pid,
        url: app.reach.main.url(),
        viewers,
        present,
        problems: visibility.problems(&app.services.problems),
    })
}

pub async fn stop(State(app): Shared, Body(stop): Body<Stop>) -> Result<StatusCode, ApiError> {
    // On its own task, since the caller may be in one of the panes that it ends.
    let stopping = tokio::spawn(async move {
        if stop.kill {
            app.panes.end_all().await?;
        }
        app.stop.cancel();
        Ok(StatusCode::NO_CONTENT)
    });
    stopping.await.map_err(|error| ApiError(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
}

pub async fn layout(State(app): Shared, Extension(access): Extension<Access>) -> Reply<Text> {
    Ok(Json(Text { text: app.services.store.layout(access.person.name).await?.unwrap_or_default() }))
}

pub async fn save_layout(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Body(layout): Body<Text>,
) -> Result<StatusCode, ApiError> {
    check_layout(&layout.text)?;
    app.services.store.set_layout(access.person.name, layout.text).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn swap_layout(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Body(LayoutSwap { from, to }): Body<LayoutSwap>,
) -> Reply<Text> {
    check_layout(&to)?;
    Ok(Json(Text { text: app.services.store.swap_layout(access.person.name, from, to).await? }))
}

fn check_layout(layout: &str) -> Result<(), ApiError> {
    if layout.len() > MAX_LAYOUT {
        return Err(ApiError(StatusCode::PAYLOAD_TOO_LARGE, "a layout may take 256 KiB at most".to_owned()));
    }
    Ok(())
}
