//! Finds a pane or a command by typing.

use std::rc::Rc;

use web_sys::{Element, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use super::{Modal, stepped};
use crate::model::desk::Desk;
use crate::model::desk::choices::{Pick, choices};
use crate::views::app::Msg;
use crate::views::controls::{keys, mark, own_key, text_box};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub desk: Rc<Desk>,
    pub send: Callback<Msg>,
}

#[component]
pub fn Palette(Props { desk, send }: &Props) -> Html {
    let query = use_state(String::new);
    // Not a place in the list, which shifts when a pane comes or goes.
    let highlighted = use_state(|| None::<Pick>);
    let (input, list) = (use_node_ref(), use_node_ref());
    let found = choices(desk, &query);
    let picks: Vec<Pick> = found.iter().map(|choice| choice.pick).collect();
    let at = picks.iter().position(|pick| Some(*pick) == *highlighted).unwrap_or(0);
    use_effect_with((list.clone(), at), |(list, _)| {
        if let Some(row) =
            list.cast::<Element>().and_then(|list| list.query_selector("[aria-selected=true]").ok()?)
        {
            let options = ScrollIntoViewOptions::new();
            options.set_block(ScrollLogicalPosition::Nearest);
            row.scroll_into_view_with_scroll_into_view_options(&options);
        }
    });

    let take = send.reform(|pick| match pick {
        Pick::Pane(pane) => Msg::Show(pane),
        Pick::Command(command) => Msg::Run(command),
    });
    let typed = {
        let (query, highlighted) = (query.setter(), highlighted.setter());
        Callback::from(move |text| {
            query.set(text);
            highlighted.set(None);
        })
    };
    let onkeydown = {
        let take = take.clone();
        move |event: KeyboardEvent| {
            let key = own_key(&event);
            match (stepped(&key, at, picks.len()), picks.get(at)) {
                (Some(next), _) => highlighted.set(Some(picks[next])),
                (None, Some(pick)) if key == "Enter" => take.emit(*pick),
                _ => return,
            }
            event.prevent_default();
        }
    };
    let rows = found.iter().enumerate().map(|(index, choice)| {
        let pick = choice.pick;
        let (before, after) = match pick {
            Pick::Pane(pane) => (desk.pane(pane).map(mark), Html::default()),
            Pick::Command(command) => (None, keys(command)),
        };
        html! {
            <li class="row" role="option" aria-selected={(index == at).to_string()} onclick={take.reform(move |_| pick)}>
                {before}<span class="label">{&choice.label}</span><span class="detail">{&choice.detail}</span>{after}
            </li>
        }
    });
    html! {
        <Modal class="palette" label="Search or run" bare=true {send}>
            <div {onkeydown}>{text_box(&input, "search", &query, "Search panes and commands", typed)}</div>
            <ul ref={list} role="listbox" tabindex="-1">{for rows}</ul>
            if found.is_empty() { <p class="aside">{"No pane or command matches. Try fewer letters."}</p> }
        </Modal>
    }
}
