//! Finds a pane, a command or something that was said, by typing.

use std::rc::Rc;

use gloo_timers::callback::Timeout;
use icondata_lu as lu;
use overpane_shared::conversation::SearchResults;
use web_sys::{Element, ScrollIntoViewOptions, ScrollLogicalPosition};
use yew::prelude::*;

use super::{Modal, stepped};
use crate::connection::{api, conversations};
use crate::model::desk::Desk;
use crate::model::desk::choices::{Choice, Pick, choices};
use crate::views::app::Msg;
use crate::views::context::sender;
use crate::views::controls::{icon, keys, mark, own_key, text_box};

const PAUSE_MS: u32 = 200;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub desk: Rc<Desk>,
}

pub enum Step {
    Typed(String),
    Key(String),
    Search,
    /// What the conversations hold of this query.
    Found(String, Result<SearchResults, api::Error>),
}

/// Keys are messages, so that Enter acts on all that was typed before it, rendered or not.
#[derive(Default)]
pub struct Palette {
    query: String,
    /// For the query as it is.
    said: Option<SearchResults>,
    /// Searches once the typing pauses.
    pause: Option<Timeout>,
    /// Not a place in the list, which shifts when a pane comes or goes.
    highlighted: Option<Pick>,
    /// After the next render, the highlighted row is brought into view.
    reveal: bool,
    input: NodeRef,
    list: NodeRef,
}

impl Palette {
    fn found(&self, desk: &Desk) -> (Vec<Choice>, usize) {
        let mut found = choices(desk, &self.query);
        found.extend(self.said.iter().flat_map(|said| &said.hits).filter_map(|hit| {
            let label = desk.pane(hit.pane)?.name.clone();
            Some(Choice { pick: Pick::Entry(hit.pane, hit.entry), label, detail: hit.text.clone() })
        }));
        let at = found.iter().position(|choice| Some(choice.pick) == self.highlighted);
        (found, at.unwrap_or(0))
    }
}

fn take(pick: Pick) -> Msg {
    match pick {
        Pick::Pane(pane) => Msg::Show(pane),
        Pick::Command(command) => Msg::Run(command),
        Pick::Entry(pane, entry) => Msg::Seek(pane, entry),
    }
}

impl Component for Palette {
    type Message = Step;
    type Properties = Props;

    fn create(_: &Context<Self>) -> Self {
        Self::default()
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        match step {
            Step::Typed(query) => {
                let (search, desk) = (context.link().callback(|()| Step::Search), &context.props().desk);
                let is_wanted = query.trim().chars().count() > 1
                    && desk.panes().iter().any(|pane| desk.has_conversation(pane));
                self.pause = is_wanted.then(|| Timeout::new(PAUSE_MS, move || search.emit(())));
                (self.query, self.highlighted, self.said) = (query, None, None);
            }
            Step::Search => {
                let query = self.query.clone();
                context
                    .link()
                    .send_future(async { Step::Found(query.clone(), conversations::search(query).await) });
            }
            Step::Found(query, _) if query != self.query => {}
            Step::Found(_, said) => {
                let gap = |error: api::Error| {
                    vec![format!("The conversations were not searched: {}", error.message)]
                };
                self.said =
                    Some(said.unwrap_or_else(|error| SearchResults { hits: Vec::new(), gaps: gap(error) }));
            }
            Step::Key(key) => {
                let (found, at) = self.found(&context.props().desk);
                match stepped(&key, at, found.len()) {
                    Some(next) => self.highlighted = Some(found[next].pick),
                    None => {
                        found.get(at).into_iter().for_each(|choice| sender(context).emit(take(choice.pick)))
                    }
                }
            }
        }
        self.reveal = true;
        true
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        let row =
            self.list.cast::<Element>().and_then(|list| list.query_selector("[aria-selected=true]").ok()?);
        if let Some(input) = self.input.cast::<Element>() {
            let active = row.as_ref().map(Element::id).unwrap_or_default();
            let expanded = if row.is_some() { "true" } else { "false" };
            for (name, value) in [
                ("role", "combobox"),
                ("aria-controls", "found"),
                ("aria-expanded", expanded),
                ("aria-activedescendant", &active),
            ] {
                let _ = input.set_attribute(name, value);
            }
        }
        if std::mem::take(&mut self.reveal)
            && let Some(row) = row
        {
            let options = ScrollIntoViewOptions::new();
            options.set_block(ScrollLogicalPosition::Nearest);
            row.scroll_into_view_with_scroll_into_view_options(&options);
        }
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (desk, send, link) = (&context.props().desk, sender(context), context.link());
        let (found, at) = self.found(desk);
        let onkeydown = link.batch_callback(|event: KeyboardEvent| {
            let key = Some(own_key(&event))
                .filter(|key| ["Enter", "ArrowUp", "ArrowDown"].contains(&key.as_str()))?;
            event.prevent_default();
            Some(Step::Key(key))
        });
        let rows = found.iter().enumerate().map(|(index, choice)| {
            let pick = choice.pick;
            let (before, after) = match pick {
                Pick::Pane(pane) => (desk.pane(pane).map(mark), Html::default()),
                Pick::Command(command) => (None, keys(command)),
                Pick::Entry(..) => (Some(icon(lu::LuMessagesSquare)), Html::default()),
            };
            html! {
                <li id={format!("found-{index}")} class={classes!("row", matches!(pick, Pick::Entry(..)).then_some("hit"))} role="option" aria-selected={(index == at).to_string()}
                    onclick={send.reform(move |_| take(pick))}>
                    {before}
                    <span class="label">{&choice.label}</span>
                    <span class="detail">{&choice.detail}</span>
                    {after}
                </li>
            }
        });
        let typed = link.callback(Step::Typed);
        html! {
            <Modal class="palette" label="Search or run" bare=true>
                <div {onkeydown}>{text_box(&self.input, "search", &self.query, "Search panes, commands and conversations", typed)}</div>
                <ul ref={&self.list} id="found" role="listbox" aria-label="Panes and commands" tabindex="-1">{for rows}</ul>
                if found.is_empty() { <p class="aside">{"No pane or command matches. Try fewer letters."}</p> }
                <>{for self.said.iter().flat_map(|said| &said.gaps).map(|gap| html! { <p class="aside">{gap}</p> })}</>
            </Modal>
        }
    }
}
