//! One open file: its bar, finding in it, and whichever of its text, its preview and the editor shows.

use std::ops::Range;
use std::rc::Rc;

use gloo_timers::future::TimeoutFuture;
use icondata_lu as lu;
use overpane_shared::files::Document;
use wasm_bindgen_futures::spawn_local;
use web_sys::Element;
use yew::prelude::*;

use super::jobs::Job;
use super::preview::{ImageView, MarkdownView};
use super::source::{LINE_HEIGHT, SourceView};
use super::store::Files;
use super::{editor, trouble};
use crate::dom;
use crate::model::decisions::markdown;
use crate::model::decisions::words::plainly;
use crate::model::files::tabs::Tab;
use crate::model::files::text;
use crate::model::files::{folder_of, size};
use crate::views::controls::{button, choice, icon_button};
use crate::views::finding::{Find, Finding};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub files: Files,
    pub tab: Tab,
}

/// What is found, in bytes of the text that shows.
#[derive(Clone, PartialEq)]
pub struct Matches {
    pub all: Rc<Vec<Range<usize>>>,
    pub current: usize,
    /// What the person has asked for. The view moves only when that changes, and not with each edit.
    pub finding: Finding,
}

/// A list draws the rows there a little after it is sent to them.
async fn show_current_match() {
    for wait in [0, 20, 50, 200] {
        TimeoutFuture::new(wait).await;
        if dom::bring_into_view(".opened.shown mark.current") {
            return;
        }
    }
}

fn is_markdown(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, end)| ["md", "markdown", "mdx"].contains(&&*end.to_lowercase()))
}

#[component]
pub fn DocumentView(Props { files, tab }: &Props) -> Html {
    let (id, path) = (tab.id, tab.path().unwrap_or_default().to_owned());
    let document: Rc<Document> = tab.document.clone().unwrap_or_default();
    let has_both = document.text.is_some() && (document.image.is_some() || is_markdown(&path));
    let shows_text = tab.draft.is_some() || document.text.is_some() && (tab.source || !has_both);
    let shows_markdown = !shows_text && has_both && document.image.is_none();
    let (document, colours) = editor::use_edited(tab, document);
    let (root, finding, first_line) = (use_node_ref(), use_reducer(Finding::default), use_mut_ref(|| 0));

    let nodes = use_memo((document.clone(), shows_markdown), |(document, is_wanted)| {
        document.text.as_deref().filter(|_| *is_wanted).map(markdown::document)
    });
    let all =
        use_memo((document.clone(), nodes.clone(), finding.query.clone()), |(document, nodes, query)| {
            let (mut shown, Some(query)) = (String::new(), query) else { return Vec::new() };
            nodes.iter().for_each(|nodes| text::shown(nodes, &mut shown));
            text::matches(document.text.as_ref().filter(|_| nodes.is_none()).unwrap_or(&shown), query)
        });
    let matches = Matches { current: finding.current(all.len()), all, finding: (*finding).clone() };
    use_effect_with(((*finding).clone(), shows_text), |(finding, _)| {
        if finding.query.is_some() {
            spawn_local(show_current_match());
        }
    });

    let find = {
        let (find, root, document) = (finding.dispatcher(), root.clone(), document.clone());
        let found = matches.all.get(matches.current).cloned();
        Callback::from(move |action| {
            if matches!(action, Find::Close) {
                editor::go_to(&root, document.text.as_deref().zip(found.clone()));
            }
            find.dispatch(action);
        })
    };
    let clash = tab.draft.as_ref().and_then(|draft| draft.clash.clone());
    let may_find = clash.is_none() && (shows_text || shows_markdown);
    let overlay = tab.draft.as_ref().map(|draft| editor::editor(files, id, draft, *first_line.borrow()));
    let edit = {
        let (root, first_line) = (root.clone(), first_line.clone());
        files.on(move |files, _| {
            let list = root.cast::<Element>().and_then(|root| root.query_selector(".source").ok()?);
            first_line.replace(list.map_or(0, |list| list.scroll_top().max(0) as u32 / LINE_HEIGHT));
            files.change_tab(id, Tab::edit);
        })
    };
    let show = |label, source: bool| {
        choice(
            label,
            tab.source == source,
            files.on(move |files, _| files.change_tab(id, |tab| tab.source = source)),
        )
    };
    let blame = files.on(move |files, _| {
        files.change_tab(id, |tab| tab.blaming ^= true);
        files.run(Job::Blame);
    });
    let (asked, fetched, line) = (path.clone(), path.clone(), tab.line);
    let more = files.on(move |files, event| files.menu(&event, files.items(&asked, false, line)));
    let download = files.on(move |files, _| files.download(&fetched));
    html! {
        <div ref={root} class="document">
            <header>
                <span class="detail" title={path.clone()}><bdi dir="ltr">{plainly(&path)}</bdi></span>
                if let Some(draft) = &tab.draft {
                    {editor::buttons(files, tab, draft)}
                } else {
                    if has_both { {show("Preview", false)}{show("Text", true)} }
                    if shows_text { {choice("Blame", tab.blaming, blame)} }
                    if document.text.is_some() && document.limit.is_none() { {button("button", "Edit", edit)} }
                }
                if may_find { {icon_button(lu::LuSearch, "Find", find.reform(|_| Find::Open))} }
                {icon_button(lu::LuEllipsis, "More", more)}
            </header>
            if may_find { {finding.bar(matches.all.len(), None, &find)} }
            if let Some(draft) = &tab.draft {
                {editor::troubles(files, tab, draft)}
            } else if let Some(problem) = &tab.problem {
                {trouble(problem, [("Retry", files.on(|files, _| files.refresh()))])}
            } else if let Some(limit) = document.limit.as_ref().filter(|_| document.text.is_some()) {
                <p class="files-trouble aside">{limit}</p>
            }
            <div class={classes!("document-body", clash.is_some().then_some("clashing"))}>
                if tab.document.is_none() && tab.draft.is_none() {
                    if tab.problem.is_none() { <div class="message late"><p>{"Reading…"}</p></div> }
                } else if shows_text {
                    <SourceView key={tab.jumps} document={document.clone()} line={tab.line} matches={matches.clone()}
                        {colours} blaming={tab.blaming && tab.draft.is_none()} blame={tab.blame.clone()} {overlay} />
                } else if shows_markdown {
                    <MarkdownView files={files.clone()} folder={folder_of(&path).to_owned()} {nodes} matches={matches.clone()} />
                } else if document.image.is_some() {
                    <ImageView key={document.version.as_str()} document={document.clone()} />
                } else {
                    <div class="message">
                        <p>{document.limit.clone()}</p>
                        <button type="button" class="button" onclick={download}>{format!("Download {}", size(document.size))}</button>
                    </div>
                }
                if let Some((_, parts)) = &clash { {editor::clashes(files, id, parts)} }
            </div>
        </div>
    }
}
