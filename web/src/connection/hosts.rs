//! The routes about hosts.

use overpane_shared::hosts::NewHost;
use overpane_shared::routes;

use super::api::{Error, perform};

pub async fn add(new: NewHost) -> Result<(), Error> {
    perform(routes::ADD_HOST.body(&new)).await
}

pub async fn remove(name: String) -> Result<(), Error> {
    perform(routes::REMOVE_HOST.of(name)).await
}

pub async fn retry(name: String) -> Result<(), Error> {
    perform(routes::RETRY_HOST.of(name)).await
}
