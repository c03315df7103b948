//! Goes where a notification or a webhook's link leads.

use overpane_shared::pane::PaneId;
use wasm_bindgen_futures::spawn_local;

use super::{App, Msg};
use crate::connection::push;
use crate::dom;
use crate::model::alerts::destination;
use crate::model::desk::toasts::Tone;

/// What a link names, until the page has it.
#[derive(Default)]
pub struct Sought {
    pane: Option<PaneId>,
    card: Option<String>,
}

impl App {
    /// For after the first greeting.
    pub(super) fn arrive(&mut self) {
        let (renewal, send) = (push::renew(self.desk.you.name.clone()), self.send.clone());
        spawn_local(async move { renewal.await.unwrap_or_else(|why| send.emit(Msg::Failed(why))) });

        let link = dom::path() + &dom::window().location().hash().unwrap_or_default();
        let (pane, Some(card)) = destination(&link) else { return };
        dom::replace_address(&dom::path());
        if self.desk.panes().iter().flat_map(|pane| &pane.decisions).any(|open| open.id == card) {
            self.follow_link(&link);
        } else {
            self.desk_mut().toasts.add(Tone::Passing, pane, "That decision is no longer open.".into());
        }
    }

    pub(super) fn follow_link(&mut self, link: &str) {
        let (pane, card) = destination(link);
        self.sought = Sought { pane, card: card.map(str::to_owned) };
        self.desk_mut().inbox |= pane.is_none();
    }

    /// For after every change. A page that has been asleep hears of the pane or the card only after the click.
    pub(super) fn seek(&mut self) {
        if let Some(pane) = self.sought.pane.take_if(|pane| self.desk.pane(*pane).is_some()) {
            self.show(pane);
            self.refocus = true;
        }
        let decisions = &mut self.cards.decisions;
        let Some(found) = decisions.open().find(|open| Some(&open.id) == self.sought.card.as_ref()).cloned()
        else {
            return;
        };
        self.sought.card = None;
        if self.desk.layout.focus() == Some(found.pane) {
            decisions.fold(&found.id, false);
            // A pane shows only its oldest card.
            let is_behind = decisions.top(found.pane).is_some_and(|(top, _)| top.decision.id != found.id);
            self.desk_mut().inbox = is_behind;
            self.summon(format!("[data-decision={}]", serde_json::json!(found.id)));
        }
    }
}
