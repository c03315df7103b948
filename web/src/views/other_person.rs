//! Asks before a link signs this browser in as another person.

use std::rc::Rc;

use yew::prelude::*;

use super::app::Msg;
use super::controls::button;
use super::dialogs::Modal;
use crate::connection::{Connection, SignInLink};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub sign_in_link: SignInLink,
    pub connection: Rc<Connection>,
    pub close: Callback<()>,
}

#[component]
pub fn OtherPerson(Props { sign_in_link, connection, close }: &Props) -> Html {
    let agree = {
        let (secret, connection) = (sign_in_link.secret.clone(), connection.clone());
        close.reform(move |_| connection.sign_in(secret.clone(), false))
    };
    html! {
        <Modal class="confirm other-person" label="Sign in as someone else?" send={close.reform(|_: Msg| ())}>
            <p>{format!("{}. Using it signs you out here. If you stay, the link still works for them.", sign_in_link.why)}</p>
            <footer>
                {button("button primary", "Stay signed in", close.reform(drop))}
                {button("button danger", "Use the link", agree)}
            </footer>
        </Modal>
    }
}
