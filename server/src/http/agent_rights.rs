//! What an agent may do on the Unix socket. Outside a sandbox this guards against accidents, not attacks.

use std::sync::Arc;

use axum::extract::{ConnectInfo, FromRequestParts, Request};
use axum::http::StatusCode;
use overpane_shared::routes::Agents;
use tokio::net::UnixStream;

use super::App;
use super::error::ApiError;
use super::sandboxed::Sandboxed;
use crate::caller::Caller;
use crate::panes::Handle;

/// The process at the other end of the Unix socket. `None` if it is outside this server's pid namespace, and so
/// in no pane.
#[derive(Clone, Copy)]
pub struct Peer(Option<u32>);

impl Peer {
    pub fn of(stream: &UnixStream) -> Self {
        let pid = stream.peer_cred().ok().and_then(|peer| u32::try_from(peer.pid()?).ok());
        Self(pid.filter(|pid| *pid != 0))
    }
}

/// Refuses an agent that lacks the right, and names one that has it as the request's [`Caller`].
/// Any other request passes as it is.
pub async fn check(app: &Arc<App>, right: Agents, request: Request) -> Result<Request, ApiError> {
    let forbidden = |message| ApiError(StatusCode::FORBIDDEN, message);
    let caller = match (request.extensions().get::<Sandboxed>().cloned(), request.extensions().get().copied())
    {
        (Some(sandboxed), _) => Some(sandboxed.caller),
        (None, Some(ConnectInfo(Peer(Some(pid))))) => app.panes.identify(pid).await,
        (None, _) => return Ok(request),
    };
    let caller = caller.ok_or_else(|| forbidden("the calling process has ended".to_owned()))?;
    let Caller::Agent { pane: own, .. } = caller else { return Ok(request) };
    let (mut parts, body) = request.into_parts();
    let refusal = match right {
        Agents::May => None,
        Agents::InOwnPane => {
            let pane = Handle::from_request_parts(&mut parts, app).await?.id;
            (pane != own).then(|| "it may do this only in its own pane".to_owned())
        }
        Agents::InSpawned => {
            let pane = Handle::from_request_parts(&mut parts, app).await?.id;
            let is_its = app.panes.forebears(pane).contains(&own);
            (!is_its).then(|| format!("it may do this only to what it spawned, and it did not spawn {pane}"))
        }
        Agents::Not(why) => Some(why.to_owned()),
    };
    if let Some(why) = refusal {
        return Err(forbidden(format!("refused, since the caller is the agent {}: {why}", caller.name())));
    }
    parts.extensions.insert(caller);
    Ok(Request::from_parts(parts, body))
}
