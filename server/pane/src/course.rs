//! How a pane's turns and runs have gone: what has finished, and what was left unfinished.

use overpane_agents::machine::Effect;
use overpane_agents::roster::News;
use overpane_base::clock;
use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::inbox::{Ending, Finished};
use serde::{Deserialize, Serialize};

/// Of more unseen turns than this, the oldest are not counted.
const ENDINGS_KEPT: usize = 100;

/// In characters, of a finished turn's prompt and answer.
const SHOWN_TEXT: usize = 500;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Course {
    finished: Finished,
    /// When the last turn was heard to begin, in Unix milliseconds.
    began: Option<u64>,
    /// When its hook ran, which on a busy machine or after a restart is well before that.
    hook_at: Option<u64>,
    /// The last turn runs, or has failed.
    is_unfinished: bool,
    /// It was ended by something other than a person, and no turn has begun since.
    is_cut_off: bool,
    /// Somebody has asked for the end of the present run.
    is_ended_on_purpose: bool,
    /// What a one-shot run has failed with, which has left no agent to show it.
    failure: Option<String>,
}

impl Course {
    pub fn finished(&self) -> Option<Finished> {
        self.finished.clone().after(0)
    }

    pub fn is_cut_off(&self) -> bool {
        self.is_cut_off
    }

    pub fn is_unfinished(&self) -> bool {
        self.is_unfinished
    }

    /// Whether an unfinished turn began after these Unix milliseconds.
    pub fn has_turn_after(&self, at: u64) -> bool {
        self.is_unfinished && self.began.is_some_and(|began| began > at)
    }

    pub fn is_ended_on_purpose(&self) -> bool {
        self.is_ended_on_purpose
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    pub fn cut_off(&mut self) {
        self.is_cut_off = true;
    }

    /// Says whether there was a turn to go on with.
    pub fn take_cut_off(&mut self) -> bool {
        std::mem::take(&mut self.is_cut_off)
    }

    pub fn end_on_purpose(&mut self) {
        self.is_ended_on_purpose = true;
    }

    pub fn new_run(&mut self) {
        (self.is_ended_on_purpose, self.is_unfinished, self.failure) = (false, false, None);
    }

    fn follow_state(&mut self, agent: &Agent) {
        match agent.state {
            AgentState::Working | AgentState::NeedsYou | AgentState::Failed => self.is_unfinished = true,
            AgentState::Done | AgentState::Ready => self.is_unfinished = false,
            AgentState::Exited if agent.reason.is_none() && !agent.one_shot => {
                self.is_cut_off |= self.is_unfinished && !self.is_ended_on_purpose;
            }
            _ => {}
        }
    }
}

/// For news of the pane's own agent, at these Unix milliseconds.
pub fn hear(course: &mut Course, News { agent, effect, .. }: &News, now: u64, hook_at: Option<u64>) {
    let cut = |text: &String| text.chars().take(SHOWN_TEXT).collect::<String>();
    match effect {
        Effect::Changed => course.follow_state(agent),
        Effect::TurnBegan { .. } => {
            (course.began, course.hook_at) = (Some(now), hook_at.filter(|at| *at < now));
            (course.is_cut_off, course.failure) = (false, None);
        }
        Effect::TurnEnded { answer: Some(answer) } if agent.state == AgentState::Done => {
            course.finished.answer = Some(cut(answer));
        }
        Effect::Alert { state: AgentState::Done, message, .. } => {
            let began_at = clock::text(course.hook_at.take().or(course.began.take()).unwrap_or(now));
            let Finished { turns, prompt, answer } = &mut course.finished;
            turns.drain(..(turns.len() + 1).saturating_sub(ENDINGS_KEPT));
            turns.push(Ending { revision: agent.revision, began_at, at: clock::text(now) });
            *prompt = agent.activity.prompt.as_ref().map(cut);
            *answer = agent.activity.answer.as_ref().or(message.as_ref()).map(cut);
        }
        Effect::Alert { state: AgentState::Failed, message, .. }
            if agent.one_shot && !course.is_ended_on_purpose =>
        {
            course.failure = Some(message.clone().unwrap_or_default());
        }
        _ => {}
    }
}
