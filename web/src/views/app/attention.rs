//! Keeps track of what the person has seen, and tells them of the rest.

use gloo_timers::callback::Timeout;
use overpane_shared::pane::{Event, Pane, PaneId};
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::Msg;
use super::notifications::{self, Notifications};
use crate::connection::inbox;
use crate::model::attention::alert::Alert;
use crate::model::attention::seen::{DWELL_MS, SeenTracker, unseen_revision};
use crate::model::desk::Desk;
use crate::model::desk::settings::Settings;

#[derive(Default)]
pub struct Attention {
    seen: SeenTracker,
    /// Set only while something unseen is in view.
    next_look: Option<Timeout>,
    notifications: Notifications,
    send: Callback<Msg>,
}

impl Attention {
    pub fn new(send: Callback<Msg>) -> Self {
        Self { send, ..Self::default() }
    }

    /// Must follow every change.
    pub fn attend(&mut self, desk: &Desk, in_view: &[PaneId]) {
        self.notifications.withdraw(|pane| in_view.contains(&pane) || desk.pane(pane).is_none());
        self.seen.retain(|pane| in_view.contains(&pane));
        if self.next_look.is_none() && has_unseen(desk, in_view) {
            let send = self.send.clone();
            self.next_look = Some(Timeout::new(DWELL_MS, move || send.emit(Msg::Look)));
        }
    }

    /// Tells the server what has stayed on screen since the last look.
    pub fn look<'a>(&mut self, drawn: impl Iterator<Item = &'a Pane>) {
        self.next_look = None;
        for (pane, revision) in self.seen.look(drawn) {
            // After a failure the pane is still unseen, so a later look tries again.
            spawn_local(async move { _ = inbox::see(pane, revision).await });
        }
    }

    /// Sounds and notifies for an alert, unless the person is looking at its pane.
    pub fn raise(&mut self, event: &Event, desk: &Desk, is_attended: bool, settings: &Settings) {
        let Some(alert) = Alert::of(event, &desk.you.name) else { return };
        let looking = is_attended && desk.shown().contains(&alert.pane);
        let Some(pane) = desk.pane(alert.pane).filter(|pane| !looking && !pane.silenced) else { return };
        if settings.sound {
            notifications::sound(alert.state);
        }
        if settings.notify {
            self.notifications.notify(&alert, pane, &self.send);
        }
    }
}

fn has_unseen(desk: &Desk, panes: &[PaneId]) -> bool {
    panes.iter().filter_map(|pane| desk.pane(*pane)).any(|pane| unseen_revision(pane).is_some())
}
