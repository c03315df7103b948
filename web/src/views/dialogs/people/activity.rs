//! Who launched, drove, prompted and answered, newest first.

use std::rc::Rc;

use overpane_shared::api::Events;
use overpane_shared::pane::Event;
use yew::prelude::*;

use crate::connection::{api, people};
use crate::dom;
use crate::model::desk::Desk;
use crate::model::people::audit::AuditEntry;
use crate::views::app::Msg;
use crate::views::context::sender;
use crate::views::controls::{button, failure};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub desk: Rc<Desk>,
}

pub enum Step {
    Earlier,
    Refresh,
    Read(Result<Events, api::Error>),
}

#[derive(Default)]
pub struct Activity {
    events: Vec<Event>,
    more: bool,
    is_busy: bool,
    refusal: Option<String>,
}

impl Activity {
    fn read_on(&mut self, context: &Context<Self>) {
        (self.is_busy, self.refusal) = (true, None);
        let page = people::audit(self.events.last().map(|last| last.cursor.clone()));
        context.link().send_future(async { Step::Read(page.await) });
    }
}

impl Component for Activity {
    type Message = Step;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let mut this = Self::default();
        this.read_on(context);
        this
    }

    fn update(&mut self, context: &Context<Self>, step: Step) -> bool {
        match step {
            Step::Earlier | Step::Refresh if self.is_busy => {}
            Step::Earlier => self.read_on(context),
            Step::Refresh => *self = Component::create(context),
            Step::Read(Ok(page)) => {
                self.events.extend(page.events);
                (self.more, self.is_busy) = (page.more, false);
            }
            Step::Read(Err(error)) => {
                (self.refusal, self.is_busy) =
                    (Some(format!("Could not load this: {}", error.message)), false)
            }
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let (desk, send, link) = (&context.props().desk, &sender(context), context.link());
        html! {
            <>
                if !self.events.is_empty() {
                    <ul class="ledger deeds">{for self.events.iter().filter_map(|event| line(event, desk, send))}</ul>
                } else if self.is_busy {
                    <div class="late"><p class="aside">{"Loading…"}</p></div>
                } else if self.refusal.is_none() {
                    <p class="aside">{"Nothing yet. Whoever launches, drives, prompts or answers is listed here."}</p>
                }
                {failure(self.refusal.as_deref())}
                <footer>
                    if self.more { {button("button", "Earlier", link.callback(|_| Step::Earlier))} }
                    {button("button", "Refresh", link.callback(|_| Step::Refresh))}
                </footer>
            </>
        }
    }
}

fn line(event: &Event, desk: &Desk, send: &Callback<Msg>) -> Option<Html> {
    let (AuditEntry { by, verb, detail }, id) = (AuditEntry::of(&event.what)?, event.pane?);
    Some(html! {
        <li key={event.cursor.as_str()}>
            <p>
                <strong>{by}</strong>{format!(" {verb} ")}
                if let Some(pane) = desk.pane(id) {
                    <button type="button" class="to-pane" onclick={send.reform(move |_| Msg::Show(id))}>{&pane.name}</button>
                } else {
                    {format!("{id}, which is gone")}
                }
            </p>
            <time class="aside" datetime={event.at.clone()}>{dom::date_and_time(dom::parse_time(&event.at))}</time>
            if !detail.is_empty() { <p class="aside what">{detail}</p> }
        </li>
    })
}
