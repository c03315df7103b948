//! Who may come in. Any web page can reach localhost, so TCP is never trusted.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{FromRequestParts, MatchedPath, RawPathParams, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use overpane_shared::people::{Person, Right};
use overpane_shared::routes::{self, Agents};

use super::agent_rights;
use super::error::ApiError;
use super::openapi::Takes;
use super::sandboxed::Sandboxed;
use super::{App, admission, credentials, relay};
use crate::caller::Caller;
use crate::connections::Connection;
use crate::people::{Access, Visibility};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Tcp,
    /// Only the owner's account can open it.
    Unix,
    /// A sandbox's own socket.
    Sandbox,
}

/// Gives the request its [`Access`], its [`Caller`], the route's [`Right`] and its stay, unless the route is for anyone.
pub async fn require(
    State((app, needed, agents, takes)): State<(Arc<App>, Right, Agents, Arc<Takes>)>,
    Extension(transport): Extension<Transport>,
    Extension(connection): Extension<Arc<Connection>>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    if needed == Right::Anyone {
        let request = agent_rights::check(&app, agents, request).await?;
        let crowded = "too many requests with no sign-in are open, and this was the oldest. Try again";
        let serve = async { Ok(next.run(takes.check(needed, request).await?).await) };
        let answer = connection.room.in_lobby(serve).await;
        return answer.ok_or_else(|| ApiError(StatusCode::SERVICE_UNAVAILABLE, crowded.to_owned()))?;
    }
    let (mut parts, body) = request.into_parts();
    let access = match transport {
        Transport::Unix => relay::access_on_socket(&parts)?,
        Transport::Sandbox => {
            parts.extensions.get::<Sandboxed>().ok_or_else(credentials::not_signed_in)?.access.clone()
        }
        Transport::Tcp => credentials::identify(&app, &parts).await?,
    };
    let stay = admission::admit(&app, transport, &connection, &access)?;
    insist(&access.person, needed)?;
    keep_within_limits(&app, &access.person, needed, &mut parts).await?;
    // A removal is brief, and may be the very one that revokes its caller.
    let revoked = if parts.method == Method::DELETE { Default::default() } else { access.revoked.clone() };
    parts.extensions.insert(Caller::Person { name: access.person.name.clone() });
    parts.extensions.insert(access);
    parts.extensions.insert(needed);
    parts.extensions.insert(stay.clone());
    let request = agent_rights::check(&app, agents, Request::from_parts(parts, body)).await?;
    // Before the relay, since a host of an older release would ignore what it does not know.
    let serve = async { relay::or_serve(&app, needed, takes.check(needed, request).await?, next).await };
    let answer = revoked.run_until_cancelled(serve).await;
    let answer =
        answer.ok_or_else(|| ApiError(StatusCode::UNAUTHORIZED, "this sign-in was revoked".to_owned()))?;
    Ok(admission::keep(stay, answer?))
}

pub fn insist(person: &Person, needed: Right) -> Result<(), ApiError> {
    let who = match needed {
        _ if person.may(needed) => return Ok(()),
        Right::Own => "an owner",
        Right::Operate => "an operator",
        Right::ReadHistory | Right::ReadScreens if person.grant.status_only => {
            "a grant that is not status-only"
        }
        _ => "a viewer",
    };
    Err(refusal(person, &format!("this needs {who}")))
}

/// A pane that the path names must be in reach. Without one, only the routes that filter what they give are
/// open to a limited grant: those that need `ReadStatus` or `ReadScreens`, and those of `filtering`.
async fn keep_within_limits(
    app: &App,
    person: &Person,
    needed: Right,
    parts: &mut Parts,
) -> Result<(), ApiError> {
    if !person.grant.is_limited() {
        return Ok(());
    }
    let path = RawPathParams::from_request_parts(parts, &()).await;
    let path = path.map_err(|rejection| ApiError::bad(rejection.body_text()))?;
    let reaches =
        |name| app.panes.locate(name).is_ok_and(|pane| Visibility::new(person, &app.panes).reaches(pane));
    let route = parts.extensions.get::<MatchedPath>().map_or("", MatchedPath::as_str);
    match path.iter().find(|(key, _)| *key == "pane") {
        // The same for a pane that does not exist, so that names cannot be tried.
        Some((_, name)) if !reaches(name) => Err(refusal(person, &format!("that takes in no pane {name:?}"))),
        None if needed == Right::ReadHistory && !relay::is_among(filtering(), &parts.method, route) => {
            Err(refusal(person, "this is about all panes"))
        }
        _ => Ok(()),
    }
}

/// They give only what is in the grant's reach, or nothing of any pane.
fn filtering() -> [routes::Request; 3] {
    use routes::{COLOUR_SNIPPET, SEARCH_CONVERSATIONS, SHOW_USAGE};
    [SEARCH_CONVERSATIONS.into_request(), SHOW_USAGE.into_request(), COLOUR_SNIPPET.into_request()]
}

fn refusal(person: &Person, why: &str) -> ApiError {
    let message = format!("{} is here as {}, and {why}. Ask an owner", person.name, person.grant.describe());
    ApiError(StatusCode::FORBIDDEN, message)
}

/// How the request's person sees panes and events.
impl FromRequestParts<Arc<App>> for Visibility {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let access = parts.extensions.get::<Access>().ok_or_else(credentials::not_signed_in)?;
        Ok(Self::new(&access.person, &app.panes))
    }
}
