//! Calls the server's routes on its Unix socket.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use overpane_base::home::Home;
use overpane_shared::api::Failure;
use overpane_shared::pane::Pane;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::net::UnixStream;
use tokio_tungstenite::{WebSocketStream, tungstenite};

#[derive(Debug, thiserror::Error)]
pub enum NoServer {
    #[error("no server is running for {}. Start one with `overpane` or `overpane serve`", .0.display())]
    NotRunning(PathBuf),
    #[error("the server went away before it had answered, so the command may or may not have taken effect")]
    WentAway,
    #[error("the server stopped. Once it runs again, go on with --after {0}")]
    StoppedAt(String),
}

pub struct Client {
    home: Home,
}

impl Client {
    pub fn new(home: Home) -> Self {
        Self { home }
    }

    pub async fn connect(&self) -> Result<UnixStream> {
        let socket = self.home.server_socket()?;
        UnixStream::connect(&socket).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => {
                NoServer::NotRunning(self.home.state.clone()).into()
            }
            _ => anyhow!("cannot reach the server at {}: {error}", socket.display()),
        })
    }

    pub async fn web_socket(&self) -> Result<WebSocketStream<UnixStream>> {
        match tokio_tungstenite::client_async("ws://localhost/ws", self.connect().await?).await {
            Err(tungstenite::Error::Http(response)) => {
                Err(refusal(response.status(), response.body().as_deref().unwrap_or_default()))
            }
            opened => Ok(opened?.0),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(Method::GET, path, Vec::new()).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.call(Method::POST, path, serde_json::to_vec(body)?).await
    }

    pub async fn patch(&self, path: &str, body: &impl Serialize) -> Result<Pane> {
        self.call(Method::PATCH, path, serde_json::to_vec(body)?).await
    }

    pub async fn delete(&self, path: &str) -> Result<Pane> {
        self.call(Method::DELETE, path, Vec::new()).await
    }

    /// Does something to a pane, and returns it as it is afterwards.
    pub async fn act(&self, pane: &str, action: &str, body: &impl Serialize) -> Result<Pane> {
        self.post(&format!("{}/{action}", pane_path(pane)?), body).await
    }

    pub async fn call<T: DeserializeOwned>(&self, method: Method, path: &str, body: Vec<u8>) -> Result<T> {
        let bytes = whole(self.send(method, path, body).await?).await?;
        serde_json::from_slice(&bytes)
            .context("the server's answer is from another release. Restart the server")
    }

    /// The body of a success. `path` is below `/api/v1`.
    pub async fn send(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Incoming> {
        let (status, body) = self.exchange(method, path, body).await?;
        if status.is_success() { Ok(body) } else { Err(refusal(status, &whole(body).await?)) }
    }

    pub async fn exchange(
        &self,
        method: Method,
        path: &str,
        body: Vec<u8>,
    ) -> Result<(StatusCode, Incoming)> {
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(self.connect().await?)).await?;
        tokio::spawn(connection);
        let request =
            Request::builder().method(method).uri(format!("/api/v1{path}")).header("host", "localhost");
        let response = sender.send_request(request.body(Full::new(Bytes::from(body)))?).await;
        let (head, body) = response.map_err(|_| NoServer::WentAway)?.into_parts();
        Ok((head.status, body))
    }
}

pub fn refusal(status: StatusCode, body: &[u8]) -> anyhow::Error {
    let failure = serde_json::from_slice::<Failure>(body);
    failure.map_or_else(|_| anyhow!("the server answered {status}"), |failure| anyhow!(failure.error))
}

pub async fn whole(body: Incoming) -> Result<Bytes> {
    Ok(body.collect().await.map_err(|_| NoServer::WentAway)?.to_bytes())
}

pub fn pane_path(pane: &str) -> Result<String> {
    ensure!(!pane.is_empty(), "the pane's id or name is empty");
    Ok(format!("/panes/{}", escaped(pane)))
}

pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}
