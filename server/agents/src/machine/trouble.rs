//! Tells retries and usage limits from other work and other failures.

use jiff::tz::TimeZone;
use overpane_shared::agent::{Agent, AgentState};
use serde::{Deserialize, Serialize};

use super::Machine;
use super::claim::{MAX_SHOWN, cut};
use crate::manifest::Manifest;
use crate::retry_time;

/// Two readings of one countdown differ by less than this many milliseconds, or by a hundredth of it.
const COUNTDOWN_STEP: u64 = 2000;

/// A failure this many milliseconds after another, with no word of its own, is that one told late by the terminal.
const SAME_FAILURE: u64 = 2000;

/// What is known of the present state's trouble. It outlasts the screen that told of it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trouble {
    pub reason: Option<String>,
    pub message: Option<String>,
    pub retry_at: Option<u64>,
    /// What a hook has said of the next attempt, until the agent works again.
    retry: Option<(String, Option<u64>)>,
    /// The last failure's message, and when that was first seen.
    failure: Option<(String, u64)>,
}

impl Trouble {
    pub fn hear_retry(&mut self, retry: Option<(&str, Option<u64>)>) {
        self.retry = retry.map(|(message, at)| (cut(message, MAX_SHOWN), at));
    }
}

impl Machine {
    pub(super) fn follow_trouble(&mut self, manifest: &Manifest) {
        let now = self.clock;
        let time_in = |text: &str| retry_time::read(text, now, &TimeZone::system());
        let last = std::mem::take(&mut self.trouble);
        let is_same = |(_, at): &(String, u64)| {
            self.verdict.state == AgentState::Failed && self.shown.state == AgentState::Failed
                || now < at + SAME_FAILURE
        };
        let failure = last.failure.clone().filter(is_same);
        self.trouble.failure.clone_from(&failure);
        match self.shown.state {
            AgentState::Working => {
                let seen = self.view.retry().map(|claim| claim.message.clone().unwrap_or_default());
                let Some((message, at)) = last.retry.clone().or(seen.map(|message| (message, None))) else {
                    return;
                };
                let is_same =
                    |old: &u64, new: u64| old.abs_diff(new) < COUNTDOWN_STEP.max(new.abs_diff(now) / 100);
                let retry_at = match at {
                    Some(at) => Some(at),
                    None if last.message.as_ref() == Some(&message) => last.retry_at,
                    None => time_in(&message)
                        .map(|new| last.retry_at.filter(|old| is_same(old, new)).unwrap_or(new)),
                };
                let (reason, message) = (Some(Agent::RETRYING.to_owned()), Some(message));
                self.trouble = Trouble { reason, message, retry_at, retry: last.retry, failure };
            }
            AgentState::Failed if last.reason.as_deref() == Some(Agent::RATE_LIMIT) => self.trouble = last,
            AgentState::Failed => {
                let own = self.shown.message.clone().or_else(|| self.view.failure());
                let Some(message) = own.or(failure.clone().map(|(message, _)| message)) else { return };
                let failure = failure.filter(|(known, _)| *known == message).or(Some((message.clone(), now)));
                let is_limit = manifest.rate_limit.as_ref().is_some_and(|limit| limit.matches(&message));
                let reason = is_limit.then(|| Agent::RATE_LIMIT.to_owned());
                let retry_at = is_limit.then(|| time_in(&message)).flatten();
                self.trouble = Trouble { reason, message: Some(message), retry_at, retry: None, failure };
            }
            _ => {}
        }
    }
}
