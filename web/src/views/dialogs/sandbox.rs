//! What a pane's sandbox confines and has reached, or why its lack of one is a risk.

use overpane_shared::decision::Choice;
use overpane_shared::pane::{Pane, PaneId};
use overpane_shared::people::Right;
use overpane_shared::sandbox::{Doings, HostRule, SandboxMode};
use yew::prelude::*;

use super::Modal;
use crate::connection::api;
use crate::model::desk::{Desk, words};
use crate::views::answer::use_attempt;
use crate::views::controls::{button, failure};
use crate::views::details::fact;

pub fn confinement(pane: &Pane, desk: &Desk) -> Html {
    let Some(sandbox) = &pane.sandbox else {
        return html! {
            <Modal key="unconfined" class="sandbox" label={format!("{} has no sandbox", pane.name)}>
                <p>{"Its agent runs without approvals, so it can read and change all that this account can, keys included."}</p>
                <p>{"To confine it, start it again with Sandbox on in the launcher, or with "}<code>{"overpane run --sandbox"}</code>{"."}</p>
            </Modal>
        };
    };
    let host = desk.hosts.iter().find(|host| host.name == pane.host);
    let home = host.map_or(&desk.home, |host| &host.home);
    let list = |items: Vec<Html>| (!items.is_empty()).then(|| html! { <ul>{for items}</ul> });
    let names = |all: &[String]| {
        list(all.iter().map(|it| html! { <li><code>{words::short_path(it, home)}</code></li> }).collect())
    };
    let may_answer = desk.you.may(Right::Operate) && sandbox.filtered;
    let row = |host: &String, said: Option<&'static str>, choice: Option<Choice>| {
        let change = may_answer.then(|| HostRule { host: host.clone(), choice });
        html! { <HostRow key={host.as_str()} pane={pane.id} host={host.clone()} {said} {change} /> }
    };
    let Doings { allowed, reached, refused, ports, max_processes, max_memory, kept, git_problem } =
        &sandbox.doings;
    let unanswered = refused.iter().filter(|host| sandbox.answers.iter().all(|rule| rule.host != **host));
    let ports = ports.iter().map(|it| html! { <li><code>{format!("localhost:{}", it.outside)}</code>{format!(" leads to its port {}", it.inside)}</li> });
    let memory = max_memory.map_or("no limit on memory".to_owned(), |bytes| {
        format!("{:.1} GiB of memory", bytes as f64 / f64::from(1 << 30))
    });
    let network = match sandbox.mode() {
        SandboxMode::On => "Only allowed hosts. Any other is asked about",
        SandboxMode::Offline => "Off",
        SandboxMode::Open | SandboxMode::Off => "Open, to this machine's own services too",
    };
    html! {
        <Modal key="sandbox" class="sandbox" label={format!("The sandbox of {}", pane.name)}>
            <div>{failure(git_problem.as_ref().map(|why| format!("{why}.")).as_deref())}</div>
            <dl class="facts">
                {fact("Network", Some(network))}
                {fact("Reached", names(reached))}
                {fact("Refused", list(unanswered.map(|host| row(host, None, Some(Choice::Allow))).collect()))}
                {fact("Answers", list(sandbox.answers.iter().map(|rule| row(&rule.host, Some(rule.extent()), None)).collect()))}
                {fact("Allowed", names(allowed))}
                {fact("Listens", list(ports.collect()))}
                {fact("Made inside", names(kept))}
                {fact("Limits", (*max_processes > 0).then(|| format!("{max_processes} processes, and {memory}")))}
                {fact("Writable", names(&sandbox.writable))}
                {fact("But not", names(&sandbox.protected))}
                {fact("Hidden", names(&sandbox.hidden))}
                {fact("Private", Some("/tmp, /run and the list of processes"))}
                {fact("Panes", Some("It reaches only those that it spawned"))}
            </dl>
            <p class="aside">{"All other files are read-only."}</p>
        </Modal>
    }
}

#[derive(Properties, PartialEq)]
struct Props {
    pane: PaneId,
    host: String,
    /// What has been said of it.
    said: Option<&'static str>,
    /// What its button does, for a person who may answer.
    change: Option<HostRule>,
}

#[component]
fn HostRow(Props { pane, host, said, change }: &Props) -> Html {
    let attempt = use_attempt();
    let action = change.clone().map(|rule| {
        let (attempt, pane, label) =
            (attempt.clone(), *pane, if rule.choice.is_some() { "Allow" } else { "Forget" });
        button(
            "button",
            label,
            (move |_| attempt.make(api::rule_on_host(pane, rule.clone()), Callback::noop())).into(),
        )
    });
    html! {
        <li class="host-row">
            <span><code>{host}</code>if let Some(said) = said { <span class="aside">{" "}{said}</span> }</span>
            {action}
            {attempt.failure()}
        </li>
    }
}
