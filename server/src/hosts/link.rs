//! HTTP/2 over a command's pipes. Only the hub can open a request, and one that stalls holds up no other.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::body::{Body, to_bytes};
use axum::http::request::Builder;
use axum::http::{Method, Request, Response};
use hyper::client::conn::http2::{self, SendRequest};
use hyper::ext::Protocol;
use hyper::upgrade::Upgraded;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use overpane_shared::api::{Failure, Health};
use overpane_shared::people::Person;
use overpane_shared::routes;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_util::sync::CancellationToken;

use super::dial::Pipes;

/// Says who acts, as JSON with percent escapes. Only the Unix socket heeds it.
pub const PERSON_HEADER: &str = "x-overpane-person";

const PING: Duration = Duration::from_secs(3);
const SILENCE: Duration = Duration::from_secs(12);

/// All that a download can put between a key and its echo.
const STREAM_WINDOW: u32 = 256 << 10;

pub type Socket = WebSocketStream<TokioIo<Upgraded>>;

#[derive(Clone)]
pub struct Link {
    sender: SendRequest<Body>,
    /// Cancelled when the link is of no more use.
    pub ended: CancellationToken,
}

impl Link {
    pub async fn over(pipes: Pipes) -> Result<Self> {
        let (sender, connection) = http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .keep_alive_interval(PING)
            .keep_alive_timeout(SILENCE)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(STREAM_WINDOW * 256)
            .handshake(TokioIo::new(pipes))
            .await?;
        let ended = CancellationToken::new();
        let ending = ended.clone();
        tokio::spawn(async move {
            ending.run_until_cancelled(connection).await;
            ending.cancel();
        });
        Ok(Self { sender, ended })
    }

    /// The person must be in the host's ids.
    pub fn request(method: Method, path: &str, person: &Person) -> Builder {
        let person = serde_json::to_string(person).unwrap_or_default();
        let request = Request::builder().method(method).uri(format!("http://localhost{path}"));
        request.header(PERSON_HEADER, utf8_percent_encode(&person, NON_ALPHANUMERIC).to_string())
    }

    pub async fn send(&self, request: Request<Body>) -> Result<Response<Body>> {
        let answer = self.sender.clone().send_request(request);
        Ok(self.ended.run_until_cancelled(answer).await.context("the link ended")??.map(Body::new))
    }

    /// The far server's, which may be older than the program that greeted.
    pub async fn version(&self) -> Result<String> {
        let request = Self::request(Method::GET, &routes::HEALTH.into_request().target(), &Person::owner())
            .body(Body::empty())?;
        let answer = to_bytes(self.send(request).await?.into_body(), 4096).await?;
        Ok(serde_json::from_slice::<Health>(&answer)?.version)
    }

    pub async fn socket(&self, path: &str, person: &Person) -> Result<Socket> {
        let request =
            Self::request(Method::CONNECT, path, person).extension(Protocol::from_static("websocket"));
        let mut answer =
            self.send(request.header("sec-websocket-version", "13").body(Body::empty())?).await?;
        let status = answer.status();
        ensure!(status.is_success(), {
            let body = to_bytes(answer.into_body(), 4096).await.unwrap_or_default();
            serde_json::from_slice(&body).map_or(format!("it answered {status}"), |Failure { error }| error)
        });
        let stream = TokioIo::new(hyper::upgrade::on(&mut answer).await?);
        // The read buffer is cleared for each read, so a large one would cost every echo.
        let config = WebSocketConfig::default().read_buffer_size(8 << 10);
        Ok(WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await)
    }
}
