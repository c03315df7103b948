//! The dialog about people: one's own devices, everybody's, invites, and who did what.

mod activity;
mod devices;
mod invite;
mod members;
mod secret;

use std::rc::Rc;

use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use self::activity::Activity;
use self::devices::Devices;
use self::invite::InviteView;
use self::members::Members;
use super::{Dialog, Modal};
use crate::connection::api;
use crate::model::desk::Desk;
use crate::model::people::Section;
use crate::views::app::Msg;
use crate::views::controls::{button, choice, failure};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub section: Section,
    pub desk: Rc<Desk>,
    pub send: Callback<Msg>,
}

#[component]
pub fn PeopleView(Props { section, desk, send }: &Props) -> Html {
    let open = Section::ALL.into_iter().filter(|each| each.is_open_to(&desk.you.grant));
    let sections = open.map(|each| {
        choice(each.label(), each == *section, send.reform(move |_| Msg::Open(Dialog::People(each))))
    });
    html! {
        <Modal class="people" label="People and devices" {send}>
            <nav class="choices">{for sections}</nav>
            {match section {
                Section::Devices => html! { <Devices {desk} /> },
                Section::People => html! { <Members {desk} /> },
                Section::Invite => html! { <InviteView {desk} /> },
                Section::Activity => html! { <Activity {desk} {send} /> },
            }}
        </Modal>
    }
}

/// What a route answered. None until then.
type Answer<T> = Option<Result<T, api::Error>>;

/// Asks again when `cause` changes, and when the callback is called. The old answer stays meanwhile.
#[hook]
fn use_answer<C, T, F>(cause: C, ask: fn() -> F) -> (UseStateHandle<Answer<T>>, Callback<()>)
where
    C: PartialEq + 'static,
    T: 'static,
    F: Future<Output = Result<T, api::Error>> + 'static,
{
    let (answer, tries) = (use_state(|| None), use_state(|| 0.0));
    let setter = answer.setter();
    use_effect_with((cause, *tries), move |_| {
        let wanted = Rc::new(());
        let still_wanted = Rc::downgrade(&wanted);
        spawn_local(async move {
            let outcome = ask().await;
            if still_wanted.strong_count() > 0 {
                setter.set(Some(outcome));
            }
        });
        move || drop(wanted)
    });
    (answer, Callback::from(move |()| tries.set(js_sys::Math::random())))
}

fn answered<T>(answer: &Answer<T>, again: &Callback<()>, show: impl FnOnce(&T) -> Html) -> Html {
    match answer {
        None => html! { <div class="late"><p class="aside">{"Loading…"}</p></div> },
        Some(Ok(value)) => show(value),
        Some(Err(error)) => html! {
            <div class="refusal">
                {failure(Some(&format!("Could not load this: {}", error.message)))}
                {button("button", "Try again", again.reform(drop))}
            </div>
        },
    }
}
