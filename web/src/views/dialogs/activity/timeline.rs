//! Each agent's time at work, waiting for a person and idle.

use gloo_timers::callback::Timeout;
use overpane_shared::agent::AgentState;
use overpane_shared::pane::PaneId;
use overpane_shared::timeline::{Lane, Timeline, Totals};
use yew::prelude::*;

use crate::connection::api;
use crate::dom;
use crate::model::timeline::{WINDOWS, length, start, verdict};
use crate::views::agent::shape;
use crate::views::app::Msg;
use crate::views::band::band;
use crate::views::context::sender;
use crate::views::controls::{choice, failure};

const REFRESH_MS: u32 = 10_000;

#[derive(Properties, PartialEq)]
pub struct Props {
    /// The panes that there still are.
    pub panes: Vec<PaneId>,
}

pub enum Step {
    Choose(u32),
    Refresh,
    Fetched(u32, Result<Timeline, api::Error>),
}

pub struct TimelineView {
    seconds: u32,
    timeline: Option<Timeline>,
    failure: Option<String>,
    timer: Option<Timeout>,
}

impl Component for TimelineView {
    type Message = Step;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let seconds = WINDOWS[1].1;
        context.link().send_message(Step::Choose(seconds));
        Self { seconds, timeline: None, failure: None, timer: None }
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        let link = context.link().clone();
        match step {
            Step::Choose(seconds) => {
                (self.seconds, self.timer) = (seconds, None);
                link.send_future(async move { Step::Fetched(seconds, api::timeline(seconds).await) });
                return true;
            }
            Step::Refresh if !dom::document().hidden() => {
                return Component::update(self, context, Step::Choose(self.seconds));
            }
            Step::Refresh => {}
            Step::Fetched(seconds, _) if seconds != self.seconds => return false,
            Step::Fetched(_, Ok(timeline)) => (self.timeline, self.failure) = (Some(timeline), None),
            Step::Fetched(_, Err(error)) => {
                self.failure = Some(format!("The timeline is not current: {}", error.message))
            }
        }
        self.timer = Some(Timeout::new(REFRESH_MS, move || link.send_message(Step::Refresh)));
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let windows = WINDOWS.map(|(label, seconds)| {
            choice(label, seconds == self.seconds, context.link().callback(move |_| Step::Choose(seconds)))
        });
        html! {
            <section class="timeline" aria-label="Timeline">
                <header><h3>{"Time per agent"}</h3><div class="choices">{for windows}</div></header>
                {failure(self.failure.as_deref())}
                {match &self.timeline {
                    None => html! { <div class="late"><p class="aside">{"Loading…"}</p></div> },
                    Some(timeline) if timeline.lanes.is_empty() => html! {
                        <p class="aside">{"No agent ran in this time. Start one, or choose a longer time."}</p>
                    },
                    Some(timeline) => lanes(timeline, &context.props().panes, &sender(context)),
                }}
            </section>
        }
    }
}

fn lanes(timeline: &Timeline, panes: &[PaneId], send: &Callback<Msg>) -> Html {
    let from = start(timeline);
    let row = |lane: &Lane| {
        let id = lane.pane;
        html! {
            <div class="lane" role="row" data-lane={id.to_string()}>
                <span role="rowheader">
                    <button type="button" disabled={!panes.contains(&id)} onclick={send.reform(move |_| Msg::Show(id))}>
                        <span class="name">{&lane.name}</span><span class="detail">{&lane.kind}</span>
                    </button>
                </span>
                <span role="cell">{band(lane.spans.iter().map(|span| (span.state, span.from, span.to)), from, timeline.to)}</span>
                {figures(&lane.total)}
            </div>
        }
    };
    let headings =
        [(AgentState::Working, "Working"), (AgentState::NeedsYou, "Waiting"), (AgentState::Ready, "Idle")];
    html! {
        <>
            <p class="verdict">{verdict(&timeline.total)}</p>
            <div role="table" aria-label="Time per agent">
                <div class="lane heads" role="row">
                    <span role="columnheader">{"Agent"}</span>
                    <span role="columnheader"><span>{dom::date_and_time(from)}</span><span>{"now"}</span></span>
                    for (state, word) in headings { <span role="columnheader" class="spent">{shape(state)}{word}</span> }
                </div>
                <>{for timeline.lanes.iter().map(row)}</>
                if timeline.lanes.len() > 1 {
                    <div class="lane sum" role="row">
                        <span role="rowheader">{"All"}</span><span role="cell" />{figures(&timeline.total)}
                    </div>
                }
            </div>
            if let Some(at) = timeline.kept_from {
                <p class="aside">{"The event log begins at "}{dom::date_and_time(at)}{", so earlier time is missing."}</p>
            }
        </>
    }
}

fn figures(total: &Totals) -> Html {
    let waits =
        (total.waits > 0).then(|| format!("Waits: {}. Longest: {}", total.waits, length(total.longest_wait)));
    html! {
        <>
            <span role="cell" class="spent">{length(total.working)}</span>
            <span role="cell" class={classes!("spent", (total.waits > 0).then_some("waited"))} title={waits}>{length(total.waiting)}</span>
            <span role="cell" class="spent">{length(total.idle)}</span>
        </>
    }
}
