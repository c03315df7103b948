//! Puts a request's question to every host that its person may reach, for a route that answers for all.

use std::sync::Arc;
use std::time::Duration;

use axum::body::to_bytes;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use futures_util::future::join_all;
use overpane_shared::people::Person;
use overpane_shared::routes::Call;
use serde::de::DeserializeOwned;

use super::error::ApiError;
use super::{App, credentials, relay};
use crate::caller::Caller;
use crate::hosts::Host;
use crate::people::Access;

/// Longer than a host waits for its own agents' records.
const PATIENCE: Duration = Duration::from_secs(8);

pub struct Everywhere {
    person: Person,
    hosts: Vec<Arc<Host>>,
}

/// It has no hosts for an agent, for a hub, or for a request that names one.
impl FromRequestParts<Arc<App>> for Everywhere {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let access = parts.extensions.get::<Access>().ok_or_else(credentials::not_signed_in)?;
        let is_person = matches!(parts.extensions.get(), Some(Caller::Person { .. }));
        let is_for_all = is_person && !access.is_from_hub && !relay::names_host(&parts.uri);
        let mut hosts = app.hosts.each();
        hosts.retain(|host| is_for_all && host.guest(&access.person).is_some());
        Ok(Self { person: access.person.clone(), hosts })
    }
}

impl Everywhere {
    /// Each answer with its host's name, and a sentence for each host that gave none.
    pub async fn ask<T: DeserializeOwned>(&self, call: Call<T>) -> (Vec<(String, T)>, Vec<String>) {
        let request = call.into_request();
        let ask = async |host: &Arc<Host>| {
            let answer = relay::call_as(host, &self.person, request.clone()).await.ok()?;
            let body = answer.status().is_success().then(|| answer.into_body())?;
            serde_json::from_slice::<T>(&to_bytes(body, usize::MAX).await.ok()?).ok()
        };
        let all = join_all(self.hosts.iter().map(|host| tokio::time::timeout(PATIENCE, ask(host)))).await;
        let (mut answers, mut gaps) = (Vec::new(), Vec::new());
        for (host, answer) in self.hosts.iter().zip(all) {
            match answer {
                Ok(Some(answer)) => answers.push((host.name.clone(), answer)),
                _ => gaps.push(format!(
                    "{} is left out: it cannot be reached, or runs an older release.",
                    host.name
                )),
            }
        }
        (answers, gaps)
    }
}
