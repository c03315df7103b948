//! The live picture beside a sidebar row.

use gloo_timers::callback::Timeout;
use overpane_shared::pane::Pane;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::context::use_terminals;
use super::controls::mark;
use crate::model::desk::words;

/// A pointer that only crosses the row asks the server for nothing.
const DELAY_MS: u32 = 150;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub pane: Pane,
    /// The top of its row, in CSS pixels.
    pub top: i32,
}

#[component]
pub fn Preview(Props { pane, top }: &Props) -> Html {
    let terminals = &use_terminals();
    let (frame, body) = (use_node_ref(), use_node_ref());
    use_effect_with((frame.clone(), *top), |(frame, top)| {
        frame
            .cast::<HtmlElement>()
            .inspect(|frame| _ = frame.style().set_property("--top", &format!("{top}px")));
    });
    use_effect_with((body.clone(), terminals.clone(), pane.id), |(body, terminals, id)| {
        let (body, starter, terminals, id) = (body.clone(), terminals.clone(), terminals.clone(), *id);
        let start = move || starter.preview(body.cast::<HtmlElement>().as_ref().map(|body| (id, body)));
        let timer = Timeout::new(DELAY_MS, start);
        move || {
            drop(timer);
            terminals.preview(None);
        }
    });
    html! {
        <div ref={frame} class="preview" aria-hidden="true">
            <header>
                {mark(pane)}<span class="name">{&pane.name}</span><span class="detail">{words::summary(pane)}</span>
            </header>
            <div ref={body} class="preview-body" />
        </div>
    }
}
