//! What all the parts of a pane work on: its record, its journal, and the effects of the present step.

use overpane_agents::manifest::Catalog;
use overpane_base::Error;
use overpane_keeper::protocol::ToKeeper;
use overpane_shared::agent::Agent;
use overpane_shared::pane::{Happening, PaneId};

use crate::journal::Journal;
use crate::{Effect, Job, Now, PaneRecord, Reply, Surroundings};

pub struct Context {
    pub record: PaneRecord,
    pub journal: Journal,
    surroundings: Surroundings,
    effects: Vec<Effect>,
    /// What the pane has typed itself, and its agents have yet to be shown.
    typed: Vec<Vec<u8>>,
    open_jobs: usize,
}

impl Context {
    pub fn new(record: PaneRecord, surroundings: Surroundings) -> Self {
        let journal = Journal::default();
        Self { record, journal, surroundings, effects: Vec::new(), typed: Vec::new(), open_jobs: 0 }
    }

    pub fn begin_step(&mut self, surroundings: Surroundings) {
        self.surroundings = surroundings;
    }

    pub fn end_step(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn id(&self) -> PaneId {
        self.record.id
    }

    pub fn now(&self) -> Now {
        self.surroundings.now
    }

    pub fn catalog(&self) -> &Catalog {
        &self.surroundings.catalog
    }

    /// For work that changes the record while it reads the manifests.
    pub fn record_and_catalog(&mut self) -> (&mut PaneRecord, &Catalog) {
        (&mut self.record, &self.surroundings.catalog)
    }

    pub fn is_watched(&self) -> bool {
        self.surroundings.is_watched
    }

    /// The pane's own agent, as opposed to its guests.
    pub fn agent(&self) -> Option<Agent> {
        self.record.roster.agents(self.catalog()).into_iter().next()
    }

    pub fn log(&mut self, event: Happening) {
        self.journal.log(event);
    }

    pub fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn send(&mut self, message: ToKeeper) {
        self.emit(Effect::ToKeeper(message));
    }

    /// The caller hears once the pane as it is now is stored and shown.
    pub fn reply<T: Send + 'static>(&mut self, reply: Reply<T>, result: Result<T, Error>) {
        self.journal.hold(reply.with(result));
    }

    pub fn type_in(&mut self, bytes: Vec<u8>) {
        self.typed.push(bytes.clone());
        self.send(ToKeeper::Input(bytes));
    }

    pub fn take_typed(&mut self) -> Vec<Vec<u8>> {
        std::mem::take(&mut self.typed)
    }

    pub fn start_job(&mut self, job: Job) {
        self.open_jobs += 1;
        self.emit(Effect::Job(job));
    }

    pub fn end_job(&mut self) {
        self.open_jobs = self.open_jobs.saturating_sub(1);
    }

    pub fn has_open_job(&self) -> bool {
        self.open_jobs > 0
    }
}
