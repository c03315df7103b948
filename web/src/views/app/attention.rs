//! Keeps track of what the person has seen and missed, and tells them.

use gloo_timers::callback::Timeout;
use overpane_shared::pane::{Event, PaneId};
use wasm_bindgen_futures::spawn_local;

use super::notifications::{self, Notifications};
use super::{App, Msg};
use crate::connection::api;
use crate::dom::{self, Stored};
use crate::model::attention::absence::{Absence, Alert, Attendance, Digest};
use crate::model::attention::seen::{DWELL_MS, SeenTracker, unseen_revision};
use crate::model::desk::Desk;
use crate::model::link::reattach::Status;

/// The last event that the person was there for, in any tab.
const PLACE: Stored = Stored::Lasting("overpane.cursor");

#[derive(Default)]
pub struct Attention {
    pub digest: Digest,
    attendance: Attendance,
    /// What this tab last wrote to [`PLACE`].
    place: Option<String>,
    seen: SeenTracker,
    /// Set only while something unseen is in view.
    next_look: Option<Timeout>,
    notifications: Notifications,
    /// Alerts that came ahead of the pane's own news, which has their text.
    early: Vec<Alert>,
}

impl App {
    fn is_attended(&self) -> bool {
        self.status == Status::Live && self.desk.greeted() && self.connection.is_present()
    }

    /// The panes that a present person has before them, with nothing over them.
    fn in_view(&self) -> Vec<PaneId> {
        if self.is_attended() && self.dialog.is_none() { self.desk.shown() } else { Vec::new() }
    }

    /// For after every change.
    pub(super) fn attend(&mut self) {
        let (attended, in_view, cursor) = (self.is_attended(), self.in_view(), self.connection.cursor());
        let (desk, attention) = (&self.desk, &mut self.attention);
        if let Some(from) = attention.attendance.step(attended, dom::now()) {
            match PLACE.get().filter(|place| Some(place) != cursor.as_ref()) {
                Some(place) => {
                    let send = self.send.clone();
                    spawn_local(async move { send.emit(Msg::Missed(missed(place).await, from)) });
                }
                None => attention.attendance.catch_up(),
            }
        }
        if attention.attendance.is_following() && attention.place != cursor {
            cursor.iter().for_each(|cursor| _ = PLACE.set(cursor));
            attention.place = cursor;
        }
        attention.digest.alerts.retain(|alert| desk.pane(alert.pane).is_some_and(|pane| !pane.silenced));
        attention.notifications.withdraw(|pane| in_view.contains(&pane) || desk.pane(pane).is_none());
        attention.seen.retain(|pane| in_view.contains(&pane));
        if attention.next_look.is_none() && has_unseen(desk, &in_view) {
            let send = self.send.clone();
            attention.next_look = Some(Timeout::new(DWELL_MS, move || send.emit(Msg::Look)));
        }
    }

    pub(super) fn look(&mut self) {
        self.attention.next_look = None;
        let drawn = self.in_view().into_iter().filter(|pane| self.terminals.is_drawn(*pane));
        for (pane, revision) in self.attention.seen.look(drawn.filter_map(|pane| self.desk.pane(pane))) {
            // After a failure the pane is still unseen, so a later look tries again.
            spawn_local(async move { _ = api::seen(pane, revision).await });
        }
    }

    pub(super) fn take_missed(&mut self, missed: Result<Digest, api::Error>, from: Absence) {
        match missed {
            Ok(mut digest) => {
                let in_view = self.in_view();
                digest.alerts.retain(|alert| from == Absence::Long || !in_view.contains(&alert.pane));
                self.attention.digest.extend(digest);
                self.attention.attendance.catch_up();
            }
            // No answer at all shows as the page being offline, and the next connection asks again.
            Err(api::Error { status: None, .. }) => {}
            Err(error) => self.desk_mut().fail(format!("Could not read what you missed: {}", error.message)),
        }
    }

    pub(super) fn raise(&mut self, event: &Event) {
        let Some(alert) = Alert::of(event) else { return };
        let looking = self.is_attended() && self.desk.shown().contains(&alert.pane);
        let Some(pane) = self.desk.pane(alert.pane).filter(|pane| !looking && !pane.silenced) else { return };
        if self.settings.sound {
            notifications::sound(alert.state);
        }
        if self.settings.notify && alert.is_ahead_of(pane) {
            self.attention.early.push(alert);
        } else if self.settings.notify {
            self.attention.notifications.notify(&alert, pane, &self.send);
        }
    }

    /// For after a pane's news, or with None after a beat, so that none waits for long.
    pub(super) fn raise_early(&mut self, about: Option<PaneId>) {
        let Attention { early, notifications, .. } = &mut self.attention;
        for alert in early.extract_if(.., |alert| about.is_none_or(|pane| pane == alert.pane)) {
            self.desk.pane(alert.pane).inspect(|pane| notifications.notify(&alert, pane, &self.send));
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
