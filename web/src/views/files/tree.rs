//! The tree, with the box that finds a file by its name.

use icondata_lu as lu;
use overpane_shared::files::Mark;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::jobs::Job;
use super::store::{Files, State};
use super::{row_height, search, trouble};
use crate::model::decisions::words::plainly;
use crate::model::files::folder_of;
use crate::model::files::tree::Row;
use crate::terminal::input::files_of;
use crate::views::controls::{icon, icon_button, step_focus};
use crate::views::rows::Rows;

/// Deeper rows are set in no further.
const DEEPEST: usize = 10;

pub fn side(files: &Files, state: &State) -> Html {
    let add = files.on(|files, event| {
        let mut items = files.items("", true, None);
        items.push(files.item("Read again", Files::refresh));
        files.menu(&event, items)
    });
    let onchange = files.on(|files, event: Event| {
        let picker: HtmlInputElement = event.target_unchecked_into();
        files.upload(picker.name(), files_of(picker.files()), false);
        // So that the same file can be picked again.
        picker.set_value("");
    });
    let problem = |text| trouble(text, [("Retry", files.on(|files, _| files.refresh()))]);
    html! {
        <div key="tree" class="files-list">
            <header>
                {search::name_box(files, state)}
                {icon_button(lu::LuPlus, "New or upload", add)}
                <input type="file" multiple=true hidden=true {onchange} />
            </header>
            <div class="files-troubles">{for state.tree.problems().into_iter().map(problem)}</div>
            if state.names.query.is_empty() { {rows(files, state)} } else { {search::names(files, state)} }
        </div>
    }
}

fn rows(files: &Files, state: &State) -> Html {
    let (rows, shown) = (state.tree.rows(), state.tabs.shown().and_then(|tab| tab.path()));
    let (count, reveal) = (rows.len(), rows.iter().position(|row| Some(&*row.path) == shown));
    let own = files.clone();
    let row = Callback::from(move |at| {
        rows.get(at).map(|each| row(&own, each, reveal == Some(at))).unwrap_or_default()
    });
    let ondrop = files.on(|files, event: DragEvent| {
        event.prevent_default();
        let row = event.target_unchecked_into::<Element>().closest("[data-folder]").ok().flatten();
        let folder = row.and_then(|row| row.get_attribute("data-folder")).unwrap_or_default();
        files.upload(folder, files_of(event.data_transfer().and_then(|data| data.files())), false);
    });
    html! {
        <div class="file-tree" onkeydown={step_focus} ondragover={|event: DragEvent| event.prevent_default()} {ondrop}>
            if !state.tree.is_read() {
                <div class="late"><p class="aside">{"Reading…"}</p></div>
            } else if count == 0 && state.tree.problems().is_empty() {
                <p class="aside">{"Nothing is here yet. Make a file with +, or drop one here."}</p>
            }
            <Following {count} {row} {reveal} shown={shown.map(str::to_owned)} />
        </div>
    }
}

#[derive(Properties, PartialEq)]
struct Props {
    count: usize,
    row: Callback<usize, Html>,
    shown: Option<String>,
    reveal: Option<usize>,
}

/// Brings a newly shown file's row into view, and does not chase it as folders open and close above it.
#[component]
fn Following(Props { count, row, shown, reveal }: &Props) -> Html {
    let reveal = *use_memo((shown.clone(), reveal.is_some()), |_| *reveal);
    html! { <Rows class={classes!()} label="Files" count={*count} height={row_height()} row={row.clone()} {reveal} /> }
}

fn row(files: &Files, Row { path, depth, entry, open, aside }: &Row, is_shown: bool) -> Html {
    let is_folder = entry.folder;
    let (letter, meaning) = match entry.mark {
        None => ("", None),
        Some(Mark::Ignored) => ("", Some("ignored")),
        Some(Mark::Modified) => (if is_folder { "•" } else { "M" }, Some("modified")),
        Some(Mark::Added) => ("A", Some("added")),
        Some(Mark::Untracked) => ("U", Some("untracked")),
        Some(Mark::Conflicted) => ("!", Some("conflicted")),
    };
    let picture = match (is_folder, open) {
        (true, true) => lu::LuChevronDown,
        (true, false) => lu::LuChevronRight,
        (false, _) => lu::LuFile,
    };
    let (clicked, asked) = (path.clone(), path.clone());
    let onclick = files.on(move |files, event: MouseEvent| match is_folder {
        true => {
            files.change(|state| state.tree.toggle(&clicked));
            files.run(Job::Tree);
        }
        false => {
            files.open(&clicked, None);
            let id = files.state().tabs.shown().map_or(0, |tab| tab.id);
            files.change_tab(id, |tab| tab.kept |= event.detail() > 1);
        }
    });
    let menu = files.on(move |files, event| files.menu(&event, files.items(&asked, is_folder, None)));
    let folder = if is_folder { path } else { folder_of(path) };
    let title = entry.link.as_ref().map_or(path.clone(), |target| format!("{path} → {target}"));
    html! {
        <div key={path.as_str()} class={classes!("file-row", is_shown.then_some("shown"))} data-path={path.clone()} data-mark={meaning}
            data-folder={folder.to_owned()} oncontextmenu={menu.clone()}>
            <button type="button" {title} aria-expanded={is_folder.then(|| open.to_string())} {onclick}>
                <span class="inset">{str::repeat("  ", DEEPEST.min(*depth))}</span>
                {icon(picture)}
                <span class="label">{plainly(&entry.name)}</span>
                if entry.link.is_some() { {icon(lu::LuLink)} }
                <span class="detail">{*aside}</span>
                <b title={meaning}>{letter}</b>
            </button>
            {icon_button(lu::LuEllipsis, format!("Actions for {}", entry.name), menu)}
        </div>
    }
}
