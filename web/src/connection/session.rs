//! Trades the secret in a sign-in link for a session.

use std::rc::Rc;

use overpane_shared::api::LOGIN_FRAGMENT;
use wasm_bindgen_futures::spawn_local;

use super::{Connection, Update, api};
use crate::dom;
use crate::model::link::reattach::Input;

impl Connection {
    /// A browser that is signed in already connects meanwhile, so a used link does it no harm.
    pub(super) fn sign_in_from_address(self: &Rc<Self>) {
        let fragment = dom::window().location().hash().unwrap_or_default();
        let Some(secret) = fragment.strip_prefix(LOGIN_FRAGMENT).map(str::to_owned) else { return };
        dom::replace_address(&(dom::path() + &dom::window().location().search().unwrap_or_default()));
        self.signing_in.set(true);
        let this = self.clone();
        spawn_local(async move {
            let outcome = api::sign_in(secret).await.map_err(|error| error.message).and_then(|session| {
                let refused =
                    "this browser blocks site data, where the sign-in is kept. Allow it for this address";
                api::KEY.set(&session.key).then_some(()).ok_or_else(|| refused.to_owned())
            });
            let live = this.link.borrow().is_live();
            match outcome {
                Ok(()) if !live => this.step(Input::Start),
                Err(why) if !live => this.tell(Update::SignInFailed(why)),
                _ => {}
            }
            this.signing_in.set(false);
            this.tell(Update::Status(this.status()));
        });
    }
}
