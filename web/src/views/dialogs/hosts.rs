//! The list of hosts, and the form that adds one.

use icondata_lu as lu;
use overpane_shared::hosts::{Host, INSTALL_OFFER, NewHost, Way};
use overpane_shared::people::Right;
use overpane_shared::review::counted;
use yew::prelude::*;

use super::Modal;
use crate::connection::hosts;
use crate::dom;
use crate::views::answer::use_attempt;
use crate::views::context::use_desk;
use crate::views::controls::{button, choice, icon, on_enter, text_box, typed};

#[component]
pub fn HostsView() -> Html {
    let desk = &use_desk();
    let (attempt, doomed) = (use_attempt(), use_state(|| None));
    let row = |host: &Host| {
        let count = desk.panes().iter().filter(|pane| pane.id.host() == host.number).count();
        let panes = counted(count, "pane");
        let standing = match host.reachable {
            true => panes,
            false => {
                format!("{panes} · unreachable since {}", dom::time_of_day(dom::parse_time(&host.since)))
            }
        };
        let [(retrying, retried), (removing, removed), (installing, installed)] =
            [(); 3].map(|()| (attempt.clone(), host.name.clone()));
        let retry = move |_| retrying.make(hosts::retry(retried.clone()), Callback::noop());
        let remove = move |_| removing.make(hosts::remove(removed.clone()), Callback::noop());
        let install = move |_| installing.make(hosts::install(installed.clone()), Callback::noop());
        let may_install =
            desk.you.may(Right::Own) && host.problem.as_ref().is_some_and(|why| why.ends_with(INSTALL_OFFER));
        let number = host.number;
        html! {
            <li key={number} data-host={host.name.clone()} class={classes!((!host.reachable).then_some("down"))}>
                {icon(if host.reachable { lu::LuServer } else { lu::LuUnplug })}
                <div>
                    <p><span class="name">{&host.name}</span>{" "}<span class="aside">{standing}</span></p>
                    if let Some(way) = &host.way { <p class="detail" title={way.describe()}>{way.describe()}</p> }
                </div>
                if !host.reachable && desk.you.may(Right::Operate) { {button("button", "Try now", retry.into())} }
                if may_install { {button("button", if attempt.is_busy() { "Copying…" } else { "Copy it there" }, install.into())} }
                if *doomed == Some(number) {
                    {button("button danger", "Forget it", remove.into())}
                } else if desk.you.may(Right::Own) {
                    {button("button", "Remove", Callback::from(doomed.setter()).reform(move |_| Some(number)))}
                }
                if *doomed == Some(number) {
                    <small>{"Its panes go on running there, and leave this page."}</small>
                } else if let Some(problem) = &host.problem {
                    <small>{problem}</small>
                }
            </li>
        }
    };
    html! {
        <Modal class="hosts" label="Hosts">
            if desk.hosts.is_empty() {
                <p class="aside">{"Show the panes of other machines here. None opens a port, and over ssh overpane can copy itself there."}</p>
            } else {
                <ul class="host-list">{for desk.hosts.iter().map(row)}</ul>
            }
            {attempt.failure()}
            if desk.you.may(Right::Own) { <AddHost /> }
        </Modal>
    }
}

#[component]
fn AddHost() -> Html {
    let (name, target, is_ssh) = (use_state(String::new), use_state(String::new), use_state(|| true));
    let (attempt, name_box, target_box) = (use_attempt(), use_node_ref(), use_node_ref());
    let add = {
        let (attempt, boxes, is_ssh) = (attempt.clone(), [name_box.clone(), target_box.clone()], *is_ssh);
        let setters = [name.setter(), target.setter()];
        let added = Callback::from(move |()| setters.iter().for_each(|setter| setter.set(String::new())));
        Callback::from(move |install| {
            let [name, target] = boxes.each_ref().map(|node| typed(node).trim().to_owned());
            let way = if is_ssh { Way::Ssh(target) } else { Way::Command(target) };
            attempt.make(hosts::add(NewHost { name, way, install }), added.clone());
        })
    };
    let ways = [("ssh", true), ("A command", false)].map(|(label, each)| {
        choice(label, *is_ssh == each, Callback::from(is_ssh.setter()).reform(move |_| each))
    });
    let (hint, help) = match *is_ssh {
        true => ("ana@box", "With the server's own ssh configuration and keys."),
        false => {
            ("docker exec -i box overpane stdio", "Any shell command that ends up running overpane stdio.")
        }
    };
    html! {
        <>
            <div class="fields" onkeydown={on_enter(add.reform(|()| false))}>
                <div class="field"><span>{"Name"}</span>{text_box(&name_box, "name", &name, "box", name.setter().into())}</div>
                <div class="field">
                    <span>{"Through"}</span>
                    <div class="choices">{for ways}</div>
                    {text_box(&target_box, "target", &target, hint, target.setter().into())}
                    <small>{help}</small>
                </div>
            </div>
            {attempt.failure()}
            <footer>
                if attempt.has_failed_with(INSTALL_OFFER) { {button("button", "Copy it there, and add", add.reform(|_| true))} }
                {button("button primary", if attempt.is_busy() { "Connecting…" } else { "Add host" }, add.reform(|_| false))}
            </footer>
        </>
    }
}
