//! The tabs and their splits. A pane is in at most one place, and no tab or half of a split is empty.

use overpane_shared::pane::PaneId;
use serde::{Deserialize, Serialize};

use super::tree::{Arrangement, Axis, Node, Rect, Side};

/// A layout saved with another version is ignored.
const VERSION: u32 = 1;

/// How far one key press moves a divider, in thousandths.
const STEP: i16 = 50;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tab {
    root: Node,
    focus: PaneId,
    /// Only the focused pane shows.
    #[serde(default)]
    zoomed: bool,
}

impl Tab {
    pub fn focus(&self) -> PaneId {
        self.focus
    }

    pub fn panes(&self) -> Vec<PaneId> {
        self.root.arrange().panes.into_iter().map(|(id, _)| id).collect()
    }

    /// The focus goes to whichever pane takes the focused one's room.
    fn keeping(&self, keep: &mut dyn FnMut(PaneId) -> bool) -> Option<Self> {
        let root = self.root.keeping(keep)?;
        let left = root.arrange();
        if root.has(self.focus) {
            return Some(Self { root, focus: self.focus, zoomed: self.zoomed && left.panes.len() > 1 });
        }
        let was = self.root.arrange().rect(self.focus).unwrap_or(Rect::STAGE);
        let heir = left.at((was.x + was.width / 2.0, was.y + was.height / 2.0));
        Some(Self { root, focus: heir.or(left.panes.first().copied())?.0, zoomed: false })
    }
}

/// Where to put a pane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    NewTab,
    Beside(PaneId, Side),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    version: u32,
    tabs: Vec<Tab>,
    active: usize,
}

impl Default for Layout {
    fn default() -> Self {
        Self { version: VERSION, tabs: Vec::new(), active: 0 }
    }
}

impl Layout {
    /// Whatever can be used of a saved layout.
    pub fn load(text: &str) -> Self {
        let saved = serde_json::from_str::<Self>(text).ok();
        let mut layout = saved.filter(|layout| layout.version == VERSION).unwrap_or_default();
        let mut seen = Vec::new();
        layout.retain(&mut |pane| {
            let first = !seen.contains(&pane);
            seen.push(pane);
            first
        });
        layout
    }

    pub fn save(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn tabs(&self) -> &[Tab] {
        &self.tabs
    }

    pub fn focus(&self) -> Option<PaneId> {
        self.tabs.get(self.active).map(Tab::focus)
    }

    pub fn zoomed(&self) -> bool {
        self.tabs.get(self.active).is_some_and(|tab| tab.zoomed)
    }

    /// What is on the stage now.
    pub fn arrange(&self) -> Arrangement {
        match self.tabs.get(self.active) {
            Some(tab) if tab.zoomed => Node::Pane(tab.focus).arrange(),
            Some(tab) => tab.root.arrange(),
            None => Arrangement::default(),
        }
    }

    pub fn retain(&mut self, keep: &mut dyn FnMut(PaneId) -> bool) {
        let kept: Vec<Option<Tab>> = self.tabs.iter().map(|tab| tab.keeping(keep)).collect();
        let before_active = kept.iter().take(self.active).flatten().count();
        self.tabs = kept.into_iter().flatten().collect();
        self.active = before_active.min(self.tabs.len().saturating_sub(1));
    }

    /// What to save, when another page has saved `theirs` since this one was `base`: theirs, with this page's changes.
    pub fn merged(&self, base: &Self, mut theirs: Self) -> Self {
        if theirs == *base || theirs.tabs.is_empty() {
            return self.clone();
        }
        theirs.retain(&mut |pane| base.tab_with(pane).is_none() || self.tab_with(pane).is_some());
        for tab in self.tabs.iter().filter(|tab| base.tabs.iter().all(|old| old.root != tab.root)) {
            // A pane that was only opened here stays where the other page has it.
            let panes = tab.panes();
            if panes.len() > 1 || base.tab_with(tab.focus).is_some() || theirs.tab_with(tab.focus).is_none() {
                theirs.retain(&mut |pane| !panes.contains(&pane));
                theirs.tabs.push(tab.clone());
            }
        }
        if let Some(focus) = self.focus() {
            theirs.show(focus);
            if theirs.zoomed() != self.zoomed() && self.zoomed() != base.zoomed() {
                theirs.toggle_zoom();
            }
        }
        theirs
    }

    pub fn hide(&mut self, pane: PaneId) {
        self.retain(&mut |id| id != pane);
    }

    /// Hides every pane in the tab that has this one.
    pub fn hide_tab(&mut self, pane: PaneId) {
        let panes = self.tab_with(pane).map(|at| self.tabs[at].panes()).unwrap_or_default();
        self.retain(&mut |id| !panes.contains(&id));
    }

    /// Focuses a pane where it is, or else alone in a new tab.
    pub fn show(&mut self, pane: PaneId) {
        self.active = self.tab_with(pane).unwrap_or_else(|| {
            self.tabs.push(Tab { root: Node::Pane(pane), focus: pane, zoomed: false });
            self.tabs.len() - 1
        });
        let tab = &mut self.tabs[self.active];
        tab.zoomed &= tab.focus == pane;
        tab.focus = pane;
    }

    /// Moves a pane and focuses it. If what it should go beside has left, it gets a tab.
    pub fn put(&mut self, pane: PaneId, place: Place) {
        match place {
            Place::Beside(target, _) if target == pane => {}
            Place::Beside(target, side) => {
                self.hide(pane);
                if let Some(at) = self.tab_with(target) {
                    self.tabs[at].root.split(target, side, pane);
                    self.tabs[at].zoomed = false;
                }
            }
            Place::NewTab => self.hide(pane),
        }
        self.show(pane);
    }

    /// Moves these panes to a new tab, in a grid.
    pub fn gather(&mut self, panes: &[PaneId]) {
        let Some(root) = Node::grid(panes) else { return };
        panes.iter().for_each(|pane| self.hide(*pane));
        self.tabs.push(Tab { root, focus: panes[0], zoomed: false });
        self.show(panes[0]);
    }

    /// Replaces every tab by one with these panes in a grid.
    pub fn tile(&mut self, panes: &[PaneId]) {
        let Some(root) = Node::grid(panes) else { return };
        let focus = self.focus().filter(|focus| root.has(*focus)).unwrap_or(panes[0]);
        *self = Self { tabs: vec![Tab { root, focus, zoomed: false }], ..Self::default() };
    }

    pub fn turn_tab(&mut self, by: isize) {
        self.active =
            (self.active as isize + by).checked_rem_euclid(self.tabs.len() as isize).unwrap_or(0) as usize;
    }

    pub fn move_focus(&mut self, side: Side) {
        let tab = self.tabs.get(self.active);
        if let Some(pane) = tab.and_then(|tab| tab.root.arrange().neighbour(tab.focus, side)) {
            self.show(pane);
        }
    }

    pub fn toggle_zoom(&mut self) {
        if let Some(tab) = self.tabs.get_mut(self.active) {
            tab.zoomed = !tab.zoomed && matches!(tab.root, Node::Split { .. });
        }
    }

    /// Grows the focused pane by that many steps, or shrinks it.
    pub fn grow(&mut self, along: Option<Axis>, steps: i16) {
        if let Some(tab) = self.tabs.get_mut(self.active).filter(|tab| !tab.zoomed) {
            tab.root.grow(tab.focus, along, steps * STEP);
        }
    }

    pub fn move_divider(&mut self, index: usize, part: f64) {
        if let Some(tab) = self.tabs.get_mut(self.active) {
            tab.root.move_divider(index, part);
        }
    }

    /// Where a dragged pane would go if let go at a point of the stage, and the room that it would get.
    /// The tab bar is above the stage.
    pub fn drop_at(&self, dragged: PaneId, point: (f64, f64)) -> Option<(Place, Rect)> {
        match self.arrange().at(point) {
            Some((target, _)) if target == dragged => None,
            Some((target, rect)) => {
                let side = rect.nearest_side(point);
                Some((Place::Beside(target, side), rect.half(side)))
            }
            None => (point.0 >= 0.0 && point.1 < 1.0).then_some((Place::NewTab, Rect::STAGE)),
        }
    }

    fn tab_with(&self, pane: PaneId) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.root.has(pane))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: PaneId = PaneId(1);
    const B: PaneId = PaneId(2);
    const C: PaneId = PaneId(3);
    const D: PaneId = PaneId(4);

    /// A on the left, with B above C on the right.
    fn three() -> Layout {
        let mut layout = Layout::default();
        layout.show(A);
        layout.put(B, Place::Beside(A, Side::Right));
        layout.put(C, Place::Beside(B, Side::Below));
        layout
    }

    /// Each pane's box, in hundredths of the stage.
    fn boxes(layout: &Layout) -> Vec<(PaneId, [u8; 4])> {
        let percent =
            |rect: Rect| [rect.x, rect.y, rect.width, rect.height].map(|v| (v * 100.0).round() as u8);
        layout.arrange().panes.into_iter().map(|(id, rect)| (id, percent(rect))).collect()
    }

    #[test]
    fn what_two_pages_have_changed_is_both_kept() {
        let [a, b, c, d] = [1, 2, 3, 4].map(PaneId);
        let mut base = Layout::default();
        base.show(a);
        let (mut theirs, mut own) = (base.clone(), base.clone());
        theirs.put(b, Place::Beside(a, Side::Right));
        own.show(b);
        own.gather(&[c, d]);
        let merged = own.merged(&base, theirs);
        assert_eq!(merged.tabs().iter().map(Tab::panes).collect::<Vec<_>>(), [[a, b], [c, d]]);
        assert_eq!((merged.focus(), own.merged(&base, base.clone())), (Some(c), own));
    }

    #[test]
    fn a_layout_is_saved_as_this_text() {
        let mut layout = three();
        layout.hide(C);
        let text = r#"{"version":1,"tabs":[{"root":{"split":{"axis":"across","share":500,"first":{"pane":"p1"},"second":{"pane":"p2"}}},"focus":"p2","zoomed":false}],"active":0}"#;
        assert_eq!(layout.save(), text);
        assert_eq!(Layout::load(text), layout);
    }

    #[test]
    fn an_unreadable_layout_is_ignored() {
        let newer = three().save().replace(r#""version":1"#, r#""version":2"#);
        for text in ["", "{", "[]", r#"{"version":1,"tabs":[{}],"active":0}"#, &newer, &"[".repeat(100_000)] {
            assert_eq!(Layout::load(text), Layout::default());
        }
    }

    #[test]
    fn a_readable_layout_that_breaks_the_rules_is_mended() {
        let text = three().save().replace(r#"{"pane":"p3"}"#, r#"{"pane":"p1"}"#);
        let layout = Layout::load(&text.replace("500", "60000").replace(r#""active":0"#, r#""active":9"#));
        assert_eq!(boxes(&layout), [(A, [0, 0, 95, 100]), (B, [95, 0, 5, 100])]);
        assert_eq!(layout.focus(), Some(A));
    }

    #[test]
    fn a_pane_that_leaves_hands_its_room_and_the_focus_to_its_sibling() {
        let mut layout = three();
        layout.toggle_zoom();
        assert_eq!(boxes(&layout), [(C, [0, 0, 100, 100])]);
        layout.hide(C);
        assert_eq!(boxes(&layout), [(A, [0, 0, 50, 100]), (B, [50, 0, 50, 100])]);
        assert_eq!(layout.focus(), Some(B));
    }

    #[test]
    fn the_shown_tab_stays_when_an_earlier_one_goes() {
        let mut layout = Layout::default();
        [A, B, C, B].into_iter().for_each(|pane| layout.show(pane));
        layout.hide_tab(A);
        assert_eq!((layout.tabs().len(), layout.focus()), (2, Some(B)));
        layout.turn_tab(-1);
        assert_eq!(layout.focus(), Some(C));
        layout.retain(&mut |_| false);
        layout.turn_tab(1);
        assert_eq!(layout, Layout::default());
    }

    #[test]
    fn the_focus_moves_to_neighbours_and_stops_at_the_edge() {
        let mut layout = three();
        for (side, pane) in
            [(Side::Below, C), (Side::Above, B), (Side::Left, A), (Side::Left, A), (Side::Right, B)]
        {
            layout.move_focus(side);
            assert_eq!(layout.focus(), Some(pane));
        }
    }

    #[test]
    fn resizing_moves_the_right_divider_and_never_hides_a_pane() {
        let mut layout = three();
        layout.grow(None, 2);
        layout.grow(Some(Axis::Across), -1);
        assert_eq!(boxes(&layout)[2], (C, [55, 40, 45, 60]));
        layout.move_divider(1, -3.0);
        layout.move_divider(0, 0.25);
        assert_eq!(boxes(&layout)[1], (B, [25, 0, 75, 5]));
    }

    #[test]
    fn a_dragged_pane_goes_to_the_nearest_edge_or_to_a_tab() {
        let mut layout = three();
        assert_eq!(layout.drop_at(C, (0.7, 0.7)), None);
        assert_eq!(layout.drop_at(C, (-0.1, 0.5)), None);
        assert_eq!(layout.drop_at(C, (0.5, -0.02)), Some((Place::NewTab, Rect::STAGE)));
        layout.put(C, layout.drop_at(C, (0.25, 0.1)).unwrap().0);
        assert_eq!(boxes(&layout), [(C, [0, 0, 50, 50]), (A, [0, 50, 50, 50]), (B, [50, 0, 50, 100])]);
    }

    #[test]
    fn a_pane_meant_for_beside_one_that_left_gets_a_tab() {
        let mut layout = three();
        layout.put(D, Place::Beside(PaneId(9), Side::Left));
        assert_eq!(boxes(&layout), [(D, [0, 0, 100, 100])]);
    }

    #[test]
    fn forty_panes_tile_evenly_and_can_be_saved() {
        let mut layout = three();
        layout.tile(&(1..=40).map(PaneId).collect::<Vec<_>>());
        assert_eq!((boxes(&layout).len(), layout.focus()), (40, Some(C)));
        assert!(boxes(&layout).iter().all(|(_, [.., width, height])| *width >= 14 && *height >= 16));
        assert_eq!(Layout::load(&layout.save()), layout);
    }
}
