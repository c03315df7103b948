//! The changed files, under their folders.

use std::collections::BTreeSet;
use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::review::{Change, Changes, Comment, Form, Staged, counted};
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::Msg;
use crate::dom;
use crate::model::decisions::words::plainly;
use crate::model::review::tree::{self, Node};
use crate::model::review::words;
use crate::views::controls::{icon, line_counts, step_focus, text_box};
use crate::views::rows::Rows;

/// With fewer files than this, a filter is not worth its room.
const FEWEST_FILTERED: usize = 5;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub changes: Rc<Changes>,
    pub filter: String,
    pub chosen: Option<String>,
    pub comments: Vec<Comment>,
    pub send: Callback<Msg>,
}

#[component]
pub fn List(Props { changes, filter, chosen, comments, send }: &Props) -> Html {
    let closed = use_state(BTreeSet::<String>::new);
    let nodes =
        use_memo((changes.clone(), filter.clone(), (*closed).clone()), |(changes, filter, closed)| {
            tree::nodes(&changes.files, filter, closed)
        });
    let (count, height) = (nodes.len(), if dom::is_touch() { 44 } else { 28 });
    let at = nodes.iter().position(
        |(_, node)| matches!(node, Node::File(file) if Some(&changes.files[*file].path) == chosen.as_ref()),
    );
    // Above the diff, it takes no more room than it needs.
    let node = use_node_ref();
    use_effect_with((node.clone(), count as u32 * height), |(node, needed)| {
        if let Some(list) = node.cast::<HtmlElement>() {
            let _ = list.style().set_property("--needed", &format!("{needed}px"));
        }
    });
    let choose = send.reform(Msg::Choose);
    let onkeydown = move |event: KeyboardEvent| {
        let before: Element = event.target_unchecked_into();
        step_focus(event);
        let now = dom::document().active_element().filter(|now| *now != before);
        now.and_then(|now| now.get_attribute("data-path")).into_iter().for_each(|path| choose.emit(path));
    };
    let (has_filter, filtered) =
        (changes.files.len() >= FEWEST_FILTERED || !filter.is_empty(), send.reform(Msg::Filter));
    let (changes, comments, send) = (changes.clone(), comments.clone(), send.clone());
    let row = Callback::from(move |index: usize| match &nodes[index] {
        (depth, Node::File(file)) => {
            let file = &changes.files[*file];
            entry(
                file,
                *depth,
                Some(index) == at,
                comments.iter().filter(|comment| comment.path == file.path).count(),
                &send,
            )
        }
        (depth, Node::Folder { path, name, is_closed }) => {
            let (closed, own) = (closed.clone(), BTreeSet::from([path.clone()]));
            html! {
                <button key={path.as_str()} type="button" class="review-folder" data-depth={depth.min(&6).to_string()} title={path.clone()}
                    aria-expanded={(!is_closed).to_string()} onclick={move |_| closed.set(&*closed ^ &own)}>
                    {icon(if *is_closed { lu::LuChevronRight } else { lu::LuChevronDown })}<span class="label">{plainly(name)}</span>
                </button>
            }
        }
    });
    html! {
        <div class="review-side">
            if has_filter { <div class="review-filter">{text_box(&NodeRef::default(), "Filter files", filter, "Filter files", filtered)}</div> }
            <nav ref={node} class="review-files" {onkeydown}>
                <Rows class="" label="Changed files" {count} {height} {row} reveal={at} />
            </nav>
        </div>
    }
}

fn entry(file: &Change, depth: usize, is_chosen: bool, comments: usize, send: &Callback<Msg>) -> Html {
    let ((letter, kind), (_, name), path) =
        (words::kind(file.kind), words::parts(&file.path), file.path.clone());
    let staged = match file.staged {
        Some(Staged::Wholly) => Some("staged"),
        Some(Staged::Partly) => Some("partly staged"),
        _ => None,
    };
    html! {
        <button key={&*file.path} type="button" class={classes!("review-file", file.viewed.then_some("viewed"))}
            data-path={file.path.clone()} data-depth={depth.min(6).to_string()} title={file.path.clone()} aria-current={is_chosen.then_some("true")}
            onclick={send.reform(move |_| Msg::Choose(path.clone()))}>
            <b class={classes!("change", kind)} title={kind}>{letter}</b>
            <span class="label">{plainly(name)}</span>
            if comments > 0 { <small title={counted(comments, "comment")}>{icon(lu::LuMessageSquare)}{comments}</small> }
            if let Some(staged) = staged { <small>{staged}</small> }
            if file.form == Form::Text { {line_counts(file.added, file.removed)} }
            <span class="tick" title={file.viewed.then_some("viewed")}>if file.viewed { {icon(lu::LuCheck)} }</span>
        </button>
    }
}
