//! A task's files: the tree, searches and notes at the side, and what is open in tabs.

mod actions;
mod asking;
mod document;
mod editor;
mod jobs;
mod notes;
mod preview;
mod search;
mod source;
mod store;
mod tree;

use icondata_lu as lu;
use overpane_shared::workspace::Task;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use yew::prelude::*;

use self::document::DocumentView;
use self::jobs::Job;
pub use self::store::Files;
use self::store::{Side, State, Surroundings};
use super::controls::{button, failure, icon, icon_button};
use crate::dom;
use crate::model::decisions::words::plainly;
use crate::model::files::name_of;
use crate::model::files::tabs::{Subject, Tab};
use crate::views::context::{use_desk, use_send};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub task: Task,
}

/// Keeps the desk, which changes with every pane, from drawing all of it again.
#[component]
pub fn FilesView(Props { task }: &Props) -> Html {
    let files = Files::of(task);
    files.around.replace(Surroundings { desk: use_desk(), send: use_send() });
    use_effect_with((files.clone(), task.revision), |(files, _)| files.refresh());
    use_effect_with(files.clone(), |files| {
        let files = files.clone();
        let listener = dom::on_return(move || {
            files.refresh();
            files.run(Job::Notes);
        });
        move || drop(listener)
    });
    html! { <Panel {files} /> }
}

#[derive(Properties, PartialEq)]
struct PanelProps {
    files: Files,
}

#[component]
fn Panel(PanelProps { files }: &PanelProps) -> Html {
    let redraw = use_force_update();
    use_effect_with(files.clone(), move |files| {
        files.redraw.replace(Some(Callback::from(move |()| redraw.force_update())));
        files.change(|state| state.ask = None);
        files.run(Job::Notes);
        let files = files.clone();
        move || drop(files.redraw.take())
    });
    let state = files.state();
    let shown = state.tabs.shown().map(|tab| tab.id);
    use_effect_with(shown, |_| _ = dom::bring_into_view(".open-tabs .shown"));

    let side = |label: &'static str, side: Side| {
        let onclick = files.on(move |files, _| {
            files.change(|state| state.side = side);
            match side {
                Side::Tree => files.run(Job::Tree),
                Side::Search => files.run(Job::Search),
                Side::Notes => files.run(Job::Notes),
            }
        });
        html! { <button type="button" aria-pressed={(state.side == side).to_string()} {onclick}>{label}</button> }
    };
    // Every tab stays in the page, and so keeps its scroll position and what can be undone in it.
    let pages = state.tabs.all.iter().map(|tab| {
        let is_shown = shown == Some(tab.id);
        html! {
            <section key={tab.id} class={classes!("opened", is_shown.then_some("shown"))}>
                {match tab.subject {
                    Subject::File(_) => html! { <DocumentView files={files.clone()} tab={tab.clone()} /> },
                    Subject::Note(id) => notes::note(files, &state, id),
                }}
            </section>
        }
    });
    html! {
        <div class={classes!("files", (state.reading && shown.is_some()).then_some("reading"))} onkeydown={find_on_key}>
            <div class="files-side">
                <nav>
                    {side("Files", Side::Tree)}{side("Search", Side::Search)}{side("Notes", Side::Notes)}
                    if shown.is_some() { {icon_button(lu::LuArrowRight, "To the open files", files.set(|state| state.reading = true))} }
                </nav>
                {match state.side {
                    Side::Tree => tree::side(files, &state),
                    Side::Search => search::search(files, &state),
                    Side::Notes => notes::side(files, &state),
                }}
            </div>
            <div class="files-main">
                <nav>
                    {icon_button(lu::LuArrowLeft, "Back to the list", files.set(|state| state.reading = false))}
                    <div class="open-tabs">{for state.tabs.all.iter().map(|each| tab(files, &state, each))}</div>
                </nav>
                <div class="openeds">{for pages}</div>
                if shown.is_none() { <div class="message"><p>{"Choose a file, or type a part of its name."}</p></div> }
            </div>
            <div class="transfers" role="status">{for state.transfers.iter().map(|words| html! { <p class="label">{words}</p> })}</div>
            if let Some(ask) = &state.ask { {asking::dialog(files, &state, ask)} }
        </div>
    }
}

fn tab(files: &Files, state: &State, tab: &Tab) -> Html {
    let (id, subject) = (tab.id, tab.subject.clone());
    let name = match &subject {
        Subject::File(path) => plainly(name_of(path)),
        Subject::Note(id) => state.notes.find(*id).map(|sheet| sheet.title()).unwrap_or_default(),
    };
    let onclick = files.on(move |files, _| match &subject {
        Subject::File(path) => files.open(path, None),
        Subject::Note(id) => files.open_note(*id),
    });
    let ondblclick = files.on(move |files, _| files.change_tab(id, |tab| tab.kept = true));
    let is_shown = state.tabs.shown().is_some_and(|shown| shown.id == id);
    html! {
        <div key={id} class={classes!(is_shown.then_some("shown"), (!tab.kept).then_some("passing"))}>
            <button type="button" title={tab.path().map(str::to_owned)} aria-pressed={is_shown.to_string()} {onclick} {ondblclick}>
                if tab.path().is_none() { {icon(lu::LuStickyNote)} }
                <span class="label">{&name}</span>
                if tab.is_unsaved() { <span title="Not saved">{"•"}</span> }
            </button>
            {icon_button(lu::LuX, format!("Close {name}"), files.on(move |files, _| files.close(id)))}
        </div>
    }
}

/// What went wrong, and what can be done about it.
fn trouble(text: &str, ways: impl IntoIterator<Item = (&'static str, Callback<MouseEvent>)>) -> Html {
    let ways = ways.into_iter().map(|(label, onclick)| button("button", label, onclick));
    html! { <div class="files-trouble">{failure(Some(text))}<>{for ways}</></div> }
}

fn first(selector: &str) -> Option<HtmlElement> {
    Some(dom::document().query_selector(selector).ok()??.unchecked_into())
}

/// The browser's own Find would see only the lines in view.
fn find_on_key(event: KeyboardEvent) {
    if (event.ctrl_key() || event.meta_key())
        && event.key() == "f"
        && let Some(button) = first(".opened.shown [title=Find]")
    {
        event.prevent_default();
        match first(".opened.shown [name=Find]") {
            Some(input) => _ = input.focus(),
            None => button.click(),
        }
    }
}

/// The height of a list's rows, in CSS pixels.
fn row_height() -> u32 {
    if dom::is_touch() { 44 } else { 26 }
}
