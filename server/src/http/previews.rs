//! The routes that list panes' ports, share them, and make links to them.

use std::sync::Arc;

use axum::extract::ws::Message;
use axum::extract::{State, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::{Authority, Uri};
use axum::{Extension, Json};
use overpane_base::Error;
use overpane_shared::pane::PaneId;
use overpane_shared::preview::{NewPreview, PanePort, PreviewLink, SharePort};
use overpane_shared::routes::queries::PortQuery;

use super::error::{ApiError, Body, Query, Reply};
use super::guard::Transport;
use super::hosts::Anywhere;
use super::openapi::{Prepared, Upgraded};
use super::{App, Shared};
use crate::connections::Stay;
use crate::panes::Handle;
use crate::people::{Access, Visibility};
use crate::preview::{Target, Visit, tunnel};
use crate::remote::Site;
use crate::request_head::header;

const MAX_PATH: usize = 4096;

pub async fn list(
    State(app): Shared,
    Extension(access): Extension<Access>,
    mut visibility: Visibility,
) -> Reply<Vec<PanePort>> {
    let ports = &app.previews.ports;
    let all = if access.is_from_hub { ports.own().await } else { ports.everywhere().await }?;
    let allowed = app.previews.allowed(&all, &access.person).into_iter();
    Ok(Json(allowed.filter(|it| visibility.reaches(it.pane)).collect()))
}

pub async fn open(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Anywhere(pane): Anywhere,
    request: Parts,
    Body(new): Body<NewPreview>,
) -> Reply<PreviewLink> {
    let path = new.path.unwrap_or_else(|| "/".to_owned());
    if !path.starts_with('/') || path.len() > MAX_PATH {
        return Err(ApiError::bad(format!("a path begins with /, and may take {MAX_PATH} bytes")));
    }
    let port = match new.port {
        Some(port) => port,
        None => only_port(&app, &access, pane).await?,
    };
    let (target, visit) = (Target { pane, port }, visit(&app, &request, new.elsewhere)?);
    let unshared = || {
        ApiError(
            StatusCode::FORBIDDEN,
            format!("port {port} of {pane} is not shared with viewers. Ask an operator"),
        )
    };
    let pass = app.previews.pass(target, &access, &visit).ok_or_else(unshared)?;
    app.previews.ports.connect(target).await?;
    tracing::info!("{} opened port {port} of {pane}", access.person.name);
    Ok(Json(app.previews.link(target, pass, visit, path).await?))
}

async fn only_port(app: &App, access: &Access, pane: PaneId) -> Result<u16, Error> {
    let allowed = app.previews.allowed(&app.previews.ports.everywhere().await?, &access.person);
    match &allowed.iter().filter(|it| it.pane == pane).map(|it| it.port).collect::<Vec<_>>()[..] {
        [] => Err(Error::Conflict(format!("{pane} listens on no port that you may open"))),
        [port] => Ok(*port),
        several => Err(Error::Conflict(format!("{pane} listens on several ports: {several:?}. Choose one"))),
    }
}

fn visit(app: &App, request: &Parts, elsewhere: bool) -> Result<Visit, Error> {
    let by_tcp =
        request.extensions.get::<Arc<Site>>().filter(|_| request.extensions.get() == Some(&Transport::Tcp));
    let site =
        by_tcp.cloned().unwrap_or_else(|| if elsewhere { app.reach.outer() } else { app.reach.main.clone() });
    if site.address.port() == 0 {
        return Err(Error::Conflict(
            "this server has no port, since a hub started it. Use the hub's page".to_owned(),
        ));
    }
    let page = header(&request.headers, ORIGIN).filter(|_| by_tcp.is_some());
    let authority = match by_tcp {
        Some(_) => request
            .uri
            .authority()
            .cloned()
            .or_else(|| header(&request.headers, HOST)?.parse::<Authority>().ok()),
        None => site.url().parse::<Uri>().ok().and_then(|url| url.authority().cloned()),
    };
    let host = authority.map(|authority| authority.host().to_owned());
    let is_public = match page {
        Some(page) => site.public_at(page).is_some(),
        None => site.public.as_ref().is_some_and(|public| Some(&public.host) == host.as_ref()),
    };
    Ok(Visit { host: host.filter(|_| !is_public), page: page.map(str::to_owned), site })
}

pub async fn share(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Anywhere(pane): Anywhere,
    Body(SharePort { port, on }): Body<SharePort>,
) -> Result<StatusCode, ApiError> {
    app.previews.share(Target { pane, port }, on)?;
    tracing::info!(
        "{} {} port {port} of {pane}",
        access.person.name,
        if on { "shared" } else { "stopped sharing" }
    );
    Ok(StatusCode::NO_CONTENT)
}

pub async fn join(
    State(app): Shared,
    request: Parts,
    pane: Handle,
    Query(PortQuery { port }): Query<PortQuery>,
    upgrade: WebSocketUpgrade,
) -> Result<Prepared<Upgraded>, ApiError> {
    let stream = app.previews.ports.connect(Target { pane: pane.id, port }).await?;
    let revoked = request.extensions.get::<Access>().map(|access| access.revoked.clone()).unwrap_or_default();
    let stay = request.extensions.get::<Arc<Stay>>().cloned();
    let bytes_of = |message| if let Message::Binary(bytes) = message { Some(bytes) } else { None };
    Ok(Prepared::new(upgrade.read_buffer_size(8 << 10).on_upgrade(move |socket| async move {
        let _stay = stay;
        revoked.run_until_cancelled(tunnel::join(socket, stream, Message::Binary, bytes_of)).await;
    })))
}
