//! Tells taps, drags, flicks, long presses and pinches apart. Lengths are CSS pixels, and times are milliseconds.

use super::momentum::Momentum;

/// A finger that rests this long selects.
pub const HOLD_MS: u32 = 450;

/// One that strays less than this has not moved.
const SLACK: f64 = 8.0;

/// The speed of a flick is that of its last stretch of this length.
const RECENT: f64 = 100.0;

pub type Place = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Finger {
    pub id: i32,
    pub place: Place,
    pub time: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Tap,
    Hold(Place),
    /// The finger that held has moved on.
    Select(Place),
    Selected,
    /// The finger has moved by this much.
    Drag(Place),
    Flick(Momentum),
    /// The middle of the two fingers, and their distance as a multiple of what it was at first.
    Pinch(Place, f64),
    Pinched,
}

#[derive(Debug, Default)]
enum Phase {
    /// Also while the fingers that are left of a gesture have yet to lift.
    #[default]
    Over,
    Resting {
        first: Finger,
        held: bool,
    },
    Selecting,
    /// One finger drags. These are its latest places, oldest first.
    Dragging(Vec<Finger>),
    /// Two fingers pinch, and began this far apart.
    Pinching(f64),
}

#[derive(Debug, Default)]
pub struct Fingers {
    down: Vec<Finger>,
    phase: Phase,
}

fn between(from: Place, to: Place) -> Place {
    (to.0 - from.0, to.1 - from.1)
}

fn distance(from: Place, to: Place) -> f64 {
    (to.0 - from.0).hypot(to.1 - from.1)
}

/// By the events' own times, since the timer can overtake them on a busy page.
fn is_long(first: Finger, now: Finger) -> bool {
    now.time - first.time >= HOLD_MS.into()
}

impl Fingers {
    pub fn are_down(&self) -> bool {
        !self.down.is_empty()
    }

    /// A finger that stops a momentum scroll is neither a tap nor a long press.
    pub fn press(&mut self, finger: Finger, stops_glide: bool) -> Option<Step> {
        self.down.push(finger);
        self.phase = match self.down[..] {
            [_] if stops_glide => Phase::Dragging(vec![finger]),
            [_] => Phase::Resting { first: finger, held: false },
            [one, other] => Phase::Pinching(distance(one.place, other.place).max(SLACK)),
            _ => return None,
        };
        self.pinch()
    }

    /// [`HOLD_MS`] have passed since the last press.
    pub fn wait(&mut self) -> Option<Step> {
        let Phase::Resting { first, held } = &mut self.phase else { return None };
        *held = true;
        Some(Step::Hold(first.place))
    }

    pub fn slide(&mut self, finger: Finger) -> Option<Step> {
        let before = std::mem::replace(self.down.iter_mut().find(|each| each.id == finger.id)?, finger);
        match &mut self.phase {
            Phase::Over => None,
            Phase::Resting { first, .. } if distance(first.place, finger.place) < SLACK => None,
            &mut Phase::Resting { first, held } if !(held && is_long(first, finger)) => {
                self.phase = Phase::Dragging(vec![before, finger]);
                Some(Step::Drag(between(first.place, finger.place)))
            }
            Phase::Resting { .. } | Phase::Selecting => {
                self.phase = Phase::Selecting;
                Some(Step::Select(finger.place))
            }
            Phase::Dragging(turn_search) => {
                turn_search.retain(|old| finger.time - old.time <= RECENT || *old == before);
                turn_search.push(finger);
                Some(Step::Drag(between(before.place, finger.place)))
            }
            Phase::Pinching(_) => self.pinch(),
        }
    }

    /// `meant` is false if the system took the finger away.
    pub fn lift(&mut self, finger: Finger, meant: bool) -> Option<Step> {
        self.down.remove(self.down.iter().position(|each| each.id == finger.id)?);
        match std::mem::take(&mut self.phase) {
            Phase::Pinching(_) => Some(Step::Pinched),
            Phase::Selecting => Some(Step::Selected),
            Phase::Resting { first, held: true } if is_long(first, finger) => Some(Step::Selected),
            Phase::Resting { .. } if meant => Some(Step::Tap),
            Phase::Dragging(turn_search) if meant => {
                let (first, last) = (turn_search.first()?, turn_search.last()?);
                let momentum = Momentum::after(between(first.place, last.place), last.time - first.time);
                momentum.filter(|_| finger.time - last.time <= RECENT).map(Step::Flick)
            }
            _ => None,
        }
    }

    fn pinch(&self) -> Option<Step> {
        let (Phase::Pinching(first), [one, other, ..]) = (&self.phase, &self.down[..]) else { return None };
        let middle = (one.place.0.midpoint(other.place.0), one.place.1.midpoint(other.place.1));
        Some(Step::Pinch(middle, distance(one.place, other.place).max(SLACK) / first))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(y: f64, time: f64) -> Finger {
        Finger { id: 1, place: (0.0, y), time }
    }

    fn pressed() -> Fingers {
        let mut fingers = Fingers::default();
        assert_eq!(fingers.press(at(0.0, 0.0), false), None);
        fingers
    }

    #[test]
    fn a_trembling_finger_taps_unless_it_stopped_a_glide_or_was_taken_away() {
        let mut fingers = pressed();
        assert_eq!(fingers.slide(at(5.0, 20.0)), None);
        assert_eq!(fingers.lift(at(5.0, 80.0), true), Some(Step::Tap));
        fingers.press(at(0.0, 100.0), true);
        assert_eq!((fingers.wait(), fingers.lift(at(0.0, 150.0), true)), (None, None));
        assert_eq!(pressed().lift(at(0.0, 80.0), false), None);
    }

    #[test]
    fn a_drag_glides_on_only_if_the_finger_was_moving_as_it_left() {
        for (left_at, glides) in [(50.0, true), (300.0, false)] {
            let mut fingers = pressed();
            assert_eq!(fingers.slide(at(30.0, 20.0)), Some(Step::Drag((0.0, 30.0))));
            assert_eq!(fingers.slide(at(70.0, 40.0)), Some(Step::Drag((0.0, 40.0))));
            assert_eq!(fingers.wait(), None);
            assert_eq!(matches!(fingers.lift(at(70.0, left_at), true), Some(Step::Flick(_))), glides);
        }
    }

    #[test]
    fn a_long_press_selects_and_then_extends() {
        let mut fingers = pressed();
        assert_eq!(fingers.wait(), Some(Step::Hold((0.0, 0.0))));
        assert_eq!(fingers.slide(at(40.0, 600.0)), Some(Step::Select((0.0, 40.0))));
        assert_eq!(fingers.slide(at(2.0, 650.0)), Some(Step::Select((0.0, 2.0))));
        assert_eq!(fingers.lift(at(2.0, 700.0), true), Some(Step::Selected));
    }

    #[test]
    fn events_that_a_busy_page_gets_late_count_by_their_own_time() {
        let (mut tapping, mut dragging) = (pressed(), pressed());
        assert_eq!(tapping.wait(), dragging.wait());
        assert_eq!(tapping.lift(at(0.0, 80.0), true), Some(Step::Tap));
        assert_eq!(dragging.slide(at(40.0, 80.0)), Some(Step::Drag((0.0, 40.0))));
    }

    #[test]
    fn the_finger_that_is_left_of_a_pinch_does_nothing() {
        let (mut fingers, second) = (pressed(), |y| Finger { id: 2, ..at(y, 10.0) });
        assert_eq!(fingers.press(second(100.0), false), Some(Step::Pinch((0.0, 50.0), 1.0)));
        assert_eq!(fingers.slide(second(200.0)), Some(Step::Pinch((0.0, 100.0), 2.0)));
        assert_eq!(fingers.lift(second(200.0), true), Some(Step::Pinched));
        assert_eq!((fingers.slide(at(90.0, 20.0)), fingers.lift(at(90.0, 30.0), true)), (None, None));
        assert!(!fingers.are_down());
    }
}
