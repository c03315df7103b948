//! The bar of a scope that needs one: the choice of a turn with its Undo, the choice of a commit, and the last look.

use overpane_shared::checkpoints::Turn;
use overpane_shared::review::{CommitId, Scope};
use web_sys::HtmlSelectElement;
use yew::prelude::*;

use super::actions::Action;
use super::{ChangesView, Msg, Props};
use crate::dom;
use crate::model::decisions::words::plainly;
use crate::model::review::{turns, words};
use crate::views::checks;
use crate::views::controls::send_if;

fn when(turn: &Turn) -> String {
    dom::date_and_time(dom::parse_time(&turn.began_at))
}

impl ChangesView {
    pub(super) fn turn(&self) -> Option<&Turn> {
        self.turns.turns.iter().find(|turn| Scope::Turn(turn.number) == self.scope)
    }

    pub(super) fn scope_bar(&self, props: &Props) -> Html {
        html! {
            <>
                if let Some(why) = &self.turns.problem {
                    <div class="review-turn" role="status"><p class="failure">{words::no_checkpoint(why)}</p></div>
                }
                if let Some(turn) = self.turn() { {self.chosen_turn(props, turn)} }
                if let Scope::Commit(id) = self.scope { {self.chosen_commit(id)} }
                if self.scope == Scope::SinceLook {
                    <div class="review-turn">
                        <span class="detail">{self.looked_at.as_ref().map(|at| format!("Since {}", dom::date_and_time(dom::parse_time(at))))}</span>
                        {self.action("button seen-all", "Mark all as seen", Action::SeenAll)}
                    </div>
                }
            </>
        }
    }

    fn chosen_commit(&self, id: CommitId) -> Html {
        let (all, shown) = (&self.branch.commits, id.to_string());
        let options = all.iter().map(|commit| {
            let name = format!("{:.7} {} ({})", commit.id, plainly(&commit.subject), plainly(&commit.author));
            html! { <option key={commit.id.as_str()} value={commit.id.clone()} selected={commit.id.starts_with(&shown)}>{name}</option> }
        });
        let onchange = send_if(&self.send, |event: Event| {
            Some(Msg::Scope(Scope::Commit(CommitId::of(
                &event.target_unchecked_into::<HtmlSelectElement>().value(),
            )?)))
        });
        html! {
            <div class="review-turn">
                <select aria-label="Commit" {onchange}>
                    <>{for options}</>
                    if !all.iter().any(|commit| commit.id.starts_with(&shown)) {
                        <option selected=true>{format!("{shown:.7}, which the branch no longer adds")}</option>
                    }
                </select>
            </div>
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
                if let Some(check) = &turn.check { <p>{checks::result(check)}</p> }
                for caveat in turn.caveats() { <p>{caveat}</p> }
            </div>
        }
    }
}
