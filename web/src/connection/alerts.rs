//! The routes that say who gets alerts, and how. Each failure is a sentence for the person.

use overpane_shared::alerts::{Assign, Channels, Endpoint, Heed, Interest, Mute, NewWebhook, Subscription};
use overpane_shared::pane::PaneId;

use super::api::{Body, call, json, parse};

async fn act(attempt: &str, method: &str, route: &str, body: Body<'_>) -> Result<(), String> {
    call(method, route, body).await.map(drop).map_err(|error| format!("{attempt}: {}", error.message))
}

pub async fn channels() -> Result<Channels, String> {
    let channels = call("GET", "/alerts", Body::None).await.and_then(parse);
    channels.map_err(|error| format!("Could not load your alerts: {}", error.message))
}

pub async fn mute(muted: bool) -> Result<(), String> {
    act("Not changed", "PUT", "/alerts", json(&Mute { muted })).await
}

pub async fn subscribe(subscription: &Subscription) -> Result<(), String> {
    act("Push is not on", "PUT", "/push", json(subscription)).await
}

pub async fn unsubscribe(endpoint: String) -> Result<(), String> {
    act("Push is still on", "DELETE", "/push", json(&Endpoint { endpoint, ..Endpoint::default() })).await
}

pub async fn test_push(endpoint: String) -> Result<(), String> {
    act("The test failed", "POST", "/push/test", json(&Endpoint { endpoint, ..Endpoint::default() })).await
}

pub async fn add_webhook(webhook: NewWebhook) -> Result<(), String> {
    act("Not added", "POST", "/webhooks", json(&webhook)).await
}

pub async fn remove_webhook(id: String) -> Result<(), String> {
    act("Not removed", "DELETE", &format!("/webhooks/{id}"), Body::None).await
}

pub async fn test_webhook(id: String) -> Result<(), String> {
    act("The test failed", "POST", &format!("/webhooks/{id}/test"), Body::None).await
}

pub async fn assignees(pane: PaneId) -> Result<Vec<String>, String> {
    let names = call("GET", &format!("/panes/{pane}/assignees"), Body::None).await.and_then(parse);
    names.map_err(|error| format!("Could not list the people: {}", error.message))
}

pub async fn assign(pane: PaneId, name: Option<String>) -> Result<(), String> {
    act("Not assigned", "PUT", &format!("/panes/{pane}/assignee"), json(&Assign { name })).await
}

pub async fn heed(pane: PaneId, interest: Interest) -> Result<(), String> {
    act("Not changed", "PUT", &format!("/panes/{pane}/interest"), json(&Heed { interest })).await
}
