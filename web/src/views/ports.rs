//! The ports that panes listen on, each as a link to its preview.

use icondata_lu as lu;
use overpane_shared::preview::PanePort;
use yew::prelude::*;

use super::app::Msg;
use super::controls::icon;

pub fn links(ports: &[PanePort], send: &Callback<Msg>) -> Html {
    let link = |&it: &PanePort| {
        let label = format!("Preview port {}", it.port);
        html! {
            <button type="button" class="port-link" data-port={it.port.to_string()} title={label.clone()} aria-label={label}
                onclick={send.reform(move |_| Msg::ShowApp(Some(it.into())))}>
                {icon(lu::LuGlobe)}<span>{it.port}</span>
            </button>
        }
    };
    html! { <span class="port-links">{for ports.iter().map(link)}</span> }
}
