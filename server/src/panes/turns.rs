//! Tells whoever keeps the checkpoints of agents' turns, and of the moments at which a turn may be about to begin.
//!
//! A checkpoint is made a little after its news, so the news has the time that it must show. No pane waits for it.

use std::sync::Mutex;
use std::time::Duration;

use overpane_shared::agent::{Agent, AgentState};
use overpane_shared::pane::PaneId;
use tokio::sync::{mpsc, oneshot};

use super::Handle;
use super::task::Task;
use crate::agents::machine::{Effect, has_key};
use crate::agents::roster::News;
use crate::sync::locked;
use crate::{clock, platform};

/// How long anyone waits for checkpoints that are being made.
const PATIENCE: Duration = Duration::from_secs(30);

// All in milliseconds.
/// Between the baselines that a person's typing asks for.
const TYPING_SPACING: u64 = 2000;
/// For this long after an Enter, a turn that no hook has dated is taken to have begun with it.
const ENTER_LIFE: u64 = 5000;
/// About how long a program's word on the terminal takes to be heard.
const SIGNAL_DELAY: u64 = 20;

/// Whose news it is.
#[derive(Clone, Default)]
pub struct Worker {
    pub pane: Option<PaneId>,
    pub name: String,
    pub entry: u64,
    pub pid: Option<u32>,
    /// That the pane started in.
    pub folder: String,
}

/// Times are Unix milliseconds.
pub enum Step {
    /// A turn may begin soon, so what has changed before this time is not its work.
    Baseline {
        before: u64,
    },
    /// With no time, it began while the server was away.
    Began {
        prompt: Option<String>,
        at: Option<u64>,
    },
    /// It was running when this server started.
    Found {
        prompt: Option<String>,
        at: Option<u64>,
    },
    Prompt(String),
    /// The agent works again with no new prompt.
    Resumed {
        at: u64,
    },
    Ended {
        at: u64,
    },
    CatchUp,
}

pub struct TurnNews {
    pub worker: Worker,
    pub step: Step,
    /// It is dropped once the news has had its effect.
    pub done: oneshot::Sender<()>,
}

pub struct TurnFeed {
    sender: mpsc::UnboundedSender<TurnNews>,
    receiver: Mutex<Option<mpsc::UnboundedReceiver<TurnNews>>>,
}

/// What a pane knows of when its turns begin.
#[derive(Default)]
pub struct TurnClock {
    /// Of the hook that is being delivered.
    pub hook_at: Option<u64>,
    entered: Option<u64>,
    last_baseline: u64,
    /// The last agent whose turn has ended, until it works again.
    resting: Option<u64>,
    /// The last agent that was seen.
    known: Option<u64>,
}

impl Default for TurnFeed {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: Mutex::new(Some(receiver)) }
    }
}

impl TurnFeed {
    /// All news since the server started, for the first who asks.
    pub fn listen(&self) -> Option<mpsc::UnboundedReceiver<TurnNews>> {
        locked(&self.receiver).take()
    }

    /// Returns once the news so far of this worker's task has had its effect.
    pub async fn catch_up(&self, worker: Worker) {
        let _ = tokio::time::timeout(PATIENCE, self.send(worker, Step::CatchUp)).await;
    }

    /// So that whoever has waited for a turn can edit its files without being taken for its agent.
    pub async fn catch_up_with(&self, pane: &Handle) {
        self.catch_up(Worker { pane: Some(pane.id), folder: pane.info().folder, ..Worker::default() }).await;
    }

    /// For before a program starts in a task's folder.
    pub async fn take_baseline(&self, folder: String, patience: Duration) {
        let step = Step::Baseline { before: u64::MAX };
        let _ = tokio::time::timeout(patience, self.send(Worker { folder, ..Worker::default() }, step)).await;
    }

    fn send(&self, worker: Worker, step: Step) -> oneshot::Receiver<()> {
        let (done, waiting) = oneshot::channel();
        let _ = self.sender.send(TurnNews { worker, step, done });
        waiting
    }
}

impl Task {
    pub fn report_turns(&mut self, news: &[News]) {
        // A change of state is told before the turn that has brought it.
        if news.iter().any(|each| matches!(each.effect, Effect::TurnBegan { .. })) {
            self.turn_clock.resting = None;
        }
        news.iter().for_each(|each| self.report_turn(&each.agent, &each.effect));
    }

    /// For a pane that an earlier server had, which may have died before a turn got its first checkpoint.
    pub fn report_running_turn(&self) {
        let agent = self.info.borrow().agent.clone();
        if let Some(agent) = agent.filter(|agent| agent.state == AgentState::Working) {
            let step = Step::Found { prompt: agent.activity.prompt.clone(), at: clock::parse(&agent.since) };
            self.panes.turns.send(self.worker(&agent), step);
        }
    }

    fn report_turn(&mut self, agent: &Agent, effect: &Effect) {
        let (times, now) = (&mut self.turn_clock, clock::millis());
        let is_new = times.known.replace(agent.entry).is_none_or(|known| known < agent.entry);
        let step = match effect {
            Effect::TurnBegan { prompt } => {
                times.resting = None;
                let prompt = prompt.clone().or_else(|| self.courier.entered_text());
                let is_dated = times.hook_at.is_some() || !self.lookout.catching_up;
                let at = times.start(now);
                times.entered = None;
                Step::Began { prompt, at: is_dated.then_some(at) }
            }
            Effect::TurnPrompt(prompt) => Step::Prompt(prompt.clone()),
            Effect::TurnEnded { .. } => {
                (times.resting, times.entered) = (Some(agent.entry), None);
                Step::Ended { at: times.hook_at.unwrap_or(now) }
            }
            Effect::Changed if agent.state == AgentState::Exited => Step::Ended { at: now },
            Effect::Changed if agent.state == AgentState::Working && times.resting == Some(agent.entry) => {
                times.resting = None;
                Step::Resumed { at: times.start(now) }
            }
            Effect::Changed if is_new && !self.lookout.catching_up => {
                Step::Baseline { before: times.start(now) }
            }
            Effect::Changed | Effect::Alert { .. } => return,
        };
        self.panes.turns.send(self.worker(agent), step);
    }

    /// Comes before input reaches the agents.
    pub fn report_input(&mut self, bytes: &[u8]) {
        let (times, now) = (&mut self.turn_clock, clock::millis());
        if bytes.contains(&b'\r') {
            times.entered = Some(platform::file_clock());
        } else if has_key(bytes) && now.abs_diff(times.last_baseline) >= TYPING_SPACING {
            drop(self.ask_for_baseline());
        }
    }

    /// The answer comes once the files have been read. `None` if no agent waits for a prompt.
    pub fn ask_for_baseline(&mut self) -> Option<oneshot::Receiver<()>> {
        let now = clock::millis();
        self.turn_clock.last_baseline = now;
        let is_at_rest = |agent: &Agent| !matches!(agent.state, AgentState::Working | AgentState::NeedsYou);
        let agent = self.info.borrow().agent.clone().filter(is_at_rest)?;
        let before = self.turn_clock.recent_enter(now).unwrap_or(now + 1);
        Some(self.panes.turns.send(self.worker(&agent), Step::Baseline { before }))
    }

    fn worker(&self, agent: &Agent) -> Worker {
        let record = &self.state.record;
        let folder = record.folder.as_ref().unwrap_or(&record.cwd).clone();
        Worker { pane: Some(self.id), name: record.name.clone(), entry: agent.entry, pid: agent.pid, folder }
    }
}

impl TurnClock {
    /// The earliest at which work that is heard of now can have begun.
    fn start(&self, now: u64) -> u64 {
        self.hook_at.or(self.recent_enter(now)).unwrap_or(now.saturating_sub(SIGNAL_DELAY))
    }

    fn recent_enter(&self, now: u64) -> Option<u64> {
        self.entered.filter(|at| (*at..at + ENTER_LIFE).contains(&now))
    }
}
