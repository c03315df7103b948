//! Listens for signs of the person, the network and the page's own life cycle.

use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::callback::Timeout;
use overpane_shared::socket::Request;
use wasm_bindgen::JsCast;
use web_sys::{Event, EventTarget, PageTransitionEvent};

use super::{Connection, Update};
use crate::dom;
use crate::model::link::presence::Sign;
use crate::model::link::reattach::{Input, Status};

impl Connection {
    pub(super) fn watch_the_page(self: &Rc<Self>) {
        let (window, document) = (dom::window(), dom::document());
        let on = |target: &EventTarget, name: &'static str, handle: fn(&Rc<Self>, &Event)| {
            let this = self.clone();
            EventListener::new(target, name, move |event| handle(&this, event)).forget();
        };
        on(&window, "online", |this, _| this.retry());
        on(&window, "offline", |this, _| this.retry());
        on(&document, "resume", |this, _| this.retry());
        on(&window, "focus", |this, _| this.arrived());
        on(&window, "blur", |this, _| this.note_sign(Sign::Left));
        on(&document, "visibilitychange", |this, _| match dom::document().hidden() {
            true => this.note_sign(Sign::Left),
            false => this.arrived(),
        });
        // An open socket would keep the page out of the back-forward cache.
        on(&window, "pagehide", |this, _| this.step(Input::Suspend));
        on(&window, "pageshow", |this, event| {
            if event.unchecked_ref::<PageTransitionEvent>().persisted() {
                this.step(Input::Start);
            }
        });
        on(&window, "hashchange", |this, _| this.sign_in_from_address());
        // Another tab may have signed in.
        on(&window, "storage", |this, _| {
            if this.status() == Status::SignedOut {
                this.retry();
            }
        });
        for name in ["keydown", "pointerdown", "pointermove", "wheel"] {
            let (this, early) = (self.clone(), EventListenerOptions::run_in_capture_phase());
            EventListener::new_with_options(&window, name, early, move |_| this.note_sign(Sign::Here))
                .forget();
        }
        self.time_presence();
    }

    fn arrived(self: &Rc<Self>) {
        self.note_sign(Sign::Here);
        self.retry();
    }

    fn note_sign(self: &Rc<Self>, sign: Sign) {
        let now = dom::now();
        let change = self.presence.borrow_mut().step(sign, now);
        if let Some(present) = change.present {
            self.send(Request::Presence { present });
            self.tell(Update::Presence);
        }
        if change.present.is_some() || sign == Sign::Tick {
            self.time_presence();
        }
        if change.returned {
            self.note("the person returned".to_owned());
            self.tell(Update::Returned);
            self.retry();
        }
        // Timers stand still in a sleep, so the first input after one can find a deadline passed.
        if self.link.borrow().wait(now) == Some(0) {
            self.step(Input::Tick);
        }
    }

    fn time_presence(self: &Rc<Self>) {
        let (this, wait) = (self.clone(), self.presence.borrow().wait(dom::now()));
        self.presence_timer
            .set(wait.map(|wait| Timeout::new(wait as u32, move || this.note_sign(Sign::Tick))));
    }
}
