//! The routes that invite, list and revoke people and their devices.

use std::time::Duration;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use overpane_shared::api::Link;
use overpane_shared::people::{Invite, Member, OWNER, Person, Right, Role, Token};

use super::error::{ApiError, Body, Reply};
use super::{App, Shared};
use crate::people::{Access, enrol};

const DAY: u64 = 24 * 60 * 60;

pub async fn me(Extension(access): Extension<Access>) -> Json<Person> {
    Json(access.person)
}

pub async fn list(State(app): Shared, Extension(access): Extension<Access>) -> Reply<Vec<Member>> {
    let mut members = app.services.store.members().await?;
    members.retain(|member| access.person.may(Right::Own) || member.person.name == access.person.name);
    for device in members.iter_mut().flat_map(|member| &mut member.devices) {
        device.current = access.device.as_ref() == Some(&device.id);
    }
    Ok(Json(members))
}

pub async fn invite(State(app): Shared, Body(invite): Body<Invite>) -> Reply<Link> {
    let seconds = invite.expires_in.unwrap_or(7 * DAY);
    if !(1..=365 * DAY).contains(&seconds) {
        return Err(ApiError::bad("a link may last from a second to 365 days"));
    }
    let person = enrol(&app.services.store, &app.panes, &invite).await?;
    let path = if person.grant.role == Role::Kiosk { "/wall" } else { "/" };
    Ok(Json(app.sign_in_link(&app.reach.outer(), &person.name, path, Duration::from_secs(seconds)).await?))
}

pub async fn token(State(app): Shared, Body(invite): Body<Invite>) -> Reply<Token> {
    if invite.expires_in.is_some() {
        return Err(ApiError::bad("`expires_in` is for links. A token lasts until it is revoked"));
    }
    let token =
        app.services.store.add_token(enrol(&app.services.store, &app.panes, &invite).await?.name).await?;
    app.people.guesses.prove(&token);
    Ok(Json(Token { token }))
}

pub async fn revoke(State(app): Shared, Path(name): Path<String>) -> Result<StatusCode, ApiError> {
    let (name, store) = (find(&app, name).await?.name, app.services.store.clone());
    let removed = name.clone();
    app.people.clone().revoke(async move { store.remove_person(removed).await }).await?;
    if name != OWNER {
        super::hosts::forget_person(&app, &name);
        app.panes.forget_person(&name).await?;
    }
    Ok(StatusCode::NO_CONTENT)
}

pub async fn revoke_device(
    State(app): Shared,
    Extension(access): Extension<Access>,
    Path(device): Path<String>,
) -> Result<StatusCode, ApiError> {
    let missing = format!("there is no device {device:?}. `overpane people` lists them");
    let (store, of) =
        (app.services.store.clone(), (!access.person.may(Right::Own)).then_some(access.person.name));
    match app.people.clone().revoke(async move { store.remove_device(device, of).await }).await? {
        0 => Err(ApiError(StatusCode::NOT_FOUND, missing)),
        _ => Ok(StatusCode::NO_CONTENT),
    }
}

pub async fn sign_out(app: Shared, access: Extension<Access>) -> Result<StatusCode, ApiError> {
    let device =
        access.device.clone().ok_or_else(|| ApiError::bad("the Unix socket has no sign-in to end"))?;
    revoke_device(app, access, Path(device)).await
}

pub async fn find(app: &App, name: String) -> Result<Person, ApiError> {
    let missing = format!("there is nobody called {name:?}. `overpane people` lists them");
    app.services.store.person(name).await?.ok_or(ApiError(StatusCode::NOT_FOUND, missing))
}
