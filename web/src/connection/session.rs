//! Signs the page in: by the secret in a link, or on a proxy's word.

use std::rc::Rc;

use overpane_shared::api::LOGIN_FRAGMENT;
use wasm_bindgen_futures::spawn_local;

use super::{Connection, SignInLink, Update, api};
use crate::dom;
use crate::model::link::reattach::Input;

/// Stands in for the key of a page that a proxy vouches for. It grants nothing.
const NO_KEY: &str = "proxy";

impl Connection {
    /// Only the server knows whether there is single sign-on, so a page with no key asks.
    pub(super) fn sign_in_through_proxy(self: &Rc<Self>) {
        if api::KEY.get().is_some() || self.signing_in.replace(true) {
            return;
        }
        let this = self.clone();
        spawn_local(async move {
            match api::check().await {
                Ok(()) if api::KEY.set(NO_KEY) => this.step(Input::Start),
                Err(api::Error { status: Some(403), message }) => {
                    this.tell(Update::SignInFailed(format!("The server refuses this page: {message}")))
                }
                _ => {}
            }
            this.signing_in.set(false);
            this.tell(Update::Status(this.status()));
        });
    }

    /// A browser that is signed in already connects meanwhile, so a used link does it no harm.
    pub(super) fn sign_in_from_address(self: &Rc<Self>) {
        let fragment = dom::window().location().hash().unwrap_or_default();
        let Some(secret) = fragment.strip_prefix(LOGIN_FRAGMENT).map(str::to_owned) else { return };
        dom::replace_address(&(dom::path() + &dom::window().location().search().unwrap_or_default()));
        self.sign_in(secret, true);
    }

    pub fn sign_in(self: &Rc<Self>, secret: String, keep_person: bool) {
        self.signing_in.set(true);
        let this = self.clone();
        spawn_local(async move {
            let answer = api::sign_in(secret.clone(), keep_person).await;
            if let Err(api::Error { status: Some(409), message: why }) = answer {
                this.signing_in.set(false);
                return this.tell(Update::OtherPerson(SignInLink { secret, why }));
            }
            let outcome = answer.map_err(|error| error.message).and_then(|session| {
                let refused =
                    "this browser blocks site data, where the sign-in is kept. Allow it for this address";
                api::KEY.set(&session.key).then_some(()).ok_or_else(|| refused.to_owned())
            });
            let live = this.link.borrow().is_live();
            match outcome {
                // Nothing of the former person's is to stay on the page.
                Ok(()) if !keep_person => _ = dom::window().location().reload(),
                Ok(()) if !live => this.step(Input::Start),
                Err(why) if !live => {
                    this.tell(Update::SignInFailed(format!("That link did not work: {why}")))
                }
                _ => {}
            }
            this.signing_in.set(false);
            this.tell(Update::Status(this.status()));
        });
    }
}
