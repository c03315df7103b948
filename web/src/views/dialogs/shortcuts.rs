//! The sheet of keyboard shortcuts.

use overpane_shared::people::Person;
use yew::prelude::*;

use super::Modal;
use crate::dom;
use crate::model::desk::commands::{GESTURES, GROUPS, Keys};

pub fn shortcuts(you: &Person) -> Html {
    let groups = GROUPS.map(|(title, entries)| {
        group(
            title,
            entries
                .iter()
                .filter(|entry| you.may(entry.command.right()))
                .map(|entry| (entry.label, entry.keys))
                .collect(),
        )
    });
    html! {
        <Modal key="shortcuts" class="shortcuts" label="Keyboard shortcuts">
            <div class="columns">{for groups}{group("Scrolling and the mouse", GESTURES.to_vec())}</div>
            <p class="aside">
                {"Every other key goes to the program. Browsers keep Ctrl-W, Ctrl-T and Ctrl-N, \
                  except Chromium in this page's full screen."}
            </p>
        </Modal>
    }
}

fn group(title: &'static str, rows: Vec<(&'static str, Keys)>) -> Html {
    let rows = rows.into_iter().filter_map(|(label, keys)| {
        let keys = keys.written(dom::is_mac())?;
        Some(html! { <div><dt>{label}</dt><dd><kbd>{keys}</kbd></dd></div> })
    });
    html! { <section><h3>{title}</h3><dl>{for rows}</dl></section> }
}
