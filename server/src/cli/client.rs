//! Calls the server's routes on its Unix socket.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::{Request, StatusCode};
use hyper_util::rt::TokioIo;
use overpane_base::home::Home;
use overpane_shared::api::Failure;
use overpane_shared::routes::queries::PatchQuery;
use overpane_shared::routes::{self, Call};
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
        let url = format!("ws://localhost{}", routes::SOCKET.into_request().target());
        match tokio_tungstenite::client_async(url, self.connect().await?).await {
            Err(tungstenite::Error::Http(response)) => {
                Err(refusal(response.status(), response.body().as_deref().unwrap_or_default()))
            }
            opened => Ok(opened?.0),
        }
    }

    pub async fn call<T: DeserializeOwned>(&self, route: Call<T>) -> Result<T> {
        let answer = whole(self.send(route).await?).await?;
        serde_json::from_slice(&answer)
            .context("the server's answer is from another release. Restart the server")
    }

    /// What a pane's task has changed since its base.
    pub async fn patch_of(&self, pane: &str, stat: bool) -> Result<Bytes> {
        whole(
            self.send(routes::SHOW_PANE_PATCH.of(pane).query(&PatchQuery { stat, ..PatchQuery::default() }))
                .await?,
        )
        .await
    }

    /// The body of a success, unread.
    pub async fn send<T>(&self, route: Call<T>) -> Result<Incoming> {
        let (status, body) = self.exchange(route.into_request()).await?;
        if status.is_success() { Ok(body) } else { Err(refusal(status, &whole(body).await?)) }
    }

    pub async fn exchange(&self, request: routes::Request) -> Result<(StatusCode, Incoming)> {
        if let Some(what) = request.unnamed() {
            bail!("the {what}'s id or name is empty");
        }
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(self.connect().await?)).await?;
        tokio::spawn(connection);
        let head = Request::builder()
            .method(request.method.as_str())
            .uri(request.target())
            .header("host", "localhost");
        let response =
            sender.send_request(head.body(Full::new(Bytes::from(request.body.unwrap_or_default())))?).await;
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
