//! What a pane's sandbox confines, or why its lack of one is a risk.

use overpane_shared::pane::Pane;
use yew::prelude::*;

use super::Modal;
use crate::model::desk::{Desk, words};
use crate::views::app::Msg;
use crate::views::details::fact;

pub fn confinement(pane: &Pane, desk: &Desk, send: &Callback<Msg>) -> Html {
    let Some(sandbox) = &pane.sandbox else {
        return html! {
            <Modal key="unconfined" class="sandbox" label={format!("{} has no sandbox", pane.name)} {send}>
                <p>{"Its agent runs without approvals, so it can read and change all that this account can, keys included."}</p>
                <p>{"To confine it, start it again with Sandbox on in the launcher, or with "}<code>{"overpane run --sandbox"}</code>{"."}</p>
            </Modal>
        };
    };
    let host = desk.hosts.iter().find(|host| host.name == pane.host);
    let home = host.map_or(&desk.home, |host| &host.home);
    let list = |paths: &[String]| {
        let items = paths.iter().map(|path| html! { <li><code>{words::short_path(path, home)}</code></li> });
        (!paths.is_empty()).then(|| html! { <ul>{for items}</ul> })
    };
    html! {
        <Modal key="sandbox" class="sandbox" label={format!("The sandbox of {}", pane.name)} {send}>
            <dl class="facts">
                {fact("Network", Some(if sandbox.network { "On" } else { "Off" }))}
                {fact("Writable", list(&sandbox.writable))}
                {fact("But not", list(&sandbox.protected))}
                {fact("Hidden", list(&sandbox.hidden))}
                {fact("Private", Some("/tmp, /run and the list of processes"))}
                {fact("Reaches", Some("Only the panes that it spawned"))}
            </dl>
            <p class="aside">{"All other files are read-only."}</p>
        </Modal>
    }
}
