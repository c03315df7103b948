//! Finding a file by its name, and searching in files.

use std::rc::Rc;

use icondata_lu as lu;
use overpane_shared::files::Hit;
use yew::prelude::*;

use super::jobs::Job;
use super::store::{FileSearch, Files, State};
use super::{row_height, trouble};
use crate::views::code;
use crate::views::controls::{icon, on_enter, own_key, step_focus, text_box};
use crate::views::finding::Eager;
use crate::views::rows::Rows;

pub fn name_box(files: &Files, state: &State) -> Html {
    let typed = files.on(|files, query| {
        files.change(|state| (state.names.query, state.names.waiting) = (query, true));
        files.run(Job::Names);
    });
    let onkeydown = files.on(|files, event: KeyboardEvent| {
        let last = files.state().names.found.hits.len().saturating_sub(1);
        match own_key(&event).as_str() {
            "Enter" => files.open_name(),
            "Escape" => files.change(|state| state.names = FileSearch::default()),
            "ArrowDown" => files.change(|state| state.names.at = last.min(state.names.at + 1)),
            "ArrowUp" => files.change(|state| state.names.at = state.names.at.saturating_sub(1)),
            _ => return,
        }
        event.prevent_default();
    });
    html! { <div {onkeydown}>{text_box(&NodeRef::default(), "Go to file", &state.names.query, "Go to file", typed)}</div> }
}

pub fn names(files: &Files, State { names, .. }: &State) -> Html {
    let (own, found, chosen) = (files.clone(), names.found.clone(), names.at);
    let row = Callback::from(move |at: usize| {
        let Some(hit) = found.hits.get(at) else { return Html::default() };
        let path = hit.path.clone();
        let onclick = own.on(move |files, _| {
            files.change(|state| state.names = FileSearch::default());
            files.open(&path, None);
        });
        html! {
            <div key={at} class={classes!("file-row", "named", (at == chosen).then_some("shown"))}>
                <button type="button" title={hit.path.clone()} {onclick}>
                    <span class="label">{code::line(&hit.text, &[], &hit.marks)}</span>
                </button>
            </div>
        }
    });
    html! {
        <>
            {standing(files, names, Job::Names, "No file's name matches. Try fewer letters.")}
            <Rows class={classes!()} label="Names" count={names.found.hits.len()} height={row_height()} {row} reveal={chosen} />
        </>
    }
}

/// What there is to say besides the hits.
fn standing(files: &Files, search: &FileSearch, job: Job, none: &'static str) -> Html {
    html! {
        <div class="sought">
            if let Some(problem) = &search.problem {
                {trouble(problem, [("Retry", files.on(move |files, _| files.run(job)))])}
            } else if search.waiting {
                <div class="late"><p class="aside">{"Searching…"}</p></div>
            } else if search.query.is_empty() {
                <p class="aside">{"Searches every file that git does not ignore."}</p>
            } else if search.found.hits.is_empty() {
                <p class="aside">{none}</p>
            }
            if let Some(limit) = &search.found.limit { <p class="aside">{limit}</p> }
        </div>
    }
}

pub fn search(files: &Files, state: &State) -> Html {
    let again = |files: &Files| {
        files.change(|state| state.search.waiting = true);
        files.run(Job::Search);
    };
    let typed = files.on(move |files, query| {
        files.change(|state| state.search.query = query);
        again(files);
    });
    let option = |picture, label: &'static str, is_on: bool, flip: fn(&mut State)| {
        let onclick = files.on(move |files, _| {
            files.change(flip);
            again(files);
        });
        html! {
            <button type="button" class="icon-button" title={label} aria-label={label} aria-pressed={is_on.to_string()} {onclick}>
                {icon(picture)}
            </button>
        }
    };
    // Each file has a row for its path before those of its lines.
    let (own, found) = (files.clone(), state.search.found.clone());
    let is_first = |at: usize| at == 0 || found.hits[at - 1].path != found.hits[at].path;
    let places = (0..found.hits.len())
        .flat_map(|at| is_first(at).then_some((at, true)).into_iter().chain([(at, false)]));
    let places: Rc<[(usize, bool)]> = places.collect();
    let count = places.len();
    let row = Callback::from(move |place: usize| {
        places
            .get(place)
            .map(|(at, is_head)| hit(&own, place, &found.hits[*at], *is_head))
            .unwrap_or_default()
    });
    html! {
        <div key="search" class="files-list">
            <header onkeydown={on_enter(files.on(move |files, ()| again(files)))}>
                <Eager name="Search in files" value={state.search.query.clone()} {typed} />
                {option(lu::LuCaseSensitive, "Match case", state.case, |state| state.case ^= true)}
                {option(lu::LuRegex, "Regular expression", state.regex, |state| state.regex ^= true)}
            </header>
            {standing(files, &state.search, Job::Search, "No file holds that.")}
            <div class="file-tree" onkeydown={step_focus}>
                <Rows class={classes!()} label="Matches" {count} height={row_height()} {row} />
            </div>
        </div>
    }
}

fn hit(files: &Files, key: usize, hit: &Hit, is_head: bool) -> Html {
    let (path, line) = (hit.path.clone(), hit.line);
    html! {
        <div {key} class={classes!("file-row", if is_head { "named" } else { "hit" })}>
            <button type="button" title={hit.path.clone()} onclick={files.on(move |files, _| files.open(&path, line))}>
                if is_head {
                    <span class="name"><bdi dir="ltr">{&hit.path}</bdi></span>
                } else {
                    <small>{line.unwrap_or_default()}</small>
                    <span class="label">{code::line(&hit.text, &[], &hit.marks)}</span>
                }
            </button>
        </div>
    }
}
