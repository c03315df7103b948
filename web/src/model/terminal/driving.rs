//! Decides when this page sets a pane's size.

use overpane_shared::pane::PaneId;
use overpane_shared::socket::{Driver, Fit, Request};

/// In milliseconds. A page that drove a pane has this long to come back from a reload before another takes over.
pub const GRACE: f64 = 5000.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum DriverState {
    #[default]
    Watching,
    /// A watch has begun, and the server has not yet said who drives.
    Asking,
    /// Nobody drives. The page takes over once it has the focus.
    Free,
    /// A command has set the size, which stands until the person focuses the pane or types.
    Dismissed,
    Driving,
}

#[derive(Debug, Default)]
pub struct Driving {
    state: DriverState,
    /// The server has yet to say who drove when the watch began.
    answer_due: bool,
    sent: Option<Fit>,
    /// The next request takes the pane from whoever has it.
    is_deliberate: bool,
    /// Another page drove it when this one last heard.
    had_driver: bool,
    /// This page drove it when its connection ended.
    drove: bool,
    /// Until this time, getting the focus does not begin to drive a free pane.
    waits_until: f64,
    /// The person may only watch.
    pub is_read_only: bool,
}

impl Driving {
    fn is_driving(&self) -> bool {
        self.state == DriverState::Driving
    }

    /// Whether the size is, or may be about to be, this page's own.
    pub fn expects_to_fit(&self) -> bool {
        matches!(self.state, DriverState::Asking | DriverState::Driving)
    }

    /// Whether the size is another page's, or a command's.
    pub fn is_set_elsewhere(&self) -> bool {
        self.had_driver || self.state == DriverState::Dismissed
    }

    pub fn watch_began(&mut self) {
        (self.answer_due, self.sent) = (true, None);
        if !self.is_driving() {
            self.state = DriverState::Asking;
        }
    }

    /// The other page may have lost its connection too, and come back a little later.
    pub fn connection_ended(&mut self) {
        let (had_driver, drove) = (self.had_driver, self.drove || self.is_driving());
        *self = Self { is_read_only: self.is_read_only, had_driver, drove, ..Self::default() };
    }

    /// The server forgets a driver that stops watching.
    pub fn watch_ended(&mut self) {
        *self = Self { is_read_only: self.is_read_only, ..Self::default() };
    }

    /// Looking at a pane never takes it from another page.
    pub fn focused(&mut self) {
        if self.state == DriverState::Dismissed {
            self.state = DriverState::Free;
        }
    }

    /// The person has asked to drive.
    pub fn take_over(&mut self) {
        (self.state, self.sent, self.is_deliberate, self.is_read_only) =
            (DriverState::Driving, None, true, false);
    }

    /// Keys never take the pane from another page.
    pub fn typed(&mut self) {
        if matches!(self.state, DriverState::Free | DriverState::Dismissed) {
            (self.state, self.sent) = (DriverState::Driving, None);
        }
    }

    /// The pane has a new process, which knows nothing of this page.
    pub fn restarted(&mut self) {
        self.sent = None;
    }

    pub fn told(&mut self, driver: Driver, now: f64) {
        if std::mem::replace(&mut self.had_driver, driver == Driver::Other) && driver == Driver::Nobody {
            self.waits_until = now + GRACE;
        }
        let first = std::mem::take(&mut self.answer_due);
        let drove = std::mem::take(&mut self.drove);
        self.state = match (driver, self.state) {
            // With or without the focus, since the pane is still of its size.
            (Driver::Nobody, _) if drove && !self.is_read_only => DriverState::Driving,
            (Driver::You, _) => DriverState::Driving,
            // The answer to the watch is older than the request to drive that followed it.
            (_, DriverState::Driving) if first => DriverState::Driving,
            (Driver::Nobody, _) => DriverState::Free,
            (Driver::Dismissed, _) => DriverState::Dismissed,
            (Driver::Other, _) => DriverState::Watching,
        };
    }

    /// The request to send now, if any.
    pub fn due(&mut self, pane: PaneId, fit: Fit, page_focused: bool, now: f64) -> Option<Request> {
        if self.state == DriverState::Free && page_focused && !self.is_read_only && now >= self.waits_until {
            self.typed();
        }
        (self.is_driving() && self.sent.replace(fit) != Some(fit)).then(|| {
            match std::mem::take(&mut self.is_deliberate) {
                true => Request::TakeOver { pane, fit },
                false => Request::Drive { pane, fit },
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::geometry::{CellPixels, Size};
    use overpane_shared::palette::Palette;

    use super::*;

    fn request(driving: &mut Driving, cols: u64, page_focused: bool) -> Option<Request> {
        let fit =
            Fit { size: Size::nearest(cols, 24), cell: CellPixels::default(), palette: Palette::dark() };
        driving.due(PaneId(1), fit, page_focused, 0.0)
    }

    fn sends(driving: &mut Driving, cols: u64, page_focused: bool) -> bool {
        request(driving, cols, page_focused).is_some()
    }

    fn watching(driver: Driver) -> Driving {
        let mut driving = Driving::default();
        driving.watch_began();
        driving.told(driver, -GRACE);
        driving
    }

    #[test]
    fn a_free_pane_is_taken_once_the_page_has_focus_and_follows_its_box() {
        let mut driving = watching(Driver::Nobody);
        let steps = [(80, false), (80, true), (80, true), (90, false)];
        assert_eq!(
            steps.map(|(cols, focused)| sends(&mut driving, cols, focused)),
            [false, true, false, true]
        );
    }

    #[test]
    fn a_key_takes_a_pane_from_a_command_and_never_from_another_page() {
        let taken = [Driver::Dismissed, Driver::Other].map(|driver| {
            let mut driving = watching(driver);
            assert!(driving.is_set_elsewhere() && !sends(&mut driving, 80, true));
            driving.typed();
            sends(&mut driving, 80, true)
        });
        assert_eq!(taken, [true, false]);
    }

    #[test]
    fn a_driver_that_reloads_or_reconnects_finds_its_pane_free() {
        for reconnects in [false, true] {
            let mut driving = watching(Driver::Other);
            if reconnects {
                driving.connection_ended();
                driving.watch_began();
            }
            driving.told(Driver::Nobody, 0.0);
            assert!(!sends(&mut driving, 80, true));
        }
    }

    #[test]
    fn a_driver_goes_on_after_an_outage_with_no_focus_unless_another_has_begun() {
        let taken = [Driver::Nobody, Driver::Other].map(|driver| {
            let mut driving = watching(Driver::You);
            driving.connection_ended();
            driving.watch_began();
            driving.told(driver, 0.0);
            sends(&mut driving, 80, false)
        });
        assert_eq!(taken, [true, false]);
    }

    #[test]
    fn the_focus_takes_a_pane_from_a_command_but_from_another_page_only_once_that_has_left() {
        let taken_by_focus = [Driver::Dismissed, Driver::Other].map(|driver| {
            let mut driving = watching(driver);
            driving.focused();
            sends(&mut driving, 80, true)
        });
        assert_eq!(taken_by_focus, [true, false]);
        let mut driving = watching(Driver::Other);
        driving.told(Driver::Nobody, -GRACE);
        assert!(sends(&mut driving, 80, true));
    }

    #[test]
    fn a_barred_page_takes_nothing_and_only_the_request_for_a_click_is_deliberate() {
        let mut driving = Driving { is_read_only: true, ..watching(Driver::Nobody) };
        assert!(!sends(&mut driving, 80, true));
        driving.take_over();
        assert!(matches!(request(&mut driving, 80, true), Some(Request::TakeOver { .. })));
        assert!(matches!(request(&mut driving, 90, true), Some(Request::Drive { .. })));
    }

    #[test]
    fn crossed_requests_from_two_pages_do_not_start_a_tug_of_war() {
        let mut driving = watching(Driver::Nobody);
        assert!(sends(&mut driving, 80, true));
        driving.told(Driver::Other, -GRACE);
        driving.told(Driver::You, -GRACE);
        assert!(!sends(&mut driving, 80, true));
    }

    #[test]
    fn the_answer_to_a_watch_does_not_undo_a_later_takeover() {
        let mut driving = Driving::default();
        driving.watch_began();
        driving.take_over();
        driving.told(Driver::Other, -GRACE);
        assert!(sends(&mut driving, 80, false));
    }
}
