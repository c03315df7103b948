//! One agent in a pane: a process, and the machine that follows its state.

use std::collections::VecDeque;
use std::sync::Arc;

use overpane_base::clock;
use overpane_base::platform::processes::Process;
use overpane_base::platform::snapshot::Snapshot;
use overpane_shared::agent::{Agent, AgentState, ApprovalMode, Explanation};
use serde::{Deserialize, Serialize};

use crate::machine::Machine;
use crate::manifest::{Catalog, Manifest};

/// An agent that does not hold the terminal this many milliseconds after its start runs in the background.
const HANDOVER: u64 = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    Present,
    /// Stopped, as by Ctrl-Z. It is not listed, and only the process table can bring it back.
    Suspended,
    /// A script's own `done` or `failed`, which stays after its end until the next command.
    LastWord,
}

/// How the entry's process relates to the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tie {
    Itself,
    /// Named with `--agent`. The entry moves to the agent's own process if that shows up below.
    Wrapper,
    /// An interactive shell that reported a state. The entry moves to the next job, or ends at the next command.
    Shell,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub id: u64,
    /// `None` for a program with no manifest.
    pub kind: Option<String>,
    pub label: String,
    pub pid: u32,
    pub started: u64,
    pub group: u32,
    /// Its other processes that ran hooks, such as the native one below a node wrapper.
    pub members: Vec<u32>,
    pub tie: Tie,
    pub standing: Standing,
    pub one_shot: bool,
    /// Started by another agent.
    pub nested: bool,
    /// By its command line, until a hook says otherwise.
    #[serde(default)]
    pub approvals_off: bool,
    /// As its hooks last told.
    #[serde(default)]
    pub approval_mode: Option<ApprovalMode>,
    /// Why its launch could not be given hooks.
    #[serde(default)]
    pub no_hooks: Option<String>,
    pub machine: Machine,
    pub revision: u64,
    /// Its last hooks, as a digest and whether each came through installed settings.
    pub recent_hooks: VecDeque<(String, bool)>,
}

impl Entry {
    pub fn manifest(&self, catalog: &Catalog) -> Arc<Manifest> {
        self.kind.as_ref().and_then(|kind| catalog.get(kind)).unwrap_or_else(Manifest::generic)
    }

    pub fn is_listed(&self, catalog: &Catalog) -> bool {
        self.standing != Standing::Suspended && self.manifest(catalog).detect
    }

    /// Whether its process is itself an agent with a manifest, whatever its command line says by now.
    pub fn is_known_agent(&self) -> bool {
        self.kind.is_some() && self.tie == Tie::Itself
    }

    pub fn is_newly_started(&self, now: u64) -> bool {
        self.is_known_agent()
            && self.standing == Standing::Present
            && !self.one_shot
            && self.machine.verdict().state == AgentState::Starting
            && !clock::has_passed(self.machine.since(), HANDOVER, now)
    }

    /// Whether it is a script that has said how its work ended.
    pub fn has_last_word(&self) -> bool {
        self.kind.is_none() && matches!(self.machine.verdict().state, AgentState::Done | AgentState::Failed)
    }

    pub fn process(&self, table: &Snapshot) -> Option<Process> {
        table.get(self.pid).filter(|process| process.started == self.started)
    }

    pub fn move_to(&mut self, process: &Process) {
        (self.pid, self.started, self.group) = (process.pid, process.started, process.group);
        self.tie = Tie::Itself;
    }

    /// Whether this hook is the twin of one that came the other way, injected or installed.
    pub fn is_repeat(&mut self, digest: String, installed: bool) -> bool {
        if let Some(twin) = self.recent_hooks.iter().position(|seen| seen.0 == digest && seen.1 != installed)
        {
            self.recent_hooks.remove(twin);
            return true;
        }
        self.recent_hooks.push_front((digest, installed));
        self.recent_hooks.truncate(16);
        false
    }

    pub fn describe(&self, catalog: &Catalog) -> Agent {
        let verdict = self.machine.verdict();
        Agent {
            kind: self.kind.clone().unwrap_or_else(|| self.manifest(catalog).kind.clone()),
            label: self.label.clone(),
            state: verdict.state,
            reason: verdict.reason.clone(),
            retry_at: self.machine.retry_at().map(clock::text),
            approval_mode: self.approval_mode,
            since: clock::text(self.machine.since()),
            entry: self.id,
            pid: Some(self.pid).filter(|_| verdict.state != AgentState::Exited),
            one_shot: self.one_shot,
            revision: self.revision,
            seen: false,
            is_marked: self.manifest(catalog).is_guessed,
            warnings: self.machine.warnings(&self.manifest(catalog), self.no_hooks.as_deref()),
            activity: self.machine.activity(),
        }
    }

    pub fn explain(&self, catalog: &Catalog) -> Explanation {
        self.machine.explain(&self.manifest(catalog))
    }
}
