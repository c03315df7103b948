//! Follows a colleague, and lets colleagues follow this page.

use overpane_shared::pane::PaneId;
use overpane_shared::socket::Request;

use super::App;
use crate::model::desk::toasts::Tone;
use crate::model::people::presence::PanePresence;

impl App {
    pub(super) fn follow(&mut self, name: Option<String>) {
        let is_narrow = self.desk.narrow;
        match name {
            Some(name) => self.desk_mut().follow(name, is_narrow),
            None => self.desk_mut().stop_following(None),
        }
        self.refocus = true;
    }

    /// For after every change. `followed` is what was on the stage before it, if the person made the change
    /// while following somebody.
    pub(super) fn keep_company(&mut self, followed: Option<Vec<PaneId>>) {
        let focus = self.desk.layout.focus().filter(|_| !self.desk.inbox);
        if followed.is_some_and(|followed| followed != self.desk.shown()) {
            self.desk_mut().stop_following(focus);
        }
        // A follower names none, so that two who follow each other stand still.
        let pane = focus.filter(|_| self.desk.following.is_none());
        if pane != self.told_focus && self.connection.send(Request::Focus { pane }) {
            self.told_focus = pane;
        }
    }

    pub(super) fn explain_read_only(&mut self, id: PaneId) {
        if let Some(read_only) =
            self.desk.pane(id).and_then(|pane| PanePresence::of(&self.desk, pane).read_only)
        {
            self.desk_mut().toasts.add(Tone::Passing, Some(id), read_only.explain());
        }
    }
}
