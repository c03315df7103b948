//! The dialog about people: one's own devices, everybody's, invites, and who did what.

mod activity;
mod devices;
mod invite;
mod members;
mod phone;
mod secret;

use yew::prelude::*;

use self::activity::Activity;
use self::devices::Devices;
use self::invite::InviteView;
use self::members::Members;
use self::phone::Phone;
use super::{Dialog, Modal};
use crate::model::people::Section;
use crate::views::app::Msg;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::choice;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub section: Section,
}

#[component]
pub fn PeopleView(Props { section }: &Props) -> Html {
    let (desk, send) = (&use_desk(), &use_send());
    let open = Section::ALL.into_iter().filter(|each| each.is_open_to(&desk.you.grant));
    let sections = open.map(|each| {
        choice(each.label(), each == *section, send.reform(move |_| Msg::Open(Dialog::People(each))))
    });
    html! {
        <Modal class="people" label="People and devices">
            <nav class="choices">{for sections}</nav>
            {match section {
                Section::Devices => html! { <Devices /> },
                Section::Phone => html! { <Phone /> },
                Section::People => html! { <Members /> },
                Section::Invite => html! { <InviteView {desk} /> },
                Section::Activity => html! { <Activity {desk} /> },
            }}
        </Modal>
    }
}
