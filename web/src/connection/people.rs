//! The routes about people and their devices.

use overpane_shared::api::{Events, Link, NewLink, SignIn};
use overpane_shared::people::{Approval, Approved, Invite, Member, Pairing, PairingStatus, Token};

use super::api::{Body, Error, call, escape, json, parse};

pub async fn members() -> Result<Vec<Member>, Error> {
    parse(call("GET", "/people", Body::None).await?)
}

pub async fn link() -> Result<Link, Error> {
    parse(call("POST", "/links", json(&NewLink::default())).await?)
}

pub async fn invite(invite: &Invite) -> Result<Link, Error> {
    parse(call("POST", "/invites", json(invite)).await?)
}

pub async fn token(invite: &Invite) -> Result<Token, Error> {
    parse(call("POST", "/tokens", json(invite)).await?)
}

pub async fn revoke_person(name: &str) -> Result<(), Error> {
    call("DELETE", &format!("/people/{}", escape(name)), Body::None).await.map(drop)
}

pub async fn revoke_device(id: &str) -> Result<(), Error> {
    call("DELETE", &format!("/devices/{}", escape(id)), Body::None).await.map(drop)
}

pub async fn begin_pairing() -> Result<Pairing, Error> {
    parse(call("POST", "/pairings", Body::None).await?)
}

pub async fn pairing_status(secret: String) -> Result<PairingStatus, Error> {
    parse(call("POST", "/pairings/status", json(&SignIn { secret, keep_person: false })).await?)
}

pub async fn approve(approval: &Approval) -> Result<Approved, Error> {
    parse(call("POST", "/pairings/approve", json(approval)).await?)
}

pub async fn audit(before: Option<String>) -> Result<Events, Error> {
    let query = before.map(|cursor| format!("?before={}", escape(&cursor))).unwrap_or_default();
    parse(call("GET", &format!("/audit{query}"), Body::None).await?)
}
