//! Lets something happen many times at once, and then at a steady pace.

use std::time::{Duration, Instant};

#[derive(Clone, Copy)]
pub struct Rate {
    pub burst: u32,
    pub spacing: Duration,
}

#[derive(Default)]
pub struct RateLimit {
    /// When it will be whole again.
    rested_at: Option<Instant>,
}

impl RateLimit {
    pub fn allows(&self, rate: Rate, now: Instant) -> bool {
        self.rested_at.is_none_or(|at| at + rate.spacing <= now + rate.spacing * rate.burst)
    }

    pub fn spend(&mut self, rate: Rate, now: Instant) {
        self.rested_at = Some(self.rested_at.map_or(now, |at| at.max(now)) + rate.spacing);
    }

    /// Spends one, if there is one.
    pub fn take(&mut self, rate: Rate, now: Instant) -> bool {
        self.allows(rate, now).then(|| self.spend(rate, now)).is_some()
    }

    pub fn is_whole(&self, now: Instant) -> bool {
        self.rested_at.is_none_or(|at| at <= now)
    }
}
