//! The routes that say who gets alerts, and how. Each failure is a sentence for the person.

use overpane_shared::alerts::{Assign, Channels, Endpoint, Heed, Interest, Mute, NewWebhook, Subscription};
use overpane_shared::pane::PaneId;
use overpane_shared::routes;

use super::api::{Error, call, perform};

fn failed(attempt: &str) -> impl FnOnce(Error) -> String {
    move |error| format!("{attempt}: {}", error.message)
}

pub async fn channels() -> Result<Channels, String> {
    call(routes::LIST_CHANNELS).await.map_err(failed("Could not load your alerts"))
}

pub async fn mute(muted: bool) -> Result<(), String> {
    perform(routes::MUTE.body(&Mute { muted })).await.map_err(failed("Not changed"))
}

pub async fn subscribe(subscription: &Subscription) -> Result<(), String> {
    perform(routes::SUBSCRIBE.body(subscription)).await.map_err(failed("Push is not on"))
}

pub async fn unsubscribe(endpoint: String) -> Result<(), String> {
    let endpoint = Endpoint { endpoint, ..Endpoint::default() };
    perform(routes::UNSUBSCRIBE.body(&endpoint)).await.map_err(failed("Push is still on"))
}

pub async fn test_push(endpoint: String) -> Result<(), String> {
    let endpoint = Endpoint { endpoint, ..Endpoint::default() };
    perform(routes::TEST_PUSH.body(&endpoint)).await.map_err(failed("The test failed"))
}

pub async fn add_webhook(webhook: NewWebhook) -> Result<(), String> {
    perform(routes::ADD_WEBHOOK.body(&webhook)).await.map_err(failed("Not added"))
}

pub async fn remove_webhook(id: String) -> Result<(), String> {
    perform(routes::REMOVE_WEBHOOK.of(id)).await.map_err(failed("Not removed"))
}

pub async fn test_webhook(id: String) -> Result<(), String> {
    perform(routes::TEST_WEBHOOK.of(id)).await.map_err(failed("The test failed"))
}

pub async fn assignees(pane: PaneId) -> Result<Vec<String>, String> {
    call(routes::LIST_ASSIGNEES.of(pane)).await.map_err(failed("Could not list the people"))
}

pub async fn assign(pane: PaneId, name: Option<String>) -> Result<(), String> {
    perform(routes::ASSIGN.of(pane).body(&Assign { name })).await.map_err(failed("Not assigned"))
}

pub async fn heed(pane: PaneId, interest: Interest) -> Result<(), String> {
    perform(routes::SET_INTEREST.of(pane).body(&Heed { interest })).await.map_err(failed("Not changed"))
}
