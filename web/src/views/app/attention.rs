//! Keeps track of what the person has seen and missed, and tells them.

use gloo_timers::callback::Timeout;
use overpane_shared::pane::{Event, Pane, PaneId};
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::Msg;
use super::notifications::{self, Notifications};
use crate::connection::api;
use crate::dom::{self, Stored};
use crate::model::attention::absence::{Absence, Alert, Attendance, Digest};
use crate::model::attention::seen::{DWELL_MS, SeenTracker, unseen_revision};
use crate::model::desk::Desk;
use crate::model::desk::settings::Settings;

/// The last event that the person was there for, in any tab.
const CURSOR: Stored = Stored::Lasting("overpane.cursor");

#[derive(Default)]
pub struct Attention {
    digest: Digest,
    attendance: Attendance,
    /// What this tab last wrote to [`CURSOR`].
    cursor: Option<String>,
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

    pub fn digest(&self) -> &Digest {
        &self.digest
    }

    pub fn dismiss_digest(&mut self) {
        self.digest = Digest::default();
    }

    pub fn drop_from_digest(&mut self, pane: PaneId) {
        self.digest.alerts.retain(|alert| alert.pane != pane);
    }

    /// Must follow every change. `cursor` is how far the event log has been heard.
    pub fn attend(&mut self, desk: &Desk, is_attended: bool, in_view: &[PaneId], cursor: Option<String>) {
        if let Some(absence) = self.attendance.step(is_attended, dom::now()) {
            match CURSOR.get().filter(|last| Some(last) != cursor.as_ref()) {
                Some(last) => {
                    let send = self.send.clone();
                    spawn_local(async move { send.emit(Msg::Missed(missed(last).await, absence)) });
                }
                None => self.attendance.catch_up(),
            }
        }
        if self.attendance.is_following() && self.cursor != cursor {
            cursor.iter().for_each(|cursor| _ = CURSOR.set(cursor));
            self.cursor = cursor;
        }
        self.digest.alerts.retain(|alert| desk.pane(alert.pane).is_some_and(|pane| !pane.silenced));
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
            spawn_local(async move { _ = api::seen(pane, revision).await });
        }
    }

    /// Fails with the server's reason if it refused.
    pub fn take_missed(
        &mut self,
        missed: Result<Digest, api::Error>,
        absence: Absence,
        in_view: &[PaneId],
    ) -> Result<(), String> {
        match missed {
            Ok(mut digest) => {
                digest.alerts.retain(|alert| absence == Absence::Long || !in_view.contains(&alert.pane));
                self.digest.extend(digest);
                self.attendance.catch_up();
                Ok(())
            }
            // No answer at all shows as the page being offline, and the next connection asks again.
            Err(api::Error { status: None, .. }) => Ok(()),
            Err(error) => Err(error.message),
        }
    }

    /// Sounds and notifies for an alert, unless the person is looking at its pane.
    pub fn raise(&mut self, event: &Event, desk: &Desk, is_attended: bool, settings: &Settings) {
        let Some(alert) = Alert::of(event) else { return };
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

async fn missed(mut after: String) -> Result<Digest, api::Error> {
    let mut digest = Digest::default();
    loop {
        let mut page = api::events(&after).await?;
        digest.read(&page.events);
        match page.events.pop().filter(|_| page.more) {
            Some(last) => after = last.cursor,
            None => return Ok(digest),
        }
    }
}
