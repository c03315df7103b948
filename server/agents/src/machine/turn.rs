//! Turns: when one begins, how it ended, and the one alert that it gets.

use overpane_shared::agent::AgentState;
use serde::{Deserialize, Serialize};

use super::claim::{Claim, MAX_SHOWN, Source, cut};
use super::{Effect, Machine};
use crate::manifest::{Manifest, When};

/// The most bytes of a prompt or an answer that are passed on.
const MAX_TEXT: usize = 256 << 10;

/// Work that resumes this soon with no prompt is another stage of the same turn.
const SAME_TURN: u64 = 60_000;

/// An agent that was ready for less than this before it showed work was still starting.
const SETTLED: u64 = 1000;

/// A quick turn may have been answered this long before its work was seen.
const SEEN_LATE: u64 = 1500;

/// For this long, what the screen says of a turn's ending may correct a guess.
const SECOND_LOOK: u64 = 2000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub is_open: bool,
    /// When work last began or resumed.
    pub began: u64,
    /// False while it may be only a spinner of the start-up.
    is_real: bool,
    /// The terminal has shown this turn's work.
    pub was_seen: bool,
    has_prompt: bool,
    alerted: Option<AgentState>,
    /// Enter was pressed, and no turn has come of it yet.
    pub is_submitted: bool,
    /// How the last turn ended, or that the agent is ready for its first.
    pub rest: Option<Claim>,
    ended: Option<u64>,
    /// The agent has been ready or at work.
    pub has_started: bool,
    /// The terminal has shown a whole turn, of which hooks would have told.
    pub has_finished_one: bool,
    has_answer: bool,
    /// Whole, unlike the one that is shown and stored.
    #[serde(skip)]
    answer: Option<String>,
}

impl Turn {
    pub fn phase(&self) -> When {
        match (self.is_open, self.has_started) {
            (true, _) => When::Turn,
            (false, false) => When::Start,
            (false, true) => When::Always,
        }
    }

    pub fn ended_after(&self, time: u64) -> bool {
        self.ended.is_some_and(|ended| time < ended)
    }

    /// A dialog before any turn shows that an input box seen earlier was not the end of start-up.
    pub fn back_to_start(&mut self) {
        if self.began == 0 && !self.is_real {
            (self.rest, self.has_started) = (None, false);
        }
    }

    pub fn rest_if_new(&mut self, ready: Claim) {
        if !self.is_open && self.rest.is_none() {
            (self.rest, self.has_started) = (Some(ready), true);
        }
    }
}

impl Machine {
    /// A prompt that the agent has reported.
    pub(super) fn prompted(&mut self, prompt: &str, at: u64) {
        let whole = cut(prompt, MAX_TEXT);
        // A turn whose ending was still held back is over now.
        if let Some(ending) = self.hooks.claim.take_if(|claim| claim.is_ending() && self.turn.has_prompt) {
            self.close_turn(Some(ending), at);
        }
        if self.turn.is_open && self.turn.is_real {
            self.effects.push(Effect::TurnPrompt(whole));
        } else {
            self.begin_turn(Some(whole));
            self.resume_turn(at);
        }
        (self.turn.has_prompt, self.turn.is_submitted) = (true, false);
        self.doing.prompt = Some(cut(prompt, MAX_SHOWN));
    }

    /// The prompt of a turn that is over.
    pub(super) fn prompted_late(&mut self, prompt: &str) {
        let whole = cut(prompt, MAX_TEXT);
        if !std::mem::replace(&mut self.turn.has_prompt, true) {
            self.effects.push(Effect::TurnPrompt(whole));
        } else if !self.turn.is_open {
            self.effects
                .extend([Effect::TurnBegan { prompt: Some(whole) }, Effect::TurnEnded { answer: None }]);
        }
        self.doing.prompt = Some(cut(prompt, MAX_SHOWN));
    }

    /// The last turn's answer as the agent's record has it, where no hook gives it.
    pub(super) fn recorded(&mut self, manifest: &Manifest, answer: &str, at: u64) {
        let is_told =
            self.hooks.heard > 0 && manifest.hooks.is_some_and(|it| it.integration().tells_answers());
        let is_done = self.turn.rest.as_ref().is_some_and(|rest| rest.state == AgentState::Done);
        if is_done && !is_told && !self.turn.has_answer && at + self.ahead + SEEN_LATE >= self.turn.began {
            self.answered(answer);
        }
    }

    pub(super) fn answered(&mut self, answer: &str) {
        self.turn.has_answer = true;
        // Gemini CLI puts white space where a reply was only a tool call.
        let answer = answer.trim();
        let whole = Some(cut(answer, MAX_TEXT));
        self.doing.answer = Some(cut(answer, MAX_SHOWN));
        if self.turn.is_open || !self.turn.is_real {
            self.turn.answer = whole;
        } else {
            self.effects.push(Effect::TurnEnded { answer: whole });
        }
    }

    /// Takes a claim of work, or of a dialog in the midst of it.
    pub(super) fn work(&mut self, manifest: &Manifest, claim: &Claim, now: u64) {
        let turn = &self.turn;
        let is_sure = turn.is_submitted || !claim.source.is_guess() || claim.state == AgentState::NeedsYou;
        if !turn.is_open {
            // A script has no prompts, so each run of work that it tells of is a turn.
            let is_new = turn.is_submitted || manifest.is_generic() || claim.source == Source::Report;
            let is_stage = !is_new && turn.is_real && turn.ended.is_some_and(|ended| now - ended < SAME_TURN);
            let had_settled = turn.rest.as_ref().is_some_and(|rest| claim.since >= rest.since + SETTLED);
            let was_asked = turn.is_submitted;
            if !is_stage && (is_sure || had_settled) {
                self.begin_turn(None);
            } else if !is_stage {
                self.turn.is_real = false;
            }
            self.resume_turn(claim.since);
            // A quick turn shows its work only this once.
            self.turn.was_seen = was_asked && matches!(claim.source, Source::Title | Source::Screen);
        } else if is_sure && !turn.is_real {
            self.begin_turn(None);
        }
    }

    /// Takes a claim that the agent is at rest, and gives the state to show.
    pub(super) fn rest(&mut self, claim: Claim, now: u64) -> Claim {
        let is_news = match &self.turn.rest {
            _ if self.turn.is_open => true,
            _ if claim.is_idle() => false,
            // An ending on the screen may be left from long ago, as in a resumed session.
            rest if claim.source == Source::Screen => rest.as_ref().is_some_and(|rest| {
                let is_guess = rest.source.is_guess() && rest.source != Source::Input;
                is_guess && self.turn.is_real && !rest.says_the_same(&claim) && now < rest.since + SECOND_LOOK
            }),
            None => true,
            Some(rest) if rest.is_idle() => true,
            Some(rest) if claim.source.is_guess() => claim.since > rest.since,
            Some(rest) => {
                claim.source > rest.source || claim.source != Source::Hook && claim.since > rest.since
            }
        };
        if is_news {
            self.close_turn(Some(claim.clone()), now);
        }
        self.turn.rest_if_new(Claim { since: now, ..claim.clone().idle() });
        self.turn.rest.clone().unwrap_or(claim)
    }

    /// With no ending, nothing is known of how it went.
    pub(super) fn close_turn(&mut self, ending: Option<Claim>, now: u64) {
        let was_open = std::mem::take(&mut self.turn.is_open);
        let is_outcome = |ending: &&Claim| matches!(ending.state, AgentState::Done | AgentState::Failed);
        if let Some(outcome) = ending.as_ref().filter(is_outcome) {
            // An ending with no work before it is a whole turn that was not seen.
            let is_own_turn = !self.turn.is_real || !was_open && self.turn.is_submitted;
            if is_own_turn {
                let answer = self.turn.answer.take();
                self.begin_turn(None);
                self.turn.answer = answer;
            }
            if was_open || is_own_turn {
                self.end_texts();
            }
            self.turn.has_finished_one |=
                was_open && !is_own_turn && (self.turn.was_seen || outcome.source == Source::Osc7501);
            // An error after `done` is news; nothing else after either is.
            let is_worse = outcome.state == AgentState::Failed && self.turn.alerted == Some(AgentState::Done);
            let is_recovery =
                outcome.state == AgentState::Done && self.turn.alerted == Some(AgentState::Failed);
            if !self.one_shot && (self.turn.alerted.is_none() || is_worse || is_recovery && was_open) {
                self.turn.alerted = Some(outcome.state);
                self.alert(outcome);
            }
        } else if was_open && self.turn.is_real {
            self.end_texts();
        }
        self.turn.has_started |= ending.is_some();
        self.turn.ended = Some(now).filter(|_| self.turn.is_real);
        self.turn.rest = ending.map(|ending| Claim { since: now, ..ending });
        self.hooks.claim.take_if(|claim| claim.state != AgentState::Blocked);
        self.hooks.in_turn = false;
        self.hooks.asks.clear();
        self.doing.end_call(None, None);
        self.doing.end_subagents();
    }

    pub(super) fn abandon_turn(&mut self, now: u64) {
        self.close_turn(None, now);
        (self.turn.is_real, self.turn.ended) = (false, None);
    }

    /// Whether going idle would mean that it has finished something.
    pub(super) fn has_worked(&self) -> bool {
        self.turn.is_real && self.turn.was_seen
    }

    /// Work such as /clear, of which hooks that do run say nothing.
    pub(super) fn is_own_command(&self) -> bool {
        self.hooks.heard > 0 && self.hooks.claim.is_none() && !self.turn.has_prompt && self.stopped.is_none()
    }

    fn begin_turn(&mut self, prompt: Option<String>) {
        let turn = &mut self.turn;
        (turn.is_real, turn.is_submitted, turn.has_prompt) = (true, false, false);
        (turn.alerted, turn.answer, turn.has_answer) = (None, None, false);
        self.doing.prompt = None;
        self.effects.push(Effect::TurnBegan { prompt });
    }

    fn resume_turn(&mut self, at: u64) {
        let turn = &mut self.turn;
        (turn.is_open, turn.has_started, turn.was_seen) = (true, true, false);
        (turn.began, turn.rest) = (at, None);
        self.entered = None;
    }

    fn end_texts(&mut self) {
        self.effects.push(Effect::TurnEnded { answer: self.turn.answer.clone() });
    }
}
