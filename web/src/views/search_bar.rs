//! Finds text in a pane's history. It floats, so that the terminal keeps its size.

use icondata_core::Icon;
use icondata_lu as lu;
use overpane_shared::pane::PaneId;
use overpane_shared::search::Search;
use yew::prelude::*;

use super::app::Msg;
use super::context::use_send;
use super::controls::{failure, focus_and_select, icon, icon_button, own_key, text_box};
use crate::terminal::Command::{NextMatch, PreviousMatch};

#[derive(Clone, PartialEq)]
pub struct PaneSearch {
    pub pane: PaneId,
    pub search: Search,
    pub tally: Option<MatchCount>,
    /// Goes up each time that the bar is asked for, which gives it the keyboard.
    pub focus_requests: u32,
}

impl PaneSearch {
    pub fn new(pane: PaneId) -> Self {
        Self { pane, search: Search::default(), tally: None, focus_requests: 0 }
    }
}

#[derive(Clone, PartialEq)]
pub struct MatchCount {
    pub current: usize,
    pub total: usize,
    pub more: bool,
    pub error: Option<String>,
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub search: PaneSearch,
}

#[component]
pub fn SearchBar(Props { search: current }: &Props) -> Html {
    let send = &use_send();
    let input = use_node_ref();
    use_effect_with((input.clone(), current.focus_requests), |(input, _)| focus_and_select(input));

    let search = &current.search;
    let typed = {
        let search = search.clone();
        send.reform(move |pattern| Msg::Search(Some(Search { pattern, ..search.clone() })))
    };
    let toggle = |picture: Icon, label: &'static str, on: bool, flipped: Search| {
        let onclick = send.reform(move |_| Msg::Search(Some(flipped.clone())));
        html! {
            <button type="button" class="icon-button" title={label} aria-label={label} aria-pressed={on.to_string()} {onclick}>
                {icon(picture)}
            </button>
        }
    };
    let onkeydown = {
        let send = send.clone();
        move |event: KeyboardEvent| {
            let in_box = event.target_dyn_into::<web_sys::HtmlInputElement>().is_some();
            let message = match own_key(&event).as_str() {
                "Escape" => Msg::Search(None),
                "Enter" if in_box => {
                    Msg::StepMatch(if event.shift_key() { NextMatch } else { PreviousMatch })
                }
                _ => return,
            };
            event.prevent_default();
            send.emit(message);
        }
    };
    let tally = current.tally.as_ref().filter(|_| !search.pattern.is_empty());
    let count = tally.filter(|tally| tally.error.is_none()).map(|tally| match tally.total {
        0 => "No matches".to_owned(),
        total => format!("{} of {total}{}", tally.current, if tally.more { "+" } else { "" }),
    });
    let (cased, regex) = (!search.match_case, !search.regex);
    html! {
        <div class="search-bar" role="search" {onkeydown}>
            {text_box(&input, "find", &search.pattern, "Find in history", typed)}
            <output>{count}</output>
            {toggle(lu::LuCaseSensitive, "Match case", search.match_case, Search { match_case: cased, ..search.clone() })}
            {toggle(lu::LuRegex, "Regular expression", search.regex, Search { regex, ..search.clone() })}
            {icon_button(lu::LuChevronUp, "Older match (Enter)", send.reform(|_| Msg::StepMatch(PreviousMatch)))}
            {icon_button(lu::LuChevronDown, "Newer match (Shift+Enter)", send.reform(|_| Msg::StepMatch(NextMatch)))}
            {icon_button(lu::LuX, "Close (Esc)", send.reform(|_| Msg::Search(None)))}
            {failure(tally.and_then(|tally| tally.error.as_deref()))}
        </div>
    }
}
