//! The entries of one conversation or subagent. It keeps them current, and reads further back on request.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::callback::Timeout;
use overpane_shared::conversation::{Entry, Page};
use overpane_shared::review::counted;
use yew::prelude::*;

use super::entry::{EntryView, folded};
use super::scrolling::Scrolling;
use super::turn::{Checkpoints, EndOfTurn};
use crate::connection::api;
use crate::connection::conversations::Source;
use crate::dom;
use crate::model::conversation::{Part, Row, Transcript, looks, turns};
use crate::views::controls::{button, failure};

/// How soon it asks again while a long record is read, or after a failure.
const AGAIN_MS: u32 = 3000;

const MAX_LEFT: usize = 8;

/// A conversation that the person was in the middle of when they looked elsewhere.
struct Left {
    source: Source,
    transcript: Transcript,
    top: i32,
}

thread_local!(static LEFT: RefCell<Vec<Left>> = RefCell::default());

#[derive(Properties, PartialEq)]
pub struct Props {
    /// It must not change, so give the component a key that follows it.
    pub source: Source,
    /// Changes when there may be more to read.
    #[prop_or_default]
    pub revision: u64,
    #[prop_or_default]
    pub sought: Option<u64>,
    #[prop_or_default]
    pub checkpoints: Option<Rc<Checkpoints>>,
    #[prop_or_default]
    pub is_running: bool,
    /// What follows the last entry.
    #[prop_or_default]
    pub children: Html,
}

pub enum Step {
    Ask(Part),
    Answered(Part, Result<Page, api::Error>),
    /// The person has left the end, or come back to it.
    Moved,
}

pub struct Thread {
    /// `None` until the first answer.
    transcript: Option<Transcript>,
    /// The first is under way. Each builds on the answer to the one before.
    wanted: VecDeque<Part>,
    failure: Option<String>,
    scrolling: Scrolling,
    again: Option<Timeout>,
    _on_return: EventListener,
}

impl Component for Thread {
    type Message = Step;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let returned = context.link().callback(|()| Step::Ask(Part::Changes));
        let Props { source, sought, .. } = context.props();
        let left = LEFT.with_borrow_mut(|all| all.extract_if(.., |left| left.source == *source).next());
        let left = left.filter(|_| sought.is_none());
        let mut scrolling = Scrolling::new(context.link().callback(|()| Step::Moved));
        left.iter().for_each(|left| scrolling.go_back_to(left.top));
        let usual = if left.is_some() { Part::Changes } else { Part::Latest };
        context.link().send_message(Step::Ask(sought.map_or(usual, Part::Around)));
        Self {
            transcript: left.map(|left| left.transcript),
            wanted: VecDeque::new(),
            failure: None,
            scrolling,
            again: None,
            _on_return: dom::on_return(move || returned.emit(())),
        }
    }

    fn destroy(&mut self, context: &Context<Self>) {
        if let Some((transcript, top)) = self.transcript.take().zip(self.scrolling.top()) {
            LEFT.with_borrow_mut(|all| {
                all.insert(0, Left { source: context.props().source.clone(), transcript, top });
                all.truncate(MAX_LEFT);
            });
        }
    }

    fn changed(&mut self, context: &Context<Self>, old: &Props) -> bool {
        let Props { sought, revision, .. } = context.props();
        if let Some(entry) = sought.filter(|_| *sought != old.sought) {
            context.link().send_message(Step::Ask(Part::Around(entry)));
        } else if *revision != old.revision {
            context.link().send_message(Step::Ask(Part::Changes));
        }
        true
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        match step {
            Step::Moved => return true,
            Step::Ask(part)
                if self.wanted.iter().skip(usize::from(part == Part::Changes)).any(|it| *it == part) =>
            {
                return false;
            }
            Step::Ask(part) => {
                self.wanted.push_back(part);
                if self.wanted.len() > 1 {
                    return false;
                }
            }
            Step::Answered(part, answer) => {
                self.wanted.pop_front();
                let is_unsettled = answer.as_ref().map_or(true, |page| page.is_reading);
                let again = context.link().callback(|()| Step::Ask(Part::Changes));
                self.again = is_unsettled.then(|| Timeout::new(AGAIN_MS, move || again.emit(())));
                self.failure = answer.map(|page| self.take(part, page)).err().map(|error| error.message);
            }
        }
        if let Some(&part) = self.wanted.front() {
            let query = self.transcript.as_ref().unwrap_or(&Transcript::default()).query(part);
            let source = context.props().source.clone();
            context.link().send_future(async move { Step::Answered(part, source.page(query).await) });
        }
        true
    }

    fn rendered(&mut self, _: &Context<Self>, _: bool) {
        self.scrolling.settle();
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (props, nothing) = (context.props(), Page::default());
        let standing = self.transcript.as_ref().map_or(&nothing, Transcript::standing);
        let ask = |part| context.link().callback(move |_| Step::Ask(part));
        let is_empty = self.transcript.as_ref().is_some_and(|transcript| transcript.last().is_none());
        let entries = html! {
            <div class="entries" ref={self.scrolling.content()}>
                if standing.earlier.is_some() { {button("button earlier", "Show earlier", ask(Part::Earlier))} }
                if is_empty && standing.problem.is_none() { <p class="aside note">{"Nothing has been said yet."}</p> }
                <>{for self.transcript.iter().flat_map(|transcript| rows(transcript, props))}</>
                if standing.later.is_some() { {button("button later", "Show later", ask(Part::Later))} }
                if standing.is_reading { <p class="aside note">{"This long conversation is still being read. Its costs follow."}</p> }
                if standing.skipped > 0 {
                    <p class="aside note">{format!("{} of the agent's record could not be read.", counted(standing.skipped as usize, "part"))}</p>
                }
                {failure(standing.problem.as_deref())}
                {failure(self.failure.as_ref().map(|why| format!("Could not read the conversation: {why}")).as_deref())}
                if standing.later.is_none() && self.transcript.is_some() { {props.children.clone()} }
            </div>
        };
        if props.source.subagent.is_some() {
            return entries;
        }
        html! {
            <div class="conversation" ref={self.scrolling.frame()} tabindex="0" role="region" aria-label="Conversation"
                data-loaded={(self.transcript.is_some() && self.failure.is_none()).then_some("")}>
                {entries}
                if !self.scrolling.is_at_the_end() || standing.later.is_some() {
                    <div class="to-end">{button("button", "Go to the latest", ask(Part::Latest))}</div>
                }
            </div>
        }
    }
}

impl Thread {
    fn take(&mut self, part: Part, page: Page) {
        let transcript = self.transcript.get_or_insert_default();
        transcript.take(part, page);
        match part {
            Part::Latest => self.scrolling.go_to_the_end(),
            Part::Around(_) => self.scrolling.go_to_the_sought(),
            Part::Earlier => self.scrolling.keep_distance_from_the_end(),
            Part::Later => self.scrolling.stay(),
            Part::Changes if self.scrolling.is_at_the_end() => transcript.let_go_of_the_oldest(),
            Part::Changes => {}
        }
    }
}

fn rows(transcript: &Transcript, props: &Props) -> Vec<Html> {
    let of_pane = props.checkpoints.as_ref().map_or(&[][..], |all| &all.turns);
    let checkpointed = turns::checkpointed(&transcript.turns(), of_pane, dom::parse_time);
    let entry = |entry: &Rc<Entry>| {
        // Only a subagent's entries change apart from their call.
        let revision =
            entry.tool.as_ref().and_then(|tool| tool.subagent.as_ref()).map_or(0, |_| props.revision);
        let (key, is_sought) = (entry.id, props.sought == Some(entry.id));
        html! { <EntryView {key} {entry} source={props.source.clone()} {revision} {is_sought} /> }
    };
    let row = |row| {
        match row {
        Row::Entry(one) => Some(entry(one)),
        Row::Looks(all) => {
            let is_sought = all.iter().any(|entry| Some(entry.id) == props.sought);
            Some(html! {
                <details key={all[0].id} class="call" open={is_sought}>
                    {folded(html! { <span class="what">{looks(&all)}</span> })}
                    <div class="entries">{for all.into_iter().map(entry)}</div>
                </details>
            })
        }
        Row::EndOfTurn(summary) => props.source.subagent.is_none().then(|| {
            let turn = checkpointed.get(&summary.turn).zip(props.checkpoints.as_ref());
            let checkpointed = turn.map(|(turn, all)| (all.task, (*turn).clone()));
            html! { <EndOfTurn key={format!("turn {}", summary.turn)} summary={summary.clone()} {checkpointed} /> }
        }),
    }
    };
    transcript.rows(props.is_running).into_iter().filter_map(row).collect()
}
