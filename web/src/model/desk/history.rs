//! Decides which changes of the address get an entry in the browser's history.

use overpane_shared::pane::PaneId;

#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    /// Back is to lead to the old address.
    Push,
    Replace,
}

#[derive(Debug, Default)]
pub struct History {
    /// The person has gone somewhere since the address was last set.
    has_stepped: bool,
    /// The panes that were on the stage then. A move of the focus among them is no step.
    shown: Vec<PaneId>,
}

impl History {
    pub fn note_step(&mut self) {
        self.has_stepped = true;
    }

    /// Back and Forward have their entries already.
    pub fn forget_step(&mut self) {
        self.has_stepped = false;
    }

    /// Says how the address is to go from `old` to `new`, now that these panes are on the stage.
    pub fn follow(&mut self, old: &str, new: &str, shown: Vec<PaneId>) -> Option<Entry> {
        let is_among_panes = [old, new].iter().all(|path| path.starts_with("/pane/")) && shown == self.shown;
        let is_a_step = std::mem::take(&mut self.has_stepped) && !is_among_panes && old != "/";
        self.shown = shown;
        (old != new).then_some(if is_a_step { Entry::Push } else { Entry::Replace })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_persons_own_steps_to_other_panes_or_views_can_be_gone_back_from() {
        let mut history = History::default();
        let mut step = |old, new, shown: &[u32]| {
            history.note_step();
            history.follow(old, new, shown.iter().copied().map(PaneId).collect())
        };
        assert_eq!(step("/", "/pane/p1", &[1, 2]), Some(Entry::Replace));
        assert_eq!(step("/pane/p1", "/pane/p2", &[1, 2]), Some(Entry::Replace));
        assert_eq!(step("/pane/p2", "/pane/p3", &[3]), Some(Entry::Push));
        assert_eq!(step("/pane/p3", "/pane/p3", &[3]), None);
        assert_eq!(history.follow("/pane/p3", "/inbox", vec![]), Some(Entry::Replace));
    }
}
