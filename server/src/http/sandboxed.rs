//! Serves each sandbox's own socket. Whatever calls there is that pane's agent, and reaches only what it spawned.

use std::future::ready;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use overpane_shared::pane::PaneId;
use overpane_shared::people::{Grant, Person, Role};
use percent_encoding::percent_decode_str;

use super::App;
use super::error::ApiError;
use super::guard::Transport;
use crate::caller::Caller;
use crate::connections::{self, Room};
use crate::people::Access;

/// Routes below `/api/v1` that name no pane. Those that list panes or events pass them through a `Visibility`.
const GENERAL: [&str; 5] = ["server", "panes", "events", "decisions", "launcher"];

/// On each request from a sandbox, in place of what the process table would say.
#[derive(Clone)]
pub struct Sandboxed {
    pub caller: Caller,
    pub access: Access,
}

/// Runs as long as the server does.
pub async fn serve(app: Arc<App>) {
    let (router, room) = (super::router(app.clone(), Transport::Sandbox), Room::for_sandboxes());
    while let Some(socket) = app.panes.sandbox_sockets.next().await {
        let gate = from_fn_with_state((app.clone(), socket.pane), admit);
        let routes = axum::Router::new().fallback_service(router.clone()).layer(gate);
        let serving =
            connections::serve(socket.listener, room.clone(), routes, |stream, _| ready(Ok((stream, ()))));
        tokio::spawn(socket.closed.run_until_cancelled_owned(serving));
    }
}

/// A route that is not thought of here is closed, whatever the table says of agents.
async fn admit(
    State((app, own)): State<(Arc<App>, PaneId)>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let gone = || ApiError(StatusCode::FORBIDDEN, "the calling pane was removed".to_owned());
    let panes = app.panes.reach(own).await.ok_or_else(gone)?;
    let caller = Caller::Agent { pane: own, name: app.panes.get(own).ok_or_else(gone)?.info().name };
    let path = request.uri().path().strip_prefix("/api/v1/").unwrap_or_default();
    let refusal = match path.strip_prefix("panes/").and_then(|rest| rest.split('/').next()) {
        Some(name) => {
            let name = percent_decode_str(name).decode_utf8_lossy();
            // The same for a pane that does not exist, so that names cannot be tried.
            let is_its = app.panes.find(&name).is_ok_and(|pane| panes.contains(&pane.id));
            (!is_its).then(|| format!("it reaches only what it spawned, and it did not spawn {name:?}"))
        }
        None if GENERAL.contains(&path) && (request.method() == Method::GET || path == "panes") => None,
        None => Some("only a person may do this".to_owned()),
    };
    if let Some(why) = refusal {
        let message = format!("refused, since the caller is {} in a sandbox: {why}", caller.name());
        return Err(ApiError(StatusCode::FORBIDDEN, message));
    }
    let person = Person { name: caller.name(), grant: Grant { panes, ..Grant::of(Role::Operator) } };
    request.extensions_mut().insert(Sandboxed { caller, access: Access { person, ..Access::owner() } });
    Ok(next.run(request).await)
}
