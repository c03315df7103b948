//! One tab's panes as a tree of splits, and where each lands on the stage.

use overpane_shared::pane::PaneId;
use serde::{Deserialize, Serialize};

/// Shares are in thousandths.
const WHOLE: u16 = 1000;

/// A divider stops short of the edge, so that neither side can be lost.
const LEAST: u16 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Axis {
    /// Side by side.
    Across,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
    Above,
    Below,
}

impl Side {
    pub fn axis(self) -> Axis {
        if matches!(self, Self::Left | Self::Right) { Axis::Across } else { Axis::Down }
    }

    pub fn is_first(self) -> bool {
        matches!(self, Self::Left | Self::Above)
    }
}

/// A part of the stage, whose own sides are 1 long.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub const STAGE: Self = Self { x: 0.0, y: 0.0, width: 1.0, height: 1.0 };

    pub fn half(self, side: Side) -> Self {
        self.cut(side.axis(), WHOLE / 2)[usize::from(!side.is_first())]
    }

    /// Where a point is, with this box's own sides as 1.
    pub fn locate(self, (x, y): (f64, f64)) -> (f64, f64) {
        ((x - self.x) / self.width, (y - self.y) / self.height)
    }

    pub fn contains(self, point: (f64, f64)) -> bool {
        let (x, y) = self.locate(point);
        (0.0..1.0).contains(&x) && (0.0..1.0).contains(&y)
    }

    pub fn nearest_side(self, point: (f64, f64)) -> Side {
        let (x, y) = self.locate(point);
        match (x < y, x < 1.0 - y) {
            (true, true) => Side::Left,
            (true, false) => Side::Below,
            (false, true) => Side::Above,
            (false, false) => Side::Right,
        }
    }

    fn cut(self, axis: Axis, share: u16) -> [Self; 2] {
        let part = f64::from(share) / f64::from(WHOLE);
        let (width, height) = (self.width * part, self.height * part);
        match axis {
            Axis::Across => {
                [Self { width, ..self }, Self { x: self.x + width, width: self.width - width, ..self }]
            }
            Axis::Down => {
                [Self { height, ..self }, Self { y: self.y + height, height: self.height - height, ..self }]
            }
        }
    }
}

/// The line between the halves of a split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Divider {
    /// The divider's place among the tab's splits, parents first.
    pub index: usize,
    pub axis: Axis,
    /// Both halves together.
    pub within: Rect,
    /// The half that starts at the line.
    pub second: Rect,
}

impl Divider {
    /// The first half's part of the room, were the line at a point of the stage.
    pub fn part_at(&self, point: (f64, f64)) -> f64 {
        let (across, down) = self.within.locate(point);
        if self.axis == Axis::Across { across } else { down }
    }

    pub fn part(&self) -> f64 {
        self.part_at((self.second.x, self.second.y))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrangement {
    /// The panes are in reading order.
    pub panes: Vec<(PaneId, Rect)>,
    pub dividers: Vec<Divider>,
}

impl Arrangement {
    pub fn rect(&self, pane: PaneId) -> Option<Rect> {
        self.panes.iter().find(|(id, _)| *id == pane).map(|(_, rect)| *rect)
    }

    pub fn at(&self, point: (f64, f64)) -> Option<(PaneId, Rect)> {
        self.panes.iter().copied().find(|(_, rect)| rect.contains(point))
    }

    /// The pane across the middle of one of this pane's sides.
    pub fn neighbour(&self, pane: PaneId, side: Side) -> Option<PaneId> {
        const JUST: f64 = 1e-9;
        let rect = self.rect(pane)?;
        let (x, y) = (rect.x + rect.width / 2.0 - JUST, rect.y + rect.height / 2.0 - JUST);
        let beyond = match side {
            Side::Left => (rect.x - JUST, y),
            Side::Right => (rect.x + rect.width + JUST, y),
            Side::Above => (x, rect.y - JUST),
            Side::Below => (x, rect.y + rect.height + JUST),
        };
        self.at(beyond).map(|(id, _)| id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    Pane(PaneId),
    Split { axis: Axis, share: u16, first: Box<Node>, second: Box<Node> },
}

impl Node {
    fn join(axis: Axis, share: u16, first: Self, second: Self) -> Self {
        let share = share.clamp(LEAST, WHOLE - LEAST);
        Self::Split { axis, share, first: Box::new(first), second: Box::new(second) }
    }

    /// Equal panes in rows, as close to a square as their number allows.
    pub fn grid(panes: &[PaneId]) -> Option<Self> {
        fn even(axis: Axis, nodes: &[Node]) -> Option<Node> {
            if nodes.len() < 2 {
                return nodes.first().cloned();
            }
            let (first, second) = nodes.split_at(nodes.len() / 2);
            let share = (usize::from(WHOLE) * first.len() / nodes.len()) as u16;
            Some(Node::join(axis, share, even(axis, first)?, even(axis, second)?))
        }
        let leaves: Vec<Self> = panes.iter().copied().map(Self::Pane).collect();
        let columns = panes.len().saturating_sub(1).isqrt() + 1;
        even(
            Axis::Down,
            &leaves.chunks(columns).filter_map(|row| even(Axis::Across, row)).collect::<Vec<_>>(),
        )
    }

    pub fn has(&self, pane: PaneId) -> bool {
        match self {
            Self::Pane(id) => *id == pane,
            Self::Split { first, second, .. } => first.has(pane) || second.has(pane),
        }
    }

    pub fn arrange(&self) -> Arrangement {
        let mut arrangement = Arrangement::default();
        self.place(Rect::STAGE, &mut arrangement);
        arrangement
    }

    fn place(&self, within: Rect, out: &mut Arrangement) {
        match self {
            Self::Pane(id) => out.panes.push((*id, within)),
            Self::Split { axis, share, first, second } => {
                let halves = within.cut(*axis, *share);
                out.dividers.push(Divider {
                    index: out.dividers.len(),
                    axis: *axis,
                    within,
                    second: halves[1],
                });
                first.place(halves[0], out);
                second.place(halves[1], out);
            }
        }
    }

    /// The tree with only the panes to keep. A half that is left alone takes its whole split.
    pub fn keeping(&self, keep: &mut dyn FnMut(PaneId) -> bool) -> Option<Self> {
        match self {
            Self::Pane(id) => keep(*id).then_some(Self::Pane(*id)),
            Self::Split { axis, share, first, second } => match (first.keeping(keep), second.keeping(keep)) {
                (Some(first), Some(second)) => Some(Self::join(*axis, *share, first, second)),
                (first, second) => first.or(second),
            },
        }
    }

    /// Gives half of `target`'s room to `pane`.
    pub fn split(&mut self, target: PaneId, side: Side, pane: PaneId) {
        match self {
            Self::Pane(id) if *id == target => {
                let (first, second) = if side.is_first() { (pane, target) } else { (target, pane) };
                *self = Self::join(side.axis(), WHOLE / 2, Self::Pane(first), Self::Pane(second));
            }
            Self::Pane(_) => {}
            Self::Split { first, second, .. } => {
                first.split(target, side, pane);
                second.split(target, side, pane);
            }
        }
    }

    /// Puts a divider that far along its split, from 0 to 1.
    pub fn move_divider(&mut self, index: usize, part: f64) {
        let mut waiting = vec![self];
        let mut passed = 0;
        while let Some(node) = waiting.pop() {
            let Self::Split { share, first, second, .. } = node else { continue };
            if passed == index {
                *share = ((part * f64::from(WHOLE)).round() as u16).clamp(LEAST, WHOLE - LEAST);
                return;
            }
            passed += 1;
            waiting.extend([&mut **second, &mut **first]);
        }
    }

    /// Moves the pane's innermost divider, on that axis if one is given. Says whether there was one.
    pub fn grow(&mut self, pane: PaneId, along: Option<Axis>, by: i16) -> bool {
        let Self::Split { axis, share, first, second } = self else { return false };
        let (half, outward) = if first.has(pane) { (first, by) } else { (second, -by) };
        if half.grow(pane, along, by) {
            return true;
        }
        let moves = along.is_none_or(|along| along == *axis);
        if moves {
            *share = share.saturating_add_signed(outward).clamp(LEAST, WHOLE - LEAST);
        }
        moves
    }
}
