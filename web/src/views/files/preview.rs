//! Markdown and images. Markdown is built node by node, and an image is only ever an `img`, in which SVG cannot run.

use std::rc::Rc;

use overpane_shared::files::Document;
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlElement;
use yew::prelude::*;
use yew::virtual_dom::VTag;

use super::document::Matches;
use super::jobs::Job;
use super::store::{Files, Side};
use crate::connection::files as api;
use crate::model::code::pieces;
use crate::model::decisions::markdown::{Element, Node};
use crate::model::files::text::{self, within};
use crate::model::files::{join, resolve, size};
use crate::views::code;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub files: Files,
    /// The folder that the document's links are relative to.
    pub folder: String,
    pub nodes: Rc<Option<Vec<Node>>>,
    pub matches: Matches,
}

#[component]
pub fn MarkdownView(props: &Props) -> Html {
    let nodes = draw(props, props.nodes.as_deref().unwrap_or_default(), &mut 0);
    html! { <div class="prose" tabindex="0"><article class="markdown">{nodes}</article></div> }
}

/// `at` counts bytes as [`text::shown`] writes them.
fn draw(props: &Props, nodes: &[Node], at: &mut usize) -> Html {
    nodes.iter().map(|each| node(props, each, at)).collect()
}

fn node(props: &Props, part: &Node, at: &mut usize) -> Html {
    let (element, children) = match part {
        Node::Text(text) => {
            let (marks, current) =
                within(&props.matches.all, &(*at..*at + text.len()), props.matches.current);
            *at += text.len();
            return pieces(text, &[], &marks).into_iter().map(|piece| code::piece(piece, current)).collect();
        }
        Node::Element(Element::Picture(address), children) => {
            let mut alt = String::new();
            text::shown(children, &mut alt);
            return html! { <Picture files={props.files.clone()} path={target(props, address)} {alt} /> };
        }
        Node::Element(element, children) => {
            (element, (!children.is_empty()).then(|| draw(props, children, at)))
        }
    };
    *at += usize::from(!text::is_inline(element));
    match element {
        Element::Plain(name) => {
            let mut tag = VTag::new(*name);
            tag.add_children(children);
            tag.into()
        }
        Element::Code(_) => html! { <pre>{children}</pre> },
        Element::Numbered(first) => html! { <ol start={first.to_string()}>{children}</ol> },
        Element::Link(url) => html! {
            <a href={url.clone()} title={url.clone()} target="_blank" rel="noopener noreferrer">{children}</a>
        },
        Element::Local(address) | Element::Picture(address) => {
            let Some(path) = target(props, address) else { return html! { <span>{children}</span> } };
            let (title, is_folder) = (path.clone(), address.ends_with('/'));
            let follow = props.files.on(move |files, ()| follow(files, &path, is_folder));
            let onkeydown = crate::views::controls::send_if(&follow, |event: KeyboardEvent| {
                (event.key() == "Enter").then_some(())
            });
            html! { <a role="link" tabindex="0" {title} onclick={follow.reform(drop)} {onkeydown}>{children}</a> }
        }
    }
}

fn target(props: &Props, address: &str) -> Option<String> {
    let path = address.split(['#', '?']).next()?;
    resolve(&props.folder, &js_sys::decode_uri_component(path).map_or(path.to_owned(), String::from))
}

/// The page that was read keeps its tab, as the way back.
fn follow(files: &Files, path: &str, is_folder: bool) {
    if is_folder || files.state().tree.entry(path).is_some_and(|entry| entry.folder) {
        files.change(|state| {
            state.tree.reveal(&join(path, ""));
            (state.side, state.reading) = (Side::Tree, false);
        });
        return files.run(Job::Tree);
    }
    let id = files.state().tabs.shown().map_or(0, |tab| tab.id);
    files.change_tab(id, |tab| tab.kept = true);
    files.open(path, None);
}

#[derive(Properties, PartialEq)]
struct PictureProps {
    files: Files,
    path: Option<String>,
    alt: String,
}

/// Its description stands in until it has come, and if it does not.
#[component]
fn Picture(PictureProps { files, path, alt }: &PictureProps) -> Html {
    let fetched = use_state(|| None::<(String, AttrValue)>);
    let (task_id, set) = (files.task_id, fetched.setter());
    use_effect_with(path.clone(), move |path| {
        let Some(path) = path.clone() else { return };
        spawn_local(async move {
            if let Ok(Some(Document { image: Some(image), .. })) = api::read(task_id, &path, None).await {
                set.set(Some((path, image.into())));
            }
        });
    });
    match fetched.as_ref().filter(|(from, _)| Some(from) == path.as_ref()) {
        Some((_, src)) => html! { <img src={src.clone()} alt={alt.clone()} /> },
        None => html! { <span class="aside" title={path.clone()}>{alt}</span> },
    }
}

#[derive(Properties, PartialEq)]
pub struct ImageProps {
    pub document: Rc<Document>,
}

#[component]
pub fn ImageView(ImageProps { document }: &ImageProps) -> Html {
    let facts = use_state(String::new);
    let (loaded, failed) = (facts.setter(), facts.setter());
    let onload = move |event: Event| {
        let image: HtmlElement = event.target_unchecked_into();
        let side = |name: &str| js_sys::Reflect::get(&image, &name.into()).ok()?.as_f64();
        let sides = side("naturalWidth").zip(side("naturalHeight"));
        loaded.set(sides.map(|(width, height)| format!("{width} × {height} · ")).unwrap_or_default());
    };
    let onerror = move |_| failed.set("This browser cannot show it as an image · ".to_owned());
    html! {
        <figure class="picture">
            <div><img src={document.image.clone()} alt="" {onload} {onerror} /></div>
            <figcaption class="aside">{format!("{}{}", *facts, size(document.size))}</figcaption>
        </figure>
    }
}
