//! How a view moves on after a flick. Lengths are CSS pixels, and times are milliseconds.

/// The speed falls to 1/e in this time, as in a phone's own lists.
const DECAY: f64 = 325.0;

/// A finger that leaves more slowly meant the view to stay.
const FLICK: f64 = 0.25;
const FASTEST: f64 = 8.0;
const AT_REST: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Momentum {
    velocity: (f64, f64),
}

impl Momentum {
    /// The momentum of a finger that went this far in this time as it left, if it has any.
    pub fn after((x, y): (f64, f64), time: f64) -> Option<Self> {
        let speed = x.hypot(y) / time;
        let share = speed.min(FASTEST) / speed / time;
        (time > 0.0 && speed >= FLICK).then_some(Self { velocity: (x * share, y * share) })
    }

    /// How far it goes in that much more time, or None once it is at rest.
    pub fn step(&mut self, time: f64) -> Option<(f64, f64)> {
        let ((x, y), left) = (self.velocity, (-time.max(0.0) / DECAY).exp());
        self.velocity = (x * left, y * left);
        let reach = DECAY * (1.0 - left);
        (x.hypot(y) >= AT_REST).then_some((x * reach, y * reach))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distance(flick: f64, frame: f64) -> f64 {
        let mut momentum = Momentum::after((0.0, flick), 50.0).unwrap();
        std::iter::from_fn(|| momentum.step(frame)).map(|(_, y)| y).sum()
    }

    #[test]
    fn a_flick_goes_as_far_at_any_frame_rate_and_no_flick_goes_on_for_ever() {
        for frame in [8.0, 16.0, 200.0] {
            assert!((640.0..=650.0).contains(&distance(100.0, frame)), "{frame}");
        }
        assert!(distance(-1e9, 16.0) >= -FASTEST * DECAY);
    }

    #[test]
    fn a_slow_finger_or_one_with_no_clock_starts_none() {
        assert_eq!([Momentum::after((0.0, 5.0), 50.0), Momentum::after((0.0, 90.0), 0.0)], [None; 2]);
    }
}
