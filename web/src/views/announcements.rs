//! Tells a screen reader of each decision, failure and finished turn, wherever the keyboard is.

use yew::prelude::*;

use crate::model::attention::{Inbox, InboxReason, words};
use crate::model::decisions::OpenDecisions;
use crate::model::decisions::words::{heading, plainly};
use crate::model::desk::Desk;

/// A line keeps its element, so only new ones are read out.
pub fn announcements(desk: &Desk, decisions: &OpenDecisions) -> Html {
    let cards = decisions.open().filter_map(|decision| {
        let (name, card) = (&desk.pane(decision.pane)?.name, &decision.card);
        Some((decision.id.clone(), format!("{name}: {} {}", heading(card), plainly(&card.summary))))
    });
    let inbox = Inbox::of(desk.panes());
    let others =
        inbox.0.iter().filter(|it| it.reason != InboxReason::Decision || it.pane.decisions.is_empty());
    let others = others.map(|it| {
        let state = words::state(it.reason.state());
        (format!("{}.{}{state}", it.pane.id, it.agent.entry), format!("{}: {state}", it.pane.name))
    });
    html! {
        <div class="spoken" role="log" aria-label="What waits">
            for (key, line) in cards.chain(others) { <p {key}>{line}</p> }
        </div>
    }
}
