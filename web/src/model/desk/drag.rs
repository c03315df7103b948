//! A pane or a divider that the pointer holds.

use overpane_shared::pane::PaneId;

use super::Desk;
use super::layout::{Layout, Place};
use super::tree::{Divider, Rect};

/// A press that moves fewer CSS pixels than this is a click.
const SLACK: i32 = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DragHandle {
    Pane(PaneId),
    Divider(Divider),
}

#[derive(Debug)]
pub struct Drag {
    handle: DragHandle,
    start: (i32, i32),
    is_moving: bool,
    target: Option<(Place, Rect)>,
}

impl Drag {
    /// Points are in CSS pixels of the viewport.
    pub fn new(handle: DragHandle, start: (i32, i32)) -> Self {
        Self { handle, start, is_moving: matches!(handle, DragHandle::Divider(_)), target: None }
    }

    /// What is being moved, once the press is more than a click.
    pub fn moving(&self) -> Option<DragHandle> {
        self.is_moving.then_some(self.handle)
    }

    /// Where the pane would go if let go now.
    pub fn target(&self) -> Option<(Place, Rect)> {
        self.target
    }

    /// Notes where the pointer is, which may turn the press into a drag.
    pub fn reach(&mut self, (x, y): (i32, i32)) {
        self.is_moving |= (x - self.start.0).abs().max((y - self.start.1).abs()) >= SLACK;
    }

    /// Moves the divider, or the pane's target, to a point of the stage.
    pub fn move_to(&mut self, point: (f64, f64), layout: &mut Layout) {
        match self.handle {
            DragHandle::Divider(divider) => layout.move_divider(divider.index, divider.part_at(point)),
            DragHandle::Pane(pane) => self.target = layout.drop_at(pane, point).filter(|_| self.is_moving),
        }
    }

    pub fn release(&self, desk: &mut Desk) {
        if let (DragHandle::Pane(pane), Some((place, _))) = (self.handle, self.target)
            && desk.pane(pane).is_some()
        {
            desk.layout.put(pane, place);
        }
    }
}

impl Desk {
    /// Moves a divider by a part of both its halves.
    pub fn nudge_divider(&mut self, index: usize, by: f64) {
        if let Some(divider) = self.arrange().dividers.iter().find(|divider| divider.index == index) {
            self.layout.move_divider(index, divider.part() + by);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{desk, pane};
    use super::*;

    #[test]
    fn a_pane_moves_only_once_the_press_is_more_than_a_click() {
        for (x, shown) in [(SLACK - 1, 1), (SLACK, 2)] {
            let mut desk = desk(vec![pane(1, "a"), pane(2, "b")]);
            let mut drag = Drag::new(DragHandle::Pane(PaneId(1)), (0, 0));
            drag.reach((x, 0));
            drag.move_to((0.1, 0.5), &mut desk.layout);
            drag.release(&mut desk);
            assert_eq!(desk.shown().len(), shown);
        }
    }
}
