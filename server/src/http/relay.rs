//! Passes a request that the hub has allowed to the host that it is about, whatever its route.
//!
//! The host is that of an id in the path or in a POST's body, or the one in `?host=`. They must agree.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{FromRequestParts, MatchedPath, RawPathParams, Request};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::Response;
use overpane_base::Error;
use overpane_shared::hosts::{LOCAL, host_of, on_host};
use overpane_shared::pane::Pane;
use overpane_shared::people::{Person, Right};
use overpane_shared::routes;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::Value;

use super::error::ApiError;
use super::openapi::{self, takes_host};
use super::{App, bodies};
use crate::caller::Caller;
use crate::hosts::{Host, Link, PERSON_HEADER, ids};
use crate::people::Access;
use crate::request_head::header;

/// A host's answer comes from the hub's origin, so any other type is taken for plain bytes.
const SAFE_TYPES: [&str; 3] = ["image/", "text/plain", "application/x-asciicast"];
const TWO_HOSTS: &str = "the request names things on two hosts, and can act on only one";
const JSON: &str = "application/json";
const MAX_ANSWER: usize = 64 << 20;

/// A larger answer is rewritten on another thread.
const SMALL_ANSWER: usize = 32 << 10;

/// Who a request on the Unix socket is: the owner, or the person that a hub names.
pub fn access_on_socket(parts: &Parts) -> Result<Access, ApiError> {
    let Some(named) = header(&parts.headers, PERSON_HEADER) else { return Ok(Access::owner()) };
    let person = serde_json::from_slice(&percent_decode_str(named).collect::<Vec<u8>>());
    let person = person.map_err(|error| ApiError::bad(format!("{PERSON_HEADER}: {error}")))?;
    Ok(Access { person, is_from_hub: true, ..Access::owner() })
}

pub async fn or_serve(app: &App, needed: Right, request: Request, next: Next) -> Result<Response, ApiError> {
    let (mut parts, mut body) = request.into_parts();
    let (asked, query) = split_query(parts.uri.query().unwrap_or_default());
    let is_hubs = parts.extensions.get::<Access>().is_some_and(|access| access.is_from_hub);
    if is_hubs || asked.is_none() && app.hosts.is_empty() {
        return Ok(next.run(Request::from_parts(parts, body)).await);
    }
    let route = parts.extensions.get::<MatchedPath>().map_or("", MatchedPath::as_str).to_owned();
    let (mut number, path) = read_path(app, &route, &mut parts).await?;
    if let Some(name) = asked {
        if number.is_none() && !takes_host(needed) {
            return Err(ApiError::bad(format!("{route} is the hub's own, and takes no `host`")));
        }
        let named = if name == LOCAL { 0 } else { app.hosts.named(&name)?.number };
        if *number.get_or_insert(named) != named {
            return Err(ApiError::bad(TWO_HOSTS));
        }
    }
    if parts.method == Method::POST && needed == Right::Operate && !is_among(uploads(), &parts.method, &route)
    {
        let mut bytes = bodies::whole(body, needed).await?;
        let mut json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        for named in ids::move_request(&mut json, openapi::request_schema(&parts.method, &route), 0) {
            if *number.get_or_insert(named) != named {
                return Err(ApiError::bad(TWO_HOSTS));
            }
        }
        if number.is_some_and(|number| number != 0) && json.is_object() {
            bytes = json.to_string().into();
        }
        body = bytes.into();
    }
    let Some(number) = number.filter(|number| *number != 0) else {
        return Ok(next.run(Request::from_parts(parts, body)).await);
    };
    let host = app.hosts.get(number).ok_or_else(|| Error::NoHost(format!("h{number}")))?;
    let (Some(Access { person, .. }), Some(Caller::Person { .. })) =
        (parts.extensions.get(), parts.extensions.get())
    else {
        return Err(ApiError(StatusCode::FORBIDDEN, "only a person may reach another host".to_owned()));
    };
    if is_among(served_here(), &parts.method, &route) {
        return Ok(next.run(Request::from_parts(parts, body)).await);
    }
    let query = query.into_iter().map(|pair| match pair.strip_prefix("pane=").and_then(ids::pane_in) {
        Some(pane) if pane.host() == number => Ok(format!("pane={}", pane.on(0))),
        Some(_) => Err(ApiError::bad(TWO_HOSTS)),
        None => Ok(pair),
    });
    let path = format!("{path}?{}", query.collect::<Result<Vec<_>, _>>()?.join("&"));
    let is_launch =
        is_among([routes::LAUNCH.into_request(), routes::HAND_OVER.into_request()], &parts.method, &route);
    let answer = call(&host, person, parts.method.clone(), &route, &path, body).await?;
    if is_launch && answer.status().is_success() { checked_launch(&host, answer).await } else { Ok(answer) }
}

/// Whether a request is for one of these routes.
pub fn is_among<const N: usize>(routes: [routes::Request; N], method: &Method, pattern: &str) -> bool {
    routes.iter().any(|route| route.is_for(method.as_str(), pattern))
}

/// Their handlers serve any host's pane, from the hub's own log and people.
fn served_here() -> [routes::Request; 6] {
    use routes::{ASSIGN, LIST_ASSIGNEES, OPEN_PREVIEW, SHARE_PORT, SHOW_PANE, WAIT};
    [
        OPEN_PREVIEW.into_request(),
        SHARE_PORT.into_request(),
        SHOW_PANE.into_request(),
        WAIT.into_request(),
        LIST_ASSIGNEES.into_request(),
        ASSIGN.into_request(),
    ]
}

/// Their body is a file, which passes untouched.
fn uploads() -> [routes::Request; 2] {
    [routes::UPLOAD_TO_PANE.into_request(), routes::UPLOAD_FILE.into_request()]
}

pub fn names_host(uri: &Uri) -> bool {
    split_query(uri.query().unwrap_or_default()).0.is_some()
}

/// The value of `host`, and the rest.
fn split_query(query: &str) -> (Option<String>, Vec<String>) {
    let (hosts, rest): (Vec<_>, Vec<_>) = query.split('&').partition(|pair| pair.starts_with("host="));
    let host = hosts.first().map(|pair| percent_decode_str(&pair[5..]).decode_utf8_lossy().into_owned());
    // A page's key is for the hub alone.
    (host, rest.into_iter().filter(|pair| !pair.starts_with("key=")).map(str::to_owned).collect())
}

/// The host that the path's first id is on, and the path as that host knows it.
async fn read_path(app: &App, route: &str, parts: &mut Parts) -> Result<(Option<u32>, String), ApiError> {
    let values = RawPathParams::from_request_parts(parts, &()).await;
    let values = values.map_err(|rejection| ApiError::bad(rejection.body_text()))?;
    let mut segments: Vec<String> = parts.uri.path().split('/').map(str::to_owned).collect();
    let Some((key, value)) = values.iter().next() else { return Ok((None, segments.join("/"))) };
    let found = match key {
        "pane" => app.panes.locate(value).map(|id| Some((id.host(), id.on(0).to_string())))?,
        "decision" => ids::pane_in(value).map(|pane| pane.host()).zip(ids::moved(value, 0)),
        "task" | "project" | "race" => match value.split_once(':') {
            Some((host, name)) => app.hosts.named(host).ok().map(|host| (host.number, name.to_owned())),
            None => value.parse().ok().map(|id| (host_of(id), on_host(id, 0).to_string())),
        },
        _ => None,
    };
    let place = route.split('/').position(|segment| segment.starts_with('{'));
    let Some(((host, own), place)) = found.zip(place) else { return Ok((None, segments.join("/"))) };
    segments[place] = utf8_percent_encode(&own, NON_ALPHANUMERIC).to_string();
    Ok((Some(host), segments.join("/")))
}

/// Makes a request of a host in a person's name. What it changes is in the hub's list and log on return.
async fn call(
    host: &Arc<Host>,
    person: &Person,
    method: Method,
    pattern: &str,
    path: &str,
    body: Body,
) -> Result<Response, ApiError> {
    let failed = |why: String| ApiError(StatusCode::FAILED_DEPENDENCY, why);
    let broke = |_| {
        let doubt =
            format!("the link to {} broke, so the request may or may not have taken effect", host.name);
        ApiError(StatusCode::BAD_GATEWAY, doubt)
    };
    let guest = host.guest(person);
    let guest =
        guest.ok_or_else(|| ApiError(StatusCode::FORBIDDEN, "nothing there is in reach".to_owned()))?;
    let (link, changes) = (host.link(person).await.map_err(failed)?, method != Method::GET);
    let request = Link::request(method.clone(), path, &guest).body(body).map_err(ApiError::bad)?;
    let (head, mut body) = link.send(request).await.map_err(broke)?.into_parts();
    // A page would take 401 for the end of its own sign-in.
    if head.status == StatusCode::UNAUTHORIZED || head.status.is_redirection() {
        return Err(failed(format!("{} answered {}", host.name, head.status)));
    }
    let mut kind = header(&head.headers, CONTENT_TYPE).unwrap_or_default();
    if kind == JSON {
        let bytes = to_bytes(body, MAX_ANSWER).await.map_err(|error| broke(error.into()))?;
        let (is_small, its) = (bytes.len() <= SMALL_ANSWER, host.clone());
        let schema = openapi::answer_schema(&method, pattern, head.status);
        let adopt = move || {
            let mut json = serde_json::from_slice(&bytes).ok()?;
            ids::adopt(&mut json, schema, its.number, &its.name);
            Some(json.to_string())
        };
        let json = if is_small { adopt() } else { tokio::task::spawn_blocking(adopt).await.ok().flatten() };
        body = json.ok_or_else(|| failed(format!("the answer of {} is unreadable", host.name)))?.into();
    } else if changes {
        body = Body::empty();
    } else if !SAFE_TYPES.iter().any(|safe| kind.starts_with(safe)) || kind.contains(',') {
        kind = "application/octet-stream";
    }
    if changes {
        host.sync(&link).await;
    }
    let mut answer = Response::builder().status(head.status).header(CONTENT_TYPE, kind);
    answer = answer.header(CONTENT_SECURITY_POLICY, HeaderValue::from_static("sandbox; default-src 'none'"));
    if let Some(disposition) = head.headers.get(CONTENT_DISPOSITION) {
        answer = answer.header(CONTENT_DISPOSITION, disposition);
    }
    answer.body(body).map_err(ApiError::bad)
}

/// The same for a route.
pub async fn call_as(
    host: &Arc<Host>,
    person: &Person,
    request: routes::Request,
) -> Result<Response, ApiError> {
    let method = request.method.as_str().parse().map_err(ApiError::bad)?;
    call(host, person, method, request.pattern, &request.target(), request.body.unwrap_or_default().into())
        .await
}

/// Scripts act on the id that a launch gives, so it must be one of that host's.
async fn checked_launch(host: &Host, answer: Response) -> Result<Response, ApiError> {
    let (head, body) = answer.into_parts();
    let bytes = to_bytes(body, MAX_ANSWER).await.unwrap_or_default();
    if !serde_json::from_slice(&bytes).is_ok_and(|pane: Pane| pane.id.host() == host.number) {
        let why = format!("{} answered with no pane of its own", host.name);
        return Err(ApiError(StatusCode::FAILED_DEPENDENCY, why));
    }
    Ok(Response::from_parts(head, bytes.into()))
}
