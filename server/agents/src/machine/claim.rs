//! What one source of evidence says, and the timer by which claims expire.

use overpane_shared::agent::AgentState;
use serde::{Deserialize, Serialize};

use crate::manifest::Rule;

/// The most bytes kept of a text for display.
pub const MAX_SHOWN: usize = 2000;
/// The most bytes kept of a name or an id.
pub const MAX_NAME: usize = 200;

/// Weakest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Silence,
    Input,
    Notification,
    Line,
    Screen,
    Title,
    Osc133,
    Progress,
    Hook,
    Osc7501,
    Report,
    Process,
}

impl Source {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Silence => "silence",
            Self::Input => "input",
            Self::Notification => "notification",
            Self::Line => "line",
            Self::Screen => "screen",
            Self::Title => "title",
            Self::Osc133 => "osc133",
            Self::Progress => "progress",
            Self::Hook => "hook",
            Self::Osc7501 => "osc7501",
            Self::Report => "report",
            Self::Process => "process",
        }
    }

    /// Whether it is read off what the agent shows to people, instead of being the agent's own word.
    pub fn is_guess(self) -> bool {
        self <= Self::Title
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub state: AgentState,
    pub reason: Option<String>,
    pub message: Option<String>,
    pub source: Source,
    pub rule: Option<String>,
    pub since: u64,
    /// When the source last said so.
    pub heard: u64,
}

impl Claim {
    pub fn new(state: AgentState, source: Source, now: u64) -> Self {
        Self { state, source, since: now, heard: now, ..Self::default() }
    }

    pub fn from_rule(rule: &Rule, source: Source, now: u64) -> Self {
        Self::new(rule.state, source, now).because(rule.reason.as_deref()).by(&rule.name)
    }

    pub fn because(self, reason: Option<&str>) -> Self {
        Self { reason: reason.map(|reason| cut(reason, MAX_NAME)), ..self }
    }

    pub fn saying(self, message: Option<&str>) -> Self {
        Self { message: message.filter(|text| !text.is_empty()).map(|text| cut(text, MAX_SHOWN)), ..self }
    }

    pub fn by(self, rule: &str) -> Self {
        Self { rule: Some(cut(rule, MAX_NAME)), ..self }
    }

    /// The same evidence, saying only that the agent is at its prompt.
    pub fn idle(self) -> Self {
        Self { state: AgentState::Ready, reason: None, message: None, ..self }
    }

    pub fn interrupted(self) -> Self {
        self.idle().because(Some("interrupted"))
    }

    pub fn is_in_turn(&self) -> bool {
        matches!(self.state, AgentState::Working | AgentState::NeedsYou)
    }

    pub fn is_at_rest(&self) -> bool {
        matches!(self.state, AgentState::Ready | AgentState::Done | AgentState::Failed)
    }

    /// At its prompt, with no word on how a turn ended.
    pub fn is_idle(&self) -> bool {
        self.state == AgentState::Ready && self.reason.is_none() && self.source != Source::Report
    }

    pub fn is_ending(&self) -> bool {
        self.is_at_rest() && !self.is_idle()
    }

    pub fn says_the_same(&self, other: &Self) -> bool {
        self.state == other.state && self.reason == other.reason
    }

    pub fn describe(&self) -> String {
        let part = |before, text: &Option<String>| {
            text.as_ref().map_or(String::new(), |text| format!("{before}{text}"))
        };
        format!("{}{}{}", self.state.as_str(), part(": ", &self.reason), part(", by ", &self.rule))
    }
}

/// Replaces a source's claim, and tells whether that is news. If it is not, the claim keeps its age.
pub fn renew(slot: &mut Option<Claim>, mut new: Option<Claim>) -> bool {
    let is_news = match (&*slot, &mut new) {
        (Some(old), Some(new)) if old.says_the_same(new) => {
            new.since = old.since;
            false
        }
        (None, None) => false,
        _ => true,
    };
    *slot = new;
    is_news
}

pub fn cut(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(bytes - 3)])
    }
}

/// Every comparison with the clock goes through here, so the next tick is the first that could come out
/// differently.
pub struct Timer {
    pub now: u64,
    pub next: Option<u64>,
}

impl Timer {
    pub fn passed(&mut self, from: u64, wait: u64) -> bool {
        let deadline = from.saturating_add(wait);
        if self.now < deadline {
            self.next = Some(self.next.map_or(deadline, |next| next.min(deadline)));
        }
        self.now >= deadline
    }
}
