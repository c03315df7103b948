//! What each host and each of its panes uses. It asks only while it is open and its tab is visible.

mod processes;
mod timeline;

use std::rc::Rc;

use gloo_timers::future::TimeoutFuture;
use icondata_lu as lu;
use overpane_shared::activity::{Resources, Usage};
use overpane_shared::hosts::LOCAL;
use overpane_shared::pane::PaneId;
use overpane_shared::people::Right;
use overpane_shared::review::counted;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use self::processes::Processes;
use self::timeline::TimelineView;
use super::{Dialog, Modal};
use crate::connection::activity;
use crate::dom;
use crate::model::activity::{GRAPH, bytes, in_order, line, percent, ports};
use crate::model::desk::Desk;
use crate::views::app::Msg;
use crate::views::context::{use_desk, use_send};
use crate::views::controls::{choice, failure, icon, mark};

const POLL_MS: u32 = 2000;

/// The two parts are shown apart, since each grows as its figures arrive and would move the other.
pub fn activity(is_timeline: bool, desk: &Desk, send: &Callback<Msg>) -> Html {
    let hosts = [LOCAL].into_iter().chain(desk.hosts.iter().map(|host| host.name.as_str()));
    let hosts = hosts.map(|host| html! { <HostActivity key={host} host={host.to_owned()} /> });
    html! {
        <Modal key="activity" class="usage" label="Activity">
            <nav class="choices">
                {choice("Usage", !is_timeline, send.reform(|_| Msg::Open(Dialog::Activity)))}
                {choice("Timeline", is_timeline, send.reform(|_| Msg::Open(Dialog::Timeline)))}
                {choice("Tokens and cost", false, send.reform(|_| Msg::Open(Dialog::Spending)))}
            </nav>
            if is_timeline {
                <TimelineView panes={desk.panes().iter().map(|pane| pane.id).collect::<Vec<_>>()} />
            } else {
                <>{for hosts}</>
                <p class="aside">{"CPU is in percent of one core. Graphs begin when somebody looks, and hold up to two minutes."}</p>
            }
        </Modal>
    }
}

#[derive(Properties, PartialEq)]
struct Props {
    host: String,
}

/// Each host asks for itself, so one that stalls holds up no other.
#[component]
fn HostActivity(Props { host }: &Props) -> Html {
    let (desk, send) = (&use_desk(), &use_send());
    let (last, problem) = (use_state(|| None::<Resources>), use_state(|| None::<String>));
    let (opened, order) = (use_state(|| None::<PaneId>), use_mut_ref(Vec::new));
    let (set_last, set_problem) = (last.setter(), problem.setter());
    use_effect_with(host.clone(), move |host| {
        let (host, wanted) = (host.clone(), Rc::new(()));
        let still_wanted = Rc::downgrade(&wanted);
        spawn_local(async move {
            while still_wanted.strong_count() > 0 {
                if !dom::document().hidden() {
                    let answer = activity::of_host(host.clone()).await;
                    set_problem.set(
                        answer.map(|activity| set_last.set(Some(activity))).err().map(|error| error.message),
                    );
                }
                TimeoutFuture::new(POLL_MS).await;
            }
        });
        move || drop(wanted)
    });

    let table = last.as_ref().map(|activity| {
        let panes = in_order(activity, &mut order.borrow_mut()).into_iter().filter_map(|used| {
            let (id, pane, is_open) = (used.pane, desk.pane(used.pane)?, *opened == Some(used.pane));
            let setter = opened.setter();
            let show = {
                let send = send.clone();
                move |_| [Msg::CloseDialog, Msg::Show(id)].into_iter().for_each(|message| send.emit(message))
            };
            Some(html! {
                <li key={id.0} data-usage={id.to_string()}>
                    <div class="load">
                        <span class="who">
                            <button type="button" class="icon-button" aria-expanded={is_open.to_string()}
                                aria-label={format!("The processes of {}", pane.name)}
                                onclick={move |_| setter.set((!is_open).then_some(id))}>
                                {icon(if is_open { lu::LuChevronDown } else { lu::LuChevronRight })}
                            </button>
                            {mark(pane)}
                            <button type="button" class="name" onclick={show}>{&pane.name}</button>
                        </span>
                        {figures(&used.usage, 100.0, 0)}
                    </div>
                    if is_open { <Processes used={used.clone()} may_end={desk.you.may(Right::Operate)} /> }
                </li>
            })
        });
        let whole = |name: &'static str, usage, cpu, memory| {
            html! { <li><div class="load whole"><span class="who">{name}</span>{figures(usage, cpu, memory)}</div></li> }
        };
        html! {
            <>
                <div class="load titles" aria-hidden="true">
                    <span /><span>{"CPU"}</span><span>{"Memory"}</span><span>{"Processes"}</span><span>{"Ports"}</span>
                </div>
                <ul>
                    {whole("The whole machine", &activity.machine, activity.cores as f32 * 100.0, activity.total_memory)}
                    {whole("overpane itself", &activity.overpane, 100.0, 0)}
                </ul>
                <ul>{for panes}</ul>
                if activity.panes.is_empty() { <p class="aside">{"No pane runs here. Start one, and what it uses is listed."}</p> }
            </>
        }
    });
    let size = last
        .as_ref()
        .map(|it| format!("{} · {}", counted(it.cores as usize, "core"), bytes(it.total_memory)));
    let problem = problem.as_ref().map(|why| match &*last {
        Some(last) => format!("Stale since {}: {why}", dom::time_of_day(last.at)),
        None => format!("Could not load this: {why}"),
    });
    html! {
        <section class={classes!(problem.is_some().then_some("outdated"))} data-usage-of={host.clone()}>
            <h3 class="heading">
                <span class="name">{if host == LOCAL { "This machine" } else { host.as_str() }}</span>
                <span class="detail">{size}</span>
            </h3>
            {failure(problem.as_deref())}
            if let Some(table) = table { {table} } else if problem.is_none() { <p class="aside">{"Measuring…"}</p> }
        </section>
    }
}

/// The graphs' tops stand for at least this much CPU and memory.
fn figures(usage: &Usage, cpu: f32, memory: u64) -> Html {
    let graph = |values: Vec<f32>, top| {
        html! {
            <svg class="graph" viewBox={format!("0 0 {} {}", GRAPH.0, GRAPH.1)} preserveAspectRatio="none" aria-hidden="true">
                <polyline points={line(&values, top)} />
            </svg>
        }
    };
    let (cpus, memories) = usage.history.iter().map(|(cpu, memory)| (*cpu, *memory as f32)).unzip();
    let ports = ports(&usage.ports).into_iter().map(|(port, is_open)| {
        let title = if is_open { "Open to other machines" } else { "Only on loopback" };
        html! { <code class={classes!(is_open.then_some("open"))} {title}>{port}</code> }
    });
    html! {
        <>
            <span class="figure cpu"><span>{percent(usage.cpu)}</span>{graph(cpus, cpu)}</span>
            <span class="figure memory">
                <span>{bytes(usage.memory)}</span>{graph(memories, (memory as f32).max(usage.memory as f32 * 1.25))}
            </span>
            <span class="tally">{usage.process_count}</span>
            // More than a line of them may have to scroll.
            <span class="ports" tabindex={(usage.ports.len() > 3).then_some("0")}>{for ports}</span>
        </>
    }
}
