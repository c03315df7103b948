//! The readiness gate: one prompt's way from the check of the input box to the end of its turn.

use overpane_agents::machine::Effect;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::keys::KeyPress;
use overpane_shared::prompt::Delivery;

use crate::agent_view::{AgentView, Obstacle};

// All in milliseconds.
/// How long an input box may be missing or hold a draft, as it does while it is redrawn.
const DOUBT: u64 = 3000;
const ECHO: u64 = 10_000;
/// For a sender whose time has run out.
const HURRIED_ECHO: u64 = 1000;
/// Agents take an Enter that closely follows a paste for a part of it.
const PAUSE: u64 = 250;
/// How long Enter waits for the turn's first checkpoint.
const BASELINE: u64 = 8000;
/// A command such as /clear may show a moment's work after its text has left the input box.
const COMMAND: u64 = 1500;
const CONFIRMATION: u64 = 20_000;
/// How long after a turn its answer, or the cause of its end, may still come.
const LAST_WORD: u64 = 2000;

/// More keys than this do not empty an input box.
const MOST_CLEARING: usize = 600;

const LEFT_BEHIND: &str = "Enter was not sent, and the text may be left in its input box";

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    Wait,
    /// One key towards an empty input box.
    Clear(KeyPress),
    Paste(String),
    Enter,
    /// A marked program's echo may be the terminal's own, so it is not known yet that this process reads.
    CheckReading(u32),
    /// Text that a marked program does not show, as at a password, must not stay there unseen.
    Erase,
    /// Something that passes has come between the paste and Enter.
    Overtaken(String),
    /// The turn began.
    Began,
    Over {
        outcome: Delivery,
        reason: Option<String>,
        answer: Option<String>,
    },
}

enum Phase {
    /// The time is since when the obstacle has been a doubt.
    Waiting(u64),
    Pasted(u64),
    Echoed(u64),
    Erased,
    Entered(u64),
    Running,
}

/// Whether a marked program has read its prompt.
#[derive(PartialEq)]
enum Reading {
    Unchecked,
    Checking,
    Read,
    TakenBack,
}

/// What has been heard of the turn since Enter.
#[derive(Default)]
struct Heard {
    began: bool,
    /// The agent at the turn's last change, from when it ended or first needed a person.
    outcome: Option<(Agent, u64)>,
    answer: Option<String>,
    /// Another turn has begun, so nothing more is about this one.
    is_past: bool,
}

pub struct PromptDelivery {
    pub id: String,
    pub by: String,
    pub text: String,
    /// Its sender would have it wait in the queue, should the agent turn out not to be ready.
    pub may_queue: bool,
    /// It may go into a running turn.
    pub steers: bool,
    /// The sender's time has run out.
    pub is_late: bool,
    /// The files are still being read for the turn's first checkpoint.
    pub awaits_baseline: bool,
    /// 0 until there is an agent.
    entry: u64,
    keys_cleared: usize,
    phase: Phase,
    reading: Reading,
    heard: Heard,
}

impl PromptDelivery {
    pub fn new(id: String, by: String, text: String, entry: u64, now: u64) -> Self {
        let (phase, heard) = (Phase::Waiting(now), Heard::default());
        Self {
            id,
            by,
            text,
            may_queue: false,
            steers: false,
            keys_cleared: 0,
            is_late: false,
            awaits_baseline: false,
            entry,
            phase,
            reading: Reading::Unchecked,
            heard,
        }
    }

    /// The model sees neither the agent's own commands nor those for a shell.
    pub fn takes_notice(&self) -> bool {
        !self.is_command() && !self.text.trim_start().starts_with('!')
    }

    /// Comes right after [`Step::Paste`], and gives what to paste in its place.
    pub fn add_notice(&mut self, notice: &str, view: &AgentView) -> String {
        let gap = if view.takes_pastes() { "\n\n" } else { " " };
        self.text = format!("{}{gap}{notice}", self.text.trim_end());
        self.pasted()
    }

    pub fn is_entered(&self) -> bool {
        matches!(self.phase, Phase::Entered(_))
    }

    pub fn has_typed(&self) -> bool {
        !matches!(self.phase, Phase::Waiting(_))
    }

    /// Whether the queue is the place for it, now that something is in its way.
    pub fn can_wait(&self, view: &AgentView) -> bool {
        let is_passing = self.obstacle(view).is_some_and(|obstacle| !matches!(obstacle, Obstacle::Closed(_)));
        self.may_queue && !self.is_late && !self.has_typed() && is_passing
    }

    pub fn obstacle(&self, view: &AgentView) -> Option<Obstacle> {
        self.state_obstacle(view).or_else(|| view.input_obstacle())
    }

    /// The clock has been set back by this many milliseconds.
    pub fn set_back(&mut self, by: u64) {
        if let Phase::Waiting(at) | Phase::Pasted(at) | Phase::Echoed(at) | Phase::Entered(at) =
            &mut self.phase
        {
            *at = at.saturating_sub(by);
        }
        self.heard.outcome.iter_mut().for_each(|(_, at)| *at = at.saturating_sub(by));
    }

    /// No other prompt may start meanwhile.
    pub fn holds_input(&self) -> bool {
        !matches!(self.phase, Phase::Running)
    }

    /// Whether time alone can move it on.
    pub fn is_timed(&self) -> bool {
        self.holds_input() || self.heard.outcome.is_some()
    }

    /// Every effect counts, so that a turn of a few milliseconds is not missed.
    pub fn hear(&mut self, agent: &Agent, effect: &Effect, now: u64) {
        let heard = &mut self.heard;
        if agent.entry != self.entry
            || heard.is_past
            || !matches!(self.phase, Phase::Entered(_) | Phase::Running)
        {
            return;
        }
        let is_end = match effect {
            Effect::TurnBegan { .. } if heard.outcome.is_some() => return heard.is_past = true,
            Effect::TurnBegan { .. } | Effect::TurnPrompt(_) => {
                heard.began = true;
                false
            }
            Effect::TurnEnded { answer } if heard.began => {
                heard.answer = answer.clone().or(heard.answer.take());
                true
            }
            _ => false,
        };
        match &mut heard.outcome {
            Some((last, _)) if last.state == AgentState::Ready && agent.state != AgentState::Working => {
                last.clone_from(agent);
            }
            None if is_end || heard.began && agent.state == AgentState::NeedsYou => {
                heard.outcome = Some((agent.clone(), now));
            }
            _ => {}
        }
    }

    pub fn hear_reading(&mut self, has_read: bool) {
        self.reading = if has_read { Reading::Read } else { Reading::TakenBack };
    }

    pub fn step(&mut self, view: &AgentView) -> Step {
        let now = view.now;
        if self.entry == 0 {
            self.entry = view.agent().map_or(0, |agent| agent.entry);
        }
        let is_gone = view.agent().is_none_or(|agent| agent.entry != self.entry);
        let marked = view.agent().filter(|agent| agent.is_marked && !is_gone);
        match self.phase {
            Phase::Waiting(_) if is_gone && view.holder.is_ok() => {
                refused("the agent was replaced".to_owned())
            }
            Phase::Waiting(since) => self.begin(view, since),
            Phase::Pasted(at) | Phase::Echoed(at) => {
                let changed =
                    self.state_obstacle(view).filter(|obstacle| !matches!(obstacle, Obstacle::Unsure(_)));
                match changed {
                    Some(obstacle) => Step::Overtaken(format!("{}. {LEFT_BEHIND}", obstacle.reason())),
                    None if is_gone => refused(format!("the agent was replaced. {LEFT_BEHIND}")),
                    None if view.keyed >= at => refused(format!("somebody typed meanwhile. {LEFT_BEHIND}")),
                    None => self.submit(view, at),
                }
            }
            Phase::Erased => refused("the program did not show the text, so it was erased again".to_owned()),
            Phase::Entered(_) if self.reading == Reading::TakenBack => {
                refused("the program does not read its terminal now, so the text was taken back".to_owned())
            }
            Phase::Entered(_) if self.reading == Reading::Checking => Step::Wait,
            Phase::Entered(at)
                if self.reading == Reading::Unchecked
                    && now < at + DOUBT
                    && let Some(pid) = marked.and_then(|it| it.pid) =>
            {
                if !view.is_fresh {
                    return Step::Wait;
                }
                self.reading = Reading::Checking;
                Step::CheckReading(pid)
            }
            Phase::Entered(at) if self.is_command() && self.heard.outcome.is_none() && now < at + COMMAND => {
                Step::Wait
            }
            Phase::Entered(_) if self.heard.began => {
                self.phase = Phase::Running;
                Step::Began
            }
            // Such as /clear, which starts no turn.
            Phase::Entered(_) if self.is_command() && (is_gone || !view.shows_echo(&self.text)) => {
                self.phase = Phase::Running;
                Step::Began
            }
            // An agent may report a prompt that steers only when it takes that up.
            Phase::Entered(_) if self.steers && view.takes_steering() && !view.shows_echo(&self.text) => {
                (self.phase, self.heard.began) = (Phase::Running, true);
                Step::Began
            }
            Phase::Entered(_) if is_gone => over(Delivery::Ended, "the agent ended after Enter was sent"),
            Phase::Entered(at) if now >= at + CONFIRMATION => match view.shows_echo(&self.text) {
                true => over(Delivery::Unconfirmed, "Enter was sent, but the text is still in its input box"),
                false => over(Delivery::Unconfirmed, "Enter was sent, but no turn was seen to begin"),
            },
            Phase::Entered(_) => Step::Wait,
            Phase::Running => self.follow(view, is_gone),
        }
    }

    fn state_obstacle(&self, view: &AgentView) -> Option<Obstacle> {
        view.state_obstacle().filter(|_| !self.steers || !view.takes_steering())
    }

    fn begin(&mut self, view: &AgentView, since: u64) -> Step {
        let obstacle = self.obstacle(view).or_else(|| {
            let is_plain = !self.text.contains(['\n', '\r', '\t']);
            (!is_plain && !view.takes_pastes())
                .then_some(Obstacle::Unsure("it takes no pasted lines. Send one line at a time"))
        });
        let is_overdue = self.is_late || view.now >= since + DOUBT;
        match obstacle {
            Some(Obstacle::Starting(_)) if !self.is_late => self.phase = Phase::Waiting(view.now),
            Some(Obstacle::Leftover) if !is_overdue && self.keys_cleared < MOST_CLEARING => {
                if let Some(key) = view.clear_key(self.keys_cleared).filter(|_| view.is_settled()) {
                    (self.phase, self.keys_cleared) = (Phase::Waiting(view.now), self.keys_cleared + 1);
                    return Step::Clear(key);
                }
            }
            Some(Obstacle::Unsure(_) | Obstacle::Draft) if !is_overdue => {}
            Some(obstacle) => return refused(obstacle.reason()),
            None if view.is_settled() => {
                self.phase = Phase::Pasted(view.now);
                return Step::Paste(self.pasted());
            }
            None if view.now >= since + ECHO => {
                return refused("somebody keeps typing, or its keeper does not answer".to_owned());
            }
            None => {}
        }
        Step::Wait
    }

    fn submit(&mut self, view: &AgentView, since: u64) -> Step {
        let is_there = view.is_fresh && self.state_obstacle(view).is_none() && view.shows_echo(&self.text);
        match self.phase {
            Phase::Pasted(_) if is_there => self.phase = Phase::Echoed(view.now),
            _ if is_there && self.awaits_baseline && !self.is_late && view.now < since + BASELINE => {}
            _ if is_there && view.now >= since + PAUSE => {
                self.phase = Phase::Entered(view.now);
                return Step::Enter;
            }
            _ if view.now >= since + if self.is_late { HURRIED_ECHO } else { ECHO } => {
                if view.agent().is_some_and(|agent| agent.is_marked) {
                    self.phase = Phase::Erased;
                    return Step::Erase;
                }
                return refused(format!("the text did not show in its input box. {LEFT_BEHIND}"));
            }
            _ => {}
        }
        Step::Wait
    }

    fn follow(&mut self, view: &AgentView, is_gone: bool) -> Step {
        let Some((agent, at)) = &self.heard.outcome else {
            return match view.agent() {
                _ if is_gone => over(Delivery::Ended, "the agent ended or was replaced"),
                Some(agent) if !self.heard.began && agent.state != AgentState::Working => {
                    Step::Over { outcome: Delivery::Done, reason: None, answer: None }
                }
                _ => Step::Wait,
            };
        };
        let may_hear_more = !self.heard.is_past && !is_gone && view.now < at + LAST_WORD;
        // A message may come after the state that it explains.
        let present = view.agent().filter(|now| !is_gone && !self.heard.is_past && now.state == agent.state);
        let message = present.unwrap_or(agent).activity.message.clone();
        let (outcome, reason) = match agent.state {
            AgentState::Done => {
                let answer = self.heard.answer.clone().or(message);
                return match answer {
                    None if may_hear_more => Step::Wait,
                    answer => Step::Over { outcome: Delivery::Done, reason: None, answer },
                };
            }
            AgentState::NeedsYou | AgentState::Blocked => {
                (Delivery::NeedsYou, message.or(agent.reason.clone()))
            }
            AgentState::Failed if message.is_none() && may_hear_more => return Step::Wait,
            AgentState::Failed => (Delivery::Failed, message),
            AgentState::Exited => (Delivery::Ended, Some("the agent ended".to_owned())),
            AgentState::Ready if agent.reason.is_none() && self.is_command() => (Delivery::Done, None),
            AgentState::Ready if agent.reason.is_none() && may_hear_more => return Step::Wait,
            AgentState::Ready if agent.reason.is_none() => (
                Delivery::Ended,
                Some("it is back at its prompt, and did not say how the turn went".to_owned()),
            ),
            _ => (Delivery::Interrupted, None),
        };
        Step::Over { outcome, reason, answer: None }
    }

    fn is_command(&self) -> bool {
        let word = self.text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
        word.is_some_and(|name| !name.contains('/'))
    }

    /// After a mention Enter would pick a completion, and after a backslash it would break the line.
    fn pasted(&self) -> String {
        let text = self.text.trim_end();
        let last = text.split_whitespace().next_back().unwrap_or_default();
        format!("{text}{}", if last.starts_with(['@', '$']) || last.ends_with('\\') { " " } else { "" })
    }
}

fn refused(reason: String) -> Step {
    Step::Over { outcome: Delivery::Refused, reason: Some(reason), answer: None }
}

fn over(outcome: Delivery, reason: &str) -> Step {
    Step::Over { outcome, reason: Some(reason.to_owned()), answer: None }
}
