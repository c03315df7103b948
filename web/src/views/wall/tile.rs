//! One pane on the wall.

use overpane_shared::pane::{Pane, PaneId};
use web_sys::HtmlElement;
use yew::prelude::*;

use crate::dom;
use crate::model::attention::words;
use crate::model::decisions::words::plainly;
use crate::model::desk;
use crate::model::desk::words::Names;
use crate::model::wall::{face, failure, latest_words, question, waiter};
use crate::views::agent::shape;
use crate::views::context::use_terminals;
use crate::views::controls::{mark, pane_name};
use crate::views::hosts;
use crate::views::markdown::markdown;

/// A tile with no `renderer` has no screen, only a name and a state.
pub fn tile(
    pane: &Pane,
    names: &Names,
    large: bool,
    now: u64,
    renderer: Option<&'static str>,
    has_words: bool,
) -> Html {
    let name = plainly(&pane.name);
    let agent = face(pane);
    let state = agent.map_or(pane.state(), |agent| agent.state.as_str());
    let word = match agent {
        Some(agent) => words::state(agent.state).to_owned(),
        None => desk::words::state(pane).unwrap_or_else(|| state.to_owned()),
    };
    let time = agent.map(|agent| words::elapsed(now.saturating_sub(dom::parse_time(&agent.since))).0);
    html! {
        <section key={pane.id.0} class={classes!("tile", large.then_some("large"), waiter(pane).map(|_| "waits"))}
            data-pane={pane.id.to_string()} data-state={state} data-renderer={renderer.unwrap_or("dom")}>
            <header>
                <h2 class="name">{hosts::tag(&pane.host)}{pane_name(&name, names.shared_start(&name))}</h2>
                <p class="tile-state">
                    {agent.map_or_else(|| mark(pane), |agent| shape(agent.state))}
                    <span class="tile-word">{word}</span>
                    if let Some(time) = time { <time>{time}</time> }
                </p>
            </header>
            if let Some(words) = latest_words(pane).filter(|_| has_words && renderer.is_some()) {
                <div class="tile-words" dir="auto">{markdown(words, false)}</div>
            } else if renderer.is_some() { <Picture pane={pane.id} /> }
            if let Some(line) = question(pane).or_else(|| failure(pane)) { <footer><p>{line}</p></footer> }
        </section>
    }
}

#[derive(Properties, PartialEq)]
struct Props {
    pane: PaneId,
}

#[component]
fn Picture(Props { pane }: &Props) -> Html {
    let terminals = &use_terminals();
    let body = use_node_ref();
    use_effect_with((body.clone(), terminals.clone(), *pane), |(body, terminals, pane)| {
        let (terminals, pane) = (terminals.clone(), *pane);
        terminals.tile(pane, body.cast::<HtmlElement>().as_ref());
        move || terminals.tile(pane, None)
    });
    html! { <div ref={body} class="tile-body" /> }
}
