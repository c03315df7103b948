//! Carries a view's points through a resize of its pane, which numbers all rows anew.

use overpane_shared::geometry::{Epoch, Point};
use overpane_shared::screen::{Frame, FrameError};
use overpane_shared::search::{Locate, Located};

use super::buffer::Buffer;

/// In milliseconds. With no answer by then, the view lets go of its points.
const PATIENCE: f64 = 3000.0;

/// Until it is over the view goes on showing the old rows, so that nothing jumps.
#[derive(Debug, Default)]
pub struct Relocation {
    /// The pane as it is now.
    next: Buffer,
    /// The points that were asked about, and when.
    asked: Option<(Vec<Point>, f64)>,
    answer: Option<Located>,
}

pub enum Step {
    Wait,
    Ask(Locate),
    /// With each point's new place. Those that are lacking have none.
    Done(Buffer, Vec<Option<Point>>),
}

impl Relocation {
    pub fn frame(&mut self, frame: Frame) -> Result<(), FrameError> {
        self.next.advance(frame).map(drop)
    }

    pub fn answered(&mut self, located: Located) {
        self.answer = Some(located).filter(|_| self.asked.is_some());
    }

    pub fn forget_request(&mut self) {
        (self.asked, self.answer) = (None, None);
    }

    /// `points` are what the view holds on to now, in its own epoch.
    pub fn step(&mut self, epoch: Epoch, points: Vec<Point>, now: f64) -> Step {
        let present = self.next.head().epoch;
        let is_hopeless = self.asked.as_ref().is_some_and(|(_, at)| now - at > PATIENCE)
            || self.answer.as_ref().is_some_and(|answer| answer.points.iter().all(Option::is_none));
        if points.is_empty() || is_hopeless {
            return Step::Done(std::mem::take(&mut self.next), Vec::new());
        }
        // An answer can overtake its frame.
        let answer = self.answer.take_if(|answer| answer.history.epoch.0 <= present.0);
        match (answer, &self.asked) {
            (None, Some(_)) => Step::Wait,
            (Some(answer), Some((asked, _))) if answer.history.epoch == present && *asked == points => {
                self.next.absorb(answer.history);
                Step::Done(std::mem::take(&mut self.next), answer.points)
            }
            _ => {
                self.asked = Some((points.clone(), now));
                Step::Ask(Locate { epoch, points })
            }
        }
    }
}
