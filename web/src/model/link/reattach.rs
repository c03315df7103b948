//! Keeps one socket open for ever: notices a dead one, backs off, and finds out why none can be had.
//!
//! After a failure it asks over HTTP before it opens another socket. That tells the causes apart, and
//! Firefox would hold back a socket for up to a minute after a run of failed ones.

use overpane_shared::socket::BEAT_MS;

use super::remaining;

/// A beat is overdue after this much silence.
const QUIET_MS: u64 = BEAT_MS as u64 + 1500;
/// The time to answer a ping.
const PING_MS: u64 = 3000;
/// The time for a socket to be greeted, or for a request to be answered.
const ATTEMPT_MS: u64 = 10_000;
const FIRST_BACKOFF_MS: u64 = 100;
const LAST_BACKOFF_MS: u64 = 4000;
/// A connection that ends sooner than this counts as a failure, so that it cannot loop at full speed.
const SETTLED_MS: u64 = 1000;
/// Input sent this shortly before the last thing heard may still have been on its way.
const IN_FLIGHT_MS: u64 = 250;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The connection ended, and the cause is not known yet.
    Dropped,
    Unreachable,
    /// HTTP works and the socket does not.
    SocketRefused,
    /// The server's own reason.
    Refused(String),
    /// The server is another build, whose page does not answer yet.
    Upgrading,
    /// The server is another build, and reloading did not bring it.
    Outdated,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Starting,
    Live,
    /// `since` is when the server was last heard, if it ever was.
    Down {
        since: Option<u64>,
        cause: Cause,
    },
    SignedOut,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// Start over now: the page is new, is back from the cache, or has a new key.
    Start,
    /// The page is being put away.
    Suspend,
    Tick,
    /// The network or the person may be back.
    Nudge,
    Greeted,
    Heard,
    Typed,
    Closed,
    /// The server answered over HTTP.
    Reachable,
    Failed(Cause),
    SignedOut,
}

/// `Open`, `Ask` and `Abandon` each end the socket or request before, which then reports nothing more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Open,
    Ask,
    Abandon,
    Ping,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Idle,
    Opening { reachable: bool },
    Live,
    Pinged,
    Waiting(u64),
    Asking,
}

#[derive(Debug)]
pub struct Link {
    phase: Phase,
    /// When the phase began. While live, when the server was last heard.
    since: u64,
    status: Status,
    failures: u32,
    /// Sockets in a row that failed just after HTTP worked. One may be a server that is stopping.
    refusals: u32,
    greeted_at: u64,
    heard_at: Option<u64>,
    typed_at: Option<u64>,
    doubt: bool,
}

impl Default for Link {
    fn default() -> Self {
        Self {
            phase: Phase::Idle,
            since: 0,
            status: Status::Starting,
            failures: 0,
            refusals: 0,
            greeted_at: 0,
            heard_at: None,
            typed_at: None,
            doubt: false,
        }
    }
}

impl Link {
    pub fn status(&self) -> &Status {
        &self.status
    }

    pub fn is_live(&self) -> bool {
        self.status == Status::Live
    }

    /// True once after a connection ended with input that may not have arrived.
    pub fn take_doubt(&mut self) -> bool {
        std::mem::take(&mut self.doubt)
    }

    /// How long until the next [`Input::Tick`] is due. An early one does no harm.
    pub fn wait(&self, now: u64) -> Option<u64> {
        let wait = match self.phase {
            Phase::Idle => return None,
            Phase::Opening { .. } | Phase::Asking => ATTEMPT_MS,
            Phase::Live => QUIET_MS,
            Phase::Pinged => PING_MS,
            Phase::Waiting(backoff) => backoff,
        };
        Some(remaining(self.since, wait, now))
    }

    pub fn step(&mut self, input: Input, now: u64) -> Option<Effect> {
        let live = self.is_live();
        let opening = Phase::Opening { reachable: false };
        let (phase, effect) = match (input, self.phase) {
            (Input::Tick, _) if self.wait(now) != Some(0) => return None,
            (Input::Typed, _) => {
                self.typed_at = Some(now);
                return None;
            }
            (Input::Greeted, _) => {
                (self.status, self.refusals, self.greeted_at) = (Status::Live, 0, now);
                self.hear(now)
            }
            (Input::Heard, _) if live => self.hear(now),
            // Even an overdue beat gets a ping first, since it may be this page that stood still.
            (Input::Tick | Input::Nudge, Phase::Live) => (Phase::Pinged, Some(Effect::Ping)),
            (Input::Tick | Input::Closed, _) if live => {
                self.go_down(Cause::Dropped);
                if remaining(self.greeted_at, SETTLED_MS, now) > 0 {
                    self.back_off()
                } else {
                    self.failures = 0;
                    (opening, Some(Effect::Open))
                }
            }
            (Input::Tick | Input::Closed, Phase::Opening { reachable }) => {
                self.refusals = if reachable { self.refusals + 1 } else { 0 };
                if self.refusals > 1 {
                    self.go_down(Cause::SocketRefused);
                }
                self.back_off()
            }
            (Input::Tick | Input::Nudge, Phase::Waiting(_)) | (Input::Nudge, Phase::Idle) => {
                (Phase::Asking, Some(Effect::Ask))
            }
            // The request may be stuck on a dead pooled connection. A socket gets a fresh one.
            (Input::Tick, Phase::Asking) => {
                self.go_down(Cause::Unreachable);
                (opening, Some(Effect::Open))
            }
            (Input::Nudge, Phase::Asking | Phase::Opening { .. })
                if remaining(self.since, SETTLED_MS, now) == 0 =>
            {
                (opening, Some(Effect::Open))
            }
            (Input::Reachable, Phase::Asking) => (Phase::Opening { reachable: true }, Some(Effect::Open)),
            (Input::Failed(cause), _) => {
                self.refusals = 0;
                self.go_down(cause);
                self.back_off()
            }
            (Input::SignedOut, _) => {
                self.status = Status::SignedOut;
                (Phase::Idle, Some(Effect::Abandon))
            }
            (Input::Start, _) => {
                self.pause();
                self.failures = 0;
                (opening, Some(Effect::Open))
            }
            (Input::Suspend, _) => {
                self.pause();
                (Phase::Idle, Some(Effect::Abandon))
            }
            _ => return None,
        };
        (self.phase, self.since) = (phase, now);
        effect
    }

    fn hear(&mut self, now: u64) -> (Phase, Option<Effect>) {
        self.heard_at = Some(now);
        (Phase::Live, None)
    }

    /// Leaves a connection on purpose. A socket that is closed in good order delivers what it was given.
    fn pause(&mut self) {
        self.typed_at = None;
        self.status = match self.heard_at {
            Some(_) => Status::Down { since: self.heard_at, cause: Cause::Dropped },
            None => Status::Starting,
        };
    }

    fn go_down(&mut self, cause: Cause) {
        let typed = self.typed_at.take();
        self.doubt |= typed.zip(self.heard_at).is_some_and(|(typed, heard)| typed + IN_FLIGHT_MS > heard);
        self.status = Status::Down { since: self.heard_at, cause };
    }

    fn back_off(&mut self) -> (Phase, Option<Effect>) {
        let backoff = (FIRST_BACKOFF_MS << self.failures.min(16)).min(LAST_BACKOFF_MS);
        self.failures = self.failures.saturating_add(1);
        (Phase::Waiting(backoff), Some(Effect::Abandon))
    }
}

impl Cause {
    /// What happened, and what to do.
    pub fn advice(&self) -> String {
        match self {
            Self::Dropped => "Reconnecting…",
            Self::Unreachable => "The server does not answer. Retrying. If it has stopped, run overpane again.",
            Self::SocketRefused => {
                "The server answers, but its WebSocket is refused. If there is a proxy in between, let it pass \
                 WebSocket upgrades on /ws, and give overpane its address with --public-url. Retrying."
            }
            Self::Refused(reason) => return format!("The server refuses this page: {reason}"),
            Self::Upgrading => "The server was upgraded. This page reloads as soon as the new one answers.",
            Self::Outdated => {
                "The server runs another build, and reloading did not bring it. Clear any cache in between, \
                 then reload."
            }
        }
        .to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A link with its clock.
    struct Run(Link, u64);

    impl Run {
        fn live() -> Self {
            let mut run = Self(Link::default(), 1_000_000);
            assert_eq!(run.step(Input::Start), Some(Effect::Open));
            run.step(Input::Greeted);
            run.1 += 5000;
            run.step(Input::Heard);
            run
        }

        fn step(&mut self, input: Input) -> Option<Effect> {
            self.0.step(input, self.1)
        }

        /// Lets the timer run out, and says how long that took.
        fn tick(&mut self) -> (u64, Option<Effect>) {
            let wait = self.0.wait(self.1).unwrap();
            self.1 += wait;
            (wait, self.step(Input::Tick))
        }

        fn cause(&self) -> &Cause {
            let Status::Down { cause, .. } = self.0.status() else { panic!("{:?}", self.0) };
            cause
        }
    }

    #[test]
    fn a_silent_socket_is_pinged_then_replaced_and_is_stale_since_it_was_last_heard() {
        let mut run = Run::live();
        let heard = run.1;
        assert_eq!(run.tick(), (QUIET_MS, Some(Effect::Ping)));
        assert_eq!(run.tick(), (PING_MS, Some(Effect::Open)));
        assert_eq!(run.0.status(), &Status::Down { since: Some(heard), cause: Cause::Dropped });
    }

    #[test]
    fn a_page_that_stood_still_keeps_a_socket_that_answers() {
        let mut run = Run::live();
        run.1 += 3_600_000;
        assert_eq!(run.step(Input::Tick), Some(Effect::Ping));
        run.step(Input::Heard);
        run.1 += PING_MS;
        assert_eq!((run.step(Input::Tick), run.0.is_live()), (None, true));
    }

    #[test]
    fn nudges_do_not_put_off_a_pings_deadline() {
        let mut run = Run::live();
        assert_eq!(run.step(Input::Nudge), Some(Effect::Ping));
        run.1 += 1000;
        assert_eq!(run.step(Input::Nudge), None);
        assert_eq!(run.tick(), (PING_MS - 1000, Some(Effect::Open)));
    }

    #[test]
    fn retries_slow_down_never_stop_and_come_at_once_on_a_nudge() {
        let mut run = Run::live();
        assert_eq!(run.step(Input::Closed), Some(Effect::Open));
        run.step(Input::Closed);
        for attempt in 0..10_000 {
            let backoff = [100, 200, 400, 800, 1600, 3200].get(attempt).unwrap_or(&LAST_BACKOFF_MS);
            assert_eq!(run.tick(), (*backoff, Some(Effect::Ask)));
            run.step(Input::Failed(Cause::Unreachable));
        }
        assert_eq!(run.step(Input::Nudge), Some(Effect::Ask));
        assert_eq!(run.step(Input::Reachable), Some(Effect::Open));
    }

    #[test]
    fn attempts_that_hang_are_given_up_for_new_ones() {
        let mut run = Run::live();
        run.step(Input::Closed);
        let effects = [(); 6].map(|()| run.tick().1.unwrap());
        assert_eq!(effects, [[Effect::Abandon, Effect::Ask, Effect::Open]; 2].as_flattened());
    }

    #[test]
    fn a_server_that_hangs_up_after_greeting_is_not_hammered() {
        let mut run = Run::live();
        run.step(Input::Closed);
        for backoff in [100, 200, 400] {
            run.step(Input::Greeted);
            run.step(Input::Closed);
            assert_eq!(run.tick().0, backoff);
            run.step(Input::Reachable);
        }
    }

    #[test]
    fn a_refused_socket_is_named_once_it_is_no_coincidence() {
        let mut run = Run::live();
        run.step(Input::Closed);
        run.step(Input::Closed);
        for cause in [Cause::Dropped, Cause::SocketRefused] {
            run.tick();
            run.step(Input::Reachable);
            run.step(Input::Closed);
            assert_eq!(run.cause(), &cause);
        }
    }

    #[test]
    fn only_input_that_nothing_followed_is_in_doubt() {
        for (followed, doubt) in [(false, true), (true, false)] {
            let mut run = Run::live();
            run.step(Input::Typed);
            run.1 += 1000;
            if followed {
                run.step(Input::Heard);
            }
            run.step(Input::Closed);
            assert_eq!((run.0.take_doubt(), run.0.take_doubt()), (doubt, false));
        }
    }

    #[test]
    fn a_clock_set_back_does_not_stop_the_timers() {
        let mut run = Run::live();
        run.1 -= 500_000;
        assert_eq!(run.tick(), (0, Some(Effect::Ping)));
    }
}
