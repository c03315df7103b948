//! Passes one request to an app, as HTTP/1.1, and its answer back. Bodies are streamed, and WebSockets are joined.

use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, UPGRADE};
use axum::http::{HeaderValue, Method, StatusCode, Uri, Version};
use axum::response::Response;
use futures_util::StreamExt;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::ext::Protocol;
use hyper_util::rt::TokioIo;
use overpane_base::Error;
use overpane_base::sync::locked;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;

use super::headers;
use super::passes::Pass;
use super::ports::{Ports, Target};

const MOST_IDLE: usize = 16;

pub struct Upstream {
    pub target: Target,
    ports: Arc<Ports>,
    idle: Arc<Mutex<Vec<SendRequest<Body>>>>,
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
            return Ok(Response::from_parts(
                head,
                Body::from_stream(body.into_data_stream().take_until(pass.ended())),
            ));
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
                Some(sender) => sender,
                None => {
                    let stream = TokioIo::new(self.ports.connect(self.target).await?);
                    let (sender, connection) =
                        http1::handshake(stream).await.map_err(|error| failed(&error))?;
                    tokio::spawn(connection.with_upgrades());
                    sender
                }
            };
            // The app may close an idle connection just as a request goes into it.
            let again = (is_kept && request.method() == Method::GET).then(|| without_body(&request));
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
            if sender.ready().await.is_ok() {
                let mut idle = locked(&idle);
                idle.retain(|other| !other.is_closed());
                idle.truncate(MOST_IDLE - 1);
                idle.push(sender);
            }
        });
    }
}

fn without_body(request: &Request) -> Request {
    let mut copy = Request::new(Body::empty());
    (*copy.uri_mut(), *copy.headers_mut()) = (request.uri().clone(), request.headers().clone());
    copy
}
