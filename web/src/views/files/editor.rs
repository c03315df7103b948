//! The plain editor, for files and for notes.

use std::rc::Rc;

use wasm_bindgen::JsCast;
use web_sys::{HtmlDocument, HtmlTextAreaElement};
use yew::prelude::*;

use super::source::LINE_HEIGHT;
use super::store::Files;
use super::trouble;
use crate::dom;
use crate::model::files::tabs::{Draft, Tab};
use crate::views::controls::{button, own_key};

pub fn buttons(files: &Files, tab: &Tab, draft: &Draft) -> Html {
    let id = tab.id;
    let leave = move |files: &Files| files.change_tab(id, |tab| tab.draft = None);
    let label = if tab.is_unsaved() { "Cancel" } else { "Done" };
    html! {
        <>
            {button("button", label, files.on(move |files, _| files.give_up_edits(id, leave)))}
            <button type="button" class="button primary" aria-disabled={(!tab.is_unsaved() || tab.is_overtaken()).to_string()}
                onclick={files.on(move |files, _| files.save(id))}>{if draft.saving { "Saving…" } else { "Save" }}</button>
        </>
    }
}

pub fn troubles(files: &Files, tab: &Tab, draft: &Draft) -> Html {
    let (id, path) = (tab.id, tab.path().unwrap_or_default());
    let overtaken = format!("{path} has changed on disk, so your edits cannot be saved over it.");
    let elsewhere = files.on(move |files, _| files.save_as(id));
    let reload =
        files.on(move |files, _| files.give_up_edits(id, move |files| files.change_tab(id, Tab::edit)));
    match tab.problem.as_ref().or(draft.refusal.as_ref()) {
        _ if tab.is_overtaken() => {
            trouble(&overtaken, [("Save as…", elsewhere), ("Load the new text", reload)])
        }
        Some(why) => trouble(why, [("Save as…", elsewhere)]),
        None => Html::default(),
    }
}

pub fn editor(files: &Files, id: u32, draft: &Draft, line: u32) -> Html {
    let typed = files.on(move |files, text: String| {
        files.change_tab(id, |tab| tab.draft.iter_mut().for_each(|draft| draft.text = text.as_str().into()))
    });
    let save = files.on(move |files, ()| files.save(id));
    html! { <TextArea name="file" text={draft.text.clone()} loads={draft.loads} {line} {typed} {save} /> }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    /// `file` or `note`. A note wraps, and leaves Tab to the browser.
    pub name: &'static str,
    /// Written into the box only at first and when `loads` changes, since a render can trail the typing.
    pub text: Rc<str>,
    pub loads: u32,
    /// Where it opens, from 0.
    #[prop_or_default]
    pub line: u32,
    pub typed: Callback<String>,
    pub save: Callback<()>,
}

#[component]
pub fn TextArea(props: &Props) -> Html {
    let (node, is_file, is_new) = (use_node_ref(), props.name == "file", use_mut_ref(|| true));
    let (text, line) = (props.text.clone(), props.line);
    use_effect_with((node.clone(), props.loads), move |(node, _)| {
        let Some(area) = node.cast::<HtmlTextAreaElement>() else { return };
        let (mut caret, mut top) = (area.selection_start().ok().flatten().unwrap_or(0), area.scroll_top());
        let is_new = is_new.replace(false);
        if is_new {
            let before = text.split_inclusive('\n').take(line as usize);
            (caret, top) = (before.flat_map(str::encode_utf16).count() as u32, (line * LINE_HEIGHT) as i32);
        }
        area.set_value(&text);
        let _ = area.set_selection_range(caret, caret);
        if is_new && (is_file || text.is_empty()) {
            let _ = area.focus();
        }
        area.set_scroll_top(top);
    });
    let save = props.save.clone();
    let onkeydown = move |event: KeyboardEvent| {
        let is_command = event.ctrl_key() || event.meta_key();
        match own_key(&event).as_str() {
            "s" if is_command => save.emit(()),
            // As a command, so that it can be undone. Shift+Tab still leaves the box.
            "Tab" if is_file && !is_command && !event.shift_key() => {
                let document: HtmlDocument = dom::document().unchecked_into();
                let _ = document.exec_command_with_show_ui_and_value("insertText", false, "\t");
            }
            _ => return,
        }
        event.prevent_default();
    };
    let oninput =
        props.typed.reform(|event: InputEvent| event.target_unchecked_into::<HtmlTextAreaElement>().value());
    let off = is_file.then_some("off");
    html! {
        <textarea ref={node} name={props.name} aria-label={format!("The {}'s text", props.name)} {oninput} {onkeydown}
            placeholder={(!is_file).then_some("Write. It is saved as you type.")}
            wrap={off} autocomplete="off" autocapitalize={off} autocorrect={off} spellcheck={(!is_file).to_string()} />
    }
}
