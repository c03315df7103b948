//! The routes that say who gets alerts, and how.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::{Extension, Json};
use overpane_base::secrets;
use overpane_shared::alerts::{
    Assign, Channels, Endpoint, Heed, Mute, NewWebhook, Push, Renewal, Subscription, Webhook,
};
use overpane_shared::pane::PaneId;
use overpane_shared::people::{Person, Right};
use overpane_store::{AlertTarget, Way};

use super::error::{ApiError, Body, Reply};
use super::hosts::{self, Anywhere};
use super::openapi::{Prepared, Script};
use super::{App, Shared, credentials, people};
use crate::alerts;
use crate::panes::Handle;
use crate::people::{Access, Visibility};

type Done = Result<StatusCode, ApiError>;
const DONE: Done = Ok(StatusCode::NO_CONTENT);

const MOST_WEBHOOKS: usize = 64;

/// The service worker. Its address sets its scope, so it cannot be among the assets.
pub async fn worker() -> Prepared<Script> {
    Prepared::new(([("content-type", "text/javascript")], include_str!("../../../web/worker.js")))
}

pub async fn channels(State(app): Shared, Extension(access): Extension<Access>) -> Reply<Channels> {
    let push_key =
        app.alerts.push_key().await.map_err(|why| ApiError(StatusCode::INTERNAL_SERVER_ERROR, why))?;
    let mut channels =
        Channels { muted: app.panes.has_muted(&access.person.name), push_key, ..Channels::default() };
    for AlertTarget { id, person, way, failure } in outlets_of(&app, &access.person).await? {
        match way {
            Way::Push(_) => channels.pushes.push(Push { endpoint: id, failure }),
            Way::Webhook(webhook) => channels.webhooks.push(listed(id, person.name, &webhook, failure)),
        }
    }
    Ok(Json(channels))
}

pub async fn mute(State(app): Shared, Extension(access): Extension<Access>, Body(mute): Body<Mute>) -> Done {
    app.panes.set_muted(&access.person.name, mute.muted).await?;
    DONE
}

pub async fn subscribe(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Body(subscription): Body<Subscription>,
) -> Done {
    let device = access.device.ok_or_else(|| ApiError::bad("push needs a browser that is signed in"))?;
    app.alerts.check(&Way::Push(subscription.clone())).await.map_err(ApiError::bad)?;
    app.services.store.add_push(device, subscription).await?;
    DONE
}

pub async fn renew(State(app): Shared, request: Parts, Body(Renewal { old, new }): Body<Renewal>) -> Done {
    credentials::check_guesses(&app, &request)?;
    app.alerts.check(&Way::Push(new.clone())).await.map_err(ApiError::bad)?;
    if app.services.store.replace_push(old, new).await? {
        return DONE;
    }
    credentials::count_guess(&app, &request);
    Err(ApiError(
        StatusCode::NOT_FOUND,
        "there is no such subscription. Open the page, which makes one".to_owned(),
    ))
}

pub async fn unsubscribe(app: Shared, access: Extension<Access>, Body(push): Body<Endpoint>) -> Done {
    remove(app, access, Path(push.endpoint)).await
}

pub async fn test_push(app: Shared, access: Extension<Access>, Body(push): Body<Endpoint>) -> Done {
    test(app, access, Path(push.endpoint)).await
}

pub async fn add_webhook(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Body(webhook): Body<NewWebhook>,
) -> Reply<Webhook> {
    app.alerts.check(&Way::Webhook(webhook.clone())).await.map_err(ApiError::bad)?;
    let alert_targets = app.services.store.alert_targets().await?;
    if alert_targets.iter().filter(|target| matches!(target.way, Way::Webhook(_))).count() >= MOST_WEBHOOKS {
        return Err(ApiError::bad(format!("there are {MOST_WEBHOOKS} webhooks already. Remove one first")));
    }
    let shown = listed(format!("w{}", secrets::random::<6>()), access.person.name, &webhook, None);
    app.services.store.add_webhook(shown.id.clone(), shown.person.clone(), webhook).await?;
    Ok(Json(shown))
}

pub async fn remove(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Path(id): Path<String>,
) -> Done {
    app.services.store.remove_alert_target(find(&app, &access.person, &id).await?.id).await?;
    DONE
}

pub async fn test(State(app): Shared, Extension(access): Extension<Access>, Path(id): Path<String>) -> Done {
    let sent = app.alerts.test(&find(&app, &access.person, &id).await?).await;
    // Not 502, whose body a proxy may replace.
    sent.map_err(|why| ApiError(StatusCode::FAILED_DEPENDENCY, why))?;
    DONE
}

pub async fn assignees(State(app): Shared, Anywhere(pane): Anywhere) -> Reply<Vec<String>> {
    let people = app.services.store.members().await?.into_iter().map(|member| member.person);
    Ok(Json(people.filter(|person| may_hear(&app, person, pane)).map(|person| person.name).collect()))
}

pub async fn assign(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Anywhere(pane): Anywhere,
    Body(assign): Body<Assign>,
) -> Result<Prepared<StatusCode>, ApiError> {
    let mut assignee = assign.name;
    if let Some(name) = assignee.take_if(|_| !access.is_from_hub) {
        let person = people::find(&app, name).await?;
        if !may_hear(&app, &person, pane) {
            let (name, grant) = (person.name, person.grant.describe());
            return Err(ApiError::bad(format!("{name} is here as {grant}, and gets no alerts of {pane}")));
        }
        assignee = Some(person.name);
    }
    let Some(pane) = app.panes.get(pane) else {
        return hosts::assign(&app, pane, assignee, &access.person).await.map(Prepared::new);
    };
    pane.assign(assignee, access.person.name).await?;
    DONE.map(Prepared::new)
}

pub async fn heed(Extension(access): Extension<Access>, pane: Handle, Body(heed): Body<Heed>) -> Done {
    pane.change_audience(move |audience| audience.set_interest(&access.person.name, heed.interest)).await?;
    DONE
}

fn may_hear(app: &App, person: &Person, pane: PaneId) -> bool {
    person.may(Right::Personal) && Visibility::new(person, &app.panes).reaches(pane)
}

/// A person's own, and for an owner the others' webhooks too.
async fn outlets_of(app: &App, person: &Person) -> Result<Vec<AlertTarget>, ApiError> {
    let mut alert_targets = app.services.store.alert_targets().await?;
    alert_targets.retain(|target| {
        target.person.name == person.name || person.may(Right::Own) && matches!(target.way, Way::Webhook(_))
    });
    Ok(alert_targets)
}

async fn find(app: &App, person: &Person, id: &str) -> Result<AlertTarget, ApiError> {
    let found = outlets_of(app, person).await?.into_iter().find(|target| target.id == id);
    found
        .ok_or_else(|| ApiError(StatusCode::NOT_FOUND, "you have no such webhook or subscription".to_owned()))
}

fn listed(id: String, person: String, webhook: &NewWebhook, failure: Option<String>) -> Webhook {
    let host = alerts::host(&webhook.url).unwrap_or_default();
    Webhook { id, person, host, shape: webhook.shape, team: webhook.team, failure }
}
