//! Starts another agent on a pane's work.

use std::rc::Rc;

use overpane_shared::api::{Launch, Program};
use overpane_shared::conversation::HandOver;
use overpane_shared::pane::Pane;
use yew::prelude::*;

use super::Modal;
use crate::connection::{api, conversations};
use crate::model::desk::launch::Room;
use crate::model::desk::layout::Place;
use crate::model::desk::tree::Rect;
use crate::views::answer::{answered, use_answer, use_attempt};
use crate::views::app::Msg;
use crate::views::context::use_send;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: Rc<Pane>,
    pub room: Room,
}

#[component]
pub fn HandOverView(Props { pane, room }: &Props) -> Html {
    let (send, attempt, host) = (use_send(), use_attempt(), pane.host.clone());
    let (offer, again) = use_answer((), move || api::launcher(host));
    let request_id = use_memo((), |()| api::request_id());
    let agent = |program: &Program| {
        let to = program.agent.clone().filter(|_| program.argv.iter().all(|word| !word.starts_with('@')))?;
        let Launch { size, look, .. } = room.fit(Launch::default(), Rect::STAGE);
        let request = HandOver { request_id: Some(format!("{request_id}-{to}")), to, size, look };
        let (launched, attempt, id) =
            (send.reform(|new| Msg::Launched(Box::new(new), Place::NewTab)), attempt.clone(), pane.id);
        let onclick = move |_| attempt.make(conversations::hand_over(id, request.clone()), launched.clone());
        Some(html! { <button type="button" class="button" {onclick}>{&program.label}</button> })
    };
    html! {
        <Modal key="hand-over" class="hand-over" label={format!("Hand over the work of {}", pane.name)}>
            <p>{"The agent that you choose starts in the same folder, with the conversation so far as its first prompt. \
                It gets the same sandbox and approval mode."}</p>
            {answered(&offer, &again, |offer| html! { <div class="choices">{for offer.programs.iter().filter_map(agent)}</div> })}
            {attempt.failure()}
        </Modal>
    }
}
