//! The HTTP proxy that a sandbox's programs talk to. Each request and each tunnel goes through the gate.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use hyper::body::Incoming;
use hyper::ext::ReasonPhrase;
use hyper::header::{CONTENT_TYPE, HOST, HeaderValue, PROXY_AUTHORIZATION};
use hyper::service::service_fn;
use hyper::upgrade::{self, OnUpgrade};
use hyper::{Method, Request, Response, StatusCode, client, server};
use hyper_util::rt::TokioIo;
use overpane_base::host_pattern::Target;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::OwnedSemaphorePermit;

use super::gate::{Gate, Refusal, Way};
use super::relay::{self, MOST_CONNECTIONS};

type Room = Option<Arc<OwnedSemaphorePermit>>;

pub async fn serve(listener: TcpListener, gate: Arc<Gate>) {
    loop {
        let (stream, room) = relay::accept(&listener).await;
        let (gate, room) = (gate.clone(), room.map(Arc::new));
        let is_full = room.is_none();
        let service = service_fn(move |request| {
            let answer = handle(gate.clone(), request, room.clone());
            async { Ok::<_, Infallible>(answer.await.unwrap_or_else(refused)) }
        });
        let mut builder = server::conn::http1::Builder::new();
        builder.preserve_header_case(true).half_close(true).keep_alive(!is_full);
        tokio::spawn(builder.serve_connection(TokioIo::new(stream), service).with_upgrades());
    }
}

async fn handle(
    gate: Arc<Gate>,
    mut request: Request<Incoming>,
    room: Room,
) -> Result<Response<Body>, Refusal> {
    let full = format!("overpane's sandbox allows {MOST_CONNECTIONS} connections at once");
    let room = room.ok_or(Refusal(StatusCode::SERVICE_UNAVAILABLE, full))?;
    let is_tunnel = request.method() == Method::CONNECT;
    let target =
        Target::of(request.uri()).filter(|_| is_tunnel || request.uri().scheme_str() == Some("http"));
    let usage = "this is the proxy of overpane's sandbox. It takes CONNECT, and whole http:// URLs";
    let target = target.ok_or_else(|| Refusal(StatusCode::BAD_REQUEST, usage.to_owned()))?;
    let way = gate.connect(&target, if is_tunnel { "https" } else { "http" }).await?;
    let inner = upgrade::on(&mut request);
    if is_tunnel && way.upstream.is_none() {
        tokio::spawn(async move { join(inner, way.stream).await.map(|()| drop(room)) });
        return Ok(Response::default());
    }
    let failed = |error| Refusal(StatusCode::BAD_GATEWAY, format!("{target} did not answer: {error}"));
    let mut response = forward(request, &target, way).await.map_err(failed)?;
    if response.status() == StatusCode::SWITCHING_PROTOCOLS || is_tunnel && response.status().is_success() {
        let outer = upgrade::on(&mut response);
        tokio::spawn(async move {
            let (Ok(inner), Ok(outer)) = tokio::join!(inner, outer) else { return };
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(inner), &mut TokioIo::new(outer)).await;
            drop(room);
        });
        return Ok(response.map(|_| Body::empty()));
    }
    Ok(response.map(Body::new))
}

/// On a connection of its own, so that no later request can follow it to a host that was not checked.
async fn forward(
    mut request: Request<Incoming>,
    target: &Target,
    way: Way,
) -> anyhow::Result<Response<Incoming>> {
    let uri = request.uri().clone();
    let path = uri.path_and_query().map_or("/", |path| path.as_str());
    // A server that has many names would go by this one.
    let host =
        uri.authority().and_then(|authority| authority.as_str().rsplit('@').next()).unwrap_or_default();
    *request.uri_mut() = match &way.upstream {
        Some(_) if request.method() == Method::CONNECT => target.to_string().parse()?,
        Some(_) => format!("http://{host}{path}").parse()?,
        None => path.parse()?,
    };
    let headers = request.headers_mut();
    headers.insert(HOST, host.parse()?);
    headers.remove("proxy-connection");
    headers.remove(PROXY_AUTHORIZATION);
    headers.extend(way.upstream.and_then(|proxy| Some((PROXY_AUTHORIZATION, proxy.basic_auth()?.clone()))));
    let mut builder = client::conn::http1::Builder::new();
    let (mut sender, connection) =
        builder.preserve_header_case(true).handshake(TokioIo::new(way.stream)).await?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender.send_request(request).await?)
}

async fn join(inner: OnUpgrade, mut outer: TcpStream) -> Option<()> {
    let inner = inner.await.ok()?.downcast::<TokioIo<TcpStream>>().ok()?;
    outer.write_all(&inner.read_buf).await.ok()?;
    relay::join(inner.io.into_inner(), outer).await.ok()
}

/// Of a refused tunnel most programs show only the status line, so that has the reason too.
fn refused(Refusal(status, why): Refusal) -> Response<Body> {
    let mut response = Response::new(Body::from(format!("{why}.\n")));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    if let Ok(reason) = ReasonPhrase::try_from(why) {
        response.extensions_mut().insert(reason);
    }
    response
}
