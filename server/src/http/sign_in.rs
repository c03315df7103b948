//! The routes that sign a device in: by a link, or by a short code.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{ORIGIN, SET_COOKIE, USER_AGENT};
use axum::http::request::Parts;
use axum::{Extension, Json};
use cookie::{Cookie, SameSite};
use overpane_base::{Error, clock, secrets};
use overpane_shared::api::{LOGIN_FRAGMENT, Link, NewLink, Session, SignIn};
use overpane_shared::people::{Approval, Approved, Pairing, PairingStatus, Right};

use super::error::{ApiError, Body, Reply};
use super::guard::insist;
use super::openapi::Prepared;
use super::{App, Shared, credentials, people};
use crate::people::{Access, PAIRING_LIFE, Visibility};
use crate::qr;
use crate::remote::Site;
use crate::request_head::header;

pub const LINK_LIFE: Duration = Duration::from_secs(60 * 60);

impl App {
    /// The secret is in the fragment, which browsers do not send and link previews do not see.
    pub async fn sign_in_link(
        &self,
        site: &Site,
        name: &str,
        path: &str,
        life: Duration,
    ) -> Result<Link, Error> {
        if site.address.port() == 0 {
            let why = "this server has no port, since a hub started it. Use the hub's page, or run `overpane stop` and then `overpane`";
            return Err(Error::Conflict(why.to_owned()));
        }
        let (secret, expires_at) = (secrets::random::<20>(), clock::after(life));
        self.services.store.add_link(&secret, name, expires_at.clone()).await?;
        let url = format!("{}{path}{LOGIN_FRAGMENT}{secret}", site.url());
        let qr = qr::svg(&url);
        Ok(Link { url, name: name.to_owned(), expires_at, qr })
    }
}

pub async fn link(
    State(app): Shared,
    Extension(access): Extension<Access>,
    mut visibility: Visibility,
    Body(new): Body<NewLink>,
) -> Reply<Link> {
    let path = match new.pane {
        Some(name) => {
            let pane = app.panes.locate(&name).ok().filter(|pane| visibility.reaches(*pane));
            format!("/pane/{}", pane.ok_or(Error::NoPane(name))?)
        }
        None => "/".to_owned(),
    };
    let site = if new.elsewhere { app.reach.outer() } else { app.reach.main.clone() };
    Ok(Json(app.sign_in_link(&site, &access.person.name, &path, LINK_LIFE).await?))
}

pub async fn use_link(
    State(app): Shared,
    Extension(site): Extension<Arc<Site>>,
    request: Parts,
    Body(sign_in): Body<SignIn>,
) -> Result<Prepared<Json<Session>>, ApiError> {
    credentials::check_guesses(&app, &request)?;
    let (cookies, key) = (credentials::cookies(&app, &request.headers), credentials::key(&request));
    if let Some(key) = key.filter(|_| sign_in.keep_person)
        && let Some(invited) = app.services.store.person_of_link(&sign_in.secret).await?
    {
        for cookie in &cookies {
            let holder = app.services.store.holder(key, Some(cookie)).await?;
            if let Some(own) = holder.map(|holder| holder.person.name).filter(|own| *own != invited) {
                let why = format!("This browser is signed in as {own}, and the link is for {invited}");
                return Err(ApiError(StatusCode::CONFLICT, why));
            }
        }
    }
    let signed_in =
        app.services.store.sign_in(sign_in.secret, cookies, key.map(str::to_owned), label(&request));
    let spent =
        "this link was used already, has run out or was revoked. Ask for a new one, or run `overpane url`";
    let signed_in = signed_in.await?.ok_or_else(|| wrong(&app, &request, StatusCode::UNAUTHORIZED, spent))?;
    app.people.guesses.prove(&signed_in.credentials.key);
    signed_in.replaced.into_iter().for_each(|device| app.people.cut_off(device));
    let (path, secure) = site.cookie_scope(header(&request.headers, ORIGIN));
    let cookie = Cookie::build((&app.cookie_name, signed_in.credentials.cookie))
        .path(path)
        .secure(secure)
        .http_only(true)
        .same_site(SameSite::Strict)
        .max_age(cookie::time::Duration::days(400));
    Ok(Prepared::new(([(SET_COOKIE, cookie.to_string())], Json(Session { key: signed_in.credentials.key }))))
}

/// Each counts as a guess, so that nobody can fill the list.
pub async fn begin_pairing(State(app): Shared, request: Parts) -> Reply<Pairing> {
    credentials::check_guesses(&app, &request)?;
    credentials::count_guess(&app, &request);
    let full =
        || ApiError(StatusCode::TOO_MANY_REQUESTS, "too many codes are open. Try again later".to_owned());
    app.people.pairings.begin(label(&request), Instant::now()).map(Json).ok_or_else(full)
}

pub async fn pairing_status(
    State(app): Shared,
    request: Parts,
    Body(own): Body<SignIn>,
) -> Reply<PairingStatus> {
    let Some(approved) = app.people.pairings.is_approved(&own.secret, Instant::now()) else {
        credentials::check_guesses(&app, &request)?;
        return Err(wrong(&app, &request, StatusCode::NOT_FOUND, "the code has run out. Ask for another"));
    };
    Ok(Json(PairingStatus { approved }))
}

pub async fn approve(
    State(app): Shared,
    Extension(access): Extension<Access>,
    request: Parts,
    Body(approval): Body<Approval>,
) -> Reply<Approved> {
    let person = match approval.name.filter(|name| *name != access.person.name) {
        Some(name) => {
            insist(&access.person, Right::Own)?;
            people::find(&app, name).await?
        }
        None => access.person,
    };
    credentials::check_guesses(&app, &request)?;
    let unknown = "no device shows that code. A code works once, and for ten minutes";
    let taken = app.people.pairings.take(&approval.code, Instant::now());
    let (secret, device) = taken.ok_or_else(|| wrong(&app, &request, StatusCode::NOT_FOUND, unknown))?;
    let stored = app.services.store.add_link(&secret, &person.name, clock::after(PAIRING_LIFE)).await;
    app.people.pairings.settle(&secret, stored.is_ok());
    stored?;
    Ok(Json(Approved { device, person }))
}

fn wrong(app: &App, request: &Parts, status: StatusCode, message: &str) -> ApiError {
    credentials::count_guess(app, request);
    ApiError(status, message.to_owned())
}

/// Such as `Safari on iPad`. It is made of our own words, so no text of the client's is kept.
fn label(request: &Parts) -> String {
    let agent = header(&request.headers, USER_AGENT).unwrap_or_default();
    let first = |known: &[(&str, &'static str)]| {
        known.iter().find(|(sign, _)| agent.contains(sign)).map(|found| found.1)
    };
    let browser = first(&[
        ("Edg", "Edge"),
        ("Firefox", "Firefox"),
        ("FxiOS", "Firefox"),
        ("Chrome", "Chrome"),
        ("CriOS", "Chrome"),
        ("Safari", "Safari"),
    ]);
    let system = first(&[
        ("iPhone", " on iPhone"),
        ("iPad", " on iPad"),
        ("Android", " on Android"),
        ("Windows", " on Windows"),
        ("Mac OS X", " on macOS"),
        ("CrOS", " on ChromeOS"),
        ("Linux", " on Linux"),
    ]);
    format!("{}{}", browser.unwrap_or("A browser"), system.unwrap_or_default())
}
