//! Reads the head of a request, for the API and for previews.

use axum::extract::Request;
use axum::http::HeaderMap;
use axum::http::header::{AsHeaderName, HOST};
use axum::http::uri::Authority;

pub fn header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

/// HTTP/2 names the host in the URI, and HTTP/1 in a header.
pub fn asked_host(request: &Request) -> &str {
    request.uri().authority().map(Authority::as_str).or(header(request.headers(), HOST)).unwrap_or_default()
}
