//! Who may come in. Any web page can reach localhost, so TCP is never trusted.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::{AsHeaderName, COOKIE, SEC_WEBSOCKET_PROTOCOL};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::Response;
use cookie::Cookie;
use overpane_shared::api::KEY_HEADER;
use overpane_shared::socket::KEY_PROTOCOL;

use super::App;
use super::agent_rights::{self, Agents};
use super::error::ApiError;
use crate::caller::Caller;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Door {
    Tcp,
    /// Only the owner's account can open it.
    Unix,
}

/// Each includes the ones before it. Whoever is signed in is the owner, and has them all.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Right {
    Anyone,
    View,
    Operate,
    Own,
}

pub async fn require(
    State((app, needed, agents)): State<(Arc<App>, Right, Agents)>,
    Extension(door): Extension<Door>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if needed > Right::Anyone && granted(&app, door, request.uri(), request.headers()).await? < needed {
        let advice = "not signed in. Run `overpane url` and open the link that it prints";
        return Err(ApiError(StatusCode::UNAUTHORIZED, advice.to_owned()));
    }
    request.extensions_mut().insert(Caller::owner());
    Ok(next.run(agent_rights::check(&app, agents, request).await?).await)
}

/// The cookie reaches every port of this host, dev servers included, so it counts only with the page's key.
async fn granted(app: &App, door: Door, uri: &Uri, headers: &HeaderMap) -> Result<Right, ApiError> {
    let mut protocols = header(headers, SEC_WEBSOCKET_PROTOCOL).unwrap_or_default().split(',');
    let key =
        header(headers, KEY_HEADER).or(protocols.find_map(|offer| offer.trim().strip_prefix(KEY_PROTOCOL)));
    // For the page under Trunk, whose proxy answers no subprotocol.
    let key = key.or(uri.query().and_then(|query| query.strip_prefix("key=")?.split('&').next()));
    Ok(match (door, cookie(app, headers), key) {
        (Door::Unix, ..) => Right::Own,
        (_, Some(cookie), Some(key)) if app.panes.store.is_signed_in(&cookie, key).await? => Right::Own,
        _ => Right::Anyone,
    })
}

pub fn cookie(app: &App, headers: &HeaderMap) -> Option<String> {
    // Lossy, since another app's cookie on this host may hold any bytes.
    let lines = headers.get_all(COOKIE).into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let ours = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == app.cookie_name);
    ours.map(|cookie| cookie.value().to_owned())
}

pub fn header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}
