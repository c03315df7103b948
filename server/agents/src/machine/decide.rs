//! Weighs the sources' claims against each other and against the clock.

use overpane_shared::agent::AgentState::{
    Blocked, Done, Failed, NeedsYou, Ready, Starting, Unknown, Working,
};

use super::Machine;
use super::claim::{Claim, Source, Timer};
use super::view::Reading;
use crate::manifest::Manifest;

// All in milliseconds.
/// A title, a screen and a hook tell of one change within this long of each other.
const SETTLE: u64 = 300;
/// Signs of work that nobody asked for are flicker until they have lasted this long.
const FLICKER: u64 = 500;
/// An agent at work changes its screen or title more often than this.
const STILL: u64 = 1500;
/// How long a state stands once its evidence has gone.
const GRACE: u64 = 3000;
/// How long an agent may take to show the work that a hook or a key told of.
const SLOW_TO_SHOW: u64 = 8000;
/// A turn that ends this soon after Esc or Ctrl+C was stopped by it.
const STOPPED_BY_KEY: u64 = 1500;
/// An unknown screen that stands still for this long at start-up is waiting for a person.
const STUCK: u64 = 15_000;
const START_CEILING: u64 = 60_000;

impl Machine {
    /// The state to show, or `None` to stay as it is for now.
    pub(super) fn decide(&mut self, manifest: &Manifest, timer: &mut Timer) -> Option<Claim> {
        if manifest.is_guessed && self.own.is_none() {
            return Some(self.guess(manifest, timer));
        }
        let reading = self.look(manifest, timer);
        let claim = self.weigh(manifest, reading, timer)?;
        let now = timer.now;
        // A dialog is gone for a moment whenever it is redrawn.
        let was_dialog = self.shown.state == Blocked && self.shown.source == Source::Screen;
        let is_lull = claim.is_idle() || claim.state == Starting;
        if was_dialog && is_lull && !timer.passed(self.view.screen_changed_claim, SETTLE) {
            return None;
        }
        let shown = match claim.state {
            Working | NeedsYou => {
                let is_unasked = !self.turn.is_open && !self.turn.is_submitted && claim.source.is_guess();
                if claim.state == Working && is_unasked && !timer.passed(claim.since, FLICKER) {
                    return None;
                }
                self.work(manifest, &claim, now);
                let alive = self.view.moved.max(self.hooks.heard).max(claim.heard);
                let alive = alive.max(self.trouble.retry_at.unwrap_or(0));
                if claim.state == Working && timer.passed(alive, manifest.ceiling_ms) {
                    self.doing.end_call(None, None);
                    self.doing.end_subagents();
                    return Some(ceiling(now));
                }
                return Some(claim);
            }
            Blocked if self.turn.is_open => {
                self.close_turn(None, now);
                claim
            }
            Blocked => {
                self.turn.back_to_start();
                claim
            }
            _ if claim.is_at_rest() => {
                let shown = self.rest(claim, now);
                self.own = self.own.take().map(|own| if own.is_ending() { spent(own) } else { own });
                self.hooks.claim.take_if(|claim| claim.is_at_rest());
                self.view.spend_endings();
                shown
            }
            _ => claim,
        };
        // Some agents show nothing for seconds after Enter. That is no turn yet, so it ends in no alert.
        self.entered.take_if(|entered| !shown.is_at_rest() || timer.passed(entered.since, SLOW_TO_SHOW));
        self.entered.clone().or(Some(shown))
    }

    /// What the terminal shows, less what is known to be stale.
    fn look(&mut self, manifest: &Manifest, timer: &mut Timer) -> Option<Reading> {
        let began = if self.turn.is_open { self.turn.began } else { 0 };
        let mut reading = self.view.reading(manifest, began);
        let is_silent =
            |reading: &Reading| reading.claim.source == Source::Line && reading.claim.state == Working;
        if let Some(quiet) = manifest.quiet_ms.filter(|_| self.view.has_screen)
            && reading.as_ref().is_none_or(is_silent)
            && timer.passed(self.view.moved, quiet)
        {
            self.view.forget_line();
            let claim = Claim::new(Ready, Source::Silence, self.view.moved).by("quiet_seconds");
            reading = Some(Reading { claim, in_doubt: false, overrules_idle: None });
        }
        // Signs of work that have not moved since a stronger source ended the turn are left over from it.
        let is_left_over = |claim: &Claim, rest: &Claim| {
            claim.is_in_turn() && claim.source < rest.source && rest.is_ending() && claim.heard <= rest.since
        };
        reading.take_if(|reading| {
            self.turn.rest.as_ref().is_some_and(|rest| is_left_over(&reading.claim, rest))
        });
        self.turn.was_seen |= reading.as_ref().is_some_and(|reading| reading.claim.is_in_turn());
        let seen =
            reading.as_ref().map(|reading| if reading.in_doubt { Unknown } else { reading.claim.state });
        if let Some(terminal) = self.own.as_ref().map(|own| own.state).or(seen) {
            self.hooks.asks.watch(terminal, timer);
        }
        reading
    }

    fn weigh(&mut self, manifest: &Manifest, reading: Option<Reading>, timer: &mut Timer) -> Option<Claim> {
        if self.own.as_ref().is_none_or(|own| own.state == Working)
            && let Some(waiting) = self.hooks.asks.waiting(timer)
        {
            return Some(waiting);
        }
        if let Some(own) = self.own.clone() {
            return Some(self.weigh_own(own, reading.map(|reading| reading.claim)));
        }
        let has_reviewer = manifest.hooks.is_some_and(|dialect| dialect.integration().has_reviewer());
        let hook = self.hooks.asks.open(has_reviewer, timer).or(self.hooks.claim.clone());
        match (hook, reading) {
            (Some(hook), Some(reading)) => self.weigh_hook(manifest, hook, reading, timer),
            (Some(hook), None) if hook.is_idle() && self.turn.is_open => self.weigh_nothing(manifest, timer),
            (Some(hook), None) => Some(hook),
            (None, Some(reading)) => self.weigh_sight(manifest, reading, timer),
            (None, None) => self.weigh_nothing(manifest, timer),
        }
    }

    fn weigh_own(&self, own: Claim, seen: Option<Claim>) -> Claim {
        let is_open = self.turn.is_open;
        match (own.state, seen) {
            (Ready | NeedsYou, Some(seen))
                if seen.state == Blocked && !is_open && own.source != Source::Report =>
            {
                seen
            }
            (NeedsYou, _) if own.message.is_none() => {
                own.saying(self.hooks.asks.first().and_then(|ask| ask.message.as_deref()))
            }
            (Failed, _) if own.message.is_none() => {
                let mut earlier = self.hooks.claim.iter().chain(&self.turn.rest);
                let told = earlier.find(|claim| claim.state == Failed);
                own.saying(told.and_then(|told| told.message.as_deref()))
            }
            _ if own.state != NeedsYou && self.doing.has_subagent_in(NeedsYou) && !own.is_ending() => {
                Claim { state: NeedsYou, message: None, ..own }
            }
            _ if own.is_idle() && is_open && self.is_own_command() => own,
            // It would have said `done` of a turn that it finished.
            _ if own.is_idle() && is_open => {
                self.hooks.claim.clone().filter(Claim::is_ending).unwrap_or_else(|| own.interrupted())
            }
            _ => own,
        }
    }

    /// Hooks are the stronger, except in what they are known to miss.
    fn weigh_hook(
        &mut self,
        manifest: &Manifest,
        hook: Claim,
        reading: Reading,
        timer: &mut Timer,
    ) -> Option<Claim> {
        let seen = &reading.claim;
        let hook_stands = match (hook.state, seen.state) {
            (Blocked, Blocked) | (NeedsYou, NeedsYou | Working) | (Working, Working) | (_, Starting) => true,
            (_, Blocked) | (Working, NeedsYou) => false,
            // No hook tells of a login.
            (Blocked, _) => seen.since < hook.since + STILL,
            (Working | NeedsYou, _) => {
                let is_answered = hook.state == Working || seen.is_ending() || self.keyed > hook.since;
                let wait = if self.turn.was_seen { SETTLE } else { SLOW_TO_SHOW };
                let is_plain = seen.state == Failed || seen.is_ending() && self.stopped.is_some();
                let needs_stillness =
                    !is_plain && (self.view.has_only_screen() || self.doing.has_subagent_in(Working));
                let is_over = is_answered
                    && !reading.in_doubt
                    && timer.passed(seen.since.max(hook.heard), wait)
                    && (!needs_stillness || timer.passed(self.view.moved.max(self.hooks.heard), GRACE));
                if !is_over && self.shown.state == NeedsYou && !timer.passed(seen.since, SETTLE) {
                    return None;
                }
                !is_over
            }
            // Another hook of the user's can make the agent go on, so an ending waits while work shows.
            (_, Working | NeedsYou) => {
                if seen.since > hook.since || self.view.moved > hook.since + GRACE {
                    self.hooks.claim = None;
                } else if timer.passed(self.view.moved, STILL) {
                    return Some(hook);
                }
                false
            }
            _ => !hook.is_idle(),
        };
        if hook_stands {
            return Some(hook);
        }
        self.hooks.claim.take_if(|claim| claim.state == Blocked && seen.state != Blocked);
        self.weigh_sight(manifest, reading, timer)
    }

    fn weigh_sight(&self, manifest: &Manifest, reading: Reading, timer: &mut Timer) -> Option<Claim> {
        let Reading { claim, in_doubt, overrules_idle } = reading;
        if claim.state == Working
            && overrules_idle.is_some_and(|idle| timer.passed(idle.max(claim.since), manifest.ceiling_ms))
        {
            return Some(ceiling(timer.now));
        }
        if claim.state == Starting && timer.passed(claim.since, manifest.ceiling_ms) {
            return Some(ceiling(timer.now));
        }
        if !claim.is_at_rest() {
            return Some(claim);
        }
        if !self.turn.is_open {
            let is_early = in_doubt && !self.turn.has_started && !timer.passed(claim.since, SLOW_TO_SHOW);
            return if is_early { self.weigh_nothing(manifest, timer) } else { Some(claim) };
        }
        if in_doubt {
            // The turn stays open, so its ending lands when the prompt comes back.
            return timer.passed(claim.since, GRACE).then_some(Claim { state: Unknown, ..claim });
        }
        let was_stopped =
            self.stopped.is_some_and(|key| key >= self.turn.began && key + STOPPED_BY_KEY > claim.since);
        let needs_stillness = claim.is_idle() && self.view.has_only_screen() && !was_stopped;
        if !timer.passed(claim.since, SETTLE) || needs_stillness && !timer.passed(self.view.moved, STILL) {
            return None;
        }
        Some(match claim.state {
            // The screen may still end with the turn before.
            _ if was_stopped => Claim::new(Ready, Source::Input, claim.since).by("stop key").interrupted(),
            _ if claim.is_ending() || !self.has_worked() => claim,
            _ if self.shown.state == NeedsYou && self.keyed > self.shown.since => claim.interrupted(),
            _ => Claim { state: Done, ..claim },
        })
    }

    fn weigh_nothing(&self, manifest: &Manifest, timer: &mut Timer) -> Option<Claim> {
        let nothing = Claim::new(Unknown, Source::Silence, timer.now);
        if self.turn.is_open {
            let wait = manifest.quiet_ms.map_or(GRACE, |_| manifest.ceiling_ms);
            return timer.passed(self.lost, wait).then_some(nothing);
        }
        if self.turn.has_started || manifest.is_generic() {
            return Some(self.turn.rest.clone().map_or(nothing, spent));
        }
        let stirred = self.born.max(self.view.moved);
        Some(if self.view.has_drawn && manifest.knows_its_prompt() && timer.passed(stirred, STUCK) {
            Claim { state: Blocked, ..nothing }.because(Some("unknown_screen"))
        } else if timer.passed(self.born.max(self.lost), START_CEILING) {
            ceiling(timer.now)
        } else {
            Claim::new(Starting, Source::Process, self.born)
        })
    }
}

fn ceiling(now: u64) -> Claim {
    Claim::new(Unknown, Source::Silence, now).by("ceiling")
}

/// An ending that has been counted. A report stays as it is, since it is never taken for idle.
fn spent(claim: Claim) -> Claim {
    if claim.source == Source::Report { claim } else { claim.idle() }
}
