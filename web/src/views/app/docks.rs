//! Decides where cards and prompt boxes float, so that a card can always be read and answered.

use overpane_shared::pane::{Pane, PaneId};
use yew::prelude::*;

use super::App;
use crate::model::link::reattach::Status;
use crate::views::compose::ComposeView;
use crate::views::decision::{CardView, Placement};

/// In CSS pixels. A card does not fit in a smaller pane, by itself or above a prompt box.
const LEAST_WIDTH: f64 = 340.0;
const LEAST_HEIGHT: (f64, f64) = (260.0, 320.0);

impl App {
    /// The pane whose card floats over the whole page, since some pane is too small for its own. The others' are
    /// folded meanwhile, and the focus chooses among them.
    pub(super) fn lifted(&self) -> Option<PaneId> {
        let shown = self.desk.shown();
        let asks = |pane: &PaneId| self.cards.decisions.top(*pane).is_some_and(|(slot, _)| !slot.is_folded());
        let asking: Vec<PaneId> = shown.into_iter().filter(asks).collect();
        let (stage, arrangement) = (asking.first().map(|_| self.stage_box())?, self.desk.arrange());
        let is_cramped = |pane: &PaneId| {
            let least = if self.drafts.shown(*pane).is_some() { LEAST_HEIGHT.1 } else { LEAST_HEIGHT.0 };
            arrangement.rect(*pane).is_some_and(|rect| {
                rect.width < 1.0 && rect.width * stage.width < LEAST_WIDTH
                    || rect.height * stage.height < least
            })
        };
        let since =
            |pane: &PaneId| self.cards.decisions.top(*pane).map(|(slot, _)| slot.decision.since.clone());
        let chosen = self.desk.layout.focus().filter(asks).or(asking.iter().copied().min_by_key(since));
        chosen.filter(|_| asking.iter().any(is_cramped))
    }

    /// What floats at the bottom of a pane: one card, and under it the compose box.
    pub(super) fn dock(&self, pane: &Pane, lifted: Option<PaneId>) -> Html {
        let (online, send, draft) = (self.status == Status::Live, &self.send, self.drafts.shown(pane.id));
        // The box and its queue push the card up.
        let position = (draft.map_or(0, |draft| 1 + draft.outcomes.len() + pane.queue.prompts.len()), 0);
        html! {
            <>
                if let Some((slot, more)) = self.cards.decisions.top(pane.id) {
                    <CardView key={slot.decision.id.as_str()} {slot} {position} {online} {send} placement={match lifted {
                        None => Placement::Pane(more),
                        Some(id) if id == pane.id => Placement::Lifted(pane.name.clone(), more),
                        Some(_) => Placement::Behind,
                    }} />
                }
                if let Some(draft) = draft { <ComposeView {draft} desk={&self.desk} {online} {send} /> }
            </>
        }
    }
}
