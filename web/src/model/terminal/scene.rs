//! Everything that decides a pane's pixels. Comparing two scenes tells what has to be drawn again.

use std::ops::Range;
use std::sync::Arc;

use overpane_shared::geometry::Line;
use overpane_shared::palette::{Palette, Rgb, Slot};
use overpane_shared::row::Row;
use overpane_shared::screen::CursorShape;

use super::buffer::columns_between;
use super::links::Link;
use super::metrics::{Placement, Rect};
use super::view::View;
use super::wrap::Slice;

/// The theme's colours, and those that the program has set over them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Colors {
    pub theme: Palette,
    pub set: Vec<(Slot, Rgb)>,
}

impl Colors {
    pub fn get(&self, slot: Slot) -> Rgb {
        self.set
            .iter()
            .find(|(set, _)| *set == slot)
            .map_or_else(|| self.theme.get(slot), |&(_, color)| color)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caret {
    Block,
    Underline,
    Bar,
    /// The cursor of a pane that does not have the focus.
    Hollow,
}

/// A row and what is laid over it, by columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Strip {
    pub line: Line,
    /// `None` until it has been fetched.
    pub row: Option<Arc<Row>>,
    pub selected: Range<u16>,
    /// The columns of each search match, and whether it is the current one.
    pub matches: Vec<(Range<u16>, bool)>,
    pub link: Range<u16>,
    pub caret: Option<(u16, Caret)>,
}

/// What the page knows of a pane, besides its view.
pub struct Setting<'a> {
    pub placement: Placement,
    pub theme: Palette,
    pub running: bool,
    pub focused: bool,
    pub link: Option<&'a Link>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scene {
    pub placement: Placement,
    pub colors: Colors,
    pub cols: u16,
    /// How many pixels of the first strip are scrolled out of sight.
    pub overhang: i32,
    pub strips: Vec<Strip>,
}

impl Scene {
    pub fn new(view: &View, setting: &Setting) -> Self {
        let head = view.buffer.head();
        let caret = match head.cursor.shape {
            CursorShape::Hidden => None,
            _ if !setting.running => None,
            _ if !setting.focused => Some(Caret::Hollow),
            CursorShape::Block => Some(Caret::Block),
            CursorShape::Underline => Some(Caret::Underline),
            CursorShape::Bar => Some(Caret::Bar),
        };
        let strip = |slice: Slice| Strip {
            line: slice.start.line,
            selected: view.selection.as_ref().map_or(0..0, |it| slice.columns(|line| it.columns(line))),
            matches: view.matches.as_ref().map(|matches| matches.on(&slice)).unwrap_or_default(),
            link: setting.link.map_or(0..0, |link| slice.columns(|line| columns_between(&link.points, line))),
            caret: caret.and_then(|caret| Some((view.cursor_in(&slice)?, caret))),
            row: slice.row,
        };
        Self {
            placement: setting.placement,
            colors: Colors { theme: setting.theme, set: head.colors.clone() },
            cols: view.size().cols(),
            overhang: (view.overhang() * f64::from(setting.placement.metrics.height)).round() as i32,
            strips: view.slices().into_iter().map(strip).collect(),
        }
    }

    /// Whether equal strips look the same in both scenes.
    pub fn is_styled_like(&self, other: &Self) -> bool {
        self.placement == other.placement && self.colors == other.colors && self.cols == other.cols
    }

    /// The top of a strip on the page.
    pub fn top_of(&self, strip: usize) -> i32 {
        self.placement.grid.y - self.overhang + strip as i32 * self.placement.metrics.height
    }

    /// The strips and the pixels that differ from what `old` drew, if any do.
    pub fn damage(&self, old: Option<&Self>) -> Option<(Range<usize>, Rect)> {
        let in_place = |old: &&Self| {
            self.is_styled_like(old) && self.overhang == old.overhang && self.strips.len() == old.strips.len()
        };
        let Some(old) = old.filter(in_place) else {
            return Some((0..self.strips.len(), self.placement.outer));
        };
        let mut changed = (0..self.strips.len()).filter(|&index| self.strips[index] != old.strips[index]);
        let first = changed.next()?;
        let end = changed.next_back().unwrap_or(first) + 1;
        Some((first..end, self.text_area().between(self.top_of(first), self.top_of(end))))
    }

    /// Where glyphs may show. It takes in the side margins, which italics lean into.
    pub fn text_area(&self) -> Rect {
        self.placement.outer.between(self.placement.grid.y, self.placement.grid.bottom())
    }
}

#[cfg(test)]
impl Scene {
    /// A focused pane in the dark theme, with cells of 8 by 17.
    pub fn sample(frame: overpane_shared::screen::Frame) -> Self {
        let metrics = super::metrics::Metrics::sample(1.0);
        let placement = Placement::new(Rect::new(0, 0, 400, 300), 1.0, metrics, frame.head.size, true);
        let mut view = View::default();
        view.frame(frame).unwrap();
        Self::new(
            &view,
            &Setting { placement, theme: Palette::dark(), running: true, focused: true, link: None },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::super::fixtures::frame;
    use super::*;

    #[test]
    fn only_what_changed_is_drawn_again() {
        let old = Scene::sample(frame(0, &["a", "b", "c"]));
        assert_eq!(old.damage(Some(&old)), None);
        let mut new = Scene::sample(frame(0, &["a", "bx", "c"]));
        assert_eq!(new.damage(Some(&old)), Some((1..2, Rect::new(0, 21, 400, 17))));
        new.colors.theme = Palette::light();
        assert_eq!(new.damage(Some(&old)), Some((0..3, Rect::new(0, 0, 400, 300))));
    }
}
