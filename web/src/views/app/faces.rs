//! Lets the conversations of a split outlast a reload. The address has only the focused pane's.

use crate::dom::Stored;
use crate::model::desk::Desk;
use crate::model::desk::faces::Face;

const READ: Stored = Stored::Tab("overpane.conversations");

#[derive(Default)]
pub struct KeptFaces {
    stored: String,
}

impl KeptFaces {
    /// For the first greeting.
    pub fn restore(desk: &mut Desk) {
        let (stored, focus) = (READ.get().unwrap_or_default(), desk.layout.focus());
        let others = stored.split(' ').filter_map(|id| id.parse().ok()).filter(|pane| Some(*pane) != focus);
        others.for_each(|pane| desk.set_face(pane, Face::Conversation));
    }

    /// Must follow every change of the desk.
    pub fn follow(&mut self, desk: &Desk) {
        let read = desk.shown().into_iter().filter(|pane| desk.face(*pane) == Face::Conversation);
        let read = read.map(|pane| pane.to_string()).collect::<Vec<_>>().join(" ");
        if read != self.stored && READ.set(&read) {
            self.stored = read;
        }
    }
}
