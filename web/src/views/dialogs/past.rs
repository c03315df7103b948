//! A folder's past conversations, to read and to go on with.

use overpane_shared::api::Launch;
use overpane_shared::conversation::PastConversation;
use yew::prelude::*;

use super::Modal;
use crate::connection::api;
use crate::connection::conversations::{self, Record, Source};
use crate::dom;
use crate::model::desk::launch::{Room, part};
use crate::model::desk::layout::Place;
use crate::views::answer::{answered, use_answer, use_attempt};
use crate::views::app::Msg;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{button, choice, step_focus};
use crate::views::conversation::thread::Thread;

/// Whose conversations are listed, and where one that is continued opens.
#[derive(Clone, PartialEq)]
pub struct Whereabouts {
    pub host: String,
    /// Empty for all folders.
    pub folder: String,
    pub place: Place,
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub at: Whereabouts,
    pub room: Room,
}

#[component]
pub fn PastView(Props { at, room }: &Props) -> Html {
    let (desk, chosen, is_all) = (use_desk(), use_state(|| None), use_state(|| at.folder.is_empty()));
    let (host, folder) = (at.host.clone(), Some(at.folder.clone()).filter(|_| !*is_all));
    let (listed, again) = use_answer(folder.clone(), move || conversations::past(host, folder));
    let scope = |label: &str, own: bool| {
        let setter = is_all.setter();
        choice(label, *is_all == own, Callback::from(move |_| setter.set(own)))
    };
    let row = |past: &PastConversation| {
        let (chosen, own) = (chosen.setter(), past.clone());
        let open = past.pane.and_then(|pane| desk.pane(pane)).map(|pane| format!(" · open in {}", pane.name));
        let when = dom::date_and_time(dom::parse_time(&past.updated_at));
        html! {
            <button type="button" class="row" onclick={move |_| chosen.set(Some(own.clone()))}>
                <span class="label">{&past.title}</span>
                <span class="detail">{format!("{} · {when} · {}", past.label, desk.place(&at.host, &past.folder))}{open}</span>
            </button>
        }
    };
    let back = chosen.setter();
    html! {
        <Modal key="past" class="past" label="Past conversations">
            if let Some(past) = (*chosen).clone() {
                <Reading {past} at={at.clone()} room={*room} back={Callback::from(move |_| back.set(None))} />
            } else {
                if !at.folder.is_empty() { <nav class="choices">{scope(&at.folder, false)}{scope("All folders", true)}</nav> }
                {answered(&listed, &again, |all| html! {
                    <div class="listed" onkeydown={step_focus}>
                        {for all.iter().map(row)}
                        if all.is_empty() { <p class="aside">{"No agent has kept a conversation here."}</p> }
                    </div>
                })}
            }
        </Modal>
    }
}

#[derive(Properties, PartialEq)]
struct ReadingProps {
    past: PastConversation,
    at: Whereabouts,
    room: Room,
    back: Callback<MouseEvent>,
}

#[component]
fn Reading(ReadingProps { past, at, room, back }: &ReadingProps) -> Html {
    let (desk, send, attempt) = (use_desk(), use_send(), use_attempt());
    let request_id = use_memo((), |()| api::request_id());
    let launch = Launch {
        request_id: Some((*request_id).clone()),
        conversation: Some(past.id.clone()),
        ..Launch::default()
    };
    let (launch, host, place) = (room.fit(launch, part(&desk.layout, at.place)), at.host.clone(), at.place);
    let (launched, own) = (send.reform(move |pane| Msg::Launched(Box::new(pane), place)), attempt.clone());
    let go_on = Callback::from(move |_| {
        let (host, launch) = (host.clone(), launch.clone());
        own.make(async move { api::launch(&host, &launch).await }, launched.clone());
    });
    html! {
        <>
            <Thread source={Source { record: Record::Past { host: at.host.clone(), id: past.id.clone() }, subagent: None }} />
            {attempt.failure()}
            <footer>
                <span class="label">{format!("{} in {}", past.label, desk.place(&at.host, &past.folder))}</span>
                {button("button", "Back", back.clone())}
                if let Some(pane) = past.pane {
                    {button("button primary", "Go to its pane", send.reform(move |_| Msg::Show(pane)))}
                } else {
                    {button("button primary", if attempt.is_busy() { "Starting…" } else { "Continue" }, go_on)}
                }
            </footer>
        </>
    }
}
