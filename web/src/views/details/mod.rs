//! All that is known of a pane's agents. It floats beside the terminal, which keeps its size.

mod now;
mod turns;
mod why;

use icondata_lu as lu;
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::people::{Grant, Right};
use yew::prelude::*;

use self::turns::Turns;
use self::why::Why;
use super::answer::{Answer, use_answer};
use super::app::Msg;
use super::controls::{choice, icon_button, mark, own_key, send_if};
use crate::connection::api;
use crate::model::desk::commands::Topic;

#[derive(Clone, Copy, PartialEq)]
pub struct Details {
    pub pane: PaneId,
    pub topic: Topic,
    pub jump: Option<Jump>,
}

/// How the search for the chosen turn stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    /// The search is on, and this many newer matches are to be passed.
    Searching(usize),
    Found,
    Missing,
}

pub fn details(details: Details, pane: &Pane, grant: &Grant, send: &Callback<Msg>) -> Html {
    let id = pane.id;
    let topics =
        [(Topic::Now, "Now"), (Topic::Turns, "Turns"), (Topic::Why, "Why?")].map(|(topic, label)| {
            choice(label, details.topic == topic, send.reform(move |_| Msg::Details(Some((id, topic)))))
        });
    let onkeydown =
        send_if(send, |event: KeyboardEvent| (own_key(&event) == "Escape").then_some(Msg::Details(None)));
    html! {
        <aside key={id.0} class="details" aria-label="Agent details" tabindex="-1" {onkeydown}>
            <header>
                {mark(pane)}
                <span class="name">{&pane.name}</span>
                <div class="choices">if grant.allows(Right::ReadHistory) { {for topics} }</div>
                {icon_button(lu::LuX, "Close (Esc)", send.reform(|_| Msg::Details(None)))}
            </header>
            <div class="topic">
                {match details.topic {
                    Topic::Now => now::now(pane),
                    Topic::Turns => html! { <Turns pane={pane.clone()} jump={details.jump} /> },
                    Topic::Why => html! { <Why pane={pane.clone()} may_record={grant.allows(Right::Operate)} /> },
                }}
            </div>
        </aside>
    }
}

/// A row of a `dl`, if there is anything to say.
pub fn fact(name: &'static str, value: Option<impl Into<Html>>) -> Html {
    value.map(|value| html! { <><dt>{name}</dt><dd>{value.into()}</dd></> }).unwrap_or_default()
}

/// Asks again whenever the pane's agents change their state.
#[hook]
fn use_fetched<T, F>(pane: &Pane, fetch: fn(PaneId) -> F) -> (UseStateHandle<Answer<T>>, Callback<()>)
where
    T: 'static,
    F: Future<Output = Result<T, api::Error>> + 'static,
{
    let (id, agents) = (pane.id, pane.agent.iter().chain(&pane.guests));
    let marks =
        agents.map(|agent| (agent.revision, agent.activity.prompt.clone(), agent.activity.answer.clone()));
    use_answer((id, marks.collect::<Vec<_>>()), move || fetch(id))
}
