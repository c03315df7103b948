//! An agent's state from all the evidence. It has no I/O and no clock, so a recording replays through the
//! code that runs live. Times are Unix milliseconds.

mod asks;
mod claim;
mod decide;
mod doing;
mod guess;
mod hooks;
mod keys;
mod observe;
mod status;
mod trouble;
mod turn;
mod view;

use std::collections::VecDeque;

use claim::{Claim, MAX_NAME, Source, Timer, cut};
pub use keys::{has_edit, has_enter, has_key};
use overpane_keeper::protocol::Signal;
use overpane_shared::agent::{Activity, AgentState, Evidence, Explanation};
use overpane_shared::screen::Screen;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::manifest::Manifest;

const MAX_EVIDENCE: usize = 24;

/// A bell this soon after a key is about the key, and an ending this soon after a notification is its subject.
const ECHO: u64 = 1000;

/// A clock that is behind by more than this has been set back.
const SET_BACK: u64 = 1000;

#[derive(Clone, Copy, Debug)]
pub enum Observation<'a> {
    Signal(&'a Signal),
    /// About every 100 ms while it changes, and less often while the machine [is steady](Machine::is_steady).
    Screen(&'a Screen),
    /// Raw, and needed only if [`Manifest::wants_lines`].
    Output(&'a [u8]),
    Input(&'a [u8]),
    Hook {
        event: &'a str,
        payload: &'a Value,
    },
    /// A hook has returned. There is no reply if the agent cancelled it.
    HookEnded {
        event: &'a str,
        reply: Option<&'a Value>,
    },
    /// `overpane report`. With no state, it takes back the last one.
    Report {
        state: Option<AgentState>,
        reason: Option<&'a str>,
        message: Option<&'a str>,
    },
    /// The agent's record ends in this answer, which has this time.
    Recorded {
        answer: &'a str,
        at: u64,
    },
    Exited(Option<i32>),
    /// Its terminal went away before it ended.
    Lost,
    Tick,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The state or the reason is another.
    Changed,
    /// Something that a person should hear of. `done` comes once a turn.
    Alert {
        state: AgentState,
        reason: Option<String>,
        message: Option<String>,
    },
    TurnBegan {
        prompt: Option<String>,
    },
    /// Learnt after the turn began, or queued into it.
    TurnPrompt(String),
    /// It repeats if the answer comes later, or if the turn had another stage.
    TurnEnded {
        answer: Option<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    pub state: AgentState,
    pub reason: Option<String>,
    pub source: String,
    pub rule: Option<String>,
    pub since: u64,
}

/// Stored across restarts and releases, so every field has a default and a bounded size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    one_shot: bool,
    born: u64,
    /// The latest time given. Hooks that were kept for later come with earlier ones.
    clock: u64,
    /// How far its times are ahead of the clock, which has been set back.
    ahead: u64,
    next_tick: Option<u64>,
    verdict: Verdict,
    /// What the evidence comes to, notifications aside.
    shown: Claim,
    /// OSC 7501 or `overpane report`, whichever spoke last.
    own: Option<Claim>,
    hooks: hooks::Hooks,
    view: view::View,
    /// A notification or bell that no key or change of state has answered.
    notice: Option<Claim>,
    /// The work that Enter should bring, until it shows.
    entered: Option<Claim>,
    /// When a key was last pressed.
    keyed: u64,
    /// When Esc or Ctrl+C was pressed, if it was the last key.
    stopped: Option<u64>,
    /// When a source last stopped saying anything.
    lost: u64,
    turn: turn::Turn,
    doing: doing::Doing,
    trouble: trouble::Trouble,
    guess: guess::Guess,
    evidence: VecDeque<(u64, Source, String)>,
    #[serde(skip)]
    notes: u64,
    #[serde(skip)]
    effects: Vec<Effect>,
}

impl Machine {
    pub fn new(manifest: &Manifest, one_shot: bool, now: u64) -> Self {
        let mut machine = Self { one_shot, born: now, ..Self::default() };
        machine.verdict.since = now;
        machine.step(manifest, Observation::Tick, now);
        machine
    }

    /// The manifest may be a reloaded one, and `now` may step back.
    pub fn step(&mut self, manifest: &Manifest, observation: Observation<'_>, now: u64) -> Vec<Effect> {
        if self.shown.source == Source::Process && self.shown.state == AgentState::Exited {
            return Vec::new();
        }
        let now = now + self.ahead;
        self.clock = self.clock.max(now);
        let mut timer = Timer { now: self.clock, next: None };
        let decided = match observation {
            Observation::Exited(code) => Some(self.exited(code)),
            Observation::Lost => {
                let cut_short = Claim::new(AgentState::Failed, Source::Process, self.clock);
                self.turn.rest = Some(cut_short.saying(Some("its terminal was lost")));
                Some(self.exited(None))
            }
            Observation::Signal(&Signal::Exit(code)) => Some(self.exited(Some(code))),
            _ => {
                self.observe(manifest, observation, now);
                let decided = self.decide(manifest, &mut timer);
                if self.one_shot {
                    Some(Claim::new(AgentState::Working, Source::Process, now).by("one-shot"))
                } else {
                    decided
                }
            }
        };
        self.next_tick = timer.next.filter(|_| !self.one_shot);
        if let Some(claim) = decided {
            self.show(claim);
        }
        self.follow_trouble(manifest);
        self.publish();
        std::mem::take(&mut self.effects)
    }

    /// `now` is the present, unlike a hook's time. If the clock has been set back, its timers go on from where they were.
    pub fn follow_clock(&mut self, now: u64) {
        if now + self.ahead + SET_BACK < self.clock {
            self.ahead = self.clock - now;
        }
    }

    /// When it came into its state.
    pub fn since(&self) -> u64 {
        self.verdict.since.saturating_sub(self.ahead)
    }

    /// When the agent says that it can go on.
    pub fn retry_at(&self) -> Option<u64> {
        self.trouble.retry_at.map(|at| at.saturating_sub(self.ahead))
    }

    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    /// It grows whenever a source says something new, though the state may stay the same.
    pub fn notes(&self) -> u64 {
        self.notes
    }

    /// Whether it works and every source agrees. The end of that shows first in a signal or a hook, or else lasts
    /// until somebody answers, so its screen need not be followed closely.
    pub fn is_steady(&self) -> bool {
        let mut claims = self.view.claims().chain(&self.own).chain(&self.hooks.claim).chain([&self.shown]);
        let is_disturbed =
            self.notice.is_some() || self.stopped.is_some() || self.hooks.asks.first().is_some();
        self.turn.is_open && !is_disturbed && claims.all(|claim| claim.state == AgentState::Working)
    }

    /// Whether a signal is only the next frame of a spinner in the title.
    pub fn is_spin(&self, manifest: &Manifest, signal: &Signal) -> bool {
        let Signal::Title(title) = signal else { return false };
        self.is_steady() && self.view.has_said(manifest, self.turn.phase(), title)
    }

    pub fn activity(&self) -> Activity {
        let is_asking = self.verdict.state == AgentState::NeedsYou;
        // Codex reports that it failed, and only its screen says why.
        let cause = || self.view.failure().filter(|_| self.verdict.state == AgentState::Failed);
        let message = self.notice.as_ref().unwrap_or(&self.shown).message.clone();
        let message = self.trouble.message.clone().or(message).or_else(cause);
        self.doing.activity(message, |subagent| is_asking && self.hooks.asks.is_from(subagent))
    }

    /// What a person should know of its hooks and its version. `no_hooks` is why its launch got none.
    pub fn warnings(&self, manifest: &Manifest, no_hooks: Option<&str>) -> Vec<String> {
        let silence = manifest
            .hooks
            .filter(|_| self.turn.has_finished_one)
            .map(|dialect| dialect.integration().silence());
        let hooks = no_hooks.or(silence).filter(|_| self.hooks.heard == 0).map(|why| {
            format!("No hook of {} has reported, so its state is read from its terminal, and its prompts and tools do not show here. {why}", manifest.label)
        });
        hooks
            .into_iter()
            .chain(self.view.version.as_ref().and_then(|version| manifest.version_warning(version)))
            .collect()
    }

    /// When to give it [`Observation::Tick`]. `None` while nothing can expire.
    pub fn next_tick(&self) -> Option<u64> {
        self.next_tick.map(|at| at.saturating_sub(self.ahead))
    }

    pub fn explain(&self, manifest: &Manifest) -> Explanation {
        let Verdict { state, reason, source, rule, .. } = self.verdict.clone();
        let evidence = |(at, source, what): &(u64, Source, String)| Evidence {
            at: overpane_base::clock::text(*at),
            source: source.as_str().to_owned(),
            what: what.clone(),
        };
        let known = Some(manifest).filter(|manifest| !manifest.is_generic());
        Explanation {
            kind: manifest.kind.clone(),
            state,
            reason,
            source,
            rule,
            manifest: known.map(|manifest| manifest.origin.clone()),
            manifest_version: known.map(|manifest| manifest.version.clone()),
            evidence: self.evidence.iter().map(evidence).collect(),
        }
    }

    fn exited(&mut self, code: Option<i32>) -> Claim {
        let now = self.clock;
        let status = code.map(|code| format!("exit status {code}"));
        self.note(Source::Process, status.as_deref().unwrap_or("ended"), now);
        let failure = self.turn.rest.take().filter(|rest| rest.state == AgentState::Failed);
        let outcome = match (failure, code) {
            (Some(failure), _) => failure,
            (None, None | Some(0)) => Claim::new(AgentState::Done, Source::Process, now),
            (None, Some(_)) => Claim::new(AgentState::Failed, Source::Process, now).saying(status.as_deref()),
        };
        self.close_turn(None, now);
        self.notice = None;
        if self.one_shot {
            self.alert(&outcome);
        }
        Claim::new(AgentState::Exited, Source::Process, now)
    }

    fn show(&mut self, claim: Claim) {
        if claim.state == self.shown.state {
            self.shown = Claim { since: self.shown.since, ..claim };
        } else {
            self.notice.take_if(|notice| !claim.is_at_rest() || self.clock >= notice.since + ECHO);
            self.shown = Claim { since: self.clock, ..claim };
        }
    }

    fn publish(&mut self) {
        let mut claim = self.notice.as_ref().unwrap_or(&self.shown).clone();
        if let Some(why) = self.trouble.reason.as_ref().filter(|_| self.notice.is_none()) {
            claim.reason = Some(why.clone());
            for effect in &mut self.effects {
                if let Effect::Alert { state: AgentState::Failed, reason, .. } = effect {
                    reason.clone_from(&claim.reason);
                }
            }
        }
        let is_new_state = claim.state != self.verdict.state;
        if is_new_state || claim.reason != self.verdict.reason {
            self.effects.insert(0, Effect::Changed);
        }
        if is_new_state && matches!(claim.state, AgentState::NeedsYou | AgentState::Blocked) {
            self.alert(&claim);
        }
        let since = if is_new_state { self.clock } else { self.verdict.since };
        let Claim { state, reason, source, rule, .. } = claim;
        self.verdict = Verdict { state, reason, source: source.as_str().to_owned(), rule, since };
    }

    fn alert(&mut self, claim: &Claim) {
        let Claim { state, reason, message, .. } = claim.clone();
        self.effects.push(Effect::Alert { state, reason, message });
    }

    fn note(&mut self, source: Source, what: &str, at: u64) {
        let what = cut(what, MAX_NAME);
        if self.evidence.back().is_some_and(|last| last.1 == source && last.2 == what) {
            self.evidence.pop_back();
        }
        self.notes += 1;
        self.evidence.push_back((at, source, what));
        self.evidence.drain(..self.evidence.len().saturating_sub(MAX_EVIDENCE));
    }
}
