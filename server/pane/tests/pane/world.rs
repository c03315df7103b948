//! Does for a pane's rules what the server's runner does, and can crash after any effect.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use overpane_agents::hooks::spool;
use overpane_agents::manifest::Catalog;
use overpane_base::platform::processes::Process;
use overpane_base::platform::snapshot::Snapshot;
use overpane_base::{Error, secrets};
use overpane_keeper::protocol::{Answer, Greeting, ToKeeper, VERSION};
use overpane_pane::{
    Caller, Done, Effect, Input, Job, Now, Pane, PaneRecord, Reply, Request, SpooledHook, Surroundings,
    Survey, SurveyRequest, Write,
};
use overpane_shared::agent::TurnChange;
use overpane_shared::api::Launch;
use overpane_shared::pane::{self, Happening, PaneId};

use crate::agent::{Agent, PID, TOKEN};

const START: u64 = 1_800_000_000_000;
const STEP_MS: u64 = 10;
const SHELL: u32 = 5;

/// Its patterns are compiled once for all worlds.
static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| Arc::new(Catalog::built_in()));

#[derive(Clone, Copy, Debug)]
pub struct Conditions {
    /// In milliseconds.
    pub agent_lag: u64,
    pub write_time: u64,
    /// The server dies once it has carried out this many effects.
    pub crash_after: Option<usize>,
    /// Whether a write that is under way then still reaches the disk.
    pub keeps_last_write: bool,
}

impl Default for Conditions {
    fn default() -> Self {
        Self { agent_lag: 10, write_time: 10, crash_after: None, keeps_last_write: false }
    }
}

#[derive(Default)]
pub struct Database {
    pub record: Option<String>,
    pub events: Vec<Happening>,
    pub turns: Vec<TurnChange>,
    pub writes: usize,
    pub is_full: bool,
    /// While it is, no write ends.
    pub is_stalled: bool,
}

/// What a pane's shell runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Shell {
    Idle,
    AgentBehind,
    AgentInFront,
}

pub struct World {
    pub agent: Agent,
    /// `None` if the agent is the pane's own program.
    pub shell: Option<Shell>,
    pub database: Database,
    pub shown: pane::Pane,
    pub effects: usize,
    pub surveys: usize,
    pub has_crashed: bool,
    pub has_lost_a_write: bool,
    pub now: u64,
    conditions: Conditions,
    began: Instant,
    catalog: Arc<Catalog>,
    launched: PaneRecord,
    pane: Pane,
    inputs: VecDeque<Input>,
    writing: Option<(u64, Write)>,
    /// What this link has been told: the screen's text, the last signal and the last hook.
    told: (String, u64, Option<std::path::PathBuf>),
}

/// Where a reply arrives. It stays empty if the server dies first.
pub struct Slot<T>(Arc<Mutex<Option<Result<T, Error>>>>);

impl<T: Send> Caller<T> for Slot<T> {
    fn answer(self: Box<Self>, result: Result<T, Error>) {
        *self.0.lock().unwrap() = Some(result);
    }

    fn is_gone(&self) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

impl<T> Slot<T> {
    pub fn take(&self) -> Option<Result<T, Error>> {
        self.0.lock().unwrap().take()
    }

    fn is_waiting(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl World {
    /// Returns once the agent is at its prompt.
    pub fn new(conditions: Conditions) -> Self {
        let launch =
            Launch { argv: vec!["claude".into()], agent: Some("claude".into()), ..Launch::default() };
        Self::launch(launch, None, conditions)
    }

    /// The agent has not been typed yet.
    pub fn with_shell() -> Self {
        let launch = Launch { argv: vec!["bash".into()], ..Launch::default() };
        Self::launch(launch, Some(Shell::Idle), Conditions::default())
    }

    #[expect(clippy::disallowed_methods, reason = "an `Instant` can only be made from another")]
    fn launch(launch: Launch, shell: Option<Shell>, conditions: Conditions) -> Self {
        let mut launched = PaneRecord::new(PaneId(1), "agent".into(), "/".into(), launch, START);
        launched.prepare_run(secrets::hash(TOKEN), "conversation".into());
        let (began, catalog) = (Instant::now(), CATALOG.clone());
        let pane = Pane::new(launched.clone(), false, true, surroundings(began, START, &catalog));
        let mut world = Self {
            agent: Agent::new(conditions.agent_lag),
            shell,
            database: Database::default(),
            shown: pane.describe(),
            effects: 0,
            surveys: 0,
            has_crashed: false,
            has_lost_a_write: false,
            now: START,
            conditions,
            began,
            catalog,
            launched,
            pane,
            inputs: VecDeque::new(),
            writing: None,
            told: Default::default(),
        };
        if shell.is_none() {
            world.agent.status("idle");
        }
        world.connect(false);
        world.pass(500);
        world
    }

    pub fn feed(&mut self, input: Input) {
        self.inputs.push_back(input);
        self.work();
    }

    pub fn send<T: Send + 'static>(&mut self, request: impl FnOnce(Reply<T>) -> Request) -> Slot<T> {
        let slot = Slot(Arc::default());
        self.feed(Input::Request(request(Reply::to(Slot(slot.0.clone())))));
        slot
    }

    /// Asks until an answer comes, as a caller does whose server has died.
    pub fn call<T: Send + 'static>(&mut self, request: impl Fn(Reply<T>) -> Request) -> Result<T, Error> {
        loop {
            let slot = self.send(&request);
            self.until("a reply", |_| !slot.is_waiting());
            if let Some(result) = slot.take() {
                return result;
            }
        }
    }

    pub fn until(&mut self, what: &str, is_met: impl Fn(&Self) -> bool) {
        let limit = self.now + 60_000;
        while !is_met(self) {
            assert!(
                self.now < limit,
                "gave up waiting for {what} with {:?}: {:#?}",
                self.conditions,
                self.shown
            );
            self.pass(STEP_MS);
        }
    }

    pub fn pass(&mut self, millis: u64) {
        let end = self.now + millis;
        while self.now < end {
            let is_still = self.writing.is_none() && self.inputs.is_empty() && self.agent.is_still();
            let wake_at = self.pane.wake_at().map(|at| START + (at - self.began).as_millis() as u64);
            let next = if is_still { wake_at.unwrap_or(end).min(end) } else { 0 };
            self.now = next.max(self.now + STEP_MS);
            self.agent.run(self.now);
            self.report();
            if let Some((_, write)) =
                self.writing.take_if(|(at, _)| *at <= self.now && !self.database.is_stalled)
            {
                let (number, result) = (write.number, self.database.commit(write));
                self.inputs.push_back(Input::Stored(number, result));
            }
            if self.pane.wake_at().is_some_and(|at| at <= self.surroundings().now.instant) {
                self.inputs.push_back(Input::Tick);
            }
            self.work();
        }
    }

    fn surroundings(&self) -> Surroundings {
        let mut all = surroundings(self.began, self.now, &self.catalog);
        (all.now.millis, all.now.file_millis) =
            (self.now - self.agent.set_back, self.now - self.agent.set_back);
        all
    }

    fn connect(&mut self, is_adopted: bool) {
        let pid = if self.shell.is_some() { SHELL } else { PID };
        let greeting = Greeting { version: VERSION, keeper_pid: 6, pid, latest: Vec::new() };
        self.inputs = [Input::Begin, Input::Greeted { greeting, is_adopted }].into();
        self.told = Default::default();
        self.report();
    }

    /// What the keeper and the watcher of the spool have to say.
    fn report(&mut self) {
        let unsent: Vec<_> =
            self.agent.signals.iter().filter(|(number, _)| *number > self.told.1).cloned().collect();
        if let (Some(&(first, _)), Some(&(last, _))) = (unsent.first(), unsent.last()) {
            self.told.1 = last;
            self.inputs.push_back(Input::Signals {
                first,
                signals: unsent.into_iter().map(|(_, signal)| signal).collect(),
            });
        }
        if std::mem::replace(&mut self.told.0, self.agent.text()) != self.told.0 {
            self.inputs.push_back(Input::Screen(self.agent.screen()));
        }
        let newest = self.agent.spool.last().map(|(path, ..)| path.clone());
        if newest.is_some() && std::mem::replace(&mut self.told.2, newest) != self.told.2 {
            self.inputs.push_back(Input::Stirred);
        }
    }

    fn work(&mut self) {
        while let Some(input) = self.inputs.pop_front() {
            for effect in self.pane.step(input, self.surroundings()) {
                self.carry_out(effect);
                self.effects += 1;
                if self.conditions.crash_after == Some(self.effects) {
                    self.crash();
                    break;
                }
            }
        }
    }

    fn crash(&mut self) {
        self.has_lost_a_write = self.writing.is_some() && !self.conditions.keeps_last_write;
        if let Some((_, write)) = self.writing.take().filter(|_| self.conditions.keeps_last_write) {
            self.database.commit(write).unwrap();
        }
        let stored = self.database.record.as_ref().map(|json| serde_json::from_str(json).unwrap());
        let is_stored = stored.is_some();
        self.pane =
            Pane::new(stored.unwrap_or_else(|| self.launched.clone()), is_stored, true, self.surroundings());
        (self.shown, self.has_crashed) = (self.pane.describe(), true);
        self.connect(true);
    }

    fn carry_out(&mut self, effect: Effect) {
        match effect {
            Effect::ToKeeper(ToKeeper::Input(bytes)) => {
                self.agent.receive(String::from_utf8(bytes).unwrap(), self.now)
            }
            Effect::ToKeeper(ToKeeper::Acknowledge(last)) => {
                self.agent.signals.retain(|(number, _)| *number > last)
            }
            Effect::Ask(_, purpose) => {
                self.report();
                self.inputs.push_back(Input::Answered(purpose, Ok(Answer::Done)));
            }
            Effect::Persist(write) => {
                assert!(
                    self.writing.replace((self.now + self.conditions.write_time, write)).is_none(),
                    "two writes at once"
                );
            }
            Effect::Publish(pane) => self.shown = *pane,
            Effect::Reply(reply) => reply(),
            Effect::Job(Job::Survey(request)) => {
                self.surveys += 1;
                self.inputs.push_back(Input::Done(Done::Surveyed(Box::new(self.survey(&request)))));
            }
            Effect::Job(Job::AnswerHook { decision, reply, .. }) => {
                self.agent.receive(reply.to_string(), self.now);
                self.inputs.push_back(Input::Done(Done::HookAnswered { decision, result: Ok(()) }));
            }
            Effect::Job(Job::ReadCommand { .. }) => {
                self.inputs.push_back(Input::Done(Done::CommandRead(None)))
            }
            Effect::Job(_) => unreachable!("it has no sandbox and no notice"),
            Effect::RemoveHooks(paths) => {
                self.agent.spool.retain(|(path, ..)| !paths.contains(path));
                self.inputs.push_back(Input::HooksRemoved(paths));
            }
            Effect::ReleaseHook(hold) => drop(self.agent.hold.take_if(|own| *own == hold)),
            Effect::Checkpoint { is_awaited: true, .. } => self.inputs.push_back(Input::BaselineTaken),
            _ => {}
        }
    }

    fn processes(&self) -> Snapshot {
        let mut processes = Snapshot::new(true);
        let foreground =
            Some(if matches!(self.shell, None | Some(Shell::AgentInFront)) { PID } else { SHELL });
        let process = |pid| Process { pid, parent: 6, group: pid, foreground, stopped: false, started: 1 };
        if self.shell.is_some() {
            processes.add(process(SHELL), vec!["bash".into()]);
        }
        if self.shell != Some(Shell::Idle) {
            processes.add(process(PID), vec!["claude".into()]);
            processes.set_children(SHELL, vec![PID]);
        }
        processes
    }

    fn survey(&self, request: &SurveyRequest) -> Survey {
        let waiting = self
            .agent
            .spool
            .iter()
            .filter(|(path, ..)| request.needs_hooks && !request.delivered.contains(path));
        let hooks = waiting.map(|(path, text, at)| SpooledHook {
            path: path.clone(),
            hook: spool::parse(text.as_bytes(), *at),
            hold: self.agent.hold.clone().filter(|hold| *hold == path.with_extension("reply")),
        });
        let dead_holds =
            request.holds.iter().filter(|hold| self.agent.hold.as_ref() != Some(hold)).cloned().collect();
        Survey { processes: Some(self.processes()), hooks: hooks.collect(), dead_holds, ..Survey::default() }
    }
}

impl Database {
    fn commit(&mut self, write: Write) -> Result<(), Error> {
        if self.is_full {
            return Err(Error::Failed("the disk is full".into()));
        }
        (self.record, self.writes) = (Some(serde_json::to_string(&write.record).unwrap()), self.writes + 1);
        self.events.extend(write.events);
        self.turns.extend(write.turns);
        Ok(())
    }

    pub fn count(&self, is_meant: impl Fn(&Happening) -> bool) -> usize {
        self.events.iter().filter(|event| is_meant(event)).count()
    }
}

fn surroundings(began: Instant, millis: u64, catalog: &Arc<Catalog>) -> Surroundings {
    let now = Now { instant: began + Duration::from_millis(millis - START), millis, file_millis: millis };
    Surroundings { now, catalog: catalog.clone(), is_watched: false }
}

/// The text is its id too.
pub fn prompt(text: &str, queue: bool) -> impl Fn(Reply<overpane_shared::prompt::Receipt>) -> Request {
    let prompt = overpane_shared::prompt::Prompt {
        request_id: Some(text.into()),
        text: text.into(),
        queue,
        ..Default::default()
    };
    move |reply| Request::Prompt { prompt: prompt.clone(), by: "ada".into(), timeout: None, reply }
}
