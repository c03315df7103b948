//! The parts in which an agent is shown, wherever it is: shape, word, time, tool, subagents and guests.

use gloo_timers::callback::Timeout;
use icondata_lu as lu;
use overpane_shared::agent::{Agent, AgentState, Subagent, Tool};
use overpane_shared::inbox::Kind;
use overpane_shared::pane::Pane;
use yew::prelude::*;

use super::controls::icon;
use crate::model::attention::{family, words};
use crate::model::compose;
use crate::{dom, typist};

pub fn shape(state: AgentState) -> Html {
    let picture = match state {
        AgentState::NeedsYou => lu::LuDiamond,
        AgentState::Blocked => lu::LuSquare,
        AgentState::Working | AgentState::Ready => lu::LuCircle,
        AgentState::Done => lu::LuCheck,
        AgentState::Failed => lu::LuX,
        AgentState::Starting => lu::LuCircleDashed,
        AgentState::Exited => lu::LuMinus,
        AgentState::Unknown => lu::LuBot,
    };
    html! { <span class={classes!("mark", state.as_str())}>{icon(picture)}</span> }
}

pub fn badge(state: AgentState, reason: Option<&str>) -> Html {
    html! { <span class={classes!("badge", state.as_str())}>{words::state_and_reason(state, reason)}</span> }
}

pub fn counts(counts: &[(Kind, usize)]) -> Html {
    let count = |(reason, count): &(Kind, usize)| {
        let state = reason.state();
        html! {
            <span class={classes!("count", state.as_str())} title={words::state(state)}>{shape(state)}{count}</span>
        }
    };
    html! { <span class="counts">{for counts.iter().map(count)}</span> }
}

pub fn tool(tool: &Tool, timed: bool) -> Html {
    html! {
        <span class="tool">
            <span class="what"><strong class={(!tool.argument.is_empty()).then_some("brief")}>{&tool.name}</strong>{" "}{&tool.argument}</span>
            if timed { {elapsed(&tool.since)} }
        </span>
    }
}

/// How many prompts wait in a pane's queue, if any.
pub fn queued(pane: &Pane) -> Html {
    let Some(label) = compose::words::queue(pane) else { return Html::default() };
    let paused =
        pane.queue.paused.is_some() || pane.queue.prompts.iter().any(|queued| queued.held_by.is_some());
    html! {
        <span class={classes!("queued", paused.then_some("paused"))} role="img" title={label.clone()} aria-label={label}>
            {icon(if paused { lu::LuPause } else { lu::LuListEnd })}{pane.queue.prompts.len()}
        </span>
    }
}

/// The tool in use, or else the text that says most.
pub fn doing(agent: &Agent) -> Html {
    match &agent.activity.tool {
        Some(current) => tool(current, false),
        None => html! { <span class="what">{words::gist(agent).unwrap_or(&agent.label)}</span> },
    }
}

/// A state that nothing hangs on has no time, and so no timer.
pub fn time_in(state: AgentState, since: &str) -> Html {
    match state {
        AgentState::Ready | AgentState::Unknown | AgentState::Exited => Html::default(),
        _ => elapsed(since),
    }
}

/// The two lines of a row in a list.
pub fn lines(state: AgentState, name: Html, aside: Html, doing: Html) -> Html {
    html! {
        <>
            {shape(state)}
            <span class="name">{name}</span>
            <span class="aside">{aside}</span>
            <span class="detail doing">{badge(state, None)}{doing}</span>
        </>
    }
}

pub fn subagents(agent: &Agent) -> Html {
    let row = |(depth, subagent): (usize, &Subagent)| {
        let Subagent { id, label, state, since, .. } = subagent;
        let doing = subagent.tool.as_ref().map(|current| tool(current, false)).unwrap_or_default();
        html! {
            <li key={id.as_str()} class="subagent kin" data-state={state.as_str()} data-depth={depth.min(3).to_string()}>
                {lines(*state, label.into(), time_in(*state, since), doing)}
            </li>
        }
    };
    html! { <ul>{for family(&agent.activity.subagents).into_iter().map(row)}</ul> }
}

pub fn elapsed(since: &str) -> Html {
    html! { <Elapsed since={since.to_owned()} /> }
}

#[derive(Properties, PartialEq)]
struct Props {
    since: String,
}

/// It wakes only when its text is due to change.
#[component]
fn Elapsed(Props { since }: &Props) -> Html {
    let redraw = use_force_update();
    let (text, wait) = words::elapsed(dom::now().saturating_sub(dom::parse_time(since)));
    // All wake on the clock's full second, so that a long list is painted once for them.
    let wait = (dom::now() + wait).next_multiple_of(1000).saturating_sub(dom::now());
    use_effect(move || {
        let redraw = Callback::from(move |()| redraw.force_update());
        let timer = Timeout::new(wait as u32, || typist::when_out_of_the_way(redraw));
        move || drop(timer)
    });
    html! { <time datetime={since.clone()}>{text}</time> }
}
