//! Shows the panes that a colleague has on screen, and gives the person's own layout back afterwards.

use overpane_shared::pane::PaneId;
use overpane_shared::presence::Visitor;

use crate::model::desk::Desk;
use crate::model::desk::layout::Layout;
use crate::model::desk::toasts::Tone;

#[derive(Clone, Debug, PartialEq)]
pub struct Following {
    pub name: String,
    own: Layout,
    /// What the colleague was last seen to show, and their focus.
    view: Option<(Vec<PaneId>, PaneId)>,
}

impl Desk {
    /// A narrow page shows only the pane that has their focus.
    pub fn follow(&mut self, name: String, is_narrow: bool) {
        self.stop_following(None);
        self.following = Some(Following { name, own: self.layout.clone(), view: None });
        self.view.close_inbox();
        self.keep_up(is_narrow);
    }

    /// The person's own layout comes back, with a pane to stay at.
    pub fn stop_following(&mut self, stay: Option<PaneId>) {
        let Some(Following { mut own, .. }) = self.following.take() else { return };
        own.retain(&mut |pane| self.pane(pane).is_some());
        stay.into_iter().for_each(|pane| own.show(pane));
        self.layout = own;
    }

    pub fn meet(&mut self, visitors: Vec<Visitor>, is_narrow: bool) {
        self.visitors = visitors;
        self.keep_up(is_narrow);
    }

    fn keep_up(&mut self, is_narrow: bool) {
        let Some(name) = self.following.as_ref().map(|following| following.name.clone()) else { return };
        let devices = self.visitors.iter().filter(|other| other.name == name);
        let Some(leader) = devices.max_by_key(|device| (device.focus.is_some(), device.is_active())) else {
            self.stop_following(self.layout.focus());
            return self.toasts.add(Tone::Passing, None, format!("{name} has left, so you follow nobody."));
        };
        let Some(focus) = leader.focus.filter(|focus| self.pane(*focus).is_some()) else { return };
        let is_shown = |pane: &PaneId| *pane == focus || !is_narrow && self.pane(*pane).is_some();
        let panes: Vec<_> = leader.watching.iter().copied().filter(is_shown).collect();
        let view = Some((panes.clone(), focus));
        if let Some(following) = self.following.as_mut().filter(|following| following.view != view) {
            following.view = view;
            self.layout.tile(&panes);
            self.layout.show(focus);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::presence::tests::visitor;
    use super::*;
    use crate::model::desk::tests::{desk, pane};

    fn following(is_narrow: bool) -> Desk {
        let mut desk = desk(vec![pane(1, "a"), pane(2, "b"), pane(3, "c")]);
        let idle = Visitor { present: false, ..visitor("guest", &[3]) };
        desk.meet(vec![visitor("guest", &[2, 1]), idle], is_narrow);
        desk.follow("guest".into(), is_narrow);
        desk
    }

    fn view(desk: &Desk) -> (Vec<u32>, u32) {
        (desk.shown().iter().map(|pane| pane.0).collect(), desk.layout.focus().unwrap().0)
    }

    #[test]
    fn the_view_is_that_of_their_active_device_and_stays_while_they_show_nothing() {
        assert_eq!(view(&following(true)), (vec![1], 1));
        let mut desk = following(false);
        assert_eq!(view(&desk), (vec![1, 2], 1));
        desk.meet(vec![visitor("guest", &[2])], false);
        desk.meet(vec![visitor("guest", &[])], false);
        assert_eq!(view(&desk), (vec![2], 2));
        desk.stop_following(None);
        assert_eq!((view(&desk), desk.layout.tabs().len()), ((vec![3], 3), 1));
    }

    #[test]
    fn when_they_leave_the_page_says_so_and_stays_at_the_pane() {
        let mut desk = following(false);
        desk.remove(PaneId(3));
        desk.meet(vec![], false);
        assert_eq!((view(&desk), desk.layout.tabs().len(), &desk.following), ((vec![1], 1), 1, &None));
        assert!(desk.toasts.shown()[0].text.starts_with("guest has left"));
    }
}
