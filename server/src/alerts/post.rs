//! Posts one request to another server, and judges its answer.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use overpane_base::inert;
use percent_encoding::percent_decode_str;
use tokio::sync::Semaphore;
use ureq::Agent;
use ureq::http::Uri;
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
    // ureq would send the address's user and password with their percent signs.
    let headers = headers.into_iter().chain(basic_authorization(&url).map(|value| ("authorization", value)));
    let request = headers.fold(agent.post(url), |request, (name, value)| request.header(name, value));
    let mut response = request.send(body).map_err(|error| Failure {
        why: format!("it cannot be reached: {error}"),
        outlook: Outlook::Later(Duration::ZERO),
    })?;
    let status = response.status();
    let outlook = match status.as_u16() {
        200..300 => return Ok(()),
        404 | 410 => Outlook::Gone,
        408 | 429 | 500.. => {
            let asked =
                response.headers().get("retry-after").and_then(|value| pause_in(value.to_str().ok()?));
            Outlook::Later(asked.unwrap_or_default())
        }
        _ => Outlook::Hopeless,
    };
    let said = response.body_mut().with_config().limit(4096).read_to_string().unwrap_or_default();
    let said: String = inert::plain(said.trim(), &[]).chars().take(200).collect();
    let said = if said.is_empty() { said } else { format!(": {said}") };
    Err(Failure { why: format!("it answered {status}{said}"), outlook })
}

/// `Retry-After` gives seconds or a date.
fn pause_in(header: &str) -> Option<Duration> {
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header).ok()?;
        date.duration_since(jiff::Timestamp::now()).try_into().ok()
    };
    header.parse().ok().map(Duration::from_secs).or_else(until_date)
}

fn basic_authorization(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let (both, _) = uri.authority()?.as_str().rsplit_once('@')?;
    let (user, password) = both.split_once(':').unwrap_or((both, ""));
    let decoded: Vec<u8> = percent_decode_str(&format!("{user}:{password}")).collect();
    Some(format!("Basic {}", STANDARD.encode(decoded)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_asked_for_in_seconds_or_by_a_date() {
        assert_eq!(pause_in("120"), Some(Duration::from_secs(120)));
        assert!(pause_in("Fri, 01 Jan 2100 00:00:00 GMT").unwrap() > Duration::from_secs(86_400));
        assert_eq!(["Sun, 06 Nov 1994 08:49:37 GMT", "soon"].map(pause_in), [None; 2]);
    }
}
