//! Draws an agent's Markdown, in which nothing but structure counts.

use yew::prelude::*;
use yew::virtual_dom::VTag;

use super::answer::use_answer;
use super::code;
use crate::connection::conversations;
use crate::model::decisions::markdown::{Element, Node, parse};

/// With `has_colours` the server is asked for those of its code, which needs a viewer.
pub fn markdown(text: &str, has_colours: bool) -> Html {
    html! { <div class="markdown">{for parse(text).into_iter().map(|part| node(part, has_colours))}</div> }
}

fn node(part: Node, has_colours: bool) -> Html {
    let (element, children) = match part {
        Node::Text(text) => return text.into(),
        Node::Element(Element::Code(language), children) if has_colours => {
            let texts = children
                .iter()
                .filter_map(|child| if let Node::Text(text) = child { Some(&**text) } else { None });
            return html! { <CodeBlock {language} text={texts.collect::<String>()} /> };
        }
        Node::Element(element, children) => {
            (element, children.into_iter().map(|child| node(child, has_colours)))
        }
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
        Element::Code(_) => html! { <pre>{for children}</pre> },
        Element::Local(_) | Element::Picture(_) => html! { <span>{for children}</span> },
    }
}

#[derive(Properties, PartialEq)]
struct Props {
    language: String,
    text: AttrValue,
}

/// It is plain until the server has given its colours, and stays so if that fails.
#[component]
fn CodeBlock(Props { language, text }: &Props) -> Html {
    let (language, own) = (language.clone(), text.clone());
    let (colours, _) = use_answer(text.clone(), async move || conversations::colours(language, &own).await);
    let colours = colours.as_ref().and_then(|answer| answer.as_deref().ok()).unwrap_or_default();
    let line =
        |(at, line)| html! { <>{code::line(line, colours.get(at).map_or(&[], Vec::as_slice), &[])}{"\n"}</> };
    html! { <pre>{for text.lines().enumerate().map(line)}</pre> }
}
