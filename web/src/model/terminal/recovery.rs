//! Decides when the page gets a new WebGL context. Every loss, retry and rebuild goes through here.
//!
//! A context is never repaired. While there is none, the DOM renderer draws. Times are in milliseconds.

use std::collections::VecDeque;

/// This many losses within [`WINDOW`] are each answered at once. More look like a loop.
const BUDGET: usize = 4;
const WINDOW: f64 = 30_000.0;

const FIRST_RETRY: f64 = 250.0;
const LONGEST_RETRY: f64 = 60_000.0;

const LOG_LENGTH: usize = 50;

/// How a loss came to light.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    LostEvent,
    /// A restored context has none of its old textures, however healthy it looks.
    RestoredEvent,
    Probe,
    Blank,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// `context` is the number that [`Effect::Create`] gave.
    Lost {
        context: u32,
        sign: Sign,
    },
    Created,
    CreationFailed(String),
    /// The person is back after a long absence, in which the display may have slept.
    Returned,
    /// Time has passed.
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Make a context with this number to replace any other, and answer `Created` or `CreationFailed`.
    Create(u32),
    /// Release any context, and send a `Tick` from a timer after this long.
    Wait(f64),
}

#[derive(Debug, Default)]
pub struct Recovery {
    context: u32,
    live: bool,
    /// When to try for a context, while there is none.
    due: f64,
    /// The losses within the window, oldest first.
    recent: VecDeque<f64>,
    failures_in_a_row: u32,
    /// A loss has not been made good yet.
    recovering: bool,
    pub losses: u32,
    pub recoveries: u32,
    pub refreshes: u32,
    pub failures: u32,
    /// The latest happenings, with their times.
    pub log: VecDeque<(f64, String)>,
}

impl Recovery {
    pub fn step(&mut self, event: Event, now: f64) -> Option<Effect> {
        match event {
            Event::Lost { context, .. } if !self.live || context != self.context => None,
            Event::Lost { sign, .. } => Some(self.lost(sign, now)),
            Event::Created => {
                self.recoveries += u32::from(self.recovering);
                self.note(now, if self.recovering { "recovered" } else { "context created" });
                (self.live, self.recovering, self.failures_in_a_row) = (true, false, 0);
                None
            }
            Event::CreationFailed(why) => {
                let delay = (FIRST_RETRY * f64::from(1 << self.failures_in_a_row.min(10))).min(LONGEST_RETRY);
                self.failures += 1;
                self.failures_in_a_row += 1;
                if self.failures_in_a_row == 1 {
                    self.note(now, &format!("no context: {why}"));
                }
                Some(self.wait(delay, now))
            }
            Event::Returned if self.live => {
                self.refreshes += 1;
                self.note(now, "rebuilding after an absence");
                Some(self.create())
            }
            Event::Returned if self.failures_in_a_row > 0 => Some(self.create()),
            Event::Tick if self.live => None,
            Event::Returned | Event::Tick if now < self.due => Some(Effect::Wait(self.due - now)),
            Event::Returned | Event::Tick => Some(self.create()),
        }
    }

    fn lost(&mut self, sign: Sign, now: f64) -> Effect {
        self.losses += 1;
        self.recovering = true;
        let how = match sign {
            Sign::LostEvent => "lost, said the browser",
            Sign::RestoredEvent => "lost, and restored by the browser",
            Sign::Probe => "lost, found by a probe",
            Sign::Blank => "lost, found by blank pixels",
        };
        self.note(now, how);
        self.recent.retain(|lost| now - lost < WINDOW);
        self.recent.push_back(now);
        if self.recent.len() <= BUDGET {
            // Not now: a context asked for while the browser is still reporting the loss can be born dead.
            return self.wait(0.0, now);
        }
        self.note(now, "too many losses: resting WebGL");
        self.wait(WINDOW, now)
    }

    fn create(&mut self) -> Effect {
        self.context += 1;
        Effect::Create(self.context)
    }

    fn wait(&mut self, delay: f64, now: f64) -> Effect {
        (self.live, self.due) = (false, now + delay);
        Effect::Wait(delay)
    }

    fn note(&mut self, now: f64, what: &str) {
        if self.log.len() == LOG_LENGTH {
            self.log.pop_front();
        }
        self.log.push_back((now, what.to_owned()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn revive(recovery: &mut Recovery, event: Event, now: f64) {
        assert!(matches!(recovery.step(event, now), Some(Effect::Create(_))));
        assert_eq!(recovery.step(Event::Created, now), None);
    }

    fn live() -> Recovery {
        let mut recovery = Recovery::default();
        revive(&mut recovery, Event::Tick, 0.0);
        recovery
    }

    fn lose(recovery: &mut Recovery, now: f64) -> Option<Effect> {
        recovery.step(Event::Lost { context: recovery.context, sign: Sign::Probe }, now)
    }

    #[test]
    fn one_loss_reported_three_ways_counts_once() {
        let mut recovery = live();
        let report = |sign| Event::Lost { context: 1, sign };
        assert_eq!(recovery.step(report(Sign::Probe), 1.0), Some(Effect::Wait(0.0)));
        assert_eq!(recovery.step(report(Sign::LostEvent), 1.0), None);
        revive(&mut recovery, Event::Tick, 2.0);
        assert_eq!(recovery.step(report(Sign::RestoredEvent), 3.0), None);
        assert_eq!((recovery.losses, recovery.recoveries), (1, 1));
    }

    #[test]
    fn a_loop_of_losses_rests_webgl_on_every_path_until_the_window_has_passed() {
        let mut recovery = live();
        for _ in 0..BUDGET {
            assert_eq!(lose(&mut recovery, 0.0), Some(Effect::Wait(0.0)));
            revive(&mut recovery, Event::Tick, 0.0);
        }
        assert_eq!(lose(&mut recovery, 0.0), Some(Effect::Wait(WINDOW)));
        for event in [Event::Tick, Event::Returned] {
            assert_eq!(recovery.step(event, WINDOW - 5.0), Some(Effect::Wait(5.0)));
        }
        revive(&mut recovery, Event::Tick, WINDOW);
        assert_eq!(lose(&mut recovery, WINDOW), Some(Effect::Wait(0.0)));
    }

    #[test]
    fn spaced_losses_and_returns_never_use_up_the_budget() {
        let mut recovery = live();
        for now in (0..100).map(|round| f64::from(round) * WINDOW / BUDGET as f64) {
            revive(&mut recovery, Event::Returned, now);
            assert_eq!(lose(&mut recovery, now), Some(Effect::Wait(0.0)));
            revive(&mut recovery, Event::Tick, now);
        }
        assert_eq!((recovery.losses, recovery.refreshes, recovery.log.len()), (100, 100, LOG_LENGTH));
    }

    #[test]
    fn failed_creation_backs_off_but_never_gives_up() {
        let (mut recovery, mut now, mut delays) = (Recovery::default(), 0.0, Vec::new());
        for attempt in 1..=50 {
            assert_eq!(recovery.step(Event::Tick, now), Some(Effect::Create(attempt)));
            let Some(Effect::Wait(delay)) = recovery.step(Event::CreationFailed("no".into()), now) else {
                panic!("no retry");
            };
            delays.push(delay);
            now += delay;
        }
        assert_eq!((&delays[..3], delays[49]), (&[250.0, 500.0, 1000.0][..], LONGEST_RETRY));
        revive(&mut recovery, Event::Returned, now - 1000.0);
    }
}
