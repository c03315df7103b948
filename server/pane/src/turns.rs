//! Tells whoever keeps the checkpoints of agents' turns, and of the moments at which a turn may be about to begin.
//!
//! A checkpoint is made a little after its news, so the news has the time that it must show. No pane waits for it.

use overpane_agents::machine::{Effect, has_key};
use overpane_agents::roster::News;
use overpane_base::clock;
use overpane_shared::agent::{Agent, AgentState};

use crate::context::Context;
pub use crate::reports::{Step, Worker};

// All in milliseconds.
/// Between the baselines that a person's typing asks for.
const TYPING_SPACING: u64 = 2000;
/// For this long after an Enter, a turn that no hook has dated is taken to have begun with it.
const ENTER_LIFE: u64 = 5000;
/// About how long a program's word on the terminal takes to be heard.
const SIGNAL_DELAY: u64 = 20;

/// How a pane came by its agents' news.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    /// When the hook that brought it was run.
    pub hook_at: Option<u64>,
    /// It may be from while no server ran.
    pub is_stale: bool,
    /// The prompt that the pane has entered itself, and whose turn has yet to begin.
    pub entered: Option<&'a str>,
}

/// What a pane knows of when its turns begin.
#[derive(Default)]
pub(crate) struct TurnClock {
    entered: Option<u64>,
    last_baseline: u64,
    /// How many awaited baselines have yet to be taken.
    awaited: usize,
    /// The last agent whose turn has ended, until it works again.
    resting: Option<u64>,
    /// The last agent that was seen.
    known: Option<u64>,
}

impl TurnClock {
    pub fn hear(&mut self, cx: &mut Context, news: &[News], source: Source<'_>) {
        // A change of state is told before the turn that has brought it.
        if news.iter().any(|each| matches!(each.effect, Effect::TurnBegan { .. })) {
            self.resting = None;
        }
        for News { agent, effect, .. } in news {
            if let Some(step) = self.step(agent, effect, source, cx.now().millis) {
                tell(cx, agent, step, false);
            }
        }
    }

    /// Comes before input reaches the agents.
    pub fn input(&mut self, cx: &mut Context, bytes: &[u8]) {
        if bytes.contains(&b'\r') {
            self.entered = Some(cx.now().file_millis);
        } else if has_key(bytes) && cx.now().millis.abs_diff(self.last_baseline) >= TYPING_SPACING {
            self.ask_for_baseline(cx, false);
        }
    }

    /// Has the files read, if an agent waits for a prompt.
    pub fn ask_for_baseline(&mut self, cx: &mut Context, is_awaited: bool) {
        let now = cx.now().millis;
        self.last_baseline = now;
        let is_at_rest = |agent: &Agent| !agent.is_in_turn();
        if let Some(agent) = cx.agent().filter(is_at_rest) {
            self.awaited += usize::from(is_awaited);
            tell(
                cx,
                &agent,
                Step::Baseline { before: self.recent_enter(now).unwrap_or(now + 1) },
                is_awaited,
            );
        }
    }

    pub fn baseline_taken(&mut self) {
        self.awaited = self.awaited.saturating_sub(1);
    }

    pub fn awaits_baseline(&self) -> bool {
        self.awaited > 0
    }

    fn step(&mut self, agent: &Agent, effect: &Effect, source: Source<'_>, now: u64) -> Option<Step> {
        let is_new = self.known.replace(agent.entry).is_none_or(|known| known < agent.entry);
        // The earliest at which work that is heard of now can have begun.
        let start = source.hook_at.or(self.recent_enter(now)).unwrap_or(now.saturating_sub(SIGNAL_DELAY));
        Some(match effect {
            Effect::TurnBegan { prompt } => {
                (self.resting, self.entered) = (None, None);
                let prompt = prompt.as_deref().or(source.entered).map(str::to_owned);
                Step::Began { prompt, at: (source.hook_at.is_some() || !source.is_stale).then_some(start) }
            }
            Effect::TurnPrompt(prompt) => Step::Prompt(prompt.clone()),
            Effect::TurnEnded { .. } => {
                (self.resting, self.entered) = (Some(agent.entry), None);
                Step::Ended { at: source.hook_at.unwrap_or(now) }
            }
            Effect::Changed if agent.state == AgentState::Exited => Step::Ended { at: now },
            Effect::Changed if agent.state == AgentState::Working && self.resting == Some(agent.entry) => {
                self.resting = None;
                Step::Resumed { at: start }
            }
            Effect::Changed if is_new && !source.is_stale => Step::Baseline { before: start },
            Effect::Changed | Effect::Alert { .. } => return None,
        })
    }

    fn recent_enter(&self, now: u64) -> Option<u64> {
        self.entered.filter(|at| (*at..at + ENTER_LIFE).contains(&now))
    }
}

/// For a pane that an earlier server had, which may have died before a turn got its first checkpoint.
pub(crate) fn tell_of_running_turn(cx: &mut Context) {
    if let Some(agent) = cx.agent().filter(|agent| agent.state == AgentState::Working) {
        let step = Step::Found { prompt: agent.activity.prompt.clone(), at: clock::parse(&agent.since) };
        tell(cx, &agent, step, false);
    }
}

fn tell(cx: &mut Context, agent: &Agent, step: Step, is_awaited: bool) {
    let (name, folder) = (cx.record.name.clone(), cx.record.start_folder().to_owned());
    let worker = Worker { pane: Some(cx.id()), name, entry: agent.entry, pid: agent.pid, folder };
    cx.emit(crate::Effect::Checkpoint { worker, step, is_awaited });
}
