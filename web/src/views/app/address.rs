//! Keeps the browser's address and history in step with what is on screen.

use overpane_shared::pane::PaneId;

use super::App;
use crate::dom;
use crate::model::desk::address::PANES;
use crate::views::dialogs::Dialog;

const DIALOGS: [(Dialog, &str); 2] = [(Dialog::Activity, "/activity"), (Dialog::Timeline, "/timeline")];

#[derive(Default)]
pub struct Address {
    /// The person has acted since the address was last set, so Back is to lead to where they were.
    pub is_a_step: bool,
    /// The panes that were on the stage then. A move of the focus among them is no step.
    shown: Vec<PaneId>,
}

impl App {
    /// For after the desk has been to the address.
    pub(super) fn visit_the_rest(&mut self, path: &str) {
        self.dialog = DIALOGS.into_iter().find(|(_, own)| *own == path).map(|(dialog, _)| dialog);
        if self.desk.narrow {
            self.sidebar = path == PANES;
        }
    }

    /// Back and Forward.
    pub(super) fn travel(&mut self) {
        let path = dom::path();
        if self.desk.greeted() && path != self.path() {
            self.close_dialog();
            self.desk_mut().visit(&path);
            self.visit_the_rest(&path);
        }
        self.address.is_a_step = false;
    }

    /// For after a render.
    pub(super) fn follow_with_address(&mut self) {
        let (old, new, shown) = (dom::path(), self.path(), self.desk.shown());
        let is_among_panes =
            [&old, &new].iter().all(|path| path.starts_with("/pane/")) && shown == self.address.shown;
        let is_a_step = std::mem::take(&mut self.address.is_a_step) && !is_among_panes && old != "/";
        match () {
            () if old == new => {}
            () if is_a_step => dom::push_address(&new),
            () => dom::replace_address(&new),
        }
        self.address.shown = shown;
    }

    fn path(&self) -> String {
        match DIALOGS.iter().find(|(dialog, _)| Some(dialog) == self.dialog.as_ref()) {
            Some((_, path)) => (*path).to_owned(),
            None if self.desk.narrow && self.desk.inbox && self.sidebar => PANES.to_owned(),
            None => self.desk.path(),
        }
    }
}
