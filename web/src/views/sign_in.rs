//! The page of a device that is not signed in: a short code for a signed-in one to approve.

use std::rc::{Rc, Weak};
use std::time::Duration;

use gloo_timers::future::sleep;
use overpane_shared::api::LOGIN_FRAGMENT;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::controls::{button, failure};
use crate::connection::{api, people};
use crate::dom;

const POLL: Duration = Duration::from_secs(1);

/// Between tries for a code. The server gives an address one in five seconds.
const RETRY: Duration = Duration::from_secs(10);

#[derive(Properties, PartialEq)]
pub struct Props {
    /// Why the last try to sign in failed.
    pub why: Option<String>,
}

#[component]
pub fn SignIn(Props { why }: &Props) -> Html {
    let (code, tries) = (use_state(|| None), use_state(|| 0_u32));
    let show = code.setter();
    use_effect_with((*tries, why.clone()), move |_| {
        let mounted = Rc::new(());
        spawn_local(pair(Rc::downgrade(&mounted), show));
        move || drop(mounted)
    });
    html! {
        <div class="message whole signed-out">
            if api::KEY.get().is_some() {
                <h2>{"This device is signed out"}</h2>
                <p>{"Its sign-in was revoked or has ended. To come back, sign in again."}</p>
            } else {
                <h2>{"Sign in to overpane"}</h2>
            }
            {failure(why.as_deref())}
            <div class="pairing">
                {match &*code {
                    None => html! { <p>{"Asking for a code…"}</p> },
                    Some(Ok(code)) => html! {
                        <>
                            <output class="code" aria-label="Code">{code}</output>
                            <p>{"On a device that is signed in, choose your name in the sidebar and enter this code."}</p>
                        </>
                    },
                    Some(Err(why)) => html! {
                        <>
                            {failure(Some(&format!("There is no code to show: {why}")))}
                            {button("button", "Try again", Callback::from(move |_| tries.set(*tries + 1)))}
                        </>
                    },
                }}
            </div>
            <p>{"Or run this on the machine where the server is, and open the link that it prints."}</p>
            <pre>{"overpane url"}</pre>
            {super::certificate::offer()}
        </div>
    }
}

/// Shows one code after another until one is approved, since nobody may be there to ask for the next.
async fn pair(mounted: Weak<()>, show: UseStateSetter<Option<Result<String, String>>>) {
    let is_mounted = || mounted.strong_count() > 0;
    while is_mounted() {
        let pairing = people::begin_pairing().await;
        if !is_mounted() {
            return;
        }
        show.set(Some(pairing.clone().map(|pairing| pairing.code).map_err(|error| error.message)));
        let secret = match pairing {
            Ok(pairing) => pairing.secret,
            Err(api::Error { status: Some(403), .. }) => return,
            Err(_) => {
                sleep(RETRY).await;
                continue;
            }
        };
        loop {
            sleep(POLL).await;
            if !is_mounted() {
                return;
            }
            match people::pairing_status(secret.clone()).await {
                // From here on it is a link like any other.
                Ok(status) if status.approved => {
                    let here = dom::window().location();
                    let address = dom::root() + &dom::path() + &here.search().unwrap_or_default();
                    let _ = here.replace(&format!("{address}{LOGIN_FRAGMENT}{secret}"));
                    break sleep(RETRY).await;
                }
                Err(api::Error { status: Some(404 | 429), .. }) => break,
                _ => {}
            }
        }
    }
}
