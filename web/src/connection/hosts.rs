//! The routes about hosts.

use overpane_shared::hosts::NewHost;
use overpane_shared::routes;

use super::api::{Error, call_patiently, perform, perform_patiently};

pub async fn add(new: NewHost) -> Result<(), Error> {
    call_patiently(routes::ADD_HOST.body(&new)).await.map(drop)
}

pub async fn remove(name: String) -> Result<(), Error> {
    perform(routes::REMOVE_HOST.of(name)).await
}

pub async fn retry(name: String) -> Result<(), Error> {
    perform(routes::RETRY_HOST.of(name)).await
}

pub async fn install(name: String) -> Result<(), Error> {
    perform_patiently(routes::INSTALL_ON_HOST.of(name)).await
}
