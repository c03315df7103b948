//! Keeps the decision cards, sends their answers, and hands the keyboard to them and back.

use gloo_timers::callback::Timeout;
use overpane_shared::decision::{Answered, Choice};
use wasm_bindgen_futures::spawn_local;

use super::{App, Msg, window};
use crate::connection::api;
use crate::model::decisions::reply::Edit;
use crate::model::decisions::{LINGER_MS, OpenDecisions};
use crate::model::desk::toasts::Tone;
use crate::model::link::RequestFailure;
use crate::model::link::reattach::Status;

pub enum CardMsg {
    Edit(Edit),
    Fold(bool),
    Answer(Choice),
    Settled(Result<Answered, RequestFailure>),
    ToTerminal,
    Dismiss,
}

#[derive(Default)]
pub struct Cards {
    pub decisions: OpenDecisions,
    next_sweep: Option<Timeout>,
}

impl App {
    /// For after every change.
    pub(super) fn tend_cards(&mut self) {
        self.cards.decisions.follow(self.desk.panes());
        if self.cards.next_sweep.is_none() && self.cards.decisions.ripen(self.desk.inbox) {
            let send = self.send.clone();
            self.cards.next_sweep = Some(Timeout::new(LINGER_MS, move || send.emit(Msg::SweepCards)));
        }
    }

    pub(super) fn on_card(&mut self, id: String, message: CardMsg) {
        let decisions = &mut self.cards.decisions;
        match message {
            CardMsg::Edit(edit) => decisions.edit(&id, edit),
            CardMsg::Fold(folded) => {
                decisions.fold(&id, folded);
                self.refocus |= folded && window::focus_is_in(".decision-card");
            }
            CardMsg::Answer(_) if self.status != Status::Live => {}
            CardMsg::Answer(choice) => {
                let Some(answer) = decisions.answer(&id, choice, api::request_id()) else { return };
                let send = self.send.clone();
                spawn_local(async move {
                    let result = api::answer(&id, &answer).await.map_err(RequestFailure::from);
                    send.emit(Msg::Card(id, CardMsg::Settled(result)));
                });
            }
            CardMsg::Settled(result) => decisions.settle(&id, result),
            CardMsg::ToTerminal => {
                decisions.fold(&id, true);
                let pane = decisions.open().find(|decision| decision.id == id).map(|decision| decision.pane);
                pane.into_iter().for_each(|pane| self.show(pane));
            }
            CardMsg::Dismiss => self.remove_cards(|decisions| decisions.dismiss(Some(&id))),
        }
    }

    pub(super) fn sweep_cards(&mut self) {
        self.cards.next_sweep = None;
        let in_list = self.desk.inbox;
        self.remove_cards(|decisions| decisions.sweep(in_list));
    }

    /// If the card with the keyboard goes, the next card gets it. Only with none left does the terminal,
    /// where a stray Enter could approve something.
    pub(super) fn remove_cards(&mut self, remove: impl FnOnce(&mut OpenDecisions)) {
        remove(&mut self.cards.decisions);
        let Some(id) = window::focused_attribute("data-decision") else { return };
        if self.cards.decisions.list().all(|(_, slot)| slot.decision.id != id) {
            let place = if self.desk.inbox { ".inbox" } else { ":is(.pane.focused, .lifted)" };
            (self.focus_requests, self.refocus) =
                (Some(format!("{place} .decision-card:not(.closed)")), true);
        }
    }

    /// Gives the keyboard to the focused pane's card, or else the oldest. In the inbox it goes round them.
    pub(super) fn go_to_card(&mut self) {
        let open: Vec<_> = self.cards.decisions.open().map(|each| (each.id.clone(), each.pane)).collect();
        let at = if self.desk.inbox {
            let current = window::focused_attribute("data-decision");
            open.iter().position(|(id, _)| Some(id) == current.as_ref()).map(|at| (at + 1) % open.len())
        } else {
            open.iter().position(|(_, pane)| Some(*pane) == self.desk.layout.focus())
        };
        let Some((id, pane)) = open.get(at.unwrap_or(0)) else {
            return self.desk_mut().toasts.add(Tone::Passing, None, "No decision is open.".into());
        };
        if self.desk.inbox {
            return self.summon(format!("[data-decision={}]", serde_json::json!(id)));
        }
        self.cards.decisions.fold(id, false);
        self.show(*pane);
        // A screen reader gets the text of the terminal that asks.
        self.terminals.aim_at(*pane);
        self.summon(format!("[data-pane={pane}] .decision-card"));
    }
}
