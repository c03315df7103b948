//! Decides when this page sets a pane's size.

use overpane_shared::socket::{Driver, Fit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Stance {
    #[default]
    Watching,
    /// A watch has begun, and the server has not yet said who drives.
    Asking,
    /// Nobody drove when the watch began. The page takes over once it has the focus.
    Free,
    Driving,
}

#[derive(Debug, Default)]
pub struct Driving {
    stance: Stance,
    /// The server has yet to say who drove when the watch began.
    answer_due: bool,
    sent: Option<Fit>,
}

impl Driving {
    fn is_driving(&self) -> bool {
        self.stance == Stance::Driving
    }

    /// Whether the size is, or may be about to be, this page's own.
    pub fn expects_to_fit(&self) -> bool {
        matches!(self.stance, Stance::Asking | Stance::Driving)
    }

    pub fn watch_began(&mut self) {
        (self.answer_due, self.sent) = (true, None);
        if !self.is_driving() {
            self.stance = Stance::Asking;
        }
    }

    /// The server forgets a driver that stops watching or loses its connection.
    pub fn watch_ended(&mut self) {
        *self = Self::default();
    }

    /// The person focused the pane or typed in it.
    pub fn take(&mut self) {
        if !self.is_driving() {
            self.sent = None;
        }
        self.stance = Stance::Driving;
    }

    /// The pane has a new process, which knows nothing of this page.
    pub fn restarted(&mut self) {
        self.sent = None;
    }

    pub fn told(&mut self, driver: Driver) {
        let first = std::mem::take(&mut self.answer_due);
        self.stance = match (driver, self.stance) {
            (Driver::You, _) => Stance::Driving,
            // The answer to the watch is older than the request to drive that followed it.
            (_, Stance::Driving) if first => Stance::Driving,
            (Driver::Nobody, Stance::Asking) => Stance::Free,
            // A later `Nobody` comes from `overpane resize`, whose size must stand.
            _ => Stance::Watching,
        };
    }

    /// The fit to send now, if any.
    pub fn due(&mut self, fit: Fit, page_focused: bool) -> Option<Fit> {
        if self.stance == Stance::Free && page_focused {
            self.take();
        }
        (self.is_driving() && self.sent.replace(fit) != Some(fit)).then_some(fit)
    }
}

#[cfg(test)]
mod tests {
    use overpane_shared::geometry::{CellPixels, Size};
    use overpane_shared::palette::Palette;

    use super::*;

    fn sends(driving: &mut Driving, cols: u64, page_focused: bool) -> bool {
        let fit =
            Fit { size: Size::nearest(cols, 24), cell: CellPixels::default(), palette: Palette::dark() };
        driving.due(fit, page_focused).is_some()
    }

    fn watching(driver: Driver) -> Driving {
        let mut driving = Driving::default();
        driving.watch_began();
        driving.told(driver);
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
    fn a_size_set_by_another_stands_until_the_person_acts() {
        let mut driving = watching(Driver::Other);
        for driver in [Driver::Nobody, Driver::Other, Driver::Nobody] {
            driving.told(driver);
            assert!(!sends(&mut driving, 80, true));
            driving.take();
            assert!(sends(&mut driving, 80, true));
        }
    }

    #[test]
    fn crossed_requests_from_two_pages_do_not_start_a_tug_of_war() {
        let mut driving = watching(Driver::Nobody);
        assert!(sends(&mut driving, 80, true));
        driving.told(Driver::Other);
        driving.told(Driver::You);
        assert!(!sends(&mut driving, 80, true));
    }

    #[test]
    fn the_answer_to_a_watch_does_not_undo_a_later_focus() {
        let mut driving = Driving::default();
        driving.watch_began();
        driving.take();
        driving.told(Driver::Other);
        assert!(sends(&mut driving, 80, false));
    }
}
