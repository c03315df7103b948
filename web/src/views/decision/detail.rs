//! What a decision is about: a command, a diff, a plan or plain text.

use overpane_shared::decision::{Card, Detail};
use yew::prelude::*;

use crate::model::decisions::words::{diff_lines, plainly};
use crate::views::markdown::markdown;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub card: Card,
}

/// A component, so that a long plan is not parsed again at each key.
#[component]
pub fn DetailView(Props { card }: &Props) -> Html {
    match &card.detail {
        Detail::Command { command, description } => html! {
            <>
                <pre class="command">{plainly(command)}</pre>
                if let Some(description) = description { <p class="aside">{description}</p> }
            </>
        },
        Detail::Diff { path, diff: lines } => html! {
            <>
                <code>{plainly(path)}</code>
                {diff(lines)}
            </>
        },
        Detail::Text { text } => html! { <><p>{&card.summary}</p><pre>{plainly(text)}</pre></> },
        Detail::Host { host, note } => html! { <><pre>{plainly(host)}</pre><p class="aside">{note}</p></> },
        Detail::Menu { text, .. } => html! { if !text.is_empty() { <pre>{plainly(text)}</pre> } },
        Detail::Plan { markdown: plan } => markdown(plan, false),
        Detail::None | Detail::Questions { .. } => html! { <p>{&card.summary}</p> },
    }
}

pub fn diff(lines: &str) -> Html {
    html! { <pre class="diff">{for diff_lines(lines).map(|(class, line)| html! { <div {class}>{line}</div> })}</pre> }
}
