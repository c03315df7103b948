//! The routes about hosts.

use overpane_shared::hosts::{LOCAL, NewHost};

use super::api::{Body, Error, call, escape, json};

/// A route that names no pane or task, as it is on this host.
pub fn on(host: &str, route: &str) -> String {
    match host {
        LOCAL => route.to_owned(),
        _ => format!("{route}{}host={}", if route.contains('?') { '&' } else { '?' }, escape(host)),
    }
}

pub async fn add(new: NewHost) -> Result<(), Error> {
    call("POST", "/hosts", json(&new)).await.map(drop)
}

pub async fn remove(name: String) -> Result<(), Error> {
    call("DELETE", &format!("/hosts/{}", escape(&name)), Body::None).await.map(drop)
}

pub async fn retry(name: String) -> Result<(), Error> {
    call("POST", &format!("/hosts/{}/retry", escape(&name)), Body::None).await.map(drop)
}
