//! The routes that list, add and remove hosts, and the one on which a host feeds its hub.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, Path, State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use axum::{Extension, Json};
use futures_util::future::join_all;
use overpane_base::Error;
use overpane_shared::alerts::Assign;
use overpane_shared::hosts::{Host, NewHost};
use overpane_shared::pane::PaneId;
use overpane_shared::people::Person;
use overpane_shared::routes;
use overpane_shared::routes::queries::AfterQuery;
use overpane_shared::workspace::Project;

use super::error::{ApiError, Body, Query, Reply};
use super::openapi::{Prepared, Upgraded};
use super::{App, Shared, relay};
use crate::connections::Stay;
use crate::hosts;
use crate::people::Access;

/// How long a look at a pane waits for a host that has gone quiet, before it gives what is known.
const REFRESHING: Duration = Duration::from_secs(10);
/// The same for a list of all hosts' projects, which one host must not hold up for long.
const MEASURING: Duration = Duration::from_secs(2);

pub async fn list(State(app): Shared, Extension(access): Extension<Access>) -> Json<Vec<Host>> {
    Json(app.hosts.list(&access.person))
}

pub async fn add(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Body(new): Body<NewHost>,
) -> Reply<Host> {
    let added = tokio::spawn(app.hosts.clone().add(new)).await.map_err(ApiError::bad)??;
    Ok(Json(added.describe(&access.person)))
}

pub async fn remove(State(app): Shared, Path(name): Path<String>) -> Result<StatusCode, ApiError> {
    tokio::spawn(app.hosts.clone().remove(app.hosts.named(&name)?)).await.map_err(ApiError::bad)??;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn retry(State(app): Shared, Path(name): Path<String>) -> Result<StatusCode, ApiError> {
    app.hosts.named(&name)?.retry();
    Ok(StatusCode::NO_CONTENT)
}

pub async fn install(State(app): Shared, Path(name): Path<String>) -> Result<StatusCode, ApiError> {
    tokio::spawn(app.hosts.clone().install(app.hosts.named(&name)?)).await.map_err(ApiError::bad)??;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn feed(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Extension(stay): Extension<Arc<Stay>>,
    Query(resume): Query<AfterQuery>,
    upgrade: WebSocketUpgrade,
) -> Prepared<Upgraded> {
    Prepared::new(upgrade.max_message_size(100).read_buffer_size(1 << 10).on_upgrade(|socket| async move {
        let _stay = stay;
        let feeding = hosts::feed(&app.services.store, &app.panes, &app.workspace, socket, resume.after);
        if let Some(Err(error)) = access.revoked.run_until_cancelled(feeding).await {
            tracing::debug!("a hub's feed ended: {error:#}");
        }
    }))
}

/// The pane that the path names, on any host. The hub's copy of another host's is first brought up to date.
pub struct Anywhere(pub PaneId);

impl FromRequestParts<Arc<App>> for Anywhere {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let name = Path::<String>::from_request_parts(parts, app).await;
        let Path(name) = name.map_err(|rejection| ApiError::bad(rejection.body_text()))?;
        let id = app.panes.locate(&name)?;
        if let Some(host) = app.hosts.get(id.host()) {
            refresh(&host, routes::SHOW_PANE.of(id.on(0)).into_request(), REFRESHING).await;
        }
        Ok(app.panes.info(id).map(|_| Self(id)).ok_or(Error::NoPane(name))?)
    }
}

/// Those of every host, measured now if it answers soon.
pub async fn projects(app: &App) -> Vec<Project> {
    join_all(
        app.hosts.each().iter().map(|host| refresh(host, routes::LIST_PROJECTS.into_request(), MEASURING)),
    )
    .await;
    app.hosts.projects()
}

/// Has a host look at something anew, and waits for the hub's copy to follow.
async fn refresh(host: &Arc<hosts::Host>, request: routes::Request, patience: Duration) {
    let refreshing = async {
        relay::call_as(host, &Person::owner(), request).await.ok()?;
        host.sync(&host.link(&Person::owner()).await.ok()?).await;
        Some(())
    };
    let _ = tokio::time::timeout(patience, refreshing).await;
}

/// For a pane of a host, which takes the hub's word that there is such a person.
pub async fn assign(
    app: &App,
    pane: PaneId,
    name: Option<String>,
    by: &Person,
) -> Result<Response, ApiError> {
    let host = app.hosts.get(pane.host()).ok_or_else(|| Error::NoPane(pane.to_string()))?;
    relay::call_as(&host, by, routes::ASSIGN.of(pane.on(0)).body(&Assign { name }).into_request()).await
}

/// What was assigned to a person who is gone goes to everybody again, on the hosts that can be reached.
pub fn forget_person(app: &Arc<App>, name: &str) {
    for pane in app.panes.remote.all() {
        if pane.audience.assignee.as_deref() == Some(name) {
            let app = app.clone();
            tokio::spawn(async move { assign(&app, pane.id, None, &Person::owner()).await.is_ok() });
        }
    }
}
