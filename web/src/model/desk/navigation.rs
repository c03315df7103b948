//! The changes of view that depend on the panes, the person's rights or the screen's size.

use overpane_shared::pane::PaneId;
use overpane_shared::people::Right;

use super::Desk;
use super::route::{NO_TASK, Route};
use super::view::View;
use super::work::TaskPanel;

impl Desk {
    pub fn route(&self) -> Route {
        match self.route_of(self.view) {
            Route::Pane(pane) if self.face(pane) != self.usual_face(pane) => {
                Route::Face(pane, self.face(pane))
            }
            route => route,
        }
    }

    /// Changes when the person goes elsewhere. Unlike the address, it outlasts a change of the screen's size.
    pub fn location(&self) -> String {
        self.route_of(self.view.without_pane_list()).path()
    }

    fn route_of(&self, view: View) -> Route {
        match (view, self.layout.focus()) {
            (View::Replay(pane), focus) if focus == Some(pane) => Route::View(view),
            (View::Terminals | View::Replay(_), focus) => focus.map_or(Route::HOME, Route::Pane),
            _ => Route::View(view),
        }
    }

    /// Shows what an address names, or else the terminals and the reason.
    pub fn visit(&mut self, path: &str) {
        let view = Route::parse(path, &self.panes).and_then(|route| self.enter(route));
        self.view = view.unwrap_or_else(|why| {
            self.fail(why);
            View::Terminals
        });
    }

    /// Focuses the route's pane, and gives the view that this person gets for it on this screen.
    fn enter(&mut self, route: Route) -> Result<View, String> {
        let home = if self.narrow { View::Inbox(None) } else { View::Terminals };
        Ok(match route {
            Route::Pane(pane) => {
                self.layout.show(pane);
                View::Terminals
            }
            Route::Face(pane, face) => {
                self.layout.show(pane);
                self.set_face(pane, face);
                View::Terminals
            }
            Route::View(View::Replay(pane)) => {
                self.layout.show(pane);
                if self.you.may(Right::ReadHistory) { View::Replay(pane) } else { View::Terminals }
            }
            Route::View(View::Task(panel)) => {
                let may_exist = self.projects.is_none() || self.task(panel.task).is_some();
                if !may_exist || !self.you.may(Right::Operate) {
                    return Err(NO_TASK.to_owned());
                }
                View::Task(TaskPanel { wide: self.view.task_panel().is_some_and(|old| old.wide), ..panel })
            }
            Route::View(View::PaneList(_)) if !self.narrow => home,
            Route::View(View::Terminals)
            | Route::Spending
            | Route::Activity
            | Route::Timeline
            | Route::Wall => home,
            Route::View(view) => view,
        })
    }

    /// Puts a pane's terminal on screen and focuses it, if the pane exists.
    pub fn show(&mut self, pane: PaneId) {
        if self.pane(pane).is_some() {
            self.view.show_terminals();
            self.close_covering_app();
            self.layout.show(pane);
            self.follow_with_task_panel();
        }
    }

    /// Goes back to the list of panes or the inbox, whichever a narrow screen showed last.
    pub fn go_back(&mut self) {
        if self.narrow && self.came_from_list { self.view.open_pane_list() } else { self.view.open_inbox() }
    }

    /// On a narrow screen the sidebar is the list of panes.
    pub fn has_sidebar(&self) -> bool {
        if self.narrow { self.view.is_pane_list() } else { !self.is_sidebar_hidden }
    }

    pub fn toggle_sidebar(&mut self) {
        match self.view {
            _ if !self.narrow => self.is_sidebar_hidden ^= true,
            View::PaneList(_) => self.view.open_inbox(),
            _ => self.view.open_pane_list(),
        }
    }

    /// Closes a sidebar that lies over what the person has just chosen.
    pub fn uncover(&mut self) {
        self.is_sidebar_hidden |= self.upright;
    }

    /// The sidebar is open by default only where it takes no room that the terminals need.
    pub fn fit_screen(&mut self, narrow: bool, upright: bool) {
        let upright = upright && !narrow;
        if (narrow, upright) != (self.narrow, self.upright) {
            (self.narrow, self.upright, self.is_sidebar_hidden) = (narrow, upright, narrow || upright);
            self.view = self.view.without_pane_list();
        }
    }

    /// Must follow every change. A replay ends when its pane loses the focus, and a narrow screen with no
    /// pane to show lists them.
    pub fn settle_view(&mut self) {
        self.settle_faces();
        let focus = self.layout.focus();
        if matches!(self.view, View::Replay(pane) if Some(pane) != focus) {
            self.view.close_replay();
        }
        if !self.narrow || !self.greeted {
            return;
        }
        if self.view.is_inbox() {
            self.came_from_list = self.view.is_pane_list();
        } else if self.view == View::Terminals && focus.is_none() {
            self.view.open_pane_list();
        }
    }

    /// Forgets all that the server has told.
    pub fn sign_out(&mut self) {
        *self = Self { is_sidebar_hidden: self.is_sidebar_hidden, ..Self::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::{desk, pane};
    use super::*;

    fn two_panes(narrow: bool, upright: bool) -> Desk {
        let mut desk = desk(vec![pane(1, "one"), pane(2, "two")]);
        desk.fit_screen(narrow, upright);
        desk
    }

    #[test]
    fn every_view_is_found_again_by_its_address() {
        let mut desk = two_panes(false, false);
        for path in
            ["/task/7/changes", "/pane/p1/replay", "/inbox", "/task/7/about", "/pane/p2", "/task/3/files"]
        {
            desk.visit(path);
            assert_eq!(desk.route().path(), path);
        }
        assert!(desk.toasts.shown().is_empty());
        desk.visit("/task/x/files");
        assert_eq!((desk.route(), desk.toasts.shown().len()), (Route::Pane(PaneId(2)), 1));
    }

    #[test]
    fn a_replay_ends_when_its_pane_loses_the_focus() {
        let mut desk = two_panes(false, false);
        desk.visit("/pane/p1/replay");
        desk.settle_view();
        assert_eq!((desk.view, desk.shown()), (View::Replay(PaneId(1)), vec![]));
        desk.remove(PaneId(1));
        desk.settle_view();
        assert_eq!(desk.shown(), [PaneId(2)]);
    }

    #[test]
    fn a_narrow_screen_goes_back_to_where_the_pane_was_chosen() {
        let mut desk = two_panes(true, false);
        for path in ["/panes", "/inbox"] {
            desk.visit(path);
            desk.settle_view();
            desk.show(PaneId(1));
            desk.settle_view();
            assert!(!desk.has_sidebar());
            desk.go_back();
            assert_eq!(desk.route().path(), path);
        }
    }

    #[test]
    fn only_a_narrow_screen_has_the_list_of_panes() {
        let mut desk = two_panes(true, false);
        desk.layout.hide(PaneId(2));
        desk.settle_view();
        let location = desk.location();
        assert!(desk.view.is_pane_list() && desk.has_sidebar());
        desk.fit_screen(false, false);
        assert_eq!((desk.view, desk.has_sidebar(), desk.location()), (View::Inbox(None), true, location));
        desk.visit("/panes");
        assert_eq!(desk.view, View::Terminals);
    }

    #[test]
    fn a_choice_closes_the_sidebar_only_where_it_covers_the_panes() {
        let (mut wide, mut upright) = (two_panes(false, false), two_panes(false, true));
        upright.toggle_sidebar();
        assert!(upright.has_sidebar());
        [&mut wide, &mut upright].into_iter().for_each(Desk::uncover);
        assert_eq!((wide.has_sidebar(), upright.has_sidebar()), (true, false));
    }
}
