//! The parts in which a host is shown: a tag beside a name, a choice in a form, and a strip in the sidebar.

use icondata_lu as lu;
use overpane_shared::hosts::LOCAL;
use yew::prelude::*;

use super::app::Msg;
use super::controls::{choice, icon};
use crate::model::desk::commands::Command;
use crate::model::desk::{Desk, hosts};

/// Names another host. This machine gets no tag.
pub fn tag(host: &str) -> Html {
    let tag = |name: &str| html! { <span class="host-tag" title={format!("On {name}")}>{name}</span> };
    hosts::other(host).map(tag).unwrap_or_default()
}

/// The choice of a host, which is left out while there is only this machine.
pub fn field(desk: &Desk, chosen: &str, choose: &Callback<String>) -> Html {
    let option = |name: &str, label: String| {
        let name = name.to_owned();
        choice(&label, name == chosen, choose.reform(move |_| name.clone()))
    };
    let others = desk.hosts.iter().map(|host| match host.reachable {
        true => option(&host.name, host.name.clone()),
        false => option(&host.name, format!("{} (unreachable)", host.name)),
    });
    html! {
        if !desk.hosts.is_empty() {
            <div class="field">
                <span>{"Host"}</span>
                <div class="choices host-choices">{option(LOCAL, "This machine".to_owned())}{for others}</div>
            </div>
        }
    }
}

pub fn strip(desk: &Desk, send: &Callback<Msg>) -> Html {
    let down: Vec<_> = desk.unreachable_hosts().collect();
    let text = match (&down[..], desk.hosts.len()) {
        (_, 0) => return html! { <></> },
        ([], 1) => "1 host".to_owned(),
        ([], count) => format!("{count} hosts"),
        ([host], _) => format!("{} is unreachable", host.name),
        (down, count) => format!("{} of {count} hosts unreachable", down.len()),
    };
    html! {
        <button type="button" class={classes!("host-strip", (!down.is_empty()).then_some("down"))}
            onclick={send.reform(|_| Msg::Run(Command::Hosts))}>
            {icon(if down.is_empty() { lu::LuServer } else { lu::LuUnplug })}<span class="name">{text}</span>
        </button>
    }
}
