//! Asks before a link signs this browser in as another person.

use std::rc::Rc;

use yew::prelude::*;

use super::app::Msg;
use super::controls::button;
use super::dialogs::Modal;
use crate::connection::{Connection, Switch};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub switch: Switch,
    pub connection: Rc<Connection>,
    pub close: Callback<()>,
}

#[component]
pub fn OtherPerson(Props { switch, connection, close }: &Props) -> Html {
    let agree = {
        let (secret, connection) = (switch.secret.clone(), connection.clone());
        close.reform(move |_| connection.sign_in(secret.clone(), false))
    };
    html! {
        <Modal class="confirm other-person" label="Sign in as someone else?" send={close.reform(|_: Msg| ())}>
            <p>{format!("{}. Using it signs you out here. If you stay, the link still works for them.", switch.why)}</p>
            <footer>
                {button("button primary", "Stay signed in", close.reform(drop))}
                {button("button danger", "Use the link", agree)}
            </footer>
        </Modal>
    }
}
