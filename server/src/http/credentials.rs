//! Finds whose a request on TCP is: by a bearer token, a browser's sign-in, or a proxy's word.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Instant;

use axum::extract::ConnectInfo;
use axum::http::header::{AUTHORIZATION, COOKIE, SEC_WEBSOCKET_PROTOCOL};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use cookie::Cookie;
use overpane_base::secrets;
use overpane_shared::api::KEY_HEADER;
use overpane_shared::people::{Grant, OWNER};
use overpane_shared::socket::KEY_PROTOCOL;
use overpane_store::Holder;

use super::App;
use super::error::ApiError;
use crate::people::{Access, check_name};
use crate::request_head::header;

const PROXY_SECRET: &str = "x-overpane-proxy-secret";

pub async fn identify(app: &App, request: &Parts) -> Result<Access, ApiError> {
    let (headers, guesses) = (&request.headers, &app.people.guesses);
    let scheme = header(headers, AUTHORIZATION).and_then(|value| value.split_once(' '));
    let token =
        scheme.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    let key = key(request);
    let proxy = app.services.config.sso.as_ref().zip(header(headers, PROXY_SECRET));
    let proxy_is_true = proxy.is_some_and(|(sso, secret)| secrets::hash(secret) == sso.secret_sha256.0);

    // The cookie reaches every port of this host, dev servers included, so it counts only with the page's key.
    let cookies = cookies(app, headers);
    let halves =
        key.into_iter().flat_map(|key| cookies.iter().map(move |cookie| (key, Some(cookie.as_str()))));
    let tries: Vec<_> = token.map(|token| (token, None)).into_iter().chain(halves).collect();
    let may_guess = check_guesses(app, request);
    for (secret, cookie) in tries.iter().filter(|(secret, _)| may_guess.is_ok() || guesses.is_proven(secret))
    {
        if let Some(holder) = app.services.store.holder(secret, *cookie).await? {
            guesses.prove(secret);
            return Ok(app.people.admit(holder));
        }
    }
    if proxy_is_true {
        return vouched_for(app, headers)
            .await?
            .map(|holder| app.people.admit(holder))
            .ok_or_else(not_signed_in);
    }
    if proxy.is_some() || tries.iter().any(|(secret, _)| !guesses.is_proven(secret)) {
        may_guess?;
        count_guess(app, request);
    }
    Err(not_signed_in())
}

async fn vouched_for(app: &App, headers: &HeaderMap) -> Result<Option<Holder>, ApiError> {
    let Some(sso) = &app.services.config.sso else { return Ok(None) };
    let forbidden = |why: String| ApiError(StatusCode::FORBIDDEN, why);
    let names: Vec<_> = headers.get_all(&sso.header).iter().filter(|name| !name.is_empty()).collect();
    let name = match names[..] {
        [] => return Ok(None),
        [name] => String::from_utf8_lossy(name.as_bytes()).into_owned(),
        _ => return Err(forbidden(format!("the proxy must replace {}, and it has added to it", sso.header))),
    };
    check_name(&name).map_err(|error| forbidden(format!("the proxy's sign-in is refused: {error}")))?;
    if name.eq_ignore_ascii_case(OWNER) {
        return Err(forbidden(format!("the name {OWNER} cannot sign in through the proxy")));
    }
    let stranger =
        format!("{name} has not been invited. An owner can run `overpane invite {name} --role viewer`");
    let holder = app.services.store.vouched_for(name, sso.role.map(Grant::of)).await?;
    holder.map(Some).ok_or_else(|| forbidden(stranger))
}

pub fn not_signed_in() -> ApiError {
    let advice =
        "not signed in. Run `overpane url` and open the link that it prints, or use `overpane token`";
    ApiError(StatusCode::UNAUTHORIZED, advice.to_owned())
}

/// Refuses an address that has been wrong too often.
pub fn check_guesses(app: &App, request: &Parts) -> Result<(), ApiError> {
    let message = "too many wrong secrets have come from this address. Wait a minute, and try again";
    let is_allowed = app.people.guesses.allows(address(request), Instant::now());
    is_allowed.then_some(()).ok_or_else(|| ApiError(StatusCode::TOO_MANY_REQUESTS, message.to_owned()))
}

pub fn count_guess(app: &App, request: &Parts) {
    app.people.guesses.count(address(request), Instant::now());
}

/// The Unix socket has one to itself.
fn address(request: &Parts) -> IpAddr {
    let peer = request.extensions.get::<ConnectInfo<SocketAddr>>();
    peer.map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip())
}

pub fn key(request: &Parts) -> Option<&str> {
    let mut protocols = header(&request.headers, SEC_WEBSOCKET_PROTOCOL).unwrap_or_default().split(',');
    let offered = protocols.find_map(|offer| offer.trim().strip_prefix(KEY_PROTOCOL));
    // For the page under Trunk, whose proxy answers no subprotocol.
    let queried = request.uri.query().and_then(|query| query.strip_prefix("key=")?.split('&').next());
    header(&request.headers, KEY_HEADER).or(offered).or(queried)
}

/// A browser has one for each path under which it has signed in.
pub fn cookies(app: &App, headers: &HeaderMap) -> Vec<String> {
    // Lossy, since another app's cookie on this host may hold any bytes.
    let lines = headers.get_all(COOKIE).into_iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let ours =
        lines.flat_map(Cookie::split_parse).flatten().filter(|cookie| cookie.name() == app.cookie_name);
    ours.map(|cookie| cookie.value().to_owned()).take(4).collect()
}
