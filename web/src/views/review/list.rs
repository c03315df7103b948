//! The changed files.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::review::{Change, Changes, Comment, Form, Staged, counted};
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::Msg;
use crate::dom;
use crate::model::decisions::words::plainly;
use crate::model::review::words;
use crate::views::controls::{icon, line_counts};
use crate::views::rows::Rows;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub changes: Rc<Changes>,
    pub chosen: Option<String>,
    pub comments: Vec<Comment>,
    pub send: Callback<Msg>,
}

#[component]
pub fn List(Props { changes, chosen, comments, send }: &Props) -> Html {
    let (count, height) = (changes.files.len(), if dom::is_touch() { 44 } else { 28 });
    let at = changes.files.iter().position(|file| Some(&file.path) == chosen.as_ref());
    // Above the diff, it takes no more room than it needs.
    let node = use_node_ref();
    use_effect_with((node.clone(), count as u32 * height), |(node, needed)| {
        if let Some(list) = node.cast::<HtmlElement>() {
            let _ = list.style().set_property("--needed", &format!("{needed}px"));
        }
    });
    let onkeydown = {
        let (changes, send) = (changes.clone(), send.clone());
        move |event: KeyboardEvent| {
            let to = match event.key().as_str() {
                "ArrowDown" => at.map(|at| at + 1),
                "ArrowUp" => at.and_then(|at| at.checked_sub(1)),
                _ => None,
            };
            if let Some(file) = to.and_then(|to| changes.files.get(to)) {
                event.prevent_default();
                // The row that had the keyboard leaves the page once it is far out of sight.
                let row = format!("[data-file='{}']", to.unwrap_or_default());
                let row = dom::document().query_selector(&row).ok().flatten();
                let _ = row.map(|row| row.unchecked_into::<HtmlElement>().focus());
                send.emit(Msg::Choose(file.path.clone()));
            }
        }
    };
    let (changes, comments, send) = (changes.clone(), comments.clone(), send.clone());
    let row = Callback::from(move |index: usize| {
        let file = &changes.files[index];
        entry(
            file,
            index,
            Some(index) == at,
            comments.iter().filter(|comment| comment.path == file.path).count(),
            &send,
        )
    });
    html! {
        <nav ref={node} class="review-files" {onkeydown}>
            <Rows class="" label="Changed files" {count} {height} {row} reveal={at} />
        </nav>
    }
}

fn entry(file: &Change, index: usize, is_chosen: bool, comments: usize, send: &Callback<Msg>) -> Html {
    let ((letter, kind), (folder, name), path) =
        (words::kind(file.kind), words::parts(&file.path), file.path.clone());
    let staged = match file.staged {
        Some(Staged::Wholly) => Some("staged"),
        Some(Staged::Partly) => Some("partly staged"),
        _ => None,
    };
    html! {
        <button key={&*file.path} type="button" class={classes!("review-file", file.viewed.then_some("viewed"))}
            data-file={index.to_string()} title={file.path.clone()} aria-current={is_chosen.then_some("true")}
            onclick={send.reform(move |_| Msg::Choose(path.clone()))}>
            <b class={classes!("change", kind)} title={kind}>{letter}</b>
            <span class="label">{plainly(name)}</span>
            <span class="detail">{plainly(folder)}</span>
            if comments > 0 { <small title={counted(comments, "comment")}>{icon(lu::LuMessageSquare)}{comments}</small> }
            if let Some(staged) = staged { <small>{staged}</small> }
            if file.form == Form::Text { {line_counts(file.added, file.removed)} }
            <span class="tick" title={file.viewed.then_some("viewed")}>if file.viewed { {icon(lu::LuCheck)} }</span>
        </button>
    }
}
