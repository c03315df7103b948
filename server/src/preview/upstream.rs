//! Passes one request to an app, as HTTP/1.1, and its answer back. Bodies are streamed, and WebSockets are joined.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, UPGRADE};
use axum::http::{HeaderValue, Method, StatusCode, Uri, Version};
use axum::response::Response;
use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::ext::Protocol;
use hyper_util::rt::TokioIo;
use overpane_base::Error;
use overpane_base::sync::locked;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;

use super::passes::Pass;
use super::ports::{Ports, Target};
use super::{early_answer, headers};

const MOST_IDLE: usize = 16;

/// Some apps serve one connection at a time, and one that is kept would lock everybody else out.
const IDLE_LIFE: Duration = Duration::from_secs(1);

/// With the time since when it has been.
type Idle = (SendRequest<Body>, Instant);

pub struct Upstream {
    pub target: Target,
    ports: Arc<Ports>,
    idle: Arc<Mutex<Vec<Idle>>>,
}

impl Upstream {
    pub fn new(target: Target, ports: Arc<Ports>) -> Self {
        Self { target, ports, idle: Arc::default() }
    }

    /// `origin` is the one that the browser has used.
    pub async fn forward(&self, mut request: Request, origin: &str, pass: Pass) -> Result<Response, Error> {
        // HTTP/2 opens a WebSocket with CONNECT.
        let is_connect = request.method() == Method::CONNECT;
        let upgrade = match request.extensions().get::<Protocol>() {
            Some(protocol) => HeaderValue::from_str(protocol.as_str()).ok(),
            None if is_connect => return Err(Error::Invalid("a preview is no proxy".to_owned())),
            None => request.headers().get(UPGRADE).cloned(),
        };
        let browser = hyper::upgrade::on(&mut request);
        let (mut head, mut body) = request.into_parts();
        headers::for_app(&mut head.headers, origin, self.target.port);
        head.uri = head.uri.path_and_query().cloned().map_or_else(Uri::default, Uri::from);
        (head.version, head.extensions) = (Version::HTTP_11, Default::default());
        if let Some(upgrade) = upgrade.clone() {
            head.headers.extend([(CONNECTION, HeaderValue::from_static("upgrade")), (UPGRADE, upgrade)]);
        }
        if is_connect {
            (head.method, body) = (Method::GET, Body::empty());
            head.headers.extend(generate_key().parse().map(|key| (SEC_WEBSOCKET_KEY, key)));
        } else if !body.is_end_stream() {
            body = early_answer::drained(body, pass.clone());
        }

        let mut answer = self.send(Request::from_parts(head, body)).await?;
        let app = hyper::upgrade::on(&mut answer);
        let (mut head, body) = answer.into_parts();
        headers::for_browser(&mut head.headers, origin, self.target.port, pass.framer.as_deref());
        // The browser's connection has a version of its own.
        head.version = Version::HTTP_11;
        let Some(upgrade) = upgrade.filter(|_| head.status == StatusCode::SWITCHING_PROTOCOLS) else {
            if is_connect && head.status.is_success() {
                return Err(Error::Conflict("the app has no WebSocket there".to_owned()));
            }
            return Ok(Response::from_parts(head, Body::from_stream(pass.limit(Body::new(body)))));
        };
        if is_connect {
            head.status = StatusCode::OK;
            head.headers.remove(SEC_WEBSOCKET_ACCEPT);
        } else {
            head.headers.extend([(CONNECTION, HeaderValue::from_static("upgrade")), (UPGRADE, upgrade)]);
        }
        let joining = async {
            let (browser, app) = tokio::try_join!(browser, app).ok()?;
            tokio::io::copy_bidirectional(&mut TokioIo::new(browser), &mut TokioIo::new(app)).await.ok()
        };
        tokio::spawn(async {
            tokio::select! {
                _ = joining => {}
                () = pass.ended() => {}
            }
        });
        Ok(Response::from_parts(head, Body::empty()))
    }

    async fn send(&self, mut request: Request) -> Result<Response<Incoming>, Error> {
        let Target { pane, port } = self.target;
        let failed = |error: &hyper::Error| {
            Error::Conflict(format!("port {port} of {pane} gave no answer in plain HTTP: {error}"))
        };
        loop {
            let kept = locked(&self.idle).pop();
            let is_kept = kept.is_some();
            let mut sender = match kept {
                Some((sender, _)) => sender,
                None => {
                    let stream =
                        TokioIo::new(early_answer::read_to_its_end(self.ports.connect(self.target).await?));
                    let (sender, connection) =
                        http1::handshake(stream).await.map_err(|error| failed(&error))?;
                    tokio::spawn(connection.with_upgrades());
                    sender
                }
            };
            // The app may close an idle connection just as a request goes into it.
            let again = (is_kept && request.method() == Method::GET && request.body().is_end_stream())
                .then(|| without_body(&request));
            match sender.try_send_request(request).await {
                Ok(answer) => {
                    self.keep(sender);
                    return Ok(answer);
                }
                Err(mut error) => {
                    request = error
                        .take_message()
                        .filter(|_| is_kept)
                        .or(again)
                        .ok_or_else(|| failed(error.error()))?;
                }
            }
        }
    }

    /// For the next request, once this answer has been read.
    fn keep(&self, mut sender: SendRequest<Body>) {
        let idle = self.idle.clone();
        tokio::spawn(async move {
            if sender.ready().await.is_ok() && locked(&idle).len() < MOST_IDLE {
                locked(&idle).push((sender, Instant::now()));
                tokio::time::sleep(IDLE_LIFE).await;
                locked(&idle).retain(|(_, since)| since.elapsed() < IDLE_LIFE);
            }
        });
    }
}

fn without_body(request: &Request) -> Request {
    let mut copy = Request::new(Body::empty());
    (*copy.uri_mut(), *copy.headers_mut()) = (request.uri().clone(), request.headers().clone());
    copy
}
