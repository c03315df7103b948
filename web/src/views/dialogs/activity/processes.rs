//! A pane's processes, and the way to end one.

use overpane_shared::activity::{EndProcess, PaneActivity, Process};
use yew::prelude::*;

use crate::connection::activity;
use crate::model::activity::{bytes, percent};
use crate::views::answer::use_attempt;
use crate::views::controls::button;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub used: PaneActivity,
    pub may_end: bool,
}

/// They are in order of pid, so that a change of load moves no row. The question names the one that was chosen.
#[component]
pub fn Processes(Props { used, may_end }: &Props) -> Html {
    let (chosen, attempt) = (use_state(|| None::<Process>), use_attempt());
    let mut listed: Vec<&Process> = used.processes.iter().collect();
    listed.sort_by_key(|process| process.pid);
    let rows = listed.into_iter().map(|process| {
        let (setter, own) = (chosen.setter(), process.clone());
        let command = process.command.clone().filter(|command| !command.is_empty()).unwrap_or_else(|| process.name.clone());
        html! {
            <li key={process.pid} class="load" data-process={process.pid.to_string()}>
                <span class="who"><span class="aside">{process.pid}</span><code class="label" title={command.clone()}>{command}</code></span>
                <span class="figure cpu"><span>{percent(process.cpu)}</span></span>
                <span class="figure memory"><span>{bytes(process.memory)}</span></span>
                <span class="ending">if *may_end { {button("link", "End…", (move |_| setter.set(Some(own.clone()))).into())} }</span>
            </li>
        }
    });
    let question = chosen.as_ref().map(|Process { pid, started, name, .. }| {
        let setter = chosen.setter();
        let dismiss = Callback::from(move |()| setter.set(None));
        let end = |force| {
            let (attempt, dismiss, pane) = (attempt.clone(), dismiss.clone(), used.pane);
            let end = EndProcess { pid: *pid, started: *started, force };
            Callback::from(move |_| attempt.make(activity::end_process(pane, end), dismiss.clone()))
        };
        html! {
            <div class="question" role="alert">
                <span>{format!("End {name} ({pid})? What it has not saved is lost. Kill gives it no time to tidy up.")}</span>
                {button("button", "Cancel", dismiss.reform(drop))}
                {button("button", "Kill", end(true))}
                {button("button danger", "End", end(false))}
            </div>
        }
    });
    let unlisted = (used.usage.process_count as usize).saturating_sub(used.processes.len());
    html! {
        <div class="processes">
            <div>{question}{attempt.failure()}</div>
            <ul>{for rows}</ul>
            if unlisted > 0 { <p class="aside">{format!("And {unlisted} more that use less.")}</p> }
        </div>
    }
}
