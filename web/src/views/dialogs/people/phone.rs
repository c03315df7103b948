//! From a server on localhost to a phone that is signed in: its address, its certificate, and a link.

use overpane_shared::people::Right;
use overpane_shared::reach::{Address, Authority, Reach};
use yew::prelude::*;

use super::secret;
use crate::connection::people;
use crate::views::answer::{answered, use_answer, use_attempt};
use crate::views::certificate;
use crate::views::context::use_desk;
use crate::views::controls::{button, choice, failure};

#[component]
pub fn Phone() -> Html {
    let is_owner = use_desk().you.may(Right::Own);
    let ((reach, again), attempt) = (use_answer((), people::reach), use_attempt());
    let offer = |Address { ip, interface }: &Address| {
        let (attempt, again, own) = (attempt.clone(), again.clone(), ip.clone());
        let open = move |_| attempt.make(people::open_address(own.clone()), again.clone());
        html! {
            <li class="line" data-address={ip.clone()}>
                <p><code>{ip}</code>{" "}<span class="aside">{interface}</span></p>
                {button("button primary", "Open", open.into())}
            </li>
        }
    };
    let close = {
        let (attempt, again) = (attempt.clone(), again.clone());
        Callback::from(move |_| attempt.make(people::close_address(), again.clone()))
    };
    answered(&reach, &again, |reach| {
        html! {
            <>
                <section class="phone-reach">
                    <h3>{"How it is reached"}</h3>
                    <div class="line">
                        {standing(reach)}
                        if is_owner && reach.opened.is_some() { {button("button", "Close it", close)} }
                    </div>
                    {failure(reach.problem.as_ref().map(|why| format!("The opened address is not served: {why}.")).as_deref())}
                    if reach.url.is_none() {
                        if !reach.addresses.is_empty() {
                            <p>{"Open it on the address of a network that your phone is on. It is served with TLS there, and every device must sign in."}</p>
                            <ul>{for reach.addresses.iter().map(offer)}</ul>
                        } else if is_owner {
                            <p>{"It has no address on a network to open."}</p>
                        } else {
                            <p>{"An owner can open it to the network here."}</p>
                        }
                        <p class="aside">
                            {"To reach it from anywhere, put it behind Tailscale Serve or another proxy, and start it with "}
                            <code>{"--public-url"}</code>{"."}
                        </p>
                    }
                    {attempt.failure()}
                </section>
                if let Some(url) = &reach.url { <Steps key={url.as_str()} authority={reach.authority.clone()} /> }
            </>
        }
    })
}

fn standing(reach: &Reach) -> Html {
    match &reach.url {
        Some(url) => html! { <p>{"Other devices reach this server at "}<strong>{url}</strong></p> },
        None => html! { <p>{"Only its own machine can reach this server."}</p> },
    }
}

#[derive(Properties, PartialEq)]
struct StepsProps {
    authority: Option<Authority>,
}

/// One code shows at a time, so that a camera cannot take the wrong one.
#[component]
fn Steps(StepsProps { authority }: &StepsProps) -> Html {
    let is_trusted = use_state(|| false);
    let go = |to: bool| Callback::from(is_trusted.setter()).reform(move |_| to);
    html! {
        <section>
            <h3>{"On the phone"}</h3>
            if authority.is_some() {
                <div class="choices">
                    {choice("1. Trust the certificate", !*is_trusted, go(false))}
                    {choice("2. Sign in", *is_trusted, go(true))}
                </div>
            }
            if let Some(authority) = authority.as_ref().filter(|_| !*is_trusted) {
                <div class="handover">
                    {secret::qr("The certificate's address as a QR code", authority.qr.as_deref())}
                    <div>
                        <p>{"Scan this or open "}<strong>{&authority.url}</strong>{", and go on past the browser's warning."}</p>
                        {certificate::steps()}
                    </div>
                </div>
                <p class="aside">{"Before you trust it, compare its SHA-256 fingerprint: "}<span class="fingerprint">{&authority.fingerprint}</span></p>
            } else {
                <SignInLink />
            }
        </section>
    }
}

#[component]
fn SignInLink() -> Html {
    let (link, again) = use_answer((), people::link);
    answered(&link, &again, secret::link)
}
