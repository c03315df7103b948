//! Tells a screen reader of each decision, stop and finished turn, wherever the keyboard is.

use overpane_shared::inbox::{Cause, Item, Kind};
use yew::prelude::*;

use super::inbox;
use crate::model::attention::words;
use crate::model::decisions::OpenDecisions;
use crate::model::decisions::words::{heading, plainly};
use crate::model::desk::Desk;

/// A line keeps its element, so only new ones are read out.
pub fn announcements(desk: &Desk, decisions: &OpenDecisions) -> Html {
    let cards = decisions.open().filter_map(|decision| {
        let (name, card) = (&desk.pane(decision.pane)?.name, &decision.card);
        Some((decision.id.clone(), format!("{name}: {} {}", heading(card), plainly(&card.summary))))
    });
    let has_card =
        |item: &Item| item.pane.and_then(|id| desk.pane(id)).is_some_and(|it| !it.decisions.is_empty());
    let others = desk.inbox().0.into_iter().filter(|item| item.kind != Kind::NeedsYou || !has_card(item));
    let others = others.map(|item| {
        let state = item.cause.map_or(words::state(item.kind.state()), Cause::words);
        (inbox::key(&item), format!("{}: {state}", item.name))
    });
    html! {
        <div class="spoken" role="log" aria-label="What waits">
            for (key, line) in cards.chain(others) { <p {key}>{line}</p> }
        </div>
    }
}
