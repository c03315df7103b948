//! A form's row that says whether a new pane is recorded.

use overpane_shared::replay::Recording;
use yew::prelude::*;

use crate::views::controls::choice;

pub fn field(chosen: Option<Recording>, choose: Callback<Option<Recording>>) -> Html {
    let records = [
        ("Project default", None),
        ("Off", Some(Recording::default())),
        ("Screen", Some(Recording::PLAIN)),
        ("Screen and keys", Some(Recording { keys: true, ..Recording::PLAIN })),
    ];
    let records =
        records.map(|(label, record)| choice(label, record == chosen, choose.reform(move |_| record)));
    html! {
        <div class="field record-choice" role="group" aria-label="Record">
            <span>{"Record"}</span>
            <div class="choices">{for records}</div>
        </div>
    }
}
