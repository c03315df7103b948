//! Keeps out requests that were meant for another site, and takes off the path of the public address.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::ORIGIN;
use axum::http::{StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};

use super::error::ApiError;
use crate::remote::Site;
use crate::request_head::asked_host;

pub const ADVICE: &str =
    "If a proxy serves overpane at this address, start it with --public-url and that address";

/// A foreign Host is how DNS rebinding arrives, and a foreign Origin how another page does.
pub async fn admit(
    State(site): State<Arc<Site>>,
    mut request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let forbidden = |what: String| Err(ApiError(StatusCode::FORBIDDEN, format!("{what}. {ADVICE}")));
    let host = asked_host(&request);
    if !site.accepts_host(host) {
        return forbidden(format!("the host {host:?} is not this server's"));
    }
    // The page's files hold no secret, and without them it could not say why it is refused.
    let is_file = ["/assets/", "/fonts/"].iter().any(|folder| request.uri().path().starts_with(folder));
    if let Some(origin) = request.headers().get(ORIGIN).filter(|_| !is_file)
        && !site.accepts_origin(origin.to_str().unwrap_or_default(), host)
    {
        return forbidden(format!("requests from the origin {origin:?} are refused"));
    }
    // Some proxies take the path off, and some leave it on.
    if let Some(public) = site.public.as_ref().filter(|public| !public.path.is_empty()) {
        if request.uri().path() == public.path {
            return Ok(Redirect::temporary(&format!("{}/", public.path)).into_response());
        }
        let rest = request.uri().path_and_query().and_then(|all| all.as_str().strip_prefix(&public.path));
        if let Some(rest) = rest.filter(|rest| rest.starts_with('/')) {
            *request.uri_mut() = rest.parse::<Uri>().map_err(ApiError::bad)?;
        }
    }
    Ok(next.run(request).await)
}
