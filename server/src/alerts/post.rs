//! Posts one request to another server, and judges its answer.

use std::sync::Arc;
use std::time::Duration;

use overpane_base::inert;
use tokio::sync::Semaphore;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

const TIMEOUT: Duration = Duration::from_secs(10);

/// Each request holds a thread.
const AT_ONCE: usize = 32;

pub struct Post {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

#[derive(Debug)]
pub struct Failure {
    /// It names no more of the address than the receiver's own answer does.
    pub why: String,
    pub outlook: Outlook,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// Another attempt may work, after at least this long.
    Later(Duration),
    /// There is nothing at the address.
    Gone,
    Hopeless,
}

pub struct Client {
    agent: Agent,
    room: Semaphore,
}

impl Client {
    pub fn new() -> Self {
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds quickly")]
        let tls =
            TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(
                Arc::new(tokio_rustls::rustls::crypto::ring::default_provider()),
            );
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .timeout_global(Some(TIMEOUT))
            .max_redirects(0)
            .max_idle_connections(0)
            .http_status_as_error(false)
            .user_agent(concat!("overpane/", env!("CARGO_PKG_VERSION")));
        Self { agent: config.build().into(), room: Semaphore::new(AT_ONCE) }
    }

    pub async fn send(&self, post: Post) -> Result<(), Failure> {
        let (_room, agent) = (self.room.acquire().await, self.agent.clone());
        let sent = tokio::task::spawn_blocking(move || exchange(&agent, post)).await;
        sent.map_err(|error| Failure { why: error.to_string(), outlook: Outlook::Hopeless })?
    }
}

fn exchange(agent: &Agent, Post { url, headers, body }: Post) -> Result<(), Failure> {
    let request =
        headers.into_iter().fold(agent.post(url), |request, (name, value)| request.header(name, value));
    let mut response = request.send(body).map_err(|error| Failure {
        why: format!("it cannot be reached: {error}"),
        outlook: Outlook::Later(Duration::ZERO),
    })?;
    let status = response.status();
    let outlook = match status.as_u16() {
        200..300 => return Ok(()),
        404 | 410 => Outlook::Gone,
        408 | 429 | 500.. => {
            let seconds =
                response.headers().get("retry-after").and_then(|value| value.to_str().ok()?.parse().ok());
            Outlook::Later(Duration::from_secs(seconds.unwrap_or(0)))
        }
        _ => Outlook::Hopeless,
    };
    let said = response.body_mut().with_config().limit(4096).read_to_string().unwrap_or_default();
    let said: String = inert::plain(said.trim(), &[]).chars().take(200).collect();
    let said = if said.is_empty() { said } else { format!(": {said}") };
    Err(Failure { why: format!("it answered {status}{said}"), outlook })
}
