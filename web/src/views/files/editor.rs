//! The editor, for files and for notes. A file's box lies over its numbered and coloured lines.

use std::ops::Range;
use std::rc::Rc;

use overpane_shared::files::{Colours, Document};
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlDocument, HtmlTextAreaElement};
use yew::prelude::*;

use super::jobs::Job;
use super::store::Files;
use super::trouble;
use crate::dom;
use crate::model::clashes::Part;
use crate::model::files::tabs::{Draft, Tab};
use crate::model::files::text::{carried, indented, moved_caret};
use crate::views::clashes::Clashes;
use crate::views::controls::{button, own_key};

pub fn buttons(files: &Files, tab: &Tab, draft: &Draft) -> Html {
    let id = tab.id;
    let leave = move |files: &Files| files.change_tab(id, |tab| tab.draft = None);
    let label = if tab.is_unsaved() { "Cancel" } else { "Done" };
    html! {
        <>
            {button("button", label, files.on(move |files, _| files.give_up_edits(id, leave)))}
            <button type="button" class="button primary" aria-disabled={(!tab.is_unsaved() || draft.clash.is_some()).to_string()}
                onclick={files.on(move |files, _| files.save(id))}>{if draft.saving { "Saving…" } else { "Save" }}</button>
        </>
    }
}

pub fn troubles(files: &Files, tab: &Tab, draft: &Draft) -> Html {
    let (id, path) = (tab.id, tab.path().unwrap_or_default());
    let overtaken = match (&draft.clash, &draft.refusal) {
        (Some(_), _) => {
            format!("{path} has changed on disk, in or next to lines that you have changed.")
        }
        (None, Some(why)) if tab.document.as_ref().is_some_and(|it| it.limit.is_some()) => {
            format!("{path} has changed on disk: {why}.")
        }
        _ => format!("{path} has changed on disk. Save merges your edits with that."),
    };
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

/// The text and the colours to draw: the draft's while there is one.
#[hook]
pub fn use_edited(tab: &Tab, document: Rc<Document>) -> (Rc<Document>, Option<Rc<Colours>>) {
    let draft = tab.draft.as_ref().map(|draft| (draft.text.clone(), draft.colours.clone()));
    let edited = use_memo((draft, document, tab.colours.clone()), |(draft, document, of_file)| {
        let Some((text, own)) = draft else { return (document.clone(), of_file.clone()) };
        let known = own
            .as_ref()
            .map(|(text, colours)| (&**text, colours))
            .or(document.text.as_deref().zip(of_file.as_ref()));
        let lines = known.map(|(before, colours)| carried(&colours.lines, before, text)).unwrap_or_default();
        // The box has a line after its last line break.
        let shown = Document { text: Some(format!("{text}\n")), ..Document::default() };
        (Rc::new(shown), Some(Rc::new(Colours { version: String::new(), lines })))
    });
    (*edited).clone()
}

pub fn editor(files: &Files, id: u32, draft: &Draft, line: u32) -> Html {
    let loads = draft.loads;
    let typed = files.on(move |files, text: String| {
        // A box that has yet to be given a merged text would take the merge back.
        files.change_tab(id, |tab| {
            tab.draft.iter_mut().filter(|it| it.loads == loads).for_each(|it| it.text = text.as_str().into())
        });
        files.run(Job::DraftColours);
    });
    let save = files.on(move |files, ()| files.save(id));
    html! { <TextArea name="file" text={draft.text.clone()} {loads} {line} {typed} {save} /> }
}

pub fn clashes(files: &Files, id: u32, parts: &Rc<[Part]>) -> Html {
    let done = files.on(move |files, joined: String| {
        files.change_tab(id, |tab| tab.resolve(joined));
        files.save(id);
    });
    let cancel = files
        .on(move |files, ()| files.change_tab(id, |tab| tab.draft.iter_mut().for_each(|it| it.clash = None)));
    html! { <Clashes parts={parts.clone()} sides={["Yours", "On disk"].map(AttrValue::from)} action="Save" {done} {cancel} /> }
}

/// Gives the keyboard back to the editor, if there is one, with what was found in its text selected.
pub fn go_to(root: &NodeRef, found: Option<(&str, Range<usize>)>) {
    let area = root.cast::<Element>().and_then(|root| root.query_selector("[name=file]").ok()?);
    let Some(area) = area.map(JsCast::unchecked_into::<HtmlTextAreaElement>) else { return };
    if let Some((text, bytes)) = found {
        let [start, end] = [bytes.start, bytes.end].map(|at| text[..at].encode_utf16().count() as u32);
        let _ = area.set_selection_range(start, end);
    }
    focus_in_place(&area);
}

/// A file's box is as large as its text, and a browser would scroll to its top.
fn focus_in_place(area: &HtmlTextAreaElement) {
    let place = area.parent_element().map(|list| (list.scroll_left(), list.scroll_top(), list));
    let _ = area.focus();
    if let Some((left, top, list)) = place {
        list.set_scroll_left(left);
        list.set_scroll_top(top);
    }
}

/// Types a tab, or puts one before each selected line. It goes in as a command, so that it can be undone.
fn indent(area: &HtmlTextAreaElement) {
    let [start, end] =
        [area.selection_start(), area.selection_end()].map(|at| at.ok().flatten().unwrap_or(0));
    let insert = |text: &str| {
        let document: HtmlDocument = dom::document().unchecked_into();
        let _ = document.exec_command_with_show_ui_and_value("insertText", false, text);
    };
    let Some((start, lines)) = indented(&area.value(), start, end) else { return insert("\t") };
    let _ = area.set_selection_range(start, end);
    insert(&lines);
    let _ = area.set_selection_range(start, start + lines.encode_utf16().count() as u32);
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
        let (mut caret, top) = (area.selection_start().ok().flatten().unwrap_or(0), area.scroll_top());
        let is_new = is_new.replace(false);
        if is_new {
            let before = text.split_inclusive('\n').take(line as usize);
            caret = before.flat_map(str::encode_utf16).count() as u32;
        }
        caret = if is_new { caret } else { moved_caret(&area.value(), &text, caret) };
        area.set_value(&text);
        let _ = area.set_selection_range(caret, caret);
        if is_new && (is_file || text.is_empty()) {
            focus_in_place(&area);
        }
        area.set_scroll_top(top);
    });
    let save = props.save.clone();
    let onkeydown = move |event: KeyboardEvent| {
        let is_command = event.ctrl_key() || event.meta_key();
        match own_key(&event).as_str() {
            "s" if is_command => save.emit(()),
            // Shift+Tab still leaves the box.
            "Tab" if is_file && !is_command && !event.shift_key() => indent(&event.target_unchecked_into()),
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
