//! The agents in one pane, and which of them each observation belongs to.
//!
//! One rule ends an entry: its process is gone or stopped. What the terminal shows belongs to the entry whose
//! process group holds the terminal. A hook belongs to the nearest agent above the process that ran it.

mod entry;
mod presence;
mod routing;
mod scope;

use std::sync::Arc;

use entry::{Entry, Standing};
use overpane_base::platform::snapshot::Snapshot;
use overpane_keeper::protocol::Signal;
use overpane_shared::agent::{Agent, AgentState, Explanation};
pub use scope::Scope;
use serde::{Deserialize, Serialize};

use super::machine::{Effect, Observation};
use super::manifest::{Catalog, GENERIC, Manifest};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Roster {
    /// Oldest first.
    entries: Vec<Entry>,
    /// The entry that held the terminal at the last look.
    holder: Option<u64>,
    /// The agent that went with the pane's program.
    departed: Option<Entry>,
    last_entry: u64,
    revision: u64,
    /// When an agent left the terminal to its shell, if no command has been entered since.
    #[serde(skip)]
    left_at: Option<u64>,
}

/// The world at the moment of a decision, and what comes of it.
pub struct Moment<'a> {
    pub catalog: &'a Catalog,
    pub table: &'a Snapshot,
    /// The pane's own process.
    pub root: u32,
    pub now: u64,
    pub news: Vec<News>,
}

pub struct News {
    /// As it is after the effect.
    pub agent: Agent,
    pub source: String,
    pub guest: bool,
    pub effect: Effect,
}

impl Roster {
    /// The pane's agent, and then its guests.
    pub fn agents(&self, catalog: &Catalog) -> Vec<Agent> {
        self.listed(catalog).map(|entry| entry.describe(catalog)).collect()
    }

    pub fn explain(&self, catalog: &Catalog) -> Vec<Explanation> {
        self.listed(catalog).map(|entry| entry.explain(catalog)).collect()
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// For news of the pane that is no change of an agent's state.
    pub fn next_revision(&mut self) -> u64 {
        self.revision += 1;
        self.revision
    }

    /// See [`Machine::follow_clock`](crate::machine::Machine::follow_clock).
    pub fn follow_clock(&mut self, now: u64) {
        self.entries.iter_mut().for_each(|entry| entry.machine.follow_clock(now));
    }

    /// The agent that holds the terminal.
    pub fn holder(&self, catalog: &Catalog) -> Option<(Agent, Arc<Manifest>)> {
        let entry = Some(&self.entries[self.holder_at()?]).filter(|entry| entry.is_listed(catalog))?;
        Some((entry.describe(catalog), entry.manifest(catalog)))
    }

    /// What the hooks of the pane's own agent have said of its conversation, if it is of this kind.
    pub fn conversation(&self, kind: &str) -> Option<Option<&str>> {
        self.entries
            .iter()
            .find(|entry| !entry.nested && entry.kind.as_deref() == Some(kind))?
            .machine
            .conversation()
    }

    /// The kind, the process and the hooks' session of each agent that no other has started.
    pub fn sessions(&self) -> impl Iterator<Item = (&str, u32, Option<&str>)> {
        let own = self.entries.iter().filter(|entry| !entry.nested && entry.kind.as_deref() != Some(GENERIC));
        own.filter_map(|entry| Some((entry.kind.as_deref()?, entry.pid, entry.machine.session())))
    }

    pub fn states(&self) -> impl Iterator<Item = AgentState> {
        self.entries.iter().map(|entry| entry.machine.verdict().state)
    }

    pub fn has_approvals_off(&self) -> bool {
        self.entries.iter().any(|entry| entry.approvals_off)
    }

    /// Comes right after [`Self::launched`].
    pub fn launched_with_approvals_off(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.approvals_off = true);
    }

    /// Comes right after [`Self::launched`].
    pub fn launched_without_hooks(&mut self, why: &str) {
        self.entries.iter_mut().for_each(|entry| entry.no_hooks = Some(why.to_owned()));
    }

    /// Of every agent's processes.
    pub fn pids(&self) -> Vec<u32> {
        self.entries.iter().flat_map(|entry| entry.members.iter().copied().chain([entry.pid])).collect()
    }

    pub fn has_entry(&self, id: u64) -> bool {
        self.entries.iter().any(|entry| entry.id == id)
    }

    pub fn has_holder(&self) -> bool {
        self.holder.is_some()
    }

    /// Whether an agent has only just started, and was seen before its shell gave it the terminal.
    pub fn awaits_handover(&self, now: u64) -> bool {
        self.holder.is_none() && self.entries.iter().any(|entry| entry.is_newly_started(now))
    }

    /// Whether the pane's own program is its only agent. The process table then has little to add, since that
    /// program's end comes from the keeper.
    pub fn is_only(&self, root: u32) -> bool {
        let is_root = |entry: &Entry| entry.pid == root && entry.is_known_agent();
        matches!(&self.entries[..], [only] if is_root(only) && self.holder == Some(only.id))
    }

    /// See [`Machine::is_steady`](crate::machine::Machine::is_steady).
    pub fn is_steady(&self) -> bool {
        self.holder_at().is_some_and(|at| self.entries[at].machine.is_steady())
    }

    /// Whether these signals only turn a spinner in the title.
    pub fn are_spins(&self, signals: &[Signal], catalog: &Catalog) -> bool {
        self.holder_at().map(|at| &self.entries[at]).is_some_and(|entry| {
            signals.iter().all(|signal| entry.machine.is_spin(&entry.manifest(catalog), signal))
        })
    }

    /// Whether an entry could end with nothing showing on the terminal.
    pub fn needs_polling(&self) -> bool {
        self.entries.iter().any(|entry| entry.standing != Standing::LastWord && Some(entry.id) != self.holder)
    }

    pub fn wants_output(&self, catalog: &Catalog) -> bool {
        self.holder_at().is_some_and(|at| self.entries[at].manifest(catalog).wants_lines())
    }

    pub fn next_tick(&self, catalog: &Catalog) -> Option<u64> {
        let live = self
            .entries
            .iter()
            .filter(|entry| entry.standing == Standing::Present && entry.is_listed(catalog));
        live.filter_map(|entry| entry.machine.next_tick()).min()
    }

    pub fn tick(&mut self, moment: &mut Moment<'_>) {
        for at in 0..self.entries.len() {
            if self.entries[at].machine.next_tick().is_some_and(|due| due <= moment.now) {
                self.step(at, Observation::Tick, moment);
            }
        }
    }

    fn listed<'a>(&'a self, catalog: &Catalog) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let all = self.entries.iter().chain(&self.departed);
        let mut listed: Vec<&Entry> = all.filter(|entry| entry.is_listed(catalog)).collect();
        listed.sort_by_key(|entry| {
            (Some(entry.id) != self.holder, entry.standing != Standing::Present, entry.nested)
        });
        listed.into_iter()
    }

    fn holder_at(&self) -> Option<usize> {
        self.entries.iter().position(|entry| Some(entry.id) == self.holder)
    }

    fn step(&mut self, at: usize, observation: Observation<'_>, moment: &mut Moment<'_>) {
        let entry = &mut self.entries[at];
        let manifest = entry.manifest(moment.catalog);
        if entry.standing == Standing::Present && manifest.detect {
            for effect in entry.machine.step(&manifest, observation, moment.now) {
                self.tell(at, effect, moment);
            }
        }
    }

    fn tell(&mut self, at: usize, effect: Effect, moment: &mut Moment<'_>) {
        if !self.entries[at].manifest(moment.catalog).detect {
            return;
        }
        if let Effect::Changed = effect {
            self.entries[at].revision = self.next_revision();
        }
        let entry = &self.entries[at];
        let guest = self.listed(moment.catalog).next().is_some_and(|first| first.id != entry.id);
        let source = entry.machine.verdict().source.clone();
        moment.news.push(News { agent: entry.describe(moment.catalog), source, guest, effect });
    }

    /// Tells of an end that the machine is not to know of, since its state is kept.
    fn tell_of_absence(&mut self, at: usize, reason: &str, moment: &mut Moment<'_>) {
        let before = moment.news.len();
        self.tell(at, Effect::Changed, moment);
        if let Some(news) = moment.news.get_mut(before) {
            (news.agent.state, news.agent.reason) = (AgentState::Exited, Some(reason.to_owned()));
            "process".clone_into(&mut news.source);
        }
    }
}
