//! The routes about the server itself, and signing in to it.

use axum::Json;
use axum::extract::State;
use axum::http::header::{ORIGIN, SET_COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use overpane_shared::api::{Health, LOGIN_FRAGMENT, Link, NewLink, ServerInfo, Session, SignIn, Stop, Text};

use super::error::{ApiError, Body, Reply};
use super::{App, BUILD, Shared, guard};

pub const LAYOUT: &str = "layout";
const MAX_LAYOUT: usize = 256 << 10;
const VERSION: &str = env!("CARGO_PKG_VERSION");

impl App {
    /// The secret is in the fragment, which browsers do not send and link previews do not see.
    pub async fn sign_in_link(&self, path: &str) -> Result<String, crate::store::StoreError> {
        Ok(format!("{}{path}{LOGIN_FRAGMENT}{}", self.site.url(), self.panes.store.create_link().await?))
    }
}

pub async fn health() -> Json<Health> {
    Json(Health { version: VERSION.to_owned(), build: BUILD.to_owned() })
}

pub async fn info(State(app): Shared) -> Json<ServerInfo> {
    let (viewers, present) = app.audience.count();
    let (version, pid) = (VERSION.to_owned(), std::process::id());
    Json(ServerInfo {
        version,
        pid,
        url: app.site.url(),
        viewers,
        present,
        problems: app.panes.problems.list(),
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

pub async fn link(State(app): Shared, Body(new): Body<NewLink>) -> Reply<Link> {
    let path = match new.pane {
        Some(pane) => format!("/pane/{}", app.panes.find(&pane)?.id),
        None => "/".to_owned(),
    };
    Ok(Json(Link { url: app.sign_in_link(&path).await? }))
}

pub async fn sign_in(
    State(app): Shared,
    headers: HeaderMap,
    Body(sign_in): Body<SignIn>,
) -> Result<impl IntoResponse, ApiError> {
    let credentials = app.panes.store.sign_in(sign_in.secret, guard::cookie(&app, &headers)).await?;
    let spent = "this link was used already, or is over an hour old. Run `overpane url` for a new one";
    let credentials = credentials.ok_or_else(|| ApiError(StatusCode::UNAUTHORIZED, spent.to_owned()))?;
    let (path, secure) = app.site.cookie_scope(guard::header(&headers, ORIGIN));
    let cookie = Cookie::build((&app.cookie_name, credentials.cookie))
        .path(path)
        .secure(secure)
        .http_only(true)
        .same_site(SameSite::Strict)
        .max_age(Duration::days(400));
    Ok(([(SET_COOKIE, cookie.to_string())], Json(Session { key: credentials.key })))
}

pub async fn save_layout(State(app): Shared, Body(layout): Body<Text>) -> Result<StatusCode, ApiError> {
    if layout.text.len() > MAX_LAYOUT {
        return Err(ApiError(StatusCode::PAYLOAD_TOO_LARGE, "a layout may take 256 KiB at most".to_owned()));
    }
    app.panes.store.set_setting(LAYOUT, layout.text).await?;
    Ok(StatusCode::NO_CONTENT)
}
