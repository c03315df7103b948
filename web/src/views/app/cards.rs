//! Keeps the decision cards, sends their answers, and hands the keyboard on when one goes.

use gloo_timers::callback::Timeout;
use overpane_shared::decision::{Answered, Choice};
use overpane_shared::pane::{Happening, PaneId};
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::Msg;
use crate::connection::api;
use crate::dom;
use crate::model::decisions::reply::Edit;
use crate::model::decisions::{LINGER_MS, OpenDecisions};
use crate::model::desk::Desk;
use crate::model::desk::view::View;
use crate::model::focus::{Focus, Target};
use crate::model::link::RequestFailure;

pub enum CardMsg {
    Edit(Edit),
    Fold(bool),
    Answer(Choice),
    Settled(Result<Answered, RequestFailure>),
    ToTerminal,
    Dismiss,
}

pub struct Cards {
    decisions: OpenDecisions,
    next_sweep: Option<Timeout>,
    send: Callback<Msg>,
}

impl Cards {
    pub fn new(send: Callback<Msg>) -> Self {
        Self { decisions: OpenDecisions::default(), next_sweep: None, send }
    }

    pub fn decisions(&self) -> &OpenDecisions {
        &self.decisions
    }

    /// Must follow every change of the desk.
    pub fn follow(&mut self, desk: &Desk) {
        self.decisions.follow(desk.panes());
        if self.next_sweep.is_none() && self.decisions.ripen(desk.view.is_inbox()) {
            let send = self.send.clone();
            self.next_sweep = Some(Timeout::new(LINGER_MS, move || send.emit(Msg::SweepCards)));
        }
    }

    pub fn hear(&mut self, what: &Happening) {
        self.decisions.hear(what);
    }

    pub fn unfold(&mut self, id: &str) {
        self.decisions.fold(id, false);
    }

    /// Gives the pane to go to, if the person has asked for its terminal.
    pub fn handle(
        &mut self,
        id: String,
        message: CardMsg,
        online: bool,
        view: View,
        focus: &mut Focus,
    ) -> Option<PaneId> {
        match message {
            CardMsg::Edit(edit) => self.decisions.edit(&id, edit),
            CardMsg::Fold(folded) => {
                self.decisions.fold(&id, folded);
                if folded && dom::focus_is_in(".decision-card") {
                    focus.request_terminal();
                }
            }
            CardMsg::Answer(_) if !online => {}
            CardMsg::Answer(choice) => {
                let (answer, send) =
                    (self.decisions.answer(&id, choice, api::request_id())?, self.send.clone());
                spawn_local(async move {
                    let result = api::answer(&id, &answer).await.map_err(RequestFailure::from);
                    send.emit(Msg::Card(id, CardMsg::Settled(result)));
                });
            }
            CardMsg::Settled(result) => self.decisions.settle(&id, result),
            CardMsg::ToTerminal => {
                self.decisions.fold(&id, true);
                return self
                    .decisions
                    .open()
                    .find(|decision| decision.id == id)
                    .map(|decision| decision.pane);
            }
            CardMsg::Dismiss => self.dismiss(Some(&id), view, focus),
        }
        None
    }

    pub fn sweep(&mut self, view: View, focus: &mut Focus) {
        self.next_sweep = None;
        self.decisions.sweep(view.is_inbox());
        self.pass_keyboard_on(view, focus);
    }

    /// None dismisses every closed card.
    pub fn dismiss(&mut self, id: Option<&str>, view: View, focus: &mut Focus) {
        self.decisions.dismiss(id);
        self.pass_keyboard_on(view, focus);
    }

    /// If the card with the keyboard has gone, the next card gets it. Only with none left does the terminal,
    /// where a stray Enter could approve something.
    fn pass_keyboard_on(&self, view: View, focus: &mut Focus) {
        if focused_card().is_some_and(|id| self.decisions.list().all(|(_, slot)| slot.decision.id != id)) {
            *focus = Focus::ToOrTerminal(Target::OpenCard { in_inbox: view.is_inbox() });
        }
    }
}

/// The id of the decision whose card has the keyboard.
pub fn focused_card() -> Option<String> {
    dom::focused_attribute("data-decision")
}
