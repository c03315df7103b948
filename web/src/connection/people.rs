//! The routes about people and their devices.

use overpane_shared::api::{Events, Link, NewLink, SignIn};
use overpane_shared::people::{Approval, Approved, Invite, Member, Pairing, PairingStatus, Token};
use overpane_shared::reach::{OpenAddress, Reach};
use overpane_shared::routes;
use overpane_shared::routes::queries::AuditPageQuery;

use super::api::{Error, call, perform};

pub async fn members() -> Result<Vec<Member>, Error> {
    call(routes::LIST_PEOPLE).await
}

pub async fn link() -> Result<Link, Error> {
    call(routes::MAKE_LINK.body(&NewLink { pane: None, elsewhere: true })).await
}

pub async fn reach() -> Result<Reach, Error> {
    call(routes::SHOW_REACH).await
}

pub async fn open_address(ip: String) -> Result<(), Error> {
    perform(routes::OPEN_ADDRESS.body(&OpenAddress { ip })).await
}

pub async fn close_address() -> Result<(), Error> {
    perform(routes::CLOSE_ADDRESS).await
}

pub async fn invite(invite: &Invite) -> Result<Link, Error> {
    call(routes::INVITE.body(invite)).await
}

pub async fn token(invite: &Invite) -> Result<Token, Error> {
    call(routes::MAKE_TOKEN.body(invite)).await
}

pub async fn revoke_person(name: &str) -> Result<(), Error> {
    perform(routes::REVOKE_PERSON.of(name)).await
}

pub async fn revoke_device(id: &str) -> Result<(), Error> {
    perform(routes::REVOKE_DEVICE.of(id)).await
}

pub async fn begin_pairing() -> Result<Pairing, Error> {
    call(routes::BEGIN_PAIRING).await
}

pub async fn pairing_status(secret: String) -> Result<PairingStatus, Error> {
    call(routes::PAIRING_STATUS.body(&SignIn { secret, keep_person: false })).await
}

pub async fn approve(approval: &Approval) -> Result<Approved, Error> {
    call(routes::APPROVE_PAIRING.body(approval)).await
}

pub async fn audit(before: Option<String>) -> Result<Events, Error> {
    call(routes::AUDIT.query(&AuditPageQuery { before })).await
}
