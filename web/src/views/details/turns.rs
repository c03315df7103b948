//! A pane's prompts and answers, newest first.

use overpane_shared::agent::Turn;
use overpane_shared::pane::Pane;
use yew::prelude::*;

use super::{Jump, fact, use_fetched};
use crate::connection::api;
use crate::dom;
use crate::model::attention::turns::{mentions, turn_search};
use crate::views::answer::answered;
use crate::views::app::Msg;
use crate::views::context::use_send;
use crate::views::controls::text_box;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: Pane,
    pub jump: Option<Jump>,
}

#[component]
pub fn Turns(Props { pane, jump }: &Props) -> Html {
    let send = &use_send();
    let (fetched, again) = use_fetched(pane, api::turns);
    let (query, chosen, input) = (use_state(String::new), use_state(|| None::<u64>), use_node_ref());

    let row = |turn: &Turn| {
        let (id, open) = (turn.id, *chosen == Some(turn.id));
        let (chosen, answer) = (chosen.setter(), fetched.clone());
        let onclick = send.reform(move |_| {
            chosen.set((!open).then_some(id));
            let all = answer.iter().flatten().next().map_or(&[][..], Vec::as_slice);
            Msg::Jump(all.iter().find(|turn| turn.id == id && !open).and_then(|turn| turn_search(turn, all)))
        });
        let prompt = turn.prompt.as_deref().unwrap_or("No prompt was reported");
        let unanswered = if turn.ended_at.is_some() { "No answer was reported" } else { "Not finished" };
        let answer = turn.answer.as_deref().unwrap_or(unanswered);
        let whereabouts = jump.and_then(|jump| match jump {
            Jump::Searching(_) => None,
            Jump::Found => Some("Marked in the terminal."),
            Jump::Missing => Some("The terminal's history does not have this prompt."),
        });
        html! {
            <li key={id} class="turn">
                <button type="button" aria-expanded={open.to_string()} {onclick}>
                    <span class="name">{start(prompt)}</span>
                    <span class="aside">{dom::time_of_day(dom::parse_time(&turn.began_at))}</span>
                    if !open { <span class="detail">{start(answer)}</span> }
                </button>
                if open {
                    <p class="aside" role="status">{whereabouts}</p>
                    <dl>{fact("Prompt", Some(prompt))}{fact("Answer", Some(answer))}</dl>
                }
            </li>
        }
    };
    let list = answered(&fetched, &again, |all| {
        let rows: Vec<_> = all.iter().rev().filter(|turn| mentions(turn, &query)).map(row).collect();
        match (all.is_empty(), rows.is_empty()) {
            (true, _) => {
                html! { <p class="aside">{"No turns yet. Give an agent in this pane a prompt."}</p> }
            }
            (_, true) => html! { <p class="aside">{"No prompt or answer matches. Try fewer words."}</p> },
            _ => html! { <ul>{for rows}</ul> },
        }
    });
    let typed = query.setter();
    html! {
        <>
            {text_box(&input, "turns", &query, "Search prompts and answers", Callback::from(move |text| typed.set(text)))}
            {list}
        </>
    }
}

/// More than one row can show, and far less than a long answer.
fn start(text: &str) -> String {
    text.chars().take(120).collect()
}
