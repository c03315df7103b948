//! The origin of one preview: it signs a browser in, keeps all others out, and passes the rest to the app.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::body::to_bytes;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, ORIGIN, REFRESH, SET_COOKIE};
use axum::http::{Method, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use cookie::{Cookie, SameSite};
use overpane_base::sync::locked;
use overpane_shared::preview::REACHED;
use tokio_util::sync::CancellationToken;

use super::headers::cookies;
use super::passes::{Pass, Passes};
use super::ports::Target;
use super::upstream::Upstream;
use crate::request_head::{asked_host, header};

/// The one path that the app does not get.
const ENTER: &str = "/.overpane/enter";

const SIGNED_OUT: &str =
    "This preview needs a sign-in. Open it from overpane, or run `overpane preview` for a link.";
const SPENT: &str =
    "This link was used already, has run out or was revoked. Open the preview from overpane again.";

/// How a browser gets there.
pub enum Address {
    /// By any of the server's names.
    Port { port: u16, is_secure: bool },
    /// The whole origin, through a proxy.
    Name(String),
}

pub struct Origin {
    pub address: Address,
    pub closed: CancellationToken,
    cookie_name: String,
    upstream: Upstream,
    passes: Mutex<Passes>,
    used: Mutex<Instant>,
}

impl Origin {
    pub fn new(address: Address, cookie_name: &str, upstream: Upstream, closed: CancellationToken) -> Self {
        let cookie_name = match address {
            Address::Port { port, .. } => format!("{cookie_name}-preview-{port}"),
            Address::Name(_) => format!("{cookie_name}-preview"),
        };
        Self { address, closed, cookie_name, upstream, passes: Mutex::default(), used: Instant::now().into() }
    }

    pub fn target(&self) -> Target {
        self.upstream.target
    }

    pub fn last_used(&self) -> Instant {
        *locked(&self.used)
    }

    /// `host` is the server's name, as the person's browser knows it.
    pub fn link(&self, host: &str, mut pass: Pass, path: String) -> String {
        pass.ends.push(self.closed.clone());
        *locked(&self.used) = Instant::now();
        let secret = locked(&self.passes).add_link(pass, path);
        match &self.address {
            Address::Port { port, .. } => format!("{}{ENTER}#{secret}", self.at(&format!("{host}:{port}"))),
            Address::Name(origin) => format!("{origin}{ENTER}#{secret}"),
        }
    }

    fn at(&self, authority: &str) -> String {
        match &self.address {
            Address::Port { is_secure: true, .. } => format!("https://{authority}"),
            Address::Port { .. } => format!("http://{authority}"),
            Address::Name(origin) => origin.clone(),
        }
    }

    async fn enter(&self, request: Request, is_secure: bool) -> Response {
        if request.method() != Method::POST {
            let policy = "default-src 'none'; script-src 'unsafe-inline'; connect-src 'self'";
            let page = Html(include_str!("enter.html").replace("REACHED", REACHED));
            return ([(CONTENT_SECURITY_POLICY, policy), (CACHE_CONTROL, "no-store")], page).into_response();
        }
        let secret = to_bytes(request.into_body(), 100).await.unwrap_or_default();
        let Some((value, path)) = locked(&self.passes).use_link(&String::from_utf8_lossy(&secret)) else {
            return refusal(StatusCode::UNAUTHORIZED, SPENT);
        };
        let cookie = Cookie::build((&self.cookie_name, value)).path("/").secure(is_secure).http_only(true);
        ([(SET_COOKIE, cookie.same_site(SameSite::Lax).to_string())], path).into_response()
    }

    fn pass_of(&self, request: &Request) -> Option<Pass> {
        let (prefix, passes) = (format!("{}=", self.cookie_name), locked(&self.passes));
        let own = cookies(request.headers())
            .filter_map(|cookie| str::from_utf8(cookie.strip_prefix(prefix.as_bytes())?).ok());
        own.take(8).find_map(|value| passes.of_cookie(value))
    }
}

pub async fn serve(State(origin): State<Arc<Origin>>, request: Request) -> Response {
    let own = origin.at(asked_host(&request));
    if is_from_elsewhere(&request, &own) {
        return refusal(StatusCode::FORBIDDEN, "A preview takes requests only from its own pages.");
    }
    if request.uri().path() == ENTER {
        return origin.enter(request, own.starts_with("https:")).await;
    }
    let Some(pass) = origin.pass_of(&request) else { return refusal(StatusCode::UNAUTHORIZED, SIGNED_OUT) };
    // It would outlast its sign-in, and see the links of the next app on this origin.
    if request.headers().contains_key("service-worker") {
        return refusal(StatusCode::FORBIDDEN, "A preview cannot have a service worker.");
    }
    *locked(&origin.used) = Instant::now();
    tokio::select! {
        answer = origin.upstream.forward(request, &own, pass.clone()) => answer.unwrap_or_else(|error| {
            // A development server that restarts is soon back.
            ([(REFRESH, "3")], refusal(StatusCode::BAD_GATEWAY, &format!("The app is not there: {error}."))).into_response()
        }),
        () = pass.ended() => refusal(StatusCode::UNAUTHORIZED, SIGNED_OUT),
    }
}

/// A browser sends the cookie from any other port of the host too, and so from any other app's scripts.
fn is_from_elsewhere(request: &Request, own: &str) -> bool {
    let headers = request.headers();
    let is_visit = request.method() == Method::GET && header(headers, "sec-fetch-mode") == Some("navigate");
    headers.get(ORIGIN).is_some_and(|origin| !origin.as_bytes().eq_ignore_ascii_case(own.as_bytes()))
        || matches!(header(headers, "sec-fetch-site"), Some("same-site" | "cross-site")) && !is_visit
}

pub fn refusal(status: StatusCode, why: &str) -> Response {
    (status, [(CACHE_CONTROL, "no-store")], why.to_owned()).into_response()
}
