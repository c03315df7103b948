//! Asks before a link signs this browser in as another person.

use yew::prelude::*;

use super::context::use_services;
use super::controls::button;
use super::dialogs::Modal;
use crate::connection::SignInLink;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub link: SignInLink,
    pub close: Callback<()>,
}

#[component]
pub fn OtherPerson(Props { link, close }: &Props) -> Html {
    let connection = use_services().connection;
    let agree = {
        let secret = link.secret.clone();
        close.reform(move |_| connection.sign_in(secret.clone(), false))
    };
    html! {
        <Modal class="confirm other-person" label="Sign in as someone else?" close={close.clone()}>
            <p>{format!("{}. Using it signs you out here. If you stay, the link still works for them.", link.why)}</p>
            <footer>
                {button("button primary", "Stay signed in", close.reform(drop))}
                {button("button danger", "Use the link", agree)}
            </footer>
        </Modal>
    }
}
