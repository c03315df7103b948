//! What a decision is about: a command, a diff, a plan or plain text.

use overpane_shared::decision::{Card, Detail};
use yew::prelude::*;
use yew::virtual_dom::VTag;

use crate::model::decisions::markdown::{self, Element, Node};
use crate::model::decisions::words::{diff_lines, plainly};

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
        Detail::Diff { path, diff } => html! {
            <>
                <code>{plainly(path)}</code>
                <pre class="diff">{for diff_lines(diff).map(|(class, line)| html! { <div {class}>{line}</div> })}</pre>
            </>
        },
        Detail::Text { text } => html! { <><p>{&card.summary}</p><pre>{plainly(text)}</pre></> },
        Detail::Host { host, note } => html! { <><pre>{plainly(host)}</pre><p class="aside">{note}</p></> },
        Detail::Plan { markdown } => {
            html! { <div class="markdown">{for markdown::parse(markdown).into_iter().map(node)}</div> }
        }
        Detail::None | Detail::Questions { .. } => html! { <p>{&card.summary}</p> },
    }
}

fn node(part: Node) -> Html {
    let (element, children) = match part {
        Node::Text(text) => return text.into(),
        Node::Element(element, children) => (element, children.into_iter().map(node)),
    };
    match element {
        Element::Plain(name) => {
            let mut tag = VTag::new(name);
            tag.add_children(children);
            tag.into()
        }
        Element::Numbered(first) => html! { <ol start={first.to_string()}>{for children}</ol> },
        Element::Link(url) => html! {
            <a href={url.clone()} title={url} target="_blank" rel="noopener noreferrer">{for children}</a>
        },
        Element::Local(_) | Element::Picture(_) => html! { <span>{for children}</span> },
    }
}
