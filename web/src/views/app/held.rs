//! Collects news of panes that are not shown, so that one render serves many notices.

use gloo_timers::callback::Timeout;
use overpane_shared::socket::Notice;
use yew::Callback;

use super::Msg;
use crate::connection::Update;
use crate::model::desk::{Desk, pace};
use crate::{dom, typist};

pub struct HeldNotices {
    notices: Vec<Notice>,
    /// When such news was last let through.
    passed_at: f64,
    timer: Option<Timeout>,
    send: Callback<Msg>,
}

impl HeldNotices {
    pub fn new(send: Callback<Msg>) -> Self {
        Self { notices: Vec::new(), passed_at: 0.0, timer: None, send }
    }

    /// Gives the message back unless it can wait. Whatever is held must then be taken first.
    pub fn hold(&mut self, message: Msg, desk: &Desk) -> Option<Msg> {
        let Msg::Connection(Update::Notice(notice)) = message else { return Some(message) };
        let pane = match &notice {
            Notice::Pane(pane) => Some(pane.id),
            Notice::Event(event) => event.pane,
            _ => None,
        };
        // A hidden page's timers can be a minute late, and its notifications must not be.
        if pane.is_some_and(|pane| !desk.shown().contains(&pane)) && !dom::document().hidden() {
            let (now, panes) = (dom::steady_now(), desk.panes().len());
            let wait = self.passed_at + pace::spacing(panes) - now;
            typist::note_panes(panes);
            if wait >= 1.0 || typist::is_typing() {
                let due = self.send.reform(|()| Msg::HeldNotices);
                self.timer
                    .get_or_insert_with(|| Timeout::new(wait as u32, || typist::when_out_of_the_way(due)));
                self.notices.push(notice);
                return None;
            }
            self.passed_at = now;
        }
        Some(Msg::Connection(Update::Notice(notice)))
    }

    pub fn is_empty(&self) -> bool {
        self.notices.is_empty()
    }

    pub fn take(&mut self) -> Vec<Notice> {
        (self.timer, self.passed_at) = (None, dom::steady_now());
        std::mem::take(&mut self.notices)
    }
}
