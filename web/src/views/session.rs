//! How the connection and the sign-in stand, and what the desk and the wall both show of that.

use yew::prelude::*;

use super::other_person::OtherPerson;
use super::sign_in::SignIn;
use crate::connection::{Connection, SignInLink, Update};
use crate::model::link::reattach::Status;

pub struct Session {
    status: Status,
    sign_in_failure: Option<String>,
    /// A link for another person, until the person here has said whether to use it.
    offered_link: Option<SignInLink>,
}

impl Session {
    pub fn new(connection: &Connection) -> Self {
        Self { status: connection.status(), sign_in_failure: None, offered_link: None }
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    pub fn is_live(&self) -> bool {
        self.status == Status::Live
    }

    pub fn is_signed_out(&self) -> bool {
        self.status == Status::SignedOut
    }

    /// When the screens were last current, if the connection has been lost since.
    pub fn stale_since(&self) -> Option<u64> {
        if let Status::Down { since, .. } = self.status { since } else { None }
    }

    /// Says whether the update was about the session.
    pub fn hear(&mut self, update: &Update) -> bool {
        match update {
            Update::Status(status) => {
                self.sign_in_failure.take_if(|_| *status == Status::Live);
                self.status = status.clone();
            }
            Update::SignInFailed(why) => self.sign_in_failure = Some(why.clone()),
            Update::OtherPerson(link) => self.offered_link = Some(link.clone()),
            _ => return false,
        }
        true
    }

    pub fn forget_link(&mut self) {
        self.offered_link = None;
    }

    pub fn sign_in_page(&self) -> Html {
        html! { <SignIn why={self.sign_in_failure.clone()} /> }
    }

    /// Asks whether to use a link that is for another person, if one was opened.
    pub fn link_dialog(&self, close: Callback<()>) -> Html {
        html! { if let Some(link) = self.offered_link.clone() { <OtherPerson {link} {close} /> } }
    }
}
