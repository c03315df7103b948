//! The turn that is being reviewed: the choice of it, what its diff leaves unsaid, and its Undo.

use overpane_shared::checkpoints::Turn;
use overpane_shared::review::Scope;
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::actions::Action;
use super::{ChangesView, Msg, Props};
use crate::dom;
use crate::model::review::{turns, words};
use crate::views::controls::send_if;

fn when(turn: &Turn) -> String {
    dom::date_and_time(dom::parse_time(&turn.began_at))
}

impl ChangesView {
    pub(super) fn shows_turn(&self) -> bool {
        matches!(self.scope, Scope::Turn(_))
    }

    pub(super) fn turn(&self) -> Option<&Turn> {
        self.turns.turns.iter().find(|turn| Scope::Turn(turn.number) == self.scope)
    }

    pub(super) fn turn_bar(&self, props: &Props) -> Html {
        html! {
            <>
                if let Some(why) = &self.turns.problem {
                    <div class="review-turn" role="status"><p class="failure">{words::no_checkpoint(why)}</p></div>
                }
                if let Some(turn) = self.turn() { {self.chosen_turn(props, turn)} }
            </>
        }
    }

    fn chosen_turn(&self, props: &Props, turn: &Turn) -> Html {
        let options = self.turns.turns.iter().rev().map(|each| {
            let (value, selected) = (each.number.to_string(), each.number == turn.number);
            html! { <option key={each.number} {value} {selected}>{turns::name(each, &when(each))}</option> }
        });
        let onchange = send_if(&self.send, |event: Event| {
            let number = event.target_unchecked_into::<HtmlSelectElement>().value().parse().ok()?;
            Some(Msg::Scope(Scope::Turn(number)))
        });
        let (number, is_settled) = (turn.number, self.condition(props).underway().is_none());
        let (label, action, is_possible) = match turn.undone_by {
            Some(checkpoint) => ("Redo turn", Action::Redo(number, checkpoint), true),
            None => ("Undo turn", Action::Undo(number), turns::can_undo(turn)),
        };
        let onclick = self.send.reform(move |_| Msg::Act(action.clone()));
        html! {
            <div class="review-turn">
                <select aria-label="Turn" title={turn.prompt.clone()} {onchange}>{for options}</select>
                {self.control("button undo-turn", label, is_possible && is_settled, onclick)}
                <p class="aside">{format!("{} · {} · {}", turn.agent, when(turn), turns::state(turn))}</p>
                for caveat in turn.caveats() { <p>{caveat}</p> }
            </div>
        }
    }
}
